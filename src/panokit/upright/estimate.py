"""From a panorama to its tilt."""

import math

import numpy as np

from panokit.models.model import Model
from panokit.sphere.pixels import small_copy
from panokit.sphere.rotations import angle_between, levelling_rotation
from panokit.upright.choice import choose_up, survey
from panokit.upright.fields import up_from_field
from panokit.upright.lines import LINE_WIDTH, WALLS, Lines, find_lines
from panokit.upright.network import Guess, Network
from panokit.upright.tilt import Tilt
from panokit.upright.vanishing import main_axes, refine_up

LEAST_ERROR = 0.25  # degrees, that stitching and the building of things out of true leave in any picture
STEEPEST_SLOPE = 22  # degrees
CLEAR_LINES = 0.5  # expected error, in degrees, of a fit that may overrule the network
CLEARER_BY = 1.3  # its support over that of the fit near the network's guess
FINE_WIDTH = 2560  # of a second copy, in which fence boards and distant houses have lines too
WORTH_A_FINER_LOOK = (
    0.5,
    1.2,
)  # expected errors: less is good enough, and more means nothing built is in sight


def find_tilt(pixels: np.ndarray, model: Model) -> Tilt:
    if model.info.kind == "up":
        up, error = _from_network_and_lines(pixels, model)
    else:
        up, error = up_from_field(model.run(small_copy(pixels, model.info.width))[0])
    return Tilt.from_up(up, min(error * model.info.uncertainty_scale, 180))


def _from_network_and_lines(pixels: np.ndarray, model: Model) -> tuple[np.ndarray, float]:
    picture = small_copy(pixels, LINE_WIDTH)
    network = Network(picture, model)
    guesses = survey(network)
    lines = find_lines(picture, levelling_rotation(guesses[-1].up))
    axes = main_axes(lines)
    choice = choose_up(network, guesses, axes)
    guess = _past_slopes(network.look_closely(choice.up), lines, axes)
    fit = refine_up(lines, *guess)
    if pixels.shape[1] >= FINE_WIDTH and WORTH_A_FINER_LOOK[0] < fit.error < WORTH_A_FINER_LOOK[1]:
        finer = refine_up(
            find_lines(small_copy(pixels, FINE_WIDTH), levelling_rotation(fit.up), WALLS), *guess
        )
        fit = min(fit, finer, key=lambda candidate: candidate.error)
    return fit.up, math.hypot(fit.error, choice.error, LEAST_ERROR)


def _past_slopes(guess: Guess, lines: Lines, axes: np.ndarray) -> Guess:
    """Stairs and steep streets pull the network further off than a fit reaches. Clear lines overrule it."""
    for axis in (*axes, *-axes):
        if 1.5 * guess.error < angle_between(axis, guess.up) < STEEPEST_SLOPE:
            fit = refine_up(lines, axis, guess.error)
            if fit.error < CLEAR_LINES and fit.support > CLEARER_BY * refine_up(lines, *guess).support:
                return Guess(axis, guess.error)
    return guess
