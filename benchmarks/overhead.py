"""What a trial, a participant and a call cost beyond their own steps, in steps of `selection`.

Usage: python benchmarks/overhead.py [--rounds 5]
"""

import argparse
import gc
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import Timing

import dftgraph
from dftgraph import Simulation

STEPS = 160  # of a trial
MODEL = """
dimensions: {space: {sites: 100, ring: true}}
nodes:
  cue:  {type: stimulus, event: cue, to: u, amplitude: 6, sigma: 4}
  go:   {type: stimulus, event: go, to: act, amplitude: 100}
  u:    {type: field, over: [space], tau: 10, lateral: {gain: 12, sigma: 4}, global: -0.6, noise: 1}
  act:  {type: field, tau: 10, noise: 0.1}
  choice: {type: peak, from: u}
connections:
  - {from: u, to: act, gain: 0.01}
"""
STUDY = """
model: model.yaml
design:
  trials:
    t:
      factors: {{place: [25, 75]}}
      reset: true
      {length}
      events:
        - {{stimulus: cue, onset_ms: 0, duration_ms: 160, space: $place}}
        - {{stimulus: go, onset_ms: 159, duration_ms: 1}}
  repeat: {repeat}
  measures: {{chosen: {{node: choice, above: 50}}}}
{individuals}
"""
FIXED = "duration_ms: 160"
UNTIL = "duration_ms: 400\n      until: {node: act, above: 0}"  # which `go` meets in step 160
OWN_VALUES = "individuals: {u.h: {uniform: [-5.2, -4.8]}}"


def processor_seconds(action):
    gc.collect()  # or else the garbage of an earlier measurement would count
    start = time.process_time()
    action()
    return time.process_time() - start


def study_seconds(folder, trials, n, length=FIXED, individuals=""):
    text = STUDY.format(length=length, repeat=trials // 2, individuals=individuals)
    (folder / "study.yaml").write_text(text)
    study = dftgraph.load_study(folder / "study.yaml")
    return processor_seconds(lambda: dftgraph.evaluate(study, n=n, jobs=1))


def step_seconds(model, record=(), steps=50_000):
    simulation = Simulation(model, watch=record)
    simulation.present(model.events)
    simulation.advance(10, record)
    return processor_seconds(lambda: simulation.advance(steps, record)) / steps


def one_round(folder):
    """Seconds beyond the steps. Differences between two sizes leave out what is done only once."""
    model = dftgraph.load(folder / "model.yaml")
    step, recorded_step = step_seconds(model), step_seconds(model, ["choice"])

    def trial(length):
        few, many = (study_seconds(folder, trials, 20, length) for trials in (2, 202))
        return (many - few) / (20 * 200) - STEPS * recorded_step

    def participant(individuals, cost_of_trial):
        few, many = (study_seconds(folder, 2, n, individuals=individuals) for n in (10, 310))
        return (many - few) / 300 - 2 * (cost_of_trial + STEPS * recorded_step)

    def each_step(action, steps=5000):
        simulation = Simulation(model)
        simulation.advance(1)
        return processor_seconds(lambda: action(simulation, steps)) / steps - step

    def singly(simulation, steps):
        for _ in range(steps):
            simulation.advance(1)

    def with_input(feed):
        return lambda simulation, steps: simulation.advance(steps, inputs={"cue": feed})

    patterns = np.random.default_rng(0).random((5000, 100))
    return {
        "A trial of fixed length": (fixed := trial(FIXED)),
        "A trial with `until` and no `for_ms`": trial(UNTIL),
        "A further participant": participant("", fixed),
        "A participant with values of its own": participant(OWN_VALUES, fixed),
        "`advance(1)`": each_step(singly),
        "A step with a function in `inputs`": each_step(with_input(lambda _: patterns[0])),
        "A step with an array in `inputs`": each_step(with_input(patterns)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, selection = parser.parse_args().rounds, dftgraph.load("selection")
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "model.yaml").write_text(MODEL)
        study_seconds(Path(name), 2, 2)  # which loads the libraries
        measured = [(step_seconds(selection), one_round(Path(name))) for _ in range(rounds)]
    print("A step of `selection`:", Timing.of([step for step, _ in measured]))
    for row in measured[0][1]:
        steps = Timing.of([costs[row] / step for step, costs in measured])
        seconds = Timing.of([costs[row] for _, costs in measured])
        print(f"{row:<40}{steps.mean:10.1f} ± {steps.error:<8.1f} steps   {seconds}")


if __name__ == "__main__":
    main()
