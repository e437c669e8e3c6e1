import json
import os
import shutil
import threading
import time

import numpy as np
import pytest

import panokit
from panokit.batch.replay import located_lines
from panokit.models.info import SHIPPED
from panokit.web import exporter
from panokit.web.review import id_of

UNSURE, REPORT = "day 2/unsure.png", "panokit-review.jsonl"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}


def state(picture):
    return picture["status"], picture["reviewed"], picture["pitch"], picture["roll"]


def edit(report, name, **changes):
    lines = map(json.loads, report.read_text().splitlines())
    report.write_text("".join(json.dumps(x | changes if x["file"] == name else x) + "\n" for x in lines))


def test_untouched_pictures_are_exported_as_level_writes_them(folder, serve, cli, tmp_path):
    originals = contents(folder)
    cli("level", folder, "-o", "levelled")
    done = serve().export()
    assert (done["written"], done["unsure"], done["failures"]) == (3, 1, [])
    assert contents(folder / "panokit-export") == contents(tmp_path / "levelled")
    assert originals.items() <= contents(folder).items()
    assert len(serve().pictures()) == 3  # the results aren't listed


def test_apply_makes_the_same_files_from_the_report(folder, serve, cli, tmp_path):
    client = serve()
    client.accept(UNSURE, 12.5, -170)
    client.accept("sure.jpg", 0, 0)
    client.export()
    assert cli("apply", folder / REPORT, "-o", "applied").status == 0
    assert contents(folder / "panokit-export") == contents(tmp_path / "applied")
    expected = panokit.level(panokit.read(folder / UNSURE), panokit.Tilt(12.5, -170))
    assert np.array_equal(panokit.read(tmp_path / "applied" / UNSURE).pixels, expected.pixels)
    assert client.of(UNSURE, part="/export").content == (tmp_path / "applied" / UNSURE).read_bytes()


def test_a_style_is_exported_as_restyle_writes_it(folder, serve, cli, tmp_path):
    cli("restyle", folder / "sure.jpg", "-o", "night.jpg", "--level", "--seed", 3, "--strength", 0.5)
    client = serve()
    client.put("/api/look", json={"look": {"style": "night", "seed": 3, "strength": 0.5}})
    assert state(client.of(UNSURE).json()) == ("unsure", False, 2, 1)  # a style accepts no angles
    serve().export("sure.jpg")
    assert (folder / "panokit-export/sure.jpg").read_bytes() == (tmp_path / "night.jpg").read_bytes()


def test_apply_gives_the_chosen_style_which_outlasts_other_decisions(folder, serve, cli, tmp_path):
    own = shutil.copytree(SHIPPED / "fog", tmp_path / "mist")
    client, look = serve(styles=[own]), {"style": "mist", "seed": 2, "strength": 0.5}
    assert client.put("/api/look", json={"look": look | {"style": str(own)}}).status_code == 422
    assert client.put("/api/look", json={"look": look | {"like": "sure.jpg"}}).status_code == 422
    client.put("/api/look", json={"look": look, "ids": [id_of(UNSURE)]})
    client.accept(UNSURE, 1, 1), client.of(UNSURE, "DELETE", "/tilt"), client.accept(UNSURE, 4, 6)
    assert client.export()["written"] == 3 and client.pictures()[UNSURE]["look"] == look
    assert cli("apply", folder / REPORT, "-o", "applied").status == 0
    assert contents(tmp_path / "applied") == contents(folder / "panokit-export")
    edit(folder / REPORT, UNSURE, seed=5)
    assert not client.pictures()[UNSURE]["exported"]
    assert "isn't one of" in serve().export(UNSURE)["failures"][0]["text"]


