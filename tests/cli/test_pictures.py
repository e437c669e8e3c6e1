import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import panokit
from panokit.batch import looks


@pytest.fixture
def tilted(cli, panoramas):
    photo = panokit.Photo(panokit.rotate(panoramas["city"], pitch=12, roll=-7))
    panokit.write("in/tilted.jpg", panokit.Photo(photo.pixels, photo.metadata.posed(11, -6)))
    return Path("in/tilted.jpg")


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def image_data(path):
    data = Path(path).read_bytes()
    return data[data.rindex(b"\xff\xda") :]


def test_the_main_job(cli, tilted, panoramas):
    original = tilted.read_bytes()
    assert cli("level", tilted, "-o", "level.jpg", "--report", "report.jsonl").status == 0
    assert cli("restyle", "level.jpg", "-o", "night.jpg", "--style", "night").status == 0
    level, night = panokit.read("level.jpg"), panokit.read("night.jpg")
    assert np.abs(level.pixels.astype(int) - panoramas["city"]).mean() < 6
    assert night.pixels.mean() < level.pixels.mean() / 2 and night.metadata.pose == (0, 0)
    assert tilted.read_bytes() == original
    (line,) = lines(Path("report.jsonl").read_text())
    assert line.keys() == {"file", "status", "pitch", "roll", "up", "uncertainty", "output", "rotation"}
    assert np.allclose(line["rotation"], panokit.Tilt(line["pitch"], line["roll"]).rotation)


def test_tilt_prints_data_on_stdout(cli, tilted):
    (line,) = lines(cli("tilt", tilted, "--json").out)
    assert (line["pitch"], line["roll"], line["status"]) == (
        pytest.approx(12, abs=1),
        pytest.approx(-7, abs=1),
        "ok",
    )
    assert cli("tilt", tilted).out.startswith(f"{tilted}: pitch 1")


def test_a_level_picture_is_not_encoded_again(cli, tilted):
    cli("level", tilted, "-o", "once.jpg")
    (line,) = lines(cli("level", "once.jpg", "-o", "twice.jpg", "--json").out)
    assert Path("twice.jpg").read_bytes() == Path("once.jpg").read_bytes()
    assert line["status"] == "ok" and line["rotation"] == np.eye(3).tolist()


def test_an_unsure_picture_is_copied_unless_forced(cli, tilted):
    panokit.write("in/noise.jpg", np.random.default_rng(0).integers(0, 256, (256, 512, 3), np.uint8))
    result = cli("level", "in", "-o", "out")
    assert result.status == 0 and "1 done, 1 unsure, 0 failed" in result.err
    assert Path("out/noise.jpg").read_bytes() == Path("in/noise.jpg").read_bytes()
    cli("level", "in/noise.jpg", "-o", "forced.jpg", "--force")
    assert image_data("forced.jpg") != image_data("in/noise.jpg")


def test_known_angles_and_tags(cli, tilted):
    cli("level", tilted, "-o", "given.png", "--pitch", 11, "--roll", -6)
    cli("level", tilted, "-o", "tagged.png", "--from-tags")
    expected = panokit.level(panokit.read(tilted).pixels, panokit.Tilt(11, -6))
    assert all(np.array_equal(panokit.read(name).pixels, expected) for name in ("given.png", "tagged.png"))
    cli("level", tilted, "-o", "posed.jpg", "--tags-only")
    assert image_data("posed.jpg") == image_data(tilted)
    assert panokit.read("posed.jpg").metadata.pose == pytest.approx((12, -7), abs=1)


def test_bad_files_get_a_line_each_and_the_rest_finish(cli, tilted):
    Path("in/cut.jpg").write_bytes(tilted.read_bytes()[:20000])
    Path("in/[red]text.jpg").write_text("hello")
    Path("in/._tilted.jpg").write_text("hidden")
    Path("in/notes.txt").write_text("no picture")
    panokit.write("in/flat.png", np.zeros((30, 40, 3), np.uint8))
    panokit.write("in/deep/Straße.PNG", np.zeros((32, 64, 3), np.uint8))
    result = cli("rotate", "in", "missing.jpg", "-o", "out", "--pitch", 5)
    *errors, summary = result.err.splitlines()
    assert (result.status, summary) == (1, "2 done, 0 unsure, 4 failed")
    assert [line.split(": ")[0] for line in errors] == [
        "in/[red]text.jpg",
        "in/cut.jpg",
        "in/flat.png",
        "missing.jpg",
    ]
    assert {path.name for path in Path("out").rglob("*")} == {"tilted.jpg", "deep", "Straße.PNG"}


