"""Training the leveller on level panoramas that are tilted at random."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from panokit.evaluation.collection import Entry, load_panorama
from panokit.models.info import ModelInfo
from panokit.nn import Leveller, turn
from panokit.nn.losses import vote_loss
from panokit.nn.trunk import TRUNK
from panokit.sphere.rotations import angle_between, levelling_rotation, rotation_matrix, unit
from panokit.training.assessment import calibrate_and_measure
from panokit.training.augment import in_any_light, mirrored_at_random
from panokit.training.level_data import LevelPictures
from panokit.training.marks import with_camera_marks
from panokit.training.settings import LevelSettings
from panokit.training.task import Part, Task, Update, contact_sheet
from panokit.upright.network import OVERSAMPLING

NEAR_LEVEL_SPREAD = 11  # degrees, of pitch and of roll
MARKED_SHARE = 0.45
SPLICED_SHARE = 0.15
STRETCH = 0.25  # largest log factor
REVIEW_LOOKS = 3
REVIEW_PICTURES = 48  # at least; fewer are repeated, with other tilts
SHEET_ROWS = 6


class LevelTask(Task):
    output_names = ("up", "error")
    summary = "A leveller: it finds which way is up in a panorama at any tilt."
    backbone = TRUNK
    network: Leveller
    settings: LevelSettings

    def __init__(self, settings: LevelSettings, entries: list[Entry]) -> None:
        super().__init__()
        self.settings = settings
        width = round(settings.width * OVERSAMPLING)
        entries = [entry for entry in entries if entry.scene not in settings.skip_scenes]
        self.pictures = LevelPictures(entries, width, settings.validation_share, settings.rendered_scenes)
        self.entries, self.preparation = self.pictures.entries, self.pictures.preparation
        self.held = [load_panorama(entry, width) for entry in self.pictures.held or self.entries[:SHEET_ROWS]]
        self.network = Leveller(settings.pretrained, settings.width)

    def prepare(self, own: Part) -> None:
        self.pictures.render(own)

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {"leveller": self.adam(self.network, weight_decay=0.05)}

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        pictures, truth = self._tilted_batch(rng)
        with self.autocast():
            votes = self.network.votes(pictures)
            up, expected = self.network.join(votes)
        chord = ((up - truth).square().sum(1) + 1e-6).sqrt()
        error = (2 * (chord.detach() / 2).clamp(max=1).asin()).rad2deg()
        yield (
            "leveller",
            {
                "votes": vote_loss(votes, truth),
                "up": 0.5 * (chord + 0.03).log().mean(),
                "doubt": 0.05 * ((error / expected).square().log1p() * 1.5 + 2 * expected.log()).mean(),
            },
        )

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        rng = np.random.default_rng(0)
        figures: dict[str, float] = {}
        level = self.batch(self.held * -(-REVIEW_PICTURES // len(self.held)))
        for name, limit in (("25", 25), ("90", 90)):
            poses = np.array(
                [rotation_matrix(rng.uniform(0, 360), *rng.uniform(-limit, limit, 2)) for _ in level]
            )
            corrections = np.tile(np.eye(3), (len(level), 1, 1))
            for _ in range(REVIEW_LOOKS):
                seen = turn(level, self.tensor(poses @ corrections), self.settings.width)
                up = (
                    torch.cat([network(part)[0] for part in seen.split(self.settings.batch_size)])
                    .cpu()
                    .numpy()
                )
                corrections = corrections @ np.array([levelling_rotation(vector) for vector in up])
            errors = angle_between(corrections[:, :, 2], poses[:, 2])
            figures |= {
                f"median_{name}": np.median(errors).item(),
                f"within_5_at_{name}": np.mean(errors < 5).item(),
            }
        worst = np.argsort(-errors)[:SHEET_ROWS]
        before, after = (turn(level[worst], self.tensor(r[worst])) for r in (poses, poses @ corrections))
        return figures, contact_sheet(before, after)

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo("up", self.settings.width, terms, non_commercial)

    @property
    def other_sources(self) -> str:
        return f"{self.pictures.note} {super().other_sources}".strip()

    def assess(self, folder: Path) -> str:
        return calibrate_and_measure(folder, self.pictures, self.settings.calibration_trials)

    def _tilted_batch(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) pictures and their (B, 3) up vectors."""
        count = self.settings.batch_size
        poses = np.array([self._pose(rng) for _ in range(count)])
        # Scaling the world's axes makes a new scene with the same gravity.
        stretches = np.exp(rng.uniform(-STRETCH, STRETCH, (count, 3, 1)))
        level = mirrored_at_random(self.batch([self._scene(rng) for _ in range(count)]))
        pictures = turn(level, self.tensor(stretches * poses), self.settings.width)

        marked = round(count * MARKED_SHARE)
        mounts = self.tensor([_mount(rng, pose) for pose in poses])
        pictures[:marked] = with_camera_marks(pictures[:marked], mounts[:marked])
        return in_any_light(pictures), self.tensor(poses[:, 2])

    def _scene(self, rng: np.random.Generator) -> np.ndarray:
        picture = self.pictures.draw(rng, self.settings.rendered_share)
        if rng.random() < SPLICED_SHARE:
            # Part of another place keeps the network from knowing whole pictures by heart.
            # The joins are soft, or they would be perfect plumb lines.
            other = self.pictures.draw(rng, self.settings.rendered_share)
            around = np.linspace(0, 2 * np.pi, picture.shape[1], dtype=np.float32) + rng.uniform(0, 2 * np.pi)
            share = np.tile((3 * np.cos(around) - 0.5).clip(0, 1), (len(picture), 1))
            picture = cv2.blendLinear(picture, other, 1 - share, share)
        return picture

    def _pose(self, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < self.settings.any_rotation_share:
            return _any_rotation(rng)
        pitch, roll = rng.normal(0, NEAR_LEVEL_SPREAD, 2)
        # A room on its head or its side has plumb lines too, and must not pass for level.
        overturned = rng.choice([0, 180, 90], p=[0.74, 0.16, 0.1])
        return rotation_matrix(rng.uniform(0, 360), overturned) @ rotation_matrix(
            rng.uniform(0, 360), pitch, roll
        )


def _any_rotation(rng: np.random.Generator) -> np.ndarray:
    return rotation_matrix(rng.uniform(0, 360)) @ levelling_rotation(unit(rng.normal(size=3))).T


def _mount(rng: np.random.Generator, pose: np.ndarray) -> np.ndarray:
    """The camera's frame, from the picture's: the same on a first look, and elsewhere on later ones."""
    spin = rotation_matrix(rng.uniform(0, 360))
    choices = [np.eye(3), rotation_matrix(0, *rng.normal(0, 15, 2)) @ pose, _any_rotation(rng)]
    return spin @ choices[rng.choice(3, p=[0.35, 0.35, 0.3])]
