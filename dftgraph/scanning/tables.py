"""The tables of a scan, and the order in which its parts run to fill them."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from dftgraph.scanning.final_states import SETTLED
from dftgraph.scanning.grid import Stretch, probe_range, regime_map, stretches, values_to_visit
from dftgraph.scanning.hysteresis import MEMORY, HysteresisSweep, Instability, SweepPoint
from dftgraph.scanning.phase_line import phase_of
from dftgraph.scanning.regimes import BOTH, INPUT_DRIVEN, SELECTIVE, SELF_SUSTAINED
from dftgraph.scanning.scan_setup import ScanSetup

FROM_REST = "from rest"  # the direction of an edge that no sweep passes
COLUMNS = {
    "instabilities": Instability._fields,
    "states": ("node", "direction", "value", "state", "peaks", "size", "top_least", "top_most"),
    "regimes": ("node", "regime", "low", "high"),
    "map": ("node", "first", "second", "regime"),
    "phase": ("node", "value", "activation", "rate_per_ms"),
    "fixed_points": ("node", "value", "activation", "stable"),
}

Tables = dict[str, pd.DataFrame]


def scan_tables(setup: ScanSetup, progress: Callable[[int, int], None] | None) -> Tables:
    """Probe the regimes, sweep up and down, fill the map, and work out the phase lines."""
    first, has_map = setup.ranges[0], len(setup.ranges) == 2
    probed = values = first.values(setup.points)
    map_rows = len(setup.ranges[1].values(setup.points)) if has_map else 0
    done = itertools.count(1)

    def count_point() -> None:
        if progress:
            progress(next(done), len(probed) + len(values) * (2 + map_rows))

    probes = probe_range(setup, count_point)
    values = values_to_visit(setup, probes)
    sweep = HysteresisSweep(setup, count_point)
    states = _table(
        "states",
        [
            _state_row(node, direction, point)
            for direction, point in sweep.points(values)
            for node in setup.nodes
        ],
    )
    instabilities, regimes = list(sweep.instabilities), []
    for node in setup.nodes:
        found = stretches(probes, node, first)
        regimes += [(node, *stretch) for stretch in found]
        instabilities += _memory_instabilities(node, found)
    tables = {
        "instabilities": _table("instabilities", instabilities),
        "states": states,
        "regimes": _table("regimes", regimes),
    }
    if has_map:
        cells = regime_map(setup, values, count_point)
        rows = [(node, *cell, cells[cell][node]) for cell in cells for node in setup.nodes]
        tables["map"] = _table("map", rows)
    return tables | _phase_tables(setup, states, sweep.instabilities)


def of_node(table: pd.DataFrame, node: str) -> pd.DataFrame:
    return table[table.node == node]


def _table(name: str, rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS[name]))


def _state_row(node: str, direction: str, point: SweepPoint) -> tuple[Any, ...]:
    state, dims = point.states[node], point.held.model.dims(node)
    size = None
    if dims and state.count is not None:
        size = state.active_sites * math.prod(dim.spacing for dim in dims)
    return node, direction, point.value, state.motion, state.count, size, *state.top


def _memory_instabilities(node: str, found: Sequence[Stretch]) -> Iterator[Instability]:
    """No sweep passes them while the inputs are on, so they are read off the regimes."""
    for below, above in itertools.pairwise(found):
        if {below.regime, above.regime} in ({INPUT_DRIVEN, SELF_SUSTAINED}, {SELECTIVE, BOTH}):
            yield Instability(node, FROM_REST, above.low, None, None, MEMORY)


def _phase_tables(setup: ScanSetup, states: pd.DataFrame, edges: Sequence[Instability]) -> Tables:
    curves, fixed_points = [], []
    for node in setup.nodes:
        if setup.model.dims(node):
            continue
        reached = of_node(states[states.state == SETTLED], node).top_most.tolist()
        for value in _phase_values(setup, node, edges):
            if phase := phase_of(setup.at(value), node, reached):
                curve = zip(phase.activation, phase.rate, strict=True)
                curves += [(node, value, *point) for point in curve]
                fixed_points += [(node, value, *point) for point in phase.fixed_points]
    return {"phase": _table("phase", curves), "fixed_points": _table("fixed_points", fixed_points)}


def _phase_values(setup: ScanSetup, node: str, found: Sequence[Instability]) -> list[float]:
    """For a phase plot: the ends, and the model's own value or else the middle of the loop."""
    varied, edges = setup.ranges[0], [each.value for each in found if each.node == node]
    values = {varied.low, varied.high}
    if varied.own is not None and varied.low < varied.own < varied.high:
        values.add(varied.own)
    has_loop = edges and max(edges) - min(edges) > varied.least_gap
    if has_loop and not any(min(edges) < value < max(edges) for value in values):
        values.add(float(varied.text((min(edges) + max(edges)) / 2)))
    return sorted({varied.allowed(value) for value in values})
