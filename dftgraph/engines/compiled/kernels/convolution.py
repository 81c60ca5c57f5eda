"""Instructions that multiply a plane by a banded matrix, at a cost in proportion to its marks.

A convolution is one such product along the rows and one across them, on the coarse grid too.
Whatever lies in an unmarked tile counts as zero.
"""

from typing import NamedTuple

from dftgraph.engines.compiled.kernels import vectors as v
from dftgraph.engines.compiled.kernels.instructions import runs
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES, Tiles, band_marks, corner, tile_mark
from dftgraph.engines.compiled.kernels.vectors import (
    LANES,
    TILE_ROWS,
    Code,
    Memory,
    Vec,
    fetch,
    inline,
)


class WeightBlock(NamedTuple):
    """The weights with which the inputs from `start` to `stop` reach one tile's rows or lanes."""

    target: int  # the band or column of tiles
    reached: int  # a bit for each of its rows or lanes that exists
    start: int
    stop: int
    weights: int  # where those of input 0 would be


class BandedMatrix(NamedTuple):
    blocks: int  # a table, by their start
    firsts: int  # for each band or column of inputs, the first block that reads it
    lasts: int  # and the one after the last


class MultiplyAlong(NamedTuple):
    """out += gain * source @ matrix.T"""

    out: Tiles
    source: Tiles
    gain: float
    matrix: BandedMatrix


@runs(MultiplyAlong)
def multiply_along(memory: Memory, code: Code, op: MultiplyAlong) -> None:
    source, matrix = op.source, op.matrix
    for band in range(source.bands):
        rows, marks, column = code[band_marks(source, band)], tile_mark(source, band, 0), 0
        while rows and column < source.columns:
            first, column = column, _end_of_run(code, marks, column, source.columns) + 1
            last = column - 2
            if last < first:
                continue
            start = first * LANES + v.first_bit(code[marks + first])
            stop = last * LANES + v.last_bit(code[marks + last]) + 1
            for index in range(code[matrix.firsts + first], code[matrix.lasts + last]):
                block, tile = fetch(WeightBlock, code, matrix.blocks, index), v.tile_zeros()
                low, high = max(start, block.start), min(stop, block.stop)
                if low < high:
                    at = source.address + corner(source, band, 0)
                    for site in range(low, high):
                        weights = v.load(memory, block.weights + site * LANES)
                        tile = tile + v.load_column(memory, at + site, source.width) * weights
                    tile = _so_far(memory, code, op.out, band, block.target) + op.gain * tile
                    _keep(memory, code, op.out, band, block.target, tile, rows)


class MultiplyAcross(NamedTuple):
    """out += matrix @ source, and the source is left without marks for its next use."""

    out: Tiles
    source: Tiles
    matrix: BandedMatrix


@runs(MultiplyAcross)
def multiply_across(memory: Memory, code: Code, op: MultiplyAcross) -> None:
    """It goes by rectangles of marked tiles, since equal loops in a row run fastest."""
    source = op.source
    for top in range(source.bands):
        marks, left = tile_mark(source, top, 0), 0
        while code[band_marks(source, top)] and left < source.columns:
            right = _end_of_run(code, marks, left, source.columns)
            if left < right:
                bottom = top
                while bottom < source.bands and _take(code, source, bottom, left, right):
                    bottom += 1
                _multiply_rectangle(memory, code, op, top, bottom, left, right)
            left = right + 1
        code[band_marks(source, top)] = 0


@inline
def _take(code: Code, plane: Tiles, band: int, left: int, right: int) -> bool:
    """Whether all these tiles of a band have marks. If so, they lose them."""
    marks = tile_mark(plane, band, 0)
    if _end_of_run(code, marks, left, right) < right:
        return False
    for column in range(left, right):
        code[marks + column] = 0
    return True


@inline
def _multiply_rectangle(
    memory: Memory, code: Code, op: MultiplyAcross, top: int, bottom: int, left: int, right: int
) -> None:
    source, matrix = op.source, op.matrix
    start = top * TILE_ROWS + v.first_bit(code[band_marks(source, top)])
    stop = (bottom - 1) * TILE_ROWS + v.last_bit(code[band_marks(source, bottom - 1)]) + 1
    for index in range(code[matrix.firsts + top], code[matrix.lasts + bottom - 1]):
        block = fetch(WeightBlock, code, matrix.blocks, index)
        low, high = max(start, block.start), min(stop, block.stop)
        for column in range(left, right if low < high else left):
            tile = _so_far(memory, code, op.out, block.target, column)
            for row in range(low, high):
                weights = v.load_column(memory, block.weights + row * TILE_ROWS, 1)
                at = source.address + row * source.width + column * LANES
                tile = tile + weights * v.load(memory, at)
            _keep(memory, code, op.out, block.target, column, tile, block.reached)


@inline
def _so_far(memory: Memory, code: Code, out: Tiles, band: int, column: int) -> Vec:
    if code[tile_mark(out, band, column)]:
        return v.load_tile(memory, out.address + corner(out, band, column), out.width)
    return v.tile_zeros()


@inline
def _end_of_run(code: Code, marks: int, place: int, count: int) -> int:
    """The first place from this one on whose tile has no mark."""
    while place < count and code[marks + place]:
        place += 1
    return place


@inline
def _keep(
    memory: Memory, code: Code, out: Tiles, band: int, column: int, tile: Vec, rows: int
) -> None:
    v.store(memory, out.address + corner(out, band, column), tile, out.width)
    code[tile_mark(out, band, column)] = ALL_LANES
    code[band_marks(out, band)] |= rows
