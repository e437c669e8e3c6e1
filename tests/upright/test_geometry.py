import numpy as np
import pytest

from panokit.sphere.projections import panorama_directions, panorama_positions
from panokit.sphere.rotations import angle_between, rotation_matrix, unit
from panokit.upright.fields import up_from_field
from panokit.upright.lines import Lines
from panokit.upright.vanishing import main_axes, refine_up

POSE = rotation_matrix(25, 14, -33)


def lines_along(axes, count, clutter):
    rng = np.random.default_rng(0)
    middles = unit(rng.normal(size=(count + clutter, 3)))
    targets = np.vstack([np.resize(axes, (count, 3)), rng.normal(size=(clutter, 3))])
    return Lines(unit(np.cross(middles, targets)), middles, rng.uniform(5, 30, len(middles)), 0.35)


@pytest.mark.parametrize("axes", [POSE[2:], POSE[:2], POSE], ids=["plumb", "level", "both"])
def test_lines_correct_a_guess_despite_clutter(axes):
    guess = unit(POSE[2] + [0.01, -0.015, 0])
    fit = refine_up(lines_along(axes, 150, 150), guess, 2)
    assert angle_between(fit.up, POSE[2]) < 0.15 and fit.error < 0.6


def test_without_lines_the_guess_stands():
    fit = refine_up(lines_along(POSE, 0, 0), POSE[2], 2)
    assert angle_between(fit.up, POSE[2]) < 1e-6 and fit.error == pytest.approx(2)


def test_a_rooms_axes_are_found():
    axes = main_axes(lines_along(POSE, 150, 100))
    assert np.abs(axes @ POSE.T).max(0) == pytest.approx(1, abs=1e-3)


def test_a_rotation_is_fitted_to_either_kind_of_field():
    sources = panorama_directions(128, 64) @ POSE
    grid = np.stack(panorama_positions(sources, 2, 2)) - 0.5
    grid[0, np.abs(grid[0]) > 0.9] = 0  # as a decoder smears the seam
    for field in (grid, sources.transpose(2, 0, 1)):
        assert angle_between(up_from_field(field)[0], POSE[2]) < 0.01
