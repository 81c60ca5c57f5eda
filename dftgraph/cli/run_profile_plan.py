"""The commands `run`, `profile` and `plan`, which make one simulation of a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.options import (
    EngineName,
    Every,
    ModelName,
    Plugins,
    RecordedNodes,
    RecordingFile,
    Seed,
)
from dftgraph.cli.output_files import RECORDING_FORMATS, require_no_input
from dftgraph.cli.terminal import err, out, print_table, progress_bar
from dftgraph.figures.figure_size import file_format
from dftgraph.report.text import TextTable

if TYPE_CHECKING:
    from dftgraph.model import Event, Model
    from dftgraph.plan import Plan

EventsFile = Annotated[
    Path | None, Option(metavar="FILE.csv", help="In place of the model's own events.")
]
Without = Annotated[
    list[str] | None, Option(metavar="PASS", help="Switch a saving off. See docs/internals.md.")
]


def run(
    model: ModelName,
    *,
    steps: Annotated[int, Option(min=1, help="How many updates.")],
    output: RecordingFile,
    events: EventsFile = None,
    record: RecordedNodes = None,
    every: Every = 1,
    noise: Annotated[
        bool, Option(" /--no-noise", help="Switch all noise off.", show_default=False)
    ] = True,
    changes: VariantOptions,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run a model and write a netCDF recording."""
    from dftgraph.model import load
    from dftgraph.simulation import Simulation
    from dftgraph.simulation.recording import run_to_file

    require_no_input(output, model, events)
    file_format(output, RECORDING_FORMATS)
    loaded = changes.of_model(load(model))
    shown = _events(loaded, events, steps)
    simulation = Simulation(loaded, seed=seed, engine=engine, noise=noise)
    simulation.present(shown)
    with progress_bar("Steps") as progress:
        progress(0, steps)  # so that the bar shows while the engine compiles
        run_to_file(simulation, output, steps, record, every, progress)
    out.print(f"Wrote {output}")


def profile(
    model: ModelName,
    *,
    steps: Annotated[int, Option(min=1, help="How many updates to sample from.")] = 500,
    events: EventsFile = None,
    changes: VariantOptions,
    engine: EngineName = "compiled",
    without: Without = None,
    plugin: Plugins = None,
) -> None:
    """Show the microseconds per step that each node takes."""
    from dftgraph.model import load
    from dftgraph.simulation import Simulation

    loaded = changes.of_model(load(model))
    simulation = Simulation(loaded, engine=engine, without=without or ())
    simulation.present(_events(simulation.model, events, steps))
    table = simulation.profile(steps)
    table.loc["(all nodes)"] = table.sum()
    out.print("Microseconds per step", style="bold")
    out.print(table.rename_axis(index=None, columns=None).to_string(float_format="{:.2f}".format))
    print_python_nodes(simulation.plan)


def plan(
    model: ModelName,
    *,
    program: Annotated[
        bool, Option("--program", help="Show the engine's instructions instead.")
    ] = False,
    changes: VariantOptions,
    engine: EngineName = "compiled",
    without: Without = None,
    plugin: Plugins = None,
) -> None:
    """Show the array operations of one step, in order."""
    from dftgraph.model import load
    from dftgraph.simulation import Simulation

    loaded = changes.of_model(load(model))
    simulation = Simulation(loaded, engine=engine, without=without or ())
    table = simulation.program_table() if program else simulation.plan_table()
    print_table(TextTable("", list(table.columns), table.to_numpy().tolist(), ""))


def print_python_nodes(plan: "Plan") -> None:
    for name, reason in plan.python_nodes().items():
        out.print(f"note: node {name!r} runs in Python, which is slower, because {reason}.")


def _events(model: "Model", table: Path | None, steps: int) -> Sequence["Event"]:
    """What a run shows, with a notice if that is less than the user may expect."""
    from dftgraph.model import read_events

    shown = model.events if table is None else read_events(table, model)
    if model.listeners and not shown:
        err.print(f"There are no events, so nothing shows {', '.join(model.listeners)}.")
    if late := [event for event in shown if event.span(model.ms_per_step)[0] >= steps]:
        err.print(
            f"The run ends at {steps * model.ms_per_step:g} ms, before {len(late)} of the events."
        )
    return shown
