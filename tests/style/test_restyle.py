from dataclasses import replace

import cv2
import numpy as np
import pytest

import panokit
from panokit.models.model import load_model
from panokit.style.lighting import Lighting, find_lighting, relight
from panokit.style.rain import draw_streaks

STYLES = ["night", "night-traffic", "twilight", "rain", "fog"]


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


@pytest.fixture(scope="module")
def sunny(day):
    return cv2.circle(day.copy(), (600, 50), 9, (255, 255, 255), -1)


@pytest.fixture(scope="module", params=STYLES)
def styled(request, sunny):
    """Restyles without streaks, and its result for the sunny picture."""

    def restyle(pixels):
        lighting = find_lighting(pixels, load_model(request.param, "style"), 1)
        return relight(pixels, replace(lighting, streaks=0))

    return restyle, restyle(sunny)


def test_the_seam_is_nowhere_special(sunny, styled):
    restyle, result = styled
    rolled_back = np.roll(restyle(np.roll(sunny, 512, 1)), 512, 1)
    assert difference(rolled_back, result).mean((0, 2)).max() < 0.5


def test_the_sun_is_gone(styled):
    grey = styled[1].mean(2)
    assert abs(np.median(grey[46:54, 596:604]) - np.median(grey[46:54, 620:640])) < 8


def test_a_forest_has_no_lights(panoramas):
    assert np.quantile(panokit.restyle(panoramas["forest"], "night-traffic"), 0.9999) < 160


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("style", ["night", "rain"])
def test_a_blank_picture_gives_a_picture(style, level):
    assert panokit.restyle(np.full((64, 128, 3), level, np.uint8), style).max() > 0


def test_a_town_has_lights(night):
    assert np.mean(night[..., 0] > 180) > 1e-3


def test_fog_thickens_with_distance(day):
    gain = find_lighting(day, load_model("fog", "style"), 0).gain.mean((1, 2))
    assert gain[258] < 0.7 * gain[290] < gain[400]


def test_a_photo_sets_the_look(day):
    photo = day[150:350, 100:400] // 3
    warm, cold = (
        panokit.restyle(day, like=(photo * tint).astype(np.uint8)) for tint in ([1, 0.8, 0.6], [0.6, 0.8, 1])
    )
    assert (warm[..., 0].mean() - warm[..., 2].mean()) - (cold[..., 0].mean() - cold[..., 2].mean()) > 10
    assert panokit.restyle(day, like=photo // 3).mean() < 0.8 * panokit.restyle(day, like=photo).mean()


def test_streaks_cross_the_seam_and_add_the_same_light_at_every_size():
    small, large = (draw_streaks(width, width // 2, 0).astype(float) for width in (1024, 4096))
    assert large.mean() == pytest.approx(small.mean(), rel=0.25)
    # Streaks that ended at the seam, or kept clear of it, would thin the rain there.
    columns = sum(draw_streaks(2048, 1024, 0, moment).mean(0) for moment in range(8))
    assert np.roll(columns, 2)[:4].mean() == pytest.approx(columns.mean(), rel=0.15)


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
    assert difference(other, night).mean() > 3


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


def test_a_panorama_in_the_style_asks_for_the_same_sky(day, night):
    assert difference(panokit.restyle(day, like=night)[:100], night[:100]).mean() < 6
