"""Any panorama as a JPEG of one full sRGB sphere, which is what the page's viewer shows."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from panokit.batch.looks import Look
from panokit.media import read_header, read_panorama
from panokit.media.depth import as_uint8
from panokit.media.display import Display
from panokit.media.exif import Exif
from panokit.media.jpeg import Jpeg, compressed
from panokit.media.thumbnails import embedded_sphere
from panokit.sphere import filling
from panokit.sphere.pixels import resized
from panokit.turns import Turn
from panokit.web.folder import Folder, Stamp, stamp_of

THUMBNAIL_WIDTH = 384  # or less
QUICK_WIDTH = 2048  # at which the page first asks for the open picture
FIRST_SCREEN = 14  # thumbnails
QUALITY = 88
AT_ONCE = 4  # a picture that can't be decoded smaller is held whole

_room = threading.Semaphore(AT_ONCE)


def preview(source: Path, width: int, turn: Turn, look: Look | None, draft: bool = False) -> bytes:
    """At most `width` wide. A `draft` may come from the file's own thumbnail."""
    pixels = _thumbnail(source, width, draft) if width <= THUMBNAIL_WIDTH else _picture(source, width)
    with _room:
        if turn.moves:
            pixels = turn.picture(pixels, "linear" if width <= THUMBNAIL_WIDTH else "cubic")
        if look:
            pixels = look.picture(pixels)
        if pixels.shape[2] == 4:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)  # on black
        return compressed(pixels, QUALITY, "420")


@contextmanager
def preparing(folder: Folder, names: Sequence[str]) -> Iterator[None]:
    """Decodes the first screen of a list on spare cores, while the server and the browser start."""

    def prepare(name: str) -> None:  # a bad file's error is dropped here, and met again by its request
        if name == names[0]:
            _picture(folder.source(name), QUICK_WIDTH)
        else:
            _thumbnail(folder.source(name), THUMBNAIL_WIDTH)

    pool = ThreadPoolExecutor(max(1, min(cv2.getNumThreads() - 1, AT_ONCE - 1)))
    try:
        for name in names[:FIRST_SCREEN]:
            pool.submit(prepare, name)
        yield
    finally:
        pool.shutdown(cancel_futures=True)


class _Copy:
    """One version of a file at one width, decoded once however many ask for it at a time."""

    def __init__(self, source: Path, stamp: Stamp | None, width: int) -> None:
        self.pixels: np.ndarray | None = None
        self._source, self._width, self._lock = source, width, threading.Lock()

    def decoded(self) -> np.ndarray:
        with self._lock:
            if self.pixels is None:
                with _room:
                    self.pixels = _sphere(self._source, self._width)
            return self.pixels


# A thumbnail is turned again when its estimate comes, and the open picture restyled with each choice.
_small_copy, _large_copy = lru_cache(256)(_Copy), lru_cache(3)(_Copy)


def _picture(source: Path, width: int) -> np.ndarray:
    stamp = stamp_of(source)
    pixels, small = _large_copy(source, stamp, width).decoded(), _small_copy(source, stamp, THUMBNAIL_WIDTH)
    if small.pixels is None:
        small.pixels = _at_most(pixels, THUMBNAIL_WIDTH)
    return pixels


def _thumbnail(source: Path, width: int, draft: bool = False) -> np.ndarray:
    copy = _small_copy(source, stamp_of(source), THUMBNAIL_WIDTH)
    if draft and copy.pixels is None and (embedded := _embedded(source)) is not None:
        return _at_most(embedded, width - 2)  # by which the page knows to ask again
    return _at_most(copy.decoded(), width)


def _embedded(source: Path) -> np.ndarray | None:
    """Even at an eighth of its size, a JPEG takes ten to twenty times as long to decode."""
    if source.suffix.lower() not in Jpeg.suffixes:
        return None
    header = read_header(source)
    is_one_sphere = header.layout.eyes == 1 and not header.layout.is_partial
    return embedded_sphere(Exif(header.metadata.exif)) if is_one_sphere else None


def _at_most(sphere: np.ndarray, width: int) -> np.ndarray:
    return sphere if sphere.shape[1] <= width else resized(sphere, width // 2 * 2)


def _sphere(source: Path, width: int) -> np.ndarray:
    """RGB, or RGBA where some of it is empty."""
    photo = read_panorama(source, min_width=width * 7 // 8)  # 7680 pixels, halved, will do for 4096
    layout, display = replace(photo.layout, eyes=1), Display(photo)
    eye = photo.colours()[: layout.height]
    if eye.dtype != np.uint8:
        eye = eye[:: (step := max(1, layout.full_width // (2 * width))), ::step]
    eye = np.atleast_3d(as_uint8(eye) if display.is_srgb else display.shown(eye, np.uint8))
    if eye.shape[2] < 3:
        eye = eye[..., [0, 0, 0, 1][: eye.shape[2] + 2]]
    width = max(2, min(width, layout.full_width) // 2 * 2)
    if not layout.is_partial:
        return eye if eye.shape[:2] == (width // 2, width) else resized(eye, width)
    across, down = width / layout.full_width, width / 2 / layout.full_height
    size = max(1, int(layout.width * across)), max(1, int(layout.height * down))
    left, top = round(layout.left * across), min(round(layout.top * down), width // 2 - size[1])
    place = replace(layout.whole(width, width // 2), width=size[0], height=size[1], left=left, top=top)
    sphere = np.zeros((width // 2, width, 4), np.uint8)
    part = resized(eye, *size)
    sphere[filling.where(place)] = part if part.shape[2] == 4 else cv2.cvtColor(part, cv2.COLOR_RGB2RGBA)
    return sphere
