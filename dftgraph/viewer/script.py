"""Playing trials one after another. A table of events is a single trial."""

from collections.abc import Sequence
from typing import NamedTuple

from dftgraph.errors import Location
from dftgraph.model import Event
from dftgraph.viewer.live import LiveSimulation

BY_HAND = Location("placed by hand")
HELD_MS = 1e12  # the duration of an event placed by hand


class Trial(NamedTuple):
    label: str
    events: Sequence[Event]
    duration_ms: float
    reset: str = "none"  # before it: "fields", or "all" to clear what was learned too


def single_trial(label: str, events: Sequence[Event]) -> list[Trial]:
    ends = [event.onset_ms + event.duration_ms for event in events if event.duration_ms < HELD_MS]
    # A quarter more, to show what is left once the events are over.
    return [Trial(label, events, 1.25 * max(ends, default=0))] if events else []


class Player:
    """Presents trials, and beside them the events that are held by hand."""

    def __init__(self, simulation: LiveSimulation, trials: Sequence[Trial]) -> None:
        self.simulation, self.trials = simulation, trials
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

    def _enter(self, index: int | None) -> None:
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
