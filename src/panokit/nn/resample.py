"""The resampler for tensors: batched and differentiable."""

import torch
from torch import Tensor

from panokit.errors import PanokitError
from panokit.nn.gradients import BilinearAtFixedPlaces, Padding, interpolated
from panokit.nn.layers import pad_sphere
from panokit.sphere.projections import panorama_positions, panorama_rays, pinhole_rays
from panokit.sphere.sampler import Interpolation


def pixel_grid(width: int, height: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """(1, W) columns and (H, 1) rows."""
    cols, rows = (torch.arange(count, dtype=torch.float32, device=device) for count in (width, height))
    return cols[None], rows[:, None]


def panorama_grid(width: int, height: int, device: torch.device | None = None) -> Tensor:
    """The (H, W, 3) direction of every pixel."""
    return panorama_rays(*pixel_grid(width, height, device), width, height)


def transformed(rays: Tensor, matrices: Tensor) -> Tensor:
    """(H, W, 3) or (B, H, W, 3) rays, each multiplied by its (B, 3, 3) matrix.

    Not a matrix product, which autocast and TF32 would round to whole pixels. Each axis is contiguous.
    """
    x, y, z = rays.movedim(-1, -3).contiguous().split(1, -3)
    from_x, from_y, from_z = matrices[..., None, None].unbind(2)
    return (from_x * x).addcmul_(from_y, y).addcmul_(from_z, z).movedim(1, -1)


def sample_sphere(pictures: Tensor, directions: Tensor, interpolation: Interpolation = "linear") -> Tensor:
    """(B, C, h, w): what (B, C, H, W) panoramas show along (B, h, w, 3) directions."""
    height, width = pictures.shape[-2:]
    cols, rows = panorama_positions(directions, width, height)
    if interpolation == "nearest":
        return sample_plane(pictures, cols, rows, interpolation)
    margin = 2 if interpolation == "cubic" else 1
    pad = Padding.apply if pictures.requires_grad else pad_sphere
    return sample_plane(pad(pictures, margin), cols, rows, interpolation, margin)


def sample_plane(
    pictures: Tensor, cols: Tensor, rows: Tensor, interpolation: Interpolation, margin: int = 0
) -> Tensor:
    """(B, C, h, w) values at (B or 1, h, w) positions, counted inside a margin. "nearest" takes any dtype."""
    batch, channels, height, width = pictures.shape
    if interpolation == "nearest":
        cols, rows = (
            (each.round().long() + margin).clamp(0, n - 1) for each, n in ((cols, width), (rows, height))
        )
        index = (rows * width + cols).flatten(1)[:, None].expand(batch, channels, -1)
        return pictures.flatten(2).gather(2, index).unflatten(2, cols.shape[1:])
    if not pictures.is_floating_point():
        raise PanokitError(f"only floats are interpolated here, not {pictures.dtype}")
    precision = torch.promote_types(pictures.dtype, cols.dtype)  # half floats can't hold a position
    values, cols, rows = (each.to(precision) for each in (pictures, cols + margin, rows + margin))
    if interpolation == "linear" and values.is_cpu and values.requires_grad and not cols.requires_grad:
        return BilinearAtFixedPlaces.apply(values, cols, rows).to(pictures.dtype)
    return interpolated(values, cols, rows, f"bi{interpolation}").to(pictures.dtype)


def turn(pictures: Tensor, rotations: Tensor, width: int | None = None) -> Tensor:
    """out(d) = in(rotation @ d) for (B, 3, 3) rotations, at the same or another width."""
    height, width = (width // 2, width) if width else pictures.shape[-2:]
    return sample_sphere(pictures, transformed(panorama_grid(width, height, pictures.device), rotations))


def pinhole_view(pictures: Tensor, rotations: Tensor, fov: Tensor, size: int) -> Tensor:
    """(B, C, size, size) views from cameras with (B, 3, 3) poses, (B,) degrees wide."""
    rays = pinhole_rays(*pixel_grid(size, size, pictures.device), size, size, fov[:, None, None])
    return sample_sphere(pictures, transformed(rays, rotations))


def row_heights(pictures: Tensor) -> Tensor:
    """(H, 1) sines of the latitudes of the rows of (B, C, H, W) panoramas."""
    return panorama_grid(1, pictures.shape[-2], pictures.device)[..., 2]
