"""Between a photo's own colours and the sRGB that models and screens expect."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from panokit.media import colour
from panokit.media.colour import STEPS, Colour, Space
from panokit.media.exif import Exif
from panokit.media.photo import Photo
from panokit.sphere.bands import band_rows, in_bands
from panokit.sphere.pixels import HIGHEST_DISPLAY_VALUE, check_range, colour_channels, white_level

_KEYS = (0.07, 0.3)  # the typical luminance of a well exposed picture lies between these
_LOWEST_KEY = 0.04  # to which it is darkened, if its sky would burn out
_KNEE = 0.7  # highlights are compressed from here up
_PAINTED_OVER = 0.8  # of its shown light
_FAINT = 1e-4
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)


class Display:
    """Its methods take any rows or copy of `photo.colours()`."""

    def __init__(self, photo: Photo) -> None:
        pixels, metadata = photo.colours(), photo.metadata
        self._colours, self._white = colour_channels(pixels), white_level(pixels.dtype)
        self._sparse = pixels[:: max(1, len(pixels) // 128), :: max(1, pixels.shape[1] // 256)]
        self._given_exposure = metadata.exposure
        if not (metadata.format or metadata.colour):
            check_range(pixels)
        self.space = _space(photo)
        is_float = pixels.dtype.kind == "f"
        self._peak = _peak(np.atleast_3d(pixels)[..., : self._colours]) if is_float else self.space.curve[-1]
        # Floats are light itself if their file says so, or if they pass white too far for a screen.
        self.is_linear = is_float and bool(
            self._peak > HIGHEST_DISPLAY_VALUE or metadata.exposure or self.space.has_curve(1.0)
        )
        self.is_hdr = self.is_linear or bool(self._peak > HIGHEST_DISPLAY_VALUE)
        self.is_srgb = not self.is_hdr and self.space.has_srgb_primaries and self.space.has_curve("srgb")
        self.passes_white = self.is_hdr and bool(self._peak > 1.001)

    @cached_property
    def exposure(self) -> float:
        """The factor on linear light that makes a picture of any units well exposed."""
        if self._given_exposure or not self.is_hdr:
            return self._given_exposure or 1.0
        luminance = _luminance(self.light(self._sparse))[..., 0]
        area = np.sin(np.pi * (np.arange(len(luminance)) + 0.5) / len(luminance))[:, None] * (luminance > 0)
        if not area.any():
            return 1.0
        key = float(np.exp(np.average(np.log(luminance.clip(1e-20)), weights=area)))
        sky = float(np.percentile(luminance, 90, weights=area, method="inverted_cdf"))
        return max(min(float(np.clip(key, *_KEYS)) / key, 1 / sky), _LOWEST_KEY / key)

    def light(self, pixels: np.ndarray) -> np.ndarray:
        """(H, W, 1 or 3) float32 linear light, with sRGB's primaries. Wider colours go negative."""
        values = np.atleast_3d(pixels)[..., : self._colours]
        if self.is_linear:
            light = np.nan_to_num(values.astype(np.float32), copy=False, posinf=self._peak, neginf=0)
        else:
            light = _decoded(values, self.space.curve)
        return self._mixed(light, self.space.matrix)

    def shown(self, pixels: np.ndarray, dtype: type[np.integer], exposure: float | None = None) -> np.ndarray:
        """sRGB, with alpha if there is any."""
        exposure = exposure or self.exposure
        white, srgb = np.iinfo(dtype).max, _encoder(colour.curve("srgb"))
        is_compressed = self.is_hdr and self._peak * exposure > 1.001

        def show(rows: np.ndarray) -> np.ndarray:
            light = np.minimum(self.light(rows), 1e3 / exposure) * np.float32(exposure)
            if is_compressed:
                excess = np.maximum(light - _KNEE, 0)
                light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(excess / (1 - _KNEE))
            return srgb(light)

        return self._mapped(pixels, show, np.dtype(dtype), white)

    def linear(self, pixels: np.ndarray, dtype: type[np.floating]) -> np.ndarray:
        """`light`, with alpha if there is any."""
        return self._mapped(pixels, self.light, np.dtype(dtype), 1)

    def restore(self, pixels: np.ndarray, before: np.ndarray, after: np.ndarray, out: np.ndarray) -> None:
        """Give `out` the pixels, changed as their shown copy was from `before` to `after`.

        Highlights and colours that sRGB couldn't show are put back, dimmed like the rest of their pixel.
        A highlight that was painted over, as the sun is at night, stays out.
        """
        srgb, encode = colour.curve("srgb"), _encoder(self.space.curve)
        inverse, exposure = np.linalg.inv(self.space.matrix), np.float32(self.exposure)
        before, after, out = (np.atleast_3d(each)[..., : self._colours] for each in (before, after, out))

        def fill(band: slice) -> None:
            old, new = _decoded(before[band], srgb), _decoded(after[band], srgb)
            gain = np.minimum((_luminance(new) + _FAINT) / (_luminance(old) + _FAINT), 1)
            if self.is_hdr:
                gain = ((gain - _PAINTED_OVER) / (1 - _PAINTED_OVER)).clip(0)
            light = self._mixed((self.light(pixels[band]) - old / exposure) * gain + new / exposure, inverse)
            if self.is_linear:
                floor = np.fmin(np.atleast_3d(pixels[band])[..., : self._colours], 0)
                out[band] = light.clip(floor, np.finfo(out.dtype).max)
            else:
                out[band] = encode(light) * self._white + (0.5 if self._white > 1 else 0)

        in_bands(fill, len(pixels), band_rows(pixels))

    def _mapped(
        self, pixels: np.ndarray, change: Callable[[np.ndarray], np.ndarray], dtype: np.dtype, white: float
    ) -> np.ndarray:
        source = np.atleast_3d(pixels)
        result, rounding = np.empty(source.shape, dtype), 0.5 if white > 1 else 0

        def fill(band: slice) -> None:
            alpha = np.nan_to_num(source[band, :, self._colours :] / np.float32(self._white)).clip(0, 1)
            result[band, :, : self._colours] = change(source[band]) * white + rounding
            result[band, :, self._colours :] = alpha * white + rounding

        in_bands(fill, len(pixels), band_rows(pixels))
        return result.reshape(pixels.shape)

    def _mixed(self, light: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return light if self._colours == 1 or self.space.has_srgb_primaries else cv2.transform(light, matrix)


def srgb_colours(photo: Photo) -> np.ndarray:
    """`photo.colours()` as a screen would show them."""
    display = Display(photo)
    return photo.colours() if display.is_srgb else display.shown(photo.colours(), np.uint8)


def _space(photo: Photo) -> Space:
    metadata = photo.metadata
    if metadata.colour:
        return colour.space_of(metadata.colour)
    if metadata.icc and (space := colour.profile_space(metadata.icc)):
        return space
    return colour.space_of(Colour(2.2, colour.ADOBE_RGB) if Exif(metadata.exif).is_adobe_rgb else Colour())


def _peak(values: np.ndarray) -> float:
    bands = (band.astype(np.float32) for band in np.array_split(values, -(-len(values) // band_rows(values))))
    return float(max(band.max(where=np.isfinite(band), initial=0) for band in bands))


def _luminance(light: np.ndarray) -> np.ndarray:
    return light if light.shape[2] == 1 else cv2.transform(light, _LUMINANCE[None])[..., None]


def _decoded(values: np.ndarray, curve: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        values = (np.nan_to_num(values.astype(np.float32)).clip(0, 1) * (STEPS - 1) + 0.5).astype(np.uint16)
    return (curve[::257].copy() if values.dtype == np.uint8 else curve).take(values)


def _encoder(curve: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The inverse of a curve, tabled over the square root of light, which has steps to spare near black."""
    steps = np.linspace(0, 1, 4 * STEPS)
    table = np.interp(steps**2 * curve[-1], curve, np.linspace(0, 1, STEPS)).astype(np.float32)
    table[0] = 0
    return lambda light: table.take(
        (np.sqrt((light / curve[-1]).clip(0, 1)) * (len(steps) - 1) + 0.5).astype(np.int32)
    )
