"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from panokit.errors import PanokitError

PathLike = str | os.PathLike[str]
SCRATCH_PREFIX, SCRATCH_SUFFIX = ".panokit-", ".tmp"


def write_bytes(path: PathLike, data: bytes) -> None:
    """Create or replace a file, and its folders. A failure or Ctrl-C leaves no part of it behind."""
    with naming(path), drafting(Path(path)) as draft:
        draft.write_bytes(data)


@contextmanager
def drafting(target: Path, name: str | None = None) -> Iterator[Path]:
    """Yields a hidden file. Once whole and on the disk, it takes the target's name and permissions."""
    if target.is_dir():
        raise PanokitError("the output is a folder, not a file")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise PanokitError(f"{target.parent} is not a folder") from None
    # Not named after the target, whose name may already be as long as the file system allows.
    draft = target.parent / (name or f"{SCRATCH_PREFIX}{os.urandom(8).hex()}{SCRATCH_SUFFIX}")
    try:
        draft.touch(0o600 if target.exists() else 0o666)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file)  # or after a power cut the name could be there without the content
        with suppress(OSError):  # a new file, or a disk without permissions
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def drafts_in(folder: Path) -> Iterator[Path]:
    """The hidden files and folders of writes that are going on, or that a kill cut short."""
    return folder.glob(f"{SCRATCH_PREFIX}*{SCRATCH_SUFFIX}")


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turn what goes wrong with a file into one line that names it."""
    try:
        yield
    except PanokitError as error:
        raise PanokitError(f"{path}: {error}") from None
    except OSError as error:
        raise PanokitError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except MemoryError:
        raise PanokitError(f"{path}: too large for the memory that is free") from None
