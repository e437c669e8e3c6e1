"""The pixels of a video frame: its planes as they are, or as RGB."""

from collections import Counter
from functools import partial

import av
import numpy as np
from av.video.format import VideoFormat

from panokit.media import Metadata, Photo
from panokit.media.colour import Colour
from panokit.sphere.projections import panorama_rays
from panokit.sphere.resample import Maps, resample
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation, Sampler

_CENTRED = (2, 4, 6)  # FFmpeg's chroma locations that lie between two columns; the others lie on the left one
BT709, _UNSPECIFIED, _BT601 = 1, 2, 6
LIMITED_RANGE, _FULL_RANGE = 1, 2
_EXACT = av.video.reformatter.Interpolation
_CAREFULLY = _EXACT.BICUBIC | _EXACT.ACCURATE_RND | _EXACT.FULL_CHR_H_INT | _EXACT.FULL_CHR_H_INP


def planar(format: VideoFormat) -> str:
    """That pixel format if each of its components has a plane, and otherwise one that holds as much."""
    if len({part.plane for part in format.components}) == len(format.components) and not (
        format.is_big_endian or format.has_palette or not 8 <= bits(format) <= 16
    ):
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


def blank_like(frame: av.VideoFrame) -> av.VideoFrame:
    result = av.VideoFrame(frame.width, frame.height, frame.format.name)
    for name in ("colorspace", "color_range", "color_trc", "color_primaries", "chroma_location"):
        setattr(result, name, getattr(frame, name))
    return result


def upside_down(frame: av.VideoFrame) -> av.VideoFrame:
    result = blank_like(frame)
    for source, target in zip(planes(frame), planes(result), strict=True):
        target[:] = source[::-1, ::-1]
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
