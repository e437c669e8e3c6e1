import json
from pathlib import Path

import numpy as np
import pytest
import torch

import panokit
from panokit.evaluation import likeness
from panokit.evaluation.tables import error_table, trust_table
from panokit.evaluation.trials import Subject, Trial, draw_pose
from panokit.sphere.rotations import rotation_matrix


def test_eval_level_writes_tables_trials_and_plots(cli, panoramas):
    for name in ("city", "room"):
        panokit.write(f"data/{name}.jpg", panoramas[name])
    result = cli("eval", "level", "data", "-o", "results", "--tilts", 1, "--no-fid")
    assert result.status == 0 and result.out == Path("results/report.md").read_text(encoding="utf-8")
    trials = [json.loads(line) for line in Path("results/trials.jsonl").read_text().splitlines()]
    assert len(trials) == 8 and max(trial["error"] for trial in trials) < 1
    assert "Truth off by 2° of roll" in result.out and "Look-up table" in result.out
    assert all(panokit.read(f"results/{name}").pixels.std() > 5 for name in ("error-curve.png", "worst.jpg"))


def test_tables_count_unsure_trials_too():
    subject = Subject("a", "street", lambda: None)
    estimates = [panokit.Tilt(10.5, 0, 1), panokit.Tilt(12.5, 0, 2), panokit.Tilt(40, 0, 90)]
    trials = [Trial(subject, "25", rotation_matrix(0, 10), tilt) for tilt in estimates]
    assert "| street | 3 | 2.50° | 11.00° | 33.3% | 33.3% | 66.7% | 66.7% | 66.7% |" in error_table(trials)
    assert "| street | 66.7% | 2.00° | 66.7% | 0.0% | n/a |" in trust_table(trials)


@pytest.mark.parametrize("limit", [5, 25])
def test_tilts_fill_their_band(limit):
    rng = np.random.default_rng(0)
    tilts = [panokit.Tilt.from_up(draw_pose(str(limit), rng)[2]).angle for _ in range(200)]
    assert 0.95 * limit < max(tilts) <= limit


def test_errors_are_relative_to_the_true_picture():
    truth, picture = np.array([3, 4], np.uint8), np.array([3, 2], np.uint8)
    assert likeness.normalised_errors(picture, truth) == pytest.approx((2 / 5, 2 / 7))


def test_fid_grows_with_the_difference(monkeypatch):
    colours = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    colours.num_features = 3
    monkeypatch.setattr("timm.create_model", lambda *names, **options: colours)
    real = list(np.random.default_rng(0).integers(0, 200, (20, 4, 8, 3), np.uint8))
    features = likeness.InceptionFeatures()
    truth, brighter = features(real), features([picture + 51 for picture in real])
    assert likeness.frechet_distance(brighter, truth) == pytest.approx(3 * 0.4**2, abs=1e-3)
    assert likeness.frechet_distance(truth, truth) == pytest.approx(0, abs=1e-3)


def test_a_failed_download_comes_before_the_trials(cli, monkeypatch):
    def offline(*names, **options):
        raise OSError("no connection")

    monkeypatch.setattr("timm.create_model", offline)
    Path("data").mkdir()
    Path("data/never-read.jpg").touch()
    result = cli("eval", "level", "data")
    assert result.status == 2 and "inception" in result.err
