import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import panokit
from panokit import PanokitError, Photo, verbs
from panokit.media import Metadata, read, read_header, read_panorama, write, write_retagged
from panokit.media.jpeg import Jpeg
from panokit.sphere.layout import Layout
from panokit.sphere.rotations import rotation_matrix

from .builders import crop, jpeg, noise, packet, saved, scene, tags

STEREO = "xmlns:s='http://ns.google.com/videos/1.0/spherical/' s:StereoMode='{}'"


def part_of(pixels, left, top, width, height):
    xmp = packet(**crop(pixels.shape[1], len(pixels), width, height, left, top))
    return Photo(pixels[top : top + height, left : left + width], Metadata(xmp=xmp))


def two_eyes(pixels):
    return np.vstack([pixels, np.roll(pixels, pixels.shape[1] // 200, 1)])


@pytest.mark.parametrize(
    ("size", "xmp", "layout"),
    [
        ((128, 64), packet(**crop(1024, 512, 256, 128, 100, 50)), Layout(512, 256, 128, 64, 50, 25)),
        ((128, 20), packet(**crop(256, 128, 256, 40, 0, 44)), Layout(128, 64, 128, 20, 0, 22)),
        ((128, 20), packet(**crop(128, 40, 128, 20, 0, 10)), Layout(128, 64, 128, 20, 0, 22)),
        ((128, 64), packet(**crop(128, 64, 128, 20, 0, 22)), Layout.whole(128, 64)),
        ((129, 64), packet(**crop(5376, 2688, 5376, 2688)), Layout.whole(129, 64)),
        ((128, 128), packet(**crop(128, 64, 128, 64)), Layout.whole(128, 128, 2)),
        ((128, 128), packet(attributes=STEREO.format("top-bottom")), Layout.whole(128, 128, 2)),
        ((128, 64), packet(attributes=STEREO.format("top-bottom")), Layout.whole(128, 64, 2)),
        ((128, 40), packet(**crop(128, 64, 128, 20, 0, 22)), Layout(128, 64, 128, 20, 0, 22, 2)),
    ],
)
def test_tags_place_a_picture_without_decoding(stored, tmp_path, monkeypatch, size, xmp, layout):
    path = stored(jpeg(pixels=scene(*size), xmp=xmp))
    write(tmp_path / "out.png", read_panorama(path))
    assert read(tmp_path / "out.png").layout == layout
    monkeypatch.setattr(Jpeg, "decode", None)
    write_retagged(path, tmp_path / "out.jpg", lambda metadata: metadata.posed(1, 2))
    header = read_header(tmp_path / "out.jpg")
    assert (header.layout, header.size, header.metadata.pose) == (layout, size, (1, 2))


@pytest.mark.parametrize(
    ("size", "xmp", "advice"),
    [
        ((128, 96), b"", "stitch"),
        ((128, 20), b"", "GPano crop tags"),
        ((128, 128), b"", "not two eyes"),
        ((128, 128), packet(**crop(5376, 2688, 5376, 2688)), "not two eyes"),
        ((128, 30), packet(**crop(128, 64, 128, 20)), "correct them"),
        ((128, 64), packet(ProjectionType="cylindrical"), "cylindrical"),
        ((128, 64), packet(attributes=STEREO.format("left-right")), "top-bottom"),
        ((128, 64), packet(**crop(2_000_000, 1_000_000, 128, 64)), "too large"),
    ],
)
def test_other_pictures_are_refused_with_advice(stored, size, xmp, advice):
    with pytest.raises(PanokitError, match=advice):
        read_panorama(stored(jpeg(pixels=scene(*size), xmp=xmp)))


@pytest.mark.parametrize("name", ["a.insp", "a.INSV", "a.360", "renamed.jpg"])
def test_unstitched_files_are_refused(stored, panoramas, name):
    lens = cv2.circle(np.zeros((512, 512, 1), np.uint8), (256, 256), 252, 1, -1)
    with pytest.raises(PanokitError, match="stitch it first"):
        read_panorama(stored(saved(panoramas["city"] * np.hstack([lens, lens])), name))


def test_black_poles_are_no_fisheye(stored, panoramas):
    pixels = panoramas["city"].copy()
    pixels[:150] = pixels[-150:] = 0
    assert read_panorama(stored(saved(pixels))).layout == Layout.whole(1024, 512)


@given(
    st.sampled_from(
        [(0, 40, 256, 50), (0, 30, 256, 98), (90, 30, 70, 60), (0, 0, 60, 70), (5, 10, 245, 110)]
    ),
    st.tuples(*[st.integers(-180, 180) | st.integers(-9, 9)] * 3),
)
def test_a_turned_part_is_all_there_and_in_its_place(box, angles):
    sphere = noise((128, 256, 3)) | 1
    left, top, width, height = box
    seen = np.zeros_like(sphere)
    seen[top : top + height, left : left + width] = part_of(sphere, *box).pixels
    turned = panokit.rotate(part_of(sphere, *box), *angles, "nearest")
    at, placed = turned.layout, np.zeros_like(sphere)
    placed[at.top : at.top + at.height, at.left : at.left + at.width] = turned.pixels
    expected = panokit.rotate(seen, *angles, "nearest")
    assert (placed != expected).any(2).mean() < 0.02
    assert abs(np.count_nonzero(placed) / np.count_nonzero(expected) - 1) < 0.01


def test_a_levelled_part_has_a_tight_crop_and_no_dark_rim(tmp_path):
    part = part_of(np.full((180, 360, 3), 200, np.uint8), 0, 60, 360, 60)
    write(tmp_path / "out.png", panokit.level(part, panokit.Tilt(10, 0)))
    (found,) = tags(tmp_path / "out.png")
    assert all(found[f"XMP-GPano:{tag}"] == value for tag, value in crop(360, 180, 360, 80, 0, 50).items())
    assert np.unique(read(tmp_path / "out.png").pixels).tolist() == [0, 200]


def test_a_part_that_is_not_turned_is_the_same():
    part = part_of(noise((128, 256, 3)), 90, 30, 70, 60)
    for yaw, left in ((0, 90), (45, 58)):
        turned = panokit.rotate(part, yaw)
        assert np.array_equal(turned.pixels, part.pixels) and turned.layout.left == left


def test_a_sphere_20288_wide_turns(stored, tmp_path):
    path = stored(
        jpeg(pixels=scene(20_288, 16)[..., 0], xmp=packet(**crop(20_288, 10_144, 20_288, 16, 0, 5064)))
    )
    write(tmp_path / "out.jpg", panokit.level(read_panorama(path), panokit.Tilt(0.5, 0)))
    assert read_header(tmp_path / "out.jpg").size == (20_288, 74)


def test_a_tagged_roll_past_90_degrees_is_undone():
    level = cv2.GaussianBlur(noise((64, 128, 3)), None, 2)
    photo = Photo(panokit.rotate(level, roll=-121), Metadata(xmp=packet(PoseRollDegrees=-121)))
    result = panokit.level(photo, panokit.Tilt(*photo.metadata.pose))
    assert result.metadata.pose == (0, 0) and np.abs(result.pixels.astype(int) - level).mean() < 1.5


def test_round_trips_do_not_drift():
    spot = cv2.GaussianBlur(cv2.circle(np.zeros((128, 256), np.float32), (90, 50), 4, 1, -1), None, 3)
    for _ in range(10):
        spot = panokit.level(panokit.rotate(spot, pitch=17, roll=-8), panokit.Tilt(17, -8))
    centre = np.tensordot(np.indices(spot.shape), spot**2) / np.sum(spot**2)
    assert np.abs(centre - (50, 90)).max() < 0.1


def test_each_eye_turns_as_a_sphere(stored, tmp_path, panoramas):
    pair = two_eyes(panoramas["room"])
    write(tmp_path / "out.png", panokit.rotate(read_panorama(stored(saved(pair, "PNG"))), 10, 20, 30))
    expected = np.vstack([panokit.rotate(eye, 10, 20, 30) for eye in np.split(pair, 2)])
    assert np.array_equal(read_panorama(tmp_path / "out.png").pixels, expected)
    assert np.array_equal(panokit.rotate(pair, 10, 20, 30), expected)
    assert np.array_equal(panokit.rotate(pair), pair)


@pytest.mark.parametrize("layout", [Layout.whole(256, 128), Layout(256, 128, 100, 60, 70, 30, 2)])
def test_points_and_companions_move_along(layout):
    rotation = rotation_matrix(75, 20, -121)
    mask = np.zeros(layout.size[::-1], np.uint8)
    mask[88:93, 48:53] = 1
    col, row = layout.moved(np.array(50.0), np.array(90.0), rotation)
    turned = verbs.turn(mask, rotation, "nearest", layout=layout)
    assert np.abs(np.argwhere(turned).mean(0) - (row, col)).max() < 0.5
    with pytest.raises(PanokitError, match="shape"):
        verbs.turn(mask[:50], rotation, layout=layout)


@pytest.mark.parametrize("name", ["mask.png", "mask.tif"])
def test_a_one_bit_mask_stays_one(tmp_path, name):
    mask = noise((33, 66)) > 127
    Image.fromarray(mask).save(tmp_path / name)
    write(tmp_path / name, panokit.rotate(read(tmp_path / name), pitch=20))
    with Image.open(tmp_path / name) as turned:
        assert turned.mode == "1"
        assert np.array_equal(turned, panokit.rotate(mask, pitch=20, interpolation="nearest"))
