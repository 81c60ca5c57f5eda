"""Two simple word learners to set beside WOLVES. They have no time and no gaze.

Each sees a trial as a set of words and a set of objects, and keeps a matrix of strengths with a row
for each word and a column for each object of training.

Stored participants are found by a fingerprint of this file's bytecode and that of `Shown`. Any edit
to their code, even to a variable's name, makes the stored folders of both learners unusable.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Protocol

import numpy as np
from dftgraph_wolves.shown import CHOICE, Shown
from pydantic import Field
from scipy.special import entr, softmax

from dftgraph import InputError
from dftgraph.extending import (
    LEARNERS,
    Array,
    Learner,
    LearnerContext,
    NonNegative,
    Number,
    Recorded,
    Trial,
)

Share = Annotated[NonNegative, Field(le=1)]
FIRST_STRENGTH = 0.01  # of a word and an object that have both been met


class Memory(Protocol):
    """What one participant knows. Words and objects are the numbers of rows and of columns."""

    def learn(self, words: list[int], objects: list[int]) -> None:
        """Take in one trial."""

    def support(self) -> Array:
        """The matrix in proportion to which an object is chosen for a word."""


class Baseline(Learner):
    """A learner of looking studies that answers with its chance of choosing each object."""

    def memory(self, strengths: Array, random: np.random.Generator) -> Memory:
        """A participant who starts from these strengths, which are 0 but for known words."""
        raise NotImplementedError

    def begin(self, seat: LearnerContext) -> Callable[[Trial], Recorded]:
        memory: Memory | None = None

        def respond(trial: Trial) -> Recorded:
            nonlocal memory
            if not isinstance(shown := trial.detail, Shown):
                raise InputError("this learner takes part only in studies with `paradigm: looking`")
            rows, columns = _numbered(shown.items.words), _numbered(shown.taught)
            if memory is None:
                strengths = np.zeros((len(rows), len(columns)))
                for word, strength in shown.known.items():
                    strengths[rows[word], [columns[o] for o in shown.items.meanings[word]]] = (
                        strength
                    )
                memory = self.memory(strengths, seat.random())
            words = list(dict.fromkeys(rows[word] for word in shown.listed.words))
            if shown.teaches:
                memory.learn(words, list(dict.fromkeys(columns[name] for name in shown.objects)))
            by_object = dict(zip(columns, memory.support()[words].sum(axis=0), strict=True))
            support = np.array([by_object.get(name, 0) for name in shown.objects], float)
            weights = support if support.any() else np.ones(len(support))
            return Recorded(trial, {CHOICE: weights / weights.sum()}, {})

        return respond


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


@LEARNERS.register("associative")
class Associative(Baseline):
    """Strengthens every pair of a trial, but most the familiar and the uncertain ones.

    From Kachergis, Yu & Shiffrin (2012), Psychonomic Bulletin & Review 19(2).
    """

    chi: NonNegative = 0.1
    """The strength that one trial shares out among its pairs."""
    lambda_: Number = Field(1.0, alias="lambda")
    """How strongly words and objects whose meaning is uncertain draw attention."""
    alpha: Share = 0.98
    """The share of every strength that survives a trial."""

    def memory(self, strengths: Array, random: np.random.Generator) -> Memory:
        return _Associations(self, strengths)


class _Associations:
    def __init__(self, rule: Associative, strengths: Array) -> None:
        self.rule, self.strengths = rule, strengths
        self.words_met: Array = strengths.sum(axis=1) > 0
        self.objects_met: Array = strengths.sum(axis=0) > 0

    def learn(self, words: list[int], objects: list[int]) -> None:
        rule, strengths, pairs = self.rule, self.strengths, np.ix_(words, objects)
        self.words_met[words] = self.objects_met[objects] = True
        strengths[np.outer(self.words_met, self.objects_met) & (strengths == 0)] = FIRST_STRENGTH
        if not (words and objects):
            strengths *= rule.alpha
            return
        uncertainty = np.add.outer(_entropy(strengths[words]), _entropy(strengths.T[objects]))
        shares = softmax(np.log(strengths[pairs]) + rule.lambda_ * uncertainty)  # cannot overflow
        strengths *= rule.alpha
        strengths[pairs] += rule.chi * shares

    def support(self) -> Array:
        return self.strengths


def _entropy(rows: Array) -> Array:
    """In bits, of each row once it is scaled to sum to 1."""
    return entr(rows / rows.sum(axis=1, keepdims=True)).sum(axis=1) / np.log(2)


@LEARNERS.register("pursuit")
class Pursuit(Baseline):
    """Tests only its best guess for each word, and rewards or weakens that.

    From Stevens, Gleitman, Trueswell & Yang (2017), Cognitive Science 41.
    """

    gamma: Annotated[Share, Field(gt=0)] = 0.2
    """The rate of learning."""
    threshold: Share = 0.3
    """The probability above which a pair enters the lexicon for good."""
    lambda_: NonNegative = Field(0.05, alias="lambda")
    """Added to every strength before a word's strengths are scaled to probabilities."""

    def memory(self, strengths: Array, random: np.random.Generator) -> Memory:
        return _Guesses(self, strengths, random)


class _Guesses:
    def __init__(self, rule: Pursuit, strengths: Array, random: np.random.Generator) -> None:
        self.rule, self.strengths, self.random = rule, strengths, random
        self.lexicon = np.zeros(strengths.shape, bool)
        for word in np.flatnonzero(strengths.any(axis=1)).tolist():
            self._admit(word)

    def learn(self, words: list[int], objects: list[int]) -> None:
        gamma = self.rule.gamma
        for word in words if objects else ():
            own = self.strengths[word]
            if not own.any():
                chosen = objects[self._best(-self.strengths[:, objects].max(axis=0))]
            elif (chosen := self._best(own)) not in objects:
                own[chosen] *= 1 - gamma
                chosen = self.random.choice(objects)
            own[chosen] += gamma * (1 - own[chosen])
            self._admit(word)

    def _best(self, values: Array) -> int:
        return int(self.random.choice(np.flatnonzero(values == values.max())))

    def _admit(self, word: int) -> None:
        smoothed = self.strengths[word] + self.rule.lambda_
        self.lexicon[word] |= smoothed / smoothed.sum() > self.rule.threshold

    def support(self) -> Array:
        return self.lexicon
