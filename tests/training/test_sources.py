from pathlib import Path

import numpy as np
import pytest

import panokit
from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, evenly, read_collection
from panokit.training import references
from panokit.training.card import terms_of
from panokit.training.pano_i2i_settings import PanoI2ISettings
from panokit.training.references import Photos, Pictures, day_panoramas

DARK_ZURICH = [
    "rgb_anon/train/night/GOPR0351/GOPR0351_frame_000001_rgb_anon.png",
    "rgb_anon/train/twilight/GOPR0348/GOPR0348_frame_000001_rgb_anon.png",
    "rgb_anon/train/day/GOPR0345/GOPR0345_frame_000001_rgb_anon.png",
    "rgb_anon/val/night/GOPR0356/GOPR0356_frame_000321_rgb_anon.png",
    "rgb_anon/val_ref/day/GOPR0356_ref/GOPR0356_frame_000321_ref_rgb_anon.png",
    "rgb_anon/test/night/GOPR0364/GOPR0364_frame_000009_rgb_anon.png",
    "rgb_anon/test_ref/day/GOPR0364_ref/GOPR0364_frame_000009_ref_rgb_anon.png",
    "gt/val/night/GOPR0356/GOPR0356_frame_000321_gt_labelColor.png",
    "gt/val/night/GOPR0356/GOPR0356_frame_000321_gt_invGray.png",
]
INIT = [
    f"{light}/video_data_20180703/jig/dw_{light}/camera_2_center_fov60.h264/1_00286.png"
    for light in ("night", "rainy", "sunny")
]


def lay_out(folder, names):
    for name in names:
        panokit.write(folder / name, np.zeros((12, 16, 3), np.uint8))
    return folder


def chosen(folder, look):
    settings = PanoI2ISettings.resolve("pano-i2i-small", None, {"look": look})
    return [entry.path for entry in Photos(read_collection(folder), settings).entries]


@pytest.mark.parametrize(
    ("names", "given", "look", "wanted"),
    [
        (DARK_ZURICH, "", "night", 0),
        (DARK_ZURICH, "rgb_anon", "Twilight", 1),
        (DARK_ZURICH, "", "day", 2),
        (DARK_ZURICH, "rgb_anon/train/night", None, 0),
        (DARK_ZURICH, "rgb_anon/val", None, 3),
        (INIT, "", "rainy", 1),
        (INIT, "night", None, 0),
        (["night/a.png", "rainy/a.png"], "", "rainy", 1),
    ],
)
def test_a_look_takes_its_training_photos_alone(tmp_path, names, given, look, wanted):
    assert chosen(lay_out(tmp_path, names) / given, look) == [tmp_path / names[wanted]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [("", "day, night, twilight"), ("rgb_anon/test/night", "test split"), ("gt", "no pictures")],
)
def test_unusable_parts_of_a_data_set_are_refused(tmp_path, given, cause):
    with pytest.raises(PanokitError, match=cause):
        chosen(lay_out(tmp_path, DARK_ZURICH) / given, None)


def test_streetlearn_is_thinned_and_passes_on_its_terms(tmp_path):
    folder = tmp_path / "jpegs_manhattan_2019"
    folder.mkdir()
    for name in ("nodes.txt", "links.txt", *(f"-_{number}.jpg" for number in range(50))):
        (folder / name).touch()
    trained, held = day_panoramas(read_collection(folder), PanoI2ISettings(), 10)
    assert (len(trained), len(held)) == (10, 4) and terms_of(trained)[1]


HOUSE, VIEW = "zsNo4HB9uLZ", "0123456789abcdef" * 2


@pytest.mark.parametrize(
    ("group", "picture", "others"),
    [
        (HOUSE, f"data/{HOUSE}/{VIEW}_rgb.png", [f"data/{HOUSE}/{VIEW}_vis.png"]),
        (HOUSE, f"{HOUSE}/pano_skybox_color/{VIEW}.jpg", [f"{HOUSE}/pano_depth/{VIEW}.png"]),
        (
            "area_5",
            "area_5a/pano/rgb/camera_1.png",
            [f"area_5a/{kind}/camera_1.png" for kind in ("pano/depth", "pano/normal", "data/rgb", "raw")],
        ),
    ],
)
def test_indoor_data_sets_give_their_panoramas_by_building(tmp_path, group, picture, others):
    (entry,) = read_collection(lay_out(tmp_path, [picture, *others]))
    assert (entry.path, entry.group, entry.scene) == (tmp_path / picture, group, "indoor")
    assert terms_of([entry])[1]


def test_pictures_beyond_memory_are_read_when_drawn(monkeypatch):
    monkeypatch.setattr(references, "IN_MEMORY", 1)
    entries, loaded = evenly([Entry(Path(name), name) for name in "abcdef"], 3), []
    pictures = Pictures(entries, lambda entry: loaded.append(entry.group) or entry.group)
    assert (pictures[0], pictures[2], loaded) == ("a", "e", ["a", "e"])
