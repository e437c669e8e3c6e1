"""`rotate`, `view` and `cubemap` for batches: differentiable, with an angle in degrees for each picture.

They also take one (C, H, W) picture. Whole numbers other than uint8 are labels, and are never blended.
"""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from panokit.errors import PanokitError
from panokit.nn.resample import pixel_grid, sample_plane, sample_sphere, transformed
from panokit.sphere import cube
from panokit.sphere.pinhole import pinhole_shrink
from panokit.sphere.pixels import is_panorama
from panokit.sphere.projections import panorama_rays, pinhole_rays
from panokit.sphere.resample import samples_for
from panokit.sphere.rotations import rotation_matrices
from panokit.sphere.sampler import Interpolation, check_interpolation
from panokit.views import check_cube, check_fov, panorama_width, view_size

Degrees: TypeAlias = float | Sequence[float] | np.ndarray | Tensor  # one for all pictures, or one for each

_MARGIN = 2  # that the cubic kernel reads past a face
_CACHED_PIXELS = 1 << 17
_WIDEST_SAMPLED = 120  # degrees; wider views would need more samples than the panorama has pixels


def rotate(
    pictures: Tensor,
    yaw: Degrees = 0,
    pitch: Degrees = 0,
    roll: Degrees = 0,
    interpolation: Interpolation = "linear",
) -> Tensor:
    """(B, C, H, W) panoramas as cameras so turned would see them."""
    batch, how, restored = _prepared(_checked_panoramas(pictures), interpolation)
    height, width = batch.shape[-2:]
    rays = panorama_rays(*_grid(width, height, batch), width, height)
    return restored(_along(batch, rays, _rotations(batch, yaw, pitch, roll), how))


