"""Means and intervals over participants. An undefined value is NaN, and is left out.

Given a `ring`, the values are positions on it, and every statistic is the circular one.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from dftgraph.measures.quantities import Value
from dftgraph.measures.rings import Ring
from dftgraph.nodes import Array


class Estimate(NamedTuple):
    mean: float
    se: float
    n: int


class Interval(NamedTuple):
    """A difference with its 95% confidence interval."""

    difference: float
    ci_low: float
    ci_high: float


def estimate(values: ArrayLike, ring: Ring | None = None) -> Estimate:
    given = np.asarray(values, float)
    defined = given[~np.isnan(given)]
    n, centre = len(defined), mean(defined, ring)
    if n < 2 or math.isnan(centre):
        return Estimate(centre, math.nan, n)
    if math.isclose(defined.min(), defined.max(), rel_tol=1e-14):  # equal but for rounding
        return Estimate(centre, 0.0, n)
    deviations = defined - centre
    if ring:
        # The delta method for the direction of the mean vector. For positions that lie close
        # together it gives the usual standard error, and it grows as they spread round the ring.
        vectors = ring.vectors(deviations)
        deviations = vectors.imag / vectors.real.mean() * ring.length / (2 * math.pi)
    return Estimate(centre, math.sqrt(np.square(deviations).sum() / (n - 1) / n), n)


def mean(values: ArrayLike, ring: Ring | None = None) -> float:
    """Average numbers, and leave out those that are NaN.

    Args:
        values: The numbers, in an array of any shape.
        ring: The ring on which they are positions, if they are. The mean is then circular.

    Returns:
        The mean, or NaN if no value is defined or the positions cancel each other.
    """
    if ring:
        return float(means(np.ravel(values), ring))
    given = np.asarray(values, float)
    defined = given[~np.isnan(given)]
    return float(defined.sum()) / defined.size if defined.size else math.nan


def means(values: ArrayLike, ring: Ring | None = None) -> Any:
    """The mean along the first axis."""
    terms = ring.vectors(values) if ring else np.asarray(values, float)
    defined = ~np.isnan(terms)
    with np.errstate(invalid="ignore"):
        average = np.where(defined, terms, 0).sum(axis=0) / defined.sum(axis=0)
    return ring.position(average) if ring else average


def held(course: Array, steps: int) -> Array:
    """A time course, along the last axis, that stays at its last value for up to so many steps."""
    if (missing := steps - course.shape[-1]) <= 0:
        return course
    return np.concatenate([course, course[..., -1:].repeat(missing, axis=-1)], axis=-1)


def excerpt(course: Array, start: int, end: int) -> Array:
    """`course[start:end]`, where the first and the last value stand for all time beyond them."""
    return course.take(np.arange(start, end), mode="clip")


def mean_course(courses: Sequence[Array], ring: Ring | None = None) -> Array:
    """Average the time courses of trials that may differ in length.

    A trial that has ended keeps its last value, so the mean is of the same trials throughout.

    Args:
        courses: For each trial, an array with a value for each step.
        ring: The ring on which the values are positions, if they are.

    Returns:
        The mean for each step of the longest trial.
    """
    if len(courses) == 1:
        return np.asarray(courses[0], float)
    padded = np.empty((len(courses), max(map(len, courses))))
    for row, course in zip(padded, courses, strict=True):
        row[: len(course)] = course
        row[len(course) :] = course[-1] if len(course) else math.nan
    return means(padded, ring)


def quantiles(values: ArrayLike, shares: Sequence[float], ring: Ring | None = None) -> list[float]:
    """Interpolated linearly, as NumPy, pandas and R do. A ring is cut open opposite the mean."""
    given, centre = np.asarray(values, float), mean(values, ring)
    if math.isnan(centre):
        return [math.nan] * len(shares)
    defined = given[~np.isnan(given)]
    ranked = np.sort(ring.near(defined, centre) if ring else defined)
    # This takes a tenth of the time of np.quantile, and a fit calls it for every participant.
    found = np.interp(np.multiply(shares, len(ranked) - 1), np.arange(len(ranked)), ranked)
    return [float(each) for each in (ring.wrap(found) if ring else found)]


def median(values: ArrayLike, ring: Ring | None = None) -> float:
    return quantiles(values, [0.5], ring)[0]


def pooled_deviation(cells: Sequence[Sequence[float]], ring: Ring | None = None) -> float:
    """The standard deviation within cells, so that the differences between them do not enter it.

    On a ring, the distances from a cell's mean go the shorter way.
    """
    squares, freedom = 0.0, 0
    for values in cells:
        distances = np.subtract(values, mean(values, ring))
        distances = ring.differences.wrap(distances) if ring else distances
        squares += np.nansum(distances**2)
        freedom += max(int(np.sum(~np.isnan(distances))) - 1, 0)
    return math.sqrt(squares / freedom) if freedom else math.nan


def difference(first: float, second: float, ring: Ring | None = None) -> float:
    return float(ring.differences.wrap(first - second)) if ring else first - second


def paired(first: ArrayLike, second: ArrayLike, ring: Ring | None = None) -> tuple[Interval, int]:
    """First minus second by Student's t, and the number of participants who have both."""
    centre, se, n = estimate(np.subtract(first, second), ring.differences if ring else None)
    return _interval(centre, se, n - 1), n


def independent(
    first: Sequence[Estimate], second: Sequence[Estimate], ring: Ring | None = None
) -> Interval:
    """The mean of the first conditions minus that of the second, by Welch's t.

    Each condition weighs alike, and only the spread within conditions enters the interval.
    """
    sides = first, second
    if any(math.isnan(each.mean) for side in sides for each in side):
        return Interval(math.nan, math.nan, math.nan)
    one, other = (mean([each.mean for each in side], ring) for side in sides)
    parts = [((each.se / len(side)) ** 2, each.n) for side in sides for each in side]
    total = sum(variance for variance, _ in parts)
    freedom = total**2 / sum(variance**2 / (n - 1) for variance, n in parts) if total > 0 else 1
    return _interval(difference(one, other, ring), math.sqrt(total), freedom)


def _interval(difference: float, se: float, freedom: float) -> Interval:
    margin = se * float(stdtrit(max(freedom, 1), 0.975))
    return Interval(difference, difference - margin, difference + margin)


def distance(rule: str, human: Sequence[Value], errors: Sequence[float]) -> float:
    """How far a model is from people, given its error on each of their values.

    `rmse` is over all the errors, and `se` the same in units of the human standard errors.
    `mean_error` is |error| / human, averaged within each measure and then over the measures.
    """
    if rule == "mean_error":
        relative = defaultdict(list)
        for each, error in zip(human, errors, strict=True):
            relative[each.measure].append(abs(error / each.value))
        return float(np.mean([np.mean(within) for within in relative.values()]))
    units = [each.se if rule == "se" else 1 for each in human]
    return math.sqrt(np.mean(np.square(np.divide(errors, np.array(units, float)))))
