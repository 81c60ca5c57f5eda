"""The savings that follow from linearity.

A linear node is not computed but kept as a list of terms, until something needs the array. Then:

- terms with one kernel are added first and convolved once;
- the parts of a one-dimensional kernel become one kernel;
- terms over fewer dimensions, such as ridges, are added up at their own size;
- terms that follow from stimuli alone are added up only when a stimulus changes;
- equal operations are done once, whoever asks for them.

How a sum is grouped depends on its own terms alone, so a probe changes no other node's rounding.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np

from dftgraph.nodes.dimensions import Dims, names_of
from dftgraph.nodes.kernels import Filter
from dftgraph.plan.operations import Constant, Filtered, Mix, Patch, Summed, Term, Value, White

V = TypeVar("V", bound=Value)
Terms = list[Term]

ONE = Constant((), np.ones(()))


def grouped(terms: Iterable[Term], key: Callable[[Term], Hashable]) -> list[Terms]:
    groups: dict[Hashable, Terms] = {}
    for term in terms:
        groups.setdefault(key(term), []).append(term)
    return list(groups.values())


def collected(terms: Iterable[Term]) -> Terms:
    """The same sum with like terms added up, and without those of gain 0."""
    groups = grouped(terms, lambda term: (term.value, term.filters))
    sums = [group[0]._replace(gain=sum(term.gain for term in group)) for group in groups]
    return [term for term in sums if term.gain]


def scaled(gain: float, terms: Terms) -> Terms:
    return [term._replace(gain=gain * term.gain) for term in terms]


class Algebra:
    def __init__(self) -> None:
        self.owner = ""  # the node on whose behalf operations are being made
        self.owners: dict[Value, str] = {}  # all operations, each after its inputs
        self.rests: dict[Value, float] = {}  # the level near which most sites of a value lie
        self._shared: dict[tuple[Any, ...], Any] = {}

    def new(self, value: V) -> V:
        self.owners[value] = self.owner
        _ = value.steady  # cached now, while that takes no recursion
        return value

    def shared(self, kind: type[V], *fields: Any) -> V:
        if (kind, *fields) not in self._shared:
            self._shared[kind, *fields] = self.new(kind(*fields))
        value: V = self._shared[kind, *fields]
        return value

    def summed(self, value: Value, kept: Dims) -> Value:
        """Sum over all but `kept`: the last dimension last, so that partial sums are shared."""
        for dims in (kept + tuple(d for d in value.dims[-1:] if d not in kept), kept):
            if dims != value.dims:
                value = self.shared(Summed, dims, value)
        return value

    def factored(self, terms: Terms, dims: Dims) -> Term:
        """The sum as a gain times one value, which may be white noise that is not yet drawn."""
        if len(terms) == 1 and terms[0].value.dims == dims and not terms[0].filters:
            return terms[0]
        return Term(1.0, self.value(terms, dims))

    def value(self, terms: Terms, dims: Dims, tolerance: float = 0.0) -> Value:
        """The sum as one array over `dims`."""
        plain, patches, noise = self.simplified(terms, dims, tolerance)
        if len(plain) == 1 and not (patches or noise):
            (only,) = plain
            if only.gain == 1 and only.value.dims == dims:
                return only.value
        mix = self.shared(Mix, dims, plain, patches, noise)
        if not patches:
            self.rests[mix] = sum(gain * self.rests.get(value, 0.0) for gain, value, _ in plain)
        return mix

    def stored(self, value: Value) -> Value:
        return self.value([Term(1.0, value)], value.dims)

    def assign(self, into: Value, terms: Terms, tolerance: float = 0.0) -> Value:
        return self.new(Mix(into.dims, *self.simplified(terms, into.dims, tolerance), into))

    def integrate(self, into: Value, rate: float, terms: Terms, tolerance: float = 0.0) -> Value:
        """into += rate * sum"""
        late = [t for t in terms if t.filters and not isinstance(t.value, White)]
        rest = [term for term in terms if term not in late]
        for group in grouped(late, lambda term: term.value.dims):
            rest.append(Term(1.0, self.value(group, group[0].value.dims, tolerance)))
        plain, patches, noise = self.simplified(rest, into.dims, 0.0)
        if patches:  # they are added after the rest, too late for the rate
            plain, noise = (Term(1.0, self.shared(Mix, into.dims, plain, patches, noise)),), None
        return self.new(Mix(into.dims, plain, (), noise, into, rate))

    def simplified(
        self, terms: Terms, dims: Dims, tolerance: float
    ) -> tuple[tuple[Term, ...], tuple[Patch, ...], Term | None]:
        """The parts of a `Mix`. Each patch may be off by `tolerance`."""
        terms = collected(terms)
        noise = next((term for term in terms if _drawn_in_place(term, dims)), None)
        terms = [
            term._replace(value=self.stored(term.value)) if isinstance(term.value, White) else term
            for term in terms
            if term is not noise
        ]
        alone = not noise and len({(t.value.dims, t.value.steady) for t in terms}) == 1
        plain: Terms = []
        filtered: Terms = []
        for group in grouped(terms, lambda term: (term.value.dims, term.value.steady)):
            first = group[0].value
            apart = first.dims != dims or (first.steady and not alone)
            if apart and (any(term.filters for term in group) or _worth_adding(group, dims)):
                plain.append(Term(1.0, self.value(group, first.dims, tolerance)))
            else:
                plain += [term for term in group if not term.filters]
                filtered += [term for term in group if term.filters]

        patches = []
        for gain, value, filters in self.merged(filtered, dims):
            in_plane = tuple(f for f in filters if len(dims) > 1 and f.dim in names_of(dims[-2:]))
            for outer in [f for f in filters if f not in in_plane]:
                value = self.shared(Filtered, dims, value, outer)
            if in_plane:
                patches.append(patch := self.patch(Term(gain, value, in_plane), tolerance))
                plain.append(
                    Term(gain * patch.rest * math.prod(sum(f.taps) for f in in_plane), ONE)
                )
            else:
                plain.append(Term(gain, value))
        return tuple(collected(plain)), tuple(patches), noise

    def merged(self, terms: Terms, dims: Dims) -> Terms:
        """The same sum with fewer convolutions."""
        if len(dims) == 1:
            sources = grouped(terms, lambda term: (term.value, term.filters[0].ring))
            terms = [_one_kernel(group) for group in sources]
        return [
            self.factored([Term(gain, value) for gain, value, _ in group], dims)._replace(
                filters=group[0].filters
            )
            for group in grouped(terms, lambda term: term.filters)
        ]

    def patch(self, term: Term, tolerance: float) -> Patch:
        # Sites that are each within `cut` of rest add at most cut * |gain| * sum |taps|.
        reach = abs(term.gain) * math.prod(sum(map(abs, f.taps)) for f in term.filters)
        # Only on a ring does a uniform level stay uniform.
        uniform = tolerance and all(f.ring for f in term.filters)
        rest = self.rests.get(term.value, 0.0) if uniform else 0.0
        return Patch(*term, rest, tolerance / reach if reach else 0.0)


def _drawn_in_place(term: Term, dims: Dims) -> bool:
    """Whether noise can be drawn and smoothed row by row, as the sum is made."""
    by_rows = len(dims) <= 2 or all(f.dim == dims[-1].name for f in term.filters)
    return isinstance(term.value, White) and term.value.dims == dims and by_rows


def _worth_adding(group: Terms, dims: Dims) -> bool:
    first = group[0].value
    return len(group) > 1 and (first.steady or len(dims) > 1)


def _one_kernel(terms: Terms) -> Term:
    if len(terms) == 1:
        return terms[0]
    size = max(len(term.filters[0].taps) for term in terms)
    parts = [gain * np.pad(f.taps, (size - len(f.taps)) // 2) for gain, _, (f,) in terms]
    dim, _, ring = terms[0].filters[0]
    return Term(1.0, terms[0].value, (Filter(dim, tuple(np.sum(parts, 0).tolist()), ring),))
