"""Positional embeddings of a grid of tokens, each (rows * cols, width) in reading order."""

import math

import torch
from torch import Tensor


def planar_embedding(rows: int, cols: int, width: int) -> Tensor:
    """For pinhole pictures. The lowest harmonic spans half a period, so opposite edges differ."""
    return _embedding(_centres(cols) * math.pi, _centres(rows) * math.pi, width)


def spherical_embedding(rows: int, cols: int, width: int, roll: int = 0) -> Tensor:
    """For panoramas, and periodic across the seam. Tokens keep their longitude when rolled by `roll`."""
    longitudes = (_centres(cols) - (0.5 + roll / cols)) * (2 * math.pi)
    return _embedding(longitudes, (0.5 - _centres(rows)) * math.pi, width)


def _centres(count: int) -> Tensor:
    return (torch.arange(count) + 0.5) / count


def _embedding(across: Tensor, down: Tensor, width: int) -> Tensor:
    harmonics = torch.arange(1, width // 4 + 1)
    phases = torch.broadcast_tensors(across[None, :, None] * harmonics, down[:, None, None] * harmonics)
    return torch.cat([wave(phase) for phase in phases for wave in (torch.sin, torch.cos)], -1).flatten(0, 1)
