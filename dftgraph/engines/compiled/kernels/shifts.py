"""Instructions that move a pattern: to a position, by another pattern, or in time."""

import math
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.functions import NEGLIGIBLE
from dftgraph.engines.compiled.kernels.instructions import now, runs
from dftgraph.engines.compiled.kernels.rows import Rows
from dftgraph.engines.compiled.kernels.vectors import Code, Memory, inline


class PlaceBump(NamedTuple):
    """As `dftgraph.nodes.bump_at`. In float64, even a far tail can be normalised."""

    out: int
    position: int
    sites: int
    start: float
    spacing: float
    weight: float
    sigma: float
    ring: int
    normalize: int


@runs(PlaceBump)
def place_bump(memory: Memory, code: Code, op: PlaceBump) -> None:
    position, nearest, total = memory[op.position], 0, 0.0
    if not op.sigma:
        for site in range(op.sites):
            if _distance(op, site, position) < _distance(op, nearest, position):
                nearest = site
    if op.normalize:
        for site in range(op.sites):
            total += op.weight * _height(op, site, position, nearest)
    for site in range(op.sites):
        value = _height(op, site, position, nearest) / (total if total > 0 else 1.0)
        memory[op.out + site] = value if value >= NEGLIGIBLE else 0.0  # also without a position


@inline
def _distance(op: PlaceBump, site: int, position: float) -> float:
    distance, length = abs(op.start + op.spacing * site - position), op.sites * op.spacing
    if not op.ring:
        return distance
    distance -= length * np.floor(distance / length)
    return min(distance, length - distance)


@inline
def _height(op: PlaceBump, site: int, position: float, nearest: int) -> float:
    distance = _distance(op, site, position)
    if op.sigma:
        return math.exp(-0.5 * (distance / op.sigma) ** 2)
    return 1.0 if site == nearest and distance <= op.spacing / 2 else 0.0


class AddShifted(NamedTuple):
    """out = the sum of shifted copies of a source, each times its weight.

    The source is copied between margins of zeros first. The result has the same layout as that
    copy, so a shift is the same difference of addresses for all sites.
    """

    source: Rows
    copies: int  # a table with the address of each row's copy
    weights: int  # a table with the address of each weight
    lags: int  # a table of how far before a site of the result each shift reads
    tiles: int  # a table of the parts of the result
    tile_count: int  # how many of those
    per_row: int  # from one vector of a tile to the next


class ShiftedTile(NamedTuple):
    out: int
    source: int  # where it reads without a shift
    first: int  # the shifts from this one up to `stop` reach more than margins
    stop: int


@runs(AddShifted)
def add_shifted(memory: Memory, code: Code, op: AddShifted) -> None:
    for row in range(op.source.rows):
        _copy(
            memory,
            code[op.copies + row],
            op.source.address + row * op.source.width,
            op.source.sites,
        )
    for index in range(op.tile_count):
        tile, total = v.fetch(ShiftedTile, code, op.tiles, index), v.tile_zeros()
        for shift in range(tile.first, tile.stop):
            values = v.load_tile(memory, tile.source - code[op.lags + shift], op.per_row)
            total = total + memory[code[op.weights + shift]] * values
        v.store(memory, tile.out, total, op.per_row)


class PassQueue(NamedTuple):
    """As `dftgraph.nodes.delayed`."""

    out: int
    source: int
    queue: int
    length: int
    size: int  # of each array in it


@runs(PassQueue)
def pass_queue(memory: Memory, code: Code, op: PassQueue) -> None:
    clock = now(code).clock
    _copy(memory, op.queue + clock % op.length * op.size, op.source, op.size)
    _copy(memory, op.out, op.queue + (clock + 1) % op.length * op.size, op.size)


@inline
def _copy(memory: Memory, out: int, source: int, size: int) -> None:
    for at in range(size):
        memory[out + at] = memory[source + at]
