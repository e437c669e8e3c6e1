"""The HTTP API."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from panokit.errors import PanokitError
from panokit.media import read_panorama
from panokit.media.atomic import SCRATCH_PREFIX, SCRATCH_SUFFIX, naming
from panokit.turns import Turn
from panokit.upright.tilt import Tilt
from panokit.web import schemas
from panokit.web.entry import Entry
from panokit.web.estimator import Estimator
from panokit.web.exporter import Exporter
from panokit.web.folder import stamp_of
from panokit.web.guard import UPLOAD_PATH
from panokit.web.previews import THUMBNAIL_WIDTH, preview
from panokit.web.review import Review, id_of
from panokit.web.schemas import Export, Picture
from panokit.web.styles import Styles


def _binary(kind: str) -> dict[str, Any]:
    return {"content": {kind: {"schema": {"type": "string", "format": "binary"}}}}


@contextmanager
def _unnamed(path: Path) -> Iterator[None]:
    """The page shows an error beside the picture's name, and needs no path in it."""
    try:
        yield
    except PanokitError as error:
        raise PanokitError(str(error).removeprefix(f"{path}: ")) from None


def routes(
    review: Review, estimator: Estimator, exporter: Exporter, styles: Styles, max_upload: int
) -> APIRouter:
    folder = review.folder
    api = APIRouter(responses={"4XX": {"model": schemas.Problem, "description": "Refused, with the cause"}})

    def named(id: str) -> str:
        if (name := review.names.get(id)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "no such picture in the folder")
        return name

    def selected(selection: schemas.Selection) -> list[str]:
        return list(
            review.names.values() if selection.ids is None else map(named, dict.fromkeys(selection.ids))
        )

    def shown(name: str, entry: Entry | None = None) -> Picture:
        entry = entry or review[name]
        return Picture.of(name, entry, exporter.is_exported(name, entry), styles)

    by_id = Depends(named)

    @api.get("/api/setup")
    def get_setup() -> schemas.Setup:
        """Where things are, and the styles on offer."""
        return schemas.Setup(
            folder=str(folder.root),
            report=str(folder.report),
            output=str(folder.output),
            styles=[
                schemas.Style(name=name, terms=info.terms, non_commercial=info.non_commercial)
                for name, info in styles.infos.items()
            ],
            max_upload=max_upload,
        )

    @api.get("/api/pictures")
    def list_pictures(since: int | None = None) -> schemas.Listing:
        """The pictures and the export's progress. Without `since`, the folder is searched again."""
        if since is None:
            review.rescan()
        export = Export.of(exporter.run)  # first, so that the pictures are at least as new
        version, whole, entries = review.since(since)
        pictures = [shown(*item) for item in entries.items()]
        return schemas.Listing(
            version=version, whole=whole, pictures=pictures, export=export, problem=review.problem
        )

    @api.get("/api/pictures/{id}")
    def get_picture(name: str = by_id) -> Picture:
        """One picture. If it is waiting for its estimate, that is made now."""
        with estimator.paused():
            estimator.estimate(name)
        return shown(name)

    @api.get("/api/pictures/{id}/preview", response_class=Response, responses={200: _binary("image/jpeg")})
    def get_preview(view: Annotated[schemas.View, Query()], name: str = by_id) -> Response:
        """One full sphere in sRGB, levelled by these angles and then restyled. Nothing is saved."""
        look = None
        if view.style:
            look = styles.checked(
                styles.chosen(view.style, view.seed, view.strength, review[name].outcome.look)
            )
        source, turn = folder.source(name), Turn(Tilt(view.pitch, view.roll))
        with _unnamed(source), estimator.paused():
            data = preview(source, view.width, turn, look, view.draft)
        keeping = {"Cache-Control": "private, max-age=86400"} if view.stamp and not look else {}
        return Response(data, media_type="image/jpeg", headers=keeping)

    @api.put("/api/pictures/{id}/tilt")
    def accept_tilt(angles: schemas.Angles, name: str = by_id) -> Picture:
        """Decide the tilt. It is in the report when the answer comes."""
        folder.source(name)
        if error := shown(name).error:
            raise PanokitError(error)
        review.change([name], lambda entry: entry.decided(Tilt(angles.pitch, angles.roll)))
        return shown(name)

    @api.delete("/api/pictures/{id}/tilt")
    def reset_tilt(name: str = by_id) -> Picture:
        """Take the decision back, and return to the estimate."""

        def reset(entry: Entry) -> Entry:
            found = entry.estimate
            return entry.estimated(found) if found else entry.forgotten()

        review.change([name], reset)
        return get_picture(name)

    @api.put("/api/look", status_code=HTTPStatus.NO_CONTENT)
    def choose_look(choice: schemas.LookChoice) -> None:
        """Give pictures a style, or with `null` none."""

        def restyled(entry: Entry) -> Entry:
            entry = entry.noting(look_chosen=True)
            if (look := choice.look) is None:
                return entry.restyled(None)
            return entry.restyled(styles.chosen(look.style, look.seed, look.strength, entry.outcome.look))

        review.change(selected(choice), restyled)

    @api.post("/api/export", status_code=HTTPStatus.ACCEPTED)
    def start_export(selection: schemas.Selection) -> Export:
        """Write pictures to the output folder at full size. Unsure ones are not levelled."""
        if not exporter.start(selected(selection)):
            raise HTTPException(HTTPStatus.CONFLICT, "another export is running")
        return Export.of(exporter.run)

    @api.get("/api/export")
    def get_export() -> Export:
        """The progress of the latest export."""
        return Export.of(exporter.run)

    @api.delete("/api/export")
    def cancel_export() -> Export:
        """Stop after the pictures that were begun."""
        exporter.stop()
        return Export.of(exporter.run)

    @api.get("/api/pictures/{id}/export", response_class=Response, responses={200: _binary("image/*")})
    def download_export(name: str = by_id) -> Response:
        """The file that was last exported."""
        target, made = folder.target(name), review[name].notes.export
        if made is None or stamp_of(target) != made:
            raise HTTPException(HTTPStatus.NOT_FOUND, "export the picture first")
        return FileResponse(target, filename=Path(shown(name).name).name)

    @api.post(
        UPLOAD_PATH,
        status_code=HTTPStatus.CREATED,
        openapi_extra={"requestBody": _binary("application/octet-stream")},
    )
    async def upload(name: str, request: Request) -> Picture:
        """Add the body to the folder's `uploads`, if it is a panorama. No file is replaced."""
        too_large = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"larger than {max_upload / 1e6:g} MB")
        if int(request.headers.get("content-length", 0)) > max_upload:
            raise too_large
        with TemporaryDirectory(SCRATCH_SUFFIX, SCRATCH_PREFIX, folder.root) as scratch:
            path = Path(scratch, folder.upload_name(name))
            with _unnamed(path):
                with naming(path), path.open("wb") as file:
                    async for chunk in request.stream():
                        if file.tell() + len(chunk) > max_upload:
                            raise too_large
                        file.write(chunk)
                await run_in_threadpool(read_panorama, path, THUMBNAIL_WIDTH)
            kept = folder.adopt(path)
        await run_in_threadpool(review.rescan)
        return shown(named(id_of(kept)))

    return api
