"""What is known and decided about each picture, kept in step with the folder and the report."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from panokit.batch.outcome import Outcome
from panokit.batch.tables import Table
from panokit.errors import PanokitError
from panokit.media import write_bytes
from panokit.web.entry import Entry, Notes
from panokit.web.folder import Folder, Stamp, as_listed, stamp_of


def id_of(name: str) -> str:
    """Requests name a picture by this, and so can't spell a path."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


class Review:
    def __init__(self, folder: Folder, earlier: Iterable[Outcome] = ()) -> None:
        """`earlier` holds another report's lines, for the pictures that have no decision yet."""
        self.folder = folder
        self.names: dict[str, str] = {}  # by id, of the pictures that are in the folder
        self.problem: str | None = None  # why the report couldn't be saved
        self.examples: set[Path] = set()  # the photos that `earlier`'s styles follow
        self._entries: dict[str, Entry] = {}  # also of other files, whose decisions are kept
        self._unsaved: dict[str, Entry] = {}
        self._versions: dict[str, int] = {}
        self._version = self._listed_at = int.from_bytes(os.urandom(5))  # unlike that of an earlier run
        self._report_stamp: Stamp | None = None
        self._lock = threading.RLock()
        self._read_if_edited()
        self.rescan()
        for name, entry in self._entries.items():
            if entry.outcome.status == "failed" and not entry.is_waiting and id_of(name) in self.names:
                self._put(name, entry.forgotten())  # the cause may be gone
        self._start_from(earlier)

    def __getitem__(self, name: str) -> Entry:
        with self._lock:
            return self._entries[name]

    def since(self, version: int | None) -> tuple[int, bool, dict[str, Entry]]:
        """The present version, whether all pictures follow, and those that changed after `version`."""
        with self._lock:
            after = version if version is not None and self._listed_at <= version <= self._version else None
            names = [n for n in self.names.values() if after is None or self._versions.get(n, 0) > after]
            return self._version, after is None, {name: self._entries[name] for name in names}

    def waiting(self) -> list[str]:
        with self._lock:
            return [name for name in self.names.values() if self._entries[name].is_waiting]

    def unsure_first(self) -> list[str]:
        with self._lock:
            return sorted(
                self.names.values(), key=lambda name: self._entries[name].outcome.status != "unsure"
            )

    def change(self, names: Iterable[str], change: Callable[[Entry], Entry], save: bool = True) -> None:
        """What costs only time to find again needn't be saved at once."""
        with self._lock:
            self._catch_up()
            for name in names:
                if (entry := change(self._entries[name])) is not self._entries[name]:
                    self._put(name, entry)
            if save:
                self.save()

    def rescan(self) -> None:
        with self._lock:
            self._catch_up()
            stamps = self.folder.scan()
            for name, stamp in stamps.items():
                known = self._entries.get(name)
                entry = (
                    known.for_file(stamp) if known else Entry.waiting(self._file(name), Notes(source=stamp))
                )
                if entry is not known:
                    self._put(name, entry)
            if stamps.keys() != set(self.names.values()):
                self.names = {id_of(name): name for name in sorted(stamps, key=as_listed)}
                self._listed_at = self._version = self._version + 1

    def save(self) -> None:
        with self._lock:
            try:
                if self._unsaved or self.problem:
                    self._read_if_edited()
                    write_bytes(self.folder.report, "".join(self._lines()).encode())
                    self._report_stamp, self._unsaved = stamp_of(self.folder.report), {}
            except PanokitError as error:
                self.problem = str(error)
                raise
            self.problem = None

    def _lines(self) -> Iterable[str]:
        present = set(self.names.values())
        for name, entry in self._entries.items():
            if name in present or entry.is_decided or entry.outcome.look or not entry.notes.source:
                yield entry.text + "\n"

    def _put(self, name: str, entry: Entry) -> None:
        self._entries[name] = self._unsaved[name] = entry
        self._versions[name] = self._version = self._version + 1

    def _catch_up(self) -> None:
        """A report that can't be read is left as it is until it is mended, and the review goes on."""
        try:
            self._read_if_edited()
        except PanokitError as error:
            self.problem = str(error)

    def _read_if_edited(self) -> None:
        """An editor or a second server may have written the report, and its changes are kept."""
        report = self.folder.report
        if report.is_symlink() or (report.exists() and not report.is_file()):
            raise PanokitError(f"{report}: not a regular file")
        if (stamp := stamp_of(report)) in (None, self._report_stamp):
            return
        table, entries = Table(report, {"file"}), {}
        for count, line in table:
            with table.at(count):
                entry = Entry.parse(line)
                name = self.folder.name_of(report.parent / entry.outcome.file)
                if name in entries:
                    raise PanokitError(f"{name} is on an earlier line too; delete one of them")
                entries[name] = entry
        # A decision in the file outranks an estimate that wasn't saved yet.
        ours = {
            name: entry
            for name, entry in self._unsaved.items()
            if entry.is_decided or name not in entries or not entries[name].is_decided
        }
        self._entries, self._report_stamp = self._entries | entries | ours, stamp
        self._listed_at = self._version = self._version + 1

    def _start_from(self, lines: Iterable[Outcome]) -> None:
        named = {self.folder.name_of(line.file.parent.resolve() / line.file.name): line for line in lines}
        if named and named.keys().isdisjoint(self.names.values()):
            raise PanokitError(f"the report to start from names no picture in {self.folder.root}")
        for name in named.keys() & self.names.values():
            line, entry = named[name], self._entries[name]
            look = line.look and line.look.starting_from(Path.cwd())
            if look and look.like:
                self.examples.add(look.like)
            if entry.outcome.look or entry.notes.look_chosen:
                look = entry.outcome.look
            if line.turn and not entry.is_decided:
                line = replace(line, file=self._file(name), output=None, dropped=())
                line = replace(line, companions=(), companion_files=(), look=look)
                self._put(name, Entry.of(line, entry.notes).noting(estimate=None))
            elif look and not entry.is_decided:  # a failure, which is tried again
                self._put(name, entry.restyled(look))

    def _file(self, name: str) -> Path:
        """Relative where the report lies in the folder, so that the two can move together."""
        return Path(name) if self.folder.report.parent == self.folder.root else self.folder.root / name
