"""Training a compact style: the restyler against a critic that sees only pinhole views."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores
from panokit.models.info import ModelInfo
from panokit.models.model import load_model
from panokit.nn import Restyler, ViewCritic
from panokit.nn.losses import critic_hinge, edge_aware_roughness, generator_hinge, structure_loss
from panokit.nn.restyler import CODE_SIZE, Layers, band_colours
from panokit.style.lighting import find_lighting, relight
from panokit.training.augment import mirrored_at_random, regraded
from panokit.training.references import References, random_views
from panokit.training.settings import StyleSettings
from panokit.training.sky import sky_matte
from panokit.training.task import Task, Update, contact_sheet

EXPORT_SCALE = 3  # the exported network tells sky from land on a copy this many times wider
SKY_WEIGHT = 8.0
MISSED_SKY = 2.5  # sky that is taken for land stays bright, which shows far more than the opposite mistake
OWN_LOOK = 0.45  # the share of what sets a day apart from other days that its result keeps
SHEET_ROWS = 8


class StyleTask(Task):
    output_names = ("gain", "light")
    summary = "A style for level daylight panoramas. It relights pixels and moves none."
    network: Restyler
    settings: StyleSettings
    mean_day: Tensor

    def __init__(self, settings: StyleSettings, panoramas: list[Entry], photos: list[Entry]) -> None:
        super().__init__()
        self.settings = settings
        days = [e for e in panoramas if e.light in ("", "day") and e.scene not in settings.skip_scenes]
        self.day_entries, held = hold_out(days, settings.validation_share)
        if not self.day_entries:
            raise PanokitError("no daylight panoramas to train on, outside the test split")
        self.references = References(photos, settings)
        self.entries = self.day_entries + self.references.entries

        load = partial(load_panorama, width=settings.width)
        pictures = on_all_cores(load, self.day_entries)
        self.days = [np.dstack([picture, sky_matte(picture)]) for picture in pictures]
        self.held, self.held_apart = on_all_cores(load, held) or pictures[:SHEET_ROWS], bool(held)
        self.network = Restyler(settings.width, settings.backbone, settings.pretrained)
        self.critic = ViewCritic(settings.backbone, settings.pretrained)
        self.register_buffer("mean_day", torch.cat([band_colours(self.batch([p])) for p in pictures]).mean(0))

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {
            name: torch.optim.Adam(
                [weight for weight in module.parameters() if weight.requires_grad],
                self.settings.learning_rate,
                betas=(0.5, 0.99),
            )
            for name, module in (("generator", self.network), ("critic", self.critic))
        }

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        settings = self.settings
        chosen = rng.integers(len(self.days), size=settings.batch_size)
        scenes = [self.day_entries[index].scene for index in chosen]
        rolled = self.batch([np.roll(self.days[index], rng.integers(settings.width), 1) for index in chosen])
        day, sky = mirrored_at_random(rolled).split(3, 1)
        day, codes = regraded(day, 1.0), torch.randn(len(day), CODE_SIZE)
        with self.autocast():
            layers = self.network.layers(day, codes.to(day))
        gain, light = layers.blend()
        restyled = day * gain + light

        views, pitches = zip(
            *(self.references.view(scene, rng) for scene in scenes * settings.views), strict=True
        )
        real, pitch = regraded(mirrored_at_random(torch.cat(views).to(day)), 0.3), self.tensor(pitches)
        copies = restyled.clamp(max=1).repeat(settings.views, 1, 1, 1)
        fake = random_views(copies, list(pitches), settings.view_size, rng)
        with self.autocast():
            real_features, fake_features = self.critic.features(real), self.critic.features(fake)
            both = [torch.cat([a, b.detach()]) for a, b in zip(real_features, fake_features, strict=True)]
            logits = [maps.chunk(2) for maps in self.critic(both, pitch.repeat(2))]
        yield "critic", {"critic": critic_hinge([pair[0] for pair in logits], [pair[1] for pair in logits])}

        with self.autocast():
            adversarial = generator_hinge(self.critic(fake_features, pitch))
        look = torch.stack(list(map(self.references.look, scenes, codes))).to(day)
        look = look + OWN_LOOK * (band_colours(day) - self.mean_day)
        look_loss = settings.look_weight * F.mse_loss(band_colours(restyled), look)
        yield (
            "generator",
            {"adversarial": adversarial, "look": look_loss, **self._restraints(day, sky, layers)},
        )

    def _restraints(self, day: Tensor, sky: Tensor, layers: Layers) -> dict[str, Tensor]:
        """What keeps the result a faithful picture of the same place."""
        settings = self.settings
        log_gain, light = layers.land.chunk(2, 1)
        sky_log_gain, sky_light = layers.sky.chunk(2, 1)
        gain = log_gain.exp()
        matte = F.binary_cross_entropy_with_logits(layers.matte, sky, pos_weight=self.tensor(MISSED_SKY))
        return {
            "sky": SKY_WEIGHT * matte,
            "structure": settings.structure_weight * structure_loss(day, day * gain + light),
            "smoothness": settings.smoothness_weight
            * edge_aware_roughness(day, (gain / 2 + light + 0.03).log()),
            "light": settings.light_weight * (light.mean() + sky_light.mean()),
            # A tinted gain turns the sun and white clouds that colour too.
            "tint": settings.tint_weight * (log_gain.var(1).mean() + 2 * sky_log_gain.var(1).mean()),
            "brightening": settings.brightening_weight * F.relu(log_gain.mean(1) + 0.2).mean(),
        }

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        day = self.batch(self.held[:SHEET_ROWS])
        results = []
        for spread in (0, 1):
            gain, light = network(
                day, self.tensor(np.random.default_rng(0).normal(0, spread, (len(day), CODE_SIZE)))
            )
            results.append((day * gain + light).clamp(0, 1))
        return _figures(day, results[0]), contact_sheet(day, *results)

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo("gain-light", self.settings.width * EXPORT_SCALE, terms, non_commercial, CODE_SIZE)

    def example_inputs(self) -> dict[str, Tensor]:
        width = self.settings.width * EXPORT_SCALE
        return {"picture": torch.rand(1, 3, width // 2, width), "code": torch.zeros(1, CODE_SIZE)}

    def assess(self, folder: Path) -> str:
        model = load_model(folder, "style")
        restyled = [relight(day, find_lighting(day, model, seed=0)) for day in self.held]
        figures = _figures(self.batch(self.held), self.batch(restyled))
        return (
            f"On {len(self.held)} {'held-out' if self.held_apart else 'training'} panoramas, "
            f"{self.settings.width} pixels wide, at seed 0:\n\n"
            f"- Brightness, as a share of the original's: {figures['brightness']:.2f}\n"
            f"- Local correlation of log luminance with the original's: {figures['structure']:.2f}\n"
        )


def _figures(day: Tensor, restyled: Tensor) -> dict[str, float]:
    return {
        "brightness": (restyled.mean() / day.mean()).item(),
        "structure": 1 - structure_loss(day, restyled).item(),
    }
