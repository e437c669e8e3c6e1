"""The manual's commands for reproducing each paper, on mock folders in the data sets' layouts."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import panokit

DOCS = Path(__file__).parents[2] / "docs"
RECIPES = {
    words[-1]: words
    for page in ("training.md", "pano-i2i.md")
    for line in re.findall(
        r"^panokit (train .*--preset (?:paper|pano-i2i) .*)", (DOCS / page).read_text("utf-8"), re.MULTILINE
    )
    for words in [shlex.split(line)]
}
PANORAMAS = ["jpegs_manhattan_2019/{n}.jpg", "matterport3d/data/house00000{n}/{n:032}_rgb.png"]
PHOTOS = [
    *(f"init/{light}/video_data_1/camera_2/{{n}}.png" for light in ("night", "rainy")),
    *(
        f"dark-zurich/rgb_anon/train/{light}/GOPR1/GOPR1_frame_{{n}}_rgb_anon.png"
        for light in ("night", "twilight")
    ),
]


@pytest.mark.parametrize(
    ("model", "learnt_from", "processes"),
    [
        ("upright", {("Matterport3D", "")}, 1),
        ("init-night", {("StreetLearn", ""), ("INIT", "night")}, 8),
        ("init-rainy", {("StreetLearn", ""), ("INIT", "rainy")}, 8),
        ("zurich-night", {("StreetLearn", ""), ("Dark Zurich", "night")}, 8),
        ("zurich-twilight", {("StreetLearn", ""), ("Dark Zurich", "twilight")}, 8),
    ],
)
def test_a_recipe_takes_its_data_sets(cli, monkeypatch, model, learnt_from, processes):
    for names, shape in ((PANORAMAS, (64, 128, 3)), (PHOTOS, (12, 16, 3))):
        for name in names:
            for n in range(2):
                panokit.write(name.format(n=n), np.zeros(shape, np.uint8))
    runs = []
    monkeypatch.setattr(
        "panokit.training.run.train", lambda make, _, folder, team, **rest: runs.append((make(), team))
    )
    narrower = "perceptual_weight=0" if model == "upright" else "token_width=8"
    assert cli(*RECIPES[model], "--device", "cpu", "--set", narrower).status == 0
    ((task, team),) = runs
    assert {(entry.author, entry.light) for entry in task.entries} == learnt_from and team.size == processes
