import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import panokit
from panokit import Tilt, Turn
from panokit.batch.looks import Look
from panokit.batch.outcome import Outcome
from panokit.batch.report import writing_report

SURE, SLIGHT, DOUBTFUL = Tilt(12.3456789, -1.5, 0.5), Tilt(0.1, 0.05, 0.4), Tilt(3.21987, 0.25, 9.0)
OUTCOMES = [
    Outcome(Path("in/Straße 全景.jpg"), "ok", SURE, Path("out/Straße 全景.jpg"), Turn(SURE)),
    Outcome(Path("=1+1.jpg"), "ok", SLIGHT, Path("out/a;=2+2,b.jpg"), Turn(Tilt(0, 0))),
    Outcome(Path("in/c.jpg"), "unsure", DOUBTFUL, Path("out/c.jpg"), Turn(), dropped=("trailer",)),
    Outcome(Path("@d\n\udcff.jpg"), "failed", error="=bad"),
    Outcome(Path("0012"), "ok", None, Path("-e.png"), Turn(None, 450, 1 / 3, 0), interpolation="nearest"),
    Outcome(Path("in/f.jpg"), "ok", SURE, Path("out/f.jpg"), Turn(), tags_only=True),
    Outcome(Path("in/g.jpg"), "ok", SURE, Path("out/g.jpg"), Turn(SURE), look=Look("night", 3, 1 / 3)),
    Outcome(Path("in/h.jpg"), turn=Turn(), look=Look("=東京", 2**64, 0.75, Path("@Dämmerung.jpg"))),
]


def saved(path, outcomes=OUTCOMES):
    with writing_report(path) as add:
        for outcome in outcomes:
            add(outcome)
    return path


def rows_of(path):
    return list(csv.reader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def resave(path, number=str, encoding="utf-8", pack=False, **dialect):
    rows = rows_of(path)
    for row in rows[1:]:
        row[2:8] = [cell and number(cell) for cell in row[2:8]]
    if pack:
        rows = [[line] for line in path.read_text("utf-8-sig").splitlines()]
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def read_edited(tmp_path, outcome, **changes):
    line = {key: value for key, value in (outcome.to_line() | changes).items() if value is not None}
    (tmp_path / "edited.jsonl").write_text(json.dumps(line))
    return panokit.read_report(tmp_path / "edited.jsonl")[0]


@pytest.mark.parametrize("name", ["report.jsonl", "report.csv", "report.CSV", "report.tsv"])
def test_a_report_reads_back(tmp_path, name):
    lines = panokit.read_report(saved(tmp_path / name))
    assert lines[:3] + lines[4:] == OUTCOMES[:3] + OUTCOMES[4:]
    assert (lines[3].file, lines[3].turn) == (OUTCOMES[3].file, None)


@pytest.mark.parametrize(
    "spreadsheet",
    [
        {"number": lambda cell: f"{float(cell):g}"},
        {"number": lambda cell: f"{float(cell):.2f}".replace(".", ","), "delimiter": ";"},
        {"number": lambda cell: f"{int(cell.replace('.', '')):,}".replace(",", "."), "delimiter": ";"},
        {"number": lambda cell: cell.replace("-", "\N{MINUS SIGN}"), "delimiter": "\t"},
        {"encoding": "cp1252", "lineterminator": "\r"},
        {"encoding": "gbk", "quoting": csv.QUOTE_ALL},
        {"pack": True, "delimiter": ";"},
    ],
)
def test_a_spreadsheet_changes_nothing(tmp_path, spreadsheet):
    expected = panokit.read_report(path := saved(tmp_path / "report.csv"))
    resave(path, **spreadsheet)
    assert panokit.read_report(path) == expected


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula(tmp_path, delimiter):
    text = saved(tmp_path / "report.csv").read_text("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@")) and cell != "-1.500000"] == []
    assert "0012" not in cells


@pytest.mark.parametrize(
    ("index", "changes", "turn"),
    [
        (0, {"pitch": 5}, Turn(Tilt(5, -1.5))),
        (0, {"status": "unsure"}, Turn()),
        (0, {"rotate_yaw": 90}, Turn(SURE, yaw=90)),
        (1, {"roll": 0.1}, Turn(Tilt(0.1, 0.1))),
        (2, {"roll": 2}, Turn(Tilt(3.21987, 2))),
        (2, {"status": "OK"}, Turn(DOUBTFUL)),
        (3, {"pitch": 1, "roll": 2}, Turn(Tilt(1, 2))),
        (4, {"rotate_yaw": 3}, Turn(None, 3, 1 / 3)),
        (5, {"tags_only": False, "pitch": 4}, Turn(Tilt(4, -1.5))),
        (5, {"tags_only": False}, Turn(SURE)),
        (5, {"style": "fog"}, Turn(SURE)),
    ],
)
def test_edits_win_over_the_recorded_rotation(tmp_path, index, changes, turn):
    assert read_edited(tmp_path, OUTCOMES[index], **changes).turn == turn


