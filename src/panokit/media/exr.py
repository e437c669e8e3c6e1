"""OpenEXR, coded by its own library. Attributes are carried as bytes, whatever their type."""

import io
import os
import re
import struct
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from panokit.errors import PanokitError
from panokit.media.colour import SRGB, Colour
from panokit.media.format import PictureFile, check_channels, decoding
from panokit.media.metadata import Extra, Metadata
from panokit.media.photo import Photo

_TILED, _LONG_NAMES, _DEEP_OR_MULTIPART = 0x200, 0x400, 0x1800
_ATTRIBUTE = re.compile(rb"([^\0]{1,255})\0([^\0]{1,255}\0)(....)", re.DOTALL)
_CHANNEL = re.compile(rb"([^\0]+)\0(.{16})", re.DOTALL)
_DTYPES = ("uint32", "float16", "float32")
_STRUCTURE = {
    *("channels", "compression", "dataWindow", "displayWindow", "lineOrder", "pixelAspectRatio"),
    *("screenWindowCenter", "screenWindowWidth", "tiles", "type", "chunkCount", "version"),
}
_ZIP, _CUBE = 3, b"\1"
_ACES_WHITE = (0.32168, 0.33767)
_NAMED_PRIMARIES = {
    b"lin_ap0_scene": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, *_ACES_WHITE),
    b"lin_ap1_scene": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, *_ACES_WHITE),
    b"lin_rec2020_scene": Colour.coded(9, 8).primaries,
    b"lin_p3d65_scene": Colour.coded(12, 8).primaries,
}
_COMPLAINTS = re.compile(rb"<Python Stream>: .*\n")
_stderr_lock = threading.Lock()


