"""Work on a large picture in bands of rows, on every core."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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
    bands = [slice(top, min(top + rows, height)) for top in range(0, height, rows)]
    waiting, lock = iter(bands), threading.Lock()

    def drain() -> None:
        while True:
            with lock:
                band = next(waiting, None)
            if band is None:
                return
            work(band)

    helpers = cv2.getNumThreads() - 1
    shares = [_pool(os.getpid(), helpers).submit(drain) for _ in range(min(helpers, len(bands) - 1))]
    try:
        drain()
    finally:
        with lock:
            waiting = iter(())
        # Helpers that are busy with another picture are not waited for.
        for share in shares:
            if not share.cancel():
                share.result()


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, because a forked one has none of its parent's threads."""
    return ThreadPoolExecutor(threads)
