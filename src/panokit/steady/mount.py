"""What neighbours say of a frame that no tracking links to them: the camera sits on the same mount."""

import numpy as np

from panokit.sphere.rotations import angle_between, unit
from panokit.steady.fusion import NINE_IN_TEN, SHARED_ERROR, consensus, likelihood, trust
from panokit.upright.tilt import Tilt

_REACH = 15  # neighbours on either side
_SWAYS = np.geomspace(0.2, 40, 16) ** 2  # variances about the mount, from a car's roof to a waving hand
_FEWEST = 2
_CONFLICT = 3.5  # standard deviations
_PRECISE = 1.0  # degrees of uncertainty, under which a frame is believed against steady neighbours
_OVERTURNED = 70  # degrees, unless it differs from them by this much


def lean(ups: np.ndarray, uncertainties: np.ndarray, index: int) -> tuple[np.ndarray, float]:
    """A frame's up and uncertainty, given (N, 3) estimates of all frames in their own cameras' frames."""
    up, uncertainty = ups[index], float(uncertainties[index])
    near = np.arange(max(index - _REACH, 0), min(index + _REACH + 1, len(ups)))
    near = near[(near != index) & np.isfinite(uncertainties[near])]
    if len(near) < _FEWEST:
        return up, uncertainty
    # The nearest count most, so that a camera that was knocked or remounted is soon followed.
    mount, prior = _mount(ups[near], (uncertainties[near] / NINE_IN_TEN) ** 2, 1 / (3 + np.abs(near - index)))
    own, miss = (uncertainty / NINE_IN_TEN) ** 2 + 1e-6, angle_between(up, mount)
    doubt = NINE_IN_TEN * float(np.sqrt(prior))
    if miss > _CONFLICT * np.sqrt(own + prior):
        is_believed = Tilt.from_up(up, uncertainty).sure and uncertainty <= max(_PRECISE, doubt)
        is_overturned = miss > _OVERTURNED and doubt < _OVERTURNED / 4
        return (up, uncertainty) if is_believed and not is_overturned else (mount, doubt)
    joint = NINE_IN_TEN * float(np.sqrt(1 / (1 / own + 1 / prior)))
    return unit(up / own + mount / prior), max(joint, SHARED_ERROR * min(uncertainty, doubt))


def _mount(ups: np.ndarray, variances: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, float]:
    """The usual up, and the variance of another frame about it."""
    mount = consensus(ups, variances + 1)
    for _ in range(4):
        misses = angle_between(ups, mount)
        sway = _SWAYS[(likelihood(misses, variances + _SWAYS[:, None]) @ shares).argmax()]
        weights = trust(misses, variances + sway)
        mount = unit((weights * shares) @ ups)
    shared = SHARED_ERROR**2 * np.average(variances, weights=weights)
    # A few neighbours may agree by chance.
    return mount, float(sway + max(1 / weights.sum(), shared) + 4 / len(ups) ** 2)
