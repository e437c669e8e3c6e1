"""What grows and lies where: the colours of each kind of country, and its plants, rocks and fences."""

import math
from collections.abc import Iterator

import numpy as np

from panokit.scenes import materials
from panokit.scenes.geometry import Table, noise
from panokit.scenes.landscape import models
from panokit.scenes.landscape.lighting import SNOW, Cover
from panokit.scenes.landscape.terrain import Terrain, height_at, path_cover
from panokit.scenes.landscape.weather import mix
from panokit.scenes.scene import Dice, Span, Vector, scaled

HABITAT_WEIGHTS = {"forest": 3.8, "park": 2.2, "field": 1.8, "desert": 1.3, "beach": 0.9}

Planting = tuple[Table, Table]  # A model and the rows that place its copies.


def _green(dice: Dice) -> Vector:
    return scaled((dice.uniform(0.45, 0.95), 1.0, dice.uniform(0.15, 0.5)), dice.scale(0.06, 0.2))


def random_cover(dice: Dice, habitat: str) -> Cover:
    soil = scaled((1.0, dice.uniform(0.6, 0.85), dice.uniform(0.35, 0.6)), dice.scale(0.07, 0.28))
    sand, straw = materials.neutral(dice, 0.12, 0.45, 0.7), mix(_green(dice), (0.3, 0.23, 0.1), dice.random())
    ground, patches = {
        "forest": (dice.pick(soil, soil, _green(dice)), dice.pick(soil, straw, _green(dice))),
        "desert": (sand, dice.pick(soil, straw, scaled(sand, 0.6))),
        "beach": (sand, scaled(sand, 0.7)),
    }.get(habitat, (dice.pick(straw, _green(dice)), dice.pick(soil, straw, _green(dice))))
    cover = Cover(
        ground=ground,
        patches=patches,
        path=dice.pick(soil, sand, materials.neutral(dice, 0.08, 0.3)),
        hills=scaled(patches if habitat == "desert" else _green(dice), dice.uniform(0.25, 0.8)),
        water=scaled(dice.pick((0.2, 0.7, 1.0), (0.3, 1.0, 0.9), (0.8, 0.8, 0.4)), dice.scale(0.02, 0.14)),
        patch_size=dice.scale(1.5, 20),
        patch_share=dice.uniform(-0.15, 0.3),
        grain=dice.uniform(0.1, 0.4) if habitat == "beach" else dice.uniform(0.3, 1.1),
        bumpiness=dice.scale(0.08, 0.6),
        photo_share=dice.pick(0.0, dice.uniform(0, 0.5)),
        waves=dice.scale(0.3 if habitat == "beach" else 0.03, 1),
        snowy=dice.chance(0.17),
    )
    if not cover.snowy:
        return cover
    return cover._replace(
        ground=SNOW,
        patches=dice.pick(soil, scaled(SNOW, 0.85), scaled(SNOW, 0.85)),
        patch_share=dice.uniform(-0.4, -0.05),
        path=scaled(SNOW, dice.uniform(0.55, 0.9)),
        hills=scaled(SNOW, dice.scale(0.05, 0.9)),
        grain=dice.uniform(0.03, 0.2),
        photo_share=0.3 * cover.photo_share,
    )


