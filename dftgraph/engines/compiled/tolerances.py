"""How far each array may be off, so that no statistic of a model changes measurably.

Only a field tolerates errors in its input. Its tolerance is shared among its inputs, and divided by
the gains on the way back to each plane. Whatever reaches a field by any other way must be exact.
Noise never widens a tolerance. Weak noise narrows it, as a model then resolves finer differences.

Every limit holds for an error that lasts, whatever the time constants of source and receiver.
A step adds `leak` = dt / tau times the input, so an error of leak * e in each step builds up to e.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import networkx as nx
import numpy as np

from dftgraph.nodes import Array, Field, Noise, fire
from dftgraph.nodes.kernels import Filter
from dftgraph.plan import Plan
from dftgraph.plan import operations as ops
from dftgraph.plan.operations import Operation, Term
from dftgraph.plan.passes import grouped

SIGMOIDS = ("logistic", "abs_sigmoid")  # which are smooth, and never exactly zero

# Errors are measured in a unit of each field's own: see `_unit`.
LARGEST_UNIT = 0.1
FINE_UNIT = 0.002  # which takes the tolerances down to the resolution of float32
DISPLACED = 5e-4  # units of input that may arrive at another site or step than they should
RIPPLE = 0.007  # units by which the coarse grid could be off for the worst pattern there is
BIAS_SHARE = 0.2  # of the former, for the error of a mean output, which is never made up for
SCATTER = 0.05  # of the field's own noise may be missing from its input: 0.25% of the variance
BURST = 1  # units that the rarest draw of the missing noise may add, even if the source holds it
BEYOND_NOISE = 7  # standard deviations, passed once in 10^12 draws


class Tolerance(NamedTuple):
    """What may be wrong with each site of an array."""

    displaced: float  # its value
    smooth_scatter: float  # the strength of noise that is missing, as a wide pattern feels it
    site_scatter: float  # the same, as a single site feels it
    burst: float  # the most that a rare draw of the missing noise could have made of it


EXACT, UNREAD = np.zeros(4), np.full(4, math.inf)


class Tolerances:
    """The tolerances of the planes on which some field depends. All other planes are exact."""

    def __init__(self, plan: Plan, acting: Sequence[Operation]) -> None:
        self.units: dict[Operation, float] = {}  # by the update of each field
        self.lacking = _noise_that_could_be_missing(acting)  # by the names of its streams
        self.allowed: dict[Operation, Array] = dict.fromkeys(acting, UNREAD)
        readers = _following_from_planes(acting)
        within_noise = _within_reach_of_noise(plan) if readers else set()
        for op in readers:
            if isinstance(op, ops.Update) and isinstance(field := plan.tasks[op.node].node, Field):
                self.units[op] = _unit(field, own_noise(op).spread, op.node in within_noise)
        for op in [*reversed(readers)] * 2:  # the second round follows what is read late
            for source, allowed in self.shares(op):
                self.allowed[source] = np.minimum(self.allowed[source], allowed)

    def of(self, op: Operation) -> Tolerance:
        return Tolerance(*self.allowed.get(op, EXACT))

    def ripple(self, op: Operation) -> float:
        """What the coarse grid may get wrong in all that is convolved into an operation."""
        return RIPPLE * self.units.get(op, 0) * op.leak if isinstance(op, ops.Update) else 0.0

    def shares(self, op: Operation) -> Iterator[tuple[Operation, Array]]:
        """What this operation tolerates in each of its sources."""
        if isinstance(op, ops.BuildOrDecay):  # it needs only the sites above its threshold
            exact = not isinstance(op.source, ops.Fire)
            yield op.source, EXACT if exact else np.array([*UNREAD[:3], op.threshold])
            return
        whole = self._at_input(op) if isinstance(op, ops.Update) else self.allowed.get(op, EXACT)
        for terms in grouped(op.terms, lambda term: term.source):
            source = terms[0].source
            gains = self._sharing(op, source) * sum(_gains(op, term) for term in terms)
            own_streams = self.lacking.get(source, set()) & _noise_streams(op)
            if own_streams and isinstance(op, ops.Update):
                # If a share m of a site's own noise comes back to it, that changes its variance by
                # m to 2 m. Other noise changes it only by m^2.
                gains[2] = max(gains[2], _gain_on_own_noise(op, terms) / SCATTER)
            linear = np.isfinite(gains).all()
            yield source, whole / np.maximum(gains, 1e-30) if linear else EXACT

    def _sharing(self, op: Operation, source: Operation) -> Array:
        """By how much each of an operation's tolerances is divided for one of its sources."""
        approximate = {term.source for term in op.terms if term.source in self.lacking}
        count, streams = max(1, len(approximate)), self.lacking.get(source, set())
        # Errors of different sources add up. So do the variances of their missing noise, but where
        # one noise comes by several routes, its amplitudes do.
        routes = max(1, sum(bool(streams & self.lacking[each]) for each in approximate))
        scatter = math.sqrt(count * routes)
        return np.array([count, scatter, scatter, 1])

    def _at_input(self, update: ops.Update) -> Array:
        if update not in self.units:
            return EXACT
        # The field's own noise is new at each step. That which is missing is compared with it as
        # white noise of the same effect: see `own_noise`.
        unit, noise, rate = self.units[update], own_noise(update), abs(update.leak)
        scatter = SCATTER * np.array([noise.strength, noise.per_site]) + rate * DISPLACED * min(
            unit, FINE_UNIT
        )
        burst = rate * BURST * min(unit, noise.spread or unit)
        return np.array([rate * DISPLACED * unit, *scatter, burst])


