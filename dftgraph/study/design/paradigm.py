"""What a study asks of a paradigm: trials to run, nodes to follow, and scores of what happened."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from dftgraph.errors import InputError, Location, Notice
from dftgraph.measures.quantities import Figure, Quantity, Split
from dftgraph.measures.rings import Ring
from dftgraph.model import Model
from dftgraph.registry import Registry
from dftgraph.study.design.narrator import Narrator
from dftgraph.study.design.trials import Recorded, Trials

T = TypeVar("T")
Row = dict[str, Any]
Following = Literal["value", "active"]  # `active` keeps one bit: whether the output is 0.5 or more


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
        ruled_out: For each measure of some answers only, how many trials had other answers.
        quantities: What the numbers of each measure mean, by its name without any levels.
    """

    measures: dict[str, float]
    trials: list[Row]
    tables: dict[str, list[Row]] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    splits: dict[str, Split] = field(default_factory=dict)
    undefined: dict[str, int] = field(default_factory=dict)
    quantities: dict[str, Quantity] = field(default_factory=dict)
    answered: dict[str, int] = field(default_factory=dict)
    ruled_out: dict[str, int] = field(default_factory=dict)

    def add(self, split: Split, value: float, left_out: Sequence[bool] | None = None) -> None:
        """Enter a measure. If it has levels, the report also plots it against them.

        Args:
            split: The measure, and the levels of the trials that it covers.
            value: The participant's value, or NaN.
            left_out: For each of those trials, whether it gave no number. Tables and figures then
                say how many the mean lacks.
        """
        if (name := split.name) in self.measures:
            joined(self.measures, {name: value})
        self.measures[name] = value
        if split.levels:
            self.splits[name] = split
        if left_out is not None:
            self.undefined[name] = sum(left_out)
            self.answered[name] = len(left_out) - self.undefined[name]

    def trials_of(self, measure: str) -> int:
        """Count the trials that a measure looked at, whether or not they gave it a number.

        Args:
            measure: Its name, with any levels.

        Returns:
            The number, which is 0 if the paradigm does not count them.
        """
        return sum(each.get(measure, 0) for each in (self.undefined, self.answered, self.ruled_out))

    def share_answered(self, measure: str) -> float:
        """Find how often a measure did not lack a response.

        Args:
            measure: Its name, with any levels.

        Returns:
            A share of `trials_of`, or NaN if there are none.
        """
        trials = self.trials_of(measure)
        return 1 - self.undefined[measure] / trials if trials else math.nan


def joined(*parts: Mapping[str, T]) -> dict[str, T]:
    """Measures or columns side by side. Unlike `|`, it lets none take the place of another."""
    whole: dict[str, T] = {}
    for part in parts:
        whole |= part
    if len(whole) < sum(map(len, parts)):
        names = [name for part in parts for name in part]
        twice = next(name for k, name in enumerate(names) if name in names[:k])
        raise InputError(f"{twice!r} is a column of the results already. Choose another name.")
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
        options: The values of the study's options, with those that the paradigm adds.
    """

    model: Model
    condition: str
    conditions: tuple[str, ...]
    folder: Path
    at: Location | None
    folders: Mapping[str, Path] = {}
    options: Mapping[str, Any] = {}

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
        options: Options that every study of this kind has, with their defaults. If the model has a
            parameter of the same name, the study lacks that option.
        follow: The nodes to record at every step, which must have no dimensions. Each maps to
            `"value"`, or to `"active"` to keep only whether its output is 0.5 or more.
        rings: The `Ring` of each measure that is a position on one.
        narrator: What gives the viewer its captions, names and live maps.
        notices: Warnings about the design, for the terminal and the report.
    """

    options: ClassVar[Mapping[str, Any]] = {}
    follow: Mapping[str, Following]
    rings: Mapping[str, Ring] = {}
    narrator: Narrator = Narrator()
    notices: Sequence[Notice] = ()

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
