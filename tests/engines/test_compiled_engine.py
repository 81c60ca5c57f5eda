"""The compiled engine against the numpy engine, on random models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dftgraph import Model, Simulation

# Around the sizes of a vector, a wide vector and a tile.
SITES = st.sampled_from([1, 2, 3, 5, 9, 10, 11, 15, 16, 17, 31, 33, 63, 64, 65, 70, 129])
SIGMAS = st.sampled_from([0, 0.4, 1, 2.5, 7, 200])
SEEDS = st.integers(0, 2**32 - 1)


@st.composite
def dimensions(draw, least=1, most=4):
    count = draw(st.integers(least, most))
    sites = SITES if count < 3 else st.sampled_from([1, 2, 3, 5, 11, 17])
    return {name: {"sites": draw(sites), "ring": draw(st.booleans())} for name in "abcd"[:count]}


def some_of(names):
    return st.lists(st.sampled_from(list(names)), unique=True)


@st.composite
def kernels(draw, over):
    part = {"gain": draw(st.sampled_from([-3, 0.5, 2]))}
    if over and draw(st.integers(0, 4)) == 0:
        shape = [draw(st.sampled_from([1, 3, 7 if len(over) > 1 else 41])) for _ in over]
        return part | {"taps": np.random.default_rng(draw(SEEDS)).normal(size=shape) / 10}
    if over:
        part["sigma"] = {name: draw(SIGMAS) for name in over}
        part["normalize"] = draw(st.booleans()) or max(part["sigma"].values()) > 1
    return part


def pattern(seed, dims, over, density=1.0):
    rng = np.random.default_rng(seed)
    shape = [dims[name]["sites"] for name in over]
    values = rng.normal(size=shape) * (rng.random(shape) < density)
    return {"type": "stimulus", "over": list(over), "pattern": values}


def both(model, steps, record, engine="exact"):
    return [
        Simulation(model, engine=each, noise=False).advance(steps, record)
        for each in (engine, "numpy")
    ]


def assert_engines_agree(model, steps, record, atol=2e-5, engine="exact"):
    compiled, reference = both(model, steps, record, engine)
    for name in record:
        scale = max(1, np.abs(reference[name]).max())
        assert_allclose(compiled[name], reference[name], rtol=0, atol=atol * scale, err_msg=name)


@pytest.mark.parametrize("rank", [1, 2, 3, 4])
@given(st.data(), SEEDS, st.sampled_from([0.01, 0.2, 1]))
def test_convolution(rank, data, seed, density):
    dims = data.draw(dimensions(rank, rank))
    kernel = data.draw(st.lists(kernels(list(dims)), min_size=1, max_size=2))
    nodes = {
        "x": pattern(seed, dims, dims, density),
        "y": {"type": "projection", "from": "x", "kernel": kernel},
    }
    assert_engines_agree(Model(dims, nodes), 1, ["y"])


@pytest.mark.parametrize("ring", [False, True])
@pytest.mark.parametrize("offset", [{"c": 40}, {"b": -9}, {"a": 2, "b": 5, "c": -33}])
def test_kernel_that_moves_three_dimensions_far(offset, ring):
    """With open borders it reaches only some sites. The others must not keep earlier values."""
    dims = {name: {"sites": n, "ring": ring} for name, n in {"a": 3, "b": 13, "c": 90}.items()}
    nodes = {
        "x": pattern(0, dims, dims) | {"to": "u"},
        "u": {"type": "field", "over": list(dims), "tau": 2, "h": 0},
    }
    nodes["u"]["lateral"] = [{"sigma": 1}, {"sigma": 2, "offset": offset}]
    assert_engines_agree(Model(dims, nodes), 3, ["u"])


@given(st.data(), SEEDS)
def test_sums_and_products(data, seed):
    dims = data.draw(dimensions())
    first, second = data.draw(some_of(dims)), data.draw(some_of(dims))
    kept = [name for name in data.draw(some_of(dims)) if name in first + second]
    nodes = {
        "x": pattern(seed, dims, first) | {"to": "sum"},
        "y": pattern(seed + 1, dims, second) | {"to": "sum"},
        "sum": {"type": "sum", "over": list(dims)},
        "part": {
            "type": "projection",
            "from": "sum",
            "over": data.draw(some_of(dims)),
            "global": 0.1,
        },
        "total": {"type": "total", "from": "x"},
        "product": {"type": "product", "from": "x", "by": "y", "over": kept, "gain": 2},
        "logistic": {"type": "nonlinearity", "from": "sum", "beta": 30, "threshold": 0.2},
        "rectified": {"type": "nonlinearity", "from": "sum", "function": "rectified"},
    }
    assert_engines_agree(Model(dims, nodes), 1, list(nodes))


@given(st.data(), SEEDS)
def test_transforms(data, seed):
    dims = data.draw(dimensions(1, 3))
    over = data.draw(st.permutations(list(dims)))
    offset = {name: data.draw(st.sampled_from([0, -1.5, 2])) for name in dims}
    nodes = {
        "x": pattern(seed, dims, over),
        "moved": {"type": "shift", "from": "x", "offset": offset},
        "flipped": {"type": "resample", "from": "moved", "flip": data.draw(some_of(dims))},
    }
    assert_engines_agree(Model(dims, nodes), 1, list(nodes))


@given(st.data(), SEEDS, st.sampled_from([-9, 1.5, 9]))
def test_read_outs(data, seed, threshold):
    dims = data.draw(dimensions(1, 3))
    read = {"from": "x", "threshold": threshold}
    nodes = {
        "x": pattern(seed, dims, data.draw(st.permutations(list(dims)))) | {"during": [1, 3]},
        "where": {"type": "peak", "along": data.draw(st.sampled_from(list(dims))), **read},
        "when": {"type": "threshold_time", **read},
    }
    compiled, reference = both(Model(dims, nodes, ms_per_unit=8), 4, ["where", "when"])
    assert_array_equal(compiled["where"], reference["where"])
    assert_array_equal(compiled["when"], reference["when"])


@st.composite
def architectures(draw):
    dims = draw(dimensions(1, 3))
    overs = {f"f{index}": draw(some_of(dims)) for index in range(draw(st.integers(1, 4)))}
    nodes, connections = {}, []
    for name, over in overs.items():
        nodes[name] = {"type": "field", "over": over, "tau": 4, "h": -1, "beta": 1, "global": -1e-4}
        nodes[name]["lateral"] = draw(st.lists(kernels(over), max_size=2))
        timing = {"during": draw(st.sampled_from([[0, 99], [2, 5]])), "to": name, "amplitude": 3}
        nodes[f"{name}.input"] = pattern(draw(SEEDS), dims, over) | timing
        nodes[f"{name}.trace"] = {"type": "trace", "from": name, "tau_build": 3, "threshold": 0}
        nodes[f"{name}.late"] = {"type": "delay", "from": name, "duration": 2}
        for source, its_over in overs.items():
            shared = [dim for dim in its_over if dim in over]
            kernel = draw(kernels(shared))
            sender = source + draw(st.sampled_from(["", "", ".trace", ".late", ".input"]))
            summed = np.prod([dims[dim]["sites"] for dim in its_over if dim not in over])
            link = {
                "from": sender,
                "to": name,
                "over": shared,
                "kernel": [kernel],
                "gain": 1 / summed,
            }
            connections.append(link | draw(st.sampled_from([{}, {}, {"previous_step": sender}])))
            if source < name and "." not in sender and draw(st.booleans()):
                nodes[name].setdefault("same_step", []).append(f"{sender}->{name}")
            if source != name and shared == its_over and draw(st.booleans()):
                nodes.setdefault(f"{source}.raw", {"type": "activation", "from": source, "to": []})
                nodes[f"{source}.raw"]["to"].append(name)
    return Model(dims, nodes, connections)


@pytest.mark.parametrize("engine", ["exact", "compiled"])
@given(architectures())
def test_whole_architectures(engine, model):
    assert_engines_agree(model, 8, list(model.nodes), 2e-4, engine)


@given(architectures(), st.integers(0, 5))
def test_watching_and_restoring_change_no_bit(model, pause):
    model = model.set({"f?.noise": {"strength": 1, "sigma": 0}})
    fields = model.select("f?")
    plain, probed = Simulation(model), Simulation(model)
    plain.advance(8)
    probed.advance(pause)
    probed.advance(8 - pause, list(model.wiring))
    for name in fields:
        assert_array_equal(plain[name], probed[name])


@given(st.data(), SEEDS, st.sampled_from(["outstar", "instar", "oja", "delta"]))
def test_hebbian_weights(data, seed, rule):
    dims = data.draw(dimensions(2, 3))
    pre = data.draw(some_of(dims))
    nodes = {
        "x": pattern(seed, dims, pre),
        "y": pattern(seed + 1, dims, [name for name in dims if name not in pre]),
        "gate": {"type": "stimulus", "over": [], "during": [1, 3]},
        "w": {"type": "hebbian", "from": "x", "post": "y", "gate": "gate", "rule": rule},
    }
    assert_engines_agree(Model(dims, nodes).set({"w.silent_rate": 0.1, "w.initial": 0.5}), 5, ["w"])


def test_logistic_is_accurate_over_its_whole_range():
    x = np.concatenate([np.linspace(-40, 40, 20001), [-1e30, 1e30]])
    nodes = {
        "x": {"type": "stimulus", "over": "a", "pattern": x.astype(np.float32)},
        "y": {"type": "nonlinearity", "from": "x", "beta": 1},
    }
    compiled, reference = both(Model({"a": {"sites": len(x)}}, nodes), 1, ["y"])
    assert_allclose(compiled["y"], reference["y"], rtol=0, atol=2e-7)
    assert_allclose(compiled["y"], reference["y"], rtol=5e-6, atol=1e-18)
