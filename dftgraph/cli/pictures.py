"""Commands that make pictures: of a model, and of a recording."""

from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import ModelName, Plugins, Sets, open_model, out, require_new

commands = typer.Typer()


@commands.command()
def draw(
    model: ModelName,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=".svg, .png, .pdf or .dot."),
    ] = None,
    detail: Annotated[
        bool, typer.Option("--detail", help="Show every node, with gains and widths.")
    ] = False,
    focus: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show only these nodes and their neighbours."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Grey out these nodes and what depends on them."),
    ] = None,
    settings: Sets = None,
    plugin: Plugins = None,
) -> None:
    """Draw a model's architecture."""
    from dftgraph.draw import diagram

    output = output or Path(f"{Path(model).stem}.svg")
    require_new(output, model)
    loaded = open_model(model, settings, None)
    diagram(loaded, detail=detail, focus=focus, remove=remove or ()).save(output)
    if remove:
        gone = [*loaded.select(*remove), *loaded.dependants(*remove)]
        out.print(f"Greyed out: {', '.join(gone)}")
    out.print(f"Wrote {output}")
