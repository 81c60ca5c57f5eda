"""A whole fit: the search, the fresh run that checks it, and the folder of results."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from dftgraph.documents import Block
from dftgraph.errors import InputError, Location
from dftgraph.fitting import exports, recovery, tables
from dftgraph.fitting.file import FitFile, read_fit_file
from dftgraph.fitting.findings import findings
from dftgraph.fitting.problem import Problem, conditions_of, pose
from dftgraph.fitting.search import Found, search
from dftgraph.fitting.simulator import Request, Simulator
from dftgraph.fitting.tables import Samples
from dftgraph.model.changes import as_block, changes_in
from dftgraph.model.specs import plain
from dftgraph.nodes import Array
from dftgraph.study import Settings, Study
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.study import GIVEN_MODEL
from dftgraph.study.reporting.commands import command_line
from dftgraph.study.storing import identity
from dftgraph.study.storing.csvs import CsvTables
from dftgraph.study.storing.folder import RAW, claim, origin_of
from dftgraph.study.storing.outputs import Outputs
from dftgraph.study.storing.store import FolderStore

if TYPE_CHECKING:
    import pandas as pd

    from dftgraph.study.reporting.charts import Chart

WHOLE_FIT = "whole-fit.yaml"

log = logging.getLogger("dftgraph")


@dataclass(frozen=True, repr=False)
class Fitted:
    """What `fit` returns. `fitted["estimates"]` is one of its tables as a pandas DataFrame.

    Attributes:
        problem: The studies, the free parameters and the human values that were fitted.
        found: The rounds of the search, and the draws from the posterior.
        findings: Sentences on what to know before trusting the estimates.
        rows: The rows of each table, as dictionaries.
        tables: The CSV files that hold them.
        folder: The folder of the results.
        best: For each study, the path of a variant file with the estimates.
        commands: The commands that give the fit and its fresh run again.
    """

    problem: Problem
    found: Found
    findings: list[str]
    rows: dict[str, list[Row]]
    tables: CsvTables
    folder: Path
    best: dict[str, Path]
    commands: list[str]

    def __getitem__(self, table: str) -> "pd.DataFrame":
        """Get a table, as `fitted[table]`.

        Args:
            table: The name of a CSV file of the fit without its suffix, such as `"estimates"`.

        Returns:
            The table.
        """
        return self.tables.frame(table)

    @property
    def figures(self) -> dict[str, "Chart"]:
        """The figures of the report by their titles, to `plot` on axes or to `save` at a width."""
        from dftgraph.fitting.report import charts  # matplotlib is slow to load

        return {chart.title: chart for chart in charts(self)}

    def __repr__(self) -> str:
        return f"<Fit to {', '.join(self.problem.studies)} in {self.folder}>"


def fit(
    studies: Study | str | Path | Sequence[Study | str | Path],
    free: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Fitted:
    """Find the values at which a model agrees best with the human values of some studies.

    The same call goes on with a fit that was stopped.

    Args:
        studies: One study or a list of them, each a `Study`, a bundled name or a path. Or the path
            of one fit file.
        free: The range of each path to estimate, in that value's own units: `[low, high]`, or a
            mapping such as `{"range": [500, 20000], "scale": "log"}`.
        **settings: Further sections of a fit file, which win over the file's own. Among them are
            `budget`, the participants per condition that the search may use in all, and `hold_out`,
            `human`, `model` and `seed`. The keywords `output`, `jobs`, `scheduler`, `wait`,
            `engine`, `progress`, `report`, `figure_format` and `width_mm` are as for `run_study`.

    Returns:
        The fit, whose table `"estimates"` has each estimate with its 95% interval.
    """
    named = [studies] if isinstance(studies, Study | str | Path) else list(studies)
    machines = {each.name for each in fields(Settings)} - {*FitFile.model_fields, "n", "conditions"}
    running = Settings(**{key: settings.pop(key) for key in machines & settings.keys()})
    data = _sections(named, settings | {"free": free})
    problem = pose(data, [each for each in named if isinstance(each, Study)])
    origin = identity.CURRENT if running.output is None else origin_of(Path(running.output))
    manifest = _manifest(problem, running.engine, origin)
    name = f"{next(iter(problem.studies))}-fit-{identity.digest(manifest['identity'])[:6]}"
    folder = Path(running.output or Path("results", name))
    with (
        claim(folder, manifest) as outputs,
        closing(CsvTables(outputs)) as written,
        closing(Simulator(running, FolderStore(folder, origin))) as simulator,
        threadpool_limits(1),  # so that no result depends on the number of cores
    ):
        for notice in problem.notices:
            log.warning(notice)
        found, words, rows = _work(problem, simulator, folder / RAW)
        for table, own in rows.items():
            written.add(table, own)
        written.add("findings", [{"finding": each} for each in words], ["finding"])
        written.write(written.columns)
        variants = _write_variants(problem, found, outputs)
        commands = _commands(problem, data, running, outputs, variants)
        fitted = Fitted(problem, found, words, rows, written, folder, variants, commands)
        if running.report:
            from dftgraph.fitting.report import write_report  # matplotlib is slow to load

            write_report(fitted, outputs, running, origin)
    return fitted


def _sections(named: Sequence[Study | str | Path], given: Mapping[str, Any]) -> Block:
    """Those of the fit file, if one is named, with what was given beside it."""
    files = [data for data in map(read_fit_file, named) if data is not None]
    if files and named[1:]:
        raise InputError("a fit file names its own studies, so give it alone")
    sources = [each.source if isinstance(each, Study) else str(each) for each in named]
    data = files[0] if files else Block({"studies": sources})
    for key, value in plain({k: v for k, v in given.items() if v is not None}).items():
        if isinstance(value, Block) and isinstance(data.get(key, {}), dict):
            value = as_block([*changes_in(data.get(key)), *changes_in(value, key)])
        elif key == "hold_out" and key in data:  # What the file holds out stays so.
            value = [x for part in (data[key], value) for x in _as_list(part)]
        data[key], data.places[key] = value, Location(f"--{key.replace('_', '-')}")
    return data


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _manifest(problem: Problem, engine: str, origin: identity.Origin) -> dict[str, Any]:
    """A folder holds one search. The human values, the budget and the checks may change."""
    file, how = problem.file, (problem.file.seed, engine, origin)
    free = {f"the range of {path}": list(each.range) for path, each in file.free.items()}
    values: dict[str, Any] = {"seed": file.seed, "engine": engine, **free}
    values |= {"version": origin.version, "the studies": list(problem.studies)}
    facts = values | {
        f"{fact} of {name}": value
        for name, study in problem.searched.items()
        for fact, value in identity.of_study(study, *how).items()
        if fact not in values
    }
    facts["the free parameters"] = identity.digest(
        [
            [each.path, each.free.scale, [[*c, at] for c, at in each.places.items()], each.along]
            for each in problem.space.parameters
        ]
    )
    # Points that a value has steered must not serve a fit that claims to hold it out.
    held = {
        (*t.condition, t.human.measure, t.human.paper)
        for t in problem.targets
        if t.role == "held out"
    }
    facts["what is held out"] = identity.digest(sorted(held))
    head = {"format": origin.format, "kind": "fit", "files": {}, "varied": []}
    return head | {"values": values, "identity": facts}


def _work(
    problem: Problem, simulator: Simulator, raw: Path
) -> tuple[Found, list[str], dict[str, list[Row]]]:
    file = problem.file
    one_search = file.budget * len(conditions_of(problem.fitted))
    one_recovery = one_search + file.people * len(recovery.samples_of_people(problem))
    fresh_runs = 2 * sum(problem.participants[c.study] for c in conditions_of(problem.targets))
    simulator.expected = one_search + fresh_runs + file.recover * one_recovery

    found = search(problem, simulator, file.seed, raw / "search.json")
    refused = list(simulator.refusals)
    start, fresh = _fresh_runs(problem, simulator, found.posterior.best)
    comparisons = tables.compare(problem, found, start, fresh)
    words = findings(problem, found, comparisons)
    if refused:
        words.append(
            "A study refused some combinations of values, which count as bad fits. The first time, "
            f"it said: {refused[0].rstrip('.')}."
        )
    rows = {
        "estimates": tables.estimates(problem, found),
        "fit": tables.scores(comparisons),
        "values": tables.values(comparisons),
        "draws": tables.draws(problem, found),
        "responses": list(tables.responses(problem, found)),
        "search": list(tables.searched(problem, found)),
    }
    if file.recover:
        rows["recovery"] = list(recovery.recoveries(problem, simulator, raw))
    simulator.finish()
    return found, words, rows


def _fresh_runs(problem: Problem, simulator: Simulator, point: Array) -> tuple[Samples, Samples]:
    """The same new participants before the fit and at the estimates, on the model's own grid."""
    conditions = conditions_of(problem.targets)
    numbers = {study: range(1, n + 1) for study, n in problem.participants.items()}
    requests = [
        Request(problem.studies[each.study], each.name, values, numbers[each.study])
        for each in conditions
        for values in ({}, problem.space.values(point, each))
    ]
    samples = simulator.samples(requests, problem.file.seed + 1)
    start, fresh = (dict(zip(conditions, samples[i::2], strict=True)) for i in (0, 1))
    return start, fresh


