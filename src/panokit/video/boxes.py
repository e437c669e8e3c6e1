"""The boxes of MP4 and MOV files."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from panokit.errors import PanokitError

# From the outermost in, each with the bytes before its children.
_PARENTS = {b"moov": 0, b"trak": 0, b"mdia": 0, b"minf": 0, b"stbl": 0, b"stsd": 8}
_LARGEST_INDEX = 1 << 30


@dataclass
class Box:
    kind: bytes
    data: bytes = b""  # before the children, or all of it if they weren't read
    children: list["Box"] = field(default_factory=list)

    def __bytes__(self) -> bytes:
        body = self.data + b"".join(map(bytes, self.children))
        return struct.pack(">I4s", len(body) + 8, self.kind) + body

    def all(self, kind: bytes) -> list["Box"]:
        return [child for child in self.children if child.kind == kind]

    def find(self, *path: bytes) -> "Box":
        """The first box down that path, or an empty one that belongs nowhere."""
        found = next(iter(self.all(path[0])), Box(path[0]))
        return found.find(*path[1:]) if path[1:] else found

    def opened(self, fields: int = 0) -> "Box":
        """Itself, with what follows its `fields` bytes read as children."""
        body, self.data = self.data[fields:], self.data[:fields]
        for kind, start, stop in _spans(io.BytesIO(body), len(body)):
            if stop <= len(body):
                child = Box(kind, body[start:stop])
                is_parent = kind in _PARENTS and self.kind in _PARENTS and _depth(kind) > _depth(self.kind)
                self.children.append(child.opened(_PARENTS[kind]) if is_parent else child)
        return self


def read_movie(file: BinaryIO) -> tuple[Box, int]:
    """The `moov` box, and where the box before it ends."""
    size, found, previous = file.seek(0, io.SEEK_END), None, 0
    for kind, start, stop in _spans(file, size):
        if stop > size and kind in (b"mdat", b"moov", b"moof"):  # cameras append other things of their own
            raise PanokitError("damaged: the file is cut short; copy it again")
        if kind == b"moov" and not found and stop - start < _LARGEST_INDEX:
            found = Box(kind, file.read(stop - start)).opened(), previous
        previous = stop
    if not found:
        raise PanokitError("damaged: it has no index; the recording or the copy didn't finish")
    return found


def _depth(kind: bytes) -> int:
    return list(_PARENTS).index(kind)


def _spans(file: BinaryIO, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each box's kind, and where its contents start and stop. The file is left at that start."""
    place = 0
    while place + 8 <= end:
        file.seek(place)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size or end - place
        if place + size < file.tell():
            return
        yield kind, file.tell(), place + size
        place += size
