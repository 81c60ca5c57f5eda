"""A scan against what algebra says, and in the cases where a plain sweep would be wrong."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.special import erf, expit, logit

import dftgraph
from dftgraph import Model


def node(gain=6.0, **keys):
    field = {"type": "field", "h": -5, "tau": 2, "lateral": {"gain": gain}} | keys
    return Model(nodes={"s": {"type": "stimulus", "to": "u", "amplitude": 2}, "u": field})


def field(*places, dims=None, **keys):
    dims = dims or {"x": {"sites": 60, "ring": True}}
    bump = {"type": "stimulus", "to": "u", "amplitude": 6, "sigma": 3}
    own = {"type": "field", "over": list(dims), "tau": 5, "lateral": {"gain": 12, "sigma": 3}}
    stimuli = {f"s{index}": bump | {"position": place} for index, place in enumerate(places)}
    return Model(dims, stimuli | {"u": own | {"global": -0.6} | keys})


def input_where_slope_is(slope, gain, beta, h=-5):
    """The inputs at the lower and the upper fixed point at which gain * g'(u) has this value."""
    outputs = 0.5 + np.array([-1, 1]) * math.sqrt(0.25 - slope / (gain * beta))
    return logit(outputs) / beta - gain * outputs - h


def changes(found):
    return [(row.direction, row.name) for row in found["instabilities"].itertuples()]


def test_the_folds_of_a_self_exciting_node(engine):
    found = dftgraph.scan(node(), {"s.amplitude": (-2, 6)}, points=5, engine=engine)
    table = found["instabilities"]
    assert changes(found) == [("up", "detection"), ("down", "reverse detection")]
    assert table[["peaks_before", "peaks_after"]].values.tolist() == [[0, 1], [1, 0]]
    assert table.value.values == pytest.approx(input_where_slope_is(1, 6, 4), abs=0.0002 * 8)

    points = found["fixed_points"].query("value == 2")
    upper = brentq(lambda u: -u - 3 + 6 * expit(4 * u), 1, 5)
    assert points.activation.values == pytest.approx([-upper, 0, upper], abs=1e-4)
    assert points.stable.tolist() == [True, False, True]
    curve = found["phase"].query("value == 2")
    rate = (-curve.activation - 3 + 6 * expit(4 * curve.activation)) / 2
    assert curve.rate_per_ms.values == pytest.approx(rate.values, abs=1e-5)


@settings(max_examples=4)
@given(st.floats(1.3, 20), st.floats(1, 50), st.floats(2, 50), st.floats(0.05, 3))
def test_the_folds_of_any_node(loop_gain, beta, tau, margin):
    gain = 4 * loop_gain / beta
    up, down = input_where_slope_is(1, gain, beta)
    ends = down - margin, up + margin
    found = dftgraph.scan(node(gain, beta=beta, tau=tau), {"s.amplitude": ends}, points=3)
    assert found["instabilities"].value.values == pytest.approx(
        [up, down], abs=0.003 * np.ptp(ends)
    )


@pytest.mark.parametrize(("tau", "width"), [(2000, 8), (20, 0.02)])
def test_neither_a_slow_node_nor_a_narrow_range_is_taken_for_settled(tau, width):
    fold = input_where_slope_is(1, 6, 4)[0]
    ends = fold - 0.63 * width, fold + 0.37 * width
    found = dftgraph.scan(node(tau=tau), {"s.amplitude": ends}, points=3)
    assert found["instabilities"].value[0] == pytest.approx(fold, abs=0.003 * width)


def test_a_slow_variable_is_waited_for():
    fatigue = {"type": "field", "tau": 1000, "h": 0, "output": "rectified"}
    model = node(0).add("slow", fatigue).connect("s", "slow").connect("slow", "u", gain=-0.5)
    found = dftgraph.scan(model, {"s.amplitude": (0, 16)}, nodes="u", points=3)
    assert found["instabilities"].value.values == pytest.approx([10, 10], abs=0.005)
    assert {name for _, name in changes(found)} == {"threshold crossing"}


def test_a_step_output_switches_at_its_threshold_exactly():
    found = dftgraph.scan(node(0.2, output="heaviside"), {"s.amplitude": (4.7, 5.1)}, points=4)
    assert found["instabilities"].value.values == pytest.approx([5, 4.8], abs=1e-4)


def test_amaris_peak_width_and_memory_instability():
    """A peak of width a stands where h + W(a) = 0, with W the integral of the kernel."""
    gain, sigma, inhibition, spacing = 20, 3, 0.9, 0.1
    dims = {"x": {"sites": 300, "spacing": spacing, "ring": True}}
    kernel = {"gain": gain, "sigma": sigma, "cutoff": 5}
    model = field(1, dims=dims, h=-2, output="heaviside", lateral=kernel)
    model = model.set({"u.global": -inhibition * spacing, "s0.sigma": 1.5})

    def integral(a):
        return gain / 2 * erf(a / sigma / math.sqrt(2)) - inhibition * a

    top = minimize_scalar(lambda a: -integral(a), bounds=(0, 15))
    width = brentq(lambda a: integral(a) - 2, top.x, 15)
    last = dftgraph.scan(model, {"s0.amplitude": (0, 6)}, points=3)["states"].iloc[-1]
    assert (last.value, last.peaks) == (0, 1)
    # A site holds itself on, so that the grid can keep an edge up to w(0) / |w(a)| sites away.
    pinned = (gain / sigma / math.sqrt(2 * math.pi) - inhibition) / inhibition
    assert last["size"] == pytest.approx(width, abs=(1 + pinned) * spacing)

    regimes = dftgraph.scan(model, {"u.h": (-5.5, -2)}, points=3)["regimes"]
    assert regimes.regime.tolist() == ["input-driven", "self-sustained"]
    assert regimes.high[0] == pytest.approx(top.fun, abs=spacing * gain / sigma / 5)


