"""What a reader must know before trusting the estimates, and what to do about it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np
from scipy import stats

from dftgraph.errors import Notice
from dftgraph.fitting.fresh_run import FreshRun, lack_of_response, share_answered
from dftgraph.fitting.parameters import Parameter
from dftgraph.fitting.problem import FitProblem, accepts
from dftgraph.fitting.search import Found
from dftgraph.fitting.solutions import Solution
from dftgraph.fitting.tables import BesidePeople
from dftgraph.fitting.targets import FEWEST_PEOPLE, Target, people_of
from dftgraph.measures import statistics
from dftgraph.measures.statistics import Estimate
from dftgraph.report.text import percent
from dftgraph.results.commands import command_line
from dftgraph.study import Events
from dftgraph.study.design.trials import rebuild_trials

UNCONSTRAINED = 0.75  # the share of its range that an interval covers
PILED_UP = 0.35  # how near a bound half the draws lie, in widths of their interval, if it binds
TRADE_OFF = 0.8  # a rank correlation
UNLIKELY = 0.002  # the chance of a mismatch that is then no longer put down to chance
# A human value without an `se` is given this much room, as if from so few people.
FEW_PEOPLE, ROUGHLY = 10, 0.03
CLEARLY = 4  # standard errors. A larger loss or gain counts no more, so no one value decides.
UNLIKE = 1.5  # a ratio of two numbers of trials


class Findings:
    """Each method gives the sentences of one kind of finding."""

    def __init__(
        self, problem: FitProblem, found: Found, fresh: FreshRun, values: Sequence[BesidePeople]
    ) -> None:
        self.problem, self.found, self.fresh, self.values = problem, found, fresh, values
        self.space, self.inferred = problem.space, found.inferred
        self.fitted = [each for each in values if each.target.role == "fitted"]
        self.solution = fresh.solutions[0]
        self.points = self.space.points(self.solution.numbers)
        self.more_budget = f"`--budget {4 * max(problem.file.budget, found.spent)}`"

    def all(self) -> list[Notice]:
        if self.fresh.is_outdated:
            text = (
                "These are the estimates of the earlier version that made this folder, and they do "
                "not agree with the data. Fit again in another folder, named with -o."
            )
            return [Notice("outdated estimates", text)]
        misfit = list(self._fits_nowhere())
        by_kind = {
            "fits nowhere": misfit,
            "missing responses": self._missing_responses(),
            "kept start": self._kept_start(),
            "worse than start": self._worse_than_start(),
            "no interval": self._no_interval(),
            "several solutions": self._several_solutions(),
            "unlike trials": self._unlike_trials(),
            "not held out": self._not_held_out(),
            "undefined": self._undefined(),
        }
        if not self.fresh.missed_start:  # or else nothing that the search says can be trusted
            by_kind |= {
                "not settled": self._not_settled(),
                "weak estimate": self._weak_estimates(fits=not misfit),
                "trade-off": self._trade_offs(),
            }
        return [Notice(kind, text) for kind, texts in by_kind.items() for text in texts]

    def _fits_nowhere(self) -> Iterator[str]:
        """Both the fresh run and the emulators must miss, or else the fault may be the search's."""
        fitted, likelihood = self.fitted, self.inferred.likelihood

        def misses(estimates: Sequence[Estimate]) -> bool:
            means, se, _ = np.nan_to_num(np.array(estimates).T[:, :, None])
            means = np.where(np.isnan(np.array(estimates)[:, :1]), likelihood.human, means)
            has_se = [each.target.human.se is not None for each in fitted]
            in_pattern = np.any(likelihood.sizes_at(means, se)[has_se] > 1)
            return bool(in_pattern) or _is_unlikely(list(map(_miss, fitted, estimates)))

        if misses([each.model for each in fitted]) and misses([each.predicted for each in fitted]):
            deviates = [_miss(each, each.model) for each in fitted]
            order = np.argsort(-np.nan_to_num(deviates))
            worst = [
                f"{each.target} ({each.model.mean:.4g} against {each.target.human.value:.4g})"
                for each in (fitted[i] for i in order if i == order[0] or deviates[i] > 3)
            ]
            yield (
                "The model fits nowhere in these ranges. Even at the estimates it misses "
                f"{_listed(worst)}. The estimates are a compromise, and their intervals mean "
                "little. Unless another finding names the cause, free a value that acts on what it "
                "misses. `dftgraph sweep STUDY --sensitivity 0.1` shows which do."
            )

    def _missing_responses(self) -> Iterator[str]:
        targets = [each.target for each in self.fitted if not each.target.is_response_rate]
        shares = {each: share_answered(self.fresh.fitted, each).mean for each in targets}
        target = min(targets, key=lambda each: shares[each] - each.human.responded)
        is_held_back = np.mean(self.inferred.predictions.cost_of_silence(self.points) > 0) > 0.1
        if is_held_back or lack_of_response(self.fresh.fitted, target):
            advice = "If people had more time, raise the trial's `duration_ms`."
            if not people_of(self.problem.studies[target.condition.study], target):
                advice += " If they responded less often, give that share as `responded`."
            yield (
                f"Missing responses count against the model. For {target} it answers "
                f"{percent(shares[target])} of the trials at the estimates, "
                f"where people answered {percent(target.human.responded)}. {advice}"
            )

    def _kept_start(self) -> Iterator[str]:
        if not self.fresh.kept_start:
            return
        text = "Nothing beat the starting values on fresh participants, so they are the estimates."
        if self.fresh.missed_start:
            closer = [
                self._around(column, self.solution.best[column])
                for column, each in enumerate(self.space.estimates)
                if each.where == each.parameter.labels[0]
            ]
            text += (
                " The search did not find them, and so gives no interval. Search closer to them: "
                f"`{' '.join(closer)}`."
            )
        yield text

    def _worse_than_start(self) -> Iterator[str]:
        """Each value's loss is how much further it now is from people's, in standard errors."""
        losses = np.zeros(len(self.fitted))
        for index, each in enumerate(self.fitted):
            loss = abs(each.error(each.model)) - abs(each.error(each.start))
            if lack_of_response(self.fresh.start, each.target):
                loss = 0  # since the start does not give the value that people gave
            losses[index] = math.copysign(_ratio(loss, each.model.se, each.start.se), loss)
        losses = np.clip(np.nan_to_num(losses), -CLEARLY, CLEARLY)
        is_worse = stats.norm.sf(losses.sum() / math.sqrt(len(losses))) < UNLIKELY
        if is_worse and not self.problem.start_is_exact:
            yield (
                f"The estimates fit worse than the starting values: {np.sum(losses > 0)} of "
                f"{len(losses)} fitted values are now further from people's. This fit cannot give "
                "the starting values. Widen the ranges to hold them, and add :study or :condition "
                "to a path whose value differs between those."
            )

    def _no_interval(self) -> Iterator[str]:
        lacking = [self.space.estimates[i] for i in np.flatnonzero(self.inferred.lacks_interval)]
        if not lacking:
            return
        advice = "Give each value its `se`, or give a table with a row for each trial."
        if any(study.people for study in self.problem.studies.values()):
            advice = (
                f"That takes {FEWEST_PEOPLE} people in a condition. `--per-participant` gives each "
                "person's own intervals."
            )
        yield (
            f"The data give no interval for {_listed(lacking)}. Values from the same people share "
            "their error, and a fit absorbs it, so without standard errors only three or more "
            f"groups of people can show its size. {advice}"
        )

    def _several_solutions(self) -> Iterator[str]:
        first, *others = self.fresh.solutions
        if not others:
            return
        apart = np.abs(self.space.near(others[0].best, first.best) - first.best)
        column = int(np.argmax(apart / (self.points.std(axis=0) + 1e-12)))
        parameter, half = self.space.estimates[column].parameter, apart[column] / 2
        places = [
            f"{self._value(each, column)} ({percent(each.share)})" for each in self.fresh.solutions
        ]
        ends = first.best[column] - half, first.best[column] + half
        low, high = map(parameter.value, ends if parameter.turn else np.clip(ends, 0, 1))
        yield (
            f"There are {len(places)} separate solutions, with {self.space.estimates[column]} at "
            f"{' and '.join(places)}. The fresh run is of the first. Only a further measure or "
            "condition can tell them apart. If you can rule out the others, use "
            f"`{_free_option(parameter, low, high)}`."
        )

    def _unlike_trials(self) -> Iterator[str]:
        """A quantile or an SD depends on the number of trials that it is taken from."""
        simulated = {}
        for target in (each.target for each in self.fitted if not each.target.is_response_rate):
            study, measure = self.problem.studies[target.condition.study], target.human.measure
            setup, people = study.setup(target.condition.name), people_of(study, target)
            if not people or not isinstance(setup.paradigm, Events):
                continue
            stated = setup.paradigm.scorers[target.whole].measure
            if stated.across == "mean" and not stated.quantiles:
                continue
            if target.condition not in simulated:
                simulated[target.condition] = setup.paradigm.score(
                    rebuild_trials(setup.script(1, 0))
                )
            ours = simulated[target.condition].trials_of(measure)
            theirs = np.median([each.trials_of(measure) for each in people])
            if max(ours, theirs) > UNLIKE * min(ours, theirs):
                yield (
                    f"{target} comes from {theirs:g} trials of a person, and from {ours} of a "
                    "simulated participant. Quantiles and SDs depend on that number, which biases "
                    "the estimates. Change `repeat` in the study so that the two agree."
                )
                return

    def _not_held_out(self) -> Iterator[str]:
        """Measures that are `of` one another have the same numbers in the trials they share."""
        held, fitted = (
            [
                (target, self._source(target), dict(p.split("=", 1) for p in target.parts[1:]))
                for target in self.problem.targets
                if target.role == role and not target.is_response_rate
            ]
            for role in ("held out", "fitted")
        )
        for (target, source, levels), (other, its_source, its_levels) in product(held, fitted):
            is_related = source == its_source and target.whole != other.whole
            shared = (levels.keys() & its_levels.keys()) - {"quantile"}
            if is_related and all(levels[key] == its_levels[key] for key in shared):
                yield (
                    f"{target} is held out, but {other.human.measure} is fitted and has the same "
                    "numbers from some of the same trials. So it is no test of prediction. Hold "
                    f"out {other.whole} as well, or another measure instead."
                )
                return

    def _source(self, target: Target) -> tuple[object, ...]:
        """Whose numbers a value is made of: a condition, a paper and a measure."""
        condition, name = target.condition, target.whole
        paradigm = self.problem.studies[condition.study].setup(condition.name).paradigm
        scorers = paradigm.scorers if isinstance(paradigm, Events) else {}
        while name in scorers and scorers[name].measure.of and scorers[name].measure.is_plain:
            name = scorers[name].measure.of
        return condition, target.human.paper, name

    def _undefined(self) -> Iterator[str]:
        counts = {
            f"{each.target} ({each.participants - each.model.n} of {each.participants})": None
            for each in self.values
            if each.target.pool and each.model.n < each.participants
        }
        if counts:
            yield (
                f"At the estimates, some participants have no value of {_listed(list(counts))}. "
                "They diverge, or give no such response. The means are those of the others."
            )

    def _not_settled(self) -> Iterator[str]:
        """At most one reason is given, since the remedy is the same."""
        advice = f"Continue with {self.more_budget}."
        distinct = list({each.target.series: each for each in self.fitted}.values())
        deviates = list(map(_misprediction, distinct))
        if _is_unlikely(deviates):
            worst = distinct[int(np.nanargmax(deviates))]
            if self.problem.file.resolution:
                advice += " If that does not help, the grid of the search is too coarse."
            yield (
                "The search has not settled: the fresh run differs from what it predicted, most of "
                f"all for {worst.target} ({worst.model.mean:.4g} against "
                f"{worst.predicted.mean:.4g}). The estimates may lie at an instability. {advice}"
            )
        elif strayed := self._beyond_the_search():
            yield (
                f"The search has not settled: the estimate of {_listed(strayed)} lies beyond the "
                f"values of its later rounds. {advice}"
            )
        elif self.inferred.share_of_search > 0.5:
            yield (
                "The search has not settled as far as the data allow: its own noise adds more to "
                f"the intervals than people's does. {advice}"
            )

    def _beyond_the_search(self) -> list[object]:
        best, tried = self.solution.best, self.inferred.predictions.points
        later = self.space.near(tried[len(tried) // 2 :], best)
        margin = (self.solution.high - self.solution.low) / 2
        strayed = (best < later.min(axis=0) - margin) | (best > later.max(axis=0) + margin)
        return [self.space.estimates[column] for column in np.flatnonzero(strayed)]

    def _weak_estimates(self, fits: bool) -> Iterator[str]:
        ends = np.quantile(self.points, [0.025, 0.5, 0.975], axis=0).T
        for column, (estimate, (low, median, high)) in enumerate(
            zip(self.space.estimates, ends, strict=True)
        ):
            parameter, side = estimate.parameter, int(median > 0.5)
            value = f"{parameter.path}={self._value(self.solution, column)}"
            fix = f"fix it with `{command_line(['--set', value])}`"
            if parameter.labels[1:]:
                fix = "let all studies and conditions share one value"
            is_reached = (self.solution.low, self.solution.high)[side][column] == side
            is_piled_up = abs(median - side) <= PILED_UP * (high - low)
            if not self.inferred.has_effect[column]:
                yield (
                    f"{estimate} is not constrained: no fitted measure is seen to change with it. "
                    f"Add a measure that does, or {fix}."
                )
            elif high - low > UNCONSTRAINED * (parameter.turn or 1):
                yield (
                    f"{estimate} is not constrained: the data allow {min(high - low, 1):.0%} of "
                    f"its range. Add people or a measure that depends more on it, or {fix}."
                )
            elif not parameter.turn and (is_piled_up or (is_reached and fits)):
                bound = f"its {('lower', 'upper')[side]} bound of {parameter.free.range[side]:g}"
                text = f"The interval of {estimate} reaches {bound}"
                if is_piled_up:
                    text = f"The likely values of {estimate} are concentrated toward {bound}"
                if wider := self._wider(parameter, side):
                    yield f"{text}. A better fit may lie beyond it, so widen the range: `{wider}`."
                else:
                    yield f"{text}, and the model takes no value beyond it."

    def _trade_offs(self) -> Iterator[str]:
        ranks = stats.rankdata(self.points, axis=0).T
        varying = [(e, r) for e, r in zip(self.space.estimates, ranks, strict=True) if r.std()]
        by_paths = defaultdict(list)  # since a path may have an estimate at each of many ages
        for (first, its_ranks), (second, other_ranks) in combinations(varying, 2):
            correlation = np.corrcoef(its_ranks, other_ranks)[0, 1]
            if abs(correlation) > TRADE_OFF and first.parameter is not second.parameter:
                by_paths[first.parameter, second.parameter].append((first, second, correlation))
        for pairs in by_paths.values():
            first, second, correlation = max(pairs, key=lambda pair: abs(pair[2]))
            yield (
                f"{first} and {second} trade off (rank correlation {correlation:.2f}): a "
                "change in one can make up for a change in the other. Report their joint "
                "region, or fix one with --set."
            )

    def _value(self, solution: Solution, column: int) -> str:
        share = self.space.wrapped(solution.best)[column]
        return f"{self.space.estimates[column].parameter.rounded(share):.4g}"

    def _wider(self, parameter: Parameter, side: int) -> str:
        """The option for a range that goes on beyond one bound. Empty if the studies refuse it."""
        ends = list(parameter.free.range)
        for beyond in (1, 0.3, 0.1, 0.01):
            ends[side] = float(f"{parameter.value(1 + beyond if side else -beyond):.4g}")
            if parameter.is_whole:
                ends[side] = round(ends[side])
            if ends[side] != parameter.free.range[side] and accepts(
                self.problem, parameter, ends[side]
            ):
                return _free_option(parameter, *ends)
        return ""

    def _around(self, column: int, share: float) -> str:
        """The option for a range of a tenth of the width or less, which holds this value."""
        parameter = self.space.estimates[column].parameter
        low, high = map(parameter.value, np.clip([share - 0.05, share + 0.05], 0, 1))
        if value := parameter.value(share):
            near = sorted([value / 3, value * 3])
            low, high = max(low, near[0]), min(high, near[1])
        if parameter.is_whole:
            low, high = math.floor(low), math.ceil(high)
        return _free_option(parameter, low, high)


def _free_option(parameter: Parameter, low: float, high: float) -> str:
    free, words = parameter.free, [f"{low:.4g}", f"{high:.4g}"]
    if parameter.scale == "log":
        words.append("log")
    if free.each:
        words.append(free.each)
    if covariate := free.rises_with or free.falls_with:
        words.append(f"{'rises' if free.rises_with else 'falls'}_with={covariate}")
    return command_line(["--free", f"{parameter.path}={':'.join(words)}"])


def _listed(things: Sequence[object], most: int = 4) -> str:
    more = f" and {len(things) - most} more" if things[most:] else ""
    return ", ".join(map(str, things[:most])) + more


def _is_unlikely(deviates: Sequence[float]) -> bool:
    """By the largest of them (Bonferroni), which holds however they are correlated."""
    known = [z for z in deviates if not math.isnan(z)]
    return bool(known) and 2 * len(known) * stats.norm.sf(max(known)) < UNLIKELY


def _ratio(difference: float, *errors: float) -> float:
    return abs(difference) / (math.hypot(*errors) + 1e-9 * abs(difference) + 1e-12)


def _as_normal(t: float, freedom: int) -> float:
    return float(stats.norm.isf(stats.t.sf(t, freedom)))


def _miss(value: BesidePeople, estimate: Estimate) -> float:
    """How far a mean of the model is from people's, as a normal deviate."""
    human, people = value.target.human, len(value.target.deviations)
    rough = value.model.se * math.sqrt(value.participants / FEW_PEOPLE), ROUGHLY * human.value
    room = np.nan_to_num(rough if human.se is None else (human.se,))
    ratio = _ratio(value.error(estimate), estimate.se, *room)
    return _as_normal(ratio, people - 1) if people else ratio


def _misprediction(value: BesidePeople) -> float:
    target, predicted, model = value.target, value.predicted, value.model
    gap = statistics.difference(model.mean, predicted.mean, target.ring)
    small = (target.human.se or ROUGHLY * abs(target.human.value)) / 3  # so it cannot matter
    return _as_normal(_ratio(gap, model.se, predicted.se, small), model.n - 1)
