"""JPEG, coded by libjpeg-turbo."""

import re
import struct
from dataclasses import replace
from functools import cache, partial

import numpy as np
import simplejpeg

from panokit.errors import PanokitError
from panokit.media import jpeg_tags
from panokit.media.colour import rgb_from_inks
from panokit.media.depth import as_uint8
from panokit.media.format import TAGS, PictureFile
from panokit.media.jpeg_segments import APP0, QUANTISATION, SCAN, Segment, joined, split
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.sphere.bands import in_bands
from panokit.sphere.pixels import colour_channels

DEFAULT_QUALITY = 95
DEFAULT_SUBSAMPLING = "444"

_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
_RESTART_INTERVAL, _FIRST_RESTART = 0xDD, 0xD0
_BAND_PIXELS = 1 << 21  # a restart interval holds at most 65,535 blocks of 64
_TALLEST_UNIT = 16  # rows that are coded together
_SUBSAMPLINGS = {(1, 1): "444", (2, 1): "422", (2, 2): "420", (1, 2): "440", (4, 1): "411"}
_LEFTOVER = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_HARMLESS_LEFTOVER = 16  # bytes


class Jpeg(PictureFile):
    name = jpeg_tags.NAME
    suffixes = (".jpg", ".jpeg", ".jpe", ".jfif")
    signature = rb"\xff\xd8"
    holds = TAGS | {"integers"}

    def __init__(self, data: bytes) -> None:
        segments, end = split(data)
        self._image = _image_segments(segments)
        self._has_jfif = any(s.marker == APP0 and s.payload.startswith(jpeg_tags.JFIF) for s in segments)
        frame = next((segment for segment in segments if segment.marker in _FRAMES), None)
        if frame is None or len(frame.payload) < 9 or all(segment.marker != SCAN for segment in segments):
            raise PanokitError("damaged JPEG: it has no image data")
        self._process = frame.marker
        self._depth, height, width, self._channels = struct.unpack_from(">BHHB", frame.payload)
        self.size = width, height
        self.metadata = replace(
            jpeg_tags.metadata_of(segments, data, end),
            quality=_quality(segments),
            subsampling=_subsampling(frame.payload[7::3]),
        )

    def decode(self, shrink: int) -> np.ndarray:
        if self._depth != 8:
            raise PanokitError(f"a {self._depth}-bit JPEG, and only 8-bit ones can be read")
        width, height = self.size
        stream = self._clean_stream()
        # Huffman coding spends at least a bit on each block, so this is known before memory is claimed.
        if self._process <= _PROGRESSIVE and width * height > 64 * 8 * len(stream):
            raise PanokitError(f"damaged JPEG: there is too little data for {width}x{height} pixels")
        options = {"min_width": -(-width // shrink), "min_height": -(-height // shrink)} if shrink > 1 else {}
        has_inks = self._channels == 4 and bool(self.metadata.icc)
        model = "CMYK" if has_inks else "GRAY" if self._channels == 1 else "RGB"
        decode = partial(simplejpeg.decode_jpeg, stream, model, **options)
        try:
            pixels = decode(strict=True)
        except ValueError as warning:
            if not _is_padding(str(warning), stream):
                raise _damage(warning) from None
            try:
                pixels = decode(strict=False)
            except ValueError as error:
                raise _damage(error) from None
        if has_inks:  # stored inverted
            return rgb_from_inks(np.invert(pixels, out=pixels), self.metadata.icc)
        return pixels[..., 0] if self._channels == 1 else pixels

    def retagged(self, metadata: Metadata) -> bytes:
        return jpeg_tags.tagged(self._image, metadata)

    @staticmethod
    def encode(photo: Photo) -> bytes:
        pixels, metadata = np.atleast_3d(photo.pixels), photo.metadata
        image = _coded_in_bands(as_uint8(pixels), metadata.quality or DEFAULT_QUALITY, metadata.subsampling)
        # A file starts with JFIF or with EXIF.
        return jpeg_tags.tagged(image, metadata, needs_jfif=not metadata.exif)

    def _clean_stream(self) -> bytes:
        """The image data without the harmless quirks that libjpeg warns of, so a warning means damage."""
        segments = [jpeg_tags.PLAIN_JFIF] if self._has_jfif else []
        for segment in self._image:
            if (
                segment.marker == SCAN and self._process in _SEQUENTIAL
            ):  # some phones zero these unused fields
                segment = segment._replace(payload=segment.payload[:-3] + b"\0\x3f\0")
            segments.append(segment)
        return joined(segments)


def compressed(pixels: np.ndarray, quality: int, subsampling: str | None) -> bytes:
    """(H, W, C) uint8 pixels as a JPEG without metadata. Alpha is ignored."""
    if colour_channels(pixels) == 1:
        return simplejpeg.encode_jpeg(np.ascontiguousarray(pixels[..., :1]), quality, "GRAY", "Gray")
    layout = "RGB" if pixels.shape[2] == 3 else "RGBX"
    return simplejpeg.encode_jpeg(
        np.ascontiguousarray(pixels), quality, layout, subsampling or DEFAULT_SUBSAMPLING
    )


def _coded_in_bands(pixels: np.ndarray, quality: int, subsampling: str | None) -> list[Segment]:
    """Bands are coded on every core with the same tables, and joined as the restart intervals of one scan."""
    height, width = pixels.shape[:2]
    rows = _BAND_PIXELS // width // _TALLEST_UNIT * _TALLEST_UNIT
    bands: dict[int, list[Segment]] = {}

    def code(band: slice) -> None:
        bands[band.start // rows] = _image_segments(split(compressed(pixels[band], quality, subsampling))[0])

    in_bands(code, height, rows)
    if len(bands) == 1:
        return bands[0]
    *headers, scan = bands[0]
    at, frame = next((at, header) for at, header in enumerate(headers) if header.marker in _FRAMES)
    headers[at] = frame._replace(payload=frame.payload[:1] + height.to_bytes(2) + frame.payload[3:])
    unit_width, unit_height = (8 * factor for factor in divmod(frame.payload[7], 16))
    interval = Segment(_RESTART_INTERVAL, (-(-width // unit_width) * rows // unit_height).to_bytes(2))
    parts = [scan.coded]
    for number in range(1, len(bands)):
        parts += [bytes([0xFF, _FIRST_RESTART + (number - 1) % 8]), bands[number][-1].coded]
    return [*headers, interval, scan._replace(coded=b"".join(parts))]


def _image_segments(segments: list[Segment]) -> list[Segment]:
    return [segment for segment in segments if not jpeg_tags.is_tag(segment)]


def _damage(error: ValueError) -> PanokitError:
    if "subsampling level" in str(error):
        return PanokitError("a JPEG with an unusual chroma subsampling: save it as 4:4:4, 4:2:2 or 4:2:0")
    return PanokitError("damaged JPEG: " + " ".join(str(error).split()).removeprefix("Corrupt JPEG data: "))


def _is_padding(warning: str, stream: bytes) -> bool:
    """Whether the bytes left over after a scan are a camera's padding, not a decoder that lost its way."""
    leftover = _LEFTOVER.search(warning)
    if leftover is None:
        return False
    count, marker = int(leftover[1]), int(leftover[2], 16)
    is_restart = marker - _FIRST_RESTART in range(8)
    return (count <= _HARMLESS_LEFTOVER and not is_restart) or bytes(count) + bytes([0xFF, marker]) in stream


def _subsampling(factors: bytes) -> str | None:
    if len(factors) != 3:
        return None
    (luma_x, luma_y), (chroma_x, chroma_y) = divmod(factors[0], 16), divmod(factors[1], 16)
    return _SUBSAMPLINGS.get((luma_x // max(chroma_x, 1), luma_y // max(chroma_y, 1)))


def _quality(segments: list[Segment]) -> int | None:
    """The quality setting whose luminance table is nearest to the file's."""
    table = _luminance_table(segments)
    if table is None:
        return None
    return 1 + int(np.square(np.log(_standard_tables() / table.clip(1))).sum(1).argmin())


def _luminance_table(segments: list[Segment]) -> np.ndarray | None:
    for tables in (segment.payload for segment in segments if segment.marker == QUANTISATION):
        while tables:
            is_wide, number = divmod(tables[0], 16)
            end = 1 + (128 if is_wide else 64)
            if number == 0 and end <= len(tables):
                return np.frombuffer(tables[1:end], ">u2" if is_wide else "u1")
            tables = tables[end:]
    return None


@cache
def _standard_tables() -> np.ndarray:
    """(100, 64): the encoder's own table at each quality."""
    pixel = np.zeros((1, 1, 1), np.uint8)
    return np.array(
        [_luminance_table(split(compressed(pixel, quality, None))[0]) for quality in range(1, 101)]
    )
