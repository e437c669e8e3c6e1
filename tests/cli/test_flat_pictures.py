import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import panokit
from panokit.media.xmp import Xmp
from panokit.sphere.cube import FACES
from panokit.sphere.layout import Layout
from panokit.sphere.pixels import resized

DETAILS, FOCAL_LENGTH, FOCAL_LENGTH_35MM, LENS_MODEL = 0x8769, 0x920A, 0xA405, 0xA434


@pytest.fixture
def hall(cli, panoramas):
    pixels, exif, xmp = resized(panoramas["room"], 256), Image.Exif(), Xmp()
    exif.get_ifd(DETAILS).update({FOCAL_LENGTH: 1.3, FOCAL_LENGTH_35MM: 7, LENS_MODEL: "fisheye"})
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", exif=exif, quality=98)
    Path("plain.jpg").write_bytes(file.getvalue())
    xmp.set("GPano:PoseHeadingDegrees", 350)
    panokit.write(
        "in/hall.jpg", panokit.Photo(pixels, replace(panokit.read("plain.jpg").metadata, xmp=xmp.packet()))
    )
    return pixels


def test_a_view_has_the_tags_of_an_ordinary_photo_even_at_two_to_one(cli, hall):
    assert (
        cli("view", "in/hall.jpg", "-o", "view.jpg", "--yaw", 30, "--fov", 60, "--size", "96x48").status == 0
    )
    view = panokit.read("view.jpg")
    assert np.abs(view.pixels.astype(int) - panokit.view(hall, 30, fov=60, size=(96, 48))).mean() < 3
    assert b"GPano" not in Path("view.jpg").read_bytes()
    assert Xmp(view.metadata.xmp).number("exif:GPSImgDirection") == 20
    with Image.open("view.jpg") as image:
        assert image.getexif().get_ifd(DETAILS) == {FOCAL_LENGTH_35MM: 34, LENS_MODEL: "fisheye"}


@pytest.mark.parametrize("layout", ["dice", "strip", "faces"])
def test_cube_maps_and_back(cli, hall, layout):
    assert cli("cubemap", "in", "-o", "cubes", "--layout", layout).status == 0
    names = {f"hall_{face}.jpg" for face in FACES} if layout == "faces" else {"hall.jpg"}
    assert {file.name for file in Path("cubes").iterdir()} == names
    assert not any(b"GPano" in file.read_bytes() for file in Path("cubes").iterdir())
    (line,) = map(json.loads, cli("cubemap", "cubes", "-o", "back", "--invert", "--json").out.splitlines())
    back = panokit.read(line["output"])
    assert line["output"] == "back/hall.jpg" and np.abs(back.pixels.astype(int) - hall).mean() < 4
    assert Xmp(back.metadata.xmp).text("GPano:ProjectionType") == "equirectangular"


def test_six_files_are_protected_and_resumed(cli, hall):
    command = "cubemap", "in/hall.jpg", "-o", "cube.png", "--layout", "faces"
    Path("cube_up.png").write_text("mine")
    assert "cube_up.png exists" in cli(*command).err and not Path("cube_front.png").exists()
    assert cli(*command, "--overwrite").status == 0
    again = cli(*command, "--resume", "--json")
    assert (
        again.status == 0
        and "finished already" in again.err
        and len(json.loads(again.out)["companions"]) == 5
    )
    Path("cube_left.png").unlink()
    assert "no file for left" in cli("cubemap", "cube_up.png", "-o", "back.png", "--invert").err
    assert cli(*command, "--resume").status == 0
    back = "cubemap", "cube_up.png", "--invert", "-o"
    assert "inputs are never changed" in cli(*back, "cube_down.png", "--overwrite").err
    assert cli(*back, "back.png").status == 0
    panokit.write("cube_down.png", np.zeros((64, 64, 3), np.uint8))
    assert "wasn't made from this input" in cli(*back, "back.png", "--resume").err


def test_a_report_of_views_turns_nothing(cli, hall):
    assert cli("view", "in", "-o", "views", "--yaw", 40, "--report", "views.csv").status == 0
    assert "no angles" in cli("apply", "views.csv", "-o", "again").err


def test_what_cannot_be_done_is_refused(cli, hall):
    panokit.write("photo.jpg", panokit.view(hall, pitch=-20))
    assert "empty corners" in cli("cubemap", "photo.jpg", "-o", "out.jpg", "--invert").err
    tags = panokit.Photo(hall).metadata.placed(Layout(256, 128, 64, 32, 96, 48))
    panokit.write("part.jpg", panokit.Photo(hall[:32, :64], tags))
    assert "shows nothing" in cli("view", "part.jpg", "-o", "out.jpg", "--yaw", 180).err
    for wrong in (
        "view --size big",
        "view --size 0",
        "view --fov nan",
        "cubemap --order rludfb",
        "cubemap --size 99999",
    ):
        assert cli(*wrong.split(), "in", "-o", "out").status == 2
    assert not list(Path().glob("out*"))
