"""--ray, on two nodes on loopback. Each command is a process of its own, since Ray takes over its driver."""

import json
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import panokit

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
CLUSTER = runpy.run_path(str(BENCHMARKS / "cluster.py"))
contents = runpy.run_path(str(BENCHMARKS / "batch.py"))["contents"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters are for Linux")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRAPS", str(tmp_path_factory.mktemp("traps")))
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("traps")), prepend=os.pathsep)
        with CLUSTER["loopback_cluster"]() as cluster:
            yield cluster


@pytest.fixture
def traps(cluster):
    folder = Path(os.environ["TRAPS"])
    yield folder
    for file in folder.iterdir():
        file.unlink()


def start(address, *words, **options):
    command = [sys.executable, "-m", "panokit", *map(str, words), "--ray", address]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    return process.returncode, out, err


def test_a_killed_worker_changes_nothing_in_the_results(cli, cluster, traps, monkeypatch):
    CLUSTER["make_pictures"](Path("in"), 10, 512)
    Path("in/broken.jpg").write_bytes(b"no picture")
    panokit.write("labels/00004.png", np.random.default_rng(0).integers(0, 9, (32, 64), np.uint8))
    command = ("level", "../in", "-o", "out", "--companion", "../labels", "--report", "r.csv", "--json")
    Path("local").mkdir(), Path("shared").mkdir()
    monkeypatch.chdir("local")
    local = cli(*command)
    monkeypatch.chdir("../shared")

    (traps / "once-00004.png").touch()  # its picture is written by then, and its own draft stays behind
    status, out, err = finish(start(cluster.address, *command))
    assert (status, out) == (1, local.out) and set(local.err.splitlines()) <= set(err.splitlines())
    assert contents(Path()) == contents(Path("../local")) and len(contents(Path())) == 12

    events = [line.split(" ", 1) for line in (traps / "events").read_text().splitlines()]
    counts = Counter(event for _, event in events)
    assert counts["killed"] == 1 and all(counts[str(path)] == 1 for path in Path("out").rglob("*.*"))
    loads = Counter(worker for worker, event in events if event == "loaded")
    assert set(loads.values()) == {1} and 2 <= len(loads) <= 5
    assert "10 of 11 were finished already" in cli(*command, "--resume").err


def test_ctrl_c_leaves_no_drafts_and_a_resumed_batch_finishes(cli, picture, cluster, traps):
    for number in range(120):
        picture(f"in/{number:03}.png", number)
    command = ("rotate", "in", "--pitch", 7, "-o", "out", "--json")
    process = start(cluster.address, *command)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    status, _, err = finish(process)
    assert status == 130 and "--resume" in err and "Traceback" not in err
    assert 0 < len(contents(Path("out"))) == len(contents(Path("out"), hidden=False)) < 120

    (traps / "always-119.png").touch()
    status, out, err = finish(start(cluster.address, *command, "--resume"))
    *lines, last = map(json.loads, out.splitlines())
    assert status == 1 and "were finished already" in err and "worker died 4 times" in last["error"]
    assert [line["status"] for line in lines] == ["ok"] * 119
    Path("in/119.png").unlink()
    cli("rotate", "in", "--pitch", 7, "-o", "local")
    assert contents(Path("out")) == contents(Path("local"))


def test_rides_are_estimated_on_the_cluster(cli, cluster, traps):
    CLUSTER["make_pictures"](Path("in/monday"), 2, 512)
    shutil.copytree("in/monday", "in/tuesday")
    command = ("tilt", "in", "--sequence", "--json")
    assert finish(start(cluster.address, *command))[:2] == (0, cli(*command).out)


@pytest.mark.parametrize("hidden", ["input", "output"])
def test_a_folder_that_the_nodes_do_not_share_stops_the_batch(picture, cluster, hidden):
    picture("in/a.jpg")
    folder = os.open(".", os.O_RDONLY)
    ours = f"/proc/self/fd/{folder}"  # another place in every other process
    paths = (f"{ours}/in", "-o", "out") if hidden == "input" else ("in", "-o", f"{ours}/out")
    status, _, err = finish(start(cluster.address, "rotate", *paths, "--yaw", 5, pass_fds=[folder]))
    os.close(folder)
    assert status == 2 and f"can't see {ours}" in err and err.count("\n") == 1
    assert list(contents(Path())) == [Path("in/a.jpg")]


def test_a_node_that_joins_later_is_checked_too(picture, cluster, traps):
    for number in range(20):
        picture(f"in/{number:02}.png", number)
    Path("elsewhere/out").mkdir(parents=True)
    Path("elsewhere/in").symlink_to(Path("in").absolute())
    (traps / "held").touch()
    process = start(cluster.address, "rotate", "in", "--yaw", 5, "-o", "out", "--json")
    while not (traps / "events").exists() and process.poll() is None:  # until work has begun
        time.sleep(0.05)
    node = cluster.add_node(**CLUSTER["NODE"], env_vars={"UNSHARED": str(Path("elsewhere").absolute())})
    try:
        while not any(Path("elsewhere/out").glob("*.png")) and process.poll() is None:
            time.sleep(0.05)
        (traps / "held").unlink()
        status, out, err = finish(process)
    finally:
        cluster.remove_node(node)
    assert status == 2 and "can't see" in err
    assert all(Path(json.loads(line)["output"]).exists() for line in out.splitlines())


@pytest.mark.parametrize(
    ("options", "cause"), [((), "No module named 'panokit'"), (("--device", "cuda"), "no node with a GPU")]
)
def test_nodes_that_cannot_do_the_work_stop_the_batch(picture, cluster, traps, options, cause):
    picture("in/a.jpg")
    (traps / "uninstalled").touch()
    status, _, err = finish(start(cluster.address, "level", "in", "-o", "out", *options))
    assert status == 2 and cause in err and err.count("\n") == 1 and not Path("out").exists()


def test_a_wrong_address_starts_nothing(picture, cli, cluster):
    picture("a.jpg")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = cli("rotate", "a.jpg", "-o", "b.jpg", "--ray", address)
        assert result.status == 2 and "no Ray cluster could be joined" in result.err
        result = cli("rotate", "a.jpg", "-o", "b.jpg", "--ray", f"ray://{address}")
        assert result.status == 2 and "HOST:PORT" in result.err
    assert not Path("b.jpg").exists()
