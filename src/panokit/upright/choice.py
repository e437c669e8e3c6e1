"""Choosing roughly which way is up, among the network's guesses and the axes of the lines."""

import numpy as np

from panokit.sphere.rotations import ZENITH, angle_between, levelling_rotation, rotation_matrix
from panokit.upright.network import Guess, Network

OVERTURNED = rotation_matrix(130, 180)
ABOUT_UPRIGHT = 35  # degrees
# Steep looks from three sides. Unlike a nearly level one, they give the network no reason to answer "level".
SURVEY = [rotation_matrix(yaw, 60) for yaw in (0, 120, 240)]
SECOND_SURVEY = [rotation_matrix(yaw, pitch) for yaw in (60, 180, 300) for pitch in (45, 110)]
SAME_ANSWER = 12  # degrees within which two candidates are one
SAME_LOOK = 25  # and within which a look along a candidate refines it, rather than refutes it
GUESS_BLUR = 4  # degrees that a guess may miss by on top of its own error
WILD_GUESS = 0.3  # the chance of one
NETWORK_WEIGHT = 1.6  # the looks share their mistakes, and together are worth about this many
DISSENT_POWER = 2  # how fast that worth falls when they disagree
AXIS_BONUS = 1.5  # log odds of a candidate that lines run along
PLAUSIBLE = 7.0  # how far a candidate's score may trail the best and still earn a look
CLEAR_WINNER = 0.85


def glance(network: Network) -> list[Guess]:
    """A guess, and a second with the picture on its head, where "level" would be the wrong answer."""
    first = network.look(np.eye(3))
    return [first, network.look(levelling_rotation(first.up) @ OVERTURNED)]


def is_plain(guesses: list[Guess]) -> bool:
    """Whether the camera was about upright, beyond doubt. Most are, and need no survey."""
    first, second = guesses
    agree = angle_between(first.up, second.up) < SAME_ANSWER and max(first.error, second.error) < SAME_ANSWER
    return bool(agree and angle_between(first.up, ZENITH) < ABOUT_UPRIGHT)


def survey(network: Network, guesses: list[Guess]) -> list[Guess]:
    """More guesses, from several poses, and from more still if they disagree. The last is the best."""
    guesses = guesses + [network.look(levelling_rotation(guesses[0].up) @ pose) for pose in SURVEY]
    if any(angle_between(guess.up, guesses[0].up) > SAME_LOOK for guess in guesses):
        guesses += [network.look(levelling_rotation(guesses[0].up) @ pose) for pose in SECOND_SURVEY]
    ups = np.array([guess.up for guess in guesses])
    return [*guesses, network.look_along(ups[_agreement(guesses, ups).argmax()])]


def choose_up(network: Network, guesses: list[Guess], axes: np.ndarray) -> Guess:
    """The likeliest candidate. Its error is 0 if it clearly wins, and otherwise the distance to its rival."""
    # Floors and ceilings are easily confused, so the best guess must also beat its opposite.
    ups = np.vstack([axes, -axes, [guess.up for guess in reversed(guesses)], -guesses[-1].up])
    priors = _log_prior(ups) + AXIS_BONUS * (np.arange(len(ups)) < 2 * len(axes))
    scores = priors + NETWORK_WEIGHT * _agreement(guesses, ups)
    repeated = np.tril(angle_between(ups[:, None], ups) < SAME_ANSWER, -1).any(1)
    kept = ~repeated & (scores > scores[~repeated].max() - PLAUSIBLE)
    ups, priors = ups[kept], priors[kept]

    looks = [network.look_along(up) for up in ups]
    agreement = _agreement(guesses + looks, ups)
    # Where the looks disagree, the scene is new to the network, and their majority means less.
    unanimity = np.mean(
        [angle_between(guess.up, ups[agreement.argmax()]) < SAME_LOOK for guess in guesses + looks]
    )
    tempered = NETWORK_WEIGHT * unanimity**DISSENT_POWER
    best = (priors + tempered * agreement).argmax()
    refined = angle_between(looks[best].up, ups[best]) < SAME_LOOK
    up = looks[best].up if refined else ups[best]

    # The winner is clear only if it would be so whether or not the network is taken at its word.
    distances = angle_between(ups, up)
    for weight in (NETWORK_WEIGHT, tempered):
        chances = np.exp(priors + weight * agreement)
        rivals = chances * (distances > SAME_LOOK)
        if rivals.sum() > (1 - CLEAR_WINNER) * chances.sum():
            return Guess(up, float(distances[rivals.argmax()]))
    return Guess(up, 0.0)


def _agreement(guesses: list[Guess], ups: np.ndarray) -> np.ndarray:
    """The mean log likelihood of each of (N, 3) up vectors."""
    centres, errors = (np.array(values) for values in zip(*guesses, strict=True))
    widths = np.radians(np.hypot(errors, GUESS_BLUR))
    misses = np.radians(angle_between(ups[:, None], centres)) / widths
    return np.log(4 / widths**2 / (1 + misses**2) ** 2 + WILD_GUESS).mean(1)


def _log_prior(ups: np.ndarray) -> np.ndarray:
    """Most cameras are held roughly upright, and few lean past the horizontal."""
    tilt = angle_between(ups, ZENITH)
    return np.log(6 * np.exp(-((tilt / 25) ** 2)) + 1 / (1 + np.exp((tilt - 100) / 6)) + 0.12)
