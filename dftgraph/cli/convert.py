"""The command that turns a cosivina settings file into YAML."""

from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import (
    Force,
    Removes,
    Resolutions,
    Sets,
    edited,
    out,
    require_new,
    with_resolutions,
)
from dftgraph.errors import InputError, Location
from dftgraph.model.foreign import refuse_foreign

commands = typer.Typer()


@commands.command()
def convert(
    source: Annotated[Path, typer.Argument(metavar="FILE.json", help="From sim.saveSettings.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL.yaml")],
    force: Force = False,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
) -> None:
    """Convert a cosivina settings file into a model file."""
    from dftgraph.cosivina import read_cosivina

    at = Location(str(output))
    require_new(output, source)
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("the name of a model file should end in .yaml", at)
    refuse_foreign(source)
    model = edited(read_cosivina(source), with_resolutions(settings, resolution), remove)
    # The YAML is there to be edited, so a file that differs may hold someone's work.
    if output.is_file() and not force and output.read_bytes() != model.to_yaml().encode():
        raise InputError("this file exists. Choose another name, or replace it with --force.", at)
    model.save(output)
    out.print(f"Wrote {output}: {len(model.nodes)} nodes")
