from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from panokit.scenes import SCENE_KINDS, render_scene
from panokit.scenes.backdrops import cut_patches
from panokit.scenes.materials import BLACK
from panokit.scenes.renderer import render
from panokit.scenes.scene import BUILDING, Dice, Place, Scene, around
from panokit.scenes.surveys import survey_scene

TEXTURES = [np.random.default_rng(0).integers(0, 256, (192, 384, 3), dtype=np.uint8)]


@pytest.mark.parametrize("kind", SCENE_KINDS)
def test_a_seed_decides_the_picture_even_on_threads(kind: str) -> None:
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(lambda seed: render_scene(kind, seed, 96, TEXTURES), [1, 1, 2])
    assert first.shape == (48, 96, 3)
    assert first.dtype == np.uint8
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("kind", SCENE_KINDS)
def test_every_width_shows_the_same_scene(kind: str) -> None:
    small, large = (render_scene(kind, 3, width, []) for width in (192, 384))
    shrunk = cv2.resize(large, (192, 96), interpolation=cv2.INTER_AREA)
    assert np.abs(shrunk.astype(float) - small).mean() < 3


def test_a_post_is_vertical_and_eye_level_is_the_middle_row() -> None:
    scene = Scene(Dice(0), camera=(0.0, 0.0, 1.5))
    Place(scene, 2.0, 0.0, 0.4).add(around(0.3), around(0.3), (-50, 1.5), BLACK)
    pixels = render(scene, cut_patches(scene.dice, []), 256)[..., 1]
    post = pixels < pixels.max() / 2
    assert not post[:64].any()
    assert post[64].any()
    assert (post[64:110] == post[64]).all()


def test_an_unknown_kind_is_refused() -> None:
    with pytest.raises(ValueError, match="empty-room"):
        render_scene("forest", 0, 64, [])


@pytest.mark.parametrize("kind", ["street", "landscape"])
def test_a_survey_agrees_with_itself(kind):
    survey = survey_scene(kind, 2, 256)
    assert survey.sky[90:].max() == 0 and survey.sky[:64].any()
    assert survey.distance[-1].max() < 5 < np.median(survey.distance[63])
    assert survey.window.any() == (kind == "street")
    assert (survey.surface[survey.window > 0.9] == BUILDING).all()
