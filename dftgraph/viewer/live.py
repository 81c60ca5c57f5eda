"""A simulation that is steered while it runs."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from dftgraph.model import Model
from dftgraph.nodes import Array, State
from dftgraph.simulation import Simulation

HISTORY = 1000  # steps that a time course shows


class LiveSimulation(Simulation):
    """It keeps the recent course of each watched node that has no dimensions."""

    def __init__(self, model: Model, **settings: Any) -> None:
        super().__init__(model, **settings)
        self.courses: dict[str, Array] = {}
        self.set_aside: dict[str, State] = {}

    def watch_only(self, names: Collection[str]) -> None:
        super().watch_only(names)
        self.courses = {
            name: self.courses.get(name, np.full(HISTORY, np.nan))
            for name in names
            if not self.model.dims(name)
        }

    def play(self, steps: int) -> None:
        unseen = max(steps - HISTORY, 0)
        self.advance(unseen)
        for name, values in self.advance(steps - unseen, list(self.courses)).items():
            self.courses[name] = np.concatenate([self.courses[name], values])[-HISTORY:]

    def edit(self, model: Model, learned: Mapping[str, State] | None = None) -> None:
        """Go on with another model. A trace that comes back has what it had learned."""
        self.set_aside |= self.learned()
        super().edit(model, learned or self.set_aside)
        self.courses = {
            name: course
            for name, course in self.courses.items()
            if name in model.wiring and not model.dims(name)
        }

    def reset(self, learned: bool = False) -> None:
        super().reset(learned)
        if learned:
            self.set_aside = {}
