"""Training Pano-I2I: stage I reconstructs panoramas, and stage II gives them the look of pinhole photos."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.evaluation.collection import Entry, evenly, load_panorama
from panokit.models.info import ModelInfo
from panokit.nn import PanoI2I, ResidualDiscriminator, content_loss, logistic_loss, r1_penalty
from panokit.training.augment import mirrored_at_random, regraded
from panokit.training.pano_i2i_settings import PanoI2ISettings
from panokit.training.references import Photos, Pictures, day_panoramas, random_views
from panokit.training.style_figures import measure_style, style_figures
from panokit.training.task import Task, Update, contact_sheet

BETAS = (0.5, 0.999)
ROTATION_STEP = 36
SHEET_ROWS = 8

Fakes = list[tuple[float, Tensor]]  # batches for the critic, each with its weight


class PanoI2ITask(Task):
    output_names = ("result",)
    summary = "Pano-I2I (Kim et al.), for level daylight panoramas. Its picture is split into gain and light."
    network: PanoI2I
    settings: PanoI2ISettings

    def __init__(self, settings: PanoI2ISettings, panoramas: list[Entry], photos: list[Entry]) -> None:
        super().__init__()
        self.settings = settings
        self.day_entries, held = day_panoramas(panoramas, settings, settings.most_pictures)
        self.photos = Photos(photos, settings, settings.most_pictures)
        self.entries = self.day_entries + self.photos.entries
        self.days = Pictures(self.day_entries, lambda entry: load_panorama(entry, settings.width))
        self.held = [load_panorama(e, settings.width) for e in evenly(held or self.day_entries, SHEET_ROWS)]
        self.held_apart = bool(held)
        self.network = PanoI2I(settings.shape)
        self.critic = ResidualDiscriminator(settings.view_size, settings.critic_channels)

    @property
    def in_first_stage(self) -> bool:
        return self.progress < self.settings.first_stage_share

    @property
    def rate_factor(self) -> float:
        """The step decay, which starts again with each stage."""
        share = self.settings.first_stage_share
        done = self.progress / share if self.in_first_stage else (self.progress - share) / (1 - share)
        return self.settings.decay ** (done // self.settings.decay_every)

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {
            "generator": self.adam(self.network, betas=BETAS),
            "critic": self.adam(self.critic, betas=BETAS),
        }

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        real, fakes, terms = (self._reconstruction if self.in_first_stage else self._translation)(rng)
        self.critic.requires_grad_(True)
        yield "critic", self._critic_terms(real, fakes, rng)
        self.critic.requires_grad_(False)
        yield "generator", {"adversarial": self._verdict(fakes, real=True), **terms}

    def _reconstruction(self, rng: np.random.Generator) -> tuple[Tensor, Fakes, dict[str, Tensor]]:
        """Stage I: the critic's real and fake pictures, and the generator's other terms."""
        settings = self.settings
        day, _ = self._days(settings.first_stage_batch_size, rng)
        with self.autocast():
            stages, code = self.network.content(day), self.network.style(day)
            result = self.network.paint(stages[-1], code)
        terms = self._faithfulness(day, stages, code.detach(), result)
        if settings.panorama_weight:
            terms["panorama"] = settings.panorama_weight * _l1(result, day)
        return day, [(1.0, result)], terms

    def _translation(self, rng: np.random.Generator) -> tuple[Tensor, Fakes, dict[str, Tensor]]:
        """Stage II, likewise."""
        settings = self.settings
        day, scenes = self._days(settings.batch_size, rng)
        photos = torch.cat([self.photos.view(scene, rng)[0] for scene in scenes * settings.views]).to(day)
        photos = self._augmented(photos).contiguous(memory_format=torch.channels_last)
        code = self.tensor(rng.standard_normal((len(day), settings.code_size)))
        angle = ROTATION_STEP * int(rng.integers(360 // ROTATION_STEP))
        with self.autocast():
            stages = self.network.content(day)
            result = self.network.translate(day, stages[-1], code, angle)
            remade = self.network.reconstruct(photos[: len(day)])
        terms = self._faithfulness(day, stages, code, result)
        terms["photo"] = settings.photo_weight * _l1(remade, photos[: len(day)])

        pitches = rng.uniform(-settings.max_pitch, settings.max_pitch, len(photos))
        views = random_views(result.repeat(settings.views, 1, 1, 1), list(pitches), settings.view_size, rng)
        weight = settings.distortion_free_weight
        return photos, [(weight, views), (1 - weight, result)], terms

    def _faithfulness(
        self, day: Tensor, stages: list[Tensor], code: Tensor, result: Tensor
    ) -> dict[str, Tensor]:
        """How well a result keeps the content of its source, and the code that it was painted with."""
        settings = self.settings
        with self.autocast():
            with torch.no_grad():
                augmented = self.network.content(regraded(day, 1.0))
            made, found_code = self.network.content(result), self.network.style(result)
        content = content_loss(
            made, stages, augmented, settings.content_patches, settings.content_window, settings.temperature
        )
        return {
            "content": settings.content_weight * content,
            "style": settings.style_weight * F.l1_loss(found_code, code),
        }

    def _critic_terms(self, real: Tensor, fakes: Fakes, rng: np.random.Generator) -> dict[str, Tensor]:
        settings = self.settings
        penalised = settings.r1_weight > 0 and rng.random() < 1 / settings.r1_every
        real = real.detach().requires_grad_(penalised)
        with self.autocast():
            logits = self.critic(real)
        fakes = [(weight, pictures.detach()) for weight, pictures in fakes]
        terms = {"critic": logistic_loss(logits, real=True) + self._verdict(fakes, real=False)}
        if penalised:
            terms["r1"] = settings.r1_weight * settings.r1_every * r1_penalty(logits, real)
        return terms

    def _verdict(self, fakes: Fakes, real: bool) -> Tensor:
        with self.autocast():
            losses = [weight * logistic_loss(self.critic(made), real) for weight, made in fakes if weight]
        return torch.stack(losses).sum()

    def _days(self, count: int, rng: np.random.Generator) -> tuple[Tensor, list[str]]:
        chosen = rng.integers(len(self.day_entries), size=count)
        headings = rng.integers(self.settings.width, size=count) * self.settings.augment
        day = self.batch([np.roll(self.days[i], turn, 1) for i, turn in zip(chosen, headings, strict=True)])
        return self._augmented(day), [self.day_entries[index].scene for index in chosen]

    def _augmented(self, pictures: Tensor) -> Tensor:
        return mirrored_at_random(pictures) if self.settings.augment else pictures

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        assert isinstance(network, PanoI2I)
        day = self.batch(self.held)
        drawn = self.tensor(np.random.default_rng(0).standard_normal((len(day), self.settings.code_size)))
        with self.autocast():
            typical = network.style(day) if self.in_first_stage else 0 * drawn
            results = [network(day, code) for code in (typical, drawn)]
        return style_figures(day, results[0]), contact_sheet(day, *results)

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo("picture", self.settings.width, terms, non_commercial, self.settings.code_size)

    def assess(self, folder: Path) -> str:
        return measure_style(folder, self.held, self.held_apart)


def _l1(result: Tensor, wanted: Tensor) -> Tensor:
    return 2 * F.l1_loss(result, wanted)  # the paper's pictures span -1..1
