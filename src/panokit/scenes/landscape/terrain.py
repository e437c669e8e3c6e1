"""The shape of the land: slopes, hills and shores around a viewer who stands at x = y = 0."""

import math
from typing import NamedTuple

from panokit.scenes.geometry import Table, compiled, noise
from panokit.scenes.scene import Dice, Span

NO_WATER = -1e5


class Terrain(NamedTuple):
    """Lengths are in metres. Water, if any, lies in a band across y."""

    offset: Span  # Where in the noise this landscape lies.
    gradient: Span
    slope_reach: float  # The slope levels out over this distance.
    valley: float  # Steepness of the sides; negative for a ridge.
    roughness: float
    hill_distance: float
    hill_steepness: float
    hill_cover: float
    water_level: float
    shores: Span
    path: Span  # Position across y and half width.


def random_terrain(dice: Dice, watery: bool) -> Terrain:
    steep = not watery and dice.chance(0.25)
    slope = math.tan(math.radians(dice.uniform(3, 16) if steep else dice.gauss(0, 1.8)))
    downhill, shore = dice.uniform(0, math.tau), dice.scale(1.5, 25)
    return Terrain(
        offset=(dice.uniform(0, 5e4), dice.uniform(0, 5e4)),
        gradient=(slope * math.cos(downhill), slope * math.sin(downhill)),
        slope_reach=dice.scale(15, 400),
        valley=dice.uniform(-0.3, 0.45) if not watery and dice.chance(0.25) else 0.0,
        roughness=dice.scale(0.03, 0.2) if steep else dice.scale(0.006, 0.07),
        hill_distance=dice.scale(100, 4000),
        hill_steepness=dice.pick(dice.uniform(0, 0.1), dice.scale(0.08, 0.5), dice.uniform(0.2, 0.9)),
        hill_cover=dice.uniform(0, 0.55),
        water_level=-dice.scale(0.3, 3) if watery else NO_WATER,
        shores=(shore, shore + dice.pick(1e6, dice.scale(6, 60), dice.scale(60, 1500))),
        path=(dice.gauss(0, 1.2), dice.scale(0.4, 2.5) if dice.chance(0.4) else -9.0),
    )


@compiled
def ramp(value: float) -> float:
    """A smooth rise from 0 to 1 over the unit interval."""
    value = min(max(value, 0.0), 1.0)
    return value * value * (3 - 2 * value)


@compiled
def fractal(u: float, v: float, octaves: int, persistence: float) -> float:
    total, weight = 0.0, 1.0
    for _ in range(octaves):
        total += weight * noise(u, v)
        u, v, weight = 1.9 * u + 1.2 * v + 7, 1.9 * v - 1.2 * u, weight * persistence
    return total


@compiled
def height_at(terrain: Terrain, x: float, y: float) -> float:
    """The height of the land, or of the bed where it lies under water."""
    (u, v), distance = terrain.offset, math.sqrt(x * x + y * y)
    height = terrain.gradient[0] * x + terrain.gradient[1] * y + terrain.valley * y * y / (abs(y) + 6)
    height /= 1 + distance / terrain.slope_reach
    height += 14 * terrain.roughness * fractal(u + x / 22, v + y / 22, 4, 0.45) * distance / (distance + 8)
    size = terrain.hill_distance
    if distance > 0.3 * size:
        hills = max(0.0, terrain.hill_cover + fractal(v + 0.6 * x / size, u + 0.6 * y / size, 6, 0.44))
        height += 1.5 * size * terrain.hill_steepness * hills * ramp(distance / size - 0.3)
    if terrain.water_level > NO_WATER:
        near, far = terrain.shores
        across = y + 0.5 * distance * noise(u + x / (8 * near + 20), v)
        wet = ramp(across / near - 0.3) * ramp(3 * (far - across) / far + 0.5)
        height += (1.5 * terrain.water_level - height) * wet
    return height


@compiled
def path_cover(terrain: Terrain, x: float, y: float) -> float:
    centre, half_width = terrain.path
    bend = 0.5 * x * noise(terrain.offset[0] + x / 40, terrain.offset[1])
    return ramp(2 * (half_width - abs(y - centre - bend)) + fractal(x, y, 2, 0.7) + 0.5)


@compiled
def survey(terrain: Terrain, rings: Table, heights: Table) -> None:
    """Fill `heights`, (panorama columns, rings), with the land's height at each distance."""
    for column in range(len(heights)):
        longitude = ((column + 0.5) / len(heights) - 0.5) * math.tau
        east, north = math.sin(longitude), math.cos(longitude)
        for ring in range(len(rings)):
            heights[column, ring] = height_at(terrain, east * rings[ring], north * rings[ring])
