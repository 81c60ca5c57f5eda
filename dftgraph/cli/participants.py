"""Commands that look at one participant of a study: before it runs, and from the inside."""

import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from dftgraph.cli.common import (
    EngineName,
    Every,
    Plugins,
    Record,
    Removes,
    Resolutions,
    Seed,
    Sets,
    out,
    with_resolutions,
)
from dftgraph.cli.studies import OtherModel, StudyName, open_study, print_table
from dftgraph.errors import InputError, Location
from dftgraph.files.yaml import read_yaml
from dftgraph.model import catalog

commands = typer.Typer()

Condition = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of the study. By default, its first.")
]
Participant = Annotated[int | None, typer.Option(metavar="K", help="Of the study. By default, 1.")]


@commands.command()
def replay(
    name: StudyName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.nc")],
    condition: Condition = None,
    participant: Participant = None,
    trial: Annotated[
        str | None, typer.Option(metavar="K|FIRST-LAST", help="By default, all are recorded.")
    ] = None,
    record: Record = None,
    every: Every = 1,
    model: OtherModel = None,
    settings: Sets = None,
    resolution: Resolutions = None,
    remove: Removes = None,
    lesion: Annotated[
        str | None, typer.Option(metavar="NAME[,NAME]...", help="One lesion, as in `ablate`.")
    ] = None,
    strength: Annotated[float | None, typer.Option(metavar="S", help="Of the lesion.")] = None,
    during: Annotated[
        list[str] | None, typer.Option(metavar="PHASE", help="Of the lesion.")
    ] = None,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run one participant exactly as the study does, and write a recording that `plot` takes."""
    from dftgraph.simulation.recording import save_recording
    from dftgraph.study import replay

    if output.suffix.lower() not in (".nc", ".nc4"):
        raise InputError("a recording is a netCDF file: end its name in .nc", Location(str(output)))
    settings = with_resolutions(settings, resolution)
    study, trials = open_study(name, model, settings, remove), None
    if lesion:
        study = study.lesion(
            *map(str.strip, lesion.split(",")), strength=strength, during=during or ()
        )
    elif strength is not None or during:
        raise InputError("--strength and --during go with a --lesion")
    if trial is not None:
        if not (numbers := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", trial)):
            raise InputError(f"--trial takes a number, or a range such as 3-5, not {trial!r}")
        trials = int(numbers[1]), int(numbers[2] or numbers[1])
    recording = replay(
        study,
        condition,
        1 if participant is None else participant,
        trials,
        record,
        every,
        seed,
        engine,
    )
    save_recording(recording, output)
    out.print(f"Wrote {output}")


def is_study(name: str) -> bool:
    if Path(name).is_file():
        data = None if Path(name).suffix.lower() == ".json" else read_yaml(name)
        return (
            isinstance(data, dict)
            and "nodes" not in data
            and bool(data.keys() & {"model", "design"})
        )
    return name in catalog.studies() and name not in catalog.models()


def check_study(
    name: str,
    condition: str | None,
    participant: int,
    settings: Sequence[str] | None,
    remove: Sequence[str] | None,
) -> None:
    """Validate a study, print a participant's trials, and say how long the study will take."""
    from dftgraph.study.design.trials import is_contingent
    from dftgraph.study.experiments.trial_list import trials_table
    from dftgraph.study.running.cells import Running, Version
    from dftgraph.study.running.processes import cores
    from dftgraph.study.running.run import Run
    from dftgraph.study.running.running_time import seconds_for

    study = open_study(name, None, settings, remove)
    Running(participants=[participant])  # which checks the number
    run, setup = Run([Version({}, study)], Running()), study.setup(condition, participant)
    title = f"Participant {participant} of the condition {setup.condition}"
    print_table(trials_table(setup, setup.trials(participant, 0), title))
    if is_contingent(setup.script(participant, 0)):
        out.print(
            "Its trials depend on what it does. These are the ones it gets if it does nothing."
        )
    out.print(f"\nConditions: {', '.join(study.conditions)}")
    out.print(f"Measures: {', '.join(run.checked.measures)}")
    for notice in run.checked.notices:
        out.print(f"warning: {notice}")
    seconds = len(run.numbers) * seconds_for([cell.job(1) for cell in run.cells]) / cores()
    out.print(
        f"{name} is valid. Simulating {len(run.numbers):,} participants per condition should take "
        f"about {timedelta(seconds=max(round(seconds), 1))} (h:mm:ss) with --jobs {cores()}."
    )
