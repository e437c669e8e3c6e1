import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import panokit
from panokit import Tilt
from panokit.models.info import SHIPPED

ESTIMATES = {128: Tilt(5, -3, 0.5), 130: Tilt(2, 1, 8), 132: Tilt(0.1, 0, 0.5)}  # by a picture's width


@pytest.fixture(autouse=True)
def estimates(monkeypatch):
    monkeypatch.setattr("panokit.verbs.estimate_tilt", lambda photo, model: ESTIMATES[photo.pixels.shape[1]])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def edit(report, **cells):
    rows = list(csv.DictReader(Path(report).read_text("utf-8-sig").splitlines()))
    with Path(report).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | cells for row in rows)


@pytest.mark.parametrize(("report", "levelling"), [("r.csv", ["--level"]), ("r.jsonl", [])])
def test_apply_repeats_a_look_from_another_folder(cli, picture, monkeypatch, report, levelling):
    for width in ESTIMATES:
        picture(f"in/{width}.jpg", width=width)
    picture("example.png", 2)
    shutil.copytree(SHIPPED / "fog", "night")  # a folder with a shipped style's name
    look = ("--style", "./night", "--seed", 3, "--strength", 1 / 3, "--like", "example.png")
    assert cli("restyle", "in", "-o", "out", *look, *levelling, "--report", report).status == 0
    monkeypatch.chdir("out")
    assert cli("apply", f"../{report}", "-o", "../again").status == 0
    assert contents("../again") == contents("../out")


def test_edits_of_angles_and_of_the_look_are_followed(cli, picture):
    picture("in/a.png")
    panokit.write("labels/a.png", np.random.default_rng(0).integers(0, 9, (64, 128), np.uint8))
    options = ("--level", "--strength", 0.75, "--companion", "labels", "--report", "r.csv")
    cli("restyle", "in", "-o", "out", *options)
    cli("level", "in", "-o", "day", "--pitch", 8, "--roll", -3, "--companion", "labels")
    day = panokit.read("day/a.png").pixels

    edit("r.csv", pitch="8", seed="2.0", strength="0,8")
    assert cli("apply", "r.csv", "-o", "out", "--overwrite", "--report", "s.csv").status == 0
    night = panokit.restyle(day, "night", seed=2, strength=0.8)
    assert np.array_equal(panokit.read("out/a.png").pixels, night)
    assert contents("out/labels") == contents("day/labels")

    cli("apply", "s.csv", "labels", "-o", "other")
    assert contents("other") == contents("day/labels")
    cli("apply", "s.csv", "-o", "back", "--invert")
    back = panokit.read_report("s.csv")[0].turn.inverse().picture(night)
    assert np.array_equal(panokit.read("back/a.png").pixels, back)

    edit("r.csv", style="")
    cli("apply", "r.csv", "-o", "out", "--overwrite", "--resume")
    assert contents("out") == contents("day")


def test_styles_are_checked_and_their_terms_told_before_any_work(cli, picture):
    picture("a.png"), picture("b.png"), picture("example.png")
    Path("r.csv").write_text("file,style,like\na.png,night-traffic,\nb.png,night-traffic,example.png\n")
    assert cli("apply", "r.csv", "-o", "out").err.count("Non-commercial") == 1
    assert "2 of 2 were finished" in cli("apply", "r.csv", "-o", "out", "--resume").err
    picture("example.png", 1)
    assert "1 of 2 were finished" in cli("apply", "r.csv", "-o", "out", "--resume", "--overwrite").err
    assert "this is an input" in cli("apply", "r.csv", "a.png", "-o", "example.png", "--overwrite").err
    for cells, cause in ({"like": "gone.jpg"}, "gone.jpg"), ({"style": "nite"}, "nor a shipped style"):
        edit("r.csv", **cells)
        result = cli("apply", "r.csv", "-o", "none")
        assert result.status == 2 and cause in result.err and not Path("none").exists()


def test_a_failed_line_keeps_its_look_and_asks_for_angles_only_if_they_help(cli):
    Path("a.png").touch()
    cli("restyle", "a.png", "-o", "out.png", "--style", "fog", "--report", "r.csv")
    assert cli("apply", "r.csv", "-o", "out.png").err == "a.png: the file is empty\n"
    panokit.write("a.png", grey := np.full((64, 128, 3), 90, np.uint8))
    assert "give its line a pitch and roll" in cli("apply", "r.csv", "-o", "out.png").err
    edit("r.csv", pitch="0", roll="0")
    cli("apply", "r.csv", "-o", "out.png")
    assert np.array_equal(panokit.read("out.png").pixels, panokit.restyle(grey, "fog"))
