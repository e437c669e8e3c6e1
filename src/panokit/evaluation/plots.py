"""Pictures of levelling trials."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from panokit.evaluation.tables import by_scene
from panokit.evaluation.trials import BANDS, Subject, Trial
from panokit.media.sheet import captioned_sheet
from panokit.sphere.pixels import resized
from panokit.sphere.resample import turn

WORST_CASES = 12
PANEL_WIDTH = 448


def error_curves(trials: Sequence[Trial]) -> np.ndarray:
    """The share of trials within each error, for each band and scene."""
    figure = Figure(figsize=(13, 4), layout="constrained")
    bands = [band for band in BANDS if band != "0"]
    for axes, band in zip(figure.subplots(1, len(bands), sharey=True), bands, strict=True):
        for scene, chosen in by_scene([trial for trial in trials if trial.band == band]).items():
            axes.ecdf([trial.error for trial in chosen], label=scene.replace("$", r"\$"))
        axes.set(title=f"Tilt: {BANDS[band]}", xlabel="Error", xscale="log", xlim=(0.03, 180))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}°"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def worst_cases(trials: Sequence[Trial]) -> np.ndarray:
    """The worst trial of each of the worst pictures, beside what the estimate makes of it."""
    worst: dict[Subject, Trial] = {}
    for trial in sorted(trials, key=lambda trial: -trial.error):
        worst.setdefault(trial.subject, trial)
    panels = []
    for trial in list(worst.values())[:WORST_CASES]:
        level, estimate = resized(trial.subject.load(), 2 * PANEL_WIDTH), trial.estimate
        verdict = f"off by {trial.error:.1f}°, uncertainty {estimate.uncertainty:.1f}°"
        panels += [
            (trial.subject.name.encode(errors="replace").decode(), turn(level, trial.pose)),
            (verdict + ("" if estimate.sure else ", unsure"), turn(level, trial.pose @ estimate.rotation.T)),
        ]
    return captioned_sheet(panels, 4, PANEL_WIDTH)
