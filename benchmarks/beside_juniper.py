"""The same noisy field in dftgraph and in JUNIPER (github.com/cedar/juniper), on one core.

    python benchmarks/beside_juniper.py CLONE

The packages that JUNIPER needs must be installed beside dftgraph. The borders are open, since
JUNIPER has no rings. It convolves directly or by FFT, whichever is faster for the field.
"""

import argparse
import importlib
import os
import sys
from pathlib import Path

import numpy as np
from timing import Timing, seconds

from dftgraph import Model, Simulation

SHAPES = (100,), (100, 100), (50, 50, 20), (20, 20, 20, 20)
GAINS = {2: 15, 4: -10}  # of the lateral kernel's parts, by their sigma
TAU, H, BETA, GLOBAL = 5, -5, 4, -1e-4
AMPLITUDE, WIDTH, POSITION = 6, 4, 8
JUNIPER_DT = 0.02  # seconds
STEPS_TO_COMPARE, TOLERANCE = 20, 1e-4
ROUNDS = 5


def ours(shape, noise, engine):
    dimensions = {f"d{axis}": {"sites": sites, "start": 0} for axis, sites in enumerate(shape)}
    lateral = [{"gain": gain, "sigma": sigma} for sigma, gain in GAINS.items()]
    field = {"type": "field", "over": list(dimensions), "tau": TAU, "h": H, "beta": BETA}
    bump = {"amplitude": AMPLITUDE, "sigma": WIDTH, "position": POSITION}
    nodes = {
        "u": field | {"lateral": lateral, "global": GLOBAL, "noise": noise},
        "input": {"type": "stimulus", "to": "u", **bump},
    }
    return Simulation(Model(dimensions, nodes), engine=engine)


def theirs(juniper, shape, noise, fft):
    """A function that runs so many steps, and returns the activation."""
    juniper.delete_arch()
    architecture, rank, parts = juniper.get_arch(), len(shape), []
    for sigma, gain in GAINS.items():
        radius = 3 * (max(GAINS) if rank == 1 else sigma)  # where dftgraph cuts it off
        size = {"sigma": [sigma] * rank, "shape": [2 * radius + 1] * rank}
        settings = {"amplitude": gain, "normalized": True, "factorized": not fft}
        parts.append(juniper.Gaussian(size | settings))
    field = juniper.NeuralField(
        "u",
        shape,
        sigmoid="ExpSigmoid",
        beta=BETA,
        resting_level=H,
        global_inhibition=GLOBAL,
        input_noise_gain=noise * (1000 * JUNIPER_DT) ** 0.5,
        tau=TAU * JUNIPER_DT,
        lateral_kernel=juniper.LateralKernel({"kernels": parts}),
    )
    juniper.GaussInput("input", shape, [WIDTH] * rank, AMPLITUDE, [POSITION] * rank) >> field
    architecture.compile()

    def advance(steps):
        architecture.run_simulation(steps, print_timing=False)
        return architecture.engine.state.record(architecture.engine.compile_info, "u.activation")

    return advance


def timer(advance):
    """A function that gives the time of a step, from a batch of at least 0.1 s."""
    advance(1)
    steps = 1
    while seconds(advance, steps) < 0.1:
        steps *= 2
    return lambda: seconds(advance, steps) / steps


def compare(juniper, shape):
    peers = {fft: timer(theirs(juniper, shape, 1, fft)) for fft in (False, True)}
    fft = min(peers, key=lambda each: peers[each]())
    expected = theirs(juniper, shape, 0, fft)(STEPS_TO_COMPARE + 1)  # its input comes a step later
    timers, differences = {"JUNIPER": peers[fft]}, {}
    for engine in ("compiled", "exact"):
        activation = ours(shape, 0, engine).advance(STEPS_TO_COMPARE, ["u"])["u"][-1]
        differences[engine] = np.abs(activation - expected).max()
        timers[engine] = timer(ours(shape, 1, engine).advance)
    if not differences["exact"] < TOLERANCE:
        sys.exit(f"Without noise, the activations in {shape} differ by {differences['exact']:.2g}.")

    times = {name: np.zeros(ROUNDS) for name in timers}
    for turn in range(ROUNDS):  # in turns, so that all feel the same load
        for name, timed in timers.items():
            times[name][turn] = timed()
    print(f"{' x '.join(map(str, shape))}, with a peak of {expected.max():.2f} without noise")
    print(f"  JUNIPER, {'FFT' if fft else 'direct'}: {Timing.of(times['JUNIPER'])}")
    for engine, difference in differences.items():
        ratio = Timing.of(times["JUNIPER"] / times[engine])
        print(
            f"  {engine}: {Timing.of(times[engine])}; {ratio.mean:.1f} ± {ratio.error:.2f} times "
            f"as fast; differs by {difference:.0e} without noise",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    sys.path.insert(0, str(parser.parse_args().clone / "src"))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    juniper = importlib.import_module("juniper")
    for shape in SHAPES:
        compare(juniper, shape)


if __name__ == "__main__":
    main()
