"""A mean as a figure shows it: beside people's values, with its error and with what it lacks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dftgraph.measures.quantities import Value
from dftgraph.report.text import percent


class Point(NamedTuple):
    """A mean of the model, where it goes in a panel, and what it is compared with."""

    x: Any
    line: str
    mean: float
    se: float
    n: int | None = None
    others: Sequence[tuple[str, Value]] = ()  # people's values and earlier simulations, by name
    chance: float | None = None
    participants: int | None = None  # that were run, with those who have no value
    responded: float = math.nan  # the share of the trials that gave a value

    @classmethod
    def of(cls, x: Any, line: str, row: Mapping[str, Any], **more: Any) -> "Point":
        """The point for a row of a table of means."""
        everyone = row["n"] + row["undefined"] + row["failed"]
        point = cls(x, line, row["model"], row["se"], row["n"], **more)
        return point._replace(participants=everyone, responded=row["responded"])

    @property
    def lacks(self) -> str:
        return lacking(self.n, self.participants, self.responded)

    @property
    def is_of_few(self) -> bool:
        """Whether most participants have no value here."""
        return bool(self.n and self.participants and self.n < self.participants / 2)


def lacking(
    n: int | None, participants: int | None, responded: float, is_least: bool = False
) -> str:
    """How many participants, and what share of the trials, a mean rests on. Empty if on all."""
    parts = []
    if n and participants and n < participants:
        parts.append(f"n≥{n}" if is_least else f"n={n}")
    if 0 < responded < 1:
        parts.append(f"≥{percent(responded)}" if is_least else percent(responded))
    return ", ".join(parts)
