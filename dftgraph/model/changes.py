"""A changed value, where it was written, and which of several changes an error is due to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from dftgraph.errors import DftError, Location, ModelError
from dftgraph.files.yaml import Block, locate
from dftgraph.model.specs import plain

T = TypeVar("T")


class Change(NamedTuple):
    """One value that someone stated, such as `tau_decay: 3000` on line 9 of a study file."""

    path: str
    value: Any
    at: Location


def changes_in(values: Mapping[str, Any] | None, origin: str = "set") -> list[Change]:
    """The entries of a mapping. Those from no file are said to be at "`origin` PATH"."""
    return [
        Change(path, plain(value), locate(values, path) or Location(f"{origin} {path}"))
        for path, value in (values or {}).items()
    ]


def as_block(changes: Sequence[Change]) -> Block:
    """The inverse of `changes_in`. Of two changes to one path, only the later is kept."""
    block = Block()
    for path, value, at in changes:
        block.pop(path, None)  # so that the later one also acts later
        block[path], block.places[path] = value, at
    return block


def locating_errors(changes: Sequence[Change], build: Callable[[Sequence[Change]], T]) -> T:
    """Return `build(changes)`, and report an error at the change that caused it.

    A bad value is often noticed far from where it was written: a negative `tau_decay` in a study
    is refused by a trace in the model's file. The cause is found by leaving out one change at a
    time, which costs nothing unless there is an error.
    """

    def problem_with(some: Sequence[Change]) -> str:
        try:
            build(some)
        except DftError as other:
            return str(other)
        return ""

    try:
        return build(changes)
    except DftError as error:
        if not changes or any(change.at == error.at for change in changes):
            raise
        without_each = [
            (change, problem_with([other for other in changes if other is not change]))
            for change in changes
        ]
        causes = [change for change, problem in without_each if not problem]
        if not causes and not problem_with([]):  # several are bad, and this error is about one
            causes = [change for change, problem in without_each if problem != str(error)]
        if causes:
            path, value, at = causes[-1]
            # A model's error names its node or key. An event is known only by its line.
            problem = error.message if isinstance(error, ModelError) else str(error)
            error.message, error.at = f"with {path} = {value!r:.60}, {problem}", at
        raise
