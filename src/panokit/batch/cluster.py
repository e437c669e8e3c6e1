"""A pool of workers on a Ray cluster whose nodes share a file system. Needs the ray extra."""

import logging
import os
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TextIO, TypeVar, cast

import cv2

from panokit.batch.leftovers import Leftovers
from panokit.batch.needs import Needs, check_seen, meet
from panokit.batch.outcome import Outcome
from panokit.batch.runner import MAX_DEFAULT_WORKERS, WINDOW, Work
from panokit.errors import PanokitError
from panokit.media.atomic import SCRATCH_PREFIX, SCRATCH_SUFFIX, naming
from panokit.video import is_video

# Ray reads these as it is imported. Left alone, it tries a wrong address for many minutes.
os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")
os.environ.setdefault("RAY_GCS_SERVER_REQUEST_TIMEOUT_SECONDS", "10")
os.environ.setdefault("RAY_py_gcs_connect_timeout_s", "5")

import ray
from ray.exceptions import NodeDiedError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

Result = TypeVar("Result")

ATTEMPTS = 4  # so a file that kills every worker ends as a failure
GPU_SHARE = 1 / 8  # the networks are small, and most of a file's work is on the CPU
_PATIENCE = 30  # seconds, for cancelled work to end
_RECOUNT = 5  # seconds between counts of the cores, which come and go


@contextmanager
def joined(address: str, needs: Needs, output: Path | None, jobs: int | None) -> Iterator["Cluster"]:
    """The running cluster at `address`, once each of its nodes has shown that it can do the work."""
    if needs.models.device not in ("cpu", "cuda"):
        raise PanokitError("with --ray, Ray hands out the GPUs; use --device cuda")
    with redirect_stdout(cast(TextIO, _ThisThreadsStdout())):
        _connect(address)
        try:
            yield Cluster(needs, output, jobs)
        finally:
            with redirect_stdout(sys.stderr):  # where it sums up its notices
                ray.shutdown()


class _ThisThreadsStdout:
    """A thread of Ray's prints notices, such as of a dead worker. They go to stderr, not among the data."""

    def __init__(self) -> None:
        self._stdout, self._thread = sys.stdout, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout if threading.current_thread() is self._thread else sys.stderr, name)


def _connect(address: str) -> None:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    # Given "local" or nothing, Ray would start a cluster of its own.
    if not (match := re.fullmatch(r"auto|([^\s/]+):([0-9]{1,5})", address)) or int(match[2] or 0) >= 2**16:
        raise PanokitError(f"--ray takes the head node's HOST:PORT, or auto, not {address!r}")
    try:
        if match[1]:  # answers at once, where Ray would wait and print its logs
            socket.create_connection((match[1].strip("[]"), int(match[2])), timeout=5).close()
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except OSError as error:
        advice = "run this on a node of a running cluster, with its token if it has one"
        raise PanokitError(f"--ray {address}: no Ray cluster could be joined; {advice}") from error
    except (RayError, RuntimeError, ValueError) as error:  # a missing token, or another version of Ray
        raise PanokitError(f"--ray {address}: {' '.join(str(error).split())}") from error


def _on_worker(needs: Needs, threads: int, call: Callable[[], Result]) -> tuple[str, Result]:
    """The node's ID, and the call's result."""
    try:
        meet(needs)
        cv2.setNumThreads(threads)
        return ray.get_runtime_context().get_node_id(), call()
    except PanokitError as error:
        raise PanokitError(f"node {socket.gethostname()}: {error}") from None


@dataclass(eq=False)
class _Flight:
    work: Work
    result: Any  # Ray's reference to it
    attempts: int = 1


