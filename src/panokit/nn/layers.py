"""Layers that know that a panorama has no edges."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

UPSAMPLE_OPERATION = "panokit::UpsampleSphere"  # what `upsample_sphere` is in a graph until that is lowered


def wrap_columns(pictures: Tensor, margin: int) -> Tensor:
    """(B, C, H, W) to (B, C, H, W + 2 margin), continued across the seam."""
    return torch.cat([pictures[..., -margin:], pictures, pictures[..., :margin]], -1) if margin else pictures


def pad_sphere(pictures: Tensor, margin: int) -> Tensor:
    """(B, C, H, W) to (B, C, H + 2 margin, W + 2 margin), continued across the poles and the seam."""
    top, bottom = past_poles(pictures, margin)
    return wrap_columns(torch.cat([top, pictures, bottom], -2), margin)


def past_poles(pictures: Tensor, margin: int) -> list[Tensor]:
    """The rows above the top and below the bottom, which lie half a turn away."""
    ends = pictures[..., :margin, :], pictures[..., -margin:, :]
    return [rows.flip(-2).roll(pictures.shape[-1] // 2, -1) for rows in ends]


def upsample_sphere(features: Tensor, factor: int) -> Tensor:
    """Bilinear enlargement with no seam."""
    if factor == 1:
        return features
    if torch.onnx.is_in_onnx_export():
        shape = (*features.shape[:-2], *(side * factor for side in features.shape[-2:]))
        return torch.onnx.ops.symbolic(
            UPSAMPLE_OPERATION, (features,), {"factor": factor}, dtype=features.dtype, shape=shape, version=1
        )
    larger = F.interpolate(wrap_columns(features, 1), scale_factor=factor, mode="bilinear")
    return larger[..., factor:-factor]


def blur_sphere(features: Tensor, factor: int) -> Tensor:
    """A blur about 3 `factor` pixels wide that has no seam. `factor` must divide the height."""
    small = F.avg_pool2d(features, factor) if factor > 1 else features
    small = F.avg_pool2d(wrap_columns(small, 1), 3, 1, (1, 0), count_include_pad=False)
    return upsample_sphere(small, factor)


class WrappedConv2d(nn.Conv2d):
    """A convolution whose columns wrap around the seam. Rows are padded with zeros."""

    def forward(self, input: Tensor) -> Tensor:
        rows, cols = map(int, self.padding)
        return F.conv2d(
            wrap_columns(input, cols),
            self.weight,
            self.bias,
            self.stride,
            (rows, 0),
            self.dilation,
            self.groups,
        )


def conv_block(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        WrappedConv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
