"""Work on a large picture in bands of rows, on every core."""

import os
from collections import deque
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from functools import cache

import cv2
import numpy as np

_BAND_PIXELS = 1 << 17

# glibc hands freed memory back to the system until it has seen a large block freed. Until then, every band's
# temporary arrays would be paged in anew, which takes longer than the work on them.
np.empty(1 << 24, np.uint8)


def band_rows(pixels: np.ndarray) -> int:
    """Few enough that float copies of a band stay in the processor's cache."""
    return max(_BAND_PIXELS // pixels.shape[1], 1)


def in_bands(work: Callable[[slice], None], height: int, rows: int) -> None:
    """Call `work` on each band. It follows `cv2.setNumThreads`, and the calling thread takes a share."""
    waiting = deque(slice(top, min(top + rows, height)) for top in range(0, height, rows))

    def drain() -> None:
        try:
            while band := _next(waiting):
                work(band)
        finally:
            waiting.clear()  # an error or Ctrl-C in one thread stops them all

    helpers, shares = cv2.getNumThreads() - 1, []
    try:
        # Once the main thread has ended, no pool takes work. Other threads and exit handlers go on alone.
        with suppress(RuntimeError):
            for _ in range(min(helpers, len(waiting) - 1)):
                shares.append(_pool(os.getpid(), helpers).submit(drain))
        drain()
    finally:
        waiting.clear()
        # Helpers that are busy with another picture are not waited for.
        errors = [share.exception() for share in shares if not share.cancel()]
    for error in filter(None, errors):
        raise error


def _next(waiting: deque[slice]) -> slice | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _pool(process: int, threads: int) -> futures.Executor:
    """One for each process, because a forked one has none of its parent's threads."""
    return futures.ThreadPoolExecutor(threads)  # imported only now, as that too fails at exit