def test_a_photo_outside_the_folder_is_followed_only_if_the_command_led_to_it(folder, serve, cli, tmp_path):
    panokit.write("dusk.png", np.full((64, 96, 3), (200, 90, 20), np.uint8))
    cli("restyle", "in/sure.jpg", "-o", "night.jpg", "--level", "--like", "dusk.png", "--report", "r.csv")
    client = serve(located_lines(tmp_path / "r.csv"))
    client.put("/api/look", json={"look": {"style": "night"}})
    assert client.export("sure.jpg")["written"] == 1 and client.pictures()["sure.jpg"]["like"] == "dusk.png"
    assert client.of("sure.jpg", part="/export").content == (tmp_path / "night.jpg").read_bytes()
    assert "outside the folder" in serve().of("sure.jpg", part="/preview?style=night").json()["detail"]
    client.put("/api/look", json={"look": None})
    assert serve(located_lines(tmp_path / "r.csv")).pictures()["sure.jpg"]["look"] is None


def test_decisions_survive_a_kill_and_a_copy_and_can_be_taken_back(folder, serve):
    client = serve()
    client.of(UNSURE)
    client.accept(UNSURE, 4, 6)
    os.utime(folder / UNSURE, (0, 0))
    client = serve()
    assert state(client.pictures()[UNSURE]) == ("ok", True, 4, 6)
    assert state(client.of(UNSURE, "DELETE", "/tilt").json()) == ("unsure", False, 2, 1)
    assert state(serve().pictures()[UNSURE]) == ("unsure", False, 2, 1)


def test_a_changed_file_puts_its_angles_in_doubt(folder, serve):
    client = serve()
    client.of("level.jpg")
    client.accept("sure.jpg", 4, 6)
    for name in "sure.jpg", "level.jpg":
        panokit.write(folder / name, np.zeros((64, 128, 3), np.uint8))
    pictures = client.pictures()
    assert state(pictures["sure.jpg"]) == ("unsure", False, 4, 6)
    assert pictures["level.jpg"]["status"] == "waiting"


def test_a_decision_outlasts_its_file_being_away(folder, serve, tmp_path):
    serve().accept(UNSURE, 4, 6)
    shutil.move(folder / "day 2", tmp_path)
    serve().accept("sure.jpg", 1, 1)
    shutil.move(tmp_path / "day 2", folder)
    assert state(serve().pictures()[UNSURE]) == ("ok", True, 4, 6)


def test_edits_and_a_second_server_are_not_overwritten(folder, serve):
    first, second = serve(), serve()
    first.of(UNSURE)
    first.accept("sure.jpg", 1, 2)
    edit(folder / REPORT, UNSURE, status="ok")
    second.accept("level.jpg", 3, 4)
    first.accept("sure.jpg", 5, 6)
    assert {name: state(picture)[1:] for name, picture in serve().pictures().items()} == {
        "sure.jpg": (True, 5, 6),
        "level.jpg": (True, 3, 4),
        UNSURE: (True, 2, 1),
    }


def test_a_damaged_report_is_named_and_kept(folder, serve):
    client = serve()
    client.accept("sure.jpg", 1, 2)
    edit(folder / REPORT, "sure.jpg", pitch="steep")
    damaged = (folder / REPORT).read_bytes()
    assert "line 2: pitch is not a number" in client.accept("level.jpg", 3, 4).json()["detail"]
    assert "line 2" in client.get("/api/pictures").json()["problem"]
    with pytest.raises(panokit.PanokitError, match="line 2"):
        serve()
    assert (folder / REPORT).read_bytes() == damaged
    edit(folder / REPORT, "sure.jpg", pitch=7)
    assert client.accept("level.jpg", 3, 4).is_success
    assert serve().pictures()["sure.jpg"]["pitch"] == 7


def test_starts_from_another_report_but_keeps_decisions(folder, serve, cli, tmp_path):
    serve().accept("sure.jpg", 1, 2)
    (tmp_path / "a.csv").write_text("file;pitch;roll;rotate_yaw\nin/sure.jpg;9;9;\nin/level.jpg;3,5;4;90\n")
    client = serve(located_lines(tmp_path / "a.csv"))
    assert state(client.pictures()["sure.jpg"]) == ("ok", True, 1, 2)
    assert state(client.pictures()["level.jpg"]) == ("ok", True, 3.5, 4)
    assert client.accept("level.jpg", 0, 0).json()["rotate"] == [90, 0, 0]


