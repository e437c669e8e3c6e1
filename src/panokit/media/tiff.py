"""TIFF, coded by tifffile. New tags go into a new first directory, so the image data never moves."""

import io
import logging
import math
from typing import Any

import numpy as np

from panokit.errors import PanokitError
from panokit.media import photoshop
from panokit.media.colour import rgb_from_inks
from panokit.media.depth import shallow_bits
from panokit.media.format import TAGS, PictureFile, check_channels, decoding
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.media.tiff_directories import BYTE, CUT, LONG8, Dialect, Directory, Entry
from panokit.media.tiff_patching import EXIF_DIRECTORY, LONG, UNDEFINED

_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _YCBCR = 0, 1, 2, 3, 5, 6
_PREMULTIPLIED, _JPEG = 1, 7
_XMP, _IPTC, _PHOTOSHOP, _ICC = 700, 33723, 34377, 34675
_DESCRIPTION, _SUBPICTURES, _LAYERS, _RAW_VERSION = 270, 330, 37724, 50706
_RESOLUTION = (282, 283, 296)
# The tags that say how pixels are stored. All others are EXIF, or one of the blocks above.
_STRUCTURE = {
    *(*range(254, 267), 273, *range(277, 282), 284, *range(288, 294), 297, 317, *range(320, 348)),
    *(*range(512, 522), 529, 530, 532, *range(32995, 32999), 50674, _LAYERS),
}
_CLASSIC_LIMIT = 2**32 - 2**28  # bytes of pixels that surely fit under 32-bit offsets

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters is raised


