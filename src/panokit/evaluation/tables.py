"""Markdown tables of levelling trials."""

from collections.abc import Iterable, Sequence

import numpy as np

from panokit.evaluation.trials import BANDS, Trial

THRESHOLDS = (1, 2, 3, 5, 12)
BUILT = {"indoor", "street"}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def by_scene(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    """Each scene, then the sums: built (indoor and street), all photos, and all rendered rooms."""
    scenes = {trial.subject.scene for trial in trials}
    rendered = {scene for scene in scenes if scene.startswith("rendered ")}
    sums = {"built": scenes & BUILT, "all photos": scenes - rendered, "all rendered": rendered}
    groups = {scene: {scene} for scene in sorted(scenes)} | {
        name: s for name, s in sums.items() if len(s) > 1
    }
    return {
        name: [trial for trial in trials if trial.subject.scene in members]
        for name, members in groups.items()
    }


def error_table(trials: Sequence[Trial]) -> str:
    """Every trial counts, sure or not."""
    rows = []
    for band in [band for band in BANDS if band != "0"]:
        for scene, chosen in by_scene([trial for trial in trials if trial.band == band]).items():
            errors = np.array([trial.error for trial in chosen])
            shares = [_share(errors <= limit) for limit in THRESHOLDS]
            averages = [f"{np.median(errors):.2f}°", f"{errors.mean():.2f}°"]
            rows.append([BANDS[band], _as_cell(scene), len(errors), *averages, *shares])
    return markdown_table(
        ["Tilt", "Scene", "Trials", "Median", "Mean", *(f"≤{n}°" for n in THRESHOLDS)], rows
    )


def trust_table(trials: Sequence[Trial]) -> str:
    rows = []
    for scene, chosen in by_scene(trials).items():
        tilted = [trial for trial in chosen if trial.band != "0"]
        rows.append(
            [
                _as_cell(scene),
                _share([trial.error <= trial.estimate.uncertainty for trial in tilted]),
                f"{np.median([trial.estimate.uncertainty for trial in tilted]):.2f}°",
                _share([trial.estimate.sure for trial in tilted if trial.truth.angle > 3]),
                _share([trial.estimate.sure and trial.error > trial.truth.angle + 1 for trial in chosen]),
                _share([t.estimate.sure and t.estimate.angle > 2 for t in chosen if t.band == "0"]),
            ]
        )
    header = ["Scene", "Truth within uncertainty", "Median uncertainty", "Tilts over 3° corrected"]
    return markdown_table([*header, "Made worse by over 1°", "Level ones moved over 2°"], rows)


def _share(flags: Sequence[bool] | np.ndarray) -> str:
    return f"{np.mean(flags):.1%}" if len(flags) else "n/a"


def _as_cell(text: str) -> str:
    return "".join(letter if letter.isalnum() or letter in " -" else " " for letter in text)
