"""The network that tells what each pixel of a level daylight panorama is. The compact styles share it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.layers import WrappedConv2d, conv_block, upsample_sphere, wrap_columns
from panokit.nn.resample import row_heights
from panokit.nn.trunk import PATCH, WIDTH, Trunk, as_maps

READER_WIDTH = 1024
SURFACES = ("paving", "soil", "water", "plant", "building", "rock")
CELL = 32  # pixels of the panorama to a token of the trunk
SLICES = 4  # that the trunk sees one by one, having no notion of a seam
OVERLAP = 2  # cells on each side of a slice
SLICE_CELLS = READER_WIDTH // CELL // SLICES + 2 * OVERLAP
FINE, MIDDLE, COARSE = 24, 40, 64  # channels at strides 4, 8 and 16
SHARP_FIELDS = 3
SHARPNESS = (12.0, 8.0, 2.0)  # how steeply each may follow the picture's log colours
DARK = 0.04  # added before taking logarithms of colours


class Reading(NamedTuple):
    """(B, C, H, W) maps."""

    sky: Tensor  # logit
    window: Tensor  # logit
    distance: Tensor  # log metres
    surfaces: Tensor  # logits of SURFACES, at stride 4
    fine: Tensor  # features at stride 4


class SceneReader(nn.Module):
    """(B, 3, 512, 1024) panoramas to the maps of a `Reading`.

    The trunk knows what things are, and a small U-Net where they end. It paints, at a quarter of the size, a
    linear rule on the pixels' colours for each map, so the maps are as sharp as the picture.
    """

    shared_as = "reader"

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = Trunk(pretrained)
        self.meaning = nn.Sequential(conv_block(WIDTH, COARSE, 1), conv_block(COARSE, COARSE))
        self.down = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(inputs, outputs, step, step), nn.LeakyReLU(0.2), conv_block(outputs, outputs)
            )
            for inputs, outputs, step in ((4, FINE, 4), (FINE, MIDDLE, 2), (MIDDLE, COARSE, 2))
        )
        self.narrow = nn.ModuleList(
            map(nn.Conv2d, (COARSE, COARSE, MIDDLE), (COARSE, MIDDLE, FINE), (1, 1, 1))
        )
        self.up = nn.ModuleList(
            nn.Sequential(conv_block(width, width), conv_block(width, width))
            for width in (COARSE, MIDDLE, FINE)
        )
        self.paint = WrappedConv2d(FINE, 4 * SHARP_FIELDS + len(SURFACES), 1)
        nn.init.normal_(self.paint.weight, std=0.02)

    def forward(self, picture: Tensor) -> tuple[Tensor, ...]:
        return self.read(picture)[:4]

    def read(self, picture: Tensor) -> Reading:
        return self.decode(picture, self.tokens_around(picture))

    def tokens(self, picture: Tensor) -> Tensor:
        """(B, 3, H, W) slices to (B, WIDTH, H / CELL, W / CELL)."""
        rows, cols = (side // CELL for side in picture.shape[-2:])
        small = F.interpolate(F.avg_pool2d(picture, 2), (rows * PATCH, cols * PATCH), mode="bilinear")
        return as_maps(F.layer_norm(self.trunk.blocks(self.trunk.embed(small)), (WIDTH,)), rows)

    def tokens_around(self, picture: Tensor) -> Tensor:
        """The same for whole panoramas, from slices that fade into each other."""
        step = SLICE_CELLS - 2 * OVERLAP
        wide = wrap_columns(picture, OVERLAP * CELL)
        slices = [wide[..., index * step * CELL :][..., : SLICE_CELLS * CELL] for index in range(SLICES)]
        tokens = self.tokens(torch.cat(slices)).unflatten(0, (SLICES, -1))
        fade = (torch.arange(2 * OVERLAP, device=picture.device) + 0.5) / (2 * OVERLAP)
        joins = torch.lerp(tokens[..., step:].roll(1, 0), tokens[..., : 2 * OVERLAP], fade.to(tokens))
        pieces = torch.cat([joins, tokens[..., 2 * OVERLAP : step]], -1)
        return torch.cat(pieces.unbind(), -1).roll(-OVERLAP, -1)

    def decode(self, picture: Tensor, tokens: Tensor, sparse: bool = False) -> Reading:
        """`sparse` maps only `every_third` pixel, which is all that training needs."""
        colours = (picture + DARK).log() + 1
        # Brightness and two hues, which are independent enough for a rule to be learnt quickly.
        red, green, blue = colours.split(1, 1)
        guides = [green, 2 * (blue - green), 2 * (red - green)]
        skips = [torch.cat([*guides, 3 * row_heights(picture).expand_as(red)], 1)]
        for stage in self.down:
            skips.append(stage(skips[-1]))
        decoded = [self.meaning(tokens)]
        for narrow, stage, skip in zip(self.narrow, self.up, reversed(skips), strict=False):
            joined = upsample_sphere(narrow(decoded[-1]), 2) + skip
            decoded.append(joined + stage(joined))

        rules, surfaces = self.paint(decoded[-1]).float().split([4 * SHARP_FIELDS, len(SURFACES)], 1)

        def enlarged(field: Tensor) -> Tensor:
            if sparse:
                return F.interpolate(field.contiguous(), scale_factor=4 / 3, mode="bilinear")
            return upsample_sphere(field, 4)

        def painted(level: Tensor, slopes: Tensor) -> Tensor:
            terms = zip(slopes.split(1, 1), details, strict=True)
            return sum((enlarged(slope) * detail for slope, detail in terms), enlarged(level))

        # A plane at a time, so that each stays in the processor's cache.
        details = [(every_third(one) if sparse else one) - enlarged(F.avg_pool2d(one, 4)) for one in guides]
        levels, slopes = rules.split([SHARP_FIELDS, 3 * SHARP_FIELDS], 1)
        sky, window, distance = (
            painted(level, steepness * slope)
            for level, slope, steepness in zip(levels.split(1, 1), slopes.split(3, 1), SHARPNESS, strict=True)
        )
        return Reading(3 * sky, 2 * window - 3, distance + 2, 2 * surfaces, decoded[-1].float())


def every_third(maps: Tensor) -> Tensor:
    """The middle pixel of each whole 3x3 block."""
    return maps[..., 1:-1:3, 1:-1:3]
