"""Up from vanishing points: plumb lines meet at the zenith, and level ones on the horizon.

Each line is taken to point at one of those, give or take its noise, or to be clutter that points anywhere.
"""

from typing import NamedTuple

import numpy as np

from panokit.sphere.rotations import levelling_rotation, unit
from panokit.upright.lines import Lines

END_NOISE = 0.3  # pixels by which a line's ends are off
PLUMB_NOISE = 0.4  # degrees by which things are built out of true
LEVEL_NOISE = 0.5
PLUMB_ODDS = 0.1  # against being clutter
LEVEL_ODDS = 0.1
LEVEL_TRUST = 0.8  # roads slope, so level lines count for less
INDEPENDENCE = 0.3  # neighbouring lines share their errors, so each is worth only part of a measurement
SHARED_ERROR = 0.32  # degrees, where the support is 1 a line
SHARED_ERROR_POWER = 1.35
FEW_LINES = 20
GROUND_VOUCHING = 1.5  # lines on the ground count for at most this many times the support of the others
HEADING_SUPPORT = 25.0  # that a vanishing point on the horizon needs
MOST_HEADINGS = 3
HEADINGS = np.radians(np.arange(0, 180, 1.0))
SEARCH_STEPS = 13
ROUNDS = 5
MOST_LINES = 1000
SEED_LINES = 40


class Fit(NamedTuple):
    up: np.ndarray
    error: float  # expected, in degrees
    support: float = 0.0  # log likelihood of the lines, over that of clutter


def refine_up(lines: Lines, guess: np.ndarray, guess_error: float) -> Fit:
    """The most likely up, given the lines and a guess that is good to about `guess_error` degrees."""
    lines, reach = lines.longest(MOST_LINES), np.radians(guess_error)
    up = _search(lines, guess, reach)
    up, information, supports = _descend(lines, up[None], guess, reach)
    plumb = supports
    if len(headings := level_points(lines, up)):
        up, information, supports = _descend(lines, np.vstack([up, headings]), guess, reach)
    # Planks and tracks are orderly on any slope. They count only as far as other lines vouch for the place.
    standing = np.where(lines.middles @ up < 0, plumb, supports).sum()
    support = float(min(supports.sum(), (1 + GROUND_VOUCHING) * standing))

    # Branches and rocks lean together, which no number of lines averages out. The less orderly the scene,
    # the larger that shared error, and the more the guess counts.
    order = max(support / (len(lines) + FEW_LINES), 1e-3)
    shared = np.radians(SHARED_ERROR / order**SHARED_ERROR_POWER) ** 2 / 2 * np.eye(2)
    prior, posterior = 2 / reach**2 * np.eye(2), np.linalg.inv(np.linalg.inv(information)[:2, :2])
    discount = np.linalg.inv(np.eye(2) + (posterior - prior) @ shared)
    covariance = np.linalg.inv(prior + discount @ (posterior - prior))
    frame = levelling_rotation(up).T
    turn = covariance @ discount @ posterior @ frame[:2] @ np.cross(guess, up) @ frame[:2]
    return Fit(unit(guess + np.cross(turn, guess)), float(np.degrees(np.sqrt(np.trace(covariance)))), support)


