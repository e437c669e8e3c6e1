"""A style with its settings, and their keys in a report's line."""

import os
import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from panokit import verbs
from panokit.batch.tables import Row, file_name, number, plain_number
from panokit.errors import PanokitError
from panokit.media import Photo, read
from panokit.media.atomic import naming
from panokit.media.pictures import Picture
from panokit.models.info import PHOTO_SIZE
from panokit.models.model import shipped_models

LOOK_KEYS = ("style", "seed", "strength", "like")
# A table may hold 3 as 3.0, but 3.000 may be thousands.
_SEED = re.compile(r"([0-9]{1,4000})(?!\.000$)(\.0*)?")


@dataclass(frozen=True)
class Look:
    style: str  # a shipped style's name, or a model folder
    seed: int = 0
    strength: float = 1.0
    like: Path | None = None  # a photo to follow

    @classmethod
    def of(cls, line: Row) -> "Look | None":
        """None without a style, so that clearing that one cell is enough."""
        if "style" not in line:
            return None
        file_name(line, "style")
        if not (seed := _SEED.fullmatch(plain_number(line.get("seed", 0)))):
            raise PanokitError(f"seed is a whole number from 0 up, in plain digits, not {line['seed']!r}")
        strength = number(line, "strength") if "strength" in line else 1.0
        if not 0 <= strength <= 1:
            raise PanokitError(f"strength is from 0 to 1, not {line['strength']!r}")
        return cls(line["style"], int(seed[1]), strength, file_name(line, "like") if "like" in line else None)

    def to_line(self) -> dict[str, Any]:
        line = {"style": self.style, "seed": self.seed, "strength": float(self.strength)}
        return line | ({"like": str(self.like)} if self.like else {})

    def starting_from(self, folder: Path) -> "Look":
        """With those of its relative paths that are found in `folder` leading there."""
        style, like = self.style, self.like
        if folder != Path() and style not in _shipped() and os.path.lexists(folder / style):
            style = str(folder / style)
        if like and os.path.lexists(folder / like):
            like = folder / like
        return replace(self, style=style, like=like)

    def example(self) -> Photo | None:
        if not self.like:
            return None
        with naming(self.like):
            status = self.like.stat()
        return _example(self.like, (status.st_ino, status.st_ctime_ns))

    def arguments(self) -> dict[str, Any]:
        """For `restyle` and `restyle_video`."""
        return {"style": self.style, "seed": self.seed, "strength": self.strength, "like": self.example()}

    def picture(self, picture: Picture) -> Picture:
        return verbs.restyle(picture, **self.arguments())


@cache
def _shipped() -> frozenset[str]:
    return frozenset(shipped_models("style"))


@lru_cache(maxsize=1)
def _example(path: Path, stamp: object) -> Photo:
    """Read once for all of a batch's files. `stamp` is part of the key, so a changed photo is read again."""
    return read(path, min_width=2 * PHOTO_SIZE)
