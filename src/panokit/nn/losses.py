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


def structure_loss(source: Tensor, result: Tensor, window: int = 8) -> Tensor:
    """One minus the local correlation of log luminance: blind to relighting, but not to lost detail."""
    first, second = ((pictures.mean(1, keepdim=True) + 0.03).log() for pictures in (source, result))
    products = torch.cat([first, second, first * first, second * second, first * second], 1)
    a, b, aa, bb, ab = F.avg_pool2d(F.avg_pool2d(products, window // 2), 2, 1).unbind(1)
    flat = 2e-3  # variance under which a patch has no structure to keep
    spread = ((aa - a * a + flat) * (bb - b * b + flat)).sqrt()
    return 1 - ((ab - a * b + flat) / spread).mean()


def edge_aware_roughness(source: Tensor, field: Tensor) -> Tensor:
    """How much a field changes where the picture doesn't. Such changes show as blotches and halos."""
    total = field.new_zeros(())
    for axis in (-1, -2):
        edges = source.diff(dim=axis).abs().mean(1, keepdim=True)
        total = total + (field.diff(dim=axis).abs() * (-30 * edges).exp()).mean()
    return total


def vote_loss(votes: Votes, up: Tensor) -> Tensor:
    """Laplace likelihood of (B, 3) true up vectors under each cell's vote, which also teaches its weights."""
    miss = votes.up - up[:, None]
    along = (miss * votes.directions).sum(-1)
    across = (miss - along[..., None] * votes.directions).square().sum(-1)
    errors = (torch.stack([across / 2, along.square()], -1) + 1e-5).sqrt()
    likelihood = errors * votes.log_weights.exp() - votes.log_weights
    # The plain error keeps hard cells learning after their weights have dropped.
    return ((likelihood + 2 * errors).mean(-1) * votes.area).sum(1).mean()
