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

CASES = ("three_layer_change_detection", "dccs")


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


def fastest_peer(clone, settings):
    """The quickest of the peer's forms that load this model."""
    timings = {}
    for form in product(("numpy", "numba"), ("direct", "fft")):
        command = [sys.executable, Path(__file__).with_name("peer.py"), clone, settings, *form, "3"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode == 0:
            timings[form] = Timing(*json.loads(run.stdout.splitlines()[-1]))
        result = timings.get(form) or f"failed: {run.stderr.strip().splitlines()[-1][:60]}"
        print(f"  cosivina_python, {', '.join(form)}: {result}", flush=True)
    return min(timings.values())


def compare(title, model, compiled, clone=None, settings=None):
    baseline = per_step(model, "numpy")
    print(f"{title}\n  compiled: {compiled}\n  numpy engine: {baseline}", flush=True)
    print(f"  {baseline.mean / compiled.mean:.0f} times the numpy engine", flush=True)
    if clone and settings:
        peer = fastest_peer(clone, settings)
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
            compare(case, model, per_step(model), given.peer, settings)


if __name__ == "__main__":
    main()
