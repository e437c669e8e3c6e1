"""Reads a window of a picture at given positions, for any dtype and any number of channels."""

from functools import partial
from typing import Literal

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.pixels import HIGHEST_DISPLAY_VALUE

Interpolation = Literal["nearest", "linear", "cubic"]

_KERNELS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
_OPENCV_DTYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32)))
_OPENCV_CHANNELS = 4
_GLARE = 8  # times as bright as both the picture and the neighbours


class Sampler:
    """For any windows of one picture, whose range it learns once."""

    def __init__(self, source: np.ndarray, interpolation: Interpolation) -> None:
        check_interpolation(interpolation)
        source, self._interpolation = np.atleast_3d(source), interpolation
        self._limits = _limits(source, interpolation)
        self._glare = _glare(source, self._limits[1]) if source.dtype.kind == "f" and self._limits else None
        # Otherwise a call takes time for every pixel of its window.
        self.reads_in_place = self._glare is None and (opencv_takes(source) or interpolation == "nearest")

    def __call__(self, source: np.ndarray, positions: np.ndarray, target: np.ndarray) -> None:
        """Fill an (h, w, C) target from (2, h, w) float32 columns and rows."""
        _sample(source, positions, target, self._interpolation, self._limits)
        if self._glare is not None and (source > self._glare).any():
            _soften_glare(source, positions, target, self._glare)


def check_interpolation(interpolation: str) -> None:
    if interpolation not in _KERNELS:
        raise PanokitError(f"interpolation is one of {', '.join(_KERNELS)}, not {interpolation!r}")


def opencv_takes(pixels: np.ndarray) -> bool:
    return pixels.dtype in _OPENCV_DTYPES and pixels.shape[2] <= _OPENCV_CHANNELS


def average(samples: np.ndarray, target: np.ndarray) -> None:
    """Fill an (h, w, C) target with the means of square blocks of samples."""
    height, width, channels = target.shape
    side = len(samples) // height
    if opencv_takes(target):
        cv2.resize(samples, (width, height), dst=target, interpolation=cv2.INTER_AREA)
    else:
        with np.errstate(invalid="ignore"):
            means = samples.reshape(height, side, width, side, channels).mean((1, 3), np.float64)
        target[:] = means if target.dtype.kind == "f" else np.rint(means)
    if target.dtype.kind == "f":
        np.copyto(target, samples[side // 2 :: side, side // 2 :: side], where=~np.isfinite(target))


def _limits(source: np.ndarray, interpolation: Interpolation) -> tuple[float, float] | None:
    """The range to which cubic overshoot is cut, where OpenCV doesn't do that itself."""
    if interpolation != "cubic":
        return None
    if source.dtype.kind == "u" and source.dtype.itemsize <= 2:
        return None if opencv_takes(source) else (0, np.iinfo(source.dtype).max)
    return np.fmin.reduce(source, axis=None), np.fmax.reduce(source, axis=None)


def _glare(source: np.ndarray, peak: float) -> float | None:
    """The value from which a pixel may be the sun, if there is one so bright."""
    if not peak > HIGHEST_DISPLAY_VALUE:
        return None
    sparse = np.abs(source[::7, ::7])
    glare = _GLARE * float(np.median(sparse[np.isfinite(sparse)])) if np.isfinite(sparse).any() else 0
    return glare if peak > glare else None


def _soften_glare(source: np.ndarray, positions: np.ndarray, target: np.ndarray, glare: float) -> None:
    """Linear beside the sun, which the cubic kernel's negative lobes would ring with black."""
    brightness = np.fmax.reduce(source[..., :3], axis=2).astype(np.float32)
    reach = np.ones((5, 5), np.uint8)
    high, low = cv2.dilate(brightness, reach), cv2.erode(brightness, reach)
    is_harsh = ((high > glare) & (high / _GLARE > low)).astype(np.uint8)
    gentle = np.empty_like(target)
    _sample(source, positions, gentle, "linear", None)
    harsh = cv2.remap(is_harsh, positions[0], positions[1], cv2.INTER_NEAREST)
    np.copyto(target, gentle, where=harsh[..., None] > 0)


def _remap(
    source: np.ndarray, positions: np.ndarray, target: np.ndarray, interpolation: Interpolation
) -> None:
    """Some of OpenCV's kernels gain more from another pixel format than two conversions cost."""
    cols, rows = positions
    remap = partial(
        cv2.remap,
        map1=cols,
        map2=rows,
        interpolation=_KERNELS[interpolation],
        borderMode=cv2.BORDER_REPLICATE,
    )
    is_small, is_rgb = source.size <= 3 * target.size, source.shape[2] == 3
    if is_small and interpolation == "cubic" and source.dtype.kind == "u":
        values, depth = remap(source.astype(np.float32)), cv2.CV_8U if source.itemsize == 1 else cv2.CV_16U
        cv2.addWeighted(values, 1, values, 0, 0, target, depth)  # the quickest way to round and clip
    elif is_small and is_rgb and interpolation == "linear":
        cv2.cvtColor(remap(cv2.cvtColor(source, cv2.COLOR_RGB2RGBA)), cv2.COLOR_RGBA2RGB, dst=target)
    elif is_small and is_rgb and interpolation == "nearest" and source.dtype == np.uint8:
        words = remap(cv2.cvtColor(source, cv2.COLOR_RGB2RGBA).view(np.float32))  # copied, not computed with
        cv2.cvtColor(words[..., None].view(np.uint8), cv2.COLOR_RGBA2RGB, dst=target)
    else:
        remap(source, dst=target)


def _sample(
    source: np.ndarray,
    positions: np.ndarray,
    target: np.ndarray,
    interpolation: Interpolation,
    limits: tuple[float, float] | None,
) -> None:
    cols, rows = positions
    kernel = _KERNELS[interpolation]
    if opencv_takes(target):
        _remap(source, positions, target, interpolation)
        if limits:
            np.clip(target, *limits, out=target)
    elif interpolation == "nearest":
        target[:] = source[np.rint(rows).astype(np.intp), np.rint(cols).astype(np.intp)]
    else:
        for first in range(0, source.shape[2], _OPENCV_CHANNELS):
            group = np.s_[..., first : first + _OPENCV_CHANNELS]
            floats = source[group].astype(np.result_type(source.dtype.newbyteorder("="), np.float32))
            values = np.atleast_3d(cv2.remap(floats, cols, rows, kernel, borderMode=cv2.BORDER_REPLICATE))
            values = values.clip(*limits) if limits else values
            target[group] = values if source.dtype.kind == "f" else np.rint(values)
    if source.dtype.kind == "f" and interpolation != "nearest" and not np.isfinite(target).all():
        # An infinite or unknown depth would otherwise spread to its neighbours.
        nearest = np.empty_like(target)
        _sample(source, positions, nearest, "nearest", None)
        np.copyto(target, nearest, where=~(np.isfinite(target) & np.isfinite(nearest)))
