"""Reports: a line for each file, as JSON Lines or CSV."""

import csv
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final, TextIO

from panokit.batch import cells
from panokit.batch.frame_lines import FrameLines
from panokit.batch.lines import outcome_of
from panokit.batch.outcome import Outcome
from panokit.batch.sources import MEDIA
from panokit.batch.tables import Row, Table, file_name, is_csv, row_of
from panokit.errors import PanokitError
from panokit.media.atomic import SCRATCH_PREFIX, PathLike, drafting
from panokit.video import is_video


def read_report(path: PathLike) -> list[Outcome]:
    """Each line, with the `turn` that it asks for after any edits. That of a failed line is None.

    The lines of a video's frames become the `track` of its own line, which then has no `turn` either.
    """
    table = Table(Path(path), {"file"})
    lines: dict[Path, tuple[int, Row]] = {}
    frames: dict[Path, FrameLines] = defaultdict(FrameLines)
    seen: dict[Path, int] = {}
    for count, record in table:
        with table.at(count):
            row = row_of(record)
            line = cells.line_of(row) if table.is_csv else row
            file = file_name(line)
            if "frame" in line and is_video(file):
                frames[file].add(line)
                lines.setdefault(file, (count, {"file": line["file"]}))  # in case the video has no line
            elif (first := seen.setdefault(file, count)) != count:
                raise PanokitError(f"{file} is on line {first} too; delete one of them")
            else:
                lines[file] = count, line
    outcomes = []
    for file, (count, line) in lines.items():
        with table.at(count):
            outcomes.append(outcome_of(line, frames.get(file)))
    if not outcomes:
        raise PanokitError(f"{path}: the report has no lines")
    return outcomes


def check_report(path: Path, may_replace: bool) -> None:
    if path.is_dir() or path.suffix.lower() in MEDIA:
        raise PanokitError(f"{path}: a report is a file whose name ends in .jsonl or .csv")
    if path.is_file() and not may_replace:
        raise PanokitError(f"{path} exists; use --overwrite to replace it, or give the report another name")


@contextmanager
def writing_report(
    path: Path, whole: Callable[[Path], None] = lambda draft: None
) -> Iterator[Callable[[Outcome], None]]:
    """Yields a function that adds a line. The finished draft is shown to `whole`, and then renamed."""
    if path.exists() and not path.is_file():  # a pipe or terminal
        with _opened(path, is_csv(path)) as file:
            yield _adder(file, is_csv(path))
        return
    target = path.resolve()
    # The same name each time, so that the draft of a killed run is replaced.
    name = f"{SCRATCH_PREFIX}{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.draft"
    with drafting(target, name) as draft:
        with _opened(draft, is_csv(path)) as file:
            yield _adder(file, is_csv(path), "\t" if path.suffix.lower() == ".tsv" else ",")
        whole(draft)


def _opened(path: Path, as_csv: bool) -> TextIO:
    # Excel takes a CSV for UTF-8 only if it has a byte-order mark.
    return path.open("w", encoding="utf-8-sig" if as_csv else "utf-8", newline="")


def _adder(file: TextIO, as_csv: bool, delimiter: str = ",") -> Callable[[Outcome], None]:
    if not as_csv:
        return lambda outcome: file.writelines(f"{json.dumps(line)}\n" for line in outcome.to_lines())

    def write(row: Sequence[str]) -> None:
        # Spreadsheets may split at semicolons too.
        quoting: Final = csv.QUOTE_ALL if any(";" in cell for cell in row) else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerow(row)

    def add(outcome: Outcome) -> None:
        for line in outcome.to_lines():
            write(cells.cells_of(line))

    write(cells.COLUMNS)
    return add
