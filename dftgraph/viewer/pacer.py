"""Keeping a session in step with the wall clock."""

import time
from collections import deque

from dftgraph.viewer.session import Session

TICK = 1 / 30  # seconds between frames
MAX_BACKLOG = 0.5  # seconds that are made up for after a hold-up


class Pacer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.last = time.monotonic()
        self.steps_due = 0.0
        self.steps_per_tick = 1  # that there is time for, going by the last ticks
        self.total = 0
        self.recent_totals = deque([(self.last, self.total)], maxlen=45)

    @property
    def rate(self) -> float:
        """Steps per second of late."""
        (start, first), (end, last) = self.recent_totals[0], self.recent_totals[-1]
        return (last - first) / (end - start) if end > start else 0.0

    def tick(self, waiting: bool) -> None:
        """Take the steps that are due, but no more than leave time for frames and commands."""
        now, speed = time.monotonic(), self.session.speed
        elapsed, self.last = now - self.last, now
        has_goal = self.session.player.goal is not None
        if waiting or not (self.session.playing or has_goal):
            self.steps_due = 0
            self.recent_totals.clear()
        elif speed is None or has_goal:
            self.steps_due = self.steps_per_tick
        else:
            self.steps_due = min(self.steps_due + elapsed * speed, max(MAX_BACKLOG * speed, 2))
        if steps := min(int(self.steps_due), self.steps_per_tick):
            self.session.advance(steps)
            spent = max(time.monotonic() - now, 1e-4)
            self.steps_per_tick = max(1, min(int(steps * TICK / spent), 4 * steps))
            self.steps_due, self.total = self.steps_due - steps, self.total + steps
        self.recent_totals.append((now, self.total))
