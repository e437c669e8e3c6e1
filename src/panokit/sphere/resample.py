"""The resampler for NumPy arrays: any projection of a panorama, tile by tile."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache, partial

import numpy as np

from panokit.sphere.bands import in_bands
from panokit.sphere.layout import Layout
from panokit.sphere.maps import KERNEL_REACH, Locate, TileMap, tile_maps, whole_map
from panokit.sphere.projections import panorama_positions, panorama_rays, pinhole_rays
from panokit.sphere.sampler import Interpolation, Sampler, average, check_interpolation
from panokit.sphere.window import cropped_window, padded, window

Rays = Callable[[np.ndarray, np.ndarray], np.ndarray]  # output columns and rows to directions
Maps = dict[int, list[TileMap]]  # for each band, by its first row

HARMLESS_SHRINK = 1.3  # source pixels to a sample; a cube face of a quarter of the width has 1.27
_MOST_SAMPLES = 16  # along a pixel's side
_REMEMBERED_SAMPLES = 2_200_000  # 8 bytes each; for more, the maps are a small part of the work
_TILE = 256  # a tile's map, source and result stay in the processor's cache
_FEW_PIXELS = 160_000  # up to here, planning tiles takes longer than locating every pixel
_SMALL_SOURCE = 1100  # and up to this width float32 does that exactly enough


def turn(
    pixels: np.ndarray, rotation: np.ndarray, interpolation: Interpolation = "cubic", width: int | None = None
) -> np.ndarray:
    """The panorama out(d) = in(rotation @ d), at the same or another width."""
    check_interpolation(interpolation)
    if width is None and (shift := _whole_pixel_yaw(rotation, pixels.shape[1])) is not None:
        return np.roll(pixels, -shift, axis=1)
    height, width = (width // 2, width) if width else pixels.shape[:2]
    rays = partial(panorama_rays, width=width, height=height)
    return resample(pixels, rays, (width, height), rotation, Sampler(pixels, interpolation), is_sphere=True)


def turn_layout(
    pixels: np.ndarray, layout: Layout, rotation: np.ndarray, interpolation: Interpolation = "cubic"
) -> np.ndarray:
    """`turn` for any layout. The result has `layout.turned(rotation)`, and zeros where nothing was seen."""
    if layout.eyes == 1 and not layout.is_partial:
        return turn(pixels, rotation, interpolation)
    check_interpolation(interpolation)
    after = layout.turned(rotation)
    if _whole_pixel_yaw(rotation, layout.full_width) is not None:
        interpolation = "nearest"
    result = np.empty((after.size[1], after.width, *pixels.shape[2:]), pixels.dtype)
    crop = layout if layout.is_partial else None
    for eye, out in zip(np.split(pixels, layout.eyes), np.split(result, layout.eyes), strict=True):
        resample(
            eye, after.rays, (after.width, after.height), rotation, Sampler(eye, interpolation), crop, out
        )
    return result


def pinhole_view(
    pixels: np.ndarray, rotation: np.ndarray, fov: float, size: tuple[int, int], interpolation: Interpolation
) -> np.ndarray:
    """What a pinhole camera with that pose sees, `fov` degrees wide and (width, height) in size.

    One sample a pixel: `fill_views` is for pictures that may shrink.
    """
    rays = partial(pinhole_rays, width=size[0], height=size[1], fov=fov)
    return resample(pixels, rays, size, rotation, Sampler(pixels, interpolation))


def resample(
    pixels: np.ndarray,
    rays: Rays,
    size: tuple[int, int],
    rotation: np.ndarray,
    sample: Sampler,
    crop: Layout | None = None,
    out: np.ndarray | None = None,
    samples: int = 1,
    maps: Maps | None = None,
    is_sphere: bool = False,
) -> np.ndarray:
    """A (width, height) picture whose pixels show the panorama along `rotation @ rays`.

    With `crop`, the pixels are one eye of that partial sphere. With `is_sphere`, the result is a full one.
    """
    source = np.atleast_3d(pixels)
    source_height, source_width, channels = source.shape
    if crop:
        source_width, source_height = crop.full_width, crop.full_height
    width, height = size
    result = np.empty((height, width, channels), pixels.dtype) if out is None else np.atleast_3d(out)

    def locate(cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        directions = rays(cols, rows)
        turned = (rotation.astype(cols.dtype) @ directions.reshape(-1, 3).T).T.reshape(directions.shape)
        return panorama_positions(turned, source_width, source_height)

    def read(tile: TileMap, target: np.ndarray) -> None:
        if crop is None:
            sample(window(source, *tile.bounds), tile.positions, target)
            return
        seen = crop.covers(tile.positions[0] + tile.bounds[2], tile.positions[1] + tile.bounds[0])
        if seen.any():
            sample(cropped_window(source, crop, *tile.bounds), tile.positions, target)
        target[~seen] = 0

    if crop is None and samples == 1 and width * height <= _FEW_PIXELS and source_width <= _SMALL_SOURCE:
        positions = whole_map(locate, size, (source_width, source_height) if is_sphere else None)
        positions += KERNEL_REACH
        sample(padded(source, KERNEL_REACH), positions, result)
    else:
        fill_tiles(result, locate, source_width, read, samples, maps)
    return result.reshape(height, width, *pixels.shape[2:])


def fill_tiles(
    result: np.ndarray,
    locate: Locate,
    period: int,
    read: Callable[[TileMap, np.ndarray], None],
    samples: int,
    maps: Maps | None,
) -> None:
    """Have `read` fill each tile of an (H, W, C) result, from a source whose columns repeat with `period`.

    A pixel is the mean of `samples` x `samples`, which is a power of two. `maps` has, or is given, the
    maps of this geometry.
    """
    side = _TILE // samples
    lefts = np.arange(0, result.shape[1], side)

    def locate_samples(cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return locate((cols + 0.5) / samples - 0.5, (rows + 0.5) / samples - 0.5)

    def fill(band: slice) -> None:
        corners = np.stack([lefts, np.full_like(lefts, band.start)], 1) * samples
        tiles: Iterable[TileMap] = tile_maps(locate_samples, period, corners, _TILE)
        if maps is not None:
            tiles = maps[band.start] = maps.get(band.start) or list(tiles)
        for left, tile in zip(lefts, tiles, strict=True):
            target = result[band, left : left + side]
            height, width, channels = target.shape
            tile = TileMap(tile.bounds, tile.positions[:, : height * samples, : width * samples])
            if samples == 1:
                read(tile, target)
            else:
                read(tile, finer := np.empty((height * samples, width * samples, channels), result.dtype))
                average(finer, target)

    in_bands(fill, len(result), side)


def remembered_maps(geometry: Hashable, samples: int, pictures: int = 1) -> list[Maps | None]:
    """For each picture, where to keep its maps, if they are few. The last two geometries are kept."""
    return _maps_of(geometry, pictures) if samples * pictures <= _REMEMBERED_SAMPLES else [None] * pictures


@lru_cache(maxsize=2)
def _maps_of(geometry: Hashable, pictures: int) -> list[Maps | None]:
    return [{} for _ in range(pictures)]


def samples_for(shrink: float, interpolation: Interpolation) -> int:
    """How many along its side keep a pixel that spans `shrink` source pixels from aliasing."""
    if interpolation == "nearest" or shrink <= HARMLESS_SHRINK:
        return 1
    return min(2 ** math.ceil(math.log2(shrink / HARMLESS_SHRINK)), _MOST_SAMPLES)


def _whole_pixel_yaw(rotation: np.ndarray, width: int) -> int | None:
    shift = np.arctan2(rotation[0, 1], rotation[0, 0]) * width / (2 * np.pi)
    level = np.abs(rotation[2] - (0, 0, 1)).max() < 1e-12
    return round(shift) if level and abs(shift - round(shift)) < 1e-4 else None
