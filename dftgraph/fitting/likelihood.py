"""How well the emulated model agrees with the human values at any point."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dftgraph.fitting.emulator import Emulator, RingEmulator
from dftgraph.fitting.parameters import Space
from dftgraph.fitting.targets import Condition, Pool, Target, one_for_each_series, relative_units
from dftgraph.nodes import Array

FEWEST_POINTS = 3  # with a value, to emulate a measure from
WALL = 1e5  # how steeply the log-likelihood falls where a measure is undefined

# Without an `se`, the size of the human values' errors is unknown, and is averaged out.
UNKNOWN_SIZES = np.geomspace(1e-3, 10, 28)
# Stated errors are believed, unless the model misses by far more than they allow. The remote chance
# that they are larger keeps such a search from fleeing to wherever the emulators know least.
STATED_SIZES = np.geomspace(1, 1000, 12)
STATED_LOG_PRIOR = np.log([1, *(1e-3 / STATED_SIZES[1:] ** 2)])
NEGLIGIBLE = 40  # A term whose logarithm is this far below that of a sum is lost to rounding.


class Simulated(NamedTuple):
    """The participants that a search ran at one point, with NaN for an undefined measure."""

    point: Array
    participants: int  # in each condition
    measures: Mapping[Condition, Mapping[str, Array]]

    def of(self, target: Target) -> Array:
        values = self.measures[target.condition].get(target.human.measure)
        return np.full(self.participants, np.nan) if values is None else values


def never_defined(targets: Sequence[Target], runs: Sequence[Simulated]) -> list[Target]:
    return [
        target
        for target in one_for_each_series(targets)
        if sum(np.isfinite(run.of(target)).any() for run in runs) < FEWEST_POINTS
    ]


class Likelihood:
    """It is made from the fitted values alone, so no other can steer a search."""

    def __init__(self, space: Space, targets: Sequence[Target], runs: Sequence[Simulated]) -> None:
        self.space, self.distinct = space, one_for_each_series(targets)
        self.points = np.array([run.point for run in runs])
        self.emulators: dict[tuple[Condition, str], Emulator | RingEmulator] = {}
        self.responding: dict[tuple[Condition, bytes], tuple[Emulator, float]] = {}
        for target in self.distinct:
            self._emulate(target, [run.of(target) for run in runs])
        pooled: dict[Pool | None, list[Target]] = defaultdict(list)
        for target in targets:  # All values with an `se` are weighed alike.
            pooled[target.pool if target.human.se is None else None].append(target)
        rows = {target.series: row for row, target in enumerate(self.distinct)}
        means, _ = self._predictions(self.points)
        residuals = np.array([self.emulators[series].residuals for series in rows])
        self.pools = [
            PoolLikelihood(pool, own, [rows[target.series] for target in own], means, residuals)
            for pool, own in pooled.items()
        ]

    def predict(self, target: Target, points: Array) -> tuple[Array, Array]:
        """The model's mean for a target at each point, and the standard error of that."""
        return self.emulators[target.series].predict(self._inputs(target.condition, points))

    def __call__(self, points: Array, widened: float = 1) -> Array:
        """The log-likelihood, as if all uncertainties were `widened` times as large."""
        means, model_se = self._predictions(points)
        total = sum((pool(means, model_se, widened) for pool in self.pools), np.zeros(len(points)))
        conditions = dict.fromkeys(condition for condition, _ in self.responding)
        return total - WALL * sum(self.lack_of_response(points, each) for each in conditions)

    def lack_of_response(self, points: Array, condition: Condition) -> Array:
        """By how much the share of participants with a value falls short of what a fit needs."""
        lack = np.zeros(len(points))
        for (own, _), (emulator, needed) in self.responding.items():
            if own == condition:
                lack += np.maximum(needed - emulator.predict(self._inputs(own, points))[0], 0)
        return lack

    def _emulate(self, target: Target, participants: Sequence[Array]) -> None:
        """Where half as many participants have a value as at best, the fit counts as bad."""
        inputs, ring = self._inputs(target.condition, self.points), target.ring
        self.emulators[target.series] = (
            RingEmulator(inputs, participants, ring) if ring else Emulator(inputs, participants)
        )
        defined = [np.isfinite(values).astype(float) for values in participants]
        key = target.condition, np.concatenate(defined).tobytes()  # most measures fail together
        if key not in self.responding and not np.concatenate(defined).all():
            emulator = Emulator(inputs, defined)
            self.responding[key] = emulator, min(emulator.predict(inputs)[0].max(), 1) / 2

    def _inputs(self, condition: Condition, points: Array) -> Array:
        columns = self.space.columns(condition)
        return points[:, columns] if columns else np.zeros((len(points), 1))

    def _predictions(self, points: Array) -> Array:
        """The means and their standard errors, each with a row for each series."""
        return np.stack([self.predict(target, points) for target in self.distinct], axis=1)


