"""Rays against solids.

A solid is a row: centre, half size, cosine and sine of its turn and of its slope, shape, material.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.scene import BOX, CYLINDER, FOLIAGE, Vector

Table = NDArray[np.float64]
Function = TypeVar("Function", bound=Callable[..., Any])

FAR = 1e9
SHAPE, MATERIAL = 10, 11
LATTICE = np.random.default_rng(0).uniform(-0.5, 0.5, (64, 64))


def compiled(function: Function) -> Function:
    """Compile a function that allocates nothing; counting references would cost more than its work."""
    options: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(nogil=True, cache=True, **options)(function))


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def step(start: Vector, direction: Vector, length: float) -> Vector:
    return (
        start[0] + direction[0] * length,
        start[1] + direction[1] * length,
        start[2] + direction[2] * length,
    )


@compiled
def unit(v: Vector) -> Vector:
    return step((0.0, 0.0, 0.0), v, 1 / math.sqrt(dot(v, v)))


@compiled
def noise(u: float, v: float) -> float:
    """Smooth noise within +-0.5, with features one unit wide."""
    i, j = math.floor(u), math.floor(v)
    a, b = u - i, v - j
    a, b = a * a * (3 - 2 * a), b * b * (3 - 2 * b)
    low: float = LATTICE[i & 63, j & 63] * (1 - a) + LATTICE[(i + 1) & 63, j & 63] * a
    high: float = LATTICE[i & 63, (j + 1) & 63] * (1 - a) + LATTICE[(i + 1) & 63, (j + 1) & 63] * a
    return low + (high - low) * b


@compiled
def local_direction(solids: Table, i: int, v: Vector) -> Vector:
    x, y = solids[i, 6] * v[0] + solids[i, 7] * v[1], solids[i, 6] * v[1] - solids[i, 7] * v[0]
    return x, solids[i, 8] * y + solids[i, 9] * v[2], solids[i, 8] * v[2] - solids[i, 9] * y


@compiled
def local_point(solids: Table, i: int, p: Vector) -> Vector:
    return local_direction(solids, i, (p[0] - solids[i, 0], p[1] - solids[i, 1], p[2] - solids[i, 2]))


@compiled
def reciprocal(v: Vector) -> Vector:
    return (
        1 / (v[0] if abs(v[0]) > 1e-12 else 1e-12),
        1 / (v[1] if abs(v[1]) > 1e-12 else 1e-12),
        1 / (v[2] if abs(v[2]) > 1e-12 else 1e-12),
    )


@compiled
def distance_to(solids: Table, i: int, origin: Vector, ray: Vector) -> float:
    """How far along the ray it enters solid `i`, or FAR."""
    o, d = local_point(solids, i, origin), local_direction(solids, i, ray)
    inverse, shape = reciprocal(d), solids[i, SHAPE]
    near, far = -FAR, FAR
    for axis in range(3):
        middle, reach = -o[axis] * inverse[axis], abs(solids[i, 3 + axis] * inverse[axis])
        near, far = max(near, middle - reach), min(far, middle + reach)
    if shape != BOX and near < far:
        x, y = 1 / solids[i, 3], 1 / solids[i, 4]
        z = 0.0 if shape == CYLINDER else 1 / solids[i, 5]
        o, d = (o[0] * x, o[1] * y, o[2] * z), (d[0] * x, d[1] * y, d[2] * z)
        speed = dot(d, d) + 1e-12
        middle = -dot(o, d) / speed
        depth = 1 - dot(o, o) + middle * middle * speed
        if depth <= 0:
            return FAR
        reach = math.sqrt(depth / speed)
        near, far = max(near, middle - reach), min(far, middle + reach)
        if shape == FOLIAGE:
            p = step(origin, ray, near)
            u, v = p[0] + 0.7 * p[2], p[1] - 0.6 * p[2]
            if depth < 0.4 + noise(1.3 * u, 1.3 * v) + noise(5 * u, 5 * v):
                return FAR
    return near if 0 < near < far else FAR


@compiled
def trace(solids: Table, tree: Table, origin: Vector, ray: Vector) -> tuple[int, float]:
    """The first solid on the ray (-1 for none) and its distance."""
    inverse = reciprocal(ray)
    first, nearest, node = -1, FAR, 0
    while node < len(tree):
        near, far = 0.0, nearest
        for axis in range(3):
            middle = (tree[node, axis] - origin[axis]) * inverse[axis]
            reach = tree[node, 3 + axis] * abs(inverse[axis])
            near, far = max(near, middle - reach), min(far, middle + reach)
        if near > far:
            node = int(tree[node, 6])
            continue
        solid = int(tree[node, 7])
        if solid >= 0:
            distance = distance_to(solids, solid, origin, ray)
            if distance < nearest:
                first, nearest = solid, distance
        node += 1
    return first, nearest


@compiled
def surface_at(solids: Table, i: int, point: Vector) -> tuple[Vector, int, float, float]:
    """The normal, the face (0 to 2, by local axis) and the texture coordinates in metres."""
    p = local_point(solids, i, point)
    x, y, z = p[0] / solids[i, 3], p[1] / solids[i, 4], p[2] / solids[i, 5]
    face = 2 if abs(z) >= max(abs(x), abs(y)) else 0 if abs(x) > abs(y) else 1
    if solids[i, SHAPE] == BOX:
        x, y, z = x * (face == 0), y * (face == 1), z * (face == 2)
    elif solids[i, SHAPE] == CYLINDER:
        x, y, z = (0.0, 0.0, z) if abs(z) > 0.9999 else (x, y, 0.0)
    x, y, z = unit((x / solids[i, 3], y / solids[i, 4], z / solids[i, 5]))
    y, z = solids[i, 8] * y - solids[i, 9] * z, solids[i, 9] * y + solids[i, 8] * z
    normal = solids[i, 6] * x - solids[i, 7] * y, solids[i, 7] * x + solids[i, 6] * y, z
    # Coordinates start at the scene's origin, so a pattern runs on from one solid to the next.
    q = local_direction(solids, i, point)
    return normal, face, q[1] if face == 0 else q[0], q[1] if face == 2 else q[2]


def half_extents(solids: Table) -> Table:
    """Half the size of each solid's axis-aligned bounds, (N, 3)."""
    x, y, z, cos_turn, sin_turn, cos_slope, sin_slope = np.abs(solids[:, 3:10]).T
    y, z = cos_slope * y + sin_slope * z, sin_slope * y + cos_slope * z
    return np.stack([cos_turn * x + sin_turn * y, sin_turn * x + cos_turn * y, z], axis=1)


