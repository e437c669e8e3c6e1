"""A report's line as CSV cells, and back.

Spreadsheets round numbers, take a decimal point for a thousands mark, and lose letters that their code page
lacks. So the `recorded` cell keeps the exact values as ASCII text, and a cell that only shows such wear
counts as unedited.
"""

import json
import re
from contextlib import suppress
from typing import Any

from panokit.batch.frame_lines import ROTATE_KEYS
from panokit.batch.looks import LOOK_KEYS
from panokit.batch.tables import DECIMALS, Row, number, plain_number
from panokit.errors import PanokitError

_ANGLES = ("pitch", "roll", *ROTATE_KEYS)
_NUMBERS = (*_ANGLES, "uncertainty", "strength")
_NAMES = ("file", "output", "style", "like")
_FORMULA_AFTER_SEMICOLON = re.compile(r";(?=[\s\"]*[-+=@])")
COLUMNS = (
    *("file", "status", "pitch", "roll", "uncertainty", "frame", "time", *ROTATE_KEYS, *LOOK_KEYS),
    *("output", "error", "dropped", "companions", "tags_only", "interpolation", "up", "rotation", "recorded"),
    *("shot", "frames", "checksum", "companion_files"),
)


def cells_of(line: dict[str, Any]) -> list[str]:
    recorded = {key: line[key] for key in _NUMBERS if key in line}
    recorded |= {key: line[key] for key in _NAMES if not _is_plain(line.get(key, ""))}
    line = line | {"recorded": recorded}
    return [_cell(key, line[key]) if key in line else "" for key in COLUMNS]


def line_of(row: Row) -> Row:
    line: Row = {key: value.strip() for key, value in row.items()}
    try:
        recorded = dict(json.loads(line.pop("recorded", "{}")))
    except (TypeError, ValueError):
        raise PanokitError("recorded is damaged; clear it") from None
    for key in line.keys() & _NAMES:
        if key in recorded and _is_worn_name(line[key], str(recorded[key])):
            line[key] = recorded[key]
    for key in line.keys() & _NUMBERS:
        if key in recorded and _is_worn_number(line[key], number(recorded, key), key != "strength"):
            line[key] = recorded[key]
        elif key in _ANGLES and abs(number(line, key)) > 360:
            raise PanokitError(f"{key} is {line[key]}, more than a full turn; was its decimal mark lost?")
    return line


def _cell(key: str, value: Any) -> str:
    if key in _NUMBERS:
        return f"{value:z.{DECIMALS}f}"
    if isinstance(value, bool):
        return "yes"  # spreadsheets translate "true"
    if not isinstance(value, str):
        return json.dumps(value).replace(";", "\\u003b")
    text = _shown(value)
    if key == "style" and text[0].isalpha():  # with ./ before it, a shipped style would be a folder
        return text
    if key in _NAMES:
        # Still the same path, and neither a formula nor a number.
        return text if re.match(r"\.*/|\w.*\.[a-zA-Z]+$", text) else f"./{text}"
    return text if text[:1].isalpha() else f"'{text}"


def _shown(text: str) -> str:
    """On one line, and with no formula in it for a spreadsheet that splits at tabs or semicolons."""
    return _FORMULA_AFTER_SEMICOLON.sub("?", "".join(c if c.isprintable() else "?" for c in text))


def _is_plain(name: str) -> bool:
    return name.isascii() and name == _shown(name).strip()


def _is_worn_name(cell: str, exact: str) -> bool:
    return "?" in cell or not cell.isprintable() or cell.removeprefix("./") == exact.strip()


def _is_worn_number(cell: str, exact: float, may_be_rounded: bool) -> bool:
    """A number that was typed, such as a strength of 0.75, is edited when it becomes 0.8."""
    text = plain_number(cell)
    ungrouped = re.sub(r"[.'\s\N{RIGHT SINGLE QUOTATION MARK}]", "", text)
    with suppress(ValueError):
        if int(ungrouped) == int(f"{exact:.{DECIMALS}f}".replace(".", "")):
            return True
    with suppress(ValueError):
        decimals = min(len(text.partition(".")[2]) or DECIMALS, DECIMALS) if may_be_rounded else DECIMALS
        return abs(float(text) - exact) <= 0.5 * 10.0**-decimals + 0.5 * 10.0**-DECIMALS
    return False
