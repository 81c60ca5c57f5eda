"""Variants, and what a model says about its own values."""

from hypothesis import given
from hypothesis import strategies as st

from dftgraph import Variant, loads
from dftgraph.model.lesions import Lesion

TEXT = """\
parameters: {rest: -5}
dimensions: {x: {sites: 9}}
nodes:
  u: {type: field, over: [x], h: $rest, lateral: {gain: 2, sigma: 1}}
  v: {type: field, h: 2 * $rest}
  w: {type: field}
connections: [{from: u, to: v, gain: 3}]
"""
MODEL = loads(TEXT)
VALUES = st.dictionaries(
    st.sampled_from(["rest", "u.h", "u.lateral.0.gain", "u->v.gain", "[uv].tau", "v.tau"]),
    st.integers(1, 9),
)


@given(VALUES, VALUES, st.booleans())
def test_a_variant_is_the_same_applied_in_turn_combined_or_written(tmp_path_factory, a, b, removes):
    extra = {"cue": {"type": "stimulus", "to": "v"}}
    first, second = Variant(a, nodes=extra), Variant(b, (Lesion(("w",)),) if removes else ())
    both, folder = first.then(second), tmp_path_factory.mktemp("variant")
    (folder / "base.yaml").write_text(TEXT)
    written = loads(both.to_yaml("base.yaml"), str(folder / "variant.yaml"))
    assert second.apply(first.apply(MODEL)) == both.apply(MODEL) == written


def test_a_later_value_wins_also_over_one_for_a_single_study():
    first = Variant({"a": 1}, studies={"s": {"a": 2, "b": 3}, "s/c": {"b": 4}})
    assert first.values_in("s", "c") == {"a": 2, "b": 4}
    assert first.then(Variant({"a": 5})).values_in("s", "other") == {"a": 5, "b": 3}


def test_a_model_lists_its_values_and_what_a_path_reaches():
    values = MODEL.values()
    assert (values["v.h"], values["u.lateral.0.gain"], values["x.sites"]) == (-10, 2, 9)
    assert MODEL.values(resolved=False)["v.h"] == "2 * $rest"
    assert MODEL.reached("?.tau") == ["u.tau", "v.tau", "w.tau"]
    assert MODEL.overlap("u.lateral", "*.lateral.0.gain") and not MODEL.overlap("u.h", "v.h")
    assert MODEL.applicable({"u.h": 1, "gone.h": 2}) == {"u.h": 1}


def test_differences_leave_out_what_only_follows():
    other = MODEL.set({"rest": -4, "w.tau": 7}).without("u")
    assert MODEL.differences(other) == [("rest", -5, -4), ("w.tau", MODEL.nodes["w"].tau, 7)]
