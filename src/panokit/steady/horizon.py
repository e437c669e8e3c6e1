"""Gathers what the tracker and the leveller see of each frame, and settles on one horizon."""

from array import array
from collections import Counter
from collections.abc import Callable

import numpy as np

from panokit.sphere.rotations import ZENITH, angle_between, rotation_matrix, tilt_angles, unit
from panokit.steady.doubt import STEADYING, steadied, usual_mount
from panokit.steady.fusion import Sightings, fuse
from panokit.steady.heading import headings
from panokit.steady.mount import lean
from panokit.steady.track import Track
from panokit.steady.tracker import SHORT_SHOT, Tracker
from panokit.upright.tilt import ALWAYS_SURE, NEGLIGIBLE, Tilt

_PAUSES = (0.25, 1.0)  # seconds between estimates: at a shot's start, and doubling up to this
_WANDER = 0.03**2  # square degrees a second, that tracking may drift unnoticed
_STILL = 0.05  # degrees by which a camera on a tripod seems to move
_FAINT = 4  # standard deviation, of 255, under which a frame is not worth an estimate
_UNTRACKED = -1  # stands for the shot of a frame that shows nothing to follow
_COLUMNS = 12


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
        index, step = len(self._rows) // _COLUMNS, self._tracker.follow(grey)
        shot, pose, drift = step or (_UNTRACKED, np.eye(3), 0.0)
        self._rows.extend((time, shot, drift, *pose.ravel()))
        # A frame without corners may still have a horizon, such as the sea's.
        if always or (time >= self._due.get(shot, time) and (step or grey.std() > _FAINT)):
            tilt = self._estimates[index] = estimate()
            longest = _PAUSES[1] if tilt.uncertainty <= ALWAYS_SURE else _PAUSES[1] / 2
            self._due[shot] = time + min(_PAUSES[0] * 2 ** min(self._looks[shot], 8), longest) - 1e-6
            self._looks[shot] += 1

    def tilts(self) -> list[Tilt]:
        """For photos from one mount."""
        ups, uncertainties = _Run(self._rows, self._estimates).fused()
        return [Tilt.from_up(*lean(ups, uncertainties, index)) for index in range(len(ups))]

    def track(self, smoothing: float = 0, force: bool = False) -> Track:
        """For a video. Unless forced, a doubtful shot leans on the camera's average attitude."""
        run = _Run(self._rows, self._estimates)
        ups, uncertainties = run.leaning()
        ups, is_sure = run.completed(ups, uncertainties, force)
        tilts = np.array([tilt_angles(up) for up in ups])
        if np.abs(tilts).max() < NEGLIGIBLE and np.ptp(tilts, axis=0).max() < _STILL:
            tilts[:] = 0
        count = len(tilts)
        return Track(
            frames=np.arange(count),
            tilts=tilts,
            angles=np.column_stack([run.yaws(tilts, smoothing), np.zeros((count, 2))]),
            times=run.times,
            uncertainties=uncertainties.clip(0, 180),
            shots=np.maximum.accumulate(np.unique(run.shots.clip(0), return_inverse=True)[1]),
            length=count,
            sure=is_sure,
        )


