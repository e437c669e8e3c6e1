"""Metadata to and from a JPEG's application segments."""

import struct
from collections import defaultdict

from panokit.errors import PanokitError
from panokit.media import exif
from panokit.media.jpeg_segments import APP0, COMMENT, END, MAX_PAYLOAD, START, Segment, joined
from panokit.media.metadata import Extra, Metadata, trailer
from panokit.media.tiff_patching import HEADERS, LONG, Field, Tiff
from panokit.media.xmp import Xmp

NAME = "JPEG"
JFIF = b"JFIF\0"
PLAIN_JFIF = Segment(APP0, JFIF + b"\1\1\0\0\1\0\1\0\0")

_APP1, _APP2, _APP13, _APP14 = APP0 + 1, APP0 + 2, APP0 + 13, APP0 + 14
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_ICC = b"ICC_PROFILE\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_MPF = b"MPF\0"
_MARKERS = {exif.PREFIX: _APP1, _XMP: _APP1, _XMP_EXTENSION: _APP1, _ICC: _APP2, _PHOTOSHOP: _APP13}
_DEPICTIONS = {
    _MPF: "MPF images",
    b"urn:iso:std:iso:ts:21496": "gain map",
    b"JP": "content credentials or JPEG XT layers",
    b"JFXX\0": "JFIF thumbnail",
    b"FPXR\0": "FlashPix preview",
    exif.PREFIX: "second EXIF block",
}
_EXTENSION_NOTE = "xmpNote:HasExtendedXMP"
_EXTENSION_HEADER = struct.Struct(">32sII")  # digest, whole size, offset
_MP_ENTRIES, _MP_ENTRY_SIZE = 0xB002, 16


def is_tag(segment: Segment) -> bool:
    """Adobe's segment is not: it says how the colours are coded."""
    is_adobe = segment.marker == _APP14 and segment.payload.startswith(b"Adobe")
    return segment.marker == COMMENT or (APP0 <= segment.marker < APP0 + 16 and not is_adobe)


def metadata_of(segments: list[Segment], data: bytes, end: int) -> Metadata:
    found: dict[bytes, list[bytes]] = defaultdict(list)
    comments, extras = [], []
    for marker, payload, _, start in filter(is_tag, segments):
        prefix = next((key for key in _MARKERS if _MARKERS[key] == marker and payload.startswith(key)), b"")
        body = payload[len(prefix) :]
        is_second_exif = prefix == exif.PREFIX and found[prefix] and body.startswith(HEADERS)
        if marker == COMMENT:
            comments.append(payload)
        elif prefix and not is_second_exif:
            found[prefix].append(body)
        else:
            depicts = next((name for key, name in _DEPICTIONS.items() if payload.startswith(key)), "")
            if payload.startswith(_MPF):  # kept with offsets that count from the trailer
                payload = _moved_mpf(payload, start + len(_MPF) - end, 0)
            elif payload.startswith(JFIF) and len(payload) > len(PLAIN_JFIF.payload):
                depicts = "JFIF thumbnail"
            extras.append(Extra(NAME, f"APP{marker - APP0}", payload, depicts))
    xmp, dropped = _merged_xmp(found[_XMP], found[_XMP_EXTENSION])
    return Metadata(
        exif=b"".join(found[exif.PREFIX]),
        xmp=xmp,
        icc=b"".join(part[2:] for part in sorted(found[_ICC], key=lambda part: part[:1])),
        iptc=b"".join(found[_PHOTOSHOP]),
        comments=tuple(comments),
        extras=(*extras, *trailer(NAME, data[end:])),
        dropped=dropped,
    )