class PoolLikelihood:
    """The log-likelihood of the human values of one pool, or with None of those with an `se`.

    With exact emulators, the most likely point is the one that is best by the rule. `rows` says
    where each target is in an array with a row for each series, such as the `means` and `residuals`
    at the simulated points. Errors have a row for each target and a column for each point.
    """

    def __init__(
        self,
        pool: Pool | None,
        targets: Sequence[Target],
        rows: Sequence[int],
        means: Array,
        residuals: Array,
    ) -> None:
        self.rows, self.human = np.array(rows), np.array([[t.human.value] for t in targets])
        self.rings = [(index, t.ring.differences) for index, t in enumerate(targets) if t.ring]
        self.is_absolute = pool is not None and pool.rule == "mean_error"
        typical = np.sqrt(np.mean(self._errors(means) ** 2, axis=1))
        sizes, self.log_priors = UNKNOWN_SIZES, np.zeros(len(UNKNOWN_SIZES))
        self.repeated = None
        if pool is None:
            units = np.array([target.human.se for target in targets])
            sizes, self.log_priors = STATED_SIZES, STATED_LOG_PRIOR
            self.repeated = _repeated_information(targets, residuals[self.rows])
        elif self.is_absolute:
            units = np.array(relative_units(targets))
        else:
            units = np.full(len(targets), typical.max())
        least = 1e-6 * typical + 1e-100  # where neither people nor the model have any error
        self.variances = np.outer(sizes, units) ** 2 + least**2  # of the values, at each size
        self.ceilings = self.log_priors - np.log(self.variances).sum(axis=1) / 2  # a perfect fit

    def __call__(self, means: Array, model_se: Array, widened: float) -> Array:
        """The sum over the sizes of the errors, from the smallest to the last that can matter."""
        errors, model_variance = self._errors(means) / widened, model_se[self.rows] ** 2
        total, points = np.full(means.shape[1], -np.inf), np.arange(means.shape[1])
        for variance, log_prior, ceiling in zip(
            self.variances, self.log_priors, self.ceilings, strict=True
        ):
            matters = ceiling > total[points] - NEGLIGIBLE
            if not matters.any():
                break
            if not matters.all():
                points, errors = points[matters], errors.compress(matters, axis=1)
                model_variance = model_variance.compress(matters, axis=1)
            sd = np.sqrt(variance[:, None] + model_variance)
            term = log_prior - self._misfit(errors / sd) - np.log(sd).sum(axis=0)
            total[points] = np.logaddexp(total[points], term)
        return total

    def _errors(self, means: Array) -> Array:
        """Model minus people."""
        errors = means[self.rows] - self.human
        for index, ring in self.rings:
            errors[index] = ring.wrap(errors[index])
        return errors

    def _misfit(self, z: Array) -> Array:
        if self.is_absolute:
            return math.sqrt(2) * np.abs(z).sum(axis=0)
        if self.repeated is None:
            return _sum_of_squares(z) / 2
        return (_sum_of_squares(z) - _sum_of_squares(self.repeated @ z)) / 2


def _sum_of_squares(columns: Array) -> Array:
    return np.einsum("ij,ij->j", columns, columns)


def _repeated_information(targets: Sequence[Target], residuals: Array) -> sparse.csr_array:
    """What to take off the errors' squares, so that measures which say the same thing count once.

    The errors of measures from the same people are correlated, and the simulated participants show
    how. Each row is a combination of errors that varies more than independent ones would. The
    participants are not trusted so far as to make any combination count more than once.
    """
    latest = residuals[:, residuals.shape[1] // 2 :]
    latest = latest / np.maximum(np.linalg.norm(latest, axis=1, keepdims=True), 1e-100)
    same_people = defaultdict(list)
    for index, target in enumerate(targets):
        same_people[target.condition, target.human.paper].append(index)
    blocks = []
    for own in same_people.values():
        directions, sd, _ = np.linalg.svd(latest[own], full_matrices=False)
        blocks.append((directions[:, sd > 1] * np.sqrt(1 - 1 / sd[sd > 1] ** 2)).T)
    order = np.concatenate(list(same_people.values()))
    return sparse.csr_array(sparse.block_diag(blocks))[:, np.argsort(order)]
