"""Models as values: building, editing, saving, and the graph."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import dftgraph
from dftgraph import Event, Model, ModelError, loads
from dftgraph.cli.syntax import SET
from dftgraph.model import Variant
from dftgraph.nodes import Dimension, Field, KernelPart, Projection, Stimulus

BUSY = dftgraph.load(Path(__file__).parents[1] / "data/busy.yaml")
LAYERS = """
parameters: {depth: 5, rest: -$depth}
dimensions: {x: {sites: 8, ring: true}, y: {sites: 3}}
nodes: {hub: {type: field, h: $rest}}
circuits:
  layer:
    arguments: [along, gain]
    nodes:
      u: {type: field, over: $along, lateral: [{gain: 2, sigma: {$along: 1}}], noise: 1}
      v: {type: field, over: $along, same_step: u->v}
    connections: [{from: u, to: [v, hub], gain: -$gain}]
  pair:
    use: {low: {circuit: layer, along: y, gain: $depth}}
    connections: [{from: hub, to: low.u}]
use:
  first: {circuit: layer, along: x, gain: 3}
  second: {circuit: pair}
"""


def test_node_classes_build_the_same_model_as_yaml():
    built = Model(
        {"x": Dimension(name="x", sites=3, ring=True)},
        {
            "u": Field(over="x", lateral=[KernelPart(gain=2, sigma=1)], global_=-1, noise=0.5),
            "s": Stimulus(to="u", pattern=np.arange(3), event="s"),
        },
        [Projection(source="u", to="u", gain=np.float32(2))],
        events=[Event("s", 0, 5)],
    )
    assert built == loads("""
        dimensions: {x: {sites: 3, ring: true}}
        nodes:
          u: {type: field, over: [x], lateral: {gain: 2, sigma: 1}, global: -1, noise: 0.5}
          s: {type: stimulus, to: u, pattern: [0, 1, 2], event: s}
        connections: [{from: u, to: u, gain: 2}]
        events: [{stimulus: s, onset_ms: 0, duration_ms: 5}]
    """)
    assert built != built.set({"u.h": -4})


def test_an_unregistered_subclass_does_not_pass_for_its_parent():
    class Mine(Field):
        pass

    with pytest.raises(ModelError, match="@register"):
        Model({}, {"u": Mine()})


def test_nothing_can_be_changed_in_place():
    nodes = {"s": {"type": "stimulus", "over": "x", "pattern": [1, 2]}}
    nodes["p"] = {"type": "projection", "from": "s", "sigma": {"x": 1}}
    model = Model({"x": {"sites": 2}}, nodes, parameters={"list": [1]})
    before = model.to_yaml()
    nodes["s"]["pattern"][0] = 9
    model.document()["nodes"].clear()
    for change in [
        lambda: setattr(model, "dt", 2),
        lambda: setattr(model.nodes["p"], "gain", 2),
        lambda: model.nodes.pop("s"),
        lambda: model.nodes["s"].pattern.append(3),
        lambda: model.nodes["p"].sigma.update(x=2),
        lambda: model.parameters["list"].clear(),
        lambda: BUSY.events[0].position.clear(),
    ]:
        with pytest.raises((TypeError, AttributeError, ValueError)):
            change()
    with pytest.raises(nx.NetworkXError):
        model.graph.remove_node("s")
    assert model.to_yaml() == before
    assert pickle.loads(pickle.dumps(model.nodes["p"])) == model.nodes["p"]


def test_the_graph_holds_nodes_ports_and_timing():
    graph = BUSY.graph
    assert isinstance(graph, nx.MultiDiGraph) and list(graph) == list(BUSY.nodes)
    assert graph.nodes["links"]["node"].rate == 0.01
    assert [dim.name for dim in graph.nodes["links"]["dims"]] == ["x", "y"]
    assert graph["v"]["links"] == {"post": {"same_step": True}}
    assert graph["u->both"]["both"] == {"input": {"same_step": False}}


def test_circuits_and_parameters():
    model = loads(LAYERS)
    assert model.select("*") == ["hub", "first.u", "first.v", "second.low.u", "second.low.v"]
    assert model.nodes["first.u->hub"].gain == -3
    assert model.nodes["second.low.u"].lateral[0].sigma == {"y": 1}
    assert model.nodes["second.low.v"].same_step == ("second.low.u->second.low.v",)
    deeper = model.set(depth=7)
    assert deeper.nodes["hub"].h == deeper.nodes["second.low.u->hub"].gain == -7


def test_set_by_path_and_glob():
    changes = {"x.sites": 4, "dt": 0.5, "*.tau": 9, "*->hub.gain": 1, "*.lateral.0.gain": 6}
    model = loads(LAYERS).set(changes | {"*.noise.sigma": 2})
    u, v = model.nodes["first.u"], model.nodes["first.v"]
    assert (model.dims("first.u")[0].sites, model.dt, u.tau, v.tau) == (4, 0.5, 9, 9)
    assert (model.nodes["first.u->hub"].gain, model.nodes["first.u->first.v"].gain) == (1, -3)
    assert (u.lateral[0].gain, u.noise.strength, u.noise.sigma) == (6, 1, 2)
    assert (v.lateral, v.noise.strength) == ((), 0)


def test_setting_one_node_leaves_those_that_share_its_value():
    model = loads("""
        nodes: {a: &same {type: field, lateral: [{gain: 1}]}, b: *same, c: {<<: [*same], h: 0}}
        set: {a.lateral.0.gain: 2}
    """)
    assert [node.lateral[0].gain for node in model.nodes.values()] == [2, 1, 1]
    texts = ["a.lateral.0.gain=5", "*.lateral=[{gain: 3}]", "a.lateral.0.gain=4", "a.label=x=1"]
    model = model.set(SET.parse(texts))
    assert [node.lateral[0].gain for node in model.nodes.values()] == [4, 3, 3]
    assert model.nodes["a"].label == "x=1"


def test_a_variant_states_only_its_difference(tmp_path):
    (tmp_path / "base.yaml").write_text(LAYERS)
    (tmp_path / "variant.yaml").write_text("""
        base: base.yaml
        parameters: {depth: 2}
        dimensions: {x: {sites: 6}}
        remove: ["second.*"]
        use: {third: {circuit: layer, along: y, gain: 1}}
        set: {third.u.tau: 3}
    """)
    model = dftgraph.load(tmp_path / "variant.yaml")
    assert model.select("*") == ["hub", "first.u", "first.v", "third.u", "third.v"]
    assert model.dimensions["x"] == Dimension(name="x", sites=6, ring=True)
    assert (model.nodes["hub"].h, model.nodes["third.u"].tau) == (-2, 3)


@pytest.mark.parametrize("name", BUSY.nodes)
def test_any_node_can_be_removed_and_the_rest_runs(name):
    lesioned = BUSY.remove(name)
    assert BUSY.nodes.keys() - lesioned.nodes.keys() == {name, *BUSY.dependants(name)}
    assert loads(lesioned.to_yaml()) == lesioned
    assert dftgraph.run(lesioned, 3, engine="numpy").sizes["time"] == 3


@given(
    name=st.text(min_size=1, max_size=6).filter(lambda t: t.isprintable() and t.strip())
    | st.sampled_from(["on", "null", "1e3", "~", "0x1", "1_0", "<<", "a: b", "#", "*", "="]),
    number=st.floats(allow_nan=False, allow_infinity=False),
    text=st.text(max_size=12).filter(lambda text: "$" not in text),
)
def test_save_then_load_gives_an_equal_model(name, number, text):
    name = name.replace("$", "S")
    nodes = {name: Field(h=number, label=text), "other.field": Field()}
    model = Model({}, nodes, title=text).connect(name, "other.field", gain=number)
    again = loads(model.to_yaml())
    assert again == model == pickle.loads(pickle.dumps(model))
    assert again.title == text


@pytest.mark.parametrize("model", [BUSY, loads(LAYERS)])
def test_a_saved_file_keeps_its_parameters(model, tmp_path):
    model.save(tmp_path / "m.yaml")
    change = {next(iter(model.parameters)): 0.125}
    assert dftgraph.load(tmp_path / "m.yaml").set(change) == model.set(change) != model


@settings(max_examples=8)
@given(st.permutations(list(BUSY.nodes)), st.permutations(BUSY.events))
def test_the_order_of_lines_changes_no_result(engine, names, events):
    document = BUSY.document()
    document["nodes"] = {name: document["nodes"][name] for name in names}
    shuffled = dftgraph.run(Model.from_document(document), 70, events, engine=engine)
    for name, values in dftgraph.run(BUSY, 70, engine=engine).items():
        assert_array_equal(values, shuffled[name])


def test_check_warns_of_what_is_rarely_meant():
    model = loads("""
        parameters: {spare: 1}
        nodes:
          s: {type: stimulus, to: quick}
          lost: {type: stimulus, over: []}
          quick: {type: field, tau: 0.8, output: rectified, beta: 2}
          idle: {type: field}
        connections: [{from: quick, to: idle, gain: 0}]
    """)
    warnings = "\n".join(dftgraph.check(model))
    for part in (
        "5: node 'lost': it feeds",
        "7: node 'idle': nothing",
        "overshoot",
        "beta",
        "spare",
    ):
        assert part in warnings
    assert dftgraph.check(BUSY) == []


def test_a_list_of_one_without_brackets_is_listed_as_written_under_its_index():
    field = {"type": "field", "over": ["x"], "lateral": {"gain": "$g", "sigma": 2}}
    model = Model({"x": {"sites": 9}}, {"u": field}, parameters={"g": 3})
    assert model.values()["u.lateral.0.gain"] == 3
    assert model.values(resolved=False)["u.lateral.0.gain"] == "$g"


def test_a_variants_nodes_and_values_may_need_each_other():
    model = Model({"x": {"sites": 9}}, {"u": {"type": "field", "over": ["x"]}})
    far = {"type": "stimulus", "to": "u", "sigma": 1, "position": 15}
    changed = Variant({"x.sites": 20}, nodes={"far": far}).apply(model)
    assert (changed.dimensions["x"].sites, changed.nodes["far"].position) == (20, 15)
