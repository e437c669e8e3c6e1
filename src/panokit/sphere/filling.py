"""Stand-ins for what a partial sphere didn't see.

An empty area has edges that follow the camera, and a model would take them for walls and a horizon.
"""

import cv2
import numpy as np

from panokit.sphere.bands import band_rows, in_bands
from panokit.sphere.layout import Layout
from panokit.sphere.window import local_mean, padded

_FIELD = (256, 128)


def completed(pixels: np.ndarray, seen: np.ndarray, layout: Layout) -> np.ndarray:
    """The full sphere of one (H, W, C) eye. Wherever that is not `seen`, its colours spread smoothly."""
    shape = layout.full_height, layout.full_width
    sphere, known = np.zeros((*shape, pixels.shape[2]), pixels.dtype), np.zeros(shape, np.uint8)
    place = where(layout)
    sphere[place], known[place] = pixels * seen[..., None], seen * np.uint8(255)
    sums, weights = (_shrunk(each, _FIELD).astype(np.float32) for each in (sphere, known))
    field = _spread(sums * (weights > 127), weights * (weights > 127) / 255)

    def fill(band: slice) -> None:
        np.copyto(sphere[band], enlarged(field, shape, band), "unsafe", known[band, :, None] == 0)

    in_bands(fill, len(sphere), band_rows(sphere))
    return sphere


def where(layout: Layout) -> tuple[slice, slice | np.ndarray]:
    """The index of one eye's picture in the full sphere."""
    rows, right = slice(layout.top, layout.top + layout.height), layout.left + layout.width
    is_inside = right <= layout.full_width
    return rows, slice(layout.left, right) if is_inside else np.arange(layout.left, right) % layout.full_width


def enlarged(field: np.ndarray, shape: tuple[int, ...], band: slice) -> np.ndarray:
    """Rows of a small (h, w, C) panorama at another size, with no seam."""
    down, across = len(field) / shape[0], field.shape[1] / shape[1]
    to_field = np.array([[across, 0, across / 2 + 0.5], [0, down, (band.start + 0.5) * down + 0.5]])
    size, flags = (shape[1], band.stop - band.start), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.atleast_3d(cv2.warpAffine(padded(field, 1), to_field, size, flags=flags))


def _spread(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Known colours, given as products with their weights, and ever coarser means where weight is lacking."""
    height, width = weights.shape[:2]
    if height <= 2:
        return np.broadcast_to(sums.sum((0, 1)) / max(weights.sum(), 1e-9), sums.shape).astype(np.float32)
    half = width // 2, height // 2
    coarse = _spread(_shrunk(sums, half), _shrunk(weights, half))
    around = np.atleast_3d(local_mean(enlarged(coarse, weights.shape, slice(0, height))))
    trust = np.minimum(4 * weights, 1)
    return sums / np.maximum(weights, 1e-9) * trust + around * (1 - trust)


def _shrunk(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
