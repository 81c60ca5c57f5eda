"""Turns a program's operations into instructions for the machine."""

from collections.abc import Sequence
from functools import singledispatchmethod
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.functions import GENERATOR_SIZE
from dftgraph.engines.compiled.layout import Arena, Buffer, rounded_up
from dftgraph.engines.compiled.machine import INSTRUCTION_SIZE, Kind
from dftgraph.engines.compiled.vectors import LANES, TILE_ROWS, WIDE
from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import align, names_of
from dftgraph.nodes.kernels import Filter
from dftgraph.plan import operations as ops
from dftgraph.plan.lowering import Program

Addressed = list[tuple[float, Array]]  # terms of a sum: a gain, and an address for each row


class Instruction(NamedTuple):
    operation: ops.Value
    words: tuple[int, ...]


def taps_along(dim: Dimension, filters: Sequence[Filter]) -> tuple[Array, bool]:
    """The taps that act along `dim`, no wider than the dimension needs, and whether they wrap."""
    _, taps, ring = next((f for f in filters if f.dim == dim.name), Filter("", (1.0,), False))
    lags, weights = np.arange(len(taps)) - len(taps) // 2, np.array(taps)
    if ring:
        lags = (lags + (dim.sites - 1) // 2) % dim.sites - (dim.sites - 1) // 2
    # Taps below the precision of float32 only cost time.
    kept = (np.abs(lags) < dim.sites) & (np.abs(weights) > 1e-9 * np.abs(weights).max())
    radius = np.abs(lags[kept]).max(initial=0)
    return np.bincount(lags[kept] + radius, weights[kept], 2 * radius + 1), ring


class Assembler:
    def __init__(self, program: Program, seed: int, participant: int) -> None:
        self.seed, self.participant = seed, participant
        self.arena = Arena()
        self.tables: list[Array] = [np.zeros(INSTRUCTION_SIZE, np.int64)]  # 0 stands for "none"
        self.code_size = INSTRUCTION_SIZE
        self.buffers: dict[ops.Value, Buffer] = {}
        self.instructions: list[Instruction] = []
        self._borrowed: list[tuple[int, int]] = []

        last_reader = {value: op for op in program.operations for value in op.inputs}
        passing = {op for op in program.operations if not (op.steady or op.target)}
        for value in program.held.values():
            self.buffer(value)
        for op in program.operations:
            if op in passing:
                self.buffers[op] = Buffer(self.arena.borrow(Buffer(0, op.dims).size), op.dims)
            else:
                self.buffers[op] = self.buffer(op.target or op)
            self.assemble(op, self.buffers[op])
            done = [v for v in dict.fromkeys(op.inputs) if v in passing and last_reader[v] is op]
            self._borrowed += [(self.buffers[v].address, self.buffers[v].size) for v in done]
            while self._borrowed:
                self.arena.give_back(*self._borrowed.pop())

    def buffer(self, value: ops.Value) -> Buffer:
        """The buffer of a value, which is a lasting one if the value has none yet."""
        if value not in self.buffers:
            layout = Buffer(0, value.dims)
            if isinstance(value, ops.Constant):
                rows = np.reshape(value.array, (layout.rows, layout.sites))
                address = self.arena.constant(
                    np.pad(rows, [(0, 0), (0, layout.width - layout.sites)])
                )
            else:
                address = self.arena.reserve(layout.size)
            self.buffers[value] = Buffer(address, value.dims)
        return self.buffers[value]

    def scratch(self, size: int) -> int:
        """Space for the present operation alone."""
        self._borrowed.append((self.arena.borrow(size), size))
        return self._borrowed[-1][0]

    def table(self, integers: Array | Sequence[int]) -> int:
        self.tables.append(np.asarray(integers, np.int64).ravel())
        self.code_size += self.tables[-1].size
        return self.code_size - self.tables[-1].size

    def emit(self, op: ops.Value, *words: int) -> None:
        self.instructions.append(Instruction(op, words + (0,) * (INSTRUCTION_SIZE - len(words))))

    def emit_sum(
        self,
        op: ops.Value,
        out: Buffer,
        vectors: Addressed,
        scalars: Addressed,
        rate: float | None = None,
        noise: int = 0,
        first_row: int = 0,
    ) -> None:
        terms = vectors + scalars
        table = np.stack([out.row_addresses().ravel(), *(rows.ravel() for _, rows in terms)], 1)
        gains = self.arena.constant([gain for gain, _ in terms])
        pace = 0 if rate is None else self.arena.constant([rate])
        rows = self.table(np.roll(table, -first_row, 0))
        self.emit(
            op, Kind.MIX, rows, out.rows, out.sites, len(vectors), len(scalars), gains, pace, noise
        )

    def shifted_rows(
        self, rows: Array, axis: int, taps: Array, ring: bool, width: int
    ) -> Addressed:
        """A filter along a leading axis, as one term for each tap."""
        count, nothing = rows.shape[axis], 0 if ring else self.arena.reserve(width)
        padded = np.insert(rows, count, nothing, axis)
        terms = []
        for lag, tap in enumerate(taps, -(len(taps) // 2)):
            index = np.arange(count) - lag
            index = (
                index % count if ring else np.where((index >= 0) & (index < count), index, count)
            )
            terms.append((tap, padded.take(index, axis)))
        return terms

    def row_filter(self, out: Buffer, filters: Sequence[Filter]) -> tuple[int, int, int, bool]:
        """A line with margins, the reversed taps, their radius and whether they wrap."""
        taps, ring = taps_along(out.dims[-1], filters) if out.dims else (np.ones(1), False)
        margin = rounded_up(len(taps) // 2, WIDE)
        line = self.scratch(out.width + 2 * margin + LANES) + margin
        return line, self.arena.constant(taps[::-1]), len(taps) // 2, ring

    @singledispatchmethod
    def assemble(self, op: ops.Value, out: Buffer) -> None:
        assert isinstance(op, ops.Returned)  # its call has written it

    @assemble.register
    def _mix(self, op: ops.Mix, out: Buffer) -> None:
        vectors: Addressed = []
        scalars: Addressed = []
        for gain, value, _ in op.terms:
            source = self.buffer(value)
            (vectors if source.fills_rows_of(out) else scalars).append(
                (gain, source.addresses_for(out))
            )
        noise, first_row, smoothed = self.noise(op.noise, out) if op.noise else (0, 0, [])
        self.emit_sum(op, out, vectors + smoothed, scalars, op.rate, noise, first_row)
        if op.patches:
            halfway = self.scratch(rounded_up(out.dims[-2].sites, TILE_ROWS) * out.width)
            for patch in op.patches:
                self.patch(op, patch, out, halfway)

    def noise(self, term: ops.Term, out: Buffer) -> tuple[int, int, Addressed]:
        """How to draw the rows of a noise, the row to start the sum at, and the noise's terms."""
        assert isinstance(term.value, ops.White)
        line, along, radius, wraps = self.row_filter(out, term.filters)
        if not set(names_of(out.dims[-1:])) & {f.dim for f in term.filters}:
            along = 0
        taps, ring = (
            taps_along(out.dims[0], term.filters) if len(out.dims) == 2 else (np.ones(1), False)
        )
        reach = len(taps) // 2
        # Rows take turns in a few slots. On a ring the first ones are needed again at the end.
        kept, rows = 2 * reach * ring, np.arange(out.rows)
        slots = np.where(rows < kept, rows, kept + (rows - kept) % len(taps))
        addresses = self.scratch(int(slots.max() + 1) * out.width) + out.width * slots
        key = term.value.task.stream(self.seed, self.participant).to_bytes(16, "little")
        lead = len(taps) if ring else reach + 1
        generator, order = self.scratch(GENERATOR_SIZE), self.table(addresses)
        words = [*np.frombuffer(key, "<i8"), generator, lead, order, line, along, radius, wraps]
        return (
            self.table(words),
            reach * ring,
            self.shifted_rows(addresses, 0, term.gain * taps, ring, out.width),
        )

    def patch(self, op: ops.Mix, patch: ops.Patch, out: Buffer, halfway: int) -> None:
        def padded(dim: Dimension, gain: float) -> int:
            taps, ring = taps_along(dim, patch.filters)
            centre = self.arena.constant(np.pad(gain * taps, LANES)) + LANES + len(taps) // 2
            return self.table([centre, len(taps) // 2, ring])

        rows = out.dims[-2].sites
        filled = self.table([0] * (-(-rows // TILE_ROWS) * (out.width // LANES)))
        levels = self.arena.constant([patch.rest, patch.cut])
        plane = self.table([rows, out.sites, out.width, halfway, filled, levels])
        self.arena.slack = max(self.arena.slack, TILE_ROWS * out.width)
        source, filters = (
            self.buffer(patch.value),
            (padded(out.dims[-1], 1), padded(out.dims[-2], patch.gain)),
        )
        self.emit(op, Kind.CONVOLVE, out.address, source.address, out.rows // rows, plane, *filters)

    @assemble.register
    def _filtered(self, op: ops.Filtered, out: Buffer) -> None:
        source = self.buffer(op.source)
        if len(out.dims) == 1:
            line, *taps = self.row_filter(out, [op.filter])
            self.emit(op, Kind.FILTER_ROW, out.address, source.address, line, out.sites, *taps)
        else:
            axis = names_of(out.dims).index(op.filter.dim)
            taps_and_ring = taps_along(out.dims[axis], [op.filter])
            self.emit_sum(
                op,
                out,
                self.shifted_rows(source.row_addresses(), axis, *taps_and_ring, out.width),
                [],
            )

    @assemble.register
    def _summed(self, op: ops.Summed, out: Buffer) -> None:
        source = self.buffer(op.source)
        if out.dims == source.dims[:-1]:
            outs = self.table(out.site_addresses(out.dims))
            self.emit(
                op, Kind.SUM_ROWS, outs, source.address, source.rows, source.sites, source.width
            )
        else:
            dropped = tuple(dim for dim in source.dims if dim not in out.dims)
            rows = align(source.row_addresses(), source.dims[:-1], dropped + out.dims[:-1])
            self.emit_sum(op, out, [(1.0, each) for each in rows.reshape(-1, out.rows)], [])

    @assemble.register
    def _fired(self, op: ops.Fired, out: Buffer) -> None:
        beta = self.arena.constant([op.beta]) if op.function == "logistic" else 0
        source = self.buffer(op.source).address
        self.emit(op, Kind.FIRE, out.address, source, out.rows, out.sites, out.width, beta)

    @assemble.register
    def _multiplied(self, op: ops.Multiplied, out: Buffer) -> None:
        factors = sorted(map(self.buffer, op.factors), key=lambda each: not each.fills_rows_of(out))
        table = self.table(np.stack([each.addresses_for(out) for each in (out, *factors)], 1))
        self.emit(op, Kind.MULTIPLY, table, out.rows, out.sites, 1 + factors[1].fills_rows_of(out))

    @assemble.register
    def _mapped(self, op: ops.Mapped, out: Buffer) -> None:
        outs, matrix = self.table(out.site_addresses(op.rows)), op.matrix
        sources = self.table(
            self.buffer(op.source).site_addresses(op.columns).ravel()[matrix.indices]
        )
        starts, weights = self.table(matrix.indptr), self.arena.constant(matrix.data)
        self.emit(op, Kind.SPARSE_MAP, outs, matrix.shape[0], starts, sources, weights)

    @assemble.register
    def _traced(self, op: ops.Traced, out: Buffer) -> None:
        rates = [op.dt / op.node.tau_build, op.dt / op.node.tau_decay]
        constants, source = self.arena.constant([op.node.threshold, *rates]), self.buffer(op.source)
        self.emit(
            op, Kind.TRACE, out.address, source.address, out.rows, out.sites, out.width, constants
        )

    @assemble.register
    def _called(self, op: ops.Called, out: Buffer) -> None:
        for value in op.inputs:
            self.buffer(value)
        self.emit(op, Kind.CALL)
