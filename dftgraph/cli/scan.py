"""The command that finds a model's instabilities and regimes."""

from pathlib import Path
from typing import Annotated, Any

import typer

from dftgraph.cli.common import (
    EngineName,
    FigureFormat,
    ModelName,
    Plugins,
    Removes,
    Resolutions,
    Sets,
    Width,
    open_model,
    out,
    parse_settings,
    progress_bar,
    with_resolutions,
)
from dftgraph.cli.studies import Output
from dftgraph.errors import InputError
from dftgraph.figures.figure_size import WIDTH_MM
from dftgraph.files.yaml import parse_yaml

commands = typer.Typer()


@commands.command()
def scan(
    model: ModelName,
    vary: Annotated[
        list[str],
        typer.Option(metavar="PATH=LOW:HIGH", help="Goes up and down. A second one adds a map."),
    ],
    hold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[:KEY=VALUE,...]",
            help="Keep an event or a timed stimulus on, as in cue:space=30,amplitude=6.",
        ),
    ] = None,
    node: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The fields to follow. By default, all."),
    ] = None,
    points: Annotated[
        int | None,
        typer.Option(metavar="N", help="Along each parameter. By default 41, or 21 for a map."),
    ] = None,
    output: Output = None,
    figure_format: FigureFormat = "png",
    width: Width = WIDTH_MM,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    engine: EngineName = "exact",
    plugin: Plugins = None,
) -> None:
    """Find where fields gain and lose peaks, and which regime they are in."""
    from dftgraph import scanning

    loaded = open_model(model, with_resolutions(settings, resolution), remove)
    folder = output or Path("results", f"{Path(model).stem}-scan")
    bar = progress_bar()

    def show(done: int, total: int) -> None:
        if not bar.tasks:
            bar.start()
            bar.add_task("Points", total=total)
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        found = scanning.scan(
            loaded,
            _ranges(vary),
            hold=[text if text in loaded.nodes else _event(text) for text in hold or ()],
            nodes=node or (),
            points=points,
            engine=engine,
            output=folder,
            format=figure_format,
            width_mm=width,
            progress=show,
        )
    finally:
        if bar.tasks:
            bar.stop()
    out.print(f"{found}\n\nThe results are in {folder}")


def _ranges(texts: list[str]) -> dict[str, list[Any]]:
    ranges = {}
    for text in texts:
        path, _, ends = (part.strip() for part in text.partition("="))
        if not path or ends.count(":") != 1:
            raise InputError(f"--vary takes PATH=LOW:HIGH, not {text!r}")
        if path in ranges:
            raise InputError(f"--vary names {path!r} twice")
        ranges[path] = [parse_yaml(end, f"--vary {path}") for end in ends.split(":")]
    return ranges


def _event(text: str) -> dict[str, Any]:
    name, _, values = text.rpartition(":") if "=" in text and ":" in text else (text, "", "")
    return {**parse_settings(values.split(",") if values else (), "--hold"), "stimulus": name}
