"""Random materials, weighted by how often buildings have them."""

import colorsys

from panokit.scenes.scene import FOLDS, PATCH_COUNT, PHOTO, TILES, Dice, Material, Vector

WHITE = Material((0.85, 0.85, 0.84))
BLACK = Material((0.02, 0.02, 0.022))
STEEL = Material((0.3, 0.3, 0.31))
MIRROR = Material((0.3, 0.32, 0.32), gloss=0.9)


def neutral(dice: Dice, low: float, high: float, warmth: float = 0.15) -> Vector:
    value, tint = dice.uniform(low, high), dice.uniform(-0.2, 1) * warmth
    return value, value * (1 - 0.4 * tint), value * (1 - tint)


def any_colour(dice: Dice, saturation: float = 0.9, darkest: float = 0.04) -> Vector:
    hue = dice.pick(dice.random(), dice.uniform(0, 0.14))
    return colorsys.hsv_to_rgb(hue, saturation * dice.random(), dice.scale(darkest, 0.8))


def wood(dice: Dice) -> Material:
    colour = colorsys.hsv_to_rgb(dice.uniform(0.04, 0.085), dice.uniform(0.45, 0.9), dice.scale(0.08, 0.65))
    return Material(colour, mottle=0.2)


def planks(dice: Dice) -> Material:
    colour = wood(dice).colour if dice.chance(0.75) else neutral(dice, 0.15, 0.6, 0.3)
    cell = dice.uniform(0.8, 2.5), dice.uniform(0.06, 0.2)
    return Material(colour, TILES, cell, 0.003, 0.4, 0.37, dice.scale(0.1, 0.7), dice.uniform(0.1, 0.45))


def tiles(dice: Dice, smallest: float = 0.25, largest: float = 0.6) -> Material:
    size = dice.uniform(smallest, largest)
    colour = neutral(dice, 0.35, 0.85, 0.45) if dice.chance(0.8) else any_colour(dice, 0.6)
    cell, grout = (size * dice.pick(1, 1, 2), size), dice.uniform(0.004, 0.014)
    shade, stagger = dice.pick(0.3, 0.5, 0.6, 1.4), dice.pick(0, 0, 0.5)
    return Material(colour, TILES, cell, grout, shade, stagger, dice.scale(0.02, 0.3), dice.scale(0.03, 0.3))


def bricks(dice: Dice) -> Material:
    return Material(wood(dice).colour, TILES, (0.25, 0.085), 0.012, 1.7, 0.5, 0.5, 0.3)


def concrete(dice: Dice) -> Material:
    return Material(neutral(dice, 0.15, 0.55), mottle=dice.uniform(0.15, 0.6))


def photo(dice: Dice, colour: Vector, size: float, contrast: float) -> Material:
    return Material(colour, PHOTO, (size, size), variation=contrast, patch=dice.randrange(PATCH_COUNT))


def fabric(dice: Dice) -> Material:
    colour = dice.pick(any_colour(dice), neutral(dice, 0.05, 0.8, 0.3))
    return photo(dice, colour, dice.scale(0.3, 1.5), dice.pick(0.15, 0.3, 0.9))


def curtain(dice: Dice) -> Material:
    return Material(fabric(dice).colour, FOLDS, (0.07, 3.0), variation=0.9, glow=dice.pick(0, 0.5, 1.2))


def veneer(dice: Dice) -> Material:
    return dice.pick(WHITE, wood(dice), wood(dice), Material(neutral(dice, 0.03, 0.7)))


def paint(dice: Dice, plain: bool) -> Material:
    if dice.chance(0.9 if plain else 0.55):
        return Material(neutral(dice, 0.55, 0.85, dice.pick(0.05, 0.15, 0.4)), mottle=dice.scale(0.01, 0.06))
    painted = Material(any_colour(dice, 0.6, 0.25))
    paper = photo(dice, painted.colour, dice.scale(0.4, 3), 0.4)
    return dice.pick(painted, painted, painted, paper, bricks(dice), concrete(dice), planks(dice))


def flooring(dice: Dice) -> Material:
    carpet = Material(neutral(dice, 0.15, 0.65, 0.5), mottle=dice.uniform(0.08, 0.35))
    if dice.chance(0.3):
        return dice.pick(carpet, carpet, carpet, photo(dice, any_colour(dice, 0.7), dice.scale(0.5, 4), 0.7))
    pale = Material(neutral(dice, 0.6, 0.85), mottle=0.08)
    hard = dice.choices([planks(dice), tiles(dice), concrete(dice), pale], [5, 3, 1.3, 0.8])[0]
    return hard._replace(gloss=dice.scale(0.008, 0.07) if dice.chance(0.7) else 0.0)


def ceiling(dice: Dice, plain: bool) -> Material:
    if dice.chance(0.9 if plain else 0.68):
        return Material(neutral(dice, 0.7, 0.88, 0.08), mottle=dice.scale(0.01, 0.08))
    panels = Material(neutral(dice, 0.6, 0.85), TILES, (dice.pick(0.6, 1.2), 0.6), 0.025, variation=0.08)
    return dice.pick(panels, panels, planks(dice), concrete(dice), Material(neutral(dice, 0.04, 0.3)))


def lamp(colour: Vector) -> Material:
    return Material(colour, glow=6.0)
