"""What a study asks of a paradigm: trials to run, nodes to follow, and scores of what happened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from dftgraph.errors import InputError, Location
from dftgraph.model import Model
from dftgraph.nodes import Array
from dftgraph.registry import Registry
from dftgraph.study.design.narrator import Narrator
from dftgraph.study.design.rings import Ring
from dftgraph.study.design.trials import Recorded, Trials

T = TypeVar("T")
Row = dict[str, Any]
Following = Literal["value", "active"]  # `active` keeps one bit: whether the output is 0.5 or more


class Quantity(NamedTuple):
    """What the numbers of a measure mean, so that the report can give it a fitting axis.

    Attributes:
        unit: Such as `"s"` or `"share of trials"`.
        limits: The lowest and the highest possible value, such as `(0, 1)` for a share.
        chance: The value that guessing would give.
    """

    unit: str = ""
    limits: tuple[float, float] | None = None
    chance: float | None = None

    @property
    def is_share(self) -> bool:
        """Whether its limits are 0 and 1."""
        return self.limits == (0, 1)


def not_a_share(measure: str, value: float | None) -> str:
    return (
        f"{measure} is a share, which lies between 0 and 1, and this is {value:g}. "
        "Divide a percentage by 100."
    )


class Curves(NamedTuple):
    """A figure of lines over the time of a trial. The report averages them over participants.

    Attributes:
        quantity: What the values are, for the vertical axis.
        ms_per_step: The ms from one value of a line to the next.
        lines: The values of each line, by its name in the legend.
        marks: Spans of time to shade, each a start and an end in ms.
        marked: What those spans stand for.
        ring: The ring on which the values are positions, if they are.
        limits: The lowest and the highest possible value.
        trials: The single trials behind each line, to be drawn thinly.
        show_mean: Whether to draw the mean. Switch it off for a choice, where half of the trials at
            30 and half at 70 would look like a steady 50.
        errors: The standard error of each line over participants, which the report fills in.
    """

    quantity: str
    ms_per_step: float
    lines: dict[str, Array]
    marks: tuple[tuple[float, float], ...] = ()
    marked: str = ""
    ring: Ring | None = None
    limits: tuple[float, float] | None = None
    trials: Mapping[str, Sequence[Array]] = {}
    show_mean: bool = True
    errors: Mapping[str, Array] = {}


class Matrix(NamedTuple):
    """A figure of values in labelled rows and columns. The report averages it over participants.

    Attributes:
        axes: What the rows stand for, and what the columns stand for.
        rows: The label of each row.
        columns: The label of each column.
        values: The numbers, by row and column.
        ring: The ring on which the values are positions, if they are.
        quantity: What the values are.
        marks: True for each cell to outline.
        marked: What the outlined cells stand for.
        errors: The standard error of each cell over participants, which the report fills in.
    """

    axes: tuple[str, str]
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array
    ring: Ring | None = None
    quantity: str = ""
    marks: Array | None = None
    marked: str = ""
    errors: Array | None = None


class Split(NamedTuple):
    """A measure over some trials only, such as those with a delay of 500 ms.

    Attributes:
        measure: The name of the measure over all trials.
        levels: The level of each factor in these trials, as in `{"delay": 500}`.
    """

    measure: str
    levels: dict[str, Any]

    @property
    def name(self) -> str:
        """Its name in the tables, such as `error.delay=500`."""
        return self.measure + "".join(f".{key}={value}" for key, value in self.levels.items())


@dataclass
class Scores:
    """One participant's results, as `Paradigm.score` returns them.

    Attributes:
        measures: The value of each measure, or NaN where there was nothing to measure.
        trials: For each trial, the columns that go beside its labels in `trials.csv`.
        tables: The rows of further CSV files, by the name of the table.
        figures: Figures for the report, by title.
        notes: Remarks for the terminal and the report.
        splits: For each measure that covers only some trials, which those are. `add` fills it in.
        undefined: For each measure, how many trials gave it no number.
        answered: For each measure in `undefined`, how many trials did give it one.
        quantities: What the numbers of each measure mean, by its name without any levels.
    """

    measures: dict[str, float]
    trials: list[Row]
    tables: dict[str, list[Row]] = field(default_factory=dict)
    figures: dict[str, Curves | Matrix] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    splits: dict[str, Split] = field(default_factory=dict)
    undefined: dict[str, int] = field(default_factory=dict)
    quantities: dict[str, Quantity] = field(default_factory=dict)
    answered: dict[str, int] = field(default_factory=dict)

    def add(self, split: Split, value: float, left_out: Sequence[bool] | None = None) -> None:
        """Enter a measure. If it has levels, the report also plots it against them.

        Args:
            split: The measure, and the levels of the trials that it covers.
            value: The participant's value, or NaN.
            left_out: For each of those trials, whether it gave no number. Tables and figures then
                say how many the mean lacks.
        """
        if split.name in self.measures:
            joined(self.measures, {split.name: value})
        self.measures[split.name] = value
        if split.levels:
            self.splits[split.name] = split
        if left_out is not None:
            self.undefined[split.name] = sum(left_out)
            self.answered[split.name] = len(left_out) - sum(left_out)


def joined(*parts: Mapping[str, T]) -> dict[str, T]:
    """Measures or columns side by side. Unlike `|`, it lets none take the place of another."""
    whole: dict[str, T] = {}
    for part in parts:
        if not whole.keys().isdisjoint(part):
            twice = next(name for name in part if name in whole)
            raise InputError(f"{twice!r} is a column of the results already. Choose another name.")
        whole |= part
    return whole


class Context(NamedTuple):
    """What a paradigm is told about the study that it is made for.

    Attributes:
        model: The model without any lesion, so that a lesioned participant gets the same trials.
        condition: The name of the condition for which to make trials.
        conditions: The names of all the study's conditions.
        folder: The folder of the study file.
        at: Where the `design` was written, for error messages.
        folders: For each text that an option was set to, the folder of the file that set it. `file`
            uses this.
    """

    model: Model
    condition: str
    conditions: tuple[str, ...]
    folder: Path
    at: Location | None
    folders: Mapping[str, Path] = {}

    def file(self, name: str) -> Path:
        """Find a file that the design names.

        Args:
            name: The file's name as the design has it.

        Returns:
            Its path beside the file that stated the name. A name that was given to an option is
            also looked for in the working folder.
        """
        if name not in self.folders:
            return self.folder / name
        beside = self.folders[name] / name
        return beside if beside.exists() else Path(name)


class Paradigm:
    """The base class of a kind of experiment, which makes trials and scores them.

    A subclass defines `__init__`, `follow`, `trials` and `score`, and is registered with
    `PARADIGMS.register`. One instance may serve all participants of a condition.

    Args:
        design: The `design` section of the study file, with the study's options filled in.
        context: The model, the condition and the study's folder.

    Attributes:
        follow: The nodes to record at every step, which must have no dimensions. Each maps to
            `"value"`, or to `"active"` to keep only whether its output is 0.5 or more.
        rings: The `Ring` of each measure that is a position on one.
        narrator: What gives the viewer its captions, names and live maps.
    """

    follow: Mapping[str, Following]
    rings: Mapping[str, Ring] = {}
    narrator: Narrator = Narrator()

    def __init__(self, design: Any, context: Context) -> None:
        raise NotImplementedError

    @classmethod
    def own_names(cls, design: Any) -> set[str]:
        """Name the `$names` that the paradigm fills in itself, such as factors of a trial.

        Args:
            design: The `design` section as it is written.

        Returns:
            The names without their `$`, which the study then leaves in the design. By default,
            none.
        """
        return set()

    @classmethod
    def conditions(cls, design: Any, context: Context) -> Mapping[str, Mapping[str, Any]]:
        """Supply the conditions of a study whose file lists none.

        Args:
            design: The `design` section, with the study's options filled in.
            context: As for the paradigm itself, but without any condition.

        Returns:
            Each condition's changes to the model, by path. By default there is one condition,
            `all`, which changes nothing.
        """
        return {"all": {}}

    @classmethod
    def equip(cls, design: Any, model: Model) -> Model:
        """Add any read-outs that the design needs and the model lacks.

        Args:
            design: The `design` section, with the study's options filled in.
            model: The model of a condition, before any lesion.

        Returns:
            The model to run. By default, the same one.
        """
        return model

    def trials(self, random: np.random.Generator) -> Trials:
        """Make one participant's trials.

        Args:
            random: The participant's own generator. All chance must come from it, because the
                trials are made again for scoring.

        Returns:
            A list of trials, or a generator in which `recorded = yield trial` tells what happened.
            A generator must come to an end even if nothing is ever recorded.
        """
        raise NotImplementedError

    def score(self, recorded: list[Recorded]) -> Scores:
        """Score one participant.

        Args:
            recorded: What happened in each trial, in order.

        Returns:
            The scores. They must name every measure even if nothing was recorded, as after a severe
            lesion.
        """
        raise NotImplementedError


PARADIGMS: Registry[type[Paradigm]] = Registry("paradigm")
"""The paradigms by name. A study file can name one after `@PARADIGMS.register("NAME")`."""