def test_an_unstable_balance_between_equal_nodes_is_broken():
    """Rectified nodes that inhibit each other lose their symmetric state at a gain of 1."""
    unit = {"type": "field", "h": 1, "tau": 5, "output": "rectified"}
    links = [{"from": a, "to": b, "gain": "-$w"} for a, b in ("ab", "ba")]
    model = Model(nodes={"a": unit, "b": unit}, connections=links, parameters={"w": 0})
    first = dftgraph.scan(model, {"w": (0, 1.7)}, points=4)["instabilities"].iloc[0]
    assert (first.peaks_before, first.peaks_after) == (1, 0)
    assert first.value == pytest.approx(1, abs=0.003 * 1.7)


def test_equal_inputs_compete_and_the_winner_has_hysteresis():
    found = dftgraph.scan(field(1, 31), {"u.global": (-1, -0.1)}, points=4)
    assert changes(found) == [("up", "detection"), ("down", "selection"), ("from rest", "memory")]
    assert found["regimes"].regime[0] == "selective"

    switches = dftgraph.scan(field(1, 31), {"s1.amplitude": (0, 12)}, points=4)["instabilities"]
    assert switches[["peaks_before", "peaks_after", "name"]].values.tolist() == 2 * [
        [1, 1, "selection"]
    ]
    assert switches.value[1] < 6 < switches.value[0]


@pytest.mark.parametrize("dims", ["x", "xy"])
def test_a_peak_on_the_seam_of_a_ring_is_one_peak(dims):
    rings = {name: {"sites": 24, "ring": True} for name in dims}
    keys = {"dims": rings, "global": -0.6 if dims == "x" else -0.06}
    seam, middle = (
        dftgraph.scan(field(place, **keys), {"s0.amplitude": (0, 8)}, points=3) for place in (1, 12)
    )
    # In the plane, the first site crosses the threshold just before the peak jumps up.
    assert changes(seam)[-2:] == [("up", "detection"), ("down", "reverse detection")]
    assert seam["states"].peaks.max() == 1
    assert seam["instabilities"].value.values == pytest.approx(
        middle["instabilities"].value.values, abs=0.002
    )


def test_a_peak_that_follows_its_stimulus_is_no_instability():
    found = dftgraph.scan(field(1), {"s0.position": (1, 61)}, points=3)
    assert changes(found) == []
    assert set(found["states"].peaks) == {1}


def test_an_oscillation_begins_where_the_fixed_point_loses_its_stability():
    """A linear inhibitor v: the fixed point is unstable once the trace exceeds 0."""
    fast, slow, feedback = 10, 20, 8
    model = node(2, tau=fast).add("v", {"type": "integrator", "tau": slow})
    model = model.add("linear", {"type": "activation", "from": "u", "to": "v"})
    model = model.connect("v", "v", gain=-1).connect("v", "u", gain=-feedback)
    balanced = model.set(
        {"s.amplitude": 4}
    )  # u = v = 0 is then the fixed point, with g' = beta / 4
    found = dftgraph.scan(balanced, {"u.beta": (1, 6)}, points=4)
    slope = 1 + fast / slow
    onsets = found["instabilities"].query("name.str.startswith('oscillation')")
    assert onsets.name.tolist() == ["oscillation begins", "oscillation ends"]
    assert onsets.value.values == pytest.approx([2 * slope] * 2, abs=0.005)
    assert found["regimes"].regime.iloc[-1] == "never settles"
    assert 6 not in set(found["fixed_points"].value)


def test_a_travelling_peak_is_no_fixed_point():
    model = field(lateral={"gain": 22, "sigma": 3, "offset": 1}, h=-2, **{"global": -1.2})
    states = dftgraph.scan(model, {"u.h": (-2, 0.5)}, points=2)["states"]
    assert states.iloc[0][["state", "peaks"]].tolist() == ["settled", 0]
    assert states.iloc[-1][["state", "peaks"]].tolist() == ["drifting", 1]


def test_a_runaway_is_reported_and_the_scan_goes_on():
    found = dftgraph.scan(node(output="rectified", h=0), {"u.lateral.gain": (0, 3)}, points=3)
    assert changes(found) == [("up", "divergence begins"), ("down", "divergence ends")]
    assert found["states"].iloc[-1].top_most == pytest.approx(2, abs=1e-4)


