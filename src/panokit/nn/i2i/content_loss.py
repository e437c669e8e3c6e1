"""The spatially-correlative content loss: a patch must resemble its neighbours as it did in the source."""

import torch
import torch.nn.functional as F
from torch import Tensor


def correlation_maps(features: Tensor, places: Tensor, window: int) -> Tensor:
    """(B, N, window²) unit vectors: how alike each of N flat `places` is to the cells around it.

    Columns wrap at the seam, and rows stop at the poles.
    """
    height, width = features.shape[-2:]
    steps = torch.arange(window, device=places.device) - window // 2
    rows = (places[:, None] // width + steps).clamp(0, height - 1)
    cols = (places[:, None] + steps) % width
    around = (rows[:, :, None] * width + cols[:, None]).flatten()
    # With the cells first, gathering one is a single copy for the whole batch.
    cells = features.permute(2, 3, 0, 1).flatten(0, 1).float()
    cells = cells - cells.mean(0)
    cells = (cells * (cells.square().sum(-1, keepdim=True) + 1e-6).rsqrt()).contiguous()
    keys = cells.index_select(0, around).unflatten(0, (len(places), -1))
    return F.normalize((keys * cells.index_select(0, places)[:, None]).sum(-1).permute(2, 0, 1), dim=-1)


def patch_nce(queries: Tensor, source: Tensor, augmented: Tensor, temperature: float) -> Tensor:
    """InfoNCE of (B, N, D) maps. The positive is the source's map at the query's place.

    The N - 1 negatives are at the other places: the even ones in the source, the odd in its augmented copy.
    """
    odd = torch.arange(source.shape[1], device=source.device) % 2 == 1
    logits = queries @ torch.where(odd[:, None], augmented, source).mT
    logits = logits.diagonal_scatter((queries * source).sum(-1), dim1=1, dim2=2) / temperature
    return -logits.log_softmax(-1).diagonal(dim1=1, dim2=2).mean()


def content_loss(
    result: list[Tensor],
    source: list[Tensor],
    augmented: list[Tensor],
    patches: int = 256,
    window: int = 32,
    temperature: float = 0.07,
) -> Tensor:
    """The mean of `patch_nce` over an encoder's stages, at random places. Only `result` gets a gradient."""
    losses = []
    for made, *given in zip(result, source, augmented, strict=True):
        places = torch.randperm(made.shape[-2] * made.shape[-1], device=made.device)[:patches]
        wanted, varied = (correlation_maps(features.detach(), places, window) for features in given)
        losses.append(patch_nce(correlation_maps(made, places, window), wanted, varied, temperature))
    return torch.stack(losses).mean()
