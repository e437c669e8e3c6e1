"""The resampler for NumPy arrays: any projection of a panorama, tile by tile."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.bands import in_bands
from panokit.sphere.layout import Layout
from panokit.sphere.maps import KERNEL_REACH, tile_maps
from panokit.sphere.pixels import HIGHEST_DISPLAY_VALUE
from panokit.sphere.projections import panorama_positions, panorama_rays, pinhole_rays
from panokit.sphere.window import cropped_window, padded, window

Interpolation = Literal["nearest", "linear", "cubic"]
Rays = Callable[[np.ndarray, np.ndarray], np.ndarray]  # output columns and rows to directions

_KERNELS = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
_OPENCV_DTYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32)))
_OPENCV_CHANNELS = 4
_GLARE = 8  # times as bright as both the picture and the neighbours
_TILE = 256  # a tile's map, source and result stay in the processor's cache
_FEW_PIXELS = 160_000  # up to here, planning tiles takes longer than locating every pixel
_SMALL_SOURCE = 1100  # and up to this width float32 does that exactly enough


def turn(
    pixels: np.ndarray, rotation: np.ndarray, interpolation: Interpolation = "cubic", width: int | None = None
) -> np.ndarray:
    """The panorama out(d) = in(rotation @ d), at the same or another width."""
    _check_interpolation(interpolation)
    if width is None and (shift := _whole_pixel_yaw(rotation, pixels.shape[1])) is not None:
        return np.roll(pixels, -shift, axis=1)
    height, width = (width // 2, width) if width else pixels.shape[:2]
    rays = partial(panorama_rays, width=width, height=height)
    return resample(pixels, rays, (width, height), rotation, interpolation)


def turn_layout(
    pixels: np.ndarray, layout: Layout, rotation: np.ndarray, interpolation: Interpolation = "cubic"
) -> np.ndarray:
    """`turn` for any layout. The result has `layout.turned(rotation)`, and zeros where nothing was seen."""
    if layout.eyes == 1 and not layout.is_partial:
        return turn(pixels, rotation, interpolation)
    _check_interpolation(interpolation)
    after = layout.turned(rotation)
    if _whole_pixel_yaw(rotation, layout.full_width) is not None:
        interpolation = "nearest"
    result = np.empty((after.size[1], after.width, *pixels.shape[2:]), pixels.dtype)
    crop = layout if layout.is_partial else None
    for eye, out in zip(np.split(pixels, layout.eyes), np.split(result, layout.eyes), strict=True):
        resample(eye, after.rays, (after.width, after.height), rotation, interpolation, crop, out)
    return result


def pinhole_view(
    pixels: np.ndarray, rotation: np.ndarray, fov: float, size: tuple[int, int], interpolation: Interpolation
) -> np.ndarray:
    """What a pinhole camera with that pose sees, `fov` degrees wide and (width, height) in size."""
    rays = partial(pinhole_rays, width=size[0], height=size[1], fov=fov)
    return resample(pixels, rays, size, rotation, interpolation)


def resample(
    pixels: np.ndarray,
    rays: Rays,
    size: tuple[int, int],
    rotation: np.ndarray,
    interpolation: Interpolation,
    crop: Layout | None = None,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """A (width, height) picture whose pixels show the panorama along `rotation @ rays`.

    With `crop`, the pixels are one eye of that partial sphere.
    """
    _check_interpolation(interpolation)
    source = np.atleast_3d(pixels)
    source_height, source_width, channels = source.shape
    if crop:
        source_width, source_height = crop.full_width, crop.full_height
    width, height = size
    lefts = np.arange(0, width, _TILE)
    sample = _sampler(source, interpolation)
    result = np.empty((height, width, channels), pixels.dtype) if out is None else np.atleast_3d(out)

    def locate(cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return panorama_positions(
            rays(cols, rows) @ rotation.T.astype(cols.dtype), source_width, source_height
        )

    def fill(band: slice) -> None:
        corners = np.stack([lefts, np.full_like(lefts, band.start)], 1)
        for left, tile_map in zip(lefts, tile_maps(locate, source_width, corners, _TILE), strict=True):
            target = result[band, left : left + _TILE]
            positions = tile_map.positions[:, : target.shape[0], : target.shape[1]]
            if crop is None:
                sample(window(source, *tile_map.bounds), positions, target)
                continue
            seen = crop.covers(positions[0] + tile_map.bounds[2], positions[1] + tile_map.bounds[0])
            if seen.any():
                sample(cropped_window(source, crop, *tile_map.bounds), positions, target)
            target[~seen] = 0

    if crop is None and width * height <= _FEW_PIXELS and source_width <= _SMALL_SOURCE:
        cols, rows = (np.arange(count, dtype=np.float32) for count in size)
        positions = np.stack(locate(cols, rows[:, None])) + KERNEL_REACH
        sample(padded(source, KERNEL_REACH), positions, result)
    else:
        in_bands(fill, height, _TILE)
    return result.reshape(height, width, *pixels.shape[2:])


def _whole_pixel_yaw(rotation: np.ndarray, width: int) -> int | None:
    shift = np.arctan2(rotation[0, 1], rotation[0, 0]) * width / (2 * np.pi)
    level = np.abs(rotation[2] - (0, 0, 1)).max() < 1e-12
    return round(shift) if level and abs(shift - round(shift)) < 1e-4 else None


def _check_interpolation(interpolation: str) -> None:
    if interpolation not in _KERNELS:
        raise PanokitError(f"interpolation is one of {', '.join(_KERNELS)}, not {interpolation!r}")


def _opencv_takes(pixels: np.ndarray) -> bool:
    return pixels.dtype in _OPENCV_DTYPES and pixels.shape[2] <= _OPENCV_CHANNELS


def _limits(source: np.ndarray, interpolation: Interpolation) -> tuple[float, float] | None:
    """The range to which cubic overshoot is cut, where OpenCV doesn't do that itself."""
    if interpolation != "cubic":
        return None
    if source.dtype.kind == "u" and source.dtype.itemsize <= 2:
        return None if _opencv_takes(source) else (0, np.iinfo(source.dtype).max)
    return np.fmin.reduce(source, axis=None), np.fmax.reduce(source, axis=None)


