"""The colour of a point: its material times an inexpensive imitation of global illumination."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panokit.scenes.geometry import (
    LATTICE,
    MATERIAL,
    Table,
    compiled,
    dot,
    noise,
    step,
    surface_at,
    trace,
    unit,
)
from panokit.scenes.scene import FACADE, FOLDS, PATCH_SIZE, PHOTO, TILES, Vector

# Columns of `Material.row`.
PATTERN, CELL_U, CELL_V, JOINT, JOINT_SHADE, STAGGER, VARIATION, MOTTLE, GLOSS, GLOW, PATCH = range(3, 14)


class Stage(NamedTuple):
    """A `Scene` as arrays, for compiled code."""

    solids: Table
    tree: Table
    materials: Table
    occluders: NDArray[np.float32]  # (6, N): centres and half sizes.
    lights: Table
    patches: NDArray[np.float32]
    backdrop: NDArray[np.float32]
    camera: Vector
    ambient: Vector
    bounce_tint: Vector
    sun_direction: Vector
    sun_colour: Vector
    corner_darkness: float
    corner_reach: float
    haze_per_metre: float
    pixel_angle: float


@compiled
def sample(picture: NDArray[np.float32], column: float, row: float) -> Vector:
    row = min(max(row, 0.0), picture.shape[0] - 1.001)
    i, j = int(row), math.floor(column)
    down, right = row - i, column - j
    colour = (0.0, 0.0, 0.0)
    for corner in range(4):
        y, x = i + corner // 2, (j + corner % 2) % picture.shape[1]
        weight = (down if corner // 2 else 1 - down) * (right if corner % 2 else 1 - right)
        colour = step(colour, (picture[y, x, 0], picture[y, x, 1], picture[y, x, 2]), weight)
    return colour


@compiled
def backdrop_colour(backdrop: NDArray[np.float32], ray: Vector) -> Vector:
    column = (math.atan2(ray[0], ray[1]) / math.tau + 0.5) * backdrop.shape[1]
    row = math.acos(min(max(ray[2], -1.0), 1.0)) / math.pi * backdrop.shape[0]
    return sample(backdrop, column - 0.5, row - 0.5)


@compiled
def _stripe_cover(position: float, share: float, blur: float) -> float:
    """How much of a window `blur` wide is covered by stripes that fill the first `share` of each unit."""
    start, end = position - blur / 2, position + blur / 2
    first, last = math.floor(start), math.floor(end)
    return ((last - first) * share + min(end - last, share) - min(start - first, share)) / blur


@compiled
def texture(stage: Stage, m: int, face: int, u: float, v: float, blur: float) -> tuple[Vector, float]:
    """Albedo and glow of material `m`, averaged over `blur` metres."""
    table = stage.materials
    colour, glow = (table[m, 0], table[m, 1], table[m, 2]), table[m, GLOW]
    pattern, variation, gain = table[m, PATTERN], table[m, VARIATION], 1.0
    a, b = u / table[m, CELL_U], v / table[m, CELL_V]
    blur_a, blur_b = blur / table[m, CELL_U], blur / table[m, CELL_V]
    if pattern == TILES:
        a += math.floor(b) * table[m, STAGGER]
        tone = LATTICE[math.floor(a) & 63, math.floor(b) & 63]
        across = _stripe_cover(a, table[m, JOINT] / table[m, CELL_U], blur_a)
        along = _stripe_cover(b, table[m, JOINT] / table[m, CELL_V], blur_b)
        gain = (1 + variation * tone / (1 + blur_b)) * (1 + (table[m, JOINT_SHADE] - 1) * max(across, along))
        u, v = a / 3 + 9 * tone, b / 3  # Grain follows the plank.
    elif pattern == FOLDS:
        gain = 1 + variation * noise(a, b)
    elif pattern == PHOTO:
        column, row = abs(a % 2 - 1) * (PATCH_SIZE - 1), abs(b % 2 - 1) * (PATCH_SIZE - 1)
        patch = sample(stage.patches[int(table[m, PATCH])], column, row)
        patch = step((1 - variation, 1 - variation, 1 - variation), patch, variation)
        colour = colour[0] * patch[0], colour[1] * patch[1], colour[2] * patch[2]
    elif pattern == FACADE and face != 2:
        wall, tone = table[m, JOINT], LATTICE[math.floor(a) & 63, math.floor(b) & 63] + 0.5
        b += 0.15
        opening = _stripe_cover(a - wall, 1 - wall, blur_a) * _stripe_cover(b - 0.45, 0.55, blur_b)
        glass = _stripe_cover(a - wall - 0.03, 0.94 - wall, blur_a) * _stripe_cover(b - 0.5, 0.47, blur_b)
        glass *= 1 - _stripe_cover(a - (1 + wall) / 2, 0.02, blur_a)
        colour = step(step((0.0, 0.0, 0.0), colour, 1 - opening), (0.6, 0.6, 0.6), opening - glass)
        if tone < table[m, JOINT_SHADE]:
            colour, glow = step(colour, (1.0, 0.7, 0.35), glass), glass
        else:
            colour = step(colour, (0.8, 0.95, 1.15), glass * (0.02 + 0.25 * tone**3))
    mottle = 0.7 * noise(0.9 * u + 0.4 * v, 0.9 * v - 0.4 * u)
    if table[m, MOTTLE] > 0.05:
        mottle += 0.6 * noise(5 * u, 5 * v) / (1 + 3 * blur) + noise(31 * u, 31 * v) / (1 + 30 * blur)
    return step((0.0, 0.0, 0.0), colour, max(0.05, gain * (1 + table[m, MOTTLE] * mottle))), glow


@compiled
def _openness(stage: Stage, point: Vector, normal: Vector) -> float:
    """Less than 1 near boxes that rise above the surface: in corners and under furniture."""
    boxes, single = stage.occluders, np.float32  # Single precision doubles the vector width.
    px, py, pz = single(point[0]), single(point[1]), single(point[2])
    nx, ny, nz = single(normal[0]), single(normal[1]), single(normal[2])
    zero, one, reach, total = single(0), single(1), single(stage.corner_reach), single(0)
    for i in range(boxes.shape[1]):
        x, y, z = boxes[0, i] - px, boxes[1, i] - py, boxes[2, i] - pz
        rise = (
            x * nx + y * ny + z * nz + boxes[3, i] * abs(nx) + boxes[4, i] * abs(ny) + boxes[5, i] * abs(nz)
        )
        x, y, z = (
            max(abs(x) - boxes[3, i], zero),
            max(abs(y) - boxes[4, i], zero),
            max(abs(z) - boxes[5, i], zero),
        )
        closeness = min(max(rise / reach, zero), one) / (one + np.sqrt(x * x + y * y + z * z) / reach)
        total += (closeness * closeness) * (closeness * closeness)
        # Furniture that is raised off the floor casts a soft shadow straight down.
        clearance = boxes[2, i] - boxes[5, i] - pz
        cover = max(one - np.sqrt(x * x + y * y) / single(0.35), zero) * max(nz, zero)
        total += single(6) * (cover * cover) ** 2 * max(one - clearance, zero) * single(clearance > zero)
    return 1 / (1 + stage.corner_darkness * math.sqrt(total))


@compiled
def _irradiance(stage: Stage, point: Vector, normal: Vector) -> Vector:
    down, side, up = stage.ambient
    ambient = side + abs(normal[2]) * ((up if normal[2] > 0 else down) - side)
    bounced = 0.5 - 0.5 * normal[2]
    total = step(
        step((0.0, 0.0, 0.0), (1.0, 1.0, 1.0), ambient * (1 - bounced)), stage.bounce_tint, ambient * bounced
    )
    lights = stage.lights
    for i in range(len(lights)):
        offset = lights[i, 0] - point[0], lights[i, 1] - point[1], lights[i, 2] - point[2]
        squared = dot(offset, offset) + 1e-4
        inverse = 1 / math.sqrt(squared)
        beam = max(0.0, 1 - dot(offset, (lights[i, 7], lights[i, 8], lights[i, 9])) * inverse)
        # The constant stands for light that has bounced once.
        strength = (0.15 + beam * max(0.0, 0.1 + dot(offset, normal) * inverse)) / (
            1 + squared / lights[i, 6] ** 2
        )
        total = step(total, (lights[i, 3], lights[i, 4], lights[i, 5]), strength)
    total = step((0.0, 0.0, 0.0), total, _openness(stage, point, normal))
    facing = dot(normal, stage.sun_direction) if stage.sun_colour[0] > 0 else 0.0
    if facing > 0 and trace(stage.solids, stage.tree, point, stage.sun_direction)[0] < 0:
        total = step(total, stage.sun_colour, facing)
    return total


@compiled
def radiance(stage: Stage, ray: Vector, jitter: Vector) -> Vector:
    """The light that reaches the camera along a ray. `jitter` roughens the one reflection."""
    total, weight, origin = (0.0, 0.0, 0.0), 1.0, stage.camera
    for bounce in range(2):
        solid, distance = trace(stage.solids, stage.tree, origin, ray)
        if solid < 0:
            return step(total, backdrop_colour(stage.backdrop, ray), weight)
        point = step(origin, ray, distance)
        normal, face, u, v = surface_at(stage.solids, solid, point)
        origin, facing = step(point, normal, 1e-3), abs(dot(normal, ray))
        material = int(stage.solids[solid, MATERIAL])
        blur = 1e-4 + distance * stage.pixel_angle / math.sqrt(facing + 0.02)
        albedo, glow = texture(stage, material, face, u, v, blur)
        light = step(_irradiance(stage, origin, normal), (1.0, 1.0, 1.0), glow)
        gloss = 0.0 if bounce else stage.materials[material, GLOSS]
        mirrored = min(0.9, gloss * (1 + 10 * (1 - facing) ** 3))
        haze = 1 - 1 / (1 + distance * stage.haze_per_metre)
        colour = albedo[0] * light[0], albedo[1] * light[1], albedo[2] * light[2]
        total = step(
            step(total, colour, weight * (1 - mirrored) * (1 - haze)), (0.7, 0.8, 0.95), weight * haze
        )
        if gloss == 0:
            break
        weight = mirrored
        ray = unit(step(step(ray, normal, 2 * facing), jitter, 0.12 * facing if gloss < 0.1 else 0.0))
    return total
