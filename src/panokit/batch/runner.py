"""Runs an operation over many files on threads. One file's failure never stops the others."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from panokit.batch.outcome import Outcome
from panokit.batch.plan import Job
from panokit.errors import PanokitError

MAX_DEFAULT_WORKERS = 8  # each holds a picture and its result in memory


@dataclass(frozen=True)
class Work:
    source: Path
    do: Callable[[], Outcome]

    def attempt(self) -> Outcome:
        try:
            return self.do()
        except Exception as error:
            return Outcome(self.source, "failed", error=_cause(error).removeprefix(f"{self.source}: "))


def reading(operation: Callable[[Path], Outcome], sources: Iterable[Path]) -> list[Work]:
    return [Work(source, partial(operation, source)) for source in sources]


def writing(operation: Callable[[Path, Path], Outcome], jobs: Iterable[Job], overwrite: bool) -> list[Work]:
    def guarded(job: Job) -> Outcome:
        if os.path.lexists(job.target) and not overwrite:
            raise PanokitError(f"{job.target} exists; use --overwrite to replace it")
        return operation(job.source, job.target)

    return [Work(job.source, partial(guarded, job)) for job in jobs]


def run(works: Iterable[Work], done: Callable[[Outcome], None], workers: int | None = None) -> None:
    """Call `done` with each outcome, in the order given. A bounded amount of work is in flight."""
    workers = workers or min(cv2.getNumThreads(), MAX_DEFAULT_WORKERS)
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Outcome]] = deque()

    def report_until(left: int) -> None:
        while len(pending) > left:
            wait([pending[0]])
            done(pending.popleft().result())

    try:
        for work in works:
            pending.append(pool.submit(work.attempt))
            report_until(4 * workers)
        report_until(0)
    finally:
        # After Ctrl-C or a closed pipe, every file that was written still gets its line in the report.
        pool.shutdown(cancel_futures=True)
        for future in pending:
            with suppress(CancelledError, BrokenPipeError):
                done(future.result())


def _cause(error: Exception) -> str:
    if isinstance(error, PanokitError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; try --jobs 1"
    return " ".join(f"{type(error).__name__}: {error}".split())
