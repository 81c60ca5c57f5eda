"""The tables that sum up a run: means, fits, contrasts and the effects of lesions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from dftgraph.nodes import Array
from dftgraph.study.design import statistics
from dftgraph.study.design.file import StudyFile, Value, group_label
from dftgraph.study.design.paradigm import Row, Split
from dftgraph.study.design.rings import Ring
from dftgraph.study.design.study import Study
from dftgraph.study.running.scoring import Sample

COLUMNS = {
    "measure", "model", "se", "n", "human", "undefined", "failed", "undefined_trials", "responded",
    "reason", "fit", "published", "rmse", "mean_error", "contrast", "difference", "ci_low",
    "ci_high", "pairs",
}  # fmt: skip


def values_for(values: Iterable[Value], condition: str, measure: str) -> list[Value]:
    return [each for each in values if (each.condition, each.measure) == (condition, measure)]


def sum_up(samples: Sequence[Sample], expected: Sequence[str]) -> tuple[list[Row], ...]:
    """The rows of the summary, of the fits and of the contrasts, for every version."""
    measures = list(dict.fromkeys([*expected, *(m for each in samples for m in each.measures)]))
    means, fits, differences = [], [], []
    for _, group in groupby(samples, lambda sample: id(sample.cell.version)):
        own = list(group)
        labels, study = own[0].cell.version
        rows = summary(own, measures, study.file)
        means += [labels | row for row in rows]
        fits += [labels | row for row in fit(own, rows, study)]
        differences += [labels | row for row in contrasts(own, study)]
    return means, fits, differences


def summary(samples: Sequence[Sample], measures: Sequence[str], file: StudyFile) -> list[Row]:
    """The means of one version, by condition and then by group."""
    return [
        {
            "condition": label,
            "measure": measure,
            **_estimate(sample[measure][members], sample.ring(measure)),
            "human": _human(file, label, measure, sample.ring(measure)),
            "undefined": int(np.isnan(sample[measure][members]).sum()) - failed,
            "failed": failed,
        }
        | sample.left_out(measure, members)
        | _levels(sample, measure)
        for sample in samples
        for label, members, failed in _subsets(sample, file)
        for measure in measures
    ]


def _left_out(means: Iterable[tuple[Sample, str]]) -> Row:
    """The participants and the trials without a value, in the means behind one number."""
    pairs = list(dict.fromkeys(means))
    return {
        "undefined": sum(int(np.isnan(sample[measure]).sum()) for sample, measure in pairs),
        "undefined_trials": sum(s.left_out(m)["undefined_trials"] or 0 for s, m in pairs),
    }


def _levels(sample: Sample, measure: str) -> Row:
    """A column for each factor, between participants or within them."""
    within = sample.splits[measure].levels if measure in sample.splits else {}
    taken = COLUMNS | {"lesion", "strength"}
    return {f"{k}_level" if k in taken else k: v for k, v in (sample.cell.levels | within).items()}


def _subsets(sample: Sample, file: StudyFile) -> Iterator[tuple[str, Array, int]]:
    condition = sample.cell.condition
    yield condition, np.full(len(sample.numbers), True), len(sample.failures)
    for name, group in file.groups.items():
        ring = sample.ring(group.measure)
        members = np.array([group.holds(value, ring) for value in sample[group.measure]])
        yield group_label(condition, name), members, 0


def _human(file: StudyFile, condition: str, measure: str, ring: Ring | None) -> float:
    return statistics.mean([v.value for v in values_for(file.human, condition, measure)], ring)


def _estimate(values: Array, ring: Ring | None) -> Row:
    return dict(zip(("model", "se", "n"), statistics.estimate(values, ring), strict=True))


def fit(samples: Sequence[Sample], rows: Sequence[Row], study: Study) -> list[Row]:
    """The fit of one version. Groups do not enter it: their people are counted already."""
    file = study.file
    if not file.fit:
        return []
    human = fitted_values(study)
    means = {(row["condition"], row["measure"]): row["model"] for row in rows}
    rings = {(s.cell.condition, v.measure): s.ring(v.measure) for s in samples for v in human}
    reasons = {
        f"nobody in the condition {v.condition!r} has a value of {v.measure}"
        if (v.condition, v.measure) in means
        else f"the condition {v.condition!r} was not run": None
        for v in human
        if np.isnan(means.get((v.condition, v.measure), np.nan))
    }
    value = statistics.fit(file.fit, human, means, rings)
    published = file.published and file.published.fit
    return [
        {"fit": file.fit.rule, "model": value, "published": published, "reason": "; ".join(reasons)}
        | _left_out(
            (s, v.measure) for s in samples for v in human if v.condition == s.cell.condition
        )
    ]


def fitted_values(study: Study) -> list[Value]:
    """The human values that enter the study's fit."""
    rule, human = study.file.fit, study.file.human
    return [v for v in human if rule and v.condition in study.cells and rule.counts(v.measure)]


