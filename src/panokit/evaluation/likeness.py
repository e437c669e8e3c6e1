"""How alike pictures are: pixel errors, SSIM, and the distances between sets."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchmetrics.functional.image import structural_similarity_index_measure
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import poly_kernel

from panokit.nn.backbone import from_timm

INCEPTION = "inception_v3.tv_in1k"
INCEPTION_SIDE = 299
BATCH = 8
DRAWS, DRAW_SIZE = 10, 1000


def normalised_errors(picture: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """NRMSE and NMAE: the L2 and L1 error, each over the same norm of the true picture."""
    wanted = truth.astype(np.float64).ravel()
    error = picture.ravel() - wanted
    nrmse, nmae = (np.linalg.norm(error, order) / (np.linalg.norm(wanted, order) + 1e-9) for order in (2, 1))
    return float(nrmse), float(nmae)


def structural_similarity(picture: np.ndarray, source: np.ndarray) -> float:
    """SSIM of two (H, W, 3) uint8 pictures."""
    pair = _batch([picture]) / 255, _batch([source]) / 255
    return float(cast(Tensor, structural_similarity_index_measure(*pair, data_range=1.0)))


class InceptionFeatures:
    """With `fast`, in bfloat16 where the processor has it."""

    def __init__(self, fast: bool = False) -> None:
        native = torch.cpu.get_capabilities().get("avx512_bf16")
        self._dtype = torch.bfloat16 if fast and native else torch.float32
        self._network = from_timm(INCEPTION, pretrained=True, num_classes=0).eval()
        self._network.to(self._dtype).to(memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, pictures: Sequence[np.ndarray]) -> Tensor:
        """A row of features for each of the (H, W, 3) uint8 pictures, which are of one size."""
        rows = []
        for first in range(0, len(pictures), BATCH):
            batch = _batch(pictures[first : first + BATCH]) / 127.5 - 1
            square = F.interpolate(batch, (INCEPTION_SIDE,) * 2, mode="bilinear", antialias=True)
            rows.append(self._network(square.to(self._dtype)).float())
        return torch.cat(rows)


def frechet_distance(features: Tensor, real: Tensor) -> float:
    """FID of two sets of features, each of two rows or more."""
    # A few samples span a small subspace. The distance is the same there, and its matrix root far cheaper.
    both = torch.linalg.qr(torch.cat([features, real]).double().T, mode="r").R.T
    metric = FrechetInceptionDistance(_Given(both.shape[1]))
    metric.update(both[: len(features)], real=False)
    metric.update(both[len(features) :], real=True)
    return max(metric.compute().item(), 0.0)


def kernel_distance(features: Tensor, real: Tensor) -> float:
    """KID over all pairs: what the usual mean over random subsets tends to, without its noise."""

    def within(rows: Tensor) -> Tensor:
        kernel = poly_kernel(rows, rows)
        return (kernel.sum() - kernel.trace()) / (len(rows) * (len(rows) - 1))

    features, real = features.double(), real.double()
    return (within(features) + within(real) - 2 * poly_kernel(features, real).mean()).item()


def mean_of_draws(distance: Callable[[Tensor, Tensor], float], features: Tensor, real: Tensor) -> float:
    """The mean over seeded draws from each set. A set that is no larger than a draw is taken whole."""
    count = DRAWS if max(len(features), len(real)) > DRAW_SIZE else 1
    return float(np.mean([distance(_drawn(features, seed), _drawn(real, seed)) for seed in range(count)]))


def _drawn(rows: Tensor, seed: int) -> Tensor:
    return rows[np.random.default_rng(seed).permutation(len(rows))[:DRAW_SIZE]]


class _Given(nn.Identity):
    """Stands where torchmetrics expects a network, for features that are already computed."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.num_features = count


def _batch(pictures: Sequence[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)
