"""What a file format provides. A new one subclasses this and joins the list in files.py."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from panokit.media.metadata import Metadata
from panokit.media.photo import Photo


class PictureFile(ABC):
    """A parsed file whose pixels are not decoded yet. Its errors don't name the file."""

    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    signature: ClassVar[bytes]

    size: tuple[int, int]  # width and height as stored, before any EXIF orientation
    metadata: Metadata

    @abstractmethod
    def __init__(self, data: bytes) -> None: ...

    @abstractmethod
    def decode(self, shrink: int) -> np.ndarray:
        """The pixels as stored. Where it is faster, they may be `shrink` (1, 2, 4 or 8) times smaller."""

    @abstractmethod
    def retagged(self, metadata: Metadata) -> bytes:
        """The file with the same image data and other metadata."""

    @staticmethod
    @abstractmethod
    def encode(photo: Photo) -> bytes: ...
