"""The overview of an ablation: its lesions ranked, or each effect against the strength."""

from functools import partial

import pandas as pd

from dftgraph.measures.quantities import Quantity
from dftgraph.report.axes import Series
from dftgraph.report.chart import LETTER_MM, PAGE_HEIGHT_MM, Chart, ChartPanel, wrapped
from dftgraph.report.panels import MAX_RANKED, MAX_UNDEFINED, by_strength, legend_for, ranked
from dftgraph.report.points import Point
from dftgraph.report.scales import scale_of
from dftgraph.results.tables import records
from dftgraph.study.experiments.charts import StudyCharts, measure_and_condition

PAIRED = "Paired differences with 95% intervals."


def effect_chart(table: pd.DataFrame, charts: StudyCharts) -> Chart:
    effects = table[(table.index > 0) & ~table["measure"].isin(charts.splits)]
    by_degree, series, panels = effects["strength"].notna().any(), Series(), []
    for measure, own in effects.groupby("measure", sort=False):
        ends = own[["difference", "ci_low", "ci_high"]].to_numpy().ravel()
        scale = scale_of("lesioned minus intact", Quantity(charts.quantity(measure).unit), ends)
        scale = scale._replace(label=wrapped(scale.label, 34 if by_degree else 40))
        for name, part in own.groupby("lesion" if by_degree else "condition", sort=False):
            rows = records(part)
            if by_degree:
                draw = partial(by_strength, rows=rows, scale=scale, series=series)
                panels.append(ChartPanel(f"{measure}, lesion {name}", draw))
            else:
                draw = partial(ranked, rows=rows, scale=scale)
                panels.append(ChartPanel(measure_and_condition(rows[0]), draw))

    ending = " Levels of factors are pooled here." if charts.splits else ""
    ending += legend_for(Point.of(0, "", row)._replace(n=row["pairs"]) for row in records(effects))
    if by_degree:
        caption = f"{PAIRED} Strength 1 is intact, and 0 is silent.{ending}"
        return Chart("Effect against strength", caption, panels)
    names = [wrapped(name, 56).split("\n") for name in effects["lesion"].unique()]
    count = min(len(names), MAX_RANKED + MAX_UNDEFINED)
    height = 22 + 3.1 * count * max(map(len, names), default=1)
    width = 46 + LETTER_MM * max((len(lines[0]) for lines in names), default=0)
    caption = (
        f"{PAIRED} A filled point's interval excludes zero. Undefined means that no participant "
        f"gave a value both intact and lesioned.{ending}"
    )
    return Chart("Lesions, ranked", caption, panels, (width, min(height, PAGE_HEIGHT_MM)))
