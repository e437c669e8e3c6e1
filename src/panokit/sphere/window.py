"""Rectangles of a panorama that may reach past its edges."""

import cv2
import numpy as np

from panokit.sphere.layout import Layout


def window(pixels: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    """pixels[top:bottom, left:right], continued around the sphere; a view where it lies inside.

    Columns wrap at the seam. Rows carry on across a pole, half a turn away.
    """
    height, width = pixels.shape[:2]
    strips = []
    for lap, rows in _laps(top, bottom, height):
        over_a_pole = lap % 2
        source = (pixels[::-1] if over_a_pole else pixels)[rows]
        shift = width // 2 * over_a_pole
        strips.append(_joined([source[:, cols] for _, cols in _laps(left + shift, right + shift, width)], 1))
    return _joined(strips, 0)


def cropped_window(
    pixels: np.ndarray, layout: Layout, top: int, bottom: int, left: int, right: int
) -> np.ndarray:
    """`window` of the full sphere of which `pixels` is a part. Past its edges, they are repeated."""
    gap = (layout.full_width - layout.width) // 2
    strips = []
    for lap, rows in _laps(top, bottom, layout.full_height):
        over_a_pole = lap % 2
        down = np.arange(layout.full_height)[:: -1 if over_a_pole else 1][rows] - layout.top
        across = np.arange(left, right) + layout.full_width // 2 * over_a_pole - layout.left
        across = ((across + gap) % layout.full_width - gap).clip(0, layout.width - 1)
        strip = pixels[:, across.min() : across.max() + 1][down.clip(0, layout.height - 1)]
        strips.append(strip.take(across - across.min(), 1))
    return _joined(strips, 0)


def padded(pixels: np.ndarray, margin: int) -> np.ndarray:
    """The whole panorama with `margin` pixels of its continuation on every side."""
    height, width = pixels.shape[:2]
    return window(pixels, -margin, height + margin, -margin, width + margin)


def local_mean(field: np.ndarray, reach: int = 1) -> np.ndarray:
    """A box blur with no seam."""
    return cv2.blur(padded(field, reach), (2 * reach + 1,) * 2)[reach:-reach, reach:-reach]


def _laps(start: int, stop: int, period: int) -> list[tuple[int, slice]]:
    """Cut start:stop at the multiples of `period`."""
    return [
        (lap, slice(max(start - lap * period, 0), stop - lap * period))
        for lap in range(start // period, (stop - 1) // period + 1)
    ]


def _joined(parts: list[np.ndarray], axis: int) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
