"""Collections of pictures: a folder, or a CSV manifest that labels and credits its files."""

import csv
import difflib
import io
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from panokit.batch.sources import absolute, pictures_in
from panokit.batch.tables import delimiter_of
from panokit.errors import PanokitError
from panokit.evaluation.layouts import is_left_out, layout_labels
from panokit.media import read_panorama, sphere_of
from panokit.sphere.pixels import small_copy

MANIFEST = "manifest.csv"
SPLITS = {
    "": "",
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
LEVELS = {"": "", "trusted": "trusted", "likely": "likely", "yes": "", "true": "", "no": "no", "false": "no"}
COLUMNS = {"file", "split", "group", "scene", "light", "level", "licence", "author"}
COLUMN_ALIASES = {"condition": "light", "license": "licence"}
Item = TypeVar("Item")
Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class Entry:
    path: Path
    group: str  # pictures of one place; a split never parts them
    split: str = ""
    scene: str = ""
    light: str = ""
    level: str = ""
    licence: str = ""
    author: str = ""

    @property
    def is_level(self) -> bool:
        return self.level != "no"


def read_collection(path: Path) -> list[Entry]:
    """The pictures of a manifest or a folder. A manifest in or just above the folder labels them."""
    if path.is_file():
        entries = _read_manifest(path)
    elif path.is_dir():
        entries = _listed_in_manifest(absolute(path)) or [
            _unlisted(file, path) for file in pictures_in(path) if not is_left_out(absolute(file))
        ]
    else:
        raise PanokitError(f"{path}: no such file or folder")
    if not entries:
        raise PanokitError(f"{path}: no pictures")
    return entries


def without_test(entries: list[Entry]) -> list[Entry]:
    """Without test pictures, nor others of their groups."""
    tested = {key for entry in entries if entry.split == "test" for key in (entry.path, entry.group)}
    return [entry for entry in entries if not {entry.path, entry.group} & tested]


def hold_out(entries: list[Entry], share: float) -> tuple[list[Entry], list[Entry]]:
    """Training and validation pictures, split by group within each kind. Test pictures are neither."""
    usable = without_test(entries)
    held = {entry.group for entry in usable if entry.split == "validation"}
    for kind in set() if held else {(entry.scene, entry.level) for entry in usable}:
        groups = {entry.group for entry in usable if (entry.scene, entry.level) == kind}
        shuffled = sorted(groups, key=lambda group: zlib.crc32(group.encode(errors="replace")))
        held.update(shuffled[: min(round(share * len(groups)), len(groups) - 1)])
    return [e for e in usable if e.group not in held], [e for e in usable if e.group in held]


def evenly(entries: list[Entry], most: int | None) -> list[Entry]:
    """At most that many, from all over the list: neighbours are often frames of one drive."""
    count = min(len(entries), most or len(entries))
    return [entries[index * len(entries) // count] for index in range(count)]


def rgb_copy(pixels: np.ndarray, width: int, height: int | None = None) -> np.ndarray:
    """(height or width / 2, width, 3) uint8."""
    return cv2.convertScaleAbs(small_copy(pixels, width, height), alpha=255)


def load_panorama(entry: Entry, width: int) -> np.ndarray:
    """(width / 2, width, 3) uint8."""
    return rgb_copy(sphere_of(read_panorama(entry.path, width))[0], width)


def on_all_cores(work: Callable[[Item], Loaded], items: Sequence[Item]) -> list[Loaded]:
    with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
        return list(pool.map(work, items))


def _unlisted(file: Path, folder: Path) -> Entry:
    relative = file.relative_to(folder)
    labels = {"group": relative.as_posix()} | layout_labels(absolute(file))
    labels["split"] = SPLITS[labels.get("split", "")] or _split_of_folder(relative)
    return Entry(file, **labels)


def _split_of_folder(relative: Path) -> str:
    return SPLITS.get(relative.parts[0].lower(), "")


def _listed_in_manifest(folder: Path) -> list[Entry]:
    for parent in (folder, *folder.parents[:2]):
        if (parent / MANIFEST).is_file():
            return [entry for entry in _read_manifest(parent / MANIFEST) if entry.path.is_relative_to(folder)]
    return []


def _read_manifest(path: Path) -> list[Entry]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter = delimiter_of(text.lstrip().partition("\n")[0])
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except (OSError, UnicodeError, csv.Error) as error:
        raise PanokitError(f"{path}: can't be read as a CSV manifest in UTF-8 ({error})") from error
    header = [COLUMN_ALIASES.get(name.lower(), name.lower()) for name in rows[0][1]] if rows else []
    for name in set(header) - COLUMNS:
        if meant := difflib.get_close_matches(name, COLUMNS - set(header), 1, 0.8):
            raise PanokitError(f"{path}: the column {name!r} would be ignored; should it be {meant[0]!r}?")
    if "file" not in header:
        raise PanokitError(f"{path}: the first row must name the columns, and one of them `file`")
    entries = []
    for line, row in rows[1:]:
        if any(row[len(header) :]):
            raise PanokitError(f"{path}, line {line}: more cells than the header has columns")
        entries.append(_entry(dict(zip(header, row, strict=False)), path, line))
    return entries


def _entry(row: dict[str, str], manifest: Path, line: int) -> Entry:
    labels = {field.name: row.get(field.name, "") for field in fields(Entry) if field.name != "path"}
    labels |= {name: labels[name].lower() for name in ("split", "scene", "light", "level")}
    file = row.get("file", "").replace("\\", "/")
    if not file:
        raise PanokitError(f"{manifest}, line {line}: no file name")
    if labels["split"] not in SPLITS:
        raise PanokitError(
            f"{manifest}, line {line}: split is train, validation or test, not {row['split']!r}"
        )
    if labels["level"] not in LEVELS:
        raise PanokitError(
            f"{manifest}, line {line}: level is trusted, likely, yes or no, not {row['level']!r}"
        )
    labels["split"] = SPLITS[labels["split"]] or _split_of_folder(Path(file))
    labels |= {"level": LEVELS[labels["level"]], "group": labels["group"] or file}
    return Entry(absolute(manifest.parent / file), **labels)
