"""Furniture. Each piece stands with its back on y = 0 and fills x from 0 to `width`."""

import math
from collections.abc import Callable

from panokit.scenes import materials
from panokit.scenes.fittings import casing
from panokit.scenes.materials import BLACK, MIRROR, STEEL, WHITE, fabric, veneer
from panokit.scenes.scene import BOX, CYLINDER, ELLIPSOID, FOLIAGE, TILES, Material, Place, Span, around

Piece = Callable[[Place, float], None]


def _legs(at: Place, x: Span, y: Span, height: float, material: Material) -> None:
    for along in (x[0] + 0.04, x[1] - 0.04):
        for across in (y[0] + 0.04, y[1] - 0.04):
            at.add(around(0.022, along), around(0.022, across), (0, height), material)


def _clutter(at: Place, width: float, y: float, z: float) -> None:
    dice = at.scene.dice
    for _ in range(dice.randrange(4)):
        x, half = dice.uniform(0.1, 0.9) * width, dice.scale(0.03, 0.14)
        material, top = Material(materials.any_colour(dice)), z + dice.scale(0.06, 0.32)
        at.add(around(half, x), around(half, y), (z, top), material, dice.pick(BOX, CYLINDER, ELLIPSOID))


def _cupboards(at: Place, width: float, depth: float, z: Span, material: Material) -> None:
    at.bulk((0, width), (0, depth), z, material)
    doors = max(1, round(width / 0.55))
    for door in range(doors):
        x = door * width / doors
        at.add((x + 0.002, x + 0.012), (0, depth + 0.002), (z[0] + 0.01, z[1] - 0.01), STEEL)
        at.add(
            (x + 0.05, x + 0.07),
            (depth, depth + 0.03),
            around(0.06, min(max(1.1, z[0] + 0.12), z[1] - 0.15)),
            STEEL,
        )


def _counter(at: Place, width: float, material: Material) -> None:
    at.add((0.01, width - 0.01), (0, 0.52), (0, 0.1), BLACK)
    _cupboards(at, width, 0.58, (0.1, 0.87), material)
    worktop = Material(materials.neutral(at.scene.dice, 0.03, 0.8, 0.3), mottle=0.4, gloss=0.03)
    at.add((-0.02, width + 0.02), (0, 0.62), (0.87, 0.91), worktop)
    at.add(around(0.015, width / 2), (0.08, 0.11), (0.9, 1.15), STEEL)


def kitchen(at: Place, width: float) -> None:
    dice = at.scene.dice
    material, appliance = veneer(dice), dice.pick(WHITE, STEEL, BLACK)
    _counter(at, width, material)
    _cupboards(at, width, 0.33, (1.4, 2.15), material)
    at.add((0, width), (0, 0.012), (0.9, 1.4), materials.tiles(dice, 0.08, 0.15))
    at.bulk((-0.03, 0.65), (0, 0.68), (0.02, dice.pick(0.93, 1.78)), appliance)
    at.add((0.05, 0.57), (0.6, 0.69), (0.35, 0.7), dice.pick(BLACK, appliance))


def vanity(at: Place, width: float) -> None:
    _counter(at, width, veneer(at.scene.dice))
    at.add(around(0.24, width / 2), (0.14, 0.52), (0.9, 0.925), WHITE, CYLINDER)
    at.add((0.05, width - 0.05), (0, 0.02), (1.05, 1.9), MIRROR)
    at.add((0.2, width - 0.2), (0.04, 0.12), (1.98, 2.05), materials.lamp((1.0, 0.9, 0.75)))


def toilet(at: Place, width: float) -> None:
    at.bulk(around(0.21, width / 2), (0.02, 0.2), (0.35, 0.78), WHITE)
    at.add(around(0.12, width / 2), (0.1, 0.58), (0, 0.3), WHITE, CYLINDER)
    at.add(around(0.19, width / 2), (0.18, 0.7), (0.3, 0.42), WHITE, CYLINDER)


