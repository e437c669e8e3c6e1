"""StarGAN v2's discriminator, and the losses that it is trained with."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LAST_SIDE = 4
SLOPE = 0.2
MOST_DOUBLINGS = 3


class HalvingBlock(nn.Module):
    """A residual block that halves the size and keeps the variance."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False) if inputs != outputs else nn.Identity()
        self.first, self.second = nn.Conv2d(inputs, inputs, 3, 1, 1), nn.Conv2d(inputs, outputs, 3, 1, 1)

    def forward(self, features: Tensor) -> Tensor:
        halved = F.avg_pool2d(self.first(F.leaky_relu(features, SLOPE)), 2)
        residual = self.second(F.leaky_relu(halved, SLOPE))
        return (self.shortcut(F.avg_pool2d(features, 2)) + residual) / math.sqrt(2)


class ResidualDiscriminator(nn.Module):
    """(B, 3, H, W) pictures of at least `side` pixels each way to (B,) logits, averaged over positions."""

    def __init__(self, side: int = 256, channels: int = 64) -> None:
        super().__init__()
        widths = [channels << min(level, MOST_DOUBLINGS) for level in range((side // LAST_SIDE).bit_length())]
        self.layers = nn.Sequential(
            nn.Conv2d(3, channels, 3, padding=1),
            *(HalvingBlock(inputs, outputs) for inputs, outputs in pairwise(widths)),
            nn.LeakyReLU(SLOPE),
            nn.Conv2d(widths[-1], widths[-1], LAST_SIDE),
            nn.LeakyReLU(SLOPE),
            nn.Conv2d(widths[-1], 1, 1),
        )
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, pictures: Tensor) -> Tensor:
        centred = (2 * pictures - 1).contiguous(memory_format=torch.channels_last)
        return self.layers(centred).float().mean((1, 2, 3))


def logistic_loss(logits: Tensor, real: bool) -> Tensor:
    """-log D or -log(1 - D). A generator that asks for `real` gets the non-saturating loss."""
    return F.softplus(-logits if real else logits).mean()


def r1_penalty(logits: Tensor, pictures: Tensor) -> Tensor:
    """Half the squared gradient of (B,) logits at real pictures, as if those were in -1..1."""
    (gradient,) = torch.autograd.grad(logits.sum(), pictures, create_graph=True)
    return (gradient / 2).square().sum((1, 2, 3)).mean() / 2
