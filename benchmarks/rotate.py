"""Time rotating a panorama at a new angle: panokit, equilib and ffmpeg's v360, in one run.

python benchmarks/rotate.py [PICTURE] [--width 8192]        needs the bench extra, and ffmpeg on the PATH
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from equilib import equi2equi

import panokit
from panokit.cli.demo import SAMPLE
from panokit.sphere.resample import Interpolation

Rotate = Callable[[float, float, float], object]


def median_seconds(rotate: Rotate, repeats: int) -> float:
    """Every contender gets the same angles, and none twice. Its first call, a warm-up, is left out."""
    times = []
    for yaw, pitch, roll in np.random.default_rng(0).uniform(-1, 1, (repeats + 1, 3)) * (180, 45, 45):
        started = time.perf_counter()
        rotate(yaw, pitch, roll)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def contenders(pixels: np.ndarray, raw: Path, interpolation: Interpolation) -> dict[str, Rotate]:
    height, width = pixels.shape[:2]
    tensor = torch.from_numpy(pixels).permute(2, 0, 1).contiguous()
    mode = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}[interpolation]

    def with_equilib(yaw: float, pitch: float, roll: float) -> object:
        angles = dict(zip(("yaw", "pitch", "roll"), np.radians([yaw, pitch, roll]).tolist(), strict=True))
        return equi2equi(tensor, angles, mode=mode)

    def with_ffmpeg(yaw: float, pitch: float, roll: float) -> object:
        # Raw planes in and nothing out, so that no decoding, conversion or encoding is counted against it.
        source = ["-f", "rawvideo", "-pix_fmt", "gbrp", "-s", f"{width}x{height}", "-i", str(raw)]
        turn = f"v360=e:e:yaw={yaw}:pitch={pitch}:roll={roll}:interp={interpolation}"
        return subprocess.run(["ffmpeg", "-v", "error", *source, "-vf", turn, "-f", "null", "-"], check=True)

    return {
        "panokit": lambda *angles: panokit.rotate(pixels, *angles, interpolation=interpolation),
        "equilib": with_equilib,
        "ffmpeg v360": with_ffmpeg,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("picture", nargs="?", default=SAMPLE)
    parser.add_argument("--width", type=int, default=8192)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    pixels = cv2.resize(panokit.read(options.picture).pixels, (options.width, options.width // 2))

    print(f"{options.width}x{options.width // 2} RGB, {os.cpu_count()} cores, median of {options.repeats}\n")
    print("| Interpolation | panokit | equilib | ffmpeg v360 | Lead over the faster |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "frame.raw")
        pixels.transpose(2, 0, 1).tofile(raw)
        for interpolation in ("nearest", "linear", "cubic"):
            rotations = contenders(pixels, raw, interpolation).values()
            ours, *peers = (median_seconds(rotate, options.repeats) for rotate in rotations)
            cells = " | ".join(f"{seconds:.3f} s" for seconds in (ours, *peers))
            print(f"| {interpolation} | {cells} | {min(peers) / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
