"""The recovery check: can the fit find values that are known, from data like the real ones?"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from dftgraph.errors import InputError
from dftgraph.fitting.problem import FitProblem
from dftgraph.fitting.search import search, stream
from dftgraph.fitting.simulator import Request, Simulator
from dftgraph.fitting.targets import Condition, Target
from dftgraph.measures import statistics
from dftgraph.nodes import Array
from dftgraph.study.design.paradigm import Row
from dftgraph.study.storing.identity import digest

MAX_TRIES = 50  # to find true values at which the model gives data


def recoveries(problem: FitProblem, simulator: Simulator, folder: Path | None) -> Iterator[Row]:
    """Fit each simulated data set by a search of its own, and give a row for each estimate."""
    for number in range(1, problem.file.recover + 1):
        random = stream(problem.file.seed, "recovery", number)
        truth, targets = data_set(problem, simulator, random)
        seed = int(random.integers(2**62))
        name = digest([str(seed), [target.human.model_dump() for target in targets]])
        file = folder and folder / f"recovery-{name}.json"
        found = search(replace(problem, targets=targets), simulator, seed, file).posterior
        shares = {"true": truth, "estimate": found.best}
        shares["low"], shares["high"] = found.intervals
        for column, (parameter, where) in enumerate(problem.space.estimates):
            values = {key: parameter.rounded(point[column]) for key, point in shares.items()}
            yield {"data_set": number, "path": parameter.path, "where": where} | values


def data_set(
    problem: FitProblem, simulator: Simulator, random: np.random.Generator
) -> tuple[Array, list[Target]]:
    """True values from anywhere in the ranges, and what simulated people with them would give.

    Values at which most people give nothing to measure are drawn again.
    """
    size, samples = problem.file.people, samples_of_people(problem)
    for _ in range(MAX_TRIES):
        truth = problem.space.points(random.random((1, problem.space.freedom)))[0]
        requests = [
            Request(
                problem.studies[condition.study],
                condition.name,
                problem.space.values(truth, condition),
                range(1 + index * size, 1 + (index + 1) * size),
            )
            for index, (condition, _) in enumerate(samples)
        ]
        measured = simulator.run(requests, int(random.integers(2**62)))
        people = dict(zip(samples, measured, strict=True))
        targets = []
        for target in problem.fitted:
            human = target.human
            values = people[target.condition, human.paper].get(human.measure, ())
            mean, se, n = statistics.estimate(values, target.ring)
            if n > size / 2 and (mean or (target.pool and target.pool.rule != "mean_error")):
                found = {"value": mean, "se": None if human.se is None else se or human.se}
                targets.append(target._replace(human=human.model_copy(update=found)))
        if len(targets) == len(problem.fitted):
            return truth, targets
    raise InputError(
        f"cannot check recovery: at {MAX_TRIES} random points, most participants gave nothing to "
        "measure. Narrow the ranges."
    )


def samples_of_people(problem: FitProblem) -> list[tuple[Condition, str]]:
    """Each paper tested other people in each condition."""
    return list({(target.condition, target.human.paper): None for target in problem.fitted})