def _write_variants(problem: Problem, found: Found, outputs: Outputs) -> dict[str, Path]:
    given = [study.base for study in problem.studies.values() if study.model_source == GIVEN_MODEL]
    if given:
        outputs.write(GIVEN_MODEL, given[0].to_yaml().encode())
    paths: dict[str, Path] = {}
    for name, text, studies in exports.variants(problem, found.posterior.best, outputs.folder):
        outputs.write(name, text.encode())
        paths |= dict.fromkeys(studies, outputs.files[name])
    return paths


def _commands(
    problem: Problem,
    data: Block,
    running: Settings,
    outputs: Outputs,
    variants: Mapping[str, Path],
) -> list[str]:
    commands: list[list[Any]] = []
    if text := exports.fit_file(problem, data, outputs.folder):
        outputs.write(WHOLE_FIT, text.encode())
        commands.append(["fit", outputs.files[WHOLE_FIT]])
    for name, study in problem.studies.items():
        fresh = ["-n", problem.participants[name], "--seed", problem.file.seed + 1]
        commands.append(["study", study.source, "--model", variants[name], *fresh])
    plugins = [word for each in running.plugins for word in ("--plugin", each)]
    ending = ["--engine", running.engine, *plugins]
    return [command_line(map(str, ["dftgraph", *words, *ending])) for words in commands]
