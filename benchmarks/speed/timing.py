"""Times one contender, in a process of its own."""

import json
import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the units of ru_maxrss
# A child starts with its parent's peak memory, so a small process stands in between.
_STAND_IN = """import json, os, subprocess, sys, time
started = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(json.dumps([time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss]))
sys.exit(status != 0)
"""
_LIBRARIES = [
    "torch",
    "equilib",
    "pytorch360convert",
    "py360convert",
    "panokit.nn",
    "panokit.verbs",
    "panokit.views",
]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Timing(NamedTuple):
    cold: float  # seconds of the first call
    warm: float | None  # the median of the others
    cores: float  # CPU time over wall time
    megabytes: float  # the peak, above what the process held before; for a command, all of it


Call = Callable[[float, float, float], object]  # takes yaw, pitch and roll; a command returns its Cost


@dataclass(frozen=True)
class Timer:
    patience: float  # seconds after which no further call is started
    least_calls: int
    by_cpu: bool

    def isolated(self, prepare: Callable[[], Call]) -> Timing:
        """In a fresh process, where the libraries are imported but nothing has run."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_LIBRARIES)
        with ProcessPoolExecutor(1, context) as pool:
            return pool.submit(self.time, prepare).result()

    def time(self, prepare: Callable[[], Call]) -> Timing:
        """Every contender gets the same angles, and none twice."""
        call, costs, times = prepare(), [], []
        before = _peak()
        for angles in fresh_angles(16):
            wall, cpu = time.perf_counter(), time.process_time()
            result = call(*angles)
            here = Cost(time.perf_counter() - wall, time.process_time() - cpu, _peak() - before)
            costs.append(result if isinstance(result, Cost) else here)
            del result
            times.append(costs[-1].cpu if self.by_cpu else costs[-1].wall)
            if len(times) >= self.least_calls and sum(times) > self.patience:
                break
        warm = statistics.median(times[1:]) if times[1:] else None
        return Timing(times[0], warm, costs[-1].cpu / costs[-1].wall, max(cost.megabytes for cost in costs))


def fresh_angles(count: int) -> list[list[float]]:
    return (np.random.default_rng(0).uniform(-1, 1, (count, 3)) * (180, 45, 45)).tolist()


def run(*commands: Sequence[object]) -> Cost:
    """The cost of whole processes, one after another."""
    costs = []
    for command in commands:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STAND_IN, *map(str, command)], capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed: {done.stderr.decode().strip()[-200:]}")
        costs.append(json.loads(done.stdout))
    walls, cpus, peaks = zip(*costs, strict=True)
    return Cost(sum(walls), sum(cpus), max(peaks) / MB)


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MB
