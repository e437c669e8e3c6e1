"""A daylight panorama taken apart into sky and land, with the sun taken out of both."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from panokit.nn.compact.reader import DARK, SURFACES, Reading
from panokit.nn.layers import blur_sphere, pad_sphere, upsample_sphere
from panokit.nn.resample import panorama_grid

GRID = 256  # columns of the maps that need not be sharp
USUAL_LAND = 0.4  # brightness
EVENING_OUT = 0.7  # how far each surface's brightness is brought to its usual one
# Under a grey sky, each surface's usual brightness, and how much of its unevenness is the sun's doing.
OVERCAST = {
    "paving": (0.4, 0.92),
    "soil": (0.35, 0.85),
    "water": (0.4, 0.4),
    "plant": (0.27, 0.5),
    "building": (0.38, 0.5),
    "rock": (0.37, 0.55),
}
TEXTURE = 0.12  # the contrast, in log brightness, up to which detail is a surface's own
TINY = 2e-7  # the ONNX exporter takes 1e-8 for nothing
CLOUD_RANGE = 0.45  # in log brightness


class Scene(NamedTuple):
    """(B, C, H, W) maps; the last four are GRID wide."""

    picture: Tensor
    sky: Tensor  # share of each pixel
    land: Tensor  # its colour, at the usual exposure
    land_gain: Tensor  # which took the picture there
    clouds: Tensor  # log brightness against the sky around, without the sun's glare
    window: Tensor
    distance: Tensor  # metres
    sunward: Tensor  # 1 towards the brightest side of the sky, falling to -1 away from it
    surfaces: Tensor  # shares
    facts: Tensor  # all that is known of a place, for the painter's rules
    features: Tensor

    def share(self, surface: str) -> Tensor:
        return self.surfaces[:, SURFACES.index(surface), None]


def take_apart(picture: Tensor, reading: Reading, shadow_removal: float) -> Scene:
    rays = panorama_grid(picture.shape[-1], picture.shape[-2], picture.device).permute(2, 0, 1)
    area = rays[:2].norm(dim=0)
    # A little too much sky is lost in a silhouette, and too little shines around it.
    sky = (1.25 * reading.sky.sigmoid() - 0.06).clamp(0, 1)
    solid = (1 - sky).square().square()

    # Pixels on the skyline are part sky, and would be an outline. They take after the land next to them.
    inner_colour, inner_distance = (_around(maps, solid, 128) for maps in (picture, reading.distance))
    mixed = (3 * sky).clamp(max=1)
    land = mix(picture, torch.minimum(picture, inner_colour), mixed)
    distance = mix(reading.distance, inner_distance, mixed)

    surfaces = reading.surfaces.softmax(1)
    land_gain = _without_sun(land, surfaces, solid * area, shadow_removal)
    land = ((land + DARK) * land_gain - DARK).clamp(min=0)

    surfaces = surfaces * (1 - at_width(sky, GRID))
    grid_rays, metres = at_width(rays[None], GRID), at_width(distance, GRID)
    heights = grid_rays[:, 2:].expand_as(metres)
    colours = (at_width(land, GRID) + 0.1).log()
    facts = [
        surfaces,
        colours - colours.mean(1, keepdim=True),
        colours.mean(1, keepdim=True) + 1,
        metres / 2 - 1,
        2 * heights,
        (metres.exp() * heights / 10).tanh(),
    ]
    return Scene(
        picture,
        sky,
        land,
        land_gain,
        _clouds(picture, sky),
        _opened(reading.window.sigmoid()) * solid,
        distance.exp(),
        _sunward(at_width(picture, GRID), at_width(sky, GRID), grid_rays[:, :2]),
        surfaces,
        torch.cat(facts, 1),
        reading.fine,
    )


def at_width(maps: Tensor, width: int) -> Tensor:
    """Maps shrunk or enlarged by a whole factor."""
    own = maps.shape[-1]
    return F.avg_pool2d(maps, own // width) if own > width else upsample_sphere(maps, width // own)


def blurred(maps: Tensor, columns: int) -> Tensor:
    """With no more detail than that many columns hold."""
    return blur_sphere(maps, maps.shape[-1] // columns)


def mix(first: Tensor, second: Tensor, share: Tensor | float) -> Tensor:
    """`torch.lerp` is exported as two such sums and a choice between them."""
    return first + (second - first) * share


def ramp(values: Tensor, low: float, high: float) -> Tensor:
    return ((values - low) / (high - low)).clamp(0, 1)


def _mean(maps: Tensor, weights: Tensor) -> Tensor:
    return (maps * weights).mean((2, 3), keepdim=True) / (weights.mean((2, 3), keepdim=True) + 1e-4)


def _around(maps: Tensor, weights: Tensor, columns: int) -> Tensor:
    """Local weighted means. Where nothing nearby has weight, they reach further."""
    sums = torch.cat([at_width(maps * weights, columns), at_width(weights, columns)], 1)
    sums = blur_sphere(sums, 1) + 0.02 * blur_sphere(sums, 4) + 1e-4 * sums.mean((2, 3), keepdim=True)
    return at_width(sums[:, :-1] / (sums[:, -1:] + TINY), maps.shape[-1])


def _without_sun(land: Tensor, surfaces: Tensor, weights: Tensor, amount: float) -> Tensor:
    """Gains that even out sun and shade on each kind of surface, and keep its texture."""
    colours = (land + DARK).log()
    tone = colours.mean(1, keepdim=True)
    # A guided filter: the light is what changes slowly, or by a large step.
    local, squares = (blurred(maps, 2 * GRID) for maps in (colours, tone * tone))
    variance = (squares - local.mean(1, keepdim=True).square()).clamp(min=0)
    light = mix(local, colours, variance / (variance + TEXTURE**2))

    shares = (
        (surfaces * at_width(weights, GRID)).flatten(2) + 1e-4 * at_width(weights, GRID).flatten(2) + TINY
    )
    means = shares @ at_width(colours, GRID).flatten(2).mT / shares.sum(2, keepdim=True)  # (B, surfaces, 3)
    usual, sunny = land.new_tensor([OVERCAST[name] for name in SURFACES]).split(1, 1)
    grey = means.mean(2, keepdim=True)
    exposure = EVENING_OUT * ((usual + DARK).log() - grey)
    # Paving is about grey, so much of its colour is the light's: blue in the shade, and yellow in the sun.
    balance = F.pad(0.55 * amount * (grey - means)[:, :1], (0, 0, 0, len(SURFACES) - 1))
    table = torch.cat([means, exposure + balance, (amount * sunny).expand_as(grey)], 2)
    mean, level, evening = (
        at_width(maps, land.shape[-1]) for maps in torch.einsum("bkyx,bkc->bcyx", surfaces, table).split(3, 1)
    )

    off = light - mean
    bright, warmth = off.mean(1, keepdim=True), (off[:, :1] - off[:, 2:]) / 2
    # Sunlight is a little warmer than shade. What is brighter but not warmer, or much warmer, is paint.
    ratio = warmth / (bright.abs() + 0.1)
    sunlit = ramp(ratio, 0.02, 0.08) * (1 - ramp(ratio, 0.3, 0.45))
    evening = evening * (1 - 0.55 * ramp(bright, 0, 0.2) * (1 - sunlit))
    bright = bright - TEXTURE * (bright / TEXTURE).tanh() / (1 + 2 * bright * bright)
    warmth = torch.minimum(torch.maximum(warmth, -0.25 * bright.abs()), 0.25 * bright.abs())
    return (level - evening * torch.cat([bright + warmth, bright, bright - warmth], 1)).exp()


def _opened(shares: Tensor) -> Tensor:
    """Without what is only a pixel wide, as the shade under a ledge is."""
    return F.max_pool2d(-F.max_pool2d(-pad_sphere(shares, 1), 2, 1), 2, 1)


def _clouds(picture: Tensor, sky: Tensor) -> Tensor:
    pure = sky.square().square()
    tone = (picture[:, :2].mean(1, keepdim=True) + 0.15).log()  # a blue sky is darkest in red and green
    blown = ((picture.amin(1, keepdim=True) - 0.85) * 8).clamp(0, 1) * pure
    glare = (6 * blurred(blown, 16) + 4 * blurred(blown, 64)).clamp(max=1)
    return ((tone - _around(tone, pure, 32)) / CLOUD_RANGE).tanh() * CLOUD_RANGE * pure * (1 - glare)


def _sunward(picture: Tensor, sky: Tensor, level_rays: Tensor) -> Tensor:
    tone = picture.mean(1, keepdim=True).square()
    pull = _mean((tone - _mean(tone, sky)) * level_rays, sky)
    return (level_rays * pull).sum(1, keepdim=True) / (pull.norm(dim=1, keepdim=True) + 0.004)
