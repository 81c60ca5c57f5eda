"""One pass over a plane, for all that its sums and convolutions need to know."""

import numpy as np

from dftgraph.engines.compiled.kernels import within
from dftgraph.engines.compiled.vectors import (
    GROUP,
    LANES,
    TILE_ROWS,
    Code,
    Group,
    Memory,
    empty_group,
    inline,
    kernel,
    lane_max,
    lane_sum,
    load,
    maximum,
    minimum,
    store,
    unpack,
    zeros,
)


@kernel
def survey(
    memory: Memory, code: Code, source: int, planes: int, grid: int, marks: int, results: int
) -> None:
    """The sums of rows and of columns, and how far from rest each group of rows gets."""
    rows, sites, width, _, columns = unpack(code, grid, 5)
    level, row_sums, column_sums, furthest, peaks = unpack(code, results, 5)
    rest = memory[level]
    for _ in range(planes):
        for site in range(0, sites, LANES):
            store(memory, column_sums + site, zeros())
        for top in range(0, rows, GROUP):
            height, band = min(GROUP, rows - top), marks + top // TILE_ROWS * columns
            sums, peak, resting = empty_group(), zeros(), sites
            for column in range(columns):
                site, far, total = column * LANES, zeros(), zeros() + rest * np.float32(height)
                if code[band + column]:
                    at, lanes = source + top * width + site, min(LANES, sites - site)
                    a, b, c, d, e = _load_group(memory, at, width, height, lanes)
                    sums = sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d, sums[4] + e
                    total, resting = a + b + (c + d) + e, resting - lanes
                    highest = maximum(maximum(maximum(a, b), maximum(c, d)), e)
                    lowest = minimum(minimum(minimum(a, b), minimum(c, d)), e)
                    far = maximum(highest - rest, rest - lowest)
                    peak = maximum(peak, far)
                store(memory, column_sums + site, load(memory, column_sums + site) + total)
                store(memory, furthest + site, far)
            for row in range(GROUP):
                if row < height:
                    memory[code[row_sums + top + row]] = lane_sum(sums[row]) + rest * resting
            memory[peaks] = lane_max(peak)
            furthest, peaks = furthest + width, peaks + 1
        source, row_sums, column_sums = source + rows * width, row_sums + rows, column_sums + width


@inline
def _load_group(memory: Memory, at: int, width: int, rows: int, sites: int) -> Group:
    """A vector from each row of a group, with zeros beyond the given rows and sites."""
    a, b, c = load(memory, at), load(memory, at + width), load(memory, at + 2 * width)
    d, e = load(memory, at + 3 * width), load(memory, at + 4 * width)
    if rows == GROUP and sites == LANES:
        return a, b, c, d, e
    a, b = within(a, sites, zeros()), within(b, sites * (rows > 1), zeros())
    c, d = within(c, sites * (rows > 2), zeros()), within(d, sites * (rows > 3), zeros())
    return a, b, c, d, within(e, sites * (rows > 4), zeros())
