"""A scan from its arguments to its tables and files."""

import itertools
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dftgraph.figures.figure_size import WIDTH_MM, Printing
from dftgraph.model import Model, load
from dftgraph.results.folder import FIGURES, Folder, open_folder
from dftgraph.results.manifest import Manifest
from dftgraph.results.tables import write_csv
from dftgraph.scanning.grid import Stretch, probe_range, regime_map, stretches, values_to_visit
from dftgraph.scanning.holding import Hold, as_given
from dftgraph.scanning.phase import phase_of
from dftgraph.scanning.problem import Problem
from dftgraph.scanning.regimes import BOTH, INPUT_DRIVEN, SELECTIVE, SELF_SUSTAINED
from dftgraph.scanning.results import COLUMNS, FROM_REST, Scan
from dftgraph.scanning.settling import SETTLED
from dftgraph.scanning.sweeping import MEMORY, Instability, Stop, Sweep
from dftgraph.simulation import arguments

Rows = list[tuple[Any, ...]]


def scan(
    model: Model | str | Path,
    vary: Mapping[str, Sequence[float]],
    *,
    hold: Hold | Sequence[Hold] = (),
    nodes: str | Sequence[str] = (),
    points: int | None = None,
    engine: str = "exact",
    output: str | Path | None = None,
    format: str = "png",
    width_mm: float = WIDTH_MM,
    progress: Callable[[int, int], None] | None = None,
) -> Scan:
    """Find where the fields of a model gain and lose peaks, and which regime they are in.

    The model runs without noise and without learning.

    Args:
        model: A `Model`, a bundled name, or the path of a model file.
        vary: The lowest and the highest value of one or two paths, in their own units, as in
            `{"u.h": (-8, 0)}`. The first goes up and down. A second adds a map of regimes over
            both.
        hold: The names of the events and timed stimuli that stay on. A mapping also places one, as
            in `{"stimulus": "cue", "space": 30, "amplitude": 6}`.
        nodes: Names or globs of the fields to follow. By default, all.
        points: The number of evenly spaced values of each path. By default 41, or 21 for two paths.
        engine: `"exact"`, `"compiled"` or `"numpy"`, as for `Simulation`.
        output: A folder for the tables and figures. Without it, nothing is written.
        format: The format of those figures: `"png"`, `"pdf"` or `"svg"`.
        width_mm: Their printed width, in mm.
        progress: A function to call with the number of points done, and the number in all.

    Returns:
        The findings, which print as a summary and hold tables such as `"instabilities"`.
    """
    printing = Printing(format, width_mm)
    loaded = load(model) if isinstance(model, str | Path) else arguments.a_model(model)
    holds: list[Any] = list(hold) if isinstance(hold, list | tuple) else [hold]
    problem = Problem(loaded, vary, holds, arguments.names("nodes", nodes), points, engine)
    if output is None:
        return _work(problem, progress)
    with open_folder(Path(output), Manifest("scan")) as outputs:
        found = _work(problem, progress)
        _write(found, outputs, printing)
    return found


def _work(problem: Problem, progress: Callable[[int, int], None] | None) -> Scan:
    sizes = [len(varied.values(problem.points)) for varied in problem.ranges]
    done = itertools.count(1)

    def tick() -> None:
        if progress:
            progress(next(done), sizes[0] + len(values) * (2 + sum(sizes[1:])))

    values = problem.ranges[0].values(problem.points)
    probes = probe_range(problem, tick)
    values = values_to_visit(problem, probes)
    rows: dict[str, Rows] = {table: [] for table in COLUMNS if sizes[1:] or table != "map"}
    sweep = Sweep(problem, tick)
    for direction, stop in sweep.stops(values):
        rows["states"] += _states(stop, direction, problem.nodes)
    rows["instabilities"] += sweep.instabilities
    for node in problem.nodes:
        found = stretches(probes, node, problem.ranges[0])
        rows["regimes"] += [(node, *stretch) for stretch in found]
        rows["instabilities"] += _memory_instabilities(node, found)
    if problem.ranges[1:]:
        for cell, regimes in regime_map(problem, values, tick).items():
            rows["map"] += [(node, *cell, regime) for node, regime in regimes.items()]
    for node in (node for node in problem.nodes if not problem.model.dims(node)):
        reached = [row[-1] for row in rows["states"] if row[0] == node and row[3] == SETTLED]
        for value in _telling_values(problem, node, sweep.instabilities):
            if phase := phase_of(problem.at(value), node, reached):
                curve = zip(phase.activation, phase.rate, strict=True)
                rows["phase"] += [(node, value, *point) for point in curve]
                rows["fixed_points"] += [(node, value, *point) for point in phase.fixed_points]
    return Scan(problem, rows)


def _memory_instabilities(node: str, found: Sequence[Stretch]) -> Iterator[Instability]:
    """No sweep passes them while the inputs are on, so they are read off the regimes."""
    for below, above in itertools.pairwise(found):
        if {below.regime, above.regime} in ({INPUT_DRIVEN, SELF_SUSTAINED}, {SELECTIVE, BOTH}):
            yield Instability(node, FROM_REST, above.low, None, None, MEMORY)


def _states(stop: Stop, direction: str, nodes: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for node in nodes:
        outcome, dims = stop.outcomes[node], stop.held.model.dims(node)
        extent = outcome.active_sites * math.prod(dim.spacing for dim in dims)
        size = extent if dims and outcome.count is not None else None
        yield node, direction, stop.value, outcome.motion, outcome.count, size, *outcome.top


def _telling_values(problem: Problem, node: str, found: Sequence[Instability]) -> list[float]:
    """For a phase plot: the ends, and the model's own value or else the middle of the loop."""
    varied, edges = problem.ranges[0], [each.value for each in found if each.node == node]
    values = {varied.low, varied.high}
    if varied.own is not None and varied.low < varied.own < varied.high:
        values.add(varied.own)
    has_loop = edges and max(edges) - min(edges) > varied.least_gap
    if has_loop and not any(min(edges) < value < max(edges) for value in values):
        values.add(float(varied.text((min(edges) + max(edges)) / 2)))
    return sorted({varied.allowed(value) for value in values})


def _settings(problem: Problem) -> dict[str, Any]:
    """The keywords of `scan` that give the same result again."""
    return {
        "vary": {varied.path: [varied.low, varied.high] for varied in problem.ranges},
        "hold": list(map(as_given, problem.holds)),
        "nodes": problem.nodes,
        "points": problem.points,
        "engine": problem.engine,
    }


def _write(found: Scan, outputs: Folder, printing: Printing) -> None:
    from dftgraph.plot.sheet import NUMBERS  # matplotlib is slow to import
    from dftgraph.scanning.figures import sheets

    outputs.write("model.yaml", found.problem.model.to_yaml().encode())
    outputs.write("settings.json", json.dumps(_settings(found.problem), indent=1).encode())
    for name, rows in found.rows.items():
        if rows or name == "instabilities":
            with outputs.writing(f"{name}.csv") as draft:
                write_csv(found[name], draft)
    for name, sheet in sheets(found, printing.width_mm):
        outputs.write(f"{FIGURES}/{name}.{printing.format}", sheet.content(printing.format))
        outputs.write(f"{FIGURES}/{name}{NUMBERS}", sheet.csv())
