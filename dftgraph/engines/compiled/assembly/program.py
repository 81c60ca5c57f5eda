"""A program: its instructions, and where each operation's result lies."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import singledispatch
from typing import Any, NamedTuple, TypeVar

from dftgraph.engines.compiled.assembly.layout import Arena, Buffer, ZeroInUpdate1
from dftgraph.engines.compiled.kernels.rows import AddRows, Operand
from dftgraph.engines.compiled.kernels.tiles import ALL_LANES, Tiles
from dftgraph.engines.compiled.machine import KINDS
from dftgraph.engines.compiled.preparation import ConvolvedTrace, Prepared, Survey
from dftgraph.plan import operations as ops
from dftgraph.plan.operations import Operation, Term

T = TypeVar("T")


class When(Enum):
    NEEDED = "whenever its operation is needed"
    STEP = "only in a step"
    RESTORE = "only after a state has been set"
    READ = "only when its node is read"


class ProgramLine(NamedTuple):
    operation: Operation
    instruction: Any
    when: When
    address: int  # in `code`


@singledispatch
def assemble(op: Operation, program: "Program") -> None:
    """Emit the instructions for an operation."""
    assert isinstance(op, ops.Constant | ops.Shown | ops.Stored)  # these only take up room
    program.buffer(op)


def gain_of(term: Term, factor: float = 1.0) -> float:
    return ZeroInUpdate1(factor * term.gain) if term.skips_update_1 else factor * term.gain


class Program:
    def __init__(self, prepared: Prepared) -> None:
        self.flow, self.in_parts, self.noise_kept_apart = prepared
        self.order, self.steady = self.flow.in_order(), self.flow.steady()
        self.arena = Arena()
        self.streams: list[str] = []  # the nodes that draw noise
        self.lines: list[ProgramLine] = []
        self.buffers: dict[Operation, Buffer] = {}
        self.marked: dict[Buffer, Tiles] = {}
        self.remainders: dict[Buffer, Buffer] = {}
        self.calls: list[ops.Call] = []
        self.made: dict[tuple[Any, ...], Any] = {}
        self.results: dict[str, dict[str, Operation]] = {}  # by node and part of its state
        for (name, part), op in self.flow.results.items():
            self.results.setdefault(name, {})[part] = op
        self.read_late = {term.source for op in self.order for term in op.terms if term.late}
        self.readers: dict[Operation, list[Operation]] = {op: [] for op in self.order}
        for op in self.order:
            for source in dict.fromkeys(op.inputs):
                self.readers[source].append(op)

        # Arrays that are needed only within a step take turns in a buffer.
        lasting = {*self.flow.results.values(), *self.steady, *self.read_late}
        own_room = (ops.Stored, Survey, ConvolvedTrace, *ops.WRITES_STATE)
        self.brief = {op for op in self.order if op not in lasting and not isinstance(op, own_room)}
        self.borrowed: set[Operation] = set()
        for op in self.order:
            self.operation = op
            assemble(op, self)
            for source in dict.fromkeys(op.inputs):
                if source in self.borrowed and self.readers[source][-1] is op:
                    self.arena.release(self.buffers[source])

    def once(self, make: Callable[..., T], *arguments: Any) -> T:
        """make(program, *arguments), which all who ask for the same then share."""
        if (make, *arguments) not in self.made:
            self.made[make, *arguments] = make(self, *arguments)
        made: T = self.made[make, *arguments]
        return made

    def buffer(self, op: Operation) -> Buffer:
        if op not in self.buffers:
            if isinstance(op, ops.Update | ops.BuildOrDecay):
                self.buffers[op] = self.buffer(op.state)
            elif op in self.brief:
                self.buffers[op] = self.arena.borrow(op.dims)
                self.borrowed.add(op)
            else:
                values = op.values if isinstance(op, ops.Constant) else None
                self.buffers[op] = self.arena.buffer(op.dims, values)
        return self.buffers[op]

    def tiles(self, op: Operation) -> Tiles:
        return self.tiles_of(self.buffer(op))

    def tiles_of(self, plane: Buffer) -> Tiles:
        """With the marks that its instruction keeps, or else with a mark on every tile."""
        if plane not in self.marked:
            self.marked[plane] = self.arena.with_marks(plane, ALL_LANES)
        return self.marked[plane]

    def remainder(self, state: Buffer) -> int:
        """Room for what float32 could not add to a state: see `rows.moved`."""
        if state not in self.remainders:
            self.remainders[state] = self.arena.buffer(state.dims)
        return self.remainders[state].address

    def emit(self, instruction: Any, when: When = When.NEEDED) -> None:
        address = self.arena.words([KINDS.index(type(instruction))])
        self.arena.table([instruction])
        self.lines.append(ProgramLine(self.operation, instruction, when, address))

    def operand(self, gain: float, source: Buffer, out: Buffer) -> Operand:
        return Operand(gain, self.arena.words(source.addresses_for(out)), source.fills_rows_of(out))

    def add_rows(
        self,
        out: Buffer,
        terms: Sequence[tuple[float, Buffer] | Operand],
        leak: float = 1.0,
        when: When = When.NEEDED,
    ) -> None:
        """Emit a weighted sum. With a leak other than 1, it is an Euler step of `out`."""
        operands = [t if isinstance(t, Operand) else self.operand(*t, out) for t in terms]
        vectors = sum(operand.fills_row for operand in operands)
        table = self.arena.table(sorted(operands, key=lambda operand: not operand.fills_row))
        state = leak, self.remainder(out) if leak != 1 else 0
        self.emit(AddRows(out.as_rows(), table, vectors, len(operands) - vectors, *state), when)
