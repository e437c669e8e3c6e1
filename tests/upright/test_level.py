import numpy as np
import pytest

import panokit
from panokit.sphere.rotations import angle_between


@pytest.mark.parametrize("name", ["city", "room"])
@pytest.mark.parametrize(("pitch", "roll"), [(3, -2), (-18, 12), (55, 70), (10, -121), (4, 178)])
def test_tilt_is_found_all_over_the_sphere(panoramas, name, pitch, roll):
    tilt = panokit.estimate_tilt(panokit.rotate(panoramas[name], 40, pitch, roll))
    assert angle_between(tilt.up, panokit.Tilt(pitch, roll).up) < 1
    assert tilt.sure


def test_a_forest_is_improved(panoramas):
    tilt = panokit.estimate_tilt(panokit.rotate(panoramas["forest"], 0, 20, -15))
    assert angle_between(tilt.up, panokit.Tilt(20, -15).up) < 4


def test_level_undoes_rotate(panoramas):
    city = panoramas["city"]
    restored = panokit.level(panokit.rotate(city, pitch=20, roll=-35), panokit.Tilt(20, -35))
    assert np.abs(restored.astype(int) - city).mean() < 2


def test_levelling_twice_does_nothing_more(panoramas):
    once = panokit.level(panokit.rotate(panoramas["room"], pitch=9, roll=6))
    assert np.array_equal(panokit.level(once), once)


@pytest.mark.parametrize("spread", [1, 60, 256])
def test_a_picture_of_nothing_is_left_alone(spread):
    pixels = (128 + np.random.default_rng(0).integers(spread, size=(256, 512, 3))).astype(np.uint8)
    with pytest.warns(panokit.UnsureTiltWarning):
        assert np.array_equal(panokit.level(pixels), pixels)


def test_depth_and_channels_do_not_change_the_answer(panoramas):
    tilted = panokit.rotate(panoramas["room"], pitch=12)
    for pixels in (
        tilted * np.uint16(257),
        tilted / 255,
        tilted[..., 1],
        np.dstack([tilted, tilted[..., 0]]),
    ):
        assert angle_between(panokit.estimate_tilt(pixels).up, panokit.Tilt(12, 0).up) < 1


def test_floats_in_other_units_are_refused(panoramas):
    with pytest.raises(panokit.PanokitError, match="divide by 255"):
        panokit.estimate_tilt(panoramas["room"].astype(np.float32))


def test_a_photo_comes_back_with_a_zero_pose(panoramas):
    photo = panokit.Photo(panokit.rotate(panoramas["city"], pitch=15))
    level = panokit.level(panokit.Photo(photo.pixels, photo.metadata.posed(15, 0)))
    assert isinstance(level, panokit.Photo) and level.metadata.pose == (0, 0)


@pytest.mark.parametrize(
    ("pitch", "uncertainty", "sure"), [(0.5, 1, True), (3, 4, False), (20, 4, True), (89, 40, False)]
)
def test_doubt_is_weighed_against_the_tilt(pitch, uncertainty, sure):
    assert panokit.Tilt(pitch, 0, uncertainty).sure is sure
