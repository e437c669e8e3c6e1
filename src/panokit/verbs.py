"""What users call. Each verb takes an array or a photo, and returns the same kind."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import numpy as np

from panokit.errors import PanokitError, UnsureTiltWarning
from panokit.media import Metadata, Photo, srgb_colours
from panokit.media.pictures import Picture, as_photo, resampled, same_kind
from panokit.media.spheres import recoloured, sphere_of
from panokit.models.model import ModelName, load_model
from panokit.sphere.layout import Layout
from panokit.sphere.resample import turn_layout
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation
from panokit.style.lighting import Lighting, find_lighting, relight
from panokit.upright.estimate import find_tilt
from panokit.upright.tilt import Tilt

DEFAULT_LEVELLER = "leveller"
_MOST_OF_A_SPHERE = 0.7
_STEEPEST_PART = 45  # degrees


def rotate(
    picture: Picture,
    yaw: float = 0,
    pitch: float = 0,
    roll: float = 0,
    interpolation: Interpolation = "cubic",
) -> Picture:
    """What a camera turned right by `yaw`, up by `pitch` and clockwise by `roll` degrees would see."""
    return turn(picture, rotation_matrix(yaw, pitch, roll), interpolation)


def turn(
    picture: Picture,
    rotation: np.ndarray,
    interpolation: Interpolation = "cubic",
    *,
    layout: Layout | None = None,
    levels: bool = False,
) -> Picture:
    """out(d) = in(rotation @ d). With `levels`, the result is tagged as level.

    A companion image, such as a mask, takes the `layout` of its panorama, and may differ from it in size.
    """
    photo = as_photo(picture)
    layout = photo.layout if layout is None else layout.fitted(*photo.pixels.shape[1::-1])
    pixels = resampled(photo, lambda source, how: turn_layout(source, layout, rotation, how), interpolation)

    def tags() -> Metadata:
        turned = photo.metadata.levelled(rotation) if levels else photo.metadata.turned(rotation)
        return turned.placed(layout.turned(rotation)) if layout.is_partial or layout.eyes > 1 else turned

    return same_kind(picture, pixels, tags)


def estimate_tilt(picture: np.ndarray | Photo, *, model: ModelName = DEFAULT_LEVELLER) -> Tilt:
    """The camera's pitch and roll, from the pixels alone."""
    sphere, seen = sphere_of(as_photo(picture))
    tilt = find_tilt(sphere, load_model(model, "leveller"))
    if seen < _MOST_OF_A_SPHERE and tilt.angle > _STEEPEST_PART:
        # Without its sky and floor a scene can pass for upside down, and stitchers place parts near upright.
        return replace(tilt, uncertainty=max(tilt.uncertainty, tilt.angle))
    return tilt


def level(
    picture: Picture,
    tilt: Tilt | None = None,
    *,
    model: ModelName = DEFAULT_LEVELLER,
    force: bool = False,
    interpolation: Interpolation = "cubic",
) -> Picture:
    """The panorama with its horizon level and the heading of its centre kept.

    A given `tilt` is always applied. An estimated one is not if it is negligible. Nor is a doubtful one,
    which gives an `UnsureTiltWarning`, unless `force` is set.
    """
    if tilt is None:
        estimate = estimate_tilt(picture, model=model)
        if (tilt := estimate.correction(force)) is None:
            doubt = f"a tilt of {estimate.angle:.1f}° ± {estimate.uncertainty:.1f}°"
            warnings.warn(f"left unchanged, being unsure of {doubt}", UnsureTiltWarning, stacklevel=2)
            return copy.deepcopy(picture)
    elif not isinstance(tilt, Tilt):
        raise PanokitError(f"expected a panokit.Tilt(pitch, roll), not {tilt!r}")
    return turn(picture, tilt.rotation.T, interpolation, levels=True)


def restyle(
    picture: Picture,
    style: ModelName = "night",
    *,
    seed: int = 0,
    strength: float = 1.0,
    like: np.ndarray | Photo | None = None,
) -> Picture:
    """A level daylight panorama in a shipped style, or in the one in a model folder.

    Seed 0 gives the style's typical look, or that of the ordinary photo `like`, and others vary it.
    `strength` 0 is the original.
    """
    find = lighting_finder(style, seed, strength, like)
    result = recoloured(as_photo(picture), lambda sphere: relight(sphere, find(sphere)))
    return same_kind(picture, result.pixels, lambda: result.metadata)


def lighting_finder(
    style: ModelName, seed: int, strength: float, like: np.ndarray | Photo | None
) -> Callable[[np.ndarray], Lighting]:
    """Checks `restyle`'s settings, and returns what finds a full sphere's lighting by them."""
    if not 0 <= strength <= 1:
        raise PanokitError(f"strength is from 0 to 1, not {strength}")
    if not isinstance(seed, Integral) or seed < 0:
        raise PanokitError(f"the seed is a whole number from 0 up, not {seed!r}")
    model = load_model(style, "style")
    example = None if like is None else srgb_colours(as_photo(like))
    return lambda sphere: find_lighting(sphere, model, seed, example).faded(strength)
