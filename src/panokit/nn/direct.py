"""The network of Liu et al., "Generation of Upright Panoramic Image from Non-upright Panoramic Image"."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.resample import sample_sphere
from panokit.sphere.projections import panorama_positions

FieldKind = Literal["grid", "directions"]
STAGES = 5
STRIDE = 2 ** (STAGES - 1)


def _convolutions(
    inputs: int, outputs: int, count: int, activation: Callable[[], nn.Module]
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in [inputs, *[outputs] * (count - 1)]:
        layers += [nn.Conv2d(channels, outputs, 3, padding=1), nn.BatchNorm2d(outputs), activation()]
    return nn.Sequential(*layers)


class DirectUpright(nn.Module):
    """(B, 3, H, W) tilted panoramas to a field that says where each upright pixel comes from.

    The field is the paper's (B, 2, H, W) sampling grid in -1..1, or (B, 3, H, W) directions, which don't jump
    at the seam. The defaults are the paper's sizes.
    """

    def __init__(
        self, width: int = 512, channels: int = 32, convolutions: int = 2, field: FieldKind = "grid"
    ) -> None:
        super().__init__()
        self.field = field
        widths = [channels << stage for stage in range(STAGES)]
        relu, leaky = partial(nn.ReLU, inplace=True), partial(nn.LeakyReLU, 0.2, inplace=True)

        self.encoder = nn.Sequential(_convolutions(3, channels, convolutions, relu))
        for inputs, outputs in pairwise(widths):
            self.encoder.extend([nn.MaxPool2d(2), _convolutions(inputs, outputs, convolutions, relu)])

        seed_shape = (2, width // 2 // STRIDE, width // STRIDE)
        self.fusion = nn.Sequential(
            nn.AdaptiveAvgPool2d((1, 2)),
            nn.Flatten(),
            nn.Linear(2 * widths[-1], torch.Size(seed_shape).numel()),
            nn.Tanh(),
            nn.Unflatten(1, seed_shape),
        )

        self.decoder = nn.Sequential(_convolutions(2, widths[-1] // 2, 2, leaky))
        for inputs, outputs in pairwise(count // 2 for count in reversed(widths)):
            self.decoder.extend([nn.ConvTranspose2d(inputs, outputs, 2, 2), nn.BatchNorm2d(outputs), leaky()])
            self.decoder.append(_convolutions(outputs, outputs, 2, leaky))
        self.decoder.append(nn.Conv2d(channels // 2, 2 if field == "grid" else 3, 1))

    def forward(self, picture: Tensor) -> Tensor:
        field = self.decoder(self.fusion(self.encoder(picture))).float()
        return field.tanh() if self.field == "grid" else F.normalize(field, dim=1)

    def warp(self, picture: Tensor, field: Tensor) -> Tensor:
        """The upright picture that a field describes."""
        if self.field == "grid":
            return F.grid_sample(
                picture, field.permute(0, 2, 3, 1), padding_mode="border", align_corners=False
            )
        return sample_sphere(picture, field.permute(0, 2, 3, 1))

    def field_of(self, directions: Tensor) -> Tensor:
        """The field that samples along (B, H, W, 3) directions."""
        if self.field == "directions":
            return directions.permute(0, 3, 1, 2)
        # In a picture two pixels wide and high, positions run from -0.5 to 1.5.
        return torch.stack(panorama_positions(directions, 2, 2), 1) - 0.5
