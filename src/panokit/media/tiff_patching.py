"""TIFF directories, patched where they lie. Nothing moves, so the offsets inside maker notes stay true."""

import struct
from typing import NamedTuple

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL, DIRECTORY = 2, 3, 4, 5, 7, 10, 13
EXIF_DIRECTORY, GPS_DIRECTORY, INTEROPERABILITY, MAKER_NOTE = 0x8769, 0x8825, 0xA005, 0x927C
HEADERS = (b"II*\0", b"MM\0*")

_INTEGERS = {SHORT: "H", LONG: "I", DIRECTORY: "I"}
_RATIONALS = {RATIONAL: "II", SIGNED_RATIONAL: "ii"}
_FORMATS = _INTEGERS | _RATIONALS | {UNDEFINED: "B", ASCII: "B"}
_ENTRY_SIZE = 12
_DENOMINATOR = 100


class Field(NamedTuple):
    kind: int
    length: int  # in values
    start: int  # where the values are


def order_of_count(count: bytes | bytearray, usual: str) -> str:
    """The byte order in which a maker note's directory has under 256 entries."""
    return usual if len(count) < 2 or bool(count[0]) == bool(count[1]) else "<" if count[0] else ">"


class Tiff:
    """Whatever lies out of bounds or has an unexpected type counts as absent."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        self.order = "<" if data.startswith(b"II") else ">"
        self.first = self._pointer(4) if data.startswith(HEADERS) else 0

    def fields(self, directory: int) -> dict[int, Field]:
        found = {}
        for entry in self._entries(directory):
            tag, kind, length, pointer = struct.unpack_from(self.order + "HHII", self.data, entry)
            if kind in _FORMATS and length:
                size = length * struct.calcsize(self.order + _FORMATS[kind])
                start = entry + 8 if size <= 4 else pointer
                if start >= 8 and start + size <= len(self.data):
                    found[tag] = Field(kind, length, start)
        return found

    def subdirectory(self, pointer: Field | None) -> dict[int, Field]:
        return self.fields(self.integer(pointer))

    def next_directory(self, directory: int) -> int:
        entries = self._entries(directory)
        following = self._pointer(entries.stop) if entries else 0
        return 0 if following == directory else following

    def unlink_next_directory(self, directory: int) -> None:
        if self.next_directory(directory):
            struct.pack_into("I", self.data, self._entries(directory).stop, 0)

    def remove(self, directory: int, tag: int) -> None:
        """Later entries, and the link to the next directory, move up."""
        for entry in reversed(self._entries(directory)):
            entries = self._entries(directory)
            if struct.unpack_from(self.order + "H", self.data, entry)[0] == tag:
                end = min(entries.stop + 4, len(self.data))
                self.data[entry:end] = self.data[entry + _ENTRY_SIZE : end] + bytes(_ENTRY_SIZE)
                struct.pack_into(self.order + "H", self.data, directory, len(entries) - 1)

    def integer(self, field: Field | None) -> int:
        if field is None or field.kind not in _INTEGERS:
            return 0
        return struct.unpack_from(self.order + _INTEGERS[field.kind], self.data, field.start)[0]

    def set_integer(self, field: Field | None, value: int) -> None:
        if field is None or field.kind not in _INTEGERS or field.length != 1:
            return
        if field.kind == SHORT and value > 0xFFFF:  # the entry has room for either type
            struct.pack_into(self.order + "H", self.data, field.start - 6, LONG)
            field = field._replace(kind=LONG)
        struct.pack_into(self.order + _INTEGERS[field.kind], self.data, field.start, value)

    def rationals(self, field: Field | None, length: int) -> list[float]:
        """Exactly `length` numbers, or none."""
        if field is None or field.kind not in _RATIONALS or field.length != length:
            return []
        terms = struct.unpack_from(self.order + _RATIONALS[field.kind] * length, self.data, field.start)
        return [a / b for a, b in zip(terms[::2], terms[1::2], strict=True)] if all(terms[1::2]) else []

    def set_rationals(self, field: Field | None, values: list[float]) -> None:
        if field and self.rationals(field, len(values)) not in ([], values):
            terms = [term for value in values for term in (round(value * _DENOMINATOR), _DENOMINATOR)]
            struct.pack_into(
                self.order + _RATIONALS[field.kind] * len(values), self.data, field.start, *terms
            )

    def _entries(self, directory: int) -> range:
        first = directory + 2
        if directory < 8 or first > len(self.data):
            return range(0)
        (claimed,) = struct.unpack_from(self.order + "H", self.data, directory)
        count = min(claimed, (len(self.data) - first) // _ENTRY_SIZE)
        return range(first, first + count * _ENTRY_SIZE, _ENTRY_SIZE)

    def _pointer(self, at: int) -> int:
        return struct.unpack_from(self.order + "I", self.data, at)[0] if at + 4 <= len(self.data) else 0
