"""The frozen trunk that the leveller and the compact styles share: the first blocks of DINOv2, in int8."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.errors import PanokitError
from panokit.nn.backbone import from_timm

TRUNK = "vit_small_patch14_dinov2.lvd142m"
PATCH = 14  # pixels
WIDTH = 384
DEPTH = 8  # of its 12 blocks; later ones know more of what things are, and less of where
WEIGHT_STEPS = 63  # 7 bits, or the sums of products overflow on processors without VNNI


class QuantizedLinear(nn.Module):
    """A frozen linear layer with int8 weights. ONNX Runtime multiplies in int8 too, 2.5 times as fast."""

    steps: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        scale = (weight.abs().amax(1) / WEIGHT_STEPS).clamp(min=1e-6).half().float()
        steps = (weight.T / scale).round().clamp(-WEIGHT_STEPS, WEIGHT_STEPS)
        self.register_buffer("steps", steps.to(torch.int8).contiguous())
        self.register_buffer("scale", scale)
        self.register_buffer("bias", bias.detach().clone())

    def forward(self, tokens: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return torch.onnx.ops.symbolic(
                "com.microsoft::DynamicQuantizeMatMul",
                (tokens, self.steps, self.scale, None, self.bias),
                dtype=tokens.dtype,
                shape=(*tokens.shape[:-1], len(self.scale)),
                version=1,
            )
        device = tokens.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tokens.dtype
        return F.linear(tokens, self.steps.to(dtype).mul_(self.scale.to(dtype)).T, self.bias)


class Trunk(nn.Module):
    """`embed` pictures, pass the tokens through `blocks`, and read any block's result with `as_maps`."""

    shared_as = "trunk"  # its weights get a file of their own in a model folder
    mean: Tensor
    std: Tensor

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        full: Any = from_timm(TRUNK, pretrained, img_size=224)
        self.patches, self.blocks = full.patch_embed.proj, full.blocks[:DEPTH]
        self.summary = nn.Parameter(full.cls_token + full.pos_embed[:, :1])
        self.positions = nn.Parameter(as_maps(full.pos_embed, full.patch_embed.grid_size[0]))
        for statistic in ("mean", "std"):
            self.register_buffer(statistic, torch.tensor(full.pretrained_cfg[statistic])[:, None, None])
        self.requires_grad_(False)
        for block in self.blocks:
            block.attn.fused_attn = False  # on a CPU, the fused kernel is the slower for so few tokens
            for owner, names in ((block.attn, ("qkv", "proj")), (block.mlp, ("fc1", "fc2"))):
                for name in names:
                    layer = getattr(owner, name)
                    setattr(owner, name, QuantizedLinear(layer.weight, layer.bias))

    def embed(self, pictures: Tensor) -> Tensor:
        """(B, 3, H, W) in 0..1 to (B, 1 + H W / PATCH ** 2, WIDTH). The first token sums up the picture."""
        patches = self.patches((pictures - self.mean) / self.std)
        patches = patches + F.interpolate(self.positions, patches.shape[-2:], mode="bicubic")
        return torch.cat([self.summary.expand(patches.shape[0], -1, -1), patches.flatten(2).mT], 1)


def check_panoramas(pictures: Tensor, width: int) -> None:
    """Other pictures would give a network's wrong answer, or an error from deep inside it."""
    if pictures.shape[1:] != (3, width // 2, width) or not pictures.is_floating_point():
        found = f"{tuple(pictures.shape)} of {pictures.dtype}"
        raise PanokitError(f"expected (B, 3, {width // 2}, {width}) floats in 0..1, not {found}")


def as_maps(tokens: Tensor, rows: int) -> Tensor:
    """(B, 1 + rows * cols, C) to (B, C, rows, cols), without the first token."""
    return tokens[:, 1:].unflatten(1, (rows, -1)).permute(0, 3, 1, 2)