def test_exports_replace_only_earlier_exports(folder, serve):
    client, target = serve(), folder / "panokit-export/sure.jpg"
    client.export("sure.jpg")
    first = target.read_bytes()
    assert client.pictures()["sure.jpg"]["exported"]
    assert not client.accept("sure.jpg", 20, 0).json()["exported"]
    assert serve().export("sure.jpg")["written"] == 1
    assert target.read_bytes() != first
    target.write_bytes(b"retouched")
    assert "--overwrite" in serve().export("sure.jpg")["failures"][0]["text"]
    assert target.read_bytes() == b"retouched"
    assert serve(overwrite=True).export("sure.jpg")["written"] == 1


def test_other_places_leave_the_folder_untouched(folder, serve, cli, tmp_path):
    before = contents(folder)
    serve(output=tmp_path / "out", report=tmp_path / "notes/r.jsonl").export()
    assert contents(folder) == before
    assert cli("apply", "notes/r.jsonl", "-o", "applied").status == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "applied")


def test_the_background_estimates_every_picture_and_a_bad_one_has_its_error(folder, serve, monkeypatch):
    monkeypatch.setattr("panokit.web.estimator.HEAD_START", 0)
    (folder / "bad.jpg").write_bytes(b"")
    with serve() as client:
        while any(picture["status"] == "waiting" for picture in client.pictures().values()):
            time.sleep(0.02)
        version = client.get("/api/pictures").json()["version"]
        assert client.accept("bad.jpg", 1, 1).json() == {"detail": "the file is empty"}
        client.accept(UNSURE, 1, 1)
        changed = client.get("/api/pictures", params={"since": version}).json()["pictures"]
        assert [picture["name"] for picture in changed] == [UNSURE]
        assert [failure["text"] for failure in client.export()["failures"]] == ["the file is empty"]
    assert [line.status for line in panokit.read_report(folder / REPORT)] == ["failed", "ok", "ok", "ok"]


def test_a_stopped_export_leaves_whole_files_and_goes_on_later(folder, serve, monkeypatch):
    begun, released, written = threading.Event(), threading.Event(), []

    class Held(exporter.Apply):
        def __call__(self, source, target):
            begun.set()
            released.wait()
            written.append(target.name)
            return super().__call__(source, target)

    monkeypatch.setattr(exporter, "Apply", Held)
    monkeypatch.setattr("panokit.batch.runner.MAX_DEFAULT_WORKERS", 1)
    client = serve()
    client.post("/api/export", json={})
    begun.wait()
    stopping = threading.Thread(target=client.delete, args=["/api/export"])
    stopping.start()
    while not client.get("/api/export").json()["cancelled"]:
        time.sleep(0.01)
    second = client.post("/api/export", json={})
    released.set()
    stopping.join()
    assert second.status_code == 409
    stopped = client.delete("/api/export").json()
    assert [stopped[key] for key in ("running", "cancelled", "written", "total")] == [False, True, 1, 3]
    assert {path.name for path in (folder / "panokit-export").iterdir()} == {".panokit-results", "level.jpg"}
    assert serve().export()["written"] == 3
    assert written == ["level.jpg", "sure.jpg", "unsure.png"]


def test_a_deleted_export_is_not_shown_as_exported(folder, serve):
    client = serve()
    client.export("sure.jpg")
    (folder / "panokit-export/sure.jpg").unlink()
    assert not client.pictures()["sure.jpg"]["exported"]


def test_pictures_are_listed_as_a_file_manager_would(folder, serve):
    for name in "Room 10.jpg", "room 9.jpg":
        (folder / name).touch()
    assert list(serve().pictures()) == ["level.jpg", "room 9.jpg", "Room 10.jpg", "sure.jpg", UNSURE]
