"""Losses. Each returns a scalar."""

import torch
import torch.nn.functional as F
from torch import Tensor

from panokit.nn.leveller import Votes


def critic_hinge(real: list[Tensor], fake: list[Tensor]) -> Tensor:
    pairs = zip(real, fake, strict=True)
    return torch.stack([F.relu(1 - truth).mean() + F.relu(1 + guess).mean() for truth, guess in pairs]).mean()


def generator_hinge(fake: list[Tensor]) -> Tensor:
    return -torch.stack([logits.mean() for logits in fake]).mean()


def rough_ssim(source: Tensor, result: Tensor) -> Tensor:
    """SSIM of the grey pictures in 6x6 windows, at a small part of the cost of the real one."""
    first, second = source.mean(1, keepdim=True), result.mean(1, keepdim=True)
    products = torch.cat([first, second, first * first + second * second, first * second], 1)
    a, b, squares, ab = F.avg_pool2d(products, 6).unbind(1)
    brightness = (2 * a * b + 1e-4) / (a * a + b * b + 1e-4)
    return (brightness * (2 * (ab - a * b) + 9e-4) / (squares - a * a - b * b + 9e-4)).mean()


def vote_loss(votes: Votes, up: Tensor) -> Tensor:
    """Laplace likelihood of (B, 3) true up vectors under each cell's vote, which also teaches its weights."""
    miss = votes.up - up[:, None]
    along = (miss * votes.directions).sum(-1)
    across = (miss - along[..., None] * votes.directions).square().sum(-1)
    errors = (torch.stack([across / 2, along.square()], -1) + 1e-5).sqrt()
    likelihood = errors * votes.log_weights.exp() - votes.log_weights
    # The plain error keeps hard cells learning after their weights have dropped.
    return ((likelihood + 2 * errors).mean(-1) * votes.area).sum(1).mean()
