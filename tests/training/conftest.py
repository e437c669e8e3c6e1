from pathlib import Path

import pytest

import panokit
from panokit.sphere.pixels import resized

EVERY_KIND = {"steps": 4, "checkpoint_every": 2, "batch_size": 2, "pretrained": False, "device": "cpu"}
LEVEL = EVERY_KIND | {"rendered_scenes": {}, "calibration_trials": 1, "width": 112}
TINY = {
    "level": LEVEL,
    "direct": LEVEL | {"channels": 4, "width": 128},
    "style": EVERY_KIND | {"view_size": 64, "views": 1, "width": 256, "most_panoramas": 1},
}


@pytest.fixture
def tiny_settings():
    return lambda kind, **changes: TINY[kind] | changes


@pytest.fixture
def tiny_options(tiny_settings):
    def options(kind, **changes):
        pairs = tiny_settings(kind, **changes).items()
        return [word for name, value in pairs for word in ("--set", f"{name}={str(value).lower()}")]

    return options


@pytest.fixture
def data(cli, panoramas, monkeypatch):
    """The folders `day` and `dark`, and short validations."""
    for kind in ("level", "direct"):
        monkeypatch.setattr(f"panokit.training.{kind}.REVIEW_PICTURES", 2)
    for name, pixels in panoramas.items():
        panokit.write(f"dark/{name}.jpg", pixels[150:350, 100:400] // 4)
    panokit.write("dark/whole.jpg", resized(panoramas["city"], 256) // 4)
    panokit.write("day/city.jpg", resized(panoramas["city"], 256))
    Path("day/test").mkdir()
    Path("day/test/never-read.jpg").write_text("not a picture")