class TiffFile(PictureFile):
    name = "TIFF"
    suffixes = (".tif", ".tiff")
    signature = rb"II[*+]\0|MM\0[*+]"
    holds = TAGS - {"comments"} | {"alpha", "integers", "16 bits", "floats", "channels", "palette"}

    def __init__(self, data: bytes) -> None:
        import tifffile

        self._data, self._dialect = data, Dialect.of(data)
        lost: set[int] = set()
        self._tags, self._next = self._dialect.read(data, self._dialect.first(data), lost)
        if lost & {CUT, *_STRUCTURE, _XMP, _ICC}:
            raise PanokitError("truncated or damaged TIFF: tags that describe the picture are missing")
        if _RAW_VERSION in self._tags:
            raise PanokitError("a raw camera file: develop it, and stitch it if it shows fisheye pictures")
        with decoding(self.name):
            self._page = page = tifffile.TiffFile(
                io.BytesIO(data), is_ome=False, is_lsm=False, is_ndpi=False, is_scanimage=False
            ).pages.first
            self.size = int(page.imagewidth), int(page.imagelength)
            check_channels(int(page.samplesperpixel) * int(page.imagedepth))
            if max(self.size) <= self.max_side:  # or that is the cause to name
                self._check_extents()
            self.metadata = self._metadata().noting(*["damaged TIFF tags"] * bool(lost))
        parts = {
            "further TIFF pages": self._next or _SUBPICTURES in self._tags,
            "layers": _LAYERS in self._tags,
        }
        self.unread = tuple(name for name, is_there in parts.items() if is_there)

    def decode(self, shrink: int) -> np.ndarray:
        page = self._page
        is_rgb = page.photometric == _YCBCR and page.compression == _JPEG
        if page.photometric not in (_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK) and not is_rgb:
            raise PanokitError("a TIFF in a colour model other than grey, RGB or CMYK: save it as RGB")
        with decoding(self.name):
            planes = page.asarray(squeeze=False)[:, 0]
            pixels = planes[0] if len(planes) == 1 else np.stack(list(planes[..., 0]), -1)
            if pixels.dtype.kind not in "buif" or pixels.shape[1::-1] != self.size:
                raise ValueError("its pixels are not real numbers")
            bits = int(page.bitspersample)
            if pixels.dtype.kind in "bu" and bits not in (8, 16, 32, 64) and not self.metadata.palette:
                dtype = np.uint8 if bits < 8 else np.uint16
                pixels = np.rint(np.linspace(0, np.iinfo(dtype).max, 2**bits)).astype(dtype).take(pixels)
            pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
            if page.photometric == _WHITE_IS_ZERO and pixels.dtype.kind == "u":
                np.invert(pixels[..., 0], out=pixels[..., 0])
            if page.photometric == _CMYK:
                pixels = np.dstack([rgb_from_inks(pixels[..., :4], self.metadata.icc), pixels[..., 4:]])
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def retagged(self, metadata: Metadata) -> bytes:
        tags = {tag: entry for tag, entry in self._tags.items() if tag in _STRUCTURE or tag in _RESOLUTION}
        exif = Dialect.of(metadata.exif)
        if metadata.exif and exif.order != self._dialect.order:
            raise PanokitError("the EXIF is in another byte order than the TIFF")
        tags |= _described(exif.read(metadata.exif, exif.first(metadata.exif), set())[0])
        records = photoshop.iptc_records(metadata.iptc)
        blocks = (
            (_XMP, BYTE, metadata.xmp),
            (_IPTC, LONG, records + bytes(-len(records) % 4)),
            (_PHOTOSHOP, BYTE, metadata.iptc),
            (_ICC, UNDEFINED, metadata.icc),
        )
        tags |= {
            tag: Entry(kind, len(data) // (4 if kind == LONG else 1), data)
            for tag, kind, data in blocks
            if data
        }
        padding = bytes(len(self._data) % 2)
        at = len(self._data) + len(padding)
        header = self._dialect.header(at)
        old = bytearray(self._data)
        if isinstance(packet := self._tags.get(_XMP), Entry) and b"<" in bytes(packet.data[:8]):
            # Some programs find XMP by searching the file, and would meet the old pose first.
            old[packet.start : packet.start + len(packet.data)] = bytes(len(packet.data))
        old[: len(header)] = header
        return b"".join([old, padding, self._dialect.written(tags, at, self._next)])

    @staticmethod
    def encode(photo: Photo) -> bytes:
        import tifffile

        pixels, metadata = np.atleast_3d(photo.pixels), photo.metadata
        shown = metadata.picture_channels or (pixels.shape[2] if pixels.shape[2] <= 4 else 1)
        colours = 3 if shown >= 3 else 1
        alpha = ["assocalpha" if metadata.is_premultiplied else "unassalpha"] * (shown - colours)
        options: dict[str, Any] = {"photometric": "rgb" if colours == 3 else "minisblack"}
        if photo.is_indexed:
            options = {"photometric": "palette", "colormap": photo.palette(256)[:, :3].T * np.uint16(257)}
        if shallow_bits(photo) == 1:
            pixels = pixels > 0
        buffer = io.BytesIO()
        tifffile.imwrite(
            buffer,
            pixels if pixels.shape[2] > 1 else pixels[..., 0],
            byteorder=">" if metadata.exif.startswith(b"MM") else "<",
            bigtiff=pixels.nbytes > _CLASSIC_LIMIT,
            planarconfig="contig" if pixels.shape[2] > 1 else None,
            extrasamples=[*alpha, *["unspecified"] * (pixels.shape[2] - shown)] or None,
            compression="zlib",
            compressionargs={"level": 1},
            predictor=pixels.dtype.kind in "ui" and pixels.itemsize <= 4 and not photo.is_indexed,
            metadata=None,
            **options,
        )
        return TiffFile(buffer.getvalue()).retagged(metadata)

    def _check_extents(self) -> None:
        """tifffile would leave missing strips and tiles black."""
        page = self._page
        starts, sizes = page.dataoffsets, page.databytecounts
        if any(start + size > len(self._data) for start, size in zip(starts, sizes, strict=False)):
            raise PanokitError("truncated TIFF: the file ends before the picture does")
        if min(len(starts), len(sizes)) < math.prod(page.chunked) or not (all(starts) and all(sizes)):
            raise PanokitError(
                f"damaged TIFF: there is too little data for {self.size[0]}x{self.size[1]} pixels"
            )
        if page.chunked and math.prod(page.chunks) > max(4 * page.size, 2**26):
            raise PanokitError("damaged TIFF: its tiles are far larger than the picture")

    def _metadata(self) -> Metadata:
        page, classic = self._page, Dialect(self._dialect.order)
        palette = b""
        if page.photometric == _PALETTE and page.bitspersample <= 8 and page.colormap is not None:
            table = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            palette = np.column_stack([table, np.full(len(table), 255)]).astype(np.uint8)[:256].tobytes()
        resources = self._block(_PHOTOSHOP)
        if not photoshop.iptc_records(resources):
            resources += photoshop.as_resources(self._block(_IPTC))
        colours = 1 if page.photometric in (_WHITE_IS_ZERO, _GREY, _PALETTE) else 3
        further = tuple(page.extrasamples)
        shown = colours + bool(further and further[0])
        is_whole_number = page.dtype is not None and page.dtype.kind in "bui"
        return Metadata(
            exif=classic.header(8) + classic.written(_described(self._tags), 8),
            xmp=self._block(_XMP),
            icc=self._block(_ICC),
            iptc=resources,
            palette=palette,
            bits=int(page.bitspersample) if is_whole_number and not palette else None,
            picture_channels=shown if len(further) > shown - colours else None,
            is_premultiplied=further[:1] == (_PREMULTIPLIED,),
        )

    def _block(self, tag: int) -> bytes:
        entry = self._tags.get(tag)
        return bytes(entry.data) if isinstance(entry, Entry) else b""


def _described(tags: Directory) -> Directory:
    """The tags that belong in EXIF."""
    kept: Directory = {}
    for tag, entry in tags.items():
        if isinstance(entry, dict):
            kept[tag] = _described(entry) if tag == EXIF_DIRECTORY else entry
        elif tag not in _STRUCTURE | {_XMP, _IPTC, _PHOTOSHOP, _ICC} and entry.kind < LONG8:
            kept[tag] = entry
    # Such a description is a program's note of the array's shape, which may change.
    if isinstance(note := kept.get(_DESCRIPTION), Entry) and bytes(note.data[:7]) in (b'{"shape', b"ImageJ="):
        del kept[_DESCRIPTION]
    return kept
