"""What a fit found, as rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.fitting.problem import FitProblem
from dftgraph.fitting.search import Found
from dftgraph.fitting.targets import Condition, Pool, Role, Target, one_for_each_series
from dftgraph.measures import statistics
from dftgraph.measures.statistics import Estimate
from dftgraph.nodes import Array
from dftgraph.study.design.paradigm import Row
from dftgraph.study.running.scoring import Sample

RESPONSE_POINTS = 41

Samples = Mapping[Condition, Sample | None]  # None where the study refused the values


class Comparison(NamedTuple):
    """A human value beside the model's."""

    target: Target
    start: Estimate  # before the fit
    predicted: Estimate  # by the emulator, if the value was fitted
    model: Estimate  # in a fresh run at the estimates
    fresh: Row  # all that a study's summary says of that mean
    start_responded: float

    @property
    def participants(self) -> int:
        """In the fresh run, with those who have no value."""
        return int(self.fresh["n"] + self.fresh["undefined"] + self.fresh["failed"])

    def error(self, estimate: Estimate) -> float:
        return statistics.difference(estimate.mean, self.target.human.value, self.target.ring)


def compare(problem: FitProblem, found: Found, start: Samples, fresh: Samples) -> list[Comparison]:
    def summary(sample: Sample | None, target: Target) -> Row:
        if sample:
            return sample.summary(target.human.measure)
        nobody = {
            "n": 0,
            "undefined": len(problem.participants[target.condition.study]),
            "failed": 0,
        }
        return dict.fromkeys(["model", "se", "undefined_trials", "responded"], math.nan) | nobody

    summaries = {
        target.series: [summary(run[target.condition], target) for run in (start, fresh)]
        for target in one_for_each_series(problem.targets)
    }
    comparisons = []
    for target in problem.targets:
        rows = summaries[target.series]
        before, after = (Estimate(row["model"], row["se"], row["n"]) for row in rows)
        predicted = Estimate(math.nan, math.nan, 0)
        if target.role == "fitted":
            mean, se = found.likelihood.predict(target, found.posterior.best[None])
            predicted = Estimate(float(mean[0]), float(se[0]), found.spent)
        comparisons.append(
            Comparison(target, before, predicted, after, rows[1], rows[0]["responded"])
        )
    return comparisons


def estimates(problem: FitProblem, found: Found) -> list[Row]:
    """The column `where` is there only if some parameter has several estimates."""
    low, high = found.posterior.intervals
    shares = {"estimate": found.posterior.best, "low": low, "high": high}
    is_shared = not any(each.where for each in problem.space.estimates)
    return [
        {"path": parameter.path}
        | {key: parameter.rounded(point[column]) for key, point in shares.items()}
        | ({} if is_shared else {"where": where})
        for column, (parameter, where) in enumerate(problem.space.estimates)
    ]


def values(comparisons: Sequence[Comparison]) -> list[Row]:
    return [
        _named(target)
        | {"paper": target.human.paper, "role": target.role}
        | {"rule": target.pool and target.pool.rule}
        | {"human": target.human.value, "human_se": np.float64(target.human.se)}
        | {"start": start.mean, "start_se": start.se, "start_responded": start_responded}
        | {"predicted": predicted.mean, "predicted_se": predicted.se}
        | fresh
        for target, start, predicted, _, fresh, start_responded in comparisons
    ]


def scores(comparisons: Sequence[Comparison]) -> Iterator[Row]:
    """One figure for each study's fitted values, and another for those that were held out."""
    pools: dict[tuple[Role, Pool], list[Comparison]] = {}
    for each in sorted(comparisons, key=lambda each: each.target.role):
        if each.target.pool:
            pools.setdefault((each.target.role, each.target.pool), []).append(each)
    for (role, pool), own in pools.items():
        row: Row = {"study": pool.study, "role": role, "rule": pool.rule, "measure": pool.measure}
        row["values"], human = len(own), [each.target.human for each in own]
        for run in ("start", "predicted", "model"):
            errors = [each.error(getattr(each, run)) for each in own]
            row[run] = statistics.distance(pool.rule, human, errors)
        means = {each.target.series: each for each in own}.values()
        row["undefined"] = sum(each.participants - each.model.n for each in means)
        yield row | {
            "undefined_trials": np.nansum([each.fresh["undefined_trials"] for each in means])
        }


def draws(problem: FitProblem, found: Found) -> list[Row]:
    return [_point(problem, point) for point in found.posterior.draws]


def searched(problem: FitProblem, found: Found) -> Iterator[Row]:
    """The mean of each fitted measure at each point that was simulated."""
    numbers = [number for number, each in enumerate(found.rounds, 1) for _ in each.points]
    targets = one_for_each_series(problem.fitted)
    for number, run in zip(numbers, found.runs, strict=True):
        means = {str(t): statistics.mean(run.of(t), t.ring) for t in targets}
        yield {"round": number, "n": run.participants} | _point(problem, run.point) | means


def responses(problem: FitProblem, found: Found) -> Iterator[Row]:
    """Each fitted measure as one estimate crosses its range, while the others stay."""
    shares = np.linspace(0, 1, RESPONSE_POINTS)
    for target in one_for_each_series(problem.fitted):
        for column in problem.space.columns(target.condition):
            points = np.tile(found.posterior.best, (RESPONSE_POINTS, 1))
            points[:, column], parameter = shares, problem.space.estimates[column].parameter
            means, errors = found.likelihood.predict(target, points)
            means[found.likelihood.lack_of_response(points, target.condition) > 0] = np.nan
            for share, mean, se in zip(shares, means, errors, strict=True):
                place = {"path": parameter.path, "value": parameter.value(share)}
                yield _named(target) | place | {"predicted": mean, "se": se}


def _named(target: Target) -> Row:
    study, condition = target.condition
    return {"study": study, "condition": condition, "measure": target.human.measure}


def _point(problem: FitProblem, point: Array) -> Row:
    pairs = zip(problem.space.estimates, point, strict=True)
    return {str(each): each.parameter.rounded(share) for each, share in pairs}
