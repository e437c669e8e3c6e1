"""Joins doubtful tilts of single frames along a well tracked shot."""

from typing import NamedTuple

import numpy as np

from panokit.sphere.rotations import angle_between, unit
from panokit.upright.tilt import ALWAYS_SURE

NINE_IN_TEN = 2.15  # an uncertainty, in standard deviations along one axis
SHARED_ERROR = 0.6  # share of an uncertainty that remains, since views of one place share their mistakes
_VOTERS = 40  # estimates on either side that have a say in where the search starts
_ROUNDS = 8
_WITNESSES = 4  # precise estimates on either side that show a break in the tracking, as in a dissolve
_BREAKS = (3, 100)  # degrees; less is noise, and more is the leveller turning the scene over


class Sightings(NamedTuple):
    """A shot's estimates, in its own frame, where up would be constant but for the tracker's errors."""

    ups: np.ndarray  # (K, 3)
    uncertainties: np.ndarray  # (K,)
    keys: np.ndarray  # (K,) the frames that they were made at
    drift: np.ndarray  # for every frame, the rising sum of those errors, in square degrees


def fuse(sightings: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """Up and its uncertainty at every frame. Up is taken for a random walk, seen with noise and outliers."""
    ups, uncertainties, keys, drift = sightings
    variances = np.maximum(uncertainties / NINE_IN_TEN, 0.05) ** 2
    drift, starts = drift.copy(), []
    breaks = _breaks(ups, uncertainties)
    for before, after, jump in breaks:
        drift += jump**2 * np.interp(np.arange(len(drift)), keys[[before, after]], (0, 1))
    for part in np.split(np.arange(len(keys)), [after for _, after, _ in breaks]):
        for place in range(len(part)):
            near = part[max(place - _VOTERS, 0) : place + _VOTERS + 1]
            starts.append(
                consensus(ups[near], variances[near] + np.abs(drift[keys[near]] - drift[keys[part[place]]]))
            )
    fused, links = np.array(starts), np.diff(drift[keys])
    for _ in range(_ROUNDS):
        weights = trust(angle_between(fused, ups), variances)
        fused = unit(_smoothed(ups, weights, links))
    # The mean variance of the estimates that count here, and the error of their mean.
    typical = _smoothed(variances[:, None], weights, links)[:, 0]
    scatter = _smoothed(angle_between(fused, ups)[:, None] ** 2 / 2, weights, links)[:, 0]
    support = _smoothed(1 / (weights * variances)[:, None], 1 / variances, links)[:, 0]
    doubt = (
        np.maximum(typical, scatter)
        * max(SHARED_ERROR**2, 1 / len(keys))
        * np.minimum(support / 2, 4).clip(1)
    )
    at_frames = np.stack([np.interp(drift, drift[keys], axis) for axis in fused.T], 1)
    to_key = np.abs(drift - drift[keys][np.searchsorted(keys, np.arange(len(drift))).clip(0, len(keys) - 1)])
    return unit(at_frames), NINE_IN_TEN * np.sqrt(np.interp(drift, drift[keys], doubt) + to_key)


def consensus(ups: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The one of the estimates under which all are likeliest, given that any may be wild."""
    misses = np.degrees(np.arccos((ups @ ups.T).clip(-1, 1)))
    return ups[likelihood(misses, variances + 0.5).sum(1).argmax()]


def likelihood(misses: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The log of a density with heavy tails, over a floor for estimates that are plain wrong."""
    return np.log(1 / variances / (1 + misses**2 / (4 * variances)) ** 3 + 1e-4)


def trust(misses: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Inverse variances, less for estimates that miss by more than they should."""
    return 1 / variances / (1 + misses**2 / (12 * variances)) ** 2


def _smoothed(values: np.ndarray, weights: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Weighted means of (K, C) values along a random walk, whose steps have the variances `links`."""
    own = np.column_stack([values * weights[:, None], weights])
    sums = own.copy()
    for order, steps in ((range(1, len(own)), links), (range(len(own) - 2, -1, -1), links[::-1])):
        carried = np.zeros(own.shape[1])
        for index, variance in zip(order, steps, strict=True):
            carried += own[index - order.step]
            carried /= 1 + variance * carried[-1]
            sums[index] += carried
    return sums[:, :-1] / sums[:, -1:]


def _breaks(ups: np.ndarray, uncertainties: np.ndarray) -> list[tuple[int, int, float]]:
    """Pairs of estimates between which up steps to a new place and stays, and by how many degrees."""
    precise, breaks = np.flatnonzero(uncertainties <= ALWAYS_SURE), []
    for place in range(_WITNESSES, len(precise) - _WITNESSES + 1):
        before, after = ups[precise[place - _WITNESSES : place + _WITNESSES]].reshape(2, -1, 3)
        jump = float(angle_between(before[:, None], after).min())
        scatter = max(angle_between(side[:, None], side).max() for side in (before, after))
        if max(_BREAKS[0], 2 * scatter) < jump < _BREAKS[1]:
            breaks.append((int(precise[place - 1]), int(precise[place]), jump))
    return breaks
