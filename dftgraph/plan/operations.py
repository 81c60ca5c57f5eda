"""The few array operations in which a step can be stated, for any engine that compiles one.

Every array has its dimensions in one order, the longest last, so none is ever transposed.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from scipy import sparse

from dftgraph.nodes import Array, Dimension, Trace
from dftgraph.nodes.dimensions import Dims
from dftgraph.nodes.fields import Function
from dftgraph.nodes.kernels import Filter
from dftgraph.plan.schedule import Task


def ordered(dims: Iterable[Dimension]) -> Dims:
    return tuple(sorted(dims, key=lambda dim: (dim.sites, dim.name)))


def reach(gain: float, filters: Iterable[Filter]) -> float:
    """The most that a convolution can make of values between -1 and 1."""
    return abs(gain) * math.prod(sum(map(abs, each.taps)) for each in filters)


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    dims: Dims

    @property
    def inputs(self) -> tuple["Value", ...]:
        return ()

    @property
    def target(self) -> "Value | None":
        """The lasting array that this operation overwrites, if any."""
        return None

    @cached_property
    def steady(self) -> bool:
        """Whether it changes only when a stimulus does."""
        return self.target is None and bool(self.inputs) and all(v.steady for v in self.inputs)


class Term(NamedTuple):
    """gain * (filters conv value), repeated along any dimension that the value lacks."""

    gain: float
    value: Value
    filters: tuple[Filter, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Value):
    array: Array
    steady = True


@dataclass(frozen=True, eq=False, repr=False)
class Stored(Value):
    """A node's own array, before this step's update."""

    node: str


@dataclass(frozen=True, eq=False, repr=False)
class Shown(Stored):
    """A stimulus's output, which is set from outside."""

    steady = True


@dataclass(frozen=True, eq=False, repr=False)
class Carried(Value):
    """What one step leaves for a node to read in the next."""

    zero_at_rest: bool


@dataclass(frozen=True, eq=False, repr=False)
class White(Value):
    """Standard normals. They are never stored: whatever needs them draws the same ones."""

    task: Task


@dataclass(frozen=True, eq=False, repr=False)
class Unary(Value):
    source: Value

    @property
    def inputs(self) -> tuple[Value, ...]:
        return (self.source,)


@dataclass(frozen=True, eq=False, repr=False)
class Surveyed(Unary):
    """Of each plane: its sums along both dimensions, and where it is far from `rest`."""

    rest: float


@dataclass(frozen=True, eq=False, repr=False)
class Summed(Unary):
    """The sum over some dimensions. Over one of the last two, its source is their survey."""


class Patch(NamedTuple):
    """gain * (filters conv (value - rest)). Sites surveyed as within `cut` may be skipped."""

    gain: float
    survey: Surveyed
    filters: tuple[Filter, ...]  # along the last two dimensions
    rest: float
    cut: float


@dataclass(frozen=True, eq=False, repr=False)
class Mix(Value):
    """A sum of unfiltered terms and patches."""

    terms: tuple[Term, ...]
    patches: tuple[Patch, ...] = ()
    into: Value | None = None

    @property
    def inputs(self) -> tuple[Value, ...]:
        surveys = [patch.survey for patch in self.patches]
        return (*(term.value for term in self.terms), *surveys, *(s.source for s in surveys))

    @property
    def target(self) -> Value | None:
        return self.into

    @cached_property
    def steady(self) -> bool:
        return not self.into and all(value.steady for value in self.inputs)


@dataclass(frozen=True, eq=False, repr=False)
class Postponed(Mix):
    """Patches for a carried plane, from arrays that last into the next step.

    They are added up only then, just before they are read, so that all such planes can take turns
    in one buffer that stays in cache.
    """


@dataclass(frozen=True, eq=False, repr=False)
class Relaxed(Value):
    """into += rate * (terms + noise - leak * into). Without `into`, it starts from zero."""

    MOST_TERMS: ClassVar[int] = 3  # that vary along the last dimension
    NOISE_RADIUS: ClassVar[int] = 3  # the most by which its noise is smoothed

    terms: tuple[Term, ...]
    noise: Term | None
    into: Value | None = None
    rate: float = 1.0
    leak: float = 0.0
    steady = False

    @property
    def inputs(self) -> tuple[Value, ...]:
        return tuple(term.value for term in self.terms)

    @property
    def target(self) -> Value | None:
        return self.into


@dataclass(frozen=True, eq=False, repr=False)
class Settled(Unary):
    """A plane's activation, with the noise that its sleeping regions are still owed."""


class Plane(NamedTuple):
    """A logistic field over two dimensions, which may sleep where it is far below threshold."""

    update: Relaxed
    output: Value  # as other fields get it
    activation: Value


@dataclass(frozen=True, eq=False, repr=False)
class Filtered(Unary):
    filter: Filter


@dataclass(frozen=True, eq=False, repr=False)
class Fired(Unary):
    function: Function
    beta: float


@dataclass(frozen=True, eq=False, repr=False)
class Mapped(Unary):
    """A matrix times the source, with both sides flattened in the order of the dimensions given."""

    matrix: sparse.csr_array
    rows: Dims
    columns: Dims


@dataclass(frozen=True, eq=False, repr=False)
class Multiplied(Value):
    factors: tuple[Value, Value]

    @property
    def inputs(self) -> tuple[Value, ...]:
        return self.factors


@dataclass(frozen=True, eq=False, repr=False)
class Updating(Unary):
    into: Value

    @property
    def target(self) -> Value:
        return self.into


@dataclass(frozen=True, eq=False, repr=False)
class Traced(Updating):
    node: Trace
    dt: float


@dataclass(frozen=True, eq=False, repr=False)
class Detected(Updating):
    """Where the highest site above threshold is. Without positions: when there first was one."""

    order: Dims  # of the sites: the first of equals wins
    positions: Array | None
    threshold: float
    ms_per_step: float


@dataclass(frozen=True, eq=False, repr=False)
class Called(Value):
    """A node with no operations of its own, whose NumPy step is called."""

    task: Task
    ports: dict[str, Value]
    into: Value

    @property
    def inputs(self) -> tuple[Value, ...]:
        return tuple(self.ports.values())

    @property
    def target(self) -> Value:
        return self.into


@dataclass(frozen=True, eq=False, repr=False)
class Returned(Updating):
    """The output of a called node whose recorded part is another, as with a field."""
