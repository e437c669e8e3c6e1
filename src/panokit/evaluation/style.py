"""The whole evaluation of styles, and of other tools' results, on one collection."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import torch
from torch import Tensor

from panokit.errors import PanokitError
from panokit.evaluation.baselines import ColourTransfer, per_cube_face
from panokit.evaluation.collection import Entry, load_panorama
from panokit.evaluation.consistency import LARGE_WIDTH, Restyle, consistency_figures, seam_error
from panokit.evaluation.likeness import (
    DRAW_SIZE,
    DRAWS,
    InceptionFeatures,
    frechet_distance,
    kernel_distance,
    mean_of_draws,
    structural_similarity,
)
from panokit.evaluation.style_data import (
    PAPER_WIDTH,
    Days,
    RealPhotos,
    horizon_views,
    match_outputs,
    real_views,
)
from panokit.evaluation.tables import markdown_table
from panokit.media import write, write_bytes
from panokit.media.sheet import captioned_sheet
from panokit.models.model import load_model
from panokit.sphere.pixels import resized
from panokit.verbs import restyle

WIDTH = 1024
SHEET_ROWS = 24
# Each figure of a single panorama: its heading, how those of all panoramas are joined, and its decimals.
COLUMNS: dict[str, tuple[str, Callable[[list[float]], float], int]] = {
    "ssim": ("SSIM", fmean, 3),
    "seam": ("Seam error", fmean, 2),
    "diversity": ("Diversity", fmean, 1),
    "closest_seeds": ("Closest seeds", min, 1),
    "repeat": ("Same seed", max, 0),
    "half_turn": ("Half turn", max, 2),
    "scale": ("4K against 1K", max, 2),
}


@dataclass
class Row:
    """One way to restyle, and what was measured on each of its results."""

    name: str
    result: Callable[[Entry, np.ndarray], np.ndarray]
    style: Restyle | None = None  # to check for consistency
    figures: list[dict[str, float]] = field(default_factory=list)
    view_features: list[Tensor] = field(default_factory=list)
    grey_features: list[Tensor] = field(default_factory=list)


class StyleEvaluation:
    def __init__(
        self,
        days: Days,
        photos: RealPhotos,
        styles: Sequence[str],
        outputs: Sequence[Path],
        *,
        views: int,
        baselines: bool,
        consistency: bool,
    ) -> None:
        self.days, self.photos, self.views, self.baselines = days, photos, views, baselines
        self.day_row = Row("Day, unchanged", lambda _, day: day)  # KID left and grey FID always need it
        measured = [row for style in styles for row in _style_rows(style, baselines, consistency)]
        measured += [_outputs_row(folder, days.entries) for folder in outputs]
        real = real_views(photos.entries, views)
        if len(real) < 2:
            raise PanokitError("one photo is too few to stand for a look; give two or more")
        self.rows = [self.day_row]
        if baselines and photos.fitting:
            transfer = ColourTransfer(real_views(photos.fitting, views))
            self.rows.append(Row("Colour transfer", lambda _, day: transfer(day)))
        self.rows += measured
        self.features = InceptionFeatures(fast=True)
        self.real = self.features(real)
        self.panels: list[tuple[str, np.ndarray]] = []

    def run(self) -> Iterator[int]:
        """Yields how many panoramas are done."""
        entries = self.days.entries
        for index, entry in enumerate(entries):
            day = load_panorama(entry, WIDTH)
            large_day = load_panorama(entry, LARGE_WIDTH) if any(row.style for row in self.rows) else day
            for row in self.rows:
                result = row.result(entry, day)
                small = resized(result, PAPER_WIDTH)
                ssim = 1.0 if result is day else structural_similarity(small, resized(day, PAPER_WIDTH))
                checks = consistency_figures(row.style, day, result, large_day) if row.style else {}
                row.figures.append({"ssim": ssim, "seam": seam_error(small)} | checks)
                row.view_features.append(self.features(horizon_views(small, self.views, index)))
                grey = cv2.cvtColor(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
                row.grey_features.append(self.features([grey]))
                if index * SHEET_ROWS % len(entries) < SHEET_ROWS:
                    self.panels.append((entry.path.stem if row is self.day_row else row.name, small))
            yield index + 1

    def report(self) -> str:
        count, real = len(self.days.entries), len(self.real)
        is_drawn = max(count * self.views, real) > DRAW_SIZE
        notes = [
            f"{count} panoramas, {count * self.views} views: {self.days.scope}.",
            f"{len(self.photos.entries)} real pictures, {real} views: {self.photos.scope}.",
            f"FID and KID are means of {DRAWS} draws of up to {DRAW_SIZE:,} views."
            if is_drawn
            else f"FID and KID take all views once, as there are too few for draws of {DRAW_SIZE:,}.",
        ]
        if self.baselines and not self.photos.fitting:
            notes.append("No colour transfer: there are no photos outside the test split to fit it on.")
        keys = [key for key in COLUMNS if any(key in row.figures[0] for row in self.rows)]
        header = ["Method", "FID", "Grey FID", "KID left", *(COLUMNS[key][0] for key in keys)]
        cells = [
            [_as_cell(row.name), *self._distances(row), *(_joined(row, key) for key in keys)]
            for row in self.rows[0 if self.baselines else 1 :]
        ]
        return "\n".join([*notes, "", markdown_table(header, cells)])

    def save(self, folder: Path, report: str) -> None:
        lines = [
            {"file": str(entry.path), "method": row.name} | {key: round(n, 4) for key, n in figures.items()}
            for row in self.rows
            for entry, figures in zip(self.days.entries, row.figures, strict=True)
        ]
        write_bytes(folder / "report.md", report.encode())
        write_bytes(folder / "pictures.jsonl", "".join(json.dumps(line) + "\n" for line in lines).encode())
        write(folder / "sheet.jpg", captioned_sheet(self.panels, len(self.rows), PAPER_WIDTH))

    def _distances(self, row: Row) -> list[str]:
        views, day_views = torch.cat(row.view_features), torch.cat(self.day_row.view_features)
        greys, day_greys = torch.cat(row.grey_features), torch.cat(self.day_row.grey_features)
        kid, day_kid = (mean_of_draws(kernel_distance, each, self.real) for each in (views, day_views))
        return [
            f"{mean_of_draws(frechet_distance, views, self.real):.1f}",
            f"{mean_of_draws(frechet_distance, greys, day_greys):.1f}" if len(greys) > 1 else "n/a",
            f"{kid / day_kid:.2f}" if day_kid > 0 else "n/a",
        ]


def _style_rows(name: str, baselines: bool, consistency: bool) -> list[Row]:
    load_model(name, "style")  # a wrong name fails before any work
    style = partial(restyle, style=name)
    whole = Row(name, lambda _, day: style(day), style if consistency else None)
    faces = Row(f"{name}, per cube face", lambda _, day: per_cube_face(style, day))
    return [whole, faces] if baselines else [whole]


def _outputs_row(folder: Path, days: list[Entry]) -> Row:
    results = match_outputs(folder, days)
    return Row(str(folder), lambda entry, _: load_panorama(results[entry], PAPER_WIDTH))


def _joined(row: Row, key: str) -> str:
    _, join, decimals = COLUMNS[key]
    return f"{join([each[key] for each in row.figures]):.{decimals}f}" if key in row.figures[0] else "n/a"


def _as_cell(name: str) -> str:
    return "".join(letter if letter.isalnum() or letter in " -_.,/:" else " " for letter in name)
