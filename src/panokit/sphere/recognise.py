"""What a picture is, judged by its pixels where no tag says so."""

import cv2
import numpy as np

_ALIKE = 0.6  # correlation between two eyes; parallax leaves them far above it
_DARK = 0.1  # of the picture's highlights


def looks_stereo(pixels: np.ndarray) -> bool:
    """Whether the lower half repeats the upper one."""
    if len(pixels) % 2 or len(pixels) < 16:
        return False
    upper, lower = (_sketch(half) for half in np.split(pixels, 2))
    if np.abs(upper.mean(1) - lower.mean(1)).mean() > 0.5 * (upper.std() + lower.std()) / 2:
        return False
    # Bands and stripes that run through both halves, such as sky or tree trunks, prove nothing.
    upper, lower = (
        half - half.mean(0) - half.mean(1, keepdims=True) + half.mean() for half in (upper, lower)
    )
    energy = np.linalg.norm(upper) * np.linalg.norm(lower)
    return bool(energy > 1e-6 and np.sum(upper * lower) > _ALIKE * energy)


def looks_unstitched(pixels: np.ndarray) -> bool:
    """Whether it is two round fisheye pictures side by side, on black."""
    sketch = _sketch(pixels, (96, 48))
    down, across = np.ogrid[:48, :96]
    radius = np.hypot(across % 48 - 23.5, down - 23.5) / 24
    # The rim is taken between the circles' sides and their tops, level with the dark corners.
    rim = (radius > 0.75) & (radius < 0.9) & (np.abs(down - 23.5) > 12)
    corners = np.percentile(sketch[radius > 1.08], 95)
    return bool(corners < _DARK * np.percentile(sketch, 95) and np.median(sketch[rim]) > 3 * corners + 0.05)


def _sketch(pixels: np.ndarray, size: tuple[int, int] = (32, 16)) -> np.ndarray:
    """A tiny grey copy, with highlights at about 1 whatever the units."""
    step = max(1, len(pixels) // (8 * size[1]))
    grey = np.nan_to_num(
        np.atleast_3d(pixels[::step, ::step])[..., :3].astype(np.float32), posinf=0, neginf=0
    )
    grey = grey.max(2)
    return cv2.resize(
        (grey / max(np.percentile(grey, 98), 1e-9)).clip(0, 1), size, interpolation=cv2.INTER_AREA
    )
