"""Human values from a table, as a spreadsheet saves it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dftgraph.errors import InputError, Location
from dftgraph.files.tables import Row, read_table
from dftgraph.files.yaml import Block, validate
from dftgraph.measures.quantities import Value
from dftgraph.model.events import NOTES
from dftgraph.study.design.trials import rebuild_trials
from dftgraph.study.setup.sections import group_label
from dftgraph.study.setup.study import Study


def read_human(path: str | Path, *further_columns: str) -> list[Row]:
    optional = ["condition", "se", "paper", *further_columns, *NOTES]
    if not (rows := read_table(path, ["measure", "value"], optional)):
        raise InputError("this table has no human values below its header", Location(str(path)))
    return rows


def with_human(study: Study, rows: Sequence[Row]) -> Study:
    """The study with the human values of these rows in place of its own."""
    conditions = study.conditions
    labels = [*conditions, *(group_label(c, g) for c in conditions for g in study.file.groups)]
    measures = {
        measure
        for setup in study.setups.values()
        for measure in setup.paradigm.score(rebuild_trials(setup.script(1, 0))).measures
    }
    written = []
    for row in rows:
        measure, condition = row.name("measure", measures), row.name("condition", labels)
        value, se = row.number("value", percent=True), row.number("se", percent=True)
        if not measure or value is None:
            raise InputError("this row needs a measure and a value", row.at)
        if not condition and conditions[1:]:
            raise InputError(f"this row needs a condition: {', '.join(conditions)}", row.at)
        if se is not None and row.cells["value"].endswith("%") != row.cells["se"].endswith("%"):
            raise InputError("write both value and se with %, or neither", row.at)
        stated = {"measure": measure, "condition": condition or conditions[0], "value": value}
        written.append(Block(stated | {"se": se, "paper": row.name("paper", ())}, row.at))
    data = Block(study.data)
    data["human"] = written  # so that a later check can name the row
    human = tuple(validate(Value, each, "human value") for each in written)
    return replace(study, data=data, file=study.file.model_copy(update={"human": human}))
