"""Any panorama as the one full sRGB sphere that models take, and new colours back in the photo's terms."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from panokit.media.depth import as_uint8
from panokit.media.display import Display
from panokit.media.photo import Photo
from panokit.sphere import filling
from panokit.sphere.bands import band_rows, in_bands
from panokit.sphere.layout import Layout
from panokit.sphere.pixels import colour_channels, is_panorama, resized, white_level
from panokit.sphere.window import local_mean

ENOUGH_WIDTH = 2560  # of the full sphere, for a model that only looks
_BLACK = 6  # of 255; compression leaves empty corners not quite black
_FEW = 0.01  # of the pixels
_LOOK_WIDTH = 32


def sphere_of(photo: Photo) -> tuple[np.ndarray, float]:
    """One full sphere in sRGB, perhaps smaller than the photo, and the share of it that the photo shows."""
    layout, display = photo.layout, Display(photo)
    eye, layout = photo.colours()[: layout.height], replace(layout, eyes=1)
    if display.is_srgb and _is_sphere(layout) and _seen(eye, layout) is None:
        return eye, 1
    if eye.dtype.kind == "f":
        eye = as_uint8(eye) if display.is_srgb else display.shown(eye, np.uint8)
    if (shrink := layout.full_width // ENOUGH_WIDTH) > 1 and min(layout.size) >= 50 * shrink:
        layout = layout.fitted(layout.width // shrink, layout.height // shrink)
        eye = resized(eye, *layout.size)
    if not display.is_srgb and photo.colours().dtype.kind != "f":
        eye = display.shown(eye, np.uint8)
    seen = _seen(eye, layout)
    edges = np.sin(np.pi * (0.5 - (layout.top + np.arange(layout.height + 1)) / layout.full_height))
    row_shares = (layout.width if seen is None else seen.sum(1)) / layout.full_width
    return _completed(eye, seen, layout), float(np.sum(row_shares * -np.diff(edges)) / 2)


def recoloured(photo: Photo, change: Callable[[np.ndarray], np.ndarray]) -> Photo:
    """The photo in its own layout and colour space, after `change` gave a full sRGB sphere new colours."""
    layout, display, source = photo.layout, Display(photo), photo.colours()
    metadata = replace(photo.metadata.restyled(), exposure=display.exposure if display.is_hdr else None)
    result = source if photo.is_indexed else photo.pixels
    is_plain = display.is_srgb and _is_sphere(layout) and layout.eyes == 1 and result.shape == source.shape
    if is_plain and _seen(source, layout) is None:
        return Photo(change(source), metadata)
    colours, result = colour_channels(source), result.copy()
    eyes, outs = np.split(source, layout.eyes), np.split(result, layout.eyes)
    depth = np.uint8 if source.dtype == np.uint8 else np.uint16
    befores = [eye if display.is_srgb else display.shown(eye, depth) for eye in eyes]
    afters = [_changed(before, layout, change) for before in befores]
    if layout.eyes > 1:
        _share_look([np.atleast_3d(before)[..., :colours] for before in befores], afters)
    for eye, before, after, out in zip(eyes, befores, afters, outs, strict=True):
        if display.is_srgb:
            np.atleast_3d(out)[..., :colours] = after
        else:
            display.restore(eye, before, after, out)
    return Photo(result, metadata)


def _changed(eye: np.ndarray, layout: Layout, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """(H, W, 1 or 3) new colours for one eye. What is empty stays so."""
    seen = _seen(eye, layout)
    sphere = np.atleast_3d(change(_completed(eye, seen, layout)))
    if sphere.shape[:2] != (layout.full_height, layout.full_width):
        sphere = np.atleast_3d(resized(_for_opencv(sphere), layout.full_width, layout.full_height))
    after = sphere[filling.where(layout)].astype(eye.dtype, copy=False)
    if seen is not None:
        np.copyto(after, np.atleast_3d(eye)[..., : after.shape[2]], where=~seen[..., None])
    return after


def _completed(eye: np.ndarray, seen: np.ndarray | None, layout: Layout) -> np.ndarray:
    sphere = np.atleast_3d(eye)[..., : colour_channels(eye)]
    if seen is not None or layout.is_partial:
        # The rim of an empty area is blended with it, and would be a line.
        known = np.ones(eye.shape[:2], bool) if seen is None else _eroded(seen)
        sphere = filling.completed(_for_opencv(sphere), known, layout)
    if not is_panorama(layout.full_width, layout.full_height):  # stereo with squeezed eyes
        sphere = np.atleast_3d(cv2.resize(_for_opencv(sphere), (layout.full_width, layout.full_width // 2)))
    return np.ascontiguousarray(sphere if sphere.shape[2] == 3 else sphere[..., 0])


def _seen(eye: np.ndarray, layout: Layout) -> np.ndarray | None:
    """Where an eye shows the scene: not what is transparent, nor the black corners of a partial sphere."""
    eye, colours = np.atleast_3d(eye), colour_channels(eye)
    if eye.shape[2] > colours and _FEW < np.mean(eye[::4, ::4, -1] == 0) < 1:
        return eye[..., -1] > 0
    if not layout.is_partial:
        return None
    is_black = np.logical_and.reduce(
        [eye[..., c] <= _BLACK / 255 * white_level(eye.dtype) for c in range(colours)]
    )
    framed = np.pad(is_black.view(np.uint8), 1, constant_values=1)
    cv2.floodFill(framed, None, (0, 0), (2,))
    seen = framed[1:-1, 1:-1] != 2
    return seen if 0 < seen.mean() < 1 - _FEW else None


def _share_look(befores: list[np.ndarray], afters: list[np.ndarray]) -> None:
    """Even out the broad differences between what was done to each eye. Edges stay each eye's own."""
    white = white_level(afters[0].dtype)

    def broad(pixels: np.ndarray) -> np.ndarray:
        step = max(1, len(pixels) // 256)
        return (
            np.atleast_3d(local_mean(resized(pixels[::step, ::step].astype(np.float32), _LOOK_WIDTH)))
            + white / 100
        )

    gains = [broad(after) / broad(before) for before, after in zip(befores, afters, strict=True)]
    for after, gain in zip(afters, gains, strict=True):
        _multiply(after, np.mean(gains, 0) / gain, white)


def _multiply(pixels: np.ndarray, field: np.ndarray, white: float) -> None:
    def fill(band: slice) -> None:
        lit = pixels[band] * filling.enlarged(field, pixels.shape, band)
        pixels[band] = lit if white == 1 else np.rint(lit).clip(0, white)

    in_bands(fill, len(pixels), band_rows(pixels))


def _is_sphere(layout: Layout) -> bool:
    return not layout.is_partial and is_panorama(layout.width, layout.height)


def _eroded(seen: np.ndarray) -> np.ndarray:
    return cv2.erode(seen.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _for_opencv(pixels: np.ndarray) -> np.ndarray:
    return pixels.astype(np.float32, copy=False) if pixels.dtype.kind == "f" else pixels
