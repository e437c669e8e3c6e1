"""From a panorama to its tilt."""

import math

import numpy as np

from panokit.models.model import Model
from panokit.sphere.pixels import small_copy
from panokit.sphere.rotations import levelling_rotation
from panokit.upright.choice import choose_up, survey
from panokit.upright.fields import up_from_field
from panokit.upright.lines import LINE_WIDTH, find_lines
from panokit.upright.network import Network
from panokit.upright.tilt import Tilt
from panokit.upright.vanishing import main_axes, refine_up

LEAST_ERROR = 0.25  # degrees, that stitching and the building of things out of true leave in any picture


def find_tilt(pixels: np.ndarray, model: Model) -> Tilt:
    if model.info.kind == "up":
        up, error = _from_network_and_lines(small_copy(pixels, LINE_WIDTH), model)
    else:
        up, error = up_from_field(model.run(small_copy(pixels, model.info.width))[0])
    return Tilt.from_up(up, min(error * model.info.uncertainty_scale, 180))


def _from_network_and_lines(picture: np.ndarray, model: Model) -> tuple[np.ndarray, float]:
    network = Network(picture, model)
    guesses = survey(network)
    lines = find_lines(picture, levelling_rotation(guesses[-1].up))
    choice = choose_up(network, guesses, main_axes(lines))
    fit = refine_up(lines, *network.look_closely(choice.up))
    return fit.up, math.hypot(fit.error, choice.error, LEAST_ERROR)
