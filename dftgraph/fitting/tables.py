"""What a fit found, as rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.fitting.problem import Problem
from dftgraph.fitting.search import Found
from dftgraph.fitting.targets import Condition, Pool, Role, Target
from dftgraph.nodes import Array
from dftgraph.study.design import statistics
from dftgraph.study.design.file import Fit
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.statistics import Estimate
from dftgraph.study.running.scoring import Sample

RESPONSE_POINTS = 41

Samples = Mapping[Condition, Sample | None]  # None where the study refused the values


class Comparison(NamedTuple):
    """A human value beside the model's."""

    target: Target
    start: Estimate  # before the fit
    predicted: Estimate  # by the emulator, if the value was fitted
    model: Estimate  # in a fresh run at the estimates
    participants: int  # in that run, with those who have no value
    left_out: Row  # of its trials

    def error(self, estimate: Estimate) -> float:
        return statistics.difference(estimate.mean, self.target.human.value, self.target.ring)


def compare(problem: Problem, found: Found, start: Samples, fresh: Samples) -> list[Comparison]:
    comparisons = []
    for target in problem.targets:
        measure, samples = target.human.measure, (start[target.condition], fresh[target.condition])
        before, after = (statistics.estimate(s[measure] if s else (), target.ring) for s in samples)
        left_out: Row = {"undefined_trials": None, "responded": math.nan}
        if samples[1]:
            left_out = samples[1].left_out(measure)
        left_out["start_responded"] = (
            samples[0].left_out(measure)["responded"] if samples[0] else math.nan
        )
        predicted = Estimate(math.nan, math.nan, 0)
        if target.role == "fitted":
            mean, se = found.likelihood.predict(target, found.posterior.best[None])
            predicted = Estimate(float(mean[0]), float(se[0]), found.spent)
        participants = problem.participants[target.condition.study]
        comparisons.append(Comparison(target, before, predicted, after, participants, left_out))
    return comparisons


def estimates(problem: Problem, found: Found) -> list[Row]:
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
        | {"human": target.human.value, "human_se": target.human.se}
        | {"start": start.mean, "start_se": start.se}
        | {"predicted": predicted.mean, "predicted_se": predicted.se}
        | {"model": model.mean, "se": model.se, "n": model.n, "undefined": participants - model.n}
        | left_out
        for target, start, predicted, model, participants, left_out in comparisons
    ]


def scores(comparisons: Sequence[Comparison]) -> list[Row]:
    """One figure for each study's fitted values, and another for those that were held out."""
    pools: dict[tuple[Role, Pool], list[Comparison]] = {}
    for each in sorted(comparisons, key=lambda each: each.target.role):
        if each.target.pool:
            pools.setdefault((each.target.role, each.target.pool), []).append(each)
    return [
        {"study": pool.study, "role": role, "rule": pool.rule, "measure": pool.measure}
        | {"values": len(own)}
        | {run: _score(pool, own, run) for run in ("start", "predicted", "model")}
        for (role, pool), own in pools.items()
    ]


def _score(pool: Pool, comparisons: Sequence[Comparison], run: str) -> float:
    """By the study's rule, or else the root mean square of the errors in standard errors."""
    human = [each.target.human for each in comparisons]
    if pool.rule == "se":
        errors = np.array([each.error(getattr(each, run)) for each in comparisons])
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.sqrt(np.mean((errors / np.array([v.se for v in human])) ** 2)))
    keys = [(value.condition, value.measure) for value in human]
    means = {key: getattr(each, run).mean for key, each in zip(keys, comparisons, strict=True)}
    rings = {key: each.target.ring for key, each in zip(keys, comparisons, strict=True)}
    rule = Fit(rule=pool.rule, measures=tuple(value.measure for value in human))
    return statistics.fit(rule, human, means, rings)


def draws(problem: Problem, found: Found) -> list[Row]:
    return [_point(problem, point) for point in found.posterior.draws]


def searched(problem: Problem, found: Found) -> Iterator[Row]:
    """The mean of each fitted measure at each point that was simulated."""
    numbers = [number for number, each in enumerate(found.rounds, 1) for _ in each.points]
    for number, run in zip(numbers, found.runs, strict=True):
        means = {str(t): statistics.mean(run.of(t), t.ring) for t in problem.fitted}
        yield {"round": number, "n": run.participants} | _point(problem, run.point) | means


def responses(problem: Problem, found: Found) -> Iterator[Row]:
    """Each fitted measure as one estimate crosses its range, while the others stay."""
    shares = np.linspace(0, 1, RESPONSE_POINTS)
    for target in {each.series: each for each in problem.fitted}.values():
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


def _point(problem: Problem, point: Array) -> Row:
    pairs = zip(problem.space.estimates, point, strict=True)
    return {str(each): each.parameter.rounded(share) for each, share in pairs}
