"""The turn of each frame of a video."""

from dataclasses import dataclass
from hashlib import sha256

import cv2
import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.rotations import rotation_angles, rotation_matrix


@dataclass(frozen=True, eq=False)
class Track:
    """Arrays with a row for each listed frame. Other frames get a turn between their neighbours'."""

    frames: np.ndarray  # counted from 0, rising
    tilts: np.ndarray  # pitch and roll, which are undone
    angles: np.ndarray  # yaw, pitch and roll, by which the frame is then rotated
    times: np.ndarray | None = None  # seconds
    uncertainties: np.ndarray | None = None
    shots: np.ndarray | None = None
    length: int | None = None  # of the video that it was made for
    sure: bool = True  # false if the tilt of some shot stayed in doubt

    @classmethod
    def constant(cls, rotation: np.ndarray) -> "Track":
        return cls(np.zeros(1, int), np.zeros((1, 2)), np.array([rotation_angles(rotation.T)]))

    @property
    def moves(self) -> bool:
        return bool(np.abs(self.tilts).max() > 1e-9 or np.abs(self.angles).max() > 1e-9)

    def inverse(self) -> "Track":
        angles = np.array([rotation_angles(self._listed(row)) for row in range(len(self.frames))])
        return Track(self.frames, np.zeros_like(self.tilts), angles, length=self.length)

    def rotation(self, frame: float) -> np.ndarray:
        """Takes a direction in that frame of the input to the same thing's direction in the output."""
        after = min(int(np.searchsorted(self.frames, frame)), len(self.frames) - 1)
        before = max(after - 1, 0)
        share = np.interp(frame, self.frames[[before, after]], (0, 1))
        rotation = self._listed(after)
        if share < 1 and before < after:
            rotation = _between(self._listed(before), rotation, share)
        return rotation

    def check_fits(self, length: int, slack: int = 0) -> None:
        """The video has `length` frames, or up to `slack` fewer."""
        if self.length is not None and not length - slack <= self.length <= length:
            raise PanokitError(f"it has {length} frames, and the report is of a video with {self.length}")
        if self.frames[-1] >= length:
            raise PanokitError(f"the report names frame {self.frames[-1]}, and the last is {length - 1}")

    @property
    def checksum(self) -> str:
        """Tells whether a turn was edited."""
        numbers = np.column_stack([self.frames, self.tilts, self.angles]) + 0.0  # no minus zeros
        return f"sha256-{sha256(numbers.astype('<f8').tobytes()).hexdigest()[:24]}"

    def __repr__(self) -> str:
        return f"Track({self.checksum}, length={self.length})"  # resuming compares settings by this

    def _listed(self, row: int) -> np.ndarray:
        return rotation_matrix(*self.angles[row]).T @ rotation_matrix(0, *self.tilts[row])


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    return cv2.Rodrigues(cv2.Rodrigues(second @ first.T)[0] * share)[0] @ first
