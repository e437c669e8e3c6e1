"""A turn of a panorama, for whatever has to move with it: labels, depth, points and hotspots."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from panokit import verbs
from panokit.errors import PanokitError
from panokit.media import Photo
from panokit.media.pictures import Picture, as_photo, same_kind
from panokit.sphere.layout import Layout
from panokit.sphere.projections import panorama_positions, panorama_rays
from panokit.sphere.rotations import is_identity, rotation_angles, rotation_matrix
from panokit.sphere.sampler import Interpolation
from panokit.upright.tilt import Tilt

Panorama = np.ndarray | Photo | Layout


@dataclass(frozen=True)
class Turn:
    """What `level(picture, tilt)` does, if there is a tilt, and then `rotate(picture, yaw, pitch, roll)`."""

    tilt: Tilt | None = None
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    crop: Layout | None = None  # of the result; set by `inverse`

    def __post_init__(self) -> None:
        if not isinstance(self.tilt, Tilt | None):
            raise PanokitError(f"expected a panokit.Tilt, or yaw, pitch and roll by name, not {self.tilt!r}")

    @property
    def angles(self) -> tuple[float, float, float]:
        return self.yaw, self.pitch, self.roll

    @property
    def rotation(self) -> np.ndarray:
        """Takes a direction in the input to the same thing's direction in the output."""
        return rotation_matrix(*self.angles).T @ (self.tilt or Tilt(0, 0)).rotation + 0.0  # no minus zeros

    @property
    def moves(self) -> bool:
        return not is_identity(self.rotation)

    def inverse(self, original: Panorama | None = None) -> "Turn":
        """From the output back to the input. A partial sphere gets its old crop back from the `original`."""
        crop = None if original is None else _layout(original)
        return Turn(None, *rotation_angles(self.rotation), crop)

    def picture(
        self, picture: Picture, interpolation: Interpolation = "cubic", of: Panorama | None = None
    ) -> Picture:
        """The array or photo so turned. If it is partial or stereo and has no tags, `of` is one that has."""
        photo = as_photo(picture)
        layout = photo.layout if of is None else _layout(of).fitted(*photo.pixels.shape[1::-1])
        levels = self.tilt is not None and not any(self.angles)
        if self.tilt and not levels:  # with the tilt in its tags, its pose and heading come out right
            photo = Photo(photo.pixels, photo.metadata.posed(self.tilt.pitch, self.tilt.roll))
        photo = verbs.turn(photo, self.rotation.T, interpolation, layout=layout, levels=levels)
        after, wanted = self._layouts(layout)
        if after != wanted:
            photo = Photo(_cropped(photo.pixels, after, wanted), photo.metadata.placed(wanted))
        return same_kind(picture, photo.pixels, lambda: photo.metadata)

    def companion(self, companion: Picture, of: Panorama | None = None) -> Picture:
        """A label map, mask or depth map of any size so turned, with no new values."""
        return self.picture(companion, "nearest", of)

    def hotspots(self, angles: ArrayLike) -> np.ndarray:
        """Where (..., 2) yaws and pitches of the input, in degrees from its centre, are in the output."""
        yaws, pitches = _pairs(angles)
        # A picture with a pixel for each degree.
        rays = panorama_rays(yaws + 179.5, 89.5 - pitches, 360, 180)
        cols, rows = panorama_positions(rays @ self.rotation.T, 360, 180)
        return np.stack([cols - 179.5, 89.5 - rows], -1)

    def points(self, points: ArrayLike, of: Panorama) -> np.ndarray:
        """Where (..., 2) columns and rows of a picture are once it is turned. Pixel centres are whole."""
        layout = _layout(of)
        cols, rows = layout.moved(*_pairs(points), self.rotation.T)
        after, wanted = self._layouts(layout)
        if after != wanted:
            eyes = np.clip((rows + 0.5) // after.height, 0, after.eyes - 1)
            margin = (wanted.full_width - wanted.width) / 2 + 0.5  # a point beside the crop stays on its side
            cols = (cols + after.left - wanted.left + margin) % wanted.full_width - margin
            rows = rows + after.top - wanted.top + eyes * (wanted.height - after.height)
        return np.stack([cols, rows], -1)

    def _layouts(self, before: Layout) -> tuple[Layout, Layout]:
        """The one that holds all of the turned picture, and the part of it that is kept."""
        after = before.turned(self.rotation.T)
        if self.crop is None or not self.crop.is_partial:
            return after, after
        scale = after.full_width / self.crop.full_width
        size = (
            max(round(self.crop.width * scale), 1),
            max(round(self.crop.height * scale), 1) * self.crop.eyes,
        )
        return after, self.crop.fitted(*size)


def _layout(panorama: Panorama) -> Layout:
    return panorama if isinstance(panorama, Layout) else as_photo(panorama).layout


def _cropped(pixels: np.ndarray, layout: Layout, crop: Layout) -> np.ndarray:
    rows = (np.arange(crop.height) + crop.top - layout.top).clip(0, layout.height - 1)
    cols = ((np.arange(crop.width) + crop.left) % layout.full_width - layout.left).clip(0, layout.width - 1)
    return pixels[np.concatenate([rows + eye * layout.height for eye in range(layout.eyes)])].take(cols, 1)


def _pairs(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise PanokitError("expected pairs of numbers") from None
    if array.size == 0:
        array = array.reshape(0, 2)
    if array.shape[-1:] != (2,):
        raise PanokitError(f"expected pairs of numbers, of shape (..., 2), not {array.shape}")
    return array[..., 0], array[..., 1]
