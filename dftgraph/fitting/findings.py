"""What a reader must know before trusting the estimates, in words."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import stats

from dftgraph.errors import Notice
from dftgraph.fitting.problem import FitProblem
from dftgraph.fitting.search import Found
from dftgraph.fitting.tables import Comparison
from dftgraph.measures import statistics
from dftgraph.measures.statistics import Estimate

UNCONSTRAINED = 0.75  # the share of its range that an interval covers
PILED_UP = 0.35  # how near a bound half the draws lie, in widths of their interval, if it binds
TRADE_OFF = 0.8  # a rank correlation
UNLIKELY = 0.001  # the chance of a mismatch that is then no longer put down to chance
# A human value without an `se` is given this much room, as if from so few people.
FEW_PEOPLE, ROUGHLY = 10, 0.03
CLEARLY = 4  # standard errors. A larger loss or gain counts no more, so no one value decides.


def findings(problem: FitProblem, found: Found, comparisons: Sequence[Comparison]) -> list[Notice]:
    fitted = [each for each in comparisons if each.target.role == "fitted"]
    misfit = list(_fits_nowhere(fitted))
    by_kind = {
        "fits nowhere": misfit,
        "worse than start": _worse_than_start(fitted),
        "undefined": _undefined(comparisons),
        "not settled": [
            *_mispredicted(problem, fitted),
            *_unsettled(problem, found),
            *_noisy(fitted),
        ],
        "too few values": _too_few_values(problem),
        "weak estimate": _about_estimates(problem, found, fits=not misfit),
        "trade-off": _trade_offs(problem, found),
    }
    return [Notice(kind, text) for kind, texts in by_kind.items() for text in texts]


def _listed(things: Sequence[object], most: int = 4) -> str:
    more = f" and {len(things) - most} more" if things[most:] else ""
    return ", ".join(map(str, things[:most])) + more


def _is_unlikely(deviates: Sequence[float]) -> bool:
    known = [z for z in deviates if not math.isnan(z)]
    return bool(known) and stats.chi2.sf(np.sum(np.square(known)), len(known)) < UNLIKELY


def _ratio(difference: float, *errors: float) -> float:
    return abs(difference) / (math.hypot(*errors) + 1e-9 * abs(difference) + 1e-12)


def _fits_nowhere(fitted: Sequence[Comparison]) -> Iterator[str]:
    """Both the fresh run and the emulators must miss, or else the fault may be the search's."""

    def deviate(each: Comparison, estimate: Estimate) -> float:
        human = each.target.human
        rough = each.model.se * math.sqrt(each.participants / FEW_PEOPLE), ROUGHLY * human.value
        room = np.nan_to_num(rough if human.se is None else (human.se,))
        return _ratio(each.error(estimate), estimate.se, *room)

    deviates = [deviate(each, each.model) for each in fitted]
    if _is_unlikely(deviates) and _is_unlikely([deviate(each, each.predicted) for each in fitted]):
        order = np.argsort(-np.nan_to_num(deviates))
        worst = [fitted[i] for i in order if i == order[0] or deviates[i] > 3]
        misses = [
            f"{c.target} ({c.model.mean:.4g} against {c.target.human.value:.4g})" for c in worst
        ]
        yield (
            "The model fits nowhere in these ranges. Even at the estimates it misses "
            f"{_listed(misses)}. The estimates are a compromise, and their intervals mean little."
        )


def _worse_than_start(fitted: Sequence[Comparison]) -> Iterator[str]:
    """Each value's loss is how much further it now is from people's, in standard errors."""
    losses = np.zeros(len(fitted))
    for index, each in enumerate(fitted):
        loss = abs(each.error(each.model)) - abs(each.error(each.start))
        losses[index] = math.copysign(_ratio(loss, each.model.se, each.start.se), loss)
    losses = np.clip(np.nan_to_num(losses), -CLEARLY, CLEARLY)
    if stats.norm.sf(losses.sum() / math.sqrt(len(losses))) < UNLIKELY:
        yield (
            f"The estimates fit worse than the starting values: {np.sum(losses > 0)} of "
            f"{len(losses)} fitted values are now further from people's. Either the ranges or the "
            "sharing of values rule the start out, or the search needs a larger --budget."
        )


