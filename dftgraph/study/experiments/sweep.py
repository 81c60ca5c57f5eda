"""A sweep: the same participants at every combination of some values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError
from dftgraph.model.specs import plain
from dftgraph.report.text import TextTable
from dftgraph.results.commands import as_typed, repeated
from dftgraph.study.experiments.evaluation import Evaluation
from dftgraph.study.experiments.repeat_command import Arguments
from dftgraph.study.experiments.run_study import Settings, require_few, run_and_store, varied
from dftgraph.study.experiments.sensitivity import SensitivityResults, run_sensitivity
from dftgraph.study.setup.loading import loaded
from dftgraph.study.setup.study import Study

if TYPE_CHECKING:  # matplotlib is slow to load
    from dftgraph.report.chart import Chart

MAX_POINTS_SHOWN = 12  # with plots of their own


@takes_numpy
def sweep(
    study: Study | str | Path,
    vary: Mapping[str, Iterable[Any]] | str | Iterable[str] = (),
    *,
    sensitivity: float | None = None,
    **settings: Any,
) -> SweepResults | SensitivityResults:
    """Run the same participants at every combination of some values, or with each value moved.

    Args:
        study: A `Study`, the name of a bundled one, or the path of a study file.
        vary: The values to try for each option or path, as in `{"tau_decay": [800, 4500]}`. They
            may make up to 1,000 combinations. With a `sensitivity`, it is instead the paths or
            globs of the values to move. By default, those are all that the model states.
        sensitivity: The share by which each value is moved down and up in turn, such as 0.1.
        **settings: Keywords such as `n` and `output`, as `dftgraph.study.Settings` describes them.

    Returns:
        The results, whose `table` has a row for each combination, condition and measure. With a
        `sensitivity`, it has one for each path and factor, and `findings` sum it up.
    """
    study = loaded(study)
    if sensitivity is not None:
        if isinstance(vary, Mapping):
            raise InputError("with --sensitivity, --vary takes a path or a glob, and no values")
        patterns = [vary] if isinstance(vary, str) else list(vary)
        return run_sensitivity(study, sensitivity, patterns, Settings.of(settings))
    if not isinstance(vary, Mapping):
        vary = {}
    grid = {path: plain(list(values)) for path, values in vary.items()}
    if not grid or not all(grid.values()):
        raise InputError("give values to sweep, as in --vary PATH=V1,V2, or a --sensitivity")
    for path, values in grid.items():
        if path in study.given.values:
            raise InputError(f"{path!r} is both set and varied. Keep one.")
        if twice := [value for index, value in enumerate(values) if value in values[:index]]:
            raise InputError(f"{path!r} has the value {twice[0]!r} twice")
    require_few(math.prod(map(len, grid.values())))
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    versions = [varied(study, point) for point in points]
    # The folder describes the study itself too, which cannot be set up without these.
    levels = {name: grid[name][0] for name in study.variant.covariates if name in grid}
    if lacking := {k: v for k, v in levels.items() if study.file.options.get(k, v) is None}:
        file = study.file.model_copy(update={"options": study.file.options | lacking})
        study = replace(study, file=file)
    texts = [f"{path}={','.join(map(as_typed, values))}" for path, values in grid.items()]
    call = Arguments(repeated("--vary", texts), {"vary": grid}, varied=tuple(grid))
    return run_and_store(SweepResults, study, versions, Settings.of(settings), call)


class SweepResults(Evaluation):
    """The `Results` of `sweep`. Its main table is `sweep`: the summary, with the fit beside it."""

    kind = "sweep"
    main_table = "sweep"

    def _analyse(self) -> None:
        table = self.tables["summary"]
        if rule := self.study.file.fit:
            table = table.join(self.tables["fit"]["model"].rename(rule.rule))
        self.tables["sweep"] = table

    def _charts(self) -> list[Chart]:
        from dftgraph.study.experiments.charts import StudyCharts
        from dftgraph.study.experiments.sweep_charts import sweep_chart

        total = len(self.scored.versions)
        shown, remark = list(range(total)), ""
        if total > MAX_POINTS_SHOWN:
            shown = [round(each) for each in np.linspace(0, total - 1, MAX_POINTS_SHOWN)]
            remark = f" Only {len(shown)} of the {total} combinations are shown, spread evenly."
        charts = StudyCharts(self.study, self.scored)
        return [sweep_chart(charts), *charts.details(shown, remark)]

    def _title(self) -> str:
        return f"Sweep: {super()._title()}"

    def _body(self) -> list[TextTable | Chart]:
        charts = list(self.figures.values())  # The long tables come after their overview.
        return [*charts[:1], *self.text_tables(brief=False), *charts[1:]]
