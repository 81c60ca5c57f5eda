"""The few array operations in which any step can be stated.

An operation also stands for the array that it gives. Every such array has its dimensions in one
order, the longest last, so that none ever has to be transposed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from dftgraph.nodes import Array, Dimension
from dftgraph.nodes.dimensions import Dims
from dftgraph.nodes.fields import Function
from dftgraph.nodes.kernels import Filter
from dftgraph.nodes.lazy_scipy import sparse
from dftgraph.plan.task import Task


def ordered(dims: Iterable[Dimension]) -> Dims:
    return tuple(sorted(dims, key=lambda dim: (dim.sites, dim.name)))


class Term(NamedTuple):
    """gain * (filters conv source), repeated along any dimension that the source lacks."""

    gain: float
    source: "Operation"
    filters: tuple[Filter, ...] = ()
    late: bool = False  # the source is read as the previous step left it
    skips_update_1: bool = False  # as a projection does, which sends nothing while at rest


@dataclass(eq=False, repr=False)
class Operation:
    dims: Dims
    terms: tuple[Term, ...]  # its inputs. Only a `Sum` gives them gains and filters, or reads late.
    node: str = field(default="", kw_only=True)  # for which it was first needed
    may_be_nan: bool = field(default=False, kw_only=True)  # as what follows from a `peak` may

    def __post_init__(self) -> None:
        if not isinstance(self, WRITES_STATE):  # a NaN in a field or trace stops the run
            self.may_be_nan |= any(term.source.may_be_nan for term in self.terms)

    @property
    def source(self) -> "Operation":
        """The first input, for an operation that has only one."""
        return self.terms[0].source

    @property
    def inputs(self) -> list["Operation"]:
        """The operations whose result of this same step it needs."""
        return [term.source for term in self.terms if not term.late]

    def read_from(self, substitute: Callable[["Operation"], "Operation"]) -> None:
        """Replace each of its sources by what `substitute` makes of it."""
        for index, term in enumerate(self.terms):
            if (source := substitute(term.source)) is not term.source:
                before, after = self.terms[:index], self.terms[index + 1 :]
                self.terms = (*before, term._replace(source=source), *after)

    def copy(self, **changes: Any) -> Self:
        return replace(self, **changes)


def plain(*sources: Operation) -> tuple[Term, ...]:
    """Inputs that are read as they are."""
    return tuple(Term(1.0, source) for source in sources)


@dataclass(eq=False, repr=False)
class Constant(Operation):
    values: Array


@dataclass(eq=False, repr=False)
class Shown(Operation):
    """A stimulus's output, which is set from outside between steps."""


@dataclass(eq=False, repr=False)
class Stored(Operation):
    """An array of a node's state, before this step's update."""

    part: str


@dataclass(eq=False, repr=False)
class Queue(Stored):
    """A part of a node's state that holds so many arrays. Only its `Delayed` changes it."""

    length: int


@dataclass(eq=False, repr=False)
class Time(Operation):
    """The `clock`, `time` or `time_ms` of a node's context."""

    quantity: str
    per_step: float


@dataclass(eq=False, repr=False)
class Noise(Operation):
    """Standard normals from its node's stream, new at each step, and smoothed by the filters."""

    stream: str
    filters: tuple[Filter, ...] = ()


@dataclass(eq=False, repr=False)
class Sum(Operation):
    """The sum of its terms."""


@dataclass(eq=False, repr=False)
class Copy(Sum):
    """Keeps a stimulus or noise for the next step, by when the original will have changed."""


@dataclass(eq=False, repr=False)
class Update(Sum):
    """An Euler step in place: state += sum of terms - leak * state. A leak of 1 assigns the sum."""

    state: Stored
    leak: float


@dataclass(eq=False, repr=False)
class Reduce(Operation):
    """The sum over the one dimension of its source that it lacks."""


@dataclass(eq=False, repr=False)
class Fire(Operation):
    function: Function
    beta: float


@dataclass(eq=False, repr=False)
class Pointwise(Operation):
    """A NumPy function of its inputs, site by site. True is 1 and false is 0."""

    function: str


@dataclass(eq=False, repr=False)
class Transform(Operation):
    """A matrix times the source, with both sides flattened in the order of the dimensions given."""

    matrix: "sparse.csr_array"
    rows: Dims
    columns: Dims


@dataclass(eq=False, repr=False)
class ShiftedBy(Operation):
    """See `dftgraph.nodes.shifted_by`. The matrix is that of a `Transform` of the convolution."""

    matrix: "sparse.csr_array"
    rows: Dims
    columns: Dims
    pairs: tuple[tuple[Dimension, Dimension], ...]  # a dimension that moves, and that of `by`
    sign: int


@dataclass(eq=False, repr=False)
class BumpAt(Operation):
    """See `dftgraph.nodes.bump_at`."""

    sigma: float
    ring: bool
    normalize: bool


@dataclass(eq=False, repr=False)
class Delayed(Operation):
    """See `dftgraph.nodes.delayed`."""

    queue: Queue


@dataclass(eq=False, repr=False)
class BuildOrDecay(Operation):
    """The step of a memory trace, in place: see `dftgraph.nodes.build_or_decay`."""

    state: Stored
    threshold: float
    build: float
    decay: float
    always: bool


@dataclass(eq=False, repr=False)
class AtPeak(Operation):
    """See `dftgraph.nodes.at_peak`. Of equally high sites, the first in `order` counts."""

    values: Array  # with its axes in `order`
    order: Dims
    threshold: float


@dataclass(eq=False, repr=False)
class Call(Operation):
    """The output of a node whose step cannot be compiled, and so runs in Python."""

    task: Task
    ports: tuple[str, ...]  # the name of each input
    reason: str


@dataclass(eq=False, repr=False)
class Recorded(Operation):
    """The part that a recording holds of a called node, where that is not its output."""


WRITES_STATE = Update, BuildOrDecay, Delayed, Call
ONE = Constant((), (), np.ones(()))


def collected(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The same sum with like terms added up, and without those that are sure to be 0."""
    gains: dict[tuple[Any, ...], float] = {}
    for term in terms:
        gains[term[1:]] = gains.get(term[1:], 0.0) + term.gain
    terms = [Term(gain, *rest) for rest, gain in gains.items()]
    return tuple(term for term in terms if term.gain or term.source.may_be_nan)
