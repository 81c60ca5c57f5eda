"""A fit as tables of text, for the terminal and the report."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from dftgraph.fitting.problem import FitProblem
from dftgraph.measures.statistics import estimate
from dftgraph.report.text import (
    TextTable,
    distance_as_text,
    incomplete,
    left_out,
    table_of,
    with_error,
)
from dftgraph.results.tables import records
from dftgraph.study.design.paradigm import Row

if TYPE_CHECKING:
    import pandas as pd

UNITS = {"se": "RMS in standard errors", "rmse": "RMSE", "mean_error": "mean error"}
WITH_SE = (
    "Errors count in units of the human standard errors, so every study weighs as much as its "
    "precision allows. Measures that are correlated across the simulated participants count once."
)
WITHOUT_SE = (
    "The size of an error without a standard error is estimated from what the fit leaves, for each "
    "row of this table by itself. A row weighs more the more values it has and the closer they can "
    "be fitted, whatever their units."
)


def text_tables(problem: FitProblem, results: Mapping[str, pd.DataFrame]) -> list[TextTable]:
    scores, values = results["fit"], results["values"]
    rules = scores["rule"][scores["role"] == "fitted"]
    weighing = " ".join(dict.fromkeys(WITH_SE if rule == "se" else WITHOUT_SE for rule in rules))
    sizes = [len(numbers) for numbers in problem.participants.values()]
    size = " to ".join(map(str, sorted({min(sizes), max(sizes)})))
    runs = (
        f"Start and fitted are runs of the same {size} new participants per "
        "condition, before the fit and at the estimates. Predicted is what the search expected."
    )
    held = "These values had no part in the search or in the estimates."
    tables = [_estimates(problem, results["estimates"])]
    for role, title, caption in (("fitted", "Fit", weighing), ("held out", "Held out", held)):
        tables.append(
            table_of(title, map(_score, records(scores[scores["role"] == role])), caption)
        )
    for role, title, caption in (
        ("fitted", "Fitted values", f"Means ± standard errors. {runs}"),
        ("held out", "Held-out values", held),
        ("not fitted", "Other values", "These have no se, and the study's rule leaves them out."),
    ):
        own = [_value(row, problem) for row in records(values[values["role"] == role])]
        tables.append(table_of(title, own, caption))
    if "recovery" in results:
        tables.append(_recovery(problem, records(results["recovery"])))
    return [table for table in tables if table.rows]


def _estimates(problem: FitProblem, table: pd.DataFrame) -> TextTable:
    rows = [
        {"path": parameter.path, "where": where, "estimate": f"{row['estimate']:.4g}"}
        | {"95% interval": f"{row['low']:.4g} to {row['high']:.4g}"}
        | {
            "range": "{:g} to {:g}".format(*parameter.free.range)
            + (", log" if parameter.free.scale == "log" else "")
        }
        for (parameter, where), row in zip(problem.space.estimates, records(table), strict=True)
    ]
    caption = (
        "The intervals hold 95% of the posterior when all values in a range are equally likely "
        "beforehand. They include the noise of the simulations, and assume that the model is right."
    )
    return table_of("Estimates", rows, caption)


def _score(row: Row) -> Row:
    start, predicted, fitted = (
        distance_as_text(row["rule"], row[k]) for k in ("start", "predicted", "model")
    )
    return {
        "study": row["study"],
        "measure": row["measure"],
        "values": str(row["values"]),
        "error as": UNITS[row["rule"]],
        "start": start,
        "predicted": predicted if row["role"] == "fitted" else "",
        "fitted": fitted,
    } | left_out(row)


def _value(row: Row, problem: FitProblem) -> Row:
    predicted = with_error(row["predicted"], row["predicted_se"]) if row["role"] == "fitted" else ""
    return {
        "study": row["study"] if len(problem.studies) > 1 else "",
        "condition": "" if row["condition"] == "all" else row["condition"],
        "measure": row["measure"],
        "paper": row["paper"],
        "human": with_error(row["human"], row["human_se"]),
        "start": with_error(row["start"], row["start_se"]),
        "responded at start": incomplete(row["start_responded"]),
        "predicted": predicted,
        "fitted": with_error(row["model"], row["se"]),
    } | left_out(row)


def _recovery(problem: FitProblem, found: list[Row]) -> TextTable:
    rows, estimates = [], problem.space.estimates
    for index, (parameter, where) in enumerate(estimates):
        own = found[index :: len(estimates)]
        errors = [parameter.share(r["estimate"]) - parameter.share(r["true"]) for r in own]
        bias, held = estimate(errors), sum(r["low"] <= r["true"] <= r["high"] for r in own)
        rows.append(
            {"path": parameter.path, "where": where}
            | {"bias": f"{bias.mean:.1%}" + (f" ± {bias.se:.1%}" if own[1:] else "")}
            | {"RMS error": f"{math.hypot(*errors) / math.sqrt(len(own)):.1%}"}
            | {"intervals that hold the truth": f"{held} of {len(own)}"}
        )
    caption = (
        f"Each data set has {problem.file.people} simulated people per condition, and a "
        "search of its own. Bias and error are shares of the range."
    )
    return table_of("Recovery of known values", rows, caption)
