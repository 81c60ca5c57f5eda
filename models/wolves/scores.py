"""One participant's scores in a looking study: the measures of each phase, and of the traces."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from dftgraph_wolves.arrangement import in_natural_order
from dftgraph_wolves.curves import looking_curves
from dftgraph_wolves.design import LookingDesign
from dftgraph_wolves.items import binding, binding_nodes, is_referent
from dftgraph_wolves.look_reader import LookReader
from dftgraph_wolves.looks import MEASURES, Chosen, Counted, Looked, over_trials
from dftgraph_wolves.quantities import quantity_of
from dftgraph_wolves.result_rows import look_rows, trial_row
from dftgraph_wolves.shown import CHOICE, Shown

from dftgraph import InputError, Model
from dftgraph.extending import Quantity, Recorded, Scores, Split, locate, mean, unknown


class LookingScorer:
    def __init__(self, design: LookingDesign, written: Any, model: Model) -> None:
        self.phases, self.written, self.model = design.phases, written, model
        self.reader = LookReader(design, model)

    def score(self, recorded: list[Recorded]) -> Scores:
        looked = list(map(self.reader.read, recorded))
        scores = Scores({}, [trial_row(each) for each in looked])
        if gazing := [each for each in recorded if CHOICE not in each.courses]:
            scores.tables["looks"] = look_rows(looked)
        else:
            scores.notes.append(
                "this learner has no gaze, so looking is undefined. A score is its chance of "
                "choosing the target"
            )
        if lost := [n for n in self.reader.follow if any(n not in r.courses for r in gazing)]:
            scores.notes.append(
                f"the model has no {', '.join(lost)}, so each trial with an object there "
                "counts as one with no look"
            )
        details = [each.trial.detail for each in recorded]
        for name, phase in self.phases.items():
            if own := [each for each in looked if each.trial.phase == name]:
                shown = [each for each in details if each.listed.phase == name]
                self._score_phase(name, own, shown, scores)
                if gazing and not phase.recall:
                    self._score_gaze(name, own, scores)
        self._score_binding(recorded, scores)
        return scores

    def criterion_value(self, looked: Looked) -> float:
        """What the `until` of a trial's phase goes by."""
        name, row = looked.trial.phase, trial_row(looked)
        criterion = self.phases[name].until
        assert criterion
        without_gaze = isinstance(looked, Chosen) and not self.phases[name].recall
        if criterion.measure not in row and not without_gaze:
            problem = unknown("column of trials.csv", criterion.measure, row)
            raise InputError(problem, locate(self.written, "phases", name, "until"))
        return row.get(criterion.measure, np.nan)

    def _score_phase(
        self, name: str, trials: list[Looked], shown: list[Shown], scores: Scores
    ) -> None:
        phase = self.phases[name]
        self._measure(name, trials, {}, scores)
        if phase.by:
            for level, part in _parts(phase.by, trials, shown).items():
                self._measure(name, part, {phase.by: level}, scores)
        for label, span in phase.windows_ms.items():
            window = slice(*map(self.model.steps_in, span))
            part = [replace(each, window=window) for each in trials]
            self._measure(name, part, {"window": label}, scores)
        if phase.until:
            values = list(map(self.criterion_value, trials))
            phase.blocks().score(scores, name, [(shown[-1].repeat, values)])
        items = shown[0].items
        untested = [word for word in items.words if not items.meanings[word]]
        if phase.each_word and untested:
            lacking = "words without a test row or an object of their own name"
            scores.notes.append(f"{lacking} are not tested: {', '.join(untested)}")

    def _score_gaze(self, name: str, trials: list[Looked], scores: Scores) -> None:
        scores.measures[f"{name}_no_look_trials"] = sum(not each.any_look for each in trials)
        scores.quantities[f"{name}_no_look_trials"] = Quantity("trials")
        scores.figures[f"Looking during a {name} trial"] = looking_curves(trials, self.phases[name])
        if not any(each.any_look for each in trials):
            scores.notes.append(
                f"participants who never looked in {name} count as undefined, not as wrong"
            )

    def _measure(
        self, name: str, trials: list[Looked], levels: dict[str, Any], scores: Scores
    ) -> None:
        """Take the measures of a phase from these of its trials."""
        uses = Counter(measure for phase in self.phases.values() for measure in phase.score)
        seconds = over_trials([each.seconds(each.steps.sum()) for each in trials])
        if not self.phases[name].recall:
            _add(scores, Split(f"{name}_looking_time", levels), seconds)
            scores.quantities[f"{name}_looking_time"] = Quantity("seconds")
        for measure in self.phases[name].score:
            prefix = f"{name}_" if uses[measure] > 1 else ""
            for key, value in MEASURES[measure](trials).items():
                _add(scores, split := _split(prefix + key, levels), value)
                if split.measure not in scores.quantities:
                    own = split.measure.removeprefix(prefix)
                    scores.quantities[split.measure] = quantity_of(own, trials)

    def _score_binding(self, recorded: list[Recorded], scores: Scores) -> None:
        """From the traces as they stand before the last phase, or at the end of the only one."""
        ends = list({r.trial.labels["phase"]: r for r in recorded if r.trial.snapshots}.values())
        if not ends or not (items := ends[0].trial.detail.items).words:
            return
        end = ends[-2] if len(ends) > 1 else ends[0]
        names = binding_nodes(self.model, "trace")
        traces = {name: kept for name, kept in end.snapshots.items() if name in names}
        matrix, own = binding(items, traces, self.model), is_referent(items)
        others = ~own & own.any(axis=1, keepdims=True)
        scores.measures["trace_own_object"] = mean(matrix.values[own])
        scores.measures["trace_other_objects"] = mean(matrix.values[others])
        if CHOICE not in end.courses:
            for measure in ("trace_own_object", "trace_other_objects"):
                scores.quantities[measure] = Quantity("trace")
            marked = matrix._replace(quantity="trace", marks=own, marked="the word's own object")
            scores.figures[f"Word-object trace after {end.trial.labels['phase']}"] = marked


def _add(scores: Scores, split: Split, value: float) -> None:
    scores.add(split, float(value), value.left_out if isinstance(value, Counted) else None)


def _split(name: str, levels: dict[str, Any]) -> Split:
    """A measure may count levels of its own, as `referent_proportion.occurrence=2` does."""
    own = re.fullmatch(r"(\w+)\.(\w+)=(\d+)", name)
    return Split(own[1], levels | {own[2]: int(own[3])}) if own else Split(name, levels)


def _parts(by: str, trials: list[Looked], shown: list[Shown]) -> dict[Any, list[Looked]]:
    """The trials of a phase by word, by number or by the number of the block. Repeats count on."""
    if by == "word":
        words = in_natural_order(word for each in trials for word in each.trial.words)
        return {word: _with_word(word, trials) for word in words}
    parts: dict[Any, list[Looked]] = {}
    for index, (looked, each) in enumerate(zip(trials, shown, strict=True)):
        key = index if by == "trial" else (each.repeat, each.listed.block)
        parts.setdefault(key, []).append(looked)
    return dict(enumerate(parts.values(), 1))


def _with_word(word: str, trials: list[Looked]) -> list[Looked]:
    """The trials that have this word, without the namings of their other words."""
    return [
        replace(each, namings=[naming for naming in each.namings if naming.word == word])
        for each in trials
        if word in each.trial.words
    ]
