"""One participant's measures, from the trials of a phase.

A trial with no look has looking times of 0. It says nothing about a choice, so every share of
choices or of looking leaves it out, and counts it. A share with no trial left is undefined (NaN).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
from dftgraph_wolves.looks import MEASURES, Chosen, Counted, Looked, over_trials
from numpy.typing import ArrayLike

from dftgraph import InputError
from dftgraph.extending import mean


@MEASURES.register("fixations")
def fixations(trials: list[Looked]) -> dict[str, float]:
    gazed = [each for each in trials if not isinstance(each, Chosen)]
    without_gaze = [isinstance(each, Chosen) for each in trials]
    durations = [time for each in gazed for time in each.fixations]
    longest = [max(each.fixations, default=0) for each in gazed]
    return {
        "fixations_per_trial": Counted(mean([len(each.fixations) for each in gazed]), without_gaze),
        "mean_fixation_duration": Counted(mean(durations), [not e.fixations for e in trials]),
        "longest_fixation_duration": Counted(mean(longest), without_gaze),
    }


@MEASURES.register("preferential_looking")
def preferential_looking(trials: list[Looked]) -> dict[str, float]:
    return _by_label(trials, _preference)


@MEASURES.register("pooled_looking")
def pooled_looking(trials: list[Looked]) -> dict[str, float]:
    """The target's share of all looking, in which a trial counts by how long it was looked at."""

    def pooled(own: Sequence[Looked]) -> dict[str, float]:
        times = [each.steps.sum() or 1 for each in own]  # choices without looks count alike
        share = _weighted([each.target_proportion for each in own], times)
        return {"target_proportion": Counted(share, [not each.answered for each in own])}

    return _by_label(trials, pooled)


@MEASURES.register("accuracy")
def accuracy(trials: list[Looked]) -> dict[str, float]:
    """The first measure of `forced_choice` alone, for choices that both its rules score alike."""

    def correct(own: Sequence[Looked]) -> dict[str, float]:
        return {"proportion_correct": over_trials([each.majority() for each in own])}

    return _by_label(trials, correct)


@MEASURES.register("forced_choice")
def forced_choice(trials: list[Looked]) -> dict[str, float]:
    return _by_label(trials, _choice)


@MEASURES.register("learners")
def learners(trials: list[Looked]) -> dict[str, float]:
    """Whether a participant chose rightly more often than not, and more often than chance."""
    asked = [each for each in trials if each.trial.targets]
    choices = [each for each in asked if each.answered]
    left_out = [not each.answered for each in asked]
    if not choices:
        undefined = Counted(math.nan, left_out)
        return {"proportion_of_learners": undefined, "proportion_above_chance": undefined}
    chance = mean([each.is_target.mean() for each in choices])
    # How likely each number of right answers is. Looks leave no doubt, but a baseline's chances do.
    likelihoods = np.ones(1)
    for each in choices:
        likelihoods = np.convolve(likelihoods, [1 - each.majority(), each.majority()])
    shares = np.arange(len(choices) + 1) / len(choices)
    return {
        "proportion_of_learners": Counted(np.dot(likelihoods, shares > 0.5), left_out),
        "proportion_above_chance": Counted(np.dot(likelihoods, shares > chance + 1e-9), left_out),
    }


@MEASURES.register("previous_answer")
def previous_answer(trials: list[Looked]) -> dict[str, float]:
    """Accuracy after a right and after a wrong answer on the word's last trial.

    It is averaged over the second trials of all words, over the third and so on, and then over
    those. A trial is left out if it or that last trial had no answer. There are no such measures
    where no word recurs, as within one round.
    """
    answers = defaultdict(list)
    for each in trials:
        if each.trial.targets:
            answers[tuple(sorted(each.trial.words))].append(each.majority())
    rounds = defaultdict(list)
    for own in answers.values():
        for number, pair in enumerate(pairwise(own)):
            rounds[number].append(pair)
    pairs = [np.transpose(own) for own in rounds.values()]
    if not pairs:
        return {}
    after_right = mean([_weighted(now, before) for before, now in pairs])
    after_wrong = mean([_weighted(now, 1 - before) for before, now in pairs])
    # With no last answer, a trial is missing from both measures.
    before, now = np.concatenate(pairs, axis=1)
    missing = np.isnan(before) | np.isnan(now)
    return {
        "correct_after_right": Counted(after_right, missing[before != 0]),
        "correct_after_wrong": Counted(after_wrong, missing[before != 1]),
    }


@MEASURES.register("word_following")
def word_following(trials: list[Looked]) -> dict[str, float]:
    """The referent's share of the looking that follows a word, by how often it has been said."""
    heard: Counter[str] = Counter()
    shares = defaultdict(list)
    for each in trials:
        for word, window, referents in each.namings:
            heard[word] += 1
            steps = each.looks[:, window].sum(axis=1)
            if any(named := [name in referents for name in each.trial.objects]):
                shares[heard[word]].append(_ratio(steps[named].sum(), steps.sum()))
    return {f"referent_proportion.occurrence={k}": over_trials(shares[k]) for k in sorted(shares)}


