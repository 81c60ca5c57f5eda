"""An ablation: a study with lesions, each compared with the same participants intact."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError
from dftgraph.files.yaml import locate
from dftgraph.measures import statistics
from dftgraph.model.lesions import nodes_of
from dftgraph.report.text import TextTable, table_of
from dftgraph.results.commands import as_typed
from dftgraph.study.design.paradigm import Row
from dftgraph.study.experiments import text_tables
from dftgraph.study.experiments.differences import architectures
from dftgraph.study.experiments.evaluation import Evaluation
from dftgraph.study.experiments.repeat_command import Arguments, repeated
from dftgraph.study.experiments.run_study import Settings, require_few, run_and_store
from dftgraph.study.running.cells import Version
from dftgraph.study.running.checks import dry_run
from dftgraph.study.running.scoring import Sample
from dftgraph.study.running.summaries import levels_of
from dftgraph.study.setup.loading import loaded
from dftgraph.study.setup.study import Study

if TYPE_CHECKING:  # matplotlib is slow to load
    from dftgraph.report.chart import Chart
    from dftgraph.report.page import Architecture

INTACT = "none"
MAX_LESIONS_SHOWN = 11  # with diagrams and plots of their own


@takes_numpy
def ablate(
    study: Study | str | Path,
    lesions: str | Iterable[str | Sequence[str]] = (),
    each: bool = False,
    strength: float | Sequence[float] | None = None,
    during: str | Sequence[str] = (),
    **settings: Any,
) -> AblationResults:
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
    named = _patterns(study, [lesions] if isinstance(lesions, str) else lesions)
    wanted = _each_match(study, named, by_degree=strength is not None) if each else named
    if not wanted:
        raise InputError("name a lesion with --lesion, or use --each")
    strengths = _strengths(study, strength)
    phases = (during,) if isinstance(during, str) else tuple(during)
    require_few(len(wanted) * len(strengths))

    versions = [Version({"lesion": INTACT} | ({} if strength is None else {"strength": 1}), study)]
    for patterns, degree in itertools.product(wanted, strengths):
        label = ",".join(patterns) + (f" during {', '.join(phases)}" if phases else "")
        labels: Row = {"lesion": f"node {label}" if label == INTACT else label}
        if degree is not None:
            labels["strength"] = degree
        versions.append(Version(labels, study.lesion(*patterns, strength=degree, during=phases)))

    words = repeated("--lesion", map(",".join, named)) + repeated("--during", phases)
    keywords: Row = {"lesions": named, "each": each, "during": phases}
    if each:
        words.append("--each")
    if strength is not None:
        words += ["--strength", ",".join(map(as_typed, strengths))]
        keywords["strength"] = strengths
    return run_and_store(
        AblationResults, study, versions, Settings.of(settings), Arguments(words, keywords)
    )


def _patterns(study: Study, lesions: Iterable[str | Sequence[str]]) -> list[tuple[str, ...]]:
    """The names and globs of each lesion."""
    found = []
    for lesion in lesions:
        if isinstance(lesion, str):
            is_name = lesion in study.model.nodes  # which may hold a comma
            lesion = [lesion] if is_name else [part.strip() for part in lesion.split(",")]
        study.model.select(*lesion)  # which refuses a pattern that matches nothing
        found.append(tuple(lesion))
    return list(dict.fromkeys(found))


def _each_match(
    study: Study, named: list[tuple[str, ...]], by_degree: bool
) -> list[tuple[str, ...]]:
    """A lesion for each node that is named, or else for every node."""
    nodes = study.model.nodes
    every = [name for name, node in nodes.items() if not (by_degree and node.may_be_nan)]
    return [(name,) for name in study.model.select(*itertools.chain(*named)) or every]


def _strengths(study: Study, given: float | Iterable[float] | None) -> list[float | None]:
    """None stands for a removal."""
    if given is None:
        return [None]
    strengths: list[float | None] = list(given) if isinstance(given, Iterable) else [given]
    if not strengths or len(set(strengths)) < len(strengths):
        raise InputError("give each strength once, as in --strength 0,0.5,1")
    if "strength" in dry_run(study).columns:
        problem = "'strength' is a column of an ablation. Give your own another name."
        raise InputError(problem, locate(study.data, "design"))
    return strengths


class AblationResults(Evaluation):
    """The `Results` of `ablate`. Its main table is `ablation`, and its first version is intact."""

    kind = "ablate"
    main_table = "ablation"

    def _analyse(self) -> None:
        table = self.scored.by_version(self._effects)
        strength = table.pop("strength")  # a label, but one that every ablation has in one place
        table.insert(list(table).index("responded") + 1, "strength", strength)
        self.tables["ablation"] = table

    def _effects(self, version: Version, samples: list[Sample]) -> Iterator[Row]:
        """Each measure under one lesion, minus that of the same participants intact."""
        intact = self.scored.versions[0]
        strength = version.labels.get("strength", 1 if version is intact else np.nan)
        for sample, unlesioned in zip(samples, self.scored.samples_of(intact), strict=True):
            for measure in self.scored.measures:
                ring = sample.ring(measure)
                interval, pairs = statistics.paired(sample[measure], unlesioned[measure], ring)
                mean = sample.summary(measure)
                yield {
                    "condition": sample.cell.condition,
                    "measure": measure,
                    "model": mean.pop("model"),
                    "se": mean.pop("se"),
                    **interval._asdict(),
                    "n": mean.pop("n"),
                    "pairs": pairs,
                    **mean,
                    "strength": strength,
                    **levels_of(sample, measure),
                }

    def text_tables(self, brief: bool = True) -> list[TextTable]:
        effects = text_tables.effects(self.tables["ablation"], self.scored)
        others = text_tables.fit_and_contrasts(self.scored, self.study.file)
        return [effects, *(table for table in others if table.rows)]

    @cached_property
    def _shown(self) -> tuple[list[int], str]:
        """The numbers of the versions that get pictures, and a sentence if those are not all."""
        lesions = len(self.scored.versions) - 1
        if lesions <= MAX_LESIONS_SHOWN:
            return list(range(1 + lesions)), ""
        table = self.tables["ablation"]
        sizes = table["difference"].abs()
        largest = sizes.groupby([table["measure"], table["condition"]]).transform("max")
        # Each effect counts as a share of the largest on its measure, and an undefined one fully.
        effects = (sizes / largest.replace(0, 1)).fillna(1).groupby(level=0).sum()
        chosen = effects.drop(0).nlargest(MAX_LESIONS_SHOWN).index
        remark = (
            f" Of {lesions} lesions, only the {len(chosen)} with the largest effects are shown."
        )
        return [0, *chosen], remark

    def _charts(self) -> list[Chart]:
        from dftgraph.study.experiments.ablation_charts import effect_chart
        from dftgraph.study.experiments.charts import StudyCharts

        charts = StudyCharts(self.study, self.scored)
        return [effect_chart(self.tables["ablation"], charts), *charts.details(*self._shown)]

    def _heading(self) -> tuple[str, str]:
        lesions = dict.fromkeys(each.labels["lesion"] for each in self.scored.versions[1:])
        return f"Ablation: {super()._heading()[0]}", f"Lesions: {'; '.join(lesions)}."

    def _body(self) -> list[TextTable | Chart]:
        charts = list(self.figures.values())  # The long tables come after their overview.
        return [*charts[:1], *self.text_tables(), self._nodes_of_lesions(), *charts[1:]]

    def _architectures(self) -> list[Architecture]:
        pictures, (shown, remark) = super()._architectures(), self._shown
        for label, study in self._by_lesion(shown[1:]).items():
            pictures += architectures(f"Lesion {label}", study, remark)
        return pictures

    def _nodes_of_lesions(self) -> TextTable:
        intact = self.study.setup().intact
        rows = [
            {"lesion": label, "nodes": ", ".join(nodes_of(study.given.lesions[-1], intact))}
            for label, study in self._by_lesion(range(1, len(self.scored.versions))).items()
        ]
        return table_of("The nodes of each lesion", rows, "A removal takes all that depends on it.")

    def _by_lesion(self, numbers: Iterable[int]) -> dict[str, Study]:
        """One of these versions for each lesion, whatever its strength."""
        versions = [self.scored.versions[number] for number in numbers]
        return {each.labels["lesion"]: each.study for each in versions}
