import numpy as np
import pytest

import panokit
from panokit import PanokitError, Photo
from panokit.sphere.cube import FACES
from panokit.sphere.layout import Layout
from panokit.sphere.projections import panorama_directions
from panokit.sphere.rotations import rotation_matrix, unit


def directions(width):
    """A panorama whose colours say where each pixel looks."""
    return panorama_directions(width, width // 2).astype(np.float32)


def camera_rays(width, height, fov):
    rows, cols = np.mgrid[:height, :width] + 0.5
    focal = width / 2 / np.tan(np.radians(fov / 2))
    return unit(np.stack([cols - width / 2, np.full_like(cols, focal), height / 2 - rows], -1))


@pytest.mark.parametrize("size", [(400, 270), (150, 100), (45, 31)])
@pytest.mark.parametrize("angles", [(180, 0, 0), (-50, 88, 20)])
def test_a_view_looks_where_it_is_pointed_at_any_scale(size, angles):
    seen = panokit.view(directions(1200), *angles, fov=100, size=size, interpolation="linear")
    assert np.abs(unit(seen) - camera_rays(*size, 100) @ rotation_matrix(*angles).T).max() < 1e-3


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
@pytest.mark.parametrize("size", [37, 100])
def test_fine_stripes_turn_grey_when_a_view_shrinks(dtype, size):
    stripes = np.tile(np.array([0, 200], dtype), (512, 512))
    assert np.abs(panokit.view(stripes, yaw=11, size=size).astype(float) - 100).mean() < 12
    assert set(np.unique(panokit.view(stripes, yaw=11, size=size, interpolation="nearest"))) == {0, 200}


def test_unknown_depths_do_not_spread_when_a_view_shrinks():
    depth = np.ones((256, 512), np.float32)
    depth[::8, ::8] = np.nan
    assert np.isnan(panokit.view(depth, size=16)).mean() < 0.1


def test_faces_look_along_the_axes_and_lie_where_other_tools_expect():
    pixels = directions(256)
    faces, dice = panokit.cubemap(pixels, 33, layout="faces"), panokit.cubemap(pixels, 33)
    axes = [(0, 1, 0), (1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]
    assert np.allclose([faces[name][16, 16] for name in FACES], axes, atol=0.01)
    assert np.array_equal(
        dice[33:66], np.hstack([faces[name] for name in ("left", "front", "right", "back")])
    )
    assert np.array_equal(dice[:, 33:66], np.vstack([faces[name] for name in ("up", "front", "down")]))
    assert np.abs(np.diff(dice[:, 33:66], axis=0)).max() < 0.07
    assert np.array_equal(panokit.cubemap(pixels, 33, "strip"), np.hstack(list(faces.values())))


@pytest.mark.parametrize(
    ("width", "side", "layout", "dtype"),
    [
        (1500, 375, "dice", "f4"),
        (300, 100, "faces", "f8"),
        (256, 200, "strip", "f4"),
        (700, 64, "dice", "f4"),
    ],
)
def test_the_way_back_shows_no_face_borders(width, side, layout, dtype):
    pixels = directions(width).astype(dtype)
    cube = panokit.cubemap(pixels, side, layout=layout, interpolation="linear")
    back = panokit.from_cubemap(cube, width, "linear")
    assert back.dtype == dtype and np.abs(back - pixels).max() < 0.3 / side


def test_real_pictures_and_labels_survive_the_round_trip(panoramas):
    city = panoramas["city"]
    assert np.abs(panokit.from_cubemap(panokit.cubemap(city)).astype(int) - city).mean() < 3
    labels = (directions(512) > 0.3) @ [1, 2**20, 2**60]
    back = panokit.from_cubemap(panokit.cubemap(labels, interpolation="nearest"), interpolation="nearest")
    assert set(np.unique(back)) == set(np.unique(labels)) and np.mean(back == labels) > 0.98


@pytest.mark.parametrize("order", ["frblud", "rludfb", "lfrbud"])
def test_a_strip_in_a_known_order_is_recognised(panoramas, order):
    strip = panokit.cubemap(panoramas["room"], 64, "strip", order=order)
    assert np.array_equal(
        panokit.from_cubemap(strip), panokit.from_cubemap(panokit.cubemap(panoramas["room"], 64))
    )


def test_partial_and_stereo_panoramas(panoramas):
    city, tags = panoramas["city"], Photo(panoramas["city"]).metadata
    part = Photo(city[128:384, 600:900], tags.placed(Layout(1024, 512, 300, 256, 600, 128)))
    seen = panokit.view(part, 80, fov=50, size=64).pixels
    assert np.abs(seen.astype(int) - panokit.view(city, 80, fov=50, size=64)).max() <= 1
    assert not panokit.view(part, -90, size=16).pixels.any()
    first = panokit.view(Photo(np.vstack([city, np.roll(city, 3, 1)])), 30, size=64)
    assert np.array_equal(first.pixels, panokit.view(city, 30, size=64))
    assert first.metadata.dropped == ("second eye",)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: panokit.view(p, fov=180), "field of view"),
        (lambda p: panokit.view(p, size=(10, 0)), "whole number"),
        (lambda p: panokit.view(p[:, :20]), "not a 360"),
        (lambda p: panokit.cubemap(p, layout="ball"), "layout"),
        (lambda p: panokit.cubemap(p, layout="strip", order="ffrblu"), "initials"),
        (lambda p: panokit.from_cubemap(p), "not a cube map"),
        (lambda p: panokit.from_cubemap(dict.fromkeys(FACES, p)), "squares"),
        (lambda p: panokit.rotate(panokit.view(Photo(p), size=(8, 4))), "flat view"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(PanokitError, match=message):
        call(np.zeros((32, 64, 3), np.uint8))
