"""Random models at the edge of an instability: does `compiled` give the statistics of `exact`?

    python benchmarks/edges.py [--models 60] [--trials 1000] [--seed 0]

In each model, weak inputs of random kinds feed a plane in which two places race to ignite. In every
second model the plane has little noise of its own, and gets about as much from a source far below
threshold, with another time constant. Its resting level is tuned until about half of the trials
ignite. Both engines then run the same trials with the same noise, intact and with the weak inputs
cut. Each difference is given with its own standard error, in units of the standard error that a
study of 3000 trials would have.
"""

import argparse
import logging
import math

import numpy as np

from dftgraph import Model, Simulation

STEPS, STUDY_SIZE = 120, 3000


def random_model(rng):
    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    def spot(target, amplitude, x, sigma=4):
        place = {"x": float(x), "y": sizes["y"] / 2}
        return {
            "type": "stimulus",
            "to": target,
            "amplitude": amplitude,
            "sigma": sigma,
            "position": place,
        }

    def noise(strength):
        return {"strength": strength, "sigma": one_of(0, 1, 2)}

    sizes = {"x": int(rng.integers(48, 80)), "y": int(rng.integers(20, 48))}
    dimensions = {
        name: {"sites": n, "ring": one_of(True, True, False)} for name, n in sizes.items()
    }
    plane = {"type": "field", "over": ["x", "y"]}
    hat = [{"gain": one_of(10, 20), "sigma": one_of(2, 4, 5)}, {"gain": one_of(0, -6), "sigma": 8}]
    output = one_of("logistic", "logistic", "logistic", "heaviside", "abs_sigmoid")
    nodes = {
        "u": plane | {"tau": one_of(3, 5, 10), "beta": one_of(2, 4, 8), "output": output},
        "left": spot("u", 3, sizes["x"] // 4),
        "right": spot("u", 3, sizes["x"] // 4 + sizes["x"] // 2),
        "rt": {"type": "threshold_time", "from": "u", "threshold": 1},
        "choice": {"type": "peak", "from": "u", "along": "x", "threshold": -9},
    }
    strength = one_of(0.05, 0.3, 1, 2)
    nodes["u"] |= {"lateral": hat, "global": one_of(0, -0.002), "noise": noise(strength)}
    links, count = [], one_of(1, 1, 2, 5)
    for name in (f"source{index}" for index in range(count)):
        beta, level = one_of(2, 4), 10 ** rng.uniform(-6, -1)  # of its output on a plateau
        lift = 5 + math.log(level) / beta
        nodes[name] = plane | {
            "tau": one_of(2, 5, 20),
            "beta": beta,
            "noise": noise(one_of(0, 0.5, 1)),
        }
        nodes[f"{name}.plateau"] = spot(name, lift, sizes["x"] // 4, one_of(3, 10, math.inf))
        if rng.random() < 0.4:
            nodes[f"{name}.peak"] = spot(name, 9, rng.uniform(1, sizes["x"]), 2)
        sender, size = name, 1 if f"{name}.peak" in nodes else level
        if size == 1 and rng.random() < 0.5:
            nodes[sender := f"{name}.trace"] = {"type": "trace", "from": name, "tau_build": 500}
        over = one_of(["x", "y"], ["x", "y"], ["x"], [])
        summed = math.prod(n for dim, n in sizes.items() if dim not in over)
        gain = one_of(1, -1) * strength * 10 ** rng.uniform(-2.5, -1) / count / size / summed
        kernel = {"sigma": one_of(0, 2, 4, 8) if over else 0, "gain": float(np.clip(gain, -50, 50))}
        links.append({"from": sender, "to": "u", "over": over, **kernel})
    return Model(dimensions, nodes, links)


def with_noise_passed_on(model, rng):
    own, level = rng.choice([0.003, 0.01, 0.03]), 10 ** rng.uniform(-4.5, -3)
    tau = float(rng.choice([2, 30, 100, 300]))
    noise = 0.2 * math.sqrt(2 * tau)  # which spreads its activation by 0.2
    source = {"type": "field", "over": ["x", "y"], "tau": tau, "beta": 1, "noise": noise}
    # Its mean input is about as large as the spread that the plane's own noise builds up.
    gain = float(own / math.sqrt(2 * model.nodes["u"].tau) * rng.uniform(0.5, 2.5) / level)
    document = (
        model.remove("source*").set({"u.noise": float(own), "u.output": "heaviside"}).document()
    )
    nodes = document["nodes"] | {"source": source | {"h": math.log(level)}}
    return Model(document["dimensions"], nodes, [{"from": "source", "to": "u", "gain": gain}])


def run(model, engine, trials, seed):
    """For each trial: whether it ignited, when (or the last step), and whether on the left."""
    simulation, rows = Simulation(model, engine=engine, seed=seed), []
    for _ in range(trials):
        simulation.reset(learned=True)
        last = simulation.advance(STEPS, ["rt", "choice"], every=STEPS)
        left = last["choice"][0] < model.dimensions["x"].sites / 2
        rows.append((np.isfinite(last["rt"][0]), np.fmin(last["rt"][0], STEPS), left))
    return np.array(rows, float)


def at_the_edge(model):
    low, high = -14.0, 0.0
    for halving in range(20):
        model = model.set({"u.h": (h := (low + high) / 2)})
        ignites = run(model, "exact", 3 if halving < 6 else 20, seed=1)[:, 0].mean() > 0.5
        low, high = (low, h) if ignites else (h, high)
    return model


def compare(model, trials):
    """The share that ignites, and each statistic's difference and error in a study's errors."""
    lesioned = model.remove("source*")
    intact, cut = (
        {e: run(m, e, trials, 2) for e in ("compiled", "exact")} for m in (model, lesioned)
    )
    ours, exact = (np.column_stack([intact[e], (cut[e] - intact[e])[:, 0]]) for e in intact)
    # No study resolves less than one trial, even where all of them come out alike.
    unit = np.maximum(exact.std(axis=0) / math.sqrt(STUDY_SIZE), 1 / STUDY_SIZE)
    errors = (ours - exact).std(axis=0) / math.sqrt(trials)
    return exact[:, 0].mean(), (ours - exact).mean(axis=0) / unit, errors / unit


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=60)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.disable(logging.INFO)
    names, results = ("ignition", "reaction time", "choice", "lesion"), []
    for number in range(given.models):
        rng = np.random.default_rng([given.seed, number])
        model = random_model(rng)
        model = at_the_edge(with_noise_passed_on(model, rng) if number % 2 else model)
        share, differences, errors = compare(model, given.trials)
        results.append((np.abs(differences), errors))
        found = [
            f"{n} {d:+.2f} ± {e:.2f}" for n, d, e in zip(names, differences, errors, strict=True)
        ]
        print(f"Model {number}: {share:.2f} ignite;", ", ".join(found), flush=True)
    sizes, errors = np.transpose(results, (1, 2, 0))
    for name, size, error in zip(names, sizes, errors, strict=True):
        worst = size.argmax()
        at_worst = f"{size[worst]:.2f} ± {error[worst]:.2f} in model {worst}"
        print(f"{name}: at worst {at_worst}, and on average {size.mean():.2f}")


if __name__ == "__main__":
    main()
