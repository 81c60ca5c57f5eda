"""The engine's own passes over a dataflow, which leave one that the assembler can take as it is."""

import math
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dftgraph.engines.compiled import tolerances
from dftgraph.engines.compiled.coarse_grid import on_coarse_grid, taps_along
from dftgraph.engines.compiled.tolerances import SIGMOIDS, Levels, Tolerances, own_noise
from dftgraph.nodes import Field
from dftgraph.nodes.kernels import Filter
from dftgraph.plan import Plan
from dftgraph.plan import operations as ops
from dftgraph.plan.dataflow import Dataflow, needed_for
from dftgraph.plan.operations import Operation, Term, plain
from dftgraph.plan.passes import grouped, share_equal_operations

WIDEST_FAINT = 0.02  # so that no peak goes by the coarse grid, however weak its links
FAINTEST_STIMULUS = 1e-8  # A recording should show a stimulus as it was given, to the last digit.
FASTEST_TRACE = 0.1  # per step. A faster one could leave the range of float32 by its scale.
SLOWEST_BRIDGE = 1e-3  # with a smaller leak, catching up with a span would take too long


@dataclass(eq=False, repr=False)
class Survey(Operation):
    """A plane split into its strong and faint parts and its background. See survey.py."""

    negligible: float = math.inf
    faint_from: float = 0.0
    faint_width: float = 0.0
    coarse_axes: int = 0  # on how many of the last dimensions the faint part goes by the grid
    firing: ops.Fire | None = None  # then its source is the activation that this would fire
    levels: Levels = Levels()  # noqa: RUF009


@dataclass(eq=False, repr=False)
class ConvolvedTrace(Operation):
    """The convolution of a trace, kept up to date. It reads the trace and that one's source."""

    filters: tuple[Filter, ...]


@dataclass(eq=False, repr=False)
class FieldOutput(Operation):
    """All of a field's output, from the survey that has fired it."""


@dataclass(eq=False, repr=False)
class Whole(Operation):
    """The activation of a plane that is kept in parts. It is exact wherever it is `above`."""

    above: float = -math.inf


class Prepared(NamedTuple):
    """Both mappings are by the update of a field over a plane."""

    flow: Dataflow
    in_parts: dict[Operation, float]  # the size of the field's resting level
    noise_kept_apart: dict[ops.Update, Term]


def prepare(plan: Plan) -> Prepared:
    flow = plan.dataflow()
    _convolve_nan_apart(flow)
    in_parts = _planes_to_keep_in_parts(plan, flow)
    kept_apart = _noise_to_keep_apart(flow, in_parts)
    acting = _keep_read_outs_exact(plan, flow)
    allowed = Tolerances(plan, acting)
    if "convolve_traces_where_built" not in plan.without:
        _convolve_traces_where_built(flow)
    _survey_planes(plan, flow, allowed)
    _fire_in_surveys(plan, flow, allowed, kept_apart, acting)
    _join_parts(flow, in_parts)
    _convolve_apart(plan, flow)
    return Prepared(flow, dict(in_parts.items()), kept_apart)


def _convolve_nan_apart(flow: Dataflow) -> None:
    """A plane's convolution skips NaN. So convolve the numbers, and find where a NaN reaches."""

    def with_nan(term: Term, node: str) -> Term:
        source = term.source
        if not (term.filters and source.may_be_nan and len(source.dims) > 1):
            return term

        def total(*terms: Term) -> Operation:
            return ops.Sum(source.dims, terms, node=node)

        def pointwise(function: str, *inputs: Operation | float) -> Operation:
            arrays = [
                ops.Constant((), (), np.array(each), node=node) if isinstance(each, float) else each
                for each in inputs
            ]
            return ops.Pointwise(source.dims, plain(*arrays), function, node=node)

        values = total(term._replace(filters=()))
        defined = pointwise("greater_equal", values, values)
        ones = tuple(each._replace(taps=(1.0,) * len(each.taps)) for each in term.filters)
        reached = total(Term(1.0, pointwise("where", defined, 0.0, 1.0), ones))
        numbers = total(Term(1.0, pointwise("where", defined, values, 0.0), term.filters))
        return Term(1.0, pointwise("where", reached, math.nan, numbers))

    for op in flow.operations():
        op.terms = tuple(with_nan(term, op.node) for term in op.terms)


def _planes_to_keep_in_parts(plan: Plan, flow: Dataflow) -> dict[ops.Update, float]:
    """An Euler step is linear in its inputs, so each kind of input can have a state of its own."""
    operations = flow.operations()
    read = {source for op in operations for source in op.inputs}
    return {
        op: float(np.abs(plan.tasks[op.node].start()[op.state.part]).min())
        for op in sorted(operations, key=lambda op: op.node)
        if isinstance(op, ops.Update) and isinstance(plan.tasks[op.node].node, Field)
        if len(op.dims) == 2 and op.state not in read and abs(1 - op.leak) < 1 - SLOWEST_BRIDGE
        if not any(term.source.may_be_nan for term in op.terms)  # which a local part could drop
    }


