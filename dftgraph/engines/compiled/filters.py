"""Lays out filters, and the noise that they smooth, as the kernels expect them."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from dftgraph.engines.compiled.functions import GENERATOR_SIZE
from dftgraph.engines.compiled.layout import Arena, Buffer
from dftgraph.engines.compiled.relaxation import RADIUS, WINDOW
from dftgraph.engines.compiled.vectors import LANES
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.kernels import Filter


def taps_along(dim: Dimension, filters: Sequence[Filter]) -> tuple[Array, bool]:
    """The taps that act along `dim`, no wider than the dimension needs, and whether they wrap."""
    _, taps, ring = next((f for f in filters if f.dim == dim.name), Filter("", (1.0,), False))
    lags, weights = np.arange(len(taps)) - len(taps) // 2, np.array(taps)
    if ring:
        lags = (lags + (dim.sites - 1) // 2) % dim.sites - (dim.sites - 1) // 2
    # Taps below the precision of float32 only cost time.
    kept = (np.abs(lags) < dim.sites) & (np.abs(weights) > 1e-9 * np.abs(weights).max())
    radius = np.abs(lags[kept]).max(initial=0)
    return np.bincount(lags[kept] + radius, weights[kept], 2 * radius + 1), ring


def shifted_rows(rows: Array, axis: int, lag: int, ring: bool, nothing: int) -> Array:
    """For each row, the address of the one `lag` before it along `axis`."""
    shift = [lag * (each == axis) for each in range(rows.ndim)]
    return ndimage.shift(
        rows, shift, order=0, mode="grid-wrap" if ring else "constant", cval=nothing
    )


def lay_out_noise(
    arena: Arena, out: Buffer, key: int, filters: Sequence[Filter]
) -> tuple[int, int, Array]:
    """For `relax`: how to draw and smooth a noise, the row to start at, and where each row is."""
    plain = np.ones(1), False
    along, wraps = taps_along(out.dims[-1], filters) if out.dims else plain
    across, ring = taps_along(out.dims[0], filters) if len(out.dims) == 2 else plain
    reach, stride = len(across) // 2, out.width + 2 * LANES
    # Rows take turns in a few slots. On a ring the first ones are needed again at the end.
    first_row, rows = reach * ring, np.arange(out.rows)
    slots = np.where(rows < 2 * first_row, rows, 2 * first_row + rows % (len(across) + 1))
    slots = arena.scratch("noise", int(slots.max() + 1) * stride) + LANES + stride * slots
    words = np.frombuffer(key.to_bytes(16), ">i8")
    lead = first_row + reach + 2
    drawing = [*words, arena.scratch("generator", GENERATOR_SIZE), lead, arena.integers(slots)]
    if not filters:
        return arena.integers([*drawing, 0, 0, 0]), 0, slots

    nothing = arena.scratch("zeros", stride) + LANES
    windows = np.full((out.rows, WINDOW), nothing)
    for lag in range(-reach, reach + 1):
        windows[:, RADIUS + lag] = shifted_rows(slots, 0, lag, ring, nothing)
    halves = [
        np.pad(taps[len(taps) // 2 :], (0, RADIUS - len(taps) // 2)) for taps in (across, along)
    ]
    smoothing = (
        wraps,
        arena.integers(np.roll(windows, -first_row, 0)),
        arena.floats(np.array(halves)),
    )
    smoothed = np.full(out.rows, arena.scratch("smoothed", out.width))
    return arena.integers([*drawing, *smoothing]), first_row, smoothed
