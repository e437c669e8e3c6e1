import cv2
import numpy as np
import pytest

from panokit.sphere.resample import turn
from panokit.sphere.rotations import ZENITH, angle_between, rotation_matrix, unit
from panokit.steady.carrying import carried
from panokit.steady.fusion import Sightings, fuse
from panokit.steady.heading import headings
from panokit.steady.horizon import Horizon
from panokit.steady.lights import SteadyLighting
from panokit.steady.motion import fit_motion
from panokit.steady.mount import lean
from panokit.style.lighting import Lighting
from panokit.upright.tilt import Tilt


@pytest.fixture(scope="module")
def greys(panoramas):
    return {
        name: cv2.resize(pixels[..., 1], (480, 240), interpolation=cv2.INTER_AREA)
        for name, pixels in panoramas.items()
    }


def watched(views, poses, estimate=lambda index, up: Tilt.from_up(up, 1)):
    horizon = Horizon()
    for index, (view, pose) in enumerate(zip(views, poses, strict=True)):
        horizon.add(view, index / 10, lambda index=index, pose=pose: estimate(index, pose[2]))
    return horizon


def misses(track, poses):
    return np.array([angle_between(track.rotation(index)[2], pose[2]) for index, pose in enumerate(poses)])


def test_travel_is_not_taken_for_rotation():
    random = np.random.default_rng(0)
    places = random.uniform((-8, -8, -1.5), (8, 8, 0), (300, 3))  # all of them below the camera
    rotation = rotation_matrix(10, 5, -8)
    after = unit((places - (0.1, 0.3, 0)) @ rotation + random.normal(0, 1e-3, places.shape))
    after[:40] = unit(after[:40] + random.normal(0, 0.03, (40, 3)))
    motion = fit_motion(unit(places), after, rotation_matrix(11, 4, -8), 0.2)
    assert angle_between(motion.rotation, rotation).max() < 0.03


def test_jolts_cuts_and_black_frames(greys):
    random = np.random.default_rng(0)
    poses = [rotation_matrix(*random.uniform(-20, 20, 3)) for _ in range(14)]
    views = [turn(greys["city" if index < 8 else "room"], pose) for index, pose in enumerate(poses)]
    views[4] = np.zeros_like(views[4])
    views[5] = views[5] // 2
    track = watched(views, poses).track()
    assert track.sure
    assert track.shots.tolist() == [0] * 8 + [1] * 6
    assert np.delete(misses(track, poses), 4).max() < 0.1


def test_a_rig_in_the_picture_doesn_t_hold_the_horizon(greys):
    poses = [rotation_matrix(0, 0.15 * index, 0.1 * index) for index in range(16)]
    views = [np.vstack([turn(greys["city"], pose)[:135], greys["forest"][135:]]) for pose in poses]
    track = watched(views, poses, lambda index, up: Tilt.from_up(up, 30 if index else 0.5)).track(force=True)
    assert misses(track, poses).max() < 0.2


def test_a_doubtful_shot_is_steadied_and_not_levelled(greys):
    poses = [rotation_matrix(0, 3 * (-1) ** index, 2) for index in range(6)]
    horizon = watched(
        [turn(greys["forest"], pose) for pose in poses], poses, lambda index, up: Tilt(9, 9, 40)
    )
    track = horizon.track()
    assert not track.sure
    assert misses(track, poses) == pytest.approx(2, abs=0.4)
    assert horizon.track(force=True).sure


def test_a_still_camera_in_doubt_is_left_alone(greys):
    track = watched([greys["forest"]] * 6, [np.eye(3)] * 6, lambda index, up: Tilt(3, 2, 6)).track()
    assert (track.sure, track.moves) == (False, False)


@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, 1, -1), (-1, -1, -1)])
def test_the_way_the_camera_is_held_decides_between_floor_and_ceiling(greys, signs):
    poses = [rotation_matrix(0, 15 + 12 * np.sin(index), 8 * np.cos(index)) for index in range(10)]
    signs = iter(signs)
    views = [turn(greys["room"], pose) for pose in poses]
    track = watched(views, poses, lambda index, up: Tilt.from_up(next(signs) * up, 180)).track()
    assert not track.sure
    assert misses(track, poses).max() < 0.3


def test_a_doubtful_shot_takes_the_mount_of_the_one_before(greys):
    poses = [rotation_matrix(0, 10 + (-1) ** index, 0) for index in range(12)]
    views = [turn(greys["city" if index < 6 else "forest"], pose) for index, pose in enumerate(poses)]
    horizon = watched(views, poses, lambda index, up: Tilt.from_up(up, 1) if index < 6 else Tilt(0, 9, 40))
    assert misses(horizon.track(), poses).max() < 0.15


