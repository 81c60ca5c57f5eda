"""Commands that run a study: as it is, with lesions, or over a grid of values."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from dftgraph.cli.common import (
    EngineName,
    FigureFormat,
    Plugins,
    Removes,
    Resolutions,
    Seed,
    Sets,
    Width,
    err,
    out,
    parse_settings,
    progress_bar,
    with_resolutions,
)
from dftgraph.errors import InputError, Location
from dftgraph.figures.figure_size import WIDTH_MM
from dftgraph.files.yaml import parse_yaml

if TYPE_CHECKING:
    from dftgraph.report.text import TextTable
    from dftgraph.study import Evaluation, Study

commands = typer.Typer()

MAX_IN_RANGE = 1000
MAX_NAMED = 20  # failures on the terminal

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A bundled name or a YAML file.")]
Count = Annotated[
    int | None,
    typer.Option("-n", metavar="PARTICIPANTS", help="Per condition. By default, the study's own."),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="By default, a folder in results/."),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", help="Worker processes. By default, one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
Wait = Annotated[
    float | None,
    typer.Option(
        "--wait",
        metavar="SECONDS",
        help="For a new worker, once a cluster's last has gone. By default, 60.",
    ),
]
OtherModel = Annotated[
    str | None, typer.Option("--model", metavar="MODEL", help="In place of the study's own.")
]
Conditions = Annotated[
    list[str] | None, typer.Option("--condition", metavar="NAME", help="Run only this condition.")
]
Participants = Annotated[
    list[int] | None, typer.Option("--participant", metavar="K", help="Run only this participant.")
]
Report = Annotated[
    bool, typer.Option(" /--no-report", help="Write only the tables.", show_default=False)
]


@commands.command()
def study(
    context: typer.Context,
    name: StudyName,
    n: Count = None,
    output: Output = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    wait: Wait = None,
    model: OtherModel = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    condition: Conditions = None,
    participant: Participants = None,
    report: Report = True,
    figure_format: FigureFormat = "png",
    width: Width = WIDTH_MM,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run a study, and print its results beside the human ones. The same command resumes it."""
    from dftgraph.study import run_study

    _conduct(run_study, context.params)


@commands.command()
def ablate(
    context: typer.Context,
    name: StudyName,
    lesion: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[,NAME]...", help="Names or globs to remove together."),
    ] = None,
    each: Annotated[
        bool, typer.Option("--each", help="Remove each node alone, or each match of --lesion.")
    ] = False,
    strength: Annotated[
        str | None,
        typer.Option(metavar="S1,S2,...", help="Scale what it sends: 1 is intact, 0 is silent."),
    ] = None,
    during: Annotated[
        list[str] | None, typer.Option(metavar="PHASE", help="Only in this phase or kind of trial.")
    ] = None,
    n: Count = None,
    output: Output = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    wait: Wait = None,
    model: OtherModel = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    condition: Conditions = None,
    participant: Participants = None,
    report: Report = True,
    figure_format: FigureFormat = "png",
    width: Width = WIDTH_MM,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Compare lesioned models with the same participants intact."""
    from dftgraph.study import ablate

    degrees = None if strength is None else _values(strength, "--strength")
    if not all(type(degree) in (int, float) for degree in degrees or ()):
        raise InputError(f"--strength takes numbers, as in 0,0.5,1, not {strength!r}")
    chosen = {"lesions": lesion or (), "each": each, "during": during or ()}
    _conduct(ablate, context.params, **chosen, strength=degrees)


@commands.command()
def sweep(
    context: typer.Context,
    name: StudyName,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="PATH=V1,V2,...", help="Or PATH=LOW:HIGH:COUNT, with :log for equal ratios."
        ),
    ],
    n: Count = None,
    output: Output = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    wait: Wait = None,
    model: OtherModel = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    condition: Conditions = None,
    participant: Participants = None,
    report: Report = True,
    figure_format: FigureFormat = "png",
    width: Width = WIDTH_MM,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run a study at every combination of some values."""
    from dftgraph.study import sweep

    _conduct(sweep, context.params, vary=_grid(vary))


