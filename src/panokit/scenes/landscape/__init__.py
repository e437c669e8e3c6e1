"""Forests, fields, deserts and shores, where the ground and the skyline are not a reliable level.

A forest has too many leaves to cast rays at, so landscapes are rasterised.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..backdrops import Pictures, cut_patches
from ..geometry import FAR
from ..renderer import METERING_WIDTH, develop, pixel_directions
from ..scene import Dice, Vector
from .habitats import HABITAT_WEIGHTS, plantings, random_cover
from .lighting import light_surfaces, light_water
from .raster import CHANNELS, DEPTH, SHADOW_SIZE, Canvas, draw_copies, draw_land
from .terrain import Terrain, random_terrain, survey
from .weather import make_sky, random_weather

DRAWING_WIDTH = 768  # At least; shrinking smooths the edges.
RINGS = np.concatenate([[1e-4], np.geomspace(0.3, 3e4, 190)])


def render_landscape(dice: Dice, pictures: Pictures, width: int) -> NDArray[np.uint8]:
    """A random level landscape, (width // 2, width, 3)."""
    habitat = dice.choices(list(HABITAT_WEIGHTS), list(HABITAT_WEIGHTS.values()))[0]
    terrain = random_terrain(dice, watery=habitat == "beach" or dice.chance(0.17))
    cover, weather = random_cover(dice, habitat), random_weather(dice)
    canvas = bare_land(terrain, weather.sun, dice.uniform(1.2, 2.2), max(width, DRAWING_WIDTH))
    for model, copies in plantings(dice, habitat, terrain, cover):
        copies[:, 2] -= canvas.eye_height
        draw_copies(canvas, model, copies)
    light = make_sky(dice, weather, pictures, canvas.rays)
    if habitat == "forest" and not cover.snowy:
        light *= dice.scale(1, 3)  # Exposing for the shade burns out the sky.
    light_surfaces(canvas, terrain, cover, weather, cut_patches(dice, pictures)[0], light)
    light_water(canvas, cover, weather, light)
    light = np.roll(np.minimum(light, 4), int(dice.random() * light.shape[1]), axis=1)
    light *= max(1.0, 0.12 / float(light.mean()))  # Night takes a long exposure.
    meter = _shrunk(light, METERING_WIDTH)
    # Outdoors, cameras keep the sky from burning out and do not balance the green away.
    meter = 0.4 * meter + dice.uniform(0.7, 1.4) * meter.mean(axis=2, keepdims=True)
    return develop(_shrunk(light, width), meter, dice)


def bare_land(terrain: Terrain, sun: Vector, eye_height: float, width: int) -> Canvas:
    """A canvas with only land and water on it."""
    surfaces = np.zeros((width // 2, width, CHANNELS), np.float32)
    surfaces[..., DEPTH] = FAR
    shadows = np.full((SHADOW_SIZE, SHADOW_SIZE), -FAR, np.float32)
    canvas = Canvas(pixel_directions(width, width // 2), surfaces, shadows, sun, eye_height)
    heights = np.empty((width, len(RINGS)))
    survey(terrain, RINGS, heights)
    draw_land(canvas, RINGS, heights - eye_height, terrain.water_level - eye_height)
    return canvas


def _shrunk(light: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(light, (width, width // 2), interpolation=cv2.INTER_AREA), np.float32)
