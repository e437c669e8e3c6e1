"""Land and rods drawn into a panorama of surfaces, nearest first, and into a map of shadows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panokit.scenes.geometry import LATTICE, Table, compiled, dot, step, unit
from panokit.scenes.scene import Vector

SKY, LAND, WATER, ROD, LEAF = range(5)
# Channels of `Canvas.surfaces`; a normal and a colour take three each.
DEPTH, KIND, NORMAL, COLOUR, CHANNELS = 0, 1, 2, 5, 8
SHADOW_SIZE, SHADOW_FOCUS = 512, 10.0


class Canvas(NamedTuple):
    """What each pixel sees. Positions are relative to the camera."""

    rays: Table
    surfaces: NDArray[np.float32]
    shadows: NDArray[np.float32]  # The height of the topmost thing along each sunbeam.
    sun: Vector
    eye_height: float


@compiled
def vector_at(picture: NDArray[np.floating], row: int, column: int, first: int) -> Vector:
    return (
        np.float64(picture[row, column, first]),
        np.float64(picture[row, column, first + 1]),
        np.float64(picture[row, column, first + 2]),
    )


@compiled
def shadow_cell(canvas: Canvas, point: Vector, shift: float) -> tuple[int, int]:
    """Where a point's shadow falls, moved by `shift` metres. Cells are finest near the camera."""
    x, y, _ = step(point, canvas.sun, -(point[2] + canvas.eye_height) / canvas.sun[2])
    x, y, half = x + shift, y + shift, SHADOW_SIZE / 2
    return int(half + half * x / (abs(x) + SHADOW_FOCUS)), int(half + half * y / (abs(y) + SHADOW_FOCUS))


@compiled
def draw_land(canvas: Canvas, rings: Table, heights: Table, water_level: float) -> None:
    """Walk outwards along each column, filling it from the nadir up."""
    rows, columns = canvas.surfaces.shape[:2]
    for column in range(columns):
        row, left, right = rows - 1, column - 1, (column + 1) % columns
        east, north, _ = unit(vector_at(canvas.rays, rows // 2, column, 0))
        for ring in range(1, len(rings)):
            near, far = heights[column, ring - 1], heights[column, ring]
            outward = (far - near) / (rings[ring] - rings[ring - 1])
            sideways = (heights[right, ring] - heights[left, ring]) * columns / (2 * math.tau * rings[ring])
            normal = unit((-outward * east - sideways * north, sideways * east - outward * north, 1.0))
            while row >= 0:
                up = canvas.rays[row, column, 2]
                level = math.sqrt(1 - up * up)
                if up * rings[ring] > max(far, water_level) * level:
                    break
                reach = (near - outward * rings[ring - 1]) / (up / level - outward)
                depth = min(max(reach, rings[ring - 1]), rings[ring]) / level
                wet = up < 0 and (depth * up < water_level or max(near, far) < water_level)
                canvas.surfaces[row, column, DEPTH] = water_level / up if wet else depth
                canvas.surfaces[row, column, KIND] = WATER if wet else LAND
                for axis in range(3):
                    canvas.surfaces[row, column, NORMAL + axis] = normal[axis]
                row -= 1


@compiled
def _draw_ball(canvas: Canvas, centre: Vector, radius: float, colour: Vector, kind: int) -> None:
    surfaces, distance = canvas.surfaces, math.sqrt(dot(centre, centre))
    if distance < 60 and centre[2] > 0.15 - canvas.eye_height - 0.2 * distance:
        (top, left), (bottom, right) = (
            shadow_cell(canvas, centre, -radius),
            shadow_cell(canvas, centre, radius),
        )
        for i in range(top, bottom):
            for j in range(left, right):
                canvas.shadows[i, j] = max(canvas.shadows[i, j], centre[2])
    if distance < 0.5 + 3 * radius:
        return
    rows, columns = surfaces.shape[:2]
    towards, angle = step((0.0, 0.0, 0.0), centre, 1 / distance), radius / distance
    y, tall = math.acos(min(max(towards[2], -1.0), 1.0)) * rows / math.pi - 0.5, angle * rows / math.pi
    if math.ceil(y - tall) > y + tall:
        return
    x = (math.atan2(towards[0], towards[1]) / math.tau + 0.5) * columns - 0.5
    wide = min(rows, 1.1 * tall / math.sqrt(max(1 - towards[2] ** 2 - angle**2, 1e-9)))
    for row in range(max(0, math.ceil(y - tall)), min(rows, math.floor(y + tall) + 1)):
        for unwrapped in range(math.ceil(x - wide), math.floor(x + wide) + 1):
            column = unwrapped - columns if unwrapped >= columns else unwrapped
            if distance - radius > surfaces[row, column, DEPTH]:
                continue
            offset = step(vector_at(canvas.rays, row, column, 0), towards, -1.0)
            inside = 1 - dot(offset, offset) / angle**2
            if (
                inside < (0.3 + LATTICE[row & 63, column & 63] if kind == LEAF and tall > 1.5 else 0.0)
                or inside < 0
            ):
                continue
            bulge = math.sqrt(inside)
            if distance - radius * bulge < surfaces[row, column, DEPTH]:
                surfaces[row, column, DEPTH], surfaces[row, column, KIND] = distance - radius * bulge, kind
                for axis in range(3):
                    surfaces[row, column, NORMAL + axis] = offset[axis] / angle - towards[axis] * bulge
                    surfaces[row, column, COLOUR + axis] = colour[axis]


@compiled
def _placed(copies: Table, i: int, x: float, y: float, z: float) -> Vector:
    cos, sin, size = copies[i, 3], copies[i, 4], copies[i, 5]
    return (
        copies[i, 0] + size * (cos * x - sin * y + copies[i, 6] * z),
        copies[i, 1] + size * (sin * x + cos * y + copies[i, 7] * z),
        copies[i, 2] + size * z,
    )


@compiled
def draw_copies(canvas: Canvas, rods: Table, copies: Table) -> None:
    """Draw a model at each row of `copies`: foot, cosine and sine of turn, size, lean in x and y, shade."""
    pixel_angle = math.pi / len(canvas.surfaces)
    for i in range(len(copies)):
        size, distance = copies[i, 5], math.hypot(copies[i, 0], copies[i, 1]) + 1
        # Far away, fewer and larger leaves cover the same area.
        coarseness = min(7.0, max(1.0, 0.007 * distance / (size * rods[-1, 6])))
        for j in range(len(rods)):
            start = _placed(copies, i, rods[j, 0], rods[j, 1], rods[j, 2])
            colour = step((0.0, 0.0, 0.0), (rods[j, 7], rods[j, 8], rods[j, 9]), copies[i, 8])
            radius = size * rods[j, 6]
            if rods[j, 2] == rods[j, 5] and rods[j, 0] == rods[j, 3]:
                _draw_ball(canvas, start, radius * coarseness, colour, LEAF)
                if (j - 60) * coarseness**2 > len(rods):
                    break
            elif radius > 1e-4 * distance:
                along = step(_placed(copies, i, rods[j, 3], rods[j, 4], rods[j, 5]), start, -1.0)
                spacing = max(0.5 * radius, 0.6 * pixel_angle * distance)
                balls = int(math.sqrt(dot(along, along)) / spacing) + 1
                # Balls that do not touch must be larger to cover as much as the rod.
                radius = max(radius, math.sqrt(0.64 * radius * spacing))
                for ball in range(balls):
                    _draw_ball(canvas, step(start, along, (ball + 0.5) / balls), radius, colour, ROD)
