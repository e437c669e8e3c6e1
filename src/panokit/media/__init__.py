"""Pictures and their metadata: bytes to arrays and back."""

from panokit.media.atomic import write_bytes
from panokit.media.display import srgb_colours
from panokit.media.files import (
    SUFFIXES,
    UNSTITCHED_SUFFIXES,
    Header,
    read,
    read_header,
    read_panorama,
    same_format,
    write,
    write_retagged,
)
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.media.spheres import sphere_of

__all__ = [
    "SUFFIXES",
    "UNSTITCHED_SUFFIXES",
    "Header",
    "Metadata",
    "Photo",
    "read",
    "read_header",
    "read_panorama",
    "same_format",
    "sphere_of",
    "srgb_colours",
    "write",
    "write_bytes",
    "write_retagged",
]
