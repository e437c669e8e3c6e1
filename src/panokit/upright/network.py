"""Asking the leveller's network, which is most exact on pictures that are nearly level already."""

from typing import NamedTuple

import numpy as np

from panokit.models.model import Model
from panokit.sphere.pixels import resized
from panokit.sphere.resample import turn
from panokit.sphere.rotations import angle_between, levelling_rotation, rotation_matrix, unit

OVERSAMPLING = 1.5  # of the copy that the network's pictures are sampled from
MIRROR = np.diag([-1.0, 1, 1])
# Slightly tilted on purpose: a network with nothing to go on answers "level", and then these disagree.
CLOSE_LOOKS = [
    rotation_matrix(yaw, 5) @ rotation_matrix(spin) @ np.linalg.matrix_power(MIRROR, index)
    for index, (yaw, spin) in enumerate([(0, 0), (90, 14), (180, 28), (270, 42)])
]
LEAST_ERROR = 0.3  # degrees
OVERCONFIDENCE = 2.3  # of the network's idea of its error, which it formed on pictures that it trained on


class Guess(NamedTuple):
    up: np.ndarray
    error: float  # expected, in degrees


class Network:
    """The network's guesses about one picture, always in that picture's frame."""

    def __init__(self, picture: np.ndarray, model: Model) -> None:
        self.model = model
        self.picture = resized(picture, round(model.info.width * OVERSAMPLING))

    def look(self, rotation: np.ndarray) -> Guess:
        up, error = self.model.run(turn(self.picture, rotation, "linear", self.model.info.width))
        return Guess(rotation @ up, max(float(error), LEAST_ERROR))

    def look_along(self, up: np.ndarray) -> Guess:
        """What it says when the picture is levelled as if that were up."""
        return self.look(levelling_rotation(up))

    def look_closely(self, up: np.ndarray) -> Guess:
        guesses = [self.look(levelling_rotation(up) @ offset) for offset in CLOSE_LOOKS]
        # Which end is up has been settled, by more looks than these.
        return joined([Guess(guess.up * np.sign(guess.up @ up), guess.error) for guess in guesses])


def joined(guesses: list[Guess]) -> Guess:
    """One guess from several that about agree."""
    ups, errors = (np.array(values) for values in zip(*guesses, strict=True))
    mean = unit(errors**-2.0 @ ups)
    scatter = np.sqrt(np.mean(angle_between(ups, mean) ** 2))
    return Guess(mean, float(np.hypot(OVERCONFIDENCE * np.median(errors), scatter)))
