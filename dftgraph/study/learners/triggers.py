"""The events of one trial, which may come, go and end according to what the model does."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dftgraph.errors import Location
from dftgraph.measures.rings import ring_of
from dftgraph.model import Event, Model
from dftgraph.nodes import Array
from dftgraph.simulation import Simulation
from dftgraph.study.design.trials import Reaction, Trial, Trigger

OWN_EVENTS = Location("trial")
MOST_STEPS_AT_ONCE = 1000  # while a trigger's nodes, which may be whole fields, are recorded


class TriggerState:
    """Counts for how many steps a trigger has held. It never holds for nodes that are lost."""

    def __init__(self, trigger: Trigger, model: Model) -> None:
        self.trigger, self.held = trigger, 0
        self.nodes = [name for name in trigger.node if name in model.nodes]
        self.ring = ring_of(model, self.nodes[0]) if self.nodes else None
        self.needed = max(model.steps_in(trigger.for_ms), 1)

    @property
    def met(self) -> bool:
        return self.held >= self.needed

    @property
    def steps_until_next_check(self) -> int:
        """How many steps can run before it might be met, or stop being met."""
        return min(max(self.needed - self.held, 1), MOST_STEPS_AT_ONCE)

    def update(self, samples: Mapping[str, Array], steps: int) -> None:
        courses = [samples[name].reshape(steps, -1) for name in self.nodes if name in samples]
        highest = np.fmax.reduce(np.hstack([np.full((steps, 1), np.nan), *courses]), axis=1)
        breaks = np.flatnonzero(~self.trigger.hold(highest, self.ring))
        self.held = steps - 1 - int(breaks[-1]) if breaks.size else self.held + steps


class TrialEvents:
    """Presents a trial's events. A reaction to one step is felt from the next."""

    def __init__(self, trial: Trial, simulation: Simulation) -> None:
        self.simulation, self.began = simulation, simulation.step
        self.until = trial.until and TriggerState(trial.until, simulation.model)
        self.waiting = {
            Location("reaction", number): (
                reaction,
                TriggerState(reaction.trigger, simulation.model),
            )
            for number, reaction in enumerate(trial.reactions)
        }
        self.nodes = {name for state in self._triggers() for name in state.nodes}
        self.contingent = bool(trial.until or trial.reactions)
        # The log of events, with onsets from the trial's start. `at` says what can end each.
        self.shown = [replace(e, at=OWN_EVENTS) if self.contingent else e for e in trial.events]
        if self.shown:
            simulation.present(self.shown)

    def _triggers(self) -> list[TriggerState]:
        return [state for _, state in self.waiting.values()] + ([self.until] if self.until else [])

    @property
    def ended(self) -> bool:
        return bool(self.until and self.until.met)

    @property
    def now_ms(self) -> float:
        return (self.simulation.step - self.began) * self.simulation.model.ms_per_step

    def steps_until_next_check(self, default: int) -> int:
        """How many steps can run before anything might have to change."""
        return min((state.steps_until_next_check for state in self._triggers()), default=default)

    def update(self, samples: Mapping[str, Array], steps: int) -> None:
        if self.until:
            self.until.update(samples, steps)
        for key, (reaction, state) in list(self.waiting.items()):
            was_met = state.met
            state.update(samples, steps)
            if state.met and not was_met:
                self._start(key, reaction)
            elif was_met and not state.met:
                self._stop(key)

    def close(self) -> None:
        """Whatever is still on, or yet to come, ends with a trial that follows the model."""
        if self.contingent:
            for key in {event.at for event in self.shown}:
                self._stop(key)

    def _start(self, key: Location, reaction: Reaction) -> None:
        event, now = replace(reaction.event, at=key), self.now_ms
        if reaction.rule == "when":
            del self.waiting[key]
        else:
            onset, end = max(event.onset_ms - now, 0), event.onset_ms + event.duration_ms - now
            event = replace(event, onset_ms=onset, duration_ms=end - onset)
        if self._is_felt(event):
            self.simulation.present(event)
            self.shown.append(replace(event, onset_ms=now + event.onset_ms))

    def _stop(self, key: Location | None) -> None:
        def cut(event: Event) -> Event:
            return replace(event, duration_ms=min(event.duration_ms, self.now_ms - event.onset_ms))

        self.simulation.clear_events(key)
        events = (cut(event) if event.at == key else event for event in self.shown)
        self.shown = list(filter(self._is_felt, events))

    def _is_felt(self, event: Event) -> bool:
        before, last = event.span(self.simulation.model.ms_per_step)
        return last > before
