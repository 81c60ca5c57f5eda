"""Convolution along one dimension as matrices: exactly, and by way of a coarse grid.

The coarse grid has a point for every CELL sites. Smooth weights carry a pattern onto it and back,
and keep its sum. What they lose is detail that a wide kernel hardly passes on.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import Dims
from dftgraph.nodes.kernels import Filter

CELL = 4
FEWEST_SITES = 8 * CELL  # on fewer, the coarse grid saves nothing
WIDEST_RADIUS = 512  # fitting a wider kernel would take longer than using it saves
LARGEST_ERROR = 0.02  # with more, hardly anything would be faint enough


# How a point weights the sites of four cells: a Kaiser window, shaped to suit a sigma of 4 up.
_WINDOW = (
    np.i0(8.8 * np.sqrt(1 - np.linspace(-15 / 16, 15 / 16, 4 * CELL) ** 2)).reshape(4, CELL) - 1
)
REACH = (_WINDOW / _WINDOW.sum(axis=0)).ravel()


class Coarse(NamedTuple):
    matrix: sparse.csr_array  # between the points of the coarse grid
    error: float  # the most by which it can be off for values between 0 and 1


def taps_along(dim: Dimension, filters: tuple[Filter, ...]) -> tuple[Array, bool]:
    """The taps that act along `dim`, no wider than the dimension needs, and whether they wrap."""
    _, taps, ring = next((f for f in filters if f.dim == dim.name), Filter("", (1.0,), False))
    lags, weights = np.arange(len(taps)) - len(taps) // 2, np.array(taps)
    if ring:
        lags = (lags + (dim.sites - 1) // 2) % dim.sites - (dim.sites - 1) // 2
    # Taps below the precision of float32 only cost time.
    kept = (np.abs(lags) < dim.sites) & (np.abs(weights) > 1e-9 * np.abs(weights).max())
    radius = np.abs(lags[kept]).max(initial=0)
    return np.bincount(lags[kept] + radius, weights[kept], 2 * radius + 1), ring


def exact_matrix(dim: Dimension, filters: tuple[Filter, ...]) -> sparse.csr_array:
    taps, ring = taps_along(dim, filters)
    return sum(_by_lag(dim.sites, lags, taps) for lags in _lags(dim.sites, taps, ring))


def grid_weights(sites: int) -> sparse.csr_array:
    """For each site, the weights of the four points of the coarse grid around it. They sum to 1."""
    cell, place = np.divmod(np.arange(sites), CELL)
    points = cell[:, None] + np.arange(4)
    weights = REACH.reshape(4, CELL)[::-1].T[place]
    return sparse.csr_array((weights.ravel(), points.ravel(), 4 * np.arange(sites + 1)))


@lru_cache(256)
def on_coarse_grid(dim: Dimension, filters: tuple[Filter, ...]) -> Coarse | None:
    """The convolution between points of the coarse grid, if the kernel is smooth enough."""
    taps, ring = taps_along(dim, filters)
    if dim.sites < FEWEST_SITES or not CELL < len(taps) // 2 <= WIDEST_RADIUS:
        return None
    weights = grid_weights(dim.sites)
    fits = [_fitted(lags, taps) for lags in _lags(dim.sites, taps, ring)]
    matrix = sum(_by_lag(weights.shape[1], *fit) for fit in fits)
    errors = weights @ matrix @ weights.T - exact_matrix(dim, filters)
    error = (abs(errors).sum(axis=1) + abs(errors.sum(axis=1))).max() / 2  # all of one sign
    return Coarse(matrix, float(error)) if error < LARGEST_ERROR * np.abs(taps).sum() else None


@lru_cache(256)
def blocks_of(
    dims: Dims, filters: tuple[Filter, ...], along: bool, coarse: bool, size: int
) -> list[tuple[int, int, int, Array]]:
    """A convolution's matrix as blocks for `size` outputs each, in the order of their first input.

    A block is its number, a bit for each of its outputs that exists, its first input, and its
    weights with a row for each input.
    """
    dim = dims[-1] if along else dims[-2]
    fit = on_coarse_grid(dim, filters) if coarse else None
    matrix = fit.matrix if fit else exact_matrix(dim, filters)
    blocks = []
    for number, first in enumerate(range(0, matrix.shape[0], size)):
        rows = matrix[first : first + size].tocoo()
        inputs = np.unique(rows.col)
        if not len(inputs):
            continue
        for run in np.split(inputs, np.flatnonzero(np.diff(inputs) > 1) + 1):
            weights, mine = np.zeros((len(run), size), np.float32), np.isin(rows.col, run)
            weights[rows.col[mine] - run[0], rows.row[mine]] = rows.data[mine]
            blocks.append((number, (1 << rows.shape[0]) - 1, int(run[0]), weights))
    return sorted(blocks, key=lambda block: block[2])


def _lags(sites: int, taps: Array, ring: bool) -> list[Array]:
    """How far each tap moves its input. On a ring it also does so from either side of the seam."""
    lags = np.arange(len(taps)) - len(taps) // 2
    return [lags - sites, lags, lags + sites] if ring else [lags]


def _by_lag(size: int, lags: Array, taps: Array) -> sparse.csr_array:
    """The matrix of out[i] = sum of taps * in[i - lags], with nothing beyond the borders."""
    inside = np.abs(lags) < size
    diagonals = np.broadcast_to(taps[inside, None], (inside.sum(), size))
    return sparse.dia_array((diagonals, -lags[inside]), shape=(size, size)).tocsr()


def _fitted(lags: Array, taps: Array) -> tuple[Array, Array]:
    """Lags and taps on the coarse grid with the same sum, and the closest response to an edge."""
    points = np.arange(lags[0] // CELL, -(-lags[-1] // CELL) + 1)
    reached = np.arange(CELL * (points[0] - 4), CELL * (points[-1] + 4))
    distances, responses = reached[:, None] - CELL * points, []
    for place in range(CELL):  # onto the grid and back, for a site at each place in a cell
        there_and_back = np.correlate(REACH * (np.arange(4 * CELL) % CELL == place), REACH, "full")
        responses.append(
            np.interp(distances, np.arange(1 - 4 * CELL, 4 * CELL), there_and_back, 0, 0)
        )
    wanted = np.interp(reached, lags, taps, 0, 0).cumsum()
    fit = np.linalg.lstsq(
        np.cumsum(responses, axis=1).reshape(-1, len(points)), np.tile(wanted, CELL)
    )[0]
    return points, fit + (taps.sum() / CELL - fit.sum()) * np.abs(fit) / np.abs(fit).sum()