def _unit(field: Field, spread: float, within_noise: bool) -> float:
    """The finest difference in a field's activation that could show in a model's results.

    A field's own noise blurs what is finer. Without any, a steep or kinked output blurs nothing,
    and noise elsewhere in the model could turn any difference into one of probability.
    """
    width = LARGEST_UNIT * 4 / field.beta if field.output in SIGMOIDS else 0.0
    return min(LARGEST_UNIT, max(spread, min(width, FINE_UNIT) if within_noise else width))


def _following_from_planes(operations: Sequence[Operation]) -> list[Operation]:
    """Only planes are approximated, so only they and their readers, up to a state, need limits."""
    found = {op for op in operations if len(op.dims) > 1}

    def passes_on(op: Operation) -> bool:
        return op in found and (len(op.dims) > 1 or not isinstance(op, ops.WRITES_STATE))

    count = 0
    while len(found) > count:
        count = len(found)
        for op in operations:
            if any(passes_on(term.source) for term in op.terms):
                found.add(op)
    return [op for op in operations if op in found]


def _within_reach_of_noise(plan: Plan) -> set[str]:
    """The nodes that are linked to noise in either direction, other than through read-outs."""
    acting = [task for name, task in plan.tasks.items() if name not in plan.read_outs]
    links = nx.Graph((task.name, read.node) for task in acting for read in task.reads)
    noisy = {task.name for task in acting if isinstance(task.node, Noise) and not task.node.silent}
    return set().union(*(part for part in nx.connected_components(links) if part & noisy))


def _noise_that_could_be_missing(operations: Sequence[Operation]) -> dict[Operation, set[str]]:
    """For each array that could be approximate: a plane, or what is summed from planes."""
    found = {
        op: _noise_streams(op.source) if isinstance(op, ops.Fire) else set()
        for op in operations
        if len(op.dims) > 1 and not isinstance(op, ops.Noise)
    }
    for op in [*operations] * 2:  # the second round follows what is read late
        passes_on = type(op) in (ops.Sum, ops.Reduce, ops.Transform, ops.Pointwise)
        sources = [found[term.source] for term in op.terms if term.source in found]
        if passes_on and sources:
            found[op] = set().union(*sources)
    return found


def _noise_streams(op: Operation) -> set[str]:
    return {term.source.stream for term in op.terms if isinstance(term.source, ops.Noise)}


class OwnNoise(NamedTuple):
    """The noise that an update adds in one step, and the standard deviation that this builds up."""

    strength: float  # before smoothing
    per_site: float
    spread: float
    passed_on: float  # the strength of white noise that acts as the activation's fluctuations do
    uniform: bool  # unless an open border makes it weaker at some sites


def own_noise(update: ops.Update, terms: Iterable[Term] | None = None) -> OwnNoise:
    """From all its terms that are noise, or only from those given.

    Noise that is repeated over sites blurs no difference between them, and a projection's kernel
    may leave little of a noise, so neither counts.
    """
    if terms is None:
        terms = update.terms
    noises = [
        (term.gain, term.source.filters)
        for term in terms
        if isinstance(term.source, ops.Noise)
        if term.source.dims == update.dims and not term.filters
    ]
    strength = math.hypot(*(gain for gain, _ in noises))
    per_site = math.hypot(*(gain * _norm(filters, 2) for gain, filters in noises))
    kept = abs(1 - update.leak)
    spread = per_site / math.sqrt(max(1 - kept**2, 1e-30))
    # The activation holds each step's noise, and shows it to a reader again in the following steps:
    # 1 + kept + kept^2 + ... times in all, which is tau / dt. A slow reader adds all of these up,
    # and near an instability every reader is slow.
    passed_on = strength / max(1 - kept, 1e-30)
    uniform = all(each.ring for _, filters in noises for each in filters)
    return OwnNoise(strength, per_site, spread, passed_on, uniform)


