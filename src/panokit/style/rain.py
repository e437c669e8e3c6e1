"""Falling rain. Streaks are measured in degrees on the sphere, so they look alike at every size."""

import cv2
import numpy as np

from panokit.sphere.projections import panorama_positions
from panokit.sphere.rotations import unit

# Near to far: how many, how long and how wide in degrees, and how bright out of 255.
LAYERS = ((900, 5.0, 0.11, 90), (5000, 3.0, 0.06, 130), (16000, 1.5, 0.035, 130))
STEEPEST = 65  # degrees of latitude; further up or down, drops are seen end on
WIND = 0.12  # sideways speed over falling speed
SUBPIXEL_BITS = 4


def draw_streaks(width: int, height: int, seed: int, moment: int = 0) -> np.ndarray:
    """(height, width) uint8 brightness. Another `moment` has other drops in the same wind."""
    wind = np.random.default_rng(seed).normal(0, WIND, 2).clip(-2 * WIND, 2 * WIND)
    rng, fall = np.random.default_rng([seed, moment]), unit(np.append(wind, -1))
    canvas = np.zeros((height, width), np.uint8)
    for count, length, breadth, brightness in reversed(LAYERS):
        tops = unit(rng.normal(size=(count, 3)))
        tops = tops[np.abs(tops[:, 2]) < np.sin(np.radians(STEEPEST))]
        bottoms = tops + np.radians(length) * rng.uniform(0.4, 1.3, (len(tops), 1)) * fall
        ends = np.stack(panorama_positions(np.stack([tops, bottoms], 1), width, height), -1)
        # Take the short way round, and draw a streak that leaves the picture again from the other side.
        ends[:, 1, 0] -= width * np.round((ends[:, 1, 0] - ends[:, 0, 0]) / width)
        beyond = np.sign((ends[..., 0] > width - 3).sum(1) - (ends[..., 0] < 2).sum(1))
        ends = np.concatenate([ends, (ends - beyond[:, None, None] * [width, 0])[beyond != 0]])
        shade = min(round(brightness * breadth * width / 360), 255)  # a line is one pixel wide
        points = list(np.round(ends * 2**SUBPIXEL_BITS).astype(np.int32))
        cv2.polylines(canvas, points, False, (shade,), 1, cv2.LINE_AA, SUBPIXEL_BITS)
    return canvas
