"""When a photo was taken."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from panokit.errors import PanokitError
from panokit.media.files import read_header
from panokit.media.tiff_patching import EXIF_DIRECTORY, Tiff
from panokit.media.xmp import Xmp

_TAKEN, _FRACTION = 0x9003, 0x9291
_XMP_NAMES = ("exif:DateTimeOriginal", "GPano:FirstPhotoDate", "xmp:CreateDate")
_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d):(\d\d):(\d\d)(\.\d+)?")


def capture_time(path: Path) -> float | None:
    """Seconds by the camera's own clock, from EXIF or else XMP."""
    try:
        metadata = read_header(path).metadata
    except PanokitError:
        return None
    exif, xmp = Tiff(metadata.exif), Xmp(metadata.xmp)
    fields = exif.subdirectory(exif.fields(exif.first).get(EXIF_DIRECTORY))

    def text(tag: int) -> str:
        field = fields.get(tag)
        return (
            exif.data[field.start : field.start + field.length].decode("latin-1").strip("\0 ")
            if field
            else ""
        )

    for written in (f"{text(_TAKEN)}.{text(_FRACTION)}", *(xmp.text(name) or "" for name in _XMP_NAMES)):
        if match := _TIME.match(written):
            with suppress(ValueError):  # a clock that was never set
                year, month, day, hour, minute, second = map(int, match.groups()[:6])
                taken = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
                return taken.timestamp() + float(match[7] or 0)
    return None
