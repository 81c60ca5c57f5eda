"""A model made ready to run, and a store of such builds for later trials and participants."""

import math
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, TypeVar

import numpy as np

from dftgraph.engines import make_engine
from dftgraph.engines.stretch import Probes
from dftgraph.model import Model
from dftgraph.nodes import Stage, State
from dftgraph.plan import Plan
from dftgraph.simulation.presenter import MOST_KEPT, Presenter

T = TypeVar("T")
MOST_ENTRIES, MOST_SITES = 64, 20_000_000  # of all that `Builds` keeps


class Build:
    """One run at a time can use it, since the engine holds the state."""

    def __init__(self, model: Model, plan: Plan, engine: str, seed: int, participant: int) -> None:
        self.model, self.plan, self.presenter = model, plan, Presenter(model)
        self.engine_name, self.noise_of = engine, (seed, participant)
        self.engine = make_engine(engine, plan, seed, participant)
        self.sites = sum(math.prod(task.context.shape) + 100 for task in plan.tasks.values())
        self.steps_per_call = max(1, self.engine.site_updates_per_call // max(self.sites, 1))
        self.with_state = plan.with_state
        self.readable = plan.watched | self.with_state.keys()
        self.outlasting_reset = [
            name
            for name, task in self.with_state.items()
            if task.stage == Stage.LEARNING or task.node.outlasts_reset
        ]
        self.probes: dict[tuple[str, ...], Probes] = {}
        self.scripts: dict[Hashable, Any] = {}  # of the trials that have been played on it
        self._shapes: dict[str, dict[str, tuple[int, ...]]] = {}

    def another(self) -> "Build":
        """One for a further run, which is quicker than building the model again."""
        other = copy(self)
        other.engine = self.engine.another()
        return other

    def reseed(self, seed: int, participant: int) -> None:
        if (seed, participant) == self.noise_of:
            return
        if (self.engine.seed, self.engine.participant) == self.noise_of:
            self.engine.reseed(seed, participant)
        else:  # A user's engine has derived a seed of its own.
            self.engine = make_engine(self.engine_name, self.plan, seed, participant)
        self.noise_of = seed, participant

    def fits(self, name: str, state: State) -> bool:
        """Whether a node can go on from this state."""
        if name not in self.with_state:
            return False
        shapes = self.shapes_of(name).items()
        return all(part in state and state[part].shape == shape for part, shape in shapes)

    def shapes_of(self, name: str) -> dict[str, tuple[int, ...]]:
        """Of the arrays in a node's state."""
        if name not in self._shapes:
            start = self.with_state[name].start()
            self._shapes[name] = {part: np.shape(array) for part, array in start.items()}
        return self._shapes[name]


class Builds:
    """What has been made from each model, for runs that follow one another."""

    def __init__(self) -> None:
        self.kept: dict[Hashable, tuple[Model, Any]] = {}  # The model keeps its `id` in use.

    def of(self, model: Model, purpose: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave when this very model was last asked for with this purpose."""
        builds = [each for _, each in self.kept.values() if isinstance(each, Build)]
        if sum(each.presenter.kept for each in builds) > 2 * MOST_KEPT:
            for each in builds:
                each.presenter.forget()
        if entry := self.kept.get((id(model), purpose)):
            made: T = entry[1]
            return made
        made = make()
        if len(self.kept) >= MOST_ENTRIES or sum(each.sites for each in builds) > MOST_SITES:
            self.kept.clear()
        self.kept[id(model), purpose] = model, made
        return made


class BuildsBeside(Builds):
    """For a run beside the one that uses `first`. It shares all but the engines' states."""

    def __init__(self, first: Builds) -> None:
        super().__init__()
        self.first = first

    def of(self, model: Model, purpose: Hashable, make: Callable[[], T]) -> T:
        def own() -> Any:
            made = self.first.of(model, purpose, make)
            return made.another() if isinstance(made, Build) else made

        return super().of(model, purpose, own)
