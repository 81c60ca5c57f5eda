"""Telling what the equations do from what only the Euler step does.

A state that stands still is a fixed point of the equations at any step. But too long a step can
oscillate or diverge where they do not, so any such motion is tried again with shorter steps.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dftgraph.scanning.settling import DIVERGING, DYING, OSCILLATING, Outcome, Outcomes, settle
from dftgraph.simulation import Simulation

LONG_RUN = 50_000  # steps; a longer run is not repeated with ever shorter ones
MAX_DIVISOR = 64  # of dt, in a whole scan or for a run that diverges


@dataclass
class StepSize:
    """The step of a whole scan, as a divisor of the model's dt."""

    divisor: int = 1  # with which each run begins
    needed: int = 1  # the largest that it took to get rid of a motion of the step


class Run(NamedTuple):
    """A run that has settled as far as it will. Its simulation is only ever copied."""

    simulation: Simulation
    outcomes: Outcomes
    steps: int

    @property
    def restless(self) -> set[str]:
        return {name for name, outcome in self.outcomes.items() if outcome.restless}

    @property
    def diverges(self) -> bool:
        return any(outcome.motion == DIVERGING for outcome in self.outcomes.values())


def settle_equations(
    start: Callable[[int], Simulation], names: Sequence[str], step_size: StepSize
) -> Run:
    """`start` gives a new run from the same state each time, with dt divided by its argument."""

    def run(divisor: int) -> Run:
        simulation = start(divisor)
        began = simulation.step
        return Run(simulation, settle(simulation, names), simulation.step - began)

    divisor = step_size.divisor
    first = fine = run(divisor)
    while fine.restless and not (fine.diverges and divisor >= MAX_DIVISOR):
        divisor *= 8 if fine.diverges else 2
        coarse, fine = fine, run(divisor)
        pairs = {name: (coarse.outcomes[name], fine.outcomes[name]) for name in names}
        if all(_agree(*pair) for pair in pairs.values()):
            break
        if fine.steps > LONG_RUN:
            fine = fine._replace(outcomes={name: _limit(*pair) for name, pair in pairs.items()})
            break
    if first.restless - fine.restless or first.diverges != fine.diverges:
        step_size.needed = max(step_size.needed, divisor)
    return fine


def _agree(coarse: Outcome, fine: Outcome) -> bool:
    same_swing = math.isclose(coarse.swing, fine.swing, rel_tol=0.1)
    return coarse.motion == fine.motion != DIVERGING and same_swing


def _limit(coarse: Outcome, fine: Outcome) -> Outcome:
    """The outcome for a step of 0. The square of a small oscillation's swing is linear in dt."""
    if fine.motion == OSCILLATING and not fine.grows and fine.swing < DYING * coarse.swing:
        return Outcome.fixed_point(fine.activation, fine.dims)
    return fine
