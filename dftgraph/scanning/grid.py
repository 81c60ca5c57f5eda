"""Choosing the values of a parameter, so that nothing between two of them goes unseen."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from dftgraph.scanning.problem import Problem, Range
from dftgraph.scanning.regimes import Probe, probe
from dftgraph.scanning.step_size import LONG_RUN, MAX_DIVISOR

STEPS_PER_TAU = 10  # at least, next to an edge of a map, whose cells are far wider than the error

Probes = dict[float, Probe]  # by value of the first parameter, in rising order


class Stretch(NamedTuple):
    regime: str
    low: float
    high: float


def probe_range(problem: Problem, tick: Callable[[], None]) -> Probes:
    """Probe the first parameter, with a step that is short enough not to move any edge."""
    probes = _search(problem, tick)
    while problem.step_size.divisor < MAX_DIVISOR and _step_matters(problem, probes):
        problem.step_size.divisor *= 4
        probes = _search(problem, lambda: None)
    return probes


def stretches(probes: Probes, node: str, varied: Range) -> list[Stretch]:
    """A field's regimes along the parameter.

    Right at an edge a state may be too slow to settle, so slivers go to the stretch below.
    """
    regimes = {value: found.regimes[node] for value, found in probes.items()}
    changes = [(one, other) for one, other in pairwise(regimes) if regimes[one] != regimes[other]]
    names = [next(iter(regimes.values())), *(regimes[other] for _, other in changes)]
    ends = [varied.low, *((one + other) / 2 for one, other in changes), varied.high]
    joined: list[Stretch] = []
    for name, (low, high) in zip(names, pairwise(ends), strict=True):
        has_own = varied.own is not None and low <= varied.own <= high
        is_sliver = high - low < varied.least_gap and not has_own
        if joined and (name == joined[-1].regime or is_sliver):
            joined[-1] = joined[-1]._replace(high=high)
        else:
            joined.append(Stretch(name, low, high))
    return joined


def values_to_visit(problem: Problem, probes: Probes) -> list[float]:
    """The even values and the model's own, and one more in each stretch that they all miss."""
    varied, values = problem.ranges[0], set(problem.ranges[0].values(problem.points))
    changes = [pair for pair in pairwise(probes) if _differ(*(probes[value] for value in pair))]
    for (_, first), (last, _) in pairwise(changes):
        if last - first > varied.least_gap and not any(first <= v <= last for v in values):
            values.add(varied.allowed((first + last) / 2))
    return sorted(values)


def regime_map(
    problem: Problem, firsts: Sequence[float], tick: Callable[[], None]
) -> dict[tuple[float, float], dict[str, str]]:
    """The regimes at each pair of values. Those next to an edge are tried with a short step."""
    seconds, cells = problem.ranges[1].values(problem.points), {}
    for cell in product(firsts, seconds):
        cells[cell] = probe(problem.at(*cell)).regimes
        tick()
    neighbours = [((a, y), (b, y)) for a, b in pairwise(firsts) for y in seconds]
    neighbours += [((x, a), (x, b)) for a, b in pairwise(seconds) for x in firsts]
    for cell in {cell for a, b in neighbours if cells[a] != cells[b] for cell in (a, b)}:
        held = problem.at(*cell)
        taus = [tau for node in held.model.nodes.values() for tau in node.time_constants.values()]
        divisor = 2 ** math.ceil(math.log2(held.model.dt / min(taus) * STEPS_PER_TAU))
        if divisor > problem.step_size.divisor:
            regimes = probe(held.with_divisor(divisor)).regimes
            if regimes != cells[cell]:
                cells[cell] = regimes
                problem.step_size.needed = max(problem.step_size.needed, divisor)
    return cells


def _search(problem: Problem, tick: Callable[[], None]) -> Probes:
    varied, probes = problem.ranges[0], {}
    for value in varied.values(problem.points):
        probes[value] = probe(problem.at(value))
        tick()
    while middles := {varied.between(*gap) for gap in _gaps_to_split(problem, probes)} - {None}:
        probes |= {value: probe(problem.at(value)) for value in middles if value is not None}
        probes = dict(sorted(probes.items()))
    return probes


def _gaps_to_split(problem: Problem, probes: Probes) -> list[tuple[float, float]]:
    """The neighbouring values between which a field changes, or could change and change back."""
    gaps = [
        (low, high)
        for low, high in pairwise(probes)
        if _differ(probes[low], probes[high]) or _skips_sites(probes[low], probes[high])
    ]
    for left, right in pairwise(pairwise(probes)):
        if _turns_near_threshold(*(probes[value] for value in (left[0], *right))):
            gaps += [left, right]
    return gaps


def _differ(one: Probe, other: Probe) -> bool:
    """Two fields further upstream may switch a field on and off again, so their peaks count too."""
    return (one.regimes, one.counts) != (other.regimes, other.counts)


def _skips_sites(one: Probe, other: Probe) -> bool:
    """Whether a stimulus has moved so far that it was never shown to the sites in between."""
    return not all((a & b).any() for a, b in zip(one.covered, other.covered, strict=True))


def _turns_near_threshold(before: Probe, middle: Probe, after: Probe) -> bool:
    """Whether a field's highest activation comes towards 0 and turns back, at a high speed."""
    tops = np.array([before.tops, middle.tops, after.tops])
    distances = tops * np.sign(tops[1])
    further = distances[[0, 2]] - distances[1]
    steep = further.max(axis=0) > np.maximum(distances[1] / 20, 0.001)
    return bool(((further.min(axis=0) >= 0) & steep).any())


def _step_matters(problem: Problem, probes: Probes) -> bool:
    """Whether half the step gives another regime just inside an end of some stretch.

    A fold stays where it is, but the outcome of a race or an overshoot depends on the step.
    """
    varied, inside = problem.ranges[0], set()
    margin = varied.least_gap / 4
    for node in problem.nodes:
        for _, low, high in stretches(probes, node, varied):
            clear = [value for value in probes if low + margin < value < high - margin]
            inside |= {*clear[:1], *clear[-1:]}
    divisor = 2 * problem.step_size.divisor
    return any(
        probe(problem.at(value).with_divisor(divisor)).regimes != probes[value].regimes
        for value in sorted(inside)
        if probes[value].steps < LONG_RUN
    )
