"""A style's lighting for every frame of a video, from its lighting for a few.

A network's answer jumps about between frames that look alike. So it is asked at key frames only, each
answer is faded in over the time to the next, and in between the fields move with the scene.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_positions, panorama_rays
from panokit.sphere.resample import turn
from panokit.sphere.window import padded
from panokit.steady.tracker import WIDTHS, Step, Tracker
from panokit.style.lighting import Lighting

_PAUSE = 0.4  # seconds between key frames
_SOONEST = 0.1  # where the scene changes fast
_CHANGED = 0.03  # share of the picture that the key frame doesn't show, after which there is a new one
_DIFFERENT = 24  # of 255
_UPTAKE = 0.5  # of a new answer, where the old one still fits
_MARGIN = 16  # pixels by which flow may cross the seam or a pole


@dataclass(frozen=True)
class _Key:
    time: float
    step: Step | None
    grey: np.ndarray
    start: np.ndarray  # (2, h, w, 3) gain and light at its time
    goal: np.ndarray  # and a pause later
    answer: Lighting


class SteadyLighting:
    """For each frame in order, call `advance` and then `at`."""

    def __init__(self) -> None:
        self._tracker = Tracker()
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(1)
        self._key: _Key | None = None
        self._step: Step | None = None
        self._time = 0.0

    def advance(self, grey: np.ndarray, time: float) -> bool:
        """Whether a new shot starts here."""
        self._step, self._time = self._tracker.follow(grey), time
        if self._key and _shot(self._key.step) != _shot(self._step):
            self._key = None
        return self._key is None

    def at(self, greys: list[np.ndarray], find: Callable[[], Lighting]) -> list[Lighting]:
        """The lighting of each eye. `find` gives the style's answer for the first."""
        greys = [resized(grey, WIDTHS[0]) for grey in greys]
        key, fields, unseen = self._key, None, np.zeros(1)
        if key:
            fields, unseen = self._carried(key, greys[0])
        age = self._time - key.time + 1e-6 if key else _PAUSE
        if not key or age >= _PAUSE or (age >= _SOONEST and unseen.mean() > _CHANGED):
            answer = find()
            goal = np.stack([answer.gain, answer.light])
            if fields is not None:
                fresh = cv2.resize(unseen, goal.shape[2:0:-1])[..., None]
                goal = fields + (goal - fields) * (_UPTAKE + (1 - _UPTAKE) * fresh)
            fields = goal if fields is None else fields
            key = self._key = _Key(self._time, self._step, greys[0], fields, goal, answer)
        assert fields is not None
        eyes = [fields, *(self._carried(key, grey)[0] for grey in greys[1:])]
        moment = abs(round(1000 * self._time))
        return [replace(key.answer, gain=gain, light=light, moment=moment) for gain, light in eyes]

    def _carried(self, key: _Key, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The key frame's present fields where this frame shows their things, and what it didn't show."""
        share = np.float32(min((self._time - key.time) / _PAUSE, 1))
        fields = key.start + (key.goal - key.start) * share
        rotation = key.step.pose.T @ self._step.pose if key.step and self._step else np.eye(3)
        before, now = padded(turn(key.grey, rotation, "linear"), _MARGIN), padded(grey, _MARGIN)
        flow = self._flow.calc(now, before, None)  # type: ignore[call-overload]
        rows, cols = np.indices(now.shape, np.float32)
        matched = cv2.remap(before, cols + flow[..., 0], rows + flow[..., 1], cv2.INTER_LINEAR)
        inside = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
        unseen = cv2.blur((cv2.absdiff(matched, now) > _DIFFERENT).astype(np.float32), (5, 5))[inside]
        height, width = fields.shape[1:3]
        flow = cv2.resize(flow[inside], (width, height)) * np.float32(width / grey.shape[1])
        rows, cols = np.indices((height, width), np.float32)
        rays = panorama_rays(cols + flow[..., 0], rows + flow[..., 1], width, height)
        cols, rows = panorama_positions(rays @ rotation.T.astype(np.float32), width, height)
        moved = [cv2.remap(padded(field, 2), cols + 2, rows + 2, cv2.INTER_LINEAR) for field in fields]
        return np.stack(moved), unseen


def _shot(step: Step | None) -> int | None:
    return step.shot if step else None