def test_flips_and_doubtful_stretches_lean_on_their_neighbours():
    ups, uncertainties = unit(ZENITH + np.random.default_rng(0).normal(0, 0.006, (40, 3))), np.ones(40)
    ups[:5], ups[30] = -ZENITH, (1, 0, 0)
    ups[15:25], uncertainties[15:25] = Tilt(9, 0).up, 10
    fused, doubt = fuse(Sightings(ups, uncertainties, np.arange(40) * 30, np.arange(1200) * 1e-4))
    assert angle_between(fused, ZENITH).max() < 0.5
    assert doubt.max() < 2


def test_a_dissolve_that_the_tracker_slid_through_is_found():
    ups = np.repeat([ZENITH, Tilt(15, 0).up], 8, 0)
    fused, _ = fuse(Sightings(ups, np.ones(16), np.arange(16), np.arange(16) * 1e-3))
    assert angle_between(fused, ups).max() < 0.2


def test_photos_share_a_mount_and_keep_a_clear_lean():
    ups, uncertainties = np.tile(Tilt(8, -3).up, (20, 1)), np.ones(20)
    ups[3], uncertainties[3] = Tilt(-20, 10).up, 30
    ups[7] = -ups[7]
    ups[12], uncertainties[12] = Tilt(8, 9).up, 0.7
    leant = np.array([lean(ups, uncertainties, index)[0] for index in range(20)])
    assert angle_between(np.delete(leant, 12, 0), Tilt(8, -3).up).max() < 0.2
    assert angle_between(leant[12], ups[12]) < 0.2


def test_heading_is_kept_or_smoothed_and_never_whips():
    times = np.arange(120) / 30
    faced = 170 + 8 * np.sin(12 * times) + 5 * times
    turns, level = np.array([rotation_matrix(yaw) for yaw in faced]), np.zeros(120)
    assert not headings(turns, level, times, 0).any()
    assert np.abs(np.diff(faced + headings(turns, level, times, 1))).max() < 0.25
    tilts = [
        Tilt.from_up(rotation_matrix(0, pitch, 1)[2] + (0.01, 0, 0)) for pitch in np.linspace(40, 130, 120)
    ]
    turns = np.array(
        [
            rotation_matrix(0, pitch) @ t.rotation.T
            for pitch, t in zip(np.linspace(40, 130, 120), tilts, strict=True)
        ]
    )
    yaws = headings(turns, np.array([tilt.pitch for tilt in tilts]), times, 0)
    fronts = np.array([(each @ rotation_matrix(yaw))[:, 1] for each, yaw in zip(turns, yaws, strict=True)])
    assert angle_between(fronts[1:], fronts[:-1]).max() < 5


def test_lighting_follows_the_scene_and_doesn_t_flicker(greys):
    steady, brightness, strays = SteadyLighting(), [], []
    answers = iter([0.4, 0.6] * 9)
    for index in range(16):
        grey = turn(greys["city"], rotation_matrix(4 * index, 2 * index))
        shape = cv2.blur(grey, (15, 15)).astype(np.float32)[..., None].repeat(3, 2) / 255
        assert steady.advance(grey, index / 20) == (index == 0)
        (lighting,) = steady.at(
            [grey], lambda eye, shape=shape: Lighting(np.full_like(shape, next(answers)), shape)
        )
        brightness.append(lighting.gain.mean())
        strays.append(np.abs(lighting.light - shape).mean())
    assert 0 < np.abs(np.diff(brightness)).max() < 0.02
    assert max(strays) < 0.02
    assert steady.advance(greys["room"], 1)


def test_sky_that_a_near_pole_hid_gets_the_sky_s_lighting():
    def scene(column):
        picture = np.full((240, 480, 3), (0.4, 0.6, 0.9), np.float32)
        picture[40:200, column : column + 4] = 0.58  # as bright as the sky, so flow can't follow it
        return picture

    gain = (scene(100)[..., 2:] < 0.7).repeat(3, 2).astype(np.float32)
    (moved, _), novelty = carried(np.stack([gain, gain]), scene(100), scene(108), np.eye(3))
    assert moved[40:200, 100:104].mean() < 0.01
    assert moved[45:195, 108:112].mean() > 0.7
    assert not novelty[:, 200:].any()