def tagged(image: list[Segment], metadata: Metadata, *, needs_jfif: bool = False) -> bytes:
    """A file of these image segments and this metadata."""
    extras = [Segment(APP0 + int(extra.kind[3:]), extra.data) for extra in metadata.extras_for(NAME)]
    leading = [segment for segment in extras if segment.marker == APP0]
    profile = _pieces(metadata.icc, MAX_PAYLOAD - len(_ICC) - 2)
    if len(profile) > 255:
        raise PanokitError("the ICC profile is too large for a JPEG")
    segments = [
        *(leading or [PLAIN_JFIF] * needs_jfif),
        *_spread(_APP1, exif.PREFIX, metadata.exif),
        *_xmp_segments(metadata.xmp),
        *(Segment(_APP2, _ICC + bytes([n, len(profile)]) + part) for n, part in enumerate(profile, 1)),
        *(segment for segment in extras if segment.marker != APP0),
        *_spread(_APP13, _PHOTOSHOP, metadata.iptc),
        *(segment for comment in metadata.comments for segment in _spread(COMMENT, b"", comment)),
        *image,
    ]
    size = len(START) + sum(segment.size for segment in segments) + len(END)
    for index, segment in enumerate(segments):
        if segment in extras and segment.payload.startswith(_MPF):
            to_trailer = sum(later.size for later in segments[index:]) - 4 - len(_MPF) + len(END)
            segments[index] = segment._replace(payload=_moved_mpf(segment.payload, to_trailer, size))
    return joined(segments, metadata.trailer_for(NAME))


def _moved_mpf(payload: bytes, shift: int, first_size: int) -> bytes:
    """The index of a multi-picture file, after the later pictures have moved relative to it."""
    index = Tiff(payload[len(_MPF) :])
    if entries := index.fields(index.first).get(_MP_ENTRIES):
        for number in range(entries.length // _MP_ENTRY_SIZE):
            size, offset = (Field(LONG, 1, entries.start + number * _MP_ENTRY_SIZE + at) for at in (4, 8))
            if number == 0:
                index.set_integer(size, first_size)
            elif index.integer(size):
                index.set_integer(offset, (index.integer(offset) + shift) % 2**32)
    return _MPF + index.data


def _merged_xmp(packets: list[bytes], extensions: list[bytes]) -> tuple[bytes, tuple[str, ...]]:
    """One packet, and what had to be dropped."""
    if len(packets) <= 1 and not extensions:
        return b"".join(packets), ()
    wholes: dict[bytes, bytes] = defaultdict(bytes)
    for part in sorted(extensions, key=lambda part: part[: _EXTENSION_HEADER.size]):
        wholes[part[:32]] += part[_EXTENSION_HEADER.size :]
    parts = [Xmp(packet) for packet in packets]
    named = {(part.text(_EXTENSION_NOTE) or "").encode() for part in parts}
    parts += [Xmp(whole) for digest, whole in wholes.items() if digest in named]  # the others are leftovers
    merged = parts[0] if parts else Xmp()
    for other in parts[1:]:
        merged.merge(other)
    merged.remove(_EXTENSION_NOTE)
    return merged.packet(), ("damaged XMP",) if any(part.damaged for part in parts) else ()


def _xmp_segments(packet: bytes) -> list[Segment]:
    room = MAX_PAYLOAD - len(_XMP)
    if len(packet) <= room:
        return _spread(_APP1, _XMP, packet)
    import hashlib  # slow to import, and seldom needed

    xmp = Xmp(packet)
    xmp.set(_EXTENSION_NOTE, "0" * 32)  # takes its room before the split
    rest = xmp.split(room, staying=("GPano:", _EXTENSION_NOTE)).document()
    digest = hashlib.md5(rest, usedforsecurity=False).hexdigest().upper()
    xmp.set(_EXTENSION_NOTE, digest)
    if len(xmp.packet()) > room:
        raise PanokitError("the XMP is too large for a JPEG")
    step = MAX_PAYLOAD - len(_XMP_EXTENSION) - _EXTENSION_HEADER.size
    return _spread(_APP1, _XMP, xmp.packet()) + [
        Segment(_APP1, _XMP_EXTENSION + _EXTENSION_HEADER.pack(digest.encode(), len(rest), n * step) + part)
        for n, part in enumerate(_pieces(rest, step))
    ]


def _spread(marker: int, prefix: bytes, data: bytes) -> list[Segment]:
    return [Segment(marker, prefix + piece) for piece in _pieces(data, MAX_PAYLOAD - len(prefix))]


def _pieces(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]