def plantings(dice: Dice, habitat: str, terrain: Terrain, cover: Cover) -> Iterator[Planting]:
    def scatter(model: Table, count: float, distances: Span, sizes: Span, lean: float = 0.04) -> Planting:
        return model, _scatter(dice, terrain, int(count), distances, sizes, lean)

    barren, forest = habitat in ("desert", "beach"), habitat == "forest"
    autumn, bare = dice.chance(0.15), cover.snowy or dice.chance(0.15)
    nearest = (
        dice.scale(1.8, 6) if forest else dice.scale(4, 14) if habitat == "park" else dice.scale(15, 100)
    )
    trees = dice.scale(20, 80) if forest else dice.scale(3, 22)
    conifers, lean = dice.pick(0, 0, 0.4, 1), dice.scale(0.015, 0.08)
    for _ in range(0 if dice.chance(0.75 if barren else 0.3 * (habitat == "field")) else 3):
        bark = materials.neutral(dice, 0.03, dice.pick(0.08, 0.16, 0.35), 0.5)
        foliage = (0.2, dice.uniform(0.09, 0.18), 0.03) if autumn else _green(dice)
        tree = (
            models.conifer(dice, bark, scaled(_green(dice), 0.5), forest)
            if dice.chance(conifers)
            else models.broadleaf(dice, bark, None if bare else scaled(foliage, 1 + 0.6 * forest), forest)
        )
        yield scatter(tree, trees, (nearest, nearest + 40), (0.45, 1.25), lean)
        if forest:
            yield scatter(tree, dice.uniform(1, 7), (nearest, nearest + 7), (0.7, 1.2), lean)
            yield scatter(tree, dice.scale(2, 50), (nearest + 1, 25), (0.2, 0.5), 2 * lean)
        tree_line = nearest + (30 if forest else dice.scale(15, 120))
        yield scatter(tree, dice.uniform(80 * forest, 160), (tree_line, 1.8 * tree_line), (0.6, 1.4), lean)
    shrubs = scaled(cover.patches, 0.3) if bare else mix(_green(dice), cover.patches, 0.5 * dice.random())
    shrub = models.bush(dice, shrubs)
    if dice.chance(0.4 if barren or bare else 0.75):
        yield scatter(shrub, dice.scale(10, 200), (dice.scale(2.5, 12), 35), (0.4, 2.2 if forest else 1.3))
    if not barren and dice.chance(0.85 if forest else 0.55):
        yield scatter(shrub, 250, (nearest + 35, 2 * nearest + 70), (2, 5.5))
    if dice.chance(0.7 if barren else 0.2):
        stone = models.rock(dice, mix(cover.patches, materials.neutral(dice, 0.08, 0.3), dice.random()))
        yield scatter(stone, dice.scale(20, 400), (2, 40), (0.15, dice.uniform(0.6, 3)), 0.4)
    if dice.chance(0.15 if barren or cover.snowy else 0.65):
        blades = models.grass(dice, (0.2, 0.15, 0.08) if cover.snowy else scaled(cover.patches, 1.3))
        yield scatter(blades, dice.scale(40, 100 if cover.snowy else 600), (0.5, 12), (0.6, 1.4), 0.1)
    if dice.chance(0.1 if cover.snowy else 0.7):
        yield scatter(models.litter(dice, cover.ground), dice.scale(30, 500), (0, 8), (0.7, 1.6))
    for length in (dice.uniform(1.5, 3.5), dice.uniform(20, 40)):
        if dice.chance(0.08 if forest else 0.22):
            panel = models.fence_panel(dice, materials.neutral(dice, 0.04, 0.4, 0.4), length)
            y = dice.pick(-1, 1) * dice.scale(2, 12)
            feet = [(length * (k + 0.4), y) for k in range(-15, 15)]
            yield panel, _copies(dice, terrain, feet, (1, 1), 0.02, turn=0)


def _scatter(dice: Dice, terrain: Terrain, count: int, distances: Span, sizes: Span, lean: float) -> Table:
    """Copies in loose groups, off the path."""
    feet, (near, far), groups = [], distances, dice.uniform(0, 64)
    for _ in range(count):
        distance, angle = near + (far - near) * dice.random() ** 0.85, dice.uniform(0, math.tau)
        x, y = distance * math.cos(angle), distance * math.sin(angle)
        if (
            noise(groups + 3 * x / far, 3 * y / far) > dice.uniform(-0.5, 0)
            and path_cover(terrain, x, y) < 0.3
        ):
            feet.append((x, y))
    return _copies(dice, terrain, feet, sizes, lean, math.tau)


def _copies(dice: Dice, terrain: Terrain, feet: list[Span], sizes: Span, lean: float, turn: float) -> Table:
    """Rows for `draw_copies`, without those that would stand in water."""
    random, count = dice.arrays(), len(feet)
    points = np.array([(x, y, height_at(terrain, x, y)) for x, y in feet]).reshape(-1, 3)
    turns, size = (
        random.uniform(0, turn, count),
        np.exp(random.uniform(np.log(sizes[0]), np.log(sizes[1]), count)),
    )
    leans, shades = random.normal(0, lean, (count, 2)), random.lognormal(0, 0.25, count)
    copies = np.column_stack([points, np.cos(turns), np.sin(turns), size, leans, shades])
    return copies[points[:, 2] > terrain.water_level]
