import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import panokit
from panokit.sphere.arrays import atan2
from panokit.sphere.maps import tile_maps
from panokit.sphere.pixels import MAX_WIDTH
from panokit.sphere.projections import panorama_positions, pinhole_rays
from panokit.sphere.resample import pinhole_view, turn
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Sampler

INTERPOLATIONS = ["nearest", "linear", "cubic"]
POSES = [(0, 0.01, 0), (10, 3, 1), (-140, 20, -121), (0, 90, 0), (0.123, 0, 0), (0, 0, 180)]
angles = st.floats(-180, 180)


def noise(width, *channels, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 100, (width // 2, width, *channels)).astype(dtype)


def reference_positions(width, pose, rows=None):
    """Source columns and rows in float64, straight from the documented conventions."""
    height = width // 2
    rows = np.arange(height) if rows is None else rows
    lon, lat = np.meshgrid(
        ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi, (0.5 - (rows + 0.5) / height) * np.pi
    )
    rays = [np.cos(lat) * np.sin(lon), np.cos(lat) * np.cos(lon), np.sin(lat)]
    x, y, z = np.tensordot(rotation_matrix(*pose), rays, 1)
    cols = (np.arctan2(x, y) / (2 * np.pi) + 0.5) * width - 0.5
    return cols, (0.5 - np.arctan2(z, np.hypot(x, y)) / np.pi) * height - 0.5


def reference_rotate(pixels, pose, kernel):
    height, width = pixels.shape
    cols, rows = reference_positions(width, pose)
    result = np.zeros(pixels.shape)
    steps = np.arange(-1, 3)[:, None, None]
    near_cols = np.floor(cols).astype(int) + steps
    col_weights = kernel(np.abs(cols - near_cols))
    for row in np.floor(rows).astype(int) + steps:
        over = (row < 0) | (row >= height)
        folded = np.where(row < 0, -1 - row, np.where(over, 2 * height - 1 - row, row))
        values = pixels[folded, (near_cols + over * width // 2) % width]
        result += kernel(np.abs(rows - row)) * (col_weights * values).sum(0)
    return result


def tent(x):
    return np.maximum(1 - x, 0)


def keys(x, a=-0.75):
    return np.where(x < 1, ((a + 2) * x - (a + 3)) * x * x + 1, a * (((x - 5) * x + 8) * x - 4))


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize(("interpolation", "kernel"), [("linear", tent), ("cubic", keys)])
def test_noise_matches_a_float64_reference_at_the_seam_and_poles(pose, interpolation, kernel):
    pixels = noise(600, dtype=np.float32)
    expected = reference_rotate(pixels, pose, kernel).clip(0, 99)
    # Neighbours differ by up to 99, so this is a hundredth of a pixel.
    assert np.abs(panokit.rotate(pixels, *pose, interpolation) - expected).max() < 1


@given(angles, angles, angles, st.sampled_from([8, 50, 258, 580]))
def test_any_pose_and_size_matches_the_reference(yaw, pitch, roll, width):
    pixels, pose = noise(width, dtype=np.float32), (yaw, pitch + 0.001, roll)
    assert np.abs(panokit.rotate(pixels, *pose, "linear") - reference_rotate(pixels, pose, tent)).max() < 1


@pytest.fixture(scope="module")
def ramps():
    return np.meshgrid(np.arange(8192, dtype="f4"), np.arange(4096, dtype="f4"))


@pytest.mark.parametrize("pose", POSES[1:4])
def test_8k_samples_within_a_twentieth_of_a_pixel(ramps, pose):
    width = ramps[0].shape[1]
    found = [panokit.rotate(ramp, *pose, "linear") for ramp in ramps]
    near_a_source_pole = found[1].min(1) < 6
    rows = np.flatnonzero(near_a_source_pole | (np.arange(width // 2) % 45 == 0))
    cols, lines = reference_positions(width, pose, rows)
    # A ramp is no ruler where it jumps.
    inside = (cols > 0.1) & (cols < width - 1.1) & (lines > 0.01) & (lines < width // 2 - 1.01)
    assert np.abs(found[0][rows] - cols)[inside].max() < 0.05
    assert np.abs(found[1][rows] - lines)[inside].max() < 0.05


@pytest.mark.parametrize("fov", [1, 90, 179])
@pytest.mark.parametrize("width", [1001, MAX_WIDTH])
def test_tiles_of_any_view_and_source_are_as_exact(width, fov):
    def locate(cols, rows):
        rays = pinhole_rays(cols, rows, 767, 511, fov) @ rotation_matrix(170, 89.8, 20).T
        return panorama_positions(rays, width, width // 2)

    corners, steps = np.array([(0, 0), (256, 0), (256, 256), (512, 256)]), np.arange(256.0)
    for (left, top), tile in zip(corners, tile_maps(locate, width, corners, 256), strict=True):
        cols, rows = locate(left + steps, top + steps[:, None])
        across = tile.positions[0] - (cols - tile.bounds[2])
        assert np.abs((across + width / 2) % width - width / 2).max() < 0.05
        assert np.abs(tile.positions[1] - (rows - tile.bounds[0])).max() < 0.05


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("shift", [0, 1, -37, 300, 600])
def test_whole_pixel_yaws_are_exact_copies(interpolation, shift):
    pixels = noise(600, 3)
    turned = panokit.rotate(pixels, yaw=shift * 360 / 600, interpolation=interpolation)
    assert np.array_equal(turned, np.roll(pixels, -shift, 1))
    assert not np.shares_memory(turned, pixels)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,), (9,)])
@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i4", "f2", "f4", "f8"])
def test_every_dtype_and_channel_count_agrees(dtype, channels, interpolation):
    plane = noise(96, dtype=np.float32)
    pixels = np.broadcast_to(plane.reshape(48, 96, *[1] * len(channels)), (48, 96, *channels)).astype(dtype)
    turned = panokit.rotate(pixels, 20, 30, 40, interpolation)
    assert (turned.shape, turned.dtype) == (pixels.shape, pixels.dtype)
    expected = panokit.rotate(plane, 20, 30, 40, interpolation)[..., None]
    assert np.abs(np.atleast_3d(turned).clip(0, 99) - expected).max() < 3.5  # some paths use 32nds of a pixel


@pytest.mark.parametrize("shape", [(513, 1025), (513, 1026, 3), (2, 4, 3), (300, 604, 2)])
def test_ragged_sizes_fill_every_pixel(shape):
    assert (panokit.rotate(np.full(shape, 77, np.uint8), 5, 60, 5) == 77).all()


def test_views_of_other_arrays_work():
    pixels = noise(256, 3)[::2, ::-2, ::-1]
    assert np.array_equal(panokit.rotate(pixels, pitch=7), panokit.rotate(pixels.copy(), pitch=7))


def test_sky_never_leaks_into_the_floor():
    pixels = np.zeros((64, 128), np.uint8)
    pixels[:8] = 255
    assert panokit.rotate(pixels, pitch=0.7)[32:].max() == 0


def test_float_range_is_kept():
    depth = np.where(noise(128) > 50, 4000, 0.5).astype(np.float32)
    turned = panokit.rotate(depth, 5, 5, 5)
    assert (turned.min(), turned.max()) == (0.5, 4000)


def test_nearest_makes_no_new_labels():
    labels = noise(128, dtype=np.int64) * 2**53 + 1
    assert np.isin(panokit.rotate(labels, 5, 50, 5, "nearest"), labels).all()


def test_pinhole_view_looks_where_it_is_pointed():
    pixels = np.zeros((180, 360), np.uint8)
    pixels[58:62, 218:222] = 255  # 40° right, 30° up
    view = pinhole_view(pixels, rotation_matrix(40, 30), 60, (101, 61), "linear")
    rows, cols = np.nonzero(view > 127)
    assert (rows.mean(), cols.mean()) == pytest.approx((30, 50), abs=0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((30, 40, 3)),), "not a 360° panorama"),
        ((np.zeros((2, 32, 64, 3)),), r"\(H, W\)"),
        (("file.jpg",), "panokit.read"),
        ((noise(8), float("nan")), "finite"),
        ((noise(8), 0, 0, 0, "lanczos"), "interpolation"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(panokit.PanokitError, match=cause):
        panokit.rotate(*arguments)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_sun_keeps_its_light_and_gets_no_black_ring(dtype):
    sky = np.full((128, 256, 3), 0.5, dtype)
    sky[63:65, 127:129] = 50_000
    turned = turn(sky, rotation_matrix(0.6, 0.7, 0)).astype(float)
    assert turned.sum() == pytest.approx(sky.sum(dtype=float), rel=0.01)
    sky[0, 0] = 0
    assert turn(sky, rotation_matrix(0.6, 0.7, 0))[50:80].min() > 0.49


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("unknown", [np.nan, np.inf])
def test_unknown_depth_does_not_spread(interpolation, unknown):
    depth = np.full((64, 128), 7, np.float32)
    depth[20:30, 40:60] = unknown
    rotation = rotation_matrix(3, 10, 5)
    np.testing.assert_allclose(turn(depth, rotation, interpolation), turn(depth, rotation, "nearest"), 1e-5)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("width", [4, 6, 130, 512])
def test_small_pictures_match_the_reference_too(pose, width):
    pixels = noise(width, dtype=np.float32)
    assert np.abs(panokit.rotate(pixels, *pose, "linear") - reference_rotate(pixels, pose, tent)).max() < 0.5


def test_the_quick_arctangent_is_exact_on_the_axes_and_between():
    y, x = np.meshgrid(*[np.float32([-3, -1, -1e-9, 0, 1e-9, 0.4, 1, 50])] * 2)
    assert np.allclose(atan2(y, x), np.arctan2(y, x), rtol=0, atol=1e-6)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_quicker_pixel_formats_change_no_value(interpolation, dtype):
    random = np.random.default_rng(0)
    source = random.integers(0, np.iinfo(dtype).max, (64, 64, 3), dtype, endpoint=True)
    positions, result = random.uniform(0, 63, (2, 64, 64)).astype(np.float32), np.empty_like(source)
    Sampler(source, interpolation)(source, positions, result)
    kernel = getattr(cv2, f"INTER_{interpolation.upper()}")
    plain = cv2.remap(source, *positions, kernel, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(result.astype(int) - plain).max() <= (interpolation != "nearest")
