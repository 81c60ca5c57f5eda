"""Planes as tiles.

A plane is an array of two dimensions. A tile is TILE_ROWS of its rows by LANES sites, and a band is
a row of tiles. Most tiles of most planes hold nothing of interest, and marks say which ones do.
"""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.coarse_grid import CELL, grid_weights
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.instructions import runs
from dftgraph.engines.compiled.kernels.rows import within
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    inline,
)

ALL_LANES, ALL_ROWS = (1 << LANES) - 1, (1 << TILE_ROWS) - 1

# Between a band and the five rows of the coarse grid that touch it
COARSE_ROWS_PER_BAND = TILE_ROWS // CELL
_WEIGHTS = grid_weights(TILE_ROWS).toarray()
load_coarse_rows = v.loader(_WEIGHTS.shape[1])
coarse_zeros = v.constant(np.zeros((_WEIGHTS.shape[1], LANES)))
to_coarse_rows, from_coarse_rows = v.row_mixer(_WEIGHTS.T), v.row_mixer(_WEIGHTS)


class Tiles(NamedTuple):
    """A plane, and marks on the tiles that matter.

    The marks have a word for each band, with a bit for each row that matters. After it comes a word
    for each tile of the band, with a bit for each lane that does.
    """

    address: int
    rows: int
    sites: int
    width: int
    bands: int
    columns: int
    marks: int


NO_TILES = Tiles(*[0] * 7)


@inline
def band_marks(plane: Tiles, band: int) -> int:
    return plane.marks + band * (plane.columns + 1)


@inline
def tile_mark(plane: Tiles, band: int, column: int) -> int:
    return band_marks(plane, band) + 1 + column


@inline
def corner(plane: Tiles, band: int, column: int) -> int:
    """How far a tile's first site is from the plane's."""
    return band * TILE_ROWS * plane.width + column * LANES


@inline
def height(plane: Tiles, band: int) -> int:
    return min(TILE_ROWS, plane.rows - band * TILE_ROWS)


@inline
def inside(plane: Tiles, band: int, column: int, tile: Vec, beyond: float) -> Vec:
    """The tile, with `beyond` wherever it sticks out of the plane."""
    if column == plane.columns - 1:
        tile = within(tile, plane.sites - column * LANES, beyond)
    if band == plane.bands - 1:
        tile = v.where(v.row_numbers() < plane.rows - band * TILE_ROWS, tile, beyond)
    return tile


@inline
def unmark(code: Code, plane: Tiles) -> None:
    for word in range(plane.marks, band_marks(plane, plane.bands)):
        code[word] = 0


@inline
def put(memory: Memory, code: Code, plane: Tiles, band: int, column: int, tile: Vec) -> None:
    """Store a tile, and mark the rows and lanes in which it is not zero."""
    v.store(memory, plane.address + corner(plane, band, column), tile, plane.width)
    present = v.absolute(tile) > 0
    code[tile_mark(plane, band, column)] = v.true_lanes(present)
    code[band_marks(plane, band)] |= v.true_rows(present)


@inline
def next_reaching(memory: Memory, tops: int, tile: int, stop: int, level: float) -> int:
    """The first tile from this one on whose top is not below `level`, or else `stop`."""
    while tile < stop:
        reaching = ALL_LANES - v.true_lanes(v.load(memory, tops + tile) < level)
        if reaching:
            return min(tile + v.first_bit(reaching), stop)
        tile += LANES
    return stop


class Unmark(NamedTuple):
    plane: Tiles


@runs(Unmark)
def unmark_tiles(memory: Memory, code: Code, op: Unmark) -> None:
    unmark(code, op.plane)
