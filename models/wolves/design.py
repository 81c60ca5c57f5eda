"""The `design` of a looking study, and its list of trials: a table, or a registered function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dftgraph.extending import (
    Blocks,
    Criterion,
    Location,
    Names,
    NonNegative,
    Number,
    Positive,
    Registry,
    Spans,
    Spec,
    validate,
    without_numpy,
)

PLACES = {"left": 10.0, "mid_left": 30.0, "center": 50.0, "mid_right": 70.0, "right": 90.0}
MAX_POSITIONS = 100
SHARE = 0.0, 1.0  # the limits of a proportion
ABOUT_LOOKS = {
    *("positions", "display_ms", "sizes", "foils", "keep_positions", "look_away_ms"),
    *("window_ms", "windows_ms", "after_word_ms", "smooth_ms", "one_look", "graded"),
}


def _counted(positions: Any) -> Any:
    if type(positions) is not int:
        return positions
    if not 1 <= positions <= MAX_POSITIONS:
        raise ValueError(f"should be names, or a number from 1 to {MAX_POSITIONS}")
    return [f"{number}_of_{positions}" for number in range(1, positions + 1)]


Positions = Annotated[Names, Field(min_length=1), BeforeValidator(_counted)]
Span = tuple[NonNegative, Positive]


class SizeLayout(Spec):
    """What trials of one size have in place of their phase's own values."""

    positions: Positions = ("left", "right")
    duration_ms: Positive = 1
    display_ms: Span | None = None
    words_ms: Spans = ()


