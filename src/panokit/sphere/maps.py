"""Sampling maps: for each pixel of an output tile, its position in the source panorama.

Exact positions cost two arctangents a pixel, several times the sampling itself. But a map is smooth except
at the source's poles, so a tile takes them at a few Chebyshev nodes and gets the rest from a polynomial, by
one small matrix product with no more terms than it needs. Where the polynomial doesn't converge, the tile is
cut into cells, and the smallest cells are computed exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

Locate = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # output to source (cols, rows)

TILE_NODES = 16  # along a side
CELL_NODES = 8
TOLERANCE = 0.007  # pixels, on the terms left out; beside a pole the error can be 2.5 times this
SMALLEST_CELL = 16
STRIP_ROWS = 64
CACHED_PIXELS = 16_384  # whose directions stay in the processor's cache
CUTS = 4  # a cell that fails becomes CUTS x CUTS cells
KERNEL_REACH = 3  # pixels around a position that the widest kernel may read

_CELL_STEPS = np.stack(np.meshgrid(np.arange(CUTS), np.arange(CUTS)), -1).reshape(-1, 2)


@dataclass(frozen=True)
class TileMap:
    bounds: tuple[int, int, int, int]  # top, bottom, left and right of the source window that the tile reads
    positions: np.ndarray  # (2, size, size) float32 columns and rows within that window


def whole_map(locate: Locate, size: tuple[int, int], sphere: tuple[int, int] | None) -> np.ndarray:
    """Exact (2, height, width) float32 positions for a small picture.

    If it is a full sphere, `sphere` is the source's size: opposite pixels then show opposite places.
    """
    width, height = size
    mirrored = height // 2 if sphere and width % 2 == 0 else 0
    cols, rows = (np.arange(count, dtype=np.float32) for count in (width, height - mirrored))
    positions, step = np.empty((2, height, width), np.float32), -(-CACHED_PIXELS // width)
    for top in range(0, len(rows), step):
        band = slice(top, min(top + step, len(rows)))
        positions[0, band], positions[1, band] = locate(cols, rows[band, None])
    if sphere and mirrored:
        across, down = np.roll(positions[:, mirrored - 1 :: -1], width // 2, 2)
        half_turn = np.copysign(np.float32(sphere[0] / 2), across - (sphere[0] - 1) / 2)
        positions[0, -mirrored:], positions[1, -mirrored:] = across - half_turn, sphere[1] - 1 - down
    return positions


def tile_maps(locate: Locate, source_width: int, corners: np.ndarray, size: int) -> Iterator[TileMap]:
    """The maps of square tiles, given their (N, 2) first columns and rows."""
    nodes = _positions(locate, source_width, corners, _node_offsets(size, TILE_NODES))
    terms, needed = _fitted(nodes)
    # A polynomial may bulge between its nodes.
    bounds = _bounds(nodes, slack=0.01)
    terms[..., 0, 0] -= bounds[:, [2, 0]]
    terms, basis = terms.astype(np.float32), _basis(size, TILE_NODES)
    # OpenBLAS starts threads of its own for a larger product than a strip's, and they would fight with ours.
    strips = basis.reshape(-1, STRIP_ROWS, TILE_NODES)
    for index, (box, count) in enumerate(zip(bounds.tolist(), needed.tolist(), strict=True)):
        if count:
            rows = terms[index, :, None, :count, :count] @ basis.T[:count]
            yield TileMap(tuple(box), (strips[..., :count] @ rows).reshape(2, size, size))
        else:
            yield _rough_tile(locate, source_width, corners[index], size, nodes[index, 0].mean())


def _rough_tile(locate: Locate, source_width: int, corner: np.ndarray, size: int, near: float) -> TileMap:
    positions = _refined(locate, source_width, corner[None], size, near)
    top, bottom, left, right = _bounds(positions, slack=0)[0].tolist()
    positions -= np.array([left, top], np.float32)[:, None, None]
    return TileMap((top, bottom, left, right), positions[0])


def _refined(locate: Locate, source_width: int, corners: np.ndarray, size: int, near: float) -> np.ndarray:
    """(N, 2, size, size) positions of cells that one polynomial can't follow."""
    if size <= SMALLEST_CELL:
        return _positions(locate, source_width, corners, np.arange(size, dtype=float), near).astype(
            np.float32
        )
    cell = size // CUTS
    cell_corners = (corners[:, None] + _CELL_STEPS * cell).reshape(-1, 2)
    nodes = _positions(locate, source_width, cell_corners, _node_offsets(cell, CELL_NODES), near)
    (terms, needed), basis = _fitted(nodes), _basis(cell, CELL_NODES)
    cells, rough = basis @ terms.astype(np.float32) @ basis.T, needed == 0
    if rough.any():
        cells[rough] = _refined(locate, source_width, cell_corners[rough], cell, near)
    return cells.reshape(-1, CUTS, CUTS, 2, cell, cell).transpose(0, 3, 1, 4, 2, 5).reshape(-1, 2, size, size)


def _positions(
    locate: Locate, source_width: int, corners: np.ndarray, offsets: np.ndarray, near: float | None = None
) -> np.ndarray:
    """Exact (N, 2, K, K) positions at K offsets from each corner, with no jump at the seam."""
    cols, rows = locate(corners[:, 0, None, None] + offsets, corners[:, 1, None, None] + offsets[:, None])
    middle = len(offsets) // 2
    anchor = cols[:, middle, middle, None, None] if near is None else near
    cols -= np.rint((cols - anchor) / source_width) * source_width
    return np.stack([cols, rows], 1)


def _fitted(nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (N, 2, K, K) terms through positions at the nodes, and how many each needs: 0 if K are too few."""
    count = nodes.shape[-1]
    terms = _to_terms(count) @ nodes @ _to_terms(count).T
    # The last two orders must be negligible, because symmetry can cancel either one.
    enough = (np.abs(terms).reshape(-1, 2, count**2) @ _left_out(count)).max(1)[:, :-1] < TOLERANCE
    return terms, np.where(enough[:, -1], np.maximum(enough.argmax(1), 2), 0)


def _bounds(positions: np.ndarray, slack: float) -> np.ndarray:
    """(N, 4) top, bottom, left and right of windows that hold (N, 2, K, K) positions."""
    low, high = positions.min((2, 3)), positions.max((2, 3))
    margin = (high - low) * slack + KERNEL_REACH
    return np.floor(np.stack([low - margin, high + margin + 1], -1)[:, ::-1].reshape(-1, 4)).astype(int)


@cache
def _node_offsets(size: int, count: int) -> np.ndarray:
    return (chebyshev.chebpts2(count) + 1) * ((size - 1) / 2)


@cache
def _to_terms(count: int) -> np.ndarray:
    return np.linalg.inv(chebyshev.chebvander(chebyshev.chebpts2(count), count - 1))


@cache
def _left_out(count: int) -> np.ndarray:
    """(K K, K): 1 where a term is not among the first so many along each side."""
    orders = np.arange(count)
    return (np.maximum.outer(orders, orders).reshape(-1, 1) >= orders).astype(float)


@cache
def _basis(size: int, count: int) -> np.ndarray:
    """The (size, K) matrix from terms to values at every pixel."""
    return chebyshev.chebvander(np.linspace(-1, 1, size), count - 1).astype(np.float32, order="C")
