"""Playing trials on a field model. A study, a replay and the viewer all play them through this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dftgraph.errors import InputError
from dftgraph.model import Event, Model
from dftgraph.model.lesions import Lesion, lesioned
from dftgraph.nodes import Array, Field, State, ThresholdTime
from dftgraph.simulation import Simulation
from dftgraph.study.design.paradigm import Following
from dftgraph.study.design.trials import Recorded, Trial
from dftgraph.study.learners.triggers import TrialEvents

NO_TRIAL = Trial((), 0)


class Player:
    """`play` runs a whole trial. To watch one, `begin` it, `advance` until `over`, and `end`.

    The simulation starts with those `lesions` that act throughout, and `model` is without any.
    """

    def __init__(
        self,
        simulation: Simulation,
        follow: Mapping[str, Following],
        lesions: Sequence[Lesion] = (),
        model: Model | None = None,
    ) -> None:
        self.simulation, self.follow, self.lesions = simulation, follow, lesions
        self.model = model or simulation.model  # without the changes of any one trial
        self.changes: Mapping[str, Any] = {}  # those that are in force
        self.acting = [lesion for lesion in lesions if not lesion.during]
        self.set_aside: dict[str, State] = {}  # what traces had learned when they were taken out
        self.remembered: dict[str, dict[str, State]] = {}
        self._open(NO_TRIAL)

    def play(self, trial: Trial) -> Recorded:
        self.begin(trial)
        left = self.length
        while left and not self.events.ended:
            left -= self.advance(left)
        return self.end()

    def begin(self, trial: Trial) -> None:
        simulation = self.simulation
        acting = [lesion for lesion in self.lesions if lesion.acts_in(trial.phases)]
        if (trial.changes, acting) != (self.changes, self.acting):
            self.acting = acting
            self.edit(self.model, trial.changes)
        if trial.reset != "none":
            simulation.reset(learned=trial.reset == "all")
        if trial.reset == "all":
            self.set_aside = {}
        if trial.restore:
            if trial.restore not in self.remembered:
                raise InputError(
                    f"a trial restores the traces of {trial.restore!r}, which has not run"
                )
            self.set_aside |= (states := self.remembered[trial.restore])
            simulation.restore({name: states[name] for name in states if name in simulation})
        for name, values in trial.states.items():
            if name in simulation:
                simulation[name] = values
        self._open(trial)
        # A reaction time counts from the start of each trial, with or without a reset.
        if stale := [name for name in self.timers if not np.isnan(simulation[name])]:
            simulation.restore({name: {} for name in stale})

    def _open(self, trial: Trial) -> None:
        simulation, nodes = self.simulation, self.simulation.model.nodes
        self.trial, self.began = trial, simulation.step
        self.events = TrialEvents(trial, simulation)
        self.parts: dict[str, list[Array]] = {name: [] for name in self.follow if name in nodes}
        self.watched = sorted({*self.parts, *self.events.nodes})
        self.timers = [name for name in self.watched if isinstance(nodes[name], ThresholdTime)]
        self.ms_before = simulation.ms_since_reset if self.timers else 0

    @property
    def length(self) -> int:
        """The most steps that the present trial can take."""
        return self.simulation.steps_in(self.trial.duration_ms, self.began)

    @property
    def done(self) -> int:
        return self.simulation.step - self.began

    @property
    def over(self) -> bool:
        return self.events.ended or self.done >= self.length

    def advance(self, most: int) -> int:
        """Run no further than the first step at which a trigger could be met. Returns the steps."""
        model, steps = self.simulation.model, min(most, self.events.steps_until_next_check(most))
        samples = self.simulation.advance(steps, [n for n in self.watched if n in model.nodes])
        for name in samples.keys() & self.timers:
            whole_steps = np.round(
                (samples[name].astype(float) - self.ms_before) / model.ms_per_step
            )
            samples[name] = whole_steps * model.ms_per_step
        for name in samples.keys() & self.parts.keys():
            self.parts[name].append(self._kept(name, samples[name]))
        self.events.update(samples, steps)
        return steps

    def _kept(self, name: str, course: Array) -> Array:
        if self.follow[name] == "value":
            return course
        node = self.simulation.model.nodes[name]
        return (node.fire(course) if isinstance(node, Field) else course) >= 0.5

    def end(self) -> Recorded:
        simulation, trial = self.simulation, self.trial
        self.events.close()
        for name in trial.remember:
            self.remembered[name] = self.set_aside | simulation.learned()
        return Recorded(
            trial,
            {name: np.concatenate(parts) for name, parts in self.parts.items() if parts},
            {name: np.array(simulation[name]) for name in trial.snapshots if name in simulation},
            self.done if self.events.ended else None,
        )

    @property
    def shown(self) -> list[Event]:
        """The events of the trial as they really came and went, timed from the start of the run."""
        start = self.began * self.model.ms_per_step
        return [replace(event, onset_ms=start + event.onset_ms) for event in self.events.shown]

    def edit(self, model: Model, changes: Mapping[str, Any]) -> None:
        """Go on with this model, and with those of a trial's changes whose nodes it still has.

        A trace that comes back after it was taken out has what it had learned.
        """
        values = model.applicable(changes)
        changed = lesioned(model.set(values) if values else model, self.acting)
        self.set_aside |= self.simulation.learned()
        self.simulation.edit(changed, self.set_aside)
        self.model, self.changes = model, changes
