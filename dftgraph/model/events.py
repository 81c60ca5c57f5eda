"""Events: when and where stimuli appear."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from pydantic import ConfigDict

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.tables import spelling
from dftgraph.files.yaml import locate, validate
from dftgraph.nodes import Dimension, Invalid, Node, NonNegative, Number, Positive, Stimulus
from dftgraph.nodes.base import whole_steps
from dftgraph.nodes.dimensions import Dims, names_of, per_dimension
from dftgraph.nodes.frozen_containers import FrozenDict
from dftgraph.nodes.values import Spec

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


class ModelParts(Protocol):
    """The parts of a model that decide which events it can show."""

    @property
    def nodes(self) -> Mapping[str, Node]: ...
    @property
    def dimensions(self) -> Mapping[str, Dimension]: ...
    @property
    def listeners(self) -> Mapping[str, list[str]]: ...
    @property
    def removed_stimuli(self) -> Mapping[str, tuple[str, ...]]: ...
    @property
    def ms_per_step(self) -> float: ...
    def dims(self, name: str) -> Dims: ...


def checked_event(event: Event, model: ModelParts) -> Event:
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
    if unknown_columns := event.position.keys() - model.dimensions.keys():
        raise InputError(
            unknown("column", min(unknown_columns), ["amplitude", *model.dimensions]), event.at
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
    if surplus := event.position.keys() - placing:
        raise InputError(
            f"{name!r} has no position along {min(surplus)!r}: leave it empty", event.at
        )
    return replace(event, stimulus=name)


def _check_position(event: Event, listener: str, model: ModelParts) -> set[str]:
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
