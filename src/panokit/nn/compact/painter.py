"""Relighting a scene. It has few enough freedoms that a critic can teach it a look but no artefacts."""

from dataclasses import astuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.compact.effects import Effects
from panokit.nn.compact.lights import Lights
from panokit.nn.compact.looks import Looks, Shift
from panokit.nn.compact.reader import SURFACES
from panokit.nn.compact.scene import GRID, USUAL_LAND, Scene, at_width, blurred, mix
from panokit.nn.resample import row_heights

FACTS = len(SURFACES) + 7
HIDDEN = 16
SKY_STOPS = (0.0, 0.12, 0.4, 1.0)  # sines of the heights at which the sky has a colour of its own
SHINE = {"paving": 1.0, "soil": 0.25, "water": 0.6}  # when wet
GLOW = ([[1.25]], [[1.0]], [[0.7]])  # how much each colour brightens towards the horizon
MOONLIGHT = ([[-0.14]], [[0.0]], [[0.16]])  # log tint
SUNSET = ([[0.9]], [[0.2]], [[-0.85]])
CLOUD_BLUSH = ([[0.7]], [[0.0]], [[-0.5]])
BRIGHTEST_LAND = 0.85  # against the sky
BRIGHTEST_STREET = 0.42  # after dark, away from its lamps
SILHOUETTE = 0.8  # contrast kept by wires and twigs that are too fine for the reader to see
VEIL = 0.005  # the haze in which clouds lose their outlines
WHITE_FROM = 0.75  # where highlights start to be compressed


class Painter(nn.Module):
    """A `Scene` and (B, CODE_SIZE) codes to the (B, 3, H, W) result, and its gain on the picture's detail."""

    def __init__(self, effects: Effects) -> None:
        super().__init__()
        self.effects, self.looks = effects, Looks()
        self.lights = Lights(effects)
        self.register_buffer("stored_effects", torch.tensor(astuple(effects)))  # for `load_style`
        # Each of these has a value for the countryside and one for a town.
        self.land = nn.Parameter(torch.zeros(2, 3))
        self.sky = nn.Parameter(torch.zeros(2, len(SKY_STOPS), 3))
        self.cloud_tint = nn.Parameter(torch.zeros(2, 3))
        self.amounts = nn.Parameter(torch.zeros(2, 4))
        self.rules = nn.Sequential(
            nn.Conv2d(FACTS, HIDDEN, 1), nn.SiLU(), nn.Conv2d(HIDDEN, 4, 1, bias=False)
        )
        nn.init.zeros_(self.rules[2].weight)  # type: ignore[arg-type]

    def forward(self, scene: Scene, code: Tensor, weather: bool = True) -> tuple[Tensor, Tensor]:
        """Without `weather` there is no haze, the ground is dry and the sky is as bright as the photos'."""
        effects, shift = self.effects, self.looks(code)
        town = (15 * scene.share("building").mean((2, 3), keepdim=True)).clamp(max=1)
        contrast, saturation, haze, wetness = _for_place(self.amounts, town).tanh().split(1, 1)
        sky, air = (colours * effects.sky_level**weather for colours in self._sky(scene, shift, town))

        unlit = min(2 * effects.lights, 1) * (1 - town)
        gain, emitted = self._skylight(scene, shift, town, unlit, air), 0
        if effects.lights:
            emitted, falling = self.lights(scene, shift.chance)
            gain = gain + at_width(falling, gain.shape[-1])
        grey = scene.land.mean(1, keepdim=True)
        gain = gain * (0.4 * contrast * (grey / USUAL_LAND + 0.1).log()).exp()
        land = mix(grey, scene.land, effects.saturation * (1 + 0.45 * saturation) * (1 - 0.3 * unlit)) * gain

        clear = (-effects.haze * weather * (haze - shift.contrast).exp() * scene.distance).exp()
        result = mix(mix(air, land, clear), sky, scene.sky) + emitted
        if effects.wetness and weather:
            result = _wet(result, scene, effects.wetness * (0.3 * wetness).exp())

        excess = F.relu(result - WHITE_FROM) / (1 - WHITE_FROM)
        result = result.clamp(max=WHITE_FROM) + (1 - WHITE_FROM) * excess.tanh()
        sky_gain = SILHOUETTE / (1 + 30 * effects.haze) * sky / (scene.picture.amax(1, keepdim=True) + 0.1)
        return result, mix(gain * scene.land_gain * clear, sky_gain, scene.sky)

    def strain(self, scene: Scene) -> Tensor:
        """How far it has strayed from even light, with one tint, under a plain sky."""
        rules = self.rules(scene.facts[..., ::4, ::4])
        amounts = torch.cat([self.amounts.flatten(), self.lights.amounts, self.cloud_tint.flatten()])
        steps = self.sky.diff(dim=1)
        tints = steps.var(-1).mean() + self.sky.var(-1).mean() + self.land.var(-1).sum()
        return 6 * rules.square().mean() + amounts.square().mean() + tints + 6 * steps.square().mean()

    def _skylight(self, scene: Scene, shift: Shift, town: Tensor, unlit: Tensor, air: Tensor) -> Tensor:
        """The gain on the land, before any lamps."""
        _, middle, bottom = self.looks.mean[:9, None, None].split(3)
        typical = (middle + bottom) / 2
        # Away from a town's lamps, the land is lit by the blue of the sky.
        typical = mix(typical, typical.mean() + typical.new_tensor(MOONLIGHT), unlit)
        brightness, tint = self.rules(scene.facts).tanh().split([1, 3], 1)
        own = _calmed(_for_place(self.land, town)) + 0.5 * brightness - 0.3 * F.relu(brightness) + 0.25 * tint
        gain = at_width((typical + shift.land + own).exp() / USUAL_LAND, scene.sky.shape[-1])

        # What only the sky lights is darker than the sky. After dark, streets may have other light.
        ceiling = BRIGHTEST_LAND * air.mean((1, 2, 3), keepdim=True)
        if self.effects.lights:
            street = sum(map(scene.share, ("paving", "soil", "water", "building")), 0 * town)
            street = street / (scene.surfaces.sum(1, keepdim=True) + 0.05)
            ceiling = at_width(mix(ceiling, ceiling.clamp(min=BRIGHTEST_STREET), street), gain.shape[-1])
        lit = scene.land.mean(1, keepdim=True) * gain.mean(1, keepdim=True)
        return gain * (1 + (lit / ceiling) ** 3) ** (-1 / 3)

    def _sky(self, scene: Scene, shift: Shift, town: Tensor) -> tuple[Tensor, Tensor]:
        """The sky, and the colour of haze. Neither depends on the skyline, so there is no halo."""
        effects, up = self.effects, row_heights(scene.sunward).clamp(min=0)
        stops = torch.stack([shift.horizon, *[shift.sky] * (len(SKY_STOPS) - 1)], 1)
        stops = stops + self.looks.mean[:3, None, None] + _calmed(_for_place(self.sky, town[:, None]))
        weights = torch.stack([-((up.sqrt() - stop**0.5) / 0.35).square() for stop in SKY_STOPS]).softmax(0)
        glow = effects.glow * ((-4 * up).exp() * up.new_tensor(GLOW) - 0.45)
        sunset = effects.sunset * (1.1 * (scene.sunward - 1) - 4.5 * up).exp()
        air = (stops * weights[:, None]).sum(1) + glow + sunset * up.new_tensor(SUNSET)
        air = at_width(air.exp(), scene.sky.shape[-1])

        clouds = mix(scene.clouds, blurred(scene.clouds, 32), min(effects.haze / VEIL, 1))
        pink = 1 + effects.sunset * clouds.new_tensor(CLOUD_BLUSH)
        contrast = effects.clouds * (pink + _calmed(_for_place(self.cloud_tint, town)).tanh())
        return air * (clouds * contrast).exp(), air


