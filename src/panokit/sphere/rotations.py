"""Rotations, and the up vectors that describe tilts."""

import math

import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.arrays import Array, namespace

ZENITH = np.array([0.0, 0.0, 1.0])
REWEIGHTINGS = 5


def rotation_matrix(yaw: float = 0, pitch: float = 0, roll: float = 0) -> np.ndarray:
    """Rz(-yaw) Rx(pitch) Ry(roll), which takes directions from the camera's frame to the world's."""
    if not all(map(math.isfinite, (yaw, pitch, roll))):
        raise PanokitError(f"angles must be finite numbers, not yaw {yaw}, pitch {pitch}, roll {roll}")
    return rotation_matrices(*np.array([yaw, pitch, roll], np.float64))


def rotation_matrices(yaw: Array, pitch: Array, roll: Array) -> Array:
    """The (..., 3, 3) poses for NumPy or PyTorch angles of one shape, with the product multiplied out."""
    xp = namespace(yaw)
    angles = [degrees * (math.pi / 180) for degrees in (yaw, pitch, roll)]
    (cy, cp, cr), (sy, sp, sr) = map(xp.cos, angles), map(xp.sin, angles)
    entries = (
        *(cy * cr + sy * sp * sr, sy * cp, cy * sr - sy * sp * cr),
        *(cy * sp * sr - sy * cr, cy * cp, -sy * sr - cy * sp * cr),
        *(-cp * sr, sp, cp * cr),
    )
    return xp.reshape(xp.stack(entries, axis=-1), (*yaw.shape, 3, 3)) + 0.0  # no minus zeros


def is_identity(rotation: np.ndarray) -> bool:
    return np.allclose(rotation, np.eye(3), rtol=0, atol=1e-9)


def rotation_angles(rotation: np.ndarray) -> tuple[float, float, float]:
    """Yaw, pitch and roll of a rotation matrix. Looking straight up or down, roll is 0."""
    pitch, roll = tilt_angles(rotation[2])
    about_z = rotation @ rotation_matrix(0, pitch, roll).T
    return math.degrees(math.atan2(about_z[0, 1], about_z[0, 0])), pitch, roll


def tilt_angles(up: np.ndarray) -> tuple[float, float]:
    """Pitch and roll of the camera that sees `up` in its own frame."""
    x, y, z = map(float, up)
    sideways = math.hypot(x, z)
    roll = math.atan2(-x, z) if sideways > 1e-12 else 0.0
    return math.degrees(math.atan2(y, sideways)) + 0.0, math.degrees(roll) + 0.0  # + 0.0 clears a minus zero


def levelling_rotation(up: np.ndarray) -> np.ndarray:
    """The turn that makes `up` the zenith and keeps the heading of the picture's centre."""
    return rotation_matrix(0, *tilt_angles(up)).T


def best_rotation(before: np.ndarray, after: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """The rotation that takes most of (N, 3) directions to the others, and its median miss in degrees."""
    trust = weights
    for _ in range(REWEIGHTINGS):
        left, _, right = np.linalg.svd((after * trust[:, None]).T @ before)
        rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        misses = angle_between(before @ rotation.T, after)
        typical = float(np.median(misses)) + 1e-6
        trust = weights / (1 + (misses / (2 * typical)) ** 2)
    return rotation, typical


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Degrees between (..., 3) vectors of any length."""
    sine = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.degrees(np.arctan2(sine, np.sum(first * second, axis=-1)))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
