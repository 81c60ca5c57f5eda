"""Scoring participants one at a time, keeping only their measures and running sums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dftgraph.errors import InputError
from dftgraph.nodes import Array
from dftgraph.study.design.paradigm import Curves, Matrix, Quantity, Row, Scores, Split, joined
from dftgraph.study.design.rings import Ring
from dftgraph.study.design.statistics import held
from dftgraph.study.design.study import Setup
from dftgraph.study.design.trials import Recorded, retell
from dftgraph.study.running.cells import Cell
from dftgraph.study.running.participant import Failure, Job, Outcome

SINGLE_TRIALS = 20  # that are kept to draw beside each mean course


class Average:
    """The mean of one figure over participants. A line that has ended keeps its last value."""

    def __init__(self, first: Curves | Matrix) -> None:
        self.first = first
        self.sums: dict[Any, Array] = {}  # for each line or cell: total, count and total of squares
        self.trials: dict[str, list[Array]] = {}
        self.marks: Any = first.marks

    def add(self, figure: Curves | Matrix) -> None:
        parts: dict[object, Array] = {}
        if isinstance(figure, Curves):
            parts.update(figure.lines.items())
            for label, trials in figure.trials.items():
                kept = self.trials.setdefault(label, [])
                # A few from each participant, so that the first does not stand for everyone.
                kept += trials[:: math.ceil(len(trials) / 4)][: SINGLE_TRIALS - len(kept)]
        else:
            if figure.marks is None or not np.array_equal(self.marks, figure.marks):
                self.marks = None  # the mean has no cells that are marked for everyone
            for row, values in zip(figure.rows, figure.values, strict=True):
                parts.update(((row, c), v) for c, v in zip(figure.columns, values, strict=True))
        for key, values in parts.items():
            terms = figure.ring.vectors(values) if figure.ring else np.asarray(values, float)
            known = np.nan_to_num(terms)
            new = np.array([known, ~np.isnan(terms), known**2]).reshape(3, -1)
            old = self.sums.get(key, np.zeros_like(new))
            steps = max(old.shape[1], new.shape[1])
            self.sums[key] = held(old, steps) + held(new, steps)

    def mean(self) -> Curves | Matrix:
        """The mean figure. It has standard errors unless its values lie on a ring."""
        first, means, errors = self.first, {}, {}
        with np.errstate(invalid="ignore", divide="ignore"):
            for key, (total, count, squares) in self.sums.items():
                if first.ring:
                    means[key] = first.ring.position(total / count)
                    errors[key] = np.full(len(total), math.nan)
                else:
                    means[key] = total / count
                    spread = np.maximum(squares - total * means[key], 0)
                    errors[key] = np.where(
                        count > 1, np.sqrt(spread / (count - 1) / count), math.nan
                    )
        if isinstance(first, Curves):
            return first._replace(lines=means, errors=errors, trials=self.trials)
        values, its_errors = (
            np.array([[cells[row, column][0] for column in first.columns] for row in first.rows])
            for cells in (means, errors)
        )
        return first._replace(values=values, errors=its_errors, marks=self.marks)


@dataclass(eq=False)
class Sample:
    """The participants of one cell."""

    cell: Cell
    numbers: Sequence[int]
    measures: dict[str, Array] = field(default_factory=dict)  # NaN if undefined or failed
    failures: dict[int, Failure] = field(default_factory=dict)
    figures: dict[str, Average] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    splits: dict[str, Split] = field(default_factory=dict)
    quantities: dict[str, Quantity] = field(default_factory=dict)
    undefined_trials: dict[str, dict[int, int]] = field(default_factory=dict)  # by participant
    answered_trials: dict[str, dict[int, int]] = field(default_factory=dict)  # likewise
    trial_counts: dict[int, int] = field(default_factory=dict)  # by participant's number
    scored: int = 0  # participants so far

    def __getitem__(self, measure: str) -> Array:
        return self.measures.get(measure, np.full(len(self.numbers), math.nan))

    def ring(self, measure: str) -> Ring | None:
        """The ring on which the measure is a position, if it is one."""
        whole = self.splits[measure].measure if measure in self.splits else measure
        return self.cell.setup.paradigm.rings.get(whole)

    def left_out(self, measure: str, members: Array | None = None) -> Row:
        """How many trials gave the measure no value, and the share that gave it one.

        `members` is True for each participant to count. By default, all are.
        """

        def total(counts: dict[str, dict[int, int]]) -> int | None:
            if measure not in counts:
                return None
            return sum(n for k, n in counts[measure].items() if members is None or members[k])

        undefined, answered = total(self.undefined_trials), total(self.answered_trials)
        responded = math.nan
        if undefined is not None and answered is not None and undefined + answered:
            responded = answered / (undefined + answered)
        return {"undefined_trials": undefined, "responded": responded}

    def score(self, job: Job, outcome: Outcome) -> dict[str, list[Row]]:
        """Score the next participant, and return its rows by table."""
        cell, setup, index = self.cell, job.setup, self.scored
        who = who_is(cell.version.labels, cell.condition, job.participant, cell.levels)
        self.scored += 1
        if isinstance(outcome, Failure):
            self.failures[job.participant] = outcome
            status = {"status": "diverged" if outcome.lasting else "failed"}
            return {
                "participants": [joined(who, status, setup.own)],
                "failures": [who | status | {"reason": outcome.reason}],
            }
        recorded = retell(setup.script(job.participant, job.seed), outcome.trials)
        if len(recorded) != len(outcome.trials):
            raise InputError(
                f"the design gave participant {job.participant} other trials when it was scored. "
                "Its trials may depend only on `random` and on what was recorded. If another "
                "version of dftgraph simulated it, run the study again in a new folder."
            )
        scores = setup.paradigm.score(recorded)
        self._add(index, scores)
        self.trial_counts[job.participant] = len(recorded)
        groups = cell.version.study.file.groups
        member = " ".join(
            name
            for name, group in groups.items()
            if group.holds(scores.measures.get(group.measure, math.nan), self.ring(group.measure))
        )
        about = {"status": "ok"} | ({"group": member} if groups else {})
        return rows_of(who, about, setup, recorded, scores)

    def _add(self, index: int, scores: Scores) -> None:
        for name, value in scores.measures.items():
            if name not in self.measures:
                self.measures[name] = self[name]
            self.measures[name][index] = value
        for name, count in scores.undefined.items():
            self.undefined_trials.setdefault(name, {})[index] = count
        for name, count in scores.answered.items():
            self.answered_trials.setdefault(name, {})[index] = count
        for title, figure in scores.figures.items():
            self.figures.setdefault(title, Average(figure)).add(figure)
        for name, quantity in scores.quantities.items():
            if self.quantities.setdefault(name, quantity) != quantity:
                self.quantities[name] = quantity._replace(chance=None)  # no line holds for all
        self.splits |= scores.splits
        self.notes.update(dict.fromkeys(scores.notes))


def who_is(labels: Row, condition: str, participant: int, levels: Row) -> Row:
    """The columns that begin each of a participant's rows."""
    return joined(labels, {"condition": condition, "participant": participant}, levels)


def rows_of(
    who: Row, about: Row, setup: Setup, recorded: list[Recorded], scores: Scores
) -> dict[str, list[Row]]:
    """One participant's rows, by table."""
    trials = []
    for number, (each, results) in enumerate(zip(recorded, scores.trials, strict=True), 1):
        lasted: Row = {"duration_ms": each.steps(setup.model) * setup.model.ms_per_step}
        if each.trial.until:
            lasted["timed_out"] = int(each.ended is None)
        trials.append(joined(who, {"trial": number}, each.trial.labels, results, lasted))
    return {"participants": [joined(who, about, setup.own, scores.measures)], "trials": trials} | {
        name: [joined(who, row) for row in rows] for name, rows in scores.tables.items()
    }
