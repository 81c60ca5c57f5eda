"""The exact savings. Each is a pass over the dataflow that changes nothing but rounding.

How a pass groups a sum depends on that sum's own terms alone, so a probe or an unconnected node
changes no bit of any other node.
"""

from collections.abc import Callable, Hashable, Iterable

import numpy as np

from dftgraph.nodes.kernels import Filter
from dftgraph.plan import operations as ops
from dftgraph.plan.dataflow import Dataflow
from dftgraph.plan.operations import Operation, Term


def share_equal_operations(flow: Dataflow, among: Callable[[Operation], bool] = bool) -> None:
    """Do equal operations once, such as a field's total that several projections need."""
    first: dict[Hashable, Operation] = {}

    def shared(op: Operation) -> Operation:
        if isinstance(op, (ops.Shown, ops.Stored, *ops.WRITES_STATE)) or not among(op):
            return op
        settings = [each for name, each in vars(op).items() if name != "node"]
        key = type(op), *[each if isinstance(each, Hashable) else id(each) for each in settings]
        return first.setdefault(key, op)

    if flow.rewrite(shared):
        first.clear()
        flow.rewrite(shared)  # now that what they read late is shared, more of them are equal


def add_stimuli_once(flow: Dataflow) -> None:
    """Add and convolve what follows from stimuli alone only when a stimulus changes."""
    steady = flow.steady()
    for op in _sums(flow):
        if op not in steady:
            lasting = [t for t in op.terms if t.source in steady and not t.skips_update_1]
            _add_apart(op, lasting)


def add_ridges_at_their_own_size(flow: Dataflow) -> None:
    """Add up the inputs that lack a dimension before they are repeated along it."""
    for op in _sums(flow):
        if len(op.dims) > 1:
            _add_apart(op, [term for term in op.terms if term.source.dims not in ((), op.dims)])


def merge_kernel_parts(flow: Dataflow) -> None:
    """Make one kernel of the parts of a one-dimensional one, such as a Mexican hat."""
    for op in _sums(flow):
        lines = [term for term in op.terms if term.filters and len(term.source.dims) == 1]
        for parts in grouped(lines, lambda t: (t._replace(gain=1, filters=()), t.filters[0].ring)):
            if len(parts) > 1:
                size = max(len(term.filters[0].taps) for term in parts)
                taps = sum(
                    term.gain
                    * np.pad(term.filters[0].taps, (size - len(term.filters[0].taps)) // 2)
                    for term in parts
                )
                dim, _, ring = parts[0].filters[0]
                merged = Filter(dim, tuple(np.asarray(taps).tolist()), ring)
                _replace(op, parts, parts[0]._replace(gain=1.0, filters=(merged,)))


def add_before_convolving(flow: Dataflow) -> None:
    """Add up the inputs that have the same kernel, and convolve once.

    Two-dimensional inputs stay apart: each is mostly silent, which an engine can exploit.
    """
    for op in _sums(flow):
        filtered = [term for term in op.terms if term.filters and len(term.source.dims) != 2]
        for alike in grouped(filtered, lambda term: (term.source.dims, term.filters)):
            if len(alike) > 1:
                unfiltered = tuple(term._replace(filters=()) for term in alike)
                total = ops.Sum(alike[0].source.dims, unfiltered, node=op.node)
                _replace(op, alike, Term(1.0, total, alike[0].filters))


PASSES: dict[str, Callable[[Dataflow], None]] = {
    each.__name__: each
    for each in (
        share_equal_operations,
        add_stimuli_once,
        add_ridges_at_their_own_size,
        merge_kernel_parts,
        add_before_convolving,
    )
}


def grouped(terms: Iterable[Term], key: Callable[[Term], Hashable]) -> list[list[Term]]:
    groups: dict[Hashable, list[Term]] = {}
    for term in terms:
        groups.setdefault(key(term), []).append(term)
    return list(groups.values())


def _sums(flow: Dataflow) -> list[Operation]:
    """Those of several terms, since only they can be regrouped."""
    return [op for op in flow.operations() if isinstance(op, ops.Sum) and len(op.terms) > 1]


def _replace(op: Operation, old: list[Term], new: Term) -> None:
    op.terms = (*(term for term in op.terms if term not in old), new)


def _add_apart(op: Operation, terms: list[Term]) -> None:
    """Give those of the terms that have the same dimensions a sum of their own."""
    for group in grouped(terms, lambda term: term.source.dims):
        if len(group) > 1:
            _replace(
                op, group, Term(1.0, ops.Sum(group[0].source.dims, tuple(group), node=op.node))
            )
