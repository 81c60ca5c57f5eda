"""The table of a looking study's trials, as a spreadsheet saves it."""

import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from dftgraph_wolves.design import Listed

from dftgraph import InputError
from dftgraph.extending import NOTES, Location, TableRow, read_table, spelling, unknown

MAX_PER_TRIAL = 30
MAX_CONDITIONS = 200
OBJECTS, WORDS, TARGETS = (
    [f"{kind}_{number}" for number in range(1, MAX_PER_TRIAL + 1)]
    for kind in ("object", "word", "target")
)
SERIES = OBJECTS, WORDS, ["target", *TARGETS[1:]]


def conditions_in(path: Path, features: Sequence[str]) -> list[str]:
    """The conditions that the table names, each as it is first spelled."""
    names: list[str] = []
    for text in dict.fromkeys(_text(row, "condition") for row in _rows(path, features)):
        if text and not spelling(text, names):
            names.append(text)
        if len(names) > MAX_CONDITIONS:
            problem = f"this table has more than the limit of {MAX_CONDITIONS} conditions"
            raise InputError(problem, Location(str(path)))
    return names


def read_trials(
    path: Path,
    phases: Sequence[str],
    condition: str,
    conditions: Sequence[str],
    features: Sequence[str] = (),
    may_lack: Collection[str] = (),
) -> list[Listed]:
    """The rows for one condition. A row with no condition belongs to all.

    Each of the `phases` needs a row, except those that the table `may_lack`.
    """
    listed, unused = [], {phase: None for phase in phases if phase not in may_lack}
    for row in _rows(path, features):
        phase = _one_of(row, "phase", phases)
        unused.pop(phase, None)
        if row.cells.get("condition") and _one_of(row, "condition", conditions) != condition:
            continue
        objects, words, targets = ([_name(row, c) for c in columns] for columns in SERIES)
        given = _features(row, objects, features)
        roles = _roles(row, objects)
        while objects and not objects[-1]:
            objects.pop()
        words, targets = list(filter(None, words)), list(filter(None, targets))
        block, label = _name(row, "block"), _name(row, "label")
        times = row.number("duration_ms"), row.number("display_ms")
        about = block, label, row.at, *times, given, roles
        listed.append(Listed(phase, objects, words, targets, *about))
    if unused:
        raise InputError(f"no row has the phase {next(iter(unused))!r}", Location(str(path)))
    return listed


def _rows(path: Path, features: Sequence[str]) -> list[TableRow]:
    return _parsed(path, path.read_bytes() if path.is_file() else b"", tuple(features))


@lru_cache(maxsize=8)
def _parsed(path: Path, content: bytes, features: tuple[str, ...]) -> list[TableRow]:
    """Every condition reads the table, so it is parsed again only if its `content` has changed."""
    optional = [
        *("condition", "block", "label", "duration_ms", "display_ms", *NOTES),
        *(f"{column}_{detail}" for column in OBJECTS for detail in (*features, "role")),
        *(column for columns in SERIES for column in columns if column != "object_1"),
    ]
    rows = read_table(path, ["phase", "object_1"], optional)
    for column in ("condition", "block"):
        _refuse_headings(rows, column)
    return rows


def _refuse_headings(rows: list[TableRow], column: str) -> None:
    """Refuse names that each stand above empty cells, as merged cells do once saved as CSV."""
    named = [row for row in rows if row.cells.get(column)]
    below_a_name = [
        below
        for row, below in pairwise(rows)
        if row.cells.get(column)
        and not below.cells[column]
        and _name(row, "phase") == _name(below, "phase")
    ]
    if len(below_a_name) == len(named) and len({row.cells[column] for row in named}) > 1:
        raise InputError(
            f"{column} is empty here, and below every other {column}. It may mean "
            f"{named[0].cells[column]!r}, as in the row above. Write the {column} in every row.",
            below_a_name[0].at,
        )


def _roles(row: TableRow, objects: list[str]) -> dict[str, str]:
    """The values in columns such as `object_1_role`, by object."""
    roles = {}
    for column, name in zip(OBJECTS, objects, strict=True):
        if role := _name(row, f"{column}_role"):
            if not name:
                raise InputError(f"{column} has a role, but no name", row.at)
            roles[name] = role
    return roles


def _features(
    row: TableRow, objects: list[str], features: Sequence[str]
) -> dict[str, dict[str, float]]:
    """The values in columns such as `object_1_color`, by object and dimension."""
    given: dict[str, dict[str, float]] = {}
    for number, name in enumerate(objects, 1):
        for feature in features:
            if (value := row.number(f"object_{number}_{feature}")) is not None:
                if not name:
                    raise InputError(f"object_{number} has a {feature}, but no name", row.at)
                given.setdefault(name, {})[feature] = value
    return given


def _name(row: TableRow, column: str) -> str:
    """The same name whatever its case and spacing, and whether 1 was saved as 1.0."""
    return _text(row, column).casefold()


def _text(row: TableRow, column: str) -> str:
    if not row.cells.get(column):
        return ""
    text = unicodedata.normalize("NFKC", row.name(column))
    if not text.strip("-\N{EN DASH}\N{EM DASH}"):
        problem = f"{column} is {text!r}, which may mean no value. Leave it empty, or rename it."
        raise InputError(problem, row.at)
    return text


def _one_of(row: TableRow, column: str, known: Sequence[str]) -> str:
    text = row.name(column, known)
    if name := spelling(text, known) or spelling(_text(row, column), known):
        return name
    raise InputError(unknown(column, text, known) if text else f"this row has no {column}", row.at)
