"""The command that gives a run's results again, or a script where no command can say it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dftgraph.engines import ENGINES
from dftgraph.model.specs import plain
from dftgraph.results.commands import as_typed, command_line
from dftgraph.results.folder import GIVEN_MODEL, Folder
from dftgraph.study.running.cells import Running
from dftgraph.study.running.fingerprints import own_types
from dftgraph.study.setup.study import Study

SCRIPT = "reproduce.py"


class Arguments(NamedTuple):
    """What is asked of a study, apart from the settings of the run."""

    words: Sequence[str] = ()  # on the command line
    keywords: Mapping[str, Any] = {}  # the same in Python
    varied: tuple[str, ...] = ()  # the paths of a sweep


def repeat_command(
    kind: str,
    call: Arguments,
    study: Study,
    settings: Running,
    plugins: Sequence[str | Path],
    folder: Folder,
) -> str:
    """The command, after saving in the results folder whatever Python gave and no file holds."""
    model = study.model_source
    if model == GIVEN_MODEL:
        folder.write(GIVEN_MODEL, study.base.to_yaml().encode())
        model = folder.files[GIVEN_MODEL].as_posix()
    variant = study.unsaved
    values = {path: value for path, value in variant.values.items() if path not in call.varied}
    numbers = settings.numbers(study.file.participants)

    if all(lesion.is_plain_removal for lesion in variant.lesions):
        options: dict[str, Iterable[Any]] = {
            "--plugin": plugins,
            "--model": [model] if model else [],
            "--set": [f"{path}={as_typed(value)}" for path, value in values.items()],
            "--remove": variant.removals,
            "--condition": settings.chosen_conditions,
            "--seed": [settings.seed],
            "--engine": [settings.engine],
        }
        words = [*call.words, *(w for name, own in options.items() for w in repeated(name, own))]
        return command_line(["dftgraph", kind, study.source, *words, *participant_options(numbers)])

    keywords = {
        **call.keywords,
        "participants": len(numbers) if len(numbers) == numbers[-1] else numbers,
    }
    keywords |= {key: getattr(settings, key) for key in ("conditions", "seed", "engine")}
    keywords["plugins"] = list(map(str, plugins))
    lines = ["import runpy", "from math import inf", "", "import dftgraph", ""]
    lines += [f"runpy.run_path({str(plugin)!r})" for plugin in plugins]
    lines.append(f"study = dftgraph.load_study({study.source!r}, {model!r}).set({plain(values)!r})")
    lines += [
        f"study = study.lesion(*{list(names)!r}, strength={strength!r}, during={during!r})"
        for names, strength, during in variant.lesions
    ]
    function = "run_study" if kind == "study" else kind
    arguments = ", ".join(f"{key}={plain(value)!r}" for key, value in keywords.items())
    lines.append(f"print(dftgraph.{function}(study, {arguments}).folder)\n")
    folder.write(SCRIPT, "\n".join(lines).encode())
    return command_line(["python", folder.files[SCRIPT].as_posix()])


def participant_options(numbers: Sequence[int]) -> list[str]:
    if len(numbers) == numbers[-1]:
        return ["-n", str(len(numbers))]
    return repeated("--participant", numbers)


def repeated(option: str, values: Iterable[Any]) -> list[str]:
    return [word for value in values for word in (option, str(value))]


def remarks(studies: Iterable[Study], engine: str, plugins: Sequence[str | Path]) -> list[str]:
    """What a reader must know to run the command."""
    said = ["Run it in the folder in which this run was started, since paths begin there."]
    kinds: list[Any] = [ENGINES[engine]]
    for study in studies:
        kinds += [*own_types(study.base).values(), type(study.setup().paradigm)]
        kinds.append(type(study.learner))
    own = {kind.__name__: None for kind in kinds if not kind.__module__.startswith("dftgraph")}
    if own and not plugins:
        said.append(
            f"The code of {', '.join(own)} does not come with dftgraph. Unless an installed "
            "package offers it, name a file that registers it with --plugin FILE.py."
        )
    return said
