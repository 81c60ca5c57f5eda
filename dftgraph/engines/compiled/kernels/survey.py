"""The instruction that fires, sums and splits a plane.

A survey splits the plane into three parts that add up to it again: a strong part, which is
convolved exactly; a faint part, which is convolved on the coarse grid; and tiles so close to zero
that only their mean is sent on.
"""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import field_output as fire
from dftgraph.engines.compiled.kernels import tiles
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.field_output import Firing
from dftgraph.engines.compiled.kernels.grid import coarsen_along_rows
from dftgraph.engines.compiled.kernels.instructions import runs
from dftgraph.engines.compiled.kernels.tiles import (
    ALL_LANES,
    ALL_ROWS,
    Tiles,
    band_marks,
    corner,
    tile_mark,
)
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    WIDE,
    Code,
    Memory,
    Vec,
    inline,
)

TILE = TILE_ROWS * LANES


class SurveyTiles(NamedTuple):
    """One pass over a plane for all that its sums and convolutions need."""

    source: Tiles  # which is zero in unmarked tiles
    firing: Firing  # for a field's output, which is worked out on the way
    row_sums: int
    column_sums: int
    negligible: float  # a tile with no larger value counts only towards the background
    background: int  # gets what those tiles hold, spread evenly, and `faint_from`
    faint_from: float  # the faint part is the source clipped to these two values, less the first
    faint_to: float
    strong: Tiles  # the rest
    coarse: Tiles  # the faint part on the grid, if there is one
    coarse_rows: int  # whether the grid is coarse across the rows too, or only along them
    faint: int  # zeros in which to gather the grid's rows at full length
    faint_width: int
    band: int  # room for the tiles of a band that count site by site, one after another
    columns: int  # room in `code` for the columns of these
    row: int  # room for a row
    row_vectors: int  # room for a vector from each row of a band, whose lanes add up to its sum


@runs(SurveyTiles)
def survey_tiles(memory: Memory, code: Code, op: SurveyTiles) -> None:
    source, left_out, shift = op.source, v.zeros(), fire.shift_for_noise(code, op.firing)
    tiles.unmark(code, op.strong)
    for band in range(op.coarse.bands):
        code[band_marks(op.coarse, band)] = 0
    for site in range(0, source.sites, WIDE):
        v.store(memory, op.column_sums + site, v.wide_zeros())
    for band in range(source.bands):
        along_quiet_row = v.zeros()
        if op.firing.tops:
            count = _list_unless_quiet(memory, code, op, band)
            if count < source.columns:
                along_quiet_row = _sum_quiet_tiles(memory, code, op, band, count, shift)
            v.store(memory, op.row_vectors, v.tile_zeros() + along_quiet_row)
            if count and op.firing.product_below > op.firing.quiet_below:
                count = _send_products(memory, code, op, band, count, shift)
            _fire_band(memory, code, op, band, count, shift)
        else:
            v.store(memory, op.row_vectors, v.tile_zeros())
            count = _load_band(memory, code, op, band)
        left_out = left_out + tiles.height(source, band) * along_quiet_row
        left_out = left_out + _sum_and_split(memory, code, op, band, count)
        for index in range(tiles.height(source, band)):
            along_row = v.load(memory, op.row_vectors + index * LANES)
            memory[op.row_sums + band * TILE_ROWS + index] = v.sum_of_lanes(along_row)
        if op.faint:  # No later band reaches these rows, and they are still in the cache.
            start, stop = _first_row(op, band), _first_row(op, band + 1)
            if band == source.bands - 1:
                stop = op.coarse.bands * TILE_ROWS
            coarsen_along_rows(memory, code, op.coarse, op.faint, op.faint_width, start, stop)
    memory[op.background] = op.faint_from + v.sum_of_lanes(left_out) / (source.rows * source.sites)


@inline
def _list_unless_quiet(memory: Memory, code: Code, op: SurveyTiles, band: int) -> int:
    """Note the columns of the band's tiles that are not quiet, and return their number."""
    columns, count = op.source.columns, 0
    for first in range(0, columns, LANES):
        tops = v.load(memory, op.firing.tops + band * columns + first)
        listed = ALL_LANES - v.true_lanes(tops < op.firing.quiet_below)
        listed &= (1 << min(columns - first, LANES)) - 1
        while listed:
            code[op.columns + count] = first + v.first_bit(listed)
            count, listed = count + 1, listed & (listed - 1)
    return count


@inline
def _sum_quiet_tiles(
    memory: Memory, code: Code, op: SurveyTiles, band: int, count: int, shift: float
) -> Vec:
    """Add them to the column sums, and return what each of their rows holds."""
    total, height = v.zeros(), tiles.height(op.source, band)
    fire.fire_quiet_row(memory, code, op.firing, band, shift, op.row)
    for index in range(count):
        v.store(memory, op.row + code[op.columns + index] * LANES, v.zeros())
    for site in range(0, op.source.sites, LANES):
        g = v.load(memory, op.row + site)
        _add_to(memory, op.column_sums + site, height * g)
        total = total + g
    return total


