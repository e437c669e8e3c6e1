"""What even an empty room has: doors, windows, trim, sockets and lamps."""

import math
from dataclasses import dataclass

from panokit.scenes import materials
from panokit.scenes.materials import STEEL, WHITE
from panokit.scenes.scene import (
    BOX,
    CYLINDER,
    ELLIPSOID,
    TILES,
    Material,
    Place,
    Span,
    Vector,
    around,
    scaled,
)

WALL_THICKNESS = 0.12


@dataclass(frozen=True)
class Decor:
    """The choices that hold throughout one building."""

    height: float
    wall: Material
    trim: Material
    door: Material
    skirting: float
    crown: float
    dado: Material | None
    daylight: Vector
    lamplight: Vector | None


def solid_wall(wall: Place, span: Span, decor: Decor, top: float) -> None:
    """A piece of wall from the floor to `top`, with its skirting board."""
    wall.bulk(span, (-WALL_THICKNESS, 0), (0, top), decor.wall)
    wall.add((span[0] - 0.014, span[1] + 0.014), (0, 0.015), (0, decor.skirting), decor.trim)
    if decor.dado:
        wall.add(span, (0, 0.008), (0, min(top, 1.1)), decor.dado)


def casing(
    wall: Place, x: Span, z: Span, width: float, material: Material, depth: Span = (-0.13, 0.025)
) -> None:
    """The sides and head of a frame."""
    wall.add((x[0] - width, x[0] + 0.01), depth, z, material)
    wall.add((x[1] - 0.01, x[1] + width), depth, z, material)
    wall.add((x[0] - width, x[1] + width), depth, (z[1] - 0.01, z[1] + width), material)


def doorway(wall: Place, span: Span, decor: Decor, leads_on: bool) -> None:
    dice, width = wall.scene.dice, span[1] - span[0]
    top = min(2.03, decor.height - 0.15) if width < 1.9 else decor.height - dice.uniform(0.15, 0.45)
    wall.bulk(span, (-WALL_THICKNESS, 0), (top, decor.height), decor.wall)
    if width < 1.1 or dice.chance(0.6):
        casing(wall, span, (0, top), dice.uniform(0.05, 0.1), decor.trim)
    if not leads_on:
        leaves = math.ceil(width / 1.05)
        for leaf in range(leaves):
            _door_leaf(wall.at(span[0] + leaf * width / leaves, -0.03), width / leaves, top, decor)
        wall.add(span, (-0.11, -0.08), (0, top), materials.BLACK)
    elif width < 1.1 and dice.chance(0.7):
        hinge = wall.at(span[0] + 0.02, 0, dice.pick(1, -1) * dice.uniform(1.2, 2.0))
        _door_leaf(hinge, width, top, decor)


def _door_leaf(hinge: Place, width: float, top: float, decor: Decor) -> None:
    dice = hinge.scene.dice
    hinge.add((0.014, width - 0.014), around(0.02), (0.015, top - 0.016), decor.door)
    hinge.add((width - dice.pick(0.12, 0.19), width - 0.06), around(0.07), around(0.022, 0.97), STEEL)
    groove = decor.door._replace(colour=scaled(decor.door.colour, dice.uniform(0.6, 0.85)))
    for low, high in dice.pick((), ((0.22, 0.85), (1.05, top - 0.14))):
        hinge.add((0.12, width - 0.12), around(0.022), (low, high), groove)
        hinge.add((0.145, width - 0.145), around(0.025), (low + 0.025, high - 0.025), decor.door)


def window(wall: Place, span: Span, decor: Decor, furnished: bool) -> None:
    dice, (left, right) = wall.scene.dice, span
    sill = dice.uniform(0.6, 1.15) if dice.chance(0.8) else 0.06
    top = max(1.95, decor.height - dice.uniform(0.25, 0.6))
    solid_wall(wall, span, decor, sill)
    wall.bulk(span, (-WALL_THICKNESS, 0), (top, decor.height), decor.wall)
    casing(wall, span, (sill, top), dice.pick(0.005, 0.07), decor.trim)
    wall.add(
        (left - 0.08, right + 0.08), (-0.1, dice.uniform(0.03, 0.12)), (sill - 0.04, sill + 0.01), decor.trim
    )
    sash, panes = (
        dice.pick(WHITE, decor.trim, decor.trim, STEEL),
        round((right - left) / dice.uniform(0.5, 1.1)) or 1,
    )
    for bar in range(panes + 1):
        wall.add(around(0.035, left + (right - left) * bar / panes), (-0.1, -0.06), (sill, top), sash)
    for share in (0.02, 0.98, *dice.pick((), (0.5,), (0.72,), (0.33, 0.66))):
        wall.add(span, (-0.1, -0.062), around(0.025, sill + (top - sill) * share), sash)
    if dice.chance(0.45):
        blind = Material(WHITE.colour, TILES, (50.0, 0.06), 0.02, 0.5, glow=dice.scale(0.2, 2.5))
        wall.add(span, (-0.05, -0.03), (top - (top - sill) * dice.pick(1, 0.15, dice.random()), top), blind)
    if dice.chance(0.5 if furnished else 0.12):
        cloth, hem = materials.curtain(dice), dice.pick(0.04, 0.04, max(0.04, sill - 0.15))
        wall.add((left - 0.3, right + 0.3), (0.1, 0.13), (top + 0.1, top + 0.13), STEEL)
        for edge in span:
            wall.add(around(dice.uniform(0.15, 0.35), edge), (0.09, 0.16), (hem, top + 0.1), cloth)
    if sill > 0.7 and dice.chance(0.3):
        fins = Material(WHITE.colour, TILES, (0.06, 50.0), 0.02)
        wall.bulk((left + 0.1, right - 0.1), (0.03, 0.13), (0.14, sill - 0.12), fins)
    size = math.sqrt((right - left) * (top - sill))
    wall.light(((left + right) / 2, 0.1, (sill + top) / 2), decor.daylight, 0.8 * size, (0, 1.2, -0.4))


