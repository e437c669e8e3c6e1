"""Measures what --ray costs beside a local run, on a cluster of two one-core nodes on this machine.

python benchmarks/cluster.py [--files 24] [--small-files 2000] [--repeats 3]
"""

import argparse
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np

import panokit
from panokit.cli.demo import SAMPLE

LOOPBACK = {
    # Keeps every node on 127.0.0.1. Otherwise Ray finds its address by the route to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
}
NODE = {
    "node_ip_address": "127.0.0.1",
    "num_cpus": 1,
    "resources": {"TPU": 0},  # a TPU would be looked up at the cloud's metadata server
    "include_dashboard": False,
    "include_log_monitor": False,
    "no_monitor": True,
}
MILLION = 1_000_000


@contextmanager
def loopback_cluster() -> Iterator[Any]:
    """Two nodes that contact nothing but each other. Commands started meanwhile inherit the settings."""
    with (
        tempfile.TemporaryDirectory(prefix="ray") as scratch,  # short, as it holds sockets
        mock.patch.dict(
            os.environ, LOOPBACK | {"RAY_TMPDIR": scratch, "RAY_AUTH_TOKEN": secrets.token_hex()}
        ),
    ):
        from ray._private import node, ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before these settings"
        # Even with the dashboard and usage statistics off, this server asks cloud metadata addresses.
        with mock.patch.object(node.Node, "start_api_server"):
            cluster = Cluster()
            try:
                cluster.add_node(**NODE)
                cluster.add_node(**NODE)
                yield cluster
            finally:
                cluster.shutdown()


def make_pictures(folder: Path, count: int, width: int) -> None:
    """The bundled street, at this width and with up to eight tilts."""
    street = cv2.resize(panokit.read(SAMPLE).pixels, (width, width // 2), interpolation=cv2.INTER_CUBIC)
    for number in range(count):
        if number < 8:
            tilted = panokit.rotate(street, yaw=45 * number, pitch=3 * number - 10, roll=7 - 2 * number)
            panokit.write(folder / f"{number:05}.jpg", tilted)
        else:
            (folder / f"{number:05}.jpg").write_bytes((folder / f"{number % 8:05}.jpg").read_bytes())


def cluster_times() -> dict[int, float]:
    """CPU seconds of each of the cluster's processes."""
    import psutil  # Ray brings it

    times = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            times[process.pid] = sum(process.cpu_times()[:2])
    return times


def timed(root: Path, *words: str) -> np.ndarray:
    """Seconds: on the clock, of CPU in all, and of CPU in the command's own process."""
    with tempfile.TemporaryDirectory(dir=root) as output:
        command = [sys.executable, "-m", "panokit", *words, "-o", output]
        settings = os.environ | {"PANOKIT_CACHE": str(root / "cache")}
        first, last = cluster_times(), {}
        start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        process = subprocess.Popen(command, cwd=root, env=settings, stderr=subprocess.DEVNULL)
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
            if "--ray" in words:  # its workers end with the command, so they are watched meanwhile
                last |= cluster_times()
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert process.returncode == 0, command
    own = sum(after[:2]) - sum(before[:2])
    others = sum(used - first.get(pid, 0) for pid, used in last.items() if pid != process.pid)
    return np.array([seconds, own + others, own])


def costs(root: Path, count: int, repeats: int, verb: str, *options: str) -> tuple[np.ndarray, np.ndarray]:
    """The start's times and a file's, from a line through the medians for two files and for all."""
    few, many = (
        np.median([timed(root, verb, *inputs, *options) for _ in range(repeats)], 0)
        for inputs in (["in/00000.jpg", "in/00001.jpg"], ["in"])
    )
    each = (many - few) / (count - 2)
    return few - 2 * each, each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=24)
    parser.add_argument("--small-files", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, loopback_cluster() as cluster:
        large, small = Path(scratch, "large"), Path(scratch, "small")
        make_pictures(large / "in", options.files, 8192)
        make_pictures(small / "in", options.small_files, 128)
        cases = {
            "`rotate`, 128x64": (small, options.small_files, options.repeats, "rotate", "--pitch", "7"),
            "`level`, 8K": (large, options.files, options.repeats, "level"),
            "`restyle`, 8K": (large, options.files, options.repeats, "restyle"),
        }
        print(
            "| Job | Where | Start, clock | Start, CPU | A file, clock | A file, CPU |\n" + "|---" * 6 + "|"
        )
        estimates = []
        for name, case in cases.items():
            for place, how in ("Local", ("--jobs", "2")), ("Ray", ("--ray", cluster.address)):
                start, each = costs(*case, *how)
                cells = [f"{value:.1f} s" for value in start[:2]] + [
                    f"{1000 * value:.1f} ms" for value in each[:2]
                ]
                print(f"| {name} | {place} | {' | '.join(cells)} |", flush=True)
            _, cpu, own = each
            if case[0] == large:
                hours = cpu * MILLION / 3600
                estimates.append(f"{name}: {hours:.0f} core-hours, or {hours / 256:.1f} hours on 256 cores")
            else:
                estimates.append(f"the command takes {1000 * own:.1f} ms a file, so {1 / own:.0f} a second")
        megabytes = np.mean([file.stat().st_size for file in (large / "in").iterdir()]) / 1e6
        print(f"\nEstimates for a million files ({megabytes:.1f} MB each at 8K):", *estimates, sep="\n- ")


if __name__ == "__main__":
    main()
