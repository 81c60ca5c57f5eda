"""How well `dftgraph fit` finds known values, beside a grid and CMA-ES with as many participants.

    python benchmarks/fits.py [memory] [choice] [layers] [--data-sets 20]

Each data set has true values from anywhere in the ranges, and 30 simulated people whose means and
standard errors are fitted. Errors are shares of the range. The rivals minimise the summed squared
error in those standard errors. One run of the grid serves all data sets, as it does not depend on
them.
"""

import argparse
import itertools
import time
from dataclasses import replace
from pathlib import Path

import cma
import numpy as np
from threadpoolctl import threadpool_limits
from timing import Timing

from dftgraph import load_study
from dftgraph.fitting.problem import pose
from dftgraph.fitting.recovery import data_set
from dftgraph.fitting.search import search
from dftgraph.fitting.simulator import Request, Simulator
from dftgraph.measures.quantities import Value
from dftgraph.measures.statistics import mean
from dftgraph.model.specs import plain
from dftgraph.study.running.cells import Running
from dftgraph.study.running.checks import dry_run
from dftgraph.study.running.workers import Store


def log(low, high):
    return {"range": [low, high], "scale": "log"}


# The budget, the levels of the grid along each range, and the free parameters
CASES = {
    "memory": (100, 7, {"h": [-7, -3], "excitation": [8, 24]}),
    "choice": (128, 4, {"decision.h": [-7, -3], "input": [4, 8], "decision.noise": log(1, 10)}),
    "layers": (
        192,
        2,
        {"percept.tau": log(50, 200), "percept.h": [-6, -3], "percept->plan.gain": [8, 16]}
        | {"plan.tau": log(50, 200), "plan.h": [-6, -3], "plan.noise": log(1, 10)},
    ),
}
EACH_FOR_CMA = 2  # participants at each of its points


def problem_of(name):
    """The human values are placeholders, which each data set replaces."""
    budget, _, free = CASES[name]
    study = load_study(Path(__file__).parent / f"fitting/{name}.yaml")
    checked = dry_run(study)
    wholes = {split.measure for split in checked.splits.values()}
    human = [Value(measure=m, value=1, se=1) for m in checked.measures if m not in wholes]
    study = replace(study, file=study.file.model_copy(update={"human": human}))
    return pose(plain({"studies": study.source, "free": free, "budget": budget}), [study])


def means_at(points, each, problem, simulator, random):
    (condition,), (study,) = {t.condition for t in problem.targets}, problem.studies.values()
    requests = [
        Request(
            study,
            "all",
            problem.space.values(p, condition),
            range(i * each + 1, (i + 1) * each + 1),
        )
        for i, p in enumerate(points)
    ]
    runs = simulator.run(requests, int(random.integers(2**62)))
    return np.array([[mean(run.get(t.human.measure, ())) for t in problem.targets] for run in runs])


def losses(means, targets):
    value, se = np.transpose([(t.human.value, t.human.se) for t in targets])
    return np.nan_to_num(np.square((means - value) / se).sum(axis=1), nan=1e30)


def by_cma(problem, targets, simulator, random):
    options = {"bounds": [0, 1], "seed": int(random.integers(1, 2**31)), "verbose": -9}
    strategy = cma.CMAEvolutionStrategy([0.5] * problem.space.freedom, 0.25, options)
    for _ in range(round(problem.file.budget / EACH_FOR_CMA / strategy.popsize)):
        points = strategy.ask()
        means = means_at(points, EACH_FOR_CMA, problem, simulator, random)
        strategy.tell(points, losses(means, targets).tolist())
    return strategy.result.xfavorite


def compare(name, data_sets, seed):
    problem, (budget, levels, _) = problem_of(name), CASES[name]
    simulator, random = Simulator(Running(jobs=1), Store()), np.random.default_rng(seed)
    centres = (np.arange(levels) + 0.5) / levels
    grid = np.array(list(itertools.product(centres, repeat=problem.space.freedom)))
    on_grid = means_at(grid, budget // len(grid), problem, simulator, random)
    errors, held, widths, start = {"fit": [], "grid": [], "CMA-ES": []}, [], [], time.monotonic()
    for _ in range(data_sets):
        truth, targets = data_set(problem, simulator, random)
        own_seed = int(random.integers(2**62))
        found = search(replace(problem, targets=targets), simulator, own_seed).posterior
        low, high = found.intervals
        held.append((low <= truth) & (truth <= high))
        widths.append(high - low)
        errors["fit"].append(found.best - truth)
        errors["grid"].append(grid[np.argmin(losses(on_grid, targets))] - truth)
        errors["CMA-ES"].append(by_cma(problem, targets, simulator, random) - truth)

    print(f"{name}: {data_sets} data sets, budget {budget}, {time.monotonic() - start:.0f} s")
    for column, estimate in enumerate(problem.space.estimates):
        own = np.array(errors["fit"])[:, column]
        print(
            "  {}: bias {:.3f} ± {:.3f},".format(estimate, *Timing.of(own)),
            f"RMS error {np.sqrt(np.mean(own**2)):.3f}, held {np.sum(held, axis=0)[column]} times,",
            f"mean width {np.mean(widths, axis=0)[column]:.3f}",
        )
    print("  coverage {:.3f} ± {:.3f}".format(*Timing.of(np.mean(held, axis=1))))
    sizes = {method: np.sqrt(np.mean(np.square(own), axis=1)) for method, own in errors.items()}
    for method, own in sizes.items():
        line = "  {}: error {:.3f} ± {:.3f}".format(method, *Timing.of(own))
        if method != "fit":
            line += "; {:.3f} ± {:.3f} more than the fit's".format(*Timing.of(own - sizes["fit"]))
        print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--data-sets", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with threadpool_limits(1):
        for case in given.cases:
            compare(case, given.data_sets, given.seed)
