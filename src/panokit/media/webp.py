"""WebP, coded by libwebp."""

import struct

import numpy as np

from panokit.errors import PanokitError
from panokit.media import exif
from panokit.media.depth import as_uint8
from panokit.media.format import UNWRITTEN, PictureFile, decoding
from panokit.media.metadata import Extra, Metadata, trailer
from panokit.media.photo import Photo

LOSSY_QUALITY = 95  # a lossy file doesn't record its own

_IMAGE = (b"ALPH", b"VP8 ", b"VP8L")
_KNOWN = (*_IMAGE, b"VP8X", b"ICCP", b"EXIF", b"XMP ")
_HAS_XMP, _HAS_EXIF, _HAS_ALPHA, _HAS_ICC = 4, 8, 16, 32


class Webp(PictureFile):
    name = "WebP"
    suffixes = (".webp",)
    signature = rb"RIFF....WEBP"
    holds = frozenset({"exif", "icc", "alpha", "integers"})
    max_side = 16_383

    def __init__(self, data: bytes) -> None:
        end = 8 + int.from_bytes(data[4:8], "little")
        chunks = _chunks(data, end)
        found = dict(reversed(chunks))
        if b"ANMF" in found:
            raise PanokitError("an animated WebP, not a still picture")
        self._image = [(kind, found[kind]) for kind in _IMAGE if kind in found]
        if len(found.get(b"VP8 ", b"")) >= 10:
            width, height = struct.unpack_from("<HH", found[b"VP8 "], 6)
            self.size, self._has_alpha = (width & 0x3FFF, height & 0x3FFF), b"ALPH" in found
        elif len(found.get(b"VP8L", b"")) >= 5:
            (bits,) = struct.unpack_from("<I", found[b"VP8L"], 1)
            self.size = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
            self._has_alpha = bool(bits >> 28 & 1)
        else:
            raise PanokitError("damaged WebP: it has no image data")
        others = [
            Extra(self.name, kind.decode("latin-1"), part) for kind, part in chunks if kind not in _KNOWN
        ]
        self.metadata = Metadata(
            exif=found.get(b"EXIF", b"").removeprefix(exif.PREFIX),
            xmp=found.get(b"XMP ", b""),
            icc=found.get(b"ICCP", b""),
            extras=(*others, *trailer(self.name, data[end:])),
            quality=LOSSY_QUALITY if b"VP8 " in found else None,
        )

    def decode(self, shrink: int) -> np.ndarray:
        import imagecodecs

        with decoding(self.name):
            return imagecodecs.webp_decode(self.retagged(Metadata()), hasalpha=self._has_alpha)

    def retagged(self, metadata: Metadata) -> bytes:
        parts = {
            _HAS_XMP: metadata.xmp,
            _HAS_EXIF: metadata.exif,
            _HAS_ALPHA: self._has_alpha,
            _HAS_ICC: metadata.icc,
        }
        header = sum(flag for flag, part in parts.items() if part).to_bytes(4, "little")
        header += b"".join(max(side - 1, 0).to_bytes(3, "little") for side in self.size)
        chunks = [(b"VP8X", header), (b"ICCP", metadata.icc), *self._image]
        chunks += [(b"EXIF", metadata.exif), (b"XMP ", metadata.xmp)]
        chunks += [(extra.kind.encode("latin-1"), extra.data) for extra in metadata.extras_for(self.name)]
        body = b"".join(_chunk(kind, data) for kind, data in chunks if data)
        return _chunk(b"RIFF", b"WEBP" + body) + metadata.trailer_for(self.name)

    @staticmethod
    def encode(photo: Photo) -> bytes:
        import imagecodecs

        pixels, quality = np.atleast_3d(as_uint8(photo.pixels)), photo.metadata.quality
        if pixels.shape[2] < 3:
            pixels = pixels[..., [0, 0, 0, 1][: pixels.shape[2] + 2]]
        # Without loss, the level is the effort.
        data = imagecodecs.webp_encode(
            np.ascontiguousarray(pixels), quality or 20, lossless=not quality, method=2
        )
        return Webp(bytes(data)).retagged(photo.metadata)


def _chunks(data: bytes, end: int) -> list[tuple[bytes, bytes]]:
    chunks, start = [], 12
    while start + 8 <= end <= len(data):
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        if start + 8 + size > end:
            raise PanokitError("damaged WebP: a chunk is longer than the file")
        if data.endswith(UNWRITTEN, 0, start + 8):  # from inside one chunk, over the name of the next
            raise PanokitError("truncated WebP: it ends in zeros")
        chunks.append((data[start : start + 4], data[start + 8 : start + 8 + size]))
        start += 8 + size + size % 2
    if end > len(data):
        raise PanokitError("truncated WebP: the file ends before the picture does")
    return chunks


def _chunk(kind: bytes, data: bytes) -> bytes:
    return b"".join([kind, len(data).to_bytes(4, "little"), data, bytes(len(data) % 2)])
