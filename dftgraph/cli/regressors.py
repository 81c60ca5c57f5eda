"""The command `regressors`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.options import Force
from dftgraph.cli.output_files import write_texts
from dftgraph.cli.terminal import out
from dftgraph.figures.figure_size import file_format


def regressors(
    recording: Annotated[Path, Argument(metavar="FILE.nc", help="What `run` or `replay` wrote.")],
    tr: Annotated[float, Option(metavar="S", help="Seconds from one scan to the next.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help=".tsv or .csv; for SPM, .txt."),
    ],
    node: Annotated[
        list[str] | None, Option(metavar="NAME", help="By default: all `bold` nodes.")
    ] = None,
    start: Annotated[
        float | None,
        Option(metavar="S", help="Time of the first scan. By default, the beginning."),
    ] = None,
    scans: Annotated[
        int | None, Option(min=1, metavar="N", help="By default, as many as fit.")
    ] = None,
    force: Force = False,
) -> None:
    """Write the BOLD signals of a recording as a table with a row for each scan."""
    from dftgraph.files.tables import cell
    from dftgraph.simulation.regressors import regressors

    format = file_format(output, ["tsv", "csv", "txt"])
    table = regressors(recording, tr, node, start, scans)
    text = table.to_csv(
        sep="," if format == "csv" else "\t",
        header=False if format == "txt" else list(map(cell, table)),  # SPM reads only numbers
        index=False,  # or a program would take the time for a regressor
        float_format="%.7g",
        lineterminator="\n",
    )
    write_texts({output: text}, force)
    first, last = table.index[[0, -1]]
    out.print(f"{len(table)} scans, from {first:g} to {last:g} s, of: {', '.join(table)}")
