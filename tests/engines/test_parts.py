"""A plane that the engine keeps as ridges, a coarse part and a local part is still one plane."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dftgraph import DivergenceError, Model, Simulation

DIMENSIONS = {"a": {"sites": 44, "ring": True}, "b": {"sites": 70, "ring": True}}
PLANE = {"type": "field", "over": ["a", "b"], "tau": 3, "h": -5, "beta": 2}


def with_every_part(tau=3):
    ridge = {"type": "stimulus", "to": "u", "amplitude": 1.5, "sigma": 5, "position": 9}
    nodes = {
        "u": PLANE | {"tau": tau, "lateral": {"gain": 3, "sigma": 4}},
        "blob": ridge | {"amplitude": 6, "sigma": 3, "during": [[3, 20], [90, 100]]},
        "along_a": ridge | {"over": ["a"], "during": [0, 70]},
        "along_b": ridge | {"over": ["b"], "during": [10, 80]},
    }
    return Model(DIMENSIONS, nodes)


@pytest.mark.parametrize("tau", [1, 3, 50])
def test_the_parts_add_up_to_the_equation(tau):
    model = with_every_part(tau)
    equation = Simulation(model, engine="numpy").advance(110, ["u"])["u"]
    for engine, limit in (("exact", 1e-5), ("compiled", 1e-3)):
        course = Simulation(model, engine=engine).advance(110, ["u"])["u"]
        assert_allclose(course, equation, atol=limit)


@given(st.sampled_from([3, 50]), st.integers(0, 100))
def test_a_checkpoint_changes_no_bit_while_a_local_part_fades(tmp_path_factory, tau, pause):
    plain, handled = (Simulation(with_every_part(tau)) for _ in range(2))
    plain.advance(110)
    handled.advance(pause)
    handled.save(path := tmp_path_factory.mktemp("parts") / "checkpoint.npz")
    handled = Simulation.load(path)
    handled.advance(110 - pause)
    assert_array_equal(handled["u"], plain["u"])


def boosted(h, tau):
    boost = {"type": "stimulus", "to": "u", "amplitude": 5}
    return Model(DIMENSIONS, {"u": PLANE | {"h": h, "tau": tau}, "boost": boost})


def test_a_checkpoint_leaves_a_uniform_local_part_where_it_is(tmp_path):
    plain, handled = (Simulation(boosted(0, 50)) for _ in range(2))
    handled.advance(7)
    handled.save(tmp_path / "checkpoint.npz")
    later = Simulation.load(tmp_path / "checkpoint.npz").advance(33, ["u"])["u"]
    assert_array_equal(later, plain.advance(40, ["u"])["u"][7:])


@pytest.mark.parametrize("tau", [5, 8, 31])
def test_parts_that_cancel_reach_their_fixed_point(tau):
    simulation = Simulation(boosted(-5, tau))
    simulation.advance(1000)
    assert_allclose(simulation["u"], 0, atol=3e-6)


def test_an_edit_that_drops_the_coarse_part_keeps_the_activation():
    simulation = Simulation(model := with_every_part())
    simulation.advance(15)
    before = simulation["u"].copy()
    simulation.edit(model.set({"u.lateral.sigma": 1}))
    assert_array_equal(simulation["u"], before)


def test_a_plane_that_runs_away_evenly_is_noticed(engine):
    nodes = {"u": PLANE | {"h": 1, "output": "rectified", "global": 1}}
    with pytest.raises(DivergenceError, match="'u'"):
        Simulation(Model(DIMENSIONS, nodes), engine=engine).advance(30)
