"""Lets one formula serve NumPy arrays and PyTorch tensors."""

from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace

Array: TypeAlias = Any  # np.ndarray or torch.Tensor; the base install has no PyTorch to name


def namespace(array: Array) -> Any:
    # NumPy 2 follows the array API itself, and its compatibility wrapper is slow to import.
    return np if isinstance(array, np.ndarray | np.generic) else array_namespace(array)
