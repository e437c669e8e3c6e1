import csv
import json
import os
import signal
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

import panokit
from panokit.batch import progress
from panokit.sphere.rotations import angle_between
from panokit.video import frames

POSES = [(3 * n, 20 * np.sin(n), 25 - 7 * n) for n in range(7)]


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_a_shaky_clip_is_levelled_and_its_report_repeats_that(cli, clips, panoramas):
    city = cv2.resize(panoramas["city"], (640, 320), interpolation=cv2.INTER_AREA)
    clips.write(Path("in.mp4"), [panokit.rotate(city, *pose) for pose in POSES])
    command = "level", "in.mp4", "-o", "out.mp4", "--report", "track.csv"
    result = cli(*command, "--json")
    video, *lines = map(json.loads, result.out.splitlines())
    assert (video["status"], video["frames"], [line["frame"] for line in lines]) == ("ok", 7, list(range(7)))
    found = np.array([panokit.Tilt(line["pitch"], line["roll"]).up for line in lines])
    misses = angle_between(found, np.array([panokit.Tilt(*pose[1:]).up for pose in POSES]))
    assert misses.max() < 1.5
    assert np.ptp(misses) < 0.1
    assert difference(clips.pictures("out.mp4")[-1], panokit.rotate(city, POSES[-1][0])) < 12
    report = Path("track.csv").read_bytes()
    assert "finished already" in cli(*command, "--resume").err
    assert Path("track.csv").read_bytes() == report
    assert cli("apply", "track.csv", "-o", "again.mp4").status == 0
    assert Path("again.mp4").read_bytes() == Path("out.mp4").read_bytes()
    assert cli("apply", "track.csv", "-o", "back.mp4", "--invert").status == 0
    assert difference(clips.pictures("back.mp4")[2], clips.pictures("in.mp4")[2]) < 6
    rows = list(csv.DictReader(report.decode("utf-8-sig").splitlines()))
    rows[3] |= {"pitch": "0", "roll": "0"}
    with Path("track.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in reversed(rows))])
    assert cli("apply", "track.csv", "-o", "edited.mp4").status == 0
    assert difference(clips.pictures("edited.mp4")[2], clips.pictures("in.mp4")[2]) < 4
    assert "edited" in cli("apply", "track.csv", "-o", "no.mp4", "--invert").err


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("in.mp4,1,0,0\nin.mp4,1,5,0", "two lines"),
        ("in.mp4,1.5,0,0", "whole number"),
        ("in.mp4,,3,3\nin.mp4,1,5,0", "both the video and its frames"),
        ("in.mp4,9,5,0", "names frame 9"),
    ],
)
def test_a_track_that_can_t_be_meant_is_refused(cli, clips, small, lines, cause, monkeypatch):
    monkeypatch.setattr(frames, "turned", None)  # and before any work
    clips.write(Path("in.mp4"), [small] * 2)
    Path("track.csv").write_text(f"file,frame,pitch,roll\n{lines}\n")
    assert cause in cli("apply", "track.csv", "-o", "out.mp4").err
    assert not Path("out.mp4").exists()


def test_ctrl_c_stops_a_video_and_leaves_nothing(cli, clips, small, monkeypatch):
    clips.write(Path("in.mp4"), [small] * 5)
    calls = []

    def interrupted(*arguments):
        calls.append(arguments)
        os.kill(os.getpid(), signal.SIGINT)
        for _ in range(3000):
            progress.progress(0)
            threading.Event().wait(0.01)

    monkeypatch.setattr(frames, "turned", interrupted)
    assert cli("rotate", "in.mp4", "-o", "out.mp4", "--yaw", 5).status == 130
    assert (len(calls), [path.name for path in Path().iterdir()]) == (1, ["in.mp4"])


@pytest.mark.parametrize("tags", [{}, {"pixel_format": "yuv420p10le", "color_trc": 18, "color_primaries": 9}])
def test_restyled_video_looks_like_a_restyled_photo(cli, clips, small, tags):
    source = clips.write(Path("in.mp4"), [small] * 2, **tags)
    assert cli("restyle", source, "-o", "out.mp4").status == 0
    before, after = clips.pictures(source)[0], clips.pictures("out.mp4")[0]
    assert after.mean() < 0.8 * before.mean()
    assert tags or difference(after, panokit.restyle(before)) < 4
    assert cli("restyle", source, "-o", "same.mp4", "--strength", 0).status == 0
    assert difference(clips.pictures("same.mp4")[0], before) < 3