def main_axes(lines: Lines) -> np.ndarray:
    """The (3, 3) axes along which most lines run, or (0, 3) where they have no such order."""
    lines, seeds = lines.longest(MOST_LINES // 3), lines.longest(SEED_LINES).normals
    first, second = np.triu_indices(len(seeds), 1)
    if not len(first):
        return np.empty((0, 3))
    crossings = unit(np.cross(seeds[first], seeds[second]))
    strongest = crossings[np.log1p(_odds(lines, crossings, PLUMB_NOISE, PLUMB_ODDS)).sum(0).argmax()]
    others = level_points(lines, strongest)
    return (
        np.array([strongest, others[0], np.cross(strongest, others[0])]) if len(others) else strongest[None]
    )


def level_points(lines: Lines, up: np.ndarray) -> np.ndarray:
    """(K, 3) vanishing points on the horizon of `up`, strongest first."""
    east, north, _ = levelling_rotation(up).T
    points = np.outer(np.cos(HEADINGS), east) + np.outer(np.sin(HEADINGS), north)
    # Lines close to the horizon point at all of it, and can't tell one heading from another.
    lines = lines[np.abs(lines.normals @ up) < np.cos(np.radians(5))]
    odds = _odds(lines, points, LEVEL_NOISE, LEVEL_ODDS)
    explained, found = 1 + _odds(lines, up[None], PLUMB_NOISE, PLUMB_ODDS), []
    for _ in range(MOST_HEADINGS):
        gains = np.log1p(odds / explained).sum(0)
        best = gains.argmax()
        if gains[best] - np.median(gains) < min(HEADING_SUPPORT, 0.15 * len(lines) + 6):
            break
        found.append(points[best])
        explained = explained + odds[:, best, None] * 10
    return np.reshape(found, (-1, 3))


def _noise(lines: Lines, built_noise: float | np.ndarray) -> np.ndarray:
    """(N, 1) or (N, K) radians by which each line's direction may be off."""
    return np.hypot(END_NOISE * lines.pixel / lines.lengths[:, None], np.radians(built_noise))


def _misses(lines: Lines, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, K) sines of the angles by which lines miss points, and of their distances from them."""
    distances = np.sqrt(np.maximum(1 - (lines.middles @ points.T) ** 2, 0.02))
    return lines.normals @ points.T / distances, distances


def _odds(
    lines: Lines, points: np.ndarray, built_noise: float | np.ndarray, prior: float | np.ndarray
) -> np.ndarray:
    """(N, K) odds that each line points at each point, against its being clutter."""
    noise = _noise(lines, built_noise)
    tails = 1 + (_misses(lines, points)[0] / noise) ** 2 / 3  # Student's t with 3 degrees of freedom
    return prior * 1.15 / noise / (tails * tails)


def _search(lines: Lines, guess: np.ndarray, reach: float) -> np.ndarray:
    """The best of a grid around the guess, to keep the descent out of false minima."""
    steps = np.linspace(-2.2, 2.2, SEARCH_STEPS)
    offsets = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    points = unit(guess + reach * offsets @ levelling_rotation(guess).T[:2])
    blur = max(PLUMB_NOISE, np.degrees(reach) * (steps[1] - steps[0]) / 2)
    evidence = np.log1p(_odds(lines, points, blur, PLUMB_ODDS)).sum(0) * INDEPENDENCE
    return points[(evidence - (offsets**2).sum(1)).argmax()]


def _descend(
    lines: Lines, points: np.ndarray, guess: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reweighted least squares for up, `points[0]`, and the headings of the level points that follow it.

    Returns up, the information matrix of its two tilts and the headings, and each line's support.
    """
    count = len(points)
    plumb = np.arange(count) == 0
    built_noise, prior = np.where(plumb, PLUMB_NOISE, LEVEL_NOISE), np.where(plumb, PLUMB_ODDS, LEVEL_ODDS)
    noise, trust = _noise(lines, built_noise), np.where(plumb, 1, LEVEL_TRUST) * INDEPENDENCE
    for _ in range(ROUNDS):
        frame = levelling_rotation(points[0]).T
        odds, (misses, distances) = _odds(lines, points, built_noise, prior), _misses(lines, points)
        total = 1 + odds.sum(1, keepdims=True)
        weights = trust * odds / total * 4 / (3 * noise**2 + misses**2)

        # How each miss changes as the points turn about the frame's axes. The third is each heading's own.
        slopes = np.cross(points, lines.normals[:, None]) @ frame.T / distances[..., None]
        slopes = np.concatenate([slopes[..., :2], slopes[..., 2:] * np.eye(count)[:, 1:]], -1).reshape(
            -1, count + 1
        )
        weighted = slopes.T * weights.ravel()
        pull = np.r_[2 / reach**2, 2 / reach**2, np.ones(count - 1)]
        wanted = np.r_[frame[:2] @ np.cross(points[0], guess), np.zeros(count - 1)]
        information = weighted @ slopes + np.diag(pull)
        step = np.linalg.solve(information, pull * wanted - weighted @ misses.ravel())

        turns = step[:2] @ frame[:2] + np.outer(np.r_[0, step[2:]], frame[2])
        points = unit(points + np.cross(turns, points))
    return points[0], information, np.log(total[:, 0])
