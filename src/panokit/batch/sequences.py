"""Estimates the tilts of photos from one ride together."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import cv2
import numpy as np

from panokit import verbs
from panokit.batch import runner
from panokit.batch.job import Job
from panokit.batch.ledger import Ledger
from panokit.batch.operations import Level
from panokit.batch.outcome import Outcome
from panokit.batch.plan import Plan
from panokit.batch.sources import absolute
from panokit.media import read_panorama, sphere_of
from panokit.media.capture import capture_time
from panokit.sphere.pixels import small_copy
from panokit.steady.horizon import Horizon
from panokit.steady.tracker import WIDTHS, grey_copy
from panokit.upright.tilt import Tilt
from panokit.video import is_video

_LONGEST_STOP = 600  # seconds; after a longer one, the camera may have been mounted anew


def rides(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Each folder's photos by capture time, parted at long stops; then those without a time, by name."""
    folders = defaultdict(list)
    for file in sorted(files, key=_natural):
        folders[absolute(file).parent].append(file)
    for photos in folders.values():
        times = {file: time for file in photos if (time := capture_time(file)) is not None}
        timed = sorted(times, key=times.__getitem__)
        stops = np.flatnonzero(np.diff([times[file] for file in timed]) > _LONGEST_STOP) + 1
        yield from (timed[start:stop] for start, stop in pairwise([0, *stops, len(timed)]))
        yield [file for file in photos if file not in times]


def sequence_tilts(
    files: Sequence[Path], model: str, advance: Callable[[float], None], workers: int | None = None
) -> dict[Path, Tilt]:
    """Of each photo that can be read. `advance` is told how many have been looked at."""
    tilts: dict[Path, Tilt] = {}
    looked = count(1)
    for ride in filter(None, rides([file for file in files if not is_video(file)])):
        tilts |= _ride_tilts(ride, model, lambda: advance(next(looked)), workers)
    return tilts


def with_tilts(plan: Plan, tilts: dict[Path, Tilt]) -> Plan:
    """A plan to level, in which those photos take these estimates."""
    jobs = [
        replace(job, operation=replace(job.operation, estimate=tilts[job.source]))
        if job.source in tilts and isinstance(job.operation, Level)
        else job
        for job in plan.jobs
    ]
    return replace(plan, jobs=jobs)


def _ride_tilts(
    ride: list[Path], model: str, advance: Callable[[], None], workers: int | None
) -> dict[Path, Tilt]:
    with closing(_Memory(ride, model)) as memory:
        if tilts := memory.ride_tilts():
            for _ in ride:
                advance()
            return tilts
        horizon, greys, read = Horizon(), dict[Path, np.ndarray](), list[Path]()

        def look(file: Path, known: Tilt | None) -> Outcome:
            photo = read_panorama(file)
            grey = cv2.cvtColor(small_copy(sphere_of(photo)[0], WIDTHS[1]), cv2.COLOR_RGB2GRAY)
            greys[file] = grey_copy(grey, white=1)
            return Outcome(file, tilt=known or verbs.estimate_tilt(photo, model=model))

        def done(outcome: Outcome) -> None:
            grey = greys.pop(outcome.file, None)
            if grey is not None and (tilt := outcome.tilt):  # a failure is reported when its own turn comes
                memory.note_own_tilt(outcome.file, tilt)
                horizon.add(grey, len(read), lambda: tilt, always=True)
                read.append(outcome.file)
            advance()

        runner.run(
            (runner.Work(file, partial(look, file, memory.own_tilt(file))) for file in ride), done, workers
        )
        tilts = dict(zip(read, horizon.tilts(), strict=True)) if read else {}
        memory.note_ride_tilts(tilts)
        return tilts


class _Memory:
    """What earlier runs found for a ride: each photo's own tilt, and theirs together if none has changed."""

    def __init__(self, ride: list[Path], model: str) -> None:
        folder = absolute(ride[0]).parent
        self._own, self._together = Ledger(folder / "own tilts"), Ledger(folder / "ride tilts")
        self._jobs = {file: Job(Level(model), file, file) for file in ride}
        self._premises = {file: self._own.premises(job) for file, job in self._jobs.items()}
        self._ride = hashlib.sha256("".join(self._premises.values()).encode()).hexdigest()

    def close(self) -> None:
        self._own.close()
        self._together.close()

    def own_tilt(self, file: Path) -> Tilt | None:
        known = self._own.finished(self._jobs[file], self._premises[file])
        return known.tilt if known else None

    def note_own_tilt(self, file: Path, tilt: Tilt) -> None:
        self._own.note(self._jobs[file], self._premises[file], Outcome(file, tilt=tilt))

    def ride_tilts(self) -> dict[Path, Tilt]:
        known = {file: self._together.finished(job, self._ride) for file, job in self._jobs.items()}
        tilts = {file: outcome.tilt for file, outcome in known.items() if outcome and outcome.tilt}
        return tilts if all(known.values()) else {}

    def note_ride_tilts(self, tilts: dict[Path, Tilt]) -> None:
        for file, job in self._jobs.items():
            self._together.note(job, self._ride, Outcome(file, tilt=tilts.get(file)))


def _natural(file: Path) -> list[str | int]:
    """So that 9 comes before 10."""
    parts = re.split(r"([0-9]+)", file.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
