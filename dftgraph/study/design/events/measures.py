"""Measures: one number from each trial, and how a participant's trials are combined."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from dftgraph.errors import InputError, unknown
from dftgraph.files.yaml import locate
from dftgraph.measures import statistics
from dftgraph.measures.peaks import centre_of_mass, find_peaks
from dftgraph.measures.quantities import not_a_share
from dftgraph.measures.rings import Ring, ring_along, ring_of
from dftgraph.model import Model
from dftgraph.nodes import (
    Array,
    Delay,
    Dimension,
    Names,
    NonNegative,
    Number,
    Positive,
    ThresholdTime,
)
from dftgraph.nodes.dimensions import describe, names_of
from dftgraph.study.design.trials import Bounds, Recorded

# The keys that have no meaning for some values of `take`. For the others, only `along` has none.
IDLE_KEYS = {
    "centre": ["window_ms"],
    "peaks": ["window_ms", "along"],
    "time": ["minus", "along"],
    "duration": ["node", "window_ms", "along"],
}


class Measure(Bounds):
    """With `above` or `below`, a trial scores 1 if its number lies beyond them, and 0 if not."""

    node: str = ""
    trials: Names = ()
    """The kinds of trial or the phases to score. By default, all."""
    take: Literal["last", "mean", "max", "min", "time", "centre", "peaks", "duration"] = "last"
    """`time` is the ms that the node spends within the bounds, and `duration` those of the trial.

    `centre` and `peaks` read a field as the trial ends. The others read a node without dimensions.
    """
    along: str = ""
    """The dimension on which to give the centre, if the field has several."""
    window_ms: tuple[NonNegative, Positive] | None = None
    minus: Number | None = None
    """A target to subtract, which makes the number an error. The bounds apply to that."""
    across: Literal["mean", "sd", "median"] = "mean"
    """How the trials that give a number are combined."""
    by: Names = ()
    """Factors, or `kind`, `phase`, `block` or `trial`, at whose levels it is also scored apart."""
    collapse: Names = ()
    """Factors, or `kind` or `phase`, whose levels count as one cell of the design for an SD."""
    unit: str = ""
    """For the report's axes, in place of the unit that follows from the node and from `take`."""
    chance: Number | None = None
    """What guessing would give. The report draws it as a line."""

    @property
    def reads_field(self) -> bool:
        return self.take in ("centre", "peaks")

    def node_ring(self, model: Model) -> Ring | None:
        """The ring on which the node, or its centre, gives a position."""
        if self.take == "centre":
            return ring_along(self._axis(model))
        return ring_of(model, self.node) if self.node and not self.reads_field else None

    def trial_ring(self, model: Model) -> Ring | None:
        """The ring on which the number of one trial lies."""
        ring = None if self.bounded else self.node_ring(model)
        return ring.differences if ring and self.minus is not None else ring

    def of(self, recorded: Recorded, model: Model) -> float:
        """The number for one trial, or NaN."""
        ring = self.node_ring(model)
        value = self._taken(recorded, model, ring)
        is_miss = math.isnan(value) and self.node in recorded.courses
        if is_miss and self.bounded and is_reaction_time(self.node, model):
            return float(self.below is None)  # A response that never came is later than any bound.
        if self.minus is not None:
            value, ring = statistics.difference(value, self.minus, ring), ring and ring.differences
        if math.isnan(value) or self.take == "time" or not self.bounded:
            return value
        return float(self.hold(value, ring))

    def combine(self, cells: Sequence[Sequence[float]], ring: Ring | None) -> float:
        """One number from those of a participant's trials, in each cell of the design."""
        if self.across == "sd":
            return statistics.pooled_deviation(cells, ring)
        average = statistics.mean if self.across == "mean" else statistics.median
        return average([value for cell in cells for value in cell], ring)

    def _taken(self, recorded: Recorded, model: Model, ring: Ring | None) -> float:
        if self.take == "duration":
            return recorded.steps(model) * model.ms_per_step
        if self.node not in (recorded.snapshots if self.reads_field else recorded.courses):
            return math.nan
        if self.reads_field:
            field, dims = recorded.snapshots[self.node], model.dims(self.node)
            peaks = find_peaks(field, dims)
            if self.take == "peaks":
                return len(peaks)
            return centre_of_mass(field, peaks[0], dims, self._axis(model)) if peaks else math.nan
        course: Array = recorded.courses[self.node]
        if self.window_ms:
            start, end = map(model.steps_in, self.window_ms)
            if self.take != "time":  # which counts only the time that really passed
                course = statistics.held(course, end)
            course = course[start:end]
        if self.take == "time":
            return int(self.hold(course, ring).sum()) * model.ms_per_step
        if self.take == "last":
            return float(course[-1]) if course.size else math.nan
        if self.take == "mean":
            return statistics.mean(course, ring)
        extreme = np.fmax if self.take == "max" else np.fmin
        return float(extreme.reduce(course, initial=math.nan))

    def _axis(self, model: Model) -> Dimension:
        return model.dimensions[self.along] if self.along else model.dims(self.node)[0]

    def check(self, model: Model, duration_ms: float, written: Any) -> None:
        """Refuse what has no meaning for this model, in a trial of this length."""

        if found := next(self._problems(model, duration_ms), None):
            key, problem = found
            raise InputError(problem, locate(written, key))

    def _problems(self, model: Model, duration_ms: float) -> Iterator[tuple[str, str]]:
        """Each key at fault, and why. A check may rely on those before it having passed."""
        for key in self.model_fields_set.intersection(IDLE_KEYS.get(self.take, ["along"])):
            yield key, f"`{key}` does not go with `take: {self.take}`. Leave it out."
        if self.collapse and self.across != "sd":
            yield "collapse", "`collapse` goes only with `across: sd`. Leave it out."
        if both := set(self.collapse).intersection(self.by):
            yield "collapse", f"{min(both)!r} is in both `by` and `collapse`. Keep one."
        if self.take != "duration":
            yield from self._problems_with_node(model)
        ring = self.node_ring(model)
        if ring and self.take in ("max", "min"):
            problem = f"{self.node!r} is a position on a ring, which has no {self.take}"
            yield "take", f"{problem}. Take `last` or `mean`."
        if problem := self.problem(ring):
            yield "above", problem
        if self.bounded and self.take != "time" and not 0 <= (self.chance or 0) <= 1:
            yield "chance", not_a_share("this measure", self.chance)
        if self.take == "time" and not self.bounded:
            yield "take", "`take: time` needs `above` or `below`"
        start, end = self.window_ms or (0, duration_ms)
        if not start < end <= duration_ms:
            yield "window_ms", f"window_ms should be [start, end], within {duration_ms:g} ms"

    def _problems_with_node(self, model: Model) -> Iterator[tuple[str, str]]:
        if not self.node:
            yield "node", "a measure needs a `node`, or `take: duration`"
        if self.node not in model.nodes:
            yield "node", unknown("node", self.node, model.nodes)
        dims = model.dims(self.node)
        if dims and not self.reads_field:
            remedy = "Say `take: centre` or `take: peaks`, or measure a read-out of it."
            yield "node", f"{self.node!r} has dimensions. {remedy}"
        if self.reads_field and not (dims and model.nodes[self.node].recorded == "activation"):
            yield "take", f"{self.node!r} is no field with dimensions, so it has no {self.take}"
        if self.take == "centre" and (self.along or dims[1:]) and self.along not in names_of(dims):
            yield "along", f"say `along` which of {describe(dims)} to find the centre"


def is_reaction_time(name: str, model: Model) -> bool:
    node = model.nodes[name]
    if isinstance(node, Delay):
        return is_reaction_time(node.source, model)
    return isinstance(node, ThresholdTime)
