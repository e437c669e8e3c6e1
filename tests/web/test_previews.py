import struct

import cv2
import numpy as np
import pytest
import simplejpeg

import panokit
from panokit.media import Metadata, Photo
from panokit.sphere.layout import Layout
from panokit.web import previews
from panokit.web.folder import Folder


@pytest.fixture
def city(panoramas):
    return cv2.resize(panoramas["city"], (512, 256), interpolation=cv2.INTER_AREA)


def shown(client, name, **view):
    return simplejpeg.decode_jpeg(client.of(name, part="/preview", params=view).content).astype(float)


@pytest.mark.parametrize("kind", ["deep", "grey", "alpha", "stereo"])
def test_any_kind_of_picture_is_one_rgb_sphere(folder, serve, city, kind):
    grey, opaque = city[..., 1], np.full((256, 512), 255, np.uint8)
    photo = {
        "deep": city.astype(np.uint16) * 257,
        "grey": grey,
        "alpha": np.dstack([grey, opaque]),
        "stereo": Photo(np.vstack([city, city]), Metadata().placed(Layout.whole(512, 512, 2))),
    }[kind]
    panokit.write(folder / "a.png", photo)
    expected = grey[..., None] if kind in ("grey", "alpha") else city
    assert np.abs(shown(serve(), "a.png") - expected).mean() < 3


def test_a_partial_sphere_lies_in_its_place(folder, serve, city):
    layout = Layout(512, 256, 320, 128, 64, 32)
    panokit.write(folder / "a.jpg", Photo(city[32:160, 64:384], Metadata().placed(layout)))
    expected = np.zeros_like(city)
    expected[32:160, 64:384] = city[32:160, 64:384]
    assert np.abs(shown(serve(), "a.jpg") - expected).mean() < 2
    assert (
        np.abs(shown(serve(), "a.jpg", width=128) - cv2.resize(expected, (128, 64), interpolation=3)).mean()
        < 4
    )


def test_a_styled_preview_looks_like_the_export(folder, serve, city):
    panokit.write(folder / "a.png", city)
    client, look = serve(), {"style": "night", "seed": 2, "strength": 0.8}
    client.accept("a.png", 10, -20)
    client.put("/api/look", json={"look": look})
    client.export("a.png")
    exported = panokit.read(folder / "panokit-export/a.png").pixels
    assert np.abs(shown(client, "a.png", pitch=10, roll=-20, **look) - exported).mean() < 3


def write_with_thumbnail(path, pixels, thumbnail):
    main = struct.pack(
        "<IHHHIII", 8, 1, 0x112, 3, 1, 1, 26
    )  # an orientation, and where the next directory is
    pointer = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    exif = b"Exif\0\0II*\0" + main + pointer + thumbnail
    jpeg = simplejpeg.encode_jpeg(pixels, 95)
    path.write_bytes(jpeg[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + jpeg[2:])


@pytest.mark.parametrize("kind", ["plain", "with bars", "squeezed", "damaged"])
def test_a_draft_is_the_cameras_thumbnail_if_that_is_a_sphere(folder, serve, city, kind):
    thumbnail = np.full((80 if kind == "plain" else 120, 160, 3), 200, np.uint8)
    if kind == "with bars":
        thumbnail[:20] = thumbnail[-20:] = 0
    jpeg = simplejpeg.encode_jpeg(thumbnail, 95)
    write_with_thumbnail(folder / "a.jpg", city, jpeg[:300] if kind == "damaged" else jpeg)
    client, true = serve(), cv2.resize(city, (192, 96), interpolation=cv2.INTER_AREA)
    expected = np.full((80, 160, 3), 200) if kind in ("plain", "with bars") else true
    assert np.abs(shown(client, "a.jpg", width=192, draft=True) - expected).mean() < 4
    assert np.abs(shown(client, "a.jpg", width=192) - true).mean() < 4


def test_the_first_screen_is_decoded_once(folder, serve, monkeypatch):
    decoded, sphere = [], previews._sphere
    monkeypatch.setattr(previews, "_sphere", lambda path, width: decoded.append(path) or sphere(path, width))
    client = serve()
    names = list(client.pictures())
    with previews.preparing(Folder(folder), names):
        shown(client, names[0], width=2048)
        for name in names:
            shown(client, name, width=192)
            shown(client, name, width=384, pitch=3)
    assert sorted(decoded) == sorted(folder / name for name in names)
