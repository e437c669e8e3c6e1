"""The compact styles' discriminator. It sees only pinhole views, so ordinary photos can be its truth."""

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from panokit.nn.backbone import DEFAULT_BACKBONE, Backbone

HEAD_WIDTH = 64


def _head(inputs: int, strides: tuple[int, ...]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for index, stride in enumerate(strides):
        outputs = HEAD_WIDTH >> (len(strides) - 1 - index)
        layers += [spectral_norm(nn.Conv2d(inputs, outputs, 3, stride, 1)), nn.LeakyReLU(0.2)]
        inputs = outputs
    return nn.Sequential(*layers, spectral_norm(nn.Conv2d(inputs, 1, 3)))


class ViewCritic(nn.Module):
    """Small heads on the pixels and on three stages of a frozen backbone."""

    def __init__(self, backbone: str = DEFAULT_BACKBONE, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Backbone(backbone, (1, 2, 3), pretrained=pretrained)
        strides = [(2, 2, 2), (2, 2), (2,), (1,)]
        inputs = [channels + 1 for channels in (3, *self.backbone.channels)]
        self.heads = nn.ModuleList(map(_head, inputs, strides))

    def features(self, views: Tensor) -> list[Tensor]:
        stages = [
            maps * maps.square().mean(1, keepdim=True).add(1e-4).rsqrt() for maps in self.backbone(views)
        ]
        return [(views + 0.03).log() + 1.5, *stages]

    def forward(self, features: list[Tensor], pitch: Tensor) -> list[Tensor]:
        """Maps of logits, for views that look (B,) degrees above the horizon."""
        elevation = (pitch / 45)[:, None, None, None]
        return [
            head(torch.cat([maps, elevation.expand_as(maps[:, :1])], 1)).float()
            for head, maps in zip(self.heads, features, strict=True)
        ]
