"""The command `plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.options import EndTime, MovieSeconds, PictureWidth, PlaneAxes, Plugins, StartTime
from dftgraph.cli.output_files import require_no_input
from dftgraph.cli.terminal import out, progress_bar
from dftgraph.errors import InputError
from dftgraph.figures.figure_size import FORMATS, MM_PER_INCH, file_format


def plot(
    recording: Annotated[Path, Argument(metavar="FILE.nc", help="What `run` wrote.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".png, .svg, .pdf, .tiff; for a movie .gif or .mp4.",
        ),
    ] = None,
    node: Annotated[
        list[str] | None, Option(metavar="NAME", help="By default: all that was recorded.")
    ] = None,
    start: StartTime = None,
    end: EndTime = None,
    at: Annotated[
        list[float] | None,
        Option(metavar="MS", help="Show the fields as they were at this time."),
    ] = None,
    axes: PlaneAxes = None,
    seconds: MovieSeconds = None,
    width: PictureWidth = None,
    plugin: Plugins = None,
) -> None:
    """Plot a recording, or make a movie of it."""
    from dftgraph.plot import ffmpeg, figures, movies

    output = output or Path(f"{recording.stem}.png")
    require_no_input(output, recording)
    dims = axes.replace(",", " ").split() if axes else []
    if file_format(output, FORMATS + ffmpeg.FORMATS) in FORMATS:
        if seconds is not None:
            raise InputError("--seconds is for a movie: end the output's name in .gif or .mp4")
        page = figures.figure(
            recording, node, start_ms=start, end_ms=end, at_ms=at or (), axes=dims, width_mm=width
        )
        numbers = page.save(output)
        across, down = page.get_size_inches() * MM_PER_INCH
        out.print(f"Wrote {output} ({across:.0f} by {down:.0f} mm), and its numbers to {numbers}")
    elif at:
        raise InputError("--at is for a figure. Choose a part of a movie with --start and --end.")
    elif width is not None:
        raise InputError("--width is for a figure: end its name in .png, .svg, .pdf or .tiff")
    else:
        with progress_bar("Frames") as progress:
            movies.movie(
                recording,
                output,
                node,
                start_ms=start,
                end_ms=end,
                seconds=movies.SECONDS if seconds is None else seconds,
                axes=dims,
                progress=progress,
            )
        out.print(f"Wrote {output}")
