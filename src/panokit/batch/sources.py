"""Which files a command reads."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from panokit.errors import PanokitError
from panokit.media import SUFFIXES, UNSTITCHED_SUFFIXES
from panokit.video import VIDEO_SUFFIXES

RESULTS_MARK = ".panokit-results"
# With those that can't be read: in a folder they are reported as failures, not passed over.
PICTURES = SUFFIXES | {".heic", ".heif", ".bmp", ".gif", ".jp2", ".jxl", ".tga"}
MEDIA = PICTURES | VIDEO_SUFFIXES
OTHER_VIDEOS = {".avi", ".m2ts", ".mpg", ".mts", ".mxf", ".ts", ".wmv"}
# These usually lie beside the picture that was made from them, so they get one remark and are no failures.
_RAW = {".arw", ".cr2", ".cr3", ".dng", ".gpr", ".nef", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw"}
_PASSED_OVER = _RAW | {".psb", ".psd", ".xcf"} | OTHER_VIDEOS
# Hidden on the systems that make them, and full of thumbnails and deleted pictures.
_SYSTEM_FOLDERS = {
    "@eadir",
    "@recycle",
    "#recycle",
    "#snapshot",
    "$recycle.bin",
    "__macosx",
    "lost+found",
    "system volume information",
}


class Source(NamedTuple):
    file: Path
    name: Path  # relative to the input that led to it


def pictures_in(
    folder: Path, suffixes: Set[str] = SUFFIXES, *, follow_links: bool = True, strict: bool = True
) -> Iterator[Path]:
    """Pictures at any depth, in order of name, without hidden ones and without subfolders of results.

    Unless `strict`, a folder that can't be listed is passed over.
    """

    def refuse(error: OSError) -> None:
        raise PanokitError(f"{error.filename}: {error.strerror}")

    seen = set()
    for parent, folders, files in os.walk(
        folder, onerror=refuse if strict else None, followlinks=follow_links
    ):
        place = identity(Path(parent))  # seen before, if a link leads back to it
        if place in seen or (RESULTS_MARK in files and Path(parent) != folder):
            folders.clear()
            continue
        seen.add(place)
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name.lower() not in _SYSTEM_FOLDERS
        )
        for name in sorted(files):
            if not name.startswith(".") and Path(name).suffix.lower() in suffixes:
                yield Path(parent, name)


def absolute(path: Path) -> Path:
    """Links are kept: a file belongs to the folder that the user sees it in."""
    return Path(os.path.normpath(path.absolute()))


def find_sources(inputs: Sequence[Path]) -> list[Source]:
    """Each file to read, once."""
    found: dict[str, Source] = {}
    for given in inputs:
        if given.is_dir():
            files = [
                (file, file.relative_to(given)) for file in pictures_in(given, MEDIA | UNSTITCHED_SUFFIXES)
            ]
        else:
            files = [(given, Path(given.name))]
        for file, name in files:
            found.setdefault(str(absolute(file)), Source(file, name))
    if not found:
        raise PanokitError("; ".join([f"{', '.join(map(str, inputs))}: no pictures", *passed_over(inputs)]))
    return list(found.values())


def passed_over(inputs: Sequence[Path]) -> list[str]:
    """A remark on the raw, layered and video files in these folders that aren't read, if there are any."""
    files = (file for given in inputs if given.is_dir() for file in pictures_in(given, _PASSED_OVER))
    counts = Counter(file.suffix.lower() for file in files)
    kinds = ", ".join(f"{count} {suffix}" for suffix, count in sorted(counts.items()))
    return [f"passed over {kinds}, which can't be read; export them as JPEG, TIFF or MP4"] if counts else []


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
