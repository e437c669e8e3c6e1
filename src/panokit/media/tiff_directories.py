"""TIFF directories as dictionaries, to move tags between a TIFF file and a block of EXIF."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from panokit.media.tiff_patching import (
    DIRECTORY,
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    INTEROPERABILITY,
    LONG,
    MAKER_NOTE,
    order_of_count,
)

BYTE, LONG8 = 1, 16
CUT = -1
_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), 1)) | {16: 8, 17: 8, 18: 8}  # by type
_SUBDIRECTORIES = (EXIF_DIRECTORY, GPS_DIRECTORY, INTEROPERABILITY)
_RICOH_LABEL = b"[Ricoh Camera Info]\0"
_NOTE_HEADERS = (8, 12, 0, 6, 10)  # bytes that makers put before their directory


class Entry(NamedTuple):
    kind: int
    length: int  # in values
    data: bytes | memoryview
    start: int = 0  # where the data lay


Directory = dict[int, "Entry | Directory"]


@dataclass(frozen=True)
class Dialect:
    order: str
    is_big: bool = False

    @classmethod
    def of(cls, data: bytes) -> "Dialect":
        return cls("<" if data.startswith(b"II") else ">", b"+" in data[2:4])

    @property
    def word(self) -> int:
        return 8 if self.is_big else 4

    def header(self, first: int) -> bytes:
        version = self._pack("HHH", 43, 8, 0) if self.is_big else self._pack("H", 42)
        return (b"II" if self.order == "<" else b"MM") + version + self._pack("P", first)

    def first(self, data: bytes) -> int:
        return self._number("P", data, self.word)

    def read(self, data: bytes, at: int, lost: set[int], depth: int = 0) -> tuple[Directory, int]:
        """A directory and where the next is. `lost` gets unreadable tags, and CUT if it ends early."""
        directory: Directory = {}
        entries = self._entries(data, at)
        room = len(data)  # entries that overlap could claim far more
        for entry in entries:
            tag, kind, length, pointer = struct.unpack_from(self._format("HHPP"), data, entry)
            size = length * _SIZES.get(kind, 0)
            start = entry + 4 + self.word if size <= self.word else pointer
            if tag in directory:
                continue
            if tag in _SUBDIRECTORIES:
                target = self._number("P" if size == self.word else "I", data, start)
                if depth < 2:
                    directory[tag] = self.read(data, target, lost, depth + 1)[0]
            elif kind in _SIZES and size <= min(room, len(data) - start):
                directory[tag] = Entry(kind, length, memoryview(data)[start : start + size], start)
                room -= size
            else:
                lost.add(tag)
        if at + 2 > len(data) or len(entries) < self._number("C", data, at):
            lost.add(CUT if depth == 0 else EXIF_DIRECTORY)
        return directory, self._number("P", data, entries.stop) if entries else 0

    def written(self, directory: Directory, at: int, following: int = 0) -> bytes:
        """A directory and then its values, to be put at an even offset."""
        rows = [self._pack("C", len(directory))]
        values = bytearray()
        first_value = at + len(rows[0]) + len(directory) * (4 + 2 * self.word) + self.word
        for tag, entry in sorted(directory.items()):
            start = first_value + len(values)
            field = self._pack("P", start)
            if isinstance(entry, dict):
                kind, length, data = LONG8 if self.is_big else LONG, 1, self.written(entry, start)
            else:
                kind, length = entry.kind, entry.length
                data = self._moved_note(entry, start) if tag == MAKER_NOTE else bytes(entry.data)
                if len(data) <= self.word:
                    field, data = data.ljust(self.word, b"\0"), b""
            rows.append(self._pack("HHP", tag, kind, length) + field)
            values += data + bytes(len(data) % 2)
        return b"".join([*rows, self._pack("P", following), values])

    def _moved_note(self, note: Entry, start: int) -> bytes:
        """Most maker notes count offsets from the start of the file. The others need no change."""
        data = bytearray(note.data)
        for header in _NOTE_HEADERS:
            own = Dialect(order_of_count(data[header : header + 2], self.order))
            pointers = own._note_pointers(bytes(data), header, note.start)
            if pointers and start + len(data) < 2**32:
                for at in set(pointers):
                    data[at : at + 4] = own._pack("I", own._number("I", note.data, at) + start - note.start)
                break
        return bytes(data)

    def _note_pointers(self, note: bytes, at: int, base: int, depth: int = 0) -> list[int]:
        """Where a directory at `at` has offsets into its note. None, unless all of them lead there."""
        pointers, entries = [], self._entries(note, at)[:1000]
        for entry in entries:
            _, kind, length, pointer = struct.unpack_from(self._format("HHII"), note, entry)
            is_inside = entries.stop <= pointer - base < len(note)
            if kind not in _SIZES or (length * _SIZES[kind] > 4 and not is_inside):
                return []
            if length * _SIZES[kind] > 4:
                pointers.append(entry + 8)
            elif kind in (LONG, DIRECTORY) and is_inside and depth == 0:
                label = len(_RICOH_LABEL) if note.startswith(_RICOH_LABEL, pointer - base) else 0
                below = self._note_pointers(note, pointer - base + label, base, 1)
                pointers += [entry + 8, *below] if below else []
        return pointers

    def _entries(self, data: bytes, at: int) -> range:
        first, size = at + struct.calcsize(self._format("C")), 4 + 2 * self.word
        count = min(self._number("C", data, at), max(len(data) - first, 0) // size, 0xFFFF)
        return range(first, first + count * size, size)

    def _number(self, code: str, data: bytes | memoryview, at: int) -> int:
        fits = at + struct.calcsize(self._format(code)) <= len(data)
        return struct.unpack_from(self._format(code), data, at)[0] if fits else 0

    def _pack(self, codes: str, *values: int) -> bytes:
        return struct.pack(self._format(codes), *values)

    def _format(self, codes: str) -> str:
        """`struct`'s codes, with P for a pointer and C for a count of entries."""
        return self.order + codes.translate(str.maketrans("PC", "QQ" if self.is_big else "IH"))
