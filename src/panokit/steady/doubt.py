"""The best guess for a shot whose tilt stays in doubt: on average, a camera is held about upright."""

import numpy as np

from panokit.sphere.rotations import ZENITH, angle_between, unit
from panokit.steady.fusion import NINE_IN_TEN, Sightings, consensus, fuse
from panokit.steady.heading import smoothed
from panokit.upright.tilt import ALWAYS_SURE

STEADYING = 4.0  # seconds to either side, over which the camera's attitude is averaged
_TORN = 45  # degrees of uncertainty, past which an estimate had a rival, such as the scene on its head
_CHANCE = 12  # degrees by which a lone such estimate is doubted; several that agree are doubted less
_NEAR = 8  # estimates on either side whose scatter counts


def usual_mount(ups: np.ndarray, uncertainties: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """A doubtful shot's usual up: that of the sure frames around it, unless its own estimates deny that."""
    if not len(neighbours):
        return ZENITH
    usual = unit(neighbours.mean(0))
    return usual if angle_between(usual, ups.mean(0)) < np.median(uncertainties) else ZENITH


def steadied(tops: np.ndarray, times: np.ndarray, sightings: Sightings) -> np.ndarray:
    """Up at each frame, between the estimates and the average of `tops`, where the mount's up pointed.

    The more the camera sways, the less that average says. So a still or stabilised camera stays as it is.
    """
    usual = unit(np.stack([smoothed(axis, times, STEADYING) for axis in tops.T], 1))
    sway = smoothed(angle_between(tops, usual) ** 2 / 2, times, STEADYING)
    ups, uncertainties = fuse(_settled(sightings, usual[sightings.keys]))
    share = sway / (sway + (uncertainties / NINE_IN_TEN) ** 2) * (angle_between(ups, usual) < _TORN)
    share = smoothed(share, times, STEADYING)
    return unit(usual + share[:, None] * (ups - usual))


def _settled(sightings: Sightings, usual: np.ndarray) -> Sightings:
    """The camera's usual attitude decides between rivals. The doubt that is left shows in the scatter."""
    ups, uncertainties = sightings.ups.copy(), sightings.uncertainties.copy()
    is_torn = uncertainties > _TORN
    ups[is_torn & (angle_between(ups, usual) > 90)] *= -1
    torn = np.flatnonzero(is_torn & (angle_between(ups, usual) < _TORN))
    for place, index in enumerate(torn):
        near = ups[torn[max(place - _NEAR, 0) : place + _NEAR + 1]]
        scatter = np.median(angle_between(near, consensus(near, np.ones(len(near)))))
        uncertainties[index] = max(2 * NINE_IN_TEN * scatter, _CHANCE / len(near) ** 2, ALWAYS_SURE)
    return sightings._replace(ups=ups, uncertainties=uncertainties)
