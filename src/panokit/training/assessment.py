"""The last step of training a leveller: calibrating its uncertainty on pictures that it hasn't seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from panokit.evaluation.collection import Entry
from panokit.evaluation.tables import error_table
from panokit.evaluation.trials import Trial, run_trials, subjects_of
from panokit.models.info import ModelInfo
from panokit.models.model import load_model
from panokit.training.level_data import LevelPictures
from panokit.upright.estimate import find_tilt

COVERAGE = 0.9
BANDS = ("5", "25", "90")


def calibrate_and_measure(
    folder: Path, pictures: LevelPictures, count: int, test: Sequence[Entry] = ()
) -> str:
    """Scale the model's uncertainty so that it covers nine errors in ten, and return figures for its card."""
    unseen = pictures.held or pictures.entries
    # Pictures that are known to be level to a fraction of a degree make the better yardstick.
    trusted = [entry for entry in unseen if entry.level != "likely"]
    entries = trusted if len(trusted) >= 10 else unseen
    trials = _trials(folder, entries, count)
    scale = float(np.quantile([trial.error / trial.estimate.uncertainty for trial in trials], COVERAGE))
    replace(ModelInfo.load(folder), uncertainty_scale=round(scale, 3)).save(folder)

    names = "validation panoramas" if pictures.held else "training panoramas (too few to hold any out)"
    figures = (
        f"Error on {len(entries)} {names}, which also calibrated the uncertainty:\n\n{error_table(trials)}"
    )
    if test:
        figures += f"\nOn {len(test)} test panoramas:\n\n{error_table(_trials(folder, test, count))}"
    return figures


def _trials(folder: Path, entries: Sequence[Entry], count: int) -> list[Trial]:
    estimate = partial(find_tilt, model=load_model(folder, "leveller"))
    tilts = dict.fromkeys(BANDS, max(round(count / len(BANDS) / len(entries)), 1))
    return list(chain.from_iterable(run_trials(estimate, subjects_of(entries), tilts, seed=0)))
