"""Skies, window views and surface patches, cut from real panoramas when there are any."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.scene import PATCH_COUNT, PATCH_SIZE, Dice, Vector

Pictures = Sequence[NDArray[np.uint8]]

_LINEAR = ((np.arange(256) / 255) ** 2.2).astype(np.float32)


def cut_patches(dice: Dice, pictures: Pictures) -> NDArray[np.float32]:
    """Square cuts with a mean of one, (PATCH_COUNT, PATCH_SIZE, PATCH_SIZE, 3)."""
    patches = np.empty((PATCH_COUNT, PATCH_SIZE, PATCH_SIZE, 3), np.float32)
    for patch in patches:
        if len(pictures):
            picture = dice.choice(pictures)
            height, width = picture.shape[:2]
            size = height // 4
            top, left = int(dice.uniform(0.3, 0.65) * height), dice.randrange(width - size)
            cut = _LINEAR[picture[top : top + size, left : left + size]]
        else:
            cut = _noise(dice, 8, 8)[..., None].repeat(3, axis=2)
        patch[:] = cv2.resize(cut, (PATCH_SIZE, PATCH_SIZE), interpolation=cv2.INTER_AREA) + 0.03
        patch /= patch.mean()
    return patches


def sun_direction(dice: Dice, lowest: float, highest: float) -> Vector:
    azimuth, elevation = dice.uniform(0, math.tau), math.radians(dice.uniform(lowest, highest))
    return (
        math.cos(elevation) * math.sin(azimuth),
        math.cos(elevation) * math.cos(azimuth),
        math.sin(elevation),
    )


def outdoor_view(dice: Dice, pictures: Pictures, overcast: bool = False) -> NDArray[np.float32]:
    """A level panorama in linear light whose sky has a brightness near one."""
    if len(pictures) and not overcast and dice.chance(0.7):
        picture = max((dice.choice(pictures) for _ in range(6)), key=_blueness_above)
        if _blueness_above(picture) > 10:
            view = _LINEAR[picture]
            return view / (float(view[: len(view) // 2 : 8, ::8].mean()) + 0.05)
    return _painted_sky(dice, overcast)


def _blueness_above(picture: NDArray[np.uint8]) -> float:
    red, _, blue = picture[: len(picture) // 3 : 8, ::16].mean(axis=(0, 1))
    return float(blue - red)


def _noise(dice: Dice, rows: int, columns: int) -> NDArray[np.float32]:
    return dice.arrays().random((rows, columns), np.float32)


def _painted_sky(dice: Dice, overcast: bool, width: int = 256) -> NDArray[np.float32]:
    latitude = np.linspace(np.pi / 2, -np.pi / 2, width // 2, dtype=np.float32)[:, None]
    longitude = np.linspace(0, 2 * np.pi, width, endpoint=False, dtype=np.float32)
    height = np.maximum(np.sin(latitude), 0)
    # Clouds lie on a flat layer, so they shrink towards the horizon.
    reach = np.cos(latitude) / (height + 0.2)
    x, y, field = reach * np.sin(longitude), reach * np.cos(longitude), _noise(dice, 64, 64)
    density = sum(
        cv2.remap(field, x * scale + 9, y * scale + 9, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP) / scale
        for scale in (2, 4, 9, 19)
    )
    cover = np.clip(4 * (density - (-0.2 if overcast else dice.uniform(0.3, 0.9))), 0, 1)[..., None]
    blue = np.array([0.25, 0.55, 1.3]) + np.array([1.1, 0.9, 0.4]) * (1 - height[..., None]) ** 4
    sky = blue * (1 - cover) + cover * (2.3 - 1.6 * np.asarray(density)[..., None])
    skyline = np.interp(longitude, np.linspace(0, math.tau, 30), _noise(dice, 1, 30)[0]) * dice.scale(
        0.01, 0.15
    )
    sky[latitude < skyline] = 0.16, 0.2, 0.16
    return np.asarray(sky, np.float32)
