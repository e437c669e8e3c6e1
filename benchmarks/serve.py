"""Times `panokit serve` in headless Chromium: the first screen of a large folder, and opening an 8K picture.

python benchmarks/serve.py [--files 2000] [--runs 5] [--picture 8K.jpg]
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import panokit
from panokit.cli.demo import SAMPLE
from panokit.web.folder import Folder
from panokit.web.review import Review

LISTED = "document.querySelector('.card')"
SHOWN = "document.querySelector('#stage').ariaBusy === 'false'"
THUMBNAILS = """[...document.querySelectorAll('.card')].every((card) =>
    card.getBoundingClientRect().top > document.querySelector('#gallery').getBoundingClientRect().bottom
    || card.querySelector('img[src]'))"""
# Playwright's own waiting needs `eval`, which the page forbids.
UNTIL = "async () => {{ while (!({})) await new Promise((go) => setTimeout(go, 20)); }}"
# Timed in the page, from the click until the frame with the picture has been drawn.
OPEN = f"""async (index) => {{
    const frame = () => new Promise(requestAnimationFrame), start = performance.now();
    document.querySelectorAll('.card')[index].click();
    while (!({SHOWN})) await frame();
    await frame();
    return (performance.now() - start) / 1000;
}}"""


def make_picture(path: Path) -> None:
    """With grain, so that it takes as long to decode as a camera's file of this size."""
    pixels = cv2.resize(panokit.read(SAMPLE).pixels, (8192, 4096), interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(0).integers(0, 12, (4096, 8192, 1), np.uint8).repeat(3, 2)
    panokit.write(path, panokit.rotate(cv2.add(pixels, grain), pitch=5, roll=-3), quality=92)


def write_estimates(folder: Path) -> None:
    """The report as it is once every picture has been estimated."""
    tilt = panokit.Tilt(5, -3, 0.5)
    review = Review(Folder(folder))
    review.change(review.names.values(), lambda entry: entry.estimated(tilt))


@contextmanager
def served(folder: Path, browser: Browser) -> Iterator[tuple[Page, dict[str, float]]]:
    """A new server, and a page with an empty cache that shows its first screen."""
    page = browser.new_page(viewport={"width": 1440, "height": 860})
    command, start = [sys.executable, "-m", "panokit", "serve", folder, "--port", "0"], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            address, opened = server.stdout.readline(), time.perf_counter()
            times = {"command to its address": opened - start}
            page.goto(address, wait_until="commit")
            for name, test in {"list": LISTED, "first picture": SHOWN, "thumbnails": THUMBNAILS}.items():
                page.evaluate(UNTIL.format(test))
                times[f"address to {name}"] = time.perf_counter() - opened
            times["command to thumbnails"] = time.perf_counter() - start
            yield page, times
        finally:
            page.close()
            server.send_signal(signal.SIGINT)


def report(name: str, seconds: list[float]) -> None:
    print(f"  {name}: median {median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--picture", type=Path, help="in place of the sample, which has no EXIF thumbnail")
    options = parser.parse_args()
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or sys.exit("needs Chromium on PATH")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        picture, folder = Path(scratch, "picture.jpg"), Path(scratch, "pictures")
        shutil.copy(options.picture, picture) if options.picture else make_picture(picture)
        folder.mkdir()
        for number in range(options.files):  # the server shares no work between names
            (folder / f"{number:05}.jpg").hardlink_to(picture)
        print(f"{options.files} pictures of {picture.stat().st_size / 1e6:.1f} MB; WebGL may be in software")
        flags = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        for is_new in True, False:
            runs, opens = [], []
            for _ in range(options.runs):
                (folder / "panokit-review.jsonl").unlink(missing_ok=True)
                if not is_new:
                    write_estimates(folder)
                with served(folder, browser) as (page, times):
                    runs.append(times)
                    for index in 5, 9:  # not the next picture, which is fetched ahead
                        page.wait_for_timeout(2000)
                        opens.append(page.evaluate(OPEN, index))
            print("A new folder, estimated meanwhile:" if is_new else "A folder with all its estimates:")
            for name in runs[0]:
                report(name, [times[name] for times in runs])
            report("click to picture", opens)


if __name__ == "__main__":
    main()