def _noise_to_keep_apart(flow: Dataflow, updates: Iterable[ops.Update]) -> dict[ops.Update, Term]:
    """One noise for each field over a plane, and one field for each noise. See noise.py."""
    streams = Counter(op.stream for op in flow.operations() if isinstance(op, ops.Noise))
    found = {}
    for op in updates:
        for term in sorted(op.terms, key=lambda term: -abs(term.gain)):
            match term:
                case Term(_, ops.Noise(op.dims, stream=stream), ()) if streams[stream] == 1:
                    found[op], streams[stream] = term, 0
                    break
    return found


def _keep_read_outs_exact(plan: Plan, flow: Dataflow) -> list[Operation]:
    """Give read-outs and probes copies of what they share with the fields, and return the rest.

    The copies get no shortcuts. So a read-out is exact, and watching a node changes no other.
    """
    acts = [name not in plan.read_outs and not plan.tasks[name].derived for name, _ in flow.results]
    acting = needed_for(op for op, does in zip(flow.results.values(), acts, strict=True) if does)
    shared = set(acting)
    copies: dict[Operation, Operation] = {}
    originals = (ops.Constant, ops.Shown, ops.Stored, ops.Noise, ops.Recorded, *ops.WRITES_STATE)
    for op in acting * 2:  # the second round follows what is read late
        follows = any(term.source in copies for term in op.terms)
        if (len(op.dims) > 1 or follows) and not isinstance(op, originals):
            copies.setdefault(op, op.copy())
    for op in [*copies.values(), *(op for op in flow.operations() if op not in shared)]:
        op.read_from(lambda source: copies.get(source, source))
    return acting


def _convolve_traces_where_built(flow: Dataflow) -> None:
    """Keep the convolution of a slow trace over a plane from step to step. See traces.py."""
    kept: dict[tuple[Operation, tuple[Filter, ...]], Operation] = {}

    def from_kept(term: Term, reader: Operation) -> Term:
        trace = term.source
        if not (isinstance(trace, ops.BuildOrDecay) and term.filters and len(trace.dims) == 2):
            return term
        if trace.dims != reader.dims or max(trace.build, trace.decay) > FASTEST_TRACE:
            return term
        new = ConvolvedTrace(trace.dims, plain(trace, trace.source), term.filters, node=trace.node)
        return term._replace(source=kept.setdefault((trace, term.filters), new), filters=())

    for op in flow.operations():
        op.terms = tuple(from_kept(term, op) for term in op.terms)


def _fire_in_surveys(
    plan: Plan,
    flow: Dataflow,
    allowed: Tolerances,
    kept_apart: dict[ops.Update, Term],
    acting: list[Operation],
) -> None:
    """Let a survey work out the output of a field over a plane, with the shortcuts it tolerates."""
    surveys = {op.source: op for op in flow.operations() if isinstance(op, Survey)}
    fired: dict[Operation, Survey] = {}
    for op in acting:
        if op.may_be_nan:  # a quiet tile could hide it
            continue
        if isinstance(op, ops.Fire) and len(op.dims) == 2 and isinstance(op.source, ops.Update):
            terms = [kept_apart[op.source]] if op.source in kept_apart else []
            fired[op] = survey = surveys.get(op) or Survey(op.dims, (), node=op.node)
            faint = survey.faint_width if survey.coarse_axes == 2 else 0.0
            levels = tolerances.levels(op, own_noise(op.source, terms), allowed.of(op), faint)
            rest = float(plan.tasks[op.source.node].start()["output"].min())
            if (
                survey.coarse_axes
                and op.function in SIGMOIDS
                and survey.faint_width / 2 < rest < 0.25
            ):
                # The resting output is too high to be faint, so it counts as background instead.
                survey.faint_from, survey.negligible = rest - survey.faint_width / 2, -1.0
            if "summarise_quiet_tiles" in plan.without or survey.faint_from:
                levels = levels._replace(quiet_below=-math.inf, product_below=-math.inf)
            if "postpone_noise" in plan.without:
                levels = levels._replace(noiseless_below=-math.inf)
            survey.terms, survey.firing, survey.levels = op.terms, op, levels
    outputs = {
        op: FieldOutput(op.dims, plain(survey), node=op.node) for op, survey in fired.items()
    }
    for op in flow.operations():
        sources = fired if isinstance(op, ops.BuildOrDecay | ConvolvedTrace) else outputs
        op.read_from(lambda source: sources.get(source, source))  # noqa: B023