def _grid(texts: Sequence[str]) -> dict[str, list[Any]]:
    grid = {}
    for text in texts:
        path, _, values = (part.strip() for part in text.partition("="))
        if not path or not values:
            raise InputError(f"--vary takes PATH=V1,V2,..., not {text!r}")
        if path in grid:
            raise InputError(f"--vary names {path!r} twice. Give all its values at once.")
        grid[path] = _values(values, f"--vary {path}")
    return grid


def _values(text: str, option: str) -> list[Any]:
    """Values with commas between them, or the range LOW:HIGH:COUNT, which may end in `:log`."""
    if not re.fullmatch(r"[-+\d.eE ]+:[^{\[]*", text):
        return list(parse_yaml(f"[{text}]", option))
    parts = text.removesuffix(":log").split(":")
    numbers = [parse_yaml(part, option) for part in parts]
    kinds, log = [type(number) for number in numbers], text.endswith(":log")
    if kinds[2:] != [int] or not {*kinds} <= {int, float} or not 2 <= numbers[2] <= MAX_IN_RANGE:
        raise InputError(
            f"a range is LOW:HIGH:COUNT or LOW:HIGH:COUNT:log, with a count from 2 to "
            f"{MAX_IN_RANGE:,}, as in 500:8000:5. This is {text!r}.",
            Location(option),
        )
    low, high, count = numbers
    if not math.isfinite(high - low) or (log and low * high <= 0):
        problem = "the ends of a range must be finite, and with `log` on the same side of 0"
        raise InputError(problem, Location(option))
    spaced = (np.geomspace if log else np.linspace)(low, high, count)
    return [parse_yaml(f"{value:.10g}", option) for value in spaced]


def open_study(
    name: str, model: str | None, settings: Sequence[str] | None, removals: Sequence[str] | None
) -> "Study":
    from dftgraph.study import load_study

    loaded = load_study(name, model).set(parse_settings(settings))
    if removals:
        loaded.model.remove(*removals)  # this says what goes along
        loaded = loaded.remove(*removals)
    return loaded


@contextmanager
def counting_participants() -> Iterator[Callable[[int, int], None]]:
    """Show a bar with the time left, and say after Ctrl-C that nothing is lost."""
    bar = progress_bar()

    def show(done: int, total: int) -> None:
        if not bar.tasks:
            bar.start()
            bar.add_task("Participants", total=total, completed=done)
        bar.update(bar.task_ids[0], completed=done, total=total)
        if done == total and bar.live.is_started:
            bar.stop()

    try:
        yield show
    except KeyboardInterrupt:
        err.print("Stopped. The finished participants are saved, and the same command resumes.")
        raise typer.Exit(130) from None
    finally:
        if bar.live.is_started:
            bar.stop()


def _conduct(run: Callable[..., "Evaluation"], given: dict[str, Any], **own: Any) -> None:
    settings = with_resolutions(given["settings"], given["resolution"])
    loaded = open_study(given["name"], given["model"], settings, given["remove"])
    with counting_participants() as progress:
        results = run(
            loaded,
            **own,
            **{key: given[key] for key in ("n", "output", "jobs", "scheduler", "seed", "engine")},
            conditions=given["condition"] or (),
            participants=given["participant"] or (),
            plugins=given["plugin"] or (),
            wait=given["wait"],
            report=given["report"],
            format=given["figure_format"],
            width_mm=given["width"],
            progress=progress,
        )
    _print(results)


def print_table(table: "TextTable") -> None:
    title, header, rows, _ = table
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    out.print(f"\n{title}", style="bold")
    for row in [header, *rows]:
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        out.print(line, style="underline" if row is header else None)


def _print(results: "Evaluation") -> None:
    for table in results.text_tables():
        print_table(table)
    out.print()
    for note in results.notes:
        out.print(note)
    if failures := results.failures:
        total = sum(len(sample.numbers) for sample in results.scored.samples)
        err.print(f"{len(failures)} of {total} participants have no result (see failures.csv):")
        err.print("\n".join(f"  {line}" for line in failures[:MAX_NAMED]))
    out.print(f"The results are in {results.folder}")
    if not results.complete:
        raise typer.Exit(1)
