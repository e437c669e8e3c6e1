"""Writes pictures at full size, one export at a time."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

from panokit.batch import runner
from panokit.batch.job import Job
from panokit.batch.names import folded
from panokit.batch.operations import Apply
from panokit.batch.outcome import Outcome
from panokit.batch.plan import check_not_inputs
from panokit.errors import PanokitError
from panokit.turns import Turn
from panokit.web.entry import Entry
from panokit.web.estimator import Estimator
from panokit.web.folder import stamp_of
from panokit.web.review import Review
from panokit.web.styles import Styles


@dataclass
class Run:
    names: Sequence[str] = ()
    outcomes: list[tuple[str, Outcome]] = field(default_factory=list)
    is_running: bool = False
    is_cancelled: bool = False
    error: str | None = None  # that stopped it


class Exporter:
    def __init__(
        self, review: Review, estimator: Estimator, styles: Styles, quality: int | None, overwrite: bool
    ) -> None:
        self.run = Run()  # the latest
        self._review, self._estimator, self._styles = review, estimator, styles
        self._folder, self._quality, self._overwrite = review.folder, quality, overwrite
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def start(self, names: Sequence[str]) -> bool:
        """False while another is running."""
        with self._lock:
            if self.run.is_running:
                return False
            self._review.rescan()
            self._review.save()  # fails if the report was edited, and can't be read
            self._folder.claim_output()
            self.run = Run(names, is_running=True)
            self._thread = threading.Thread(target=self._export_all, args=[self.run])
            self._thread.start()
            return True

    def stop(self) -> None:
        """Pictures that were begun are finished."""
        with self._lock:
            self.run.is_cancelled |= self.run.is_running
            thread = self._thread
        if thread:
            thread.join()

    def is_exported(self, name: str, entry: Entry) -> bool:
        """As it now stands, and the file is still there."""
        recipe = entry.notes.recipe
        return recipe is not None and recipe == self._recipe(entry) and (self._folder.output / name).exists()

    def _recipe(self, entry: Entry) -> str:
        """A digest of all that an export's bytes and place depend on."""
        line, notes, turn = entry.outcome, entry.notes, entry.outcome.turn or Turn()
        moves = turn.tilt and (turn.tilt.pitch, turn.tilt.roll), turn.angles, line.interpolation
        pose = line.tags_only and (line.status, line.tilt)
        parts = moves, pose, line.look, notes.source, self._quality, self._folder.output
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]

    def _export_all(self, run: Run) -> None:
        root = self._folder.root
        firsts = {folded(name): name for name in reversed(self._review.names.values())}
        works = (
            runner.Work(root / name, partial(self._export, name, firsts.get(folded(name), name), run))
            for name in takewhile(lambda _: not run.is_cancelled, run.names)
        )

        def done(outcome: Outcome) -> None:
            if outcome.output or outcome.error:
                run.outcomes.append((self._folder.name_of(outcome.file), outcome))

        try:
            with self._estimator.paused():
                runner.run(works, done)
        except OSError as error:
            run.error = error.strerror
        finally:
            with suppress(PanokitError):  # shown as the review's `problem`
                self._review.save()
            run.is_running = False

    def _export(self, name: str, namesake: str, run: Run) -> Outcome:
        """`namesake` is the folder's first picture whose name differs at most in case or accents."""
        folder = self._folder
        if run.is_cancelled:
            return Outcome(folder.root / name)
        if namesake != name:
            raise PanokitError(f"some disks can't tell its name from {namesake}; rename one of them")
        self._estimator.estimate(name)
        entry, source, target = self._review[name], folder.source(name), folder.target(name)
        if entry.outcome.turn is None:
            raise PanokitError(entry.outcome.error)
        check_not_inputs([target], [source])
        is_ours = entry.notes.export is not None and stamp_of(target) == entry.notes.export
        if is_ours and self.is_exported(name, entry):
            return replace(entry.outcome, file=source, output=target)
        look = entry.outcome.look and self._styles.checked(entry.outcome.look)
        job = Job(Apply(replace(entry.outcome, look=look), quality=self._quality), source, target)
        outcome = job("replace" if is_ours or self._overwrite else "verify")
        made = {"export": stamp_of(target), "recipe": self._recipe(entry)}
        self._review.change([name], lambda entry: entry.noting(**made), save=False)
        return outcome
