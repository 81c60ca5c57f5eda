"""How well a learner predicts adults' accuracy on published orders of trials.

    python docs/research/published_orders.py FOLDER --model associative -n 1

FOLDER holds `orders.csv`, a table for the study `cross-situational`, and `human.csv`, which gives
people's `proportion_correct` in each `condition`. The same command resumes a stopped run.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from dftgraph import load_study, run_study


def beside_people(study, folder, **settings):
    """Each condition's accuracy in a run of `study`, with people's and with that of a guess."""
    study = study.set(trials=str(folder / "orders.csv"))
    summary = run_study(study, report=False, **settings).table
    table = summary[summary.measure == "proportion_correct"].set_index("condition")
    people = pd.read_csv(folder / "human.csv", dtype={"condition": str}, index_col=0)
    chance = {name: 1 / len(study.trials(name)[-1].detail.objects) for name in table.index}
    return table[["model", "se", "n"]].assign(people=people.proportion_correct, chance=chance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="a variant of WOLVES or a learner; by default, WOLVES")
    parser.add_argument("-n", type=int, default=30, help="participants per condition")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()

    study = load_study("cross-situational", given.model)
    table = beside_people(study, given.folder, n=given.n, jobs=given.jobs)
    print(table.round(3).to_string())
    rmse = np.sqrt(np.mean((table.model - table.people) ** 2))
    print(f"RMSE {rmse:.3f}, r {table.model.corr(table.people):.2f}")


if __name__ == "__main__":
    main()