class LookingPhase(Spec):
    """What the trials of one phase have in common. Times count from the start of the trial."""

    positions: Positions = ("left", "right")
    """Where the objects stand: the names of places, or how many to space evenly."""
    duration_ms: Positive
    display_ms: Span | None = None
    """When the objects come and go. By default they stay for the whole trial."""
    words_ms: Spans = ()
    """When each word starts and ends. A trial with a single word repeats it."""
    sizes: dict[Annotated[int, Field(ge=1)], SizeLayout] = {}  # noqa: RUF012
    """Other positions and times for trials with this many objects or words, whichever is more."""
    foils: Annotated[int, Field(ge=0, strict=True)] = 0
    """How many further objects to draw at random for each trial."""
    each_word: bool = False
    """Unless trials are listed for this phase, it has one for each word that has a referent."""
    recall: bool = False
    """Show nothing, and choose among all objects by the features that the word calls up."""
    teaches: bool = False
    """Baselines learn from this phase too, although it is scored and has targets, as a test has."""
    reset: bool = False
    """Return the fields to rest before each trial. Traces stay."""
    restore: str = ""
    """Before each trial, put the traces back to how this earlier phase left them."""
    look_away_ms: Positive | None = None
    """End a trial once the model has looked at no position for this long."""
    repeat: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 1
    """How often the phase's trials run, arranged afresh each time. With `until`, at most."""
    until: Criterion | None = None
    """Stop repeating once this is met. Its measure is a column of trials.csv."""
    keep_order: bool = False
    """Run the trials as listed. Otherwise each block is shuffled."""
    immediate_repeats: bool = True
    """Whether a trial may be the same as the one before it, even in another block or phase."""
    keep_positions: bool = False
    """Put the first object at the first position, and so on. Otherwise they are shuffled."""
    keep_word_order: bool = False
    """Say the words as listed. Otherwise they are shuffled."""
    set: dict[str, Any] = {}  # noqa: RUF012
    """Changes to the model that last for this phase."""
    score: Names = ()
    """The measures to take."""
    by: Literal["block", "trial", "word"] | None = None
    """Also take the measures at each block or trial number, or for each word."""
    window_ms: Positive | Span | None = None
    """The end, or the start and end, of the time that is scored. By default, the display."""
    windows_ms: dict[str, Span] = {}  # noqa: RUF012
    """Further windows, by name, in each of which the measures are taken too."""
    after_word_ms: Span = (350, 2250)
    """The time from the onset of a word in which looks count as following it."""
    smooth_ms: NonNegative = 0
    """Gaps in a look that are no longer than this are filled."""
    one_look: bool = False
    """While several look nodes are on, as for close positions, only the most active one counts."""
    graded: bool = False
    """Choose by the look nodes' summed output, and not by their time above threshold."""

    @property
    def display(self) -> tuple[float, float]:
        return self.display_ms or (0, self.duration_ms)

    @property
    def window(self) -> tuple[float, float]:
        window = self.window_ms or self.display
        return window if isinstance(window, tuple) else (0, window)

    @property
    def layouts(self) -> list["LookingPhase"]:
        """The phase as it is for each size of trial. One that shows nothing has no layout."""
        return [] if self.recall else [self, *map(self.sized, self.sizes)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for each in self.layouts or [self]:
            each._check_layout()
        if self.keep_order and not self.immediate_repeats:
            raise ValueError("keeps its order, so `immediate_repeats` has nothing to act on")
        if self.until and self.repeat < 2:
            raise ValueError("has `until`, so say by `repeat` how often it runs at most")
        if self.graded and self.windows_ms:
            raise ValueError("is `graded`, which takes one window only. Leave out `windows_ms`.")
        if self.after_word_ms[0] >= self.after_word_ms[1]:
            raise ValueError("should have after_word_ms: [start, end]")
        if self.recall and (idle := sorted(ABOUT_LOOKS & self.model_fields_set)):
            raise ValueError(f"shows nothing, as it has `recall`, so `{idle[0]}` cannot act")
        return self

    def _check_layout(self) -> None:
        spans = {
            "display_ms": [self.display],
            "words_ms": self.words_ms,
            "window_ms": [self.window],
            "windows_ms": self.windows_ms.values(),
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

    def blocks(self) -> Blocks:
        """The repeats of this phase, for one participant."""
        is_share = self.until and self.until.measure in ("correct", "correct_argmax")
        return Blocks(self.repeat, self.until, limits=SHARE if is_share else None)

    def sized(self, size: int) -> "LookingPhase":
        """The phase for trials of this size. It drops those of its words that no longer fit."""
        if not (layout := self.sizes.get(size)):
            return self
        stated = {key: getattr(layout, key) for key in layout.model_fields_set}
        duration = stated.get("duration_ms", self.duration_ms)
        fitting = tuple(span for span in self.words_ms if span[1] <= duration)
        return self.model_copy(update={"words_ms": fitting, "sizes": {}} | stated)

    def timed_for(self, trial: "Listed") -> "LookingPhase":
        """The phase with a trial's own times. The blank after the display keeps its length."""
        if trial.duration_ms is None and trial.display_ms is None:
            return self
        duration = self.duration_ms if trial.duration_ms is None else trial.duration_ms
        start, end = self.display
        end = end + duration - self.duration_ms if trial.display_ms is None else trial.display_ms
        said = [
            span
            for k, span in enumerate(self.words_ms)
            if k < len(trial.words) or span[1] <= duration
        ]
        times = {"duration_ms": duration, "display_ms": (start, end), "words_ms": said}
        stated = {key: getattr(self, key) for key in self.model_fields_set - {"sizes"}}
        if self.recall and trial.display_ms is None:
            del times["display_ms"]
        return validate(LookingPhase, stated | times, "this trial", trial.at)


class LookingDesign(Spec):
    trials: str
    """A table beside the study file, or the name of a registered design."""
    arguments: dict[str, Any] = {}  # noqa: RUF012
    """Values for the parameters of a registered design."""
    phases: Annotated[dict[str, LookingPhase], Field(min_length=1)]
    """In the order in which they run."""
    places: dict[str, Number] = PLACES
    """Where each position is in space. The node `look.NAME`, added if need be, reads it."""
    feature_values: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 18
    """Objects draw their features from this many evenly spaced values on each dimension."""
    word_units: Annotated[int, Field(ge=1, strict=True)] = 18
    """Words draw their sites from this many, from the first."""
    widen_to: Annotated[int, Field(ge=1, le=1000, strict=True)] | None = None
    """Lengthen the model's dimensions as a table needs, for up to this many words or objects."""
    known: dict[str, NonNegative] = {}  # noqa: RUF012
    """Words that are known from the start, and the strength of their traces at their referents."""

    @property
    def layouts(self) -> list[LookingPhase]:
        """Every arrangement of positions and times in which objects are shown."""
        return [layout for phase in self.phases.values() for layout in phase.layouts]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.widen_to and self.model_fields_set & {"feature_values", "word_units"}:
            raise ValueError("has `widen_to`, which decides feature_values and word_units")
        return self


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
    duration_ms: float | None = None  # in place of the phase's
    display_ms: float | None = None  # when the objects go, in place of the phase's time
    # By object, and then by dimension
    features: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)  # by object, such as "novel"
    unheard: Sequence[str] = ()  # in a lapse of attention its words stand here, and not in `words`

    def __post_init__(self) -> None:
        for name, value in vars(self).items():  # since a design may draw them with NumPy
            object.__setattr__(self, name, without_numpy(value))

    def lapsed(self) -> "Listed":
        """The trial for a participant who hears none of its words."""
        return replace(self, words=(), unheard=self.words)

    def as_spoken(self) -> "Listed":
        """The trial as the experimenter scores it, who cannot tell a lapse."""
        return replace(self, words=self.words or self.unheard, unheard=())

    def size(self, foils: int = 0) -> int:
        """How many objects, with any foils still to come, or words it has: whichever is more."""
        return max(sum(map(bool, self.objects)) + foils, len(self.words))


# Each takes a participant's NumPy generator, and then the design's `arguments` by name.
DESIGNS: Registry[Callable[..., list[Listed]]] = Registry("design")
