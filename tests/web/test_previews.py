import cv2
import numpy as np
import pytest
import simplejpeg

import panokit
from panokit.media import Metadata, Photo
from panokit.sphere.layout import Layout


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
