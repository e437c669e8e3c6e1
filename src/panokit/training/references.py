"""The pictures that styles learn from: daylight panoramas, and photos as views and as target colours."""

from collections import Counter
from collections.abc import Callable
from itertools import compress
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from panokit.errors import PanokitError
from panokit.evaluation.collection import (
    Entry,
    evenly,
    hold_out,
    load_panorama,
    on_all_cores,
    rgb_copy,
    without_test,
)
from panokit.evaluation.selection import in_daylight, of_look
from panokit.media import read, srgb_colours
from panokit.nn import pinhole_view
from panokit.nn.compact.looks import as_photo, look_of
from panokit.sphere.pixels import is_panorama, small_copy
from panokit.sphere.rotations import rotation_matrix
from panokit.training.settings import StyleSettings

VIEW_FOV = (60, 90)
PHOTO_MARGIN = 1.3  # a photo's short side over a view's
FEWEST_OF_A_SCENE = 3  # to stand for that kind of scene on their own
SCENE_LOOK = 0.5  # how far a kind of scene's target moves from the mean of all photos to that of its own
GREY_SKY = 0.13  # of blue over red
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
        if self._is_whole(picture):
            # Most of what makes a look is near the horizon, but the poles must be judged too.
            pitch = rng.normal(8, 12) if rng.random() < 0.65 else rng.uniform(-90, 90)
            return random_views(picture, [pitch], size, rng), pitch
        top, left = int(rng.integers(height - size + 1)), int(rng.integers(width - size + 1))
        return picture[..., top : top + size, left : left + size], (height - size - 2 * top) / height * 30

    def _is_whole(self, picture: Tensor) -> bool:
        return picture.shape[-2:] == (self.settings.width // 2, self.settings.width)

    def _like(self, scene: str) -> list[int]:
        return self._of_scene.get(scene) or list(range(len(self.entries)))

    def _picture(self, index: int) -> Tensor:
        return (torch.from_numpy(self._pictures[index]) / 255).permute(2, 0, 1)[None]

    def _load(self, entry: Entry) -> np.ndarray:
        pixels = srgb_colours(read(entry.path, min_width=self.settings.width))
        height, width = pixels.shape[:2]
        if is_panorama(width, height):
            return load_panorama(entry, self.settings.width)
        scale = self.settings.view_size * PHOTO_MARGIN / min(height, width)
        return rgb_copy(pixels, round(width * scale), round(height * scale))


class References(Photos):
    """Photos with the compact style's grading, and their looks."""

    def __init__(self, photos: list[Entry], settings: StyleSettings) -> None:
        super().__init__(_overcast(photos, settings) if settings.overcast else photos, settings)
        self._gamma = torch.tensor(settings.gamma)[:, None, None]
        pictures = map(self._picture, range(len(self.entries)))
        self.bands = [as_photo(picture) if self._is_whole(picture) else picture for picture in pictures]
        self.looks = torch.cat(list(map(look_of, self.bands)))

    def look(self, scene: str) -> Tensor:
        """The typical look of that kind of scene."""
        return torch.lerp(self.looks.mean(0), self.looks[self._like(scene)].mean(0), SCENE_LOOK)

    def _picture(self, index: int) -> Tensor:
        return super()._picture(index) ** self._gamma


def day_panoramas(
    panoramas: list[Entry], settings: SourceSettings, most: int | None = IN_MEMORY
) -> tuple[list[Entry], list[Entry]]:
    """The daylight panoramas to train on, and those held out."""
    days = in_daylight(without_test(panoramas), settings.skip_scenes)
    trained, held = hold_out(days, settings.validation_share)
    if not trained:
        raise PanokitError("no daylight panoramas to train on, outside the test split")
    return evenly(trained, most), evenly(held, MOST_HELD_OUT)


def random_views(panoramas: Tensor, pitches: list[float], size: int, rng: np.random.Generator) -> Tensor:
    poses = np.array([rotation_matrix(rng.uniform(0, 360), pitch) for pitch in pitches])
    fov = rng.uniform(*VIEW_FOV, len(pitches))
    return pinhole_view(panoramas, panoramas.new_tensor(poses), panoramas.new_tensor(fov), size)


def _overcast(photos: list[Entry], settings: SourceSettings) -> list[Entry]:
    """Those with an even, grey sky, and no snow."""

    def is_overcast(entry: Entry) -> bool:
        picture = small_copy(srgb_colours(read(entry.path, min_width=64)), 64)
        sky, ground = picture[:9].reshape(-1, 3), picture[18:].mean()
        red, _, blue = np.median(sky, 0)
        return bool(blue - red < GREY_SKY and np.quantile(sky, 0.15) > max(0.4, 1.25 * ground))

    usable = _of_one_look(photos, settings)
    if not (grey := list(compress(usable, on_all_cores(is_overcast, usable)))):
        raise PanokitError("none of the photos shows a grey sky; use --set overcast=false")
    return grey


def _of_one_look(photos: list[Entry], settings: SourceSettings) -> list[Entry]:
    if not (usable := of_look(without_test(photos), settings.look, settings.skip_scenes)):
        raise PanokitError("no photos to learn the look from, outside the test split")
    return [entry for entry in usable if entry.split != "validation"] or usable
