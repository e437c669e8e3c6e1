"""Runs an operation over many files on threads. One file's failure never stops the others."""

import errno
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from panokit.batch import progress
from panokit.batch.outcome import Outcome
from panokit.errors import PanokitError

MAX_DEFAULT_WORKERS = 8  # each holds a picture and its result in memory


@dataclass(frozen=True)
class Work:
    source: Path
    do: Callable[[], Outcome]

    def attempt(self) -> Outcome:
        try:
            return self.do()
        except CancelledError:
            raise
        except Exception as error:
            if full := _full_disk(error):  # every other file would fail too
                raise OSError(full, os.strerror(full)) from error
            return Outcome(self.source, "failed", error=_cause(error).removeprefix(f"{self.source}: "))


def reading(operation: Callable[[Path], Outcome], sources: Iterable[Path]) -> Iterator[Work]:
    return (Work(source, partial(operation, source)) for source in sources)


def run(
    works: Iterable[Work],
    done: Callable[[Outcome], None],
    workers: int | None = None,
    partly: Callable[[float], None] = lambda share: None,
) -> None:
    """Call `done` with each outcome, in the order given. A bounded amount of work is in flight.

    A long job tells `partly` what share of it is done, from its own thread.
    """
    ended = threading.Event()

    def listen(share: float) -> None:
        if ended.is_set():
            raise CancelledError
        partly(share)

    workers = workers or min(cv2.getNumThreads(), MAX_DEFAULT_WORKERS)
    pool = ThreadPoolExecutor(workers, initializer=lambda: progress.listener.set(listen))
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
        # After Ctrl-C, a full disk or a closed pipe, every file that was finished is still passed on.
        ended.set()
        pool.shutdown(cancel_futures=True)
        for future in pending:
            with suppress(CancelledError, OSError):
                done(future.result())


def _cause(error: Exception) -> str:
    if isinstance(error, PanokitError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; try --jobs 1"
    return " ".join(f"{type(error).__name__}: {error}".split())


def _full_disk(error: BaseException | None) -> int | None:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return error.errno
    return _full_disk(error.__context__) if error else None
