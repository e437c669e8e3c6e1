"""One scene gives one tilt and one night, however its file spells the colours."""

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image

import panokit
from panokit import Photo
from panokit.media import Metadata, read, sphere_of, write
from panokit.media.spheres import recoloured
from panokit.sphere.rotations import angle_between

from .builders import chunk, saved
from .samples import exr, linear, radiance, tiff
from .test_shapes import part_of, two_eyes

TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]], np.float32)
ADOBE, SRGB = imagecodecs.cms_profile("adobergb"), imagecodecs.cms_profile("srgb")


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def png16(values, tag):
    data = cv2.imencode(".png", np.rint(values[..., ::-1] * 65535).astype(np.uint16))[1].tobytes()
    return data[:33] + tag + data[33:]


def adobe(pixels):
    return imagecodecs.cms_transform(pixels, SRGB, ADOBE, colorspace="rgb", outcolorspace="rgb")


SPELLINGS = {
    "exr": lambda day: exr({"RGB": linear(day).astype(np.float16)}),
    "hdr": lambda day: radiance(linear(day)),
    "wide exr": lambda day: exr(
        {"RGB": linear(day) @ TO_2020.T},
        chromaticities=(0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329),
    ),
    "adobe png": lambda day: saved(adobe(day), "PNG", icc_profile=ADOBE),
    "adobe tiff": lambda day: tiff(adobe(day * np.uint16(257)), iccprofile=ADOBE),
    "linear png": lambda day: png16(linear(day), chunk(b"gAMA", (100_000).to_bytes(4))),
    "2020 png": lambda day: png16(
        (linear(day) @ TO_2020.T).clip(0, 1) ** (1 / 2.2), chunk(b"cICP", b"\x09\4\0\1")
    ),
    "float tiff": lambda day: tiff(day / np.float32(255)),
}


@pytest.fixture(scope="module")
def day(panoramas):
    return cv2.resize(panoramas["city"], (256, 128), interpolation=cv2.INTER_AREA)


def shown(photo):
    sphere = sphere_of(photo)[0]
    return sphere * (255.0 if sphere.dtype.kind == "f" else 255 / np.iinfo(sphere.dtype).max)


def dusk(sphere):
    return (sphere * np.array([0.4, 0.5, 0.7])).astype(sphere.dtype)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_models_see_srgb_and_results_return_to_the_files_space(stored, tmp_path, day, spelling):
    photo = read(stored(SPELLINGS[spelling](day)))
    assert np.abs(shown(photo) - day).mean() < 0.7
    result = recoloured(photo, dusk)
    assert result.pixels.dtype == photo.pixels.dtype and result.metadata.icc == photo.metadata.icc
    np.testing.assert_allclose(recoloured(photo, np.copy).pixels, photo.pixels, 1e-3, 1e-6)
    for suffix in (".png", ".webp"):
        write(tmp_path / f"out{suffix}", result)
        assert np.abs(shown(read(tmp_path / f"out{suffix}")) - dusk(day)).mean() < 1.5


@pytest.mark.parametrize("units", [1e-3, 5000])
def test_hdr_in_any_units_is_levelled_and_restyled(stored, tmp_path, panoramas, units):
    light = linear(panoramas["city"])
    light[100:103, 500:503] = 20_000
    photo = panokit.rotate(read(stored(exr({"RGB": light * np.float32(units)}))), pitch=14, roll=-9)
    assert angle_between(panokit.estimate_tilt(photo).up, panokit.Tilt(14, -9).up) < 1.5
    night = recoloured(photo, dusk)
    assert night.pixels.max() / units < 5  # the sun has set
    assert 0.1 < np.median(night.pixels / (photo.pixels + 1e-9)) < 0.35
    write(tmp_path / "night.jpg", night)
    assert 0.35 < read(tmp_path / "night.jpg").pixels.mean() / shown(photo).mean() < 0.7


def test_an_array_that_passes_white_is_linear(day):
    light = linear(day)
    light[10, 10] = 500
    assert np.abs(shown(Photo(light)) - day).mean() < 4


def test_pq_keeps_its_codes_or_becomes_light(stored, tmp_path, day):
    light = linear(day) * 4
    values = np.rint(pq(light @ TO_2020.T) * 1023).astype(np.uint16)
    photo = read(
        stored(imagecodecs.avif_encode(values, 100, speed=10, bitspersample=10, primaries=9, transfer=16))
    )
    for suffix in (".avif", ".png", ".tif"):
        assert write(tmp_path / f"a{suffix}", photo) == ()
        write(tmp_path / "b.exr", read(tmp_path / f"a{suffix}"))
        np.testing.assert_allclose(read(tmp_path / "b.exr").pixels, light, 0.02, 0.02)
    assert np.array_equal(imagecodecs.avif_decode((tmp_path / "a.avif").read_bytes()), values)


def test_colours_outside_srgb_survive(day):
    photo = Photo(np.broadcast_to(np.array([0, 255, 0], np.uint8), day.shape), Metadata(icc=ADOBE))
    darker = recoloured(photo, lambda sphere: sphere // 2).pixels[0, 0]
    assert darker[1] in range(120, 135) and darker[0] < 12


def test_an_unusable_profile_is_taken_for_srgb(day):
    assert np.array_equal(sphere_of(Photo(day, Metadata(icc=ADOBE[:200])))[0], day)


def test_cmyk_with_an_unusable_profile_is_still_a_picture(stored, day):
    data = saved(Image.fromarray(day).convert("CMYK"), quality=98, icc_profile=ADOBE[:16] + b"CMYK")
    assert np.abs(read(stored(data)).pixels.astype(int) - day).mean() < 2


@pytest.mark.parametrize("box", [(0, 140, 1024, 220), (250, 120, 520, 260)])
def test_the_empty_part_of_a_sphere_does_not_mislead(panoramas, box):
    part = part_of(panokit.rotate(panoramas["city"], pitch=8, roll=-6), *box)
    assert angle_between(panokit.estimate_tilt(part).up, panokit.Tilt(8, -6).up) < 1.5
    assert panokit.estimate_tilt(panokit.level(part, panokit.Tilt(8, -6))).angle < 1.5


def test_a_part_is_never_surely_upside_down(day, monkeypatch):
    monkeypatch.setattr("panokit.verbs.find_tilt", lambda *_: panokit.Tilt(0, 178, 1))
    assert panokit.estimate_tilt(day).sure and not panokit.estimate_tilt(part_of(day, 0, 44, 256, 40)).sure


def test_restyling_leaves_empty_corners_empty(day):
    part = panokit.rotate(part_of(day, 60, 30, 120, 60), roll=15)
    result = recoloured(part, lambda sphere: np.full_like(sphere, 99))
    assert result.layout == part.layout and np.mean(result.pixels.any(2) != part.pixels.any(2)) < 0.005


def test_both_eyes_get_one_tilt_and_one_look(panoramas, day):
    pair = panokit.rotate(two_eyes(panoramas["city"]), pitch=12)
    assert angle_between(panokit.estimate_tilt(pair).up, panokit.Tilt(12, 0).up) < 1
    moods = iter([0.3, 0.6])
    left, right = np.split(
        recoloured(Photo(two_eyes(day)), lambda eye: np.uint8(eye * next(moods))).pixels, 2
    )
    assert np.abs(np.roll(left, 1, 1).astype(int) - right).mean() < 2.5
