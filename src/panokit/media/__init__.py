"""Pictures and their metadata: bytes to arrays and back."""

from panokit.media.atomic import write_bytes
from panokit.media.files import SUFFIXES, read, read_panorama, same_format, write, write_retagged
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo

__all__ = [
    "SUFFIXES",
    "Metadata",
    "Photo",
    "read",
    "read_panorama",
    "same_format",
    "write",
    "write_bytes",
    "write_retagged",
]
