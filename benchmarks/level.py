"""Estimate the tilt of a folder of JPEGs: panokit and Hugin, as whole command lines, in one run.

python benchmarks/level.py DATA [--tilts 2] [--limit N]        needs hugin-tools on the PATH
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

import panokit
from panokit import PanokitError, Tilt
from panokit.evaluation.collection import read_collection
from panokit.evaluation.tables import BUILT, markdown_table
from panokit.evaluation.trials import BANDS, Subject, Trial, draw_pose, subjects_of
from panokit.sphere.resample import turn

SMALL_BANDS = ("5", "25")  # Hugin looks only for lines that are nearly vertical already
SCENES = {"Built": BUILT, "Nature": {"nature"}}
HUGIN = ("pto_gen", "linefind", "autooptimiser")
LEFT_AS_IT_WAS = Tilt(0, 0)

Answers = dict[Path, Tilt | None]
Tool = Callable[[Path], Answers]


def level_subjects(data: Path, limit: int | None) -> list[Subject]:
    entries = [entry for entry in read_collection(data) if entry.is_level]
    entries = [entry for entry in entries if entry.split == "test"] or entries
    if not entries:
        raise PanokitError(f"{data}: no picture is known to be level")
    count = min(limit or len(entries), len(entries))
    # Evenly spaced, since manifests tend to be sorted by source or scene.
    return subjects_of([entries[index * len(entries) // count] for index in range(count)])


def write_tilted(
    subjects: Sequence[Subject], tilts: int, seed: int, width: int, folder: Path
) -> dict[Path, Trial]:
    """Each file, with its trial as it stands if no tool answers."""
    folder.mkdir()
    trials: dict[Path, Trial] = {}
    for index, subject in enumerate(subjects):
        level = subject.load()
        for band in SMALL_BANDS:
            rng = np.random.default_rng([seed, index, int(band)])
            for pose in (draw_pose(band, rng) for _ in range(tilts)):
                file = folder / f"{len(trials):05}.jpg"
                panokit.write(file, turn(level, pose, width=width), quality=92)
                trials[file] = Trial(subject, band, pose, LEFT_AS_IT_WAS)
    return trials


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def with_panokit(folder: Path, model: str) -> Answers:
    output = run(sys.executable, "-m", "panokit", "tilt", folder, "--json", "--model", model)
    return {
        Path(line["file"]): Tilt(line["pitch"], line["roll"]) if line["status"] == "ok" else None
        for line in map(json.loads, output.splitlines())
    }


def with_hugin(folder: Path, processes: int) -> Answers:
    files = sorted(folder.iterdir())
    with ThreadPoolExecutor(processes) as pool:
        return dict(zip(files, pool.map(hugin_tilt, files), strict=True))


def hugin_tilt(file: Path) -> Tilt | None:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, "project.pto")
        run("pto_gen", "-p", "4", "-f", "360", "-o", project, file)
        run("linefind", "-o", project, project)
        if len(re.findall(r"^c ", project.read_text(), re.MULTILINE)) < 2:  # one line can't fix two angles
            return None
        run("autooptimiser", "-n", "-o", project, project)
        image = next(line for line in project.read_text().splitlines() if line.startswith("i "))
    values = {word[0]: word[1:] for word in image.partition(' n"')[0].split()}
    return Tilt(float(values["p"]), float(values["r"]))


def accuracy_cells(trials: dict[Path, Trial], answers: Answers) -> list[str]:
    judged = [replace(trial, estimate=answers[file] or LEFT_AS_IT_WAS) for file, trial in trials.items()]
    cells = [f"{np.mean([answer is not None for answer in answers.values()]):.0%}"]
    for scenes, band in product(SCENES.values(), SMALL_BANDS):
        errors = np.array([t.error for t in judged if t.band == band and t.subject.scene in scenes])
        cells.append(f"{np.median(errors):.2f}°, {np.mean(errors <= 2):.0%}" if errors.size else "n/a")
    return cells


def compare(subjects: Sequence[Subject], tilts: int, seed: int, width: int, model: str) -> str:
    cores = cv2.getNumThreads()
    tools: dict[str, Tool] = {
        "panokit": partial(with_panokit, model=model),
        "Hugin, one at a time": partial(with_hugin, processes=1),
        "Hugin, one per core": partial(with_hugin, processes=cores),
    }
    cells, seconds = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, warm_up = Path(scratch, "tilted"), Path(scratch, "warm-up")
        trials = write_tilted(subjects, tilts, seed, width, folder)
        warm_up.mkdir()
        shutil.copy(next(iter(trials)), warm_up)
        for name, tool in tools.items():
            print(f"Timing {name}", file=sys.stderr)
            tool(warm_up)  # so that no tool pays for reading its libraries from disk
            started = time.perf_counter()
            answers = tool(folder)
            seconds[name] = (time.perf_counter() - started) / len(trials)
            cells[name] = accuracy_cells(trials, answers)
    groups = [f"{scene}, {BANDS[band]}" for scene, band in product(SCENES, SMALL_BANDS)]
    table = markdown_table(
        ["Tool", "Answered", *groups, "Per picture", "Time over panokit's"],
        ([name, *cells[name], f"{s:.3f} s", f"{s / seconds['panokit']:.1f}x"] for name, s in seconds.items()),
    )
    return (
        f"{len(trials)} JPEGs of {width}x{width // 2} from {len(subjects)} panoramas, {cores} cores\n\n"
        f"{table}\n"
        "Cells give the median error and the share within 2°. Times include start-up.\n"
        "A picture without an answer (panokit is unsure, or Hugin finds no lines) counts as left as it was."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="level panoramas, with a manifest that names their scenes")
    parser.add_argument("--tilts", type=int, default=2, help="copies of each picture in each band of tilt")
    parser.add_argument("--limit", type=int, metavar="N", help="use only N pictures")
    parser.add_argument("--width", type=int, default=2048, help="of the tilted copies")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="leveller")
    options = parser.parse_args()
    if options.tilts < 1 or options.seed < 0 or (options.limit is not None and options.limit < 1):
        parser.error("--tilts and --limit are from 1 up, and --seed from 0")
    if options.width < 256 or options.width % 2:
        parser.error("--width is an even number from 256 up")
    if missing := [program for program in HUGIN if not shutil.which(program)]:
        sys.exit(f"{', '.join(missing)}: not on the PATH; install hugin-tools")
    try:
        subjects = level_subjects(options.data, options.limit)
        print(compare(subjects, options.tilts, options.seed, options.width, options.model))
    except PanokitError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr.strip()}")


if __name__ == "__main__":
    main()
