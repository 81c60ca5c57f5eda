"""Tests why contextual diversity matters to WOLVES in Suanda's study, if its memory is long.

    python docs/research/rivals.py FOLDER

A word's rivals are the wrong objects that it was bound to. The hypothesis is that the strongest
one hinders recall even when it is not on display, and that low diversity makes it stronger. So the
effect should go if that rival's trace is taken out, and stay if those of all the others are. Each
child is trained once, and then takes the same test three times from the same learning.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from dftgraph_wolves.items import binding, binding_nodes, is_referent
from dftgraph_wolves.paradigm import Looking
from scipy.stats import ttest_ind

from dftgraph import load_study, run_study
from dftgraph.extending import PARADIGMS, Scores

LONG = 15000  # tau_decay
# The rivals whose traces are taken out, by their ranks from the strongest
TESTS = {"intact": slice(0), "without_strongest": slice(1), "without_others": slice(1, None)}


@PARADIGMS.register("looking-without-rivals")
class WithoutRivals(Looking):
    def trials(self, random):
        trials = super().trials(random)
        *training, last = (each for each in trials if each.labels["phase"] == "training")
        for trial in training:
            yield trial
        learned = (yield replace(last, remember=("training",))).snapshots
        first, *others = (each for each in trials if each.labels["phase"] == "test")
        for ranks in TESTS.values():
            states = self.without(ranks, learned, last.detail.items) if learned else {}
            yield replace(first, reset="fields", restore="training", states=states)
            for trial in others:
                yield trial

    def without(self, ranks, traces, items):
        """The traces with 0 wherever a word meets the features of these of its rivals."""
        strengths = np.where(is_referent(items), -1, binding(items, traces, self.model).values)
        edited = {}
        for name, feature in binding_nodes(self.model, "trace").items():
            edited[name] = trace = traces[name].copy()
            ring = len(trace)
            apart = np.arange(ring)[:, None] - [each[feature] for each in items.objects.values()]
            nearest_object = np.minimum(apart % ring, -apart % ring).argmin(axis=1)
            for word, row in zip(items.words.values(), strengths, strict=True):
                rivals = np.argsort(-row)[:-1]  # The referent comes last.
                trace[np.isin(nearest_object, rivals[ranks]), word] = 0
        return edited

    def score(self, recorded):
        tests = [each for each in recorded if each.trial.labels["phase"] == "test"]
        correct = np.reshape([self.scorer.reader.read(each).majority() for each in tests], (3, -1))
        accuracy = np.ma.masked_invalid(correct).mean(axis=1).filled(np.nan)
        return Scores(dict(zip(TESTS, accuracy, strict=True)), [{} for _ in recorded])


def suanda():
    study = load_study("suanda").set(tau_decay=LONG)
    own = {"paradigm": "looking-without-rivals", "human": (), "fit": None, "contrasts": ()}
    return replace(study, file=study.file.model_copy(update=own))


def simulate(folder, jobs):
    """Its seed is not that of diversity.py's sweep, so that these are further children."""
    return run_study(suanda(), n=600, seed=1, output=folder / "rivals", jobs=jobs, report=False)


def show(children):
    """Each accuracy, and how much each removal changes it within a child."""
    scores = children.set_index("condition")[list(TESTS)]
    changes = scores.sub(scores.intact, axis=0).drop(columns="intact").add_suffix(" - intact")
    changes["without_strongest - without_others"] = scores.without_strongest - scores.without_others
    print("test, high, low, high - low (95% interval)")
    for name, values in [*scores.items(), *changes.items()]:
        high, low = values["high"].dropna(), values["low"].dropna()
        interval = ttest_ind(high, low, equal_var=False).confidence_interval()
        means = [f"{each.mean():.3f} ± {each.sem():.3f}" for each in (high, low)]
        effect = f"{high.mean() - low.mean():.3f} ({interval.low:.3f} to {interval.high:.3f})"
        print(name, *means, effect, sep=", ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    show(simulate(given.folder, given.jobs)["participants"])
