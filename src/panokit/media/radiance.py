"""Radiance HDR, coded by imagecodecs. The format has no place for XMP, so that goes into header comments."""

import base64
import re
from contextlib import suppress

import numpy as np

from panokit.errors import PanokitError
from panokit.media.colour import SRGB, Colour
from panokit.media.format import PictureFile, decoding
from panokit.media.metadata import Extra, Metadata
from panokit.media.photo import Photo
from panokit.sphere.pixels import colour_channels

_SIZE = re.compile(rb"\r?\n\r?\n([-+][XY]) +(\d{1,10}) +([-+][XY]) +(\d{1,10}) *\r?\n")
_ORIENTATIONS = (b"-Y+X", b"-Y-X", b"+Y-X", b"+Y+X", b"+X-Y", b"-X-Y", b"-X+Y", b"+X+Y")  # in EXIF's order
_FORMAT = b"FORMAT=32-bit_rle_rgbe"
_XMP = b"# xmp "
_BRIGHTEST = 1e38


class Radiance(PictureFile):
    name = "Radiance HDR"
    suffixes = (".hdr",)
    signature = rb"#\?"
    holds = frozenset({"floats", "16 bits"})

    def __init__(self, data: bytes) -> None:
        size = _SIZE.search(data)
        if size is None or size[1] + size[3] not in _ORIENTATIONS:
            raise PanokitError("damaged Radiance HDR: its header gives no size")
        self._size_line, self._image = size[0].strip(), memoryview(data)[size.end() :]
        self._orientation = 1 + _ORIENTATIONS.index(size[1] + size[3])
        self.size = int(size[4]), int(size[2])
        xmp, extras, primaries = b"", [], SRGB
        for line in data[: size.start()].splitlines()[1:]:
            name, _, value = line.partition(b"=")
            if name == b"FORMAT" and b"xyze" in value:
                raise PanokitError("a Radiance picture in XYZ: save it as RGB")
            with suppress(ValueError):
                if line.startswith(_XMP):
                    xmp += base64.b64decode(line[len(_XMP) :])
                elif name == b"PRIMARIES" and len(value.split()) == 8 and any(map(float, value.split())):
                    primaries = tuple(map(float, value.split()))
            if line and name != b"FORMAT" and not line.startswith(_XMP):
                extras.append(Extra(self.name, "PRIMARIES" if name == b"PRIMARIES" else "header", line))
        self.metadata = Metadata(xmp=xmp, extras=tuple(extras), colour=Colour(1.0, primaries))

    @property
    def orientation(self) -> int:
        return self._orientation

    def decode(self, shrink: int) -> np.ndarray:
        import imagecodecs

        width, height = self.size
        if width * height * 8 > 127 * len(self._image):  # the longest run is 127 pixels, in 2 bytes a channel
            raise PanokitError(f"damaged Radiance HDR: there is too little data for {width}x{height} pixels")
        with decoding(self.name):
            return imagecodecs.rgbe_decode(_joined([], b"-Y %d +X %d" % (height, width), self._image))

    def retagged(self, metadata: Metadata) -> bytes:
        return _joined(_lines(metadata), self._size_line, self._image)

    @staticmethod
    def encode(photo: Photo) -> bytes:
        import imagecodecs

        source = np.atleast_3d(photo.pixels)[..., : colour_channels(photo.pixels)]
        pixels = np.empty((*source.shape[:2], 3), np.float32)
        for row, values in zip(pixels, source, strict=True):
            row[:] = np.nan_to_num(values.astype(np.float32)).clip(0, _BRIGHTEST)
        room = 1024 + len(pixels) * (16 + 5 * pixels.shape[1])  # run lengths make noise larger than it was
        plain = Radiance(bytes(imagecodecs.rgbe_encode(pixels, out=room)))
        return _joined(_lines(photo.metadata), plain._size_line, plain._image)


def _lines(metadata: Metadata) -> list[bytes]:
    lines = [extra.data for extra in metadata.extras if extra.format == Radiance.name]
    return lines + [_XMP + line for line in base64.encodebytes(metadata.xmp).splitlines()]


def _joined(lines: list[bytes], size: bytes, image: memoryview) -> bytes:
    return b"\n".join([b"#?RADIANCE", *lines, _FORMAT, b"", size, image])
