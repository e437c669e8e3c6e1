"""Photoshop's image resources, the container in which IPTC travels."""

import struct

_SIGNATURE = b"8BIM"
_IPTC = 0x0404
_THUMBNAILS = (b"\x04\x09", b"\x04\x0c")


def as_resources(data: bytes) -> bytes:
    """Wrap bare IPTC records, which some PNG writers store."""
    if not data.startswith(b"\x1c"):
        return data
    return _SIGNATURE + struct.pack(">HHI", _IPTC, 0, len(data)) + data + bytes(len(data) % 2)


def without_thumbnails(resources: bytes) -> bytes:
    kept, start = [], 0
    while resources.startswith(_SIGNATURE, start) and start + 12 <= len(resources):
        size_at = start + 6 + (resources[start + 6] + 2) // 2 * 2  # after a name padded to an even length
        size = int.from_bytes(resources[size_at : size_at + 4])
        end = size_at + 4 + size + size % 2
        if resources[start + 4 : start + 6] not in _THUMBNAILS:
            kept.append(resources[start:end])
        start = end
    return b"".join([*kept, resources[start:]])
