"""What a compact style has besides its colours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effects:
    """Training adjusts some of these, within limits. 0 is none."""

    shadow_removal: float = 0.8
    saturation: float = 0.85  # of the land's colours
    clouds: float = 0.6  # their contrast
    sky_level: float = 1.0  # its brightness in the style's weather, against that in the photos
    glow: float = 0.2  # of the sky along the horizon
    sunset: float = 0.0  # on the side where the sun was
    haze: float = 0.0005  # share of light lost in a metre
    wetness: float = 0.0
    lights: float = 0.0  # windows and lamps
    traffic: float = 0.0  # headlights, tail lights and signals, where paving reaches into the distance
