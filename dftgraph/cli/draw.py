"""The command `draw`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from dftgraph.cli.option_groups import ValueOptions
from dftgraph.cli.options import ModelName, PictureWidth, Plugins
from dftgraph.cli.output_files import require_no_input
from dftgraph.cli.terminal import out


def draw(
    model: ModelName,
    *,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=".svg, .png, .pdf or .dot."),
    ] = None,
    detail: Annotated[
        bool, Option("--detail", help="Show every node, with gains and widths.")
    ] = False,
    groups: Annotated[
        bool, Option("--groups", help="Fold each group of nodes into one box.")
    ] = False,
    focus: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Show only these nodes and their neighbours."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Grey out these nodes and what depends on them."),
    ] = None,
    width: PictureWidth = None,
    changes: ValueOptions,
    plugin: Plugins = None,
) -> None:
    """Draw a model's architecture."""
    from dftgraph.draw import diagram
    from dftgraph.model import load

    output = output or Path(f"{Path(model).stem}.svg")
    require_no_input(output, model)
    loaded = changes.of_model(load(model))
    picture = diagram(loaded, detail=detail, groups=groups, focus=focus, remove=remove or ())
    picture.save(output, width)
    if remove:
        gone = [*loaded.select(*remove), *loaded.dependants(*remove)]
        out.print(f"Greyed out: {', '.join(gone)}")
    out.print(f"Wrote {output}")
