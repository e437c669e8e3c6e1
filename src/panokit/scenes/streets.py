"""Street scenes. The road runs along x; each side is built in a frame whose y points away from it."""

import math

from panokit.scenes import backdrops, materials
from panokit.scenes.materials import BLACK, STEEL, WHITE
from panokit.scenes.scene import (
    BUILDING,
    CYLINDER,
    ELLIPSOID,
    FACADE,
    FOLIAGE,
    PAVING,
    PLANT,
    SOIL,
    WINDOW,
    Dice,
    Material,
    Place,
    Scene,
    around,
    scaled,
)

REACH = 70.0


def build_street(dice: Dice, pictures: backdrops.Pictures, night_odds: float = 0.15) -> Scene:
    scene = Scene(dice, corner_darkness=1.6, corner_reach=0.9, haze_per_metre=dice.scale(1e-4, 2e-3))
    night = _choose_weather(scene, pictures, night_odds)
    half = dice.uniform(2.5, 8)
    height = dice.pick(dice.uniform(1.2, 2.0), dice.uniform(1.8, 2.8), dice.uniform(1.6, 4.0))
    scene.camera = dice.uniform(-5, 5), dice.uniform(-1, 1) * (half - 2.2), height
    road = Place(scene, surface=PAVING)
    grass = Material((dice.uniform(0.07, 0.22), dice.uniform(0.13, 0.2), 0.04), mottle=0.9)
    land = dice.pick(grass, grass, materials.concrete(dice))
    road.of(SOIL if land is grass else PAVING).add(around(300), around(300), (-1, -0.01), land)
    asphalt = materials.photo(dice, materials.neutral(dice, 0.05, 0.22, 0.1), 9.0, dice.uniform(0, 0.25))
    surface = asphalt._replace(mottle=dice.uniform(0.1, 0.5)) if dice.chance(0.82) else _paving(dice)
    road.add(around(300), around(half), (-1, 0), surface)
    crossing = dice.uniform(-25, 25) if dice.chance(0.5) else 200.0
    road.add(around(4, crossing), around(300), (-1, -0.002), surface)
    if dice.chance(0.75):
        _markings(road, half, crossing)
    density = dice.pick(0.0, 0.6, 0.9, 1.0, 1.0)
    _roadside(road.at(0, half), crossing, density, night)
    _roadside(road.at(0, -half, math.pi), -crossing, dice.pick(density, density, dice.random()), night)
    return scene


def _choose_weather(scene: Scene, pictures: backdrops.Pictures, night_odds: float) -> bool:
    """Set the sky and its light, and say whether it is night."""
    dice = scene.dice
    weather = dice.choices(["sun", "overcast", "night"], [6, 2.7, 8.7 * night_odds])[0]
    scene.backdrop = backdrops.outdoor_view(dice, pictures, weather == "overcast")
    scene.ambient = 0.5, 0.9, 1.3
    if weather == "sun":
        scene.ambient = scaled(scene.ambient, dice.uniform(0.45, 0.9))
        scene.sun_direction = backdrops.sun_direction(dice, 12, 70)
        scene.sun_colour = scaled((1.0, 0.9, 0.75), dice.uniform(0.8, 2.2))
    elif weather == "overcast":
        scene.backdrop *= dice.scale(0.4, 1.3)
    else:
        scene.backdrop *= dice.scale(0.004, 0.08)
        scene.ambient, scene.haze_per_metre = scaled(scene.ambient, dice.uniform(0.06, 0.2)), 0.0
    return weather == "night"


def _paving(dice: Dice) -> Material:
    return materials.tiles(dice, 0.12, 0.9)._replace(
        colour=materials.neutral(dice, 0.18, 0.42, 0.3), mottle=0.3
    )


