"""The files that the server may touch. Every path that it reads or writes is checked here first."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from panokit.batch.sources import PICTURES, RESULTS_MARK, pictures_in
from panokit.errors import PanokitError
from panokit.media import UNSTITCHED_SUFFIXES, write_bytes
from panokit.media.atomic import naming
from panokit.video import is_video

REPORT, EXPORTS, UPLOADS = "panokit-review.jsonl", "panokit-export", "uploads"
Stamp = tuple[int, int]  # size and time of modification

# With those that can't be read, so that they show why.
_LISTED = PICTURES | UNSTITCHED_SUFFIXES


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def as_listed(name: str) -> tuple[list[str], str]:
    """Sorts as file managers do: a folder's pictures together, in any case, and 9 before 10."""
    *folders, file = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()).split("/")
    return folders, file


class Folder:
    """Pictures are known by their names: paths under the root, with forward slashes."""

    def __init__(self, root: Path, output: Path | None = None, report: Path | None = None) -> None:
        if not root.is_dir():
            raise PanokitError(f"{root}: not a folder")
        self.root = root.resolve()
        self.output = output.resolve() if output else self._unlinked(self.root / EXPORTS)
        self.report = report.resolve() if report else self._unlinked(self.root / REPORT)
        if self.report.suffix.lower() != ".jsonl":
            raise PanokitError(f"{report}: decisions are saved as .jsonl; to start from a CSV, use --from")
        if self.output.is_file():
            raise PanokitError(f"{self.output}: the output must be a folder")
        is_foreign = self.output.is_relative_to(self.root) and not (self.output / RESULTS_MARK).exists()
        if self.root.is_relative_to(self.output) or (is_foreign and any(_listed(self.output))):
            raise PanokitError(f"{self.output}: holds some of the inputs; choose a new folder with -o")

    def scan(self) -> dict[str, Stamp | None]:
        """Stills as a batch finds them, but none behind a link to a folder."""
        return {
            self.name_of(path): None if path.is_symlink() and not self.holds(path) else stamp_of(path)
            for path in _listed(self.root)
        }

    def name_of(self, file: Path) -> str:
        """A file outside the folder keeps its whole path."""
        return (
            os.path.normpath(file).removeprefix(str(self.root).rstrip(os.sep) + os.sep).replace(os.sep, "/")
        )

    def source(self, name: str) -> Path:
        """Checked at each use, since a file may have become a link after the scan."""
        if not self.holds(path := self.root / name):
            raise PanokitError("a link that leads out of the folder, so it isn't read")
        if not path.is_file():
            raise PanokitError("not a regular file" if path.exists() else "the file is gone")
        return path

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.root) and not real.is_relative_to(self.output)

    def target(self, name: str) -> Path:
        return self._unlinked(self.output / name)

    def claim_output(self) -> None:
        if self._unlinked(self.output).is_relative_to(self.root):
            write_bytes(self.output / RESULTS_MARK, b"")

    def upload_name(self, given: str) -> str:
        """Without folders, or anything else that a file system would act on."""
        name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", given)[-1]).strip(". ")
        if Path(name).suffix.lower() not in _LISTED:
            is_clip = is_video(Path(name))
            raise PanokitError("a video; give it to `panokit level`" if is_clip else "not a picture's name")
        return name

    def adopt(self, upload: Path) -> str:
        """Move a file into the folder, under a name that no other has."""
        place = self._unlinked(self.root / UPLOADS)
        with naming(UPLOADS):
            place.mkdir(exist_ok=True)
            for number in count(1):
                path = place / (upload.name if number == 1 else f"{upload.stem}-{number}{upload.suffix}")
                with suppress(FileExistsError):
                    path.touch(exist_ok=False)
                    break
            upload.replace(path)
        return self.name_of(path)

    def _unlinked(self, path: Path) -> Path:
        if Path(os.path.realpath(path)) != path:
            raise PanokitError(f"{path}: a link is in the way, and none is followed for writing")
        return path


def _listed(folder: Path) -> Iterator[Path]:
    return pictures_in(folder, _LISTED, follow_links=False, strict=False)
