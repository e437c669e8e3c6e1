import errno
import json
import os
import pickle
import runpy
import shutil
from pathlib import Path

import pytest

from panokit.batch import operations
from panokit.batch.plan import plan_batch

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "batch.py"))
LEVEL = ("level", "in", "-o", "out", "--pitch", 7)


@pytest.fixture
def made(picture, monkeypatch):
    """The names of the pictures that were decoded."""
    for seed, name in enumerate(("a.jpg", "b.png", "deep/c.JPG")):
        picture(f"in/{name}", seed)
    names, read = [], operations.read_panorama
    monkeypatch.setattr(
        operations, "read_panorama", lambda path, *width: names.append(path.name) or read(path, *width)
    )
    return names


def results():
    return {path: data for path, data in BENCHMARK["contents"](Path()).items() if path.parts[0] != "in"}


def test_a_killed_batch_resumes_to_the_same_bytes(tmp_path):
    assert min(BENCHMARK["check_kills"](tmp_path, kills=2, files=60)) < 60


def test_memory_hardly_grows_with_the_number_of_files(tmp_path):
    few, many = (BENCHMARK["peak_memory"](tmp_path / str(files), files) for files in (15, 150))
    assert many < few + 2


@pytest.mark.parametrize(
    ("command", "report"),
    [
        (LEVEL, "r.jsonl"),
        (("rotate", "in", "-o", "out", "--yaw", 9), "r.csv"),
        (("restyle", "in", "-o", "out", "--level"), "r.csv"),
    ],
)
def test_only_what_is_missing_is_made(cli, made, command, report):
    cli(*command, "--report", report)
    before = results()
    Path("out/b.png").unlink()
    Path("out/.panokit-0123.tmp").write_text("left by a kill")
    made.clear()
    result = cli(*command, "--report", report, "--resume")
    assert (result.status, made, results()) == (0, ["b.png"], before)
    assert "2 of 3 were finished already" in result.err


def test_without_the_cache_outputs_are_compared(cli, made, monkeypatch):
    cli(*LEVEL)
    written = Path("out/a.jpg").stat().st_mtime_ns
    Path("out/b.png").write_text("mine")
    monkeypatch.setenv("PANOKIT_CACHE", "in/a.jpg")  # no folder
    assert "2 done, 0 unsure, 1 failed" in cli(*LEVEL, "--resume").err
    assert Path("out/b.png").read_text() == "mine" and Path("out/a.jpg").stat().st_mtime_ns == written


def test_other_settings_are_not_taken_for_done(cli, made):
    cli(*LEVEL, "--report", "report.csv")
    before = results()
    assert "0 done, 0 unsure, 3 failed" in cli(*LEVEL, "--roll", 1, "--resume").err
    assert cli(*LEVEL, "--roll", 1, "--resume", "--report", "report.csv").status == 2
    assert results() == before


def test_a_changed_input_is_not_taken_for_done(cli, made):
    cli(*LEVEL)
    source = Path("in/a.jpg")
    status = source.stat()
    source.write_bytes(
        source.read_bytes().replace(b"equirectangular", b"Equirectangular")[:-9] + bytes(7) + b"\xff\xd9"
    )
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert source.stat().st_size == status.st_size
    assert "1 failed" in cli(*LEVEL, "--resume").err
    shutil.copy("in/deep/c.JPG", source)
    made.clear()
    assert cli(*LEVEL, "--resume", "--overwrite").status == 0
    assert made == ["a.jpg"] and Path("out/a.jpg").read_bytes() == Path("out/deep/c.JPG").read_bytes()


def test_an_edited_report_is_not_replaced(cli, made):
    cli(*LEVEL, "--report", "report.jsonl")
    Path("report.jsonl").write_text(edited := Path("report.jsonl").read_text().replace("7.0", "8.0"))
    assert cli(*LEVEL, "--report", "report.jsonl", "--resume").status == 2
    assert Path("report.jsonl").read_text() == edited


def test_a_full_disk_stops_the_batch_until_it_is_resumed(cli, made, monkeypatch):
    write_bytes = Path.write_bytes

    def full(path, data):
        if "deep" in path.parts:
            write_bytes(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        result = cli(*LEVEL, "--report", "report.csv")
    assert (
        result.status == 1 and "--resume" in result.err and "2 done, 0 unsure, 0 failed, 1 left" in result.err
    )
    assert set(results()) == {Path("out/a.jpg"), Path("out/b.png")}
    made.clear()
    assert cli(*LEVEL, "--report", "report.csv", "--resume").status == 0 and made == ["c.JPG"]


def test_a_job_and_its_outcome_can_be_sent_to_another_process(made):
    job = plan_batch(operations.Rotate(1, 2, 3, "cubic"), [Path("in")], Path("out")).jobs[0]
    outcome = pickle.loads(pickle.dumps(job))()
    assert pickle.loads(pickle.dumps(outcome)) == outcome and Path("out/a.jpg").exists()


@pytest.mark.parametrize("names", [("Été.jpg", "e\u0301te\u0301.JPG"), ("a.jpg", "a.jpg/b.jpg")])
def test_outputs_that_would_clash_stop_the_batch(cli, picture, names):
    picture(f"one/{names[0]}"), picture(f"two/{names[1]}")
    assert cli("rotate", "one", "two", "-o", "out").status == 2 and not Path("out").exists()


def test_hidden_files_sidecars_and_bins_are_passed_over(cli, picture):
    names = ["全景.JPG", "Улица.Jpeg", "نهر/ש.PNG", "-a b.jpg"]
    for name in [*names, ".a.jpg", ".trash/a.jpg", "$RECYCLE.BIN/a.jpg", "__MACOSX/a.jpg", "@eaDir/a.jpg"]:
        picture(f"in/{name}")
    for name in ("全景.xmp", "全景.JPG.json", "Thumbs.db", "a.jpg.pp3", "a.THM"):
        Path("in", name).write_text("sidecar")
    result = cli("rotate", "in", "-o", "out", "--json")
    assert {json.loads(line)["output"] for line in result.out.splitlines()} == {f"out/{n}" for n in names}
    assert result.status == 0


def test_from_tags_bakes_what_tags_only_wrote(cli, made):
    assert cli(*LEVEL, "--roll", -3, "--tags-only").status == 0
    cli("level", "out", "-o", "baked", "--from-tags")
    cli("level", "in", "-o", "direct", "--pitch", 7, "--roll", -3)
    assert BENCHMARK["contents"](Path("baked")) == BENCHMARK["contents"](Path("direct"))
