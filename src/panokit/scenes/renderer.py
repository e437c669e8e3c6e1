"""From a scene to pixels: rays, smoothed edges, then a camera's exposure and tone curve."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.geometry import LATTICE, Table, build_tree, compiled, half_extents, step, unit
from panokit.scenes.scene import Dice, Scene
from panokit.scenes.shading import Stage, radiance
from panokit.sphere.projections import panorama_directions

EDGE_CONTRAST = 0.08
METERING_WIDTH = 48
SUBPIXELS = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))

pixel_directions = lru_cache(maxsize=4)(panorama_directions)


def render(scene: Scene, patches: NDArray[np.float32], width: int) -> NDArray[np.uint8]:
    """The scene as a level panorama with a random heading, (width // 2, width, 3)."""
    stage, heading = set_stage(scene, patches), scene.dice.uniform(0, math.tau)
    # Metering on a copy of fixed size gives every width the same exposure.
    return develop(expose(stage, heading, width), expose(stage, heading, METERING_WIDTH), scene.dice)


def set_stage(scene: Scene, patches: NDArray[np.float32]) -> Stage:
    solids = np.array(scene.solids)
    centres, extents = solids[:, :3], half_extents(solids)
    # The bounds of a slanted box are too loose to darken corners with.
    occluders = [i for i in scene.occluders if abs(solids[i, 6] * solids[i, 7]) + abs(solids[i, 9]) < 0.05]
    return Stage(
        solids,
        build_tree(centres - extents, centres + extents),
        np.array([material.row() for material in scene.materials], np.float64),
        np.ascontiguousarray(np.hstack([centres, extents])[occluders].T, np.float32),
        np.array(scene.lights, np.float64).reshape(-1, 10),
        patches,
        np.ascontiguousarray(scene.backdrop, np.float32),
        scene.camera,
        scene.ambient,
        scene.bounce_tint,
        scene.sun_direction,
        scene.sun_colour,
        scene.corner_darkness,
        scene.corner_reach,
        scene.haze_per_metre,
        pixel_angle=0.0,
    )


def expose(stage: Stage, heading: float, width: int) -> NDArray[np.float32]:
    stage = stage._replace(pixel_angle=math.tau / width)
    directions = pixel_directions(width, width // 2)
    light = np.zeros(directions.shape, np.float32)
    _cast_rays(stage, directions, heading, np.ones(light.shape[:2], np.bool_), np.zeros((1, 2)), light)
    if width > METERING_WIDTH:
        tone = np.log(light[..., 1] + 0.03)
        bend = np.abs(cv2.Laplacian(tone, cv2.CV_32F))
        _cast_rays(stage, directions, heading, bend > EDGE_CONTRAST, np.array(SUBPIXELS), light)
    return light


@compiled
def _cast_rays(
    stage: Stage,
    directions: Table,
    heading: float,
    wanted: NDArray[np.bool_],
    offsets: Table,
    light: NDArray[np.float32],
) -> None:
    """Fill the wanted pixels of `light` with the mean of rays at `offsets` pixels east and north."""
    cos, sin = math.cos(heading), math.sin(heading)
    for row in range(light.shape[0]):
        for column in range(light.shape[1]):
            if not wanted[row, column]:
                continue
            x, y, z = directions[row, column, 0], directions[row, column, 1], directions[row, column, 2]
            x, y, level = cos * x - sin * y, sin * x + cos * y, math.sqrt(1 - z * z)
            east, north = (y, -x, 0.0), (-z * x / level, -z * y / level, level)
            total = (0.0, 0.0, 0.0)
            for k in range(len(offsets)):
                ray = step((x, y, z), east, offsets[k, 0] * stage.pixel_angle)
                ray = unit(step(ray, north, offsets[k, 1] * stage.pixel_angle))
                jitter = (0.0, 0.0, 2 * offsets[k, 1] + LATTICE[row & 63, column & 63] / 2)
                total = step(total, radiance(stage, ray, jitter), 1 / len(offsets))
            for channel in range(3):
                light[row, column, channel] = total[channel]


def develop(light: NDArray[np.float32], meter: NDArray[np.float32], dice: Dice) -> NDArray[np.uint8]:
    typical = np.exp(np.log(meter[3:-3] + 1e-3).mean(axis=(0, 1)))
    warmth, green = dice.gauss(0.03, 0.08), dice.gauss(0, 0.015)
    balance = (typical.mean() / typical) ** dice.uniform(0, 0.5) * np.exp([warmth, green, -warmth])
    gain = balance * dice.uniform(0.22, 0.8) / max(float(typical.mean()), 0.3)
    light = light * gain.astype(np.float32)
    glare = cv2.GaussianBlur(np.minimum(light, 6), (0, 0), light.shape[1] / 200)
    light += dice.uniform(0, 0.12) * (glare.astype(np.float32) - light) + dice.scale(0.0005, 0.015)
    tone = (1 - np.exp(-np.maximum(light, 0))) ** dice.uniform(0.42, 0.58)
    tone += dice.uniform(0, 0.8) * tone * (1 - tone) * (2 * tone - 1.2)  # An S-curve, for contrast.
    return np.asarray(tone * 255 + 0.5, np.uint8)
