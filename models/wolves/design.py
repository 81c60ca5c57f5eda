"""The `design` of a looking study, and its list of trials: a table, or a registered function."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from dftgraph.errors import InputError, Location, unknown
from dftgraph.model.events import NOTES
from dftgraph.nodes import Names, NonNegative, Number, Positive
from dftgraph.nodes.stimuli import Spans
from dftgraph.nodes.values import Spec
from dftgraph.study import Registry
from dftgraph.tables import Row, read_table, spelling

PLACES = {"left": 10.0, "mid_left": 30.0, "center": 50.0, "mid_right": 70.0, "right": 90.0}
MAX_PER_TRIAL = 20
NO_VALUE = re.compile(
    r"NA|NaN|NULL|[nN]/[aA]|-+|#N/A|#[A-Z/0]+[!?]"
)  # from R, people, spreadsheets


class Phase(Spec):
    """What the trials of one phase have in common. Times count from the start of the trial."""

    positions: Annotated[Names, Field(min_length=1)] = ("left", "right")
    """Where the objects stand."""
    duration_ms: Positive
    display_ms: tuple[NonNegative, Positive] | None = None
    """When the objects come and go. By default they stay for the whole trial."""
    words_ms: Spans = ()
    """When each word starts and ends. A trial with a single word repeats it."""
    foils: Annotated[int, Field(ge=0, strict=True)] = 0
    """How many further objects to draw at random for each trial."""
    reset: bool = False
    """Return the fields to rest before each trial. Traces stay."""
    keep_order: bool = False
    """Run the trials as listed. Otherwise each block is shuffled."""
    immediate_repeats: bool = True
    """Whether the shuffle may show the same trial twice running."""
    keep_positions: bool = False
    """Put the first object at the first position, and so on. Otherwise they are shuffled."""
    keep_word_order: bool = False
    """Say the words as listed. Otherwise they are shuffled."""
    set: dict[str, Any] = {}  # noqa: RUF012
    """Changes to the model that last for this phase."""
    score: Names = ()
    """The measures to take."""
    window_ms: Positive | tuple[NonNegative, Positive] | None = None
    """The end, or the start and end, of the time that is scored. By default, the display."""
    smooth_ms: NonNegative = 0
    """Gaps in a look that are no longer than this are filled."""
    graded: bool = False
    """Choose by the look nodes' summed output, which also ranks objects that got no look."""

    @property
    def display(self) -> tuple[float, float]:
        return self.display_ms or (0, self.duration_ms)

    @property
    def window(self) -> tuple[float, float]:
        window = self.window_ms or self.display
        return window if isinstance(window, tuple) else (0, window)

    @model_validator(mode="after")
    def _check(self) -> Self:
        spans = {
            "display_ms": [self.display],
            "words_ms": self.words_ms,
            "window_ms": [self.window],
        }
        for key, listed in spans.items():
            for start, end in listed:
                if not start < end <= self.duration_ms:
                    raise ValueError(
                        f"has {key} from {start:g} to {end:g}. It should be [start, end], "
                        f"within the trial's {self.duration_ms:g} ms."
                    )
        if len({*self.positions}) < len(self.positions):
            raise ValueError("names a position twice")
        if self.keep_order and not self.immediate_repeats:
            raise ValueError("keeps its order, so `immediate_repeats` has nothing to act on")
        return self


class Design(Spec):
    trials: str
    """A table beside the study file, or the name of a registered design."""
    phases: Annotated[dict[str, Phase], Field(min_length=1)]
    """In the order in which they run."""
    places: dict[str, Number] = PLACES
    """Where each position is in space. The node `look.NAME` reads looks to it."""
    feature_values: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 18
    """Objects draw their features from this many evenly spaced values on each dimension."""
    word_units: Annotated[int, Field(ge=1, strict=True)] = 18
    """Words draw their sites from this many, from the first."""


@dataclass(frozen=True)
class Listed:
    """A trial before it is shuffled. Objects and words are any names; "" is an empty position."""

    phase: str
    objects: Sequence[str]
    words: Sequence[str] = ()
    targets: Sequence[str] = ()  # the objects that count as correct
    block: str = ""
    label: str = ""  # trials with a label are also scored apart
    at: Location | None = field(default=None, compare=False)


DESIGNS: Registry[Callable[[np.random.Generator], list[Listed]]] = Registry("design")


def read_trials(
    path: Path, phases: Sequence[str], condition: str, conditions: Sequence[str]
) -> list[Listed]:
    """The rows for one condition. A row with no condition belongs to all."""
    series = {
        kind: [f"{kind}_{number}" for number in range(1, MAX_PER_TRIAL + 1)]
        for kind in ("object", "word", "target")
    }
    series["target"][0] = "target"
    optional = [
        "condition",
        "block",
        "label",
        *NOTES,
        *(c for columns in series.values() for c in columns),
    ]
    listed, unused = [], dict.fromkeys(phases)
    for row in read_table(path, ["phase", "object_1"], [c for c in optional if c != "object_1"]):
        phase = _one_of(row, "phase", phases)
        unused.pop(phase, None)
        if row.cells.get("condition") and _one_of(row, "condition", conditions) != condition:
            continue
        objects, words, targets = ([_name(row, c) for c in columns] for columns in series.values())
        while objects and not objects[-1]:
            objects.pop()
        words, targets = list(filter(None, words)), list(filter(None, targets))
        block, label = _name(row, "block"), _name(row, "label")
        listed.append(Listed(phase, objects, words, targets, block, label, row.at))
    if unused:
        raise InputError(f"no row has the phase {next(iter(unused))!r}", Location(str(path)))
    for kind, names in (("object", attrgetter("objects")), ("word", attrgetter("words"))):
        rows = Counter(name for trial in listed for name in set(names(trial)) if name)
        recurring = [name for name, count in rows.items() if count > 1]
        for trial in listed:
            for name in filter(lambda name: rows[name] == 1, names(trial)):
                for usual in get_close_matches(name, recurring, n=1, cutoff=0.75):
                    _warn(f"{trial.at}: the {kind} {name!r} is in no other row. Is it {usual!r}?")
    return listed


@cache
def _warn(message: str) -> None:
    """Once, though the table is read again for each condition and lesion."""
    logging.getLogger("dftgraph").warning(message)


def _name(row: Row, column: str) -> str:
    """The same name whatever its case and spacing, and whether 1 was saved as 1.0."""
    text = " ".join(unicodedata.normalize("NFKC", row.cells.get(column, "")).split())
    if NO_VALUE.fullmatch(text):
        problem = f"{column} is {text!r}, which may mean no value. Leave it empty, or rename it."
        raise InputError(problem, row.at)
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text.casefold())


def _one_of(row: Row, column: str, known: Sequence[str]) -> str:
    text = row.cells[column]
    if name := spelling(text, known):
        return name
    raise InputError(unknown(column, text, known) if text else f"this row has no {column}", row.at)
