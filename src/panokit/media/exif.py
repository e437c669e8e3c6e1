"""The few EXIF fields that follow the pixels. Every other byte stays as the camera wrote it."""

from collections.abc import Iterable
from functools import cached_property

from panokit.media.tiff_patching import (
    EXIF_DIRECTORY,
    GPS_DIRECTORY,
    INTEROPERABILITY,
    MAKER_NOTE,
    SIGNED_RATIONAL,
    Field,
    Tiff,
    order_of_count,
)

PREFIX = b"Exif\0\0"
MAX_SIZE = 0xFFFF - 2 - len(PREFIX)  # what one JPEG segment holds

_WIDTH, _HEIGHT, _ORIENTATION, _EXIF_WIDTH, _EXIF_HEIGHT = 0x100, 0x101, 0x112, 0xA002, 0xA003
_GPS_DIRECTION = 0x11
_FOCAL_LENGTH_35MM = 0xA405
_OTHER_OPTICS = (0x920A, 0xA20E, 0xA20F, 0xA210)  # the focal length in millimetres, and the sensor's scale
_STRIPS, _THUMBNAIL_START, _THUMBNAIL_SIZE = 0x111, 0x201, 0x202
_THETA_DIRECTORY, _THETA_TILT, _THETA_COMPASS = 0x4001, 3, 4
_RICOH_HEADER = 8  # bytes before the maker note's directory


class Exif(Tiff):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._main = self.fields(self.first)
        self._details = self.subdirectory(self._main.get(EXIF_DIRECTORY))
        self.damaged = bool(data) and not 8 <= self.first <= len(data) - 2

    @property
    def orientation(self) -> int:
        value = self.integer(self._main.get(_ORIENTATION))
        return value if 1 <= value <= 8 else 1

    @property
    def is_adobe_rgb(self) -> bool:
        """Cameras say so here, and embed no profile."""
        index = self.subdirectory(self._details.get(INTEROPERABILITY)).get(1)
        return index is not None and self.data[index.start : index.start + 3] == b"R03"

    @property
    def tilt(self) -> tuple[float, float] | None:
        """Pitch and roll from a Ricoh Theta's maker note."""
        angles = self._note.rationals(self._theta_tilt(), 2)
        return (angles[1], round(180 - (180 - angles[0]) % 360, 6)) if angles else None

    @property
    def direction(self) -> float | None:
        return next(iter(self.rationals(self._gps_direction(), 1)), None)

    def set_tilt(self, pitch: float, roll: float) -> None:
        self._note.set_rationals(self._theta_tilt(), [round(roll, 2) % 360, pitch])

    def shift_headings(self, degrees: float) -> None:
        for tiff, field in ((self, self._gps_direction()), (self._note, self._theta().get(_THETA_COMPASS))):
            tiff.set_rationals(field, [round(old + degrees, 2) % 360 for old in tiff.rationals(field, 1)])

    def set_optics(self, focal_length_35mm: int) -> None:
        """Replace what is said of the lens, where 0 says nothing."""
        self.set_integer(self._details.get(_FOCAL_LENGTH_35MM), focal_length_35mm)
        directory = self.integer(self._main.get(EXIF_DIRECTORY))
        for tag in _OTHER_OPTICS if focal_length_35mm else (*_OTHER_OPTICS, _FOCAL_LENGTH_35MM):
            self.remove(directory, tag)
        self._details = self.fields(directory)

    def set_upright_size(self, width: int, height: int) -> None:
        self.set_integer(self._details.get(_EXIF_WIDTH), width)
        self.set_integer(self._details.get(_EXIF_HEIGHT), height)
        for tag, value in ((_WIDTH, width), (_HEIGHT, height), (_ORIENTATION, 1)):
            self.set_integer(self._main.get(tag), value)

    @property
    def thumbnail(self) -> bytes:
        """A JPEG, or nothing."""
        fields = self.fields(self.next_directory(self.first))
        start, size = (self.integer(fields.get(tag)) for tag in (_THUMBNAIL_START, _THUMBNAIL_SIZE))
        return bytes(self.data[start : start + size])

    def replace_thumbnail(self, candidates: Iterable[tuple[bytes, int, int]]) -> None:
        """Put the first (JPEG, width, height) that fits in the place of the thumbnail, if there is one."""
        fields = self.fields(self.next_directory(self.first))
        if _THUMBNAIL_START in fields and _THUMBNAIL_SIZE in fields:
            start, size = self.integer(fields[_THUMBNAIL_START]), self.integer(fields[_THUMBNAIL_SIZE])
            room = self._erase_jpeg(start, size, floor=max(field.start + 4 for field in fields.values()))
            limit = MAX_SIZE if len(self.data) <= MAX_SIZE else 2 * len(self.data)
            for jpeg, width, height in candidates:
                at = start if len(jpeg) <= room else len(self.data)
                if at + len(jpeg) <= max(limit, len(self.data)):
                    self.data[at : at + len(jpeg)] = jpeg
                    values = {_THUMBNAIL_START: at, _THUMBNAIL_SIZE: len(jpeg), _ORIENTATION: 1}
                    for tag, value in (values | {_WIDTH: width, _HEIGHT: height}).items():
                        self.set_integer(fields.get(tag), value)
                    return
        if _THUMBNAIL_START in fields or _STRIPS in fields:
            self.unlink_next_directory(self.first)

    def _erase_jpeg(self, start: int, size: int, floor: int) -> int:
        """The room that this frees at `start`. The data gets shorter instead if the JPEG ends it."""
        old = self.data[start : start + size]
        if not (old.startswith(b"\xff\xd8") and old.rstrip(b"\0\xff").endswith(b"\xff\xd9")):
            return 0  # a damaged pointer, which may lead into other fields
        if start >= floor and not any(self.data[start + size :]):
            del self.data[start:]
            return 0
        self.data[start : start + size] = bytes(len(old))
        return len(old)

    def _gps_direction(self) -> Field | None:
        return self.subdirectory(self._main.get(GPS_DIRECTORY)).get(_GPS_DIRECTION)

    @cached_property
    def _note(self) -> Tiff:
        """The same bytes in the maker note's order: an editor that changes the file's leaves the note's."""
        view = Tiff(b"")
        view.data, view.order = self.data, self.order
        if note := self._details.get(MAKER_NOTE):
            view.order = order_of_count(self.data[note.start + _RICOH_HEADER :][:2], self.order)
        return view

    def _theta(self) -> dict[int, Field]:
        note = self._details.get(MAKER_NOTE)
        if note is None or self.data[note.start : note.start + 5].lower() != b"ricoh":
            return {}
        return self._note.subdirectory(self._note.fields(note.start + _RICOH_HEADER).get(_THETA_DIRECTORY))

    def _theta_tilt(self) -> Field | None:
        field = self._theta().get(_THETA_TILT)
        return field if field and field.kind == SIGNED_RATIONAL else None
