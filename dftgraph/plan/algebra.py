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
from dftgraph.plan.operations import (
    Constant,
    Filtered,
    Mix,
    Patch,
    Relaxed,
    Summed,
    Surveyed,
    Term,
    Value,
    White,
    reach,
)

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

    def surveyed(self, value: Value) -> Surveyed:
        return self.shared(Surveyed, value.dims, value, self.rests.get(value, 0.0))

    def summed(self, value: Value, kept: Dims) -> Value:
        """Sum over all but `kept`, in a fixed order, so that partial sums are shared."""
        while value.dims != kept:
            dims = value.dims
            inner = [dim for dim in dims[-2:] if dim not in kept] if len(dims) > 1 else []
            if inner:
                others = tuple(dim for dim in dims if dim != inner[0])
                value = self.shared(Summed, others, self.surveyed(value))
            else:
                value = self.shared(Summed, kept, value)
        return value

    def factored(self, terms: Terms, dims: Dims) -> Term:
        """The sum as a gain times one value, which may be white noise that is not yet drawn."""
        if len(terms) == 1 and terms[0].value.dims == dims and not terms[0].filters:
            return terms[0]
        return Term(1.0, self.value(terms, dims))

    def value(self, terms: Terms, dims: Dims, tolerance: float = 0.0) -> Value:
        """The sum as one array over `dims`."""
        plain, patches = self.simplified(terms, dims, tolerance)
        if len(plain) == 1 and not patches and plain[0].gain == 1 and plain[0].value.dims == dims:
            return plain[0].value
        mix = self.shared(Mix, dims, plain, patches)
        self.rests[mix] = sum(gain * self.rests.get(value, 0.0) for gain, value, _ in plain)
        return mix

    def stored(self, value: Value) -> Value:
        return self.value([Term(1.0, value)], value.dims)

    def assign(self, into: Value, terms: Terms, tolerance: float = 0.0) -> Value:
        return self.new(Mix(into.dims, *self.simplified(terms, into.dims, tolerance), into))

    def relax(
        self, into: Value, rate: float, terms: Terms, leak: float = 0.0, tolerance: float = 0.0
    ) -> Relaxed:
        """into += rate * (sum - leak * into)"""
        dims, terms = into.dims, collected(terms)
        noise = next((t for t in terms if t.value.dims == dims and _drawn_in_place(t)), None)
        plain, patches = self.simplified([t for t in terms if t is not noise], dims, tolerance)
        vectors = [term for term in plain if dims and dims[-1] in term.value.dims]
        if patches or len(vectors) > Relaxed.MOST_TERMS:
            plain = (Term(1.0, self.shared(Mix, dims, plain, patches)),)
        return self.new(Relaxed(dims, plain, noise, into, rate, leak))

    def drawn(self, term: Term) -> Term:
        """The term with any white noise in it drawn into an array."""
        if not isinstance(term.value, White):
            return term
        now, later = (term.filters, ()) if _drawn_in_place(term) else ((), term.filters)
        return Term(
            term.gain, self.shared(Relaxed, term.value.dims, (), Term(1.0, term.value, now)), later
        )

    def simplified(
        self, terms: Terms, dims: Dims, tolerance: float
    ) -> tuple[tuple[Term, ...], tuple[Patch, ...]]:
        """The parts of a `Mix`. Each patch may be off by `tolerance`."""
        groups = grouped(
            map(self.drawn, collected(terms)), lambda t: (t.value.dims, t.value.steady)
        )
        plain: Terms = []
        filtered: Terms = []
        for group in groups:
            first = group[0].value
            apart = first.dims != dims or (first.steady and len(groups) > 1)
            if apart and (any(term.filters for term in group) or _worth_adding(group, dims)):
                plain.append(Term(1.0, self.value(group, first.dims, tolerance)))
            else:
                plain += [term for term in group if not term.filters]
                filtered += [term for term in group if term.filters]

        patches = []
        # Planes that are mostly at rest cost less to convolve one by one than to add up.
        for gain, value, filters in (
            filtered if tolerance and len(dims) == 2 else self.merged(filtered, dims)
        ):
            in_plane = tuple(f for f in filters if len(dims) > 1 and f.dim in names_of(dims[-2:]))
            for outer in [f for f in filters if f not in in_plane]:
                source, value = value, self.shared(Filtered, dims, value, outer)
                self.rests[value] = self.rests.get(source, 0.0) * sum(outer.taps)
            if in_plane:
                patches.append(patch := self.patch(Term(gain, value, in_plane), tolerance))
                plain.append(
                    Term(gain * patch.rest * math.prod(sum(f.taps) for f in in_plane), ONE)
                )
            else:
                plain.append(Term(gain, value))
        return tuple(collected(plain)), tuple(patches)

    def merged(self, terms: Terms, dims: Dims) -> Terms:
        """The same sum with fewer convolutions."""
        if len(dims) == 1:
            sources = grouped(terms, lambda term: (term.value, term.filters[0].ring))
            terms = [_one_kernel(group) for group in sources]
        merged = []
        for group in grouped(terms, lambda term: term.filters):
            gain, value, _ = self.factored([Term(gain, value) for gain, value, _ in group], dims)
            merged.append(Term(gain, value, group[0].filters))
        return merged

    def patch(self, term: Term, tolerance: float) -> Patch:
        gain, value, filters = term
        survey = self.surveyed(value)
        cut = tolerance / most if (most := reach(gain, filters)) else 0.0
        if all(f.ring for f in filters):  # only there does a uniform level stay uniform
            return Patch(gain, survey, filters, survey.rest, cut)
        return Patch(gain, survey, filters, 0.0, cut - abs(survey.rest))


def _drawn_in_place(term: Term) -> bool:
    """Whether it is noise that can be drawn and smoothed row by row, as a field is updated."""
    sites = {dim.name: dim.sites for dim in term.value.dims}
    rows_and_columns = names_of(term.value.dims if len(sites) == 2 else term.value.dims[-1:])
    return isinstance(term.value, White) and all(
        dim in rows_and_columns
        and taps == taps[::-1]
        and len(taps) <= 2 * Relaxed.NOISE_RADIUS + 1 <= sites[dim]
        for dim, taps, _ in term.filters
    )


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
