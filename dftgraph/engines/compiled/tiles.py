"""Kernels that work on a plane in tiles of TILE_ROWS x LANES sites, and skip those at rest.

A `grid` is a plane's rows, sites, row width, bands of rows and columns of tiles. Its `marks` say,
band by band, which tiles may differ from the resting level.
"""

import numpy as np

from dftgraph.engines.compiled.functions import logistic
from dftgraph.engines.compiled.kernels import traced, within
from dftgraph.engines.compiled.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    absolute,
    inline,
    kernel,
    lane_sum,
    load,
    maximum,
    store,
    true_lanes,
    unpack,
    zeros,
)


@inline
def any_above(values: Vec, sites: int, level: float) -> bool:
    """Whether one of the first `sites` lanes is above `level`."""
    return bool(true_lanes(values > level) & ((1 << min(LANES, sites)) - 1))


@kernel
def relax_plane(
    memory: Memory,
    code: Code,
    out: int,
    grid: int,
    vectors: int,
    table: int,
    scalars: int,
    gains: int,
    highest: int,
) -> None:
    """u += rate * (sum of terms - leak * u), noting the `highest` of each tile's rows.

    Each of three `vectors` is an address and the distance between its rows. The table has each
    row's scalars. `gains` has the rate, the leak, room for a band's levels, and each term's gain.
    """
    rows, sites, width, _, _ = unpack(code, grid, 5)
    x1, stride1, x2, stride2, x3, stride3 = unpack(code, vectors, 6)
    rate, leak = unpack(memory, gains, 2)
    levels, gains = gains + 2, gains + 2 + TILE_ROWS
    w1, w2, w3 = unpack(memory, gains, 3)
    for top in range(0, rows, TILE_ROWS):
        bottom = min(top + TILE_ROWS, rows)
        for row in range(top, bottom):
            level = np.float32(0)
            for term in range(scalars):
                level += memory[gains + 3 + term] * memory[code[table + row * scalars + term]]
            memory[levels + row - top] = level
        for site in range(0, sites, LANES):
            high = zeros() - np.inf
            for row in range(top, bottom):
                u = load(memory, out + row * width + site)
                drive = memory[levels + row - top] + w1 * load(memory, x1 + row * stride1 + site)
                drive = drive + w2 * load(memory, x2 + row * stride2 + site)
                drive = drive + w3 * load(memory, x3 + row * stride3 + site)
                u = u + rate * (drive - leak * u)
                store(memory, out + row * width + site, u)
                high = maximum(high, u)
            store(memory, highest, high)
            highest += LANES


@kernel
def fire_plane(
    memory: Memory,
    code: Code,
    out: int,
    source: int,
    grid: int,
    highest: int,
    marks: int,
    constants: int,
) -> None:
    """The logistic function, except in tiles that are low enough to count as at rest."""
    rows, sites, width, _, _ = unpack(code, grid, 5)
    beta, resting_below, rest = unpack(memory, constants, 3)
    for top in range(0, rows, TILE_ROWS):
        start, stop = top * width, min(top + TILE_ROWS, rows) * width
        for site in range(0, sites, LANES):
            live = any_above(load(memory, highest), sites - site, resting_below)
            if live:
                for at in range(start + site, stop, width):
                    store(memory, out + at, logistic(load(memory, source + at), beta))
            elif code[marks]:
                for at in range(start + site, stop, width):
                    store(memory, out + at, zeros() + rest)
            code[marks] = live
            highest, marks = highest + LANES, marks + 1


@kernel
def survey(
    memory: Memory, code: Code, source: int, planes: int, grid: int, marks: int, results: int
) -> None:
    """The sums of rows and of columns, and how far from rest each band of rows gets."""
    rows, sites, width, _, _ = unpack(code, grid, 5)
    level, row_sums, column_sums, furthest, partial = unpack(code, results, 5)
    rest = memory[level]
    for _ in range(planes):
        mark = marks
        for site in range(0, sites, LANES):
            store(memory, column_sums + site, zeros() + rest * rows)
        for top in range(0, rows, TILE_ROWS):
            height = min(TILE_ROWS, rows - top)
            for site in range(0, sites, LANES):
                far = total = zeros()
                for row in range(height if code[mark] else 0):
                    values = load(memory, source + (top + row) * width + site)
                    excess = within(values - rest, sites - site, zeros())
                    far, total = maximum(far, absolute(excess)), total + excess
                    at = partial + row * LANES
                    store(memory, at, load(memory, at) + excess)
                store(memory, column_sums + site, load(memory, column_sums + site) + total)
                store(memory, furthest + site, far)
                mark += 1
            for row in range(height):
                excess = load(memory, partial + row * LANES)
                memory[code[row_sums + top + row]] = lane_sum(excess) + rest * sites
                store(memory, partial + row * LANES, zeros())
            furthest += width
        source, row_sums, column_sums = source + rows * width, row_sums + rows, column_sums + width


@kernel
def trace_plane(
    memory: Memory,
    code: Code,
    out: int,
    source: int,
    grid: int,
    marks: int,
    source_marks: int,
    constants: int,
) -> None:
    """A trace whose source rests below the threshold, so that only marked tiles can build it."""
    rows, sites, width, _, columns = unpack(code, grid, 5)
    threshold, build, decay = unpack(memory, constants, 3)
    driven = False
    for top in range(0, rows, TILE_ROWS):
        start, stop = top * width, min(top + TILE_ROWS, rows) * width
        for column in range(columns):
            tile, site = top // TILE_ROWS * columns + column, column * LANES
            if code[source_marks + tile]:
                high = zeros() + threshold
                for at in range(start + site, stop, width):
                    high = maximum(high, load(memory, source + at))
                if any_above(high, sites - site, threshold):
                    driven = code[marks + tile] = True
    for top in range(0, rows if driven else 0, TILE_ROWS):
        start, stop = top * width, min(top + TILE_ROWS, rows) * width
        for site in range(0, sites, LANES):
            if code[marks]:
                far = zeros()
                for at in range(start + site, stop, width):
                    g, m = load(memory, source + at), load(memory, out + at)
                    m = traced(m, g, threshold, build, decay)
                    store(memory, out + at, m)
                    far = maximum(far, absolute(m))
                code[marks] = any_above(far, sites - site, 0)
            marks += 1