def _undefined(comparisons: Sequence[Comparison]) -> Iterator[str]:
    counts = {
        f"{each.target} ({each.participants - each.model.n} of {each.participants})": None
        for each in comparisons
        if each.target.pool and each.model.n < each.participants
    }
    if counts:
        yield (
            "At the estimates, some participants diverge or never respond, and so have no value of "
            f"{_listed(list(counts))}. The means are those of the others."
        )


def _mispredicted(problem: FitProblem, fitted: Sequence[Comparison]) -> Iterator[str]:
    distinct = list({each.target.series: each for each in fitted}.values())
    deviates = []
    for target, _, predicted, model, *_ in distinct:
        gap = statistics.difference(model.mean, predicted.mean, target.ring)
        small = (target.human.se or ROUGHLY * abs(target.human.value)) / 3  # so it cannot matter
        t = _ratio(gap, model.se, predicted.se, small)
        deviates.append(stats.norm.isf(stats.t.sf(t, model.n - 1)))
    if _is_unlikely(deviates):
        worst = distinct[int(np.nanargmax(deviates))]
        grid = ", or the grid of the search is too coarse" if problem.file.resolution else ""
        yield (
            "The search has not settled: the fresh run differs from what it predicted, most of all "
            f"for {worst.target} ({worst.model.mean:.4g} against {worst.predicted.mean:.4g}). The "
            f"estimates may lie at an instability{grid}. Continue with a larger --budget."
        )


def _unsettled(problem: FitProblem, found: Found) -> Iterator[str]:
    space, (low, high) = problem.space, found.posterior.intervals
    last, best = np.array(found.rounds[-1].points), found.posterior.best
    margin = (high - low) / 2
    strayed = (best < last.min(axis=0) - margin) | (best > last.max(axis=0) + margin)
    if moved := [each for each, has in zip(space.estimates, strayed, strict=True) if has]:
        yield (
            f"The search has not settled: the estimate of {_listed(moved)} lies beyond the values "
            "of its last round. Continue with a larger --budget."
        )


def _noisy(fitted: Sequence[Comparison]) -> Iterator[str]:
    """Without an `se`, what the fit leaves stands for the error of a human value."""
    ours = np.array([each.predicted.se for each in fitted])
    theirs = np.array([each.target.human.se or abs(each.error(each.predicted)) for each in fitted])
    if np.mean(ours > theirs) > 0.5:
        yield (
            "The search has not settled as far as the data allow. It knows most of the model's "
            "means less well than the human ones, so a larger --budget would narrow the intervals."
        )


def _too_few_values(problem: FitProblem) -> Iterator[str]:
    fitted = problem.fitted
    if all(t.human.se is None for t in fitted) and len(fitted) <= problem.space.freedom + 1:
        yield (
            "The human values have no se, and are too few to tell their error from "
            "what is left after the fit. That makes the intervals wide. Give each value its se."
        )


def _about_estimates(problem: FitProblem, found: Found, fits: bool) -> Iterator[str]:
    rows = zip(*found.posterior.intervals, np.median(found.posterior.draws, axis=0), strict=True)
    for estimate, (low, high, median) in zip(problem.space.estimates, rows, strict=True):
        reached = [side for side, end in enumerate((low, high)) if end == side]
        side = min(reached, key=lambda side: abs(median - side), default=0)
        bound = f"its {('lower', 'upper')[side]} bound of {estimate.parameter.free.range[side]:g}"
        if reached and abs(median - side) <= PILED_UP * (high - low):
            yield f"{estimate} is at {bound}. A better fit may lie beyond it: widen the range."
        elif high - low > UNCONSTRAINED:
            yield (
                f"The data do not constrain {estimate}: its interval covers {high - low:.0%} of "
                "its range, so its estimate says little."
            )
        elif reached and fits:
            yield f"The interval of {estimate} reaches {bound}, and may go on beyond it."


def _trade_offs(problem: FitProblem, found: Found) -> Iterator[str]:
    ranks = stats.rankdata(found.posterior.draws, axis=0).T
    varying = [(e, r) for e, r in zip(problem.space.estimates, ranks, strict=True) if r.std()]
    for (first, its_ranks), (second, other_ranks) in combinations(varying, 2):
        correlation = np.corrcoef(its_ranks, other_ranks)[0, 1]
        if abs(correlation) > TRADE_OFF and first.parameter is not second.parameter:
            yield (
                f"{first} and {second} trade off (rank correlation {correlation:.2f}): a change in "
                "one can make up for a change in the other. Report their joint region."
            )
