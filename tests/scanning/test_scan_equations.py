"""A scan reports the equations: not the Euler step, its own grid of values, or a transient."""

import math

import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import bisect
from scipy.special import expit, logit

import dftgraph
from dftgraph import loads

PAIR = """
parameters: {gain: 10}
nodes:
  drive: {type: stimulus, to: u, amplitude: 0}
  u: {type: field}
  v: {type: field}
connections:
  - {from: u, to: v, gain: $gain}
  - {from: v, to: u, gain: -$gain}
"""
BAND = """
nodes:
  light: {type: stimulus, to: [low, high], amplitude: 5.5, during: [0, 100]}
  low:  {type: field, h: -5.1, beta: 100}
  high: {type: field, h: -5.9, beta: 100}
  band: {type: field, h: -5}
connections:
  - {from: low, to: band, gain: 10}
  - {from: high, to: band, gain: -10}
"""
SLOW = """
nodes:
  u: {type: field, h: -5, tau: 2, lateral: {gain: 3}}
  m: {type: integrator, tau: 1}
connections:
  - {from: u, to: m, gain: 0.0002}
  - {from: m, to: m, gain: -0.00002}
  - {from: m, to: u, gain: -1}
"""


def node(**keys):
    stimulus = {"type": "stimulus", "to": "u", "amplitude": 2}
    return dftgraph.Model(nodes={"s": stimulus, "u": {"type": "field", "tau": 2} | keys})


def edges(found, node="u"):
    table = found["instabilities"].query("node == @node")
    return table["name"].tolist(), table.value.tolist()


@pytest.mark.slow
def test_two_nodes_without_self_excitation_cannot_oscillate(engine):
    """The trace of their Jacobian is -2 / tau. The Euler step is stable below dt = 0.396."""
    found = dftgraph.scan(loads(PAIR), {"drive.amplitude": (9, 10)}, points=2, engine=engine)
    assert set(found["states"].state) == {"settled"}
    assert found["states"].query("value == 10").top_most.values == pytest.approx(0, abs=1e-4)
    assert "never settles" not in set(found["regimes"].regime)
    assert "Lower dt to 0.25 or less" in str(found)
    assert [notice.kind for notice in found.notices] == ["long step"]


def test_neither_edges_nor_maps_nor_phase_plots_show_the_oscillation_of_the_step():
    model = loads(PAIR).set({"drive.amplitude": 8})
    found = dftgraph.scan(model, {"drive.amplitude": (0, 20), "gain": (8, 20)}, nodes="u", points=4)
    assert edges(found) == (["threshold crossing"] * 2, pytest.approx([10, 10], abs=0.002))
    assert set(found["map"].regime) == {"no peak", "input-driven"}
    assert found["fixed_points"].query("value == 8").stable.tolist() == [True]


def test_a_step_that_is_short_enough_is_not_mentioned():
    found = dftgraph.scan(loads(PAIR).set(dt=0.25), {"drive.amplitude": (9, 10)}, points=2)
    assert "dt" not in str(found) and not found.notices


def test_a_period_of_two_steps_is_no_oscillation():
    model = node(tau=1, h=8, lateral={"gain": -20})
    first = dftgraph.scan(model, {"s.amplitude": (2, 3)}, points=2)["states"].iloc[0]
    assert (first.state, first.top_most) == ("settled", pytest.approx(0, abs=1e-4))


def test_a_step_output_that_inhibits_itself_rests_on_its_threshold():
    model = node(tau=20, output="heaviside", lateral={"gain": -4})
    found = dftgraph.scan(model, {"s.amplitude": (0, 12)}, points=7)
    assert set(found["states"].state) == {"settled"}
    assert edges(found)[1] == pytest.approx([9, 9], abs=0.012)


def test_strong_linear_inhibition_does_not_diverge():
    model = node(h=0).add("linear", {"type": "activation", "from": "u"})
    found = dftgraph.scan(model.connect("linear", "u", gain=-19), {"s.amplitude": (2, 4)}, points=2)
    states = found["states"]
    assert states.top_most.values == pytest.approx(states.value.values / 20, abs=1e-4)
    assert "Lower dt" in str(found)


def test_a_node_that_diverges_leaves_the_others_alone():
    runaway = {"type": "field", "h": 1, "output": "rectified", "lateral": {"gain": 2}}
    found = dftgraph.scan(node().add("v", runaway), {"s.amplitude": (0, 8)}, points=2)
    assert edges(found)[1] == pytest.approx([5, 5], abs=0.001)
    assert set(found["states"].query("node == 'v'").state) == {"diverging"}
    assert "Lower dt" not in str(found)


def test_the_edge_of_a_race_is_that_of_the_equations():
    """From rest, u switches itself on only if it gets there before v inhibits it."""
    model = node(tau=4, lateral={"gain": 20}).add("v", {"type": "field", "tau": 4, "h": -3})
    model = model.set({"s.to": ["u", "v"]}).connect("v", "u", gain=-8)

    def final_u(s):
        def rates(_, state):
            (u, v), (gu, gv) = state, expit(4 * state)
            return (-u - 5 + s + 20 * gu - 8 * gv) / 4, (-v - 3 + s) / 4

        return solve_ivp(rates, (0, 200), [-5, -3], rtol=1e-8).y[0, -1]

    edge = bisect(final_u, 8, 14, xtol=1e-4)
    found = dftgraph.scan(model, {"s.amplitude": (8, 14)}, nodes="u", points=3)
    assert found["regimes"].high[0] == pytest.approx(edge, abs=0.012)

    # With the race along the second parameter, only the map meets it.
    vary = {"v.beta": (4, 4.001), "s.amplitude": (edge - 3, edge + 2.4)}
    cells = dftgraph.scan(model, vary, nodes="u", points=3)["map"]
    assert cells.regime.tolist() == ["no peak", "no peak", "self-sustained"] * 3


