"""Simpler ways to restyle a panorama, which a style should beat."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np


class ColourTransfer:
    """Gives a whole picture the Lab mean and spread that the photos have on average."""

    def __init__(self, photos: Sequence[np.ndarray]) -> None:
        self._mean, self._spread = np.mean([_moments(_lab(photo)) for photo in photos], 0)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        lab = _lab(pixels)
        mean, spread = _moments(lab)
        gain = self._spread / np.maximum(spread, 0.5)  # a grey picture's colours are rounding noise
        moved = cv2.transform(lab, np.column_stack([np.diag(gain), self._mean - gain * mean]))
        return cv2.convertScaleAbs(cv2.cvtColor(moved, cv2.COLOR_Lab2RGB).clip(0, 1), alpha=255)


def per_cube_face(restyle: Callable[[np.ndarray], np.ndarray], pixels: np.ndarray) -> np.ndarray:
    """Each face restyled with no knowledge of the others. The width is a multiple of 4.

    A face keeps its place on the sphere, so the network meets the geometry that it was trained on and nothing
    is resampled. The rest of its panorama is the face itself: mirrored sideways, and its edge drawn out
    above and below. One edge of the cube lies on the seam, where the seam error sees it.
    """
    height, width = pixels.shape[:2]
    side, rows, cols = width // 4, np.arange(height)[:, None], np.arange(width)
    from_face_centre = ((cols % side + 0.5) / side - 0.5) * np.pi / 2
    top = np.rint((0.5 - np.arctan(np.cos(from_face_centre)) / np.pi) * height).astype(int)
    bottom = height - top
    faces: list[tuple[np.ndarray | int, np.ndarray | int, np.ndarray]] = [
        (0, top, cols),
        (bottom, height, cols),
    ]
    for face in range(4):
        mirrored = np.where((cols // side - face) % 2, side - 1 - cols % side, cols % side)
        faces.append((top, bottom, face * side + mirrored))

    result = np.empty_like(pixels)
    for first, end, source_cols in faces:
        source_rows = rows.clip(first, end - 1)
        own = (source_rows == rows) & (source_cols == cols)
        alone = pixels.reshape(height * width, -1).take(source_rows * width + source_cols, 0)
        np.copyto(result, restyle(alone), where=own[..., None])
    return result


def _lab(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels / np.float32(255), cv2.COLOR_RGB2Lab)


def _moments(lab: np.ndarray) -> np.ndarray:
    return np.array(cv2.meanStdDev(lab))[..., 0]
