"""Whole trials on an engine that computes only steps, by looking at the triggers after each."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np

from dftgraph.engines.base import Engine, TrialEngine
from dftgraph.engines.stretch import Moment, Played, Stretch, Tape
from dftgraph.engines.timetable import (
    NEVER,
    UNTIL,
    Timetable,
    counted,
    frame_of,
    level_of,
    met_since,
    next_change,
)
from dftgraph.nodes import Array, State
from dftgraph.plan import Plan


class StepByStep(TrialEngine):
    """`make` gives the engine for another seed and participant."""

    def __init__(
        self,
        engine: Engine,
        plan: Plan,
        seed: int,
        participant: int,
        make: Callable[[int, int], Engine],
    ) -> None:
        self.engine, self.tasks, self.make = engine, plan.tasks, make
        self.with_state, self.seed, self.participant = plan.with_state, seed, participant
        self.dtype, self.passes = engine.dtype, engine.passes

    def play(self, stretch: Stretch) -> Played:
        now, steps, tape, timetable, first, *_ = stretch
        held, since, switches = list(stretch.held), list(stretch.since), []
        read = [name for name, _ in timetable.readings]
        done, end, shown = first, first + steps, None
        while done < end:
            frames = [frame_of(s, met_since(s, since), done) for s in timetable.showings]
            if frames != shown:
                if done > first and self.diverged():
                    break
                for name, pattern in timetable.outputs(since, done).items():
                    self.engine.show(name, pattern)
                shown = frames
            changes = [next_change(s, met_since(s, since), done) for s in timetable.showings]
            count = 1 if timetable.conditions else min([end, *changes]) - done
            samples = self._advance(now.after(done - first), count, tape, read)
            done += count

            is_over = False
            for number, condition in enumerate(timetable.conditions):
                held[number] = counted(condition, _level(timetable, number, samples), held[number])
                is_met = held[number] >= condition.steps
                if is_met != (since[number] != NEVER):
                    since[number] = done if is_met else NEVER
                    switches.append((number, done))
                is_over |= is_met and condition.rule == UNTIL
            if is_over:
                break
        return Played(done - first, now.after(done - first), held, switches, bool(self.diverged()))

    def _advance(self, now: Moment, steps: int, tape: Tape, read: list[str]) -> dict[str, Array]:
        """The nodes in `read` are wanted after the step, if there is only one."""
        due = range(tape.every - tape.done % tape.every, steps + 1, tape.every)
        names = list(dict.fromkeys([*tape.probes.shapes, *read]))
        samples = self.engine.advance(now, steps, names, range(1, 2) if read else due)
        if due:
            for name, course in tape.samples().items():
                course[tape.done // tape.every :][: len(due)] = samples[name]
        tape.done += steps
        return samples

    def value(self, name: str) -> Array:
        return self.state(name)[self.tasks[name].node.recorded]

    def start(self, kept: Mapping[str, State], now: Moment) -> None:
        at_rest = {name: task.start() for name, task in self.with_state.items()}
        self.restore(at_rest | dict(kept), now)

    def change(self, states: Mapping[str, State], now: Moment) -> None:
        present = {name: self.state(name) for name in self.with_state}
        self.restore(present | dict(states), now)

    def another(self) -> Self:
        other = copy(self)
        other.reseed(self.seed, self.participant)
        return other

    def reseed(self, seed: int, participant: int) -> None:
        self.engine = self.make(seed, participant)
        self.seed, self.participant = seed, participant

    def state(self, name: str) -> State:
        return self.engine.state(name)

    def restore(self, states: Mapping[str, State], now: Moment) -> None:
        self.engine.restore(states, now)

    def show(self, stimulus: str, pattern: Array) -> None:
        self.engine.show(stimulus, pattern)

    def advance(
        self, now: Moment, steps: int, record: Sequence[str], due: range
    ) -> dict[str, Array]:
        return self.engine.advance(now, steps, record, due)

    def diverged(self) -> list[str]:
        return self.engine.diverged()


def _level(timetable: Timetable, trigger: int, samples: Mapping[str, Array]) -> float:
    levels = [
        level_of(reading, float(np.fmax.reduce(samples[name], axis=None)))
        for name, reading in timetable.readings
        if reading.trigger == trigger
    ]
    return float(np.fmax.reduce([math.nan, *levels]))
