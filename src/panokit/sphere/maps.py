"""Sampling maps: for each pixel of an output tile, its position in the source panorama.

Exact positions cost two arctangents a pixel, several times the sampling itself. But a map is smooth except
at the source's poles, so a tile takes them at a few Chebyshev nodes and gets the rest from a polynomial, by
one small matrix product. Where the polynomial doesn't converge, the tile is cut into cells, and the smallest
cells are computed exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

Locate = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # output to source (cols, rows)

NODES = 8
TOLERANCE = 0.007  # pixels, on the highest terms; beside a pole the error can be 2.5 times this
SMALLEST_CELL = 16
STRIP_ROWS = 64
CUTS = 4  # a cell that fails becomes CUTS x CUTS cells
KERNEL_REACH = 3  # pixels around a position that the widest kernel may read

_NODES = chebyshev.chebpts2(NODES)
_TO_TERMS = np.linalg.inv(chebyshev.chebvander(_NODES, NODES - 1))


@dataclass(frozen=True)
class TileMap:
    bounds: tuple[int, int, int, int]  # top, bottom, left and right of the source window that the tile reads
    positions: np.ndarray  # (2, size, size) float32 columns and rows within that window


def tile_maps(locate: Locate, source_width: int, corners: np.ndarray, size: int) -> Iterator[TileMap]:
    """The maps of square tiles, given their (N, 2) first columns and rows."""
    nodes = _positions(locate, source_width, corners, _node_offsets(size))
    smooth = _converges(nodes)
    # A polynomial may bulge between its nodes.
    bounds = _bounds(nodes, slack=0.03)
    weights = _weights(size).astype(np.float32)
    rows = (nodes - bounds[:, [2, 0], None, None]).astype(np.float32) @ weights.T
    # OpenBLAS starts threads of its own for a larger product than a strip's, and they would fight with ours.
    strips = weights.reshape(-1, STRIP_ROWS, NODES)
    for index, box in enumerate(bounds.tolist()):
        if smooth[index]:
            yield TileMap(tuple(box), (strips @ rows[index, :, None]).reshape(2, size, size))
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
    steps = np.stack(np.meshgrid(np.arange(CUTS), np.arange(CUTS)), -1).reshape(-1, 2) * cell
    cell_corners = (corners[:, None] + steps).reshape(-1, 2)
    nodes = _positions(locate, source_width, cell_corners, _node_offsets(cell), near)
    cells = (_weights(cell) @ nodes @ _weights(cell).T).astype(np.float32)
    rough = ~_converges(nodes)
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


def _converges(nodes: np.ndarray) -> np.ndarray:
    terms = np.abs(_TO_TERMS @ nodes @ _TO_TERMS.T)
    # Two orders, because symmetry can cancel either one.
    highest = terms[..., -2:, :].sum((-1, -2)) + terms[..., :-2, -2:].sum((-1, -2))
    return np.asarray(highest.max(1) < TOLERANCE)


def _bounds(positions: np.ndarray, slack: float) -> np.ndarray:
    """(N, 4) top, bottom, left and right of windows that hold (N, 2, K, K) positions."""
    low, high = positions.min((2, 3)), positions.max((2, 3))
    margin = (high - low) * slack + KERNEL_REACH
    return np.floor(np.stack([low - margin, high + margin + 1], -1)[:, ::-1].reshape(-1, 4)).astype(int)


def _node_offsets(size: int) -> np.ndarray:
    return (_NODES + 1) * ((size - 1) / 2)


@cache
def _weights(size: int) -> np.ndarray:
    """The (size, NODES) matrix from values at the nodes to values at every pixel."""
    return chebyshev.chebvander(np.linspace(-1, 1, size), NODES - 1) @ _TO_TERMS
