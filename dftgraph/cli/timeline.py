"""The command `timeline`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.options import EndTime, Force, PictureWidth, StartTime
from dftgraph.cli.output_files import require_no_input
from dftgraph.cli.terminal import err, out, print_table
from dftgraph.errors import InputError, Location
from dftgraph.figures.figure_size import WIDTH_MM, check_width, file_format


def timeline(
    recording: Annotated[Path, Argument(metavar="FILE.nc", help="What `run` or `replay` wrote.")],
    output: Annotated[
        list[Path] | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".csv for the peaks; .png, .svg, .pdf or .tiff for the chart. Repeat it for both.",
        ),
    ] = None,
    node: Annotated[
        list[str] | None, Option(metavar="NAME", help="By default: all recorded fields.")
    ] = None,
    start: StartTime = None,
    end: EndTime = None,
    every_peak: Annotated[
        bool, Option("--all", help="Print a row for each peak, however many there are.")
    ] = False,
    width: PictureWidth = None,
    force: Force = False,
) -> None:
    """List when each field of a recording had a peak, where, and how high."""
    from dftgraph.timelines import results

    outputs = {path: file_format(path, results.OUTPUT_FORMATS) for path in output or ()}
    has_chart = any(format != "csv" for format in outputs.values())
    if width is not None and not has_chart:
        raise InputError("--width is for the chart: add -o FILE.png, or .svg, .pdf or .tiff")
    check_width(width := WIDTH_MM if width is None else width)
    header = ",".join(results.COLUMNS).encode()
    for path, format in outputs.items():
        require_no_input(path, recording)
        # While tuning, one timeline replaces another. Any other table may be the user's events.
        if (
            format == "csv"
            and path.is_file()
            and not (force or path.read_bytes().startswith(header))
        ):
            problem = "this file exists. Choose another name, or replace it with --force."
            raise InputError(problem, Location(str(path)))

    found = results.timeline(recording, node, start, end)
    if found.table.empty:
        out.print("No field had a peak.")
    for table in found.text_tables(brief=not every_peak):
        print_table(table)
    out.print()
    if not every_peak and len(found.text_tables()[0].rows) < len(found.table):
        out.print(
            f"To see each of the {len(found.table):,} peaks, add --all or -o FILE.csv. "
            "--node, --start and --end choose a part."
        )
    for notice in found.notices:
        err.print(notice)
    for path in outputs:
        found.save(path, width)
        out.print(f"Wrote {path}")
    if not has_chart:
        out.print("For a chart of the whole run, add -o FILE.png.")
