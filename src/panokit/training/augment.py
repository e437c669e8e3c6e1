"""Random changes to (B, 3, H, W) batches that stand in for other cameras and other days."""

import torch
from torch import Tensor

from panokit.nn.layers import upsample_sphere


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One random number for each picture of a batch, or for each of its channels."""
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def sometimes(like: Tensor, chance: float) -> Tensor:
    return uniform(like, 0, 1) < chance


def mirrored_at_random(pictures: Tensor) -> Tensor:
    return torch.where(sometimes(pictures, 0.5), pictures.flip(-1), pictures)


def regraded(pictures: Tensor, amount: float) -> Tensor:
    """Another exposure, white balance, contrast and saturation. Highlights may clip, as in cameras."""
    grey = pictures.mean(1, keepdim=True)
    saturated = torch.lerp(grey, pictures, uniform(pictures, -0.6 * amount, 0.4 * amount).exp())
    contrast = uniform(pictures, -0.35 * amount, 0.55 * amount).exp()
    gain = (uniform(pictures, -0.3 * amount, 0.4 * amount) + uniform(pictures, -0.1, 0.1, 3) * amount).exp()
    return (((saturated.clamp(min=1e-3) / 0.55).log() * contrast).exp() * (0.55 * gain)).clamp(0, 1)


def in_any_light(pictures: Tensor) -> Tensor:
    """Colours so unreliable that a network must go by shapes: snow is blue, and a night sky is dark."""
    count, _, height, width = pictures.shape
    mixes = torch.eye(3, device=pictures.device).repeat(count, 1, 1)
    for mix in mixes:
        if (chance := torch.rand(())) < 0.1:
            mix.fill_(1 / 3)
        elif chance < 0.15:
            mix.copy_(mix[torch.randperm(3)])
    pictures = (mixes @ pictures.flatten(2)).unflatten(2, (height, width))

    patches = pictures.new_empty(count, 1, 2, 4).normal_() * uniform(pictures, -0.2, 0.4).clamp(min=0)
    dimming = torch.where(sometimes(pictures, 0.15), uniform(pictures, 0.25, 0.8), 1)
    light = upsample_sphere(patches.exp() * dimming, height // 2)
    noise = torch.randn_like(light) * uniform(pictures, -0.02, 0.015).clamp(min=0)
    return torch.addcmul(noise, regraded(pictures, 1.2), light).clamp(0, 1)
