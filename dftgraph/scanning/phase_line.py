"""The rate of change of a node without dimensions, as a function of its own activation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from dftgraph.nodes import Array, Field
from dftgraph.scanning.final_states import SETTLED
from dftgraph.scanning.held_model import HeldModel

SAMPLES = 161
MARGIN = 2.0  # of activation, beyond the outermost fixed points that are possible


class PhaseLine(NamedTuple):
    activation: Array
    rate: Array  # of activation, per ms
    fixed_points: list[tuple[float, bool]]  # each with whether it is stable


def phase_of(held: HeldModel, name: str, shown: Sequence[float]) -> PhaseLine | None:
    """All other fields stay as they settle from rest. If the node does not settle, it has none.

    The curve covers every fixed point, and also the activations in `shown`.
    """
    model, node, run = held.model, held.model.nodes[name], held.settle(held.inputs)
    assert isinstance(node, Field)
    simulation, state = run.simulation, run.states[name]
    if state.motion != SETTLED:
        return None
    sources = [read.node for read in simulation.plan.tasks[name].summed]
    simulation.watch(*sources)

    def goal(u: float) -> float:
        """Where the activation would go if the input stayed as it is at u."""
        simulation[name] = u
        return node.h + sum(float(simulation.output(source).sum()) for source in sources)

    def rate(u: float) -> float:
        return (goal(u) - u) / (node.tau * model.ms_per_unit)

    reach = [0, *shown, float(state.activation), goal(-10), goal(10)]
    # The samples are densest near the threshold, where the output bends.
    first, last = np.arcsinh(node.beta * np.array([min(reach) - MARGIN, max(reach) + MARGIN]))
    activation = np.sinh(np.linspace(first, last, SAMPLES)) / node.beta
    rates = np.array([rate(u) for u in activation])
    fixed_points = [
        (brentq(rate, low, high, xtol=1e-6), bool(before > 0))
        for (low, before), (high, after) in pairwise(zip(activation, rates, strict=True))
        if (before > 0) != (after > 0)
    ]
    return PhaseLine(activation, rates, fixed_points)
