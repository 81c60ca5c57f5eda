"""Results as tables of text, for the terminal and the report."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from dftgraph.model import Event
from dftgraph.study.design.file import StudyFile, Value
from dftgraph.study.design.paradigm import Row
from dftgraph.study.design.study import Setup
from dftgraph.study.design.trials import Trial, Trigger
from dftgraph.study.reporting.results import Results
from dftgraph.study.running.summaries import values_for

FIT_NAMES = {"rmse": "RMSE", "mean_error": "mean error"}
FIT_RULES = {
    "rmse": "Root mean squared difference from the human values of",
    "mean_error": "|model - human| / human, averaged within and then over the measures",
}
INTERVALS = (
    "Between participants the interval is Welch's. Within them it is paired, by Student's t."
)
COUNTS = (
    "n counts the participants who have a value. Any others are counted as undefined, if they "
    "gave nothing to measure, or as failed. Undefined trials gave no value, and are in no mean."
)


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str


def text_tables(results: Results, brief: bool = False) -> list[TextTable]:
    """If `brief`, groups and sweeps show only the measures that have a human value."""
    file, labels = results.study.file, list(results.samples[0].cell.version.labels)

    def table(title: str, rows: list[Row], cells: Callable[[Row], Row], caption: str) -> TextTable:
        return table_of(
            title, [{k: _level(row[k]) for k in labels} | cells(row) for row in rows], caption
        )

    rule = f"{FIT_RULES[file.fit.rule]}: {', '.join(file.fit.measures)}." if file.fit else ""
    verdicts = [
        table("Fit to the human data", results.fits, partial(_fit, file=file), rule),
        table("Contrasts", results.contrasts, _contrast, INTERVALS),
    ]
    if results.kind == "ablate":
        main = [table("Lesioned minus intact", results.rows, _effect, COUNTS)]
        return [each for each in main + verdicts if each.rows]
    known = [row for row in results.rows if not math.isnan(row["human"])]
    others = [row for row in results.rows if math.isnan(row["human"])]
    if brief and known:
        others = [
            r for r in others if r["condition"] in results.study.cells and results.kind == "study"
        ]
    cells = partial(_beside, file=file, brief=brief)
    tables = [
        table("Model (mean ± standard error) beside people", known, cells, COUNTS),
        *verdicts,
        table("Further measures" if known else "Means ± standard errors", others, cells, COUNTS),
    ]
    return [each for each in tables if each.rows]


def table_of(title: str, rows: list[Row], caption: str) -> TextTable:
    """Without the columns that are empty throughout."""
    shown = [key for key in next(iter(rows), ()) if any(row[key] for row in rows)]
    return TextTable(title, shown, [[row[key] for key in shown] for row in rows], caption)


def _level(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def trials_table(setup: Setup, trials: list[Trial], title: str) -> TextTable:
    """What a participant is shown."""
    rows: list[Row] = []
    for count, trial in enumerate(trials, 1):
        shown = [_event(event) for event in trial.events]
        shown += [
            f"{_event(event)} {rule} {_trigger(when)}" for event, when, rule in trial.reactions
        ]
        rows.append(
            {"trial": str(count)}
            | {key: _level(value) for key, value in trial.labels.items()}
            | {
                "ms": f"{trial.duration_ms:g}",
                "until": _trigger(trial.until) if trial.until else "",
            }
            | {"events": "; ".join(shown)}
        )
    first = dict.fromkeys(
        [key for row in rows for key in row if key not in ("ms", "until", "events")], ""
    )
    own = ", ".join(f"{key} = {_level(value)}" for key, value in setup.own.items())
    return table_of(title + (own and f", with {own}"), [first | row for row in rows], "")


def _event(event: Event) -> str:
    place = "".join(f" {dim}={centre:g}" for dim, centre in event.position.items())
    return f"{event.stimulus}{place} {event.onset_ms:g}-{event.onset_ms + event.duration_ms:g}"


def _trigger(trigger: Trigger) -> str:
    bounds = [
        f"{key} {value:g}"
        for key in ("above", "below")
        if (value := getattr(trigger, key)) is not None
    ]
    held = f" for {trigger.for_ms:g} ms" if trigger.for_ms else ""
    return f"{', '.join(trigger.node)} {' and '.join(bounds)}{held}"


def number(value: float, undefined: str = "undefined") -> str:
    """A number with at least two significant digits."""
    if math.isnan(value):
        return undefined
    if abs(value) >= 1000:
        return f"{value:.0f}"
    if abs(value) >= 10:
        return f"{value:.2f}"
    if abs(value) >= 0.01 or value == 0:
        return f"{value:.3f}"
    return f"{value:#.2g}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def left_out(row: Row) -> Row:
    """The participants and the trials that a number lacks. A cell is empty if there are none."""
    counts = {key: str(row.get(key) or "") for key in ("undefined", "failed")}
    counts["undefined trials"] = str(row["undefined_trials"] or "")
    responded = row.get("responded", math.nan)
    return counts | {"responded": percent(responded) if responded < 1 else ""}


def _mean(row: Row) -> Row:
    error = "" if math.isnan(row["se"]) else f" ± {number(row['se'])}"
    cells = {"model": number(row["model"]) + error, "n": str(row["n"])}
    return {"condition": row["condition"], "measure": row["measure"]} | cells | left_out(row)


def _beside(row: Row, file: StudyFile, brief: bool) -> Row:
    def listed(values: Iterable[Value]) -> str:
        own = values_for(values, row["condition"], row["measure"])
        return " / ".join(f"{v.value:.4g}" + (f" ± {v.se:.2g}" if v.se else "") for v in own)

    columns: dict[str, list[Value]] = {}
    for value in file.human:
        name = "human" if brief or not value.paper else f"human: {value.paper}"
        columns.setdefault(name, []).append(value)
    if file.published:
        columns[file.published.paper] = list(file.published.values)
    return _mean(row) | {name: listed(values) for name, values in columns.items()}


def _interval(row: Row) -> Row:
    bounds = f"{number(row['ci_low'])} to {number(row['ci_high'])}"
    known = not math.isnan(row["ci_low"])
    return {"difference": number(row["difference"]), "95% interval": bounds if known else ""}


def _effect(row: Row) -> Row:
    pairs = str(row["pairs"]) if row["pairs"] < row["n"] else ""
    return _mean(row) | _interval(row) | {"pairs": pairs}


def _contrast(row: Row) -> Row:
    names = {key: row.get(key, "") for key in ("contrast", "measure", "condition")}
    return names | _interval(row) | {"human": number(row["human"], "")} | left_out(row)


def _fit(row: Row, file: StudyFile) -> Row:
    def figure(value: float | None) -> str:
        if value is None or math.isnan(value):
            return "" if value is None else "undefined"
        return f"{value:.1%}" if row["fit"] == "mean_error" else number(value)

    earlier = {file.published.paper: figure(row["published"])} if file.published else {}
    return (
        {"fit": FIT_NAMES[row["fit"]], "model": figure(row["model"])}
        | earlier
        | left_out(row)
        | {"because": row["reason"]}
    )
