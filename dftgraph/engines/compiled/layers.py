"""Lays out a convolution in a plane as one or two layers, for `convolution.py`.

The exact layer takes the rows GROUP at a time. But a smooth kernel sees little more of a taller
band than its first GROUP moments. So where the source is faint enough for the rest not to matter,
a second layer convolves these moments instead of the rows.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.legendre import legvander
from scipy.linalg import convolution_matrix

from dftgraph.engines.compiled.filters import taps_along
from dftgraph.engines.compiled.layout import Arena, Buffer
from dftgraph.engines.compiled.vectors import GROUP, LANES, TILE_ROWS
from dftgraph.nodes import Array
from dftgraph.plan.operations import Patch

TALLEST = 8 * GROUP  # rows in a band
COARSEST = 0.01  # with a larger relative error, too few sites would be faint enough
SKIPPING_SHARE = 0.25  # of the tolerance: less than the moments get, since it errs to one side


class Layer(NamedTuple):
    """The sites between `floor` and `ceiling` from rest. Those within `cut` may be left out."""

    height: int  # of its bands
    cut: float
    floor: float = -np.inf
    ceiling: float = np.inf


@cache
def moments(height: int) -> Array:
    """Orthonormal polynomials over a band's rows, as columns: by turns even and odd."""
    return np.linalg.qr(legvander(np.linspace(-1, 1, height), GROUP - 1))[0]


def relative_error(taps: Array, height: int, rows: int) -> float:
    """The worst error from convolving bands by their moments, as a share of sum |taps|."""
    exact, basis = convolution_matrix(taps, height), moments(height)
    errors = np.abs(exact - exact @ basis @ basis.T).sum(axis=1)
    reached = np.add.outer(np.arange(0, rows, height), np.arange(len(errors))).ravel() % rows
    return float(np.bincount(reached, np.resize(errors, reached.size)).max() / np.abs(taps).sum())


def layers(cut: float, across: Array, rows: int) -> list[Layer]:
    """Together they are off by no more than if all sites within `cut` of rest were left out."""
    for height in range(TALLEST, GROUP, -GROUP) if cut > 0 and across.any() else ():
        if (error := relative_error(across, height, rows)) < COARSEST:
            faint = (1 - SKIPPING_SHARE) * cut / max(error, 1e-6)
            return [Layer(height, SKIPPING_SHARE * cut, ceiling=faint), Layer(GROUP, faint, faint)]
    return [Layer(GROUP, cut)]


def lay_out_layers(arena: Arena, out: Buffer, patch: Patch, marks: int) -> list[int]:
    rows = out.dims[-2].sites
    (across, wraps), (along, ring) = (taps_along(dim, patch.filters) for dim in out.dims[-2:])
    radius, symmetric = len(along) // 2, np.array_equal(across, across[::-1])
    # For each distance of a source site from a vector's first, the taps that the vector gets
    shifted = sliding_window_view(np.pad(along, LANES), LANES)[::-1]
    filtering = arena.floats(shifted) + (radius + 1) * LANES, radius, ring
    laid_out = []
    for height, *levels in layers(patch.cut, across, rows):
        weights = patch.gain * convolution_matrix(across, height) @ moments(height)
        lags = np.arange(len(weights)) - len(across) // 2
        # Rows that mirror each other share their weights, but for the signs of the odd moments.
        pairs = np.stack([lags, lags[::-1]], 1)[: (len(lags) + 1) // 2 if symmetric else None]
        used = np.stack([np.full(len(pairs), True), symmetric & (pairs[:, 0] < pairs[:, 1])], 1)
        bands = [
            _targets(arena, out, top + pairs, used, wraps, marks) for top in range(0, rows, height)
        ]
        head = rows, out.sites, out.width, height // GROUP, arena.floats([patch.rest, *levels])
        reducing = arena.scratch("lines", GROUP * out.width), arena.floats(moments(height))
        spreading = arena.floats(weights[: len(pairs)]), len(pairs), arena.integers(np.array(bands))
        laid_out.append(arena.integers([*head, *reducing, *filtering, *spreading]))
    return laid_out


def _targets(
    arena: Arena, out: Buffer, reached: Array, used: Array, ring: bool, marks: int
) -> tuple[int, int, int]:
    """Where the rows that a band reaches are, and where their marks are and how many."""
    rows = out.dims[-2].sites
    real = used & (ring | ((reached >= 0) & (reached < rows)))
    nowhere = arena.scratch("beyond the border", out.size) - out.address
    tiles = marks + np.unique(reached[real] % rows // TILE_ROWS) * out.tiles[1]
    offsets = np.where(real, reached % rows * out.width, nowhere)
    return arena.integers(offsets), arena.integers(tiles), len(tiles)
