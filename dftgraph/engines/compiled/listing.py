"""The instructions of a program as they are being written, and the buffers that they use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled.layout import Arena, Buffer
from dftgraph.engines.compiled.machine import INSTRUCTION_SIZE, Kind
from dftgraph.nodes import Array
from dftgraph.plan import operations as ops
from dftgraph.plan.lowering import Program

Addressed = list[tuple[float, Array]]  # terms of a sum: a gain, and an address for each row


class Instruction(NamedTuple):
    operation: ops.Value
    words: list[int]
    in_step: bool = True  # or else another instruction does its work, except after a restore


def padded(*words: int) -> list[int]:
    return [*words, *[0] * (INSTRUCTION_SIZE - len(words))]


class Listing:
    def __init__(self, program: Program, seed: int, participant: int) -> None:
        self.program, self.seed, self.participant = program, seed, participant
        self.arena = Arena()
        self.buffers: dict[ops.Value, Buffer] = {}
        self.instructions: list[Instruction] = []

    def buffer(self, value: ops.Value) -> Buffer:
        """The buffer of a value, which is a lasting one if the value has none yet."""
        if value not in self.buffers:
            array = value.array if isinstance(value, ops.Constant) else None
            self.buffers[value] = self.arena.buffer(value.dims, array)
        return self.buffers[value]

    def emit(self, op: ops.Value, *words: int, in_step: bool = True) -> None:
        self.instructions.append(Instruction(op, padded(*words), in_step))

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

    def key(self, noise: ops.Term) -> int:
        assert isinstance(noise.value, ops.White)
        return noise.value.task.stream(self.seed, self.participant)
