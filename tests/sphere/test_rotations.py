import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import panokit
from panokit.sphere.rotations import levelling_rotation, rotation_angles, rotation_matrix, tilt_angles

turns, pitches = st.floats(-179, 179), st.floats(-89, 89)


def test_signs_are_gpanos():
    forward, right = np.array([0, 1, 0]), np.array([1, 0, 0])
    assert rotation_matrix(yaw=90) @ forward == pytest.approx([1, 0, 0])
    assert rotation_matrix(pitch=90) @ forward == pytest.approx([0, 0, 1])
    assert rotation_matrix(roll=90) @ right == pytest.approx([0, 0, -1])


@given(turns, pitches, turns)
def test_angles_come_back(yaw, pitch, roll):
    assert rotation_angles(rotation_matrix(yaw, pitch, roll)) == pytest.approx((yaw, pitch, roll), abs=1e-6)


@given(pitches, turns)
def test_up_vector_follows_the_stated_formula(pitch, roll):
    p, r = np.radians([pitch, roll])
    up = np.array([-np.sin(r) * np.cos(p), np.sin(p), np.cos(r) * np.cos(p)])
    assert panokit.Tilt(pitch, roll).up == pytest.approx(up)
    assert tilt_angles(up) == pytest.approx((pitch, roll), abs=1e-6)


@given(pitches, turns)
def test_levelling_keeps_the_heading_of_the_centre(pitch, roll):
    up = panokit.Tilt(pitch, roll).up
    rotation = levelling_rotation(up)
    assert rotation @ [0, 0, 1] == pytest.approx(up)
    x, y, _ = rotation.T @ [0, 1, 0]
    assert x == pytest.approx(0, abs=1e-9) and y > 0
