"""Commands that make pictures: of a model, and of a recording."""

from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import (
    ModelName,
    Plugins,
    Resolutions,
    Sets,
    open_model,
    out,
    progress_bar,
    require_new,
    with_resolutions,
)
from dftgraph.errors import InputError
from dftgraph.figures.figure_size import FORMATS, MM_PER_INCH, file_format

commands = typer.Typer()

OwnWidth = Annotated[
    float | None,
    typer.Option(metavar="MM", help="The printed width in mm. Text is then 7 points or more."),
]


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
    groups: Annotated[
        bool, typer.Option("--groups", help="Fold each group of nodes into one box.")
    ] = False,
    focus: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show only these nodes and their neighbours."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Grey out these nodes and what depends on them."),
    ] = None,
    width: OwnWidth = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    plugin: Plugins = None,
) -> None:
    """Draw a model's architecture."""
    from dftgraph.draw import diagram

    output = output or Path(f"{Path(model).stem}.svg")
    require_new(output, model)
    loaded = open_model(model, with_resolutions(settings, resolution), None)
    picture = diagram(loaded, detail=detail, groups=groups, focus=focus, remove=remove or ())
    picture.save(output, width)
    if remove:
        gone = [*loaded.select(*remove), *loaded.dependants(*remove)]
        out.print(f"Greyed out: {', '.join(gone)}")
    out.print(f"Wrote {output}")


@commands.command()
def plot(
    recording: Annotated[Path, typer.Argument(metavar="FILE.nc", help="What `run` wrote.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=".png, .svg or .pdf; for a movie .gif or .mp4."
        ),
    ] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="By default: all that was recorded.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(metavar="MS", help="Leave out what is earlier.")
    ] = None,
    end: Annotated[
        float | None, typer.Option(metavar="MS", help="Leave out what is later.")
    ] = None,
    at: Annotated[
        list[float] | None,
        typer.Option(metavar="MS", help="Show the fields as they were at this time."),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="How long a movie lasts. By default 12.")
    ] = None,
    width: OwnWidth = None,
    plugin: Plugins = None,
) -> None:
    """Plot a recording, or make a movie of it."""
    from dftgraph.plot import ffmpeg, figures, movies

    output = output or Path(f"{recording.stem}.png")
    require_new(output, recording)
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
        with progress_bar() as bar:
            task = bar.add_task("Frames", visible=False)
            movies.movie(
                recording,
                output,
                node,
                start_ms=start,
                end_ms=end,
                seconds=movies.SECONDS if seconds is None else seconds,
                progress=lambda done, total: bar.update(
                    task, completed=done, total=total, visible=True
                ),
            )
        out.print(f"Wrote {output}")
