"""The pictures that styles learn from: daylight panoramas, and photos as views and as target colours."""

from collections import Counter
from collections.abc import Callable
from typing import Protocol

import cv2
import numpy as np
import torch
from torch import Tensor

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores, without_test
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
IN_MEMORY = 1000  # pictures of one source; a run of minutes has no use for more
MOST_HELD_OUT = 100


class SourceSettings(Protocol):
    width: int
    view_size: int
    look: str | None
    skip_scenes: list[str]
    validation_share: float


class Pictures:
    """Loaded pictures, by index. Those that memory isn't spent on are read whenever they are drawn."""

    def __init__(self, entries: list[Entry], load: Callable[[Entry], np.ndarray]) -> None:
        self._entries, self._load = entries, load
        self._kept = on_all_cores(load, entries[:IN_MEMORY])

    def __getitem__(self, index: int) -> np.ndarray:
        return self._kept[index] if index < len(self._kept) else self._load(self._entries[index])


class Photos:
    """Photos and panoramas of one look. A forest is compared with forests, or it gets a town's lights."""

    def __init__(self, photos: list[Entry], settings: SourceSettings, most: int | None = IN_MEMORY) -> None:
        self.settings = settings
        self.entries = evenly(_of_one_look(photos, settings), most)
        self._pictures = Pictures(self.entries, self._load)
        counts = Counter(entry.scene for entry in self.entries)
        self._of_scene = {
            scene: [index for index, entry in enumerate(self.entries) if entry.scene == scene]
            for scene, count in counts.items()
            if count >= FEWEST_OF_A_SCENE
        }

    def view(self, scene: str, rng: np.random.Generator) -> tuple[Tensor, float]:
        """A (1, 3, size, size) view, and how many degrees above the horizon it looks."""
        picture, size = self._picture(rng.choice(self._like(scene))), self.settings.view_size
        height, width = picture.shape[-2:]
        if (height, width) == (self.settings.width // 2, self.settings.width):
            # Most of what makes a look is near the horizon, but the poles must be judged too.
            pitch = rng.normal(8, 12) if rng.random() < 0.65 else rng.uniform(-90, 90)
            return random_views(picture, [pitch], size, rng), pitch
        top, left = int(rng.integers(height - size + 1)), int(rng.integers(width - size + 1))
        return picture[..., top : top + size, left : left + size], (height - size - 2 * top) / height * 30

    def _like(self, scene: str) -> list[int]:
        return self._of_scene.get(scene) or list(range(len(self.entries)))

    def _picture(self, index: int) -> Tensor:
        return (torch.from_numpy(self._pictures[index]) / 255).permute(2, 0, 1)[None]

    def _load(self, entry: Entry) -> np.ndarray:
        pixels = read(entry.path, min_width=self.settings.width).colours()
        height, width = pixels.shape[:2]
        if is_panorama(width, height):
            return load_panorama(entry, self.settings.width)
        scale = self.settings.view_size * PHOTO_MARGIN / min(height, width)
        return cv2.convertScaleAbs(small_copy(pixels, round(width * scale), round(height * scale)), alpha=255)


class References(Photos):
    """Photos with the compact style's grading, and the colours that its codes stand for."""

    def __init__(self, photos: list[Entry], settings: StyleSettings) -> None:
        super().__init__(photos, settings)
        self._gamma = torch.tensor(settings.gamma)[:, None, None]
        self._looks = torch.cat([band_colours(self._picture(index)) for index in range(len(self.entries))])
        variances, axes = torch.linalg.eigh(self._looks.T.cov(correction=0))
        self._spread = (axes * variances.clamp(min=0).sqrt()) @ axes.T * settings.variety

    def look(self, scene: str, code: Tensor) -> Tensor:
        """The band colours that a code stands for. Codes are spread as the photos' looks are."""
        mean = torch.lerp(self._looks.mean(0), self._looks[self._like(scene)].mean(0), SCENE_LOOK)
        return mean + code @ self._spread

    def _picture(self, index: int) -> Tensor:
        return super()._picture(index) ** self._gamma


def day_panoramas(
    panoramas: list[Entry], settings: SourceSettings, most: int | None = IN_MEMORY
) -> tuple[list[Entry], list[Entry]]:
    """The daylight panoramas to train on, and those held out."""
    days = [
        e for e in without_test(panoramas) if e.light in ("", "day") and e.scene not in settings.skip_scenes
    ]
    trained, held = hold_out(days, settings.validation_share)
    if not trained:
        raise PanokitError("no daylight panoramas to train on, outside the test split")
    return evenly(trained, most), evenly(held, MOST_HELD_OUT)


def evenly(entries: list[Entry], most: int | None) -> list[Entry]:
    """At most that many, from all over the list: neighbours are often frames of one drive."""
    count = min(len(entries), most or len(entries))
    return [entries[index * len(entries) // count] for index in range(count)]


def random_views(panoramas: Tensor, pitches: list[float], size: int, rng: np.random.Generator) -> Tensor:
    poses = np.array([rotation_matrix(rng.uniform(0, 360), pitch) for pitch in pitches])
    fov = rng.uniform(*VIEW_FOV, len(pitches))
    return pinhole_view(panoramas, panoramas.new_tensor(poses), panoramas.new_tensor(fov), size)


def _of_one_look(photos: list[Entry], settings: SourceSettings) -> list[Entry]:
    usable = [entry for entry in without_test(photos) if entry.scene not in settings.skip_scenes]
    looks, look = sorted({entry.light for entry in usable} - {""}), (settings.look or "").lower()
    if not usable:
        raise PanokitError("no photos to learn the look from, outside the test split")
    if looks and look not in looks and (look or len(looks) > 1):
        raise PanokitError(f"the photos show {', '.join(looks)}; choose one of these with --look")
    if look and looks:
        usable = [entry for entry in usable if entry.light == look]
    elif look:  # an unlabelled photo's group is its path within the folder
        usable = [entry for entry in usable if look in entry.group.lower().split("/")[:-1]] or usable
    return [entry for entry in usable if entry.split != "validation"] or usable
