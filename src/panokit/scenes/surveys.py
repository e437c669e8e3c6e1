"""Outdoor scenes together with the truth about each pixel."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.backdrops import Pictures, cut_patches
from panokit.scenes.geometry import FAR, MATERIAL, Table, compiled, step, surface_at, trace
from panokit.scenes.landscape import raster
from panokit.scenes.landscape.drawing import Landscape, develop_outdoors
from panokit.scenes.renderer import expose, pixel_directions, set_stage
from panokit.scenes.scene import BUILDING, FACADE, PLANT, ROCK, SOIL, WATER, WINDOW, Dice
from panokit.scenes.shading import JOINT_SHADE, PATTERN, Stage, texture
from panokit.scenes.streets import build_street

LANDSCAPE_SURFACES = {raster.LAND: SOIL, raster.WATER: WATER, raster.ROD: PLANT, raster.LEAF: PLANT}
HILLS_FROM = 80  # metres
LENS_BLUR = 0.55  # pixels


class Survey(NamedTuple):
    """Maps of (width // 2, width)."""

    picture: NDArray[np.uint8]
    sky: NDArray[np.float32]  # Shares of each pixel.
    window: NDArray[np.float32]
    distance: NDArray[np.float32]  # Metres.
    surface: NDArray[np.uint8]


def survey_scene(kind: str, seed: int, width: int, textures: Pictures = ()) -> Survey:
    """A `street` or a `landscape`. A street's sky is a stand-in with a painted skyline: replace it."""
    dice = Dice(f"{kind} {seed}")
    light, distance, surface, window = (_street if kind == "street" else _landscape)(dice, textures, width)
    picture = develop_outdoors(light, dice, width)
    sky = (distance >= FAR).astype(np.float32)
    return Survey(_softened(picture), _softened(sky), _softened(window), distance, surface.astype(np.uint8))


def _softened(picture: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(picture, (3, 3), LENS_BLUR)


def _landscape(dice: Dice, textures: Pictures, width: int) -> tuple[np.ndarray, ...]:
    landscape = Landscape(dice, textures, width, real_skies=False)
    kinds, distance = (landscape.canvas.surfaces[..., index].copy() for index in (raster.KIND, raster.DEPTH))
    surface = np.select([kinds == kind for kind in LANDSCAPE_SURFACES], list(LANDSCAPE_SURFACES.values()))
    surface[(surface == PLANT) & (landscape.canvas.rays[..., 2] < -0.2)] = SOIL  # grass and pebbles
    surface[(surface == SOIL) & (distance > HILLS_FROM)] = ROCK
    return landscape.light(), distance, surface, np.zeros_like(distance)


def _street(dice: Dice, textures: Pictures, width: int) -> tuple[np.ndarray, ...]:
    scene = build_street(dice, (), night_odds=0)
    stage = set_stage(scene, cut_patches(dice, textures))
    light = expose(stage, 0.0, width)
    # With every window lit, a facade's glow is its glass.
    stage.materials[stage.materials[:, PATTERN] == FACADE, JOINT_SHADE] = np.inf
    found = np.empty((width // 2, width, 3), np.float32)
    _probe(stage._replace(pixel_angle=2 * np.pi / width), pixel_directions(width, width // 2), found)
    solids, distance, glass = found.transpose(2, 0, 1).copy()
    surface = np.array(scene.surfaces)[solids.astype(int)]
    window = np.where((surface == WINDOW) & (solids >= 0), 1, glass.clip(0, 1))
    return light, distance, np.where(surface == WINDOW, BUILDING, surface), window


@compiled
def _probe(stage: Stage, rays: Table, found: NDArray[np.float32]) -> None:
    """Fill each pixel with the solid that it sees, its distance and its glow."""
    for row in range(rays.shape[0]):
        for column in range(rays.shape[1]):
            ray = raster.vector_at(rays, row, column, 0)
            solid, distance = trace(stage.solids, stage.tree, stage.camera, ray)
            glow = 0.0
            if solid >= 0:
                _, face, u, v = surface_at(stage.solids, solid, step(stage.camera, ray, distance))
                material = int(stage.solids[solid, MATERIAL])
                glow = texture(stage, material, face, u, v, distance * stage.pixel_angle)[1]
            found[row, column] = float(solid), distance, glow
