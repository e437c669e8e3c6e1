"""Training the scene reader, on slices of rendered and real panoramas."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.evaluation.collection import Entry, hold_out, load_panorama, on_all_cores
from panokit.evaluation.selection import in_daylight
from panokit.models.info import ModelInfo
from panokit.models.model import load_model
from panokit.nn.compact.reader import CELL, READER_WIDTH, SLICE_CELLS, Reading, SceneReader, every_third
from panokit.nn.trunk import TRUNK
from panokit.scenes.scene import BUILDING, PAVING, PLANT
from panokit.training.augment import regraded
from panokit.training.level_data import FIRST_TRAINING_SEED
from panokit.training.reader_data import Example, open_skies, real_examples, rendered_example
from panokit.training.settings import ReaderSettings
from panokit.training.task import Part, Task, Update, contact_sheet

SOURCES = {"street": 0.4, "landscape": 0.22, "real": 0.38}  # shares of the slices
MISSED_SKY = 1.5  # sky that is taken for land shows far more than the opposite mistake
EDGE = 4  # sparse pixels of a slice, which the convolutions wrongly join to the other edge
CHECKED_SCENES = 4  # rendered landscapes
SHEET_ROWS = 8


class ReaderTask(Task):
    output_names = Reading._fields[:4]
    summary = "The scene reader of the compact styles: it maps sky, windows, distance and surfaces."
    preparation = "Labelling the panoramas and rendering scenes first"
    backbone = TRUNK
    network: SceneReader
    settings: ReaderSettings

    def __init__(self, settings: ReaderSettings, entries: list[Entry]) -> None:
        super().__init__()
        self.settings = settings
        self.entries, held = hold_out(in_daylight(entries, {"indoor"}), settings.validation_share)
        self.load = partial(load_panorama, width=READER_WIDTH)
        self.held = on_all_cores(self.load, (held or self.entries)[-SHEET_ROWS:])
        self.network = SceneReader(settings.pretrained)
        self.sources: dict[str, list[Example]] = {}

    def prepare(self, own: Part) -> None:
        pictures = on_all_cores(self.load, self.entries)
        with torch.no_grad(), self.autocast():
            tokens = [self.network.tokens_around(self.batch([picture]))[0] for picture in pictures]
        real = real_examples([entry.path.name for entry in self.entries], pictures, tokens)
        self.skies = open_skies(real) or [np.full_like(pictures[0], 220)]
        # Drone pictures are many and alike, and say little about the view from the ground.
        real = [
            x
            for i, (x, e) in enumerate(zip(real, self.entries, strict=True))
            if e.scene != "aerial" or i % 4 == 0
        ]
        self.sources = {"real": real}
        for kind, count in self.settings.rendered_scenes.items():
            seeds = own(range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + count))
            self.sources[kind] = on_all_cores(partial(rendered_example, kind, textures=pictures), seeds)

    def optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {"reader": self.adam(self.network, weight_decay=0.02)}

    def updates(self, rng: np.random.Generator) -> Iterator[Update]:
        kinds = rng.choice(list(SOURCES), self.settings.batch_size, p=list(SOURCES.values()))
        slices = [self._slice(kind if kind in self.sources else "real", rng) for kind in kinds]
        picture, surfaces, sky, window, distance = map(torch.cat, zip(*slices, strict=True))
        with self.autocast():
            reading = self.network.decode(picture, self.network.tokens(picture), sparse=True)

        inside = F.pad(torch.ones_like(sky[..., EDGE:-EDGE]), (EDGE, EDGE))
        land = inside * (sky < 0.1)
        crossed = partial(F.binary_cross_entropy_with_logits, reduction="none")
        missed = crossed(reading.sky, sky.nan_to_num(), pos_weight=self.tensor(MISSED_SKY))
        # Where there is no building there is no window, labelled or not.
        unbuilt = F.interpolate(surfaces[:, BUILDING, None], scale_factor=4 / 3) < 0.1
        window = torch.where(window.isnan() & unbuilt, 0, window)
        far = reading.distance - distance.nan_to_num()
        yield (
            "reader",
            {
                "sky": 8 * (missed * inside * sky.isfinite()).mean(),
                "surfaces": -0.6 * (surfaces * reading.surfaces.log_softmax(1)).sum(1).mean(),
                "window": 14
                * (crossed(reading.window, window.nan_to_num()) * inside * window.isfinite()).mean(),
                "distance": 1.5 * _error_and_steps(far, land * distance.isfinite()),
            },
        )

    def _slice(self, kind: str, rng: np.random.Generator) -> tuple[Tensor, ...]:
        example = self.sources[kind][rng.integers(len(self.sources[kind]))]
        start, direction = 4 * rng.integers(READER_WIDTH // 4), rng.choice([1, -1])

        def cut(maps: np.ndarray | None, channels: int = 1, stride: int = 1) -> Tensor:
            columns = (start // stride + np.arange(SLICE_CELLS * CELL // stride))[::direction]
            taken = np.float32("nan") if maps is None else maps.take(columns, 1, mode="wrap")
            return (
                self.tensor(taken)
                .expand(READER_WIDTH // 2 // stride, len(columns), channels)
                .permute(2, 0, 1)[None]
                .contiguous()
            )

        picture, sky = cut(example.picture, 3) / 255, cut(example.sky)
        surfaces = cut(example.surfaces, example.surfaces.shape[2], 4)
        if kind == "street" or (kind == "landscape" and rng.random() < 0.5):
            other = cut(self.skies[rng.integers(len(self.skies))], 3) / 255
            picture = torch.lerp(picture, (other * rng.uniform(0.9, 1.5)).clamp(max=1), sky)
        grain = torch.randn_like(sky) * rng.uniform(0, 0.012)
        maps = (every_third(maps) for maps in (sky, cut(example.window), cut(example.distance)))
        return regraded(picture + grain, 0.7), surfaces, *maps

    def review(self, network: nn.Module) -> tuple[dict[str, float], np.ndarray]:
        day = self.batch(self.held)
        sky, window, distance, surfaces = map(torch.cat, zip(*map(network, day.split(1)), strict=True))
        kinds = F.interpolate(surfaces.softmax(1)[:, [BUILDING, PLANT, PAVING]], scale_factor=4)
        land = 1 - sky.sigmoid()
        columns = (
            day,
            land * day,
            land * (kinds / 2 + window.sigmoid()),
            land * distance / 5,
        )
        return {}, contact_sheet(*(F.avg_pool2d(column.expand_as(day), 2) for column in columns))

    def describe(self, terms: str, non_commercial: bool) -> ModelInfo:
        return ModelInfo("scene", READER_WIDTH, terms, non_commercial)

    @property
    def other_sources(self) -> str:
        count = Counter(self.settings.rendered_scenes).total()
        return (
            "Their labels are spread from the model-labelled points in `training/surface_points.csv`. "
            f"It also saw {count} scenes rendered by `panokit.scenes`. {super().other_sources}"
        )

    def assess(self, folder: Path) -> str:
        model, errors = load_model(folder, "scene reader"), []
        for seed in range(CHECKED_SCENES):
            truth = rendered_example("landscape", seed, self.held)
            sky, _, distance, *_ = (maps[0] for maps in model.run(truth.picture / np.float32(255)))
            land = truth.sky[..., 0] < 0.5
            assert truth.distance is not None
            errors.append(
                [np.mean((sky < 0) == land), np.median(np.abs(distance - truth.distance[..., 0])[land])]
            )
        right, off = np.mean(errors, 0)
        return (
            f"On {CHECKED_SCENES} rendered landscapes from unseen seeds, sky and land are told apart "
            f"in {right:.1%} of the pixels, and the median distance is off by a factor of {np.exp(off):.2f}. "
            "No real panorama has true maps to measure against.\n"
        )


def _error_and_steps(error: Tensor, known: Tensor) -> Tensor:
    """The L1 error, and its changes over short spans, which show as false edges."""
    total = (error.abs() * known).mean()
    for span in (1, 4):
        across = (error[..., span:] - error[..., :-span]).abs() * known[..., span:] * known[..., :-span]
        down = (
            (error[..., span:, :] - error[..., :-span, :]).abs()
            * known[..., span:, :]
            * known[..., :-span, :]
        )
        total = total + (across.mean() + down.mean()) / 2
    return total
