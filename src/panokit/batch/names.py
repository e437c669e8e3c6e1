"""Finds the picture that a label map, depth map or point belongs to, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from panokit.batch.sources import absolute
from panokit.errors import PanokitError

Value = TypeVar("Value")

# Only these endings are set aside: with any ending, `hall_east.png` would pass for a companion of `hall.jpg`.
_ROLE = re.compile(
    r"[-_. ](alpha|albedo|colou?rs?|depth|disp(arity)?|gt(fine)?|image|instances?(ids)?|labels?(ids)?|masks?"
    r"|normals?|panoptic|pred(iction)?|rgb|seg(mentation)?|sem(antics?)?|jpe?g|png|tiff?)$"
)


def folded(name: str | Path) -> str:
    """Many disks ignore case, and whether an accent is a letter of its own."""
    return unicodedata.normalize("NFC", str(name).casefold())


class Names(Generic[Value]):
    def __init__(self) -> None:
        self._by_path: dict[Path, Value] = {}
        self._by_stem: defaultdict[str, list[tuple[Path, Value]]] = defaultdict(list)
        self._by_bare_stem: defaultdict[str, list[tuple[Path, Value]]] = defaultdict(list)

    def add(self, file: Path, value: Value) -> None:
        stem, *shorter = _stems(file.stem)
        self._by_path[absolute(file)] = value
        self._by_stem[stem].append((absolute(file), value))
        if shorter:
            self._by_bare_stem[shorter[-1]].append((absolute(file), value))

    def at(self, file: Path) -> Value | None:
        return self._by_path.get(absolute(file))

    def find(self, file: Path, name: Path) -> Value | None:
        """`name` is its place under the folder that was given; the picture's folders must end alike."""
        if (value := self.at(file)) is not None:
            return value
        folders = Path(folded(name)).parent.parts
        for index in (self._by_stem, self._by_bare_stem):
            for stem in _stems(name.stem):
                found = [
                    entry
                    for entry in index.get(stem, ())
                    if _shared(entry[0].parent, name.parent) == len(folders)
                ]
                if found:
                    return _nearest(absolute(file), found)
        return None


def _nearest(file: Path, found: list[tuple[Path, Value]]) -> Value:
    def closeness(other: Path) -> tuple[int, int, bool]:
        return _shared(other.parent, file.parent), -len(other.parts), other.name == file.name

    best, value = max(found, key=lambda entry: closeness(entry[0]))
    for other, rival in found:
        # Of two pictures in unrelated folders, the shallower is no likelier.
        related = best.parent in other.parents or closeness(other)[0] < closeness(best)[0]
        if rival is not value and (closeness(other) == closeness(best) or not related):
            raise PanokitError(
                f"{file} could belong to {best} or to {other}; put it in a folder named like theirs"
            )
    return value


def _stems(stem: str) -> Iterator[str]:
    """The stem, then with one ending after another set aside."""
    yield (stem := folded(stem))
    while match := _ROLE.search(stem):
        yield (stem := stem[: match.start()])


def _shared(first: Path, second: Path) -> int:
    """How many folders at their ends have the same names."""
    pairs = list(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if folded(a) != folded(b)), len(pairs))