def view(
    pictures: Tensor,
    yaw: Degrees = 0,
    pitch: Degrees = 0,
    roll: Degrees = 0,
    fov: Degrees = 90,
    size: int | tuple[int, int] | None = None,
    interpolation: Interpolation = "linear",
) -> Tensor:
    """(B, C, h, w) pinhole views, `fov` degrees wide. `size` is (w, h) or a side; by default H / 2."""
    batch, how, restored = _prepared(_checked_panoramas(pictures), interpolation)
    width, height = view_size(max(batch.shape[-2] // 2, 1) if size is None else size)
    rotations, fovs = _rotations(batch, yaw, pitch, roll), _for_each(batch, fov, "fov")

    def samples_at(degrees: float) -> int:
        check_fov(degrees)
        return samples_for(pinhole_shrink(batch.shape[-1], min(degrees, _WIDEST_SAMPLED), width), how)

    def seen(part: slice, samples: int) -> Tensor:
        finer = width * samples, height * samples
        rays = pinhole_rays(*_grid(*finer, batch), *finer, fovs[part, None, None])
        return _averaged(sample_sphere(batch[part], transformed(rays, rotations[part]), how), samples)

    counts = [samples_at(degrees) for degrees in fovs.tolist()]
    if len(set(counts)) <= 1:
        return restored(seen(slice(None), max(counts, default=1)))
    # A picture's result doesn't depend on which others share its batch.
    return restored(torch.cat([seen(slice(n, n + 1), count) for n, count in enumerate(counts)]))


def cubemap(
    pictures: Tensor,
    size: int | None = None,
    layout: Literal["dice", "strip", "faces"] = "faces",
    interpolation: Interpolation = "linear",
    *,
    yaw: Degrees = 0,
    pitch: Degrees = 0,
    roll: Degrees = 0,
) -> Tensor:
    """(B, 6, C, s, s) faces of cubes so turned: front, right, back, left, up, down. Or a dice or a strip."""
    batch, how, restored = _prepared(_checked_panoramas(pictures), interpolation)
    check_cube(layout, size, None)
    side = size or max(batch.shape[-1] // 4, 1)
    samples = samples_for(pinhole_shrink(batch.shape[-1], 90, side), how)
    rays = pinhole_rays(*_grid(side * samples, side * samples, batch), side * samples, side * samples, 90)
    rays = transformed(rays, rays.new_tensor(np.stack(cube.POSES))).flatten(0, 1)
    column = _along(batch, rays, _rotations(batch, yaw, pitch, roll), how)
    faces = _averaged(column, samples).split(side, -2)
    if layout == "faces":
        return restored(torch.stack(faces, 1))
    placed, blank = dict(zip(cube.cells(layout), faces, strict=True)), torch.zeros_like(faces[0])
    rows, cols = (max(each) + 1 for each in zip(*placed, strict=True))
    strips = [torch.cat([placed.get((row, col), blank) for col in range(cols)], -1) for row in range(rows)]
    return restored(torch.cat(strips, -2))


def from_cubemap(cubes: Tensor, width: int | None = None, interpolation: Interpolation = "linear") -> Tensor:
    """(B, C, width / 2, width) panoramas from what `cubemap` gives, by default four faces wide."""
    if cubes.ndim in (4, 5) and cubes.shape[-4] == len(cube.FACES) and cubes.shape[-1] == cubes.shape[-2]:
        cubes = torch.cat(cubes.unbind(-4), -1)
    batch, how, restored = _prepared(cubes, interpolation)
    places = cube.cells(cube.layout_of(batch.shape[-1], batch.shape[-2]))
    side = batch.shape[-2] // (max(places)[0] + 1)
    width = panorama_width(4 * side if width is None else width)
    samples = samples_for(4 * side / width, how)
    # The margins are laid out once, for the pixels' numbers.
    numbers = np.arange(batch.shape[-2] * batch.shape[-1]).reshape(*batch.shape[-2:], 1)
    index = torch.from_numpy(cube.with_margins(cube.faces_in(numbers, places), _MARGIN)[..., 0]).to(
        batch.device
    )
    stack = batch.flatten(-2).index_select(-1, index.flatten()).unflatten(-1, index.shape)
    finer = width * samples, width // 2 * samples
    cols, rows = cube.stacked_positions(panorama_rays(*_grid(*finer, batch), *finer)[None], side, _MARGIN)
    return restored(_averaged(sample_plane(stack, cols, rows, how), samples))


def _checked_panoramas(pictures: Tensor) -> Tensor:
    if not isinstance(pictures, Tensor):
        raise PanokitError(f"expected a tensor, not {type(pictures).__name__}")
    if pictures.ndim < 2 or not is_panorama(pictures.shape[-1], pictures.shape[-2]):
        raise PanokitError(f"expected panoramas in the shape (B, C, H, 2H), not {tuple(pictures.shape)}")
    return pictures


def _prepared(
    pictures: Tensor, interpolation: Interpolation
) -> tuple[Tensor, Interpolation, Callable[[Tensor], Tensor]]:
    """A batch that can be sampled, how, and what gives a result the dtype and axes that the input had."""
    check_interpolation(interpolation)
    if pictures.ndim not in (3, 4):
        raise PanokitError(f"expected the shape (B, C, H, W) or (C, H, W), not {tuple(pictures.shape)}")
    is_bytes = pictures.dtype == torch.uint8
    how = interpolation if is_bytes or pictures.is_floating_point() else "nearest"
    batch = pictures if pictures.ndim == 4 else pictures[None]

    def restored(result: Tensor) -> Tensor:
        if is_bytes and how != "nearest":
            result = result.round().clamp(0, 255)
        return (result if pictures.ndim == 4 else result[0]).to(pictures.dtype)

    return batch if how == "nearest" else batch.to(_precision(batch)), how, restored


def _precision(batch: Tensor) -> torch.dtype:
    return torch.float64 if batch.dtype == torch.float64 else torch.float32


def _grid(width: int, height: int, batch: Tensor) -> tuple[Tensor, Tensor]:
    cols, rows = pixel_grid(width, height, batch.device)
    return cols.to(_precision(batch)), rows.to(_precision(batch))


def _for_each(batch: Tensor, degrees: Degrees, name: str) -> Tensor:
    values = torch.as_tensor(degrees, dtype=_precision(batch)).flatten()
    if len(values) not in (1, len(batch)):
        raise PanokitError(
            f"{name} is one angle, or one for each of {len(batch)} pictures, not {len(values)}"
        )
    # Looking would stall a GPU, or cut a compiled graph in two.
    if values.is_cpu and not torch.compiler.is_compiling() and not values.isfinite().all():
        raise PanokitError(f"{name} must be finite")
    return values.to(batch.device).expand(len(batch))


def _rotations(batch: Tensor, yaw: Degrees, pitch: Degrees, roll: Degrees) -> Tensor:
    named = {"yaw": yaw, "pitch": pitch, "roll": roll}
    return rotation_matrices(*(_for_each(batch, degrees, name) for name, degrees in named.items()))


def _along(batch: Tensor, rays: Tensor, rotations: Tensor, interpolation: Interpolation) -> Tensor:
    """What each picture shows along the same (H, W, 3) rays, turned by its rotation."""
    # A CPU is fastest with as few pictures at a time as keep its cores busy, which stay in its cache.
    count = len(batch)
    if batch.is_cpu and not torch.compiler.is_compiling():
        count = torch.get_num_threads() * max(_CACHED_PIXELS // rays[..., 0].numel(), 1)
    if count >= len(batch):
        return sample_sphere(batch, transformed(rays, rotations), interpolation)
    rays = rays.movedim(-1, 0).contiguous().movedim(0, -1)  # once, and not for each part
    parts = zip(batch.split(count), rotations.split(count), strict=True)
    return torch.cat([_along(part, rays, turns, interpolation) for part, turns in parts])


def _averaged(pictures: Tensor, samples: int) -> Tensor:
    return F.avg_pool2d(pictures, samples) if samples > 1 else pictures
