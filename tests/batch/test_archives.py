"""What a batch meets in folders that have been in use for a while."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import panokit
from panokit import Tilt, Turn


def pictures(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.jpg"))


def test_folders_of_results_are_read_only_when_named(cli, picture):
    picture("in/a.jpg")
    for output in ("in/first", "in/second", "elsewhere"):
        assert cli("rotate", "in", "-o", output, "--yaw", 5).status == 0
        assert pictures(output) == ["a.jpg"]
    assert cli("rotate", "in/first", "-o", "again", "--yaw", 5).status == 0
    assert pictures("again") == ["a.jpg"]


def test_a_folder_of_originals_is_never_marked_as_results(cli, picture):
    picture("in/day/a.jpg")
    result = cli("rotate", "in", "-o", "in/day", "--yaw", 5)
    assert result.status == 2 and "holds some of the inputs" in result.err
    assert [path.name for path in Path("in/day").iterdir()] == ["a.jpg"]


@pytest.mark.parametrize("report", ["r.csv", "r.jsonl"])
@pytest.mark.parametrize("more", [(), ("in",), ("--companion", "labels")])
def test_labels_follow_a_picture_that_is_corrected_in_place(cli, picture, report, more):
    picture("in/a.jpg")
    classes = np.random.default_rng(0).integers(0, 9, (32, 64), np.uint8)
    panokit.write("labels/a.png", classes)
    cli("level", "in", "-o", "out", "--pitch", 21, "--companion", "labels", "--report", report)
    Path(report).write_bytes(Path(report).read_bytes().replace(b"21.0", b"-9.0", 1))
    assert cli("apply", report, *more, "-o", "out", "--overwrite").status == 0
    assert np.array_equal(panokit.read("out/labels/a.png").pixels, Turn(Tilt(-9, 0)).companion(classes))


@pytest.mark.parametrize("options", [("--pitch", 7, "--tags-only"), ("--pitch", 0)])
def test_a_copy_is_no_way_around_a_refusal(cli, picture, options):
    for name in ("cut.jpg", "recovered.jpg", "cut.png", "cut.hdr"):
        picture(f"in/{name}")
        data = Path("in", name).read_bytes()
        Path("in", name).write_bytes(data[:-200] + (b"\xff\xd9" if name == "recovered.jpg" else b""))
    rows, cols = np.mgrid[:256, :512]
    is_lens = np.hypot(cols % 256 - 127.5, rows - 127.5) < 126
    Image.fromarray(picture("whole.png", width=512) * is_lens[..., None]).save("in/fisheyes.jpg")
    result = cli("level", "in", "-o", "out", *options)
    assert "0 done, 0 unsure, 5 failed" in result.err and "stitch it first" in result.err
    assert not Path("out").exists()


def test_no_picture_is_passed_over_in_silence_and_no_pipe_is_waited_for(cli, picture):
    picture("in/a.jfif"), picture("in/b.JPE")
    Path("in/c.jxl").write_bytes(b"\xff\x0a")
    os.mkfifo("in/d.jpg")
    lines = cli("rotate", "in", "-o", "out", "--yaw", 5, "--json").out.splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["ok", "ok", "failed", "failed"]


def test_replaced_files_stay_private(cli, picture):
    picture("a.jpg")
    command = ("rotate", "a.jpg", "-o", "b.jpg", "--yaw", 5, "--report", "r.csv", "--overwrite")
    cli(*command)
    assert Path("b.jpg").stat().st_mode == Path("a.jpg").stat().st_mode
    Path("b.jpg").chmod(0o640), Path("r.csv").chmod(0o600)
    assert cli(*command).status == 0
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in ("b.jpg", "r.csv")] == [0o640, 0o600]


def test_content_is_on_the_disk_before_it_has_its_name(tmp_path, monkeypatch):
    synced = []
    target = tmp_path / "a.png"
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((Path(file.name).read_bytes(), target.exists()))
    )
    panokit.write(target, np.zeros((4, 8), np.uint8))
    assert synced == [(target.read_bytes(), False)]


def test_raw_files_get_one_remark_and_are_no_failures(cli, picture):
    picture("in/a.jpg")
    Path("in/raw").mkdir()
    for name in ("a.psd", "raw/a.DNG", "raw/b.dng"):
        Path("in", name).touch()
    result = cli("rotate", "in", "-o", "out", "--yaw", 5)
    assert result.status == 0 and "passed over 2 .dng, 1 .psd" in result.err
    result = cli("tilt", "in/raw")
    assert result.status == 2 and "no pictures; passed over 2 .dng" in result.err
