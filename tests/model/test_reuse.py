"""An edit takes over what it can from the earlier model, and still gives what a new build gives."""

import copy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dftgraph import DftError, Model, Simulation, load, loads
from dftgraph.model import document_edits
from dftgraph.model.changes import changes_in, locating_errors
from dftgraph.model.structure import structure_of
from dftgraph.nodes import NODE_TYPES, Field, Node, register

DATA = Path(__file__).parents[1] / "data"
SMALL = ["selection", "a-not-b", DATA / "busy.yaml"]
ODD = [0, 0.0, -0.0, 1, 1.0, True, -1, 0.5, 7, 1e9, None, "", "$nothing", [], [1, 2], {"sigma": 1}]
loaded = cache(load)


def set_from_scratch(model, values):
    def build(wanted):
        structure_of.cache_clear()
        document = model.document()
        made = document_edits.apply(document, wanted)
        document_edits.drop_from_studies(document, [*wanted, *made])
        return Model.from_document(document, [*model.changes, *made])

    return locating_errors(changes_in(values), build)


def everything(model):
    nodes = [
        (name, repr(data), sorted(data["node"].model_fields_set), model.where(name, "gain"))
        for name, data in model.wiring.nodes(data=True)
    ]
    edges = list(model.wiring.edges(keys=True, data=True))
    events = [(event, event.at) for event in model.events]
    settings = model.dt, model.ms_per_unit, model.parameters, model.dimensions, model.studies
    return repr([model.document(), model.changes, settings, edges, events]), nodes


def outcome(edit, model, values):
    try:
        edited = edit(model, values)
    except DftError as error:
        return model, (type(error), str(error))
    return edited, everything(edited)


@st.composite
def edits(draw, model):
    """Likely values, odd ones, and names, which change the wiring."""
    values, changes = model.values(), {}
    numbers = [path for path, value in values.items() if type(value) in (int, float)]
    links = [path for path in values if path.endswith((".from", ".to", "_step", ".over", ".type"))]
    names = [*model.nodes, *model.dimensions, "sum", "field", *(f"${p}" for p in model.parameters)]
    shared = ["dt", "ms_per_unit", *model.parameters, *(f"{d}.sites" for d in model.dimensions)]
    for _ in range(draw(st.integers(1, 2))):
        paths, options = draw(
            st.sampled_from(
                [(numbers, [0, 1, 2.5]), (shared, [0, 2, 30]), (links, names), ([*values], ODD)]
            )
        )
        changes[draw(st.sampled_from(paths))] = draw(st.sampled_from(options))
    return changes


def assert_edits_like_new_builds(model, data, count):
    for _ in range(count):
        values, before = data.draw(edits(model)), everything(model)
        edited, found = outcome(Model.set, model, values)
        assert found == outcome(set_from_scratch, model, values)[1]
        assert everything(model) == before
        model = edited


@pytest.mark.parametrize(
    "name", [*SMALL, "change-detection-fmri", DATA / "every-type.yaml"], ids=lambda n: Path(n).stem
)
@settings(max_examples=15)
@given(data=st.data())
def test_edits_give_the_model_or_the_error_of_a_new_build(name, data):
    assert_edits_like_new_builds(loaded(name), data, 4)


@settings(max_examples=5)
@given(data=st.data())
def test_edits_of_wolves_give_the_model_or_the_error_of_a_new_build(data):
    assert_edits_like_new_builds(loaded("wolves"), data, 2)


@pytest.mark.parametrize(
    "values",
    [
        {"x.sites": 5},  # an event lies beyond the last site
        {"ms_per_unit": 500},  # no update feels an event
        {"dot.event": "other"},
        {"u.over": ["y"]},  # which the nodes that read it cannot follow
        {"rate": [1, 2]},
        {"rate": True},
    ],
)
def test_an_edit_that_breaks_what_it_leaves_alone(values):
    model = loaded(DATA / "busy.yaml")
    edited, error = outcome(Model.set, model, values)
    assert edited is model
    assert error == outcome(set_from_scratch, model, values)[1]


@pytest.mark.parametrize("name", SMALL, ids=lambda n: Path(n).stem)
def test_an_edited_model_runs_to_the_last_bit_like_a_loaded_one(name, engine):
    model = loaded(name)
    Simulation(model, engine=engine)  # which must leave nothing behind in what the two share
    field = next(name for name, node in model.nodes.items() if isinstance(node, Field))
    edited = model.set({f"{field}.h": -0.5, f"{field}.noise": 2}).set({f"{field}.tau": 7})
    runs = [Simulation(each, engine=engine, seed=3) for each in (edited, loads(edited.to_yaml()))]
    for run in runs:
        run.advance(30)
    for node in model.nodes:
        np.testing.assert_array_equal(runs[0][node], runs[1][node])


def test_only_the_edited_node_is_made_anew():
    model = load("wolves")
    edited = model.set({"spatial_memory.h": -4})
    validated = [name for name in model.nodes if edited.nodes[name] is not model.nodes[name]]
    checked = [name for name in model.wiring if edited.context(name) is not model.context(name)]
    assert validated == checked == ["spatial_memory"]
    assert edited.wiring.graph["structure"] is model.wiring.graph["structure"]


def test_a_model_shares_no_value_with_its_list_of_changes():
    edited = loaded(DATA / "busy.yaml").set({"cue.during": [10, 20]})
    before = copy.deepcopy(edited.document())
    edited.changes[-1].value.append(30)
    assert edited.document() == before


def test_an_edit_uses_a_node_type_as_it_is_defined_now():
    def define():
        return register("redefined")(type("Redefined", (Node,), {"__module__": __name__}))

    try:
        define()
        model = Model({}, {"a": {"type": "redefined"}})
        latest = define()
        assert type(model.set(dt=2).nodes["a"]) is latest
    finally:
        del NODE_TYPES["redefined"]
