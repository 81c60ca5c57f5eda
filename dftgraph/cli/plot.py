"""The command `plot`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dftgraph.cli.options import PictureWidth, Plugins
from dftgraph.cli.output_files import require_no_input
from dftgraph.cli.terminal import out, progress_bar
from dftgraph.errors import InputError
from dftgraph.figures.figure_size import FORMATS, MM_PER_INCH, file_format


def plot(
    recording: Annotated[Path, Argument(metavar="FILE.nc", help="What `run` wrote.")],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help=".png, .svg or .pdf; for a movie .gif or .mp4."
        ),
    ] = None,
    node: Annotated[
        list[str] | None, Option(metavar="NAME", help="By default: all that was recorded.")
    ] = None,
    start: Annotated[float | None, Option(metavar="MS", help="Leave out what is earlier.")] = None,
    end: Annotated[float | None, Option(metavar="MS", help="Leave out what is later.")] = None,
    at: Annotated[
        list[float] | None,
        Option(metavar="MS", help="Show the fields as they were at this time."),
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="How long a movie lasts. By default 12.")
    ] = None,
    width: PictureWidth = None,
    plugin: Plugins = None,
) -> None:
    """Plot a recording, or make a movie of it."""
    from dftgraph.plot import ffmpeg, figures, movies

    output = output or Path(f"{recording.stem}.png")
    require_no_input(output, recording)
    if file_format(output, FORMATS + ffmpeg.FORMATS) in FORMATS:
        if seconds is not None:
            raise InputError("--seconds is for a movie: end the output's name in .gif or .mp4")
        page = figures.figure(
            recording, node, start_ms=start, end_ms=end, at_ms=at or (), width_mm=width
        )
        numbers = page.save(output)
        across, down = page.get_size_inches() * MM_PER_INCH
        out.print(f"Wrote {output} ({across:.0f} by {down:.0f} mm), and its numbers to {numbers}")
    elif at:
        raise InputError("--at is for a figure. Choose a part of a movie with --start and --end.")
    elif width is not None:
        raise InputError("--width is for a figure: end the output's name in .png, .svg or .pdf")
    else:
        with progress_bar("Frames") as progress:
            movies.movie(
                recording,
                output,
                node,
                start_ms=start,
                end_ms=end,
                seconds=movies.SECONDS if seconds is None else seconds,
                progress=progress,
            )
        out.print(f"Wrote {output}")
