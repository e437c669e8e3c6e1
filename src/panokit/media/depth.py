"""Bit depth."""

import numpy as np

from panokit.media.photo import Photo
from panokit.sphere.bands import band_rows, in_bands
from panokit.sphere.pixels import check_range, white_level


def shallow_bits(photo: Photo) -> int | None:
    """The 1, 2 or 4 bits of a mask's file, if they can still hold its values."""
    pixels, bits = photo.pixels, photo.metadata.bits or 8
    if bits >= 8 or pixels.ndim != 2 or pixels.dtype != np.uint8 or photo.is_indexed:
        return None
    return None if (pixels % (255 // (2**bits - 1))).any() else bits


def as_uint8(pixels: np.ndarray) -> np.ndarray:
    """Scale uint16, or floats in 0..1, to 0..255."""
    return _scaled(pixels, np.uint8)


def as_uint16(pixels: np.ndarray) -> np.ndarray:
    return _scaled(pixels, np.uint16)


def _scaled(pixels: np.ndarray, dtype: type[np.integer]) -> np.ndarray:
    if pixels.dtype == dtype:
        return pixels
    check_range(pixels)
    white, result = white_level(pixels.dtype), np.empty(pixels.shape, dtype)

    def fill(band: slice) -> None:
        values = np.nan_to_num(pixels[band].clip(0, int(white)).astype(np.float32), copy=False)
        result[band] = np.rint(values * np.float32(np.iinfo(dtype).max / white))

    in_bands(fill, len(pixels), band_rows(pixels))
    return result
