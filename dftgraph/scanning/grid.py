"""The values at which a scan probes the regimes, refined wherever a change could be missed."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from dftgraph.scanning.ranges import Range
from dftgraph.scanning.regimes import Probe, probe
from dftgraph.scanning.scan_setup import ScanSetup
from dftgraph.scanning.step_size import LONG_RUN, MAX_DIVISOR

STEPS_PER_TAU = 10  # at least, next to an edge of a map, whose cells are far wider than the error

Probes = dict[float, Probe]  # by value of the first parameter, in rising order


class Stretch(NamedTuple):
    regime: str
    low: float
    high: float


def probe_range(setup: ScanSetup, count_point: Callable[[], None]) -> Probes:
    """Probe the first parameter, with a step that is short enough not to move any edge."""
    probes = _search(setup, count_point)
    while setup.step_size.divisor < MAX_DIVISOR and _step_matters(setup, probes):
        setup.step_size.divisor *= 4
        probes = _search(setup, lambda: None)
    return probes


def stretches(probes: Probes, node: str, varied: Range) -> list[Stretch]:
    """A field's regimes along the parameter.

    Right at an edge a state may be too slow to settle, so a very short stretch joins the one below.
    """
    regimes = {value: found.regimes[node] for value, found in probes.items()}
    changes = [(one, other) for one, other in pairwise(regimes) if regimes[one] != regimes[other]]
    names = [next(iter(regimes.values())), *(regimes[other] for _, other in changes)]
    ends = [varied.low, *((one + other) / 2 for one, other in changes), varied.high]
    joined: list[Stretch] = []
    for name, (low, high) in zip(names, pairwise(ends), strict=True):
        has_own = varied.own is not None and low <= varied.own <= high
        is_too_short = high - low < varied.least_gap and not has_own
        if joined and (name == joined[-1].regime or is_too_short):
            joined[-1] = joined[-1]._replace(high=high)
        else:
            joined.append(Stretch(name, low, high))
    return joined


def values_to_visit(setup: ScanSetup, probes: Probes) -> list[float]:
    """The even values and the model's own, and one more in each stretch that they all miss."""
    varied, values = setup.ranges[0], set(setup.ranges[0].values(setup.points))
    changes = [pair for pair in pairwise(probes) if _differ(*(probes[value] for value in pair))]
    for (_, first), (last, _) in pairwise(changes):
        if last - first > varied.least_gap and not any(first <= v <= last for v in values):
            values.add(varied.allowed((first + last) / 2))
    return sorted(values)


def regime_map(
    setup: ScanSetup, firsts: Sequence[float], count_point: Callable[[], None]
) -> dict[tuple[float, float], dict[str, str]]:
    """The regimes at each pair of values. Those next to an edge are tried with a short step."""
    seconds, cells = setup.ranges[1].values(setup.points), {}
    for cell in product(firsts, seconds):
        cells[cell] = probe(setup.at(*cell)).regimes
        count_point()
    neighbours = [((a, y), (b, y)) for a, b in pairwise(firsts) for y in seconds]
    neighbours += [((x, a), (x, b)) for a, b in pairwise(seconds) for x in firsts]
    for cell in {cell for a, b in neighbours if cells[a] != cells[b] for cell in (a, b)}:
        held = setup.at(*cell)
        taus = [tau for node in held.model.nodes.values() for tau in node.time_constants.values()]
        divisor = 2 ** math.ceil(math.log2(held.model.dt / min(taus) * STEPS_PER_TAU))
        if divisor > setup.step_size.divisor:
            regimes = probe(held.with_divisor(divisor)).regimes
            if regimes != cells[cell]:
                cells[cell] = regimes
                setup.step_size.needed = max(setup.step_size.needed, divisor)
    return cells


def _search(setup: ScanSetup, count_point: Callable[[], None]) -> Probes:
    varied, probes = setup.ranges[0], {}
    for value in varied.values(setup.points):
        probes[value] = probe(setup.at(value))
        count_point()
    while middles := {varied.between(*gap) for gap in _gaps_to_split(setup, probes)} - {None}:
        probes |= {value: probe(setup.at(value)) for value in middles if value is not None}
        probes = dict(sorted(probes.items()))
    return probes


def _gaps_to_split(setup: ScanSetup, probes: Probes) -> list[tuple[float, float]]:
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


def _step_matters(setup: ScanSetup, probes: Probes) -> bool:
    """Whether half the step gives another regime just inside an end of some stretch.

    A fold stays where it is, but the outcome of a race or an overshoot depends on the step.
    """
    varied, inside = setup.ranges[0], set()
    margin = varied.least_gap / 4
    for node in setup.nodes:
        for _, low, high in stretches(probes, node, varied):
            clear = [value for value in probes if low + margin < value < high - margin]
            inside |= {*clear[:1], *clear[-1:]}
    divisor = 2 * setup.step_size.divisor
    return any(
        probe(setup.at(value).with_divisor(divisor)).regimes != probes[value].regimes
        for value in sorted(inside)
        if probes[value].steps < LONG_RUN
    )
