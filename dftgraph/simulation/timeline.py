"""How steps turn into time in a run whose step length may be edited on the way."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dftgraph.engines import Moment
from dftgraph.model import Model
from dftgraph.nodes import Array
from dftgraph.nodes.base import whole_steps


class StepLengths(NamedTuple):
    """The length of a run's steps in one unit, which is either model time or ms."""

    # Each pair says: after this many steps, the steps have this length.
    changes: tuple[tuple[int, float], ...]

    def going_on(self, step: int, length: float) -> "StepLengths":
        """Those of a run whose steps have this length after `step`."""
        past = tuple(change for change in self.changes if change[0] < step)
        return StepLengths(past if past and past[-1][1] == length else (*past, (step, length)))

    def between(self, since: int, until: int) -> float:
        """The time that passes from one step count to a later one."""
        if since >= self.changes[-1][0]:
            return max(until - since, 0) * self.changes[-1][1]
        return sum(
            max(min(end, until) - start, 0) * length for start, end, length in self._after(since)
        )

    def at(self, steps: Array) -> Array:
        """The time since the start of the run at each of these step counts."""
        stretches = self._after(0)
        return np.sum([(np.clip(steps, a, b) - a) * length for a, b, length in stretches], axis=0)

    def reach(self, since: int, time: float) -> int:
        """The last update that is complete when `time` has passed since the step count `since`."""
        if since >= self.changes[-1][0]:
            return since + whole_steps(time, self.changes[-1][1])
        for start, end, length in self._after(since):
            if (last := start + whole_steps(time, length)) < end:
                break
            time = max(time - (end - start) * length, 0)
        return last

    def _after(self, since: int) -> list[tuple[int, float, float]]:
        """The first step, last step and step length of each even stretch that follows `since`."""
        stretches = pairwise([*self.changes, (math.inf, 0.0)])
        return [(int(max(a, since)), b, length) for (a, length), (b, _) in stretches if b > since]


class Timeline(NamedTuple):
    """Both clocks of a run. `during` and `velocity` go by model time, and events go by ms."""

    time: StepLengths = StepLengths(())
    ms: StepLengths = StepLengths(())

    def going_on(self, step: int, model: Model) -> "Timeline":
        """The timeline of a run that uses this model after `step`."""
        return Timeline(
            self.time.going_on(step, model.dt), self.ms.going_on(step, model.ms_per_step)
        )

    def moment(self, step: int, clock: int) -> Moment:
        """The present for an engine, which knows only the latest length of a step."""
        time, ms = (s.between(step - clock, step) - clock * s.changes[-1][1] for s in self)
        return Moment(step, clock, time, ms)
