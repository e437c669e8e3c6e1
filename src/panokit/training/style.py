"""Training a compact style: the painter against a critic that sees only pinhole views."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from panokit.evaluation.collection import Entry, load_panorama
from panokit.media import write_bytes
from panokit.models.info import CARD_FILE, ModelInfo
from panokit.models.model import model_folder
from panokit.nn import Restyler, ViewCritic
from panokit.nn.compact.looks import CODE_SIZE, as_photo, look_of
from panokit.nn.compact.reader import READER_WIDTH
from panokit.nn.compact.scene import Scene, at_width
from panokit.nn.losses import critic_hinge, generator_hinge, rough_ssim
from panokit.nn.weights import load_weights
from panokit.training.augment import mirrored_at_random, regraded
from panokit.training.effects import choose_effects
from panokit.training.references import References, day_panoramas, random_views
from panokit.training.settings import StyleSettings
from panokit.training.style_figures import measure_style, style_figures
from panokit.training.task import Part, Task, Update, contact_sheet

CRITIC_RATE = 0.1  # of the painter's
SSIM_WEIGHT = 12.0
SHEET_ROWS = 8


class StyleTask(Task):
    output_names = ("gain", "light")
    summary = "A style for level daylight panoramas. It relights pixels and moves none."
    preparation = "Taking the panoramas apart first"
    network: Restyler
    settings: StyleSettings
    mean_ssim: Tensor

    def __init__(self, settings: StyleSettings, panoramas: list[Entry], photos: list[Entry]) -> None:
        super().__init__()
        self.settings, self.backbone = settings, settings.backbone
        self.days, held = day_panoramas(panoramas, settings, settings.most_panoramas)
        self.held_apart = bool(held)
        self.held = [load_panorama(entry, READER_WIDTH) for entry in (held or self.days)[:SHEET_ROWS]]
        self.references = References(photos, settings)
        self.entries = self.days + self.references.entries
        self.reader_folder = model_folder(settings.reader, "scene reader").resolve()
        self.reader_info = ModelInfo.load(self.reader_folder)

        self.network = Restyler(choose_effects(settings, self.references.bands))
        load_weights(self.network.reader, self.reader_folder)
        self.network.painter.looks.fit(self.references.looks, settings.variety)
        self.critic = ViewCritic(settings.backbone, settings.pretrained)
        self.register_buffer("mean_ssim", torch.tensor(settings.least_ssim))
        self.scenes: list[Scene] = []

    def prepare(self, own: Part) -> None:
        self.days = list(own(self.days))
        for entry in self.days:
            with torch.no_grad():
                picture = self.batch([load_panorama(entry, READER_WIDTH)])
                with self.autocast():
                    reading = self.network.reader.read(picture)
                scene = self.network.scene(picture, reading)
            self.scenes.append(
                Scene(*(at_width(m, min(m.shape[-1], self.settings.width)).contiguous() for m in scene))
            )

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        painter, critic = (self.adam(module, betas=(0.5, 0.99)) for module in (self.network, self.critic))
        critic.param_groups[0]["lr"] *= CRITIC_RATE
        return {"generator": painter, "critic": critic}

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        settings, painter = self.settings, self.network.painter
        chosen = rng.integers(len(self.days), size=settings.batch_size)
        kinds = [self.days[index].scene for index in chosen]
        scene = Scene(*map(torch.cat, zip(*(self.scenes[index] for index in chosen), strict=True)))
        codes = torch.randn(len(chosen), CODE_SIZE).to(scene.sky)
        restyled, _ = painter(scene, codes, weather=not settings.overcast)

        views, pitches = zip(
            *(self.references.view(kind, rng) for kind in kinds * settings.views), strict=True
        )
        fake = random_views(restyled.repeat(settings.views, 1, 1, 1), list(pitches), settings.view_size, rng)
        real, pitch = regraded(mirrored_at_random(torch.cat(views).to(fake)), 0.2), self.tensor(pitches)
        with self.autocast():
            real_features, fake_features = self.critic.features(real), self.critic.features(fake)
            both = [torch.cat([a, b.detach()]) for a, b in zip(real_features, fake_features, strict=True)]
            logits = [maps.chunk(2) for maps in self.critic(both, pitch.repeat(2))]
        yield "critic", {"critic": critic_hinge([pair[0] for pair in logits], [pair[1] for pair in logits])}

        with self.autocast():
            adversarial = generator_hinge(self.critic(fake_features, pitch))
        wanted = torch.stack(list(map(self.references.look, kinds))).to(codes) + painter.looks.offset(codes)
        # Only the average is held up: a bright sky must lose more than a dark forest does.
        ssim = rough_ssim(scene.picture, restyled)
        self.mean_ssim.lerp_(ssim.detach(), 0.05)
        shortfall = ((settings.least_ssim - self.mean_ssim) * 25 + 0.25).clamp(0, 1)
        yield (
            "generator",
            {
                "adversarial": adversarial,
                "look": settings.look_weight * _look_error(restyled, scene.sky, wanted),
                "likeness": SSIM_WEIGHT * shortfall * (1 - ssim),
                "restraint": settings.restraint_weight * painter.strain(scene),
            },
        )

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        assert isinstance(network, Restyler)
        codes = self.tensor(np.random.default_rng(0).normal(size=(2, CODE_SIZE)) * [[0], [1]])
        rows = []
        for picture in self.batch(self.held).split(1):
            scene = network.scene(picture, network.reader.read(picture))
            rows.append([picture, *(network.painter(scene, code[None])[0] for code in codes)])
        day, typical, varied = (at_width(torch.cat(column), 512) for column in zip(*rows, strict=True))
        return style_figures(day, typical), contact_sheet(day, typical, varied)

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        if self.reader_info.non_commercial and not non_commercial:
            terms, non_commercial = self.reader_info.terms, True
        return ModelInfo(
            "gain-light", READER_WIDTH, terms, non_commercial, CODE_SIZE, streaks=self.settings.streaks
        )

    @property
    def other_sources(self) -> str:
        return (
            f"It holds the scene reader `{self.reader_folder.name}`, whose own card has its credits. "
            f"{self.reader_info.terms} Only the critic has another network. {super().other_sources}"
        )

    def assess(self, folder: Path) -> str:
        if (credits := self.reader_folder / CARD_FILE).exists():  # they must travel with its weights
            write_bytes(folder / f"reader-{CARD_FILE}", credits.read_bytes())
        return measure_style(folder, self.held, self.held_apart)


def _look_error(restyled: Tensor, sky: Tensor, wanted: Tensor) -> Tensor:
    """The sky should have the colour of the photos' top, and the ground the brightness of their bottom."""
    share = sky.mean((2, 3))
    colour = ((restyled * sky).mean((2, 3)) / (share + 1e-3) + 0.03).log()
    ground = look_of(as_photo(restyled))[:, 6:9]
    sky_error = (colour - wanted[:, :3]).square() * (4 * share).clamp(max=1)
    return sky_error.mean() + (ground - wanted[:, 6:9]).mean(1).square().mean()
