"""Time panokit beside its peers, in one run.

python benchmarks/speed [PICTURE] [--quick] [-o docs]

Needs the bench extra, and ffmpeg and hugin-tools on the PATH. Linux and macOS.
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import cv2
from cases import GROUPS, Case
from pictures import Pictures
from report import Timings, save_chart, tables
from timing import Timer

import panokit
from panokit.cli.demo import SAMPLE

LIBRARIES = ("panokit", "opencv-python-headless", "torch", "pyequilib", "pytorch360convert", "py360convert")
ROOM = 0.7 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6  # megabytes
METHOD = """\
Each tool runs in a fresh process with its libraries imported, and gets new angles for each call. "Later
calls" is their median, and ratios use it. Where a tool was so slow that it had one call, they compare first
calls. Peak memory is what a call added to its process, output included, and for a command all of it.

- equilib and pytorch360convert are handed float32 tensors. For `rotate`, ffmpeg is a whole process that reads
  raw planes (16 bits in place of floats) and writes nothing. The ready table is `cv2.remap` with float32 maps
  made beforehand.
- Views are 90° wide; they and cube maps are uint8 and linear. py360convert repeats its angles, so its later
  calls come from its cache. Only panokit anti-aliases the smaller view.
- `level` includes its estimate. ffmpeg (cubic) is handed the angles. Hugin is `linefind`, `autooptimiser` and
  `nona`.
- `night` and `pano-i2i` are one pass of each network: the first in ONNX Runtime at its own 1024x512, the
  second in PyTorch at 512x256. `panokit restyle` is the whole call.
- Nothing here is timed on a GPU.
"""


def measure(case: Case, timer: Timer, appetites: dict[tuple[str, str], float]) -> Timings:
    """`appetites` has each tool's megabytes a pixel in the last case of a kind, to foresee too much."""
    timings: Timings = {}
    timer = replace(timer, least_calls=max(timer.least_calls, case.least_calls))
    for who, prepare in case.contenders.items():
        if (needed := appetites.get((case.kind, who), 0) * case.pixels) > ROOM and case.pixels > 2**24:
            timings[who] = f"would need {needed / 1000:.0f} GB"
            continue
        try:
            timings[who] = timing = timer.isolated(prepare)
            appetites[case.kind, who] = timing.megabytes / case.pixels if case.pixels >= 2**21 else 0
        except Exception as error:  # a peer that is missing or fails is a result too
            print(f"{case.name}, {who}: {error!r}", file=sys.stderr)
            timings[who] = "failed"
    return timings


def heading(options: argparse.Namespace) -> str:
    height, width = panokit.read(options.picture).pixels.shape[:2]
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    command = " ".join(
        ["python benchmarks/speed PICTURE", *["--quick"] * options.quick, *["--cpu-time"] * options.cpu_time]
    )
    return (
        f"# Speed\n\nWritten by `{command}` on {cv2.getNumThreads()} cores "
        f"({model[1] if model else platform.machine()}), "
        f"from a {width}x{height} photo resized to each width.\n"
        f"Versions: {', '.join(f'{name} {version(name)}' for name in LIBRARIES)}.\n\n{METHOD}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "picture", nargs="?", type=Path, default=SAMPLE, help="a real panorama, as an 8-bit JPEG"
    )
    parser.add_argument("--quick", action="store_true", help="every goal, with fewer cases and calls")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--match", default="", metavar="REGEX", help="only cases with such names")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, in place of wall time")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="where to save speed.md and speed.png"
    )
    options = parser.parse_args()
    timer = Timer(1.5, 1, options.cpu_time) if options.quick else Timer(5, 2, options.cpu_time)
    results, appetites = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        # Commands find their compiled modules as those of an installed package do.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PANOKIT_CACHE"] = scratch
        for group in options.groups:
            for case in GROUPS[group](Pictures(options.picture, Path(scratch)), options.quick):
                if re.search(options.match, case.name):
                    print(case.name, file=sys.stderr, flush=True)
                    results.append((case, measure(case, timer, appetites)))
    print(text := tables(results))
    if options.output:
        options.output.mkdir(parents=True, exist_ok=True)
        save_chart(results, options.output / "speed.png")
        page = f"{heading(options)}\n![The ratios below, with their goals](speed.png)\n\n{text}\n"
        (options.output / "speed.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
