"""Random changes to (B, 3, H, W) batches that stand in for other cameras and other days."""

import torch
from torch import Tensor


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One random number for each picture of a batch, or for each of its channels."""
    return like.new_empty(len(like), channels, 1, 1).uniform_(low, high)


def sometimes(like: Tensor, chance: float) -> Tensor:
    return uniform(like, 0, 1) < chance


def mirrored_at_random(pictures: Tensor) -> Tensor:
    return torch.where(sometimes(pictures, 0.5), pictures.flip(-1), pictures)


def regraded(pictures: Tensor, amount: float) -> Tensor:
    """Another exposure, white balance, contrast and saturation. Highlights may clip, as they do in cameras."""
    grey = pictures.mean(1, keepdim=True)
    saturated = torch.lerp(grey, pictures, uniform(pictures, -0.6 * amount, 0.4 * amount).exp())
    contrast = uniform(pictures, -0.35 * amount, 0.55 * amount).exp()
    gain = (uniform(pictures, -0.3 * amount, 0.4 * amount) + uniform(pictures, -0.1, 0.1, 3) * amount).exp()
    return (((saturated.clamp(min=1e-3) / 0.55).log() * contrast).exp() * (0.55 * gain)).clamp(0, 1)