def _markings(road: Place, half: float, crossing: float) -> None:
    dice, film = road.scene.dice, (0, 0.003)
    paint = Material(dice.pick((0.7, 0.7, 0.68), (0.6, 0.6, 0.6), (0.7, 0.5, 0.08)), mottle=0.4)
    period = dice.uniform(4, 10)
    for y in (0,) if half < 5.5 else (-half / 3, half / 3):
        for dash in range(-6, 7):
            road.add(around(period / 4, dash * period), around(0.07, y), film, paint)
    for y in dice.pick((), (0.4 - half, half - 0.4)):
        road.add(around(200), around(0.06, y), film, paint)
    for stripe in range(int(2 * half) if dice.chance(0.5) else 0):
        road.add(around(1.5, crossing - 6), around(0.25, stripe + 0.5 - half), film, WHITE)


def _roadside(kerb: Place, crossing: float, density: float, night: bool) -> None:
    dice = kerb.scene.dice
    pavement, paving = dice.uniform(1.2, 5), _paving(dice)
    setback = pavement + dice.pick(0, 0, dice.uniform(1, 12))
    for span in ((-300, crossing - 4), (crossing + 4, 300)):
        kerb.add(span, (0, 0.16), (0, 0.13), materials.concrete(dice))
        kerb.add(span, (0.16, pavement), (0, 0.12), paving)
        if setback > pavement and dice.chance(0.5):
            fence = dice.pick(materials.bricks(dice), materials.concrete(dice), _leaves(dice))
            edge = kerb.of(PLANT if fence.mottle > 1 else BUILDING)
            edge.add(span, (pavement, pavement + 0.3), (0, dice.uniform(0.5, 1.8)), fence)
    kerb = kerb.of(BUILDING)
    x, storeys = -REACH, dice.pick(1, 2, 3, 4, 7)
    while x < REACH:
        width = dice.uniform(7, 22)
        if not x - 5 < crossing < x + width + 5 and dice.chance(density):
            _building(kerb.at(x, setback + dice.random()), width, storeys + dice.randrange(3), night)
        elif dice.chance(0.7):
            for _ in range(2):
                _tree(kerb.at(x + dice.uniform(0, width), setback + dice.uniform(2, 25)))
        x += width + dice.pick(0, 0, dice.uniform(1, 6))
    trees, cars = dice.pick(0, 0.15, 0.7), dice.pick(0, 0.25, 0.7)
    for slot in range(-6, 7):
        x = 6 * slot + dice.random()
        if abs(x - crossing) < 6:
            continue
        if dice.chance(cars):
            _car(kerb.at(x, -0.9, math.pi / 2))
        if slot % 4 == 1:
            _lamp_post(kerb.at(x, 0.4), night)
        elif dice.chance(trees):
            _tree(kerb.at(x, 0.9))
        elif dice.chance(0.3):
            dice.pick(_sign, _person)(kerb.at(x, dice.uniform(0.3, pavement)))


def _building(at: Place, width: float, storeys: int, night: bool) -> None:
    dice = at.scene.dice
    colour = dice.pick(materials.neutral(dice, 0.25, 0.8, 0.45), materials.any_colour(dice, 0.7, 0.25))
    bay, storey = dice.uniform(1.8, 3.4), dice.uniform(2.8, 3.5)
    facade = Material(colour, FACADE, (bay, storey), dice.uniform(0.1, 0.65), 0.25 * night, mottle=0.2)
    top, trim = storeys * storey + 0.3, Material(scaled(colour, dice.uniform(0.5, 1.2)), mottle=0.2)
    at.bulk((0, width), (0, 10), (0, top), facade)
    at.add((-0.05, width + 0.05), (-0.06, 10), (0, dice.uniform(0.4, 0.9)), materials.concrete(dice))
    at.add((-0.2, width + 0.2), (-0.35, 10.2), (top, top + 0.3), trim)
    if storeys > 1 and dice.chance(0.4):
        at.add((0.05, width - 0.05), around(3.5, 5), around(3.5, top), trim, slope=math.pi / 4)
    at.add(around(0.55, dice.uniform(1, width - 1)), (-0.09, 0), (0, 2.3), materials.wood(dice))
    if dice.chance(0.4):
        display = materials.photo(dice, (0.1, 0.1, 0.1), 3.0, 1.0)._replace(glow=8.0 * night)
        at.of(WINDOW).add((0.6, width - 0.6), (-0.07, 0), (0.5, 2.6), display)
        at.add((0.4, width - 0.4), (-dice.pick(0.15, 1.0), 0), (2.6, 3.1), materials.fabric(dice))
    for floor in range(1, min(storeys, 5) if dice.chance(0.35) else 0):
        at.add((0.2 * width, 0.8 * width), (-0.8, 0), (floor * storey, floor * storey + 0.9), trim)


