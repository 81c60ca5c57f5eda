"""A scan from its arguments to its folder of results."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dftgraph.arguments import takes_numpy
from dftgraph.figures.figure_size import WIDTH_MM
from dftgraph.model import Event, Model, load
from dftgraph.results.commands import as_typed, command_line, repeated
from dftgraph.results.folder import open_folder
from dftgraph.results.manifest import Manifest
from dftgraph.results.results import Output, store
from dftgraph.scanning.holds import Hold, as_given
from dftgraph.scanning.results import Scan
from dftgraph.scanning.scan_setup import ScanSetup
from dftgraph.scanning.summary import notices_of
from dftgraph.scanning.tables import scan_tables
from dftgraph.simulation import arguments


@takes_numpy
def scan(
    model: Model | str | Path,
    vary: Mapping[str, Sequence[float]],
    *,
    hold: Hold | Sequence[Hold] = (),
    nodes: str | Sequence[str] = (),
    points: int | None = None,
    engine: str = "exact",
    output: str | Path | None = None,
    report: bool = True,
    format: str = "png",
    width_mm: float = WIDTH_MM,
    plugins: Sequence[str | Path] = (),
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
        output: A folder for the results. Without it, nothing is written.
        report: Whether that folder also gets `report.html` and the figures.
        format: The format of those figures: `"png"`, `"pdf"` or `"svg"`.
        width_mm: Their printed width, in mm.
        plugins: Files for the report's command to name as `--plugin`. This does not run them.
        progress: A function to call with the number of points done, and the number in all.

    Returns:
        The results, which print as a summary and hold tables such as `"instabilities"`.
    """
    storing = Output(
        output=output, report=report, format=format, width_mm=width_mm, plugins=plugins
    )
    loaded = load(model) if isinstance(model, str | Path) else arguments.a_model(model)
    holds: list[Any] = list(hold) if isinstance(hold, list | tuple) else [hold]
    setup = ScanSetup(loaded, vary, holds, arguments.names("nodes", nodes), points, engine)
    if output is None:
        return _scan(setup, progress)
    with open_folder(Path(output), Manifest(Scan.kind)) as folder:
        found = _scan(setup, progress)
        folder.write("model.yaml", loaded.to_yaml().encode())
        folder.write("settings.json", json.dumps(_settings(setup), indent=1).encode())
        folder.manifest.command = _command(setup, folder.files["model.yaml"], plugins)
        found.commands = [folder.manifest.command]
        store(found, folder, storing)
    return found


def _scan(setup: ScanSetup, progress: Callable[[int, int], None] | None) -> Scan:
    tables = scan_tables(setup, progress)
    return Scan(setup=setup, tables=tables, notices=notices_of(setup, tables))


def _settings(setup: ScanSetup) -> dict[str, Any]:
    """The keywords of `scan` that give the same result again."""
    return {
        "vary": {varied.path: [varied.low, varied.high] for varied in setup.ranges},
        "hold": list(map(as_given, setup.holds)),
        "nodes": setup.nodes,
        "points": setup.points,
        "engine": setup.engine,
    }


def _command(setup: ScanSetup, model_file: Path, plugins: Sequence[str | Path]) -> str:
    """The command that gives the same result again."""
    options: dict[str, Sequence[Any]] = {
        "--vary": [f"{each.path}={each.low!r}:{each.high!r}" for each in setup.ranges],
        "--hold": [_hold_option(hold) for hold in setup.holds],
        "--node": setup.nodes,
        "--points": [setup.points],
        "--engine": [setup.engine],
        "--plugin": plugins,
    }
    words = ["dftgraph", Scan.kind, model_file.as_posix()]
    for option, values in options.items():
        words += repeated(option, values)
    return command_line(words)


def _hold_option(hold: str | Event) -> str:
    given = as_given(hold)
    if isinstance(given, str):
        return given
    name = str(given.pop("stimulus"))
    details = ",".join(f"{key}={as_typed(value)}" for key, value in given.items())
    return f"{name}:{details}" if details else name
