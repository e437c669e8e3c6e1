"""Colour spaces, each reduced to a curve and a matrix. Little CMS reads and writes the ICC profiles."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

Primaries = tuple[float, ...]  # x and y of red, green, blue and white
Transfer = str | float  # "srgb", "pq", "hlg", or the exponent of a power law

_D65 = (0.3127, 0.329)
SRGB: Primaries = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, *_D65)
ADOBE_RGB = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *_D65)
STEPS = 2**16

# The code points of ITU-T H.273, which AVIF and PNG use. Others are taken for sRGB.
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_PRIMARIES = {9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *_D65), 11: (*_P3, 0.314, 0.351), 12: _P3 + _D65}
_TRANSFERS: dict[int, Transfer] = {4: 2.2, 5: 2.8, 8: 1.0, 16: "pq", 18: "hlg"}
_PAPER_WHITE = 203  # cd/m², by ITU-R BT.2408
_PROBES = 1024
_ICC_DATE = slice(24, 36)


class Colour(NamedTuple):
    """A colour space that a file names without an ICC profile."""

    transfer: Transfer = "srgb"
    primaries: Primaries = SRGB
    codes: tuple[int, int] | None = None  # for the primaries and the transfer

    @classmethod
    def coded(cls, primaries: int, transfer: int) -> "Colour":
        return cls(_TRANSFERS.get(transfer, "srgb"), _PRIMARIES.get(primaries, SRGB), (primaries, transfer))

    @property
    def is_srgb(self) -> bool:
        return self[:2] == ("srgb", SRGB)


LINEAR = Colour(1.0)


class Space(NamedTuple):
    curve: np.ndarray  # linear light at each of STEPS values, where 1 is the white of paper
    matrix: np.ndarray  # from its linear RGB to that of sRGB

    @property
    def has_srgb_primaries(self) -> bool:
        return bool((self.matrix == np.eye(3)).all())

    def has_curve(self, transfer: Transfer) -> bool:
        return bool(np.abs(self.curve[::257] - curve(transfer)[::257]).max() < 0.01)


def space_of(colour: Colour) -> Space:
    is_usual = np.allclose(colour.primaries, SRGB, rtol=0, atol=1e-3)
    found = None if is_usual else profile_space(profile(Colour(1.0, colour.primaries)))
    return Space(curve(colour.transfer), found.matrix if found else np.eye(3, dtype=np.float32))


@lru_cache(16)
def profile_space(icc: bytes) -> Space | None:
    """What a profile does to greys and to primaries. None if it is unusable."""
    import imagecodecs

    ramp = np.linspace(0, 1, _PROBES, dtype=np.float32)
    is_grey = icc[16:20] == b"GRAY"
    probes = ramp if is_grey else np.vstack([np.eye(3, dtype=np.float32), ramp[:, None].repeat(3, 1)])
    try:
        light = imagecodecs.cms_transform(
            probes[None],
            icc,
            profile(LINEAR),
            colorspace="gray" if is_grey else "rgb",
            outcolorspace="rgb",
            intent=1,
        )[0]
    except (imagecodecs.CmsError, ValueError):
        return None
    greys = np.maximum.accumulate(light[-_PROBES:, 1].clip(0))
    matrix = np.eye(3) if is_grey or np.abs(light[:3] - np.eye(3)).max() < 0.01 else light[:3].T
    if not (np.isfinite(light).all() and 0.5 < greys[-1] < 2 and 0.05 < np.linalg.det(matrix) < 20):
        return None
    table = np.interp(np.linspace(0, 1, STEPS), ramp, greys / greys[-1])
    return Space(table.astype(np.float32), matrix.astype(np.float32))


@lru_cache(16)
def profile(colour: Colour, is_grey: bool = False) -> bytes:
    """An ICC profile for a space of standard range. Empty if its primaries span none."""
    import imagecodecs

    xy = np.column_stack([np.reshape(colour.primaries, (4, 2)), np.ones(4)])
    try:
        icc = bytearray(
            imagecodecs.cms_profile(
                "gray" if is_grey else "rgb",
                whitepoint=xy[3].tolist(),
                primaries=xy[:3].ravel().tolist(),
                transferfunction=np.rint(curve("srgb")[::85] * 65535).astype(np.uint16)
                if colour.transfer == "srgb"
                else None,
                gamma=None if isinstance(colour.transfer, str) else colour.transfer,
            )
        )
    except (imagecodecs.CmsError, ValueError):
        return b""
    icc[_ICC_DATE] = b"\x07\xd0\0\1\0\1" + bytes(6)  # fixed, so that a run can be repeated byte for byte
    return bytes(icc)


@lru_cache(8)
def curve(transfer: Transfer) -> np.ndarray:
    value = np.linspace(0, 1, STEPS)
    if isinstance(transfer, float):
        light = value**transfer
    elif transfer == "pq":
        power = value ** (32 / 2523)
        light = ((power - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)
        light *= 10_000 / _PAPER_WHITE
    elif transfer == "hlg":
        scene = np.where(
            value <= 0.5, value**2 / 3, (np.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        light = scene**1.2 * 1000 / _PAPER_WHITE
    else:
        light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


def rgb_from_inks(inks: np.ndarray, icc: bytes) -> np.ndarray:
    """sRGB for (H, W, 4) CMYK, through its profile if it has a usable one."""
    import imagecodecs

    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(inks), icc, profile(Colour()), colorspace="cmyk", outcolorspace="rgb"
        )
    except (imagecodecs.CmsError, ValueError):
        white = np.iinfo(inks.dtype).max
        paper = (white - inks[..., 3:]) / np.float32(white)
        return np.rint((white - inks[..., :3]) * paper).astype(inks.dtype)
