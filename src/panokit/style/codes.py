"""Which of a style's looks to give: a seed's, or a photo's."""

import numpy as np

from panokit.models.info import PHOTO_SIZE
from panokit.models.model import Model
from panokit.sphere.pixels import is_panorama, small_copy

SKY_NUMBERS = 3  # the first of a compact style's code; the next ones are the land's
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
CHANCE = 0.6
FURTHEST = 1.8  # standard deviations, so that no seed gives an extreme look
BESIDE_A_PHOTO = 0.4  # how far a seed strays from a photo's look, against how far from the typical one


def style_code(model: Model, seed: int, like: np.ndarray | None) -> np.ndarray:
    """Seed 0 is the typical look, or just the photo's."""
    draw = np.random.default_rng(seed).standard_normal(model.info.code_size, np.float32)
    if model.info.kind == "gain-light":
        # Chance alone would often give neighbouring seeds one look. So they also step around a circle.
        angle = GOLDEN_ANGLE * (seed % 2**32)
        draw *= CHANCE
        draw[:SKY_NUMBERS] += np.cos(angle)
        draw[SKY_NUMBERS:] += np.sin(angle)
    code = draw.clip(-FURTHEST, FURTHEST) * (seed != 0)
    if like is None:
        return code
    height, width = like.shape[:2]
    if is_panorama(width, height):
        like = like[photo_rows(height)]
    return model.encode(small_copy(like, PHOTO_SIZE, PHOTO_SIZE)) + code * np.float32(BESIDE_A_PHOTO)


def photo_rows(height: int) -> np.ndarray:
    """A panorama's rows that stand for a photo's thirds: the sky above the rooftops, horizon and ground."""
    bands = np.array_split(np.arange(height), 8)
    return np.concatenate([bands[1], np.concatenate(bands[3:5])[::2], bands[5]])
