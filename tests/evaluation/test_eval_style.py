import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torchmetrics.image.kid import poly_mmd

import panokit
from panokit.evaluation import likeness
from panokit.evaluation.baselines import ColourTransfer, per_cube_face
from panokit.evaluation.collection import hold_out, read_collection
from panokit.evaluation.consistency import consistency_figures, seam_error
from panokit.evaluation.style_data import choose_days, choose_photos, real_views
from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_directions
from panokit.sphere.rotations import rotation_matrix

COMMAND = ("eval", "style", "days", "--photos", "photos")


@pytest.fixture
def folders(cli, panoramas, monkeypatch):
    """Days, dark photos and another tool's results. Mean colours stand in for Inception's features."""
    colours = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten())
    monkeypatch.setattr("timm.create_model", lambda *names, **options: colours)
    monkeypatch.setattr("panokit.evaluation.style.LARGE_WIDTH", 2048)
    for name in ("city", "forest"):
        small = resized(panoramas[name], 512)
        panokit.write(f"days/{name}.jpg", small)
        panokit.write(f"photos/{name}.jpg", small[64:192, :200] // 5)
        panokit.write(f"other/{name}.png", small // 5)


def table(report):
    header, _, *rows = (line[2:-2].split(" | ") for line in report.splitlines() if line.startswith("|"))
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_eval_style_writes_a_row_for_each_method(cli, folders, monkeypatch):
    # It restyles some thirty times. The next test has the real style.
    monkeypatch.setattr("panokit.evaluation.style.restyle", lambda day, style, seed=0: day // 4 + seed)
    result = cli(*COMMAND, "--style", "night", "--outputs", "other", "-o", "results")
    assert result.status == 0 and result.out == Path("results/report.md").read_text(encoding="utf-8")
    rows = table(result.out)
    assert list(rows) == ["Day, unchanged", "Colour transfer", "night", "night, per cube face", "other"]
    day, night, other = rows["Day, unchanged"], rows["night"], rows["other"]
    assert (day["KID left"], day["SSIM"], day["Grey FID"]) == ("1.00", "1.000", "0.0")
    assert float(other["KID left"]) < 0.2 and float(other["FID"]) < float(day["FID"])
    assert night["Same seed"] == "0" and night["Diversity"] == "1.3" and other["Diversity"] == "n/a"
    assert "2 panoramas, 16 views" in result.out
    assert len([json.loads(line) for line in Path("results/pictures.jsonl").read_text().splitlines()]) == 10
    assert panokit.read("results/sheet.jpg").pixels.shape[1] > 5 * 512


def test_baselines_and_consistency_can_be_left_out(cli, folders):
    result = cli(*COMMAND, "--style", "night", "--no-baselines", "--no-consistency")
    assert list(table(result.out)) == ["night"] and "Diversity" not in result.out
    assert 0.1 < float(table(result.out)["night"]["SSIM"]) < 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --style or --outputs"),
        ("--style noon", "neither a model folder"),
        ("--style night --scene street", "no street daylight panoramas"),
        ("--style night -o days", "is not empty"),
        ("--outputs some", "no result for 1 of the panoramas, such as forest"),
        ("--outputs other", "2 files in other are named city"),
    ],
)
def test_wrong_usage_is_named(cli, folders, panoramas, options, message):
    for folder in ("some", "other"):
        panokit.write(f"{folder}/city.jpg", panoramas["city"][::8, ::8])
    result = cli(*COMMAND, *options.split())
    assert result.status == 2 and message in result.err


def test_validation_is_what_training_holds_out_and_has_no_test_picture(tmp_path):
    rows = [
        f"{split}-{scene}-{light}-{n}.jpg,{split},{scene},{light}"
        for split in ("train", "test")
        for scene in ("street", "nature", "indoor")
        for light in ("day", "night")
        for n in range(10)
    ]
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("\n".join(["file,split,scene,light", *rows]))
    outdoor_days = [e for e in read_collection(manifest) if e.light == "day" and e.scene != "indoor"]
    held = [entry for entry in hold_out(outdoor_days, 0.2)[1] if entry.scene == "street"]
    assert choose_days(manifest, "validation", "street", {"indoor"}, 0.2).entries == held and len(held) == 2
    for split, wanted in (("validation", "train"), ("test", "test")):
        photos = choose_photos(manifest, split, "night", {"indoor"})
        assert {(e.split, e.light) for e in photos.entries} == {(wanted, "night")}
        assert {e.split for e in photos.fitting} == {"train"} and len(photos.entries) == 20
    with pytest.raises(panokit.PanokitError, match="choose one of these with --look"):
        choose_photos(manifest, "test", "", set())


def test_a_real_panorama_gives_views_and_a_photo_its_middle(tmp_path, panoramas):
    photo = np.zeros((200, 600), np.uint8)
    photo[:, 200:400] = 90
    panokit.write(tmp_path / "a.png", photo)
    panokit.write(tmp_path / "b.jpg", panoramas["city"])
    views = real_views(read_collection(tmp_path), 3)
    assert np.shape(views) == (4, 128, 128, 3) and (views[0] == 90).all()


def test_distances_match_their_definitions():
    rng = np.random.default_rng(0)
    a, b = torch.tensor(rng.normal(0, 1, (12, 50))), torch.tensor(rng.normal(0.5, 2, (20, 50)))
    root = torch.linalg.svdvals((a - a.mean(0)) @ (b - b.mean(0)).T).sum() / (11 * 19) ** 0.5
    fid = (a.mean(0) - b.mean(0)).square().sum() + a.var(0).sum() + b.var(0).sum() - 2 * root
    assert likeness.frechet_distance(a, b) == pytest.approx(fid.item(), rel=1e-5)
    assert likeness.kernel_distance(a, b[:12]) == pytest.approx(poly_mmd(a, b[:12]).item())


@pytest.mark.parametrize(("count", "sizes"), [(1000, [(1000, 30)]), (1200, [(1000, 30)] * 10)])
def test_large_sets_are_drawn_from_ten_times(count, sizes):
    draws = []
    features = torch.arange(count)
    likeness.mean_of_draws(lambda *sets: draws.append(sets) or 0, features, features[:30])
    assert [tuple(map(len, sets)) for sets in draws] == sizes
    assert len({drawn.sum().item() for drawn, _ in draws}) == len(sizes)


def test_colour_transfer_gives_a_picture_the_photos_colours(panoramas):
    photo = (panoramas["forest"] * (0.3, 0.4, 0.6) + 40).astype(np.uint8)
    moved = ColourTransfer([photo])(panoramas["city"])
    got, wanted = (cv2.meanStdDev(cv2.cvtColor(each, cv2.COLOR_RGB2Lab)) for each in (moved, photo))
    assert np.allclose(got, wanted, atol=1)


def test_each_cube_face_is_restyled_alone():
    directions = panorama_directions(128, 64) @ rotation_matrix(45)
    axis = np.abs(directions).argmax(2)[..., None]
    faces = (2 * axis + (np.take_along_axis(directions, axis, 2) > 0)).astype(np.uint8)
    seen = []
    result = per_cube_face(lambda alone: seen.append(np.unique(alone).tolist()) or alone + 10, faces)
    assert sorted(seen) == [[face] for face in range(6)] and (result == faces + 10).all()


def test_faults_of_a_style_show_in_their_own_figures():
    def faulty(pixels, seed=0):
        result = pixels + 3 * seed + 5 * (pixels.shape[1] > 64)
        result[:, 0] += 8
        return result

    day = np.full((32, 64, 3), 100, np.uint8)
    figures = consistency_figures(faulty, day, faulty(day), resized(day, 128))
    expected = {"diversity": 4, "closest_seeds": 3, "repeat": 0, "half_turn": 8, "scale": 5}
    assert figures == pytest.approx(expected, abs=0.1)
    ramp = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None], day.shape).copy()
    assert (seam_error(ramp), seam_error(np.roll(ramp, 20, 1))) == (62, 0)
