"""The photos whose look a style learns, as the critic's views and as target colours."""

from collections import Counter

import cv2
import numpy as np
import torch
from torch import Tensor

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, load_panorama, on_all_cores, without_test
from panokit.media import read
from panokit.nn import pinhole_view
from panokit.nn.restyler import band_colours
from panokit.sphere.pixels import is_panorama, small_copy
from panokit.sphere.rotations import rotation_matrix
from panokit.training.settings import StyleSettings

VIEW_FOV = (60, 90)
PHOTO_MARGIN = 1.3  # a photo's short side over a view's
FEWEST_OF_A_SCENE = 3  # to stand for that kind of scene on their own
SCENE_LOOK = 0.5  # how far a kind of scene's target moves from the mean of all photos to that of its own


class References:
    """Photos and panoramas. A forest is compared with forests, or it would get a town's lights."""

    def __init__(self, photos: list[Entry], settings: StyleSettings) -> None:
        self.settings = settings
        self.entries = _of_one_look(photos, settings)
        self._pictures = on_all_cores(self._load, self.entries)
        self._looks = torch.cat([band_colours(self._graded(index)) for index in range(len(self.entries))])
        counts = Counter(entry.scene for entry in self.entries)
        self._of_scene = {
            scene: [index for index, entry in enumerate(self.entries) if entry.scene == scene]
            for scene, count in counts.items()
            if count >= FEWEST_OF_A_SCENE
        }
        variances, axes = torch.linalg.eigh(self._looks.T.cov(correction=0))
        self._spread = (axes * variances.clamp(min=0).sqrt()) @ axes.T * settings.variety

    def look(self, scene: str, code: Tensor) -> Tensor:
        """The band colours that a code stands for. Codes are spread as the photos' looks are."""
        mean = torch.lerp(self._looks.mean(0), self._looks[self._like(scene)].mean(0), SCENE_LOOK)
        return mean + code @ self._spread

    def view(self, scene: str, rng: np.random.Generator) -> tuple[Tensor, float]:
        """A (1, 3, size, size) view, and how many degrees above the horizon it looks."""
        picture, size = self._graded(rng.choice(self._like(scene))), self.settings.view_size
        height, width = picture.shape[-2:]
        if (height, width) == (self.settings.width // 2, self.settings.width):
            # Most of what makes a look is near the horizon, but the poles must be judged too.
            pitch = rng.normal(8, 12) if rng.random() < 0.65 else rng.uniform(-90, 90)
            return random_views(picture, [pitch], size, rng), pitch
        top, left = int(rng.integers(height - size + 1)), int(rng.integers(width - size + 1))
        return picture[..., top : top + size, left : left + size], (height - size - 2 * top) / height * 30

    def _like(self, scene: str) -> list[int]:
        return self._of_scene.get(scene) or list(range(len(self.entries)))

    def _graded(self, index: int) -> Tensor:
        picture = torch.from_numpy(self._pictures[index]) / 255
        gamma = torch.tensor(self.settings.gamma)
        return (picture**gamma).permute(2, 0, 1)[None]

    def _load(self, entry: Entry) -> np.ndarray:
        pixels = read(entry.path, min_width=self.settings.width).colours()
        height, width = pixels.shape[:2]
        if is_panorama(width, height):
            return load_panorama(entry, self.settings.width)
        scale = self.settings.view_size * PHOTO_MARGIN / min(height, width)
        return cv2.convertScaleAbs(small_copy(pixels, round(width * scale), round(height * scale)), alpha=255)


def random_views(panoramas: Tensor, pitches: list[float], size: int, rng: np.random.Generator) -> Tensor:
    poses = np.array([rotation_matrix(rng.uniform(0, 360), pitch) for pitch in pitches])
    fov = rng.uniform(*VIEW_FOV, len(pitches))
    return pinhole_view(panoramas, panoramas.new_tensor(poses), panoramas.new_tensor(fov), size)


def _of_one_look(photos: list[Entry], settings: StyleSettings) -> list[Entry]:
    usable = [entry for entry in without_test(photos) if entry.scene not in settings.skip_scenes]
    looks = sorted({entry.light for entry in usable} - {""})
    if not usable:
        raise PanokitError("no photos to learn the look from, outside the test split")
    if looks and settings.look not in looks and (settings.look or len(looks) > 1):
        raise PanokitError(f"the photos show {', '.join(looks)}; choose one of these with --look")
    return [entry for entry in usable if not (settings.look and looks) or entry.light == settings.look]
