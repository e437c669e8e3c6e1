"""The convolutional ends of the network: from pictures to content and style, and back to pictures."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.i2i.tangent import TangentConv2d

CONTENT_STRIDE = 4


def blur_downsample(features: Tensor) -> Tensor:
    """Half the size, by a [1, 2, 1] blur at stride 2 with repeated edges."""
    return F.avg_pool2d(F.avg_pool2d(features, 2, 1, padding=1, count_include_pad=False), 2)


def instance_norm(features: Tensor) -> Tensor:
    """As `F.instance_norm`, but channels-last stays so, which is several times faster to train."""
    if torch.compiler.is_exporting():
        return F.instance_norm(features)
    return torch.cat([F.batch_norm(one, None, None, training=True) for one in features.split(1)])


class ContentEncoder(nn.Module):
    """(B, 3, H, W) pictures to three stages, at strides 1, 2 and 4. The last is the content."""

    def __init__(self, channels: int = 64, kernel: int = 7, normalised: bool = True) -> None:
        super().__init__()
        self.normalised = normalised
        self.first = TangentConv2d(3, channels, kernel)
        self.later = nn.ModuleList(
            nn.Conv2d(size, 2 * size, 3, padding=1) for size in (channels, 2 * channels)
        )

    def forward(self, pictures: Tensor, panoramic: bool = True) -> list[Tensor]:
        stages = [self._activated(self.first(2 * pictures - 1, panoramic))]
        for convolution in self.later:
            stages.append(blur_downsample(self._activated(convolution(stages[-1]))))
        return stages

    def _activated(self, features: Tensor) -> Tensor:
        return (instance_norm(features) if self.normalised else features).relu_()


class StyleEncoder(nn.Module):
    """(B, 3, H, W) pictures to (B, code_size) codes."""

    def __init__(self, channels: int = 64, kernel: int = 7, code_size: int = 8) -> None:
        super().__init__()
        self.stages = ContentEncoder(channels, kernel, normalised=False)
        self.to_code = nn.Linear(4 * channels, code_size)

    def forward(self, pictures: Tensor, panoramic: bool = True) -> Tensor:
        return self.to_code(self.stages(pictures, panoramic)[-1].mean((2, 3))).float()


class PictureGenerator(nn.Module):
    """(B, 4 channels, h, w) content to (B, 3, 4h, 4w) pictures."""

    def __init__(self, channels: int = 64, kernel: int = 7) -> None:
        super().__init__()
        self.stages = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Upsample(scale_factor=2, mode="bilinear"),
                    nn.Conv2d(2 * size, size, 3, padding=1),
                    nn.GroupNorm(1, size),  # layer normalisation, whatever the picture's size
                    nn.ReLU(inplace=True),
                )
                for size in (2 * channels, channels)
            )
        )
        self.to_colours = nn.Conv2d(channels, 3, kernel, padding=kernel // 2, padding_mode="reflect")

    def forward(self, content: Tensor) -> Tensor:
        return (self.to_colours(self.stages(content)).float().tanh() + 1) / 2
