"""One pass over a plane, for all that its sums and convolutions need to know."""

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
            store(memory, column_sums + site, zeros() + rest * rows)
        for top in range(0, rows, GROUP):
            height, band = min(GROUP, rows - top), marks + top // TILE_ROWS * columns
            sums, peak = empty_group(), zeros()
            for column in range(columns):
                site, far = column * LANES, zeros()
                if code[band + column]:
                    at = source + top * width + site
                    a, b, c, d, e = _excess(memory, at, width, height, sites - site, rest)
                    sums = sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d, sums[4] + e
                    total = load(memory, column_sums + site) + (a + b + (c + d) + e)
                    store(memory, column_sums + site, total)
                    highest = maximum(maximum(maximum(a, b), maximum(c, d)), e)
                    lowest = minimum(minimum(minimum(a, b), minimum(c, d)), e)
                    far = maximum(highest, 0 - lowest)
                    peak = maximum(peak, far)
                store(memory, furthest + site, far)
            for row in range(GROUP):
                if row < height:
                    memory[code[row_sums + top + row]] = lane_sum(sums[row]) + rest * sites
            memory[peaks] = lane_max(peak)
            furthest, peaks = furthest + width, peaks + 1
        source, row_sums, column_sums = source + rows * width, row_sums + rows, column_sums + width


@inline
def _excess(memory: Memory, at: int, width: int, rows: int, sites: int, rest: float) -> Group:
    """How far a group of vectors is above rest, or zero beyond the given rows and sites."""
    a, b = load(memory, at) - rest, load(memory, at + width) - rest
    c, d = load(memory, at + 2 * width) - rest, load(memory, at + 3 * width) - rest
    e = load(memory, at + 4 * width) - rest
    if rows == GROUP and sites >= LANES:
        return a, b, c, d, e
    a, b = within(a, sites, zeros()), within(b, sites * (rows > 1), zeros())
    c, d = within(c, sites * (rows > 2), zeros()), within(d, sites * (rows > 3), zeros())
    return a, b, c, d, within(e, sites * (rows > 4), zeros())
