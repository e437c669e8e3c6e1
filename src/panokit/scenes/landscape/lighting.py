"""From surfaces to light: ground cover, sun and shade, haze, and reflections in water."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panokit.scenes.geometry import LATTICE, compiled, dot, noise, step, unit
from panokit.scenes.landscape.raster import (
    COLOUR,
    DEPTH,
    KIND,
    LAND,
    LEAF,
    NORMAL,
    SKY,
    WATER,
    Canvas,
    shadow_cell,
    vector_at,
)
from panokit.scenes.landscape.terrain import Terrain, fractal, path_cover, ramp
from panokit.scenes.landscape.weather import Weather, mix
from panokit.scenes.scene import PATCH_SIZE, Vector
from panokit.scenes.shading import sample

SNOW = (0.75, 0.8, 0.88)


class Cover(NamedTuple):
    """What the land and the water look like."""

    ground: Vector
    patches: Vector
    path: Vector
    hills: Vector
    water: Vector
    patch_size: float
    patch_share: float
    grain: float
    bumpiness: float
    photo_share: float
    waves: float
    snowy: bool


@compiled
def _land(
    terrain: Terrain, cover: Cover, photo: NDArray[np.float32], point: Vector, depth: float
) -> tuple[Vector, float]:
    """The albedo of the ground, and how far small bumps turn it towards the light."""
    x, y = point[0] + terrain.offset[0], point[1] + terrain.offset[1]
    patches = fractal(x / cover.patch_size, y / cover.patch_size, 4, 0.7) / (1 + depth / 150)
    # Grass and stones stand up, so distant ground has detail that a flat texture would lose.
    grain = fractal(3 * x, 3 * y, 5, 1.0) if depth < 12 else fractal(x, y + 2 * point[2], 2, 0.9)
    colour = mix(cover.ground, cover.patches, ramp(3 * (patches + cover.patch_share) + 0.7 * grain))
    path = path_cover(terrain, point[0], point[1]) if depth < 80 else 0.0
    colour = mix(colour, cover.path, path)
    if depth > 40:
        relief = fractal(3 * x / terrain.hill_distance, 3 * y / terrain.hill_distance, 5, 0.8)
        colour = mix(colour, cover.hills, ramp(depth / 150 - 0.3) * ramp(0.7 + 2 * relief))
    last = PATCH_SIZE - 1
    cut = sample(photo, abs((x / 4 + patches) % 2 - 1) * last, abs((y / 4 - patches) % 2 - 1) * last)
    gain = math.exp(cover.grain * grain * (1 - 0.6 * path)) * (1 + cover.photo_share * (min(cut[1], 2.5) - 1))
    bump = noise(2.3 * x, 1.1 * y) - noise(2.3 * x + 0.4, 1.1 * y + 0.3) + 0.5 * grain
    return step((0.0, 0.0, 0.0), colour, gain), cover.bumpiness * bump / (1 + depth / 40)


@compiled
def light_surfaces(
    canvas: Canvas,
    terrain: Terrain,
    cover: Cover,
    weather: Weather,
    photo: NDArray[np.float32],
    light: NDArray[np.float32],
) -> None:
    """Paint land and plants over the sky in `light`."""
    surfaces = canvas.surfaces
    for row in range(light.shape[0]):
        for column in range(light.shape[1]):
            kind, depth = surfaces[row, column, KIND], float(surfaces[row, column, DEPTH])
            if kind in (SKY, WATER):
                continue
            point = step((0.0, 0.0, 0.0), vector_at(canvas.rays, row, column, 0), depth)
            normal, albedo = (
                vector_at(surfaces, row, column, NORMAL),
                vector_at(surfaces, row, column, COLOUR),
            )
            if kind == LAND:
                albedo, bump = _land(terrain, cover, photo, point, depth)
                normal = unit(step(normal, (weather.sun[0], weather.sun[1], -0.5), bump))
            else:
                bump = fractal(9 * (point[0] + point[1]), 5 * point[2] + 3 * point[1], 2, 0.8)
                albedo = step(albedo, albedo, 0.9 * bump)
                if cover.snowy and normal[2] + bump > (0.3 if kind == LEAF else 0.6):
                    albedo = SNOW
            facing = dot(normal, weather.sun)
            facing = 0.45 + 0.35 * facing if kind == LEAF else max(facing, 0.0)  # Leaves let light through.
            ambient = 0.65 + 0.35 * normal[2] + 0.3 * bump
            i, j = shadow_cell(canvas, point, 0.2 * LATTICE[row & 63, column & 63])
            if canvas.shadows[i, j] > point[2] + (0.08 if kind == LAND else 0.5):
                facing, ambient = 0.08 * facing, (0.88 if weather.sunlight[0] else 1.0) * ambient
            lit = step(step((0.0, 0.0, 0.0), weather.skylight, ambient), weather.sunlight, facing)
            haze = 1 - 1 / (1 + depth * weather.haze_per_metre)
            for channel in range(3):
                air = 0.55 * weather.horizon[channel] + 0.3 * weather.zenith[channel]
                light[row, column, channel] = albedo[channel] * lit[channel] * (1 - haze) + air * haze


@compiled
def light_water(canvas: Canvas, cover: Cover, weather: Weather, light: NDArray[np.float32]) -> None:
    """Mirror into the water what stands beyond it in the same column."""
    rows, surfaces = light.shape[0], canvas.surfaces
    for row in range(rows // 2, rows):
        for column in range(light.shape[1]):
            if surfaces[row, column, KIND] != WATER:
                continue
            ray, depth = vector_at(canvas.rays, row, column, 0), float(surfaces[row, column, DEPTH])
            x, y, z = step((0.0, 0.0, 0.0), ray, depth)
            ripple = cover.waves * fractal(0.4 * x, 1.2 * y, 4, 0.8)
            climb, source = -ray[2] / math.sqrt(1 - ray[2] ** 2), rows - 1 - row
            for above in range(row - 1, source, -2):
                if surfaces[above, column, KIND] not in (SKY, WATER):
                    up, far = canvas.rays[above, column, 2], surfaces[above, column, DEPTH]
                    beyond = far * math.sqrt(1 - up * up) - math.hypot(x, y)
                    if beyond > 0 and far * up > z + climb * beyond:
                        source = above
                        break
            source = max(0, source - int(rows * abs(0.06 * ripple + 0.05 * cover.waves)))
            mirrored = min(0.9, max(0.0, 0.06 + (0.8 - 0.5 * cover.waves) * (1 + ray[2]) ** 4 + 0.1 * ripple))
            for channel in range(3):
                body = cover.water[channel] * weather.skylight[channel] * (1 + 0.5 * ripple)
                light[row, column, channel] = body + mirrored * (light[source, column, channel] - body)
