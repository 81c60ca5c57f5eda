"""From a list of trials to one participant's: their foils, sides and order of words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from dftgraph_wolves.design import Listed, LookingPhase

from dftgraph import InputError

T = TypeVar("T")


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Each name once, with 2 before 10."""

    def padded(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name

    return sorted(set(names) - {""}, key=padded)


def referents(listed: Sequence[Listed]) -> dict[str, set[str]]:
    """Each word's objects: its targets in the trials where it is alone, or else its namesake."""
    objects = {name for trial in listed for name in trial.objects}
    meanings: dict[str, set[str]] = {word: set() for trial in listed for word in trial.words}
    for trial in listed:
        if len(set(trial.words)) == 1:
            meanings[trial.words[0]].update(trial.targets)
    return {word: targets or {word} & objects for word, targets in meanings.items()}


def arrange(
    trials: Sequence[Listed],
    listed: Sequence[Listed],
    phase: LookingPhase,
    random: np.random.Generator,
) -> list[Listed]:
    """The `trials` of one phase as they are shown, with an object or "" for each position.

    A trial of recall has no positions, and holds all the objects of the `listed` trials.
    """
    # A stream for each kind of choice, so that changing one option leaves the rest as they were.
    foils, sides, words = random.spawn(3)
    pool, meanings = in_natural_order(o for t in listed for o in t.objects), referents(listed)
    arranged = []
    for trial in trials:
        layout = phase.sized(trial.size(phase.foils))
        _check(trial, layout)
        objects = list(trial.objects)
        if phase.foils:
            taken = set(objects).union(*(meanings[word] for word in trial.words))
            spare = [each for each in pool if each not in taken]
            if len(spare) < phase.foils:
                problem = (
                    f"{phase.foils} foils are wanted, and there are {len(spare)} other objects"
                )
                raise InputError(problem, trial.at)
            objects += shuffled(spare, foils)[: phase.foils]
        objects += [""] * (len(layout.positions) - len(objects))
        said = list(trial.words) if phase.keep_word_order else shuffled(trial.words, words)
        shown = objects if phase.keep_positions else shuffled(objects, sides)
        arranged.append(replace(trial, objects=pool if phase.recall else shown, words=said))
    return arranged


def _check(trial: Listed, phase: LookingPhase) -> None:
    places, slots = len(phase.positions), len(phase.words_ms)
    if (count := len(trial.objects) + phase.foils) > places and not phase.recall:
        problem = f"this trial has {count} objects, and {trial.phase!r} has {places} positions"
        raise InputError(problem, trial.at)
    if phase.recall and trial.targets and (foils := set(trial.objects) - {"", *trial.targets}):
        problem = (
            f"recall chooses among all objects, so this trial cannot have the foil {min(foils)!r}"
        )
        raise InputError(
            f"{problem}. Leave it out, or test by looking as yu-smith-2007 does.", trial.at
        )
    if len(trial.words) > slots:
        problem = (
            f"this trial has {len(trial.words)} words, and {trial.phase!r} has {slots} words_ms"
        )
        raise InputError(problem, trial.at)
    if absent := [target for target in trial.targets if target not in trial.objects]:
        raise InputError(f"the target {absent[0]!r} is not among the trial's objects", trial.at)


def shuffled(items: Iterable[T], random: np.random.Generator) -> list[T]:
    """The items in a random order."""
    listed = list(items)
    return [listed[index] for index in random.permutation(len(listed))]
