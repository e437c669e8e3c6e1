"""Flat pictures of a panorama: pinhole views, and cube maps both ways."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Literal, get_args, overload

import numpy as np

from panokit.errors import PanokitError
from panokit.media import Metadata, Photo
from panokit.media.pictures import Picture, as_photo, resampled, same_kind
from panokit.sphere import cube
from panokit.sphere.cube import FACES, ORDER, POSES, CubeLayout
from panokit.sphere.layout import Layout
from panokit.sphere.pinhole import fill_views
from panokit.sphere.pixels import MAX_WIDTH
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation

_FILM_DIAGONAL = math.hypot(36, 24)  # millimetres


def view(
    picture: Picture,
    yaw: float = 0,
    pitch: float = 0,
    roll: float = 0,
    fov: float = 90,
    size: int | tuple[int, int] | None = None,
    interpolation: Interpolation = "cubic",
) -> Picture:
    """What a pinhole camera so turned sees, `fov` degrees wide.

    `size` is (width, height), or a square's side. By default 4:3, with the panorama's pixels per degree.
    """
    photo, rotation = as_photo(picture), rotation_matrix(yaw, pitch, roll)
    layout = photo.layout
    check_fov(fov)
    if size is None:
        unit = max(round(layout.full_width * fov / 360 / 4), 1)
        size = 4 * unit, 3 * unit
    width, height = view_size(size)

    def project(source: np.ndarray, how: Interpolation) -> np.ndarray:
        result = np.empty((height, width, *source.shape[2:]), source.dtype)
        fill_views([result], [rotation], fov, source, layout, how)
        return result

    pixels = resampled(photo, project, interpolation)
    return same_kind(
        picture, pixels, partial(_flat_tags, photo, layout, rotation, _focal_length(fov, width, height))
    )


@overload
def cubemap(
    picture: Picture,
    size: int | None = None,
    layout: Literal["dice", "strip"] = "dice",
    interpolation: Interpolation = "cubic",
    order: str = ORDER,
) -> Picture: ...


@overload
def cubemap(
    picture: Picture,
    size: int | None = None,
    *,
    layout: Literal["faces"],
    interpolation: Interpolation = "cubic",
) -> dict[str, Picture]: ...


def cubemap(
    picture: Picture,
    size: int | None = None,
    layout: CubeLayout = "dice",
    interpolation: Interpolation = "cubic",
    order: str = ORDER,
) -> Picture | dict[str, Picture]:
    """Six square views of 90°, by default a quarter of the panorama wide.

    "dice" is a 4:3 cross, "strip" a 6:1 row in the `order` of their initials, and "faces" a dict by name.
    """
    photo = as_photo(picture)
    sphere = photo.layout
    check_cube(layout, size, None if order == ORDER else order)
    side = int(size or max(sphere.full_width // 4, 1))
    places = [(row, 0) for row in range(len(FACES))] if layout == "faces" else cube.cells(layout, order)

    def project(source: np.ndarray, how: Interpolation) -> np.ndarray:
        result = np.zeros((*(np.max(places, 0) + 1) * side, *source.shape[2:]), source.dtype)
        fill_views(cube.faces_in(result, places), POSES, 90, source, sphere, how)
        return result

    pixels = resampled(photo, project, interpolation)
    if layout != "faces":
        return same_kind(picture, pixels, partial(_flat_tags, photo, sphere, POSES[0], 0))
    return {
        name: same_kind(
            picture, face, partial(_flat_tags, photo, sphere, pose, _focal_length(90, side, side))
        )
        for name, face, pose in zip(FACES, cube.faces_in(pixels, places), POSES, strict=True)
    }


def from_cubemap(
    picture: Picture | Mapping[str, Picture],
    width: int | None = None,
    interpolation: Interpolation = "cubic",
    order: str | None = None,
) -> Picture:
    """The panorama that a dice, a strip or a dict of faces shows, by default four faces wide.

    Without an `order`, that of a strip is the known one in which the faces' edges meet.
    """
    if isinstance(picture, Mapping):
        front, photo, order = _strip_of(picture)
    else:
        front, photo = picture, as_photo(picture)
    places = _places(photo, order)
    side = len(cube.faces_in(photo.pixels, places)[0])
    width = panorama_width(4 * side if width is None else width)
    pixels = resampled(
        photo, lambda source, how: cube.panorama_of(cube.faces_in(source, places), width, how), interpolation
    )
    return same_kind(front, pixels, partial(photo.metadata.projected, POSES[0], is_flat=False))


def check_fov(fov: float) -> None:
    if not 0 < fov < 180:
        raise PanokitError(f"the field of view is between 0 and 180 degrees, not {fov}")


def view_size(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = size if isinstance(size, Sequence) and len(size) == 2 else (size, size)
    width, height = (_length(side, "a view's width or height", 1, MAX_WIDTH) for side in sides)
    return width, height


def check_cube(layout: CubeLayout, side: int | None, order: str | None) -> None:
    if layout not in get_args(CubeLayout):
        raise PanokitError(f"the layout is one of {', '.join(get_args(CubeLayout))}, not {layout!r}")
    if side is not None:
        _length(side, "a face's side", 1, MAX_WIDTH // 4)
    if order is not None:
        if layout != "strip":
            raise PanokitError(f"only a strip has an order of faces, and the layout is {layout}")
        cube.cells(layout, order)


def panorama_width(width: int) -> int:
    if _length(width, "the panorama's width", 4, MAX_WIDTH) % 2:
        raise PanokitError(f"a panorama is 2:1, so its width is even, not {width}")
    return int(width)


def _strip_of(faces: Mapping[str, Picture]) -> tuple[Picture, Photo, str]:
    """The front face, and all six as a strip with its order."""
    if set(faces) != set(FACES):
        raise PanokitError(f"the faces are named {', '.join(FACES)}, not {', '.join(map(str, faces))}")
    photos = [as_photo(faces[name]) for name in FACES]
    front = photos[0]
    if any(photo.metadata.palette != front.metadata.palette for photo in photos):
        raise PanokitError("the faces have different palettes; save them as RGB, or with one palette")
    for name, photo in zip(FACES, photos, strict=True):
        shape, dtype = photo.pixels.shape, photo.pixels.dtype
        if shape[0] != shape[1] or (shape, dtype) != (front.pixels.shape, front.pixels.dtype):
            raise PanokitError(f"the faces are squares of one size and kind, but {name} is {shape} {dtype}")
    return faces["front"], Photo(np.hstack([photo.pixels for photo in photos]), front.metadata), ORDER


def _places(photo: Photo, order: str | None) -> Sequence[tuple[int, int]]:
    if cube.layout_of(*photo.pixels.shape[1::-1]) == "dice":
        return cube.DICE
    return cube.cells("strip", order or cube.likeliest_order(photo.pixels))


def _flat_tags(photo: Photo, layout: Layout, rotation: np.ndarray, focal_length: int) -> Metadata:
    tags = photo.metadata.projected(rotation, is_flat=True, focal_length_35mm=focal_length)
    return tags.noting("second eye") if layout.eyes > 1 else tags


def _focal_length(fov: float, width: int, height: int) -> int:
    """In millimetres, of a lens that has the same diagonal angle on 35 mm film."""
    in_pixels = width / 2 / math.tan(math.radians(fov / 2))
    return min(round(in_pixels * _FILM_DIAGONAL / math.hypot(width, height)), 0xFFFF)


def _length(value: object, name: str, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise PanokitError(f"{name} is a whole number of pixels from {least} to {most}, not {value!r}")
    return int(value)
