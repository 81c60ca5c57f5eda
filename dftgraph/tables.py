"""Tables as spreadsheets save them: any usual separator, letter case, title rows, empty rows."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files import read_text

SEPARATORS = ",;\t"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Row:
    """One row, with a stripped cell for every column of the header."""

    cells: dict[str, str]
    at: Location
    decimal_marks: str  # what this table shows to be its decimal mark; empty if it is unclear

    def number(self, column: str) -> float | None:
        """The cell as a number, or None if it is empty or the column is absent."""
        text = self.cells.get(column, "").replace("\N{MINUS SIGN}", "-")
        if not text:
            return None
        if not NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise InputError(f"{column} must be a plain number, not {text!r}", self.at)
        if MAYBE_THOUSANDS.fullmatch(text) and text[-4] not in self.decimal_marks:
            raise InputError(
                f"{column} {text!r} could mean {value:g} or {value * 1000:g}. "
                "Write it without a thousands separator, or with a fourth decimal.",
                self.at,
            )
        return value


def spelling(text: str, names: Iterable[str]) -> str | None:
    """The one name that `text` spells, whatever its case and spacing."""

    def plain(name: str) -> str:
        return re.sub(r"[\s_()-]+", "_", name.casefold()).strip("_")

    names = list(names)
    alike = [text] if text in names else [name for name in names if plain(name) == plain(text)]
    return alike[0] if len(alike) == 1 else None


def read_table(
    path: str | Path, required: Collection[str], optional: Collection[str] = ()
) -> list[Row]:
    """Read the rows below the header, which is the first row that names every required column."""
    if Path(path).suffix.lower() in WORKBOOKS:
        raise InputError("this is a workbook. Save its sheet as CSV (UTF-8).", Location(str(path)))
    text = read_text(path)
    known = [*required, *optional]
    separator, line, names = _find_header(text, required, known, str(path))
    columns = [spelling(name, known) or name for name in names]
    at = Location(str(path), line)
    for index, column in enumerate(columns):
        if column and column not in known:
            raise InputError(unknown("column", column, known), at)
        if column and column in columns[:index]:
            raise InputError(f"the column {column!r} appears twice", at)
    if missing := [column for column in required if column not in columns]:
        raise InputError(f"the header lacks the column {missing[0]!r}", at)

    records = list(_records(text, separator, str(path)))
    for number, cells in records:
        like_data = sum(map(bool, cells)) >= max(len(required), 2) and any(
            map(NUMBER.fullmatch, cells)
        )
        if number < line and like_data:
            problem = f"this row stands above the header on line {line}. Move it below."
            raise InputError(problem, Location(str(path), number))
    body = [(number, cells) for number, cells in records if number > line]
    marks = _decimal_mark((cell for _, cells in body for cell in cells), separator)
    rows = []
    for number, cells in body:
        at = Location(str(path), number)
        if stray := [c for i, c in enumerate(cells) if c and not any(columns[i : i + 1])]:
            raise InputError(f"the value {stray[0]!r} stands under no column heading", at)
        padded = cells + [""] * len(columns)
        rows.append(
            Row({c: cell for c, cell in zip(columns, padded, strict=False) if c}, at, marks)
        )
    return rows


def _records(text: str, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise InputError(
            f"cannot read the table: {error}", Location(file, reader.line_num)
        ) from None


def _find_header(
    text: str, required: Collection[str], known: list[str], file: str
) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the early row that names the most known columns."""
    candidates = [
        (sum(spelling(cell, known) is not None for cell in cells), separator, line, cells)
        for separator in SEPARATORS
        for line, cells in islice(_records(text, separator, file), 50)
    ]
    best = max(candidates, key=lambda candidate: candidate[0], default=None)
    if best is None or best[0] < min(2, max(len(required), 1)):
        raise InputError(
            f"found no header with the columns {', '.join(required)}, "
            "separated by commas, semicolons or tabs",
            Location(file, 1),
        )
    return best[1:]


def _decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The one mark that the cells show, or else the one that goes with the separator."""
    clear = [c for c in cells if NUMBER.fullmatch(c) and not MAYBE_THOUSANDS.fullmatch(c)]
    shown = "".join(mark for mark in ".," if any(mark in cell for cell in clear))
    return "" if shown == ".," else shown or {",": ".", ";": ","}.get(separator, "")
