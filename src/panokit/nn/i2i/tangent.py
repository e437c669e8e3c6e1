"""The deformable convolution whose fixed offsets undo a panorama's distortion."""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.layers import pad_sphere, wrap_columns
from panokit.sphere.projections import panorama_positions
from panokit.sphere.rotations import rotation_matrix


@cache
def _tap_offsets(height: int, kernel: int) -> np.ndarray:
    steps = (np.arange(kernel) - kernel // 2) * math.tan(math.pi / height)
    patch = np.array([(right, 1, -down) for down in steps for right in steps])
    poses = np.array([rotation_matrix(0, 90 - (row + 0.5) * 180 / height) for row in range(height)])
    cols, rows = panorama_positions(np.einsum("hij,tj->thi", poses, patch), 2 * height, height)
    return np.stack([cols - (height - 0.5), rows - np.arange(height)])


def tangent_offsets(height: int, kernel: int) -> Tensor:
    """(2, kernel², H) columns and rows from a pixel to each of its taps. They depend on its row alone."""
    return torch.tensor(_tap_offsets(height, kernel), dtype=torch.float32)


def tangent_patches(panoramas: Tensor, kernel: int) -> Tensor:
    """(B, C, H, 2H) to (B, C kernel², H 2H), as `F.unfold` would, but on each pixel's tangent plane."""
    count, _, height, width = panoramas.shape
    margin = width // 2 + 1  # a tap beyond a pole lies up to half a turn away
    padded = wrap_columns(pad_sphere(panoramas.float(), 1)[..., 1:-1], margin)
    across, down = tangent_offsets(height, kernel).to(panoramas.device)[..., None]
    cols, rows = (torch.arange(size, device=panoramas.device) for size in (width, height))
    x = (across + (cols + margin)) * (2 / (padded.shape[-1] - 1)) - 1
    y = (down + (rows[:, None] + 1)) * (2 / (height + 1)) - 1
    grid = torch.stack([x, y.expand_as(x)]).flatten(2).permute(1, 2, 0).expand(count, -1, -1, -1)
    return F.grid_sample(padded, grid, align_corners=True).flatten(1, 2)


class TangentConv2d(nn.Conv2d):
    """One set of weights for both kinds of picture. Its kernel is odd, and it keeps the picture's size.

    On a panorama the taps lie on the tangent plane. On a pinhole picture the offsets are zero, which makes it
    an ordinary convolution with reflected edges.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")

    def forward(self, input: Tensor, panoramic: bool = True) -> Tensor:
        if not panoramic:
            return super().forward(input)
        patches = tangent_patches(input, self.kernel_size[0])
        weights = self.weight.flatten(1).T.expand(len(input), -1, -1)
        assert self.bias is not None
        return (
            torch.baddbmm(self.bias, patches.mT, weights).unflatten(1, input.shape[-2:]).permute(0, 3, 1, 2)
        )
