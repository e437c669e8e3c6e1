"""Metadata to and from a PNG's ancillary chunks."""

import zlib
from collections import defaultdict

from panokit.media import exif, photoshop
from panokit.media.metadata import Extra, Metadata, trailer
from panokit.media.png_chunks import Chunk, joined

NAME = "PNG"

_XMP = b"XML:com.adobe.xmp"
_RAW = b"Raw profile type "  # ImageMagick's hexadecimal form, and the only one for IPTC
_KEYWORDS = {
    _XMP: "xmp",
    b"Comment": "comments",
    _RAW + b"xmp": "xmp",
    _RAW + b"exif": "exif",
    _RAW + b"APP1": "exif",
    _RAW + b"iptc": "iptc",
    _RAW + b"8bim": "iptc",
}
_KINDS = {b"eXIf": "exif", b"iCCP": "icc"}
_TEXTS = (b"tEXt", b"zTXt", b"iTXt")
# Marked unsafe to copy, but still true of the same picture encoded anew.
_LASTING = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"tIME")
_MAX_INFLATED = 1 << 26


def metadata_of(chunks: list[Chunk], after_end: bytes) -> Metadata:
    found: dict[str, list[bytes]] = defaultdict(list)
    extras, dropped = [], []
    for chunk in chunks:
        field = _field(chunk)
        content = _content(chunk) if field not in ("", "extras") else b""
        if content is None or not chunk.is_intact:
            dropped.append(f"damaged {chunk.kind.decode()} chunk")
        elif field == "extras":
            extras.append(Extra(NAME, chunk.kind.decode(), bytes(chunk.data)))
        elif field:
            found[field].append(content)
    first = {field: contents[0] for field, contents in found.items()}
    return Metadata(
        exif=first.get("exif", b"").removeprefix(exif.PREFIX),
        xmp=first.get("xmp", b""),
        icc=first.get("icc", b""),
        iptc=photoshop.as_resources(first.get("iptc", b"")),
        comments=tuple(found["comments"]),
        extras=(*extras, *trailer(NAME, after_end)),
    ).noting(*dropped)


def tagged(chunks: list[Chunk], old: Metadata, new: Metadata) -> bytes:
    """A file of these chunks, which held `old`, with those replaced that differ in `new`."""
    iptc = b"\nIPTC profile\n%8d\n%s\n" % (len(new.iptc), new.iptc.hex("\n", -36).encode())
    fresh = {
        "icc": [Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(new.icc))],
        "exif": [Chunk(b"eXIf", new.exif)],
        "xmp": [_international_text(_XMP, new.xmp)],
        "iptc": [Chunk(b"zTXt", _RAW + b"iptc\0\0" + zlib.compress(iptc))],
        "comments": [_comment(comment) for comment in new.comments],
        "extras": [Chunk(extra.kind.encode(), extra.data) for extra in new.extras_for(NAME)],
    }
    changed = [field for field in fresh if getattr(old, field) != getattr(new, field)]
    added = [chunk for field in changed if getattr(new, field) for chunk in fresh[field]]
    header, *kept = (chunk for chunk in chunks if chunk.is_intact and _field(chunk) not in changed)
    return joined([header, *added, *kept], new.trailer_for(NAME))


def _field(chunk: Chunk) -> str:
    """The field of Metadata that a chunk belongs to. None, if it is tied to the image data."""
    if chunk.kind in _TEXTS:
        return _KEYWORDS.get(bytes(chunk.data[:80]).partition(b"\0")[0], "extras")
    is_portable = not chunk.is_critical and (chunk.kind[3:].islower() or chunk.kind in _LASTING)
    return _KINDS.get(chunk.kind, "extras" if is_portable else "")


def _content(chunk: Chunk) -> bytes | None:
    """None if it is damaged."""
    if chunk.kind == b"eXIf":
        return bytes(chunk.data)
    keyword, _, content = bytes(chunk.data).partition(b"\0")
    try:
        if chunk.kind == b"iTXt":
            _language, _translated_keyword, text = content[2:].split(b"\0", 2)
            content = _inflated(text) if content[0] else text
        elif chunk.kind != b"tEXt":
            content = _inflated(content[1:])
        if chunk.kind in _TEXTS and keyword.startswith(_RAW):
            _name, _size, digits = content.lstrip().split(b"\n", 2)
            return bytes.fromhex(digits.decode())
    except (ValueError, zlib.error):
        return None
    is_latin = keyword == b"Comment" and chunk.kind in (b"tEXt", b"zTXt")
    return content.decode("latin-1").encode() if is_latin else content


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    content = inflater.decompress(data, _MAX_INFLATED)
    if not inflater.eof:
        raise zlib.error
    return content


def _comment(text: bytes) -> Chunk:
    text = text.replace(b"\0", b"")
    is_utf8 = not text.isascii() and text.decode(errors="ignore").encode() == text
    return _international_text(b"Comment", text) if is_utf8 else Chunk(b"tEXt", b"Comment\0" + text)


def _international_text(keyword: bytes, text: bytes) -> Chunk:
    return Chunk(b"iTXt", keyword + bytes(5) + text)
