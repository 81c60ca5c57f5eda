"""Assembles the operations that go row by row."""

import numpy as np

from dftgraph.engines.compiled.assembly import planes
from dftgraph.engines.compiled.assembly.layout import Buffer, rounded_up
from dftgraph.engines.compiled.assembly.program import Program, assemble, gain_of
from dftgraph.engines.compiled.coarse_grid import exact_matrix, taps_along
from dftgraph.engines.compiled.kernels import rows
from dftgraph.engines.compiled.kernels.functions import OUTPUT_FUNCTIONS
from dftgraph.engines.compiled.kernels.instructions import CallPython
from dftgraph.engines.compiled.kernels.vectors import LANES, WIDE
from dftgraph.engines.compiled.preparation import FieldOutput, Survey
from dftgraph.nodes.dimensions import align, names_of
from dftgraph.plan import operations as ops
from dftgraph.plan.symbols import POINTWISE


@assemble.register
def _sum(op: ops.Sum, program: Program) -> None:
    if len(op.dims) == 2:
        planes.add_tiles(op, program)
    elif op.terms and op.terms[0].filters:
        _convolve_along_one_dimension(op.terms[0], program.buffer(op), program)
    else:
        terms = [(gain_of(term), program.buffer(term.source)) for term in op.terms]
        program.add_rows(program.buffer(op), terms, op.leak if isinstance(op, ops.Update) else 1)


def _convolve_along_one_dimension(term: ops.Term, out: Buffer, program: Program) -> None:
    source, axis = program.buffer(term.source), names_of(out.dims).index(term.filters[0].dim)
    if len(out.dims) == 1:
        _convolve_row(term, source, out, program)
    elif axis == len(out.dims) - 1:
        planes.convolve_along_rows(term, source, out, program)
    else:
        _convolve_leading(term, axis, source, out, program)


def _convolve_row(term: ops.Term, source: Buffer, out: Buffer, program: Program) -> None:
    arena, (taps, ring) = program.arena, taps_along(out.dims[0], term.filters)
    radius = len(taps) // 2
    margin = rounded_up(radius + LANES, WIDE)
    line = arena.room("line", out.width + 2 * margin) + margin
    kernel = arena.floats(taps[::-1]), radius, ring
    program.emit(rows.ConvolveRow(out.as_rows(), source.address, gain_of(term), *kernel, line))


def _convolve_leading(
    term: ops.Term, axis: int, source: Buffer, out: Buffer, program: Program
) -> None:
    arena, dim, blocks = program.arena, out.dims[axis], []
    matrix = exact_matrix(dim, term.filters)
    stride = Buffer(0, out.dims[axis + 1 :]).rows * out.width
    # The kernel takes several sites and two vectors at a time. To fill up, the last is repeated.
    sites = np.minimum(np.arange(rounded_up(dim.sites, rows.BLOCK_OUTPUTS)), dim.sites - 1)
    for outputs in sites.reshape(-1, rows.BLOCK_OUTPUTS):
        weights = matrix[outputs].toarray().T
        inputs = np.flatnonzero(weights.any(axis=1))
        distances = arena.words(outputs * stride), arena.words(inputs * stride)
        blocks.append(rows.OutputBlock(*distances, len(inputs), arena.floats(weights[inputs])))
    first_rows = Buffer(0, out.dims).row_addresses().take(0, axis)
    starts = np.add.outer(first_rows, np.arange(0, out.sites, LANES)).ravel()
    starts = np.pad(starts, (0, len(starts) % 2), "edge")
    tables = arena.words(starts), len(starts), arena.table(blocks), len(blocks)
    program.emit(rows.ConvolveLeading(out.address, source.address, gain_of(term), *tables))


@assemble.register
def _reduce(op: ops.Reduce, program: Program) -> None:
    out, words = program.buffer(op), program.arena.words
    if isinstance(op.source, Survey):
        program.add_rows(out, [(1.0, program.once(planes.survey_results, op.source).sums[op.dims])])
        return
    source = program.buffer(op.source)
    if source.dims[-1] not in op.dims:
        program.emit(rows.SumAlongRows(words(out.site_addresses(op.dims)), source.as_rows()))
    else:
        dropped = tuple(dim for dim in source.dims if dim not in op.dims)
        slices = align(source.row_addresses(), source.dims[:-1], dropped + op.dims[:-1])
        program.add_rows(out, [rows.Operand(1.0, words(each), True) for each in slices])


@assemble.register
def _fire(op: ops.Fire, program: Program) -> None:
    function, source = OUTPUT_FUNCTIONS.index(op.function), program.buffer(op.source).address
    program.emit(rows.FireRows(program.buffer(op).as_rows(), source, function, op.beta))


@assemble.register
def _output(op: FieldOutput, program: Program) -> None:
    program.add_rows(program.buffer(op), [(1.0, program.buffer(op.source))])


@assemble.register
def _pointwise(op: ops.Pointwise, program: Program) -> None:
    out, function = program.buffer(op), POINTWISE.index(op.function)
    operands = [program.operand(1.0, program.buffer(source), out) for source in op.inputs]
    program.emit(rows.ApplyFunction(out.as_rows(), function, *(operands * 3)[:3]))


@assemble.register
def _transform(op: ops.Transform, program: Program) -> None:
    arena, matrix = program.arena, op.matrix
    outs = arena.words(program.buffer(op).site_addresses(op.rows))
    sources = program.buffer(op.source).site_addresses(op.columns).ravel()[matrix.indices]
    entries = arena.words(matrix.indptr), arena.words(sources), arena.floats(matrix.data)
    program.emit(rows.MultiplyMatrix(outs, matrix.shape[0], *entries))


@assemble.register
def _at_peak(op: ops.AtPeak, program: Program) -> None:
    out, source = program.buffer(op), program.buffer(op.source)
    values, ranks = (
        program.arena.buffer(source.dims, align(each, op.order, source.dims)).address
        for each in (op.values, np.arange(op.values.size).reshape(op.values.shape))
    )
    program.emit(rows.FindPeak(out.address, source.as_rows(), op.threshold, values, ranks))


@assemble.register
def _time(op: ops.Time, program: Program) -> None:
    offsets = op.quantity == "time", op.quantity == "time_ms"
    program.emit(rows.ReadClock(program.buffer(op).address, op.per_step, *offsets))


@assemble.register
def _call(op: ops.Call, program: Program) -> None:
    program.buffer(op)
    program.emit(CallPython(len(program.calls)))
    program.calls.append(op)


@assemble.register
def _recorded(op: ops.Recorded, program: Program) -> None:
    program.add_rows(program.buffer(op), [(1.0, program.once(pending_record, op.source))])


def pending_record(program: Program, call: ops.Operation) -> Buffer:
    """Where a call leaves its node's recorded part, until all have read the old one."""
    return program.arena.buffer(call.dims)
