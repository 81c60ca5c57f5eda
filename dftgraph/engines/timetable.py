"""Some steps of a run as data: when each stimulus is on, and which triggers watch the model.

`frame_of`, `level_of` and `counted` define what that data means. They use only numbers and named
tuples, so the compiled engine runs these very functions as machine code.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dftgraph.nodes import Array

NEVER = 2**61  # a number of steps, small enough for two of them to be added
OFF = -1  # in place of a frame
FIXED, WHEN, WHILE, UNTIL = range(4)  # the rules by which a trigger acts


class Showing(NamedTuple):
    """One time that a stimulus is on. Steps count from the start of the timetable."""

    stimulus: int  # its place in `Timetable.shapes`
    before: int  # updates before it is felt
    last: int
    rule: int  # with WHEN, `before` and `last` count from when the trigger is first met
    trigger: int
    pattern: int  # where its first frame begins in `Timetable.patterns`
    frames: int  # one for each update, or only one if it does not change


class Condition(NamedTuple):
    """A trigger, which is met once its level has stayed between two bounds for some steps."""

    low: float
    high: float
    turn: float  # the length of the ring, if the bounds enclose an arc of one, and otherwise 0
    steps: int
    rule: int


class Reading(NamedTuple):
    """A node that a trigger reads. The highest level of all their sites counts."""

    trigger: int
    origin: float  # of a time, in ms since the last reset
    ms_per_step: float  # 0 unless the node gives a time


def frame_of(showing: Showing, since: int, done: int) -> int:
    """The frame that the update after `done` feels, if the trigger has been met `since` then."""
    before, last = showing.before, showing.last
    if showing.rule == WHEN:
        before, last = since + before, since + last
    elif showing.rule == WHILE:
        before = max(before, since)
    if before <= done < last:
        return min(done - before, showing.frames - 1)
    return OFF


def next_change(showing: Showing, since: int, done: int) -> int:
    """The first count of steps after `done` at which that frame can differ by itself."""
    shift = since if showing.rule == WHEN else 0
    if done < shift + showing.before:
        return shift + showing.before
    if done >= shift + showing.last:
        return NEVER
    return done + 1 if showing.frames > 1 else shift + showing.last


def level_of(reading: Reading, value: float) -> float:
    """A reaction time counts in whole steps from the start of the trial."""
    if reading.ms_per_step:
        return float(np.rint((value - reading.origin) / reading.ms_per_step)) * reading.ms_per_step
    return value


def counted(condition: Condition, level: float, held: int) -> int:
    """For how many steps a trigger has held after one more, at this level. NaN never holds."""
    if held >= condition.steps and condition.rule != WHILE:
        return held  # Once met, it stays so.
    if condition.turn:
        level = condition.low + (level - condition.low) % condition.turn
    return held + 1 if condition.low < level < condition.high else 0


@dataclass(frozen=True, eq=False)
class Timetable:
    """A stimulus's output is the sum of its showings, in their order, and otherwise zero."""

    steps: int  # for which it holds
    shapes: Mapping[str, tuple[int, ...]]  # of every stimulus, in the order of their names
    showings: Sequence[Showing]  # sorted by stimulus
    patterns: Array  # the frames of all showings, end to end
    conditions: Sequence[Condition] = ()
    readings: Sequence[tuple[str, Reading]] = ()  # each with its node, sorted by trigger

    def frames(self, showing: Showing) -> Array:
        """A view of a showing's patterns, whose first axis is the frame."""
        shape = showing.frames, *list(self.shapes.values())[showing.stimulus]
        return self.patterns[showing.pattern :][: math.prod(shape)].reshape(shape)

    def outputs(self, since: Sequence[int], done: int) -> dict[str, Array]:
        """What each stimulus shows in the update after `done`."""
        outputs = [np.zeros(shape) for shape in self.shapes.values()]
        for showing in self.showings:
            if (frame := frame_of(showing, met_since(showing, since), done)) != OFF:
                outputs[showing.stimulus] += self.frames(showing)[frame]
        return dict(zip(self.shapes, outputs, strict=True))


def met_since(showing: Showing, since: Sequence[int]) -> int:
    return 0 if showing.rule == FIXED else since[showing.trigger]
