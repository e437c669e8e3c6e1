"""Photoshop's image resources, the container in which IPTC travels."""

import struct
from collections.abc import Iterator

_SIGNATURE = b"8BIM"
_IPTC = 0x0404
_THUMBNAILS = (b"\x04\x09", b"\x04\x0c")


def as_resources(data: bytes) -> bytes:
    """Wrap bare IPTC records, which TIFF and some PNG writers store."""
    if not data.startswith(b"\x1c"):
        return data
    return _SIGNATURE + struct.pack(">HHI", _IPTC, 0, len(data)) + data + bytes(len(data) % 2)


def iptc_records(resources: bytes) -> bytes:
    return next((data for kind, data, _ in _split(resources) if kind == _IPTC.to_bytes(2)), b"")


def without_thumbnails(resources: bytes) -> bytes:
    return b"".join(whole for kind, _, whole in _split(resources) if kind not in _THUMBNAILS)


def _split(resources: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The kind, content and whole bytes of each resource, and last of whatever can't be parsed."""
    start = 0
    while resources.startswith(_SIGNATURE, start) and start + 12 <= len(resources):
        size_at = start + 6 + (resources[start + 6] + 2) // 2 * 2  # after a name padded to an even length
        size = int.from_bytes(resources[size_at : size_at + 4])
        end = size_at + 4 + size + size % 2
        yield (
            resources[start + 4 : start + 6],
            resources[size_at + 4 : size_at + 4 + size],
            resources[start:end],
        )
        start = end
    yield b"", b"", resources[start:]