class Exr(PictureFile):
    name = "OpenEXR"
    suffixes = (".exr",)
    signature = rb"\x76\x2f\x31\x01"
    holds = frozenset({"exif", "alpha", "floats", "16 bits", "channels"})

    def __init__(self, data: bytes) -> None:
        self._data, self._flags = data, int.from_bytes(data[4:8], "little")
        if self._flags & _DEEP_OR_MULTIPART:
            raise PanokitError("a deep or multi-part OpenEXR: save it as a single flat picture")
        self._attributes: dict[str, tuple[bytes, bytes]] = {}
        at = 8
        while found := _ATTRIBUTE.match(data, at):
            at = found.end() + int.from_bytes(found[3], "little")
            self._attributes[found[1].decode("latin-1")] = found[2], data[found.end() : at]
        self._table = at + 1
        self._offsets = self._chunk_offsets()
        if self._value("envmap") == _CUBE:
            raise PanokitError("a cube map: convert it to an equirectangular panorama")
        with decoding(self.name):
            self._shown, self._stored = (
                struct.unpack("<4i", self._value(f"{kind}Window")) for kind in ("display", "data")
            )
            self.size = self._shown[2] - self._shown[0] + 1, self._shown[3] - self._shown[1] + 1
            self.metadata = self._metadata()

    def decode(self, shrink: int) -> np.ndarray:
        import OpenEXR

        (left, top, right, bottom), (width, height) = (
            np.subtract(self._stored, self._shown[:2] * 2).tolist(),
            self.size,
        )
        if right - left >= 2 * width + 64 or bottom - top >= 2 * height + 64:
            raise PanokitError("damaged OpenEXR: its data is far larger than its picture")
        names, dtypes = zip(*self.metadata.channels, strict=True)
        with decoding(self.name), _without_complaints():
            # Unlike `File`, this class raises on damage, and prints nothing on stdout.
            buffers = OpenEXR.InputFile(io.BytesIO(self._data)).channels(list(names))
            planes = [
                np.frombuffer(buffer, dtype).reshape(bottom - top + 1, right - left + 1)
                for buffer, dtype in zip(buffers, dtypes, strict=True)
            ]
        # The stored window may be a part of the picture, or have a margin around it.
        pixels = np.zeros((height, width, len(names)), np.result_type(*dtypes))
        part = pixels[max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)]
        for index, plane in enumerate(planes):
            part[..., index] = plane[max(-top, 0) :, max(-left, 0) :][: len(part), : part.shape[1]]
        return pixels[..., 0] if len(names) == 1 else pixels

    def retagged(self, metadata: Metadata) -> bytes:
        attributes = {name: found for name, found in self._attributes.items() if name in _STRUCTURE}
        for extra in metadata.extras:
            if extra.format == self.name:
                kind, _, value = extra.data.partition(b"\0")
                attributes[extra.kind] = kind + b"\0", value
        if metadata.exif:  # as darktable stores them
            attributes["exif"] = b"blob\0", struct.pack("<I", len(metadata.exif)) + metadata.exif
        if metadata.xmp:
            attributes["xmp"] = b"string\0", metadata.xmp.decode(errors="replace").encode()
        is_long = any(max(len(name), len(kind) - 1) > 31 for name, (kind, _) in attributes.items())
        header = self._data[:4] + struct.pack("<I", self._flags | _LONG_NAMES * is_long)
        for name, (kind, value) in sorted(attributes.items()):
            header += name.encode("latin-1") + b"\0" + kind + struct.pack("<I", len(value)) + value
        table = (np.array(self._offsets) + len(header) + 1 - self._table).astype("<u8").tobytes()
        return b"".join([header, b"\0", table, memoryview(self._data)[self._table + len(table) :]])

    @staticmethod
    def encode(photo: Photo) -> bytes:
        import OpenEXR

        pixels, metadata = np.atleast_3d(photo.pixels), photo.metadata
        channels, count = metadata.channels, pixels.shape[2]
        if len(channels) != count or np.result_type(*(dtype for _, dtype in channels)) != pixels.dtype:
            if pixels.dtype.kind != "f" and (pixels.min() < 0 or pixels.max() >= 2**32):
                raise PanokitError("OpenEXR can't hold these whole numbers: write a .tif")
            shown = metadata.picture_channels or min(count, 4)
            names = [*("Y", "YA", "RGB", "RGBA")[shown - 1], *(f"extra{n:02}" for n in range(count - shown))]
            dtype = "uint32" if pixels.dtype.kind != "f" else "float16" if pixels.itemsize == 2 else "float32"
            channels = tuple((name, dtype) for name in names)
        planes = {name: pixels[..., n].astype(dtype, order="C") for n, (name, dtype) in enumerate(channels)}
        compression = OpenEXR.Compression(_ZIP if metadata.compression is None else metadata.compression)
        buffer = io.BytesIO()
        OpenEXR.File({"compression": compression}, planes).write(buffer)
        del planes
        return Exr(buffer.getvalue()).retagged(metadata)

    def _value(self, name: str) -> bytes:
        return self._attributes.get(name, (b"", b""))[1]

    def _chunk_offsets(self) -> list[int]:
        """The table ends where the first chunk starts."""
        offsets: list[int] = []
        at, first = self._table, len(self._data)
        while at + 8 <= first:
            offsets.append(int.from_bytes(self._data[at : at + 8], "little"))
            at, first = at + 8, min(first, offsets[-1])
        size_at = max(offsets, default=at) + (16 if self._flags & _TILED else 4)
        if at != first or size_at + 4 + int.from_bytes(self._data[size_at : size_at + 4], "little") > len(
            self._data
        ):
            raise PanokitError("truncated or damaged OpenEXR: some of its image data is missing")
        return offsets

    def _metadata(self) -> Metadata:
        dtypes = {}
        for name, fields in _CHANNEL.findall(self._value("channels")):
            kind, *sampling = struct.unpack("<I4xii", fields)
            if sampling != [1, 1]:
                raise PanokitError("an OpenEXR with subsampled chroma: save it as RGB")
            dtypes[name.decode()] = _DTYPES[kind]
        check_channels(len(dtypes))
        shown = _picture_channels(list(dtypes))
        primaries = _NAMED_PRIMARIES.get(self._value("colorInteropID"), SRGB)
        if len(chromaticities := self._value("chromaticities")) == 32:
            primaries = struct.unpack("<8f", chromaticities)
        is_exif = self._value("exif")[4:6] in (b"II", b"MM")
        return Metadata(
            exif=self._value("exif")[4:] if is_exif else b"",
            xmp=self._value("xmp"),
            extras=tuple(
                Extra(self.name, name, kind + value, "OpenEXR preview" if kind == b"preview\0" else "")
                for name, (kind, value) in self._attributes.items()
                if name not in _STRUCTURE and name != "xmp" and not (name == "exif" and is_exif)
            ),
            colour=Colour(1.0, primaries),
            channels=tuple((name, dtypes[name]) for name in dict.fromkeys([*shown, *dtypes])),
            picture_channels=len(shown) if len(shown) < len(dtypes) else None,
            is_premultiplied=True,
            bits=32 if set(dtypes.values()) == {"uint32"} else None,
            compression=self._value("compression")[0],
        )


def _picture_channels(names: list[str]) -> list[str]:
    """Colours and alpha: those outside any layer, or else a renderer's finished layer, or else the first."""
    layers = [
        name[:-1] for name in names if name[-2:] in ("R", ".R") and {name[:-1] + c for c in "GB"} <= {*names}
    ]
    if not layers:
        return [name for name in "YA" if name in names] if "Y" in names and "X" not in names else names[:1]
    layer = min(layers, key=lambda layer: (layer != "", "Combined" not in layer))
    return [layer + colour for colour in "RGBA" if layer + colour in names]


@contextmanager
def _without_complaints() -> Iterator[None]:
    """The library also prints what it raises, and has no switch for that. Other output is passed on."""
    with _stderr_lock, tempfile.TemporaryFile() as caught:
        stderr = os.dup(2)
        os.dup2(caught.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            caught.seek(0)
            os.write(2, _COMPLAINTS.sub(b"", caught.read()))
