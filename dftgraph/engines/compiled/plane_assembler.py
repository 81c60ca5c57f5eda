"""The instructions that work on planes, tile by tile."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.filters import lay_out_plane_noise
from dftgraph.engines.compiled.layers import lay_out_layers
from dftgraph.engines.compiled.layout import Buffer
from dftgraph.engines.compiled.listing import Listing, padded
from dftgraph.engines.compiled.machine import Kind
from dftgraph.engines.compiled.vectors import GROUP, LANES
from dftgraph.nodes.dimensions import shape_of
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
        self.marks: dict[ops.Value, slice] = {}
        self.highest: dict[ops.Value, int] = {}  # these two by a plane's update
        self.noises: dict[ops.Value, int] = {}
        self.debts: dict[ops.Value, Debt] = {}  # by its lasting array
        self.peaks: dict[ops.Value, slice] = {}  # these two by survey
        self.sums: dict[ops.Value, tuple[Buffer, Buffer]] = {}  # of rows, and of columns
        self.postponed: set[ops.Value] = set()
        self.cleared: dict[tuple[int, ...], list[tuple[int, slice]]] = defaultdict(list)

    def grid(self, plane: Buffer) -> int:
        return self.arena.integers([plane.dims[-2].sites, plane.sites, plane.width, *plane.tiles])

    def for_each_tile(self, plane: Buffer, value: int) -> slice:
        start = self.arena.integers(np.full(plane.tiles, value))
        return slice(start, self.arena.code_size)

    def marks_of(self, value: ops.Value) -> int:
        """Those that its instruction keeps, or else a mark on every tile."""
        return (self.marks.get(value) or self.for_each_tile(self.buffer(value), True)).start

    def borrow_zeros(self, op: ops.Postponed) -> None:
        """Give patches a plane of zeros. The update that reads it will clear it and hand it on."""
        assert op.into
        if not (cleared := self.cleared[shape_of(op.dims)]):
            plane = self.arena.buffer(op.dims)
            cleared.append((plane.address, self.for_each_tile(plane, False)))
        address, marks = cleared.pop()
        self.postponed.add(op.into)
        for value in (op, op.into):
            self.buffers[value], self.marks[value] = Buffer(address, op.dims), marks

    def relax_plane(self, op: ops.Relaxed) -> None:
        arena, out = self.arena, self.buffer(op)
        self.highest[op] = arena.reserve(math.prod(out.tiles) * LANES)
        terms = [term._replace(gain=op.rate * term.gain) for term in op.terms]
        planes = [t for t in terms if t.value.dims == op.dims and t.value not in self.postponed]
        first = [term for term in terms if term not in planes[1:]]
        self.emit(op, *self._relaxation(op, first, op.rate * op.leak))
        for term in planes[1:]:
            self.emit(op, *self._relaxation(op, [term], 0))
        for value in self.postponed.intersection(op.inputs):  # its own, so one at most
            self.cleared[shape_of(op.dims)].append((self.buffer(value).address, self.marks[value]))
        if op.noise:
            self._add_noise(op, op.noise._replace(gain=op.rate * op.noise.gain))

    def _relaxation(self, update: ops.Value, terms: Sequence[ops.Term], loss: float) -> list[int]:
        arena, out = self.arena, self.buffer(update)
        planes, gains = [0, 0, 0], [loss, 0.0, 0.0]
        for gain, value, _ in terms:
            if value in self.postponed:
                address, marks = self.buffer(value).address, self.marks[value]
                planes[:2], gains[1] = (address, marks.start), gain
            elif value.dims == out.dims:
                planes[2], gains[2] = self.buffer(value).address, gain
        lines = [term for term in terms if term.value.dims == out.dims[1:]]
        levels = [term for term in terms if term.value.dims in ((), out.dims[:1])]
        room = arena.scratch("sum of lines", out.width), arena.scratch("sum of levels", LANES)
        inputs = [*planes, len(lines), len(levels), *room]
        inputs += [self.buffer(value).address for _, value, _ in lines]
        for _, value, _ in levels:
            inputs += [self.buffer(value).address, len(value.dims)]
        summed = arena.integers(inputs), arena.floats(gains + [t.gain for t in lines + levels])
        return [Kind.RELAX_PLANE, out.address, self.grid(out), *summed, self.highest[update]]

    def _add_noise(self, op: ops.Relaxed, noise: ops.Term) -> None:
        arena, out = self.arena, self.buffer(op)
        sleep, owed = self.program.sleeps.get(op, Sleep()), self.for_each_tile(out, 0)
        self.noises[op] = lay_out_plane_noise(
            arena, out, self.key(noise), noise, 1 - op.rate * op.leak, owed.start, sleep.memory
        )
        waking = self.highest[op], arena.floats([sleep.waiting_below])
        self.emit(op, Kind.ADD_NOISE, out.address, self.grid(out), self.noises[op], *waking)
        if op.into and sleep.waiting_below > -math.inf:
            settled = Buffer(arena.scratch("settled", out.size), out.dims)
            self.debts[op.into] = Debt(owed, arena.integers(self.settling(op, settled)), settled)

    def settling(self, update: ops.Value, out: Buffer) -> list[int]:
        spare = self.arena.scratch("highest", math.prod(out.tiles) * LANES)
        source, noise = self.buffer(update).address, self.noises.get(update, 0)
        return padded(Kind.SETTLE, out.address, source, self.grid(out), noise, spare)

    def fire_plane(self, op: ops.Fired) -> None:
        out, source, sleep = self.buffer(op), self.buffer(op.source), self.program.sleeps[op.source]
        # After a restore, an update that changes nothing finds the highest sites again.
        self.emit(op, *self._relaxation(op.source, (), 0), in_step=False)
        self.marks[op] = self.for_each_tile(out, True)
        constants = self.arena.floats([op.beta, sleep.resting_below, self.program.rests[op]])
        tiles = self.grid(out), self.highest[op.source], self.marks[op].start
        self.emit(op, Kind.FIRE_PLANE, out.address, source.address, *tiles, constants)

    def trace_plane(self, op: ops.Traced, constants: int) -> None:
        out, source = self.buffer(op), self.buffer(op.source)
        self.marks[op] = self.for_each_tile(out, True)
        tiles = self.grid(out), self.marks[op].start, self.marks_of(op.source)
        self.emit(op, Kind.TRACE_PLANE, out.address, source.address, *tiles, constants)

    def findings(self, op: ops.Surveyed) -> tuple[int, int]:
        """Where a survey notes how far from rest each group of rows is: by site, and at most."""
        if op not in self.peaks:
            groups = op.dims[-2].model_copy(update={"sites": -(-op.dims[-2].sites // GROUP)})
            self.buffers[op] = self.arena.buffer((*op.dims[:-2], groups, op.dims[-1]))
            start = self.arena.reserve(self.buffers[op].rows)
            self.peaks[op] = slice(start, start + self.buffers[op].rows)
        return self.buffers[op].address, self.peaks[op].start

    def survey(self, op: ops.Surveyed) -> None:
        arena, source = self.arena, self.buffer(op.source)
        arena.slack = max(arena.slack, GROUP * source.width)
        rows, columns = arena.buffer(op.dims[:-1]), arena.buffer(op.dims[:-2] + op.dims[-1:])
        self.sums[op] = rows, columns
        sums = arena.integers(rows.site_addresses(rows.dims)), columns.address
        results = arena.integers([arena.floats([op.rest]), *sums, *self.findings(op)])
        tiles = source.rows // op.dims[-2].sites, self.grid(source), self.marks_of(op.source)
        self.emit(op, Kind.SURVEY, source.address, *tiles, results)

    def patch(self, op: ops.Mix, patch: ops.Patch) -> None:
        out, value = self.buffer(op), patch.survey.source
        source = self.buffer(value.target or value).address
        survey, planes = self.findings(patch.survey), out.rows // op.dims[-2].sites
        for layer in lay_out_layers(self.arena, out, patch, self.marks_of(op)):
            self.emit(
                op, Kind.CONVOLVE, out.address, source, self.arena.integers(survey), planes, layer
            )
