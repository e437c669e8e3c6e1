"""Gain and light, out = in * gain + light: asking a model for them, and applying them at full size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from panokit.models.model import Model
from panokit.sphere.bands import in_bands
from panokit.sphere.pixels import colour_channels, resized, small_copy, white_level
from panokit.sphere.window import local_mean, padded
from panokit.style.codes import style_code
from panokit.style.rain import draw_streaks
from panokit.style.split import split_picture

FLAT_VARIANCE = 2e-3  # under this a neighbourhood has no edge to follow, and keeps the network's gain
BAND_PIXELS = 1 << 18
STREAK_LIGHT = 0.5  # of the scene's mean brightness
LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)


@dataclass(frozen=True)
class Lighting:
    gain: np.ndarray  # (h, w, 3) float32
    light: np.ndarray  # (h, w, 3) float32, where 1 is white
    streaks: float = 0.0  # how much light falling rain adds
    rain_seed: int = 0
    moment: int = 0  # of a video, in which the rain must fall

    def faded(self, strength: float) -> "Lighting":
        share = np.float32(strength)
        return replace(
            self, gain=1 + (self.gain - 1) * share, light=self.light * share, streaks=self.streaks * strength
        )


def find_lighting(pixels: np.ndarray, model: Model, seed: int, like: np.ndarray | None = None) -> Lighting:
    """`like` is a photo or panorama whose look to follow."""
    small, code = small_copy(pixels, model.info.width), style_code(model, seed, like)
    outputs = [cv2.merge(list(planes)) for planes in model.run(small, code=code)]
    gain, light = split_picture(small, outputs[0]) if model.info.kind == "picture" else outputs
    streaks = model.info.streaks * STREAK_LIGHT * float(np.mean((small * gain + light)[::8, ::8]))
    return Lighting(*_along_edges(small, gain, light), streaks, seed)


def relight(pixels: np.ndarray, lighting: Lighting) -> np.ndarray:
    """The picture under that lighting, in its own dtype. Alpha is kept."""
    source = np.atleast_3d(pixels)
    height, width, channels = source.shape
    colours, white = colour_channels(pixels), white_level(pixels.dtype)
    gain, light = lighting.gain, lighting.light * np.float32(white)
    if colours == 1:
        gain, light = gain @ LUMA.T, light @ LUMA.T
    if channels > colours:
        gain, light = np.dstack([gain, np.ones_like(gain[..., 0])]), np.dstack([light, 0 * light[..., 0]])
    gain_band, light_band = _Enlarged(gain, width, height), _Enlarged(light, width, height)
    result = np.empty(source.shape, pixels.dtype)
    rain = draw_streaks(width, height, lighting.rain_seed, lighting.moment) if lighting.streaks else None

    def fill(band: slice) -> None:
        lit = gain_band.rows(band)
        lit *= source[band]
        lit += light_band.rows(band)
        if rain is not None:
            drops = rain[band] * np.float32(lighting.streaks * white / 255)
            lit += np.atleast_3d(cv2.merge([drops] * colours + [0 * drops] * (channels - colours)))
        if pixels.dtype.kind == "f":
            np.clip(lit, 0, np.maximum(source[band], 1), out=result[band])
        else:
            lit += 0.5
            np.clip(lit, 0, white, out=result[band], casting="unsafe")

    in_bands(fill, height, max(BAND_PIXELS // width, 1))
    return result.reshape(pixels.shape)


class _Enlarged:
    """A small field at full size, made a band at a time by bilinear interpolation."""

    def __init__(self, field: np.ndarray, width: int, height: int) -> None:
        if field.shape[1] > width:
            field = np.atleast_3d(resized(field, width, height))
        self.field, self.width = padded(field, 1), width
        cols, self.rows_at = (
            (np.arange(large) + 0.5) * (small / large) + 0.5
            for large, small in ((width, field.shape[1]), (height, field.shape[0]))
        )
        self.left = cols.astype(np.intp)
        self.right_share = np.repeat((cols - self.left).astype(np.float32)[:, None], field.shape[2], 1)

    def rows(self, band: slice) -> np.ndarray:
        at = self.rows_at[band]
        needed = np.arange(int(at[0]), int(at[-1]) + 2)
        strip = self.field[needed[0] : needed[-1] + 1]
        wide = strip.take(self.left, 1)
        wide += np.diff(strip, axis=1).take(self.left, 1) * self.right_share
        steps = np.diff(wide, axis=0)
        result = np.empty((len(at), *wide.shape[1:]), np.float32)
        for row, place in zip(result, at - needed[0], strict=True):
            cv2.scaleAdd(steps[int(place)], place % 1, wide[int(place)], dst=row)
        return result


def _along_edges(small: np.ndarray, gain: np.ndarray, light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same result as a smooth field: a guided filter.

    An enlarged gain would spill a wall's brightness onto the sky beside it. So fit the result to the picture
    by a line in each neighbourhood, which the full-size pixels can follow on either side of an edge.
    """
    lit = small * gain + light
    mean, mean_lit = local_mean(small), local_mean(lit)
    variance = local_mean(small * small) - mean * mean
    covariance = local_mean(small * lit) - mean * mean_lit
    gain = (covariance + FLAT_VARIANCE * gain) / (variance + FLAT_VARIANCE)
    return local_mean(gain), local_mean(mean_lit - gain * mean)
