"""The rows of a text table, as spreadsheets, R and pandas write them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from dftgraph.errors import InputError, Location

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells


def split_rows(
    text: str, separator: str, file: str, columns: int = 0, missing: str = ""
) -> Iterator[Record]:
    """The rows that are not empty. Given the number of `columns`, it refuses a quote left open.

    A cell that holds the word `missing`, without quotes, is empty.
    """
    if missing:  # The reader drops quotes, but keeps a space within them.
        text = text.replace(f'"{missing}"', f'" {missing}"')
    lines = [*io.StringIO(text, newline=""), "\n"]  # only an open quote reaches into this last line
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    open_quote = 'a quote (") opens here and takes in the rows below. Close it, or delete it.'
    try:
        for cells in reader:
            for index, cell in enumerate(cells):
                to_the_end = reader.line_num == len(lines) and index == len(cells) - 1
                if columns and (to_the_end or _holds_rows(cell, separator, columns)):
                    above = "".join(cells[:index]).count("\n")
                    raise InputError(open_quote, Location(file, line + above))
            if any(stripped := ["" if cell == missing else cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        if columns:
            problem = open_quote if reader.line_num > line else f"cannot read the table: {error}"
            raise InputError(problem, Location(file, line)) from None


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    """Whether a cell runs from one stray quote to the next, unlike a note of several lines."""
    if len(cell.splitlines()) < 2 or cell.count(separator) < columns - 1:
        return False
    return any(NUMBER.fullmatch(part.strip()) for part in re.split(f"[{separator}\r\n]", cell))


def decimal_mark(cells: Iterable[str], default: str = "") -> str:
    """The one mark that the cells show beyond doubt. It is empty if they show both."""
    numbers = (cell.rstrip("% ") for cell in cells)
    clear = [c for c in numbers if NUMBER.fullmatch(c) and not MAYBE_THOUSANDS.fullmatch(c)]
    shown = [mark for mark in ".," if any(mark in cell for cell in clear)]
    if not shown:
        return default
    return shown[0] if len(shown) == 1 else ""


def header_skips_row_names(body: list[Record], columns: int, text: str) -> bool:
    """Whether each row starts with a name that has no heading, as from R's `write.table`.

    The surplus cell could also be the last. It is the first if that is a number in quotes, or a
    number before text.
    """
    rows = [cells for _, cells in body]
    if {len(cells) for cells in rows} != {columns + 1}:
        return False
    in_quotes = set(re.findall(r'^"(\d+)"', text, re.MULTILINE))
    if all(cells[0] in in_quotes for cells in rows):
        return True
    before_text = all(cells[0].isdigit() and not NUMBER.fullmatch(cells[1]) for cells in rows)
    return before_text and any(cells[-1] for cells in rows)


def refuse_shifted_cells(body: list[Record], columns: int, separator: str, file: str) -> None:
    """Refuse a row of the wrong length, if its values may have shifted into other columns."""
    has_points = decimal_mark(cell for _, cells in body for cell in cells) == "."
    split_number = MAYBE_THOUSANDS if has_points else NUMBER
    for line, cells in body:
        problem = f"this row has {len(cells)} cells, and the header {columns}"
        if separator == " " and len(cells) < columns:
            remedy = "Between spaces, write NA for an empty cell."
            raise InputError(f"{problem}. {remedy}", Location(file, line))
        if separator == "," and len(cells) > columns and not any(cells[columns:]):
            for left, right in pairwise(cells):
                if left and right and split_number.fullmatch(f"{left},{right.partition('.')[0]}"):
                    raise InputError(
                        f"{problem}, so '{left},{right}' may be one number. "
                        "Write numbers without commas, or delete the comma at the end of the row.",
                        Location(file, line),
                    )
