"""Collecting rows as DataFrames, and writing those as CSV."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dftgraph.files.tables import cell

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 20_000  # since rows take far more memory as dictionaries


class TableBuilder:
    """A table whose columns are those of all its rows, in the order in which they first appear."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        self.columns = list(columns)  # that it has even without rows
        self.parts: list[pd.DataFrame] = []
        self.rows: list[Mapping[str, Any]] = []

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self.rows += rows
        if len(self.rows) >= ROWS_AT_ONCE:
            self.parts.append(frame_of(self.rows))
            self.rows = []

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        if not self.rows and not self.parts:
            return pd.DataFrame(columns=self.columns)
        last = [frame_of(self.rows)] if self.rows else []
        return pd.concat(self.parts + last, ignore_index=True)


def frame_of(rows: Iterable[Mapping[str, Any]], index: Sequence[int] | None = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(list(rows), index)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a table, with Python's own numbers."""
    rows: list[Any] = table.to_dict("records")
    return rows


def write_csv(table: pd.DataFrame, path: Path) -> None:
    texts = {name: table[name].map(cell) for name in table.select_dtypes(exclude="number")}
    table.assign(**texts).to_csv(
        path,
        header=[cell(name) for name in table],
        index=False,
        float_format="%.10g",
        lineterminator="\n",
    )
