"""Any panorama as a JPEG of one full sRGB sphere, which is what the page's viewer shows."""

import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from panokit import verbs
from panokit.media import read_panorama
from panokit.media.depth import as_uint8
from panokit.media.display import Display
from panokit.media.jpeg import compressed
from panokit.sphere import filling
from panokit.sphere.pixels import resized
from panokit.turns import Turn
from panokit.web.entry import Look
from panokit.web.folder import Stamp, stamp_of

THUMBNAIL_WIDTH = 512  # or less
QUALITY = 88

_room = threading.Semaphore(4)  # a picture that can't be decoded smaller is held whole


def preview(source: Path, width: int, turn: Turn, look: Look | None) -> bytes:
    """At most `width` wide."""
    with _room:
        pixels = (_thumbnail if width <= THUMBNAIL_WIDTH else _recent)(source, stamp_of(source), width)
        if turn.moves:
            pixels = turn.picture(pixels, "linear" if width <= THUMBNAIL_WIDTH else "cubic")
        if look:
            pixels = verbs.restyle(pixels, look.style, seed=look.seed, strength=look.strength)
        if pixels.shape[2] == 4:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)  # on black
        return compressed(pixels, QUALITY, "420")


def _sphere(source: Path, stamp: Stamp | None, width: int) -> np.ndarray:
    """RGB, or RGBA where some of it is empty. `stamp` is here for the caches."""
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


# A thumbnail is turned again when its estimate comes, and the open picture restyled with each choice.
_thumbnail, _recent = lru_cache(256)(_sphere), lru_cache(3)(_sphere)
