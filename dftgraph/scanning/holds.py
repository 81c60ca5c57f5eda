"""The events and timed stimuli that a scan holds on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dftgraph.errors import InputError, Location, unknown
from dftgraph.model import Event, Model
from dftgraph.model.events import checked_event
from dftgraph.nodes import Stimulus
from dftgraph.nodes.dimensions import names_of

TIMES = {"onset_ms", "duration_ms"}

Hold = str | Mapping[str, Any] | Event


def stimuli(model: Model) -> dict[str, Stimulus]:
    return {name: node for name, node in model.nodes.items() if isinstance(node, Stimulus)}


def always_on(model: Model) -> list[str]:
    return [name for name, node in stimuli(model).items() if node.spans(model.dt) == [(0, np.inf)]]


def nodes_showing(model: Model, hold: str | Event) -> list[str]:
    return [hold] if isinstance(hold, str) else model.listeners.get(hold.stimulus, [])


def resolve(model: Model, hold: Hold) -> str | Event:
    """What a user asks to hold, as a checked event or the name of a stimulus timed by `during`.

    An event lies where it says, or else where its stimulus does, or else where the model's first
    event of that name does.
    """
    if not isinstance(hold, str | Mapping | Event):
        raise InputError(f"hold takes names, mappings or events, not {hold!r:.60}")
    given = hold.to_row() if isinstance(hold, Event) else hold
    row = {"stimulus": given} if isinstance(given, str) else dict(given)
    name, known = str(row.get("stimulus")), stimuli(model)
    at = Location(f"hold {name}")
    if isinstance(hold, Mapping) and (times := TIMES & row.keys()):
        raise InputError(f"a held event is on all the time, so it takes no {min(times)}", at)
    if name not in model.listeners:
        if name not in known:
            raise InputError(unknown("event or stimulus", name, {*model.listeners, *known}), at)
        if not known[name].event:
            if len(row) > 1:
                raise InputError(f"{name!r} has no `event`. Change it with --set instead.", at)
            if name in always_on(model):
                raise InputError(f"{name!r} is always on, so it need not be held", at)
            return name
        name = str(known[name].event)
    placed = {dim for n in model.listeners[name] for dim in known[n].own_position(model.dims(n))}
    first = next((event.position for event in model.events if event.stimulus == name), {})
    usual = {dim: place for dim, place in first.items() if dim not in placed}
    row = usual | row | {"stimulus": name, "onset_ms": 0, "duration_ms": model.ms_per_step}
    event = Event.from_row(row, at)
    _require_position(model, event)
    return checked_event(event, model)


def as_given(hold: str | Event) -> str | dict[str, Any]:
    """Plain data that `resolve` turns into this again."""
    if isinstance(hold, str):
        return hold
    return {key: value for key, value in hold.to_row().items() if key not in TIMES}


def described(hold: str | Event) -> str:
    if isinstance(hold, str):
        return hold
    stated = {**hold.position, "amplitude": hold.amplitude}
    details = ", ".join(f"{key} {value:g}" for key, value in stated.items() if value is not None)
    return f"{hold.stimulus} ({details})" if details else hold.stimulus


def _require_position(model: Model, event: Event) -> None:
    for name in model.listeners[event.stimulus]:
        node, dims = stimuli(model)[name], model.dims(name)
        stated = {*node.own_position(dims), *event.position}
        unplaced = [dim for dim in names_of(node.placed_along(dims)) if dim not in stated]
        # Of a dimension that the model lacks, `checked` can suggest the right spelling.
        if unplaced and event.position.keys() <= model.dimensions.keys():
            example = f"--hold {event.stimulus}:{unplaced[0]}=POSITION"
            raise InputError(f"give its position along {unplaced[0]!r}, as in {example}", event.at)
