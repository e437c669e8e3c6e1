"""A compact style's effects: those that its settings name, and the rest as its photos suggest."""

from dataclasses import fields

import numpy as np
import torch
from torch import Tensor

from panokit.nn.compact.effects import Effects
from panokit.training.settings import StyleSettings

# Each is a measure of the photos, and the effect that it calls for.
LIGHTS_BY_BRIGHTNESS = (0.18, 0.3), (0.8, 0.0)
LOG_HAZE_BY_CONTRAST = (0.07, 0.19, 0.25), np.log([0.07, 0.006, Effects.haze])
SATURATION_BY_COLOURFULNESS = (0.0, 0.03, 0.065, 0.2), (0.0, 0.55, 0.95, 1.3)


def choose_effects(settings: StyleSettings, photos: list[Tensor]) -> Effects:
    """From (1, 3, H, W) photos."""
    brightness, contrast, colourfulness = np.median(list(map(_measures, photos)), 0)
    lights = np.interp(brightness, *LIGHTS_BY_BRIGHTNESS)
    suggested = {
        "lights": lights,
        # A night photo has little contrast for another reason.
        "haze": Effects.haze if lights else np.exp(np.interp(contrast, *LOG_HAZE_BY_CONTRAST)),
        "saturation": np.interp(colourfulness, *SATURATION_BY_COLOURFULNESS),
    }
    given = {field.name: getattr(settings, field.name) for field in fields(Effects)}
    return Effects(
        **{name: float(suggested[name]) if value is None else value for name, value in given.items()}
    )


def _measures(photo: Tensor) -> tuple[float, float, float]:
    """Brightness, contrast along the rows, and how far hues stray from the photo's own cast."""
    colours = (photo[0] + 0.1).log()
    tone = colours.mean(0)
    hues = colours - tone
    colourfulness = torch.linalg.vector_norm(hues - hues.mean((1, 2), keepdim=True), dim=0).mean()
    return photo.mean().item(), (tone - tone.mean(1, keepdim=True)).abs().mean().item(), colourfulness.item()
