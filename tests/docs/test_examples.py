"""Each page's examples run in order, in a folder that has the files they name."""

import re
import shlex
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import torch
import typer

import panokit
from panokit.cli import app
from panokit.models.info import SHIPPED

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These need data sets, a GPU, a cluster or a person. Only their options are checked here.
ONLY_PARSED = {"train", "eval", "serve", "--device", "--ray"}

PANORAMAS = (
    "in.jpg hall.jpg camera-files/street.jpg images/a.jpg tilted/a.jpg tour/a.jpg ride/1.jpg ride/2.jpg"
)
LABELS = "labels/a.png depth/a.png predictions/a.png"
MODELS = {"my-leveller": "leveller", "my-style": "night", "i2i-night": "night"}


@pytest.fixture(scope="module")
def files(tmp_path_factory, panoramas):
    folder = tmp_path_factory.mktemp("files")
    level = cv2.resize(panoramas["city"], (512, 256), interpolation=cv2.INTER_AREA)
    tilted = panokit.rotate(level, pitch=10, roll=-5)
    for names, pixels in ((PANORAMAS, tilted), (LABELS, tilted[..., 0] // 64)):
        for name in names.split():
            panokit.write(folder / name, pixels)
    panokit.write(folder / "sodium-lit-street.jpg", panokit.view(level) // 4)
    with av.open(folder / "clip.mp4", "w") as output:
        stream = output.add_stream("libx264", 25, width=512, height=256)
        for _ in range(3):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(tilted, "rgb24")))
        output.mux(stream.encode())
    for name, shipped in MODELS.items():
        shutil.copytree(SHIPPED / shipped, folder / name)
    (folder / "hotspots.csv").write_text("yaw,pitch\n30,-10\n")
    (folder / "camera-files/panokit-review.jsonl").write_text(
        '{"file": "street.jpg", "pitch": 10, "roll": -5}'
    )
    panokit.write(folder / "labels/street.png", np.zeros((256, 512), np.uint8))
    return folder


def commands(script):
    """The words after `panokit` in each line that runs it, directly or through a launcher."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if "panokit" in words:
            yield words[words.index("panokit") + 1 :]


def parse(words):
    command, words = typer.main.get_command(app), list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    with command.make_context("panokit", words):
        pass


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_the_examples_run(page, files, cli, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    batch, labels = torch.rand(2, 3, 32, 64), torch.zeros(2, 32, 64, dtype=torch.long)
    names = {"panokit": panokit, "photo": panokit.read("in.jpg"), "batch": batch, "masks": labels}
    names |= {"picture": batch[0], "classes": labels[0], "depth": batch[0, :1]}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for words in commands(code):
            if ONLY_PARSED.intersection(words):
                parse(words)
            else:
                result = cli(*words)
                assert result.status == 0, f"panokit {shlex.join(words)}\n{result.err}"


def test_a_wrong_option_would_be_noticed():
    with pytest.raises(Exception, match="--gpus"):
        parse(["train", "level", "data", "-o", "out", "--gpus", "8"])
