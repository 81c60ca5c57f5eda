"""The command `equations`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.options import Force, ModelName, Plugins
from dftgraph.cli.output_files import write_texts
from dftgraph.figures.figure_size import file_format


def equations(
    model: ModelName,
    *,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", metavar="FILE", help=".md or .tex. By default, both."),
    ] = None,
    force: Force = False,
    changes: VariantOptions,
    plugin: Plugins = None,
) -> None:
    """Write a model's equations and parameter tables, in Markdown and LaTeX."""
    from dftgraph.equations import equations
    from dftgraph.model import load

    paths = output or [Path(f"{Path(model).stem}-equations{end}") for end in (".md", ".tex")]
    formats = {path: file_format(path, ["md", "tex"]) for path in paths}
    written = equations(changes.of_model(load(model)))
    writers = {"md": written.markdown, "tex": written.latex}
    write_texts({path: writers[formats[path]]() for path in paths}, force)
