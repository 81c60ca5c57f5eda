"""The overview of a sweep: curves for one varied path, and heat maps for more."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from dftgraph.measures.quantities import Matrix, Quantity
from dftgraph.report.axes import Series
from dftgraph.report.chart import Chart, ChartPanel
from dftgraph.report.heat_maps import heat_map, room_for
from dftgraph.report.panels import ERROR_BARS, in_order, legend_for, lines
from dftgraph.report.points import Point
from dftgraph.report.scales import AxisScale, scale_of
from dftgraph.report.text import as_text
from dftgraph.results.tables import records
from dftgraph.study.experiments.charts import StudyCharts, condition_of, measure_and_condition
from dftgraph.study.experiments.text_tables import FIT_NAMES


def sweep_chart(charts: StudyCharts) -> Chart:
    labels = [version.labels for version in charts.scored.versions]
    paths = [path for path in labels[0] if any(own[path] != labels[0][path] for own in labels)]
    *down, across = paths or list(labels[0])[:1]
    panels = list(_panels(charts, by_condition=bool(down)))
    ending = " Groups of participants are only in the tables." if charts.study.file.groups else ""
    ending += (legend := legend_for(point for _, points, _ in panels for point in points))

    shown, series = [], Series()
    if not down:
        for title, points, scale in panels:
            along = [point._replace(x=point.x[across]) for point in points]
            draw = partial(lines, along=across, series=series, swept=True)
            shown.append(ChartPanel(title, partial(draw, points=along, scale=scale)))
        return Chart("Sweep", ERROR_BARS + ending, shown)
    for title, points, scale in panels:
        matrix, cells = _over_grid(points, down, across)
        if people := [value.value for _, value in points[0].others]:
            title += f"\npeople: {', '.join(f'{value:.4g}' for value in people)}"
        draw = partial(heat_map, people=people, chance=points[0].chance, points=cells)
        shown.append(ChartPanel(title, partial(draw, matrix=matrix, scale=scale)))
    caption = "Means ± standard errors. All the maps of a measure have the same colours."
    return Chart("Sweep", caption + ending, shown, room_for(matrix, remarks=bool(legend)))


def _panels(
    charts: StudyCharts, by_condition: bool
) -> Iterator[tuple[str, list[Point], AxisScale]]:
    """The fit, and then each measure. The `x` of a point holds the value of every varied path."""
    versions, rule = charts.scored.versions, charts.study.file.fit
    if rule:
        fits = charts.scored.tables["fit"]["model"]
        points = [Point(v.labels, "", fit, math.nan) for v, fit in zip(versions, fits, strict=True)]
        yield FIT_NAMES[rule.rule], points, scale_of("distance from people", Quantity(), fits)
    means = charts.means[charts.means["condition"].isin(charts.study.conditions)]
    for _, own in means.groupby(
        ["condition", "measure"] if by_condition else "measure", sort=False
    ):
        rows = records(own)
        points = [
            charts.point(versions[number].labels, condition_of(row), row)
            for number, row in zip(own.index, rows, strict=True)
        ]
        title = measure_and_condition(rows[0]) if by_condition else rows[0]["measure"]
        yield title, points, charts.scales[rows[0]["measure"]]


def _over_grid(
    points: Sequence[Point], down: Sequence[str], across: str
) -> tuple[Matrix, dict[tuple[int, int], Point]]:
    """The map of the means, and the point in each row and column.

    One path runs across, and the combinations of the others run down. Numbers are in order.
    """
    *heights, columns = (in_order(point.x[path] for point in points) for path in (*down, across))
    rows = list(product(*heights))
    y_of, x_of = ({repr(level): k for k, level in enumerate(own)} for own in (rows, columns))
    means, errors = np.full((2, len(rows), len(columns)), math.nan)
    cells = {}
    for point in points:
        cell = y_of[repr(tuple(point.x[path] for path in down))], x_of[repr(point.x[across])]
        cells[cell], means[cell], errors[cell] = point, point.mean, point.se
    names = tuple(", ".join(map(as_text, each)) for each in rows), tuple(map(as_text, columns))
    return Matrix((", ".join(down), across), *names, means, errors=errors), cells
