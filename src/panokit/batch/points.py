"""Moves a table of points or hotspots by the turns in a report."""

import csv
import io
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from panokit.batch.outcome import Outcome
from panokit.batch.replay import located_lines, names_of
from panokit.batch.tables import DECIMALS, Row, Table, file_name, key_of, number, row_of
from panokit.errors import PanokitError
from panokit.media import read_header
from panokit.sphere.layout import Layout
from panokit.turns import Turn

_PIXELS, _ANGLES = ("x", "y"), ("yaw", "pitch")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def moved_points(report: Path, points: Path, invert: bool = False) -> bytes:
    """The table in its own format, with new coordinates and all else as it was."""
    lines, table = located_lines(report), Table(points, {*_PIXELS, *_ANGLES})
    names, records = names_of(lines, invert), list(table)
    if not records:
        raise PanokitError(f"{points}: it has no points")
    mark = _decimal_mark(table, [row_of(record) for _, record in records])
    layout = cache(lambda picture: read_header(picture).layout)

    def line_for(row: Row) -> Outcome:
        if "file" not in row:
            if len(lines) > 1:
                raise PanokitError(
                    f"{report} has {len(lines)} pictures; name this point's in a column called file"
                )
            return lines[0]
        name = Path(str(file_name(row)).strip())
        if line := names.find(name, name):
            return line
        raise PanokitError(f"{report} has no line for {name}")

    for count, record in records:
        with table.at(count):
            row = row_of(record)
            line = line_for(row)
            if line.track:
                raise PanokitError(f"{line.file} has a turn for each frame, and points have no frames")
            if line.turn is None:
                raise PanokitError(f"the report has no turn for {line.file} ({line.error})")
            moved: dict[str, float] = {}
            if row.keys() & _PIXELS:
                before = layout(line.file if line.file.exists() or not line.output else _whole(line.output))
                _check_unambiguous(row, mark)
                moved |= _moved_pixels(row, line.turn, before, invert)
            if row.keys() & _ANGLES or not moved:
                moved |= _moved_angles(row, line.turn.inverse() if invert else line.turn)
            for name in record:
                if (value := moved.get(key_of(name))) is not None:
                    text = f"{value:z.{DECIMALS}f}"
                    record[name] = text.replace(".", mark) if table.is_csv else float(text)
    return _encoded(table, [record for _, record in records])


def _whole(output: Path) -> Path:
    """An output can stand in for its missing input, if it is sure to have the same shape."""
    if read_header(output).layout.is_partial:
        raise PanokitError(f"the original of {output} is needed, since it is a partial sphere")
    return output


def _moved_pixels(row: Row, turn: Turn, layout: Layout, invert: bool) -> dict[str, float]:
    if invert:
        turn, layout = turn.inverse(layout), layout.turned(turn.rotation.T)
    point = np.array([number(row, key) for key in _PIXELS])
    if (point < -1).any() or (point > layout.size).any():
        raise PanokitError(
            f"x {row['x']}, y {row['y']} is outside the {layout.size[0]}x{layout.size[1]} picture"
        )
    return dict(zip(_PIXELS, turn.points(point, layout), strict=True))


def _moved_angles(row: Row, turn: Turn) -> dict[str, float]:
    if not row.keys() & _ANGLES:
        raise PanokitError("a point needs x and y, or yaw and pitch")
    yaw, pitch = (number(row, key) for key in _ANGLES)
    if abs(yaw) > 360 or abs(pitch) > 90:
        raise PanokitError(f"yaw is within ±360 degrees and pitch within ±90, not {yaw:g} and {pitch:g}")
    return dict(zip(_ANGLES, turn.hotspots((yaw, pitch)), strict=True))


def _decimal_mark(table: Table, rows: list[Row]) -> str:
    cells = (str(row.get(key, "")).strip() for row in rows for key in (*_PIXELS, *_ANGLES))
    marks = (mark for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell)
    return next(marks, "," if table.delimiter == ";" else ".")


def _check_unambiguous(row: Row, mark: str) -> None:
    for key in _PIXELS:
        cell = row.get(key)
        if isinstance(cell, str) and _MAYBE_THOUSANDS.fullmatch(cell.strip()) and mark not in cell:
            raise PanokitError(
                f"{key} is {cell}, which may be thousands or a fraction; leave out thousands marks"
            )


def _encoded(table: Table, records: list[dict[str, Any]]) -> bytes:
    if not table.is_csv:
        return "".join(f"{json.dumps(record)}\n" for record in records).encode()
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.delimiter)
    writer.writerow(table.header)
    writer.writerows(record.values() for record in records)
    return text.getvalue().encode("utf-8-sig", "surrogateescape")
