"""What was done in one trial: smoothed looks, looking times, fixations and choices."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from dftgraph_wolves.design import Listed

from dftgraph.extending import Array, Registry, mean, whole_steps

MIN_FIXATION_MS = 240  # a fixation is longer than this


def runs(on: Array) -> list[tuple[int, int]]:
    """The start and end, as for a slice, of each unbroken run of True."""
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def smooth(on: Array, longest_gap: int) -> Array:
    """Fill each short gap that a look follows: one at the very start too, never one at the end."""
    filled = on.copy()
    for start, end in runs(~on):
        if end - start <= longest_gap and end < len(on):
            filled[start:end] = True
    return filled


class Naming(NamedTuple):
    """A word as it was said."""

    word: str
    window: slice  # the steps in which looks count as following it
    referents: Collection[str]


@dataclass(frozen=True)
class Looked:
    """One trial as it was shown, and where the model looked. Times are in seconds."""

    trial: Listed  # with no empty positions
    positions: Sequence[str]  # of its objects
    looks: Array  # for each object and step, after smoothing. False once the trial has ended early.
    window: slice  # the steps that are scored
    ms_per_step: float
    graded: Array | None = None  # each object's summed look output, if choices go by that
    namings: Sequence[Naming] = ()

    def seconds(self, steps: float) -> float:
        return steps * self.ms_per_step / 1000

    @cached_property
    def steps(self) -> Array:
        """For how many steps of the window it looked at each object."""
        counts: Array = self.looks[:, self.window].sum(axis=1)
        return counts

    @property
    def evidence(self) -> Array:
        """What a choice goes by, for each object. One that got no look has none."""
        return self.steps if self.graded is None else np.where(self.steps > 0, self.graded, 0)

    @cached_property
    def is_target(self) -> Array:
        return np.array([name in self.trial.targets for name in self.trial.objects], bool)

    @property
    def any_look(self) -> bool:
        return bool(self.steps.any())

    @property
    def answered(self) -> bool:
        """Whether the trial says anything about a choice."""
        return self.any_look

    def shows(self, role: str) -> bool:
        return any(self.trial.roles.get(name) == role for name in self.trial.objects)

    def on_role(self, role: str) -> int:
        """For how many steps of the window it looked at the objects that have this role."""
        roles = map(self.trial.roles.get, self.trial.objects)
        return sum(int(steps) for steps, own in zip(self.steps, roles, strict=True) if own == role)

    @property
    def on_target(self) -> int:
        return int(self.steps[self.is_target].sum())

    @property
    def on_foils(self) -> int:
        return int(self.steps[~self.is_target].sum())

    @property
    def target_proportion(self) -> float:
        return self.on_target / self.steps.sum() if self.any_look else math.nan

    @cached_property
    def fixations(self) -> list[float]:
        shortest = whole_steps(MIN_FIXATION_MS, self.ms_per_step)
        lengths = [end - start for on in self.looks for start, end in runs(on[self.window])]
        return [self.seconds(length) for length in lengths if length > shortest]

    def majority(self, every: bool = False) -> float:
        """Whether a target, or `every` target, beat all foils together. NaN with no look."""
        wins = self.evidence[self.is_target] > self.evidence[~self.is_target].sum()
        return float(wins.all() if every else wins.any()) if self.any_look else math.nan

    def argmax(self, every: bool = False) -> float:
        """Whether a target got the longest look, or `every` target the longest. NaN with no look.

        A tie earns what breaking it at random would earn on average, but a target that got no
        look earns nothing.
        """
        if not self.any_look:
            return math.nan
        targets, foils = self.evidence[self.is_target], self.evidence[~self.is_target]
        deciding = targets.min() if every else targets.max()
        if deciding == 0 or (foils > deciding).any():
            return 0.0
        tied, rivals = int((targets == deciding).sum()), int((foils == deciding).sum())
        return 1 / math.comb(tied + rivals, tied) if every else tied / (tied + rivals)


@dataclass(frozen=True, kw_only=True)
class Chosen(Looked):
    """A trial that was answered without looking: by a baseline, or by recall.

    Its times are undefined, and its score is what a choice by these chances earns on average.
    """

    chances: Array  # of choosing each object; NaN if there was no answer

    @classmethod
    def of(cls, trial: Listed, chances: Array) -> "Chosen":
        no_looks = np.zeros((len(trial.objects), 0), bool)
        return cls(trial, (), no_looks, slice(0, 0), math.nan, chances=chances)

    @property
    def answered(self) -> bool:
        return not np.isnan(self.chances).any()

    @property
    def target_proportion(self) -> float:
        return self.majority()

    @property
    def fixations(self) -> list[float]:
        return []

    def majority(self, every: bool = False) -> float:
        """The chance that a target is chosen first, or `every` target before any foil."""
        if not self.answered:
            return math.nan
        if every:
            return _chance_of_all_first(self.chances, np.flatnonzero(self.is_target).tolist())
        return float(self.chances[self.is_target].sum())

    def argmax(self, every: bool = False) -> float:
        return self.majority(every)


def _chance_of_all_first(weights: Array, wanted: list[int]) -> float:
    """Objects are drawn by weight and not put back. Those without weight are drawn alike."""
    if not wanted:
        return 1.0
    chances = weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
    return sum(
        float(chances[first])
        * _chance_of_all_first(
            np.delete(weights, first), [each - (each > first) for each in wanted if each != first]
        )
        for first in wanted
    )


class Counted(float):
    """The value of a measure, and for each of its trials whether that had to be left out."""

    left_out: list[bool]

    def __new__(cls, value: float, left_out: Iterable[bool] = ()) -> Self:
        counted = super().__new__(cls, value)
        counted.left_out = [bool(each) for each in left_out]
        return counted


def over_trials(values: Sequence[float]) -> Counted:
    """The mean of a number for each trial. Those with NaN are left out, and counted."""
    return Counted(mean(values), map(math.isnan, values))


MEASURES: Registry[Callable[[list[Looked]], dict[str, float]]] = Registry("measure")
