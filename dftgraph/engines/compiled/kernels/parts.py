"""A field over a plane as a sum of parts, and the Euler step of its local part.

An Euler step is linear in its inputs, so each kind of input can build up in a state of its own:
ridges in two lines, what comes by the coarse grid on that grid, and the rest in the tiles that it
reaches. Only that *local* part has to be updated site by site.
"""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.coarse_grid import CELL, grid_weights
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.instructions import runs
from dftgraph.engines.compiled.kernels.rows import moved, within
from dftgraph.engines.compiled.kernels.tiles import (
    ALL_LANES,
    ALL_ROWS,
    COARSE_ROWS_PER_BAND,
    NO_TILES,
    Tiles,
    band_marks,
    corner,
    from_coarse_rows,
    height,
    inside,
    load_coarse_rows,
    tile_mark,
)
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    WIDE,
    Code,
    Memory,
    Vec,
    fetch,
    inline,
)

_CELL_WEIGHTS = grid_weights(CELL).toarray().astype(np.float32)


class Parts(NamedTuple):
    levels: int  # a number for each row
    line: int  # a number for each column
    coarse: int  # if there are any, rows of the coarse grid at full length, which include `line`
    local: Tiles  # which is zero in unmarked tiles


NO_PARTS = Parts(0, 0, 0, NO_TILES)


@inline
def whole_tile(memory: Memory, code: Code, parts: Parts, band: int, column: int) -> Vec:
    local, site = parts.local, column * LANES
    total = v.load_column(memory, parts.levels + band * TILE_ROWS, 1)
    if code[tile_mark(local, band, column)]:
        total = total + v.load_tile(
            memory, local.address + corner(local, band, column), local.width
        )
    if not parts.coarse:
        return total + v.load(memory, parts.line + site)
    return from_coarse_rows(total, coarse_rows_of(memory, parts, band, column))


@inline
def coarse_rows_of(memory: Memory, parts: Parts, band: int, column: int) -> Vec:
    width = parts.local.width
    first = parts.coarse + band * COARSE_ROWS_PER_BAND * width + column * LANES
    return load_coarse_rows(memory, first, width)


@inline
def whole_row(memory: Memory, code: Code, parts: Parts, row: int, site: int) -> Vec:
    """The same for a wide vector of one row."""
    local = parts.local
    total = v.wide_zeros() + memory[parts.levels + row]
    if code[band_marks(local, row // TILE_ROWS)]:
        total = total + v.load_wide(memory, local.address + row * local.width + site)
    if not parts.coarse:
        return total + v.load_wide(memory, parts.line + site)
    for point in range(4):
        points = v.load_wide(memory, parts.coarse + (row // CELL + point) * local.width + site)
        total = total + _CELL_WEIGHTS[row % CELL, point] * points
    return total


class JoinParts(NamedTuple):
    out: int
    parts: Parts


@runs(JoinParts)
def join_parts(memory: Memory, code: Code, op: JoinParts) -> None:
    plane = op.parts.local
    for row in range(plane.rows):
        for site in range(0, plane.sites, WIDE):
            whole = whole_row(memory, code, op.parts, row, site)
            v.store(memory, op.out + row * plane.width + site, whole)


class PlaneTerm(NamedTuple):
    gain: float
    scale: int  # the address of a further factor
    address: int
    marks: int  # it is zero in all other tiles


class AddTiles(NamedTuple):
    """out += sum of the inputs - leak * out, or just the sum if the leak is 1.

    It also finds the *top* of each tile, a value that none of its sites exceeds once the other
    parts of the plane are added.
    """

    out: Tiles  # which is zero in unmarked tiles
    faded: float  # a tile with no larger value becomes zero, and loses its mark
    levels: int  # as in `Parts`
    line: int
    coarse_tops: int  # those of the part on the coarse grid
    coarse_tiles: int  # how many of them
    tops: int  # gets the top of each tile
    room: int  # for a row
    terms: int = 0  # a table of the inputs
    planes: int = 0  # how many of those
    leak: float = 0.0
    remainder: int = 0  # for a slow variable


@runs(AddTiles)
def add_tiles(memory: Memory, code: Code, op: AddTiles) -> None:
    out, coarse_top = op.out, np.float32(-np.inf if op.coarse_tiles else 0)
    for tile in range(op.coarse_tiles):
        coarse_top = max(coarse_top, memory[op.coarse_tops + tile])
    for column in range(out.columns):
        line = within(v.load(memory, op.line + column * LANES), out.sites - column * LANES, -np.inf)
        memory[op.room + column] = v.highest_lane(line)
    for band in range(out.bands):
        tops, level = op.tops + band * out.columns, np.float32(-np.inf)
        for row in range(height(out, band)):
            level = max(level, memory[op.levels + band * TILE_ROWS + row])
        for column in range(0, out.columns, LANES):  # as if no tile had a mark
            v.store(memory, tops + column, v.load(memory, op.room + column) + level + coarse_top)
        marks = band_marks(out, band)
        for index in range(op.planes):  # Each tile that an input reaches gets a mark.
            theirs = fetch(PlaneTerm, code, op.terms, index).marks + marks - out.marks
            for word in range(1 + out.columns if code[theirs] else 0):
                code[marks + word] |= code[theirs + word]
        if not code[marks]:
            continue
        code[marks] = 0
        for column in range(out.columns):
            if code[marks + 1 + column]:
                site, highest = column * LANES, _add_tile(memory, code, op, band, column)
                top = within(highest + v.load(memory, op.line + site), out.sites - site, -np.inf)
                memory[tops + column] = v.highest_lane(top) + level + coarse_top


@inline
def _add_tile(memory: Memory, code: Code, op: AddTiles, band: int, column: int) -> Vec:
    """Update one tile and its mark. Returns the highest value in each of its lanes."""
    out, width, total = op.out, op.out.width, v.tile_zeros()
    at, mark = corner(out, band, column), tile_mark(out, band, column)
    for index in range(op.planes):
        term = fetch(PlaneTerm, code, op.terms, index)
        if code[term.marks + mark - out.marks]:
            gain = term.gain * memory[term.scale]
            total = total + gain * v.load_tile(memory, term.address + at, width)
    if op.remainder:
        state = v.load_tile(memory, out.address + at, width)
        change = total - op.leak * state + v.load_tile(memory, op.remainder + at, width)
        total, remainder = moved(state, change)
        v.store(memory, op.remainder + at, remainder, width)
    elif op.leak != 1:
        total = total + (1 - op.leak) * v.load_tile(memory, out.address + at, width)
    total = inside(out, band, column, total, 0)
    v.store(memory, out.address + at, total, width)
    highest, lowest = v.highest_row(total), v.lowest_row(total)
    if v.true_lanes(v.maximum(highest, 0 - lowest) < op.faded) < ALL_LANES:
        code[band_marks(out, band)] = ALL_ROWS
        return highest
    code[mark] = 0
    v.store(memory, out.address + at, v.tile_zeros(), width)
    if op.remainder:
        v.store(memory, op.remainder + at, v.tile_zeros(), width)
    return v.zeros()
