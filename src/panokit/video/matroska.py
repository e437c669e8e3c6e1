"""What FFmpeg doesn't write to MKV and WebM files, and doesn't check in them."""

import io
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from panokit.errors import PanokitError

SIGNATURE = b"\x1a\x45\xdf\xa3"
# Written as the picture track's name, and replaced by tags of the same length, so that nothing moves.
PLACEHOLDER = "." * 512

_SEGMENT, _TRACKS, _TRACK, _NAME, _VIDEO, _VOID = 0x18538067, 0x1654AE6B, 0xAE, 0x536E, 0xE0, 0xEC
_INFO, _DURATION, _CLUSTER = 0x1549A966, 0x4489, 0x1F43B675
_STEREO, _COLOUR, _MASTERING, _MAX_LIGHT = 0x53B8, 0x55B0, 0x55D0, 0x55BC
_PROJECTION, _PROJECTION_TYPE, _PROJECTION_BOUNDS, _YAW = 0x7670, 0x7671, 0x7672, 0x7673
_SHOWN, _SHOWN_UNIT = (0x54B0, 0x54BA), 0x54B2
_TOP_BOTTOM_LEFT_FIRST = b"\3"
_LONGEST_NAME = 200


def check_whole(file: BinaryIO) -> None:
    """FFmpeg would pass over a hole or a missing end without a word, and lose those frames."""
    size = file.seek(0, io.SEEK_END)
    start, stop = _find(file, _SEGMENT) or (0, size)
    for kind, first, last in _spans(file, start, stop):
        if max(last, stop) > size:
            raise PanokitError("damaged: the file is cut short; copy it again")
        if last > stop or (kind == _CLUSTER and any(end > last for _, _, end in _spans(file, first, last))):
            raise PanokitError(f"damaged near byte {first}")


def finish(
    path: Path,
    shown: tuple[int, int],
    eyes: int,
    pose: tuple[float, float, float],
    light_levels: Mapping[str, tuple[float, ...]],
    name: str,
    seconds: float | None,
) -> None:
    """Tag the first track of a new file, which has no checksums and is named PLACEHOLDER.

    `seconds` replaces the duration, in which muxers count the last sound packet differently.
    """
    with path.open("r+b") as file:
        if seconds and _find(file, _SEGMENT, _INFO, _DURATION):
            file.write(struct.pack(">d", 1000 * seconds))
        start, stop = _find(file, _SEGMENT, _TRACKS, _TRACK) or (0, 0)
        track = _children(file.read(stop - start))
        video = _children(next(data for kind, data in track if kind == _VIDEO))
        colour = _children(dict(video).get(_COLOUR, b""))
        video = [
            child for child in video if child[0] not in (_STEREO, _PROJECTION, _COLOUR, *_SHOWN, _SHOWN_UNIT)
        ]
        one_eye = shown[0], shown[1] // eyes
        video += [(kind, side.to_bytes(4)) for kind, side in zip(_SHOWN, one_eye, strict=True)]
        video += [(_STEREO, _TOP_BOTTOM_LEFT_FIRST)] if eyes == 2 else []
        video += [(_COLOUR, _joined(colour))] if (colour := _with_light_levels(colour, light_levels)) else []
        angles = [(_YAW + axis, struct.pack(">f", angle)) for axis, angle in enumerate(pose)]
        video.append(
            (_PROJECTION, _joined([(_PROJECTION_TYPE, b"\1"), (_PROJECTION_BOUNDS, bytes(20)), *angles]))
        )
        track = [child for child in track if child[0] not in (_NAME, _VIDEO)] + [(_VIDEO, _joined(video))]
        if name:
            track.append(
                (_NAME, name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").encode())
            )
        data = _joined(track)
        room = stop - start - len(data) - 3
        file.seek(start)
        file.write(data + bytes([_VOID]) + (0x4000 | room).to_bytes(2) + bytes(room))


def _with_light_levels(
    colour: list[tuple[int, bytes]], light_levels: Mapping[str, tuple[float, ...]]
) -> list[tuple[int, bytes]]:
    children = dict(colour)
    if display := light_levels.get("display"):
        values = enumerate((*display[:8], *display[:7:-1]), _MASTERING + 1)
        children[_MASTERING] = _joined([(kind, struct.pack(">d", value)) for kind, value in values])
    children |= {
        kind: int(v).to_bytes(4) for kind, v in enumerate(light_levels.get("content", ()), _MAX_LIGHT)
    }
    return list(children.items())


def _find(file: BinaryIO, *path: int) -> tuple[int, int] | None:
    """Where the contents of the first element down that path start and stop."""
    span: tuple[int, int] | None = 0, file.seek(0, io.SEEK_END)
    for wanted in path:
        span = span and next(((a, b) for kind, a, b in _spans(file, *span) if kind == wanted), None)
    return span


def _spans(file: BinaryIO, place: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each element's ID, and where its contents start and stop. The file is left at that start."""
    while place < end:
        file.seek(place)
        kind, size = _number(file), _number(file)
        if not (kind and size):
            raise PanokitError(f"damaged near byte {place}")
        marker = 1 << size.bit_length() - 1
        if size == 2 * marker - 1:  # a live recording has no sizes, so its parts count as the file's own
            place = file.tell()
            continue
        place = file.tell() + size - marker
        yield kind, file.tell(), place


def _number(file: BinaryIO) -> int:
    """With the marker bit that gives its length."""
    first = file.read(1)
    return int.from_bytes(first + file.read(8 - first[0].bit_length())) if first.strip(b"\0") else 0


def _children(data: bytes) -> list[tuple[int, bytes]]:
    return [(kind, data[start:stop]) for kind, start, stop in _spans(io.BytesIO(data), 0, len(data))]


def _joined(children: list[tuple[int, bytes]]) -> bytes:
    def element(kind: int, data: bytes) -> bytes:
        length = -(-(len(data) + 1).bit_length() // 7)
        return (
            kind.to_bytes(-(-kind.bit_length() // 8)) + (1 << 7 * length | len(data)).to_bytes(length) + data
        )

    return b"".join(element(*child) for child in children)
