"""Studies, ablations and sweeps: the same participants in one or more versions of a study."""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dftgraph.documents import locate
from dftgraph.errors import InputError
from dftgraph.model.specs import plain
from dftgraph.printing import WIDTH_MM, Printing
from dftgraph.study.design.loading import loaded
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.study import Study
from dftgraph.study.reporting import reproducing
from dftgraph.study.reporting.commands import as_typed
from dftgraph.study.reporting.reproducing import Call
from dftgraph.study.reporting.results import MAIN_TABLES, Kind, Results
from dftgraph.study.running import summaries
from dftgraph.study.running.cells import Running, Version
from dftgraph.study.running.evaluation import Evaluation, Run, varied
from dftgraph.study.storing import identity
from dftgraph.study.storing.csvs import CsvTables
from dftgraph.study.storing.folder import claim, origin_of
from dftgraph.study.storing.recordings import write_recordings
from dftgraph.study.storing.store import FolderStore

MAX_VERSIONS = 1000
INTACT = "none"

log = logging.getLogger("dftgraph")


@dataclass(frozen=True, kw_only=True)
class Settings(Running):
    """The keywords of `run_study`, `ablate` and `sweep`: who takes part, and where results go.

    Attributes:
        n: The number of participants in each condition. By default, as the study file says.
        participants: The numbers of the participants to run, from 1, in place of 1 to `n`.
        conditions: The names of the conditions to run. By default, all.
        seed: With the condition and a participant's number, it decides the trials and the noise.
        engine: `"compiled"`, `"exact"` or `"numpy"`, as for `Simulation`.
        jobs: The number of worker processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, to run on a cluster in place of `jobs`. Or the
            cluster itself, such as a `SLURMCluster`, which brings its TLS certificates.
        wait: The seconds to wait for a new worker once a cluster's last one has gone. By default,
            60.
        progress: A function to call with the number of participants done, and the number in all.
        output: The folder for the results. By default, one in `results` that is named after the
            study and its settings.
        report: Whether to write `report.html` and its figures.
        plugins: Files for the report's command to name as `--plugin`. This does not run them.
        figure_format: The format of the files in `figures`: `"png"`, `"pdf"` or `"svg"`.
        width_mm: The width at which those figures are to be printed, in mm.
    """

    output: str | Path | None = None
    report: bool = True
    plugins: Sequence[str | Path] = ()
    figure_format: str = "png"
    width_mm: float = WIDTH_MM

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.printing != Printing() and not self.report:
            raise InputError("--format and --width are for figures, and --no-report writes none")

    @property
    def printing(self) -> Printing:
        """`figure_format` and `width_mm` together, as the figures take them."""
        return Printing(self.figure_format, self.width_mm)


def run_study(study: Study | str | Path, **settings: Any) -> Results:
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
    return _conduct(Call("study"), study, [Version({}, study)], Settings(**settings))


def ablate(
    study: Study | str | Path,
    lesions: str | Iterable[str | Sequence[str]] = (),
    each: bool = False,
    strength: float | Sequence[float] | None = None,
    during: str | Sequence[str] = (),
    **settings: Any,
) -> Results:
    """Run a study with lesions, and compare each with the same participants intact.

    Args:
        study: A `Study`, the name of a bundled one, or the path of a study file.
        lesions: One lesion, or a list of them. A lesion is names or globs, in a list or joined by
            commas, whose matches all go together.
        each: Make every match a lesion of its own, or every node if `lesions` is empty.
        strength: A factor on all that the nodes send, in place of their removal: 1 is intact, and 0
            is silent. Given a list, each lesion is run at each strength.
        during: The phases or kinds of trial in which the lesions act. By default, all.
        **settings: Keywords such as `n` and `output`, as `dftgraph.study.Settings` describes them.

    Returns:
        The results, whose `table` has a row for each lesion, condition and measure. Its
        `difference` is lesioned minus intact, in the measure's units, with a 95% interval.
    """
    study = loaded(study)
    nodes = study.model.nodes
    wanted = [_patterns(one, nodes) for one in ([lesions] if isinstance(lesions, str) else lesions)]
    matches = study.model.select(*itertools.chain(*wanted))
    arguments = [word for patterns in wanted for word in ("--lesion", ",".join(patterns))]
    every = [name for name, node in nodes.items() if strength is None or not node.may_be_nan]
    if each:
        wanted, arguments = [(name,) for name in matches or every], [*arguments, "--each"]
    if not wanted:
        raise InputError("name a lesion with --lesion, or use --each")
    strengths = [None] if strength is None else plain(list(np.array(strength, object).flat))
    if not strengths or len(set(strengths)) < len(strengths):
        raise InputError("give each strength once, as in --strength 0,0.5,1")
    phases = (during,) if isinstance(during, str) else tuple(during)
    arguments += [word for phase in phases for word in ("--during", phase)]
    _require_few(len(wanted) * len(strengths))
    versions = [Version({"lesion": INTACT}, study)]
    if strength is not None:
        versions[0].labels["strength"] = 1
        arguments += ["--strength", ",".join(map(as_typed, strengths))]
    for patterns, degree in itertools.product(dict.fromkeys(wanted), strengths):
        label = ",".join(patterns) + (f" during {', '.join(phases)}" if phases else "")
        labels: Row = {"lesion": f"node {label}" if label == INTACT else label}
        labels |= {} if degree is None else {"strength": degree}
        versions.append(Version(labels, study.lesion(*patterns, strength=degree, during=phases)))
    keywords = {"lesions": wanted, "strength": None if strength is None else strengths}
    call = Call("ablate", arguments, keywords | {"during": phases})
    return _conduct(call, study, versions, Settings(**settings))


