import math

import numpy as np
import pytest

from panokit.scenes import render_scene
from panokit.scenes.landscape.drawing import bare_land
from panokit.scenes.landscape.raster import KIND, LAND, ROD, SKY, WATER, draw_copies
from panokit.scenes.landscape.terrain import NO_WATER, random_terrain
from panokit.scenes.scene import Dice

NOON = (0.0, 0.0, 1.0)
PLAIN = random_terrain(Dice(0), watery=False)._replace(
    gradient=(0.0, 0.0), slope_reach=1e9, valley=0.0, roughness=0.0, hill_steepness=0.0, water_level=NO_WATER
)


def test_a_slope_tilts_the_skyline_by_its_angle() -> None:
    slope = PLAIN._replace(gradient=(math.tan(math.radians(10)), 0.0))
    sky_rows = (bare_land(slope, NOON, 1.5, 360).surfaces[..., KIND] == SKY).sum(axis=0)
    assert (sky_rows.min(), sky_rows.max()) == (80, 100)


def test_the_sea_ends_at_the_middle_row_beside_sloping_land() -> None:
    coast = PLAIN._replace(gradient=(0.1, 0.0), water_level=-1.0, shores=(5.0, 1e6))
    seawards = bare_land(coast, NOON, 1.5, 360).surfaces[:, 150:210, KIND]
    assert (seawards[:90] == SKY).all()
    assert (seawards[90:95] == WATER).all()
    assert (seawards[-1] == LAND).all()


@pytest.mark.parametrize("y", [3.0, -3.0], ids=["ahead", "on the seam"])
def test_a_trunk_on_a_slope_is_vertical(y: float) -> None:
    canvas = bare_land(PLAIN._replace(gradient=(0.2, 0.0)), NOON, 1.5, 360)
    trunk = np.array([[0, 0, 0, 0, 0, 4, 0.2, 1, 1, 1]], float)
    draw_copies(canvas, trunk, np.array([[0, y, -1.5, 1, 0, 1, 0, 0, 1]], float))
    drawn = canvas.surfaces[60:110, :, KIND] == ROD
    assert (drawn.sum(axis=1) >= 6).all()
    assert np.array_equal(drawn, drawn[:, ::-1])


def test_the_sky_is_usually_but_not_always_brighter_than_the_ground(monkeypatch) -> None:
    monkeypatch.setattr("panokit.scenes.landscape.drawing.DRAWING_WIDTH", 128)
    pictures = [render_scene("landscape", seed, 64) for seed in range(20)]
    assert 10 < sum(picture[:12].mean() > picture[20:].mean() for picture in pictures) < 20
