"""Each approximation is really taken, keeps the mean, and stays within what docs/speed.md says."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dftgraph import Model, Simulation
from dftgraph.engines import APPROXIMATIONS

DISPLACED, RIPPLE = 5e-5, 7e-4
DIMENSIONS = {"a": {"sites": 44, "ring": True}, "b": {"sites": 70, "ring": True}}
SEEDS = st.integers(0, 2**32 - 1)


def plane(**parameters):
    return {"type": "field", "over": ["a", "b"], "tau": 1, "h": 0} | parameters


def errors(model, steps, name, only=None):
    """What one approximation, or all, changes in a node at each step; and its exact values."""
    without = [each for each in APPROXIMATIONS if only not in (None, each)]
    exact = Simulation(model, engine="exact").advance(steps, [name])[name].astype(float)
    return Simulation(model, without=without).advance(steps, [name])[name] - exact, exact


def sending(output, link, dimensions=DIMENSIONS, /, **reader):
    """A model whose source has this output, and whose reader copies what it gets."""
    nodes = {
        "push": {"type": "stimulus", "to": "source", "pattern": np.log(output / (1 - output))},
        "source": plane(beta=1),
        "reader": plane(**reader),
    }
    return Model(dimensions, nodes, [{"from": "source", "to": "reader", **link}])


@st.composite
def outputs(draw, shape):
    """Patches of many magnitudes: smooth, speckled, or in the stripes that a coarse grid misses."""
    rng, (rows, sites) = np.random.default_rng(draw(SEEDS)), np.indices(shape)
    period = draw(st.sampled_from([1, 3, 4, 1000]))
    texture = draw(
        st.sampled_from([rng.random(shape), (rows // period + sites // period) % 2 == 0])
    )
    patches = 10.0 ** rng.uniform(-9, -0.1, (9, 9))[rows // draw(st.integers(12, 50)), sites // 20]
    return 1e-12 + patches * texture


@given(st.data(), st.sampled_from([0.01, 1, -20]))
def test_no_input_is_off_by_more_than_the_tolerances(data, gain):
    sizes = [data.draw(st.sampled_from([7, 33, 44, 70, 101])) for _ in "ab"]
    dims = {
        n: {"sites": s, "ring": data.draw(st.booleans())} for n, s in zip("ab", sizes, strict=True)
    }
    link = {
        "gain": gain,
        "sigma": {name: data.draw(st.sampled_from([0, 2, 4, 9])) for name in dims},
    }
    link["offset"] = data.draw(st.sampled_from([0, 0, 3]))
    output = data.draw(outputs(sizes))
    for only, limit in (("summarise_quiet_tiles", 2 * DISPLACED), ("coarse_grid", RIPPLE)):
        error, exact = errors(sending(output, link, dims), 3, "reader", only)
        assert np.abs(error).max() <= limit + 1e-6 * np.abs(exact).max()


@pytest.mark.parametrize("over", [["a", "b"], ["a"], ["b"], []])
@pytest.mark.parametrize("level", [1e-12, 1e-9, 1e-6, 1e-3])
def test_a_weak_input_keeps_its_mean_however_weak(level, over):
    output = level * np.random.default_rng(0).uniform(0.1, 1, (44, 70))
    link = {"gain": 2, "sigma": 4 * bool(over), "over": over}
    error, exact = errors(sending(output, link, over=over), 9, "reader")
    assert abs(error[1:].mean()) < 1e-3 * exact[1:].mean()


@pytest.mark.parametrize(
    ("only", "level"), [("summarise_quiet_tiles", 2e-5), ("coarse_grid", 5e-3)]
)
def test_each_approximation_is_taken(only, level):
    output = level * np.random.default_rng(0).uniform(0.1, 1, (44, 70))
    error, _ = errors(sending(output, {"sigma": 4}), 3, "reader", only)
    assert np.abs(error).max() > 1e-5 * level


def crossing_ridges(h, over, lateral=0, seed=0):
    """A source without any local input, whose output is nowhere low enough to be quiet."""
    rng = np.random.default_rng(seed)
    nodes = {"source": plane(h=h, tau=2, beta=1), "wide": plane(), "sums": plane(over=over)}
    nodes["source"]["lateral"] = {"gain": lateral, "sigma": 4}
    for name, dim in DIMENSIONS.items():
        pattern = rng.uniform(0, 1.5, dim["sites"])
        nodes[f"along_{name}"] = {"type": "stimulus", "to": "source", "over": [name]}
        nodes[f"along_{name}"]["pattern"] = pattern
    links = [
        {"from": "source", "to": "wide", "sigma": 4},
        {"from": "source", "to": "sums", "over": over, "gain": 0.01},
    ]
    return Model(DIMENSIONS, nodes, links)


def product_errors(model, name):
    """Products go by the coarse grid, so both runs have that."""
    runs = (Simulation(model, without=each) for each in ([], ["summarise_quiet_tiles"]))
    ours, site_by_site = (run.advance(20, [name])[name].astype(float) for run in runs)
    return ours - site_by_site, site_by_site


@given(st.floats(-9.5, -5), st.sampled_from([["a"], ["b"]]), st.sampled_from([0, 3, -8]), SEEDS)
def test_ridges_as_a_product_stay_within_the_tolerance(h, over, lateral, seed):
    for name in ("wide", "sums"):
        error, _ = product_errors(crossing_ridges(h, over, lateral, seed), name)
        assert np.abs(error).max() <= DISPLACED


def test_ridges_are_taken_as_a_product_and_keep_their_mean():
    error, exact = product_errors(crossing_ridges(-9, ["a"]), "sums")
    assert exact[-1].min() > 0.01 * 70 * DISPLACED  # so no tile is quiet
    assert 1e-5 < abs(error[-1].mean()) / exact[-1].mean() < 1e-3


def test_a_faint_plateau_loses_over_an_open_border_what_it_should():
    borders = {name: each | {"ring": False} for name, each in DIMENSIONS.items()}
    error, exact = errors(sending(np.full((44, 70), 2e-5), {"sigma": 4}, borders), 3, "reader")
    assert exact[-1].min() < exact[-1].max() / 3
    assert np.abs(error).max() < 1e-5 * exact.max()


@pytest.mark.parametrize("output", ["heaviside", "rectified"])
def test_a_kinked_output_without_noise_tolerates_no_error(output):
    pattern = np.where(np.arange(70) < 20, 5e-3, 1e-7) * np.ones((44, 1))
    assert_array_equal(errors(sending(pattern, {"sigma": 4}, output=output), 3, "reader")[0], 0)


def test_many_links_share_one_tolerance():
    output = np.where(np.arange(70) < 32, 0.9 * DISPLACED, 1e-12) * np.ones((44, 1))
    document = sending(output, {}).document()
    nodes = {n: document["nodes"][n] for n in ("push", "reader")} | dict.fromkeys(
        "pqrstuvw", plane(beta=1)
    )
    nodes["push"] = nodes["push"] | {"to": list("pqrstuvw")}
    links = [{"from": name, "to": "reader", "sigma": 1} for name in "pqrstuvw"]
    error, exact = errors(Model(DIMENSIONS, nodes, links), 3, "reader")
    assert exact.max() > 7 * DISPLACED > 7 * np.abs(error).max()


@pytest.mark.parametrize(("noise", "limit"), [(0.01, 0.1), (1, 1), (100, 1)])
def test_weak_noise_narrows_the_tolerance_and_strong_noise_does_not_widen_it(noise, limit):
    worst = 0
    for level in 2.0 ** np.arange(-4, 4) * DISPLACED:
        output = np.where(np.arange(70) < 32, level, 1e-12) * np.ones((44, 1))
        model = sending(output, {"sigma": 1}, noise=noise)
        worst = max(worst, np.abs(errors(model, 3, "reader")[0]).max())
    assert 0.2 * limit < worst / DISPLACED <= limit + 0.7 * (noise == 100)  # float32, at 300


@pytest.mark.parametrize("output", ["logistic", "abs_sigmoid", "heaviside", "rectified"])
@pytest.mark.parametrize("over", [["a", "b"], ["b"], []])
def test_postponed_noise_leaves_no_bias_and_little_scatter(output, over):
    scatters = []
    for h in np.arange(-6, -0.5, 0.5):
        nodes = {
            "u": plane(tau=5, h=h, beta=2, output=output, noise={"strength": 1, "sigma": 1}),
            "reader": plane(over=over, tau=5, noise=1),
        }
        model = Model(DIMENSIONS, nodes, [{"from": "u", "to": "reader", "gain": 0.1}])
        error, _ = errors(model, 1000, "reader", "postpone_noise")
        batches = error.reshape(10, -1).mean(axis=1)
        assert abs(batches.mean()) < 0.2 * DISPLACED + 5 * batches.std(ddof=1) / np.sqrt(10)
        scatters.append(error.std() * 3)  # as a share of the reader's own noise
    assert max(scatters) < 0.05
    assert max(scatters) > 1e-4 or output != "logistic"


def passing_on(h, links, source=None, reader=None, **others):
    nodes = {
        "source": plane(tau=20, h=h, beta=1, noise=1) | (source or {}),
        "reader": plane(tau=20, h=-5) | (reader or {}),
    }
    links = [{"from": "source", "to": "reader"} | link for link in links]
    return Model({name: {"sites": 16, "ring": True} for name in "ab"}, nodes | others, links)


def noise_node(over, **keys):
    return {"type": "noise", "over": list(over), "strength": 0.3} | keys


STRONG = [{"gain": 20}]
NOISE_ROUTES = {
    "from a slow source to a fast reader": lambda h: passing_on(
        h, STRONG, {"tau": 500, "noise": 3}, {"tau": 2, "noise": 0.02}
    ),
    "from a fast source to a slow reader": lambda h: passing_on(
        h, STRONG, {"tau": 5}, {"tau": 100, "noise": 0.05}
    ),
    "with a step longer than tau": lambda h: passing_on(
        h, STRONG, {"tau": 0.6, "noise": 0.2}, {"tau": 0.55, "noise": 0.02}
    ),
    "by nine routes": lambda h: passing_on(
        h,
        [{"from": f"route{n}"} for n in range(9)],
        reader={"noise": 0.1},
        **{f"route{n}": {"type": "shift", "from": "source", "offset": n / 99} for n in range(9)},
    ),
    "to a reader whose own noise is smoothed on its way": lambda h: passing_on(
        h, [*STRONG, {"from": "white", "sigma": 4}], white=noise_node("ab")
    ),
    "to a reader whose own noise is a ridge": lambda h: passing_on(
        h, STRONG, ridge=noise_node("a", to="reader")
    ),
    "back to the field itself": lambda h: passing_on(
        -20, [], reader={"h": h / 4, "tau": 10, "noise": 0.3, "lateral": {"gain": 10}}
    ),
}


@pytest.mark.parametrize("route", NOISE_ROUTES)
def test_a_reader_keeps_the_variance_of_the_noise_that_is_passed_on(route):
    def variance(course):  # between neighbours, which a ridge of noise does not hide
        return np.diff(course[300:], axis=2).var()

    for h in np.arange(-12, -6, 0.5):
        error, exact = errors(NOISE_ROUTES[route](h), 3000, "reader")
        assert variance(exact + error) == pytest.approx(variance(exact), rel=0.003)


def test_the_rare_spikes_of_a_slow_source_reach_a_fast_reader():
    for h in np.arange(-0.55, -0.4, 0.025):
        source = {"tau": 50, "output": "heaviside"}
        model = passing_on(h, [{"gain": 0.8}], source, {"tau": 2, "noise": 0.15})
        error, exact = errors(model, 10_000, "reader")
        assert np.abs(error).max() < exact.std()
    assert np.ptp(exact) > 12 * exact.std()  # so there were spikes


@pytest.mark.parametrize(
    "between",
    [
        {"type": "nonlinearity", "beta": 1e6},
        {"type": "delay", "duration": 2},
        {"type": "trace", "threshold": 0},
    ],
)
def test_what_could_make_much_of_a_small_error_gets_none(between):
    nodes = {
        "u": plane(tau=5, h=-5, noise=1),
        "v": plane(),
        "x": between | {"from": "u", "to": "v"},
    }
    error, exact = errors(Model(DIMENSIONS, nodes), 9, "x")
    assert exact.max() > 0
    assert_array_equal(error, 0)


@pytest.mark.parametrize("ring", [True, False])
def test_a_high_resting_output_is_convolved_in_full(ring):
    dims = {name: each | {"ring": ring} for name, each in DIMENSIONS.items()}
    bump = {"type": "stimulus", "to": "u", "amplitude": 6, "sigma": 4, "position": 9}
    u = plane(tau=5, h=-5, output="abs_sigmoid", lateral={"gain": 3, "sigma": 4})
    error, _ = errors(Model(dims, {"bump": bump, "u": u}), 40, "u")
    assert 0 < np.abs(error).max() < RIPPLE


@pytest.mark.parametrize("decay", ["while_active", "always"])
def test_a_trace_is_convolved_where_it_was_built(decay, tmp_path):
    bump = {"type": "stimulus", "to": "u", "amplitude": 9, "sigma": 3, "position": 3}
    nodes = {
        "bump": bump | {"velocity": 0.3, "during": [[0, 100], [150, 290]]},
        "u": plane(tau=3, h=-5),
        "m": {"type": "trace", "from": "u", "tau_build": 20, "tau_decay": 90, "decay": decay},
        "reader": plane(),
    }
    model = Model(DIMENSIONS, nodes, [{"from": "m", "to": "reader", "gain": 2, "sigma": 3}])
    plain, handled, reference = (
        Simulation(model, engine=e) for e in ("compiled",) * 2 + ("numpy",)
    )
    assert "FindBuilt" in set(plain.program_table().instruction)
    assert_allclose(
        *(run.advance(300, ["reader"])["reader"] for run in (plain, reference)), atol=5e-6
    )
    handled.advance(200)
    handled.save(tmp_path / "saved.npz")
    handled = Simulation.load(tmp_path / "saved.npz")
    assert_array_equal(handled.advance(100, list(model.nodes))["reader"][-1], plain["reader"])
    for run in (plain, reference):
        run.edit(model.set({"m->reader.sigma": 5}))
        run["m"] = run["m"] + 0.1
        run.advance(2)
    assert_allclose(plain["reader"], reference["reader"], atol=5e-6)


def test_planes_that_read_each_others_sums_get_those_of_the_previous_step():
    bump = {"type": "stimulus", "to": "p", "amplitude": 3, "sigma": 3, "position": 3}
    nodes = {"bump": bump, "p": plane(tau=2), "q": plane(tau=2), "r": plane(tau=2)}
    links = [{"from": a, "to": b, "over": ["b"], "gain": 0.02} for a, b in ("pq", "qr", "rp", "pr")]
    compiled, reference = (
        Simulation(Model(DIMENSIONS, nodes, links), engine=e).advance(5, list("pqr"))
        for e in ("compiled", "numpy")
    )
    for name in "pqr":
        assert_allclose(compiled[name], reference[name], atol=1e-5)
