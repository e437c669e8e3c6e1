"""The rotation of a sound field."""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Legendre

from panokit.sphere.rotations import unit


def mixing(rotation: np.ndarray, order: int) -> np.ndarray:
    """The matrix on ACN channels that moves a sound from any direction d to `rotation @ d`."""
    directions, inverse = _probes(order)
    return _harmonics(directions @ rotation.T, order) @ inverse


def _harmonics(directions: np.ndarray, order: int) -> np.ndarray:
    """(channels, N) gains of sounds from these directions, in ACN order with SN3D weights."""
    right, forward, up = directions.T
    around = forward - 1j * right  # ambisonic azimuth runs to the left
    gains = []
    for degree in range(order + 1):
        for index in range(-degree, degree + 1):
            size = abs(index)
            weight = math.sqrt(
                (2 if size else 1) * math.factorial(degree - size) / math.factorial(degree + size)
            )
            wave = (around**size).imag if index < 0 else (around**size).real
            gains.append(weight * _legendre(degree, size)(up) * wave)
    return np.array(gains)


@cache
def _legendre(degree: int, derivative: int) -> Legendre:
    return Legendre.basis(degree).deriv(derivative)


@cache
def _probes(order: int) -> tuple[np.ndarray, np.ndarray]:
    directions = unit(np.random.default_rng(0).normal(size=(3 * (order + 1) ** 2, 3)))
    return directions, np.linalg.pinv(_harmonics(directions, order))
