"""A PNG file as a list of chunks."""

import struct
import zlib
from typing import NamedTuple

from panokit.errors import PanokitError

SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Chunk(NamedTuple):
    kind: bytes
    data: bytes | memoryview
    is_intact: bool = True

    @property
    def is_critical(self) -> bool:
        return self.kind[:1].isupper()


def split(data: bytes) -> tuple[list[Chunk], int]:
    """The chunks up to and with IEND, and where that ends."""
    chunks: list[Chunk] = []
    view, start = memoryview(data), len(SIGNATURE)
    while not chunks or chunks[-1].kind != b"IEND":
        end = start + 12 + int.from_bytes(view[start : start + 4])
        if end > len(data):
            raise PanokitError("truncated PNG: the file ends before the picture does")
        is_intact = zlib.crc32(view[start + 4 : end - 4]) == int.from_bytes(view[end - 4 : end])
        chunk = Chunk(data[start + 4 : start + 8], view[start + 8 : end - 4], is_intact)
        if not chunk.kind.isalpha() or (not is_intact and (chunk.is_critical or chunk.kind == b"tRNS")):
            raise PanokitError("damaged PNG: a checksum or a chunk's name is wrong")
        chunks.append(chunk)
        start = end
    return chunks, start


def joined(chunks: list[Chunk], trailer: bytes = b"") -> bytes:
    parts: list[bytes | memoryview] = [SIGNATURE]
    for kind, data, _ in chunks:
        parts += [
            struct.pack(">I", len(data)),
            kind,
            data,
            struct.pack(">I", zlib.crc32(data, zlib.crc32(kind))),
        ]
    return b"".join([*parts, trailer])
