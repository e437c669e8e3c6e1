"""What counts as a panorama, and what its numbers mean."""

import cv2
import numpy as np

from panokit.errors import PanokitError

MAX_WIDTH = 32_512  # OpenCV samples from at most 32,767 columns, and windows need a margin
ASPECT_TOLERANCE = 0.01  # cropping and resizing leave real files a few pixels off 2:1
_FEW_COLUMNS = 8  # in a small picture, these are more than that share
HIGHEST_DISPLAY_VALUE = 1.5  # floats for display pass 1 only by overshoot


def is_panorama(width: int, height: int) -> bool:
    slack = max(_FEW_COLUMNS if width >= 250 else 1, ASPECT_TOLERANCE * width)
    return height >= 2 and abs(width - 2 * height) <= slack


def check_array(pixels: np.ndarray) -> None:
    if not isinstance(pixels, np.ndarray):
        raise PanokitError(
            f"expected a NumPy array or a photo from panokit.read, not {type(pixels).__name__}"
        )
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise PanokitError(
            f"expected real numbers in the shape (H, W) or (H, W, C), not {pixels.shape} {pixels.dtype}"
        )


def colour_channels(pixels: np.ndarray) -> int:
    """1 for grey and 3 for RGB. A further channel is alpha."""
    channels = 1 if pixels.ndim == 2 else pixels.shape[2]
    if channels > 4:
        raise PanokitError(f"expected grey or RGB, with or without alpha, not {channels} channels")
    return 1 if channels < 3 else 3


def white_level(dtype: np.dtype) -> float:
    if dtype.kind == "f":
        return 1.0
    if dtype.kind != "u" or dtype.itemsize > 2:
        raise PanokitError(f"expected a picture of uint8, uint16 or float, not {dtype}")
    return float(np.iinfo(dtype).max)


def check_range(pixels: np.ndarray) -> None:
    """Floats may pass 1 in highlights. If most do, they are in other units and would be taken for white."""
    if pixels.dtype.kind == "f" and np.mean(pixels[::7, ::7] > HIGHEST_DISPLAY_VALUE) > 0.5:
        raise PanokitError("float pictures are in 0..1, but most of these values are larger; divide by 255")


def small_copy(pixels: np.ndarray, width: int, height: int | None = None) -> np.ndarray:
    """A (height or width / 2, width, 3) float32 RGB copy in 0..1, which is how the models see any picture."""
    colours, white = colour_channels(pixels), white_level(pixels.dtype)
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels.astype(np.float32), copy=False).clip(0, 1)
    small = np.atleast_3d(resized(pixels, width, height))[..., :colours].astype(np.float32) / np.float32(
        white
    )
    return small if colours == 3 else small.repeat(3, 2)


def small_grey(pixels: np.ndarray, width: int) -> np.ndarray:
    """The (width / 2, width) brightness of `small_copy`."""
    if pixels.dtype == np.uint8 and colour_channels(pixels) == 3:  # one channel shrinks three times as fast
        return resized(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), width) / np.float32(255)
    return cv2.cvtColor(small_copy(pixels, width), cv2.COLOR_RGB2GRAY)


def halved(pixels: np.ndarray, least_width: int) -> np.ndarray:
    """As often as it stays that wide. OpenCV halves many times as fast as it shrinks by other ratios."""
    while pixels.shape[1] >= 2 * least_width and pixels.shape[0] % 2 == pixels.shape[1] % 2 == 0:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


def resized(pixels: np.ndarray, width: int, height: int | None = None) -> np.ndarray:
    """The picture at (height or width / 2, width), averaged over each pixel's area."""
    pixels = halved(pixels, width)
    method = cv2.INTER_AREA if pixels.shape[1] >= width else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height or width // 2), interpolation=method)
