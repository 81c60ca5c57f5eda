"""A simulation that is steered while it runs."""

from collections.abc import Collection
from typing import Any

import numpy as np

from dftgraph.errors import Location
from dftgraph.model import Model
from dftgraph.nodes import Array, Stage, State
from dftgraph.simulation import Simulation

HISTORY = 1000  # steps that a time course shows


class LiveSimulation(Simulation):
    """It keeps the recent course of each watched node that has no dimensions."""

    def __init__(self, model: Model, **settings: Any) -> None:
        super().__init__(model, **settings)
        self.courses: dict[str, Array] = {}
        self._learned: dict[str, State] = {}

    def watch_only(self, names: Collection[str]) -> None:
        """As `watch`, and stop working out what was watched before."""
        if self.plan.watched != set(names):
            self._build(self.model, names, self._states())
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

    def edit(self, model: Model) -> None:
        """Go on with another model. A trace that comes back has what it had learned."""
        self._learned |= self._states(Stage.LEARNING)
        back = self._learned.keys() & (model.nodes.keys() - self.model.nodes.keys())
        super().edit(model)
        if back:
            self._restore(self._states() | {name: self._learned[name] for name in back})
        self.courses = {
            name: course
            for name, course in self.courses.items()
            if name in model.wiring and not model.dims(name)
        }

    def reset(self, learned: bool = False) -> None:
        super().reset(learned)
        if learned:
            self._learned = {}

    def withdraw(self, origin: Location) -> None:
        """End the events that came from `origin`, and leave the others to run their course."""
        self._cue([cue for cue in self._cues if cue.event.at != origin])
