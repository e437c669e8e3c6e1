"""Which files a command reads, and where each result goes. Settled before any work starts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from panokit.errors import PanokitError
from panokit.media import SUFFIXES, write_bytes

# Pictures that can't be read. In a folder they are reported as failures, not passed over.
OTHER_PICTURES = {".tif", ".tiff", ".webp", ".avif", ".heic", ".exr", ".hdr", ".insp", ".bmp", ".gif"}
RESULTS_MARK = ".panokit-results"


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


def pictures_in(folder: Path, suffixes: set[str] | frozenset[str] = SUFFIXES) -> Iterator[Path]:
    """Pictures at any depth, in order of name, without hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise PanokitError(f"{error.filename}: {error.strerror}")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (identity := _identity(Path(parent))) in seen:  # a link back to where we have been
            folders.clear()
            continue
        seen.add(identity)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@eaDir")))
        for name in sorted(files):
            if not name.startswith(".") and Path(name).suffix.lower() in suffixes:
                yield Path(parent, name)


def absolute(path: Path) -> Path:
    """Links are kept: a file belongs to the folder that the user sees it in."""
    return Path(os.path.normpath(path.absolute()))


def find_sources(inputs: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Each file to read, once, with its name relative to the input that led to it."""
    found: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if given.is_dir():
            files = [
                (file, file.relative_to(given)) for file in pictures_in(given, SUFFIXES | OTHER_PICTURES)
            ]
        else:
            files = [(given, Path(given.name))]
        for file, name in files:
            found.setdefault(absolute(file), (file, name))
    if not found:
        raise PanokitError(f"{', '.join(map(str, inputs))}: no pictures")
    return list(found.values())


def plan_jobs(inputs: Sequence[Path], output: Path) -> list[Job]:
    """`output` is a file for one input file, and otherwise a folder that mirrors the inputs' names."""
    sources = find_sources(inputs)
    names_a_picture = output.suffix.lower() in SUFFIXES | OTHER_PICTURES and not output.is_dir()
    if len(inputs) == 1 and not inputs[0].is_dir() and names_a_picture:
        if output.suffix.lower() not in SUFFIXES:
            raise PanokitError(f"{output}: can't write this format; use {', '.join(sorted(SUFFIXES))}")
        jobs = [Job(inputs[0], output)]
    elif output.is_file() or names_a_picture:
        raise PanokitError(f"{output}: the output must be a folder, or for one input file a .jpg or .png")
    else:
        jobs = [Job(file, output / name) for file, name in _without_results(sources, output)]
    _check_distinct(jobs)
    return jobs


def check_not_an_input(target: Path, sources: Sequence[Path]) -> None:
    if target.exists() and _identity(target) in map(_identity, sources):
        raise PanokitError(f"{target}: this is an input, and inputs are never changed")


def claim_output(inputs: Sequence[Path], output: Path) -> None:
    """Mark an output folder that lies inside an input folder, so that a later run knows it holds results."""
    if any(given.resolve() in output.resolve().parents for given in inputs):
        write_bytes(output / RESULTS_MARK, b"")


def _without_results(sources: list[tuple[Path, Path]], output: Path) -> list[tuple[Path, Path]]:
    results = output.resolve()
    others = [source for source in sources if results not in source[0].resolve().parents]
    if others and len(others) < len(sources) and not (output / RESULTS_MARK).exists():
        raise PanokitError(f"{output}: holds some of the inputs; choose a new folder for the results")
    return others or sources


def _check_distinct(jobs: list[Job]) -> None:
    read = {_identity(job.source) for job in jobs} - {None}
    written: dict[str, Job] = {}
    for job in jobs:
        if _identity(job.target) in read:
            raise PanokitError(f"{job.target}: this is an input, and inputs are never changed")
        # Many disks ignore case.
        if (other := written.setdefault(str(job.target).casefold(), job)) is not job:
            raise PanokitError(f"{other.source} and {job.source} would both be written to {job.target}")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
