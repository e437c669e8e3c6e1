"""Steps of resampling whose gradients PyTorch would find more slowly."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from panokit.nn.layers import past_poles


def interpolated(pictures: Tensor, cols: Tensor, rows: Tensor, mode: str) -> Tensor:
    """(B, C, h, w) values at (B or 1, h, w) positions."""
    batch, _, height, width = pictures.shape
    scaled = torch.stack([each * (2 / (n - 1)) for each, n in ((cols, width), (rows, height))], 1).sub_(1)
    grid = scaled.movedim(1, -1).expand(batch, -1, -1, -1)
    return F.grid_sample(pictures, grid, mode, "border", align_corners=True)


class BilinearAtFixedPlaces(torch.autograd.Function):
    """On a CPU, `grid_sample` finds the positions' gradient even if nothing needs it."""

    generate_vmap_rule = True

    @staticmethod
    def forward(pictures: Tensor, cols: Tensor, rows: Tensor) -> Tensor:
        return interpolated(pictures, cols, rows, "bilinear")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.shape = inputs[0].shape
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        batch, channels, height, width = ctx.shape
        cols, rows = (each.flatten(1)[:, None] for each in ctx.saved_tensors)
        left, top = cols.floor().clamp_(0, width - 2), rows.floor().clamp_(0, height - 2)
        index = left.long().add_(top.long(), alpha=width).expand(batch, channels, -1)
        whole, across = gradient.reshape(index.shape), cols - left
        lower = whole * (rows - top)
        result = gradient.new_zeros(batch, channels, height * width)
        for offset, row in ((0, whole - lower), (width, lower)):
            right = row * across
            for step, share in ((offset, row.sub_(right)), (offset + 1, right)):
                result.narrow(2, step, height * width - step).scatter_add_(2, index, share)
        return result.view(ctx.shape), None, None


class Padding(torch.autograd.Function):
    """`pad_sphere`, whose own gradient would fill and add a whole picture for each of four edges."""

    generate_vmap_rule = True

    @staticmethod
    def forward(pictures: Tensor, margin: int) -> Tensor:
        # The large middle is copied once, where joining rows and then columns would copy it twice.
        height, width = pictures.shape[-2:]
        result = pictures.new_empty(*pictures.shape[:-2], height + 2 * margin, width + 2 * margin)
        middle = result[..., margin:-margin]
        middle[..., margin:-margin, :] = pictures
        middle[..., :margin, :], middle[..., -margin:, :] = past_poles(pictures, margin)
        result[..., :margin], result[..., -margin:] = middle[..., -margin:], middle[..., :margin]
        return result

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.margin = inputs[1]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        first, inside, last = slice(ctx.margin), slice(ctx.margin, -ctx.margin), slice(-ctx.margin, None)
        rows = gradient[..., inside].clone()
        rows[..., last] += gradient[..., first]
        rows[..., first] += gradient[..., last]
        result = rows[..., inside, :]
        for pole in (first, last):
            result[..., pole, :] += rows[..., pole, :].flip(-2).roll(-(rows.shape[-1] // 2), -1)
        return result, None
