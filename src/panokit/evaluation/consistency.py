"""Whether a style gives one result for one place. Pictures are uint8, and figures are in grey levels."""

from itertools import combinations
from typing import Protocol

import cv2
import numpy as np

from panokit.sphere.pixels import resized

LARGE_WIDTH = 4096
OTHER_SEEDS = (1, 2)


class Restyle(Protocol):
    def __call__(self, pixels: np.ndarray, /, *, seed: int = 0) -> np.ndarray: ...


def seam_error(pixels: np.ndarray) -> float:
    """How much larger the step across the seam is than the steps on either side of it."""
    before, across, after = (_difference(pixels[:, col - 1], pixels[:, col]) for col in (-1, 0, 1))
    return max(across - (before + after) / 2, 0.0)


def consistency_figures(
    restyle: Restyle, day: np.ndarray, result: np.ndarray, large_day: np.ndarray
) -> dict[str, float]:
    """`result` is that of `day` at seed 0, and `large_day` the same panorama at a larger size."""
    width = day.shape[1]
    rolled_back = np.roll(restyle(np.roll(day, width // 2, 1)), -(width // 2), 1)
    looks = [result, *(restyle(day, seed=seed) for seed in OTHER_SEEDS)]
    between_seeds = [_difference(*pair) for pair in combinations(looks, 2)]
    return {
        "diversity": float(np.mean(between_seeds)),
        "closest_seeds": min(between_seeds),
        "repeat": float(cv2.absdiff(restyle(day, seed=OTHER_SEEDS[-1]), looks[-1]).max()),
        "half_turn": float(cv2.absdiff(rolled_back, result).mean(0).mean(1).max()),
        "scale": _difference(resized(restyle(large_day), width), restyle(resized(large_day, width))),
    }


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size
