"""Works out what each stimulus shows, and when that next changes."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Stimulus
from dftgraph.nodes.dimensions import names_of
from dftgraph.simulation.timeline import StepLengths


class Cue(NamedTuple):
    """An event, placed among the steps of a run."""

    before: int  # updates before it is felt
    last: int
    event: Event
    presented: int  # the step from which its onset counts

    @classmethod
    def of(cls, event: Event, presented: int, ms: StepLengths) -> "Cue":
        end = event.onset_ms + event.duration_ms
        return cls(ms.reach(presented, event.onset_ms), ms.reach(presented, end), event, presented)


class Showing(NamedTuple):
    before: int
    last: int
    stimulus: str
    position: tuple[tuple[str, float], ...] = ()
    amplitude: float | None = None


class Presenter:
    def __init__(
        self, model: Model, cues: Iterable[Cue], last_reset: int, time: StepLengths
    ) -> None:
        self.model, self.time = model, time
        self.stimuli = {n: node for n, node in model.nodes.items() if isinstance(node, Stimulus)}
        showings = [
            Showing(time.reach(last_reset, start), time.reach(last_reset, end), name)
            for name, node in self.stimuli.items()
            if not node.event
            for start, end in ([(0, math.inf)] if node.during is None else node.during)
        ] + [
            Showing(before, last, name, tuple(sorted(event.position.items())), event.amplitude)
            for before, last, event, _ in cues
            for name in model.listeners.get(event.stimulus, ())
        ]
        # Sorted in full, so that the order of rows does not change the rounding of their sum.
        self.waiting = deque(sorted(showings, key=lambda s: (*s[:4], s.amplitude or 0)))
        self.active: list[Showing] = []
        self.stale = set(self.stimuli)

    def changes(self, done: int, fed: Mapping[str, Array]) -> tuple[dict[str, Array], float]:
        """The patterns that differ in the update after `done`, and how many updates they hold."""
        while self.waiting and self.waiting[0].before <= done:
            self.active.append(self.waiting.popleft())
            self.stale.add(self.active[-1].stimulus)
        self.stale |= {showing.stimulus for showing in self.active if showing.last <= done}
        self.active = [showing for showing in self.active if showing.last > done]
        shown: dict[str, list[Showing]] = {name: [] for name in self.stale}
        for showing in self.active:
            shown.get(showing.stimulus, []).append(showing)
        patterns = {n: fed[n] if n in fed else self.render(n, shown[n], done) for n in shown}

        self.stale = {s.stimulus for s in self.active if self.stimuli[s.stimulus].velocity}
        edges: list[float] = [showing.last for showing in self.active]
        edges.append(self.waiting[0].before if self.waiting else math.inf)
        return patterns, 1 if self.stale else min(edges) - done

    def render(self, name: str, showings: list[Showing], done: int) -> Array:
        context = self.model.wiring.nodes[name]["context"]
        own, pattern = names_of(context.dims), np.zeros(context.shape)
        for before, _, _, position, amplitude in showings:
            place = {dim: centre for dim, centre in position if dim in own}
            elapsed = self.time.between(before, done)
            pattern += self.stimuli[name].render(context, amplitude, place, elapsed)
        return pattern
