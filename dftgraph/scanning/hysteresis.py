"""The sweep of a parameter up and then down, with the state carried from value to value."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dftgraph.scanning.final_states import (
    CHANGING,
    DIVERGING,
    DRIFTING,
    OSCILLATING,
    FinalState,
    FinalStates,
)
from dftgraph.scanning.held_model import HeldModel
from dftgraph.scanning.regimes import in_loops, selective, spreads
from dftgraph.scanning.scan_setup import ScanSetup
from dftgraph.scanning.step_size import SettledRun

FAINT = 0.5  # a peak that is lower than this may not yet have passed its detection instability
JUMP = 1.0  # the least change of the highest activation that may count as one
MOTIONS = {OSCILLATING: "oscillation", DRIFTING: "drift", DIVERGING: "divergence"}
MEMORY, CROSSING = "memory", "threshold crossing"


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """The model as it has settled at one value."""

    value: float
    held: HeldModel
    run: SettledRun

    @property
    def states(self) -> FinalStates:
        return self.run.states


class Instability(NamedTuple):
    node: str
    direction: str
    value: float
    peaks_before: int | None
    peaks_after: int | None
    name: str


class HysteresisSweep:
    """Goes up and down the first parameter, and keeps what it passes."""

    def __init__(self, setup: ScanSetup, count_point: Callable[[], None]) -> None:
        self.setup, self.varied, self.count_point = setup, setup.ranges[0], count_point
        self.instabilities: list[Instability] = []

    def points(self, values: Sequence[float]) -> Iterator[tuple[str, SweepPoint]]:
        """The direction and the state at each value, and on both sides of each instability."""
        here = self._settle_at(None, values[0])
        for direction, goals in (("up", values), ("down", values[::-1])):
            yield direction, here
            last_determined = dict.fromkeys(self.setup.nodes, here)
            for goal in goals:
                while here.value != goal:
                    before, after = self._next_change(here, goal)
                    if before is not here:
                        yield direction, before
                    here = after
                    yield direction, here
                    last_determined |= dict.fromkeys(self._determined(before), before)
                    self.instabilities += self._instabilities(last_determined, after, direction)
                    last_determined |= dict.fromkeys(self._determined(after), after)
                self.count_point()

    def _settle_at(self, start: SweepPoint | None, value: float) -> SweepPoint:
        held = self.setup.at(value)
        return SweepPoint(value, held, held.settle(held.inputs, start.run if start else None))

    def _determined(self, point: SweepPoint) -> list[str]:
        """The followed fields of which it is clear what they come to."""
        return [name for name in self.setup.nodes if point.states[name].motion != CHANGING]

    def _changed(self, one: SweepPoint, other: SweepPoint) -> list[str]:
        return [n for n in self.setup.nodes if _differ(one.states[n], other.states[n])]

    def _next_change(self, near: SweepPoint, goal: float) -> tuple[SweepPoint, SweepPoint]:
        """Two successive points on the way, which are very close if a field changes between them.

        Each try starts from the near side, since a state that has jumped would not come back.
        """
        far = self._settle_at(near, goal)
        while self._changed(near, far):
            if (value := self.varied.between(near.value, far.value)) is None:
                # A long step may have left a branch that this short one follows.
                return near, self._settle_at(near, far.value)
            middle = self._settle_at(near, value)
            near, far = (near, middle) if self._changed(near, middle) else (middle, far)
        return near, far

    def _instabilities(
        self, last_determined: dict[str, SweepPoint], after: SweepPoint, direction: str
    ) -> Iterator[Instability]:
        """The changes since the last point at which each field was not still changing.

        Right at an edge a state is too slow to settle. A wider gap does not show where an edge is.
        """
        changed: dict[SweepPoint, list[str]] = {}
        for node in self._determined(after):
            before = last_determined[node]
            is_close = abs(before.value - after.value) <= self.varied.widest_edge
            if (
                is_close
                and node in self._determined(before)
                and node in self._changed(before, after)
            ):
                changed.setdefault(before, []).append(node)
        for before, nodes in changed.items():
            lasting = self._changed(before, self._settle_at(after, before.value))
            selecting = selective(after.held, after.states, nodes)
            for node in nodes:
                counts = before.states[node].count, after.states[node].count
                if name := _name(node, before, after, node in lasting, node in selecting):
                    value = (before.value + after.value) / 2
                    yield Instability(node, direction, value, *counts, name)


def _differ(one: FinalState, other: FinalState) -> bool:
    if CHANGING in (one.motion, other.motion):
        return one.motion != other.motion
    if one.has_no_fixed_point or other.has_no_fixed_point:
        return one.has_no_fixed_point != other.has_no_fixed_point
    if (one.count, one.full) != (other.count, other.full):
        return True
    tops = one.top[1], other.top[1]
    if abs(tops[0] - tops[1]) > max(JUMP, min(map(abs, tops)) / 2):
        return True
    return not one.full and any(
        a.peaks_absent_from(b) or a.reaches_beyond(b) or _grows_to_peak(a, b)
        for a, b in ((one, other), (other, one))
    )


def _grows_to_peak(faint: FinalState, strong: FinalState) -> bool:
    """Under weak excitation, a few sites cross the threshold before the peak jumps up."""
    grows = strong.active_sites >= 2 * faint.active_sites > 0
    return grows and faint.top[1] < min(FAINT, strong.top[1] - FAINT / 2)


def _name(
    node: str, before: SweepPoint, after: SweepPoint, lasts: bool, selects: bool
) -> str | None:
    """The textbook name of a change, or None if it is only quick, and undone at once.

    `lasts` says that it stays when the parameter steps back, and `selects` that a peak is kept out.
    """
    old, new = before.states[node], after.states[node]
    if old.has_no_fixed_point != new.has_no_fixed_point:
        if new.has_no_fixed_point:
            return f"{MOTIONS[new.motion]} begins"
        return f"{MOTIONS[old.motion]} ends"
    if spreads(after.held, node, new) and new.active_sites > old.active_sites:
        return "spreading"
    if old.full and not new.full:
        return "spreading ends"
    gained = new.peaks_absent_from(old) or _grows_to_peak(old, new)
    lost = old.peaks_absent_from(new) or _grows_to_peak(new, old)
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


def _loses_sustained_peak(node: str, before: SweepPoint, after: SweepPoint) -> bool:
    """Whether a peak that collapses did not need the inputs, even if they are on."""
    if node not in in_loops(before.held.model):
        return False
    if not before.held.inputs:
        return True
    lost = before.states[node].peaks_absent_from(after.states[node])
    return any(map(before.held.settle([], before.run).states[node].is_active_in, lost))
