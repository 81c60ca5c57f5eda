"""Which figures the results of a study, an ablation or a sweep get."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from dftgraph.study.design.paradigm import Curves, Matrix, Quantity, Row
from dftgraph.study.reporting import figures
from dftgraph.study.reporting.charts import LETTER_MM, PAGE_HEIGHT_MM, Chart, Panel, wrapped
from dftgraph.study.reporting.display import FIT_NAMES
from dftgraph.study.reporting.figures import Point, Series, as_text, in_order
from dftgraph.study.reporting.results import Results
from dftgraph.study.reporting.scales import Scale, scale_of
from dftgraph.study.running.cells import Version
from dftgraph.study.running.scoring import SINGLE_TRIALS
from dftgraph.study.running.summaries import values_for

MAX_VERSIONS_SHOWN = 12
ERROR_BARS = "Error bars are one standard error, where it is known."
LACKING = (
    " Where a mean lacks participants or trials, n says how many participants have a value, and a "
    "percentage how many of the trials gave one."
)
FEW = " A point of fewer than half of the participants is pale, and not joined to its line."
PAIRED = "Paired differences with 95% intervals."


class Charts:
    """The figures of some results, with the overview first."""

    def __init__(self, results: Results) -> None:
        self.results, self.file = results, results.study.file
        self.splits, self.rings = results.splits, results.rings
        self.quantities = {
            (sample.cell.condition, measure): quantity
            for sample in results.samples
            for measure, quantity in sample.quantities.items()
        }

    def __iter__(self) -> Iterator[Chart]:
        overview = {"study": self._comparison, "ablate": self._effects, "sweep": self._sweep}
        charts = [*overview[self.results.kind](), *self._by_factor()]
        if any(self._point(0, "", row).lacks for row in self.results.summary):
            charts = [replace(chart, caption=chart.caption + LACKING) for chart in charts]
        return (chart for chart in [*charts, *self._averages()] if chart.panels)

    @cached_property
    def versions(self) -> list[Version]:
        """Those that get panels and diagrams of their own. `selection` says which they are."""
        versions = self._all_versions
        if len(versions) <= MAX_VERSIONS_SHOWN:
            return versions
        if self.results.kind == "sweep":
            return [
                versions[round(k)] for k in np.linspace(0, len(versions) - 1, MAX_VERSIONS_SHOWN)
            ]
        effects: dict[tuple[str, float], float] = {}  # relative to the largest on each measure
        for rows in _grouped(self.results.rows, _measure_and_condition).values():
            sizes = np.abs([row["difference"] for row in rows])
            shares = np.nan_to_num(sizes / (np.nan_to_num(sizes).max() or 1), nan=1)
            for row, share in zip(rows, shares, strict=True):
                key = row["lesion"], row["strength"]
                effects[key] = effects.get(key, 0) + share

        def effect(version: Version) -> float:
            return effects.get((version.labels["lesion"], version.labels.get("strength")), 0)  # type: ignore[arg-type]

        return [versions[0], *sorted(versions[1:], key=effect, reverse=True)][:MAX_VERSIONS_SHOWN]

    @cached_property
    def selection(self) -> str:
        """A sentence for a caption, if only some versions are shown."""
        total, shown = len(self._all_versions), len(self.versions)
        if total == shown:
            return ""
        if self.results.kind == "sweep":
            return f" Only {shown} of the {total} combinations are shown, spread evenly over them."
        return f" Of {total - 1} lesions, only the {shown - 1} with the largest effects are shown."

    @cached_property
    def _all_versions(self) -> list[Version]:
        return list({id(s.cell.version): s.cell.version for s in self.results.samples}.values())

    def _whole(self, measure: str) -> str:
        """The measure without the levels at which it was scored."""
        return self.splits[measure].measure if measure in self.splits else measure

    def _quantity(self, measure: str) -> Quantity:
        own = (self.quantities.get((c, measure)) for c in self.results.study.conditions)
        return next(filter(None, own), Quantity())

    def _point(self, x: object, line: str, row: Row, published: bool = False) -> Point:
        key, earlier = (row["condition"], row["measure"]), self.file.published
        others = [(f"people: {v.paper}".strip(": "), v) for v in values_for(self.file.human, *key)]
        if published and earlier:
            others += [(earlier.paper, value) for value in values_for(earlier.values, *key)]
        # A group is chosen by its results, so the chance level does not hold for it.
        chance = self.quantities.get((key[0], self._whole(key[1])), Quantity()).chance
        counts = row["n"] + row["undefined"] + row["failed"], row["responded"]
        return Point(x, line, row["model"], row["se"], row["n"], others, chance, *counts)

    @cached_property
    def _scales(self) -> dict[str, Scale]:
        """For each measure, the scale that it shares with its levels and its labelled parts."""
        known = {row["measure"] for row in self.results.summary}

        def family(row: Row) -> str:
            whole = self._whole(row["measure"])
            return stem if (stem := whole.partition(".")[0]) in known else whole

        families = _grouped(self.results.summary, family).values()
        return {
            m: scale for rows in families for scale in [self._scale(rows)] for m in _names(rows)
        }

    def _scale(self, rows: Sequence[Row]) -> Scale:
        """The scale that holds these means, and all that they are set beside."""
        points = [self._point(0, "", row, published=True) for row in rows]
        pairs: list[tuple[float | None, float | None]] = [(p.mean, p.se) for p in points]
        pairs += [(point.chance, 0) for point in points]
        pairs += [(value.value, value.se) for point in points for _, value in point.others]
        kinds = [self._quantity(self._whole(measure)) for measure in _names(rows)]
        unit = kinds[0].unit if len({kind.unit for kind in kinds}) == 1 else ""
        ends = [end for kind in kinds for end in kind.limits or ()]
        limits = (min(ends), max(ends)) if len(ends) == 2 * len(kinds) else None
        values, errors = np.array(pairs, float).T
        ring = self.rings.get(rows[0]["measure"])
        return scale_of(unit or "mean", Quantity(limits=limits), values, errors, ring)

    def _comparison(self) -> Iterator[Chart]:
        whole = [row for row in self.results.rows if row["measure"] not in self.splits]
        known = {row["measure"] for row in whole if not math.isnan(row["human"])}
        fit = self.file.fit
        shared = known & set(fit.measures) - set(self.rings) if fit and fit.rule == "rmse" else ()
        fitted = [row for row in whole if row["measure"] in shared]
        compared = [r for r in whole if r["measure"] in known and r["measure"] not in shared]
        others = [row for row in whole if row["measure"] not in known]
        if fitted:  # The errors of an RMSE are added up, so its measures share a scale.
            yield self._bars("The fitted measures", fitted, self._scale(fitted))
        yield self._bars("Model beside people", compared)
        yield self._bars("Further measures" if known else "Measures", others)

    def _bars(self, title: str, rows: Sequence[Row], shared: Scale | None = None) -> Chart:
        """A panel for each measure. With a shared scale and one condition, one panel for all.

        Bars that stand side by side are compared by their height, so one unit has one scale.
        """
        groups, along = _grouped(rows, _measure), "condition"
        if shared and len(rows) == len(groups) > 1:
            groups, along = {_condition(rows[0]): list(rows)}, "measure"
        panels, series = [], Series(model=0)
        for name, own in groups.items():
            points = [self._point(row[along], "", row, published=True) for row in own]
            scale = shared or self._scale_of_unit(name, groups)
            panels.append(
                Panel(name, partial(figures.bars, points=points, scale=scale, series=series))
            )
        most = max(map(len, groups.values()), default=0)
        return Chart(title, ERROR_BARS, panels, (max(56, 16 + 9 * most), 44 if most < 4 else 52))

    def _scale_of_unit(self, measure: str, among: Iterable[str]) -> Scale:
        """The measure's scale, widened to hold those of the others that have its unit."""
        scale, unit = self._scales[measure], self._quantity(measure).unit
        if not unit or scale.ring:
            return scale
        alike = [self._scales[m] for m in among if self._quantity(m).unit == unit]
        alike = [each for each in alike if not each.ring]
        return scale._replace(low=min(s.low for s in alike), high=max(s.high for s in alike))

    def _by_factor(self) -> Iterator[Chart]:
        """Each measure against the last factor that it is scored by, with a line for the others.

        Factors between participants concern every measure, so those share one figure.
        """
        cells = self.results.study.cells
        pictures: dict[tuple[str, str], dict[tuple[str, str], list[Point]]] = {}
        for version in self.versions:
            own = [row for row in self.results.summary if version.labels.items() <= row.items()]
            for row in (row for row in own if row["condition"] in cells):
                is_split, between = row["measure"] in self.splits, cells[row["condition"]].levels
                measure, levels = self.splits.get(row["measure"], (row["measure"], between))
                if not levels or (not is_split and len(levels) < 2):
                    continue
                *others, (factor, level) = levels.items()
                line = ", ".join(f"{key} {value}" for key, value in others)
                where = [measure] * (not is_split) + [f"{k} {v}" for k, v in version.labels.items()]
                if is_split and row["condition"] != "all":
                    where += [row["condition"]] if line else []  # a panel each, or else a line each
                    line = line or row["condition"]
                panels = pictures.setdefault((measure if is_split else "Measures", factor), {})
                points = panels.setdefault((", ".join(where), measure), [])
                points.append(self._point(level, line, row))
        scales = {self._whole(measure): scale for measure, scale in self._scales.items()}
        for (name, factor), panels in pictures.items():
            draw, shown = partial(figures.lines, along=factor, series=Series(), swept=False), []
            for (title, measure), points in panels.items():
                scale = scales[measure]
                if name == measure:
                    scale = scale._replace(label=wrapped(f"{measure} ({scale.label})", 38))
                shown.append(Panel(title, partial(draw, points=points, scale=scale)))
            caption = ERROR_BARS + self.selection
            if any(point.is_of_few for points in panels.values() for point in points):
                caption += FEW
            yield Chart(f"{name} by {factor}", caption, shown)

    def _effects(self) -> Iterator[Chart]:
        rows = self.results.rows
        lesioned = [row for row in rows if row["lesion"] != rows[0]["lesion"]]
        by_measure = _grouped((r for r in lesioned if r["measure"] not in self.splits), _measure)
        levels = " Levels of factors are pooled here." * bool(self.splits)
        by_degree, series = "strength" in self.versions[0].labels, Series()
        panels = []
        for measure, own in by_measure.items():
            ends = [row[key] for row in own for key in ("difference", "ci_low", "ci_high")]
            scale = scale_of("lesioned minus intact", Quantity(self._quantity(measure).unit), ends)
            if not by_degree:
                scale = scale._replace(label=wrapped(scale.label, 40))
                for title, part in _grouped(own, _measure_and_condition).items():
                    panels.append(Panel(title, partial(figures.ranked, rows=part, scale=scale)))
                continue
            scale = scale._replace(label=wrapped(scale.label, 34))
            draw = partial(figures.by_strength, scale=scale, series=series)
            for lesion, part in _grouped(own, lambda row: row["lesion"]).items():
                panels.append(Panel(f"{measure}, lesion {lesion}", partial(draw, rows=part)))
        if by_degree:
            caption = f"{PAIRED} Strength 1 is intact, and 0 is silent.{levels}"
            yield Chart("Effect against strength", caption, panels)
            return
        names = {wrapped(row["lesion"], 56) for row in lesioned}
        count = min(len(names), figures.MAX_RANKED + figures.MAX_UNDEFINED)
        height = 22 + 3.1 * count * max((name.count("\n") + 1 for name in names), default=1)
        width = 46 + LETTER_MM * max((len(name.split("\n")[0]) for name in names), default=0)
        caption = (
            f"{PAIRED} A filled point's interval excludes zero. Undefined means that no "
            f"participant gave a value both intact and lesioned.{levels}"
        )
        yield Chart("Lesions, ranked", caption, panels, (width, min(height, PAGE_HEIGHT_MM)))

    def _sweep(self) -> Iterator[Chart]:
        results, labels = self.results, [version.labels for version in self._all_versions]
        paths = [path for path in labels[0] if any(own[path] != labels[0][path] for own in labels)]
        *down, across = paths or list(labels[0])[:1]
        rows = [row for row in results.rows if row["condition"] in results.study.conditions]
        panels: list[tuple[str, list[Row], list[Point], Scale]] = []
        for name, own in _grouped(results.fits, lambda row: FIT_NAMES[row["fit"]]).items():
            points = [Point(row[across], "", row["model"], math.nan) for row in own]
            scale = scale_of("distance from people", Quantity(), [row["model"] for row in own])
            panels.append((name, own, points, scale))
        for title, own in _grouped(rows, _measure_and_condition if down else _measure).items():
            points = [self._point(r[across], _condition(r), r) for r in own]
            panels.append((title, own, points, self._scales[own[0]["measure"]]))
        groups = " Groups of participants are only in the tables." * bool(self.file.groups)
        if not down:
            draw = partial(figures.lines, along=across, series=Series(), swept=True)
            shown = [Panel(t, partial(draw, points=points, scale=s)) for t, _, points, s in panels]
            yield Chart("Sweep", ERROR_BARS + groups, shown)
            return
        shown = []
        for title, own, points, scale in panels:
            matrix, cells = _over_grid(own, points, down, across)
            people = [value.value for _, value in points[0].others]
            title += f"\npeople: {', '.join(f'{value:.4g}' for value in people)}" * bool(people)
            draw = partial(figures.heat_map, people=people, chance=points[0].chance, points=cells)
            shown.append(Panel(title, partial(draw, matrix=matrix, scale=scale)))
        caption = "Means ± standard errors. All the maps of a measure have the same colours."
        remarks = any(point.lacks for _, _, points, _ in panels for point in points)
        yield Chart("Sweep", caption + groups, shown, _room_for(matrix, remarks))

    def _averages(self) -> Iterator[Chart]:
        """The figures that the paradigm gives for each participant."""
        samples = [s for v in self.versions for s in self.results.samples if s.cell.version is v]
        for title in {title: None for sample in samples for title in sample.figures}:
            means = [(s.cell.title, s.figures[title].mean()) for s in samples if title in s.figures]
            if curves := [(name, mean) for name, mean in means if isinstance(mean, Curves)]:
                yield _courses(title, curves, self.selection)
            if maps := [(name, mean) for name, mean in means if isinstance(mean, Matrix)]:
                first = maps[0][1]
                values = np.concatenate([matrix.values.ravel() for _, matrix in maps])
                scale = scale_of(first.quantity, Quantity(), values, ring=first.ring)
                panels = [
                    Panel(n, partial(figures.heat_map, matrix=m, scale=scale)) for n, m in maps
                ]
                caption = f"Means over participants, ± standard errors.{self.selection}"
                yield Chart(title, caption, panels, max(_room_for(matrix) for _, matrix in maps))


