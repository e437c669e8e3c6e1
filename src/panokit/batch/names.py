"""Finds the picture that a label map, depth map or point belongs to, by name."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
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
    def __init__(self, pictures: Iterable[tuple[Path, Value]]) -> None:
        self._by_path = {absolute(file): value for file, value in pictures}
        # Sorted by stem and then by folders from the innermost, so that those that end alike lie together.
        whole, bare = [], []
        for file in self._by_path:
            stem, *shorter = _stems(file.stem)
            whole.append((_key(stem, file), file))
            if shorter:
                bare.append((_key(shorter[-1], file), file))
        self._indexes = sorted(whole), sorted(bare)

    def find(self, file: Path, name: Path) -> Value | None:
        """`name` is its place under the folder that was given; the picture's folders must end alike."""
        if (value := self._by_path.get(absolute(file))) is not None:
            return value
        for index in self._indexes:
            for stem in _stems(name.stem):
                key = _key(stem, name)
                start, stop = (bisect_left(index, (end,)) for end in (key, f"{key[:-1]}\1"))
                if found := [(path, self._by_path[path]) for _, path in index[start:stop]]:
                    return _nearest(absolute(file), found)
        return None


def _key(stem: str, file: Path) -> str:
    return "".join(f"{folded(part)}\0" for part in (stem, *reversed(file.parent.parts)))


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
