"""Pixels together with their metadata."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from panokit.media.metadata import Metadata
from panokit.sphere.layout import Layout
from panokit.sphere.pixels import check_array
from panokit.sphere.recognise import looks_stereo


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray  # (H, W) grey or palette indices, or (H, W, C) grey and alpha, RGB or RGBA
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def is_indexed(self) -> bool:
        return bool(self.metadata.palette) and self.pixels.ndim == 2 and self.pixels.dtype == np.uint8

    def colours(self) -> np.ndarray:
        """RGB or RGBA for a picture with a palette, and otherwise the channels that are colours or alpha."""
        if self.metadata.picture_channels and self.pixels.ndim == 3:
            return self.pixels[..., : self.metadata.picture_channels]
        if not self.is_indexed:
            return self.pixels
        table = self.palette(256)
        return table[:, : 3 if table[:, 3].min() == 255 else 4].take(self.pixels, axis=0)

    def palette(self, at_least: int) -> np.ndarray:
        """(N, 4) RGBA. Indices past the end of the file's palette are black."""
        padding = b"\0\0\0\xff" * (at_least - len(self.metadata.palette) // 4)
        return np.frombuffer(self.metadata.palette + padding, np.uint8).reshape(-1, 4)

    @property
    def layout(self) -> Layout:
        """Where the picture lies on the sphere. An error, if it is no equirectangular panorama."""
        check_array(self.pixels)
        height, width = self.pixels.shape[:2]
        return self.metadata.layout(width, height, partial(looks_stereo, self.pixels))
