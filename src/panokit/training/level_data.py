"""Level panoramas for a leveller to learn from: real ones, and rendered ones with exact gravity."""

from collections import Counter
from functools import partial

import numpy as np

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores
from panokit.scenes import render_scene
from panokit.sphere.pixels import resized, small_grey
from panokit.sphere.resample import turn
from panokit.sphere.rotations import ZENITH, levelling_rotation
from panokit.training.settings import Scenes
from panokit.training.task import Part
from panokit.upright.lines import LINE_WIDTH, find_lines
from panokit.upright.vanishing import refine_up

USUAL_TILT = 2.0  # degrees, of panoramas that pass for level
CLEAR_FIT = 0.7  # degrees of expected error
FIRST_TRAINING_SEED = 1_000_000  # smaller seeds are kept for evaluation


class LevelPictures:
    def __init__(self, entries: list[Entry], width: int, validation_share: float, rendered: Scenes) -> None:
        self.entries, self.held = hold_out([entry for entry in entries if entry.is_level], validation_share)
        if not self.entries:
            raise PanokitError("no level panoramas to train on, outside the test split")
        self.real = on_all_cores(partial(_straightened, width=width), self.entries)
        self.width, self.scenes = width, list(enumerate(Counter(rendered).elements(), FIRST_TRAINING_SEED))
        self.rendered: list[np.ndarray] = []
        # Many pictures of one place teach little more than one does.
        sizes = Counter(entry.group for entry in self.entries)
        chances = np.array(
            [sizes[e.group] ** -0.5 * (0.4 if e.scene == "aerial" else 1) for e in self.entries]
        )
        self._chances = chances / chances.sum()

    def render(self, own: Part) -> None:
        self.rendered = on_all_cores(
            lambda job: render_scene(job[1], job[0], self.width, self.real), own(self.scenes)
        )

    def draw(self, rng: np.random.Generator, rendered_share: float) -> np.ndarray:
        """A new copy of a random picture, at a random heading."""
        if self.rendered and rng.random() < rendered_share:
            picture = self.rendered[rng.integers(len(self.rendered))]
        else:
            picture = self.real[rng.choice(len(self.real), p=self._chances)]
        return np.roll(picture, rng.integers(picture.shape[1]), 1)

    @property
    def preparation(self) -> str:
        return f"Rendering {len(self.scenes):,} scenes first" if self.scenes else ""

    @property
    def note(self) -> str:
        """For the card."""
        count = len(self.scenes)
        return f"It also saw {count:,} scenes rendered by `panokit.scenes`." if count else ""


def _straightened(entry: Entry, width: int) -> np.ndarray:
    """Unless it is trusted to be level, a picture is corrected by its own lines where they are clear."""
    if entry.level == "trusted":
        return load_panorama(entry, width)
    picture = load_panorama(entry, LINE_WIDTH)
    fit = refine_up(find_lines(small_grey(picture, LINE_WIDTH), np.eye(3)), ZENITH, USUAL_TILT)
    return resized(turn(picture, levelling_rotation(fit.up)) if fit.error < CLEAR_FIT else picture, width)
