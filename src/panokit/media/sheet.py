"""Panoramas side by side, with captions, for people to look at."""

from collections.abc import Sequence

import cv2
import numpy as np

from panokit.sphere.pixels import small_copy

CAPTION_HEIGHT = 30
GAP = 4
PAPER, INK = 24, (235, 235, 235)


def captioned_sheet(panels: Sequence[tuple[str, np.ndarray]], columns: int, width: int) -> np.ndarray:
    """One uint8 picture of (caption, panorama) pairs, each `width` wide."""
    height = width // 2 + CAPTION_HEIGHT
    rows = -(-len(panels) // columns)
    sheet = np.full((rows * height, columns * (width + GAP) - GAP, 3), PAPER, np.uint8)
    for index, (caption, pixels) in enumerate(panels):
        top, left = index // columns * height, index % columns * (width + GAP)
        panel = sheet[top : top + height, left : left + width]
        panel[CAPTION_HEIGHT:] = np.rint(small_copy(pixels, width) * 255)
        cv2.putText(
            panel, caption, (8, CAPTION_HEIGHT - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.6, INK, 1, cv2.LINE_AA
        )
    return sheet
