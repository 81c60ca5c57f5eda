"""Turns a program's operations into instructions for the machine."""

from functools import singledispatchmethod

import numpy as np

from dftgraph.engines.compiled.filters import lay_out_row_noise, shifted_rows, taps_along
from dftgraph.engines.compiled.layout import rounded_up
from dftgraph.engines.compiled.machine import Kind
from dftgraph.engines.compiled.plane_assembler import PlaneAssembler
from dftgraph.engines.compiled.vectors import LANES, WIDE
from dftgraph.nodes.dimensions import align, names_of
from dftgraph.plan import operations as ops
from dftgraph.plan.lowering import Program


class Assembler(PlaneAssembler):
    def __init__(self, program: Program, seed: int, participant: int) -> None:
        super().__init__(program, seed, participant)
        for value in program.held.values():
            self.buffer(value)
        last_reader = {value: op for op in program.operations for value in op.inputs}
        borrowed = set()
        for op in program.operations:
            if isinstance(op, ops.Postponed):
                self.borrow_zeros(op)
            elif op.steady or op.target or self.may_rest(op):
                self.buffers[op] = self.buffer(op.target or op)
            elif not isinstance(op, ops.Surveyed | ops.Summed):  # these are small, and may overlap
                self.buffers[op] = self.arena.borrow(op.dims)
                borrowed.add(op)
            self.assemble(op)
            for value in dict.fromkeys(op.inputs):
                if value in borrowed and last_reader[value] is op:
                    self.arena.give_back(self.buffers[value])

    def may_rest(self, op: ops.Value) -> bool:
        """Whether it is an output that keeps its tiles at rest from one step to the next."""
        return isinstance(op, ops.Fired) and op.source in self.program.sleeps

    @singledispatchmethod
    def assemble(self, op: ops.Value) -> None:
        assert isinstance(op, ops.Returned)  # its call has written it

    @assemble.register
    def _mix(self, op: ops.Mix) -> None:
        if not isinstance(op, ops.Postponed):
            self.emit_sum(op, *self.addressed(op.terms, self.buffer(op)))
        for patch in op.patches:
            self.patch(op, patch)

    @assemble.register
    def _relaxed(self, op: ops.Relaxed) -> None:
        out = self.buffer(op)
        if not op.into:
            self.emit_sum(op, [], [])
        if len(op.dims) == 2:
            self.relax_plane(op)
            return
        nothing = 0.0, np.full(out.rows, self.arena.scratch("zeros", out.width))
        vectors, scalars = self.addressed(op.terms, out)
        noise, drawn = 0, nothing
        if op.noise:
            noise, line = lay_out_row_noise(self.arena, out, self.key(op.noise), op.noise.filters)
            drawn = op.noise.gain, np.full(out.rows, line)
        vectors += [nothing] * (op.MOST_TERMS - len(vectors))
        terms = [(op.leak, out.addresses_for(out)), *vectors, drawn, *scalars]
        table = self.arena.integers(np.stack([addresses for _, addresses in terms], 1))
        gains = self.arena.floats([*(gain for gain, _ in terms), op.rate])
        self.emit(op, Kind.RELAX, table, out.rows, out.sites, len(scalars), gains, noise)

    @assemble.register
    def _settled(self, op: ops.Settled) -> None:
        self.emit(op, *self.settling(op.source, self.buffer(op)))

    @assemble.register
    def _fired(self, op: ops.Fired) -> None:
        if self.may_rest(op):
            self.fire_plane(op)
            return
        out, source = self.buffer(op), self.buffer(op.source)
        beta = self.arena.floats([op.beta]) if op.function == "logistic" else 0
        last = self.instructions[-1] if self.instructions else None
        fused = bool(beta and last and last.operation is op.source and last.words[0] == Kind.RELAX)
        if last and fused:
            last.words[-2:] = out.address - source.address, beta
        self.emit(
            op,
            Kind.FIRE,
            out.address,
            source.address,
            out.rows,
            out.sites,
            out.width,
            beta,
            in_step=not fused,
        )

    @assemble.register
    def _filtered(self, op: ops.Filtered) -> None:
        out, source = self.buffer(op), self.buffer(op.source)
        if len(out.dims) == 1:
            weights, ring = taps_along(out.dims[0], [op.filter])
            margin = rounded_up(len(weights) // 2, WIDE)
            line = self.arena.scratch("line", out.width + 2 * margin + LANES) + margin
            taps = self.arena.floats(weights[::-1]), len(weights) // 2, ring
            self.emit(op, Kind.FILTER_ROW, out.address, source.address, line, out.sites, *taps)
        else:
            axis = names_of(out.dims).index(op.filter.dim)
            weights, ring = taps_along(out.dims[axis], [op.filter])
            rows, nothing = source.row_addresses(), self.arena.scratch("zeros", out.width)
            lags = enumerate(weights, -(len(weights) // 2))
            self.emit_sum(
                op, [(tap, shifted_rows(rows, axis, lag, ring, nothing)) for lag, tap in lags], []
            )

    @assemble.register
    def _surveyed(self, op: ops.Surveyed) -> None:
        self.survey(op)

    @assemble.register
    def _summed(self, op: ops.Summed) -> None:
        source = self.buffer(op.source)
        if op.source in self.sums:
            self.buffers[op] = next(sums for sums in self.sums[op.source] if sums.dims == op.dims)
        elif not op.dims:
            self.emit(op, Kind.SUM_ROW, self.buffer(op).address, source.address, source.sites)
        else:
            dropped = tuple(dim for dim in source.dims if dim not in op.dims)
            rows = align(source.row_addresses(), source.dims[:-1], dropped + op.dims[:-1])
            self.emit_sum(op, [(1.0, each) for each in rows.reshape(-1, self.buffer(op).rows)], [])

    @assemble.register
    def _multiplied(self, op: ops.Multiplied) -> None:
        out = self.buffer(op)
        factors = sorted(map(self.buffer, op.factors), key=lambda each: not each.fills_rows_of(out))
        table = self.arena.integers(
            np.stack([each.addresses_for(out) for each in (out, *factors)], 1)
        )
        self.emit(op, Kind.MULTIPLY, table, out.rows, out.sites, 1 + factors[1].fills_rows_of(out))

    @assemble.register
    def _mapped(self, op: ops.Mapped) -> None:
        arena, matrix = self.arena, op.matrix
        outs = arena.integers(self.buffer(op).site_addresses(op.rows))
        sources = self.buffer(op.source).site_addresses(op.columns).ravel()[matrix.indices]
        entries = arena.integers(matrix.indptr), arena.integers(sources), arena.floats(matrix.data)
        self.emit(op, Kind.SPARSE_MAP, outs, matrix.shape[0], *entries)

    @assemble.register
    def _traced(self, op: ops.Traced) -> None:
        out, source, node = self.buffer(op), self.buffer(op.source), op.node
        constants = self.arena.floats(
            [node.threshold, op.dt / node.tau_build, op.dt / node.tau_decay]
        )
        if len(op.dims) == 2 and self.program.rests.get(op.source, 0) <= node.threshold:
            self.trace_plane(op, constants)
            return
        self.emit(
            op, Kind.TRACE, out.address, source.address, out.rows, out.sites, out.width, constants
        )

    @assemble.register
    def _detected(self, op: ops.Detected) -> None:
        sites = self.buffer(op.source).site_addresses(op.order)
        constants = self.arena.floats([op.threshold, op.ms_per_step])
        positions = 0 if op.positions is None else self.arena.floats(op.positions)
        arguments = self.arena.integers(sites), sites.size, constants, positions
        self.emit(op, Kind.DETECT, self.buffer(op).address, *arguments)

    @assemble.register
    def _called(self, op: ops.Called) -> None:
        for value in op.inputs:
            self.buffer(value)
        self.emit(op, Kind.CALL)
