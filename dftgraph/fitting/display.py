"""A fit as tables of text, for the terminal and the report."""

import math

from dftgraph.fitting.conducting import Fitted
from dftgraph.fitting.problem import Problem
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.statistics import estimate
from dftgraph.study.reporting.display import TextTable, left_out, number, percent, table_of

UNITS = {"se": "standard errors", "rmse": "RMSE", "mean_error": "mean error"}
WITH_SE = (
    "Errors count in units of the human standard errors, so every study weighs as much as its "
    "precision allows. Measures that are correlated across the simulated participants count once."
)
WITHOUT_SE = (
    "The size of an error without a standard error is estimated from what the fit leaves, for each "
    "row of this table by itself. A row weighs more the more values it has and the closer they can "
    "be fitted, whatever their units."
)


def text_tables(fitted: Fitted) -> list[TextTable]:
    problem, rows = fitted.problem, fitted.rows
    rules = {row["rule"] for row in rows["fit"] if row["role"] == "fitted"}
    weighing = " ".join([WITH_SE] * ("se" in rules) + [WITHOUT_SE] * bool(rules - {"se"}))
    sizes = problem.participants.values()
    size = " to ".join(map(str, sorted({min(sizes), max(sizes)})))
    runs = (
        f"Start and fitted are runs of the same {size} new participants per "
        "condition, before the fit and at the estimates. Predicted is what the search expected."
    )
    held = "These values had no part in the search or in the estimates."
    tables = [_estimates(fitted)]
    for role, title, caption in (("fitted", "Fit", weighing), ("held out", "Held out", held)):
        tables.append(
            table_of(title, [_score(r) for r in rows["fit"] if r["role"] == role], caption)
        )
    for role, title, caption in (
        ("fitted", "Fitted values", f"Means ± standard errors. {runs}"),
        ("held out", "Held-out values", held),
        ("not fitted", "Other values", "These have no se, and the study's rule leaves them out."),
    ):
        own = [_value(row, problem) for row in rows["values"] if row["role"] == role]
        tables.append(table_of(title, own, caption))
    tables.append(_recovery(fitted))
    return [table for table in tables if table.rows]


def _estimates(fitted: Fitted) -> TextTable:
    rows = [
        {"path": parameter.path, "where": where, "estimate": f"{row['estimate']:.4g}"}
        | {"95% interval": f"{row['low']:.4g} to {row['high']:.4g}"}
        | {
            "range": "{:g} to {:g}".format(*parameter.free.range)
            + ", log" * (parameter.free.scale == "log")
        }
        for (parameter, where), row in zip(
            fitted.problem.space.estimates, fitted.rows["estimates"], strict=True
        )
    ]
    caption = (
        "The intervals hold 95% of the posterior when all values in a range are equally likely "
        "beforehand. They include the noise of the simulations, and assume that the model is right."
    )
    return table_of("Estimates", rows, caption)


def _score(row: Row) -> Row:
    def figure(value: float) -> str:
        is_share = row["rule"] == "mean_error" and not math.isnan(value)
        return f"{value:.1%}" if is_share else number(value)

    predicted = figure(row["predicted"]) if row["role"] == "fitted" else ""
    return (
        {"study": row["study"], "measure": row["measure"], "values": str(row["values"])}
        | {"error as": "RMS in " * (row["rule"] == "se") + UNITS[row["rule"]]}
        | {"start": figure(row["start"]), "predicted": predicted, "fitted": figure(row["model"])}
    )


def _value(row: Row, problem: Problem) -> Row:
    def with_error(mean: float, se: float | None) -> str:
        return number(mean) + ("" if se is None or math.isnan(se) else f" ± {number(se)}")

    predicted = with_error(row["predicted"], row["predicted_se"]) if row["role"] == "fitted" else ""
    return {
        "study": row["study"] if len(problem.studies) > 1 else "",
        "condition": "" if row["condition"] == "all" else row["condition"],
        "measure": row["measure"],
        "paper": row["paper"],
        "human": with_error(row["human"], row["human_se"]),
        "start": with_error(row["start"], row["start_se"]),
        "responded at start": percent(row["start_responded"]) if row["start_responded"] < 1 else "",
        "predicted": predicted,
        "fitted": with_error(row["model"], row["se"]),
    } | left_out(row)


def _recovery(fitted: Fitted) -> TextTable:
    rows, estimates = [], fitted.problem.space.estimates
    for index, (parameter, where) in enumerate(estimates if fitted.problem.file.recover else ()):
        own = fitted.rows["recovery"][index :: len(estimates)]
        errors = [parameter.share(r["estimate"]) - parameter.share(r["true"]) for r in own]
        bias, held = estimate(errors), sum(r["low"] <= r["true"] <= r["high"] for r in own)
        rows.append(
            {"path": parameter.path, "where": where}
            | {"bias": f"{bias.mean:.1%}" + (f" ± {bias.se:.1%}" if own[1:] else "")}
            | {"RMS error": f"{math.hypot(*errors) / math.sqrt(len(own)):.1%}"}
            | {"intervals that hold the truth": f"{held} of {len(own)}"}
        )
    caption = (
        f"Each data set has {fitted.problem.file.people} simulated people per condition, and a "
        "search of its own. Bias and error are shares of the range."
    )
    return table_of("Recovery of known values", rows, caption)
