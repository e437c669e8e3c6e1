"""A JPEG file as a list of segments."""

import re
import struct
from typing import NamedTuple

from panokit.errors import PanokitError

START, END = b"\xff\xd8", b"\xff\xd9"
QUANTISATION, SCAN, APP0, COMMENT = 0xDB, 0xDA, 0xE0, 0xFE
MAX_PAYLOAD = 0xFFFF - 2

# Passes over fill bytes, stray bytes, and the escapes and restarts in coded data.
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")


class Segment(NamedTuple):
    marker: int
    payload: bytes
    coded: bytes | memoryview = b""  # the image data that follows a scan's header
    start: int = 0  # where the payload lay in its file

    @property
    def size(self) -> int:
        return 4 + len(self.payload) + len(self.coded)


def split(data: bytes) -> tuple[list[Segment], int]:
    """The segments, and where the picture ends."""
    segments: list[Segment] = []
    marker = _MARKER.search(data, len(START))
    while marker and marker[0] != END:
        start = marker.end() + 2
        end = marker.end() + int.from_bytes(data[marker.end() : start])
        if max(start, end) > len(data):
            break
        if end < start or marker[0] == START:
            raise PanokitError("damaged JPEG: its segments are out of order")
        kind, marker = marker[0][1], _MARKER.search(data, end)
        coded = memoryview(data)[end : marker.start()] if marker and kind == SCAN else b""
        segments.append(Segment(kind, data[start:end], coded, start))
    if marker is None or marker[0] != END:
        raise PanokitError("truncated JPEG: the file ends before the picture does")
    return segments, marker.end()


def joined(segments: list[Segment], trailer: bytes = b"") -> bytes:
    parts: list[bytes | memoryview] = [START]
    for marker, payload, coded, _ in segments:
        parts += [struct.pack(">BBH", 0xFF, marker, len(payload) + 2), payload, coded]
    return b"".join([*parts, END, trailer])
