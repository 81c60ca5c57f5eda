"""The instructions that work on planes, tile by tile."""

from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.filters import lay_out_plane_noise, taps_along
from dftgraph.engines.compiled.layout import Buffer, rounded_up
from dftgraph.engines.compiled.listing import Listing, padded
from dftgraph.engines.compiled.machine import Kind
from dftgraph.engines.compiled.vectors import LANES, TILE_ROWS
from dftgraph.nodes import Dimension
from dftgraph.plan import operations as ops
from dftgraph.plan.lowering import Program
from dftgraph.plan.sleep import Sleep


class Debt(NamedTuple):
    """The noise that a plane is owed."""

    owed: slice  # where in the code each tile's number of steps is
    settle: int  # an instruction that is run only when the plane is read
    settled: Buffer  # its result


class PlaneAssembler(Listing):
    def __init__(self, program: Program, seed: int, participant: int) -> None:
        super().__init__(program, seed, participant)
        self.highest: dict[ops.Value, int] = {}
        self.noises: dict[ops.Value, int] = {}
        self.marks: dict[ops.Value, slice] = {}
        self.debts: dict[ops.Value, Debt] = {}  # by the plane's lasting array
        self.sums: dict[ops.Value, tuple[Buffer, Buffer]] = {}  # of rows, and of columns

    def grid(self, plane: Buffer) -> int:
        return self.arena.integers([plane.dims[-2].sites, plane.sites, plane.width, *plane.tiles])

    def for_each_tile(self, plane: Buffer, value: int) -> slice:
        start = self.arena.integers(np.full(plane.tiles, value))
        return slice(start, self.arena.code_size)

    def marks_of(self, value: ops.Value) -> int:
        return (self.marks.get(value) or self.for_each_tile(self.buffer(value), True)).start

    def relax_plane(self, op: ops.Relaxed) -> None:
        arena, out = self.arena, self.buffer(op)
        self.highest[op] = arena.reserve(np.prod(out.tiles) * LANES)
        self.emit(op, *self._relaxation(op, op.terms, op.rate, op.leak))
        if not op.noise:
            return
        sleep, owed = self.program.sleeps.get(op, Sleep()), self.for_each_tile(out, 0)
        noise = op.noise._replace(gain=op.rate * op.noise.gain)
        self.noises[op] = lay_out_plane_noise(
            arena, out, self.key(noise), noise, 1 - op.rate * op.leak, owed.start, sleep.memory
        )
        where = self.highest[op], arena.floats([sleep.waiting_below])
        self.emit(op, Kind.ADD_NOISE, out.address, self.grid(out), self.noises[op], *where)
        if op.into and sleep.waiting_below > -np.inf:
            settled = Buffer(arena.scratch("settled", out.size), out.dims)
            self.debts[op.into] = Debt(owed, arena.integers(self.settling(op, settled)), settled)

    def _relaxation(
        self, op: ops.Value, terms: tuple[ops.Term, ...], rate: float, leak: float
    ) -> list[int]:
        arena, out = self.arena, self.buffer(op)
        vectors, scalars = self.addressed(terms, out)
        nothing = 0.0, np.full(out.rows, arena.scratch("zeros", out.width))
        vectors += [nothing] * (ops.Relaxed.MOST_TERMS - len(vectors))
        strides = [(rows[0], rows[min(1, out.rows - 1)] - rows[0]) for _, rows in vectors]
        table = np.transpose([rows for _, rows in scalars])
        gains = [rate, leak, *[0] * TILE_ROWS, *(gain for gain, _ in vectors + scalars)]
        inputs = arena.integers(np.array(strides)), arena.integers(table), len(scalars)
        place = out.address, self.grid(out)
        return [Kind.RELAX_PLANE, *place, *inputs, arena.floats(gains), self.highest[op]]

    def settling(self, update: ops.Value, out: Buffer) -> list[int]:
        spare = self.arena.scratch("highest", np.prod(out.tiles) * LANES)
        source, noise = self.buffer(update).address, self.noises.get(update, 0)
        return padded(Kind.SETTLE, out.address, source, self.grid(out), noise, spare)

    def fire_plane(self, op: ops.Fired) -> None:
        out, source, sleep = self.buffer(op), self.buffer(op.source), self.program.sleeps[op.source]
        # After a restore, an update that changes nothing finds the highest sites again.
        self.emit(op, *self._relaxation(op.source, (), 0, 0), in_step=False)
        self.marks[op] = self.for_each_tile(out, True)
        constants = self.arena.floats([op.beta, sleep.resting_below, self.program.rests[op]])
        tiles = self.grid(out), self.highest[op.source], self.marks[op].start
        self.emit(op, Kind.FIRE_PLANE, out.address, source.address, *tiles, constants)

    def trace_plane(self, op: ops.Traced, constants: int) -> None:
        out, source = self.buffer(op), self.buffer(op.source)
        self.marks[op] = self.for_each_tile(out, True)
        tiles = self.grid(out), self.marks[op].start, self.marks_of(op.source)
        self.emit(op, Kind.TRACE_PLANE, out.address, source.address, *tiles, constants)

    def survey(self, op: ops.Surveyed) -> None:
        arena, source = self.arena, self.buffer(op.source)
        bands = op.dims[-2].model_copy(update={"sites": source.tiles[0]})
        self.buffers[op] = furthest = arena.buffer((*op.dims[:-2], bands, op.dims[-1]))
        rows, columns = arena.buffer(op.dims[:-1]), arena.buffer(op.dims[:-2] + op.dims[-1:])
        self.sums[op] = rows, columns
        sums = arena.integers(rows.site_addresses(rows.dims)), columns.address
        partial = arena.scratch("partial sums", TILE_ROWS * LANES)
        results = arena.integers([arena.floats([op.rest]), *sums, furthest.address, partial])
        tiles = source.rows // op.dims[-2].sites, self.grid(source), self.marks_of(op.source)
        self.emit(op, Kind.SURVEY, source.address, *tiles, results)

    def patch(self, op: ops.Mix, patch: ops.Patch) -> None:
        def laid_out(dim: Dimension, gain: float) -> int:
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
        filters = laid_out(op.dims[-1], 1), laid_out(op.dims[-2], patch.gain)
        self.emit(op, Kind.CONVOLVE, out.address, *sources, out.rows // rows, plane, *filters)
