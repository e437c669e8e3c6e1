"""From a panorama to its tilt."""

import numpy as np

from panokit.models.model import Model
from panokit.sphere.pixels import small_copy
from panokit.sphere.rotations import ZENITH, angle_between, levelling_rotation, rotation_matrix
from panokit.upright.fields import up_from_field
from panokit.upright.lines import LINE_WIDTH, Lines, find_lines
from panokit.upright.network import Guess, Network, agreement
from panokit.upright.tilt import Tilt
from panokit.upright.vanishing import main_axes, refine_up

SURVEY = [rotation_matrix(0, 60, 0), rotation_matrix(120, 60, 0), rotation_matrix(240, 60, 0)]
SAME_ANSWER = 12  # degrees within which two candidates are one
PLAUSIBLE = 6.0  # how far a candidate's score may trail the best and still earn a look
NETWORK_WEIGHT = 2.0
AXIS_BONUS = 1.5
SYSTEMATIC_ERROR = 0.2  # degrees, from stitching and from what is built out of true


def find_tilt(pixels: np.ndarray, model: Model) -> Tilt:
    if model.info.kind == "up":
        up, error = _from_network_and_lines(small_copy(pixels, LINE_WIDTH), model)
    else:
        up, error = up_from_field(model.run(small_copy(pixels, model.info.width))[0])
    return Tilt.from_up(up, min(error * model.info.uncertainty_scale, 180))


def _from_network_and_lines(picture: np.ndarray, model: Model) -> Guess:
    network = Network(picture, model)
    guesses = [network.look(np.eye(3))]
    guesses += [network.look(levelling_rotation(guesses[0].up) @ rotation) for rotation in SURVEY]
    ups = np.array([guess.up for guess in guesses])
    rough = network.look_along(ups[agreement(guesses, ups).argmax()])
    lines = find_lines(picture, levelling_rotation(rough.up))
    chosen, rivalry = _choose(network, [*guesses, rough], lines)
    close = network.look_closely(chosen)
    fit = refine_up(lines, *close)
    return Guess(fit.up, max(float(np.hypot(fit.error, SYSTEMATIC_ERROR)), rivalry))


def _choose(network: Network, guesses: list[Guess], lines: Lines) -> tuple[np.ndarray, float]:
    axes = main_axes(lines)
    candidates = np.vstack([axes, -axes, [guess.up for guess in guesses[::-1]]])
    bonus = AXIS_BONUS * (np.arange(len(candidates)) < 2 * len(axes))
    keep = [
        i
        for i in range(len(candidates))
        if not (angle_between(candidates[:i], candidates[i]) < SAME_ANSWER).any()
    ]
    candidates, bonus = candidates[keep], bonus[keep]

    def scores() -> np.ndarray:
        return NETWORK_WEIGHT * agreement(guesses, candidates) + _log_prior(candidates) + bonus

    plausible = scores() > scores().max() - PLAUSIBLE
    candidates, bonus = candidates[plausible], bonus[plausible]
    seconds = [network.look_along(up) for up in candidates]
    guesses += seconds
    best = scores().argmax()
    chances = np.exp(scores() - scores().max())
    rivalry = 90.0 if chances[best] / chances.sum() < 0.8 else 0.0
    up = seconds[best].up if angle_between(seconds[best].up, candidates[best]) < 25 else candidates[best]
    return up, rivalry


def _log_prior(ups: np.ndarray) -> np.ndarray:
    """Most cameras are held roughly upright, and few point below the horizontal."""
    tilt = angle_between(ups, ZENITH)
    return np.log(6 * np.exp(-((tilt / 25) ** 2)) + 1 / (1 + np.exp((tilt - 100) / 6)) + 0.25)