class _Run:
    """All that was gathered, as arrays with a row for each frame. Ups are in each camera's own frame."""

    def __init__(self, rows: "array[float]", estimates: dict[int, Tilt]) -> None:
        table = np.array(rows).reshape(-1, _COLUMNS)
        self.times, self.shots, self.drift = table[:, 0], table[:, 1].astype(int), table[:, 2]
        self.poses = table[:, 3:].reshape(-1, 3, 3)
        self.ups, self.uncertainties = np.tile(ZENITH, (len(table), 1)), np.full(len(table), np.inf)
        for index, tilt in estimates.items():
            self.ups[index], self.uncertainties[index] = tilt.up, tilt.uncertainty
        order = np.argsort(self.shots, kind="stable")
        numbers, starts = np.unique(self.shots[order], return_index=True)
        self.members: dict[int, np.ndarray] = dict(
            zip(numbers.tolist(), np.split(order, starts[1:]), strict=True)
        )

    def fused(self) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's up and its uncertainty, from its own shot alone."""
        ups, uncertainties = self.ups.copy(), self.uncertainties.copy()
        for shot, frames in self.members.items():
            if shot != _UNTRACKED and len(frames) > 1:
                fused, uncertainties[frames] = fuse(self._sightings(frames))
                ups[frames] = self._in_cameras(frames, fused)
        return ups, uncertainties

    def leaning(self) -> tuple[np.ndarray, np.ndarray]:
        """`fused`, where frames with little or no tracking lean on their neighbours, as in a time-lapse."""
        fused = self.fused()
        ups, uncertainties = (values.copy() for values in fused)
        for shot, frames in self.members.items():
            for index in frames[np.isfinite(self.uncertainties[frames])] if _is_loose(shot, frames) else ():
                linked = [index] if shot == _UNTRACKED else frames
                up, uncertainties[linked] = lean(*fused, index)
                ups[linked] = up @ self.poses[index].T @ self.poses[linked]
        return ups, uncertainties

    def completed(self, ups: np.ndarray, uncertainties: np.ndarray, force: bool) -> tuple[np.ndarray, bool]:
        """An up for every frame, with doubtful shots steadied and gaps bridged; and whether all is sure."""
        ups, sure, doubtful = ups.copy(), np.isfinite(uncertainties), []
        for shot, frames in self.members.items():
            frames = frames[sure[frames]]
            if frames.size and not (force or _is_sure(ups[frames], uncertainties[frames])):
                sure[frames] = False
                doubtful += [] if _is_loose(shot, frames) else [frames]
        known, times = sure.copy(), self.times
        for frames in doubtful:
            near = sure & (times > times[frames[0]] - STEADYING) & (times < times[frames[-1]] + STEADYING)
            tops = self.poses[frames] @ usual_mount(ups[frames], uncertainties[frames], ups[near])
            ups[frames] = self._in_cameras(frames, steadied(tops, times[frames], self._sightings(frames)))
            known[frames] = True
        if not known.any():
            return np.tile(ZENITH, (len(ups), 1)), False
        bridged = np.stack([np.interp(times, times[known], axis[known]) for axis in ups.T], 1)
        return unit(bridged), bool(not doubtful and sure.mean() > 0.5)

    def yaws(self, tilts: np.ndarray, smoothing: float) -> np.ndarray:
        yaws = np.zeros(len(tilts))
        for shot, frames in self.members.items():
            if shot != _UNTRACKED:
                turns = self.poses[frames] @ np.array([rotation_matrix(0, *tilt).T for tilt in tilts[frames]])
                yaws[frames] = headings(turns, tilts[frames, 0], self.times[frames], smoothing)
        return yaws

    def _sightings(self, frames: np.ndarray) -> Sightings:
        keys = np.flatnonzero(np.isfinite(self.uncertainties[frames]))
        seen = np.einsum("kij,kj->ki", self.poses[frames[keys]], self.ups[frames[keys]])
        drift = np.maximum.accumulate(self.drift[frames] + _WANDER * self.times[frames]) + 1e-9 * frames
        return Sightings(seen, self.uncertainties[frames[keys]], keys, drift)

    def _in_cameras(self, frames: np.ndarray, directions: np.ndarray) -> np.ndarray:
        return np.einsum("kji,kj->ki", self.poses[frames], directions)


def _is_loose(shot: int, frames: np.ndarray) -> bool:
    return shot == _UNTRACKED or len(frames) < SHORT_SHOT


def _is_sure(ups: np.ndarray, uncertainties: np.ndarray) -> bool:
    """As for a picture with the shot's typical tilt."""
    typical = float(np.sqrt(np.mean(angle_between(ups, ZENITH) ** 2)))
    return Tilt(typical, 0, float(np.median(uncertainties))).sure
