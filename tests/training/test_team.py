"""Two real processes, which meet through gloo on 127.0.0.1."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from panokit.evaluation.collection import read_collection
from panokit.training.level import LevelTask
from panokit.training.loop import Loop
from panokit.training.settings import LevelSettings
from panokit.training.team import Team

COMMAND = Path(__file__).with_name("watched_command.py")
LOOPBACK = "0100007F"
posix_only = pytest.mark.skipif(os.name != "posix", reason="kills with signals")


def train_on_two(*arguments, fault="", export=""):
    """Returns only when both processes have closed stderr, so an orphan is a timeout."""
    shutil.rmtree("trace", ignore_errors=True)
    Path("trace").mkdir()
    words = [sys.executable, COMMAND, "train", *arguments, "-o", "model", "--devices", "2"]
    variables = os.environ | {"FAULT": fault, "EXPORT": export}
    with subprocess.Popen(
        words, env=variables, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as first:
        try:
            err = first.communicate(timeout=600)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(first.pid, signal.SIGKILL)
    assert "Traceback" not in err
    ranks = [
        [json.loads(file.read_text()) for file in sorted(Path("trace").glob(f"{rank}-*"))] for rank in (0, 1)
    ]
    for one, other in zip(*ranks, strict=True):
        assert (one["state"], one["progress"]) == (other["state"], other["progress"])
        assert one["losses"] != other["losses"]  # each drew its own pictures
        assert set(one["open"] + other["open"]) == ({LOOPBACK} if sys.platform == "linux" else set())
    assert len({step["state"]["task"] for step in ranks[0]}) == len(ranks[0]) > 0, err
    return SimpleNamespace(status=first.returncode, err=err, steps=list(zip(*ranks, strict=True)))


@posix_only
def test_a_leveller_stays_in_step_and_resumes_after_the_launcher_is_killed(cli, data, tiny_options):
    killed = train_on_two("level", "day", *tiny_options("level", steps=3), fault="kill 0 3")
    assert killed.status == -signal.SIGKILL and len(killed.steps) == 3
    resumed = train_on_two("level", Path("day").resolve(), "--resume", export="yes")
    assert resumed.status == 0 and resumed.steps == killed.steps[2:]
    assert resumed.err.count("Wrote model") == 1
    card = Path("model/card.md").read_text(encoding="utf-8")
    assert "on 2 processes" in card and "panokit train level day --resume -o model" in card
    assert {"settings.toml", "logs", "samples"} <= {path.name for path in Path("model").iterdir()}
    assert b"panokit/nn" not in Path("model/model.onnx").read_bytes()
    assert cli("level", "day/city.jpg", "-o", "out.jpg", "--model", "model").status == 0
    again = cli("train", "level", "day", "-o", "model")
    assert again.status == 2 and "--resume" in again.err

    # One process carries on from the checkpoint of two.
    settings = LevelSettings.resolve(None, Path("model/settings.toml"), {"steps": 4})
    alone = Loop(LevelTask(settings, read_collection(Path("day"))), Path("model"))
    alone.resume()
    alone.run(lambda *_: None)
    assert (alone.position.step, alone.position.processes) == (4, (2, 1))


@posix_only
def test_a_style_stays_in_step_and_resumes_after_a_worker_is_killed(data, tiny_options):
    sources = ("style", "--panoramas", "day", "--photos", "dark")
    killed = train_on_two(*sources, *tiny_options("style"), fault="kill 1 3")
    assert killed.status != 0 and "--resume continues" in killed.err
    # The resumed run then meets a bad file in the second process alone.
    resumed = train_on_two(*sources, "--resume", fault="error 1 4")
    assert len(resumed.steps) == 2 and resumed.steps[0] == killed.steps[2]
    assert resumed.status == 2 and resumed.err.count("error: a.jpg: not a picture") == 1


@pytest.mark.parametrize(
    ("count", "parts"), [(5, [[0, 3], [1, 4], [2]]), (2, [[0], [1], [0]]), (0, [[], [], []])]
)
def test_work_is_shared_out(count, parts):
    team = Team(LevelSettings(device="cpu"), devices=3)
    for team.rank, part in enumerate(parts):
        assert list(team.own(range(count))) == part


TORCHRUN = {"TORCHELASTIC_RUN_ID": "a", "LOCAL_WORLD_SIZE": "2", "GROUP_WORLD_SIZE": "2"}


@pytest.mark.parametrize(
    ("options", "variables", "cause"),
    [
        ("--devices 0", {}, "--devices"),
        ("--nodes 2", {}, "MASTER_ADDR"),
        ("--nodes 2", {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0", "NODE_RANK": "2"}, "from 0 to 1"),
        ("--devices 3", TORCHRUN | {"WORLD_SIZE": "4"}, "what torchrun started"),
        ("", TORCHRUN | {"WORLD_SIZE": "3"}, "same number of processes"),
    ],
)
def test_launches_that_would_hang_are_refused(cli, monkeypatch, options, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = cli("train", "level", "day", "-o", "model", *options.split())
    assert result.status == 2 and cause in result.err
