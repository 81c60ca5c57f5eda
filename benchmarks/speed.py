"""Time per step on one core, beside the numpy engine and, if given, cosivina_python.

    python benchmarks/speed.py [--peer COSIVINA_PYTHON_CLONE --reference FOLDER]

The reference folder holds wolves/wolvesPaperPR.json and cosivina/<case>/model.json.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count, product
from pathlib import Path

import numpy as np
from timing import Timing, one_field, per_step, seconds

import dftgraph

# The peer's modes to try. Its numba mode fails to load dccs and WOLVES.
CASES = {"three_layer_change_detection": ["numpy", "numba"], "dccs": ["numpy"]}
# Otherwise glibc may hand NumPy's temporary arrays back at each step, which can double the time.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}


def study_step(folder):
    """Times one more Smith & Yu participant, as a study of its own with scoring and saving."""
    study, seeds = dftgraph.load_study("smith-yu"), count()
    steps = sum(trial.steps(study.model) for trial in study.trials())
    dftgraph.Simulation(study.model)  # loads the engine, as a worker does once

    def timed():
        seed = next(seeds)
        run = {"n": 1, "seed": seed, "jobs": 1, "output": folder / str(seed), "report": False}
        return seconds(dftgraph.run_study, study, **run) / steps

    return timed


def with_noise(settings, folder):
    document = json.loads(settings.read_text())
    for element in document["simulator"]["elements"]:
        if element["class"] == "NormalNoise":
            element["param"]["amplitude"] = 1
    noisy = folder / f"{settings.parent.name}.json"
    noisy.write_text(json.dumps(document))
    return noisy


def time_peer(clone, settings, form, environment):
    """Seconds per step, or infinity if this form of the peer does not load the model."""
    command = [sys.executable, Path(__file__).with_name("peer.py"), clone, settings, *form, "2"]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    return math.inf if run.returncode else float(run.stdout.splitlines()[-1])


def fastest_peer(clone, settings, modes):
    """Timers for the quickest of the peer's forms, with and without the setting for memory."""
    times = {
        form: time_peer(clone, settings, form, KEEP_MEMORY)
        for form in product(modes, ("direct", "fft"))
    }
    form = min(times, key=times.get)
    if times[form] == math.inf:
        sys.exit(f"No cosivina_python in {clone} loads {settings}")
    print(f"  cosivina_python is fastest in {form[0]} mode with {form[1]} kernels", flush=True)
    # Its numba mode compiles at each start, and has no large temporary arrays.
    allocators = {"cosivina_python, keeping memory": KEEP_MEMORY}
    if form[0] != "numba":
        allocators["cosivina_python, default allocator"] = {}
    return {n: partial(time_peer, clone, settings, form, each) for n, each in allocators.items()}


def compare(title, model, given, compiled=None, settings=None, modes=("numpy",)):
    """The simulators take turns, so that all feel the same changes in the machine's load."""
    print(title, flush=True)
    timers = {
        "compiled": compiled or (lambda: per_step(model).mean),
        "numpy engine": lambda: per_step(model, "numpy", batches=3).mean,
    }
    if given.peer and settings:
        timers |= fastest_peer(given.peer, settings, modes)
    rounds = np.array([[timer() for timer in timers.values()] for _ in range(given.rounds)])
    for name, times in zip(timers, rounds.T, strict=True):
        line = f"  {name}: {Timing.of(times)}"
        if name != "compiled":
            ratios = Timing.of(times / rounds[:, 0])
            line += f"; {ratios.mean:.0f} ± {ratios.error:.1f} times as long, "
            line += f"and {times.min() / rounds[:, 0].min():.0f} with each at its best"
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="at least 2")
    given = parser.parse_args()
    if given.peer and not given.reference:
        parser.error("--peer needs --reference, for the settings files")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = given.reference and given.reference / "wolves" / "wolvesPaperPR.json"
        compare("WOLVES, Smith & Yu", dftgraph.load("wolves"), given, study_step(folder), settings)
        compare("One field of 100 sites", one_field(100), given)
        if given.reference:
            for case in CASES:
                settings = with_noise(given.reference / "cosivina" / case / "model.json", folder)
                compare(case, dftgraph.load(settings), given, None, settings, CASES[case])


if __name__ == "__main__":
    main()
