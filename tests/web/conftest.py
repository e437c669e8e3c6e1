import numpy as np
import pytest
from fastapi.testclient import TestClient

import panokit
from panokit.web.app import create_app
from panokit.web.folder import Folder
from panokit.web.review import Review, id_of

# By a picture's width, so that these tests don't depend on the network.
ESTIMATES = {128: panokit.Tilt(5, -3, 0.5), 130: panokit.Tilt(2, 1, 8), 132: panokit.Tilt(0.1, 0, 0.5)}


class Client(TestClient):
    def pictures(self):
        return {picture["name"]: picture for picture in self.get("/api/pictures").json()["pictures"]}

    def of(self, name, method="GET", part="", **options):
        return self.request(method, f"/api/pictures/{id_of(name)}{part}", **options)

    def accept(self, name, pitch, roll):
        return self.of(name, "PUT", "/tilt", json={"pitch": pitch, "roll": roll})

    def export(self, *names):
        state = self.post("/api/export", json={"ids": list(map(id_of, names)) or None}).json()
        while state["running"]:
            state = self.get("/api/export").json()
        return state


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("panokit.verbs.estimate_tilt", lambda photo, model: ESTIMATES[photo.pixels.shape[1]])
    for name, width in {"sure.jpg": 128, "day 2/unsure.png": 130, "level.jpg": 132}.items():
        pixels = np.random.default_rng(width).integers(0, 256, (width // 2, width, 3), np.uint8)
        panokit.write(tmp_path / "in" / name, pixels)
    return tmp_path / "in"


@pytest.fixture
def serve(folder):
    """Starts a server on the folder, in this process. Nothing is estimated unasked, except inside `with`."""

    def start(earlier=(), output=None, report=None, **options):
        review = Review(Folder(folder, output, report), earlier)
        return Client(create_app(review, **options), base_url="http://localhost:8360")

    return start