def _sampler(source: np.ndarray, interpolation: Interpolation) -> Callable[..., None]:
    limits = _limits(source, interpolation)
    if source.dtype.kind == "f" and limits and limits[1] > HIGHEST_DISPLAY_VALUE:
        sparse = np.abs(source[::7, ::7])
        glare = _GLARE * float(np.median(sparse[np.isfinite(sparse)])) if np.isfinite(sparse).any() else 0
        if limits[1] > glare:
            return partial(_sample_glaring, limits=limits, glare=glare)
    return partial(_sample, interpolation=interpolation, limits=limits)


def _sample_glaring(
    source: np.ndarray, positions: np.ndarray, target: np.ndarray, limits: tuple[float, float], glare: float
) -> None:
    """Cubic, but linear beside the sun, which the kernel's negative lobes would ring with black."""
    _sample(source, positions, target, "cubic", limits)
    if not (source > glare).any():
        return
    brightness = np.fmax.reduce(source[..., :3], axis=2).astype(np.float32)
    reach = np.ones((5, 5), np.uint8)
    high, low = cv2.dilate(brightness, reach), cv2.erode(brightness, reach)
    is_harsh = ((high > glare) & (high / _GLARE > low)).astype(np.uint8)
    gentle = np.empty_like(target)
    _sample(source, positions, gentle, "linear", None)
    harsh = cv2.remap(is_harsh, positions[0], positions[1], cv2.INTER_NEAREST)
    np.copyto(target, gentle, where=harsh[..., None] > 0)


def _sample(
    source: np.ndarray,
    positions: np.ndarray,
    target: np.ndarray,
    interpolation: Interpolation,
    limits: tuple[float, float] | None,
) -> None:
    cols, rows = positions
    kernel = _KERNELS[interpolation]
    if _opencv_takes(target):
        cv2.remap(source, cols, rows, kernel, dst=target, borderMode=cv2.BORDER_REPLICATE)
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
