"""Works out the output of a field over a plane, one band at a time, for a survey.

Most tiles are far below threshold, and a single row can stand for all of theirs.
"""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import tiles
from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.functions import LOGISTIC, fired
from dftgraph.engines.compiled.kernels.instructions import now
from dftgraph.engines.compiled.kernels.parts import (
    NO_PARTS,
    Parts,
    coarse_rows_of,
    whole_row,
    whole_tile,
)
from dftgraph.engines.compiled.kernels.rows import within
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    WIDE,
    Code,
    Memory,
    Vec,
    inline,
)


class Firing(NamedTuple):
    """How the output of a field over a plane follows from its activation."""

    activation: Parts = NO_PARTS  # without the field's own noise
    tops: int = 0  # a value that it does not exceed in each tile
    function: int = 0
    beta: float = 0.0
    stored_from: float = 0.0  # the tiles that reach this are stored and marked, for other readers
    quiet_below: float = 0.0  # where one row of a tile stands for all, each row in its turn
    product_below: float = 0.0  # where the output of ridges is a product: see `product_row`
    noiseless_below: float = 0.0  # where the output is its mean over the noise
    displaced: float = 0.0  # by how much the output of a site may be off
    full_shift: float = 0.0  # once the noise has its full size, this shift of u gives that mean
    noise: int = 0  # what the field's own noise has added to its activation
    age: int = 0  # the address in `code` of the number of steps for which it has done so
    variance_kept: float = 0.0  # in one step


@inline
def shift_for_noise(code: Code, firing: Firing) -> float:
    return firing.full_shift * (1 - firing.variance_kept ** float(code[firing.age]))


@inline
def fire_tile(
    memory: Memory, code: Code, firing: Firing, band: int, column: int, top: float, shift: float
) -> Vec:
    plane = firing.activation.local
    u = whole_tile(memory, code, firing.activation, band, column)
    if top < np.float32(firing.noiseless_below):
        u = u + shift
    elif firing.noise:
        u = u + v.load_tile(memory, firing.noise + tiles.corner(plane, band, column), plane.width)
    return fired(u, firing.function, firing.beta)


@inline
def fire_quiet_row(
    memory: Memory, code: Code, firing: Firing, band: int, shift: float, out: int
) -> None:
    """The output of the row whose turn it is to stand for all in the band's quiet tiles."""
    plane = firing.activation.local
    row = band * TILE_ROWS + now(code).step % tiles.height(plane, band)
    for site in range(0, plane.sites, WIDE):
        u = whole_row(memory, code, firing.activation, row, site) + shift
        v.store(memory, out + site, fired(u, firing.function, firing.beta))
    last = (plane.columns - 1) * LANES
    v.store(memory, out + last, within(v.load(memory, out + last), plane.sites - last, 0))


@inline
def row_factors(memory: Memory, firing: Firing, band: int, out: int) -> float:
    """Store exp(beta * (level - highest)) for the rows of a band, and return the highest level."""
    levels = v.load(memory, firing.activation.levels + band * TILE_ROWS)
    height = tiles.height(firing.activation.local, band)
    highest = v.highest_lane(within(levels, height, -np.inf))
    g = fired(levels - highest, LOGISTIC, firing.beta)
    v.store(memory, out, within(g / (1 - g), height, 0))
    return highest


@inline
def product_row(
    memory: Memory, firing: Firing, band: int, column: int, level: float, shares: Vec
) -> tuple[Vec, bool]:
    """One row of output for a tile without a local part, and whether it can stand for all.

    A low logistic output is exp(beta u). For a sum of ridges that is one row times a factor for
    each row. Only the part on the coarse grid spoils this, as far as it differs between the rows.
    It enters as its mean, in which the grid's rows have these `shares`.
    """
    parts, site = firing.activation, column * LANES
    if parts.coarse:
        rows = coarse_rows_of(memory, parts, band, column)
        u, spread = v.sum_of_rows(shares * rows), v.highest_row(rows) - v.lowest_row(rows)
    else:
        u, spread = v.load(memory, parts.line + site), v.zeros()
    g = within(fired(u + level, LOGISTIC, firing.beta), parts.local.sites - site, 0)
    return g, not v.true_lanes(g * spread > firing.displaced / firing.beta)
