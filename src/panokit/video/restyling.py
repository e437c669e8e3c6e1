"""Gives each frame a style's lighting, without flicker."""

from collections.abc import Callable
from dataclasses import replace

import av
import numpy as np

from panokit.media import Photo
from panokit.media.display import Display
from panokit.steady.lights import SteadyLighting
from panokit.style.lighting import Lighting, relight
from panokit.video import frames


class Restyler:
    """Takes a video's frames in order. Both eyes get the left one's lighting, each at its own place."""

    def __init__(self, find: Callable[[np.ndarray], Lighting], eyes: int) -> None:
        self._find, self._eyes = find, eyes
        self._lighting = SteadyLighting()
        self._exposure: float | None = None  # of HDR; metering each frame would flicker

    def __call__(self, frame: av.VideoFrame, time: float) -> av.VideoFrame:
        photo = frames.as_photo(frame)
        if self._lighting.advance(frames.grey(frame, self._eyes), time):
            self._exposure = None
        display = Display(Photo(photo.pixels, replace(photo.metadata, exposure=self._exposure)))
        self._exposure = display.exposure if display.is_hdr else None
        shown = photo.pixels if display.is_srgb else display.shown(photo.pixels, photo.pixels.dtype.type)
        eyes = frames.halves(shown, self._eyes)
        lightings = self._lighting.at(eyes, self._find)
        lit = np.concatenate([relight(eye, lighting) for eye, lighting in zip(eyes, lightings, strict=True)])
        if not display.is_srgb:
            display.restore(photo.pixels, shown, lit, restored := np.empty_like(lit))
            lit = restored
        return frames.from_rgb(lit, frame)
