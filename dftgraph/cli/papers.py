"""Commands that write what a paper needs: a model's equations, and regressors for fMRI."""

from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import (
    Force,
    ModelName,
    Plugins,
    Removes,
    Resolutions,
    Sets,
    open_model,
    out,
    with_resolutions,
)
from dftgraph.errors import InputError, Location
from dftgraph.files.disk import replacing

commands = typer.Typer()


@commands.command()
def equations(
    model: ModelName,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help=".md or .tex. By default, both."),
    ] = None,
    force: Force = False,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    plugin: Plugins = None,
) -> None:
    """Write a model's equations and parameter tables, in Markdown and LaTeX."""
    from dftgraph.equations import equations

    paths = output or [Path(f"{Path(model).stem}-equations{end}") for end in (".md", ".tex")]
    endings = [_ending(path, ".md", ".tex") for path in paths]
    written = equations(open_model(model, with_resolutions(settings, resolution), remove))
    texts = [written.markdown() if ending == ".md" else written.latex() for ending in endings]
    _write(dict(zip(paths, texts, strict=True)), force)


@commands.command()
def regressors(
    recording: Annotated[
        Path, typer.Argument(metavar="FILE.nc", help="What `run` or `replay` wrote.")
    ],
    tr: Annotated[float, typer.Option(metavar="S", help="Seconds from one scan to the next.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help=".tsv or .csv; for SPM, .txt."),
    ],
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="By default: all `bold` nodes.")
    ] = None,
    start: Annotated[
        float | None,
        typer.Option(metavar="S", help="Time of the first scan. By default, the beginning."),
    ] = None,
    scans: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By default, as many as fit.")
    ] = None,
    force: Force = False,
) -> None:
    """Write the BOLD signals of a recording as a table with a row for each scan."""
    from dftgraph.files.tables import cell
    from dftgraph.simulation.regressors import regressors

    ending = _ending(output, ".tsv", ".csv", ".txt")
    table = regressors(recording, tr, node, start, scans)
    text = table.to_csv(
        sep="," if ending == ".csv" else "\t",
        header=ending != ".txt" and [cell(name) for name in table],  # SPM reads only numbers
        index=False,  # or a program would take the time for a regressor
        float_format="%.7g",
        lineterminator="\n",
    )
    _write({output: text}, force)
    first, last = table.index[[0, -1]]
    out.print(f"{len(table)} scans, from {first:g} to {last:g} s, of: {', '.join(table)}")


def _ending(path: Path, *allowed: str) -> str:
    if path.suffix.lower() not in allowed:
        raise InputError(f"end this file's name in {' or '.join(allowed)}", Location(str(path)))
    return path.suffix.lower()


def _write(texts: dict[Path, str], force: bool) -> None:
    """Write all files or none. One that is there already and differs may hold someone's work."""
    for path, text in texts.items():
        if path.is_file() and not force and path.read_bytes() != text.encode():
            problem = "this file exists. Choose another name, or replace it with --force."
            raise InputError(problem, Location(str(path)))
    for path, text in texts.items():
        with replacing(path) as draft:
            draft.write_bytes(text.encode())
        out.print(f"Wrote {path}")
