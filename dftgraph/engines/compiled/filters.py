"""Lays out filters, and the noise that they smooth, as the kernels expect them."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from dftgraph.engines.compiled.functions import GENERATOR_SIZE
from dftgraph.engines.compiled.layout import Arena, Buffer
from dftgraph.engines.compiled.plane_noise import RADIUS
from dftgraph.engines.compiled.vectors import LANES
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.kernels import Filter
from dftgraph.plan.operations import Term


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


def lay_out_row_noise(
    arena: Arena, out: Buffer, key: int, filters: Sequence[Filter]
) -> tuple[int, int]:
    """For `relax`: how to draw and smooth a row of noise, and where it then is."""
    line = arena.scratch("noise", out.width + 2 * LANES) + LANES
    drawing = [*_words(key), arena.scratch("generator", GENERATOR_SIZE), line]
    if not filters:
        return arena.integers([*drawing, 0, 0]), line
    taps, ring = taps_along(out.dims[-1], filters)
    smoothing = ring, arena.floats(_half(taps))
    return arena.integers([*drawing, *smoothing]), arena.scratch("smoothed", out.width)


def lay_out_plane_noise(
    arena: Arena, out: Buffer, key: int, noise: Term, keep: float, owed: int, longest: int
) -> int:
    """For `add_noise` and `settle`: how to draw, smooth and decay the noise of a plane."""
    (across, ring), (along, wraps) = (taps_along(dim, noise.filters) for dim in out.dims)
    bands, columns = out.tiles
    smooth = bool(noise.filters)
    constants = np.zeros((1 + 2 * (columns + 1), LANES), np.float32)
    constants[0, :9] = *_half(across), *_half(noise.gain * along), keep
    sites = np.arange((columns + 1) * LANES).reshape(-1, LANES) - RADIUS * smooth
    salts = _salts(key, out.sites + out.rows + 1)
    constants[1::2] = salts[sites % out.sites]
    constants[2::2] = wraps | ((sites >= 0) & (sites < out.sites))
    due = arena.integers([0] * bands * columns)
    margin = (RADIUS + 1) * LANES
    strips = [
        arena.scratch(purpose, out.rows * LANES + 2 * margin) + margin
        for purpose in ("white", "strip", "strip before", "words")
    ]
    drawing = (
        arena.floats(constants),
        *strips,
        arena.floats(salts[out.sites :]),
        len(across) // 2,
        ring,
        *_words(key),
    )
    return arena.integers([owed, due, longest, smooth, *drawing])


def _salts(key: int, count: int) -> Array:
    """Random words, no two alike, to tell sites and rows apart. They are only carried as floats."""
    words = np.random.SeedSequence(key).generate_state(2 * count)
    first = np.sort(np.unique(words, return_index=True)[1])
    return words[first[:count]].view(np.float32)


def _half(taps: Array) -> Array:
    """Symmetric taps from their centre on."""
    return np.pad(taps[len(taps) // 2 :], (0, RADIUS - len(taps) // 2))


def _words(key: int) -> Array:
    return np.frombuffer(key.to_bytes(16), ">i8")
