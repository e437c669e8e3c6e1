"""Peak memory of `panokit level` on one large JPEG, as a multiple of its decoded size.

python benchmarks/memory.py [--width 20000]        Linux and macOS
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GRAIN = 12  # makes the file as large as a detailed photograph's


def make_picture(path: Path, width: int) -> None:
    import cv2
    import numpy as np

    import panokit
    from panokit.cli.demo import SAMPLE

    tilted = panokit.rotate(panokit.read(SAMPLE).pixels, pitch=12, roll=-7)
    pixels = cv2.resize(tilted, (width, width // 2), interpolation=cv2.INTER_CUBIC)
    random = np.random.default_rng(0)
    for row in pixels:
        cv2.add(row, random.integers(0, GRAIN, (width, 1), np.uint8).repeat(3, 1), dst=row)
    panokit.write(path, pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=20_000)
    width = parser.parse_args().width
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.jpg"), Path(folder, "out.jpg")
        # In a process of its own, since a child's peak starts at its parent's.
        maker = multiprocessing.Process(target=make_picture, args=(source, width))
        maker.start()
        maker.join()
        command = [sys.executable, "-m", "panokit", "level", source, "-o", target, "--force", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            line = json.loads(child.stdout.read())
            peak = os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        decoded = width * (width // 2) * 3
        print(f"file {source.stat().st_size / 1e6:.0f} MB, decoded {decoded / 1e6:.0f} MB")
        print(f"levelled by pitch {line['pitch']:.1f}°, roll {line['roll']:.1f}°")
        print(f"peak {peak / 1e6:.0f} MB, {peak / decoded:.2f} times the decoded size")


if __name__ == "__main__":
    main()
