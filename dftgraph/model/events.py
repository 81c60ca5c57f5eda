"""Events: when and where stimuli appear."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from dftgraph.documents import locate, validate
from dftgraph.errors import InputError, Location, unknown
from dftgraph.files import read_text
from dftgraph.nodes import Invalid, NonNegative, Number, Positive, Stimulus
from dftgraph.nodes.base import whole_steps
from dftgraph.nodes.dimensions import names_of, per_dimension
from dftgraph.nodes.frozen import FrozenDict
from dftgraph.nodes.values import Spec
from dftgraph.tables import read_table, spelling

if TYPE_CHECKING:
    from dftgraph.model.model import Model

COLUMNS = ("stimulus", "onset_ms", "duration_ms")
NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
"""The names of the table columns that hold notes for people, which dftgraph does not read."""


class EventRow(Spec):
    """A row of an events table. Further keys are positions, by dimension."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Number]

    stimulus: str
    onset_ms: NonNegative
    duration_ms: Positive
    amplitude: Number | None = None


@dataclass(frozen=True)
class Event:
    """One showing of a stimulus: when it appears, for how long, and where.

    Attributes:
        stimulus: The name of the event. It shows every stimulus node whose `event` is this name.
        onset_ms: When it appears, in ms from the moment at which it is presented to a simulation,
            or from the start of its trial.
        duration_ms: How long it stays, in ms.
        position: Its centre along each dimension, in that dimension's units, as in `{"space": 10}`.
            For a dimension that is left out, the node's own `position` counts.
        amplitude: Its height, in units of activation. By default, that of the node.
        at: Where the event was written, for error messages.
    """

    stimulus: str
    onset_ms: float
    duration_ms: float
    position: Mapping[str, float] = field(default_factory=dict)
    amplitude: float | None = None
    at: Location | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.position, Mapping):
            raise InputError("an event's position names its dimensions, as in {'space': 10}")
        object.__setattr__(self, "position", FrozenDict(self.position))

    @classmethod
    def from_row(cls, row: Any, at: Location | None = None) -> "Event":
        """Make an event from one row of an events table.

        Args:
            row: A mapping with `stimulus`, `onset_ms`, `duration_ms` and optionally `amplitude`.
                Every other key is taken for a dimension, and its value for a position.
            at: Where the row was written, unless the row knows that itself.

        Returns:
            The event, which has not yet been checked against any model.
        """
        at = locate(row) or at
        parsed = validate(EventRow, row, "event", at)
        place = dict(parsed.model_extra or {})
        return cls(
            parsed.stimulus, parsed.onset_ms, parsed.duration_ms, place, parsed.amplitude, at
        )

    def to_row(self) -> dict[str, Any]:
        """Write the event as a row of an events table.

        Returns:
            A mapping that `from_row` accepts.
        """
        height = {} if self.amplitude is None else {"amplitude": self.amplitude}
        return {column: getattr(self, column) for column in COLUMNS} | dict(self.position) | height

    def span(self, ms_per_step: float) -> tuple[int, int]:
        """Find the updates that feel this event.

        Args:
            ms_per_step: The length of a step, in ms.

        Returns:
            The number of updates before it is felt, and the number of the last update that feels
            it. If the two are equal, it falls between two updates.
        """
        end = self.onset_ms + self.duration_ms
        return whole_steps(self.onset_ms, ms_per_step), whole_steps(end, ms_per_step)


def read_events(path: str | Path, model: "Model") -> list[Event]:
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
        events.append(checked(Event.from_row(filled, row.at), model))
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


def events_from(given: Any, model: "Model") -> list[Event]:
    """Checked events from a table's path, a pandas DataFrame, or one or more events or rows."""
    if isinstance(given, str | PathLike):
        return read_events(fspath(given), model)
    if hasattr(given, "iterrows"):  # pandas, which is too slow to import only to ask
        table = given.drop(columns=[c for c in NOTES if c in given and c not in model.dimensions])
        given = [row.dropna().to_dict() for _, row in table.astype(object).iterrows()]
    several = isinstance(given, Iterable) and not isinstance(given, Mapping)
    return [
        checked(each if isinstance(each, Event) else Event.from_row(each), model)
        for each in (given if several else [given])
    ]


def checked(event: Event, model: "Model") -> Event:
    """The event with its stimulus spelt as the model does. Refuses one that would not be felt."""
    event = Event.from_row(event.to_row(), event.at)
    known = {*model.listeners, *model.removed_stimuli}
    name = spelling(event.stimulus, known)
    if name is None:
        problem = unknown("stimulus", event.stimulus, known)
        if isinstance(node := model.nodes.get(event.stimulus), Stimulus):
            remedy = (
                f"Write {node.event!r}." if node.event else f"Give it `event: {event.stimulus}`."
            )
            problem = f"events do not drive {event.stimulus!r} by that name. {remedy}"
        raise InputError(problem, event.at)
    if strange := event.position.keys() - model.dimensions.keys():
        raise InputError(
            unknown("column", min(strange), ["amplitude", *model.dimensions]), event.at
        )
    before, last = event.span(model.ms_per_step)
    if before == last:
        problem = f"no update would feel this event: a step is {model.ms_per_step:g} ms"
        raise InputError(problem, event.at)

    placing = set(model.removed_stimuli.get(name, ()))
    for listener in model.listeners.get(name, ()):
        try:
            placing |= _check_position(event, listener, model)
        except Invalid as fault:
            raise InputError(f"{name!r}: {fault}", event.at) from None
    if stray := event.position.keys() - placing:
        raise InputError(f"{name!r} has no position along {min(stray)!r}: leave it empty", event.at)
    return replace(event, stimulus=name)


def _check_position(event: Event, listener: str, model: "Model") -> set[str]:
    node, dims = model.nodes[listener], tuple(dim.stated for dim in model.dims(listener))
    assert isinstance(node, Stimulus)
    position = node.own_position(dims) | dict(event.position)
    for dim in node.placed_along(dims):
        if dim.name not in position:
            raise Invalid("position", f"give its position along {dim.name!r}")
        # A ring would take any number, and turn a mistaken word 21 of 20 into word 1.
        wide = per_dimension(node.sigma, dims, "sigma")[dims.index(dim)]
        margin = dim.spacing if wide else dim.spacing / 2
        centre = event.position.get(dim.name, dim.start)
        if not dim.start - margin <= centre <= dim.end + margin:
            raise Invalid(
                "position", f"{dim.name} runs from {dim.start:g} to {dim.end:g}, not {centre:g}"
            )
    return set(names_of(node.placed_along(dims)))
