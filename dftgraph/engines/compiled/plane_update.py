"""The Euler step and the output of a plane, in tiles of TILE_ROWS x LANES sites.

A `grid` is a plane's rows, sites, row width, bands of tiles and columns of tiles. Its `marks` say,
band by band, which tiles may differ from their resting level. `highest` has a vector for each
tile: the highest of its rows.
"""

import numpy as np

from dftgraph.engines.compiled.functions import logistic
from dftgraph.engines.compiled.kernels import traced
from dftgraph.engines.compiled.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    absolute,
    inline,
    kernel,
    lanes_above,
    load,
    maximum,
    store,
    unpack,
    zeros,
)


@kernel
def relax_plane(
    memory: Memory, code: Code, out: int, grid: int, inputs: int, gains: int, highest: int
) -> None:
    """u += sum of terms - loss * u, where the loss and the gains include the rate.

    The terms are a plane of patches, which is cleared as it is read; one other plane; lines that
    are the same for each row; and levels that are the same along each row.
    """
    rows, sites, width, bands, columns = unpack(code, grid, 5)
    patches, marks, plane, lines, levels, line, level = unpack(code, inputs, 7)
    loss, patches_gain, plane_gain = unpack(memory, gains, 3)
    inputs, gains = inputs + 7, gains + 3
    for site in range(0, sites, LANES):
        total = zeros()
        for term in range(lines):
            total = total + memory[gains + term] * load(memory, code[inputs + term] + site)
        store(memory, line + site, total)
    inputs, gains = inputs + lines, gains + lines
    for band in range(bands):
        top, total = band * TILE_ROWS, zeros()
        for term in range(levels):
            at, by_row = unpack(code, inputs + 2 * term, 2)
            values = load(memory, at + top) if by_row else zeros() + memory[at]
            total = total + memory[gains + term] * values
        store(memory, level, total)
        for column in range(columns):
            tile, site = band * columns + column, column * LANES
            place = memory, out, top * width + site, min(TILE_ROWS, rows - top), width
            terms = load(memory, line + site), level, loss, patches, patches_gain, plane, plane_gain
            patched = patches and code[marks + tile]
            # Each case gets a loop of its own, which touches only the planes that it needs.
            if patched and plane:
                high = _relax_tile(place, terms, True, True)
            elif patched:
                high = _relax_tile(place, terms, True, False)
            elif plane:
                high = _relax_tile(place, terms, False, True)
            else:
                high = _relax_tile(place, terms, False, False)
            if patched:
                code[marks + tile] = False
            store(memory, highest + tile * LANES, high)


@inline
def _relax_tile(place: tuple, terms: tuple, with_patches: bool, with_plane: bool) -> Vec:
    memory, out, start, height, width = place
    line, level, loss, patches, patches_gain, plane, plane_gain = terms
    high = zeros() - np.inf
    for row in range(height):
        at = start + row * width
        u, drive = load(memory, out + at), line + memory[level + row]
        if with_patches:
            drive = drive + patches_gain * load(memory, patches + at)
            store(memory, patches + at, zeros())
        if with_plane:
            drive = drive + plane_gain * load(memory, plane + at)
        u = u + (drive - loss * u)
        store(memory, out + at, u)
        high = maximum(high, u)
    return high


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
        band = range(top, min(top + TILE_ROWS, rows))
        for site in range(0, sites, LANES):
            live = lanes_above(load(memory, highest), resting_below, sites - site) > 0
            if live:
                for row in band:
                    u = load(memory, source + row * width + site)
                    store(memory, out + row * width + site, logistic(u, beta))
            elif code[marks]:
                for row in band:
                    store(memory, out + row * width + site, zeros() + rest)
            code[marks] = live
            highest, marks = highest + LANES, marks + 1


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
        band = range(top, min(top + TILE_ROWS, rows))
        for column in range(columns):
            tile, site = top // TILE_ROWS * columns + column, column * LANES
            if code[source_marks + tile]:
                high = zeros() + threshold
                for row in band:
                    at = row * width + site
                    high = maximum(high, load(memory, source + at))
                if lanes_above(high, threshold, sites - site):
                    driven = code[marks + tile] = True
    for top in range(0, rows if driven else 0, TILE_ROWS):
        band = range(top, min(top + TILE_ROWS, rows))
        for site in range(0, sites, LANES):
            if code[marks]:
                far = zeros()
                for row in band:
                    at = row * width + site
                    g, m = load(memory, source + at), load(memory, out + at)
                    m = traced(m, g, threshold, build, decay)
                    store(memory, out + at, m)
                    far = maximum(far, absolute(m))
                code[marks] = lanes_above(far, 0, sites - site) > 0
            marks += 1
