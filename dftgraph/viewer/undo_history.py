"""What the user has undone, so that it can be redone."""

from typing import NamedTuple

from dftgraph.model import Event
from dftgraph.viewer.changes import Changes


class UserChanges(NamedTuple):
    """All that the user has done to a run: changes to the model, and events placed by hand."""

    changes: Changes
    held: tuple[Event, ...]


class Undone(NamedTuple):
    name: str
    before: UserChanges
    after: UserChanges


class UndoHistory:
    """An undo can be redone until something else is changed, as in an editor."""

    def __init__(self) -> None:
        self._undone: list[Undone] = []

    def latest(self, now: UserChanges) -> Undone | None:
        """The undo that led to the present state, if one did."""
        return self._undone[-1] if self._undone and self._undone[-1].after == now else None

    def add(self, undone: Undone) -> None:
        if undone.before != undone.after:
            self._undone = [*self._undone, undone] if self.latest(undone.before) else [undone]

    def drop_latest(self) -> None:
        self._undone.pop()
