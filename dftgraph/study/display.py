"""Results as tables of text, for the terminal and the report."""

import math
from typing import Any, NamedTuple

from dftgraph.study.file import StudyFile
from dftgraph.study.paradigm import Row
from dftgraph.study.results import Results
from dftgraph.study.summaries import values_for

FIT_NAMES = {"rmse": "RMSE", "mean_error": "mean error"}


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def text_tables(results: Results, brief: bool = False) -> list[TextTable]:
    """If `brief`, groups and sweeps show only the measures that have a human value."""
    file, rows = results.study.file, results.rows
    labels = list(results.samples[0].cell.arm.labels)
    if results.kind == "ablate":
        titled = [("Lesioned minus intact", [(row, _effect(row)) for row in rows])]
    else:
        whole = file.conditions if results.kind == "study" else ()
        if brief and file.human:
            rows = [r for r in rows if r["condition"] in whole or not math.isnan(r["human"])]
        titled = [("Means and standard errors", [(row, _beside(row, file)) for row in rows])]
    titled.append(("Fit to the human data", [(row, _fit(row, file)) for row in results.fits]))
    titled.append(("Contrasts", [(row, _contrast(row)) for row in results.contrasts]))
    return [
        _table(title, [({name: str(row[name]) for name in labels}, cells) for row, cells in pairs])
        for title, pairs in titled
        if pairs
    ]


def _table(title: str, rows: list[tuple[Row, Row]]) -> TextTable:
    """Without the columns that are empty throughout."""
    shown = [key for key in rows[0][1] if any(cells[key] for _, cells in rows)]
    body = [[*labels.values(), *(cells[key] for key in shown)] for labels, cells in rows]
    return TextTable(title, [*rows[0][0], *shown], body)


def number(value: float, undefined: str = "undefined") -> str:
    if math.isnan(value):
        return undefined
    return (
        f"{value:.0f}"
        if abs(value) >= 1000
        else f"{value:.2f}"
        if abs(value) >= 10
        else f"{value:.3f}"
    )


def _mean(row: Row) -> Row:
    error = "" if math.isnan(row["se"]) else f" ± {number(row['se'])}"
    cells = {"model": number(row["model"]) + error, "n": str(row["n"])}
    counts = {key: str(row[key] or "") for key in ("undefined", "failed")}
    return {"condition": row["condition"], "measure": row["measure"]} | cells | counts


def _beside(row: Row, file: StudyFile) -> Row:
    def listed(values: Any) -> str:
        own = values_for(values, row["condition"], row["measure"])
        return " / ".join(f"{v.value:.3g}" + (f" ± {v.se:.2g}" if v.se else "") for v in own)

    earlier = {file.published.paper: listed(file.published.values)} if file.published else {}
    return _mean(row) | {"human": listed(file.human)} | earlier


def _interval(row: Row) -> Row:
    bounds = f"{number(row['ci_low'])} to {number(row['ci_high'])}"
    known = not math.isnan(row["ci_low"])
    return {"difference": number(row["difference"]), "95% interval": bounds if known else ""}


def _effect(row: Row) -> Row:
    return _mean(row) | _interval(row)


def _contrast(row: Row) -> Row:
    names = {key: row[key] for key in ("contrast", "measure")}
    return names | _interval(row) | {"human": number(row["human"], "")}


def _fit(row: Row, file: StudyFile) -> Row:
    def figure(value: float | None) -> str:
        if value is None or math.isnan(value):
            return "" if value is None else "undefined"
        return f"{value:.1%}" if row["fit"] == "mean_error" else f"{value:.3f}"

    earlier = {file.published.paper: figure(row["published"])} if file.published else {}
    return {"fit": FIT_NAMES[row["fit"]], "model": figure(row["model"])} | earlier
