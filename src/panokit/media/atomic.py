"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from panokit.errors import PanokitError

PathLike = str | os.PathLike[str]


def write_bytes(path: PathLike, data: bytes) -> None:
    """Create or replace a file, and its folders. A failure or Ctrl-C leaves no part of it behind."""
    target = Path(path)
    # Not named after the target, whose name may already be as long as the file system allows.
    temporary = target.parent / f".panokit-{os.urandom(8).hex()}.tmp"
    with naming(path):
        if target.is_dir():
            raise PanokitError("a folder, not a file")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise PanokitError(f"{target.parent} is not a folder") from None
        try:
            temporary.write_bytes(data)
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()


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
