"""From dice to a picture: the land, what grows on it, the sky and the light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.backdrops import Pictures, cut_patches
from panokit.scenes.geometry import FAR
from panokit.scenes.landscape.habitats import HABITAT_WEIGHTS, plantings, random_cover
from panokit.scenes.landscape.lighting import light_surfaces, light_water
from panokit.scenes.landscape.raster import CHANNELS, DEPTH, SHADOW_SIZE, Canvas, draw_copies, draw_land
from panokit.scenes.landscape.terrain import Terrain, random_terrain, survey
from panokit.scenes.landscape.weather import make_sky, random_weather
from panokit.scenes.renderer import METERING_WIDTH, develop, pixel_directions
from panokit.scenes.scene import Dice, Vector

DRAWING_WIDTH = 768  # At least; shrinking smooths the edges.
RINGS = np.concatenate([[1e-4], np.geomspace(0.3, 3e4, 190)])


class Landscape:
    """A random level landscape, drawn but not yet lit."""

    def __init__(self, dice: Dice, pictures: Pictures, width: int, real_skies: bool = True) -> None:
        habitat = dice.choices(list(HABITAT_WEIGHTS), list(HABITAT_WEIGHTS.values()))[0]
        self.terrain = random_terrain(dice, watery=habitat == "beach" or dice.chance(0.17))
        self.cover, self.weather = random_cover(dice, habitat), random_weather(dice)
        self.canvas = bare_land(self.terrain, self.weather.sun, dice.uniform(1.2, 2.2), width)
        for model, copies in plantings(dice, habitat, self.terrain, self.cover):
            copies[:, 2] -= self.canvas.eye_height
            draw_copies(self.canvas, model, copies)
        self.sky = make_sky(dice, self.weather, pictures if real_skies else (), self.canvas.rays)
        if habitat == "forest" and not self.cover.snowy:
            self.sky *= dice.scale(1, 3)  # Exposing for the shade burns out the sky.
        self.photo = cut_patches(dice, pictures)[0]

    def light(self) -> NDArray[np.float32]:
        light = self.sky.copy()
        light_surfaces(self.canvas, self.terrain, self.cover, self.weather, self.photo, light)
        light_water(self.canvas, self.cover, self.weather, light)
        return np.minimum(light, 4)


def render_landscape(dice: Dice, pictures: Pictures, width: int) -> NDArray[np.uint8]:
    """A random level landscape, (width // 2, width, 3)."""
    light = Landscape(dice, pictures, max(width, DRAWING_WIDTH)).light()
    light = np.roll(light, int(dice.random() * light.shape[1]), axis=1)
    return develop_outdoors(light, dice, width)


def develop_outdoors(light: NDArray[np.float32], dice: Dice, width: int) -> NDArray[np.uint8]:
    """Outdoors, cameras keep the sky from burning out and do not balance the green away."""
    light = light * max(1.0, 0.12 / float(light.mean()))  # Night takes a long exposure.
    meter = _shrunk(light, METERING_WIDTH)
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
