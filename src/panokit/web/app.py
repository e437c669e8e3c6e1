"""Puts the page, the API and the background work together."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from panokit.errors import PanokitError
from panokit.verbs import DEFAULT_LEVELLER
from panokit.web.api import routes
from panokit.web.estimator import Estimator
from panokit.web.exporter import Exporter
from panokit.web.guard import Guard
from panokit.web.review import Review
from panokit.web.schemas import Problem
from panokit.web.styles import Styles

STATIC = Path(__file__).parent / "static"


def create_app(
    review: Review,
    *,
    model: str = DEFAULT_LEVELLER,
    styles: Sequence[Path] = (),
    quality: int | None = None,
    overwrite: bool = False,
    max_upload: int = 500_000_000,
    key: str | None = None,
) -> FastAPI:
    estimator, offered = Estimator(review, model), Styles(review, styles)
    exporter = Exporter(review, estimator, offered, quality, overwrite)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with estimator.working():
            yield
        exporter.stop()
        with suppress(PanokitError):  # decisions were saved, or refused, as they came
            review.save()

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="panokit",
        summary="Review, level and restyle the panoramas in one folder.",
        version="1",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, key=key)
    for kind in (PanokitError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explained)
    app.include_router(routes(review, estimator, exporter, offered, max_upload))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _explained(request: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        detail = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    problem = Problem(detail=detail).model_dump_json()
    return Response(problem, HTTPStatus.UNPROCESSABLE_ENTITY, media_type="application/json")
