"""dnf-composer's own benchmark: ten independent noisy fields, with tau = dt and a beta of 100.

    python benchmarks/composer.py [--peer FOLDER]

The folder holds its programs `benchmark_headless` and `benchmark_headless_2d`.
The settings below are those of its examples of the same names.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from timing import Timing, seconds

from dftgraph import Model, Simulation

FIELDS, DT = 10, 25
SIZES = [((100,), 20_000), ((50, 50), 1000), ((200, 200), 100)]  # with the steps of one round
# The resting level, then each stimulus's amplitude and its position as a share of the field
INPUTS = {
    "detection": (-8, [(12, 0.5)]),
    "selection": (-10, [(10, 0.25), (10.5, 0.75)]),
    "memory": (-5, [(15, 0.5)]),
}
# For one and for two dimensions: the kernel's gains by their sigma, and the global inhibition
KERNELS = {
    "detection": [({3: 8}, 0), ({3: 8}, 0)],
    "selection": [({3: 5}, -0.15), ({3: 20}, -0.15)],
    "memory": [({3.4: 17.7, 8.9: -13.5}, 0), ({3.4: 44.25, 8.9: -33.75}, -0.05)],
}


def model_of(name, shape):
    (h, stimuli), (gains, inhibition) = INPUTS[name], KERNELS[name][len(shape) - 1]
    dimensions = {f"d{axis}": {"sites": sites, "ring": True} for axis, sites in enumerate(shape)}
    lateral = [{"gain": gain, "sigma": sigma, "cutoff": 5} for sigma, gain in gains.items()]
    field = {"type": "field", "over": list(dimensions), "tau": DT, "h": h, "beta": 100}
    nodes = {}
    for index in range(FIELDS):
        nodes[f"u{index}"] = field | {"lateral": lateral, "global": inhibition, "noise": 0.1}
        for number, (amplitude, place) in enumerate(stimuli):
            bump = {"amplitude": amplitude, "sigma": 5, "position": place * shape[0]}
            until = {"during": [0, 100 * DT]} if name == "memory" else {}  # then the peak remains
            nodes[f"s{index}.{number}"] = {"type": "stimulus", "to": f"u{index}", **bump, **until}
    return Model(dimensions, nodes, dt=DT)


def ours(model, steps):
    simulation = Simulation(model)
    simulation.advance(300)
    return seconds(simulation.advance, steps) / steps


def theirs(folder, name, shape, steps):
    program = folder / ("benchmark_headless" if len(shape) == 1 else "benchmark_headless_2d")
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "timings.csv")
        arguments = [table, name, FIELDS, shape[0], steps, 1]
        subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)
        return 1 / float(table.read_text().split(",")[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="at least 2")
    given = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for shape, steps in SIZES:
        for name in INPUTS:
            model, times, ratios = model_of(name, shape), [], []
            for _ in range(given.rounds):  # in turns, so that both feel the same load
                times.append(ours(model, steps))
                if given.peer:
                    ratios.append(theirs(given.peer, name, shape, steps) / times[-1])
            against = "; {:.1f} ± {:.1f} times as fast".format(*Timing.of(ratios)) if ratios else ""
            print(f"{' x '.join(map(str, shape))}, {name}: {Timing.of(times)}{against}", flush=True)


if __name__ == "__main__":
    main()
