"""Remembers finished jobs, so that a resumed batch skips them.

It is only a cache: an output that it doesn't know is made again and compared. So it lives in the user's cache
folder, not among the results, and trouble with it never stops a batch.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from panokit.batch.frame_lines import FrameLines
from panokit.batch.job import Job, Operation
from panokit.batch.lines import outcome_of
from panokit.batch.operations import Apply, look_of
from panokit.batch.outcome import Outcome
from panokit.models.info import SHIPPED

KEPT_DAYS = 90


class Ledger:
    """The jobs that wrote to one output folder. For use on one thread."""

    def __init__(self, output: Path) -> None:
        self._install = __file__, Path(__file__).stat().st_mtime_ns  # quicker to get than the version
        self._database: sqlite3.Connection | None = None
        with suppress(OSError, RuntimeError, sqlite3.Error):
            folder, name = _cache() / "batches", f"{_digest(output.resolve())}.sqlite"
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / name, 1, isolation_level=None)
            self._query("PRAGMA synchronous = OFF")
            self._query("PRAGMA cache_size = 32")  # pages
            self._query("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, state TEXT, line TEXT)")
            for file in folder.glob("*.sqlite"):
                if file.name != name and time.time() - file.stat().st_mtime > KEPT_DAYS * 86_400:
                    file.unlink()

    def close(self) -> None:
        if self._database:
            self._database.close()

    def premises(self, job: Job) -> str:
        """All that a job's result depends on. Taken before the work, during which an input may change."""
        files = [*(pair.source for pair in job.pairs), *_files_named_by(job.operation)]
        # A long track's repr leaves out its middle.
        track = job.operation.line.track if isinstance(job.operation, Apply) else None
        return _digest(self._install, job.operation, track and track.checksum, _stamps(files))

    def finished(self, job: Job, premises: str) -> Outcome | None:
        row = self._query("SELECT state, line FROM done WHERE key = ?", _digest(job.target.absolute()))
        if not row or row[0] != _state(job, premises):
            return None
        line, *frames = map(json.loads, row[1].split("\n"))
        return outcome_of(line, FrameLines(frames) if frames else None)

    def note(self, job: Job, premises: str, outcome: Outcome) -> None:
        if not job.target.exists():  # written on another machine, and not seen from here yet
            return
        self._put(_digest(job.target.absolute()), _state(job, premises), outcome.to_json())

    def wrote_report(self, report: Path, settings: object) -> bool:
        """Whether a batch with these settings wrote the report, and nobody has edited it."""
        return bool(self._query("SELECT 1 FROM done WHERE key = ?", _report_key(report, settings)))

    def note_report(self, report: Path, settings: object) -> None:
        self._put(_report_key(report, settings), "", "")

    def _put(self, *row: str) -> None:
        self._query("REPLACE INTO done VALUES (?, ?, ?)", *row)

    def _query(self, statement: str, *values: str) -> Any:
        with suppress(sqlite3.Error):
            return self._database and self._database.execute(statement, values).fetchone()


def _cache() -> Path:
    if chosen := os.environ.get("PANOKIT_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "panokit")


def _state(job: Job, premises: str) -> str:
    return _digest(premises, _stamps(pair.target for pair in job.pairs))


def _report_key(report: Path, settings: object) -> str:
    with report.open("rb") as file:
        return _digest(settings, hashlib.file_digest(file, "sha256").hexdigest())


def _files_named_by(operation: Operation) -> Iterable[Path]:
    """The models and pictures among its settings, which may change under the same name."""
    look = look_of(operation)
    for value in (*vars(operation).values(), *(vars(look).values() if look else ())):
        if isinstance(value, tuple):
            yield from (part for part in value if isinstance(part, Path))
        elif isinstance(value, str | Path):
            for place in (SHIPPED / value, Path(value)):
                with suppress(OSError):  # not every setting is a valid path
                    yield from sorted(place.glob("model.*")) if place.is_dir() else [place]


def _stamps(files: Iterable[Path]) -> list[object]:
    return [_stamp(file) for file in files]


def _stamp(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    # Tag editors put the time of modification back, but can't do so with the time of change.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
