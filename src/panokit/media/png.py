"""PNG, coded by OpenCV's libpng.

OpenCV expands palettes and can't write packed bits or grey with alpha. So those pass through it under the
header of another pixel type that has as many bytes a pixel, which PNG filters and compresses the same way.
"""

import re
import struct
import zlib
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.media import png_tags
from panokit.media.colour import SRGB, Colour
from panokit.media.depth import as_uint8, shallow_bits
from panokit.media.format import TAGS, PictureFile
from panokit.media.metadata import Extra, Metadata
from panokit.media.photo import Photo
from panokit.media.png_chunks import SIGNATURE, Chunk, joined, split
from panokit.sphere.pixels import white_level

_GREY, _RGB, _INDEXED, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _INDEXED: 1, _GREY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {
    _GREY: (1, 2, 4, 8, 16),
    _INDEXED: (1, 2, 4, 8),
    _RGB: (8, 16),
    _GREY_ALPHA: (8, 16),
    _RGBA: (8, 16),
}
_SWAP_RED_AND_BLUE = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}
# First column, first row, column step and row step of each pass.
_INTERLACED = (
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
)
_LAST_FILTER = 4
_PIECE = 1 << 16  # bytes of compressed data at a time
_LAYOUT = struct.Struct(">IIBBHB")


