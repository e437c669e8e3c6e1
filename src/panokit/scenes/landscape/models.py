"""Trees, bushes, grass, rocks and posts as tables of rods.

A rod is a row: start, end, radius, colour. A leaf is a rod of no length; leaves come last, in random order.
"""

import math

import numpy as np

from panokit.scenes.geometry import Table
from panokit.scenes.scene import Dice, Vector

UP = np.array([0.0, 0.0, 1.0])


def _rods(starts: Table, ends: Table, radii: Table | float, colours: Table | Vector) -> Table:
    rods = np.empty((len(starts), 10))
    rods[:, :3], rods[:, 3:6], rods[:, 6], rods[:, 7:] = starts, ends, radii, colours
    return rods


def _shades(dice: Dice, colour: Vector, count: int, spread: float = 0.35) -> Table:
    random = dice.arrays()
    return np.exp(random.normal(0, spread, (count, 1)) + random.normal(0, spread / 5, (count, 3))) * colour


def _leaves(dice: Dice, centres: Table, reach: float, size: float, colour: Vector, count: int) -> Table:
    """Leaves in flattened clumps, which are darker underneath."""
    random = dice.arrays()
    clumps, offsets = random.integers(len(centres), size=count), random.uniform(-1, 1, (count, 3))
    points = centres[clumps] + offsets * (reach, reach, 0.55 * reach)
    colours = _shades(dice, colour, len(centres))[clumps] * (1 + 0.5 * offsets[:, 2:])
    return _rods(points, points, size * random.uniform(0.5, 1.4, count), colours)


def _trunk(dice: Dice, height: float, radius: float, bark: Vector, crookedness: float) -> Table:
    growth = (UP + dice.arrays().normal(0, crookedness, (8, 3)) * (1, 1, 0)) * height / 8
    ends = growth.cumsum(axis=0)
    return _rods(ends - growth, ends, radius * np.linspace(1, 0.3, 8), _shades(dice, bark, 8, 0.1))


def _branches(dice: Dice, parents: Table, count: int, length: float, rise: float) -> Table:
    random, parents = dice.arrays(), parents.repeat(count, axis=0)
    along = parents[:, 3:6] - parents[:, :3]
    starts = parents[:, :3] + along * random.uniform(0.4, 1, (len(parents), 1))
    heading = 0.7 * along / np.linalg.norm(along, axis=1, keepdims=True) + random.normal(0, 0.55, along.shape)
    return _rods(starts, starts + length * (heading + rise * UP), 0.5 * parents[:, 6], parents[:, 7:])


def broadleaf(dice: Dice, bark: Vector, foliage: Vector | None, slender: bool) -> Table:
    """A tree with a branching crown; bare without `foliage`."""
    height = dice.uniform(9, 20) if slender else dice.uniform(4, 10)
    trunk = _trunk(dice, height, dice.uniform(0.1, 0.3), bark, dice.scale(0.015, 0.06 if slender else 0.18))
    spread = dice.uniform(2, 4.5 if slender else 3.5)
    limbs = _branches(dice, trunk[dice.randint(1, 4) :], 2, spread, dice.uniform(-0.5, 0.2))
    boughs = _branches(dice, limbs, 4, 0.6 * spread, 0.05)
    if foliage is None:
        twigs = _branches(dice, boughs, 4, 0.35 * spread, 0.2)
        return np.vstack([trunk, limbs, boughs, twigs, _branches(dice, twigs, 2, 0.6, 0.1)])
    leaves = _leaves(dice, boughs[:, 3:6], dice.uniform(0.9, 1.5), dice.scale(0.07, 0.16), foliage, 6000)
    return np.vstack([trunk, limbs, boughs, leaves])


def conifer(dice: Dice, bark: Vector, foliage: Vector, slender: bool) -> Table:
    random, height, count = dice.arrays(), dice.uniform(7, 22), 90
    lowest, spread = dice.uniform(0.1, 0.6 if slender else 0.2), dice.uniform(1.8, 3.5)
    share, turn = random.random(count) ** 1.3, random.uniform(0, math.tau, count)
    starts = np.outer(height * (lowest + (1 - lowest) * share), UP)
    boughs = np.stack([np.cos(turn), np.sin(turn), share - dice.uniform(0.3, 0.8)], axis=1)
    boughs *= spread * (1.05 - share[:, None])
    sprays = np.vstack([starts + boughs * along for along in (0.2, 0.4, 0.55, 0.7, 0.85, 1)])
    trunk = _trunk(dice, height, 0.013 * height, bark, 0.005)
    wood = _rods(starts, starts + boughs, 0.025, bark)[::3]
    return np.vstack([trunk, wood, _leaves(dice, sprays, 0.25, dice.uniform(0.06, 0.11), foliage, 5000)])


def bush(dice: Dice, foliage: Vector) -> Table:
    centres = dice.arrays().normal(0, 0.4, (25, 3))
    centres[:, 2] = np.abs(centres[:, 2]) * dice.uniform(0.6, 2)
    return _leaves(dice, centres, 0.3, dice.scale(0.02, 0.04), foliage, 2500)


def grass(dice: Dice, colour: Vector) -> Table:
    random, length = dice.arrays(), dice.scale(0.05, 0.6)
    roots = random.normal(0, 0.25, (50, 3)) * (1, 1, 0)
    tips = roots + length * (UP + random.normal(0, dice.uniform(0.15, 0.4), roots.shape))
    return _rods(roots, tips, 0.004, _shades(dice, colour, 50))


def litter(dice: Dice, colour: Vector) -> Table:
    """Fallen leaves or pebbles."""
    random = dice.arrays()
    points = random.normal(0, 0.6, (80, 3)) * (1, 1, 0)
    radii = dice.scale(0.008, 0.025) * random.lognormal(0, 0.45, 80)
    return _rods(points, points, radii, _shades(dice, colour, 80, 0.5))


def rock(dice: Dice, colour: Vector) -> Table:
    random = dice.arrays()
    starts, ends = random.normal(0, 0.16, (2, 10, 3)) * (1.3, 1, 0.6)
    return _rods(starts, ends, random.uniform(0.06, 0.17, 10), _shades(dice, colour, 10, 0.15))


def fence_panel(dice: Dice, colour: Vector, length: float) -> Table:
    """A post with rails that run along x; a long panel is a pole with wires."""
    height = dice.uniform(5, 9) if length > 10 else dice.uniform(0.9, 1.5)
    rails = np.outer((0.97, 0.9 if length > 10 else 0.5), height * UP)
    post = _rods(np.array([-0.3 * UP]), np.array([height * UP]), 0.04 + 0.01 * height, colour)
    return np.vstack([post, _rods(rails, rails + np.array([length, 0, 0]), dice.scale(0.004, 0.035), colour)])
