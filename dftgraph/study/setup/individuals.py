"""Individual differences: values that are drawn once for each participant, or read from a table."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.tables import Row, read_table, spelling
from dftgraph.files.yaml import Block, locate, validate
from dftgraph.model.changes import Change, as_block
from dftgraph.model.parameters import substitute
from dftgraph.nodes import NonNegative, Number, Positive
from dftgraph.nodes.values import Spec
from dftgraph.plan import stream_key

MAX_DRAWS = 100
MOMENTS = "mean", "sd"


class Distribution(Spec):
    normal: tuple[Number, NonNegative] | None = None
    """The mean and the standard deviation."""
    lognormal: tuple[Positive, NonNegative] | None = None
    """The mean and the standard deviation of the value itself, not of its logarithm."""
    uniform: tuple[Number, Number] | None = None
    """The lowest and the highest value."""
    table: str | None = None
    """A file with a column `participant`, and one that is named after the path."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("needs one of normal, lognormal, uniform and table")
        if self.uniform and self.uniform[0] > self.uniform[1]:
            raise ValueError("should have uniform: [lowest, highest]")
        return self

    def draw(self, random: np.random.Generator) -> float:
        if self.lognormal:
            mean, sd = self.lognormal
            variance = math.log1p((sd / mean) ** 2)
            return random.lognormal(math.log(mean) - variance / 2, math.sqrt(variance))
        return random.normal(*self.normal) if self.normal else random.uniform(*self.uniform or ())


def moments_of(written: Mapping[str, Any]) -> list[str]:
    """The options `PATH.mean` and `PATH.sd`, which change a normal or log-normal distribution."""
    return [f"{path}.{name}" for path in written if _moments(written[path]) for name in MOMENTS]


def filled_in(written: Mapping[str, Any], options: Mapping[str, Any]) -> Block:
    """The `individuals` of a study file with the values of these options."""
    filled: Block = substitute(written, options)
    for path, distribution in filled.items():
        moments = _moments(distribution)
        for index, name in enumerate(MOMENTS[: len(moments)]):
            if (value := options.get(f"{path}.{name}")) is not None:
                moments[index] = value
    return filled


def _moments(distribution: Any) -> list[Any]:
    """The list [mean, sd] as it is written, or an empty one."""
    stated = distribution if isinstance(distribution, Mapping) else {}
    moments = stated.get("normal", stated.get("lognormal"))
    return moments if isinstance(moments, list) else []


def _condition_column(row: Row) -> str:
    """Other columns are not read, so a misspelt one would give each row to all conditions."""
    if column := spelling("condition", row.cells):
        return column
    if close := get_close_matches("condition", map(str.casefold, row.cells), n=1, cutoff=0.85):
        problem = f"is the column {close[0]!r} meant to be 'condition'? Rename it either way."
        raise InputError(problem, Location(row.at.file))
    return ""


class Individuals:
    """The `individuals` of a study file in one condition, with the options filled in."""

    def __init__(
        self, written: Mapping[str, Any], condition: str, conditions: Sequence[str], folder: Path
    ) -> None:
        self.condition, self.conditions = condition, conditions
        self.places = {path: locate(written, path) or Location(path) for path in written}
        self.distributions = {
            path: validate(Distribution, spec, f"individuals: {path}", self.places[path])
            for path, spec in written.items()
        }
        self.tables = {
            path: self._read(folder / each.table, path)
            for path, each in self.distributions.items()
            if each.table is not None
        }

    def draws(self, participant: int, seed: int, seeded_as: str) -> Iterator[Block]:
        """A participant's values, and then others to try for as long as the model refuses them.

        Each path has a stream of its own, so a participant keeps its rank in a distribution when
        the mean or the spread changes, or when another path is added.
        """
        fixed = [self._from_table(path, participant) for path in self.tables]
        streams = {
            path: np.random.default_rng(stream_key(seed, participant, f"{path} in {seeded_as}"))
            for path in self.distributions
            if path not in self.tables
        }
        for _ in range(MAX_DRAWS if streams else 1):
            drawn = [
                Change(path, self.distributions[path].draw(random), self.places[path])
                for path, random in streams.items()
            ]
            yield as_block([*fixed, *drawn])

    def require(self, participants: Iterable[int]) -> None:
        """Refuse participants for whom a table has no row."""
        for path in self.tables:
            for participant in participants:
                self._from_table(path, participant)

    def _read(self, file: Path, path: str) -> dict[float | None, Row]:
        """The rows by participant. With a column `condition`, only those of this condition."""
        rows: dict[float | None, Row] = {}
        table = read_table(file, ["participant", path], None)
        column = _condition_column(table[0]) if table else ""
        for row in table:
            named = row.name(column, self.conditions)
            if named and named not in self.conditions:
                raise InputError(unknown("condition", named, self.conditions), row.at)
            if named in ("", self.condition):
                number = row.number("participant")
                if number is None or row.number(path) is None:
                    raise InputError(f"this row needs a participant and a {path}", row.at)
                if rows.setdefault(number, row) is not row:
                    raise InputError(f"participant {number:g} has a row already", row.at)
        return rows

    def _from_table(self, path: str, participant: int) -> Change:
        if not (row := self.tables[path].get(participant)):
            raise InputError(
                f"{self.distributions[path].table} has no row for participant {participant} of the "
                f"condition {self.condition!r}. Add one, or run fewer participants with -n.",
                self.places[path],
            )
        value = row.number(path) or 0.0
        return Change(path, int(value) if value.is_integer() else value, row.at)
