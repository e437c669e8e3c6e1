"""What a file format provides. A new one subclasses this and joins the list in files.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

import numpy as np

from panokit.errors import PanokitError
from panokit.media.exif import Exif
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.sphere.pixels import MAX_WIDTH

TAGS = frozenset({"exif", "icc", "iptc", "comments"})
MAX_CHANNELS = 256
UNWRITTEN = bytes(64)  # an interrupted download or copy may have its full size, and end in zeros


class PictureFile(ABC):
    """A parsed file whose pixels are not decoded yet. Its errors don't name the file."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    signature: ClassVar[bytes]  # a regular expression for the start of a file
    # Any of TAGS, "alpha", "integers", "16 bits", "floats", "channels", "palette" and "colour codes".
    holds: ClassVar[frozenset[str]]
    max_side: ClassVar[int] = MAX_WIDTH

    size: tuple[int, int]  # width and height as stored, before any EXIF orientation
    metadata: Metadata
    unread: tuple[str, ...] = ()  # names of other pictures in the file, which only `retagged` keeps

    @abstractmethod
    def __init__(self, data: bytes) -> None: ...

    @property
    def orientation(self) -> int:
        """How to turn the stored pixels, as EXIF numbers it."""
        return Exif(self.metadata.exif).orientation

    @abstractmethod
    def decode(self, shrink: int) -> np.ndarray:
        """The pixels as stored. Where it is faster, they may be `shrink` (1, 2, 4 or 8) times smaller."""

    @abstractmethod
    def retagged(self, metadata: Metadata) -> bytes:
        """The file with the same image data and other metadata."""

    @staticmethod
    @abstractmethod
    def encode(photo: Photo) -> bytes:
        """The file for a photo that has been fitted to this format."""


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """A library that meets damage may raise anything."""
    try:
        yield
    except (PanokitError, MemoryError):
        raise
    except Exception as error:
        detail = "" if isinstance(error, LookupError) else " ".join(str(error).split())[:120]
        raise PanokitError(f"damaged {name}: {detail or 'a part of it is missing'}") from error


def check_channels(count: int) -> None:
    if not 1 <= count <= MAX_CHANNELS:
        raise PanokitError(f"it has {count} channels, and the limit is {MAX_CHANNELS}")
