"""The network that finds which way is up."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.nn.layers import WrappedConv2d, conv_block
from panokit.nn.resample import panorama_grid
from panokit.nn.trunk import DEPTH, PATCH, WIDTH, Trunk, as_maps, check_panoramas

LEVELLER_WIDTH = 252  # pixels, by default
ADAPTED_BLOCKS = 5  # the last of the trunk
ADAPTER_WIDTH = 48
ADAPTER_SCALE = 0.1  # about the size of the trunk's tokens
HEAD_WIDTH = 128
LOG_WEIGHT_RANGE = 5.0


class Votes(NamedTuple):
    """What the N cells of each picture say, in the picture's frame."""

    directions: Tensor  # (N, 3) of the cells
    area: Tensor  # (N,), summing to 1
    up: Tensor  # (B, N, 3)
    log_weights: Tensor  # (B, N, 2): trust in the part of `up` across the cell's direction, and along it
    summary: Tensor  # (B, HEAD_WIDTH) features of the whole picture


class Adapter(nn.Module):
    """A small trained change to a frozen trunk's tokens. Unlike the trunk, it sees across the seam."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, ADAPTER_WIDTH), nn.GELU())
        self.mix = WrappedConv2d(ADAPTER_WIDTH, ADAPTER_WIDTH, 3, padding=1)
        self.widen = nn.Linear(ADAPTER_WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.widen.weight)

    def forward(self, tokens: Tensor, rows: int) -> Tensor:
        narrow = self.narrow(tokens)
        mixed = F.gelu(self.mix(as_maps(narrow, rows))).flatten(2).mT
        return tokens + self.widen(torch.cat([narrow[:, :1], mixed], 1) * ADAPTER_SCALE)


class Leveller(nn.Module):
    """(B, 3, H, W) panoramas to (B, 3) unit up vectors and their (B,) expected error in degrees.

    Each cell votes for up in its own east, north and outward frame. A post knows which way is up across the
    view, and the horizon knows its own height, so the two parts are weighted apart and the votes are joined
    by least squares. W is the `width` that it was trained at, a multiple of 28.
    """

    def __init__(self, pretrained: bool = False, width: int = LEVELLER_WIDTH) -> None:
        super().__init__()
        self.width = width
        self.trunk = Trunk(pretrained)
        self.adapters = nn.ModuleList(Adapter() for _ in range(ADAPTED_BLOCKS))
        self.mix = conv_block(2 * WIDTH + 2, HEAD_WIDTH, 1)
        self.whole = nn.Conv2d(HEAD_WIDTH, HEAD_WIDTH, 1)
        self.cells = conv_block(HEAD_WIDTH, HEAD_WIDTH)
        self.vote = nn.Conv2d(HEAD_WIDTH, 6, 1)
        nn.init.normal_(self.vote.weight, std=0.01)
        self.doubt = nn.Sequential(nn.Linear(HEAD_WIDTH + 4, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        check_panoramas(picture, self.width)
        return self.join(self.votes(picture))

    def votes(self, picture: Tensor) -> Votes:
        # The patches around the poles are a twentieth of the sphere, and mostly tripod and sky.
        features = self._features(picture[..., PATCH:-PATCH, :])
        outward = panorama_grid(features.shape[-1], features.shape[-2] + 2, picture.device)[1:-1]
        x, y, z = outward.unbind(-1)
        ring = (x * x + y * y).sqrt()
        latitude = 8 * torch.stack([z, ring]).expand(picture.shape[0], -1, -1, -1)
        cells = self.mix(torch.cat([features, latitude], 1))
        cells = cells + self.cells(cells + self.whole(cells.mean((2, 3), keepdim=True)))

        with torch.autocast(picture.device.type, enabled=False):  # bfloat16 can't hold a tenth of a degree
            vote = self.vote(cells.float()).permute(0, 2, 3, 1)
        east = torch.stack([y, -x, torch.zeros_like(x)], -1) / ring[..., None]
        north = torch.linalg.cross(east, outward)
        up = vote[..., 0:1] * east + vote[..., 1:2] * north + vote[..., 2:3] * outward
        # A nearly level picture needs only a small step from the zenith, which is easier to learn exactly.
        up = up + vote[..., 3:4].sigmoid() * up.new_tensor([0.0, 0.0, 1.0])
        log_weights = (vote[..., 4:] / LOG_WEIGHT_RANGE).tanh() * LOG_WEIGHT_RANGE + 1
        area = (ring / ring.sum()).flatten()
        summary = cells.float().mean((2, 3))
        return Votes(outward.flatten(0, 1), area, up.flatten(1, 2), log_weights.flatten(1, 2), summary)

    def _features(self, picture: Tensor) -> Tensor:
        rows = picture.shape[-2] // PATCH
        results = [self.trunk.blocks[: DEPTH - ADAPTED_BLOCKS](self.trunk.embed(picture))]
        for adapter, block in zip(self.adapters, self.trunk.blocks[-ADAPTED_BLOCKS:], strict=True):
            results.append(block(adapter(results[-1], rows)))
        return as_maps(torch.cat([F.layer_norm(results[index], (WIDTH,)) for index in (-3, -1)], -1), rows)

    def join(self, votes: Votes) -> tuple[Tensor, Tensor]:
        across, along = ((2 * votes.log_weights).exp() * votes.area[:, None]).unbind(-1)
        outer = votes.directions[:, :, None] * votes.directions[:, None, :]
        identity = torch.eye(3, device=outer.device)
        information = across[..., None, None] * (identity - outer) + along[..., None, None] * outer
        trust = (across + along).sum(1, keepdim=True)
        target = (information * votes.up[:, :, None, :]).sum((1, 3))
        up = _solve(information.sum(1) / trust[..., None], target / trust)
        agreement = up.norm(dim=1, keepdim=True)
        scatter = ((votes.up - up[:, None]).square().sum(-1) * (across + along)).sum(1, keepdim=True) / trust
        up = up / agreement.clamp(min=1e-6)
        signs = [votes.summary, trust.log(), agreement, (scatter + 1e-4).log(), up[:, 2:]]
        log_error = self.doubt(torch.cat(signs, 1).detach()).float()[:, 0] + 2
        return up, log_error.clamp(-3.0, 4.5).exp()


def _solve(matrices: Tensor, targets: Tensor) -> Tensor:
    """Cramer's rule for symmetric 3x3 systems, because ONNX has no solver."""
    cofactors = torch.linalg.cross(matrices.roll(-1, 1), matrices.roll(-2, 1))
    determinant = (matrices[:, 0] * cofactors[:, 0]).sum(1, keepdim=True)
    return (cofactors * targets[:, None]).sum(2) / (determinant + 1e-9)
