"""Moves fields that belong to one frame's things to where another frame shows those things."""

import cv2
import numpy as np

from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_positions, panorama_rays
from panokit.sphere.resample import turn
from panokit.sphere.window import padded

_FLOW_WIDTH = 480
_MARGIN = 16  # pixels by which flow may cross the seam or a pole
_DIFFERENT = (0.04, 0.1)  # in any colour; over this range, a place stops counting as the same thing
_ALIKE = 0.04
# Where to look for a thing of the same colour, in degrees: a spiral that is densest at its middle.
_SPIRAL = np.r_[0, np.geomspace(0.4, 14, 23)] * np.exp(2.4j * np.arange(24))
_NEARNESS = (1 / (0.5 + np.abs(_SPIRAL))).astype(np.float32)
_AT_A_TIME = 8192  # pixels


def carried(
    fields: np.ndarray, before: np.ndarray, now: np.ndarray, rotation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(2, h, w, 3) fields of the picture `before`, for the picture `now`; and (h, w) how new each place is.

    The pictures are (h, w, 3) floats, and `rotation` takes directions in the later to those in the earlier.
    """
    cols, rows = _sources(before, now, rotation)
    now = now * np.float32(before.mean() / max(now.mean(), 1e-3))  # without automatic exposure
    layers = [padded(layer, 2) for layer in (before, *fields)]
    seen, *moved = (cv2.remap(layer, cols + 2, rows + 2, cv2.INTER_LINEAR) for layer in layers)
    red, green, blue = cv2.split(cv2.absdiff(seen, now))
    low, high = _DIFFERENT
    novelty = ((np.maximum(np.maximum(red, green), blue) - low) / (high - low)).clip(0, 1)
    # Flow loses thin and fast things, and can't know what they hid. Sky under a pole's gain would glow.
    places = np.flatnonzero(novelty)
    for start in range(0, len(places), _AT_A_TIME):
        at = np.unravel_index(places[start : start + _AT_A_TIME], novelty.shape)
        for field, values in zip(moved, _of_alike(layers, now[at], cols[at], rows[at]), strict=True):
            field[at] += (values - field[at]) * novelty[at][:, None]
    return np.stack(moved), novelty


def _sources(before: np.ndarray, now: np.ndarray, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the column and row at which the earlier picture shows it, by optical flow."""
    height, width = now.shape[:2]
    earlier, later = (
        resized(cv2.convertScaleAbs(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), alpha=255), _FLOW_WIDTH)
        for picture in (before, now)
    )
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    earlier = turn(earlier, rotation, "linear")
    flow = finder.calc(padded(later, _MARGIN), padded(earlier, _MARGIN), None)  # type: ignore[call-overload]
    flow = cv2.resize(flow[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], (width, height)) * (width / _FLOW_WIDTH)
    rows, cols = np.indices((height, width), np.float32)
    rays = panorama_rays(cols + flow[..., 0], rows + flow[..., 1], width, height)
    return panorama_positions(rays @ rotation.T.astype(np.float32), width, height)


def _of_alike(
    layers: list[np.ndarray], colours: np.ndarray, cols: np.ndarray, rows: np.ndarray
) -> list[np.ndarray]:
    """The mean fields of what has those (N, 3) colours near those places. The first layer is the picture."""
    height, width = (side - 4 for side in layers[0].shape[:2])
    offsets = (_SPIRAL * (width / 360)).astype(np.complex64)
    cols, rows = (cols[:, None] + offsets.real) % width, (rows[:, None] + offsets.imag).clip(0, height - 1)
    seen, *fields = (cv2.remap(layer, cols + 2, rows + 2, cv2.INTER_NEAREST) for layer in layers)
    seen -= colours[:, None]
    weights = _NEARNESS / np.square(np.square(1 + np.einsum("nkc,nkc->nk", seen, seen) / _ALIKE**2))
    weights /= weights.sum(1, keepdims=True)
    return [(weights[:, None] @ field)[:, 0] for field in fields]