def bath(at: Place, width: float) -> None:
    at.bulk((0, width), (0.65, 0.75), (0, 0.52), WHITE)
    for x in ((0, 0.08), (width - 0.08, width)):
        at.add(x, (0, 0.65), (0, 0.52), WHITE)
    at.add((0, width), (0, 0.65), (0, 0.12), WHITE)
    at.add((0, width), (0, 0.02), (0, 2.0), materials.tiles(at.scene.dice, 0.1, 0.3))
    at.add((0, width), (0.7, 0.725), (1.95, 1.975), STEEL)
    at.add((0.3, 0.36), (0, 0.2), (1.88, 1.92), STEEL)


def sofa(at: Place, width: float) -> None:
    cloth = fabric(at.scene.dice)
    at.bulk((0, width), (0.05, 0.9), (0.07, 0.38), cloth)
    at.add((0, width), (0.06, 0.26), (0.3, 0.82), cloth, slope=0.12)
    for x in (0.08, width - 0.08):
        at.add(around(0.1, x), (0.05, 0.92), (0.07, 0.6), cloth)
    seats = max(1, round(width / 0.7))
    for seat in range(seats):
        span = seat * width / seats, (seat + 1) * width / seats
        at.add(span, (0.2, 0.95), (0.28, 0.5), cloth, ELLIPSOID)
        at.add(span, (0.15, 0.42), (0.4, 0.9), at.scene.dice.pick(cloth, fabric(at.scene.dice)), ELLIPSOID)


def bed(at: Place, width: float) -> None:
    dice = at.scene.dice
    at.add((0, width), (0, 0.08), (0, dice.uniform(0.9, 1.3)), veneer(dice))
    at.bulk((0.03, width - 0.03), (0.08, 2.0), (0.1, 0.52), WHITE)
    at.add((0, width), (dice.uniform(0.6, 1.4), 2.03), (0.2, 0.56), fabric(dice))
    for x in ((0.05, width / 2), (width / 2, width - 0.05)):
        at.add(x, (0.08, 0.55), (0.5, 0.72), WHITE, ELLIPSOID, slope=-0.4)


def chair(at: Place, material: Material) -> None:
    _legs(at, around(0.22), around(0.22), 0.43, material)
    at.add(around(0.22), around(0.22), (0.42, 0.47), material)
    at.add(around(0.22), (-0.25, -0.21), (0.47, 0.92), material, slope=0.1)


def table(at: Place, width: float) -> None:
    dice = at.scene.dice
    material, seat, height = veneer(dice), veneer(dice), dice.pick(0.42, 0.75, 0.75)
    at.bulk((0, width), (0.03, 0.8), (height - 0.04, height), material)
    _legs(at, (0, width), (0.03, 0.8), height - 0.04, material)
    _clutter(at, width, 0.4, height)
    for i in range(int(width / 0.65) if height > 0.5 else 0):
        chair(at.at(0.35 + 0.65 * i, dice.uniform(0.8, 1.0), dice.gauss(math.pi, 0.25)), seat)


def shelves(at: Place, width: float) -> None:
    dice = at.scene.dice
    material, rows = veneer(dice), dice.randint(3, 5)
    books = Material(materials.any_colour(dice), TILES, (0.05, 0.38), 0.006, variation=1.8)
    casing(at, (0.03, width - 0.03), (0, rows * 0.38), 0.03, material, (0, 0.32))
    for row in range(rows):
        z = row * 0.38 + 0.06
        at.add((0.02, width - 0.02), (0, 0.31), (z - 0.03, z), material)
        at.add((dice.uniform(0, 0.4) * width, dice.uniform(0.6, 1) * width), (0, 0.24), (z, z + 0.23), books)


def wardrobe(at: Place, width: float) -> None:
    _cupboards(at, width, 0.58, (0.02, at.scene.dice.uniform(1.8, 2.15)), veneer(at.scene.dice))


def sideboard(at: Place, width: float) -> None:
    dice = at.scene.dice
    top = dice.uniform(0.45, 0.95)
    _cupboards(at, width, 0.45, (0.06, top), veneer(dice))
    _clutter(at, width, 0.3, top)
    if dice.chance(0.5):
        at.add(around(0.4 * width, width / 2), (0.1, 0.14), (top + 0.08, top + 0.08 + 0.45 * width), BLACK)


