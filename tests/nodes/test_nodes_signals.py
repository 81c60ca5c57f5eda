"""The local field potential and BOLD against algebra, and what they leave untouched."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from scipy.stats import gamma

from dftgraph import Model, ModelError, Simulation, load, loads, run
from dftgraph.model.lesions import Lesion, lesioned

RING = {"space": {"sites": 40, "ring": True}, "color": {"sites": 24, "ring": True}}
SIGNALS = {"lfp": {"type": "lfp", "from": "u"}, "bold": {"type": "bold", "from": "u"}}
HAT = [{"gain": 3, "sigma": 2}, {"gain": -3, "sigma": 4}]


def watched(nodes, connections=(), **sections):
    return Model(RING, nodes | SIGNALS, connections, **sections)


def boost(to, amplitude, during=(0, np.inf), **more):
    return {"type": "stimulus", "to": to, "amplitude": amplitude, "during": during, **more}


@pytest.mark.parametrize("resolution", [1, 0.5])
def test_terms_count_by_their_size_and_cannot_cancel(engine, resolution):
    # The source goes from 0 to 1 everywhere, so each normalised kernel passes on just its gain.
    late = (5, np.inf)
    model = watched(
        {
            "on": boost("v", 20, late),
            "v": {"type": "field", "over": ["color", "space"], "tau": 2, "output": "heaviside"},
            "up": boost("u", 2, late),
            "down": boost("u", -2, late),
            "spot": boost("u", 4, late, sigma=2, position=20),
            "u": {"type": "field", "over": ["space"], "h": -50, "noise": 3},
        },
        [{"from": "v", "to": "u", "kernel": HAT, "gain": 0.5, "global": -0.01}],
    )
    model = model.without("bold").set({"*.resolution": resolution, "lfp.rest": 0})
    lfp = run(model, 20, record="lfp", engine=engine)["lfp"].values
    spot, hat, total = 4 * np.sqrt(2 * np.pi) * 2 / 40, 0.5 * (3 + 3) * 24, 0.01 * 24 * 40
    assert_allclose(lfp[:5], 0, atol=1e-6)
    assert_allclose(lfp[5:], 2 + 2 + spot + hat + total, rtol=1e-5)


def test_rest_is_subtracted_and_holds_what_is_always_on(engine):
    field = {"type": "field", "h": -1, "beta": 1, "tau": 5, "lateral": [{"gain": -2}]}
    tonic = {"type": "stimulus", "to": "u", "amplitude": 2}
    model = watched({"u": field, "tonic": tonic, "cue": boost("u", 3, (200, 400))})
    result = run(model, 400, engine=engine)
    assert_allclose(result["u"][199], 0, atol=1e-5)  # where g is 1/2, and the terms are 2 and 1
    assert_allclose(result["lfp"][199], 0, atol=1e-5)
    assert_allclose(result["lfp"][-1], 3 + 2 * expit(result["u"][-1]) - 1, rtol=1e-5)
    raw = run(model.set({"lfp.rest": 0}), 200, engine=engine)
    assert_allclose(raw["lfp"][-1], 3, rtol=1e-5)


def test_rest_holds_the_output_that_noise_brings_about(engine):
    source = {"type": "field", "over": ["space"], "h": -1, "tau": 2, "noise": 1.5}
    model = watched({"v": source, "u": {"type": "field"}}, [{"from": "v", "to": "u"}])
    model = model.without("bold")
    raw = run(model.set({"lfp.rest": 0}), 1000, engine=engine)["lfp"].mean()
    assert raw > 5 * 40 * expit(-4)  # so the level without noise would be far too low
    assert abs(run(model, 1000, engine=engine)["lfp"].mean()) < 0.05 * raw


@pytest.mark.parametrize("ms_per_unit", [2, 500])
@pytest.mark.parametrize("response", ["gamma", "spm"])
def test_bold_is_the_convolution_with_the_response(engine, response, ms_per_unit):
    units = 1000 / ms_per_unit
    nodes = {"u": {"type": "field"}, "cue": boost("u", -3, (1 * units, 4 * units))}
    model = watched(nodes, ms_per_unit=ms_per_unit).set({"bold.response": response})
    seconds = 6 if (engine, ms_per_unit) == ("numpy", 2) else 30
    bold = run(model, int(seconds * units), record="bold", engine=engine)["bold"]

    def step_response(t):
        spm = (gamma.cdf(t, 6) - gamma.cdf(t, 16) / 6) / (1 - 1 / 6)
        return spm if response == "spm" else gamma.cdf(t, 4, scale=1.3)

    t = bold["time"].values / 1000
    assert_allclose(bold, 3 * (step_response(t - 1) - step_response(t - 4)), atol=3e-6)


def test_bold_goes_on_through_resets_edits_and_checkpoints(engine, tmp_path):
    model = watched({"u": {"type": "field"}, "cue": boost("u", 1, (0, 10))}, ms_per_unit=100)
    whole = run(model.set({"cue.during": [[0, 10], [30, 40]]}), 60, engine=engine)["bold"]
    simulation = Simulation(model, engine=engine)
    simulation.advance(30)
    simulation.reset()
    simulation.edit(model.set({"u.h": -6}))
    simulation.advance(15)
    simulation.save(tmp_path / "half.npz")
    resumed = Simulation.load(tmp_path / "half.npz")
    assert_allclose(resumed.run(15)["bold"], whole[45:], rtol=1e-6)
    resumed.reset(learned=True)
    assert resumed["bold"] == 0


def test_a_potential_keeps_its_rest_through_edits_and_checkpoints(engine, tmp_path):
    lasting = {"type": "stimulus", "to": "u", "amplitude": 2}
    model = watched({"u": {"type": "field"}, "boost": lasting}).without("bold")
    simulation = Simulation(model, engine=engine)
    simulation.edit(model.set({"boost.amplitude": 7}))
    simulation.save(tmp_path / "edited.npz")
    for each in (simulation, Simulation.load(tmp_path / "edited.npz")):
        assert each.run(1)["lfp"] == 5


def busy(noise=1):
    """A plane and a line that drive each other, with every kind of term."""
    shared = {"type": "field", "tau": 5, "lateral": HAT, "noise": noise}
    spot = {"sigma": 3, "position": 12}
    nodes = {
        "cue": boost("v", 8, (5, 40), **spot),
        "v": {**shared, "over": ["color", "space"], "global": -0.002},
        "u": {**shared, "over": ["space"], "global": -0.1},
        "habit": {"type": "trace", "from": "v", "tau_build": 20},
    }
    links = [("v", "u"), ("u", "v"), ("habit", "v")]
    return Model(RING, nodes, [{"from": a, "to": b, "gain": 1.5, "sigma": 2} for a, b in links])


def with_signals(model, engine="compiled"):
    rest = 0 if engine == "numpy" else None  # which would take seconds to measure it
    for field in "uv":
        for kind in SIGNALS:
            model = model.add(f"{field}_{kind}", {"type": kind, "from": field, "rest": rest})
    return model


def test_signals_change_no_bit_of_the_run(engine):
    plain, observed = (
        run(m, 60, engine=engine, seed=3) for m in (busy(), with_signals(busy(), engine))
    )
    assert plain["u"].max() > 0 and observed["u_lfp"].max() > 1
    for name in plain:
        assert_array_equal(plain[name], observed[name])


def test_engines_agree_and_compile_the_signals():
    model = with_signals(busy(noise=0), "numpy")
    assert Simulation(model, watch="*_lfp").plan.python_nodes() == {}
    reference = run(model, 60, record="?_*", engine="numpy")
    for engine, tolerance in (("exact", 1e-5), ("compiled", 1e-3)):
        for name, values in run(model, 60, record="?_*", engine=engine).items():
            assert_allclose(values, reference[name], atol=tolerance * float(reference[name].max()))


def test_a_potential_that_nothing_reads_is_not_in_the_step():
    plain = Simulation(busy(), engine="numpy")
    unread = Simulation(busy().add("lfp", SIGNALS["lfp"]), engine="numpy")
    assert list(unread.plan.tasks) == list(plain.plan.tasks)
    assert unread.plan_table().equals(plain.plan_table())


@settings(max_examples=8)
@given(gains=st.lists(st.floats(-5, 5), min_size=1, max_size=3), strength=st.floats(0, 2))
def test_a_lesion_scales_its_own_terms_and_leaves_the_read_out(gains, strength):
    kernel = [{"gain": gain, "sigma": 1 + index} for index, gain in enumerate(gains)]
    nodes = {"cue": {"type": "stimulus", "over": ["space"], "during": [0, 9]}}
    nodes |= {"u": {"type": "field", "over": ["space"]}, "other": boost("u", 1, (0, 9))}
    model = watched(nodes, [{"from": "cue", "to": "u", "kernel": kernel}])
    for lesion, left in ((Lesion(("cue->u",), strength), strength), (Lesion(("cue",)), 0)):
        lfp = run(lesioned(model, [lesion]), 1, record="lfp", engine="exact")["lfp"]
        assert_allclose(lfp, 1 + left * np.abs(gains).sum(), rtol=1e-5)


@pytest.mark.parametrize("kind", SIGNALS)
def test_mistakes_name_the_node_and_the_line(kind):
    text = "nodes:\n  u: {type: field}\n  m: {type: trace, from: u}\n  s: {type: %s, from: %s}"
    with pytest.raises(ModelError, match=r":4: node 's': 'm' is a trace, which no input drives"):
        loads(text % (kind, "m"))
    slow = loads(text % (kind, "u")).set({"u.tau": 1e6})
    with pytest.raises(ModelError, match=r"node 's': .* State the level as `rest`"):
        run(slow, 1)
    assert run(slow.set({"s.rest": 0}), 1)["s"] == 0


def test_the_example_model_only_adds_read_outs():
    plain, observed = (run(load(n), 400) for n in ("change-detection", "change-detection-fmri"))
    assert_array_equal(plain["memory"], observed["memory"])
    assert observed["memory_lfp"].sel(time=1200) > 5
    control = run(load("change-detection-fmri").remove("contrast->memory"), 400)
    assert abs(control["memory_lfp"].sel(time=1200)) < 0.01