@compiled
def _sweep(low: Table, high: Table, order: NDArray[np.intp], cost: Table) -> None:
    """Add to `cost[k]` the price of a node that holds the first k + 1 solids of `order`."""
    x0, y0, z0, x1, y1, z1 = FAR, FAR, FAR, -FAR, -FAR, -FAR
    for k in range(len(cost)):
        i = order[k]
        x0, y0, z0 = min(x0, low[i, 0]), min(y0, low[i, 1]), min(z0, low[i, 2])
        x1, y1, z1 = max(x1, high[i, 0]), max(y1, high[i, 1]), max(z1, high[i, 2])
        cost[k] += (k + 1) * ((x1 - x0) * (y1 - y0) + (x1 - x0 + y1 - y0) * (z1 - z0))


@numba.njit(nogil=True, cache=True)
def build_tree(low: Table, high: Table) -> Table:
    """A bounding hierarchy in depth-first rows: centre, half size, the row after a miss, solid or -1."""
    tree = np.empty((2 * len(low) - 1, 8))
    pending = [np.arange(len(low))]
    for node in range(len(tree)):
        members = pending.pop()
        tree[node, 6] = node + 2 * len(members) - 1
        tree[node, 7] = members[0] if len(members) == 1 else -1
        cheapest, best_order, cut = 1e30, members, 0
        for axis in range(3):
            starts, ends = low[:, axis][members], high[:, axis][members]
            tree[node, axis] = (ends.max() + starts.min()) / 2
            tree[node, 3 + axis] = (ends.max() - starts.min()) / 2
            if len(members) > 1:
                order, cost = members[np.argsort(starts + ends)], np.zeros(len(members) - 1)
                _sweep(low, high, order[::1], cost[::1])
                _sweep(low, high, order[::-1], cost[::-1])
                if cost.min() < cheapest:
                    cheapest, best_order, cut = cost.min(), order, int(cost.argmin()) + 1
        if cut:
            pending.append(best_order[cut:])
            pending.append(best_order[:cut])
    return tree
