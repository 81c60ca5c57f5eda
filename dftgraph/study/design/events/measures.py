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
            return ring_along(self.axis(model))
        return ring_of(model, self.node) if self.node and not self.reads_field else None

    def trial_ring(self, model: Model) -> Ring | None:
        """The ring on which the number of one trial lies."""
        ring = None if self.bounded else self.node_ring(model)
        return ring.differences if ring and self.minus is not None else ring

    def combine(self, cells: Sequence[Sequence[float]], ring: Ring | None) -> float:
        """One number from those of a participant's trials, in each cell of the design."""
        if self.across == "sd":
            return statistics.pooled_deviation(cells, ring)
        average = statistics.mean if self.across == "mean" else statistics.median
        return average([value for cell in cells for value in cell], ring)

    def axis(self, model: Model) -> Dimension:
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


class Scorer:
    """Takes a measure from one trial after another."""

    def __init__(self, measure: Measure, model: Model) -> None:
        self.measure, self.model, self.ring = measure, model, measure.node_ring(model)
        self.bounds_ring = self.ring
        if self.ring and measure.minus is not None:
            self.bounds_ring = self.ring.differences
        self.is_share = measure.bounded and measure.take != "time"
        self.is_reaction_time = bool(measure.node) and is_reaction_time(measure.node, model)
        self.window = [model.steps_in(ms) for ms in measure.window_ms or ()]

    def of(self, recorded: Recorded) -> float:
        """The number for one trial, or NaN."""
        measure, value = self.measure, self._taken(recorded)
        if math.isnan(value):
            is_miss = self.is_reaction_time and measure.node in recorded.courses
            # A response that never came is later than any bound.
            return float(measure.below is None) if is_miss and measure.bounded else value
        if measure.minus is not None:
            value = statistics.difference(value, measure.minus, self.ring)
        return float(measure.hold(value, self.bounds_ring)) if self.is_share else value

    def _taken(self, recorded: Recorded) -> float:
        measure, model = self.measure, self.model
        if measure.take == "duration":
            return recorded.steps(model) * model.ms_per_step
        if measure.reads_field:
            field = recorded.snapshots.get(measure.node)
            return math.nan if field is None else self._from_field(field)
        course = recorded.courses.get(measure.node)
        return math.nan if course is None else self._from_course(course)

    def _from_field(self, field: Array) -> float:
        measure, dims = self.measure, self.model.dims(self.measure.node)
        peaks = find_peaks(field, dims)
        if measure.take == "peaks":
            return len(peaks)
        if not peaks:
            return math.nan
        return centre_of_mass(field, peaks[0], dims, measure.axis(self.model))

    def _from_course(self, course: Array) -> float:
        take = self.measure.take
        if self.window:
            start, end = self.window
            if take != "time":  # which counts only the time that really passed
                course = statistics.held(course, end)
            course = course[start:end]
        if take == "last":
            return float(course[-1]) if course.size else math.nan
        if take == "time":
            return int(self.measure.hold(course, self.ring).sum()) * self.model.ms_per_step
        if take == "mean":
            return statistics.mean(course, self.ring)
        extreme = np.fmax if take == "max" else np.fmin
        return float(extreme.reduce(course, initial=math.nan))


def is_reaction_time(name: str, model: Model) -> bool:
    node = model.nodes[name]
    if isinstance(node, Delay):
        return is_reaction_time(node.source, model)
    return isinstance(node, ThresholdTime)