@MEASURES.register("role_looking")
def role_looking(trials: list[Looked]) -> dict[str, float]:
    """The share of the window that went to each role, however early its trial ended."""
    steps = sum(each.looks[:, each.window].shape[1] for each in trials)
    without_gaze = [isinstance(each, Chosen) for each in trials]
    measures: dict[str, float] = {}
    for role in _roles(trials):
        share = _ratio(sum(each.on_role(role) for each in trials), steps)
        measures[f"{role}_looking_proportion"] = Counted(share, without_gaze)
    return measures


@MEASURES.register("role_preference")
def role_preference(trials: list[Looked]) -> dict[str, float]:
    """For each pair of roles, the first's share of the looking at both, summed over trials."""
    steps = {role: np.array([each.on_role(role) for each in trials]) for role in _roles(trials)}
    measures: dict[str, float] = {}
    for one, other in permutations(steps, 2):
        both = steps[one] + steps[other]
        share = _ratio(steps[one].sum(), both.sum())
        measures[f"{one}_over_{other}"] = Counted(share, both == 0)
    return measures


@MEASURES.register("novelty")
def novelty(trials: list[Looked]) -> dict[str, float]:
    """The share of each trial's looking that went to objects with the role `novel`."""
    if "novel" not in _roles(trials):
        raise InputError("`novelty` needs objects with the role 'novel'", trials[0].trial.at)
    shares = [
        _ratio(each.on_role("novel"), each.steps.sum()) if each.shows("novel") else math.nan
        for each in trials
    ]
    return {"novelty_preference": over_trials(shares)}


@MEASURES.register("yurovsky")
def yurovsky(trials: list[Looked]) -> dict[str, float]:
    """Words with one referent, and words with two, of which either or both may be known."""
    single, double = ([t for t in trials if len(t.trial.targets) == count] for count in (1, 2))
    measures: dict[str, float] = {}
    for suffix, rule in (("", "majority"), ("_argmax", "argmax")):
        measures[f"single{suffix}"] = over_trials([getattr(t, rule)() for t in single])
        measures[f"either{suffix}"] = over_trials([getattr(t, rule)() for t in double])
        measures[f"both{suffix}"] = over_trials([getattr(t, rule)(every=True) for t in double])
    by_time = [
        replace(t, graded=None).majority(every=True) if t.any_look else math.nan for t in double
    ]
    return measures | {"both_looked": over_trials(by_time)}


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _weighted(values: ArrayLike, weights: ArrayLike) -> float:
    """A weighted mean that passes over whatever is undefined."""
    terms = np.multiply(values, weights, dtype=float)
    defined = ~np.isnan(terms)
    return _ratio(terms[defined].sum(), np.asarray(weights)[defined].sum())


def _roles(trials: Sequence[Looked]) -> list[str]:
    if not (roles := sorted({role for each in trials for role in each.trial.roles.values()})):
        first = trials[0].trial
        problem = f"{first.phase!r} is scored by the roles of objects, and none has one"
        raise InputError(f"{problem}. Add a column such as object_1_role.", first.at)
    return roles


def _by_label(
    trials: list[Looked], score: Callable[[Sequence[Looked]], dict[str, float]]
) -> dict[str, float]:
    if untargeted := [each.trial for each in trials if not each.trial.targets]:
        problem = (
            f"{untargeted[0].phase!r} is scored by looks to the target, and this trial has none"
        )
        raise InputError(problem, untargeted[0].at)
    measures = score(trials)
    for label in sorted({each.trial.label for each in trials} - {""}):
        own = score([each for each in trials if each.trial.label == label])
        measures |= {f"{name}.{label}": value for name, value in own.items()}
    return measures


def _preference(trials: Sequence[Looked]) -> dict[str, float]:
    lead: Counter[tuple[str, ...]] = Counter()  # of the target over the distractor, by word
    for each in trials:
        lead[tuple(sorted(each.trial.words))] += each.on_target - each.on_foils
    # A word that got no look is not learned, unless there was no look at all.
    learned = strong = Counted(math.nan, [True] * len(trials))
    if any(each.any_look for each in trials):
        learned = Counted(sum(steps > 0 for steps in lead.values()), [False] * len(trials))
        strong = Counted(lead.total() > 0, learned.left_out)
    return {
        "target_looking_time": over_trials([each.seconds(each.on_target) for each in trials]),
        "distractor_looking_time": over_trials([each.seconds(each.on_foils) for each in trials]),
        "target_proportion": over_trials([each.target_proportion for each in trials]),
        "words_learned": learned,
        "strong_learner_proportion": strong,
    }


def _choice(trials: Sequence[Looked]) -> dict[str, float]:
    return {
        "proportion_correct": over_trials([each.majority() for each in trials]),
        "proportion_correct_argmax": over_trials([each.argmax() for each in trials]),
    }
