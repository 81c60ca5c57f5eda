"""Turns a program's operations into instructions for the machine."""

from collections.abc import Sequence
from functools import singledispatchmethod
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.filters import lay_out_noise, shifted_rows, taps_along
from dftgraph.engines.compiled.layout import Arena, Buffer, rounded_up
from dftgraph.engines.compiled.machine import INSTRUCTION_SIZE, Kind
from dftgraph.engines.compiled.relaxation import INPUTS
from dftgraph.engines.compiled.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import align, names_of
from dftgraph.plan import operations as ops
from dftgraph.plan.lowering import Program

Addressed = list[tuple[float, Array]]  # terms of a sum: a gain, and an address for each row


class Instruction(NamedTuple):
    operation: ops.Value
    words: list[int]
    in_step: bool = True  # or else another instruction does its work, except after a restore


class Assembler:
    def __init__(self, program: Program, seed: int, participant: int) -> None:
        self.seed, self.participant = seed, participant
        self.arena = Arena()
        self.buffers: dict[ops.Value, Buffer] = {}
        self.surveys: dict[ops.Value, tuple[Buffer, Buffer]] = {}  # sums of rows, and of columns
        self.instructions: list[Instruction] = []

        for value in program.held.values():
            self.buffer(value)
        last_reader = {value: op for op in program.operations for value in op.inputs}
        borrowed = set()
        for op in program.operations:
            if op.steady or op.target:
                self.buffers[op] = self.buffer(op.target or op)
            elif not isinstance(op, ops.Surveyed | ops.Summed):  # these are small, and may overlap
                self.buffers[op] = self.arena.borrow(op.dims)
                borrowed.add(op)
            self.assemble(op)
            for value in dict.fromkeys(op.inputs):
                if value in borrowed and last_reader[value] is op:
                    self.arena.give_back(self.buffers[value])

    def buffer(self, value: ops.Value) -> Buffer:
        """The buffer of a value, which is a lasting one if the value has none yet."""
        if value not in self.buffers:
            array = value.array if isinstance(value, ops.Constant) else None
            self.buffers[value] = self.arena.buffer(value.dims, array)
        return self.buffers[value]

    def emit(self, op: ops.Value, *words: int, in_step: bool = True) -> None:
        padding = [0] * (INSTRUCTION_SIZE - len(words))
        self.instructions.append(Instruction(op, [*words, *padding], in_step))

    def addressed(self, terms: Sequence[ops.Term], out: Buffer) -> tuple[Addressed, Addressed]:
        """The terms that give a vector for each row of `out`, and those that give a scalar."""
        vectors: Addressed = []
        scalars: Addressed = []
        for gain, value, _ in terms:
            source = self.buffer(value)
            (vectors if source.fills_rows_of(out) else scalars).append(
                (gain, source.addresses_for(out))
            )
        return vectors, scalars

    def emit_sum(self, op: ops.Value, vectors: Addressed, scalars: Addressed) -> None:
        out, terms = self.buffer(op), vectors + scalars
        table = np.stack([out.addresses_for(out), *(rows.ravel() for _, rows in terms)], 1)
        gains = self.arena.floats([gain for gain, _ in terms])
        self.emit(
            op,
            Kind.MIX,
            self.arena.integers(table),
            out.rows,
            out.sites,
            len(vectors),
            len(scalars),
            gains,
        )

    @singledispatchmethod
    def assemble(self, op: ops.Value) -> None:
        assert isinstance(op, ops.Returned)  # its call has written it

    @assemble.register
    def _mix(self, op: ops.Mix) -> None:
        self.emit_sum(op, *self.addressed(op.terms, self.buffer(op)))
        for patch in op.patches:
            self.patch(op, patch)

    def patch(self, op: ops.Mix, patch: ops.Patch) -> None:
        def padded(dim: Dimension, gain: float) -> int:
            taps, ring = taps_along(dim, patch.filters)
            centre = arena.floats(np.pad(gain * taps, LANES)) + LANES + len(taps) // 2
            return arena.integers([centre, len(taps) // 2, ring])

        arena, out, rows = self.arena, self.buffer(op), op.dims[-2].sites
        halfway = arena.scratch("halfway", rounded_up(rows, TILE_ROWS) * out.width)
        filled = arena.integers(
            [0] * (rounded_up(rows, TILE_ROWS) // TILE_ROWS * out.width // LANES)
        )
        levels = arena.floats([patch.rest, patch.cut])
        plane = arena.integers([rows, out.sites, out.width, halfway, filled, levels])
        arena.slack = max(arena.slack, TILE_ROWS * out.width)
        sources = self.buffer(patch.survey.source).address, self.buffer(patch.survey).address
        filters = padded(op.dims[-1], 1), padded(op.dims[-2], patch.gain)
        self.emit(op, Kind.CONVOLVE, out.address, *sources, out.rows // rows, plane, *filters)

    @assemble.register
    def _relaxed(self, op: ops.Relaxed) -> None:
        out = self.buffer(op)
        if not op.into:
            self.emit_sum(op, [], [])
        nothing = 0.0, np.full(out.rows, self.arena.scratch("zeros", out.width))
        vectors, scalars = self.addressed(op.terms, out)
        noise, first_row, drawn = 0, 0, nothing
        if op.noise:
            assert isinstance(op.noise.value, ops.White)
            key = op.noise.value.task.stream(self.seed, self.participant)
            noise, first_row, rows = lay_out_noise(self.arena, out, key, op.noise.filters)
            drawn = op.noise.gain, rows
        vectors += [nothing] * (INPUTS - 1 - len(vectors))
        terms = [(op.leak, out.addresses_for(out)), *vectors, drawn, *scalars]
        table = np.roll(np.stack([addresses for _, addresses in terms], 1), -first_row, 0)
        gains = self.arena.floats([*(gain for gain, _ in terms), op.rate])
        self.emit(
            op,
            Kind.RELAX,
            self.arena.integers(table),
            out.rows,
            out.sites,
            len(scalars),
            gains,
            noise,
        )

    @assemble.register
    def _fired(self, op: ops.Fired) -> None:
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
        arena, source, rows = self.arena, self.buffer(op.source), op.dims[-2].sites
        bands = op.dims[-2].model_copy(update={"sites": rounded_up(rows, TILE_ROWS) // TILE_ROWS})
        self.buffers[op] = furthest = arena.buffer((*op.dims[:-2], bands, op.dims[-1]))
        row_sums, column_sums = (
            arena.buffer(op.dims[:-1]),
            arena.buffer(op.dims[:-2] + op.dims[-1:]),
        )
        self.surveys[op] = row_sums, column_sums
        outs = (
            arena.integers(row_sums.site_addresses(row_sums.dims)),
            column_sums.address,
            furthest.address,
        )
        results = arena.integers([rows, source.sites, source.width, arena.floats([op.rest]), *outs])
        self.emit(op, Kind.SURVEY, source.address, source.rows // rows, results)

    @assemble.register
    def _summed(self, op: ops.Summed) -> None:
        source = self.buffer(op.source)
        if op.source in self.surveys:
            self.buffers[op] = next(
                sums for sums in self.surveys[op.source] if sums.dims == op.dims
            )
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
