"""The inputs, made from one real panorama when they are first asked for."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from timing import fresh_angles

import panokit
from panokit.sphere.pixels import resized, white_level


@dataclass(frozen=True)
class Pictures:
    source: Path
    scratch: Path

    def array(self, width: int, dtype: str = "uint8") -> Path:
        """A .npy file, which a contender loads with no other memory."""
        path = self.scratch / f"{width}-{dtype}.npy"
        if not path.exists():
            for old in self.scratch.glob("*.npy"):  # they can be gigabytes
                old.unlink()
            pixels = self._at(width).pixels.astype(dtype)
            pixels *= pixels.dtype.type(white_level(pixels.dtype) / 255)
            np.save(path, pixels)
        return path

    def tilted(self, width: int, count: int) -> list[tuple[Path, float, float]]:
        """JPEGs in a folder of their own, each with the pitch and roll that were added to it."""
        folder, files = self.scratch / f"{width}-{count}", []
        photo = None if folder.exists() else self._at(width)
        for number, (yaw, pitch, roll) in enumerate(fresh_angles(count)):
            files.append((folder / f"{number}.jpg", pitch / 2, roll / 2))
            if photo:
                panokit.write(files[-1][0], panokit.rotate(photo, yaw, pitch / 2, roll / 2))
        return files

    def _at(self, width: int) -> panokit.Photo:
        photo = panokit.read(self.source)
        if width <= photo.pixels.shape[1]:
            return panokit.Photo(resized(photo.pixels, width), photo.metadata)
        enlarged = cv2.resize(photo.pixels, (width, width // 2), interpolation=cv2.INTER_CUBIC)
        return panokit.Photo(enlarged, photo.metadata)
