"""The measures of the upright paper's Tables 2 and 3, at its picture size."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby

import cv2
import numpy as np

from panokit.evaluation.likeness import InceptionFeatures, frechet_distance, normalised_errors
from panokit.evaluation.tables import markdown_table
from panokit.evaluation.trials import Trial
from panokit.models.info import GRAPH_FILE
from panokit.models.model import Model
from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_directions, panorama_positions
from panokit.sphere.resample import turn
from panokit.sphere.rotations import rotation_matrix
from panokit.upright.estimate import find_tilt

WIDTH, HEIGHT = 512, 256
LOOK_UP = "Look-up table, true angles"
WHOLE_DEGREE_POSES = 181 * 181  # pitch and roll in ±90°
TIMED_TRIALS = 20
REFERENCES = {
    f"Truth off by {degrees}° of {axis}": rotation_matrix(**{axis: degrees})
    for axis in ("pitch", "roll")
    for degrees in (1, 2)
}


def picture_table(trials: Sequence[Trial], features: InceptionFeatures | None) -> str:
    """NRMSE and NMAE over all trials. FID takes each picture's first, so that its sets are of one size."""
    errors: dict[str, list[tuple[float, float]]] = defaultdict(list)
    firsts: dict[str, list[np.ndarray]] = defaultdict(list)
    for subject, its_trials in groupby(trials, lambda trial: trial.subject):
        level = resized(subject.load(), WIDTH)
        for index, trial in enumerate(its_trials):
            truth = turn(level, trial.pose @ trial.truth.rotation.T, "linear")
            tilted = turn(truth, trial.truth.rotation, "linear")
            results = {
                "This model": turn(tilted, trial.estimate.rotation.T, "linear"),
                LOOK_UP: _look_up(tilted, _table(trial)),
            }
            if index == 0:
                results |= {name: turn(truth, offset, "linear") for name, offset in REFERENCES.items()}
                for name, picture in (results | {"truth": truth}).items() if features else ():
                    firsts[name].append(picture)
            for name, picture in results.items():
                errors[name].append(normalised_errors(picture, truth))

    seen = {name: features(pictures) for name, pictures in firsts.items() if features and len(pictures) > 1}
    rows = [
        [
            name,
            *(f"{mean:.4f}" for mean in np.mean(pairs, 0)),
            f"{frechet_distance(seen[name], seen['truth']):.1f}" if seen else "n/a",
        ]
        for name, pairs in errors.items()
    ]
    return markdown_table(["Method", "NRMSE", "NMAE", "FID"], rows)


def cost_table(trials: Sequence[Trial], model: Model) -> str:
    trials = trials[:: max(len(trials) // TIMED_TRIALS, 1)]
    cases = [(turn(resized(trial.subject.load(), WIDTH), trial.pose), _table(trial)) for trial in trials]

    def milliseconds(level: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> str:
        times = []
        for case in cases:
            started = time.perf_counter()
            level(*case)
            times.append(time.perf_counter() - started)
        return f"{np.median(times) * 1000:.1f} ms"

    def with_model(tilted: np.ndarray, table: np.ndarray) -> np.ndarray:
        return turn(tilted, find_tilt(tilted, model).rotation.T, "linear")

    files = [model.folder / GRAPH_FILE, *model.info.weight_files(model.folder).values()]
    size = sum(file.stat().st_size for file in files)
    rows = [
        ["This model, estimate included", milliseconds(with_model), f"{size / 1e6:.1f} MB"],
        [
            LOOK_UP,
            milliseconds(_look_up),
            f"{cases[0][1].nbytes * WHOLE_DEGREE_POSES / 1e9:.1f} GB for all poses",
        ],
    ]
    return markdown_table(["Method", "Median time", "Size"], rows)


def _table(trial: Trial) -> np.ndarray:
    """What a table for every whole degree would hold: the nearest source pixel of each upright one."""
    rotation = rotation_matrix(0, round(trial.truth.pitch), round(trial.truth.roll))
    cols, rows = panorama_positions(panorama_directions(WIDTH, HEIGHT) @ rotation, WIDTH, HEIGHT)
    return np.dstack([np.rint(cols) % WIDTH, np.rint(rows).clip(0, HEIGHT - 1)]).astype(np.int16)


def _look_up(tilted: np.ndarray, table: np.ndarray) -> np.ndarray:
    return cv2.remap(tilted, table, np.empty(0), cv2.INTER_NEAREST)