@inline
def _send_products(
    memory: Memory, code: Code, op: SurveyTiles, band: int, count: int, shift: float
) -> int:
    """Sum and gather the listed tiles that are products. Returns how many stay on the list."""
    firing, left, total = op.firing, 0, v.zeros()
    level = fire.row_factors(memory, firing, band, op.row) + shift
    factors = v.load_column(memory, op.row, 1)
    on_grid = tiles.to_coarse_rows(tiles.coarse_zeros(), factors)
    in_all = v.sum_of_rows(on_grid)
    shares = on_grid * (1 / in_all)
    for index in range(count):
        column = code[op.columns + index]
        top = memory[firing.tops + band * op.source.columns + column]
        is_local = code[tile_mark(firing.activation.local, band, column)]
        if top < np.float32(firing.product_below) and not is_local:
            g, is_product = fire.product_row(memory, firing, band, column, level, shares)
            if is_product:
                at, total = _faint_at(op, band, column), total + g
                rows = tiles.load_coarse_rows(memory, at, op.faint_width)
                v.store(memory, at, rows + on_grid * g, op.faint_width)
                _add_to(memory, op.column_sums + column * LANES, in_all * g)
                continue
        code[op.columns + left], left = column, left + 1
    if left < count:
        _mark_coarse_rows(code, op, band)
        rows = v.load_tile(memory, op.row_vectors) + v.load_column(memory, op.row, 1) * total
        v.store(memory, op.row_vectors, rows)
    return left


@inline
def _fire_band(
    memory: Memory, code: Code, op: SurveyTiles, band: int, count: int, shift: float
) -> None:
    out = op.source
    if code[band_marks(out, band)]:
        for word in range(band_marks(out, band), band_marks(out, band + 1)):
            code[word] = 0
    for index in range(count):
        column = code[op.columns + index]
        top = memory[op.firing.tops + band * out.columns + column]
        g = fire.fire_tile(memory, code, op.firing, band, column, top, shift)
        v.store(memory, op.band + index * TILE, g)
        if not top < np.float32(op.firing.stored_from):
            v.store(memory, out.address + corner(out, band, column), g, out.width)
            code[band_marks(out, band)], code[tile_mark(out, band, column)] = ALL_ROWS, ALL_LANES


@inline
def _load_band(memory: Memory, code: Code, op: SurveyTiles, band: int) -> int:
    source, count = op.source, 0
    for column in range(source.columns):
        if code[tile_mark(source, band, column)]:
            tile = v.load_tile(memory, source.address + corner(source, band, column), source.width)
            v.store(memory, op.band + count * TILE, tile)
            code[op.columns + count], count = column, count + 1
    return count


@inline
def _sum_and_split(memory: Memory, code: Code, op: SurveyTiles, band: int, count: int) -> Vec:
    """Do so for the listed tiles. Returns the sum of those that are only background."""
    left_out, has_faint = v.zeros(), False
    for index in range(count):
        column, g = code[op.columns + index], v.load_tile(memory, op.band + index * TILE)
        g = tiles.inside(op.source, band, column, g, 0)
        total, highest, lowest = v.sum_of_rows(g), v.highest_row(g), v.lowest_row(g)
        _add_to(memory, op.column_sums + column * LANES, total)
        v.store(memory, op.row_vectors, v.load_tile(memory, op.row_vectors) + g)
        if not v.true_lanes(v.maximum(highest, 0 - lowest) > op.negligible):
            left_out = left_out + total
            continue
        if v.true_lanes(highest > op.faint_to) | v.true_lanes(lowest < op.faint_from):
            g = _split_off_strong(memory, code, op, band, column, g)
        if op.faint:
            has_faint = True
            _gather_faint(memory, op, band, column, g)
    if has_faint:
        _mark_coarse_rows(code, op, band)
    return left_out


@inline
def _add_to(memory: Memory, at: int, vector: Vec) -> None:
    v.store(memory, at, v.load(memory, at) + vector)


@inline
def _split_off_strong(
    memory: Memory, code: Code, op: SurveyTiles, band: int, column: int, g: Vec
) -> Vec:
    """Store the strong part of a tile, and return the faint part."""
    clipped = v.minimum(v.maximum(g, op.faint_from), op.faint_to)
    faint = tiles.inside(op.source, band, column, clipped, 0)
    tiles.put(memory, code, op.strong, band, column, g - faint)
    return faint


@inline
def _gather_faint(memory: Memory, op: SurveyTiles, band: int, column: int, faint: Vec) -> None:
    at, width = _faint_at(op, band, column), op.faint_width
    if op.faint_from:
        faint = tiles.inside(op.source, band, column, faint - op.faint_from, 0)
    if op.coarse_rows:
        rows = tiles.to_coarse_rows(tiles.load_coarse_rows(memory, at, width), faint)
        v.store(memory, at, rows, width)
    else:
        v.store(memory, at, faint, width)


@inline
def _first_row(op: SurveyTiles, band: int) -> int:
    """The first row of the grid that a band reaches."""
    return band * (tiles.COARSE_ROWS_PER_BAND if op.coarse_rows else TILE_ROWS)


@inline
def _faint_at(op: SurveyTiles, band: int, column: int) -> int:
    return op.faint + _first_row(op, band) * op.faint_width + column * LANES


@inline
def _mark_coarse_rows(code: Code, op: SurveyTiles, band: int) -> None:
    """Note the rows of the grid that a band has reached."""
    first = _first_row(op, band)
    reached = (0b11111 if op.coarse_rows else ALL_ROWS) << first % TILE_ROWS
    code[band_marks(op.coarse, first // TILE_ROWS)] |= reached & ALL_ROWS
    if reached > ALL_ROWS:
        code[band_marks(op.coarse, first // TILE_ROWS + 1)] |= reached >> TILE_ROWS
