"""Runs work over many files, here on threads or in another pool. One file's failure never stops the rest."""

import errno
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import cv2

from panokit.batch import progress
from panokit.batch.outcome import Outcome
from panokit.errors import PanokitError

DISK_FULL = errno.ENOSPC, errno.EDQUOT
MAX_DEFAULT_WORKERS = 8  # each holds a picture and its result in memory
WINDOW = 4  # files in flight for each worker, so that one slow file leaves no worker idle


@dataclass(frozen=True)
class Work:
    source: Path
    do: Callable[[], Outcome]
    # Where a worker can die in the middle: what to do in its place, and the files that it was writing.
    redo: Callable[[], Outcome] | None = None
    targets: tuple[Path, ...] = ()

    def attempt(self) -> Outcome:
        try:
            return self.do()
        except CancelledError:
            raise
        except Exception as error:
            if full := _full_disk(error):  # every other file would fail too
                raise OSError(full, os.strerror(full)) from error
            return Outcome(self.source, "failed", error=_cause(error).removeprefix(f"{self.source}: "))


class Pool(Protocol):
    def window(self) -> int:
        """How many files may be in flight."""

    def submit(self, work: Work) -> Callable[[], Outcome]:
        """Returns a function that waits for the outcome. It raises CancelledError if there will be none."""

    def stop(self) -> None:
        """Cancels what it can, and waits for the rest."""


class Threads:
    """A long job tells `partly` what share of it is done, from its own thread."""

    def __init__(self, workers: int | None, partly: Callable[[float], None]) -> None:
        self._workers = workers or min(cv2.getNumThreads(), MAX_DEFAULT_WORKERS)
        self._partly, self._stopped = partly, threading.Event()
        self._threads = ThreadPoolExecutor(
            self._workers, initializer=lambda: progress.listener.set(self._listen)
        )

    def window(self) -> int:
        return WINDOW * self._workers

    def submit(self, work: Work) -> Callable[[], Outcome]:
        return self._threads.submit(work.attempt).result

    def stop(self) -> None:
        self._stopped.set()
        self._threads.shutdown(cancel_futures=True)

    def _listen(self, share: float) -> None:
        if self._stopped.is_set():
            raise CancelledError
        self._partly(share)


def reading(operation: Callable[[Path], Outcome], sources: Iterable[Path]) -> Iterator[Work]:
    return (Work(source, partial(operation, source)) for source in sources)


def run(
    works: Iterable[Work | Outcome],
    done: Callable[[Outcome], None],
    workers: Pool | int | None = None,
    partly: Callable[[float], None] = lambda share: None,
) -> None:
    """Call `done` with each outcome, in the order given. One that is known already just waits its turn.

    `workers` is a pool, or a number of threads. A bounded amount of work is in flight.
    """
    pool = Threads(workers, partly) if workers is None or isinstance(workers, int) else workers
    pending: deque[Callable[[], Outcome]] = deque()

    def report_until(left: int) -> None:
        while len(pending) > left:
            outcome = pending[0]()  # stays pending if Ctrl-C ends the wait
            pending.popleft()
            done(outcome)

    try:
        for work in works:
            pending.append(pool.submit(work) if isinstance(work, Work) else _known(work))
            report_until(pool.window() - 1)
        report_until(0)
    finally:
        # After Ctrl-C, a full disk or a closed pipe, every file that was finished is still passed on.
        pool.stop()
        for result in pending:
            with suppress(CancelledError, OSError):
                done(result())


def _known(outcome: Outcome) -> Callable[[], Outcome]:
    return lambda: outcome


def _cause(error: Exception) -> str:
    if isinstance(error, PanokitError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; try --jobs 1"
    return " ".join(f"{type(error).__name__}: {error}".split())


def _full_disk(error: BaseException | None) -> int | None:
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return error.errno
    return _full_disk(error.__context__) if error else None
