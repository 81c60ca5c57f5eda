"""Numbers and tables as text, for the terminal and the report."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str


def table_of(title: str, rows: Iterable[Mapping[str, str]], caption: str = "") -> TextTable:
    """A table with the columns of the first row, apart from those that are empty throughout."""
    rows = list(rows)
    shown = [key for key in next(iter(rows), ()) if any(row.get(key) for row in rows)]
    return TextTable(title, shown, [[row.get(key, "") for key in shown] for row in rows], caption)


def as_text(level: Any) -> str:
    """The level of a factor, or a value that was varied."""
    return f"{level:.6g}" if isinstance(level, float) else str(level)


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


def with_error(mean: float, se: float | None) -> str:
    if se is None or math.isnan(se):
        return number(mean)
    return f"{number(mean)} ± {number(se)}"


def count(value: float) -> str:
    """It is empty for none, so that a column of counts appears only where it matters."""
    return f"{value:.0f}" if value > 0 else ""


def incomplete(share: float) -> str:
    return percent(share) if share < 1 else ""


def left_out(row: Mapping[str, Any]) -> dict[str, str]:
    """The participants and the trials that a number lacks."""
    return {
        "undefined": count(row["undefined"]),
        "failed": count(row.get("failed", 0)),
        "undefined trials": count(row["undefined_trials"]),
        "responded": incomplete(row.get("responded", 1)),
    }


def distance_as_text(rule: str, value: float) -> str:
    """A model's distance from people by one of the rules of `statistics.distance`."""
    if rule == "mean_error" and not math.isnan(value):
        return f"{value:.1%}"
    return number(value)
