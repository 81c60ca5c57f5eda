"""The command `schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dftgraph.cli.options import (
    Plugins,
)
from dftgraph.cli.output_files import (
    write_texts,
)
from dftgraph.figures.figure_size import file_format


def schema(
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE.json")] = None,
    plugin: Plugins = None,
) -> None:
    """Write the JSON Schema of model files, which gives completion in editors."""
    from dftgraph.model.schema import json_schema

    text = json.dumps(json_schema(), indent=1)
    if output is None:
        typer.echo(text)
    else:
        file_format(output, ["json"])
        write_texts({output: text + "\n"}, force=True)
