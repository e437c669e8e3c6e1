"""How alike pictures are: pixel errors, and the Fréchet distance between sets."""

from collections.abc import Sequence

import numpy as np
import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchmetrics.image.fid import FrechetInceptionDistance

INCEPTION = "inception_v3.tv_in1k"
INCEPTION_SIDE = 299
BATCH = 16


def normalised_errors(picture: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """NRMSE and NMAE: the L2 and L1 error, each over the same norm of the true picture."""
    wanted = truth.astype(np.float64).ravel()
    error = picture.ravel() - wanted
    nrmse, nmae = (np.linalg.norm(error, order) / (np.linalg.norm(wanted, order) + 1e-9) for order in (2, 1))
    return float(nrmse), float(nmae)


class _InceptionFeatures(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = timm.create_model(INCEPTION, pretrained=True, num_classes=0).eval()
        self.num_features = self.network.num_features

    def forward(self, pictures: Tensor) -> Tensor:
        square = F.interpolate(pictures / 127.5 - 1, (INCEPTION_SIDE,) * 2, mode="bilinear", antialias=True)
        return self.network(square)


class FrechetDistance:
    """FID from one set of (H, W, 3) uint8 pictures to others of the same size."""

    def __init__(self, real: Sequence[np.ndarray]) -> None:
        self._metric = FrechetInceptionDistance(_InceptionFeatures(), reset_real_features=False)
        self._add(real, real=True)

    def __call__(self, pictures: Sequence[np.ndarray]) -> float:
        self._metric.reset()
        self._add(pictures, real=False)
        return self._metric.compute().item()

    @torch.no_grad()
    def _add(self, pictures: Sequence[np.ndarray], real: bool) -> None:
        for first in range(0, len(pictures), BATCH):
            self._metric.update(
                torch.from_numpy(np.stack(pictures[first : first + BATCH])).permute(0, 3, 1, 2), real
            )
