import json
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import panokit
from panokit.batch.sequences import rides


def test_rides_follow_capture_time_and_then_names(tmp_path):
    times = {"c": ("10:00:00", "2"), "a": ("10:00:00", "75"), "b": ("10:00:01", ""), "d": ("12:00:00", "")}
    for name in (*times, "n10", "n9"):
        exif = Image.Exif()
        if name in times:
            exif.get_ifd(0x8769).update({0x9003: f"2024:05:06 {times[name][0]}", 0x9291: times[name][1]})
        Image.new("RGB", (32, 16)).save(tmp_path / f"{name}.jpg", exif=exif)
    found = [[file.stem for file in ride] for ride in rides(sorted(tmp_path.iterdir())) if ride]
    assert found == [["c", "a", "b"], ["d"], ["n9", "n10"]]


def test_a_doubtful_photo_takes_the_mount_s_tilt(cli, panoramas):
    city = cv2.resize(panoramas["city"], (512, 256), interpolation=cv2.INTER_AREA)
    for index in range(4):
        scene = np.full_like(city, 90) if index == 2 else panokit.rotate(city, yaw=10 * index)
        panokit.write(f"ride/{index}.jpg", panokit.rotate(scene, pitch=9, roll=-6))
    Path("ride/bad.jpg").write_bytes(b"no picture")
    result = cli("level", "ride", "-o", "out", "--sequence", "--json")
    *lines, bad = map(json.loads, result.out.splitlines())
    assert [line["status"] for line in (*lines, bad)] == ["ok"] * 4 + ["failed"]
    assert np.abs(np.array([(line["pitch"], line["roll"]) for line in lines]) - (9, -6)).max() < 1.5


def test_a_resumed_ride_estimates_only_new_photos(cli, panoramas, monkeypatch):
    city, seen = cv2.resize(panoramas["city"], (256, 128), interpolation=cv2.INTER_AREA), []

    def estimate(photo, model):
        seen.append(photo)
        return panokit.Tilt(9 + 1 / len(seen), -6, 1)

    monkeypatch.setattr("panokit.verbs.estimate_tilt", estimate)
    for index in range(3):
        panokit.write(f"ride/{index}.jpg", panokit.rotate(city, yaw=10 * index))
    command = "level", "ride", "-o", "out", "--sequence", "--json"
    first = cli(*command).out
    with monkeypatch.context() as patch:
        patch.setattr("panokit.batch.sequences.Horizon", None)  # nor is the ride tracked again
        again = cli(*command, "--resume")
    assert (again.out, len(seen)) == (first, 3)
    assert "3 of 3 were finished already" in again.err
    panokit.write("ride/3.jpg", city)
    assert (cli(*command, "--overwrite").status, len(seen)) == (0, 4)
