"""Suanda's three conditions with a short and a long memory, and with lapses, beside the children.

    python docs/research/diversity.py FOLDER

FOLDER gets the runs, `diversity.csv` and `diversity.png`. The same command resumes a stopped run.
The effect is small, so the children of rivals.py, with their traces intact, are counted as well.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import rivals
from matplotlib.figure import Figure

from dftgraph import load_study, run_study, sweep

LAPSES = 0.4  # the rate at which coin-toss bindings give the children's mean
STYLES = ["#56B4E9", "o-"], ["#0072B2", "s-"], ["#009E73", "D-"], ["#D55E00", "^--"]


def simulate(folder, jobs):
    """A row for each setting, seed and condition."""
    study, long, settings = load_study("suanda"), rivals.LONG, {"jobs": jobs, "report": False}
    decays = sweep(
        study, {"tau_decay": [1600, 5000, long]}, n=280, output=folder / "decay", **settings
    )
    lapsing = study.set(tau_decay=long, lapses=LAPSES)
    lapses = run_study(lapsing, n=200, output=folder / "lapses", **settings)
    table = pd.concat(
        [
            decays.table.assign(lapses=0, seed=0),
            rivals.simulate(folder, jobs).table.assign(tau_decay=long, lapses=0, seed=1),
            lapses.table.assign(tau_decay=long, lapses=LAPSES, seed=0),
        ]
    )
    columns = ["tau_decay", "lapses", "seed", "condition", "model", "se", "n"]
    return table[table.measure.isin(["proportion_correct", "intact"])][columns].round(4)


def pooled(table):
    """A row for each setting and condition. Its seeds count by their numbers of children."""
    totals = table.assign(total=table.n * table.model, variance=(table.n * table.se) ** 2)
    groups = totals.groupby(["lapses", "tau_decay", "condition"], sort=False)
    sums = groups[["total", "variance", "n"]].sum()
    means = {"model": sums.total / sums.n, "se": np.sqrt(sums.variance) / sums.n, "n": sums.n}
    return pd.DataFrame(means).reset_index()


def figure(table):
    whole = Figure(figsize=(7, 3.6), layout="constrained")
    axes, places = whole.subplots(), np.arange(3)
    children = [v for v in load_study("suanda").file.human if v.measure == "proportion_correct"]
    means, errors = [v.value for v in children], [v.se for v in children]
    axes.errorbar(places - 0.06, means, errors, color="black", fmt="o-", lw=2.5, label="Children")
    settings = table.groupby(["lapses", "tau_decay"])
    for ((lapses, decay), own), (colour, style) in zip(settings, STYLES, strict=True):
        label = f"tau_decay {decay:,}" + (f", lapses {lapses}" if lapses else "")
        axes.errorbar(places + lapses / 7, own.model, own.se, color=colour, fmt=style, label=label)
    axes.axhline(1 / 4, color="grey", linestyle="dotted", label="Chance")
    axes.set_xticks(places, [v.condition for v in children])
    axes.set(xlabel="Contextual diversity", ylabel="Proportion correct", ylim=(0.2, 0.8))
    whole.legend(loc="outside right center", frameon=False)
    return whole


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    means = simulate(given.folder, given.jobs)
    means.to_csv(given.folder / "diversity.csv", index=False)
    figure(pooled(means)).savefig(given.folder / "diversity.png", dpi=130)
    print(pooled(means).round(3).to_string(index=False))
