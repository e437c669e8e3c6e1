"""A style's code, and the encoder that finds it for a photo."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from panokit.style.codes import photo_rows

LOOK_SIZE = 10  # the log colours of a picture's top, middle and bottom thirds, and its log contrast
CHANCE_SIZE = 4  # more numbers, which choose the windows and lamps that are lit
CODE_SIZE = LOOK_SIZE + CHANCE_SIZE
LEAST_SPREAD = 0.045  # of each number of a look, so that a few alike photos still leave a choice
FURTHEST = 6.0  # standard deviations


class Shift(NamedTuple):
    """How a look differs from a style's typical one, in logarithms. Each is (B, C, 1, 1)."""

    sky: Tensor
    horizon: Tensor
    land: Tensor
    contrast: Tensor
    chance: Tensor


class Looks(nn.Module):
    """The looks of a style's photos, as a normal distribution. A code counts standard deviations."""

    mean: Tensor
    spread: Tensor
    whitening: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(LOOK_SIZE))
        self.register_buffer("spread", torch.eye(LOOK_SIZE))
        self.register_buffer("whitening", torch.eye(LOOK_SIZE))

    def fit(self, looks: Tensor, variety: float) -> None:
        """To (N, LOOK_SIZE) looks. `variety` scales their spread."""
        variances, axes = torch.linalg.eigh(looks.T.cov(correction=0))
        deviations = (variances.clamp(min=0) * variety**2 + LEAST_SPREAD**2).sqrt()
        self.mean, self.spread, self.whitening = (
            looks.mean(0),
            *((axes * deviations**n) @ axes.T for n in (1, -1)),
        )

    def encode(self, photo: Tensor) -> Tensor:
        code = ((look_of(photo) - self.mean) @ self.whitening).clamp(-FURTHEST, FURTHEST)
        return F.pad(code, (0, CHANCE_SIZE))

    def offset(self, code: Tensor) -> Tensor:
        """(B, LOOK_SIZE), from the mean look."""
        return code[:, :LOOK_SIZE] @ self.spread

    def forward(self, code: Tensor) -> Shift:
        top, middle, bottom, contrast = self.offset(code)[..., None, None].split(3, 1)
        return Shift(
            top, (top + middle) / 2, (middle + bottom) / 2, contrast, code[:, LOOK_SIZE:, None, None]
        )


def look_of(pictures: Tensor) -> Tensor:
    """(B, LOOK_SIZE), of photos or of panoramas' `as_photo`."""
    bands = [band.mean((2, 3)) for band in pictures.tensor_split(3, 2)]
    tone = (pictures.mean(1, keepdim=True) + 0.1).log()
    contrast = (tone - tone.mean(3, keepdim=True)).abs().mean((2, 3))
    return (torch.cat([*bands, contrast], 1) + 0.03).log()


def as_photo(panoramas: Tensor) -> Tensor:
    return panoramas[..., photo_rows(panoramas.shape[-2]).tolist(), :]
