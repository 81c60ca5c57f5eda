"""The regime of a field: what it does when the inputs come on from rest, and then go."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from dftgraph.model import Model
from dftgraph.nodes import Array, Field
from dftgraph.scanning.final_states import CHANGING, SETTLED, FinalState, FinalStates
from dftgraph.scanning.held_model import HeldModel

NO_PEAK, INPUT_DRIVEN, SELF_SUSTAINED = "no peak", "input-driven", "self-sustained"
SELECTIVE, BOTH, SPREADING = "selective", "selective and self-sustained", "spreading"
NEVER_SETTLES, SPONTANEOUS = "never settles", "spontaneous"
REGIMES = (
    *(NO_PEAK, INPUT_DRIVEN, SELECTIVE, SELF_SUSTAINED, BOTH),
    *(SPREADING, NEVER_SETTLES, SPONTANEOUS, CHANGING),
)


class Probe(NamedTuple):
    """What the model does at one value. `counts` and `tops` are for each field."""

    regimes: dict[str, str]  # by followed field
    counts: list[int | None]  # of peaks with the inputs on, if it settles
    tops: list[float]  # the highest activation then
    covered: list[Array]  # for each stimulus, the sites at which it has half its height or more
    steps: int  # of the longest run


def probe(held: HeldModel) -> Probe:
    """The inputs come on one after another, and after each a copy of the run has them all removed.

    Equal inputs that came and went together would raise and drop their peaks in a lockstep that
    any noise or delay would break.
    """
    run, removed = None, []
    for count in range(1, len(held.inputs) + 1):
        run = held.settle(held.inputs[:count], run)
        can_remove = any(state.count != 0 for state in run.states.values())
        removed.append(held.settle([], run) if can_remove else run)
    run = run or held.settle([])
    shown, left = run.states, [each.states for each in removed] or [run.states]
    at_rest = left[0]
    if held.inputs and any(each[name].count for each in left for name in held.followed):
        at_rest = held.from_rest([])
    selecting, looped = selective(held, shown, held.followed), in_loops(held.model)

    def regime(name: str) -> str:
        states = [each[name] for each in (shown, *left)]
        if any(state.has_no_fixed_point for state in states):
            return NEVER_SETTLES
        if any(state.motion == CHANGING for state in states):
            return CHANGING
        if any(spreads(held, name, state) for state in states):
            return SPREADING
        # A peak that forms without any input is no memory of one.
        spontaneous = len(at_rest[name].peaks)
        if name in looped and any(len(each[name].peaks) > spontaneous for each in left):
            return BOTH if name in selecting else SELF_SUSTAINED
        if name in selecting:
            return SELECTIVE
        if len(shown[name].peaks) > spontaneous:
            return INPUT_DRIVEN
        return SPONTANEOUS if spontaneous else NO_PEAK

    fields = [shown[name] for name, node in held.model.nodes.items() if isinstance(node, Field)]
    return Probe(
        {name: regime(name) for name in held.followed},
        [field.count if field.motion == SETTLED else None for field in fields],
        [field.top[1] if field.motion == SETTLED else np.nan for field in fields],
        [_above_half_height(pattern) for patterns in held.shown for pattern in patterns.values()],
        max(each.steps for each in (run, *removed)),
    )


def _above_half_height(pattern: Array) -> Array:
    return np.abs(pattern) >= np.abs(pattern).max() / 2


def spreads(held: HeldModel, name: str, state: FinalState) -> bool:
    """Whether activation fills the field, or peaks have multiplied beyond the inputs."""
    peaks = state.peaks
    surplus = len(peaks) > max(1, len(held.inputs))
    return state.full or (surplus and not all(held.reach(name)[peak].any() for peak in peaks))


def selective(held: HeldModel, shown: FinalStates, nodes: Sequence[str]) -> set[str]:
    """The fields in which a peak keeps out another, which forms if one input is left out.

    Nodes without dimensions have no room for two peaks, so their rivals are each other.
    """
    a_node_is_on = any(each.peaks and not each.activation.ndim for each in shown.values())
    rivals = [n for n in nodes if (shown[n].peaks if held.model.dims(n) else a_node_is_on)]
    if len(held.inputs) < 2 or not rivals:
        return set()
    found = set()
    for left_out in held.inputs:
        without = held.from_rest([each for each in held.inputs if each is not left_out])
        found |= {
            name
            for name in rivals
            if shown[name].motion == without[name].motion == SETTLED
            and without[name].peaks_absent_from(shown[name])
        }
    return found


def in_loops(model: Model) -> set[str]:
    """The nodes whose output comes back to them. No other can sustain itself."""
    live = nx.DiGraph(model.wiring.edges())
    live.remove_nodes_from([name for name, node in model.wiring.nodes("node") if node.silent])
    loops = [group for group in nx.strongly_connected_components(live) if len(group) > 1]
    return {*nx.nodes_with_selfloops(live)}.union(*loops)
