"""Commands that look at a model or run it once."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import (
    EngineName,
    Every,
    ModelName,
    Plugins,
    Record,
    Removes,
    Resolutions,
    Seed,
    Sets,
    err,
    open_model,
    out,
    progress_bar,
    require_new,
    with_resolutions,
)
from dftgraph.cli.participants import Condition, Participant, check_study, is_study
from dftgraph.errors import InputError, Location
from dftgraph.files.disk import replacing
from dftgraph.files.yaml import read_yaml
from dftgraph.model import Event, Model, catalog, checks, read_events
from dftgraph.nodes.dimensions import describe, shape_of
from dftgraph.plan import Plan, schedule
from dftgraph.simulation import Simulation

commands = typer.Typer()

EventsFile = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="In place of the model's own events.")
]

Without = Annotated[
    list[str] | None,
    typer.Option(metavar="PASS", help="Switch a saving off. See docs/internals.md."),
]


@commands.command("list")
def list_bundled() -> None:
    """List the bundled models and studies."""
    for heading, files in (("Models", catalog.models()), ("Studies", catalog.studies())):
        out.print(heading, style="bold")
        for name, path in sorted(files.items()):
            out.print(f"  {name:<26}{read_yaml(path).get('title', '')}")
    out.print("Their files, to read or copy", style="bold")
    for folder in sorted({path.parent for path in catalog.models().values()}):
        out.print(f"  {folder}")


@commands.command()
def check(
    model: Annotated[str, typer.Argument(metavar="MODEL|STUDY", help="A bundled name or a file.")],
    condition: Condition = None,
    participant: Participant = None,
    nodes: Annotated[bool, typer.Option("--nodes", help="List every node.")] = False,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    plugin: Plugins = None,
) -> None:
    """Check a model or a study. For a study, print a participant's trials and the running time."""
    settings = with_resolutions(settings, resolution)
    if is_study(model):
        if nodes:
            raise InputError("--nodes lists those of a model, and this is a study")
        check_study(model, condition, 1 if participant is None else participant, settings, remove)
        return
    if (condition, participant) != (None, None):
        raise InputError("a condition or a participant belongs to a study, and this is a model")
    loaded = open_model(model, settings, remove)
    warnings = checks.check(loaded)
    for name, node in loaded.nodes.items() if nodes else ():
        out.print(f"{node.type_name:<16}{name}  {describe(loaded.dims(name))}")
    for warning in warnings:
        out.print(f"warning: {warning}")
    _note_python_nodes(schedule(loaded, watch=loaded.nodes))
    types = Counter(node.type_name for node in loaded.nodes.values())
    fields = [name for name, node in loaded.nodes.items() if node.kind == "field"]
    sites = sum(math.prod(shape_of(loaded.dims(name))) for name in fields)
    counts = ", ".join(f"{count} {kind}" for kind, count in types.most_common()) or "no nodes"
    out.print(f"{model} is valid: {counts}; {sites:,} field sites.")


@commands.command()
def schema(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE.json")] = None,
    plugin: Plugins = None,
) -> None:
    """Write the JSON Schema of model files, which gives completion in editors."""
    from dftgraph.model.schema import json_schema

    text = json.dumps(json_schema(), indent=1)
    if output is None:
        return typer.echo(text)
    if output.suffix.lower() != ".json":
        raise InputError("a schema is a JSON file: end its name in .json", Location(str(output)))
    with replacing(output) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
    return out.print(f"Wrote {output}")


@commands.command()
def run(
    model: ModelName,
    steps: Annotated[int, typer.Option(min=1, help="How many updates.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.nc")],
    events: EventsFile = None,
    record: Record = None,
    every: Every = 1,
    noise: Annotated[
        bool, typer.Option(" /--no-noise", help="Switch all noise off.", show_default=False)
    ] = True,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run a model and write a netCDF recording."""
    from dftgraph.simulation.recording import run_to_file

    require_new(output, model, events)
    if output.suffix.lower() not in (".nc", ".nc4"):
        raise InputError("a recording is a netCDF file: end its name in .nc", Location(str(output)))
    loaded = open_model(model, with_resolutions(settings, resolution), remove)
    shown = _events(loaded, events, steps)
    simulation = Simulation(loaded, seed=seed, engine=engine, noise=noise)
    simulation.present(shown)
    with progress_bar() as bar:
        task = bar.add_task("Steps", total=steps - steps % every)
        run_to_file(
            simulation,
            output,
            steps,
            record,
            every,
            lambda done, _: bar.update(task, completed=done),
        )
    out.print(f"Wrote {output}")


@commands.command()
def profile(
    model: ModelName,
    steps: Annotated[int, typer.Option(min=1, help="How many updates to sample from.")] = 500,
    events: EventsFile = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    engine: EngineName = "compiled",
    without: Without = None,
    plugin: Plugins = None,
) -> None:
    """Show the microseconds per step that each node takes."""
    loaded = open_model(model, with_resolutions(settings, resolution), remove)
    simulation = Simulation(loaded, engine=engine, without=without or ())
    simulation.present(_events(simulation.model, events, steps))
    table = simulation.profile(steps)
    table.loc["(all nodes)"] = table.sum()
    out.print("Microseconds per step", style="bold")
    out.print(table.rename_axis(index=None, columns=None).to_string(float_format="{:.2f}".format))
    _note_python_nodes(simulation.plan)


@commands.command()
def plan(
    model: ModelName,
    program: Annotated[
        bool, typer.Option("--program", help="Show the engine's instructions instead.")
    ] = False,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    engine: EngineName = "compiled",
    without: Without = None,
    plugin: Plugins = None,
) -> None:
    """Show the array operations of one step, in order."""
    loaded = open_model(model, with_resolutions(settings, resolution), remove)
    simulation = Simulation(loaded, engine=engine, without=without or ())
    table = simulation.program_table() if program else simulation.plan_table()
    rows = [tuple(table.columns), *table.itertuples(index=False)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _note_python_nodes(plan: Plan) -> None:
    for name, reason in plan.python_nodes().items():
        out.print(f"note: node {name!r} runs in Python, which is slower, because {reason}.")


def _events(model: Model, table: Path | None, steps: int) -> Sequence[Event]:
    """What a run shows, with a notice if that is less than the user may expect."""
    shown = model.events if table is None else read_events(table, model)
    if model.listeners and not shown:
        err.print(f"There are no events, so nothing shows {', '.join(model.listeners)}.")
    if late := [event for event in shown if event.span(model.ms_per_step)[0] >= steps]:
        err.print(
            f"The run ends at {steps * model.ms_per_step:g} ms, before {len(late)} of the events."
        )
    return shown
