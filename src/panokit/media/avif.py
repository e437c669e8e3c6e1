"""AVIF, coded by libavif."""

import copy
import struct

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.media.colour import Colour
from panokit.media.depth import as_uint8
from panokit.media.format import UNWRITTEN, PictureFile, decoding
from panokit.media.heif import Heif, Item
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo

LOSSY_QUALITY = 90  # a lossy file doesn't record its own

_LOSSLESS, _SPEED = 100, 9
_MAX_PIXELS = 16_384**2  # libavif refuses more
_XMP = b"application/rdf+xml\0"
_PROFILES = (b"prof", b"rICC")
_ALPHA = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"
_SRGB_CODES = (1, 13)
# The EXIF orientation for each quarter turn anticlockwise: alone, flipped top to bottom, or left to right.
_ORIENTATIONS = ((1, 4, 2), (8, 5, 7), (3, 2, 4), (6, 7, 5))


class Avif(PictureFile):
    name = "AVIF"
    suffixes = (".avif",)
    signature = rb"....ftyp(....){0,12}avi[fs]"
    holds = frozenset({"exif", "icc", "alpha", "integers", "16 bits", "colour codes"})

    def __init__(self, data: bytes) -> None:
        if data[8:12] == b"avis":
            raise PanokitError("an animated AVIF, not a still picture")
        self._data = data
        with decoding(self.name):
            self._file = file = Heif(data)
            self._picture = picture = file.items[file.primary]
            self.size = struct.unpack(">4xII", picture.property(b"ispe") or b"")
            self._window = self._clean_aperture()
            tiles = [
                file.items[n] for kind, targets in picture.references if kind == b"dimg" for n in targets
            ]
            coding = ((tiles or [picture])[0].property(b"av1C") or b"")[2]
            codes = struct.unpack_from(">HHH", picture.property(b"colr", b"nclx") or b"\0\2\0\2\0\2")
        if any(item.kind == b"av01" and item.data.endswith(UNWRITTEN) for item in file.items.values()):
            raise PanokitError("truncated AVIF: its image data ends in zeros")  # AV1 ends with a one bit
        icc = picture.property(b"colr", b"prof") or picture.property(b"colr", b"rICC") or b""
        exif, xmp = (next((file.items[n].data for n in self._tags(kind)), b"") for kind in (b"Exif", b"mime"))
        colour = Colour.coded(*codes[:2])
        is_lossless = codes[2] == 0 or bool(coding & 0x10)  # RGB is seldom stored otherwise, nor is grey here
        self.metadata = Metadata(
            exif=exif[4 + int.from_bytes(exif[:4]) :],
            xmp=xmp,
            icc=icc,
            colour=None if icc or colour.is_srgb else colour,
            bits=(12 if coding & 0x20 else 10) if coding & 0x40 else None,
            quality=None if is_lossless else LOSSY_QUALITY,
            subsampling=None if is_lossless else {3: "420", 2: "422"}.get(coding >> 2 & 3, "444"),
        )
        others = [
            item for item in file.items.values() if item is not picture and all(item is not t for t in tiles)
        ]
        if any(item.kind == b"tmap" for item in others):
            self.unread = ("gain map",)
        elif any(
            item.references and item.kind == b"av01" and _ALPHA not in (item.property(b"auxC") or b"")
            for item in others
        ):
            self.unread = ("AVIF previews and auxiliary images",)

    @property
    def orientation(self) -> int:
        """EXIF's doesn't count in this format."""
        turns, mirror = self._picture.property(b"irot") or b"\0", self._picture.property(b"imir")
        return _ORIENTATIONS[turns[0] & 3][1 + (mirror[0] & 1) if mirror else 0]

    def decode(self, shrink: int) -> np.ndarray:
        import imagecodecs

        _check_area(*self.size)
        with decoding(self.name):
            pixels = imagecodecs.avif_decode(self._data, 0, numthreads=cv2.getNumThreads())[self._window]
            if pixels.shape[1::-1] != self.size:
                raise ValueError("its header and its image data differ in size")
        if pixels.dtype == np.uint8:
            return pixels
        return _rescaled(pixels, 2 ** (self.metadata.bits or 12) - 1, 65535)

    def retagged(self, metadata: Metadata) -> bytes:
        file = copy.deepcopy(self._file)
        for number in (*self._tags(b"Exif"), *self._tags(b"mime")):
            del file.items[number]
        about = [(b"cdsc", [file.primary])]
        if metadata.exif:
            file.items[max(self._file.items) + 1] = Item(b"Exif", bytes(4) + metadata.exif, references=about)
        if metadata.xmp:
            file.items[max(self._file.items) + 2] = Item(
                b"mime", metadata.xmp, b"\0" + _XMP, references=about
            )
        if metadata.icc != self.metadata.icc:
            picture = file.items[file.primary]
            picture.properties = [each for each in picture.properties if not each[0][1].startswith(_PROFILES)]
            picture.properties += [((b"colr", b"prof" + metadata.icc), False)] if metadata.icc else []
        with decoding(self.name):
            return file.joined()

    @staticmethod
    def encode(photo: Photo) -> bytes:
        import imagecodecs

        pixels, metadata = photo.pixels, photo.metadata
        _check_area(*pixels.shape[1::-1])
        bits = (10 if metadata.bits == 10 else 12) if pixels.dtype == np.uint16 else 8
        pixels = as_uint8(pixels) if bits == 8 else _rescaled(pixels, 65535, 2**bits - 1)
        # Beside a profile the codes must say "unspecified".
        codes = (metadata.colour and metadata.colour.codes) or ((2, 2) if metadata.icc else _SRGB_CODES)
        is_subsampled = metadata.quality not in (None, _LOSSLESS) and metadata.subsampling in ("420", "422")
        data = imagecodecs.avif_encode(
            np.ascontiguousarray(pixels),
            metadata.quality or _LOSSLESS,
            speed=_SPEED,
            bitspersample=bits,
            pixelformat=f"yuv{metadata.subsampling}"
            if is_subsampled and np.atleast_3d(pixels).shape[2] > 2
            else None,
            primaries=codes[0],
            transfer=codes[1],
            numthreads=max(cv2.getNumThreads(), 2),  # one thread codes other bytes than several do
        )
        return Avif(bytes(data)).retagged(metadata)

    def _tags(self, kind: bytes) -> list[int]:
        """The items that hold the picture's EXIF, or its XMP."""
        return [
            number
            for number, item in self._file.items.items()
            if item.kind == kind
            and (kind == b"Exif" or _XMP[:-1] in item.naming)
            and number != self._file.primary
            and all(self._file.primary in targets for _, targets in item.references)
        ]

    def _clean_aperture(self) -> tuple[slice, ...]:
        """The part that is to be shown, which becomes the size."""
        if (aperture := self._picture.property(b"clap")) is None:
            return (slice(None),)
        terms = struct.unpack(">4IiIiI", aperture)
        width, height, right, down = (a / b for a, b in zip(terms[::2], terms[1::2], strict=True))
        left, top = round((self.size[0] - width) / 2 + right), round((self.size[1] - height) / 2 + down)
        self.size = round(width), round(height)
        return slice(top, top + self.size[1]), slice(left, left + self.size[0])


def _rescaled(pixels: np.ndarray, white: int, new_white: int) -> np.ndarray:
    table = np.rint(np.linspace(0, new_white, white + 1)).astype(np.uint16)
    result = np.empty(pixels.shape, np.uint16)
    for row, values in zip(result, pixels, strict=True):
        table.take(values, out=row, mode="clip")
    return result


def _check_area(width: int, height: int) -> None:
    if width * height > _MAX_PIXELS:
        raise PanokitError(f"too large: it is {width}x{height}, and the limit for AVIF is 268 megapixels")
