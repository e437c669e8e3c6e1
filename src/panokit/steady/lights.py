"""A style's lighting for every frame of a video, from its lighting for a few.

A network's answer jumps about between frames that look alike. So it is asked at key frames only, each
answer is faded in over the time to the next, and in between the fields move with the scene.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from panokit.sphere.pixels import small_copy
from panokit.sphere.window import local_mean
from panokit.steady.carrying import carried
from panokit.steady.tracker import Step, Tracker
from panokit.style.lighting import Lighting

_PAUSE = 0.4  # seconds between key frames
_SOONEST = 0.1  # where the scene changes fast
_CHANGED = 0.05  # share of the picture that the key frame doesn't show, after which there is a new one
_UPTAKE = 0.5  # of a new answer, where the old one still fits


@dataclass(frozen=True)
class _Key:
    time: float
    step: Step | None
    picture: np.ndarray  # at the fields' size
    start: np.ndarray  # (2, h, w, 3) gain and light at its time
    goal: np.ndarray  # and a pause later
    answer: Lighting


class SteadyLighting:
    """For each frame in order, call `advance` and then `at`."""

    def __init__(self) -> None:
        self._tracker = Tracker()
        self._key: _Key | None = None
        self._step: Step | None = None
        self._time = 0.0

    def advance(self, grey: np.ndarray, time: float) -> bool:
        """Whether a new shot starts here."""
        self._step, self._time = self._tracker.follow(grey), time
        if self._key and _shot(self._key.step) != _shot(self._step):
            self._key = None
        return self._key is None

    def at(self, eyes: list[np.ndarray], find: Callable[[np.ndarray], Lighting]) -> list[Lighting]:
        """The lighting of each eye's picture. `find` gives the style's answer, for the first."""
        if key := self._key:
            fields, novelty = self._carried(key, eyes[0])
            age = self._time - key.time + 1e-6
            if age >= _PAUSE or (age >= _SOONEST and novelty.mean() > _CHANGED):
                key = self._new_key(eyes[0], find(eyes[0]))
                uptake = _UPTAKE + (1 - _UPTAKE) * local_mean(novelty, 4)[..., None]
                key = replace(key, start=fields, goal=fields + (key.goal - fields) * uptake)
        else:
            key = self._new_key(eyes[0], find(eyes[0]))
            fields = key.start
        self._key, moment = key, abs(round(1000 * self._time))
        of_eyes = [fields, *(self._carried(key, eye)[0] for eye in eyes[1:])]
        return [replace(key.answer, gain=gain, light=light, moment=moment) for gain, light in of_eyes]

    def _new_key(self, eye: np.ndarray, answer: Lighting) -> _Key:
        fields, (height, width) = np.stack([answer.gain, answer.light]), answer.gain.shape[:2]
        return _Key(self._time, self._step, small_copy(eye, width, height), fields, fields, answer)

    def _carried(self, key: _Key, eye: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share, (height, width) = min((self._time - key.time) / _PAUSE, 1), key.picture.shape[:2]
        fields = key.start + (key.goal - key.start) * np.float32(share)
        rotation = key.step.pose.T @ self._step.pose if key.step and self._step else np.eye(3)
        return carried(fields, key.picture, small_copy(eye, width, height), rotation)


def _shot(step: Step | None) -> int | None:
    return step.shot if step else None
