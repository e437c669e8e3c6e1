"""From a panorama to its tilt."""

import math

import cv2
import numpy as np

from panokit.models.model import Model
from panokit.sphere.pixels import halved, small_copy, small_grey
from panokit.sphere.rotations import angle_between, levelling_rotation
from panokit.upright.choice import choose_up, glance, is_plain, survey
from panokit.upright.fields import up_from_field
from panokit.upright.lines import LINE_WIDTH, WALLS, Lines, find_lines
from panokit.upright.network import Guess, Network, joined
from panokit.upright.tilt import Tilt
from panokit.upright.vanishing import Fit, main_axes, refine_up

LEAST_ERROR = 0.25  # degrees, that stitching and the building of things out of true leave in any picture
STEEPEST_SLOPE = 22  # degrees
FURTHEST_AXIS = 40  # past this, another of a room's axes is as near
AXIS_ERROR = 2.0
OVERRULING = 0.4  # a fit's expected error over the network's, under which it may overrule that
CLEAR_LINES = 0.55  # expected error, in degrees, of a fit that needs no more help from the network
CLEARER_BY = 1.15  # its support over that of the fit near the network's guess
FINE_WIDTH = 2560  # of a second copy, in which fence boards and distant houses have lines too
NOTHING_BUILT = 1.2  # expected error past which that copy would show no more


def find_tilt(pixels: np.ndarray, model: Model) -> Tilt:
    if model.info.kind == "up":
        up, error = _from_network_and_lines(pixels, model)
    else:
        up, error = up_from_field(model.run(small_copy(pixels, model.info.width))[0])
    return Tilt.from_up(up, min(error * model.info.uncertainty_scale, 180))


def _from_network_and_lines(pixels: np.ndarray, model: Model) -> tuple[np.ndarray, float]:
    if pixels.dtype == np.uint8:
        pixels = halved(pixels, FINE_WIDTH)  # once for both copies
    picture = small_copy(pixels, LINE_WIDTH)
    network = Network(picture, model)
    guesses = glance(network)
    if not (plain := is_plain(guesses)):
        guesses = survey(network, guesses)
    lines = find_lines(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), levelling_rotation(guesses[-1].up))
    if plain:
        fit = refine_up(lines, *joined(guesses))
        if fit.error < CLEAR_LINES:
            return fit.up, math.hypot(fit.error, LEAST_ERROR)

    axes = main_axes(lines)
    choice = Guess(fit.up, 0.0) if plain else choose_up(network, guesses, axes)
    guess = network.look_closely(choice.up)
    guess, fit = _past_slopes(guess, lines, axes)
    if pixels.shape[1] >= FINE_WIDTH and CLEAR_LINES < fit.error < NOTHING_BUILT:
        fine_lines = find_lines(small_grey(pixels, FINE_WIDTH), levelling_rotation(fit.up), WALLS)
        fit = min(fit, refine_up(fine_lines, *guess), key=lambda candidate: candidate.error)
    return fit.up, math.hypot(fit.error, choice.error, LEAST_ERROR)


def _past_slopes(guess: Guess, lines: Lines, axes: np.ndarray) -> tuple[Guess, Fit]:
    """Stairs, steep streets and odd rooms pull the network further off than a fit reaches.

    Lines overrule it, and the less sure it is, the less clear they need be. Returns the best fit, after
    the guess that it started from.
    """
    start, fit = guess, refine_up(lines, *guess)
    reach = min(max(STEEPEST_SLOPE, 3 * guess.error), FURTHEST_AXIS)
    for axis in (*axes, *-axes):
        if angle_between(axis, guess.up) < reach and angle_between(axis, fit.up) > AXIS_ERROR:
            other = refine_up(lines, axis, AXIS_ERROR)
            if other.error < OVERRULING * guess.error and other.support > CLEARER_BY * fit.support:
                start, fit = Guess(axis, AXIS_ERROR), other
    return start, fit
