"""The step that it takes to tell what the equations do from what only the Euler step does.

A state that stands still is a fixed point of the equations at any step. But too long a step can
oscillate or diverge where they do not, so any such motion is tried again with shorter steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from dftgraph.scanning.final_states import (
    CHANGING,
    DAMPED,
    DIVERGING,
    OSCILLATING,
    SETTLED,
    FinalState,
    FinalStates,
    settle,
)
from dftgraph.simulation import Simulation

# In steps. After a long run a small oscillation is extrapolated, rather than tried yet again.
LONG_RUN, LONGEST_RUN = 50_000, 2_000_000
SMALL_SWING = 1.0  # of activation; a wider oscillation need not be centred on the fixed point
MAX_DIVISOR = 64  # of dt, in a whole scan or for a run that diverges


@dataclass
class StepSize:
    """The step of a whole scan, as a divisor of the model's dt."""

    divisor: int = 1  # with which each run begins
    needed: int = 1  # the largest that it took to get rid of an effect of the step


class SettledRun(NamedTuple):
    """A run that has settled as far as it will. Its simulation is only ever copied."""

    simulation: Simulation
    states: FinalStates
    steps: int


def settle_equations(start: Callable[[int], Simulation], step_size: StepSize) -> SettledRun:
    """`start` gives a new run from the same state each time, with dt divided by its argument."""

    def run(divisor: int) -> SettledRun:
        simulation = start(divisor)
        began = simulation.step
        return SettledRun(simulation, settle(simulation), simulation.step - began)

    divisor = step_size.divisor
    first = fine = run(divisor)
    while any(state.has_no_fixed_point for state in fine.states.values()):
        diverges = any(state.motion == DIVERGING for state in fine.states.values())
        if diverges and divisor >= MAX_DIVISOR:
            break
        divisor *= 8 if diverges else 2
        coarse, fine = fine, run(divisor)
        pairs = {name: (coarse.states[name], fine.states[name]) for name in fine.states}
        if all(_agree(*pair) for pair in pairs.values()):
            break
        is_small = all(state.swing < SMALL_SWING for state in fine.states.values())
        if fine.steps > (LONG_RUN if is_small else LONGEST_RUN):
            fine = fine._replace(states={name: _limit(*pair) for name, pair in pairs.items()})
            break
    if any(_is_euler_artefact(first.states[name], fine.states[name]) for name in fine.states):
        step_size.needed = max(step_size.needed, divisor)
    return fine


def _agree(coarse: FinalState, fine: FinalState) -> bool:
    same_swing = math.isclose(coarse.swing, fine.swing, rel_tol=0.1)
    return coarse.motion == fine.motion != DIVERGING and same_swing


def _is_euler_artefact(coarse: FinalState, fine: FinalState) -> bool:
    if coarse.motion == DIVERGING:
        return fine.motion not in (DIVERGING, CHANGING)
    return coarse.has_no_fixed_point and fine.motion == SETTLED


def _limit(coarse: FinalState, fine: FinalState) -> FinalState:
    """The state for a step of 0. The square of a small oscillation's swing is linear in dt."""
    if fine.motion == OSCILLATING and fine.swing < min(SMALL_SWING, DAMPED * coarse.swing):
        return FinalState.fixed_point(fine.activation, fine.dims)
    return fine