@pytest.mark.parametrize("own", [5.5, 1])
def test_a_band_between_two_points_is_found(own):
    model = loads(BAND).set({"light.amplitude": own})
    found = dftgraph.scan(model, {"light.amplitude": (0, 40)}, nodes="band", points=3)
    assert edges(found, "band")[1] == pytest.approx([5.1, 5.9, 5.9, 5.1], abs=0.004)
    assert found["regimes"].regime.tolist() == ["no peak", "input-driven", "no peak"]


def test_the_models_own_values_are_always_tried():
    vary = {"light.amplitude": (0, 4000), "band.h": (-30, -1)}
    found = dftgraph.scan(loads(BAND), vary, nodes="band", points=2)
    assert "The model has 5.5: input-driven" in str(found)
    assert found["map"].query("first == 5.5 and second == -5").regime.tolist() == ["input-driven"]


def test_a_crossing_at_the_top_of_a_smooth_curve_is_found():
    model = loads("""
parameters: {p: 0}
nodes:
  s: {type: stimulus, to: u, amplitude: 5.01 - ($p - 13.3) * ($p - 13.3)}
  u: {type: field, tau: 2}
""")
    found = dftgraph.scan(model, {"p": (0, 40)}, points=5)
    assert edges(found)[1] == pytest.approx([13.2, 13.4, 13.4, 13.2], abs=0.004)


def test_a_stimulus_that_is_moved_passes_every_site():
    model = loads("""
dimensions: {x: {sites: 60}}
nodes:
  fixed: {type: stimulus, to: u, amplitude: 3, sigma: 1, position: 20}
  moved: {type: stimulus, to: u, amplitude: 3, sigma: 1, position: 1}
  u: {type: field, over: x, tau: 2}
""")
    regimes = dftgraph.scan(model, {"moved.position": (1, 60)}, points=2)["regimes"]
    reach = math.sqrt(2 * math.log(3 / 2))  # within which the two add up to 5 at site 20
    assert regimes.high[:2].values == pytest.approx([20 - reach, 20 + reach], abs=0.006)


def test_a_peak_that_jumps_to_another_width_is_an_instability():
    model = loads("""
dimensions: {x: {sites: 100, ring: true}}
nodes:
  spot:  {type: stimulus, to: u, amplitude: 6, sigma: 2, position: 50}
  broad: {type: stimulus, to: u, amplitude: 1, sigma: 5, position: 60}
  u: {type: field, over: [x], h: -5, lateral: {gain: 6, sigma: 2}}
""")
    found = dftgraph.scan(model, {"broad.amplitude": (0, 4.5)}, points=4)
    assert edges(found) == (["widening", "narrowing"], pytest.approx([2.925, 1.975], abs=0.025))
    smooth = dftgraph.scan(model.set({"u.lateral.gain": 0}), {"spot.sigma": (2, 12)}, points=2)
    assert "widening" not in edges(smooth)[0]


def test_a_jump_below_the_threshold_is_found():
    model = node(lateral={"gain": 6}).add("v", {"type": "field", "tau": 2})
    found = dftgraph.scan(model.connect("u", "v", gain=-4), {"s.amplitude": (-2, 6)}, points=3)
    assert edges(found, "v") == (["jump", "jump"], edges(found, "u")[1])


def test_a_slow_oscillator_is_waited_for():
    """The fixed point has u = h - 7 g(u), and is unstable where 3 g'(u) > 1."""
    output = 0.5 - math.sqrt(0.25 - 1 / 12)
    onset = logit(output) / 4 + 7 * output
    found = dftgraph.scan(loads(SLOW), {"u.h": (-3, 3)}, nodes="u", points=3)
    names = ["oscillation begins", "oscillation ends"]
    assert edges(found) == (names, pytest.approx([onset] * 2, abs=0.006))
    assert found["regimes"].regime.tolist() == ["no peak", "never settles"]


def test_no_edge_is_named_from_a_state_that_is_still_changing():
    """`slow` creeps up for ever, and u stands still only until `gate` reaches its threshold."""
    model = node().add("slow", {"type": "integrator"}).connect("s", "slow", gain=1e-7)
    model = model.add("gate", {"type": "field", "tau": 2}).connect("slow", "gate")
    found = dftgraph.scan(model.connect("gate", "u"), {"u.h": (-3, 0)}, nodes="u", points=2)
    assert edges(found) == ([], [])
    assert set(found["states"].state) == set(found["regimes"].regime) == {"still changing"}
    assert found["phase"].empty
    assert [notice.kind for notice in found.notices] == ["still changing"]


def test_a_node_that_is_on_without_any_input_is_no_memory():
    """It switches itself on above the fold at which 3 g'(u) = 1."""
    output = 0.5 - math.sqrt(0.25 - 1 / 12)
    fold = logit(output) / 4 - 3 * output
    regimes = dftgraph.scan(node(lateral={"gain": 3}), {"u.h": (-2, 3)}, points=3)["regimes"]
    assert regimes.regime.tolist() == ["self-sustained", "spontaneous"]
    assert regimes.high[0] == pytest.approx(fold, abs=0.001)

    regimes = dftgraph.scan(node(lateral={"gain": 0.5}), {"u.h": (-1, 3)}, points=3)["regimes"]
    assert regimes.regime.tolist() == ["input-driven", "spontaneous"]
    assert regimes.high[0] == pytest.approx(-0.25, abs=0.001)
