"""Training the direct upright network, by the paper's recipe or with the true field as well."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.evaluation.collection import Entry, hold_out, load_panorama
from panokit.evaluation.likeness import normalised_errors
from panokit.models.info import ModelInfo
from panokit.nn import DirectUpright, turn
from panokit.nn.backbone import Backbone
from panokit.nn.resample import panorama_grid, transformed
from panokit.sphere.rotations import angle_between, rotation_matrix
from panokit.training.assessment import calibrate_and_measure
from panokit.training.augment import mirrored_at_random, regraded
from panokit.training.level_data import LevelPictures
from panokit.training.settings import DirectSettings
from panokit.training.task import Part, Task, Update, contact_sheet
from panokit.upright.fields import up_from_field

REVIEW_PICTURES = 96
SHEET_ROWS = 8


class DirectTask(Task):
    output_names = ("field",)
    summary = "The direct upright network of Liu et al. (2024). A rotation is fitted to its field."
    network: DirectUpright
    settings: DirectSettings

    def __init__(self, settings: DirectSettings, entries: list[Entry]) -> None:
        super().__init__()
        self.settings, self.backbone, share = settings, settings.backbone, settings.validation_share
        self.test: list[Entry] = []
        if not any(entry.split for entry in entries):
            entries, self.test = hold_out(entries, settings.test_share)
            share /= 1 - settings.test_share
        self.pictures = LevelPictures(entries, settings.width, share, settings.rendered_scenes)
        self.entries, self.preparation = self.pictures.entries, self.pictures.preparation
        held = (self.pictures.held or self.entries)[:REVIEW_PICTURES]
        self.held = [load_panorama(entry, settings.width) for entry in held]
        shape = (len(self.entries), settings.tilts_per_picture, 2)
        self.fixed_tilts = np.random.default_rng(settings.seed).uniform(-90, 90, shape)

        self.network = DirectUpright(settings.width, settings.channels, settings.convolutions, settings.field)
        if settings.perceptual_weight:
            stages = (settings.perceptual_stage,)
            self.perceiver = Backbone(settings.backbone, stages, pretrained=settings.pretrained)

    def prepare(self, own: Part) -> None:
        self.pictures.render(own)

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {"network": self.adam(self.network)}

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        settings = self.settings
        level, poses = self._level_batch(rng)
        tilted = turn(level, poses)
        with self.autocast():
            field = self.network(tilted)
        upright = self.network.warp(tilted, field)
        terms = {"l1": F.l1_loss(upright, level)}
        if settings.perceptual_weight:
            with self.autocast():
                made, wanted = (self.perceiver(pictures)[0].float() for pictures in (upright, level))
            terms["perceptual"] = settings.perceptual_weight * F.mse_loss(made, wanted)
        if settings.field_weight:
            rays = panorama_grid(settings.width, settings.width // 2, level.device)
            truth = self.network.field_of(transformed(rays, poses.mT))
            terms["field"] = settings.field_weight * F.l1_loss(field, truth)
        yield "network", terms

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        level = self.batch(self.held * -(-REVIEW_PICTURES // len(self.held)))
        poses = _poses(np.random.default_rng(0).uniform(-90, 90, (len(level), 2)))
        tilted = turn(level, self.tensor(poses))
        fields = torch.cat([network(part) for part in tilted.split(self.settings.batch_size)])
        upright = self.network.warp(tilted, fields)
        ups = np.array([up_from_field(field)[0] for field in fields.cpu().numpy()])
        nrmse, nmae = np.mean(list(map(normalised_errors, upright.cpu().numpy(), level.cpu().numpy())), 0)
        figures = {
            "median_90": float(np.median(angle_between(ups, poses[:, 2]))),
            "nrmse": nrmse,
            "nmae": nmae,
        }
        shown = slice(0, len(self.held), -(-len(self.held) // SHEET_ROWS))
        return figures, contact_sheet(tilted[shown], upright[shown], level[shown])

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo(self.settings.field, self.settings.width, terms, non_commercial)

    @property
    def other_sources(self) -> str:
        return f"{self.pictures.note} The network starts from random weights.".strip()

    def assess(self, folder: Path) -> str:
        return calibrate_and_measure(folder, self.pictures, self.settings.calibration_trials, self.test)

    def _level_batch(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Level pictures, and the (B, 3, 3) poses to tilt them by."""
        count, tilts = self.settings.batch_size, self.settings.tilts_per_picture
        if tilts:
            chosen = rng.integers(len(self.entries), size=count)
            angles = self.fixed_tilts[chosen, rng.integers(tilts, size=count)]
            return self.batch([self.pictures.real[index] for index in chosen]), self.tensor(_poses(angles))
        level = self.batch([self.pictures.draw(rng, self.settings.rendered_share) for _ in range(count)])
        return regraded(mirrored_at_random(level), 1.0), self.tensor(_poses(rng.uniform(-90, 90, (count, 2))))


def _poses(angles: np.ndarray) -> np.ndarray:
    return np.array([rotation_matrix(0, pitch, roll) for pitch, roll in angles])
