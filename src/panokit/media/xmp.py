"""An XMP packet's top-level properties, by names like "GPano:PosePitchDegrees"."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

# A file may bind these to any prefix. Other namespaces go by the prefix that the file gives them.
NAMESPACES = {
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Device": "http://ns.google.com/photos/dd/1.0/device/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "GSpherical": "http://ns.google.com/videos/1.0/spherical/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
}

_PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()}
_HEADER = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'.encode()
_FOOTER = b'\n<?xpacket end="w"?>'
_MAX_DEPTH = 100  # serialising recurses


class _Property(NamedTuple):
    name: str
    description: Element
    key: str  # the name as the file spells it
    element: Element | None  # None for an attribute

    @property
    def text(self) -> str:
        return self.description.attrib[self.key] if self.element is None else self.element.text or ""

    @property
    def size(self) -> int:
        return len(self.text) if self.element is None else len(tostring(self.element))

    def remove(self) -> None:
        if self.element is None:
            del self.description.attrib[self.key]
        else:
            self.description.remove(self.element)


class Xmp:
    """A packet that can't be parsed is `damaged`, and starts out empty."""

    def __init__(self, packet: bytes = b"") -> None:
        tree = _parse(packet)
        self.damaged = bool(packet) and tree is None
        self._original = b"" if self.damaged else packet
        self._changed = False
        self._root, self._rdf = tree or _wrapped(Element("rdf:RDF", {"xmlns:rdf": NAMESPACES["rdf"]}))

    def names(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self._properties()))

    def text(self, name: str) -> str | None:
        return next((found.text.strip() for found in self._properties() if found.name == name), None)

    def number(self, name: str) -> float | None:
        return _number(self.text(name) or "")

    def update(self, name: str, value: str | float) -> bool:
        """Change a property wherever it occurs, and say whether it does."""
        text = value if isinstance(value, str) else f"{round(value, 4) + 0.0:.10g}"
        occurrences = [found for found in self._properties() if found.name == name]
        for found in occurrences:
            if value != found.text and (value != _number(found.text) or "," in found.text):
                self._changed = True
                if found.element is None:
                    found.description.set(found.key, text)
                else:
                    found.element[:], found.element.text = [], text
        return bool(occurrences)

    def set(self, name: str, value: str | float) -> None:
        """Change or add a property of one of NAMESPACES."""
        if not self.update(name, value):
            self._description_for(name.partition(":")[0]).set(name, "")
            self._changed = True
            self.update(name, value)

    def remove(self, starts: str | tuple[str, ...]) -> bool:
        """Remove the properties whose names start so, and say whether there were any."""
        return self._remove(lambda name: name.startswith(starts))

    def merge(self, other: "Xmp") -> None:
        for description in other._rdf:
            description.attrib = _declarations(other._root, other._rdf) | description.attrib
            self._rdf.append(description)
            self._changed = True

    def split(self, limit: int, staying: tuple[str, ...]) -> "Xmp":
        """Move the largest properties to a packet of their own, until the rest fits in `limit` bytes."""
        rest = Xmp(self.packet())
        moved = set()
        sizes = {found.name: found.size for found in self._properties() if not found.name.startswith(staying)}
        excess = len(self.packet()) - limit
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if excess > 0:
                moved.add(name)
                excess -= sizes[name]
        self._remove(moved.__contains__)
        rest._remove(lambda name: name not in moved)
        return rest

    def packet(self) -> bytes:
        """The original bytes, if nothing was changed."""
        if not self._changed:
            return self._original
        return _HEADER + self.document() + _FOOTER if len(self._rdf) else b""

    def document(self) -> bytes:
        # A parser would turn a literal carriage return into a line feed.
        return tostring(self._root, "unicode").replace("\r", "&#13;").encode()

    def _properties(self) -> Iterator[_Property]:
        for description in self._rdf:
            scope = _declarations(self._root, self._rdf, description)
            for key in description.attrib:
                name = _usual_name(key, scope)
                if ":" in name and not name.startswith(("xmlns:", "xml:", "rdf:")):
                    yield _Property(name, description, key, None)
            for child in description:
                yield _Property(_usual_name(child.tag, scope | child.attrib), description, child.tag, child)

    def _remove(self, unwanted: Callable[[str], bool]) -> bool:
        occurrences = [found for found in self._properties() if unwanted(found.name)]
        for found in occurrences:
            found.remove()
        # Some readers take a namespace's mere presence as a sign of its content.
        for description, prefix in {(found.description, found.key.split(":")[0]) for found in occurrences}:
            if f"{prefix}:" not in tostring(description, "unicode"):
                description.attrib.pop(f"xmlns:{prefix}", None)
        if occurrences:
            self._changed = True
            used = {found.description for found in self._properties()}
            self._rdf[:] = [description for description in self._rdf if description in used]
        return bool(occurrences)

    def _description_for(self, prefix: str) -> Element:
        declaration = f"xmlns:{prefix}"
        for description in self._rdf:
            if description.get(declaration) == NAMESPACES[prefix]:
                return description
        about = next((description.get("rdf:about", "") for description in self._rdf), "")
        attributes = {"rdf:about": about, declaration: NAMESPACES[prefix]}
        if self._rdf.tag != "rdf:RDF":
            attributes["xmlns:rdf"] = NAMESPACES["rdf"]
        return SubElement(self._rdf, "rdf:Description", attributes)


def _parse(packet: bytes) -> tuple[Element, Element] | None:
    """The x:xmpmeta and rdf:RDF elements."""
    # Without namespace processing, prefixes stay as they are: viewers find tags by string search.
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    # Cameras pad with zeros or leave stray bytes. This also cuts off a DOCTYPE, and its entities with it.
    span = re.search(rb"<(\w+:(?:xmpmeta|xapmeta|RDF))[\s>/]", packet)
    if span is None:
        return None
    closing = b"</" + span[1] + b">"
    end = packet.rfind(closing)
    try:
        parser.Parse(packet[span.start() : end + len(closing) if end > 0 else None], True)
    except expat.ExpatError:
        return None
    root = builder.close()
    if root.tag.endswith(":RDF"):
        root, _ = _wrapped(root)
    level = [root]
    for _depth in range(_MAX_DEPTH):
        level = [child for parent in level for child in parent]
    sections = [child for child in root if child.tag.endswith(":RDF")]
    return (root, sections[0]) if len(sections) == 1 and not level else None


def _wrapped(rdf: Element) -> tuple[Element, Element]:
    root = Element("x:xmpmeta", {"xmlns:x": "adobe:ns:meta/"})
    root.append(rdf)
    return root, rdf


def _declarations(*elements: Element) -> dict[str, str]:
    return {key: uri for element in elements for key, uri in element.items() if key.startswith("xmlns:")}


def _usual_name(key: str, scope: dict[str, str]) -> str:
    prefix, colon, local = key.partition(":")
    return _PREFIXES.get(scope.get(f"xmlns:{prefix}", "").rstrip("/"), prefix) + colon + local


def _number(text: str) -> float | None:
    numerator, _, denominator = text.replace(",", ".").partition("/")  # some apps follow the locale
    try:
        value = float(numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return None
    return value if math.isfinite(value) else None