@pytest.mark.parametrize(
    "changes",
    [
        {"pitch": None},
        {"pitch": "n/a"},
        {"roll": float("nan")},
        {"status": "fine"},
        {"style": 3},
        {"seed": "1.2E+11", "style": "fog"},
        {"seed": "1,000", "style": "fog"},
        {"seed": -1, "style": "fog"},
        {"strength": 60, "style": "fog"},
        {"yaw": 3},
        {"file": 3},
        {"up": [1]},
        {"rotation": Tilt(1, 2).rotation.tolist()},
        {"rotation": np.ones((3, 3)).tolist(), "pitch": None, "roll": None, "up": None},
    ],
)
def test_a_line_in_doubt_is_refused_by_its_number(tmp_path, changes):
    with pytest.raises(panokit.PanokitError, match=f"line 1: .*{next(iter(changes))}"):
        read_edited(tmp_path, OUTCOMES[0], **changes)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("Total,3,4", "Total is not a picture"),
        ("a.jpg,3,4", "on line 2 too"),
        ("b.jpg,1500000,0", "decimal mark"),
    ],
)
def test_a_table_typed_by_hand_is_checked(tmp_path, last, cause):
    (tmp_path / "r.csv").write_text(f"File, Pitch, Roll\na.jpg,1,2\n{last}\n")
    with pytest.raises(panokit.PanokitError, match=f"line 3: .*{cause}"):
        panokit.read_report(tmp_path / "r.csv")


@pytest.mark.parametrize("yaw", ["Rotate Yaw", "rotate-yaw", "rotate_yaw (deg)", "Rotate yaw °"])
def test_a_column_is_known_however_its_name_is_typed(tmp_path, yaw):
    (tmp_path / "r.csv").write_text(f"File,Pitch (°),Roll [degrees],{yaw}\na.jpg,1,2,30\n", encoding="utf-8")
    assert panokit.read_report(tmp_path / "r.csv")[0].turn == Turn(Tilt(1, 2), yaw=30)


def test_a_line_with_fewer_keys(tmp_path):
    assert read_edited(tmp_path, OUTCOMES[5], tags_only=None).turn == Turn(SURE)
    assert read_edited(tmp_path, OUTCOMES[0], output=None, rotation=None).turn == Turn(SURE)  # from `tilt`
    assert read_edited(tmp_path, Outcome(Path("a.jpg"), output=Path("b.jpg"))).turn is None


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.parametrize("report", ["r.csv", "r.jsonl"])
@pytest.mark.parametrize(
    "command",
    [
        ("level",),
        ("level", "--pitch", 20 / 3, "--roll", -121),
        ("level", "--pitch", 5, "--tags-only"),
        ("rotate", "--yaw", 33, "--roll", 5, "--interpolation", "linear"),
    ],
)
def test_applying_a_report_gives_the_same_bytes_and_inverting_it_the_input(cli, picture, command, report):
    pixels = picture("in/a.png")
    picture("in/day 2/b.jpg", 1)
    cli(*command, "in", "-o", "out", "--report", report)
    assert cli("apply", report, "-o", "again").status == 0 and contents("again") == contents("out")
    assert cli("apply", report, "-o", "back", "--invert").status == 0
    assert contents("back").keys() == contents("in").keys()
    assert np.abs(panokit.read("back/a.png").pixels.astype(int) - pixels).max() <= 3


def test_an_edited_report_is_applied_in_place_and_inverted(cli, picture):
    pixels = picture("in/day1/a.png")
    picture("in/day2/b.png")
    cli("level", "in", "-o", "out", "--pitch", 5, "--report", "r.csv")
    header, line, _ = rows_of("r.csv")
    line[2] = "-20,5"
    with Path("r.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows([header, line])
    assert "edited" in cli("apply", "r.csv", "-o", "back", "--invert").err
    for folder in ("new", "out"):
        assert cli("apply", "r.csv", "-o", folder, "--overwrite").status == 0
    assert np.array_equal(panokit.read("out/day1/a.png").pixels, panokit.level(pixels, Tilt(-20.5, 0)))
    cli("apply", "r.csv", "new", "-o", "back", "--invert", "--interpolation", "cubic")
    assert np.abs(panokit.read("back/a.png").pixels.astype(int) - pixels).max() <= 3


def test_estimates_can_be_saved_and_applied_from_another_folder(cli, panoramas, monkeypatch):
    panokit.write("in/a.jpg", panokit.rotate(panoramas["city"], pitch=9))
    cli("tilt", "in", "--report", "reports/r.csv")
    cli("level", "in", "-o", "out")
    monkeypatch.chdir("reports")
    assert cli("apply", "r.csv", "-o", "../again").status == 0 and contents("../again") == contents("../out")


def test_a_report_never_leads_to_a_changed_original_or_a_second_turn(cli, picture):
    picture("in/a.png")
    cli("level", "in", "-o", "out", "--pitch", 5, "--report", "r.csv")
    assert cli("apply", "r.csv", "--invert", "-o", "in", "--overwrite").status == 2
    assert cli("apply", "r.csv", "-o", "new", "--report", "r.csv", "--overwrite").status == 2
    assert "turned already" in cli("apply", "r.csv", "out", "-o", "new").err
    assert cli("level", "in", "-o", "new", "--report", "r.xlsx").status == 2 and not Path("new").exists()
