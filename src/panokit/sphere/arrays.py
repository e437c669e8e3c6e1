"""Lets one formula serve NumPy arrays and PyTorch tensors."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any  # np.ndarray or torch.Tensor; the base install has no PyTorch to name
_NUMPY_KINDS = np.ndarray, np.generic  # torch.compile can't follow a union of them


def namespace(array: Array) -> Any:
    # NumPy 2 follows the array API itself, and its compatibility wrapper is slow to import.
    return np if isinstance(array, _NUMPY_KINDS) else array_namespace(array)


def atan2(opposite: Array, adjacent: Array) -> Array:
    """Of two arrays of one shape."""
    if not (isinstance(opposite, np.ndarray) and opposite.dtype == np.float32 and opposite.size):
        return namespace(opposite).atan2(opposite, adjacent)
    # NumPy's takes eight times as long without AVX-512. OpenCV's is rough, so a step of Newton's follows it.
    y, x = np.abs(opposite).reshape(1, -1), adjacent.reshape(1, -1)
    angle = cv2.phase(x, y)
    cos, sin = cv2.polarToCart(None, angle)  # type: ignore[call-overload]
    angle += (y * cos - x * sin) / (x * cos + y * sin + np.finfo(np.float32).tiny)
    return np.copysign(angle.reshape(opposite.shape), opposite)
