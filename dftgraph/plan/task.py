"""The update of one node within a step: what it reads, and its random stream."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dftgraph.nodes import Context, Node, Stage, State


class Read(NamedTuple):
    """One input of a node."""

    node: str
    part: str  # of that node's state
    same_step: bool  # or else as the previous step left it


@dataclass(frozen=True)
class Task:
    """The update of one node, with all that it reads."""

    name: str
    node: Node
    context: Context
    stage: Stage
    ports: dict[str, Read]
    summed: tuple[Read, ...]
    may_be_nan: bool  # as a read-out with nothing to report is, and what is computed from one

    @property
    def reads(self) -> tuple[Read, ...]:
        return (*self.ports.values(), *self.summed)

    @property
    def derived(self) -> bool:
        """Whether its output can be worked out again from the other nodes' present state."""
        return self.node.stateless and all(read.same_step for read in self.reads)

    @property
    def may_run_away(self) -> bool:
        """Whether it integrates, or could close a loop that has no field in it."""
        reads_late = not all(read.same_step for read in self.reads)
        return self.stage in (Stage.FIELD, Stage.LEARNING) or (reads_late and not self.may_be_nan)

    def start(self) -> State:
        """Its state before update 1, when a derived node sends nothing."""
        state = self.node.start(self.own_context())
        return state | {"output": np.zeros(self.context.shape)} if self.derived else state

    def stream(self, seed: int, participant: int) -> int:
        """The 128-bit key of its random stream, which no other node affects."""
        return stream_key(seed, participant, self.name)

    def own_context(self) -> Context:
        """A context that one run may update."""
        own = self.context
        return Context(own.dimensions, own.ports, own.targets, own.dt, own.ms_per_unit, own.dims)


def stream_key(seed: int, participant: int, name: str) -> int:
    digest = hashlib.sha256(f"{seed} {participant} {name}".encode()).digest()
    return int.from_bytes(digest[:16], "little")
