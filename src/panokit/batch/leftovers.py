"""The hidden drafts that a killed process leaves beside its outputs."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from panokit.media.atomic import drafts_in


class Leftovers:
    """Noted early and removed late: by then, those of whoever else writes there are gone by themselves."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()

    def note_beside(self, targets: Iterable[Path]) -> None:
        for folder in {target.parent for target in targets}:
            self._paths.update(drafts_in(folder))

    def remove(self) -> None:
        while self._paths:
            path = self._paths.pop()
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
