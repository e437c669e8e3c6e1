"""The pixels of a video frame: its planes as they are, or as RGB."""

import struct
from collections import Counter
from functools import partial
from typing import NamedTuple

import av
import numpy as np
from av.video.format import VideoFormat

from panokit.media import Metadata, Photo
from panokit.media.colour import Colour
from panokit.sphere.projections import panorama_rays
from panokit.sphere.resample import Maps, resample
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation, Sampler
from panokit.steady.tracker import grey_copy

_CENTRED = (2, 4, 6)  # FFmpeg's chroma locations that lie between two columns; the others lie on the left one
BT709, _UNSPECIFIED, _BT601 = 1, 2, 6
LIMITED_RANGE, _FULL_RANGE = 1, 2
_EXACT = av.video.reformatter.Interpolation
_CAREFULLY = _EXACT.BICUBIC | _EXACT.ACCURATE_RND | _EXACT.FULL_CHR_H_INT | _EXACT.FULL_CHR_H_INP


class Orientation(NamedTuple):
    """How players turn or mirror the stored frames."""

    transposed: bool = False
    across: int = 1  # after that, -1 reverses the columns
    down: int = 1  # and the rows

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        if not (matrix := frame.side_data.get("DISPLAYMATRIX")):
            return cls()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))  # shown x = a x + c y, and y = b x + d y
        across, down = (c, b) if (transposed := abs(b) > abs(a)) else (a, d)
        return cls(transposed, -1 if across < 0 else 1, -1 if down < 0 else 1)


def planar(format: VideoFormat, transposed: bool) -> str:
    """That pixel format if each of its components has a plane, and otherwise one that holds as much."""
    has_planes = len({part.plane for part in format.components}) == len(format.components)
    is_plain = not (format.is_big_endian or format.has_palette) and 8 <= bits(format) <= 16
    if has_planes and is_plain and not (transposed and format.chroma_width(4) != format.chroma_height(4)):
        return format.name
    if format.is_rgb or format.has_palette:
        return "gbrp16le" if bits(format) > 8 else "gbrp"
    return "yuv444p10le" if bits(format) > 8 else "yuv444p"


def bits(format: VideoFormat) -> int:
    return format.components[0].bits


def planes(frame: av.VideoFrame) -> list[np.ndarray]:
    """Views of a planar frame."""
    dtype = np.uint8 if bits(frame.format) == 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def halves(plane: np.ndarray, eyes: int) -> list[np.ndarray]:
    """Each eye's rows. They share the middle one of an odd number, as a colour plane may have."""
    height = -(-len(plane) // eyes)
    return [plane[:height], plane[-height:]][:eyes]


def grey(frame: av.VideoFrame, eyes: int) -> np.ndarray:
    """What the tracker sees: a small copy of the first eye's brightness."""
    return grey_copy(halves(planes(frame)[0], eyes)[0], 2 ** bits(frame.format) - 1)


def blank_like(frame: av.VideoFrame, size: tuple[int, int] | None = None) -> av.VideoFrame:
    result = av.VideoFrame(*size or (frame.width, frame.height), frame.format.name)
    for name in ("colorspace", "color_range", "color_trc", "color_primaries", "chroma_location"):
        setattr(result, name, getattr(frame, name))
    return result


def as_shown(frame: av.VideoFrame, orientation: Orientation) -> av.VideoFrame:
    """For a planar frame, whose colour is halved both ways or neither if it is to be transposed."""
    if orientation == Orientation():
        return frame
    result = blank_like(frame, (frame.height, frame.width) if orientation.transposed else None)
    for source, target in zip(planes(frame), planes(result), strict=True):
        target[:] = (source.T if orientation.transposed else source)[
            :: orientation.down, :: orientation.across
        ]
    return result


def turned(
    frame: av.VideoFrame, eyes: int, rotation: np.ndarray, interpolation: Interpolation
) -> av.VideoFrame:
    """out(d) = in(rotation @ d), plane by plane."""
    result, white = blank_like(frame), 2 ** bits(frame.format) - 1
    sources = planes(frame)
    uses = Counter(source.shape for source in sources)
    maps: dict[tuple[int, ...], Maps] = {shape: {} for shape in uses if uses[shape] * eyes > 1}
    for source, target in zip(sources, planes(result), strict=True):
        width, own, kernel = source.shape[1], rotation, interpolation
        if width < frame.width:
            kernel = "linear" if kernel == "cubic" else kernel  # halved colour is soft already
            if frame.chroma_location not in _CENTRED:
                # Samples that lie left of their pixels' middles are a picture with a slight yaw.
                shift = rotation_matrix(180 / frame.width - 180 / width)
                own = shift.T @ rotation @ shift
        for eye, out in zip(halves(source, eyes), halves(target, eyes), strict=True):
            rays, size = partial(panorama_rays, width=width, height=len(eye)), (width, len(eye))
            resample(eye, rays, size, own, Sampler(eye, kernel), out=out, maps=maps.get(source.shape))
        if white < np.iinfo(target.dtype).max:
            np.minimum(target, white, out=target)
    return result


def as_photo(frame: av.VideoFrame, size: tuple[int, int] | None = None) -> Photo:
    """RGB, with its colour space. At a given `size`, it is only for looking at."""
    width, height = size or (frame.width, frame.height)
    rgb = frame.reformat(
        width,
        height,
        format="rgb24" if bits(frame.format) == 8 else "rgb48le",
        interpolation="AREA" if size else _CAREFULLY,
        src_colorspace=_matrix(frame),
        src_color_range=frame.color_range,
        dst_color_range=_FULL_RANGE,
    )
    colour = Colour.coded(frame.color_primaries, frame.color_trc)
    return Photo(rgb.to_ndarray(), Metadata(colour=None if colour.is_srgb else colour))


def from_rgb(pixels: np.ndarray, like: av.VideoFrame) -> av.VideoFrame:
    """The inverse of `as_photo`. Alpha is that of `like`."""
    rgb = av.VideoFrame.from_numpy_buffer(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le")
    converted = rgb.reformat(
        format=like.format.name,
        interpolation=_CAREFULLY,
        dst_colorspace=_matrix(like),
        src_color_range=_FULL_RANGE,
        dst_color_range=like.color_range or LIMITED_RANGE,
    )
    result = blank_like(like)
    for index, (new, old, target) in enumerate(zip(*map(planes, (converted, like, result)), strict=True)):
        target[:] = old if index == 3 else new
    return result


def _matrix(frame: av.VideoFrame) -> int:
    """Players take untagged video for BT.709 if it is large."""
    if frame.colorspace != _UNSPECIFIED:
        return frame.colorspace
    return BT709 if frame.width >= 1280 else _BT601
