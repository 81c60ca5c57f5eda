"""What a simulation asks of an engine in one call, and what it gets back."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from dftgraph.engines.timetable import Timetable
from dftgraph.nodes import Array


class Moment(NamedTuple):
    """How many updates are done, and how much time has passed since the last reset.

    That time is `clock * dt + offset`, or `clock * ms_per_step + offset_ms`. Both offsets are zero
    unless an edit has changed the length of a step since the last reset.
    """

    step: int  # the place in the random streams
    clock: int  # since the last reset
    offset: float = 0.0
    offset_ms: float = 0.0

    def after(self, steps: int) -> "Moment":
        return Moment(self.step + steps, self.clock + steps, self.offset, self.offset_ms)


class Probes:
    """The nodes to record."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.shapes = shapes
        ends = list(accumulate(map(math.prod, shapes.values()), initial=0))
        self.places = list(
            zip(shapes.items(), pairwise(ends), strict=True)
        )  # among all their sites
        self.sites = ends[-1]


class Tape:
    """Room for a sample after every so many steps. `values` has one node after another."""

    def __init__(self, probes: Probes, steps: int, every: int, dtype: np.dtype) -> None:
        self.probes, self.every, self.rows = probes, every, steps // every
        self.values = np.empty(self.rows * probes.sites, dtype)
        self.done = 0  # steps, which the engine counts on

    def samples(self) -> dict[str, Array]:
        """A view for each node, whose first axis is the sample."""
        samples, rows = {}, self.rows
        for (name, shape), (first, end) in self.probes.places:
            samples[name] = self.values[rows * first : rows * end].reshape(rows, *shape)
        return samples


class Stretch(NamedTuple):
    """Some steps of one participant, on that participant's own clock."""

    now: Moment
    steps: int  # at most
    tape: Tape
    timetable: Timetable
    done: int  # steps of the timetable
    held: Sequence[int]  # for how many steps each trigger has held
    since: Sequence[int]  # at which step of the timetable each became met, or NEVER if it is not
    rewritten: Sequence[int]  # the showings whose pattern has changed since the last stretch


class Played(NamedTuple):
    """An engine stops early if an UNTIL trigger is met or a state has run away, and may do so for
    a reason of its own. It looks for a runaway at the end, and whenever a stimulus changes."""

    steps: int
    now: Moment
    held: Sequence[int]
    switches: Sequence[tuple[int, int]]  # a trigger that became met or ceased to be, and the step
    diverged: bool