class _Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour: int
    methods: int = 0
    interlaced: int = 0

    def chunk(self) -> Chunk:
        return Chunk(b"IHDR", _LAYOUT.pack(*self))

    def row_sizes(self) -> np.ndarray:
        """The bytes in each stored row, with the one that names its filter."""
        sizes = []
        for left, top, across, down in _INTERLACED if self.interlaced else ((0, 0, 1, 1),):
            bits = len(range(left, self.width, across)) * self.depth * _CHANNELS[self.colour]
            sizes += [1 + (bits + 7) // 8] * len(range(top, self.height, down)) if bits else []
        return np.array(sizes)


class Png(PictureFile):
    name = png_tags.NAME
    suffixes = (".png",)
    signature = re.escape(SIGNATURE)
    holds = TAGS | {"alpha", "integers", "16 bits", "palette", "colour codes"}

    def __init__(self, data: bytes) -> None:
        self._chunks, end = split(data)
        kind, fields, _ = self._chunks[0]
        if kind != b"IHDR" or len(fields) != _LAYOUT.size:
            raise PanokitError("damaged PNG: it has no header")
        self._header = header = _Header(*_LAYOUT.unpack(fields))
        if header.depth not in _DEPTHS.get(header.colour, ()) or header.methods or header.interlaced > 1:
            raise PanokitError("damaged PNG: its header names no known kind of pixel")
        self.size = header.width, header.height
        palette = self._palette() if header.colour == _INDEXED else b""
        bits = header.depth if header.colour == _GREY and header.depth < 8 else None
        self.metadata = replace(png_tags.metadata_of(self._chunks, data[end:]), palette=palette, bits=bits)
        self.metadata = replace(self.metadata, colour=self._colour())

    def decode(self, shrink: int) -> np.ndarray:
        if self._content(b"fdAT"):
            raise PanokitError("an animated PNG, not a still picture")
        header = self._header
        as_stored = header._replace(colour=_GREY) if header.colour == _INDEXED else header
        stream = joined([as_stored.chunk(), *_verified(self._content(b"IDAT"), header), Chunk(b"IEND", b"")])
        pixels = cv2.imdecode(np.frombuffer(stream, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise PanokitError("damaged PNG: its image data can't be decoded")
        stretch = 255 // (2**header.depth - 1) if header.depth < 8 else 1  # libpng fills the range of a byte
        if header.colour == _INDEXED:
            return np.floor_divide(pixels, stretch, out=pixels)
        if header.colour == _GREY_ALPHA:
            return np.ascontiguousarray(pixels[..., ::3])
        if pixels.ndim == 3:
            cv2.cvtColor(pixels, _SWAP_RED_AND_BLUE[pixels.shape[2]], dst=pixels)
        key = self._content(b"tRNS")
        if header.colour == _RGBA or len(key) != 2 * _CHANNELS[header.colour]:
            return pixels
        is_opaque = (np.atleast_3d(pixels) != np.frombuffer(key, ">u2") * stretch).any(2)
        return np.dstack([pixels, is_opaque * pixels.dtype.type(white_level(pixels.dtype))])

    def retagged(self, metadata: Metadata) -> bytes:
        return png_tags.tagged(self._chunks, self.metadata, metadata)

    @staticmethod
    def encode(photo: Photo) -> bytes:
        is_deep = photo.pixels.dtype.newbyteorder("=") == np.uint16
        pixels = np.atleast_3d(
            photo.pixels.astype(np.uint16, copy=False) if is_deep else as_uint8(photo.pixels)
        )
        height, width, channels = pixels.shape
        colour = _INDEXED if photo.is_indexed else (_GREY, _GREY_ALPHA, _RGB, _RGBA)[channels - 1]
        depth = 16 if is_deep else shallow_bits(photo) or 8
        chunks = [_Header(width, height, depth, colour).chunk()]
        named, extras = photo.metadata.colour, photo.metadata.extras
        if named and named.codes and all(extra.kind != "cICP" for extra in extras):
            extras += (Extra(png_tags.NAME, "cICP", bytes([*named.codes, 0, 1])),)
        if colour == _INDEXED:
            palette = photo.palette(int(pixels.max()) + 1)
            alpha = palette[:, 3].tobytes().rstrip(b"\xff")
            chunks += [Chunk(b"PLTE", palette[:, :3].tobytes()), *([Chunk(b"tRNS", alpha)] if alpha else [])]
        elif depth < 8:
            bits = np.unpackbits(pixels, axis=2, count=depth)
            pixels = np.packbits(bits.reshape(height, -1), axis=1)[..., None]
        elif colour == _GREY_ALPHA and is_deep:
            pixels = pixels.astype(">u2", order="C").view(np.uint8)
        elif colour == _GREY_ALPHA:
            pixels = np.ascontiguousarray(pixels).view(">u2").astype(np.uint16)
        if pixels.shape[2] > 1:
            pixels = cv2.cvtColor(pixels, _SWAP_RED_AND_BLUE[pixels.shape[2]])
        encoded, _ = split(cv2.imencode(".png", pixels)[1].tobytes())
        chunks += [chunk for chunk in encoded if chunk.kind in (b"IDAT", b"IEND")]
        return png_tags.tagged(chunks, Metadata(), replace(photo.metadata, extras=extras))

    def _content(self, kind: bytes) -> bytes:
        return b"".join(chunk.data for chunk in self._chunks if chunk.kind == kind)

    def _colour(self) -> Colour | None:
        """What the chunks say, in their order of precedence."""
        codes, gamma, xy = (self._content(kind) for kind in (b"cICP", b"gAMA", b"cHRM"))
        if len(codes) == 4:
            return Colour.coded(codes[0], codes[1])
        if self.metadata.icc or self._content(b"sRGB"):
            return None
        power = 100_000 / max(int.from_bytes(gamma), 1)
        primaries = np.roll(np.frombuffer(xy, ">u4") / 100_000, -2) if len(xy) == 32 else np.array(SRGB)
        # Programs write a gamma of 2.2 when they mean sRGB.
        colour = Colour(
            power if 0.2 < power < 5 and abs(power - 2.2) > 0.05 else "srgb",
            SRGB if np.abs(primaries - SRGB).max() < 1e-3 else tuple(primaries.tolist()),
        )
        return None if colour.is_srgb else colour

    def _palette(self) -> bytes:
        colours = np.frombuffer(self._content(b"PLTE"), np.uint8)
        count = len(colours) // 3
        if len(colours) % 3 or not 1 <= count <= 256:
            raise PanokitError("damaged PNG: it has no usable palette")
        alpha = np.frombuffer(self._content(b"tRNS").ljust(count, b"\xff"), np.uint8, count)
        return np.column_stack([colours.reshape(-1, 3), alpha]).tobytes()


def _verified(stream: bytes, header: _Header) -> list[Chunk]:
    """IDAT chunks that libpng will accept. It reports damage on stderr, so it must never meet any."""
    bounds = np.concatenate([[0], header.row_sizes().cumsum()])
    inflater, view = zlib.decompressobj(wbits=0), memoryview(stream)
    chunks, done = [], 0
    for start in range(0, len(stream), _PIECE):
        piece = view[start : start + _PIECE]
        try:
            rows = np.frombuffer(inflater.decompress(piece), np.uint8)
        except zlib.error:
            break
        first, last = np.searchsorted(bounds[:-1], [done, done + len(rows)])
        filters = rows[bounds[first:last] - done]
        done += len(rows)
        if done > bounds[-1] or (filters > _LAST_FILTER).any():
            break
        chunks.append(Chunk(b"IDAT", piece[: len(piece) - len(inflater.unused_data)]))
        if inflater.eof:
            if done == bounds[-1]:
                return chunks
            break
    raise PanokitError(f"damaged PNG: its image data doesn't make {header.width}x{header.height} pixels")
