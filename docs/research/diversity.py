"""Looks for Suanda's effect of contextual diversity in WOLVES, and asks why it is missing.

    python docs/research/diversity.py search
    python docs/research/diversity.py explain

Accuracy on eight test trials is too noisy to search by. So both commands also record which object
each word is bound to on each training trial: the one at which its trace grows most.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from dftgraph_wolves.items import binding
from dftgraph_wolves.paradigm import Looking
from scipy.stats import qmc

from dftgraph import evaluate, load_study
from dftgraph.extending import PARADIGMS
from dftgraph.study import Version

TOP_DOWN, READ_OUT = "*.word_binding->*.contrast", "*.word_binding_trace->*.word_binding"
RANGES = {
    "tau_decay": (800, 8000),
    "tau_build": (400, 2000),
    f"{TOP_DOWN}.gain": (8, 28),
    f"{READ_OUT}.gain": (3, 9),
    "*.scene_attention->*.peak_detector.gain": (0.033, 0.042),
    "word_to_attention": (0, 12),
    "contrast_to_memory": (0, 2),
}
ROUNDS = [(32, 1), (10, 3), (3, 8)]  # how many points stay, and how many new participants each gets
LEAST_TRACE = 0.002  # about three steps of building
HISTORIES = "new", "right", "wrong_present", "wrong_absent"


@PARADIGMS.register("looking-with-bindings")
class WithBindings(Looking):
    """Adds `bound_right`, the share of words in training that were bound to their referent.

    `bound_right.HISTORY` is the same by what the word's trace favoured before the trial: nothing,
    its referent, the other object of this trial, or an object that is not on display.
    """

    def trials(self, random):
        return [replace(trial, snapshots=self.traces) for trial in super().trials(random)]

    def score(self, recorded):
        scores, right, before = super().score(recorded), defaultdict(list), None
        for each in (each for each in recorded if each.trial.labels["phase"] == "training"):
            shown = each.trial.detail
            matrix = binding(shown.items, each.snapshots, self.model)
            after = pd.DataFrame(matrix.values, matrix.rows, matrix.columns)
            before = 0 * after if before is None else before
            for word in shown.listed.words:
                old, new = favourite(before.loc[word]), favourite((after - before).loc[word])
                referents = shown.items.meanings[word]
                wrong = "wrong_present" if old in shown.objects else "wrong_absent"
                history = "new" if old is None else "right" if old in referents else wrong
                right[history].append(new in referents)
            before = after
        scores.measures["bound_right"] = np.mean(np.concatenate(list(right.values())))
        for history in HISTORIES:
            scores.measures[f"bound_right.{history}"] = np.mean(right[history] or np.nan)
        return scores


def favourite(trace):
    return trace.idxmax() if trace.max() > LEAST_TRACE else None


def suanda(model):
    study = load_study("suanda", model)
    return replace(study, file=study.file.model_copy(update={"paradigm": "looking-with-bindings"}))


def children(study, version, numbers, jobs):
    return evaluate(study, [version], list(numbers), conditions=["high", "low"], jobs=jobs)


def show(tables, *measures):
    summary = tables["summary"]
    rows = summary[summary.measure.isin(measures)][["condition", "measure", "model", "se", "n"]]
    print(rows.round(3).to_string(index=False), flush=True)


def show_children(tables, *measures):
    show(tables, "proportion_correct", "bound_right", *measures)
    columns = ["contrast", "measure", "difference", "ci_low", "ci_high"]
    print(tables["contrasts"][columns].round(3).to_string(index=False), flush=True)


def search(n, jobs):
    """Successive halving over the ranges, and then new participants at the best point."""
    study, (lows, highs) = suanda("wolves-2018-links"), np.transpose(list(RANGES.values()))
    points = qmc.scale(qmc.Sobol(len(RANGES), rng=0).random(ROUNDS[0][0]), lows, highs)
    points = [dict(zip(RANGES, point.round(4).tolist(), strict=True)) for point in points]
    effects, alive, first = [[] for _ in points], list(range(len(points))), 1
    for keep, count in ROUNDS:
        alive = alive[:keep]
        for index in alive:  # Each has participants of its own, so that luck does not carry over.
            table = children(study, points[index], range(first, first := first + count), jobs)
            by_condition = table["participants"].set_index(["condition", "participant"])
            own = by_condition[["bound_right", "proportion_correct"]]
            effects[index] += (own.loc["high"] - own.loc["low"]).to_numpy().tolist()
        alive.sort(key=lambda index: -np.mean(effects[index], axis=0)[0])
        latest = pd.DataFrame([each for index in alive for each in effects[index][-count:]])
        print(f"{keep} points, high minus low in bound_right and in proportion_correct:")
        print(latest.agg(["mean", "sem", "count"]).round(3).to_string(header=False), flush=True)
    print("The best point:", best := points[alive[0]])
    show_children(children(study, best, range(first, first + n), jobs))
    infants = evaluate(load_study("smith-yu", "wolves-2018-links"), [best], n // 8, jobs=jobs)
    show(infants, "target_proportion", "fixations_per_trial", "training_looking_time")


def explain(n, jobs):
    """The fitted model, intact and with each path from old bindings cut during training."""
    study = suanda("wolves-fitted")
    for lesion in (None, TOP_DOWN, READ_OUT):
        print("Intact" if lesion is None else f"Without {lesion} in training")
        version = Version({}, study.lesion(lesion, during="training") if lesion else study)
        histories = [f"bound_right.{history}" for history in HISTORIES]
        show_children(children(study, version, range(1, n + 1), jobs), *histories)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=["search", "explain"])
    parser.add_argument("-n", type=int, default=48, help="participants per condition")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    {"search": search, "explain": explain}[given.command](given.n, given.jobs)