class Cluster:
    def __init__(self, needs: Needs, output: Path | None, jobs: int | None) -> None:
        self._needs, self._output, self._jobs = needs, output, jobs
        self._checked: set[str] = set()  # nodes
        self._gpus = GPU_SHARE if needs.models.device == "cuda" else 0
        # Without max_calls=0, Ray would end a GPU's worker after each file, and its models with it.
        self._task: Any = ray.remote(max_calls=0, max_retries=0, num_gpus=self._gpus)(_on_worker)
        self._flights: set[_Flight] = set()
        self._leftovers, self._is_stopped = Leftovers(), False
        self._count_nodes()
        if not self._nodes:
            raise PanokitError(f"the Ray cluster has no node with {'a GPU' if self._gpus else 'a CPU'}")
        self._check(list(self._nodes))

    def each(self, calls: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """For a few long calls that write nothing, and can use several cores."""
        results = [self._start(call, self._wide, max_retries=ATTEMPTS - 1) for call in calls]
        try:
            yield from (found for _, found in map(_get, results))
        except RayError as error:
            raise PanokitError(_death(error)) from error

    def window(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT:
            self._count_nodes()
        return self._jobs or WINDOW * max(sum(self._cores), 1)

    def submit(self, work: Work) -> Callable[[], Outcome]:
        self._flights.add(flight := _Flight(work, self._attempt(work)))
        return partial(self._outcome, flight)

    def stop(self) -> None:
        self._is_stopped = True
        results = [flight.result for flight in self._flights]
        for result in results:
            ray.cancel(result)  # as Ctrl-C in the worker, which removes its draft
        ray.wait(results, num_returns=len(results), timeout=_PATIENCE)
        self._leftovers.remove()

    def _check(self, nodes: list[str]) -> None:
        """A node with a folder of its own under the output's name would keep its results to itself."""
        with _marked(self._output) as check:
            pins = (NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes)
            results = [self._start(check, num_cpus=0, scheduling_strategy=pin) for pin in pins]
            for node, result in zip(nodes, results, strict=True):
                try:
                    _get(result)
                    self._checked.add(node)
                except RayError as error:
                    living = {each["NodeID"]: each for each in ray.nodes() if each["Alive"]}
                    if node in living:
                        raise _unfit(error, f"node {living[node]['NodeManagerHostname']}") from error

    def _outcome(self, flight: _Flight) -> Outcome:
        """None counts until its node, which may have joined since the start, has passed the check."""
        if self._is_stopped:
            with suppress(RayError):
                node, outcome = cast(tuple[str, Outcome], ray.get(flight.result, timeout=0))
                if node in self._checked:
                    return outcome
            raise CancelledError
        while True:
            try:
                node, outcome = _get(flight.result)
                if node not in self._checked:
                    self._check([node])
                if node not in self._checked:
                    raise NodeDiedError(node)
                break
            except RayError as error:
                if flight.attempts == ATTEMPTS:
                    self._leftovers.note_beside(flight.work.targets)
                    outcome = Outcome(flight.work.source, "failed", error=_death(error))
                    break
                self._retry_lost(flight)
        self._flights.remove(flight)
        return outcome

    def _retry_lost(self, first: _Flight) -> None:
        """All at once, since a node takes many files with it.

        Ray's own retries would repeat the call as it was, which refuses an output that the first one wrote.
        """
        others = (flight for flight in self._flights - {first} if flight.attempts < ATTEMPTS)
        lost = [first, *(flight for flight in others if _is_lost(flight.result))]
        self._leftovers.note_beside(target for flight in lost for target in flight.work.targets)
        for flight in lost:
            flight.attempts += 1
            flight.result = self._attempt(replace(flight.work, do=flight.work.redo or flight.work.do))

    def _attempt(self, work: Work) -> Any:
        return self._start(work.attempt, self._wide if is_video(work.source) else 1)

    def _start(self, call: Callable[[], object], cores: int = 1, **options: Any) -> Any:
        task = self._task.options(**{"num_cpus": cores} | options) if options or cores > 1 else self._task
        return task.remote(self._needs, cores, call)

    def _count_nodes(self) -> None:
        wanted = {"CPU", "GPU"} if self._gpus else {"CPU"}
        self._nodes = {
            node["NodeID"]: node for node in ray.nodes() if node["Alive"] and wanted <= set(node["Resources"])
        }
        self._cores = [int(node["Resources"]["CPU"]) for node in self._nodes.values()]
        self._wide = max(min([*self._cores, MAX_DEFAULT_WORKERS]), 1)  # fits on any node
        self._counted = time.monotonic()


@contextmanager
def _marked(output: Path | None) -> Iterator[Callable[[], None]]:
    """Yields a check that passes only where the output's folder is this very one."""
    if output is None:
        yield lambda: None
        return
    folder = next(place for place in (output, *output.parents) if place.is_dir())
    with naming(output):
        mark = NamedTemporaryFile(prefix=SCRATCH_PREFIX, suffix=SCRATCH_SUFFIX, dir=folder)  # noqa: SIM115
    with mark:
        yield partial(check_seen, folder / Path(mark.name).name, folder.absolute())


def _get(result: Any) -> Any:
    """Raises RayError only if the worker was lost. What the call itself raised stops the batch."""
    try:
        return ray.get(result)
    except RayTaskError as error:
        if isinstance(error.cause, PanokitError | OSError):
            raise error.cause from None
        raise _unfit(error, "a node") from error


def _is_lost(result: Any) -> bool:
    try:
        ray.get(result, timeout=0)
    except RayError as error:
        return not isinstance(error, RayTaskError | TimeoutError)
    return False


def _unfit(error: RayError, node: str) -> PanokitError:
    cause = str(error).strip().splitlines()[-1]
    return PanokitError(f"{node} can't run panokit; install the same version on every node ({cause})")


def _death(error: RayError) -> str:
    return f"its worker died {ATTEMPTS} times ({type(error).__name__}); if for lack of memory, lower --jobs"
