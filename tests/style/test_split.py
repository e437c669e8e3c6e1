import cv2
import numpy as np

from panokit.sphere.pixels import small_copy
from panokit.style.lighting import Lighting, relight
from panokit.style.split import split_picture


def test_gain_and_light_make_the_result_again_at_any_heading():
    source, result = np.random.default_rng(0).random((2, 8, 16, 3), np.float32)
    source[:3] = 0
    gain, light = split_picture(source, result)
    assert np.allclose(source * gain + light, result, atol=1e-6) and 0 <= gain.min() <= gain.max() <= 2
    assert np.allclose(split_picture(np.roll(source, 5, 1), np.roll(result, 5, 1))[0], np.roll(gain, 5, 1))


def test_detail_that_the_network_never_saw_is_dimmed_and_kept(panoramas):
    day = panoramas["city"]
    small = small_copy(day, 128)
    night = relight(day, Lighting(*split_picture(small, small / 4)))
    assert cv2.absdiff(night, cv2.convertScaleAbs(day, alpha=0.25)).mean() < 0.5
