"""Estimates tilts in the background, whenever nobody is waiting for something else."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2

from panokit.batch.operations import EstimateTilt
from panokit.batch.runner import MAX_DEFAULT_WORKERS, Work
from panokit.errors import PanokitError
from panokit.web.entry import Entry
from panokit.web.review import Review

HEAD_START = 1.5  # seconds for the first screen
PAUSE = 0.15  # seconds after a request, in which the next one usually comes
SAVE_EVERY = 3  # seconds


class Estimator:
    def __init__(self, review: Review, model: str) -> None:
        self._review, self._operation = review, EstimateTilt(model)
        self._state = threading.Condition()
        self._running: set[str] = set()
        self._urgent = 0
        self._resume_at = self._save_at = time.monotonic() + HEAD_START

    def estimate(self, name: str) -> None:
        """Returns when the picture has its estimate, its error or a decision."""
        with self._state:
            self._state.wait_for(lambda: name not in self._running)
            if not self._review[name].is_waiting:
                return
            self._running.add(name)
        self._finish(name)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._state:
            self._urgent += 1
        try:
            yield
        finally:
            with self._state:
                self._urgent -= 1
                self._resume_at = time.monotonic() + PAUSE

    @contextmanager
    def working(self) -> Iterator[None]:
        stop = threading.Event()
        count = max(1, min(cv2.getNumThreads() - 1, MAX_DEFAULT_WORKERS))  # a core stays free for the page
        threads = [threading.Thread(target=self._work, args=[stop]) for _ in range(count)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def _work(self, stop: threading.Event) -> None:
        while not stop.is_set():
            with suppress(PanokitError):  # about the report; the page shows the review's `problem`
                if time.monotonic() > self._save_at:
                    self._save_at = time.monotonic() + SAVE_EVERY
                    self._review.save()
                if name := self._claim():
                    self._finish(name)
                    continue
            stop.wait(PAUSE)

    def _claim(self) -> str | None:
        with self._state:
            if self._urgent or time.monotonic() < self._resume_at:
                return None
            if name := next((name for name in self._review.waiting() if name not in self._running), None):
                self._running.add(name)
            return name

    def _finish(self, name: str) -> None:
        folder = self._review.folder
        try:
            found = Work(folder.root / name, lambda: self._operation(folder.source(name))).attempt()

            def noted(entry: Entry) -> Entry:
                if not entry.is_waiting:  # decided meanwhile
                    return entry
                if found.tilt:
                    return entry.estimated(found.tilt)
                return entry.failed(found.error)

            self._review.change([name], noted, save=False)
        finally:
            with self._state:
                self._running.discard(name)
                self._state.notify_all()
