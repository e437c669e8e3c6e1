"""Training a compact style: the restyler against a critic that sees only pinhole views."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores
from panokit.media import read
from panokit.models.info import ModelInfo
from panokit.models.model import load_model
from panokit.nn import Restyler, ViewCritic, pinhole_view
from panokit.nn.losses import critic_hinge, edge_aware_roughness, generator_hinge, structure_loss
from panokit.nn.restyler import CODE_SIZE, band_colours
from panokit.sphere.pixels import is_panorama, small_copy
from panokit.sphere.rotations import rotation_matrix
from panokit.style.lighting import find_lighting, relight
from panokit.training.augment import mirrored_at_random, regraded
from panokit.training.settings import StyleSettings
from panokit.training.sky import sky_matte
from panokit.training.task import Task, Update, contact_sheet

EXPORT_SCALE = 3  # the exported network picks between its lightings on a copy this many times wider
VIEW_FOV = (60, 90)
SKY_WEIGHT = 8.0
MISSED_SKY = 3.0
SHEET_ROWS = 8


class StyleTask(Task):
    output_names = ("gain", "light")
    summary = "A style for level daylight panoramas. It relights pixels and moves none."
    network: Restyler
    settings: StyleSettings
    mean_look: Tensor
    look_spread: Tensor

    def __init__(self, settings: StyleSettings, panoramas: list[Entry], photos: list[Entry]) -> None:
        super().__init__()
        self.settings = settings
        days = [e for e in panoramas if e.light in ("", "day") and e.scene not in settings.skip_scenes]
        sources, held = hold_out(days, settings.validation_share)
        if not sources:
            raise PanokitError("no daylight panoramas to train on, outside the test split")
        references = _of_one_look(photos, settings)
        self.entries = sources + references
        self.held_count = len(held)
        load = partial(load_panorama, width=settings.width)
        self.sources = [np.dstack([picture, sky_matte(picture)]) for picture in on_all_cores(load, sources)]
        self.held = on_all_cores(load, held or sources[:SHEET_ROWS])
        self.references = on_all_cores(self._load_reference, references)
        self.network = Restyler(settings.width, settings.backbone, settings.pretrained)
        self.critic = ViewCritic(settings.backbone, settings.pretrained)

        # A code stands for a look near the photos' mean, spread as their looks are.
        looks = torch.cat([band_colours(self.batch([picture])) for picture in self.references])
        variances, axes = torch.linalg.eigh(looks.T.cov(correction=0))
        self.register_buffer("mean_look", looks.mean(0))
        self.register_buffer(
            "look_spread", (axes * variances.clamp(min=0).sqrt()) @ axes.T * settings.variety
        )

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
        chosen = [self.sources[index] for index in rng.integers(len(self.sources), size=settings.batch_size)]
        rolled = self.batch([np.roll(picture, rng.integers(settings.width), 1) for picture in chosen])
        day, sky = mirrored_at_random(rolled).split(3, 1)
        day = regraded(day, 1.0)
        code = self.tensor(rng.standard_normal((len(day), CODE_SIZE)))
        with self.autocast():
            layers = self.network.layers(day, code)
        gain, light = layers.blend()
        restyled = day * gain + light

        real, pitch = self._real_views(rng, len(day) * settings.views)
        fake = self._views(restyled.clamp(max=1).repeat(settings.views, 1, 1, 1), pitch, rng)
        elevation = self.tensor(pitch)
        with self.autocast():
            real_features, fake_features = self.critic.features(real), self.critic.features(fake)
            both = [torch.cat([a, b.detach()]) for a, b in zip(real_features, fake_features, strict=True)]
            logits = [maps.chunk(2) for maps in self.critic(both, elevation.repeat(2))]
        yield "critic", {"critic": critic_hinge([pair[0] for pair in logits], [pair[1] for pair in logits])}

        with self.autocast():
            verdict = self.critic(fake_features, elevation)
        log_gain, land_light = layers.land.chunk(2, 1)
        land = day * log_gain.exp() + land_light
        roughness = edge_aware_roughness(day, (0.5 * log_gain.exp() + land_light + 0.03).log())
        # Sky that is taken for land stays bright, which shows far more than the opposite mistake.
        matte_loss = F.binary_cross_entropy_with_logits(layers.matte, sky, pos_weight=self.tensor(MISSED_SKY))
        look_error = band_colours(restyled) - self.mean_look - code @ self.look_spread
        yield (
            "generator",
            {
                "adversarial": generator_hinge(verdict),
                "look": settings.look_weight * look_error.square().mean(),
                "structure": settings.structure_weight * structure_loss(day, land),
                "sky": SKY_WEIGHT * matte_loss,
                "smoothness": settings.smoothness_weight * roughness,
                "light": settings.light_weight * land_light.mean(),
            },
        )

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        day = self.batch(self.held[:SHEET_ROWS])
        results = []
        for code in (
            np.zeros((len(day), CODE_SIZE)),
            np.random.default_rng(0).normal(size=(len(day), CODE_SIZE)),
        ):
            gain, light = network(day, self.tensor(code))
            results.append((day * gain + light).clamp(0, 1))
        figures = {
            "brightness": (results[0].mean() / day.mean()).item(),
            "structure": 1 - structure_loss(day, results[0]).item(),
        }
        return figures, contact_sheet(day, *results)

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo("gain-light", self.settings.width * EXPORT_SCALE, terms, non_commercial, CODE_SIZE)

    def example_inputs(self) -> dict[str, Tensor]:
        width = self.settings.width * EXPORT_SCALE
        return {"picture": torch.rand(1, 3, width // 2, width), "code": torch.zeros(1, CODE_SIZE)}

    def assess(self, folder: Path) -> str:
        model, ratios, likenesses = load_model(folder, "style"), [], []
        for day in self.held:
            restyled = relight(day, find_lighting(day, model, seed=0))
            ratios.append(restyled.mean() / day.mean())
            likenesses.append(1 - structure_loss(self.batch([day]), self.batch([restyled])).item())
        pictures = "held-out" if self.held_count else "training"
        return (
            f"Means over {len(self.held)} {pictures} panoramas, {self.settings.width} pixels wide, at seed 0:\n\n"
            f"- Brightness, as a share of the original's: {np.mean(ratios):.2f}\n"
            f"- Local correlation of log luminance with the original's: {np.mean(likenesses):.2f}\n"
        )

    def _load_reference(self, entry: Entry) -> np.ndarray:
        pixels = read(entry.path, min_width=self.settings.width).colours()
        height, width = pixels.shape[:2]
        if is_panorama(width, height):
            return load_panorama(entry, self.settings.width)
        scale = self.settings.view_size * 1.3 / min(height, width)
        return cv2.convertScaleAbs(small_copy(pixels, round(width * scale), round(height * scale)), alpha=255)

    def _real_views(self, rng: np.random.Generator, count: int) -> tuple[Tensor, np.ndarray]:
        """Views of the references, and how far above the horizon each looks."""
        size = self.settings.view_size
        views, pitches = [], []
        for index in rng.integers(len(self.references), size=count):
            reference = self.batch([self.references[index]])
            height, width = reference.shape[-2:]
            if (height, width) == (self.settings.width // 2, self.settings.width):
                # Most of what makes a look is near the horizon, but the poles must be judged too.
                pitches.append(rng.normal(8, 12) if rng.random() < 0.65 else rng.uniform(-90, 90))
                views.append(self._views(reference, np.array(pitches[-1:]), rng))
            else:
                top, left = rng.integers(height - size + 1), rng.integers(width - size + 1)
                pitches.append((height - size - 2 * top) / height * 30)
                views.append(reference[..., top : top + size, left : left + size])
        return regraded(mirrored_at_random(torch.cat(views)), 0.3), np.array(pitches)

    def _views(self, panoramas: Tensor, pitches: np.ndarray, rng: np.random.Generator) -> Tensor:
        poses = self.tensor([rotation_matrix(rng.uniform(0, 360), pitch) for pitch in pitches])
        fov = self.tensor(rng.uniform(*VIEW_FOV, len(pitches)))
        return pinhole_view(panoramas, poses, fov, self.settings.view_size)


def _of_one_look(photos: list[Entry], settings: StyleSettings) -> list[Entry]:
    usable = [entry for entry in photos if entry.split != "test" and entry.scene not in settings.skip_scenes]
    looks = sorted({entry.light for entry in usable} - {""})
    if not usable:
        raise PanokitError("no photos to learn the look from, outside the test split")
    if looks and settings.look not in looks and (settings.look or len(looks) > 1):
        raise PanokitError(f"the photos show {', '.join(looks)}; choose one of these with --look")
    return [entry for entry in usable if not (settings.look and looks) or entry.light == settings.look]
