"""The units and chance levels of the looking measures, for the axes of a report."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from dftgraph_wolves.design import SHARE
from dftgraph_wolves.looks import Looked

from dftgraph.extending import Quantity, mean

CHOICES = {"proportion_correct", "correct_after_right", "correct_after_wrong"}
# How many targets the trials have that each of these measures scores
TARGETS_OF = {"single": 1, "either": 2, "both": 2, "both_looked": 2}


def quantity_of(measure: str, trials: Sequence[Looked]) -> Quantity:
    """What a measure of these trials is, going by its name. `NAME.LABEL` has only that label's.

    Chance is what a learner scores who picks among the objects at random.
    """
    name, _, label = measure.partition(".")
    name = name.removesuffix("_argmax")
    with_target = [t for t in trials if t.is_target.any() and label in ("", t.trial.label)]
    if name in TARGETS_OF:
        with_target = [t for t in with_target if len(t.trial.targets) == TARGETS_OF[name]]
    shares = [float(t.is_target.mean()) for t in with_target]
    is_even = set(shares) == {0.5}

    if name in ("both", "both_looked"):
        shares = [1 / math.comb(len(t.is_target), int(t.is_target.sum())) for t in with_target]
    if name in CHOICES or name in TARGETS_OF:
        return _share("trials", shares)
    if name == "target_proportion":
        return _share("looking", shares)
    if name == "strong_learner_proportion":
        return _share("participants", [0.5] if is_even else [])
    if name == "words_learned":
        words = len({tuple(sorted(t.trial.words)) for t in with_target})
        return Quantity("words", (0, words) if words else None, words / 2 if is_even else None)
    if name == "referent_proportion":
        named = [[o in n.referents for o in t.trial.objects] for t in trials for n in t.namings]
        return _share("looking", [mean(each) for each in named if any(each)])
    if name == "novelty_preference":
        shown = [t for t in trials if t.shows("novel")]
        return _share("looking", [_roles([t])["novel"] / len(t.trial.objects) for t in shown])
    if "_over_" in name:
        one, other = (_roles(trials)[role] for role in name.split("_over_", 1))
        return _share("looking", [one / (one + other)] if one + other else [])
    if name == "fixations_per_trial":
        return Quantity("fixations")
    if name.endswith(("_time", "_duration")):
        return Quantity("seconds")
    return Quantity("share", SHARE) if "proportion" in name else Quantity()


def _share(of: str, chances: Sequence[float]) -> Quantity:
    # Rounded, so that participants with the same trials in another order have the same level.
    return Quantity(f"share of {of}", SHARE, round(mean(chances), 9) if chances else None)


def _roles(trials: Iterable[Looked]) -> Counter[str | None]:
    return Counter(t.trial.roles.get(name) for t in trials for name in t.trial.objects)
