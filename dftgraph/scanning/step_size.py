"""Telling what the equations do from what only the Euler step does.

A state that stands still is a fixed point of the equations at any step. But too long a step can
oscillate or diverge where they do not, so any such motion is tried again with shorter steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from dftgraph.scanning.settling import (
    CHANGING,
    DIVERGING,
    DYING,
    OSCILLATING,
    SETTLED,
    Outcome,
    Outcomes,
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


class Run(NamedTuple):
    """A run that has settled as far as it will. Its simulation is only ever copied."""

    simulation: Simulation
    outcomes: Outcomes
    steps: int


def settle_equations(start: Callable[[int], Simulation], step_size: StepSize) -> Run:
    """`start` gives a new run from the same state each time, with dt divided by its argument."""

    def run(divisor: int) -> Run:
        simulation = start(divisor)
        began = simulation.step
        return Run(simulation, settle(simulation), simulation.step - began)

    divisor = step_size.divisor
    first = fine = run(divisor)
    while any(outcome.restless for outcome in fine.outcomes.values()):
        diverges = any(outcome.motion == DIVERGING for outcome in fine.outcomes.values())
        if diverges and divisor >= MAX_DIVISOR:
            break
        divisor *= 8 if diverges else 2
        coarse, fine = fine, run(divisor)
        pairs = {name: (coarse.outcomes[name], fine.outcomes[name]) for name in fine.outcomes}
        if all(_agree(*pair) for pair in pairs.values()):
            break
        is_small = all(outcome.swing < SMALL_SWING for outcome in fine.outcomes.values())
        if fine.steps > (LONG_RUN if is_small else LONGEST_RUN):
            fine = fine._replace(outcomes={name: _limit(*pair) for name, pair in pairs.items()})
            break
    if any(_was_of_the_step(first.outcomes[name], fine.outcomes[name]) for name in fine.outcomes):
        step_size.needed = max(step_size.needed, divisor)
    return fine


def _agree(coarse: Outcome, fine: Outcome) -> bool:
    same_swing = math.isclose(coarse.swing, fine.swing, rel_tol=0.1)
    return coarse.motion == fine.motion != DIVERGING and same_swing


def _was_of_the_step(coarse: Outcome, fine: Outcome) -> bool:
    if coarse.motion == DIVERGING:
        return fine.motion not in (DIVERGING, CHANGING)
    return coarse.restless and fine.motion == SETTLED


def _limit(coarse: Outcome, fine: Outcome) -> Outcome:
    """The outcome for a step of 0. The square of a small oscillation's swing is linear in dt."""
    if fine.motion == OSCILLATING and fine.swing < min(SMALL_SWING, DYING * coarse.swing):
        return Outcome.fixed_point(fine.activation, fine.dims)
    return fine
