"""The command `replay`."""

import re
from typing import Annotated

from typer import Option

from dftgraph.cli.option_groups import VariantOptions
from dftgraph.cli.options import (
    EngineName,
    Every,
    OneCondition,
    OneParticipant,
    OtherModel,
    Plugins,
    RecordedNodes,
    RecordingFile,
    Seed,
    StudyName,
)
from dftgraph.cli.output_files import RECORDING_FORMATS
from dftgraph.cli.terminal import out
from dftgraph.errors import InputError
from dftgraph.figures.figure_size import file_format


def replay(
    name: StudyName,
    *,
    output: RecordingFile,
    condition: OneCondition = None,
    participant: OneParticipant = None,
    trial: Annotated[
        str | None, Option(metavar="K|FIRST-LAST", help="By default, all are recorded.")
    ] = None,
    record: RecordedNodes = None,
    every: Every = 1,
    model: OtherModel = None,
    changes: VariantOptions,
    lesion: Annotated[
        str | None, Option(metavar="NAME[,NAME]...", help="One lesion, as in `ablate`.")
    ] = None,
    strength: Annotated[float | None, Option(metavar="S", help="Of the lesion.")] = None,
    during: Annotated[list[str] | None, Option(metavar="PHASE", help="Of the lesion.")] = None,
    seed: Seed = 0,
    engine: EngineName = "compiled",
    plugin: Plugins = None,
) -> None:
    """Run one participant exactly as the study does, and write a recording that `plot` takes."""
    from dftgraph.simulation.recording import save_recording
    from dftgraph.study import load_study, replay

    file_format(output, RECORDING_FORMATS)
    study = changes.of_study(load_study(name, model))
    if lesion:
        study = study.lesion(
            *map(str.strip, lesion.split(",")), strength=strength, during=during or ()
        )
    elif strength is not None or during:
        raise InputError("--strength and --during go with a --lesion")
    participant = 1 if participant is None else participant
    recording = replay(study, condition, participant, _trials(trial), record, every, seed, engine)
    save_recording(recording, output)
    out.print(f"Wrote {output}")


def _trials(text: str | None) -> tuple[int, int] | None:
    """The first and the last trial to record."""
    if text is None:
        return None
    if not (numbers := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)):
        raise InputError(f"--trial takes a number, or a range such as 3-5, not {text!r}")
    return int(numbers[1]), int(numbers[2] or numbers[1])