def conditions_at(study: Study, name: str) -> list[str]:
    """The condition of this name, or else those that have this level of a factor."""
    if name in study.cells:
        return [name]
    return [
        condition
        for condition, (levels, _) in study.cells.items()
        if any(name in (str(level), f"{factor}={level}") for factor, level in levels.items())
    ]


def measure_at(measure: str, level: str, splits: Mapping[str, Split]) -> str:
    """The name of a measure at a level or label. `500` is short for `delay=500`."""
    for name, split in splits.items():
        if split.measure == measure and list(map(str, split.levels.values())) == [level]:
            return name
    return f"{measure}.{level}" if measure else level


def contrasts(samples: Sequence[Sample], study: Study) -> list[Row]:
    """The differences that the study asks for, where all their conditions were run."""
    run, rows = {sample.cell.condition: sample for sample in samples}, []
    for each in study.file.contrasts:
        sides = [conditions_at(study, name) for name in each.between or ()]
        if each.between and run.keys() >= {*sides[0], *sides[1]}:
            ring = run[sides[0][0]].ring(each.measure)
            first, second = (
                [statistics.estimate(run[c][each.measure], ring) for c in side] for side in sides
            )
            people = [[_human(study.file, c, each.measure, ring) for c in side] for side in sides]
            one, other = (np.nan if np.isnan(v).any() else statistics.mean(v, ring) for v in people)
            human = statistics.difference(one, other, ring)
            interval = statistics.independent(first, second, ring)
            left_out = _left_out((run[c], each.measure) for side in sides for c in side)
            rows.append(_contrast(each.between, each.measure, interval, human) | left_out)
        for condition, sample in run.items() if each.within else ():
            assert each.within
            names = [measure_at(each.measure, level, sample.splits) for level in each.within]
            ring = sample.ring(names[0])
            interval, pairs = statistics.paired(sample[names[0]], sample[names[1]], ring)
            high, low = (_human(study.file, condition, name, ring) for name in names)
            row = _contrast(
                each.within, each.measure, interval, statistics.difference(high, low, ring)
            )
            left_out = _left_out((sample, name) for name in names)
            rows.append(row | left_out | {"condition": condition, "pairs": pairs})
    return rows


def _contrast(
    pair: Sequence[str], measure: str, interval: statistics.Interval, human: float
) -> Row:
    return (
        {"contrast": " minus ".join(pair), "measure": measure}
        | interval._asdict()
        | {"human": human}
    )


def ablation(samples: Sequence[Sample], measures: Sequence[str]) -> list[Row]:
    """Each lesion against the same participants in the first version, which is intact."""
    intact = {s.cell.condition: s for s in samples if s.cell.version is samples[0].cell.version}
    rows = []
    for sample in samples:
        labels = dict(sample.cell.version.labels)
        strength = labels.pop("strength", 1 if sample in intact.values() else None)
        for measure in measures:
            values, condition = sample[measure], sample.cell.condition
            model, se, n = statistics.estimate(values, ring := sample.ring(measure))
            interval, pairs = statistics.paired(values, intact[condition][measure], ring)
            failed = len(sample.failures)
            rows.append(
                labels
                | {"condition": condition, "measure": measure, "model": model, "se": se}
                | interval._asdict()
                | {"n": n, "pairs": pairs, "undefined": len(values) - n - failed, "failed": failed}
                | sample.left_out(measure)
                | {"strength": strength}
                | _levels(sample, measure)
            )
    return rows
