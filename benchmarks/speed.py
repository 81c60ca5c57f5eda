"""Time per step on one core, beside the numpy engine and, if given, cosivina_python.

    python benchmarks/speed.py [--peer COSIVINA_PYTHON_CLONE --reference FOLDER]

The reference folder holds wolves/wolvesPaperPR.json and cosivina/<case>/model.json.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from measure import Timing, one_field, per_step, seconds

import dftgraph

# The peer's modes to try. Its numba mode fails to load dccs and WOLVES.
CASES = {"three_layer_change_detection": ["numpy", "numba"], "dccs": ["numpy"]}
# Otherwise glibc may hand NumPy's temporary arrays back at each step, which can double the time.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}


def study_step(participants, folder):
    """Whole Smith & Yu participants through `run_study`, with scoring and saving."""
    study = dftgraph.load_study("smith-yu")
    steps = sum(trial.steps(study.model) for trial in study.trials())
    dftgraph.Simulation(study.model)  # loads the engine, as a worker does once
    return Timing.of(
        [
            seconds(
                dftgraph.run_study,
                study,
                n=1,
                seed=seed,
                jobs=1,
                output=folder / str(seed),
                report=False,
            )
            / steps
            for seed in range(participants)
        ]
    )


def with_noise(settings, folder):
    document = json.loads(settings.read_text())
    for element in document["simulator"]["elements"]:
        if element["class"] == "NormalNoise":
            element["param"]["amplitude"] = 1
    noisy = folder / f"{settings.parent.name}.json"
    noisy.write_text(json.dumps(document))
    return noisy


def time_peer(clone, settings, form, environment):
    command = [sys.executable, Path(__file__).with_name("peer.py"), clone, settings, *form, "3"]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    timing = None if run.returncode else Timing(*json.loads(run.stdout.splitlines()[-1]))
    name = ", ".join([*form, *["keeping memory"] * bool(environment)])
    print(f"  cosivina_python, {name}: {timing or 'does not load'}", flush=True)
    return timing


def fastest_peer(clone, settings, modes):
    """The quickest of the peer's forms that load this model."""
    forms = product(modes, ("direct", "fft"))
    timings = [(t, form) for form in forms if (t := time_peer(clone, settings, form, {}))]
    timing, form = min(timings)
    return min(timing, time_peer(clone, settings, form, KEEP_MEMORY))


def compare(title, model, compiled, clone=None, settings=None, modes=("numpy",)):
    baseline = per_step(model, "numpy")
    print(f"{title}\n  compiled: {compiled}\n  numpy engine: {baseline}", flush=True)
    print(f"  {baseline.mean / compiled.mean:.0f} times the numpy engine", flush=True)
    if clone and settings:
        peer = fastest_peer(clone, settings, modes)
        print(f"  {peer.mean / compiled.mean:.0f} times cosivina_python at its fastest", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--participants", type=int, default=5)
    given = parser.parse_args()
    if given.peer and not given.reference:
        parser.error("--peer needs --reference, for the settings files")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        settings = given.reference and given.reference / "wolves" / "wolvesPaperPR.json"
        compiled = study_step(given.participants, folder)
        compare("WOLVES, Smith & Yu", dftgraph.load("wolves"), compiled, given.peer, settings)
        compare("One field of 100 sites", one_field(100), per_step(one_field(100)))
        for case in CASES if given.reference else ():
            settings = with_noise(given.reference / "cosivina" / case / "model.json", folder)
            model = dftgraph.load(settings)
            compare(case, model, per_step(model), given.peer, settings, CASES[case])


if __name__ == "__main__":
    main()
