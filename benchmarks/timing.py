"""Timing that the benchmarks share."""

import statistics
import time
from typing import NamedTuple

from dftgraph import Model, Simulation


class Timing(NamedTuple):
    """Seconds, as a mean with its standard error."""

    mean: float
    error: float
    n: int

    @classmethod
    def of(cls, samples):
        error = statistics.stdev(samples) / len(samples) ** 0.5
        return cls(statistics.mean(samples), error, len(samples))

    def __str__(self):
        scale, unit = next(
            (s, u)
            for s, u in ((1, "s"), (1e3, "ms"), (1e6, "µs"))
            if self.mean * s >= 1 or s == 1e6
        )
        return f"{self.mean * scale:.3g} ± {self.error * scale:.2g} {unit} (n = {self.n})"


def seconds(action, *arguments, **named):
    start = time.perf_counter()
    action(*arguments, **named)
    return time.perf_counter() - start


def per_step(model, engine="compiled", batches=10):
    """The time of a step, from batches of about 0.1 s each, once the model has got going."""
    simulation = Simulation(model, engine=engine)
    simulation.present(model.events)
    simulation.advance(20)
    steps = 20
    while (spent := seconds(simulation.advance, steps)) < 0.02:
        steps *= 4
    steps = max(1, round(steps * 0.1 / spent))
    return Timing.of([seconds(simulation.advance, steps) / steps for _ in range(batches)])


def one_field(sites, rank=1, h=-5):
    """A field with a lateral kernel, global inhibition, noise and one peak."""
    over = list("xy"[:rank])
    lateral = [{"gain": 15, "sigma": 4}, {"gain": -10, "sigma": 8}]
    nodes = {
        "u": {
            "type": "field",
            "over": over,
            "h": h,
            "lateral": lateral,
            "global": -1e-4,
            "noise": 1,
        },
        "input": {"type": "stimulus", "to": "u", "amplitude": 6, "sigma": 5, "position": 20},
    }
    return Model({name: {"sites": sites, "ring": True} for name in over}, nodes)
