"""Small models at the edge of an instability have the same statistics on every engine.

In each, a weak input decides what happens. `exact` draws the same noise as `compiled`, so the two
are compared trial by trial, and a few hundred trials resolve what thousands of independent ones do.
The limit is the standard error of a study of 3000 trials. benchmarks/edges.py tries more models.
"""

from pathlib import Path

import numpy as np
import pytest

from dftgraph import Model, Simulation, load

CASES = Path(__file__).parents[1] / "data" / "edges"
TRIALS, STUDY_SIZE = 300, 3000
PLANE = {"type": "field", "over": ["x", "y"], "tau": 5}


def outcomes(model, engine, node, steps, trials=TRIALS):
    simulation, found = Simulation(model, engine=engine), []
    for _ in range(trials):
        simulation.reset(learned=True)
        found.append(simulation.advance(steps, [node], every=steps)[node][0])
    return np.array(found, float)


def assert_same_mean(ours, exact):
    difference = ours - exact
    uncertainty = 2 * difference.std() / np.sqrt(len(difference))
    assert abs(difference.mean()) <= exact.std() / np.sqrt(STUDY_SIZE) + uncertainty


def fed_by(nodes, links, h=-1.565, **dimensions):
    """The plane of faint-source.yaml, which needs about 0.006 more from these nodes to ignite."""
    document = (
        load(CASES / "faint-source.yaml").remove("source", "boost").set({"u.h": h}).document()
    )
    links = [{"to": "u", "sigma": 2, "label": "weak"} | link for link in links]
    return Model(document["dimensions"] | dimensions, document["nodes"] | nodes, links)


def spot(to, **parameters):
    return {"type": "stimulus", "to": to, "sigma": 2, "position": 9, "amplitude": 9} | parameters


WEAK_INPUTS = {
    "a faint source": lambda: fed_by(
        {"s": PLANE, "boost": {"type": "stimulus", "to": "s", "amplitude": 3.73}}, [{"from": "s"}]
    ),
    "a faint link": lambda: fed_by(
        {"s": PLANE, "on": {"type": "stimulus", "to": "s", "amplitude": 9}},
        [{"from": "s", "gain": 0.006}],
    ),
    "a young trace": lambda: fed_by(
        {"s": PLANE | {"h": 2}, "m": {"type": "trace", "from": "s", "tau_build": 20_000}},
        [{"from": "m"}],
    ),
    "a low plateau beside a peak": lambda: fed_by(
        {"s": PLANE, "peak": spot("s"), "low": {"type": "stimulus", "to": "s", "amplitude": 3.73}},
        [{"from": "s", "gain": -1}],
        h=-1.546,
    ),
    "faint ridges that cross": lambda: fed_by(
        {"s": PLANE | {"h": -1.75}}
        | {f"ridge_{d}": spot("s", over=[d], sigma=12, amplitude=0.2) for d in "xy"},
        [{"from": "s", "gain": 2.6, "sigma": 4}],
    ),
    "many small links": lambda: fed_by(
        {f"s{n}": PLANE for n in range(8)}
        | {"low": {"type": "stimulus", "to": [f"s{n}" for n in range(8)], "amplitude": 3.2}},
        [{"from": f"s{n}", "sigma": 4} for n in range(8)],
    ),
    "a noisy source far below threshold": lambda: fed_by(
        {"s": PLANE | {"h": -3.2, "noise": 0.7}},
        [{"from": "s", "gain": 0.6, "over": [], "sigma": 0}],
    ),
    "three dimensions": lambda: fed_by(
        {
            "s": PLANE | {"over": ["x", "y", "z"]},
            "low": {"type": "stimulus", "to": "s", "amplitude": 3.55},
            "relay": PLANE | {"over": ["x", "y", "z"], "h": 0, "output": "rectified", "noise": 0},
        },
        [{"from": "s", "to": "relay", "label": ""}, {"from": "relay"}],
        z={"sites": 2, "ring": True},
    ),
}


@pytest.mark.parametrize("name", WEAK_INPUTS)
def test_ignition_and_its_time(name):
    model = WEAK_INPUTS[name]()
    weak = [link for link, node in model.nodes.items() if node.label == "weak"]
    ours, exact = (outcomes(model, engine, "rt", 200) for engine in ("compiled", "exact"))
    lesioned = outcomes(model.remove(*weak), "exact", "rt", 200, 100)
    assert 0.1 < np.isfinite(exact).mean() < 0.9
    assert abs(np.isfinite(exact).mean() - np.isfinite(lesioned).mean()) > 0.1
    assert_same_mean(np.isfinite(ours) * 1.0, np.isfinite(exact) * 1.0)
    assert_same_mean(np.fmin(ours, 200), np.fmin(exact, 200))


def test_a_choice_and_the_lesion_of_its_weak_prime():
    model = load(CASES / "weak-link.yaml")
    intact, lesioned = (
        {e: 1.0 * (outcomes(each, e, "choice", 70, 1000) < 24) for e in ("compiled", "exact")}
        for each in (model, model.remove("prime->u"))
    )
    effects = {engine: lesioned[engine] - intact[engine] for engine in intact}
    assert effects["exact"].mean() < -0.04
    assert_same_mean(intact["compiled"], intact["exact"])
    assert_same_mean(effects["compiled"], effects["exact"])


def test_the_noise_of_a_low_plane_reaches_a_node_that_has_no_other():
    nodes = {
        "s": PLANE | {"h": -4, "noise": 0.5},
        "node": {"type": "field", "tau": 5, "h": -3.925e-4},
        "rt": {"type": "threshold_time", "from": "node"},
    }
    model = Model({"x": {"sites": 50}, "y": {"sites": 55}}, nodes, [{"from": "s", "to": "node"}])
    ours, exact = (outcomes(model, engine, "rt", 100) for engine in ("compiled", "exact"))
    assert 0.1 < np.isfinite(exact).mean() < 0.9
    assert_same_mean(np.fmin(ours, 100), np.fmin(exact, 100))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"a.tau": 200, "a.noise": 3.2, "a.h": -7.5, "b.tau": 5, "b.h": -0.0356},
        {"a.tau": 10, "a.noise": 0.7, "a.h": -8.6, "b.tau": 80, "b.h": -0.0086},
    ],
    ids=["equal time constants", "a slow source", "a slow receiver"],
)
def test_a_receiver_with_little_noise_of_its_own_gets_that_of_its_source(changes):
    model = load(CASES / "missing-noise.yaml").set(changes)
    ours, exact = (outcomes(model, engine, "rt", 400) for engine in ("compiled", "exact"))
    assert 0.1 < np.isfinite(exact).mean() < 0.9
    assert_same_mean(np.isfinite(ours) * 1.0, np.isfinite(exact) * 1.0)
    assert_same_mean(np.fmin(ours, 400), np.fmin(exact, 400))


@pytest.mark.slow
def test_the_compiled_engine_ignites_as_often_as_the_equations():
    """The numpy engine has other noise, so this needs independent trials. The limit is 3 errors."""
    model = load(CASES / "faint-source.yaml")
    ours = np.isfinite(outcomes(model, "compiled", "rt", 200, 1500))
    equations = np.isfinite(outcomes(model, "numpy", "rt", 200, 150))
    error = np.sqrt(ours.var() / len(ours) + equations.var() / len(equations))
    assert abs(ours.mean() - equations.mean()) < 3 * error
    assert ours.mean() == pytest.approx(0.30, abs=0.04)
