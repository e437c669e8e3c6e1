"""Pretrained feature extractors, from timm."""

import logging
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from panokit.errors import PanokitError

DEFAULT_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


def from_timm(name: str, pretrained: bool, **options: Any) -> nn.Module:
    # timm warns that the classifier's weights go unused, which is the intent.
    logging.getLogger("timm").setLevel(logging.ERROR)
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise PanokitError(f"the backbone {name} can't be loaded: {error}") from error


class Backbone(nn.Module):
    """Frozen. (B, 3, H, W) in 0..1 to feature maps; stage n has stride 2 ** (n + 1) in most networks."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, stages: tuple[int, ...], *, pretrained: bool) -> None:
        super().__init__()
        body: Any = from_timm(name, pretrained, features_only=True, out_indices=stages)
        self.body = body
        self.channels: list[int] = body.feature_info.channels()
        for statistic in ("mean", "std"):
            self.register_buffer(statistic, torch.tensor(body.pretrained_cfg[statistic])[:, None, None])
        self.requires_grad_(False)
        self.train()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return self.body(((pictures - self.mean) / self.std).contiguous(memory_format=torch.channels_last))
