"""One picture's line in the review's report: an ordinary line, with the review's notes under one more key."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from panokit.batch.lines import outcome_of
from panokit.batch.looks import LOOK_KEYS, Look
from panokit.batch.outcome import Outcome, Status
from panokit.batch.tables import key_of, row_of
from panokit.errors import PanokitError
from panokit.turns import Turn
from panokit.upright.tilt import Tilt
from panokit.web.folder import Stamp

NOTES_KEY = "review"
WAITING = "not estimated yet"


class Notes(BaseModel, frozen=True):
    reviewed: bool = False
    look_chosen: bool = False  # here, be it only to have no style
    estimate: tuple[float, float, float] | None = None  # pitch, roll and uncertainty, to go back to
    source: Stamp | None = None  # of the file that the angles are for
    export: Stamp | None = None  # of the file that was last written
    recipe: str | None = None  # a digest of what that was made from


@dataclass(frozen=True)
class Entry:
    line: dict[str, Any]
    outcome: Outcome  # always read from the line, so that an export is what `panokit apply` makes of it
    notes: Notes

    @classmethod
    def parse(cls, line: dict[str, Any]) -> "Entry":
        try:
            notes = Notes.model_validate(line.get(NOTES_KEY, {}))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, (NOTES_KEY, *fault["loc"])))
            raise PanokitError(f"{place}: {fault['msg']}") from None
        return cls(line, outcome_of(row_of(line)), notes)

    @classmethod
    def of(cls, outcome: Outcome, notes: Notes) -> "Entry":
        line = outcome.to_line()
        return cls(line, outcome_of(line), notes)

    @classmethod
    def waiting(cls, file: Path, notes: Notes, look: Look | None = None) -> "Entry":
        """A failure to `panokit apply`, which would silently leave out a picture without a line."""
        outcome = Outcome(file, "failed", error=WAITING, look=look)
        return cls(outcome.to_line(), outcome, notes.model_copy(update={"reviewed": False, "estimate": None}))

    @cached_property
    def text(self) -> str:
        return json.dumps(self.line | {NOTES_KEY: self.notes.model_dump(exclude_defaults=True)})

    @property
    def is_waiting(self) -> bool:
        return self.outcome.error == WAITING

    @cached_property
    def is_decided(self) -> bool:
        """Here, or by editing the report."""
        line, tilt = self.outcome, self.outcome.tilt
        if self.notes.reviewed or line.turn is None:
            return self.notes.reviewed
        return not (tilt and tilt.uncertainty and tilt.sure == (line.status == "ok"))

    @property
    def estimate(self) -> Tilt | None:
        if self.notes.estimate:
            return Tilt(*self.notes.estimate)
        return None if self.is_decided else self.outcome.tilt

    def noting(self, **changes: object) -> "Entry":
        return replace(self, notes=self.notes.model_copy(update=changes))

    def restyled(self, look: Look | None) -> "Entry":
        line = {key: value for key, value in self.line.items() if key_of(key) not in LOOK_KEYS}
        line |= look.to_line() if look else {}
        return Entry(line, outcome_of(row_of(line)), self.notes)

    def forgotten(self) -> "Entry":
        """Waiting for an estimate again."""
        return Entry.waiting(self.outcome.file, self.notes, self.outcome.look)

    def failed(self, error: str | None) -> "Entry":
        return self._now("failed", error=error)

    def estimated(self, tilt: Tilt) -> "Entry":
        """As `panokit level` would treat this estimate."""
        correction = tilt.correction()
        entry = self._now("ok" if correction else "unsure", tilt=tilt, turn=self._turn(correction))
        return entry.noting(reviewed=False, estimate=_numbers(tilt))

    def decided(self, tilt: Tilt) -> "Entry":
        entry = self._now("ok", tilt=tilt, turn=self._turn(tilt), interpolation=self.outcome.interpolation)
        return entry.noting(reviewed=True, estimate=self.estimate and _numbers(self.estimate))

    def for_file(self, stamp: Stamp | None) -> "Entry":
        """Angles may not fit a file that has changed. A decision is kept, but has to be accepted again."""
        before, tilt = self.notes.source, self.outcome.tilt
        if before == stamp:
            return self
        entry = self
        if before and not self.is_decided:
            entry = self.forgotten()
        elif before and stamp and tilt and before[0] != stamp[0]:  # copying a folder changes only the times
            doubted = self._now("unsure", tilt=tilt, turn=self._turn(None))
            entry = doubted.noting(reviewed=False, estimate=None)
        return entry.noting(source=stamp)

    def _now(self, status: Status, **fields: Any) -> "Entry":
        """A new line, with the same look."""
        return Entry.of(Outcome(self.outcome.file, status, look=self.outcome.look, **fields), self.notes)

    def _turn(self, tilt: Tilt | None) -> Turn:
        return replace(self.outcome.turn or Turn(), tilt=tilt)


def _numbers(tilt: Tilt) -> tuple[float, float, float]:
    return float(tilt.pitch), float(tilt.roll), float(tilt.uncertainty)
