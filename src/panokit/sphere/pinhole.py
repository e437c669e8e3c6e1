"""Pinhole views of a panorama that don't alias where they shrink it."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from panokit.sphere.layout import Layout
from panokit.sphere.projections import pinhole_rays
from panokit.sphere.resample import HARMLESS_SHRINK, remembered_maps, resample, samples_for
from panokit.sphere.sampler import Interpolation, Sampler, opencv_takes


def pinhole_shrink(panorama_width: float, fov: float, view_width: int) -> float:
    """How many pixels of the panorama a view's central pixel spans, which is its largest."""
    return math.tan(math.radians(fov / 2)) * panorama_width / (math.pi * view_width)


def fill_views(
    views: Sequence[np.ndarray],
    poses: Sequence[np.ndarray],
    fov: float,
    pixels: np.ndarray,
    layout: Layout,
    interpolation: Interpolation,
) -> None:
    """Fill pictures of one size with what cameras see of a panorama's first eye; zeros, where nothing."""
    height, width = views[0].shape[:2]
    eye, crop = np.atleast_3d(pixels[: layout.height]), layout if layout.is_partial else None
    shrink = pinhole_shrink(max(layout.full_width, 2 * layout.full_height), fov, width)
    # Halving the source is quicker than taking more samples, but the edges of a wide view need its detail.
    edges = min(1, math.cos(math.radians(fov / 2)) * math.sqrt(2))
    while shrink * edges > 2 * HARMLESS_SHRINK and interpolation != "nearest" and not crop and _halves(eye):
        eye = np.atleast_3d(cv2.resize(eye, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        shrink /= 2
    rays, sample = partial(pinhole_rays, width=width, height=height, fov=fov), Sampler(eye, interpolation)
    samples = samples_for(shrink, interpolation)
    geometry = np.array(poses).tobytes(), float(fov), width, height, samples, eye.shape[:2], crop
    remembered = remembered_maps(geometry, width * height * samples**2, len(views))
    for view, pose, maps in zip(views, poses, remembered, strict=True):
        resample(eye, rays, (width, height), pose, sample, crop, view, samples, maps)


def _halves(eye: np.ndarray) -> bool:
    is_even = len(eye) % 2 == 0 and eye.shape[1] % 4 == 0  # rows cross a pole half the width away
    return is_even and opencv_takes(eye) and (eye.dtype.kind != "f" or cv2.checkRange(eye)[0])
