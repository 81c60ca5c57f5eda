"""Assembles what moves a pattern: to a position, by another pattern, or in time."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from dftgraph.engines.compiled.assembly.layout import Buffer, rounded_up
from dftgraph.engines.compiled.assembly.program import Program, When, assemble
from dftgraph.engines.compiled.kernels import shifts
from dftgraph.engines.compiled.kernels.rows import MultiplyMatrix
from dftgraph.engines.compiled.kernels.vectors import LANES, TILE_ROWS
from dftgraph.nodes import Array
from dftgraph.nodes.dimensions import Dims, shape_of
from dftgraph.plan import operations as ops


@assemble.register
def _bump_at(op: ops.BumpAt, program: Program) -> None:
    (dim,), out, position = op.dims, program.buffer(op).address, program.buffer(op.source).address
    grid = dim.sites, dim.start, dim.spacing, dim.weight
    program.emit(shifts.PlaceBump(out, position, *grid, op.sigma, op.ring, op.normalize))


@assemble.register
def _shifted_by(op: ops.ShiftedBy, program: Program) -> None:
    arena, matrix, dims = program.arena, op.matrix, op.source.dims
    outs = arena.words(program.buffer(op).site_addresses(op.rows))
    sources = np.zeros(0, int)
    if matrix.nnz:
        gained = {dim: step.sites - 1 for dim, step in op.pairs}
        full = [dim.sites + gained.get(dim, 0) for dim in op.columns]
        read = np.transpose(np.unravel_index(matrix.indices, full))
        sources = _convolve(op, read[:, [op.columns.index(dim) for dim in dims]], program)
    entries = arena.words(matrix.indptr), arena.words(sources), arena.floats(matrix.data)
    program.emit(MultiplyMatrix(outs, matrix.shape[0], *entries))


def _convolve(op: ops.ShiftedBy, sites: Array, program: Program) -> Array:
    """Work out the tiles of the convolution that hold these sites, and give each site's address."""
    arena, (source, by) = program.arena, map(program.buffer, op.inputs)
    moved, steps = zip(*op.pairs, strict=True)
    axes, shape = [source.dims.index(dim) for dim in moved], np.array(shape_of(source.dims))
    margin, tile = np.zeros_like(shape), np.ones_like(shape)
    margin[axes] = np.array(shape_of(steps)) - 1
    if len(shape) > 1:
        tile[-2:] = TILE_ROWS, LANES
    else:
        tile[-1] = TILE_ROWS * LANES
    # A margin lies after one row or plane and before the next. Tiles may stick out beyond it.
    padded = shape + margin + tile - 1
    padded[-1] = rounded_up(padded[-1], LANES)
    strides = np.cumprod([1, *padded[:0:-1]])[::-1]
    before = rounded_up(margin @ strides, LANES)
    copy, result = (
        arena.reserve(before + padded.prod()) + before,
        arena.room("shifted", padded.prod()),
    )

    lags = np.indices(shape_of(steps)).reshape(len(steps), -1).T @ strides[axes]
    weights = by.site_addresses(steps).ravel()[:: op.sign][np.argsort(lags)]
    lags = np.sort(lags)
    lowest = sites.min(axis=0)
    corners = np.unique((sites - (sites - lowest) % tile) @ strides)
    firsts = np.searchsorted(lags, corners - (shape - 1) @ strides)
    stops = np.searchsorted(lags, corners + (tile - 1) @ strides, "right")
    rows = np.indices((*shape[:-1], 1)).reshape(len(shape), -1).T @ strides
    instruction = shifts.AddShifted(
        source=source.as_rows(),
        copies=arena.words(copy + rows),
        weights=arena.words(weights),
        lags=arena.words(lags),
        tiles=arena.table(map(shifts.ShiftedTile, result + corners, copy + corners, firsts, stops)),
        tile_count=len(corners),
        per_row=strides[-2] if len(shape) > 1 else LANES,
    )
    program.emit(instruction)
    return result + sites @ strides


class QueueBuffer(Buffer):
    """Arrays one after another, each laid out as a buffer of its own is."""

    length: int

    def view(self, memory: Array, order: Dims) -> Array:
        """With a further first axis, for the place in the queue."""
        first, stride = super().view(memory, order), _extent(self) * memory.itemsize
        return as_strided(first, (self.length, *first.shape), (stride, *first.strides))


def _extent(buffer: Buffer) -> int:
    """The room from its first site to its last."""
    return (buffer.rows - 1) * buffer.width + buffer.sites


def _queue_buffer(program: Program, op: ops.Queue) -> Buffer:
    layout = Buffer(0, op.dims)
    queue = QueueBuffer(program.arena.reserve(op.length * _extent(layout) + layout.size), op.dims)
    queue.length = op.length
    return queue


@assemble.register
def _queue(op: ops.Queue, program: Program) -> None:
    program.buffers[op] = program.once(_queue_buffer, op)


@assemble.register
def _delayed(op: ops.Delayed, program: Program) -> None:
    out, source = program.buffer(op), program.buffer(op.source)
    queue = program.once(_queue_buffer, op.queue).address, op.queue.length, _extent(out)
    program.emit(shifts.PassQueue(out.address, source.address, *queue), When.STEP)