def wall_details(wall: Place, span: Span, decor: Decor) -> None:
    dice = wall.scene.dice
    for height, half, probability in ((0.33, 0.04, 0.7), (0.33, 0.04, 0.3), (1.2, 0.05, 0.4)):
        if dice.chance(probability):
            plate = Material(materials.neutral(dice, 0.45, 0.95))
            wall.add(around(half, dice.uniform(*span)), (0, 0.015), around(0.058, height), plate)
    if dice.chance(0.07):
        wall.add(around(0.17, sum(span) / 2), (0, 0.015), around(0.08, decor.height - 0.28), _grille())
    if dice.chance(0.05):
        wall.bulk(around(0.4, sum(span) / 2), (0, 0.2), around(0.14, decor.height - 0.3), WHITE)


def _grille() -> Material:
    return Material((0.7, 0.7, 0.7), TILES, (50.0, 0.04), 0.018, 0.25)


def ceiling_fittings(centre: Place, half_x: float, half_y: float, decor: Decor) -> None:
    dice, top = centre.scene.dice, decor.height
    bulb = materials.lamp(decor.lamplight) if decor.lamplight else Material((0.7, 0.68, 0.62))
    style = dice.pick("dome", "dome", "pendant", "fan", "recessed", "none")
    if half_x * half_y > 10 or decor.dado:
        style = dice.pick("recessed", "tubes")
    drop = {"dome": 0.2, "pendant": dice.uniform(0.25, 0.55), "fan": 0.38}.get(style, 0.0)
    if style == "dome":
        size = dice.uniform(0.12, 0.22)
        centre.add(
            around(size + 0.02), around(size + 0.02), (top - 0.03, top), dice.pick(STEEL, WHITE), CYLINDER
        )
        centre.add(around(size), around(size), around(0.12, top - 0.02), bulb, ELLIPSOID)
    elif drop:
        size, metal = dice.uniform(0.06, 0.2), dice.pick(STEEL, WHITE, materials.wood(dice))
        centre.add(around(0.012), around(0.012), (top - drop, top), metal)
        centre.add(around(0.07), around(0.07), (top - 0.05, top), metal, CYLINDER)
        centre.add(around(size), around(size), around(0.08, top - drop), bulb, dice.pick(CYLINDER, ELLIPSOID))
        for blade in range(5 if style == "fan" else 0):
            centre.at(0, 0, 0.4 + blade * math.tau / 5).add(
                (0.05, 0.62), around(0.06), around(0.006, top - 0.27), metal
            )
    elif style != "none":
        x, y = (
            (around(0.07), around(0.07))
            if style == "recessed"
            else (around(0.6), around(dice.pick(0.06, 0.3)))
        )
        for along in spread(half_x, 2.0):
            for across in spread(half_y, 2.0):
                centre.at(along, across).add(
                    x, y, (top - 0.02, top), bulb, CYLINDER if style == "recessed" else BOX
                )
    if decor.lamplight and style != "none":
        radius, aim = (1.0, 0.0) if drop else (max(1.0, math.sqrt(half_x * half_y)), -1.0)
        centre.light((0, 0, top - drop), scaled(decor.lamplight, dice.uniform(0.8, 2.2)), radius, (0, 0, aim))
    for half, depth, material, shape in ((0.07, 0.04, WHITE, CYLINDER), (0.15, 0.01, _grille(), BOX)):
        if dice.chance(0.4):
            spot = centre.at(dice.uniform(-0.8, 0.8) * half_x, dice.uniform(-0.8, 0.8) * half_y)
            spot.add(around(half), around(half), (top - depth, top), material, shape)


def spread(half: float, spacing: float) -> list[float]:
    """Up to five evenly spaced positions within +-half."""
    count = min(5, max(1, round(2 * half / spacing)))
    return [half * ((2 * i + 1) / count - 1) for i in range(count)]