def _for_place(values: Tensor, town: Tensor) -> Tensor:
    return mix(values[0, ..., None, None], values[1, ..., None, None], town)


def _calmed(colours: Tensor) -> Tensor:
    """Tints are learnt more slowly than brightness, because the eye forgives them less."""
    return mix(colours.mean(-3, keepdim=True), colours, 0.3)


def _wet(dry: Tensor, scene: Scene, wetness: Tensor) -> Tensor:
    """Wet ground is darker, and mirrors what is above it: most at a glancing angle, smeared downwards."""
    width, down = dry.shape[-1], (-row_heights(scene.surfaces)).clamp(min=0)
    shine = sum(share * scene.share(name) for name, share in SHINE.items())
    soaked = at_width(wetness * shine * (30 * down).clamp(max=1), width)
    rows = F.avg_pool2d(at_width(dry, GRID).flip(-2), (9, 1), 1, (4, 0), count_include_pad=False)
    # Water lies in the hollows, which are the darker spots. That also breaks up the reflection.
    grey = scene.land.mean(1, keepdim=True)
    hollows = (0.8 + 7 * (blurred(grey, 64) - grey)).clamp(0.1, 1.6)
    mirrored = soaked * hollows * (0.06 + 0.56 * (1 + row_heights(dry).clamp(max=0)) ** 3)
    # Water also deepens the ground's own marks, without which it would pass for a lake.
    darkened = dry * (
        1 - (2 * soaked).clamp(max=1) * (0.15 + 0.6 * (blurred(grey, 32) - grey).clamp(-0.3, 0.3))
    )
    return mix(darkened, at_width(rows, width), mirrored.clamp(max=0.8))
