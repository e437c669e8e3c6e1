"""Small copies for EXIF."""

from collections.abc import Iterator

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.media.depth import as_uint8
from panokit.media.display import Display
from panokit.media.jpeg import compressed
from panokit.media.photo import Photo

_SIDE = 160
_SAMPLES = 4  # along each side of a thumbnail's pixel; reading every pixel would take far longer


def thumbnails(photo: Photo) -> Iterator[tuple[bytes, int, int]]:
    """Ever smaller (JPEG, width, height). No work is done until one is asked for."""
    height, width = photo.pixels.shape[:2]
    step = max(1, max(width, height) // (_SIDE * _SAMPLES))
    sparse = Photo(photo.pixels[::step, ::step], photo.metadata).colours()
    try:
        display = Display(Photo(sparse, photo.metadata))
    except PanokitError:
        return  # numbers that are no picture
    sparse = as_uint8(sparse) if display.is_srgb else display.shown(sparse, np.uint8)
    scale = min(1, _SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = np.atleast_3d(cv2.resize(sparse, size, interpolation=cv2.INTER_AREA))
    for quality in (80, 50, 20):
        yield compressed(small, quality, "422"), *size