def sweep(study: Study | str | Path, vary: Mapping[str, Iterable[Any]], **settings: Any) -> Results:
    """Run the same participants at every combination of some values.

    Args:
        study: A `Study`, the name of a bundled one, or the path of a study file.
        vary: The values to try for each option or path, as in `{"tau_decay": [800, 4500]}`. They
            may make up to 1,000 combinations.
        **settings: Keywords such as `n` and `output`, as `dftgraph.study.Settings` describes them.

    Returns:
        The results, whose `table` has a row for each combination, condition and measure.
    """
    study = loaded(study)
    grid = {path: plain(list(values)) for path, values in vary.items()}
    if not grid or not all(grid.values()):
        raise InputError("give values to sweep, as in --vary PATH=V1,V2")
    for path, values in grid.items():
        if path in study.changes:
            raise InputError(f"{path!r} is both set and varied. Keep one.")
        if twice := [value for index, value in enumerate(values) if value in values[:index]]:
            raise InputError(f"{path!r} has the value {twice[0]!r} twice")
    _require_few(math.prod(map(len, grid.values())))
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    versions = [varied(study, point) for point in points]
    arguments = [
        w for p, vs in grid.items() for w in ("--vary", f"{p}={','.join(map(as_typed, vs))}")
    ]
    return _conduct(Call("sweep", arguments, {"vary": grid}), study, versions, Settings(**settings))


def _patterns(lesion: str | Sequence[str], nodes: Iterable[str]) -> tuple[str, ...]:
    if not isinstance(lesion, str):
        return tuple(lesion)
    return (lesion,) if lesion in nodes else tuple(part.strip() for part in lesion.split(","))


def _require_few(versions: int) -> None:
    if versions > MAX_VERSIONS:
        raise InputError(
            f"that makes {versions:,} versions of the study; the limit is {MAX_VERSIONS:,}"
        )


def _conduct(call: Call, study: Study, versions: list[Version], settings: Settings) -> Results:
    """Evaluate the versions into a folder, and report on them."""
    kind = call.kind
    run, swept = Run(versions, settings), versions if kind == "sweep" else []
    if kind == "ablate" and run.versions[0].labels != versions[0].labels:
        problem = "'strength' is a column of an ablation. Give your own another name."
        raise InputError(problem, locate(study.data, "design"))
    origin = identity.CURRENT if settings.output is None else origin_of(Path(settings.output))
    how = settings.seed, settings.engine, origin
    facts = identity.of_study(study, *how)
    points = [identity.of_study(version.study, *how) for version in swept]
    manifest: dict[str, Any] = {
        "format": origin.format,
        "kind": kind,
        "values": identity.named_values(study, *how),
        "files": identity.code_files(study.model),
        "identity": facts,
        "varied": sorted({key for point in points for key in identity.differing(facts, point)}),
    }
    notices = run.rehearsal.notices
    if origin.format == 1 and manifest["files"]:
        notices.append("This folder is too old to say which code of your node types made it.")
    name = f"{study.name}-{kind}-{identity.digest(facts)[:6]}"
    folder = Path("results", name) if settings.output is None else Path(settings.output)
    with claim(folder, manifest) as outputs, closing(CsvTables(outputs)) as tables:
        for notice in notices:
            log.warning(notice)
        command = reproducing.command(call, study, settings, settings.plugins, outputs)
        manifest["command"] = command  # which is saved again with each file
        outputs.write("model.yaml", study.model.to_yaml().encode())
        evaluation = run.evaluate(store := FolderStore(folder, origin), tables)
        rows = _main_rows(kind, evaluation)
        if kind != "study":
            tables.add(MAIN_TABLES[kind], rows)
        tables.write(name for name in tables.columns if name != "summary" or kind == "study")
        if study.file.record:
            store.require_current("Leave `record` out of the study file")
            write_recordings(evaluation, study.file.record, outputs)
        stored: Row = {"folder": folder, "origin": origin, "files": outputs.files, "rows": rows}
        results = Results(**vars(evaluation), **stored, kind=kind, study=study, command=command)
        if settings.report:
            from dftgraph.study.reporting.report import write_report  # matplotlib is slow to load

            write_report(results, outputs, settings.printing, settings.plugins)
    return results


def _main_rows(kind: Kind, evaluation: Evaluation) -> list[Row]:
    if kind == "ablate":
        measures = dict.fromkeys(row["measure"] for row in evaluation.summary)
        return summaries.ablation(evaluation.samples, list(measures))
    if kind == "study":
        return evaluation.summary
    paths = list(evaluation.samples[0].cell.version.labels)
    fits = {repr([row[p] for p in paths]): {row["fit"]: row["model"]} for row in evaluation.fits}
    return [row | fits.get(repr([row[p] for p in paths]), {}) for row in evaluation.summary]
