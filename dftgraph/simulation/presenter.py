"""Works out when each stimulus of a model is on and what it shows, as timetables for an engine."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dftgraph.engines.timetable import FIXED, NEVER, Condition, Reading, Showing, Timetable
from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Stimulus
from dftgraph.nodes.dimensions import names_of
from dftgraph.simulation.timeline import StepLengths

MOST_KEPT = 8_000_000  # numbers, in the patterns and timetables that are kept for another use
KEPT_WITH_EACH = 200  # counts for what an entry takes apart from its patterns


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

    def as_felt(self, ms: StepLengths) -> Event:
        """The event in whole steps, with its onset in ms since the start of the run."""
        onset, duration = ms.between(0, self.before), ms.between(self.before, self.last)
        return replace(self.event, onset_ms=onset, duration_ms=duration)


class Span(NamedTuple):
    """A time for which one stimulus node is on, among the steps of a run."""

    before: int
    last: int
    stimulus: str
    position: tuple[tuple[str, float], ...] = ()
    amplitude: float | None = None
    rule: int = FIXED
    trigger: int = 0


class Presenter:
    def __init__(self, model: Model) -> None:
        self.model = model
        nodes = sorted(model.nodes.items())
        self.stimuli = {name: node for name, node in nodes if isinstance(node, Stimulus)}
        self.shapes = {name: model.context(name).shape for name in self.stimuli}
        self.sites = {name: math.prod(shape) for name, shape in self.shapes.items()}
        self.unprompted = {name: node for name, node in self.stimuli.items() if not node.event}
        self.follows_clock = any(node.during or node.velocity for node in self.unprompted.values())
        self.patterns: dict[Hashable, Array] = {}
        self.timetables: dict[Hashable, Timetable] = {}
        self.kept = 0

    def spans(self, cues: Iterable[Cue], last_reset: int, time: StepLengths) -> list[Span]:
        """Sorted in full, so that the order of rows does not change the rounding of their sum."""
        spans = [
            Span(time.reach(last_reset, start), time.reach(last_reset, end), name)
            for name, node in self.unprompted.items()
            for start, end in ([(0, math.inf)] if node.during is None else node.during)
        ]
        spans += [span for cue in cues for span in self.spans_of(cue)]
        return sorted(spans, key=lambda span: (*span[:4], span.amplitude or 0))

    def spans_of(self, cue: Cue, rule: int = FIXED, trigger: int = 0) -> list[Span]:
        position, amplitude = tuple(sorted(cue.event.position.items())), cue.event.amplitude
        return [
            Span(cue.before, cue.last, name, position, amplitude, rule, trigger)
            for name in self.model.listeners.get(cue.event.stimulus, ())
        ]

    def is_moving(self, span: Span) -> bool:
        return bool(self.stimuli[span.stimulus].velocity)

    def pattern(self, span: Span, elapsed: float = 0.0) -> Array:
        """What a span shows, so much model time after its onset."""
        key = span.stimulus, span.position, span.amplitude, elapsed
        if key not in self.patterns:
            context = self.model.context(span.stimulus)
            place = {dim: centre for dim, centre in span.position if dim in names_of(context.dims)}
            pattern = self.stimuli[span.stimulus].render(context, span.amplitude, place, elapsed)
            self._make_room(self.sites[span.stimulus])
            self.patterns[key] = np.broadcast_to(pattern, context.shape).astype(float)
        return self.patterns[key]

    def timetable(
        self,
        steps: int,
        shown: Sequence[tuple[Span, Sequence[Array] | Array]],
        conditions: Sequence[Condition],
        readings: Sequence[tuple[str, Reading]],
    ) -> Timetable:
        """Of spans, with their frames, whose steps count from the start of the timetable."""
        places: Mapping[str, int] = {name: place for place, name in enumerate(self.stimuli)}
        showings, patterns, size = [], [np.zeros(0)], 0
        for span, frames in sorted(shown, key=lambda each: each[0].stimulus):
            timing = min(span.before, NEVER), min(span.last, NEVER), span.rule, span.trigger
            showings.append(Showing(places[span.stimulus], *timing, size, len(frames)))
            patterns.append(np.ravel(frames))
            size += patterns[-1].size
        readings = [(name, reading) for name, reading in readings if name in self.model.nodes]
        return Timetable(
            steps, self.shapes, showings, np.concatenate(patterns), conditions, readings
        )

    def keep(self, key: Hashable, timetable: Timetable) -> None:
        self._make_room(timetable.patterns.size)
        self.timetables[key] = timetable

    def forget(self) -> None:
        self.patterns, self.timetables, self.kept = {}, {}, 0

    def _make_room(self, numbers: int) -> None:
        if self.kept > MOST_KEPT:
            self.forget()
        self.kept += numbers + KEPT_WITH_EACH
