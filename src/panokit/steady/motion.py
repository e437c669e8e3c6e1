"""The camera's rotation, from directions in which two frames see the same things."""

from typing import NamedTuple

import cv2
import numpy as np

from panokit.sphere.rotations import unit

_STEPS = 8
_DISTANT = 0.05  # weight of the belief that a point is too far away to show parallax
_BESIDE_COURSE = 0.1  # radians, within which the circles crowd too much to steer by
_GUESSES = 300
_ROUGHLY = np.cos(np.radians(3))


class Motion(NamedTuple):
    rotation: np.ndarray  # takes the later frame's directions to the earlier one's
    fits: np.ndarray  # whether each pair obeys it
    parallax: float  # median degrees that those pairs still lie apart
    error: float  # expected, in degrees


def fit_motion(before: np.ndarray, after: np.ndarray, rotation: np.ndarray, tolerance: float) -> Motion:
    """Refine a rotation between (N, 3) unit directions, which are good to `tolerance` degrees.

    A camera that travels sees near things slide along great circles through its course, and the floor would
    pull a plain fit. So the course is fitted too, and what counts is how far a point lies off its circle.
    """
    limit = np.radians(tolerance)
    for _ in range(3):
        slides = np.cross(after @ rotation.T, before)
        sizes = np.linalg.norm(slides, axis=1)
        weights = _trust(sizes, np.median(sizes) + limit / 10)
        rotation = _turned(rotation, _solved(_crossing(before), slides, weights)[0])
    slides = np.cross(after @ rotation.T, before)
    slides /= np.linalg.norm(slides, axis=1, keepdims=True) + limit
    course = np.linalg.eigh(slides.T @ slides)[1][:, 0]
    for _ in range(_STEPS):
        seen = after @ rotation.T
        normals = np.cross(course, before)
        reach = np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        across = normals / reach
        along = np.cross(across, before)
        off, slid = (np.sum(axis * seen, 1) for axis in (across, along))
        scale = max(2 * float(np.median(np.abs(off))), limit / 10)
        sideways = np.linalg.svd(course[None])[2][1:]
        slopes = np.block(
            [
                [along, (across @ sideways.T) * (-slid[:, None] / np.maximum(reach, _BESIDE_COURSE))],
                [-across, np.zeros((len(off), 2))],
            ]
        )
        weights = _trust(off, scale)
        weights = np.concatenate([weights, _DISTANT * weights * _trust(slid, scale)])
        step, spread = _solved(slopes, np.concatenate([off, slid]), weights)
        rotation, course = _turned(rotation, step[:3]), unit(course + step[3:] @ sideways)
    fits = np.abs(off) < limit
    parallax = float(np.median(np.abs(slid[fits]))) if fits.any() else np.pi
    return Motion(rotation, fits, np.degrees(parallax), np.degrees(scale * spread))


def guess_rotation(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rotation, of any size, that brings most pairs within a few degrees. Most may be false."""
    picks = np.random.default_rng(0).integers(len(before), size=(2, _GUESSES))

    def axes(directions: np.ndarray) -> np.ndarray:
        first, second = directions[picks]
        middle, normal = unit(first + second), unit(np.cross(first, second))
        return np.stack([middle, normal, np.cross(middle, normal)], -1)

    guesses = (axes(before) @ axes(after).transpose(0, 2, 1))[picks[0] != picks[1]]
    closeness = guesses.reshape(-1, 9) @ (before[:, :, None] * after[:, None]).reshape(-1, 9).T
    near = closeness[(closeness > _ROUGHLY).sum(1).argmax()] > _ROUGHLY
    left, _, right = np.linalg.svd(before[near].T @ after[near])
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def _trust(misses: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + (misses / scale) ** 2) ** 2


def _crossing(directions: np.ndarray) -> np.ndarray:
    """For each direction, the part of a small turn that moves it."""
    return np.eye(3) - directions[:, :, None] * directions[:, None]


def _solved(slopes: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Weighted least squares, and the error of its first three terms for targets that are good to 1."""
    weights = weights.repeat(targets.size // len(weights))
    slopes = slopes.reshape(targets.size, -1)
    weighted = slopes.T * weights
    inverse = np.linalg.inv(weighted @ slopes + 1e-9 * np.eye(slopes.shape[1]))
    return inverse @ weighted @ targets.ravel(), float(np.sqrt(abs(np.trace(inverse[:3, :3]))))


def _turned(rotation: np.ndarray, step: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(step)[0] @ rotation
