"""Carries the rows of a plane onto the coarse grid and back. See coarse_grid.py for the weights."""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.coarse_grid import CELL, grid_weights
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.instructions import runs
from dftgraph.engines.compiled.kernels.tiles import Tiles, band_marks
from dftgraph.engines.compiled.kernels.vectors import LANES, TILE_ROWS, WIDE, Code, Memory

# Each site has weights for the four points of the grid around its cell.
_WEIGHTS = grid_weights(CELL).toarray()
_from_points = v.row_mixer(_WEIGHTS)
# How a point weights the sites of each of its four cells, repeated for all the cells of a vector
_weights_by_cell = v.constant(np.tile(_WEIGHTS.T, LANES // CELL))
# From the sites by their place in the cell, to the sites in their order along a row
_along_the_row = v.shuffler(np.arange(WIDE).reshape(CELL, LANES).T.reshape(CELL, LANES))


@v.kernel
def coarsen_along_rows(
    memory: Memory, code: Code, coarse: Tiles, rows: int, width: int, start: int, stop: int
) -> None:
    """Move the marked ones of these rows onto the grid, and leave zeros in their place."""
    for row in range(start, stop):
        out = coarse.address + row * coarse.width
        if not code[band_marks(coarse, row // TILE_ROWS)] >> row % TILE_ROWS & 1:
            for column in range(coarse.columns):
                v.store(memory, out + column * LANES, v.zeros())
            continue
        for column in range(coarse.columns - 1, -1, -1):  # since each reads the cells before it
            at = rows + row * width + column * WIDE
            first = v.sum_of_rows(_weights_by_cell() * v.load_wide(memory, at, -CELL))
            second = v.sum_of_rows(_weights_by_cell() * v.load_wide(memory, at + LANES, -CELL))
            third = v.sum_of_rows(_weights_by_cell() * v.load_wide(memory, at + 2 * LANES, -CELL))
            fourth = v.sum_of_rows(_weights_by_cell() * v.load_wide(memory, at + 3 * LANES, -CELL))
            v.store(memory, out + column * LANES, v.sums_of_fours(first, second, third, fourth))
            v.store(memory, at, v.wide_zeros())


class RefineAlongRows(NamedTuple):
    """From the coarse grid back to rows of full length."""

    out: Tiles
    coarse: Tiles  # in each band, all of its tiles are marked or none
    line: int  # is added to each row


@runs(RefineAlongRows)
def refine_along_rows(memory: Memory, code: Code, op: RefineAlongRows) -> None:
    for row in range(op.out.rows):
        out, start = op.out.address + row * op.out.width, op.coarse.address + row * op.coarse.width
        marked = code[band_marks(op.coarse, row // TILE_ROWS)]
        for site in range(0, op.out.sites, WIDE):
            sites = v.load_wide(memory, op.line + site)
            if marked:
                points = v.load_wide(memory, start + site // CELL, 1)  # the four around each cell
                sites = sites + _along_the_row(_from_points(v.wide_zeros(), points))
            v.store(memory, out + site, sites)