def _leaves(dice: Dice) -> Material:
    return Material(scaled((dice.uniform(0.4, 1), 1.0, 0.25), dice.uniform(0.05, 0.17)), mottle=2.2)


def _tree(at: Place) -> None:
    at, dice = at.of(PLANT), at.scene.dice
    size, leaves = dice.uniform(1.3, 3.5), _leaves(dice)
    crown, trunk = 3.2 + 1.2 * size, around(0.07 * size)
    at.add(trunk, trunk, (0, crown), Material((0.09, 0.07, 0.05), mottle=0.6), CYLINDER)
    for _ in range(4):
        x, y, z = (dice.uniform(-0.6, 0.6) * size for _ in range(3))
        at.add(around(size, x), around(size, y), around(size, crown + z), leaves, FOLIAGE)


def _car(at: Place) -> None:
    dice = at.scene.dice
    body = Material(dice.pick(materials.any_colour(dice), materials.neutral(dice, 0.02, 0.8, 0)), gloss=0.04)
    roof, glass = dice.uniform(1.35, 1.8), BLACK._replace(gloss=0.08)
    at.bulk(around(0.85), around(2.1), (0.25, 0.8), body)
    at.add(around(0.86), around(2.15), (0.55, 1.05), body, ELLIPSOID)
    at.add(around(0.74), (-1.2, 0.7), (0.8, roof - 0.05), glass)
    at.add(around(0.76), (-1.2, 0.7), (roof - 0.05, roof), body)
    at.add(around(0.76), around(0.06, -0.2), (0.8, roof - 0.04), body)
    at.add(around(0.73), (0.5, 1.3), around(0.15, roof - 0.42), glass, slope=-0.7)
    for y in (-1.3, 1.3):
        axle = at.at(0, y, math.pi / 2)
        axle.add(around(0.32), around(0.32), around(0.87, 0.32), BLACK, CYLINDER, math.pi / 2)
        axle.add(around(0.19), around(0.19), around(0.88, 0.32), STEEL, CYLINDER, math.pi / 2)


def _lamp_post(at: Place, night: bool) -> None:
    top, colour = at.scene.dice.uniform(5, 8), (1.0, 0.75, at.scene.dice.uniform(0.3, 0.8))
    at.add(around(0.08), around(0.08), (0, top), STEEL, CYLINDER)
    at.add(around(0.04), (-1.5, 0), (top - 0.08, top), STEEL)
    at.add(
        around(0.18),
        (-1.9, -1.2),
        around(0.12, top - 0.1),
        materials.lamp(colour) if night else STEEL,
        ELLIPSOID,
    )
    if night:
        at.light((0, -1.5, top - 0.3), scaled(colour, 2.0), 3.5, (0, 0, -1))


def _sign(at: Place) -> None:
    at.add(around(0.035), around(0.035), (0, 2.9), STEEL)
    at.add((0.03, 0.06), around(0.3), (2.3, 2.9), Material(materials.any_colour(at.scene.dice, 1.0, 0.4)))


def _person(at: Place) -> None:
    dice = at.scene.dice
    for x in (-0.09, 0.09):
        at.add(around(0.08, x), around(0.08), (0, 1.0), BLACK, CYLINDER)
    at.add(around(0.26), around(0.17), (0.8, 1.62), materials.fabric(dice), ELLIPSOID)
    at.add(around(0.1), around(0.1), (1.58, 1.83), materials.wood(dice), ELLIPSOID)
