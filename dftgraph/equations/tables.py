"""Tables of parameters, with a row for each node."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from dftgraph.equations.document import MINUS, Block, Line, Math, Paragraph, Table
from dftgraph.equations.notation import CUSTOMARY, parameter

MOST_VALUES = 12  # of a list in one cell
Row = Mapping[str, Any]


def parameter_table(
    rows: Sequence[Row], equations: str, meanings: Mapping[str, str], kept: Collection[str] = ()
) -> list[Block]:
    """The table, and below it the values that all rows share and what each column means.

    A column that is empty or 0 throughout is left out, unless the `equations` use its symbol
    with the subscript i.
    Columns that are `kept` stay in the table even if all rows agree.
    """
    keys = tuple(dict.fromkeys(key for row in rows for key in row))

    in_equations = [key for key in meanings if parameter(key, "i", keys) in equations]

    def title(key: str) -> Line:
        symbol = Math(parameter(key, "", keys))
        if key != "i" and (key not in in_equations or symbol.startswith(r"\text")):
            return [key]
        return [f"{key} ", symbol] if key in CUSTOMARY else [symbol]

    used = [key for key in keys if key in in_equations or _says_anything(key, rows)]
    cells = {key: [cell(row.get(key)) for row in rows] for key in used}
    cells = {key: column for key, column in cells.items() if any(column)}
    shared = [k for k, c in cells.items() if len(set(c)) == 1 < len(rows) and k not in kept]
    columns = [key for key in cells if key not in shared]
    body = [[[cells[key][place]] for key in columns] for place in range(len(rows))]
    blocks: list[Block] = [Table([title(key) for key in columns], body)]
    if shared:
        values = [piece for key in shared for piece in ("; ", *title(key), f" = {cells[key][0]}")]
        blocks.append(Paragraph(["In every row: ", *values[1:], "."]))
    if legend := [key for key in cells if meanings.get(key)]:
        texts = [piece for key in legend for piece in (" ", *title(key), f": {meanings[key]}")]
        blocks.append(Paragraph(["Columns.", *texts]))
    return blocks


def _says_anything(key: str, rows: Sequence[Row]) -> bool:
    return any(row.get(key) or row.get(key) is False for row in rows)


def cell(value: Any) -> str:
    """A parameter's value as text."""
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.10g}".replace("-", MINUS).replace("inf", "∞")
        case Mapping():
            return ", ".join(f"{k}: {_nested(v)}" for k, v in value.items() if v is not None)
        case list() | tuple():
            if isinstance(value, list) and (size := _count(value)) > MOST_VALUES:
                return f"{size:,} values, in the model file"
            return ", ".join(map(_nested, value))
    return cell(dict(value)) if hasattr(value, "model_dump") else str(value)


def _nested(value: Any) -> str:
    return cell(value) if value is None or np.isscalar(value) else f"({cell(value)})"


def _count(values: Any) -> int:
    return sum(map(_count, values)) if isinstance(values, list) else 1
