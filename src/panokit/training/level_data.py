"""Level panoramas for a leveller to learn from: real ones, and rendered ones with exact gravity."""

from collections import Counter
from functools import partial

import numpy as np

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores
from panokit.scenes import render_scene

RENDERED_KINDS = ("empty-room", "furnished-room", "empty-room", "street", "furnished-room")
FIRST_TRAINING_SEED = 1_000_000  # smaller seeds are kept for evaluation


class LevelPictures:
    def __init__(self, entries: list[Entry], width: int, validation_share: float, rendered: int) -> None:
        self.entries, self.held = hold_out([entry for entry in entries if entry.is_level], validation_share)
        if not self.entries:
            raise PanokitError("no level panoramas to train on, outside the test split")
        self.real = on_all_cores(partial(load_panorama, width=width), self.entries)

        def render(index: int) -> np.ndarray:
            kind = RENDERED_KINDS[index % len(RENDERED_KINDS)]
            return render_scene(kind, FIRST_TRAINING_SEED + index, width, self.real)

        self.rendered = on_all_cores(render, range(rendered))
        # Many pictures of one place teach little more than one does.
        sizes = Counter(entry.group for entry in self.entries)
        chances = np.array(
            [sizes[e.group] ** -0.5 * (0.4 if e.scene == "aerial" else 1) for e in self.entries]
        )
        self._chances = chances / chances.sum()

    def draw(self, rng: np.random.Generator, rendered_share: float) -> np.ndarray:
        """A new copy of a random picture, at a random heading."""
        if self.rendered and rng.random() < rendered_share:
            picture = self.rendered[rng.integers(len(self.rendered))]
        else:
            picture = self.real[rng.choice(len(self.real), p=self._chances)]
        return np.roll(picture, rng.integers(picture.shape[1]), 1)

    @property
    def note(self) -> str:
        """For the card."""
        count = len(self.rendered)
        return f"It also saw {count:,} rooms and streets rendered by `panokit.scenes`." if count else ""
