"""The savings that the scheduler takes from the graph."""

from collections import Counter

import pytest

from dftgraph import Model, Simulation, load
from dftgraph.plan import operations as ops
from dftgraph.plan import schedule
from dftgraph.plan.lowering import lower
from dftgraph.plan.tolerance import SHARE_OF_NOISE, tolerance

DIMENSIONS = {"x": {"sites": 40, "ring": True}, "y": {"sites": 30, "ring": True}}


def fields(over, *names, **parameters):
    return {name: {"type": "field", "over": list(over), **parameters} for name in names}


def link(source, target, **parameters):
    return {"from": source, "to": target, "sigma": 2, **parameters}


def operations(nodes, connections=()):
    return lower(schedule(Model(DIMENSIONS, nodes, connections))).operations


def count(nodes, connections=()):
    return Counter(map(type, operations(nodes, connections)))


def test_one_source_and_kernel_is_convolved_once_for_all_its_targets():
    links = [link("a", "b", gain=2), link("a", "c", gain=-3)]
    assert count(fields("x", "a", "b", "c"), links)[ops.Filtered] == 1


def test_one_target_and_kernel_is_convolved_once_for_all_its_sources():
    nodes = fields("x", "a", "b", "c")
    assert count(nodes, [link("a", "c", gain=2), link("b", "c")])[ops.Filtered] == 1
    assert count(nodes, [link("a", "c", sigma=3), link("b", "c")])[ops.Filtered] == 2


def test_the_parts_of_a_one_dimensional_kernel_become_one():
    hat = [{"gain": 5, "sigma": 2}, {"gain": -3, "sigma": 4}]
    assert count(fields("x", "a", lateral=hat))[ops.Filtered] == 1


def test_a_ridge_is_convolved_and_kept_at_its_own_size():
    made = operations(fields("x", "line") | fields("xy", "plane"), [link("line", "plane")])
    assert {type(op) for op in made if len(op.dims) == 2} == {ops.Relaxed}


def test_a_plane_is_read_once_for_all_its_sums():
    nodes = fields("xy", "plane", **{"global": -1}) | fields("x", "a") | fields("y", "b")
    assert count(nodes, [link("plane", "a"), link("plane", "b")])[ops.Surveyed] == 1


def test_stimuli_are_added_and_convolved_only_when_they_change():
    nodes = fields("x", "u", noise=1) | {
        name: {"type": "stimulus", "over": ["x"], "sigma": 1, "position": 5} for name in "st"
    }
    made = operations(nodes, [link("s", "u"), link("t", "u")])
    assert [type(op) for op in made if not op.steady] == [ops.Relaxed]


def test_silent_and_unread_nodes_do_not_run_unless_watched():
    nodes = fields("x", "a", "b") | {
        "unread": {"type": "projection", "from": "a", "sigma": 2},
        "hiss": {"type": "noise", "over": ["x"]},
    }
    model = Model(DIMENSIONS, nodes, [link("a", "b", gain=0), link("hiss", "b")])
    assert set(schedule(model, noise=False).tasks) == {"a", "b"}
    assert set(schedule(model, watch=["unread"]).tasks) == {"a", "b", "unread", "hiss", "hiss->b"}


def test_wolves_needs_no_python_and_no_work_for_an_offset_of_zero():
    made = Counter(map(type, lower(schedule(load("wolves"))).operations))
    assert made[ops.Called] == made[ops.Mapped] == 0


def test_only_sums_into_a_field_may_skip_sites():
    nodes = fields("xy", "a", "b") | {"c": {"type": "integrator", "over": ["x", "y"]}}
    made = operations(nodes, [link("a", "b", gain=8), link("a", "c", gain=5)])
    cuts = {p.gain: p.cut for op in made if isinstance(op, ops.Mix) for p in op.patches}
    assert cuts == {8: pytest.approx(2.5e-4 / 8), 5: 0}


def test_convolutions_into_a_plane_wait_until_just_before_its_next_update():
    made = operations(fields("xy", "a", "b"), [link("a", "b"), link("b", "a")])
    first, its_update, second, other_update = (
        op for op in made if isinstance(op, ops.Postponed | ops.Relaxed)
    )
    for op, update in [(first, its_update), (second, other_update)]:
        assert op.into in update.inputs
        assert made.index(op) < made.index(op.patches[0].survey.source)


def test_the_tolerance_of_a_noisy_field_is_its_share_of_the_measured_spread():
    model = Model(DIMENSIONS, fields("xy", "u", tau=5, noise={"strength": 3, "sigma": 1}))
    spread = Simulation(model).advance(2000, ["u"])["u"][50:].std()
    plan = schedule(model)
    assert tolerance(plan, plan.tasks["u"]) == pytest.approx(SHARE_OF_NOISE * spread, rel=0.02)


def test_the_profile_names_each_nodes_work_and_leaves_the_run_as_it_was():
    wide = {"sigma": 30, "gain": 0.1}
    dimensions = {"x": {"sites": 200}, "y": {"sites": 200}}
    model = Model(
        dimensions, fields("xy", "large", h=0, lateral=wide, noise=1) | fields("", "small")
    )
    profiled, plain = Simulation(model), Simulation(model)
    table = profiled.profile(3)
    plain.advance(3)
    assert set(table.index) == {"large", "small"}
    assert table.loc["large", "convolution"] > 0 == table.loc["small", "convolution"]
    assert (profiled["large"] == plain["large"]).all()