def test_a_peak_that_dies_without_any_input_is_the_memory_instability():
    found = dftgraph.scan(node().remove("s"), {"u.h": (-8, 0)}, points=3)
    assert changes(found) == [("up", "detection"), ("down", "memory")]


def test_noise_is_off_and_learning_is_frozen_at_its_initial_value():
    model = node(noise=5).add("m", {"type": "trace", "from": "u", "initial": 0.5, "tau_build": 5})
    model = model.connect("m", "u", gain=2)
    found = dftgraph.scan(model, {"s.amplitude": (-2, 6)}, points=3)
    folds = input_where_slope_is(1, 6, 4)
    assert found["instabilities"].value.values == pytest.approx(folds - 1, abs=0.002)
    found = dftgraph.scan(model, {"m.initial": (0, 1)}, points=3)
    assert found["instabilities"].value[0] == pytest.approx((folds[0] - 2) / 2, abs=0.001)


def test_a_delay_is_scanned_in_whole_steps():
    """tau u' = -u - 2 u(t - d) oscillates from d = tau * arccos(-1 / 2) / sqrt(3) on."""
    late = {"type": "delay", "from": "u", "duration": 1}
    model = node(0, tau=4, h=4, output="rectified").add("late", late).connect("late", "u", gain=-2)
    found = dftgraph.scan(model, {"late.duration": (1, 8)}, points=2)
    first_unstable = math.ceil(4 * math.acos(-1 / 2) / math.sqrt(3))
    onset = found["instabilities"].iloc[0]
    assert (onset["name"], onset.value) == ("oscillation begins", first_unstable - 0.5)


def test_a_field_that_rests_at_its_threshold_has_no_peak():
    found = dftgraph.scan(field(h=0, lateral=[], **{"global": 0}), {"u.tau": (2, 9)}, points=3)
    assert set(found["states"].peaks) == {0}


def test_the_map_of_a_node_follows_its_folds():
    found = dftgraph.scan(node(), {"s.amplitude": (0.3, 7), "u.lateral.gain": (2, 12)}, points=6)
    for _, amplitude, gain, regime in found["map"].itertuples(index=False):
        up, down = input_where_slope_is(1, gain, 4)
        expected = "no peak" if amplitude < up else "input-driven" if down > 0 else "self-sustained"
        assert regime == expected
    assert found["map"].regime.nunique() == 3


@pytest.mark.parametrize(
    ("gain", "inhibition", "h", "regime"),
    [
        (4, 0, -8, "no peak"),
        (4, 0, -5, "input-driven"),
        (12, 0.9, -5, "selective"),
        (25, 1.2, -5, "selective and self-sustained"),
        (25, 0, -5, "spreading"),
    ],
)
def test_the_regimes_of_a_field(gain, inhibition, h, regime):
    model = field(1, 31, h=h).set({"u.lateral.gain": gain, "u.global": -inhibition})
    found = dftgraph.scan(model, {"u.beta": (4, 4.1)}, points=2)
    assert found["regimes"].regime.tolist() == [regime]


def test_peaks_that_multiply_are_spreading():
    found = dftgraph.scan("working-memory", {"resting_level": (-4, -0.7)}, hold="item", points=2)
    assert found["regimes"].regime.tolist() == ["self-sustained", "spreading"]


@pytest.mark.slow
def test_a_read_out_changes_nothing_even_where_the_model_diverges():
    plain = node(0.5, output="rectified", h=1)
    watched = plain.add("signal", {"type": "bold", "from": "u"})
    vary = {"u.lateral.0.gain": (0.5, 3)}
    found = dftgraph.scan(watched, vary, points=2)
    assert changes(found) == [("up", "divergence begins"), ("down", "divergence ends")]
    assert found["instabilities"].equals(dftgraph.scan(plain, vary, points=2)["instabilities"])
    with pytest.raises(dftgraph.InputError, match="changes nothing"):
        dftgraph.scan(watched, {"signal.rest": (0, 1)})


def test_a_read_out_that_feeds_a_field_still_acts():
    model = node(0).add("sum", {"type": "total", "from": "u", "to": "u"})
    found = dftgraph.scan(model.set({"u.beta": 8}), {"s.amplitude": (0, 8)}, points=3)
    assert found["instabilities"].value.values == pytest.approx(
        input_where_slope_is(1, 1, 8), abs=0.002
    )


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_the_rival_with_the_stronger_input_wins_in_any_order_of_lines(order):
    rival = {"type": "field", "tau": 2, "lateral": {"gain": 3}}
    inputs = {n: {"type": "stimulus", "to": n.upper(), "amplitude": 6} for n in order}
    links = [{"from": one, "to": other, "gain": -6} for one, other in ("AB", "BA")]
    model = Model(nodes=inputs | {"A": rival, "B": rival}, connections=links)
    found = dftgraph.scan(model, {"a.amplitude": (5, 7.5)}, points=2)
    for name, regimes in ("A", ["selective", "input-driven"]), ("B", ["input-driven", "selective"]):
        table = found["regimes"].query(f"node == {name!r}")
        assert table.regime.tolist() == regimes
        assert table.high.iloc[0] == pytest.approx(6, abs=0.001)
