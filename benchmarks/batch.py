"""Checks that a killed batch resumes to the same bytes, and that memory doesn't grow with its length.

python benchmarks/batch.py [--kills 20] [--files 2000]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import panokit

LEVEL = [sys.executable, "-m", "panokit", "level", "../in", "-o", "out", "--pitch", "7", "--roll", "-3"]
LEVEL += ["--report", "report.csv"]
# A child starts with its parent's peak, so a small process stands in between.
PEAK = """import pathlib, resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True)
pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def make_pictures(folder: Path, count: int, width: int = 128) -> None:
    noise = np.random.default_rng(0)
    for number in range(count):
        name = f"day{number % 7}/{number:05}.{'png' if number % 3 == 0 else 'jpg'}"
        panokit.write(folder / name, noise.integers(0, 256, (width // 2, width, 3), np.uint8))


def run_in(place: Path, keep_cache: bool = True) -> dict[str, Any]:
    place.mkdir(exist_ok=True)
    cache = place.with_name(f"{place.name}-cache{'' if keep_cache else os.urandom(4).hex()}")
    return {"cwd": place, "env": os.environ | {"PANOKIT_CACHE": str(cache)}, "stderr": subprocess.DEVNULL}


def start(place: Path, *options: str, keep_cache: bool = True) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*LEVEL, *options], **run_in(place, keep_cache))


def contents(place: Path, hidden: bool = True) -> dict[Path, bytes]:
    names = (path.relative_to(place) for path in place.rglob("*") if path.is_file())
    return {
        name: (place / name).read_bytes()
        for name in names
        if hidden or not any(part.startswith(".") for part in name.parts)
    }


def count_outputs(place: Path) -> int:
    return sum(name[0] != "." for _, _, names in os.walk(place / "out") for name in names)


def check_kills(root: Path, kills: int, files: int) -> list[int]:
    """Kills one batch again and again. Returns how many outputs there were each time."""
    make_pictures(root / "in", files)
    assert start(root / "calm").wait() == 0
    expected, place, chance = contents(root / "calm"), root / "killed", random.Random(0)
    counts = []
    for turn, goal in enumerate(sorted(chance.sample(range(1, files * 3 // 4), kills))):
        # Every fifth run has lost its cache, as in a new container.
        batch = start(place, *["--resume"] * bool(turn), keep_cache=turn % 5 != 4)
        goal = max(goal, count_outputs(place) + 1)
        while count_outputs(place) < goal and batch.poll() is None:
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.003))
        batch.send_signal(signal.SIGINT if turn % 4 == 3 else signal.SIGKILL)
        batch.wait()
        assert contents(place, hidden=False).items() <= expected.items(), "a partial file has a final name"
        counts.append(count_outputs(place))
    assert start(place, "--resume").wait() == 0
    assert contents(place) == expected, "the resumed batch differs"
    return counts


def peak_memory(root: Path, files: int) -> float:
    """Megabytes resident."""
    make_pictures(root / "in", files)
    subprocess.run(
        [sys.executable, "-S", "-c", PEAK, root / "peak", *LEVEL], check=True, **run_in(root / "run")
    )
    assert count_outputs(root / "run") == files
    return int((root / "peak").read_text()) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--files", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for files in (options.files // 10, options.files):
            print(f"{files} files: peak memory {peak_memory(Path(scratch, str(files)), files):.1f} MB")
        files = options.files // 4
        counts = check_kills(Path(scratch, "kills"), options.kills, files)
        print(f"Stopped with {counts} of {files} outputs written; all whole, and the same bytes in the end")


if __name__ == "__main__":
    main()
