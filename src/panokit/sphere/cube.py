"""Cube maps: where the six faces look, how they lie in one picture, and the way back to a panorama."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from panokit.errors import PanokitError
from panokit.sphere.arrays import Array
from panokit.sphere.maps import KERNEL_REACH, TileMap
from panokit.sphere.projections import cube_positions, panorama_rays, pinhole_rays
from panokit.sphere.resample import fill_tiles, remembered_maps, samples_for
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation, Sampler

CubeLayout = Literal["dice", "strip", "faces"]

FACES = ("front", "right", "back", "left", "up", "down")
POSES = (
    *(rotation_matrix(yaw) for yaw in (0, 90, 180, 270)),
    *(rotation_matrix(0, pitch) for pitch in (90, -90)),
)
ORDER = "frblud"
KNOWN_ORDERS = (ORDER, "rludfb", "lfrbud")  # py360convert's; ffmpeg's and Unity's; krpano's
DICE = ((1, 1), (1, 2), (1, 3), (1, 0), (0, 1), (2, 1))  # the row and column of each face

_MARGIN = 8  # the kernel's reach, and how far a tile's polynomial may run past a face's edge
_NO_PERIOD = 2**30
_LARGEST_WINDOW = 32_000, 2**30  # rows and bytes that OpenCV can address


def cells(layout: CubeLayout, order: str = ORDER) -> tuple[tuple[int, int], ...]:
    """The row and column of each face in one picture."""
    if layout == "dice":
        return DICE
    if sorted(order) != sorted(ORDER):
        raise PanokitError(f"the order is the faces' six initials, such as {ORDER}, not {order!r}")
    return tuple((0, order.index(initial)) for initial in ORDER)


def layout_of(width: int, height: int) -> CubeLayout:
    if 3 * width != 4 * height and width != 6 * height:
        raise PanokitError(f"not a cube map: it is {width}x{height}, and a dice is 4:3, a strip 6:1")
    return "strip" if width == 6 * height else "dice"


def faces_in(picture: np.ndarray, places: Sequence[tuple[int, int]]) -> list[np.ndarray]:
    """Views, not copies."""
    side = len(picture) // (max(places)[0] + 1)
    return [picture[row * side : (row + 1) * side, col * side : (col + 1) * side] for row, col in places]


def likeliest_order(strip: np.ndarray) -> str:
    """The usual order, unless the faces' edges meet far better in another known one."""
    side = len(strip)
    along = np.linspace(0, side - 1, min(side, 256)).astype(int)

    def mismatch(order: str) -> float:
        faces, total = faces_in(strip, cells("strip", order)), 0.0
        for index, face in enumerate(faces):
            for edge, beyond in ((0, -1), (side - 1, side)):
                for inside, across in (((edge, along), (along, beyond)), ((along, edge), (beyond, along))):
                    cols, rows = np.broadcast_arrays(*across)
                    others, cols, rows = nearest_pixels(index, cols, rows, side)
                    neighbour = faces[others[len(others) // 2]][rows, cols]
                    with np.errstate(invalid="ignore"):
                        differences = np.abs(face[inside].astype(np.float64) - neighbour)
                    total += differences[np.isfinite(differences)].sum()
        return total * (1 if order == ORDER else 2)

    return min(KNOWN_ORDERS, key=mismatch)


def nearest_pixels(face: int, cols: np.ndarray, rows: np.ndarray, side: int) -> tuple[np.ndarray, ...]:
    """The faces, columns and rows that show positions on one face's plane, which may lie past its edges."""
    rays = pinhole_rays(cols.astype(np.float64), rows, side, side, 90) @ POSES[face].T
    faces, *positions = cube_positions(rays, side)
    return faces, *(np.rint(each).clip(0, side - 1).astype(np.intp) for each in positions)


def stacked_positions(directions: Array, side: int, margin: int) -> tuple[Array, Array]:
    """Columns and rows in a picture of the six faces one below another, each with a margin."""
    faces, cols, rows = cube_positions(directions, side)
    return cols + margin, rows + margin + faces * (side + 2 * margin)


def panorama_of(faces: Sequence[np.ndarray], width: int, interpolation: Interpolation) -> np.ndarray:
    """The (width / 2, width) panorama that six faces show."""
    side, height = len(faces[0]), width // 2
    stack = with_margins([np.atleast_3d(face) for face in faces], _MARGIN)
    sample, result = Sampler(stack, interpolation), np.empty((height, width, stack.shape[2]), stack.dtype)

    def locate(cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return stacked_positions(panorama_rays(cols, rows, width, height), side, _MARGIN)

    def read(tile: TileMap, target: np.ndarray) -> None:
        top, bottom, left, right = tile.bounds
        source = stack[max(top, 0) : bottom, max(left, 0) : right]
        positions = tile.positions
        if min(left, top) < 0:
            positions = positions + np.minimum([left, top], 0).astype(np.float32)[:, None, None]
        if sample.reads_in_place and len(source) < _LARGEST_WINDOW[0] and source.nbytes < _LARGEST_WINDOW[1]:
            sample(source, positions, target)
            return
        which = (positions[1] + max(top, 0)) // stack.shape[1]
        for face in np.unique(which):
            _read_where(which == face, sample, source, positions, target)

    samples = samples_for(4 * side / width, interpolation)
    (maps,) = remembered_maps((side, width, samples), width * height * samples**2)
    fill_tiles(result, locate, _NO_PERIOD, read, samples, maps)
    return result.reshape(height, width, *faces[0].shape[2:])


def with_margins(faces: Sequence[np.ndarray], margin: int) -> np.ndarray:
    """(s, s, C) faces one below another, each continued on its plane with what its neighbours show."""
    side = len(faces[0])
    size = side + 2 * margin
    stack = np.empty((len(faces), size, size, faces[0].shape[2]), faces[0].dtype)
    insides = stack[:, margin:-margin, margin:-margin]
    for inside, face in zip(insides, faces, strict=True):
        inside[:] = face
    rim, sources = _rim(side, margin)
    stack[:, rim[0], rim[1]] = insides[sources]
    return stack.reshape(-1, size, stack.shape[3])


@lru_cache(maxsize=2)
def _rim(side: int, margin: int) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """The rows and columns of a face's margin, and for each face the faces, rows and columns that fill it."""
    size = side + 2 * margin
    across, along = map(np.ravel, np.meshgrid(np.r_[:margin, size - margin : size], np.arange(size)))
    cols, rows = np.concatenate([across, along]), np.concatenate([along, across])
    found = np.stack(
        [nearest_pixels(face, cols - margin, rows - margin, side) for face in range(len(FACES))], 1
    )
    return (rows, cols), (found[0], found[2], found[1])


def _read_where(
    wanted: np.ndarray, sample: Sampler, source: np.ndarray, positions: np.ndarray, target: np.ndarray
) -> None:
    """From no more of the source than those pixels need."""
    low, high = (end(positions[:, wanted], 1)[:, None, None] for end in (np.min, np.max))
    start = np.maximum(np.floor(low) - KERNEL_REACH, 0)
    (left, top), (right, bottom) = start.ravel().astype(int), high.ravel().astype(int) + KERNEL_REACH + 1
    sample(source[top:bottom, left:right], positions.clip(low, high) - start, part := np.empty_like(target))
    np.copyto(target, part, where=wanted[..., None])
