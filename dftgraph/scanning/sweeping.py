"""Moving a parameter up and then down, while the model carries its state along."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dftgraph.scanning.holding import Held
from dftgraph.scanning.problem import Problem
from dftgraph.scanning.regimes import in_loops, selective, spreads
from dftgraph.scanning.settling import (
    CHANGING,
    DIVERGING,
    DRIFTING,
    OSCILLATING,
    Outcome,
    Outcomes,
)
from dftgraph.scanning.step_size import Run

FAINT = 0.5  # a peak that is lower than this may not yet have passed its detection instability
JUMP = 1.0  # the least change of the highest activation that may count as one
MOTIONS = {OSCILLATING: "oscillation", DRIFTING: "drift", DIVERGING: "divergence"}
MEMORY, CROSSING = "memory", "threshold crossing"


@dataclass(frozen=True, eq=False)
class Stop:
    """The model as it has settled at one value."""

    value: float
    held: Held
    run: Run

    @property
    def outcomes(self) -> Outcomes:
        return self.run.outcomes


class Instability(NamedTuple):
    node: str
    direction: str
    value: float
    peaks_before: int | None
    peaks_after: int | None
    name: str


class Sweep:
    """Goes up and down the first parameter, and keeps what it passes."""

    def __init__(self, problem: Problem, tick: Callable[[], None]) -> None:
        self.problem, self.varied, self.tick = problem, problem.ranges[0], tick
        self.instabilities: list[Instability] = []

    def stops(self, values: Sequence[float]) -> Iterator[tuple[str, Stop]]:
        """The direction and the state at each value, and on both sides of each instability."""
        here = self._go(None, values[0])
        for direction, goals in (("up", values), ("down", values[::-1])):
            yield direction, here
            known = dict.fromkeys(self.problem.nodes, here)
            for goal in goals:
                while here.value != goal:
                    before, after = self._next_change(here, goal)
                    if before is not here:
                        yield direction, before
                    yield direction, (here := after)
                    known |= dict.fromkeys(self._known(before), before)
                    self.instabilities += self._instabilities(known, after, direction)
                    known |= dict.fromkeys(self._known(after), after)
                self.tick()

    def _go(self, start: Stop | None, value: float) -> Stop:
        held = self.problem.at(value)
        return Stop(value, held, held.settle(held.inputs, start.run if start else None))

    def _known(self, stop: Stop) -> list[str]:
        """The followed fields of which it is clear what they come to."""
        return [name for name in self.problem.nodes if stop.outcomes[name].motion != CHANGING]

    def _changed(self, one: Stop, other: Stop) -> list[str]:
        return [n for n in self.problem.nodes if _differ(one.outcomes[n], other.outcomes[n])]

    def _next_change(self, near: Stop, goal: float) -> tuple[Stop, Stop]:
        """Two successive stops on the way, which are very close if a field changes between them.

        Each try starts from the near side, since a state that has jumped would not come back.
        """
        far = self._go(near, goal)
        while self._changed(near, far):
            if (value := self.varied.between(near.value, far.value)) is None:
                # A long step may have thrown the state off a branch that this short one follows.
                return near, self._go(near, far.value)
            middle = self._go(near, value)
            near, far = (near, middle) if self._changed(near, middle) else (middle, far)
        return near, far

    def _instabilities(
        self, known: dict[str, Stop], after: Stop, direction: str
    ) -> Iterator[Instability]:
        """The changes since the last stop at which each field was not still changing.

        Right at an edge a state is too slow to settle. A wider gap does not show where an edge is.
        """
        changed: dict[Stop, list[str]] = {}
        for node in self._known(after):
            before = known[node]
            is_close = abs(before.value - after.value) <= self.varied.widest_edge
            if is_close and node in self._known(before) and node in self._changed(before, after):
                changed.setdefault(before, []).append(node)
        for before, nodes in changed.items():
            lasting = self._changed(before, self._go(after, before.value))
            selecting = selective(after.held, after.outcomes, nodes)
            for node in nodes:
                counts = before.outcomes[node].count, after.outcomes[node].count
                if name := _name(node, before, after, node in lasting, node in selecting):
                    value = (before.value + after.value) / 2
                    yield Instability(node, direction, value, *counts, name)


def _differ(one: Outcome, other: Outcome) -> bool:
    if CHANGING in (one.motion, other.motion):
        return one.motion != other.motion
    if one.restless or other.restless:
        return one.restless != other.restless
    if (one.count, one.full) != (other.count, other.full):
        return True
    tops = one.top[1], other.top[1]
    if abs(tops[0] - tops[1]) > max(JUMP, min(map(abs, tops)) / 2):
        return True
    return not one.full and any(
        a.peaks_absent_from(b) or a.reaches_beyond(b) or _ignites(a, b)
        for a, b in ((one, other), (other, one))
    )


def _ignites(faint: Outcome, strong: Outcome) -> bool:
    """Under weak excitation, a few sites cross the threshold before the peak jumps up."""
    grows = strong.active_sites >= 2 * faint.active_sites > 0
    return grows and faint.top[1] < min(FAINT, strong.top[1] - FAINT / 2)


def _name(node: str, before: Stop, after: Stop, lasts: bool, selects: bool) -> str | None:
    """The textbook name of a change, or None if it is only quick, and undone at once.

    `lasts` says that it stays when the parameter steps back, and `selects` that a peak is kept out.
    """
    old, new = before.outcomes[node], after.outcomes[node]
    if old.restless != new.restless:
        return f"{MOTIONS[new.motion]} begins" if new.restless else f"{MOTIONS[old.motion]} ends"
    if spreads(after.held, node, new) and new.active_sites > old.active_sites:
        return "spreading"
    if old.full and not new.full:
        return "spreading ends"
    gained = new.peaks_absent_from(old) or _ignites(old, new)
    lost = old.peaks_absent_from(new) or _ignites(new, old)
    if lost and (gained or selects):
        return "selection"
    if gained:
        if not lasts:
            return CROSSING
        return "detection and selection" if selects and not old.peaks else "detection"
    if lost:
        if not lasts:
            return CROSSING
        return MEMORY if _loses_sustained_peak(node, before, after) else "reverse detection"
    if len(new.peaks) != len(old.peaks):
        return "fusion" if len(new.peaks) < len(old.peaks) else "splitting"
    if not lasts:
        return None
    if new.reaches_beyond(old):
        return "shift" if old.reaches_beyond(new) else "widening"
    return "narrowing" if old.reaches_beyond(new) else "jump"


def _loses_sustained_peak(node: str, before: Stop, after: Stop) -> bool:
    """Whether a peak that collapses did not need the inputs, even if they are on."""
    if node not in in_loops(before.held.model):
        return False
    if not before.held.inputs:
        return True
    lost = before.outcomes[node].peaks_absent_from(after.outcomes[node])
    return any(map(before.held.settle([], before.run).outcomes[node].is_active_in, lost))
