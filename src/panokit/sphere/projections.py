"""Projections between pixel positions and directions, for NumPy and PyTorch alike.

Whole numbers are pixel centres. Columns and rows broadcast against each other; directions are (..., 3).
"""

import math

import numpy as np

from panokit.sphere.arrays import Array, atan2, namespace


def panorama_rays(cols: Array, rows: Array, width: int, height: int) -> Array:
    """Unit directions of positions in an equirectangular picture."""
    xp = namespace(cols)
    lon = ((cols + 0.5) / width - 0.5) * (2 * math.pi)
    lat = (0.5 - (rows + 0.5) / height) * math.pi
    return _vectors(xp.cos(lat) * xp.sin(lon), xp.cos(lat) * xp.cos(lon), xp.sin(lat))


def pinhole_rays(cols: Array, rows: Array, width: int, height: int, fov: Array) -> Array:
    """Directions, not of unit length, of positions in a pinhole picture that is `fov` degrees wide."""
    xp = namespace(cols)
    pixel = xp.tan(xp.ones_like(cols) * fov * (math.pi / 360)) * (2 / width)
    right = (cols - (width - 1) / 2) * pixel
    return _vectors(right, xp.ones_like(right), ((height - 1) / 2 - rows) * pixel)


def panorama_positions(directions: Array, width: int, height: int) -> tuple[Array, Array]:
    """Columns and rows at which an equirectangular picture shows directions of any length."""
    xp = namespace(directions)
    x, y, z = directions[..., 0], directions[..., 1], directions[..., 2]
    cols = atan2(x, y) * (width / (2 * math.pi)) + (width - 1) / 2
    rows = atan2(xp.sqrt(x * x + y * y), z) * (height / math.pi) - 0.5
    return cols, rows


def cube_positions(directions: Array, side: int) -> tuple[Array, Array, Array]:
    """The faces (front, right, back, left, up, down), and columns and rows in them, that show directions."""
    xp = namespace(directions)
    x, y, z = directions[..., 0], directions[..., 1], directions[..., 2]
    is_beside, level = abs(x) > abs(y), xp.maximum(abs(x), abs(y))
    is_cap, pixels = abs(z) > level, (side / 2) / xp.maximum(level, abs(z))
    faces = xp.where(is_cap, 4 + (z < 0), xp.where(is_beside, 1 + 2 * (x < 0), 2 * (y < 0)))
    right = xp.where(is_cap, x, xp.where(is_beside, -y * xp.sign(x), x * xp.sign(y)))
    down = xp.where(is_cap, y * xp.sign(z), -z)
    return faces, right * pixels + (side - 1) / 2, down * pixels + (side - 1) / 2


def panorama_directions(width: int, height: int) -> np.ndarray:
    """The (height, width, 3) directions of every pixel of an equirectangular picture."""
    return np.ascontiguousarray(panorama_rays(np.arange(width), np.arange(height)[:, None], width, height))


def _vectors(x: Array, y: Array, z: Array) -> Array:
    xp = namespace(x)
    if xp is np:  # each axis is contiguous, which arithmetic is several times faster with
        planes = np.empty((3, *np.broadcast(x, y, z).shape), np.result_type(x, y, z))
        planes[0], planes[1], planes[2] = x, y, z
        return planes.transpose(*range(1, planes.ndim), 0)
    return xp.stack(xp.broadcast_arrays(x, y, z), axis=-1)