def test_outputs_are_replaced_only_on_request(cli, tilted):
    Path("out.jpg").write_text("mine")
    result = cli("rotate", tilted, "-o", "out.jpg")
    assert result.status == 1 and "--overwrite" in result.err and Path("out.jpg").read_text() == "mine"
    assert cli("rotate", tilted, "-o", "out.jpg", "--overwrite").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["in/tilted.jpg", "-o", "in/tilted.jpg"],
        ["in", "-o", "in"],
        ["in/tilted.jpg", "-o", "linked.jpg"],
        ["in", "-o", "out", "--report", "linked.jsonl"],
        ["in", "other", "-o", "out"],
        ["in", "-o", "out.jpg"],
        ["in/tilted.jpg", "-o", "out.gif"],
        ["in", "-o", "out", "--model", "nowhere"],
        ["in", "-o", "out", "--pitch", "nan"],
        ["in", "-o", "out", "--pitch", "1", "--from-tags"],
    ],
)
def test_wrong_usage_stops_before_any_work(cli, tilted, arguments):
    original = tilted.read_bytes()
    Path("other").mkdir()
    Path("other/TILTED.jpg").write_bytes(original)
    for name in ("linked.jpg", "linked.jsonl"):
        os.link(tilted, name)
    assert cli("level", *arguments, "--overwrite").status == 2
    assert tilted.read_bytes() == original and not list(Path().glob("out*"))


def test_results_inside_the_input_folder_are_not_read_again(cli, tilted):
    for _ in range(2):
        assert cli("rotate", "in", "-o", "in/out", "--overwrite").status == 0
    assert sorted(Path("in").rglob("*.jpg")) == [Path("in/out/tilted.jpg"), tilted]


def test_styles_are_listed_with_their_terms(cli):
    terms = dict(line.split(": ", 1) for line in cli("styles").out.splitlines())
    assert terms.pop("night-traffic").startswith("Non-commercial")
    assert sorted(terms) == ["fog", "night", "rain", "twilight"]
    assert all(text.startswith("Trained on pictures under CC") for text in terms.values())


def test_the_demo_runs_without_pytorch(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from panokit.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "demo", "-o", tmp_path], check=True)
    assert {path.stem for path in tmp_path.iterdir()} == {"tilted", "level", "night", "sheet"}


def test_originals_in_a_nested_output_folder_are_safe(cli, tilted):
    panokit.write("in/day2/tilted.jpg", np.zeros((32, 64, 3), np.uint8))
    original = Path("in/day2/tilted.jpg").read_bytes()
    assert cli("rotate", "in", "-o", "in/day2", "--overwrite").status == 2
    assert Path("in/day2/tilted.jpg").read_bytes() == original


def test_linked_folders_are_followed_once(cli, tilted):
    Path("all").mkdir()
    Path("all/day1").symlink_to("../in")
    Path("in/back").symlink_to("../all")
    assert cli("rotate", "all", "-o", "out.v2").status == 0
    assert list(Path("out.v2").rglob("*.jpg")) == [Path("out.v2/day1/tilted.jpg")]


def test_what_another_format_cannot_hold_is_named(cli, tilted):
    tilted.write_bytes(tilted.read_bytes() + b"sensor data")
    (line,) = lines(cli("level", tilted, "-o", "out.png", "--pitch", 0, "--json").out)
    assert line["dropped"] == ["trailer"]


def test_the_photo_to_follow_is_never_replaced(cli, panoramas):
    for name in ("in.png", "look.png"):
        panokit.write(name, panoramas["city"][::8, ::8])
    before = Path("look.png").read_bytes()
    assert cli("restyle", "in.png", "-o", "look.png", "--like", "look.png", "--overwrite").status == 2
    assert Path("look.png").read_bytes() == before


def test_the_photo_to_follow_is_read_once_until_it_changes(cli, panoramas, monkeypatch):
    reads, read = [], looks.read
    monkeypatch.setattr(looks, "read", lambda path, **size: reads.append(path) or read(path, **size))
    for name in ("a", "b"):
        panokit.write(f"in/{name}.jpg", panoramas["city"][::4, ::4])
    for count, look in enumerate(("room", "forest"), 1):
        panokit.write("look.jpg", panoramas[look][::4, ::8])
        assert cli("restyle", "in", "-o", look, "--like", "look.jpg").status == 0
        assert len(reads) == count
    assert Path("room/a.jpg").read_bytes() != Path("forest/a.jpg").read_bytes()


@pytest.mark.parametrize("command", [("tilt",), ("level", "-o", "out"), ("restyle", "-o", "out")])
@pytest.mark.parametrize(("device", "cause"), [("cuda:999", "GPU"), ("gpu", "cpu, cuda or cuda:N")])
def test_a_missing_device_is_one_error_before_any_work(cli, panoramas, command, device, cause):
    for name in ("a", "b"):
        panokit.write(f"in/{name}.jpg", panoramas["city"][::8, ::8])
    result = cli(*command, "in", "--device", device, "--report", "r.csv")
    assert result.status == 2 and cause in result.err and result.err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["in"]
