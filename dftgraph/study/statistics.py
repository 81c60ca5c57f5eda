"""Means, intervals and fits over participants. An undefined value is NaN, and is left out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from dftgraph.study.file import Fit, Value


class Estimate(NamedTuple):
    mean: float
    se: float
    n: int


class Interval(NamedTuple):
    """A difference with its 95% confidence interval."""

    difference: float
    ci_low: float
    ci_high: float


def estimate(values: ArrayLike) -> Estimate:
    given = np.asarray(values, float)
    defined = given[~np.isnan(given)]
    n = len(defined)
    se = defined.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan
    return Estimate(float(defined.mean()) if n else math.nan, float(se), n)


def mean(values: ArrayLike) -> float:
    return estimate(values).mean


def paired(first: ArrayLike, second: ArrayLike) -> tuple[Interval, int]:
    """First minus second by Student's t, and the number of participants who have both."""
    difference, se, n = estimate(np.subtract(first, second))
    return _interval(difference, se, n - 1), n


def independent(first: Estimate, second: Estimate) -> Interval:
    """First minus second, by Welch's t."""
    se = math.hypot(first.se, second.se)
    freedom = se**4 / sum(e.se**4 / (e.n - 1) for e in (first, second)) if se > 0 else 1
    return _interval(first.mean - second.mean, se, freedom)


def _interval(difference: float, se: float, freedom: float) -> Interval:
    margin = se * float(stdtrit(max(freedom, 1), 0.975))
    return Interval(difference, difference - margin, difference + margin)


def fit(rule: Fit, human: Sequence[Value], model: Mapping[tuple[str, str], float]) -> float:
    """The distance from people of the model's means, given by condition and measure.

    `rmse` is over all human values. `mean_error` is |model - human| / human, averaged within
    each measure and then over measures. It is undefined if the model lacks one of the means.
    """
    errors = defaultdict(list)
    for each in human:
        if each.measure in rule.measures:
            error = model.get((each.condition, each.measure), math.nan) - each.value
            errors[each.measure].append(
                error**2 if rule.rule == "rmse" else abs(error / each.value)
            )
    if rule.rule == "rmse":
        return math.sqrt(np.mean(np.concatenate(list(errors.values()))))
    return float(np.mean([np.mean(within) for within in errors.values()]))
