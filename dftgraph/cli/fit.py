"""The command that fits a model to people."""

from pathlib import Path
from typing import Annotated, Any

import typer

from dftgraph.cli.common import EngineName, FigureFormat, Plugins, Sets, Width, out, parse_settings
from dftgraph.cli.studies import (
    Jobs,
    OtherModel,
    Output,
    Report,
    Scheduler,
    Wait,
    counting_participants,
    print_table,
)
from dftgraph.errors import InputError, Location
from dftgraph.figures.figure_size import WIDTH_MM
from dftgraph.files.yaml import Block, parse_yaml
from dftgraph.model.changes import Change, as_block

commands = typer.Typer()

WORDS = {
    "log": ("scale", "log"),
    "linear": ("scale", "linear"),
    "study": ("each", "study"),
    "condition": ("each", "condition"),
}


@commands.command()
def fit(
    names: Annotated[
        list[str], typer.Argument(metavar="STUDY...", help="Studies, or one fit file.")
    ],
    free: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=LOW:HIGH",
            help="Add :log for equal ratios, and :study or :condition for a value in each.",
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="Participants per condition in the search. By default 400."),
    ] = None,
    n: Annotated[
        int | None,
        typer.Option("-n", metavar="N", help="In the fresh run. By default, a quarter of those."),
    ] = None,
    human: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="In place of the studies' human values.")
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A study, condition or measure to score but not to fit."),
    ] = None,
    resolution: Annotated[
        list[str] | None,
        typer.Option(metavar="DIM=F", help="Search on F times as many sites along DIM."),
    ] = None,
    recover: Annotated[
        int | None, typer.Option(metavar="K", help="Also fit K data sets from known values.")
    ] = None,
    people: Annotated[
        int | None, typer.Option(metavar="N", help="Per condition in each of those. By default 30.")
    ] = None,
    output: Output = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    wait: Wait = None,
    model: OtherModel = None,
    settings: Sets = None,
    report: Report = True,
    figure_format: FigureFormat = "png",
    width: Width = WIDTH_MM,
    seed: Annotated[int | None, typer.Option(help="Seed of the random streams.")] = None,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Fit parameters to the human values of studies. The same command resumes it."""
    from dftgraph import fitting

    sections = {"budget": budget, "participants": n, "recover": recover, "people": people}
    stated = {"human": human, "hold_out": hold_out or None, "model": model, "seed": seed}
    grid = parse_settings(resolution, "--resolution")
    with counting_participants() as progress:
        fitted = fitting.fit(
            names,
            _ranges(free or []),
            **sections,
            **stated,
            set=parse_settings(settings),
            resolution=grid,
            output=output,
            jobs=jobs,
            scheduler=scheduler,
            wait=wait,
            report=report,
            format=figure_format,
            width_mm=width,
            engine=engine,
            plugins=plugin or (),
            progress=progress,
        )
    for table in fitted.text_tables():
        print_table(table)
    out.print()
    for finding in fitted.findings:
        out.print(finding)
    out.print(f"The results are in {fitted.folder}")


def _ranges(texts: list[str]) -> Block:
    changes: list[Change] = []
    for text in texts:
        path, _, stated = (part.strip() for part in text.partition("="))
        at, parts = Location(f"--free {path}"), [part.strip() for part in stated.split(":")]
        free: dict[str, Any] = {"range": [parse_yaml(part, at.file) for part in parts[:2]]}
        for word in parts[2:]:
            key, _, name = word.partition("=")
            key, name = (key, name) if name else WORDS.get(word.lower(), ("", ""))
            free[key if key not in free else ""] = name
        if not path or len(parts) < 2 or "" in free:
            raise InputError(
                f"--free takes PATH=LOW:HIGH, not {text!r}. It may go on with :log, and with one "
                "of :study, :condition, :rises_with=NAME and :falls_with=NAME."
            )
        if any(path == each.path for each in changes):
            raise InputError(f"--free names {path!r} twice")
        changes.append(Change(path, free, at))
    return as_block(changes)
