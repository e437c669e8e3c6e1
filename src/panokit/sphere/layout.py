"""How a picture lies on the sphere: whole or cropped, for one eye or two."""

import math
from dataclasses import dataclass, replace

import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.pixels import ASPECT_TOLERANCE
from panokit.sphere.projections import panorama_positions, panorama_rays
from panokit.sphere.rotations import is_identity


@dataclass(frozen=True)
class Layout:
    """Each eye shows the same rectangle of a full equirectangular picture. Two eyes lie top and bottom."""

    full_width: int
    full_height: int
    width: int
    height: int  # of one eye
    left: int = 0
    top: int = 0
    eyes: int = 1

    @classmethod
    def whole(cls, width: int, height: int, eyes: int = 1) -> "Layout":
        """Of a picture of this size in which each eye sees the full sphere."""
        return cls(width, height // eyes, width, height // eyes, eyes=eyes)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height * self.eyes

    @property
    def is_partial(self) -> bool:
        return (self.width, self.height) != (self.full_width, self.full_height)

    def fitted(self, width: int, height: int) -> "Layout":
        """The same view at another size."""
        if height % self.eyes or not has_shape(width, height, *self.size):
            raise PanokitError(f"it is {width}x{height}, not the shape of {self.size[0]}x{self.size[1]}")
        height //= self.eyes
        across, down = width / self.width, height / self.height
        full_width, full_height = round(self.full_width * across), round(self.full_height * down)
        top = min(round(self.top * down), full_height - height)
        return Layout(full_width, full_height, width, height, round(self.left * across), top, self.eyes)

    def rays(self, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Directions of positions in the first eye."""
        return panorama_rays(cols + self.left, rows + self.top, self.full_width, self.full_height)

    def covers(self, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Whether the picture shows these positions of the full sphere."""
        beside = (cols + (0.5 - self.left)) % self.full_width > self.width
        above = (rows < self.top - 0.5) & (self.top > 0)
        bottom = self.top + self.height
        return ~(beside | above | (rows > bottom - 0.5) & (bottom < self.full_height))

    def turned(self, rotation: np.ndarray) -> "Layout":
        """The smallest layout that holds all of out(d) = in(rotation @ d)."""
        if not self.is_partial or is_identity(rotation):
            return self
        full = self.full_width, self.full_height
        cols, rows = panorama_positions(self._outline() @ rotation, *full)
        zenith, nadir = self.covers(*panorama_positions(np.outer([1, -1], rotation[:, 2]), *full))
        top, bottom = _span(rows, self.full_height)
        top, bottom = 0 if zenith else top, self.full_height if nadir else bottom
        # Viewers can't show a crop that runs over the seam, so that one takes the whole width.
        wraps = zenith or nadir or np.abs(np.diff(cols)).max() > self.full_width / 2
        left, right = (0, self.full_width) if wraps else _span(cols, self.full_width)
        turned = replace(self, width=right - left, height=bottom - top, left=left, top=top)
        return Layout.whole(full[0], full[1] * self.eyes, self.eyes) if turned.is_nearly_whole else turned

    def moved(
        self, cols: np.ndarray, rows: np.ndarray, rotation: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where positions in the picture are after out(d) = in(rotation @ d). Each stays in its eye."""
        after = self.turned(rotation)
        eye = np.clip((rows + 0.5) // self.height, 0, self.eyes - 1)
        directions = self.rays(cols, rows - eye * self.height) @ rotation
        cols, rows = panorama_positions(directions, self.full_width, self.full_height)
        return (cols - after.left + 0.5) % self.full_width - 0.5, rows - after.top + eye * after.height

    @property
    def is_nearly_whole(self) -> bool:
        return min(self.width / self.full_width, self.height / self.full_height) >= 1 - ASPECT_TOLERANCE

    def _outline(self) -> np.ndarray:
        """Directions once around the edge, a pixel apart."""
        across, down = np.arange(self.width + 1) - 0.5, np.arange(self.height + 1) - 0.5
        cols = [across, np.full_like(down, across[-1]), across[::-1], np.full_like(down, across[0])]
        rows = [np.full_like(across, down[0]), down, np.full_like(across, down[-1]), down[::-1]]
        inset = 1 - 1e-9  # keeps an edge that lies on the seam on its own side of it
        middle = (self.width - 1) / 2
        return self.rays((np.concatenate(cols) - middle) * inset + middle, np.concatenate(rows))


def has_shape(width: int, height: int, model_width: float, model_height: float) -> bool:
    """Whether a picture can be a resized copy of a model."""
    return abs(model_height * width / model_width - height) <= max(1, ASPECT_TOLERANCE * height)


def _span(positions: np.ndarray, size: int) -> tuple[int, int]:
    slack = 1e-3
    start = min(max(math.floor(positions.min() + 0.5 + slack), 0), size - 1)
    return start, min(max(math.ceil(positions.max() + 0.5 - slack), start + 1), size)
