"""A kind of trial as a study file states it, and the `Trial` that it stands for."""

from collections.abc import Mapping
from typing import Any

from dftgraph.errors import InputError, Location, unknown
from dftgraph.files.yaml import Block, locate, validate
from dftgraph.measures.rings import ring_of
from dftgraph.model import Event, Model, read_events
from dftgraph.model.events import checked_event
from dftgraph.nodes import Invalid, Positive
from dftgraph.nodes.dimensions import require_stated_grid
from dftgraph.nodes.values import Numbers, Spec
from dftgraph.study.design.paradigm import Context
from dftgraph.study.design.trials import Reaction, Trial, Trigger


class TrialKind(Spec):
    duration_ms: Positive
    """With `until`, the most that it may last."""
    events: str | list[Any] = []  # noqa: RUF012
    """A table beside the study file, or its rows. Onsets count from the start of the trial."""
    until: Trigger | None = None
    """End the trial early, once this is met."""
    reset: bool = False
    """Return the fields to rest before the trial. Traces and weights stay."""
    restore: str = ""
    """Put traces and weights back to how this phase or kind of trial last left them."""
    state: dict[str, Numbers] = {}  # noqa: RUF012
    """Values to give to fields or traces before the trial."""
    set: dict[str, Any] = {}  # noqa: RUF012
    """Changes to the model that last for this trial."""
    # These two say how often it runs, and are checked with the order.
    repeat: Any = 1
    factors: Any = None


def make_trial(name: str, written: Any, context: Context, at: Location | None) -> Trial:
    """`written` has the values of its factors filled in."""
    kind, model = validate(TrialKind, written, f"trial {name!r}", at), context.model
    events, reactions = [], []
    if isinstance(kind.events, str):
        events = read_events(context.file(kind.events), model)
    rows = [] if isinstance(kind.events, str) else written.get("events", [])
    for row in rows:
        if isinstance(row, Mapping) and row.keys() & {"when", "while"}:
            reactions.append(_reaction(Block(row), model))
        else:
            events.append(checked_event(Event.from_row(row, at), model))
    for node, values in kind.state.items():
        try:
            if isinstance(values, list) and node in model.nodes:
                require_stated_grid(model.dims(node), "state")
        except Invalid as fault:
            raise InputError(f"node {node!r}: {fault}", locate(written, "state", node)) from None
    if kind.until:
        _check(kind.until, model, locate(written, "until"))
        if kind.until.for_ms > kind.duration_ms:
            problem = f"for_ms is longer than the {kind.duration_ms:g} ms that the trial may last"
            raise InputError(problem, locate(written, "until", "for_ms"))
    return Trial(
        tuple(events),
        kind.duration_ms,
        reset="fields" if kind.reset else "none",
        changes=written.get("set", {}),  # as written, so that a bad value is reported at its line
        until=kind.until,
        reactions=tuple(reactions),
        restore=kind.restore,
        states=written.get("state", {}),
    )


def _reaction(row: Block, model: Model) -> Reaction:
    if "when" in row and "while" in row:
        raise InputError("an event follows the model by `when` or by `while`. Keep one.", row.at)
    rule: Any = "when" if "when" in row else "while"
    at = locate(row, rule)
    trigger = validate(Trigger, row.pop(rule), rule, at)
    _check(trigger, model, at)
    return Reaction(checked_event(Event.from_row(row), model), trigger, rule)


def _check(trigger: Trigger, model: Model, at: Location | None) -> None:
    for node in trigger.node:
        if node not in model.nodes:
            raise InputError(unknown("node", node, model.nodes), at)
        if problem := trigger.problem(ring_of(model, node)):
            raise InputError(problem, at)
