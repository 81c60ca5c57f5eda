"""What a run takes along when it goes on with an edited model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dftgraph.engines import Moment
from dftgraph.errors import InputError
from dftgraph.model import Model
from dftgraph.model.events import checked_event
from dftgraph.nodes import Array, Stage, State
from dftgraph.plan import Task
from dftgraph.simulation.presenter import Cue, Presenter
from dftgraph.simulation.timeline import Timeline


def alike(before: Model, after: Model) -> set[str]:
    """The nodes that have the same name, type and dimensions in both models."""
    old, new = before.wiring.nodes, after.wiring.nodes
    return {
        name
        for name in old.keys() & new.keys()
        if type(old[name]["node"]) is type(new[name]["node"])
        and old[name]["dims"] == new[name]["dims"]
    }


def retimed(cues: Sequence[Cue], model: Model, step: int, before: Timeline) -> list[Cue]:
    """The events among the steps of a run that goes on with an edited model."""
    ms = before.going_on(step, model).ms
    return list(cues) if ms == before.ms else [Cue.of(c.event, c.presented, ms) for c in cues]


def require_felt(
    cues: Sequence[Cue], model: Model, step: int, clock: int, before: Timeline
) -> None:
    """Refuse an edit that would lose an event."""
    for cue in cues:
        if cue.last > step and cue.event.stimulus in model.listeners:
            checked_event(cue.event, model)
    cues, time = retimed(cues, model, step, before), before.going_on(step, model).time
    for span in Presenter(model).spans(cues, step - clock, time):
        if span.before == span.last >= step:
            raise InputError(
                f"with steps of {model.ms_per_step:g} ms from now on, no update would feel "
                f"one of the times that {span.stimulus!r} is on. Choose a smaller dt."
            )


def off_rest(task: Task, state: State) -> bool:
    """Whether a state before update 1 was learned or set. The others take up an edited rest."""
    values = state[task.node.recorded]
    rest = np.asarray(task.start()[task.node.recorded], values.dtype)
    return task.stage == Stage.LEARNING or not np.array_equal(values, rest, equal_nan=True)


def outputs_needed(model: Model) -> set[str]:
    """The nodes whose present output this model needs, even if they have no state.

    These are the nodes that read the previous step, and the sources at their ports.
    """
    late = _late_reads(model)
    return {name for _, name, _ in late} | {source for source, _, port in late if port != "input"}


def resumed(
    states: Mapping[str, State], names: Collection[str], model: Model, now: Moment, old_dt: float
) -> dict[str, State]:
    """The states of these nodes, each as its node type adapts it to the edited model."""
    inputs: dict[str, dict[str, Array]] = {name: {} for name in model.wiring}
    for source, name, port in _late_reads(model):
        if source in names and port != "input":
            inputs[name][port] = states[source]["output"]
    adapted = {}
    for name in states.keys() & names:
        node, context = (model.wiring.nodes[name][key] for key in ("node", "context"))
        context = replace(context, clock=now.clock, _memo={})
        adapted[name] = node.resume(inputs[name], states[name], context, old_dt)
    return adapted


def _late_reads(model: Model) -> list[tuple[str, str, str]]:
    edges = model.wiring.edges(keys=True, data="same_step")
    return [(source, name, port) for source, name, port, same_step in edges if not same_step]
