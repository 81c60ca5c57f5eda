"""What plots, panels and narrators read of the run."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Stimulus
from dftgraph.nodes.dimensions import align
from dftgraph.simulation import Simulation
from dftgraph.study import Named, Trial

COURSE_STEPS = 1000  # that the plot of a time course shows


class TimeCourses:
    """An observer that keeps the latest values of some nodes without dimensions."""

    def __init__(self) -> None:
        self.values: dict[str, Array] = {}

    @property
    def nodes(self) -> Collection[str]:
        return self.values.keys()

    def see(self, samples: Mapping[str, Array], steps: int) -> None:
        for name, latest in samples.items():
            self.values[name] = np.concatenate([self.values[name], latest])[-COURSE_STEPS:]

    def keep_only(self, names: Collection[str], model: Model) -> None:
        """Follow those of these nodes that the model has, if they are single numbers."""
        self.values = {
            name: self.values.get(name, np.full(COURSE_STEPS, np.nan))
            for name in names
            if name in model.wiring and not model.dims(name)
        }

    def clear(self) -> None:
        self.values = {name: np.full(COURSE_STEPS, np.nan) for name in self.values}


class LiveSimulation:
    """The run as a panel or a narrator gets it. Any member that it lacks is the `Simulation`'s.

    Attributes:
        trial: The trial that is playing, if any.
        names: What the study calls its stimuli.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.trial: Trial | None = None
        self.names: Sequence[Named] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `copy` asks for such names before there is a `_simulation`
            raise AttributeError(name)
        return getattr(self._simulation, name)

    def __contains__(self, name: str) -> bool:
        return name in self._simulation

    def __getitem__(self, name: str) -> Array:
        return self._simulation[name]

    @property
    def model(self) -> Model:
        return self._simulation.model

    @property
    def active_events(self) -> list[Event]:
        """Without those that reach nothing, since their stimuli are switched off or at zero."""

        def reaches(event: Event, name: str) -> bool:
            node = self.model.nodes[name]
            assert isinstance(node, Stimulus)
            height = node.amplitude if event.amplitude is None else event.amplitude
            return height != 0 and self.model.graph.out_degree(name) > 0

        return [
            event
            for event in self._simulation.active_events
            if any(reaches(event, name) for name in self.model.listeners.get(event.stimulus, ()))
        ]

    def shown(self, name: str) -> Array:
        """The value that a node's plot shows."""
        return self.sent(name) if self._follows_stimuli(name) else self[name]

    def sent(self, name: str) -> Array:
        """What a node sends. If stimuli alone decide that, it is what the next update will feel,
        since a reset or an edit changes it without a step."""
        simulation = self._simulation
        if not self._follows_stimuli(name):
            return simulation.output(name)
        moment, stimuli = simulation.next_update()

        def next_output(name: str) -> Array:
            if name in stimuli:
                return stimuli[name]
            task = simulation.plan.tasks[name]
            context = task.own_context()
            context.begin(task.stream(simulation.seed, simulation.participant), *moment)
            inputs = {port: next_output(read.node) for port, read in task.ports.items()}
            if task.node.sums_inputs:
                inputs["input"] = np.zeros(context.shape)
                for source, *_ in task.summed:
                    term = next_output(source)
                    inputs["input"] += align(term, self.model.dims(source), context.dims)
            return np.broadcast_to(task.node.step(inputs, task.start(), context), context.shape)

        return next_output(name)

    def _follows_stimuli(self, name: str) -> bool:
        if isinstance(self.model.nodes.get(name), Stimulus):
            return True
        task = self._simulation.plan.tasks[name]
        if not task.derived or not task.reads:
            return False
        return all(read.same_step and self._follows_stimuli(read.node) for read in task.reads)