def _norm(filters: Iterable[Filter], order: float) -> float:
    return math.prod(_norm_of_taps(each.taps, order) for each in filters)


@lru_cache(256)
def _norm_of_taps(taps: tuple[float, ...], order: float) -> float:
    return float(np.linalg.norm(taps, order))


def _gains(op: Operation, term: Term) -> Array:
    """How much an operation can magnify each kind of error in one of its inputs."""
    ratio = math.prod(dim.sites for dim in op.dims) / math.prod(d.sites for d in term.source.dims)
    match op:
        case ops.Sum():  # Noise that is repeated along a ridge acts as much more noise would.
            most = _norm(term.filters, 1)
            # A kernel averages white noise away, but a sum may have smoothed the noise already.
            at_site = most if type(term.source) is ops.Sum else _norm(term.filters, 2)
            return abs(term.gain) * np.array([most, most * ratio**0.5, at_site, most])
        case ops.Reduce():
            return np.array([1 / ratio, ratio**-0.5, ratio**-0.5, 1])
        case ops.Transform(matrix=matrix):
            most = max(abs(matrix).sum(axis=axis).max() for axis in (0, 1))
            return np.full(4, most)
        case ops.Pointwise(function="multiply", terms=(Term(_, ops.Constant() as window), _)):
            return np.full(4, np.abs(window.values).max() * ratio**0.5)
    return UNREAD


def _gain_on_own_noise(update: ops.Update, terms: list[Term]) -> float:
    """As a gain of `site_scatter`, for the part of the input that follows a site's own noise.

    A site shares its noise with (strength / per_site)^2 sites. None weighs more than the top tap.
    """
    noise = own_noise(update)
    highest = sum(abs(term.gain) * _norm(term.filters, math.inf) for term in terms)
    return highest * noise.strength / (noise.per_site or math.inf)


class Levels(NamedTuple):
    """How a field over a plane fires a tile, by the highest activation in it without the noise."""

    quiet_below: float = -math.inf
    product_below: float = -math.inf
    noiseless_below: float = -math.inf
    displaced: float = 0.0
    full_shift: float = 0.0  # of the activation, which gives the mean output over the noise


def levels(output: ops.Fire, noise: OwnNoise, allowed: Tolerance, faint: float) -> Levels:
    """The levels that keep an output within its tolerance, by trying its function on a grid.

    The coarse grid takes an output of up to `faint`.
    """

    def g(u: Array) -> Array:
        return fire(u, output.function, output.beta)

    u, normals = -np.geomspace(1e3, 1e-3, 1000), np.linspace(-BEYOND_NOISE, BEYOND_NOISE, 29)
    weights = np.exp(-(normals**2) / 2) / np.exp(-(normals**2) / 2).sum()
    outputs = g(u[:, None] + noise.spread * normals)
    mean = outputs @ weights
    # A low logistic output is exp(beta u), whose mean over normal noise is that of a higher u.
    shift = output.beta * noise.spread**2 / 2 if output.function == "logistic" else 0.0
    bias = np.abs(g(u + shift) - mean) if noise.uniform else np.abs(g(u + shift) - g(u))
    slope = np.sqrt(np.square(outputs - mean[:, None]) @ weights) / (noise.spread or math.inf)
    noiseless = (
        (np.maximum(bias, np.abs(g(u + shift) - mean)) <= BIAS_SHARE * allowed.displaced)
        & (slope * noise.passed_on <= min(allowed.smooth_scatter, allowed.site_scatter))
        & (np.maximum(outputs[:, -1], g(u + shift)) <= allowed.burst)
    )
    quiet = noiseless & (g(u + shift) <= allowed.displaced)
    # Taken for an exponential, a low logistic output is off by at most a quarter of its square.
    exponential = min(faint, math.sqrt(4 * BIAS_SHARE * allowed.displaced))
    product = noiseless & (output.function == "logistic") & (g(u + shift) < exponential)
    tops = _holds_up_to(u, quiet), _holds_up_to(u, product), _holds_up_to(u, noiseless)
    return Levels(*tops, allowed.displaced, shift)


def _holds_up_to(u: Array, holds: Array) -> float:
    return float(u[np.logical_and.accumulate(holds)].max(initial=-math.inf))
