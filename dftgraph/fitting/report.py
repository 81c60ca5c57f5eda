"""The report of a fit, and its plots."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from dftgraph.fitting.conducting import Fitted
from dftgraph.fitting.display import text_tables
from dftgraph.fitting.parameters import Estimate, Parameter
from dftgraph.fitting.targets import Condition, Target
from dftgraph.plot.sheet import note
from dftgraph.plot.style import COLOURS
from dftgraph.study import Quantity, Settings
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.trials import retell
from dftgraph.study.reporting.charts import Chart, Panel, wrapped
from dftgraph.study.reporting.choosing import LACKING
from dftgraph.study.reporting.differences import differences, own_values
from dftgraph.study.reporting.display import TextTable
from dftgraph.study.reporting.figures import CHANCE, Point, Series, bars
from dftgraph.study.reporting.page import Album, write_page
from dftgraph.study.reporting.report import model_picture
from dftgraph.study.reporting.reproducing import remarks
from dftgraph.study.reporting.scales import Scale, scale_of
from dftgraph.study.storing.identity import Origin
from dftgraph.study.storing.outputs import Outputs

MAX_PAIRS = 48
MODEL, PEOPLE = COLOURS[:2]


def write_report(fitted: Fitted, outputs: Outputs, settings: Settings, origin: Origin) -> None:
    problem, album = fitted.problem, Album(outputs, settings.printing)
    studies = problem.studies
    pictures = [picture for chart in charts(fitted) for picture in album.plots(chart)]
    changed: list[TextTable] = []
    tables = text_tables(fitted)
    models = {study.model_source or study.file.model: study for study in studies.values()}
    for name, study in models.items():
        pictures += model_picture(album, f"The model: {name}", study)
    for name, study in studies.items():
        own = [p.path for p in problem.space.parameters if any(c.study == name for c in p.places)]
        free, where = dict.fromkeys(own, "fitted"), f", in {name}" * (len(studies) > 1)
        for listed, make in ((changed, differences), (tables, own_values)):
            table = make(study, study.conditions, free)
            listed.append(table._replace(title=table.title + where))
    advice = list(remarks(studies.values(), settings.engine, settings.plugins))
    if len(fitted.commands) == len(studies):
        advice.append(
            "These repeat the fresh run. No command repeats the search, since Python gave the "
            "studies different models or values."
        )
    sources = {path.name: path.read_text(encoding="utf-8") for path in fitted.best.values()}
    write_page(
        outputs,
        Path(__file__).parent,
        [
            *fitted.findings,
            *(w for s in studies.values() for w in s.warnings),
            *problem.notices,
            *album.warnings,
        ],
        title=problem.file.title or f"Fit to {', '.join(studies)}",
        fitted=fitted,
        models=models,
        differences=changed,
        tables=tables,
        pictures=pictures,
        commands=fitted.commands,
        remarks=advice,
        sources=sources | {f"The study {name}": study.text for name, study in studies.items()},
        origin=origin,
    )


def charts(fitted: Fitted) -> list[Chart]:
    measures = _Measures(fitted)
    every = [_agreement(fitted, measures), *_posterior(fitted), _responses(fitted, measures)]
    return [chart for chart in (*every, _recovery(fitted)) if chart.panels]


class _Measures:
    """For each human value, what it measures and the scale that all levels of that share."""

    def __init__(self, fitted: Fitted) -> None:
        problem, rows = fitted.problem, fitted.rows
        scores = {}
        for condition in {target.condition for target in problem.targets}:
            setup = problem.studies[condition.study].setup(condition.name)
            scores[condition] = setup.paradigm.score(retell(setup.script(1, 0)))
        self.whole: dict[Target, tuple[str, str]] = {}  # the study, and the measure without levels
        self.quantity: dict[Target, Quantity] = {}
        shown: dict[tuple[str, str], list[tuple[Any, Any]]] = {}
        for target, row in zip(problem.targets, rows["values"], strict=True):
            own, measure = scores[target.condition], target.human.measure
            whole = own.splits[measure].measure if measure in own.splits else measure
            self.whole[target] = target.condition.study, whole
            self.quantity[target] = own.quantities.get(whole, Quantity())
            shown.setdefault(self.whole[target], []).extend(
                [(row["human"], row["human_se"]), (row["start"], row["start_se"])]
                + [(row["model"], row["se"]), (self.quantity[target].chance, 0)]
                + [
                    (r["predicted"], r["se"])
                    for r in rows["responses"]
                    if _series(r) == target.series
                ]
            )
        self.scales: dict[tuple[str, str], Scale] = {}
        for target, key in self.whole.items():
            values, errors = np.array(shown[key], float).T
            scale = scale_of(key[1], self.quantity[target], values, 2 * errors, target.ring)
            self.scales[key] = scale._replace(label=self.quantity[target].unit or "mean")


def _series(row: Row) -> tuple[Condition, str]:
    return Condition(row["study"], row["condition"]), row["measure"]


def _agreement(fitted: Fitted, measures: _Measures) -> Chart:
    groups: dict[tuple[str, str], dict[str, tuple[Target, Row, list[Any]]]] = {}
    for target, row in zip(fitted.problem.targets, fitted.rows["values"], strict=True):
        key, condition = measures.whole[target], target.condition.name
        parts = [condition * (condition != "all"), row["measure"].removeprefix(key[1])[1:]]
        place = "\n".join(filter(None, [*parts, f"({target.role})" * (target.role != "fitted")]))
        _, _, people = groups.setdefault(key, {}).setdefault(place, (target, row, []))
        people.append((f"people: {target.human.paper}".strip(": "), target.human))
    panels, series = [], Series({"at the estimates": 0, "people": 1, "before the fit": 5})
    for (study, measure), own in groups.items():
        points = []
        for x, (target, row, people) in own.items():
            chance = measures.quantity[target].chance
            fresh = row["model"], row["se"], row["n"], people, chance
            points += [
                Point(
                    x,
                    "before the fit",
                    row["start"],
                    row["start_se"],
                    None,
                    (),
                    chance,
                    None,
                    row["start_responded"],
                ),
                Point(x, "at the estimates", *fresh, row["n"] + row["undefined"], row["responded"]),
            ]
        draw = partial(bars, points=points, scale=measures.scales[study, measure], series=series)
        panels.append(Panel(measure + f" in {study}" * (len(fitted.problem.studies) > 1), draw))
    caption = "The model's means are those of the fresh run. Error bars are one standard error."
    if any(row["undefined"] or row["undefined_trials"] for row in fitted.rows["values"]):
        caption += LACKING
    most = max(map(len, groups.values()))
    return Chart("Model beside people", caption, panels, (max(56, 16 + 12 * most), 50))


def _over_range(axes: Axes, axis: str, label: object, parameter: Parameter) -> None:
    """The whole range of a parameter, with a margin so that an estimate at a bound shows."""
    (low, high), is_log = parameter.free.range, parameter.free.scale == "log"
    ends = low - 0.03 * (high - low), high + 0.03 * (high - low)
    if is_log and low > 0:
        axes.set(**{f"{axis}scale": "log"})
        ticks = getattr(axes, f"{axis}axis")
        ticks.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ticks.set_major_formatter("{x:g}")
        ticks.set_minor_formatter(NullFormatter())
        ends = low * (low / high) ** 0.03, high * (high / low) ** 0.03
    axes.set(**{f"{axis}label": wrapped(str(label), 40), f"{axis}lim": ends})


def _posterior(fitted: Fitted) -> Iterator[Chart]:
    estimates, (draws, best) = fitted.problem.space.estimates, fitted.found.posterior

    def alone(index: int, axes: Axes) -> None:
        parameter, row = estimates[index].parameter, fitted.rows["estimates"][index]
        edges = parameter.value(np.linspace(0, 1, 61))
        counts, _ = np.histogram(parameter.value(draws[:, index]), edges)
        shares = counts / len(draws)
        axes.stairs(shares, edges, fill=True, color=COLOURS[3], label="agree with the data")
        axes.axvspan(row["low"], row["high"], color="0.9", zorder=0, label="95% interval")
        axes.axvline(row["estimate"], color="k", label="estimate")
        axes.set(ylabel="share of draws")
        _over_range(axes, "x", estimates[index], parameter)
        interval = {key: row[key] for key in ("estimate", "low", "high")}
        note(axes, bin_from=edges[:-1], bin_to=edges[1:], share=shares, **interval)

    def pair(columns: tuple[int, int], axes: Axes) -> None:
        layers: tuple[tuple[Any, str, dict[str, Any]], ...] = (
            (fitted.found.likelihood.points, "simulated", {"marker": "x", "c": "0.6", "ms": 3}),
            (draws, "agree with the data", {"marker": ".", "c": MODEL, "ms": 1.5}),
            (best, "estimate", {"marker": "o", "c": "k", "mfc": "w", "ms": 5}),
        )
        for points, label, look in layers:
            x, y = (estimates[i].parameter.value(points[..., i]) for i in columns)
            axes.plot(x, y, linestyle="", label=label, **look)
            note(axes, points=label, x=x, y=y)
        for axis, index in zip("xy", columns, strict=True):
            _over_range(axes, axis, estimates[index], estimates[index].parameter)

    caption = "Draws from the posterior, over the whole range of each parameter."
    panels = [Panel(str(each), partial(alone, index)) for index, each in enumerate(estimates)]
    yield Chart("Each estimate", caption, panels)
    pairs = list(combinations(range(len(best)), 2))
    if pairs[MAX_PAIRS:]:
        strength = np.abs(np.nan_to_num(np.corrcoef(draws.T)))
        caption += f" Of {len(pairs)} pairs these are the most correlated; draws.csv gives all."
        pairs = sorted(sorted(pairs, key=lambda each: -strength[each])[:MAX_PAIRS])
    panels = [
        Panel(f"{estimates[y]} against {estimates[x]}", partial(pair, (x, y))) for x, y in pairs
    ]
    yield Chart("Joint regions", caption, panels, (56, 56))


def _responses(fitted: Fitted, measures: _Measures) -> Chart:
    problem, curves = fitted.problem, dict[tuple[Any, ...], list[Row]]()
    for row in fitted.rows["responses"]:
        curves.setdefault((_series(row), row["path"]), []).append(row)

    def response(targets: list[Target], index: int, rows: list[Row], axes: Axes) -> None:
        x, mean, se = (np.array([row[key] for row in rows]) for key in ("value", "predicted", "se"))
        scale = measures.scales[measures.whole[targets[0]]]
        line = scale.place(mean)
        axes.plot(x, line, color=MODEL, label="model")
        axes.fill_between(x, line - 2 * se, line + 2 * se, color=MODEL, alpha=0.25, lw=0)
        note(axes, source="model", x=x, mean=mean, se=se)
        for human in (target.human for target in targets):
            y, room = scale.place(human.value), 2 * (human.se or 0)
            axes.axhline(y, color=PEOPLE, ls="--", label="people")
            axes.axhspan(y - room, y + room, color=PEOPLE, alpha=0.2, lw=0)
            note(axes, source="people", mean=human.value, se=human.se)
        if (chance := measures.quantity[targets[0]].chance) is not None:
            axes.axhline(chance, label="chance", **CHANCE)
        axes.axvline(fitted.rows["estimates"][index]["estimate"], c="k", lw=0.8, label="estimate")
        parameter = problem.space.estimates[index].parameter
        _over_range(axes, "x", parameter.path, parameter)
        scale.put_on(axes.yaxis)

    panels = []
    for (series, path), rows in curves.items():
        targets = [target for target in problem.fitted if target.series == series]
        columns = problem.space.columns(series[0])
        (index,) = (i for i in columns if problem.space.estimates[i].parameter.path == path)
        panels.append(Panel(f"{targets[0]}, by {path}", partial(response, targets, index, rows)))
    caption = (
        "As the search predicts it, with the other parameters at their estimates. Bands are two "
        "standard errors. A line breaks off where most participants give no value."
    )
    # With two or four parameters, two columns keep the panels of a measure in their own rows.
    width = 85 if len(problem.space.parameters) in (2, 4) else 56
    return Chart("How each measure responds", caption, panels, (width, 46))


def _recovery(fitted: Fitted) -> Chart:
    estimates, rows = fitted.problem.space.estimates, fitted.rows.get("recovery", [])

    def found(estimate: Estimate, own: list[Row], axes: Axes) -> None:
        columns = {k: np.array([r[k] for r in own]) for k in ("true", "estimate", "low", "high")}
        true, best, low, high = columns.values()
        axes.plot(*[estimate.parameter.free.range] * 2, color="0.7", lw=1)
        axes.vlines(true, low, high, color=MODEL, lw=0.8)
        axes.plot(true, best, "o", color=MODEL)
        _over_range(axes, "x", "true", estimate.parameter)
        _over_range(axes, "y", "found", estimate.parameter)
        note(axes, **columns)

    panels = [
        Panel(str(each), partial(found, each, rows[index :: len(estimates)]))
        for index, each in enumerate(estimates if rows else ())
    ]
    return Chart("Found against true", "Bars are 95% intervals.", panels, (56, 56))
