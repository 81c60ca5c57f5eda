"""Options and output that the commands share."""

import runpy
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from dftgraph.errors import InputError, Location
from dftgraph.files.yaml import Block, parse_yaml
from dftgraph.model import Model, load
from dftgraph.model.changes import Change, as_block

# Without markup, so that names from a user's file are printed as they are.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A bundled name, a YAML file or a cosivina .json.")
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a parameter, or a node's NAME.KEY."),
]
Resolutions = Annotated[
    list[str] | None,
    typer.Option(
        "--resolution", metavar="DIM=F", help="The same model on F times as many sites along DIM."
    ),
]
Removes = Annotated[
    list[str] | None,
    typer.Option("--remove", metavar="NAME", help="Remove the nodes that a name or glob matches."),
]
Record = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="By default: all fields, traces and read-outs."),
]
Every = Annotated[int, typer.Option(min=1, help="Keep every K-th step.")]
Seed = Annotated[int, typer.Option("--seed", help="Seed of the random streams.")]
EngineName = Annotated[
    str,
    typer.Option(
        "--engine",
        metavar="compiled|exact|numpy",
        help="exact takes no shortcuts, and so checks a result. numpy is the slow reference.",
    ),
]
# A command takes `figure_format: FigureFormat = "png", width: Width = WIDTH_MM`, and passes on
# `Printing(figure_format, width)`. Both names come from dftgraph.figures.figure_size.
FigureFormat = Annotated[
    str, typer.Option("--format", metavar="png|pdf|svg", help="The format of the figures.")
]
Width = Annotated[
    float, typer.Option("--width", metavar="MM", help="The printed width of a figure, in mm.")
]


def _run_plugins(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        try:
            runpy.run_path(str(path))
        except SyntaxError as error:
            at = Location(error.filename or str(path), error.lineno)
            raise InputError(f"bad Python: {error.msg}", at) from None
    return paths


def place_in_plugin(error: Exception) -> Location | None:
    """The last line of a `--plugin` file that led to the error."""
    places = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "<run_path>"
    ]
    return places[-1] if places else None


Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE.py",
        exists=True,
        dir_okay=False,
        callback=_run_plugins,
        help="Run a Python file that registers node types of your own.",
    ),
]


def parse_settings(settings: Sequence[str] | None, option: str = "--set") -> Block:
    """`PATH=VALUE` texts as a mapping, with each value read as YAML."""
    changes = []
    for setting in settings or ():
        path, _, text = (part.strip() for part in setting.partition("="))
        if not path or not text:
            raise InputError(f"{option} takes PATH=VALUE, not {setting!r}")
        at = Location(f"{option} {path}")
        changes.append(Change(path, parse_yaml(text, at.file), at))
    return as_block(changes)


def with_resolutions(
    settings: Sequence[str] | None, resolutions: Sequence[str] | None
) -> list[str]:
    """The texts of `--set`, followed by the one that each `--resolution DIM=F` stands for."""
    texts = list(settings or ())
    for resolution in resolutions or ():
        name, _, factor = (part.strip() for part in resolution.partition("="))
        if not name or not factor:
            raise InputError(f"--resolution takes DIM=F, as in space=0.5, not {resolution!r}")
        texts.append(f"{name}.resolution={factor}")
    return texts


def edited(model: Model, settings: Sequence[str] | None, removals: Sequence[str] | None) -> Model:
    if settings:
        model = model.set(parse_settings(settings))
    return model.remove(*removals) if removals else model


def open_model(name: str, settings: Sequence[str] | None, removals: Sequence[str] | None) -> Model:
    return edited(load(name), settings, removals)


def require_new(output: Path, *inputs: str | Path | None) -> None:
    """Refuse to write a result over one of the files that it was made from."""
    if output.exists() and any(p and Path(p).exists() and output.samefile(p) for p in inputs):
        raise InputError("this is also an input. Choose another output.", Location(str(output)))


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=err,
        speed_estimate_period=3600,  # since participants may be slow, and come in rounds
    )
