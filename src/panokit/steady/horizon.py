"""Gathers what the tracker and the leveller see of each frame, and settles on one horizon."""

from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from panokit.sphere.rotations import ZENITH, angle_between, rotation_matrix, tilt_angles, unit
from panokit.steady.fusion import fuse
from panokit.steady.heading import headings, smoothed
from panokit.steady.mount import lean
from panokit.steady.track import Track
from panokit.steady.tracker import SHORT_SHOT, Tracker
from panokit.upright.tilt import ALWAYS_SURE, NEGLIGIBLE, Tilt

_PAUSES = (0.25, 1.0)  # seconds between estimates: at a shot's start, and doubling up to this
_WANDER = 0.03**2  # square degrees a second, that tracking may drift unnoticed
_STILL = 0.05  # degrees by which a camera on a tripod seems to move
_STEADYING = 4.0  # seconds


class Horizon:
    """Takes frames in order. It keeps about a hundred bytes of each, and no pixels."""

    def __init__(self) -> None:
        self._tracker = Tracker()
        self._rows = array("d")  # time, shot, drift and pose
        self._estimates: dict[int, Tilt] = {}
        self._looks: Counter[int] = Counter()
        self._due: dict[int, float] = {}

    def add(self, grey: np.ndarray, time: float, estimate: Callable[[], Tilt], always: bool = False) -> None:
        """`estimate` is called for key frames, or `always`."""
        index, step = len(self._rows) // 12, self._tracker.follow(grey)
        shot, pose, drift = step or (-1, np.eye(3), 0.0)
        self._rows.extend((time, shot, drift, *pose.ravel()))
        # A frame without corners may still have a horizon, such as the sea's.
        if always or (time >= self._due.get(shot, time) and (step or grey.std() > 4)):
            tilt = self._estimates[index] = estimate()
            longest = _PAUSES[1] if tilt.uncertainty <= ALWAYS_SURE else _PAUSES[1] / 2
            self._due[shot] = time + min(_PAUSES[0] * 2 ** min(self._looks[shot], 8), longest) - 1e-6
            self._looks[shot] += 1

    def tilts(self) -> list[Tilt]:
        """For photos from one mount."""
        ups, uncertainties = self._fused()
        return [Tilt.from_up(*lean(ups, uncertainties, index)) for index in range(len(ups))]

    def track(self, smoothing: float = 0, force: bool = False) -> tuple[Track, bool]:
        """For a video, and whether all of it is sure. A doubtful shot is only steadied, unless forced."""
        times, shots, _, poses = self._columns()
        members, (ups, uncertainties) = _members(shots), self._leaning()
        known, doubtful = np.isfinite(uncertainties), []
        for shot, frames in members.items():
            frames = frames[known[frames]]
            if frames.size and not (force or _is_sure(ups[frames], uncertainties[frames])):
                known[frames] = False
                doubtful += [] if _is_loose(shot, frames) else [frames]
        is_sure, sure = bool(not doubtful and known.mean() > 0.5), known.copy()
        for frames in doubtful:
            near = sure & (times > times[frames[0]] - _STEADYING) & (times < times[frames[-1]] + _STEADYING)
            mount = _mount(ups[frames], uncertainties[frames], ups[near])
            ups[frames], known[frames] = _steadied(poses[frames], times[frames], mount), True
        if known.any():
            ups = unit(np.stack([np.interp(times, times[known], axis[known]) for axis in ups.T], 1))
        else:
            ups[:] = ZENITH
        tilts, angles = np.array([tilt_angles(up) for up in ups]), np.zeros((len(ups), 3))
        if np.abs(tilts).max() < NEGLIGIBLE and np.ptp(tilts, axis=0).max() < _STILL:
            tilts[:] = 0
        for frames in (frames for shot, frames in members.items() if shot >= 0):
            turns = poses[frames] @ np.array([rotation_matrix(0, *tilt).T for tilt in tilts[frames]])
            angles[frames, 0] = headings(turns, tilts[frames, 0], times[frames], smoothing)
        numbers = np.maximum.accumulate(np.unique(shots.clip(0), return_inverse=True)[1])
        count = len(ups)
        return Track(
            np.arange(count), tilts, angles, times, uncertainties.clip(0, 180), numbers, count
        ), is_sure

    def _leaning(self) -> tuple[np.ndarray, np.ndarray]:
        """`_fused`, where frames with little or no tracking lean on their neighbours, as in a time-lapse."""
        _, shots, _, poses = self._columns()
        fused = self._fused()
        ups, uncertainties = (values.copy() for values in fused)
        for shot, frames in _members(shots).items():
            for index in self._estimates.keys() & frames.tolist() if _is_loose(shot, frames) else ():
                linked = [index] if shot < 0 else frames
                up, uncertainties[linked] = lean(*fused, index)
                ups[linked] = up @ poses[index].T @ poses[linked]
        return ups, uncertainties

    def _columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        rows = np.array(self._rows).reshape(-1, 12)
        return rows[:, 0], rows[:, 1].astype(int), rows[:, 2], rows[:, 3:].reshape(-1, 3, 3)

    def _fused(self) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's up in its own camera's frame, and its uncertainty, from its own shot alone."""
        times, shots, drift, poses = self._columns()
        ups, uncertainties = np.tile(ZENITH, (len(times), 1)), np.full(len(times), np.inf)
        for index, tilt in self._estimates.items():
            ups[index], uncertainties[index] = tilt.up, tilt.uncertainty
        for shot, frames in _members(shots).items():
            if shot < 0 or len(frames) == 1:
                continue
            keys = np.flatnonzero(np.isfinite(uncertainties[frames]))
            seen = np.einsum("kij,kj->ki", poses[frames[keys]], ups[frames[keys]])
            walk = np.maximum.accumulate(drift[frames] + _WANDER * times[frames]) + 1e-9 * frames
            fused, uncertainties[frames] = fuse(seen, uncertainties[frames[keys]], keys, walk)
            ups[frames] = np.einsum("kji,kj->ki", poses[frames], fused)
        return ups, uncertainties


def _members(shots: np.ndarray) -> dict[int, np.ndarray]:
    """The frames of each shot. Those that couldn't be tracked are under -1."""
    order = np.argsort(shots, kind="stable")
    numbers, starts = np.unique(shots[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))


def _is_loose(shot: int, frames: np.ndarray) -> bool:
    return shot < 0 or len(frames) < SHORT_SHOT


def _is_sure(ups: np.ndarray, uncertainties: np.ndarray) -> bool:
    """As for a picture with the shot's typical tilt."""
    typical = float(np.sqrt(np.mean(angle_between(ups, ZENITH) ** 2)))
    return Tilt(typical, 0, float(np.median(uncertainties))).sure


def _mount(ups: np.ndarray, uncertainties: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """A doubtful shot's usual up: that of the sure frames around it, unless its own estimates deny that."""
    if not len(neighbours):
        return ZENITH
    usual = unit(neighbours.mean(0))
    return usual if angle_between(usual, ups.mean(0)) < np.median(uncertainties) else ZENITH


def _steadied(poses: np.ndarray, times: np.ndarray, mount: np.ndarray) -> np.ndarray:
    """For each frame, where that direction of the camera points on average over the seconds around it."""
    tops = np.stack([smoothed(axis, times, _STEADYING) for axis in (poses @ mount).T], 1)
    return np.einsum("kji,kj->ki", poses, unit(tops))
