"""Skies, with the light and haze that go with them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from panokit.scenes.backdrops import Pictures, outdoor_view, sun_direction
from panokit.scenes.geometry import Table, compiled, dot, step
from panokit.scenes.landscape.raster import vector_at
from panokit.scenes.landscape.terrain import fractal, ramp
from panokit.scenes.scene import Dice, Span, Vector, scaled


class Weather(NamedTuple):
    sun: Vector
    sunlight: Vector
    skylight: Vector
    zenith: Vector
    horizon: Vector
    horizon_sharpness: float
    glow: Vector  # Of the sky around the sun.
    cloud_colour: Vector
    cloud_cover: float
    cloud_softness: float
    cloud_scale: Span
    cloud_offset: float
    haze_per_metre: float


@compiled
def mix(a: Vector, b: Vector, share: float) -> Vector:
    return step(a, step(b, a, -1.0), share)


def random_weather(dice: Dice) -> Weather:
    kind = dice.choices(["sun", "overcast", "sunset", "night"], [5.3, 2.5, 1.6, 0.6])[0]
    clear = Weather(
        sun=sun_direction(dice, 10, 70),
        sunlight=scaled((1.0, 0.9, 0.72), dice.uniform(1.5, 4)),
        skylight=scaled((0.8, 1.0, 1.3), dice.uniform(0.7, 1.3)),
        zenith=scaled(mix((0.05, 0.22, 0.8), (0.3, 0.48, 0.9), dice.random()), dice.scale(0.35, 1.4)),
        horizon=scaled(mix((0.55, 0.8, 1.2), (1.0, 1.0, 1.0), dice.random()), dice.uniform(0.7, 1.6)),
        horizon_sharpness=dice.scale(2.5, 10),
        glow=scaled((1.0, 0.97, 0.92), dice.scale(0.3, 2.5)),
        cloud_colour=scaled((1.0, 1.0, 1.04), dice.uniform(1.1, 2.2)),
        cloud_cover=dice.pick(-2.0, dice.uniform(-0.5, 0), dice.uniform(-0.3, 0.3)),
        cloud_softness=dice.scale(0.15, 1),
        cloud_scale=(dice.scale(0.6, 2.5), dice.scale(1, 2.5)),
        cloud_offset=dice.uniform(0, 999),
        haze_per_metre=dice.scale(4e-5, 1e-3),
    )
    if kind == "sun":
        return clear
    if kind == "sunset":
        warm = 1.0, dice.uniform(0.4, 0.75), dice.uniform(0.15, 0.45)
        return clear._replace(
            sun=sun_direction(dice, 1, 9),
            sunlight=scaled(warm, dice.uniform(0, 2.5)),
            skylight=scaled((1.0, 0.92, 1.05), dice.uniform(0.4, 1.2)),
            horizon=mix(clear.horizon, warm, dice.uniform(0.2, 0.9)),
            glow=scaled(warm, dice.uniform(1.5, 5)),
            cloud_colour=mix((0.3, 0.3, 0.45), (1.4, 0.9, 0.8), dice.random()),
        )
    tint = mix((0.8, 0.95, 1.25), (1.03, 1.0, 1.0), dice.random())
    if kind == "night":
        tint = dice.pick((0.04, 0.06, 0.16), (0.13, 0.09, 0.07), (0.08, 0.08, 0.09))
    grey = scaled(tint, dice.scale(0.6, 2.2) if kind == "overcast" else dice.scale(0.15, 1))
    return clear._replace(
        sunlight=(0.0, 0.0, 0.0),
        skylight=scaled(tint, 1.7),
        zenith=grey,
        horizon=scaled(grey, dice.uniform(0.7, 1.5 if kind == "overcast" else 3)),
        glow=scaled(grey, dice.uniform(0, 0.4)),
        cloud_colour=scaled(grey, dice.uniform(0.6, 1.3)),
        cloud_cover=dice.uniform(0, 0.6),
        cloud_softness=dice.uniform(0.6, 1.5),
        haze_per_metre=dice.scale(1e-4, dice.pick(2e-3, 2e-2)),
    )


def make_sky(dice: Dice, weather: Weather, pictures: Pictures, rays: Table) -> NDArray[np.float32]:
    """The sky in linear light along each of `rays`; now and then a real one with its skyline."""
    if len(pictures) and weather.sunlight[2] > 1 and dice.chance(0.25):
        return np.asarray(cv2.resize(0.7 * outdoor_view(dice, pictures), rays.shape[1::-1]), np.float32)
    sky = np.empty(rays.shape, np.float32)
    _paint_sky(weather, rays, sky[: len(sky) // 2])
    sky[len(sky) // 2 :] = sky[len(sky) // 2 - 1]
    return sky


@compiled
def _paint_sky(weather: Weather, rays: Table, sky: NDArray[np.float32]) -> None:
    for row in range(sky.shape[0]):
        up = rays[row, 0, 2]
        clear = mix(weather.zenith, weather.horizon, math.exp(-up * weather.horizon_sharpness))
        for column in range(sky.shape[1]):
            ray = vector_at(rays, row, column, 0)
            # Clouds lie on a layer, so they shrink and flatten towards the horizon.
            u, v = (
                ray[0] * weather.cloud_scale[0] / (up + 0.12),
                ray[1] * weather.cloud_scale[1] / (up + 0.12),
            )
            density = fractal(u + weather.cloud_offset, v, 5, 0.52) + weather.cloud_cover
            cloud = step((0.0, 0.0, 0.0), weather.cloud_colour, 1 - 0.6 * ramp(1.2 * density))
            colour = mix(clear, cloud, ramp(density / weather.cloud_softness) * ramp(0.1 + 8 * up))
            from_sun = 1 - dot(ray, weather.sun)
            disc = weather.sunlight[0] * 4 / (1 + (from_sun * 1500) ** 2)
            colour = step(colour, weather.glow, disc + 1 / (1 + 22 * from_sun))
            for channel in range(3):
                sky[row, column, channel] = colour[channel]
