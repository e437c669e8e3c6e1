from pathlib import Path

import numpy as np
import pytest
import torch

import panokit
from panokit.errors import PanokitError
from panokit.evaluation.collection import read_collection
from panokit.models.model import load_model
from panokit.nn import PanoI2I, load_weights
from panokit.sphere.pixels import resized, small_copy
from panokit.training.checkpoint import Position
from panokit.training.loop import Loop
from panokit.training.pano_i2i import PanoI2ITask
from panokit.training.pano_i2i_settings import PanoI2ISettings

TINY = {
    "steps": 4,
    "checkpoint_every": 2,
    "batch_size": 1,
    "first_stage_batch_size": 1,
    "channels": 2,
    "critic_channels": 2,
    "token_width": 8,
    "blocks": 1,
    "r1_every": 1,
    "device": "cpu",
}
EVERY_STEP = {"critic", "r1", "adversarial", "content", "style"}


@pytest.fixture(autouse=True)
def data(cli, panoramas):
    for name, pixels in panoramas.items():
        panokit.write(f"day/{name}.jpg", resized(pixels, 128))
        panokit.write(f"dark/{name}.jpg", pixels[150:350, 100:400] // 4)


def tiny(**changes):
    return PanoI2ISettings.resolve("pano-i2i-small", None, TINY | changes)


def make_loop(folder="run", **changes):
    torch.manual_seed(0)
    task = PanoI2ITask(tiny(**changes), read_collection(Path("day")), read_collection(Path("dark")))
    return Loop(task, Path(folder))


def step_at(loop, step, seconds=0.0):
    loop.position = Position(step, seconds)
    return loop._step()


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_minutes_shorten_both_stages_and_their_step_decay(precision):
    loop = make_loop(steps=1000, minutes=1, first_stage_share=0.5, decay_every=0.5, precision=precision)
    for seconds, term, rate in [
        (1, "panorama", 1),
        (20, "panorama", 0.5),
        (31, "photo", 1),
        (50, "photo", 0.5),
    ]:
        assert set(step_at(loop, 1, seconds)) == EVERY_STEP | {term}
        assert loop.optimizers["generator"].param_groups[0]["lr"] == rate * loop.settings.learning_rate
        assert all(weight.grad is not None for weight in loop.task.parameters())


@pytest.mark.parametrize(
    ("ablation", "step"),
    [
        ({"distortion_free_weight": 0}, 2),
        ({"ensemble": False}, 2),
        ({"first_stage_share": 0}, 0),
        ({"spherical": False}, 2),
    ],
)
def test_each_ablation_changes_the_step(ablation, step):
    full, again, ablated = (step_at(make_loop(**changes), step) for changes in ({}, {}, ablation))
    assert full == again != ablated


def test_a_run_resumed_across_the_stages_equals_an_unbroken_one():
    def interrupt(done, figures):
        if done > 0.6:
            raise KeyboardInterrupt

    unbroken, broken, resumed = (make_loop(folder, first_stage_share=0.5) for folder in "abb")
    unbroken.run(lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        broken.run(interrupt)
    resumed.resume()
    resumed.run(lambda *_: None)
    torch.testing.assert_close(resumed.average.state_dict(), unbroken.average.state_dict(), rtol=0, atol=0)


def test_the_command_resumes_and_exports_what_pytorch_computes(cli, panoramas):
    Path("model").mkdir()
    Path("model/settings.toml").write_text(tiny().to_toml())
    assert (
        cli("train", "style", "--panoramas", "day", "--photos", "dark", "-o", "model", "--resume").status == 0
    )
    network, small = PanoI2I(tiny().shape), small_copy(panoramas["city"], 128)
    load_weights(network, Path("model"))
    code = torch.randn(1, 8)
    expected = network(torch.from_numpy(small).permute(2, 0, 1)[None], code)[0].detach().numpy()
    assert np.abs(load_model("model", "style").run(small, code=code[0].numpy())[0] - expected).max() < 1e-3
    assert panokit.restyle(panoramas["city"], "model", seed=1).shape == (512, 1024, 3)


@pytest.mark.parametrize("change", [{"heads": 3}, {"view_size": 36}, {"view_size": 128}, {"patch": 3}])
def test_sizes_that_do_not_fit_are_named(change):
    with pytest.raises(PanokitError, match=next(iter(change))):
        tiny(**change)


def test_an_unknown_preset_lists_both_kinds(cli):
    result = cli("train", "style", "--panoramas", "day", "--photos", "dark", "-o", "model", "--preset", "i2i")
    assert result.status == 2 and "compact" in result.err and "pano-i2i-small" in result.err
