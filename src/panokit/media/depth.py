"""Bit depth."""

import numpy as np

from panokit.sphere.bands import in_bands
from panokit.sphere.pixels import check_range, white_level

_BAND_ROWS = 64


def as_uint8(pixels: np.ndarray) -> np.ndarray:
    """Scale uint16, or floats in 0..1, to 0..255."""
    if pixels.dtype == np.uint8:
        return pixels
    check_range(pixels)
    white, result = white_level(pixels.dtype), np.empty(pixels.shape, np.uint8)

    def fill(band: slice) -> None:
        values = np.nan_to_num(pixels[band].clip(0, int(white)).astype(np.float32), copy=False)
        result[band] = np.rint(values * np.float32(255 / white))

    in_bands(fill, len(pixels), _BAND_ROWS)
    return result
