"""The container of an AVIF: numbered items, with their properties and references (ISO/IEC 23008-12)."""

import struct
from dataclasses import dataclass, field

from panokit.errors import PanokitError

Box = tuple[bytes, bytes]  # kind and content
_REBUILT = (b"pitm", b"iloc", b"iinf", b"iref", b"iprp", b"idat", b"dinf")


@dataclass
class Item:
    kind: bytes
    data: bytes = b""
    naming: bytes = b"\0"  # its name and, for the kind "mime", its content type
    flags: int = 0
    properties: list[tuple[Box, bool]] = field(default_factory=list)  # with whether each is essential
    references: list[tuple[bytes, list[int]]] = field(default_factory=list)

    def property(self, kind: bytes, start: bytes = b"") -> bytes | None:
        boxes = (box for box, _ in self.properties)
        return next(
            (data[len(start) :] for name, data in boxes if name == kind and data.startswith(start)), None
        )


class Heif:
    """Damage raises `PanokitError` or `LookupError`."""

    def __init__(self, data: bytes) -> None:
        top = dict(reversed(_boxes(memoryview(data))))
        self.brands = bytes(top[b"ftyp"])
        meta = {kind: bytes(content) for kind, content in _boxes(top[b"meta"][4:])}
        self._others = [(kind, content) for kind, content in meta.items() if kind not in _REBUILT]
        pitm = _Reader(meta[b"pitm"])
        self.primary = pitm.number(4 if pitm.version else 2)
        self.items: dict[int, Item] = {}
        for _, entry in _boxes(memoryview(meta[b"iinf"])[8 if meta[b"iinf"][0] else 6 :]):
            info = _Reader(entry)
            number, _protection = info.number(4 if info.version > 2 else 2), info.number(2)
            self.items[number] = Item(info.take(4), naming=info.rest(), flags=info.flags)
        self._locate(_Reader(meta[b"iloc"]), data, meta.get(b"idat", b""))
        self._associate(_boxes(memoryview(meta[b"iprp"])))
        references = _Reader(meta.get(b"iref", bytes(4)))
        for kind, content in _boxes(memoryview(references.rest())):
            links, size = _Reader(bytes(4) + content), 4 if references.version else 2
            source = self.items[links.number(size)]
            source.references.append((kind, [links.number(size) for _ in range(links.number(2))]))

    def joined(self) -> bytes:
        if max(self.items) > 0xFFFF:
            raise PanokitError("this AVIF numbers its parts in a way that can't be rewritten")
        start = _box(b"ftyp", self.brands)
        head = start + self._meta(len(start) + len(self._meta(0)) + 8)
        return head + _box(b"mdat", b"".join(item.data for item in self.items.values()))

    def _meta(self, offset: int) -> bytes:
        count = struct.pack(">H", len(self.items))
        properties = list(dict.fromkeys(box for item in self.items.values() for box, _ in item.properties))
        places, infos, links, associations = [], [], [], []
        for number, item in sorted(self.items.items()):
            before = sum(
                len(self.items[other].data) for other in list(self.items)[: list(self.items).index(number)]
            )
            places.append(struct.pack(">HHHII", number, 0, 1, offset + before, len(item.data)))
            info = struct.pack(">IHH", 2 << 24 | item.flags, number, 0) + item.kind + item.naming
            infos.append(_box(b"infe", info))
            for kind, targets in item.references:
                links.append(_box(kind, struct.pack(f">HH{len(targets)}H", number, len(targets), *targets)))
            indices = [
                properties.index(box) + 1 | is_essential << 15 for box, is_essential in item.properties
            ]
            associations += (
                [struct.pack(f">HB{len(indices)}H", number, len(indices), *indices)] if indices else []
            )
        table = _box(b"ipco", b"".join(_box(*box) for box in properties))
        table += _box(b"ipma", struct.pack(">II", 1, len(associations)) + b"".join(associations))
        handler, *others = sorted(self._others, key=lambda box: box[0] != b"hdlr")
        boxes = [
            handler,
            (b"pitm", struct.pack(">IH", 0, self.primary)),
            (b"iloc", bytes(4) + b"\x44\0" + count + b"".join(places)),
            (b"iinf", bytes(4) + count + b"".join(infos)),
            *([(b"iref", bytes(4) + b"".join(links))] if links else []),
            (b"iprp", table),
            *others,
        ]
        return _box(b"meta", bytes(4) + b"".join(_box(*box) for box in boxes))

    def _locate(self, places: "_Reader", data: bytes, inline: bytes) -> None:
        (offset_size, length_size), (base_size, index_size) = (divmod(places.number(1), 16) for _ in range(2))
        wide, room = 4 if places.version > 1 else 2, 4 * len(data)
        for _ in range(places.number(wide)):
            item = self.items[places.number(wide)]
            source = inline if places.version and places.number(2) & 15 else data
            _file, base, pieces = places.number(2), places.number(base_size), []
            for _ in range(places.number(2)):
                places.number(index_size if places.version else 0)
                start, length = base + places.number(offset_size), places.number(length_size)
                room -= max(length, 1)  # extents that overlap could claim far more than the file holds
                if start + length > len(source) or room < 0:
                    raise PanokitError("truncated AVIF: the file ends before the picture does")
                pieces.append(source[start : start + length])
            item.data = b"".join(pieces)

    def _associate(self, boxes: list[tuple[bytes, memoryview]]) -> None:
        properties = [(kind, bytes(content)) for kind, content in _boxes(dict(boxes)[b"ipco"])]
        for table in (_Reader(content) for kind, content in boxes if kind == b"ipma"):
            size = 2 if table.flags & 1 else 1
            for _ in range(table.number(4)):
                item = self.items[table.number(4 if table.version else 2)]
                for _ in range(table.number(1)):
                    is_essential, index = divmod(table.number(size), 1 << 8 * size - 1)
                    item.properties += [(properties[index - 1], bool(is_essential))] if index else []


class _Reader:
    """The fields of a box that starts with a version and flags."""

    def __init__(self, content: bytes | memoryview) -> None:
        self._content, self._at = bytes(content), 0
        self.version, self.flags = self.number(1), self.number(3)

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._content):
            raise IndexError("a box is too short")
        return self._content[self._at - size : self._at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def rest(self) -> bytes:
        return self._content[self._at :]


def _boxes(data: memoryview) -> list[tuple[bytes, memoryview]]:
    """A box that is cut short is returned so: what points into it tells whether that matters."""
    boxes, start = [], 0
    while start + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        header = 16 if size == 1 else 8
        size = int.from_bytes(data[start + 8 : start + 16]) if size == 1 else size or len(data) - start
        boxes.append((kind, data[start + header : start + size]))
        start += max(size, header)
    return boxes


def _box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(content), kind) + content
