import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import panokit
from panokit import Photo, Tilt, Turn
from panokit.media import Metadata
from panokit.sphere.layout import Layout

TURN = Turn(Tilt(21, -14))
ANGLES = ("--pitch", 21, "--roll", -14)
LAYOUTS = {
    "full": Layout.whole(256, 128),
    "partial": Layout(512, 256, 200, 100, 130, 70),
    "stereo": Layout.whole(256, 256, 2),
}


def labels(name, width=64, seed=0):
    pixels = np.random.default_rng(seed).choice(np.array([0, 7, 200], np.uint8), (width // 2, width))
    panokit.write(name, pixels)
    return pixels


def pixels_of(name):
    return panokit.read(name).pixels


def spot(pixels):
    return np.argwhere(pixels == 9).mean(0)[::-1]


def test_labels_keep_their_palette_and_depth_its_values(cli, picture):
    picture("in/day/a.jpg")
    classes = labels("labels/day/a.png")
    indexed = Image.fromarray(classes)
    indexed.putpalette(bytes(range(256)) * 3)
    indexed.save("labels/day/a.png")
    panokit.write("depth/day/A_depth.png", depth := classes * np.uint16(300))
    command = ("level", "in", "-o", "out", *ANGLES, "--companion", "labels", "--companion", "depth")
    assert cli(*command, "--report", "r.csv").status == 0
    with Image.open("out/labels/day/a.png") as turned:
        assert turned.getpalette() == indexed.getpalette()
        assert np.array_equal(turned, panokit.level(classes, TURN.tilt, interpolation="nearest"))
    assert np.array_equal(pixels_of("out/depth/day/A_depth.png"), TURN.companion(depth))
    cli("apply", "r.csv", "depth", "-o", "later")
    assert Path("later/day/A_depth.png").read_bytes() == Path("out/depth/day/A_depth.png").read_bytes()
    changed = labels("labels/day/a.png", seed=1)
    assert cli(*command, "--resume").status == 1
    assert cli(*command, "--resume", "--overwrite").status == 0
    assert np.array_equal(pixels_of("out/labels/day/a.png"), TURN.companion(changed))


@pytest.mark.parametrize(
    "command", [("level",), ("rotate", "--yaw", 40), ("restyle",), ("restyle", "--level")]
)
def test_masks_among_the_pictures_follow_every_command(cli, panoramas, command):
    panokit.write("in/a.jpg", panokit.rotate(panoramas["city"], pitch=15)[::2, ::2].copy())
    mask = labels("in/a-sky.PNG")
    cli(*command, "in", "-o", "out", "--companion", "*-sky.png", "--report", "r.jsonl")
    (line,) = panokit.read_report("r.jsonl")
    assert line.turn.moves == (command != ("restyle",)) and line.companions == (Path("out/a-sky.PNG"),)
    assert np.array_equal(pixels_of("out/a-sky.PNG"), line.turn.companion(mask))


def test_one_picture_takes_a_companion_of_any_name(cli, picture):
    picture("a.jpg")
    mask = labels("sky.png")
    assert cli("level", "a.jpg", "-o", "b.jpg", *ANGLES, "--companion", "sky.png").status == 0
    assert np.array_equal(pixels_of("b_sky.png"), TURN.companion(mask))


def test_a_companion_never_takes_the_turn_of_another_picture(cli):
    lines = [
        {"file": f"in/{name}.jpg", "pitch": pitch, "roll": 0}
        for pitch, name in enumerate(["x/a", "y/a", "b"], 1)
    ]
    Path("r.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for name in ("x/a", "y/a_mask", "a", "z/a", "b_east", "b.jpg"):
        labels(f"labels/{name}.png")
    results = map(json.loads, cli("apply", "r.jsonl", "labels", "-o", "out", "--json").out.splitlines())
    pitches = {line["file"][7:-4]: line.get("pitch") for line in results}
    assert pitches == {"x/a": 1, "y/a_mask": 2, "a": None, "z/a": None, "b_east": None, "b.jpg": 3}


def test_a_companion_of_another_shape_fails_its_picture(cli, picture):
    picture("in/a.jpg")
    panokit.write("labels/a.png", np.zeros((30, 40), np.uint8))
    result = cli("level", "in", "-o", "out", *ANGLES, "--companion", "labels")
    assert result.status == 1 and "labels/a.png: it is 40x30" in result.err


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_points_stay_on_their_labels_there_and_back(cli, layout):
    width, height = layout.size
    x, y = 60, height - 50
    mask = np.zeros((height, width), np.uint8)
    mask[y - 2 : y + 3, x - 2 : x + 3] = 9
    panokit.write("in/a.png", Photo(np.full((height, width, 3), 99, np.uint8), Metadata().placed(layout)))
    Path("labels").mkdir()
    Image.fromarray(mask).save("labels/a.png")
    Path("points.csv").write_text(f"File,x,y,note\na.png,{x},{y},007\n")
    cli("level", "in", "-o", "out", *ANGLES, "--companion", "labels", "--report", "r.csv")
    assert cli("points", "r.csv", "points.csv", "-o", "moved.csv").status == 0
    name, *moved, note = Path("moved.csv").read_text().splitlines()[1].split(",")
    turned = pixels_of("out/labels/a.png")
    assert turned.shape == pixels_of("out/a.png").shape[:2] and (name, note) == ("a.png", "007")
    assert np.allclose(np.array(moved, float), spot(turned), atol=0.5)
    assert np.allclose(np.array(moved, float), TURN.points([x, y], panokit.read("in/a.png")))
    back = cli("points", "r.csv", "moved.csv", "--invert").out.splitlines()[1].split(",")[1:3]
    assert np.allclose(np.array(back, float), (x, y), atol=1e-4)
    assert cli("apply", "r.csv", "out/labels", "-o", "back", "--invert").status == 0
    restored = pixels_of("back/a.png")
    assert restored.shape == mask.shape and np.allclose(spot(restored), (x, y), atol=0.5)


def test_hotspots_follow_the_conventions():
    assert np.allclose(Turn(yaw=30).hotspots([[40, 10], [-170, 0]]), [[10, 10], [160, 0]])
    assert np.allclose(Turn(Tilt(20, 0)).hotspots([0, 0]), [0, 20])  # the camera looked up
    turn = Turn(Tilt(20, 5), yaw=70, roll=3)
    assert np.allclose(turn.inverse().hotspots(turn.hotspots([33, -44])), [33, -44])


def test_a_tilt_and_a_yaw_together_leave_level_tags(picture):
    photo = Photo(picture("a.png"), Metadata().posed(3, 4))
    turned = Turn(Tilt(20, 5), yaw=90).picture(photo)
    expected = panokit.rotate(panokit.level(photo, Tilt(20, 5)), yaw=90)
    assert turned.metadata.pose == (0, 0) and np.abs(turned.pixels.astype(int) - expected.pixels).max() <= 1


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("p.csv", "yaw;pitch;text\n40,5;10;Küche\n", "yaw;pitch;text\r\n10,500000;10,000000;Küche\r\n"),
        ("p.jsonl", '{"yaw": 40, "pitch": 10, "id": [1]}', '{"yaw": 10.0, "pitch": 10.0, "id": [1]}\n'),
        ("p.csv", "x;y\n1.234;5\n", "line 2: x is 1.234, which may be thousands"),
        ("p.csv", "x,y\n500,5\n", "outside the 128x64 picture"),
        ("p.csv", "file,x,y\nb.jpg,1,5\n", "no line for b.jpg"),
        ("p.csv", "x,y\n1,5,2,5\n", "more cells than columns"),
    ],
)
def test_tables_of_points_keep_their_form_or_name_their_fault(cli, picture, name, table, expected):
    picture("a.jpg")
    cli("rotate", "a.jpg", "-o", "out.jpg", "--yaw", 30, "--report", "r.jsonl")
    Path(name).write_text(table)
    result = cli("points", "r.jsonl", name)
    assert result.out == expected if result.status == 0 else expected in result.err