def _courses(title: str, means: Sequence[tuple[str, Curves]], selection: str) -> Chart:
    first = means[0][1]
    drawn = [line for _, curves in means for line in curves.lines.values()]
    drawn += [trial for _, curves in means for own in curves.trials.values() for trial in own]
    quantity, values = Quantity(limits=first.limits), np.concatenate([[], *drawn])
    scale = scale_of(wrapped(first.quantity, 42), quantity, values, 0, first.ring, from_zero=False)
    draw = partial(figures.time_course, scale=scale, series=Series())
    single = (
        f"single trials, up to {SINGLE_TRIALS} of each kind from the first participants, at up to "
        f"{figures.MAX_TIMES} times"
    )
    caption = (
        "Means over participants ± one standard error. A trial that has ended stays in the mean, "
        "at its last value."
    )
    if not first.show_mean:
        caption = f"Lines are {single}. A mean is not drawn, since it may lie where no trial does."
    elif first.trials:
        caption += f" Thin lines are {single}."
    return Chart(title, caption + selection, [Panel(n, partial(draw, curves=c)) for n, c in means])


def _over_grid(
    rows: Sequence[Row], points: Sequence[Point], down: Sequence[str], across: str
) -> tuple[Matrix, dict[tuple[int, int], Point]]:
    """The map of the means, and the point in each row and column.

    One path runs across, and the combinations of the others run down. Numbers are in order.
    """
    *heights, columns = (in_order(row[path] for row in rows) for path in (*down, across))
    lines = list(product(*heights))
    y_of, x_of = ({repr(level): k for k, level in enumerate(own)} for own in (lines, columns))
    means, errors = np.full((2, len(lines), len(columns)), math.nan)
    cells = {}
    for row, point in zip(rows, points, strict=True):
        cell = y_of[repr(tuple(row[path] for path in down))], x_of[repr(row[across])]
        cells[cell], means[cell], errors[cell] = point, point.mean, point.se
    names = tuple(", ".join(map(as_text, each)) for each in lines), tuple(map(as_text, columns))
    return Matrix((", ".join(down), across), *names, means, errors=errors), cells


def _room_for(matrix: Matrix, remarks: bool = False) -> tuple[float, float]:
    """The size of a panel, in mm. A small map gets room for the numbers in its cells."""
    rows, columns = matrix.values.shape
    cell = (18, 13) if remarks else (14, 9)
    if columns > 10 or rows > 16:
        cell = 4, 4
    names = LETTER_MM * max(map(len, matrix.rows))
    return max(58, 24 + names + cell[0] * columns), min(max(46, 20 + cell[1] * rows), 180)


def _grouped(rows: Iterable[Row], title: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(title(row), []).append(row)
    return groups


def _measure(row: Row) -> str:
    return str(row["measure"])


def _names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(map(_measure, rows)))


def _condition(row: Row) -> str:
    return "" if row["condition"] == "all" else str(row["condition"])


def _measure_and_condition(row: Row) -> str:
    return ", ".join(filter(None, [_measure(row), _condition(row)]))
