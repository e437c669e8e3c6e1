"""The whole evaluation of a leveller on one collection."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from panokit.errors import PanokitError
from panokit.evaluation.collection import hold_out, read_collection
from panokit.evaluation.likeness import InceptionFeatures
from panokit.evaluation.paper import cost_table, picture_table
from panokit.evaluation.plots import error_curves, worst_cases
from panokit.evaluation.selection import tested
from panokit.evaluation.tables import error_table, trust_table
from panokit.evaluation.trials import Trial, rendered_subjects, run_trials, subjects_of
from panokit.media import write, write_bytes
from panokit.models.model import ModelName, load_model
from panokit.upright.estimate import find_tilt

LEVEL_TRIALS = 2  # of each picture as it is, but for its heading


class LevelEvaluation:
    def __init__(
        self, data: Path, model: ModelName, *, rendered: int = 0, test_share: float = 0, fid: bool = False
    ) -> None:
        self.model = load_model(model, "leveller")
        entries = read_collection(data)
        if test_share:
            if any(entry.split for entry in entries):
                raise PanokitError(f"{data}: has splits of its own; leave out --test-share")
            entries, self.scope = hold_out(entries, test_share)[1], f"{test_share:.0%} of the groups"
            if not entries:
                raise PanokitError(f"{data}: too few groups to hold out {test_share:.0%} of them")
            entries = [entry for entry in entries if entry.is_level]
        else:
            entries, self.scope = tested([entry for entry in entries if entry.is_level])
        if not entries:
            raise PanokitError(f"{data}: no picture is known to be level")
        self.features = InceptionFeatures() if fid else None  # a failed download shouldn't cost the trials
        self.photos = subjects_of(entries)
        self.subjects = self.photos + rendered_subjects(rendered, entries)
        self.trials: list[Trial] = []

    def run(self, tilts: int, seed: int) -> Iterator[int]:
        """Yields how many subjects are done."""
        counts = {"0": min(LEVEL_TRIALS, tilts), "5": tilts, "25": tilts, "90": tilts}
        estimate = partial(find_tilt, model=self.model)
        for done, trials in enumerate(run_trials(estimate, self.subjects, counts, seed), 1):
            self.trials += trials
            yield done

    def report(self) -> str:
        photos = set(self.photos)
        steep = [trial for trial in self.trials if trial.band == "90" and trial.subject in photos]
        sections = {
            "Error of the up vector": error_table(self.trials),
            "Trust": trust_table(self.trials),
            "Pictures at 256x512, pitch and roll in ±90°": picture_table(steep, self.features),
            "Time and size at 256x512": cost_table(steep, self.model),
        }
        tables = "".join(f"\n## {title}\n\n{table}" for title, table in sections.items())
        return f"{len(photos)} panoramas: {self.scope}.\n{tables}"

    def save(self, folder: Path, report: str) -> None:
        write_bytes(folder / "report.md", report.encode())
        write_bytes(folder / "trials.jsonl", "".join(map(_json_line, self.trials)).encode())
        write(folder / "error-curve.png", error_curves(self.trials))
        write(folder / "worst.jpg", worst_cases(self.trials))


def _json_line(trial: Trial) -> str:
    numbers = {
        "true_pitch": trial.truth.pitch,
        "true_roll": trial.truth.roll,
        "pitch": trial.estimate.pitch,
        "roll": trial.estimate.roll,
        "uncertainty": trial.estimate.uncertainty,
        "error": trial.error,
    }
    labels = {"file": trial.subject.name, "scene": trial.subject.scene, "band": trial.band}
    rounded = {name: float(np.round(value, 3)) for name, value in numbers.items()}
    return json.dumps(labels | rounded | {"sure": trial.estimate.sure}) + "\n"