def _join_parts(flow: Dataflow, in_parts: Container[Operation]) -> None:
    """Give the whole activation to all readers of a plane but the survey that fires it."""
    whole: dict[tuple[Operation, float], Operation] = {}

    def joined(source: Operation, reader: Operation) -> Operation:
        if source not in in_parts or (isinstance(reader, Survey) and reader.firing):
            return source
        above = reader.threshold if isinstance(reader, ops.AtPeak) else -math.inf
        new = Whole(source.dims, plain(source), above, node=source.node)
        return whole.setdefault((source, above), new)

    for op in flow.operations():
        op.read_from(partial(joined, reader=op))


def _survey_planes(plan: Plan, flow: Dataflow, allowed: Tolerances) -> None:
    """Let convolutions and sums of a plane read a survey of it, which several can share."""
    surveys: dict[tuple[Operation, int], Survey] = {}
    operations, steady = flow.operations(), flow.steady()
    for op in operations:
        if not isinstance(op, ops.Sum) or all(len(term.source.dims) < 2 for term in op.terms):
            continue
        shares = dict(allowed.shares(op))
        groups = grouped(op.terms, lambda term: term.source)
        convolved = [g for g in groups if len(g[0].source.dims) == 2 and any(t.filters for t in g)]
        for terms in groups:
            source = terms[0].source
            worth_it = len(op.dims) == 2 and (terms[0].late or source in steady)
            worth_it &= not isinstance(source, ops.BuildOrDecay | ConvolvedTrace)  # they have marks
            worth_it &= not source.may_be_nan  # which would spread with the background
            if len(source.dims) != 2 or not (terms in convolved or worth_it):
                continue
            axes, width = 0, 0.0
            if source.dims == op.dims and "coarse_grid" not in plan.without and terms in convolved:
                axes, width = _coarse_grid_for(terms, allowed.ripple(op) / len(convolved))
            new = Survey(source.dims, plain(source), math.inf, 0, width, axes, node=source.node)
            survey = surveys.setdefault((source, axes), new)
            cut = 0.0 if "summarise_quiet_tiles" in plan.without else shares[source][0]
            survey.negligible = min(
                survey.negligible, cut, FAINTEST_STIMULUS if source in steady else cut
            )
            survey.faint_width = min(survey.faint_width, width)
            op.terms = tuple(t._replace(source=survey) if t in terms else t for t in op.terms)
    any_survey = {source: survey for (source, _), survey in surveys.items()}
    for op in operations:
        if isinstance(op, ops.Reduce) and len(op.source.dims) == 2:
            new = Survey(op.source.dims, op.terms, node=op.source.node)
            op.terms = plain(any_survey.setdefault(op.source, new))


def _coarse_grid_for(terms: list[Term], ripple: float) -> tuple[int, float]:
    """Along how many dimensions these convolutions can go by the grid, and for how wide a range."""
    across, along = terms[0].source.dims
    fits = [[on_coarse_grid(dim, term.filters) for term in terms] for dim in (along, across)]
    if not ripple or not all(fits[0]):
        return 0, 0.0
    axes, error = 1 + all(fits[1]), 0.0
    for term, *both in zip(terms, *fits, strict=True):
        norms = np.array(
            [np.abs(taps_along(dim, term.filters)[0]).sum() for dim in (along, across)]
        )
        errors = [fit.error if fit and axis < axes else 0.0 for axis, fit in enumerate(both)]
        error += abs(term.gain) * ((norms + errors).prod() - norms.prod())
    return axes, min(ripple / error, WIDEST_FAINT)


def _convolve_apart(plan: Plan, flow: Dataflow) -> None:
    """Give each convolution a sum of its own, unless it is from a plane into a plane.

    With more than two dimensions, the filter along each gets a sum of its own too.
    """

    def convolved(term: Term, node: str) -> Term:
        dims = term.source.dims
        steps = [term.filters] if len(dims) == 2 else [(each,) for each in term.filters]
        gain, term = term.gain, term._replace(gain=1.0)
        for filters in steps:
            term = Term(1.0, ops.Sum(dims, (term._replace(filters=filters),), node=node))
        return term._replace(gain=gain)

    def substitute(op: Operation) -> Operation:
        if isinstance(op, ops.Noise) and op.filters and len(op.dims) != 2:
            white = Term(1.0, op.copy(filters=()), op.filters)
            return convolved(white, op.node).source
        op.terms = tuple(
            convolved(term, op.node)
            if term.filters and not len(term.source.dims) == len(op.dims) == 2
            else term
            for term in op.terms
        )
        return op

    flow.rewrite(substitute)
    if "share_equal_operations" not in plan.without:
        share_equal_operations(flow, lambda op: len(op.dims) < 2 and isinstance(op, ops.Sum))
