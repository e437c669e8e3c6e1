import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import panokit
from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, read_collection
from panokit.evaluation.level import LevelEvaluation
from panokit.models.model import load_model
from panokit.nn import DirectUpright, load_weights
from panokit.sphere.pixels import resized, small_copy
from panokit.training.card import terms_of
from panokit.training.direct import DirectTask
from panokit.training.level import LevelTask
from panokit.training.loop import Loop
from panokit.training.reader import ReaderTask
from panokit.training.settings import DirectSettings, LevelSettings, ReaderSettings, StyleSettings
from panokit.training.style import StyleTask


@pytest.fixture
def make_task(data, tiny_settings):
    def make(kind, **changes):
        torch.manual_seed(0)
        day, settings = read_collection(Path("day")), tiny_settings(kind, **changes)
        if kind == "style":
            return StyleTask(StyleSettings(**settings), day, read_collection(Path("dark")))
        if kind == "direct":
            return DirectTask(DirectSettings.resolve("narrow", None, settings), day)
        return LevelTask(LevelSettings(**settings), day)

    return make


def quietly(done, figures):
    pass


def test_a_resumed_run_equals_an_unbroken_one(make_task):
    kind = "direct"  # test_team.py resumes the leveller and a style

    def interrupt(done, figures):
        if done > 0.6:
            raise KeyboardInterrupt

    unbroken = Loop(make_task(kind), Path("a"))
    unbroken.run(quietly)
    with pytest.raises(KeyboardInterrupt):
        Loop(make_task(kind), Path("b")).run(interrupt)
    resumed = Loop(make_task(kind), Path("b"))
    resumed.resume()
    assert resumed.position.step == 2
    resumed.run(quietly)
    torch.testing.assert_close(resumed.average.state_dict(), unbroken.average.state_dict(), rtol=0, atol=0)
    with pytest.raises(PanokitError, match="other seed"):
        Loop(make_task(kind, seed=1), Path("b")).resume()


@pytest.mark.parametrize("kind", ["level", "style", "direct"])
def test_bfloat16_takes_steps(make_task, kind):
    loop = Loop(make_task(kind, precision="bfloat16", steps=1), Path("run"))
    before = [weight.clone() for weight in loop.average.parameters()]
    loop.task.prepare(loop.team.own)
    loop._step()
    assert all(weight.isfinite().all() for weight in loop.average.parameters())
    assert not all(map(torch.equal, before, loop.average.parameters()))


def test_the_time_budget_ends_a_run(make_task):
    loop = Loop(make_task("direct", steps=10**6, minutes=0.002), Path("run"))
    loop.run(quietly)
    assert loop.position.step < 1000 and loop.progress == 1


def test_a_damaged_checkpoint_is_named(make_task):
    panokit.media.write_bytes("run/checkpoint.pt", b"cut short")
    with pytest.raises(PanokitError, match=r"checkpoint\.pt: damaged"):
        Loop(make_task("direct"), Path("run")).resume()


def test_train_style_makes_a_folder_that_restyle_accepts(cli, data, tiny_options):
    sources = ("--panoramas", "day", "--photos", "dark")
    assert cli("train", "style", *sources, "-o", "model", *tiny_options("style", steps=2)).status == 0
    shutil.move("model", "moved")
    assert cli("restyle", "day/city.jpg", "-o", "out.png", "--style", "moved").status == 0
    assert panokit.read("out.png").pixels.mean() < panokit.read("day/city.jpg").pixels.mean()
    # It must outlive the shipped files that it was made from.
    assert all(Path("moved", name).exists() for name in load_model("night", "style").info.shared)
    assert (
        cli("restyle", "day/city.jpg", "-o", "like.png", "--style", "moved", "--like", "dark/city.jpg").status
        == 0
    )


def test_the_scene_reader_learns_from_real_and_rendered_slices(data, monkeypatch):
    Path("points.csv").write_text(
        "file,longitude,latitude,surface\ncity.jpg,0,70,sky\ncity.jpg,0,-50,paving\n"
    )
    monkeypatch.setattr("panokit.training.reader_data.POINTS_FILE", Path("points.csv"))
    settings = ReaderSettings(steps=1, batch_size=3, pretrained=False, rendered_scenes={"street": 1})
    task = ReaderTask(settings, read_collection(Path("day")))
    before = task.network.paint.weight.clone()
    Loop(task, Path("run")).run(quietly)
    assert task.network.paint.weight.isfinite().all() and not torch.equal(before, task.network.paint.weight)
    sky = task.sources["real"][0].sky
    assert np.nanmean(sky[:60]) > 0.5 and np.nanmax(sky[270:]) == 0


@pytest.mark.parametrize(("field", "convolutions"), [("grid", 2), ("directions", 1)])
def test_train_direct_exports_what_pytorch_computes(cli, data, tiny_options, panoramas, field, convolutions):
    changes = {
        "steps": 2,
        "field": field,
        "convolutions": convolutions,
        "tilts_per_picture": 5 * (field == "grid"),
    }
    assert cli("train", "direct", "day", "-o", "model", *tiny_options("direct", **changes)).status == 0
    network, small = DirectUpright(128, 4, convolutions, field).eval(), small_copy(panoramas["city"], 128)
    load_weights(network, Path("model"))
    expected = network(torch.from_numpy(small).permute(2, 0, 1)[None])[0].detach().numpy()
    assert np.abs(load_model("model", "leveller").run(small)[0] - expected).max() < 1e-3
    assert panokit.level(panoramas["city"], model="model", force=True).shape == (512, 1024, 3)


def test_eval_level_finds_the_pictures_that_direct_held_out(cli, panoramas, tiny_settings):
    for number in range(7):
        panokit.write(f"rooms/{number}.jpg", resized(panoramas["room"], 128))
    settings = DirectSettings(**tiny_settings("direct", perceptual_weight=0))
    task = DirectTask(settings, read_collection(Path("rooms")))
    (measured,) = LevelEvaluation(Path("rooms"), "leveller", test_share=settings.test_share).photos
    assert [entry.path.name for entry in task.test] == [measured.name]
    assert measured.name not in [entry.path.name for entry in task.entries + task.pictures.held]


@pytest.mark.parametrize(
    ("toml", "cause"), [("stepz = 3", "stepz"), ("width = 200", "width"), ("steps = = 3", "line 1")]
)
def test_bad_settings_are_named(cli, data, toml, cause):
    Path("settings.toml").write_text(toml)
    result = cli("train", "level", "day", "-o", "model", "--config", "settings.toml")
    assert result.status == 2 and cause in result.err and not Path("model").exists()


def test_other_folders_are_never_trained_into(cli, data):
    assert cli("train", "level", "day", "-o", "dark", "--overwrite").status == 2


@pytest.mark.parametrize(
    ("licence", "restricted"),
    [("CC0-1.0", False), ("CC-BY-NC-SA-4.0", True), ("BDD100K (research and non-profit use)", True)],
)
def test_terms_follow_the_data(licence, restricted):
    entries = [Entry(Path("a"), "a", licence=name) for name in ("CC-BY-3.0", licence)]
    terms, non_commercial = terms_of(entries)
    assert non_commercial is restricted and licence in terms