def fireplace(at: Place, width: float) -> None:
    dice = at.scene.dice
    at.bulk((0, width), (0, 0.2), (0, 1.15), dice.pick(WHITE, materials.bricks(dice), materials.tiles(dice)))
    at.add((0.25 * width, 0.75 * width), (0, 0.21), (0.06, 0.75), BLACK)
    at.add((-0.06, width + 0.06), (0, 0.28), (1.15, 1.22), veneer(dice))


def stairs(at: Place, width: float) -> None:
    tread = veneer(at.scene.dice)
    for i in range(int(width / 0.26)):
        x, z = 0.26 * i, 0.18 * (i + 1)
        at.add((x, x + 0.26), (0, 0.9), (0, z - 0.03), WHITE)
        at.add((x - 0.02, x + 0.26), (0, 0.92), (z - 0.03, z), tread)
        at.add(around(0.015, x + 0.13), (0.85, 0.88), (z, z + 0.9), WHITE)
    handrail = at.at(width / 2, 0.865, -math.pi / 2)
    handrail.add(
        around(0.03),
        around(0.6 * width),
        around(0.03, 0.35 * width + 0.98),
        tread,
        slope=math.atan2(0.18, 0.26),
    )


def plant(at: Place, width: float) -> None:
    at.add(around(0.16, width / 2), around(0.16, 0.35), (0, 0.35), veneer(at.scene.dice), CYLINDER)
    leaves = Material((0.05, 0.12, 0.03), mottle=1.6)
    at.add((0, width), (0, 0.7), (0.25, at.scene.dice.uniform(0.9, 1.8)), leaves, FOLIAGE)


def floor_lamp(at: Place, width: float) -> None:
    at = at.at(width / 2, 0.3)
    at.add(around(0.14), around(0.14), (0, 0.03), STEEL, CYLINDER)
    at.add(around(0.014), around(0.014), (0, 1.4), STEEL)
    at.add(around(0.18), around(0.18), (1.35, 1.62), Material((1.0, 0.75, 0.45), glow=1.5), CYLINDER)
    at.light((0, 0, 1.6), (2.0, 1.4, 0.7), 0.5)


def picture(at: Place, width: float) -> None:
    dice = at.scene.dice
    x, z = dice.uniform(0.15, min(0.6, width / 2)), dice.uniform(0.18, 0.42)
    # Photos repeat by mirroring; at this size the copy at eye level is the right way up.
    art = materials.photo(dice, materials.neutral(dice, 0.15, 0.5), 0.62, 1.0)
    at.add(around(x, width / 2), (0, 0.03), around(z, 1.55), dice.pick(BLACK, veneer(dice)))
    at.add(around(x - 0.04, width / 2), (0, 0.032), around(z - 0.04, 1.55), art)


# Piece, least and greatest width, depth.
Catalogue = tuple[tuple[Piece, float, float, float], ...]
BATHROOM: Catalogue = ((vanity, 0.6, 1.5, 0.6), (toilet, 0.6, 0.7, 0.7), (bath, 1.3, 1.8, 0.75))
KITCHEN: Catalogue = ((kitchen, 1.2, 4.0, 0.7),)
BUILT_IN: Catalogue = ((fireplace, 1.2, 1.7, 0.3), (stairs, 2.2, 3.3, 0.9), (wardrobe, 0.9, 2.4, 0.6))
FREE_STANDING: Catalogue = ((table, 0.8, 2.0, 1.2), (table, 1.2, 2.0, 1.2), (sofa, 0.8, 2.3, 0.95))
LIVING: Catalogue = (
    *FREE_STANDING,
    *BUILT_IN,
    (sofa, 1.5, 2.5, 0.95),
    (bed, 1.0, 1.9, 2.05),
    (bed, 1.4, 1.9, 2.05),
    (shelves, 0.6, 1.8, 0.35),
    (sideboard, 0.5, 1.8, 0.5),
    (sideboard, 0.5, 1.8, 0.5),
    (plant, 0.5, 0.9, 0.7),
    (floor_lamp, 0.4, 0.5, 0.5),
)
