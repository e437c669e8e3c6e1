"""A picture's tilt, and whether it is worth correcting."""

import math
from dataclasses import dataclass

import numpy as np

from panokit.sphere.rotations import rotation_matrix, tilt_angles

ALWAYS_SURE = 2.0  # degrees of uncertainty
NEVER_SURE = 12.0
SURE_SHARE = 0.4  # between those, the uncertainty may be this share of the tilt
NEGLIGIBLE = 0.3  # degrees of tilt
NEGLIGIBLE_SHARE = 0.4  # of the uncertainty


@dataclass(frozen=True)
class Tilt:
    """Pitch and roll in degrees. The truth lies within `uncertainty` degrees of `up` nine times in ten."""

    pitch: float
    roll: float
    uncertainty: float = 0.0

    @classmethod
    def from_up(cls, up: np.ndarray, uncertainty: float = 0.0) -> "Tilt":
        return cls(*tilt_angles(up), float(uncertainty))

    @property
    def rotation(self) -> np.ndarray:
        """Rx(pitch) Ry(roll), which levelling undoes."""
        return rotation_matrix(0, self.pitch, self.roll)

    @property
    def up(self) -> np.ndarray:
        """The unit vector against gravity, in the picture's frame."""
        return self.rotation[2]

    @property
    def angle(self) -> float:
        """Degrees between `up` and the picture's zenith."""
        x, y, z = self.up
        return math.degrees(math.atan2(math.hypot(x, y), z))

    @property
    def sure(self) -> bool:
        """Whether the estimate is precise, or at least far smaller in its doubt than in its effect."""
        return self.uncertainty <= min(max(ALWAYS_SURE, SURE_SHARE * self.angle), NEVER_SURE)

    def correction(self, force: bool = False) -> "Tilt | None":
        """What to undo for this estimate: None if it is doubtful, and no tilt if it is negligible."""
        if not self.sure:
            return self if force else None
        # A picture that is level as far as can be told would only lose sharpness.
        return Tilt(0, 0) if self.angle < max(NEGLIGIBLE, NEGLIGIBLE_SHARE * self.uncertainty) else self
