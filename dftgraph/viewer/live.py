"""A simulation that is steered while it runs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dftgraph.errors import DivergenceError
from dftgraph.model import Event, Model
from dftgraph.nodes import Array, State, Stimulus
from dftgraph.nodes.dimensions import align
from dftgraph.simulation import Simulation
from dftgraph.simulation.presenter import Presenter
from dftgraph.study import Named, Trial

HISTORY = 1000  # steps that a time course shows


class LiveSimulation(Simulation):
    """The run that the viewer shows, and that a panel draws.

    `trial` is the trial that is playing, if any, and `names` holds what the study calls its
    stimuli. It also keeps the recent course of each watched node that has no dimensions.
    """

    def __init__(self, model: Model, **settings: Any) -> None:
        super().__init__(model, **settings)
        self.courses: dict[str, Array] = {}
        self.scored: set[str] = set()  # the nodes that the player reads, shown or not
        self.trial: Trial | None = None
        self.names: Sequence[Named] = ()
        self.has_diverged = False

    @property
    def active_events(self) -> list[Event]:
        """Without those that reach nothing, since their stimuli are switched off or at zero."""

        def reaches(event: Event, name: str) -> bool:
            node = self.model.nodes[name]
            assert isinstance(node, Stimulus)
            height = node.amplitude if event.amplitude is None else event.amplitude
            return bool(height and self.model.graph.out_degree(name))

        return [
            event
            for event in super().active_events
            if any(reaches(event, name) for name in self.model.listeners.get(event.stimulus, ()))
        ]

    def shown(self, name: str) -> Array:
        """The value that a node's plot shows."""
        return self.sent(name) if self._follows_stimuli(name) else self[name]

    def sent(self, name: str) -> Array:
        """What a node sends. If stimuli alone decide that, it is what the next update will feel,
        since a reset or an edit changes it without a step."""
        if not self._follows_stimuli(name):
            return self.output(name)
        if name in self._presenter.stimuli:
            last_reset = self.step - self._now.clock
            presenter = Presenter(self.model, self._cues, last_reset, self._timeline.time)
            return presenter.changes(self.step, {})[0][name]
        task = self.plan.tasks[name]
        context = task.own_context()
        context.begin(task.stream(self.seed, self.participant), *self._now.after(1))
        inputs = {port: self.sent(read.node) for port, read in task.ports.items()}
        if task.node.sums_inputs:
            inputs["input"] = np.zeros(context.shape)
            for source, *_ in task.summed:
                inputs["input"] += align(self.sent(source), self.model.dims(source), context.dims)
        return np.broadcast_to(task.node.step(inputs, task.start(), context), context.shape)

    def _follows_stimuli(self, name: str) -> bool:
        if name in self._presenter.stimuli:
            return True
        task = self.plan.tasks[name]
        if not task.derived or not task.reads:
            return False
        return all(read.same_step and self._follows_stimuli(read.node) for read in task.reads)

    def watch_only(self, names: Collection[str]) -> None:
        super().watch_only({*names, *filter(self.__contains__, self.scored)})
        self.courses = {
            name: self.courses.get(name, np.full(HISTORY, np.nan))
            for name in names
            if not self.model.dims(name)
        }

    def course(self, name: str) -> Array:
        """It ends on the present value, which a reset or an edit changes without a step."""
        return np.append(self.courses[name][:-1], self.shown(name))

    @contextmanager
    def events_kept_on_failure(self) -> Iterator[None]:
        cues = self._cues
        try:
            yield
        except Exception:
            self._cue(cues)
            raise

    def advance(
        self, steps: int, record: Sequence[str] = (), *_: Any, **__: Any
    ) -> dict[str, Array]:
        self.scored = set(record)
        try:
            samples = super().advance(steps, sorted({*record, *self.courses}))
        except DivergenceError:
            self.has_diverged = True
            raise
        for name, course in self.courses.items():
            self.courses[name] = np.concatenate([course, samples[name]])[-HISTORY:]
        return {name: samples[name] for name in record}

    def edit(self, model: Model, learned: Mapping[str, State] | None = None) -> None:
        same_axis = model.ms_per_step == self.model.ms_per_step
        super().edit(model, learned)
        self.courses = {
            name: course if same_axis else np.full(HISTORY, np.nan)
            for name, course in self.courses.items()
            if name in model.wiring and not model.dims(name)
        }
