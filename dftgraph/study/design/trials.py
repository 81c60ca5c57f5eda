"""Trials, and how they are run: a design gives one, is told what happened, and gives the next."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dftgraph.errors import InputError
from dftgraph.measures.rings import Ring
from dftgraph.model import Event, Model
from dftgraph.nodes import Array, Names, NonNegative, Number
from dftgraph.nodes.values import Spec

MAX_TRIALS = 100_000

Reset = Literal["none", "fields", "all"]  # `all` clears traces and weights too


class Bounds(Spec):
    """The numbers above one value, below one, or between two.

    Attributes:
        above: The lower bound, which itself lies outside. None means that there is none.
        below: The upper bound, likewise.
    """

    above: Number | None = None
    below: Number | None = None

    @property
    def bounded(self) -> bool:
        """Whether at least one of the two bounds is given."""
        return self.above is not None or self.below is not None

    def hold(self, values: Any, ring: Ring | None = None) -> Any:
        """Test whether values lie within the bounds.

        Args:
            values: A number or an array.
            ring: The ring on which they are positions, if they are. Two bounds then enclose the arc
                from `above` to `below`.

        Returns:
            True or False for each value, and False for NaN.
        """
        low = -math.inf if self.above is None else self.above
        high = math.inf if self.below is None else self.below
        if ring and None not in (self.above, self.below):
            values, high = ring.arc(values, low, high)
        return (low < values) & (values < high)

    def problem(self, ring: Ring | None = None) -> str:
        """Check that the bounds make sense.

        Args:
            ring: The ring on which the values are positions, if they are.

        Returns:
            The reason why they do not, or an empty string.
        """
        if ring or self.above is None or self.below is None or self.above < self.below:
            return ""
        return f"no number lies both above {self.above:g} and below {self.below:g}"


class Trigger(Bounds):
    """Something that the model does, such as a response or a look away.

    It is met once the node's value has stayed within the bounds for long enough. At least one bound
    must be given.

    Attributes:
        node: The name of the node to read, or several names. A field gives its activation. Of
            several nodes, or of a node with dimensions, the highest value counts.
        above: The value must be higher than this.
        below: The value must be lower than this.
        for_ms: For how many ms this must have held without a break. With 0, one step is enough.
    """

    node: Annotated[Names, Field(min_length=1)]
    for_ms: NonNegative = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.bounded:
            raise ValueError("needs `above` or `below`")
        return self


class Reaction(NamedTuple):
    """An event that depends on what the model does, such as feedback.

    Attributes:
        event: What is shown.
        trigger: What the model must do.
        rule: With `"when"`, the event's onset counts from the moment at which the trigger is first
            met. With `"while"`, the event has its usual onset and duration, but within them it is
            on only while the trigger is met.
    """

    event: Event
    trigger: Trigger
    rule: Literal["when", "while"] = "when"


@dataclass(frozen=True)
class Trial:
    """One trial, as a paradigm gives it to a participant.

    Attributes:
        events: What is shown, with onsets in ms from the start of the trial.
        duration_ms: Its length in ms, or with `until` the most that it may last.
        reset: What goes back to its start before the trial: `"none"`, the `"fields"`, or `"all"`,
            which clears traces and weights too.
        snapshots: The nodes whose value at the end of the trial is kept for scoring.
        changes: Values of the model, by path, that hold for this trial only.
        labels: Columns for the trial's row in `trials.csv`.
        detail: Anything else that the paradigm needs for scoring. dftgraph does not read it.
        until: A trigger that ends the trial early, and all its events with it.
        reactions: Events that depend on what the model does.
        phases: The names of the phases that it belongs to. A lesion can be limited to one.
        remember: Names under which to keep a copy of all traces and weights at its end.
        restore: The name of such a copy, to which they are put back before the trial.
        states: Values to give to nodes before the trial: one number, or one for each site.
    """

    events: tuple[Event, ...]
    duration_ms: float
    reset: Reset = "none"
    snapshots: tuple[str, ...] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, Any] = field(default_factory=dict)
    detail: Any = None
    until: Trigger | None = None
    reactions: tuple[Reaction, ...] = ()
    phases: tuple[str, ...] = ()
    remember: tuple[str, ...] = ()
    restore: str = ""
    states: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def steps(self, model: Model) -> int:
        """Convert the trial's duration to steps.

        Args:
            model: The model, which gives the length of a step.

        Returns:
            The most steps that the trial can take.
        """
        return model.steps_in(self.duration_ms)


class Recorded(NamedTuple):
    """What happened in one trial. A node that a lesion has removed is absent from it.

    Attributes:
        trial: The trial that was given.
        courses: For each node in the paradigm's `follow`, its value after each step.
        snapshots: For each node in the trial's `snapshots`, its value at the end.
        ended: The number of steps after which the trial's `until` was met, or None if it was not.
    """

    trial: Trial
    courses: dict[str, Array]
    snapshots: dict[str, Array]
    ended: int | None = None

    def steps(self, model: Model) -> int:
        """Find how long the trial really lasted.

        Args:
            model: The model, which gives the length of a step.

        Returns:
            The number of steps.
        """
        return self.trial.steps(model) if self.ended is None else self.ended


Trials = Iterable[Trial] | Generator[Trial, Recorded, Any]
"""The type of a list or a generator of trials, which `Paradigm.trials` returns."""
Respond = Callable[[Trial], Recorded]


def is_contingent(trials: Trials) -> bool:
    """Whether the design is told how each trial went, so that the next may depend on it."""
    return isinstance(trials, Generator)


def in_turn(trials: Trials) -> Generator[Trial, Any, None]:
    """The trials of any design, as a generator that is sent what came of each."""
    design = trials if isinstance(trials, Generator) else (trial for trial in trials)
    recorded: Any = None
    for _ in range(MAX_TRIALS + 1):
        try:
            trial = design.send(recorded)
        except StopIteration:
            return
        recorded = yield trial
    raise InputError(f"a participant would run past the limit of {MAX_TRIALS:,} trials")


def next_trial(design: Generator[Trial, Any, None], recorded: Recorded | None) -> Trial | None:
    try:
        return design.send(recorded)
    except StopIteration:
        return None


def run_trials(trials: Trials, respond: Respond) -> Iterator[Recorded]:
    """Put each trial to a learner, and tell the design what came of it."""
    design, recorded = in_turn(trials), None
    while trial := next_trial(design, recorded):
        yield (recorded := respond(trial))


def rebuild_trials(trials: Trials, past: Sequence[tuple[Any, ...]] = ()) -> list[Recorded]:
    """The trials of a stored run, from the courses, the snapshots and the end of each.

    Beyond the `past`, nothing is recorded, so every trial and phase runs to its maximum.
    """
    outcomes = iter(past)
    return list(run_trials(trials, lambda trial: Recorded(trial, *next(outcomes, ({}, {})))))
