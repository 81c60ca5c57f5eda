"""Running versions of a study on the same participants, in memory or into a folder."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError, Notice
from dftgraph.model.changes import as_block, changes_in
from dftgraph.results.folder import open_folder
from dftgraph.results.manifest import Manifest, Origin, differing, origin_of
from dftgraph.results.results import Output, store
from dftgraph.study.experiments.evaluation import Evaluation
from dftgraph.study.experiments.forecast import with_forecast
from dftgraph.study.experiments.repeat_command import Arguments, repeat_command
from dftgraph.study.running.cells import Running, Version
from dftgraph.study.running.checks import dry_run
from dftgraph.study.running.run import Run
from dftgraph.study.running.workers import Store
from dftgraph.study.setup.loading import loaded
from dftgraph.study.setup.study import Study
from dftgraph.study.storing.identity import code_files, digest
from dftgraph.study.storing.old_folders import identity_for, store_for
from dftgraph.study.storing.recordings import write_recordings

MAX_VERSIONS = 1000
MAX_COMPARED = 5000  # enough for all combinations of 12 lesions, or the pairs of 99
Kind = TypeVar("Kind", bound=Evaluation)

log = logging.getLogger("dftgraph")


@dataclass(frozen=True, kw_only=True)
class Settings(Running, Output):
    """The keywords of `run_study`, `ablate`, `sweep` and `fit`.

    Attributes:
        n: The number of participants in each condition. By default, as the study file says.
        participants: A list of which ones to run, counted from 1. A single number is as `n`.
        conditions: The names of the conditions to run. By default, all.
        seed: With the condition and a participant's number, it decides the trials and the noise.
        engine: `"compiled"`, `"exact"`, `"numpy"` or `"jax"`, as for `Simulation`.
        jobs: The number of worker processes. By default, one for each core, or with `jax` one.
        scheduler: The address of a Dask scheduler, to run on a cluster in place of `jobs`. Or the
            cluster itself, such as a `SLURMCluster`, which brings its TLS certificates.
        wait: The seconds to wait for a new worker once a cluster's last one has gone. By default,
            60.
        progress: A function to call with the number of participants done, and the number in all.
        output: The folder for the results. By default, one in `results` that is named after the
            study and its settings.
        report: Whether to write `report.html` and its figures.
        plugins: Files for the report's command to name as `--plugin`. This does not run them.
        format: The format of the files in `figures`: `"png"`, `"pdf"`, `"svg"` or `"tiff"`.
        width_mm: The width at which those figures are to be printed, in mm.
    """

    def __post_init__(self) -> None:
        Running.__post_init__(self)
        Output.__post_init__(self)


@takes_numpy
def run_study(study: Study | str | Path, **settings: Any) -> Evaluation:
    """Run a study, and write its tables and its report to a folder.

    Participants that the folder holds already are not simulated again, so the same call also
    finishes a run that was stopped.

    Args:
        study: A `Study`, the name of a bundled one, or the path of a study file.
        **settings: Keywords such as `n`, `output`, `seed` and `jobs`, as `dftgraph.study.Settings`
            describes them.

    Returns:
        The results, whose `table` has each measure's mean and standard error in each condition.
    """
    study = loaded(study)
    return run_and_store(
        Evaluation, study, [Version({}, study)], Settings.of(settings), Arguments()
    )


@takes_numpy
def evaluate(
    study: Study | str | Path,
    versions: Iterable[Mapping[str, Any] | Version] = ({},),
    participants: int | Iterable[int] | None = None,
    **settings: Any,
) -> Evaluation:
    """Run the same participants in each version of a study, and write, print and draw nothing.

    Args:
        study: A `Study`, the name of a bundled one, or the path of a study file.
        versions: For each version, either values by path, as `Study.set` takes them, or a
            `Version`. By default, only the study as it is.
        participants: How many there are in each condition, or a list of which ones to run, counted
            from 1. By default, as many as the study file says.
        **settings: `n`, `conditions`, `seed`, `engine`, `jobs`, `scheduler`, `wait` and `progress`,
            as `dftgraph.study.Settings` describes them.

    Returns:
        The results, as `run_study` gives them but without a folder.
    """
    study = loaded(study)
    own = [each if isinstance(each, Version) else varied(study, each) for each in versions]
    chosen = list(participants) if isinstance(participants, Iterable) else participants
    run = Run(own, Running.of(settings | {"participants": chosen}))
    return Evaluation.of(study, run.simulate_and_score(Store()), run.checked.notices)


def check_study(study: Study | str | Path) -> list[Notice]:
    """Refuse a study's mistakes without running it, and return its warnings."""
    study = loaded(study)
    return dry_run(study, conditions=study.conditions).notices


def varied(study: Study, values: Mapping[str, Any]) -> Version:
    return Version(dict(values), study.set(as_block(changes_in(values, "--vary"))))


def require_few(versions: int, limit: int = MAX_VERSIONS) -> None:
    if versions > limit:
        problem = f"that makes {versions:,} versions of the study; the limit is {limit:,}"
        raise InputError(problem)


def run_and_store(
    results_type: type[Kind],
    study: Study,
    versions: Sequence[Version],
    settings: Settings,
    asked: Arguments,
    notices: Sequence[Notice] | None = None,
    **own: Any,
) -> Kind:
    """Check the versions, simulate whoever the folder lacks, and write tables and report.

    `notices` take the place of those of the checks. `own` are further attributes of the results.
    """
    run, command = Run(versions, settings), results_type.kind
    notices = run.checked.notices if notices is None else notices
    run.settings = replace(settings, progress=with_forecast(run))
    origin = origin_of(settings.output)
    manifest = _manifest(command, study, versions if asked.varied else [], settings, origin)
    usual = Path("results", f"{study.name}-{command}-{digest(manifest.identity)[:6]}")
    with open_folder(Path(settings.output or usual), manifest) as folder:
        for notice in notices:
            if notice not in study.base.notices:  # which were logged when the model was read
                log.warning(notice)
        manifest.command = repeat_command(command, asked, study, settings, settings.plugins, folder)
        folder.write("model.yaml", study.model.to_yaml().encode())
        stored = store_for(folder.path, origin)
        scored = run.simulate_and_score(stored)
        if study.file.record:
            stored.require_current("Leave `record` out of the study file")
            write_recordings(scored.samples, study.file.record, folder)
        results = results_type.of(study, scored, notices, **own)
        results.commands.append(manifest.command)
        store(results, folder, settings)
    return results


def _manifest(
    kind: str, study: Study, swept: Sequence[Version], settings: Settings, origin: Origin
) -> Manifest:
    """A folder may take further points of a sweep, so it need not match in what those change."""
    identity, seed, engine = identity_for(origin), settings.seed, settings.engine
    facts = identity.of_study(study, seed, engine)
    points = [identity.of_study(version.study, seed, engine) for version in swept]
    changing = sorted({key for point in points for key in differing(facts, point)})
    values = identity.named_values(study, seed, engine)
    return Manifest(kind, origin, facts, changing, values, code_files(study.model))
