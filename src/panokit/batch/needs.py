"""What a batch needs of any process that works on it."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from panokit.errors import PanokitError
from panokit.models.devices import use_device
from panokit.models.info import Purpose
from panokit.models.model import load_model

_SHARE = "every node needs the same files at the same paths, on a shared file system"


@dataclass(frozen=True)
class Models:
    names: tuple[tuple[str, Purpose], ...] = ()
    device: str = "cpu"


@cache
def _code() -> str:
    """Two checkouts can differ and have one version number."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Needs:
    """Made where the command runs, and met on each of a cluster's workers."""

    models: Models
    read: tuple[Path, ...]  # a sample of the inputs
    folder: Path = field(default_factory=Path.cwd)
    code: str = field(default_factory=_code)


@cache
def meet(needs: Needs) -> None:
    """Once a process. Ray gives each command processes of its own, so their state is ours to set."""
    if _code() != needs.code:
        raise PanokitError("has another version of panokit; install the same one on every node")
    with suppress(OSError):  # it matters only to relative paths, which then aren't found
        os.chdir(needs.folder)
    for path in needs.read:
        check_seen(path, needs.folder / path)
    use_device(needs.models.device)
    for name, purpose in needs.models.names:
        load_model(name, purpose)


def check_seen(path: Path, name: Path) -> None:
    if not os.path.lexists(path):
        raise PanokitError(f"can't see {name}; {_SHARE}")
