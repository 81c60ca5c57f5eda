"""Events from a table, a DataFrame or a list."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from dftgraph.errors import InputError, Location
from dftgraph.files.disk import read_text
from dftgraph.files.tables import read_table
from dftgraph.model.events import COLUMNS, NOTES, Event, checked_event
from dftgraph.model.model import Model


def read_events(path: str | Path, model: Model) -> list[Event]:
    """Read a table of events, and check each against a model.

    Args:
        path: A text table such as CSV, or an `.xlsx` workbook. Its columns are `stimulus`,
            `onset_ms`, `duration_ms`, optionally `amplitude`, and one for each dimension that
            places a stimulus.
        model: The model whose stimuli and dimensions the table names.

    Returns:
        The events, in the order of their rows.

    Raises:
        InputError: If the table cannot be read or an event does not suit the model. The message
            names the line.
    """
    _refuse_bids(Path(path))
    events = []
    notes = [column for column in NOTES if column not in model.dimensions]
    stimuli = {*model.listeners, *model.removed_stimuli}
    for row in read_table(path, COLUMNS, ["amplitude", *model.dimensions, *notes]):
        numbers = [column for column in row.cells if column not in ("stimulus", *notes)]
        cells: dict[str, Any] = {"stimulus": row.name("stimulus", stimuli) or None}
        cells |= {column: row.number(column) for column in numbers}
        filled = {column: value for column, value in cells.items() if value is not None}
        events.append(checked_event(Event.from_row(filled, row.at), model))
    return events


def _refuse_bids(path: Path) -> None:
    if path.suffix.lower() != ".tsv":
        return
    header = set(read_text(path).partition("\n")[0].strip().split("\t"))
    if {"onset", "duration"} <= header and "onset_ms" not in header:
        raise InputError(
            "this is a BIDS events file, whose times are in seconds. Make a table with the columns "
            "stimulus (from trial_type), onset_ms and duration_ms (onset and duration times 1000), "
            "and one for each dimension that places a stimulus.",
            Location(str(path), 1),
        )


def events_from(given: Any, model: Model) -> list[Event]:
    """Checked events from a table's path, a pandas DataFrame, or one or more events or rows."""
    if isinstance(given, str | PathLike):
        return read_events(fspath(given), model)
    if hasattr(given, "iterrows"):  # pandas, which is too slow to import only to ask
        table = given.drop(columns=[c for c in NOTES if c in given and c not in model.dimensions])
        given = [row.dropna().to_dict() for _, row in table.astype(object).iterrows()]
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    return [
        checked_event(each if isinstance(each, Event) else Event.from_row(each), model)
        for each in given
    ]
