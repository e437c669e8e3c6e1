"""The compact style network. It relights pixels, out = in * gain + light, and so can't move an edge."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.backbone import DEFAULT_BACKBONE, Backbone
from panokit.nn.layers import WrappedConv2d, upsample_sphere
from panokit.nn.resample import panorama_grid

CODE_SIZE = 9
WIDTHS = (48, 48, 32, 32)  # of the decoder, at strides 32, 16, 8 and 4
FIELD_STRIDE = 4
MATTE_SHARPNESS = 10
LOG_GAIN_RANGE = 3.0
LIGHT_OFFSET = -4.0  # a fresh network adds next to no light


class DecoderStage(nn.Module):
    def __init__(self, inputs: int, skipped: int, outputs: int) -> None:
        super().__init__()
        self.skip = nn.Sequential(nn.Conv2d(skipped, outputs, 1), nn.BatchNorm2d(outputs))
        self.mix = WrappedConv2d(inputs + outputs + 4, outputs, 3, padding=1)
        self.modulation = nn.Linear(CODE_SIZE + 2 * WIDTHS[0], 2 * outputs)
        nn.init.normal_(self.modulation.weight, std=0.02)

    def forward(self, coarser: list[Tensor], skipped: Tensor, guide: Tensor, context: Tensor) -> Tensor:
        guide = F.avg_pool2d(guide, guide.shape[-1] // skipped.shape[-1])
        mixed = self.mix(torch.cat([*coarser, self.skip(skipped), guide], 1))
        scale, shift = self.modulation(context)[..., None, None].chunk(2, 1)
        return F.leaky_relu(mixed * (1 + scale) + shift, 0.2)


class Layers(NamedTuple):
    """Two lightings, each (B, 6, H, W) log gain and light, and (B, 1, H, W) logits of the sky's matte."""

    land: Tensor
    sky: Tensor
    matte: Tensor

    def blend(self) -> tuple[Tensor, Tensor]:
        # The matte learns from its own teacher alone, or the critic would bend it into false lamps.
        log_gain, light = torch.lerp(self.land, self.sky, self.matte.detach().sigmoid()).chunk(2, 1)
        return log_gain.exp(), light


class Restyler(nn.Module):
    """(B, 3, H, W) panoramas and (B, CODE_SIZE) codes to (B, 3, H, W) gain and light.

    The decoder paints a lighting for the land, a very smooth one for the sky, and a local colour rule that
    tells the two apart at each pixel. So the skyline is as sharp as the picture and has no halo. W is `width`
    or a multiple of it.
    """

    def __init__(self, width: int, backbone: str = DEFAULT_BACKBONE, pretrained: bool = False) -> None:
        super().__init__()
        self.width = width
        self.backbone = Backbone(backbone, (1, 2, 3, 4), pretrained=pretrained, panoramic=True, frozen=True)
        skipped = self.backbone.channels[::-1]
        self.scene = nn.Conv2d(skipped[0], WIDTHS[0], 1)
        self.exposure = nn.Sequential(nn.Linear(9, WIDTHS[0]), nn.Tanh())
        self.stages = nn.ModuleList(map(DecoderStage, (0, *WIDTHS), skipped, WIDTHS))
        self.land = WrappedConv2d(WIDTHS[-1], 6, 3, padding=1)
        self.sky = nn.Sequential(
            nn.Conv2d(CODE_SIZE + 4, 48, 1),
            nn.SiLU(),
            nn.Conv2d(48, 48, 1),
            nn.SiLU(),
            nn.Conv2d(48, 6, 1),
        )
        self.rule = nn.Sequential(
            WrappedConv2d(WIDTHS[-1] + WIDTHS[-2], 16, 1), nn.SiLU(), WrappedConv2d(16, 4, 3, padding=1)
        )
        nn.init.normal_(self.land.weight, std=0.01)

    def forward(self, picture: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        return self.layers(picture, code).blend()

    def layers(self, picture: Tensor, code: Tensor) -> Layers:
        factor = picture.shape[-1] // self.width
        small = F.avg_pool2d(picture, factor)
        features = self.backbone(small)[::-1]
        scene = self.scene(features[0].mean((2, 3), keepdim=True)).flatten(1).tanh()
        context = torch.cat([code, scene, self.exposure(band_colours(small) + 1)], 1)
        guide = torch.cat([small * 4 - 2, 2 * _heights(small).expand_as(small[:, :1])], 1)
        coarser: list[Tensor] = []
        for stage, skipped in zip(self.stages, features, strict=True):
            decoded = stage(coarser, skipped, guide, context)
            if stage is not self.stages[-1]:
                coarser = [upsample_sphere(decoded, 2)]

        fields = torch.cat([_lighting(self.land(decoded)), self.rule(torch.cat([decoded, *coarser], 1))], 1)
        land, rule, threshold = upsample_sphere(fields.float(), FIELD_STRIDE * factor).split([6, 3, 1], 1)
        # Brighter and bluer is the rule for most skies, so that is where it starts.
        matte = (rule * (picture - 0.5)).sum(1, keepdim=True) + picture[:, 2:] - 0.5
        matte = matte * MATTE_SHARPNESS + threshold * 4
        return Layers(land, self._sky_lighting(picture, matte.detach().sigmoid(), code), matte)

    def _sky_lighting(self, picture: Tensor, matte: Tensor, code: Tensor) -> Tensor:
        """(B, 6, H, 1). It changes only with height, so it can't glow around a rooftop."""
        colour = ((picture * matte).mean((2, 3)) + 0.008) / (matte.mean((2, 3)) + 0.01)
        heights = _heights(picture).expand(len(code), 1, -1, 1)
        known = torch.cat([code, 4 * colour - 3], 1)[..., None, None].expand(-1, -1, heights.shape[2], 1)
        return _lighting(self.sky(torch.cat([known, 4 * heights - 1], 1)))


def _heights(pictures: Tensor) -> Tensor:
    """(H, 1) sines of the rows' latitudes."""
    return panorama_grid(1, pictures.shape[-2], pictures.device)[..., 2]


def _lighting(raw: Tensor) -> Tensor:
    gain, light = raw.float().chunk(2, 1)
    log_gain = (gain / LOG_GAIN_RANGE).tanh() * LOG_GAIN_RANGE - 1
    return torch.cat([log_gain, (light + LIGHT_OFFSET).sigmoid()], 1)


def band_colours(pictures: Tensor) -> Tensor:
    """(B, 9) log mean colours of the top, middle and bottom thirds: a picture's look in short."""
    bands = [band.mean((2, 3)) for band in pictures.tensor_split(3, 2)]
    return (torch.cat(bands, 1) + 0.03).log()
