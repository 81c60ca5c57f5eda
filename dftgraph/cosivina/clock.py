"""cosivina's times as numbers of updates."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from dftgraph.nodes import Array

FOLLOWED_UPDATES = 1_000_000


@dataclass(frozen=True)
class Clock:
    start: float
    dt: float

    @cached_property
    def times(self) -> Array:
        # cosivina adds up deltaT, and the rounding decides whether the end of a period is met.
        return np.cumsum(np.r_[self.start, np.full(FOLLOWED_UPDATES, self.dt)])[1:]

    def updates(self, time: float, inclusive: bool) -> float:
        """How many updates run before `time`, or up to and including it."""
        if time <= self.times[-1]:
            return int(np.searchsorted(self.times, time, "right" if inclusive else "left"))
        steps = np.round((time - self.start) / self.dt, 6)
        return float(np.floor(steps) if inclusive else np.ceil(steps) - 1)

    def spans(self, periods: Array) -> list[tuple[float, float, int]]:
        """Closed periods as `during` spans, each with the first row that covers it."""
        rows = [(self.updates(on, False), self.updates(off, True)) for on, off in periods]
        spans = []
        for before, last in pairwise(sorted({edge for row in rows for edge in row})):
            covering = (i for i, (on, off) in enumerate(rows) if on <= before and last <= off)
            if (row := next(covering, None)) is not None:
                spans.append((before * self.dt, last * self.dt, row))
        return spans

    def sequence(self, starts: Array) -> list[tuple[float, float]]:
        """A span from each start to the next."""
        return list(pairwise([*(self.updates(t, False) * self.dt for t in starts), math.inf]))


def during(spans: list[tuple[float, float, int]]) -> list[float] | list[list[float]]:
    """Spans as a stimulus states them, with those that touch joined."""
    joined: list[list[float]] = []
    for start, end, _ in spans:
        if joined and joined[-1][1] == start:
            joined[-1][1] = end
        else:
            joined.append([start, end])
    return joined[0] if len(joined) == 1 else joined
