import cv2
import numpy as np
import pytest

import panokit
from panokit.style.lighting import Lighting, relight


@pytest.fixture(scope="module")
def day(panoramas):
    return panoramas["city"]


@pytest.fixture(scope="module")
def night(day):
    return panokit.restyle(day, "night")


def difference(first, second):
    return np.abs(first.astype(float) - second)


def test_night_is_dark_and_more_than_a_tone_curve(day, night):
    assert night.mean() < day.mean() / 2
    before, after = day[..., 1].ravel(), night[..., 1].ravel()
    best_curve = np.bincount(before, after) / np.maximum(np.bincount(before), 1)
    assert difference(best_curve[before], after).mean() > 4


def test_the_seam_is_nowhere_special(day, night):
    rolled_back = np.roll(panokit.restyle(np.roll(day, 512, 1)), 512, 1)
    assert difference(rolled_back, night).mean((0, 2)).max() < 0.5


def test_the_look_is_the_same_at_every_size(day, night):
    large = panokit.restyle(cv2.resize(day, (3000, 1500), interpolation=cv2.INTER_CUBIC))
    assert difference(cv2.resize(large, (1024, 512), interpolation=cv2.INTER_AREA), night).mean() < 2
    small, expected = (
        cv2.resize(pixels, (256, 128), interpolation=cv2.INTER_AREA) for pixels in (day, night)
    )
    assert difference(panokit.restyle(small), expected).mean() < 5


def test_a_seed_repeats_and_another_differs(day, night):
    other = panokit.restyle(day, seed=3)
    assert np.array_equal(other, panokit.restyle(day, seed=3))
    assert difference(other, night).mean() > 1


def test_strength_fades(day, night):
    assert np.array_equal(panokit.restyle(day, strength=0), day)
    assert difference(panokit.restyle(day, strength=0.5), day / 2 + night / 2).mean() < 1


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1), (np.float64, 1)])
def test_dtype_and_range_are_kept(day, night, dtype, white):
    result = panokit.restyle((day / 255 * white).astype(dtype))
    assert result.dtype == dtype and 0 <= result.min() <= result.max() <= white
    assert difference(result / white * 255, night).mean() < 1


def test_alpha_is_untouched_and_grey_stays_grey(day, night):
    alpha = day[::-1, :, 0]
    assert np.array_equal(panokit.restyle(np.dstack([day, alpha])), np.dstack([night, alpha]))
    grey = panokit.restyle(day[..., 1])
    assert grey.shape == day.shape[:2] and grey.mean() < day.mean() / 2


def test_fields_are_enlarged_bilinearly_around_the_seam():
    gain = np.random.default_rng(0).random((8, 16, 3), np.float32)
    result = relight(np.ones((50, 100, 3), np.float32), Lighting(gain, 0 * gain))
    expected = cv2.resize(np.tile(gain, (1, 3, 1)), (300, 50))[:, 100:200]
    assert np.abs(result - expected)[4:-4].max() < 1e-4


@pytest.mark.parametrize("options", [{"style": "noon"}, {"style": "leveller"}, {"strength": 2}, {"seed": -1}])
def test_bad_options_are_refused(day, options):
    with pytest.raises(panokit.PanokitError):
        panokit.restyle(day, **options)
