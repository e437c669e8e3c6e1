"""The small copy of a picture that EXIF holds."""

from collections.abc import Iterator

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.media.depth import as_uint8
from panokit.media.display import Display
from panokit.media.exif import Exif
from panokit.media.jpeg import Jpeg, compressed
from panokit.media.photo import Photo

_SIDE = 160
_SAMPLES = 4  # along each side of a thumbnail's pixel; reading every pixel would take far longer
_LARGEST_SIDE = 1024
_BAR_LEVEL = 12  # black, with room for JPEG's ringing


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


def embedded_sphere(exif: Exif) -> np.ndarray | None:
    """The RGB thumbnail of a full sphere, without black bars. An editor may have left an outdated one."""
    try:
        jpeg = Jpeg(exif.thumbnail)
        if max(jpeg.size) > _LARGEST_SIDE or exif.orientation != 1:
            return None
        pixels = jpeg.decode(1)
    except PanokitError:
        return None
    height, width = pixels.shape[:2]
    bar = (height - width // 2) // 2
    if pixels.ndim == 2 or bar < 0 or width < 4:
        return None
    if bar and max(pixels[:bar].mean(), pixels[-bar:].mean()) > _BAR_LEVEL:
        return None  # squeezed, or cut
    return pixels[bar : bar + width // 2]
