"""What a scene is made of: solids, materials and lights, in metres and linear light, with Z up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Span = tuple[float, float]
Option = TypeVar("Option")

BOX, CYLINDER, ELLIPSOID, FOLIAGE = range(4)
PLAIN, TILES, PHOTO, FOLDS, FACADE = range(5)
PAVING, SOIL, WATER, PLANT, BUILDING, ROCK, WINDOW = range(7)  # What a surface is.
PATCH_COUNT, PATCH_SIZE = 4, 64


class Material(NamedTuple):
    """A surface. `cell` is the size of a tile, fold, photo or window bay."""

    colour: Vector
    pattern: int = PLAIN
    cell: Span = (1.0, 1.0)
    joint: float = 0.0  # Width of grout; on a facade, the share of a bay that is wall.
    joint_shade: float = 0.5  # Brightness of grout; on a facade, the share of lit windows.
    stagger: float = 0.0  # Shift from one row of tiles to the next, in tiles.
    variation: float = 0.0  # Contrast between tiles, or of a photo or folds.
    mottle: float = 0.02
    gloss: float = 0.0
    glow: float = 0.0
    patch: int = 0

    def row(self) -> tuple[float, ...]:
        return (*self.colour, self.pattern, *self.cell, *self[3:])


class Dice(Random):
    """A seeded generator with the draws that scenes need."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: Option) -> Option:
        return self.choice(options)

    def scale(self, low: float, high: float) -> float:
        return low * math.pow(high / low, self.random())

    def arrays(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(32))


@dataclass
class Scene:
    """Everything the renderer needs. Solids are added through a `Place`."""

    dice: Dice
    camera: Vector = (0.0, 0.0, 1.5)
    ambient: Vector = (1.0, 1.0, 1.0)  # On surfaces that face down, sideways and up.
    bounce_tint: Vector = (1.0, 1.0, 1.0)
    sun_direction: Vector = (0.0, 0.0, 1.0)
    sun_colour: Vector = (0.0, 0.0, 0.0)
    corner_darkness: float = 0.3
    corner_reach: float = 0.6
    haze_per_metre: float = 0.0
    backdrop: NDArray[np.float32] = field(default_factory=lambda: np.ones((2, 4, 3), np.float32))
    solids: list[tuple[float, ...]] = field(default_factory=list)
    surfaces: list[int] = field(default_factory=list)  # One for each solid.
    occluders: list[int] = field(default_factory=list)
    lights: list[Sequence[float]] = field(default_factory=list)
    materials: dict[Material, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Place:
    """A frame on the ground. At a wall, x runs along it and y points into the room."""

    scene: Scene
    x: float = 0.0
    y: float = 0.0
    turn: float = 0.0  # Radians, anticlockwise from above.
    surface: int = BUILDING

    def point(self, x: float, y: float) -> Span:
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def at(self, x: float, y: float = 0.0, turn: float = 0.0) -> "Place":
        return Place(self.scene, *self.point(x, y), self.turn + turn, self.surface)

    def of(self, surface: int) -> "Place":
        return replace(self, surface=surface)

    def add(
        self, x: Span, y: Span, z: Span, material: Material, shape: int = BOX, slope: float = 0.0
    ) -> None:
        """Add a solid that fills the spans, then raise its +y end by `slope` radians."""
        half = abs(x[1] - x[0]) / 2, abs(y[1] - y[0]) / 2, abs(z[1] - z[0]) / 2
        if min(half) < 1e-4:
            return
        scene = self.scene
        centre = (*self.point((x[0] + x[1]) / 2, (y[0] + y[1]) / 2), (z[0] + z[1]) / 2)
        angles = math.cos(self.turn), math.sin(self.turn), math.cos(slope), math.sin(slope)
        index = scene.materials.setdefault(material, len(scene.materials))
        scene.solids.append((*centre, *half, *angles, shape, index))
        scene.surfaces.append(self.surface)

    def bulk(self, x: Span, y: Span, z: Span, material: Material, slope: float = 0.0) -> None:
        """Add a box that is large enough to darken its surroundings."""
        first = len(self.scene.solids)
        self.add(x, y, z, material, BOX, slope)
        self.scene.occluders.extend(range(first, len(self.scene.solids)))

    def light(self, at: Vector, colour: Vector, radius: float, aim: Vector = (0.0, 0.0, 0.0)) -> None:
        """Add a soft light, of brightness `colour` within `radius`; a longer `aim` narrows it."""
        heading = Place(self.scene, turn=self.turn).point(aim[0], aim[1])
        self.scene.lights.append((*self.point(at[0], at[1]), at[2], *colour, radius, *heading, aim[2]))


def around(half: float, centre: float = 0.0) -> Span:
    return centre - half, centre + half


def scaled(colour: Vector, gain: float) -> Vector:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain
