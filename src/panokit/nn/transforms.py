"""Random turns and views for a DataLoader. A picture's labels get the same ones."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from panokit.errors import PanokitError
from panokit.nn.projections import rotate, view
from panokit.sphere.sampler import Interpolation

Span = float | tuple[float, float]  # degrees to either side of zero, or the lowest and the highest


class Angles(NamedTuple):
    """(B,) degrees."""

    yaw: Tensor
    pitch: Tensor
    roll: Tensor
    fov: Tensor


class _RandomProjection(nn.Module):
    def __init__(
        self, yaw: Span, pitch: Span, roll: Span, fov: tuple[float, float], interpolation: Interpolation
    ) -> None:
        super().__init__()
        self.spans = [
            span if isinstance(span, tuple | list) else (-span, span) for span in (yaw, pitch, roll, fov)
        ]
        self.interpolation = interpolation

    def draw(self, count: int = 1) -> Angles:
        """From PyTorch's generator, which a DataLoader seeds anew for each worker and epoch."""
        return Angles(*(low + (high - low) * torch.rand(count) for low, high in self.spans))

    def forward(self, picture: Tensor, *labels: Tensor, angles: Angles | None = None) -> Any:
        """The picture alone, or a tuple with its labels, which get no new values.

        A (C, H, W) picture has (h, w) or (c, h, w) labels. A batch has (B, h, w) or (B, c, h, w).
        """
        is_batch = picture.ndim == 4
        angles = angles or self.draw(len(picture) if is_batch else 1)
        results = [self._project(picture, angles, self.interpolation)]
        for label in labels:
            is_bare = label.ndim == picture.ndim - 1
            if not (is_bare or label.ndim == picture.ndim) or (is_batch and len(label) != len(picture)):
                raise PanokitError(
                    f"labels of shape {tuple(label.shape)} don't go with {tuple(picture.shape)}"
                )
            result = self._project(label.unsqueeze(-3) if is_bare else label, angles, "nearest")
            results.append(result.squeeze(-3) if is_bare else result)
        return tuple(results) if labels else results[0]

    def _project(self, pictures: Tensor, angles: Angles, interpolation: Interpolation) -> Tensor:
        raise NotImplementedError


class RandomRotate(_RandomProjection):
    """Turns each panorama by its own angles. By default it stays level."""

    def __init__(
        self, yaw: Span = 180, pitch: Span = 0, roll: Span = 0, interpolation: Interpolation = "linear"
    ) -> None:
        super().__init__(yaw, pitch, roll, (360, 360), interpolation)

    def _project(self, pictures: Tensor, angles: Angles, interpolation: Interpolation) -> Tensor:
        return rotate(pictures, angles.yaw, angles.pitch, angles.roll, interpolation)


class RandomView(_RandomProjection):
    """Takes a pinhole view of each panorama. `size` is (width, height) or a side."""

    def __init__(
        self,
        size: int | tuple[int, int],
        fov: float | tuple[float, float] = 90,
        yaw: Span = 180,
        pitch: Span = 0,
        roll: Span = 0,
        interpolation: Interpolation = "linear",
    ) -> None:
        super().__init__(
            yaw, pitch, roll, fov if isinstance(fov, tuple | list) else (fov, fov), interpolation
        )
        self.size = size

    def _project(self, pictures: Tensor, angles: Angles, interpolation: Interpolation) -> Tensor:
        return view(pictures, *angles, self.size, interpolation)
