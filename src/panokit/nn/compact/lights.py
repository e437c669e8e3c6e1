"""Lit windows and lamps. Only what the reader takes for a building, or the far end of a road, has them."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.compact.effects import Effects
from panokit.nn.compact.looks import CHANCE_SIZE
from panokit.nn.compact.reader import FINE
from panokit.nn.compact.scene import GRID, Scene, at_width, blurred, ramp
from panokit.nn.layers import blur_sphere, wrap_columns
from panokit.nn.resample import row_heights

EYE_HEIGHT = 1.7  # metres
HIGHEST_LAMP = 8.0
WINDOW_COLOUR = (1.0, 0.78, 0.46)
LAMP_COLOURS = ((1.0, 0.72, 0.38), (1.0, 0.9, 0.72), (0.85, 0.93, 1.0))
TRAFFIC_COLOURS = ((1.0, 0.92, 0.78), (1.0, 0.22, 0.12), (0.25, 0.9, 0.75))
HUES = (-0.1, 0.7, 1.25)  # where each of three colours lies on a wave from -1 to 1


class Lights(nn.Module):
    """Which are lit follows from the reader's features, so it turns with the picture, and from the code."""

    dice: Tensor

    def __init__(self, effects: Effects) -> None:
        super().__init__()
        self.effects = effects
        self.register_buffer("dice", torch.randn(CHANCE_SIZE + 1, 5, FINE) / FINE**0.5)
        self.lamp_tints = nn.Parameter(torch.zeros(len(LAMP_COLOURS), 3))
        self.window_tint = nn.Parameter(torch.zeros(3))
        self.amounts = nn.Parameter(torch.zeros(5))

    def forward(self, scene: Scene, chance: Tensor) -> tuple[Tensor, Tensor]:
        """(B, 3, H, W) light that is given off, and the (B, 3, GRID / 2, GRID) gain that it adds."""
        window_share, lamp_share, power, halo, reach = (0.5 * self.amounts.tanh()).unbind()
        lit, warmth, lamp_site, road_site, hue = self._draws(scene.features, chance)
        width, metres = scene.sky.shape[-1], at_width(scene.distance, GRID)
        windows = self._windows(scene, metres, lit + self.effects.lights + window_share, warmth)

        lamps = _peaks(lamp_site, _lamp_places(scene, metres), self.effects.lights + lamp_share, 7)
        lamps = lamps * _coloured(hue, _tinted(self.lamp_tints, LAMP_COLOURS).exp())
        if self.effects.traffic:
            cars = _peaks(road_site, _road_ends(scene, metres), 1.2 * self.effects.traffic, 3)
            lamps = lamps + cars * _coloured(hue, hue.new_tensor(TRAFFIC_COLOURS))
        lamps = lamps * (16 / metres).clamp(0.42, 0.85) * (0.5 * power).exp()

        spots = at_width(blur_sphere(at_width(lamps, 2 * GRID), 1), width)
        cores = 9 * spots * spots.amax(1, keepdim=True)
        sources = lamps + 0.12 * at_width(windows, GRID)
        sources = (sources + sources.mean(1, keepdim=True)) / 2  # many lamps' spill is paler than each
        near, far = blurred(sources, GRID // 2), blurred(sources, GRID // 8)
        glow = at_width((3 * near + 3 * far) * halo.exp(), width)
        falling = ((8 * near + 20 * far + _pools(sources)) * reach.exp()).tanh()
        # Lamps don't reach the skyline, where a lit fringe of leaves would be a halo.
        skyline = ramp(blurred(at_width(scene.sky, GRID), GRID), 0, 0.4)
        return windows + cores + glow, 0.5 * falling * (1 - skyline)

    def _draws(self, features: Tensor, chance: Tensor) -> tuple[Tensor, ...]:
        """Maps of about unit variance. The first two change slowly, to light whole windows."""
        weights = F.pad(chance.flatten(1), (1, 0), value=1.0)
        mix = torch.einsum("bk,kmf->bmf", weights / weights.norm(dim=1, keepdim=True), self.dice)
        maps = torch.einsum("bmf,bfyx->bmyx", mix, features)
        maps = torch.cat([blurred(maps[:, :2], GRID // 2), maps[:, 2:]], 1)
        maps = maps - blurred(maps, GRID // 4)
        return (maps / (blurred(maps.square(), GRID // 8) + 1e-4).sqrt()).split(1, 1)

    def _windows(self, scene: Scene, metres: Tensor, lit: Tensor, warmth: Tensor) -> Tensor:
        # Nearby panes are mostly those of cars, and large enough to show any fault.
        chosen = ramp(scene.share("building"), 0.6, 0.9) * ramp(metres, 5, 10) * (4 * (lit - 1.1)).sigmoid()
        tint = (_tinted(self.window_tint, WINDOW_COLOUR)[:, None, None] * (1 + 0.4 * warmth.tanh())).exp()
        pane = ramp(scene.window, 0.25, 0.7) * (0.55 + scene.land.mean(1, keepdim=True)).clamp(max=1)
        crowding = 1 + 8 * blurred(at_width(pane, GRID), GRID // 8)  # a glass wall is not one great lamp
        return at_width(chosen * tint / crowding.sqrt(), pane.shape[-1]) * pane


def _lamp_places(scene: Scene, metres: Tensor) -> Tensor:
    """Above head height on buildings, and anywhere in a distant town."""
    built, height = scene.share("building"), metres * row_heights(metres) + EYE_HEIGHT
    mounted = ramp(height, 1.5, 2.5) * (1 - ramp(height, HIGHEST_LAMP, 1.3 * HIGHEST_LAMP))
    # A lamp needs something to hang on, so a blank wall has none.
    tone = at_width(scene.land.mean(1, keepdim=True), 2 * GRID)
    detailed = ramp(at_width((tone - blur_sphere(tone, 1)).abs(), GRID), 0.005, 0.02)
    nearby = ramp(built, 0.6, 0.9) * mounted * detailed * ramp(metres, 7, 12)
    return torch.maximum(nearby, ramp(built, 0.3, 0.55) * ramp(metres, 35, 55))


def _road_ends(scene: Scene, metres: Tensor) -> Tensor:
    """Near the horizon and far away, above a stretch of paving."""
    up = row_heights(metres)
    ahead = ramp(-up, 0.03, 0.06) * (1 - ramp(-up, 0.15, 0.2))
    paved = (scene.share("paving") * ahead).sum(2, keepdim=True) / ahead.sum()
    solid = scene.surfaces.sum(1, keepdim=True) - scene.share("water")
    return (
        ramp(paved, 0.3, 0.6)
        * ramp(metres, 13, 22)
        * (1 - ramp((up - 0.01).abs(), 0.03, 0.07))
        * ramp(solid, 0.5, 0.8)
    )


def _peaks(draws: Tensor, places: Tensor, amount: Tensor | float, spacing: int) -> Tensor:
    """The cells in those places whose draw is high, and the highest of `spacing` across."""
    draws = draws.clamp(max=3) - 5 * (1 - places)
    best = F.max_pool2d(wrap_columns(draws, spacing // 2), spacing, 1, (spacing // 2, 0))
    return ramp(draws - best, -0.03, 0) * (4 * (draws + amount - 1.6)).sigmoid()


def _coloured(hue: Tensor, colours: Tensor) -> Tensor:
    # Lamps have alike features, and so alike draws. A fast wave of the draw gives them all the colours.
    shares = (-12 * ((9 * hue).sin() - hue.new_tensor(HUES)[:, None, None]).square()).softmax(1)
    return torch.einsum("bkyx,kc->bcyx", shares, colours)


def _tinted(tint: Tensor, usual: Sequence[object]) -> Tensor:
    """In logarithms."""
    return tint.new_tensor(usual).log() + 0.1 * tint.tanh()


def _pools(sources: Tensor) -> Tensor:
    """Light on the ground below each source, spreading out towards the camera."""
    columns = sources.mean(2, keepdim=True)
    narrow, wide = (
        at_width(blur_sphere(F.avg_pool2d(columns, (1, cells)), 1), GRID)[:, :, :1] for cells in (4, 16)
    )
    down = -row_heights(sources)
    return ramp(down, -0.05, 0.04) * (
        420 * narrow * (-9 * down.abs()).exp() + 220 * wide * (1 - down.abs()) ** 3
    )
