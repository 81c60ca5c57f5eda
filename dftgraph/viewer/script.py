"""Playing trials one after another. A table of events is a single trial."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dftgraph.errors import Location
from dftgraph.model import Event, Model
from dftgraph.study.study import applicable
from dftgraph.viewer.live import LiveSimulation

BY_HAND = Location("placed by hand")
HELD_MS = 1e12  # the duration of an event placed by hand


class Trial(NamedTuple):
    label: str
    events: Sequence[Event]
    duration_ms: float
    reset: str = "none"  # before it: "fields", or "all" to clear what was learned too
    changes: Mapping[str, Any] = {}  # to the model, for this trial only


def single_trial(label: str, events: Sequence[Event]) -> list[Trial]:
    ends = [event.onset_ms + event.duration_ms for event in events if event.duration_ms < HELD_MS]
    # A quarter more, to show what is left once the events are over.
    return [Trial(label, events, 1.25 * max(ends, default=0))] if events else []


class Player:
    """Presents trials, and beside them the events that are held by hand."""

    def __init__(self, simulation: LiveSimulation, trials: Sequence[Trial]) -> None:
        self.simulation, self.trials = simulation, trials
        self.model = simulation.model  # without a trial's own changes
        self.changes: Mapping[str, Any] = {}  # those that are in force
        self.repeat = False
        self.held: list[Event] = []
        self.begin(0 if trials else None)

    @property
    def trial(self) -> Trial | None:
        return None if self.index is None else self.trials[self.index]

    @property
    def length(self) -> int:
        """The steps of the present trial."""
        return self.simulation.model.steps_in(self.trial.duration_ms) if self.trial else 0

    def begin(self, index: int | None) -> None:
        """Break off what is playing, and go to this trial."""
        self.simulation.clear_events()
        self.simulation.present(self.held)
        self._enter(index)

    def edit(self, model: Model, changes: Mapping[str, Any]) -> None:
        """Go on with this model, and with a trial's changes to it."""
        values = applicable(changes, model)
        self.simulation.edit(model.set(values) if values else model)
        self.model, self.changes = model, changes

    def _enter(self, index: int | None) -> None:
        changes = {} if index is None else self.trials[index].changes
        if changes != self.changes:
            self.edit(self.model, changes)
        self.index, self.done = index, 0
        if self.trial:
            if self.trial.reset != "none":
                self.simulation.reset(learned=self.trial.reset == "all")
            self.simulation.present(self.trial.events)

    def hold(self, events: list[Event]) -> None:
        """Keep these events on, in place of those held so far."""
        self.simulation.clear_events(BY_HAND)
        self.simulation.present(events)
        self.held = events

    def advance(self, steps: int) -> None:
        while steps:
            if self.index is not None and self.done >= self.length:
                if self.index + 1 < len(self.trials):
                    self._enter(self.index + 1)
                elif self.repeat and self.length:
                    self.simulation.reset()
                    self.begin(0)
            left = self.length - self.done
            count = min(steps, left) if left > 0 else steps
            self.simulation.play(count)
            self.done, steps = self.done + count, steps - count
