import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import panokit
from panokit.sphere.projections import panorama_directions, panorama_positions
from panokit.sphere.rotations import angle_between, rotation_matrix

example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "applications.py")))
WIDTH, HEIGHT = example.WIDTH, example.HEIGHT
PERFECT = [0, 0, 0, 0, 1, 1, 1]
DEPTH = np.linspace(1, 9, 200).reshape(10, 20)


def detection(label: str, left: int, size: int = 60) -> object:
    return example.Detection.from_box(label, (left, 350, left + size, 350 + size), np.eye(3))


def detect_bright_spot(pixels: np.ndarray) -> list[dict[str, object]]:
    rows, cols = np.nonzero(pixels[..., 0] > 127)
    box = {"xmin": cols.min(), "ymin": rows.min(), "xmax": cols.max(), "ymax": rows.max()}
    return [{"label": "ball", "box": box}]


def views_of(
    pixels: np.ndarray, estimate: panokit.Tilt, monkeypatch: pytest.MonkeyPatch
) -> dict[str, object]:
    monkeypatch.setattr(panokit, "estimate_tilt", lambda *_, **__: estimate)
    return example.tilt_and_level(pixels, 70, -40, "leveller")


def test_a_match_needs_the_class_and_the_place() -> None:
    found = [detection("person", 100), detection("car", 400), detection("car", 110)]
    assert example.found_again([detection("car", 100)], found) == {2}
    assert example.found_again([detection("car", 100)], found[:2]) == set()
    assert example.found_again([], found) == example.found_again(found, []) == set()


def test_each_detection_matches_once() -> None:
    one, two = [detection("car", 100)], [detection("car", 115), detection("car", 105)]
    assert example.found_again(one, two) == {1}
    assert example.found_again(two, one) == {0}


def test_a_box_around_the_pole_points_at_it() -> None:
    cap = example.Detection.from_box("kite", (-3, -3, WIDTH + 3, HEIGHT // 18), np.eye(3))
    assert panorama_positions(cap.direction, WIDTH, HEIGHT)[1] == pytest.approx(-0.5, abs=0.01)
    assert cap.radius == pytest.approx(10, abs=0.3)


def test_an_object_is_found_again_wherever_rotation_takes_it(monkeypatch: pytest.MonkeyPatch) -> None:
    spot = angle_between(panorama_directions(WIDTH, HEIGHT), rotation_matrix(30, 10)[:, 1]) < 4
    pixels = np.dstack([spot * np.uint8(255)] * 3)
    comparison = example.DetectionComparison(detect_bright_spot)
    comparison.add(views_of(pixels, panokit.Tilt(60, -20), monkeypatch))
    assert comparison.counts == [[(1, 1)] * 3]
    assert "| Tilted | 1 | 1 | 100% |" in comparison.report()


def test_an_unsure_picture_stays_tilted(monkeypatch: pytest.MonkeyPatch) -> None:
    views = views_of(np.zeros((32, 64, 3), np.uint8), panokit.Tilt(70, -40, 60), monkeypatch)
    assert views["Levelled"] is views["Tilted"]


def test_depth_metrics_by_hand_and_without_holes() -> None:
    scores = example.depth_metrics(np.array([3.0, 4, 7, 7, 7]), np.array([2, 4, 0, np.nan, np.inf]), "metric")
    assert scores == pytest.approx([0.25, 0.25, 0.5**0.5, np.log(1.5) / 2**0.5, 0.5, 1, 1])


def test_only_what_a_model_leaves_open_is_fitted() -> None:
    assert example.depth_metrics(2 * DEPTH, DEPTH, "metric")[0] == pytest.approx(1)
    assert example.depth_metrics(2 * DEPTH, DEPTH, "relative") == pytest.approx(PERFECT, abs=1e-9)
    assert example.depth_metrics(30 / DEPTH + 5, DEPTH, "inverse") == pytest.approx(PERFECT, abs=1e-9)


def test_an_inverse_reference_is_depth_without_the_sky() -> None:
    reference = example.as_reference(np.array([0.0, 2, 4, 8]), "inverse")
    np.testing.assert_allclose(reference, [np.nan, 2, 1, 0.5])


@pytest.mark.parametrize("kind", ["metric", "relative", "inverse"])
def test_depths_are_compared_in_one_frame(kind: str, monkeypatch: pytest.MonkeyPatch) -> None:
    field = (3 + panorama_directions(256, 128) @ [1, 0.5, -1.5]).astype(np.float32)
    comparison = example.DepthComparison(lambda pixels: pixels, kind)
    comparison.add(views_of(field, panokit.Tilt(60, -20), monkeypatch), None)
    np.testing.assert_allclose(comparison.scores[0], [PERFECT] * 3, atol=0.01)
    assert "No ground truth" in comparison.report(has_truth=False)


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"model_type": "dpt"}, "inverse"),
        ({"model_type": "zoedepth"}, "metric"),
        ({"model_type": "depth_anything", "depth_estimation_type": "relative"}, "inverse"),
        ({"model_type": "depth_anything", "depth_estimation_type": "metric"}, "metric"),
    ],
)
def test_the_kind_of_depth_follows_the_family(settings: dict[str, str], kind: str) -> None:
    assert example.depth_kind(SimpleNamespace(**settings)) == kind


def test_ground_truth_is_read_in_metres(tmp_path: Path) -> None:
    np.save(tmp_path / "hall.npy", np.full((4, 8), 2.5))
    panokit.write(tmp_path / "room.png", np.tile(np.uint16([1024, 65535]), (4, 4)))
    assert np.unique(example.read_depth(tmp_path, Path("hall.jpg"), 1 / 512)).tolist() == [2.5]
    assert np.unique(example.read_depth(tmp_path, Path("room.jpg"), 1 / 512)).tolist() == [0, 2]
    with pytest.raises(panokit.PanokitError, match=r"no yard\.npy"):
        example.read_depth(tmp_path, Path("yard.jpg"), 1)
