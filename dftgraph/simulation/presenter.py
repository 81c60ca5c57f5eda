"""Works out what each stimulus shows, and when that next changes."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from dftgraph.errors import InputError
from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Stimulus
from dftgraph.nodes.dimensions import names_of, shape_of


class Cue(NamedTuple):
    """An event, placed among the steps of a run."""

    before: int  # updates before it is felt
    last: int
    event: Event


class Showing(NamedTuple):
    before: int
    last: float
    stimulus: str
    position: tuple[tuple[str, float], ...] = ()
    amplitude: float | None = None


class Presenter:
    def __init__(self, model: Model, cues: Iterable[Cue], last_reset: int) -> None:
        self.model = model
        self.stimuli = {n: node for n, node in model.nodes.items() if isinstance(node, Stimulus)}
        showings = [
            Showing(last_reset + before, last_reset + last, name)
            for name, node in self.stimuli.items()
            for before, last in node.spans(model.dt)
        ] + [
            Showing(before, last, name, tuple(sorted(event.position.items())), event.amplitude)
            for before, last, event in cues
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
        edges = [showing.last for showing in self.active]
        edges.append(self.waiting[0].before if self.waiting else math.inf)
        return patterns, 1 if self.stale else min(edges) - done

    def render(self, name: str, showings: list[Showing], done: int) -> Array:
        context = self.model.wiring.nodes[name]["context"]
        own, pattern = names_of(context.dims), np.zeros(context.shape)
        for before, _, _, position, amplitude in showings:
            place = {dim: centre for dim, centre in position if dim in own}
            elapsed = (done - before) * context.dt
            pattern += self.stimuli[name].render(context, amplitude, place, elapsed)
        return pattern

    def fitted(self, name: str, pattern: Any) -> Array:
        """A copy of a pattern from Python, with a value for each site of the stimulus."""
        dims = self.model.dims(name)
        if sorted(getattr(pattern, "dims", ())) == sorted(names_of(dims)) and len(dims) > 1:
            pattern = pattern.transpose(*names_of(dims))  # xarray knows its own order
        with suppress(TypeError, ValueError):
            array = np.asarray(pattern, float)
            if array.shape in (shape_of(dims), ()) and np.isfinite(array).all():
                return np.broadcast_to(array, shape_of(dims)).copy()
        raise InputError(f"{name!r} takes one finite number, or an array of shape {shape_of(dims)}")
