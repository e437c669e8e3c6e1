"""A picture is an array or a photo, and every call returns the kind that it was given."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np

from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.sphere.pixels import check_array
from panokit.sphere.sampler import Interpolation

Picture = TypeVar("Picture", bound=np.ndarray | Photo)


def as_photo(picture: np.ndarray | Photo) -> Photo:
    photo = picture if isinstance(picture, Photo) else Photo(picture)
    check_array(photo.pixels)
    return photo


def same_kind(picture: Picture, pixels: np.ndarray, tags: Callable[[], Metadata]) -> Picture:
    """`tags` is called only for a photo, as it can take longer than a small view's pixels."""
    return cast(Picture, Photo(pixels, tags()) if isinstance(picture, Photo) else pixels)


def resampled(
    photo: Photo, project: Callable[[np.ndarray, Interpolation], np.ndarray], interpolation: Interpolation
) -> np.ndarray:
    """`project` applied to a photo's pixels, with no blending of values that name things."""
    if photo.metadata.is_label_map:
        return project(photo.pixels, "nearest")
    pixels = project(photo.pixels, interpolation)
    if ids := [n for n, (_, dtype) in enumerate(photo.metadata.channels) if dtype == "uint32"]:
        pixels[..., ids] = project(photo.pixels[..., ids], "nearest")  # a renderer's object numbers
    return pixels
