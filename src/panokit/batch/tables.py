"""Rows of the JSON Lines and CSV files that users edit, and that spreadsheets save in any locale."""

import csv
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from panokit.errors import PanokitError
from panokit.media.atomic import naming

Row = dict[str, Any]  # keys in lower case, and no empty values

DECIMALS = 6  # of a number in a cell; with fewer, some locales see a date
_DEGREES = re.compile(r"[(\[](°|deg|degrees)[)\]]|°")
_WORKBOOKS = {".xlsx", ".xls", ".ods", ".numbers"}
_SIGNS = str.maketrans(
    {"\N{MINUS SIGN}": "-", ",": ".", "\N{ARABIC DECIMAL SEPARATOR}": "."}
    | dict.fromkeys("°\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}\N{ARABIC LETTER MARK}", "")
)


def is_csv(path: Path) -> bool:
    if path.suffix.lower() in _WORKBOOKS:
        raise PanokitError(f"{path}: workbooks are neither read nor written; use .csv or .jsonl")
    return path.suffix.lower() in (".csv", ".tsv")


def delimiter_of(header: str) -> str:
    """A header holds nothing but names, so its commonest separator is the file's."""
    return max(",;\t", key=header.count)


class Table:
    """A file's records as they are written, each with its line number."""

    def __init__(self, path: Path, needs: set[str]) -> None:
        """A CSV's header is the first line that names any column in `needs`."""
        self.path, self.needs = path, needs
        self.is_csv, self.delimiter = is_csv(path), ","
        self.header: list[str] = []

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        # Bytes that aren't UTF-8 pass through, as they do in file names.
        with (
            naming(self.path),
            self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file,
        ):
            try:
                yield from self._csv_records(file) if self.is_csv else _json_records(file)
            except csv.Error as error:
                raise PanokitError(f"not CSV: {error}") from None

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        with naming(f"{self.path}, line {line}"):
            yield

    def _csv_records(self, file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
        above = self._read_header(file)
        # A column without a name gets one of blanks, so that its cells keep their place.
        columns = [name if name.strip() else " " * (index + 1) for index, name in enumerate(self.header)]
        rows = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True)
        for cells in map(self._unpacked, rows):
            if "".join(cells[len(self.header) :]).strip():
                cause = f"more cells than columns; is a '{self.delimiter}' in a number or name unquoted?"
                raise PanokitError(f"line {above + rows.line_num} has {cause}")
            if "".join(cells).strip():
                yield above + rows.line_num, dict(zip(columns, cells, strict=False))

    def _read_header(self, file: TextIO) -> int:
        for count, text in enumerate(file, 1):
            self.delimiter = delimiter_of(text)
            self.header = self._unpacked(
                next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True), [])
            )
            keys = [key for key in map(key_of, self.header) if key]
            if self.needs.intersection(keys) and len(keys) > 1:
                if twice := {key for key in keys if keys.count(key) > 1}:
                    raise PanokitError(f"two columns are named {min(twice)}")
                return count
        names = " or ".join(sorted(self.needs))
        raise PanokitError(f"no header line with a column named {names}; save it as CSV in UTF-8")

    def _unpacked(self, cells: list[str]) -> list[str]:
        """A spreadsheet that expected another delimiter saves each whole line as one quoted cell."""
        if len(cells) == 1 and self.delimiter in cells[0]:
            return next(csv.reader(cells, delimiter=self.delimiter))
        return cells


@lru_cache(maxsize=256)
def key_of(name: str) -> str:
    """`Rotate Yaw (°)` is `rotate_yaw`."""
    return "_".join(_DEGREES.sub("", name.lower()).replace("-", " ").split())


def row_of(record: dict[str, Any]) -> Row:
    return {key_of(name): value for name, value in record.items() if value is not None and str(value).strip()}


def file_name(row: Row, key: str = "file") -> Path:
    if not isinstance(name := row.get(key), str) or "\0" in name:
        raise PanokitError(f"{key} must be a file's name, not {name or ''!r}")
    try:
        os.fsencode(name)
    except UnicodeError:
        raise PanokitError(f"{name} can't be a file's name here; use a UTF-8 locale") from None
    return Path(name)


def plain_number(value: object) -> str:
    """With the digits, minus sign and decimal point that Python reads."""
    return unicodedata.normalize("NFKC", str(value)).translate(_SIGNS).strip()


def number(row: Row, key: str) -> float:
    if key not in row:
        raise PanokitError(f"{key} is missing; give a number, or 0")
    text = plain_number(row[key])
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or not math.isfinite(float(text)):
        raise PanokitError(f"{key} is not a number: {row[key]!r}")
    return float(text)


def _json_records(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    for count, text in enumerate(file, 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise PanokitError(
                f"line {count} is not a JSON object on one line, in UTF-8: {text.strip()[:40]!r}"
            )
        yield count, record
