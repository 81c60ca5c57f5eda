"""The model that participants get is the one that a study reports, for variants of every kind."""

import html
import re
from pathlib import Path

import pytest

import dftgraph
from dftgraph import DftError, load, load_study, run_study
from dftgraph.engines import ENGINES, make_engine
from dftgraph.viewer.model_source import ModelSource
from dftgraph.viewer.session import Session

STUDY = """\
model: wolves
paradigm: looking
set: {tau_decay: 3000}
design:
  trials: trials.csv
  phases:
    training: {duration_ms: 16, words_ms: [[0, 8]], positions: [left, 3_of_4]}
"""
TRIALS = "phase,object_1,object_2,word_1\ntraining,a,b,a\n"
TUNED = {"do": "tune", "node": None, "keys": ["tau_decay"], "text": "600"}
EXTRA = "{type: stimulus, to: look.left, amplitude: 1}"


def variant(text):
    def write():
        Path("variant.yaml").write_text(f"base: wolves\n{text}")
        return "variant.yaml"

    return write


def saved_whole(edit):
    def write():
        edit(load("wolves")).save("variant.yaml")
        return "variant.yaml"

    return write


def from_the_viewer(*commands):
    def write():
        session = Session(ModelSource("wolves", study="study.yaml"), (), Path(), "numpy")
        for command in (*commands, {"do": "save", "name": "variant"}):
            session.execute(command)
            assert "refusal" not in session.messages
        return "variant.yaml"

    return write


def off(node):
    return {"do": "switch", "node": node, "on": False}


# Each with the nodes that participants must lack, and the `tau_decay` that they must get.
VARIANTS = {
    "parameters": (variant("parameters: {tau_decay: 900}"), [], 900),
    "by study": (variant("studies: {study: {tau_decay: 700}}"), [], 700),
    "added": (variant(f"nodes: {{extra: {EXTRA}}}"), [], 3000),
    "removed": (variant("remove: [color.word_binding_trace]"), ["color.word_binding_trace"], 3000),
    "removed read-out": (variant("remove: [look.left]"), ["look.left"], 3000),
    "saved whole": (saved_whole(lambda model: model.remove("look.left")), ["look.left"], 3000),
    "python": (lambda: load("wolves").remove("look.left").set(tau_decay=800), ["look.left"], 800),
    "viewer": (from_the_viewer(off("look.left")), ["look.left"], 3000),
    "viewer, tuned": (from_the_viewer(TUNED), [], 600),
}


@pytest.fixture
def plans(tmp_path, monkeypatch):
    """The plans that the engine `spy` is given."""
    monkeypatch.chdir(tmp_path)
    Path("study.yaml").write_text(STUDY)
    Path("trials.csv").write_text(TRIALS)
    seen = []

    def spy(plan, seed, participant):
        seen.append(plan)
        return make_engine("numpy", plan, seed, participant)

    spy.__module__ = "dftgraph"  # or its list of plans would count as a user's changing code
    monkeypatch.setitem(ENGINES, "spy", spy)
    return seen


@pytest.mark.parametrize("kind", VARIANTS)
def test_participants_get_the_model_that_is_reported(plans, monkeypatch, kind):
    make, lacking, tau_decay = VARIANTS[kind]
    monkeypatch.setattr("dftgraph.report.page.Pictures.of_chart", lambda *_: [])  # for speed
    monkeypatch.setattr("dftgraph.study.experiments.differences.MAX_DRAWN_NODES", 0)
    run_study(load_study("study.yaml", make()), n=1, jobs=1, engine="spy", output="out")

    reported, ran = load("out/model.yaml"), {n: task.node for n, task in plans[-1].tasks.items()}
    assert ran == {name: reported.wiring.nodes[name]["node"] for name in ran}
    assert {n for n, node in reported.nodes.items() if node.kind in ("field", "trace")} <= set(ran)
    assert ran["shape.word_binding_trace"].tau_decay == tau_decay

    page = html.unescape(Path("out/report.html").read_text(encoding="utf-8"))
    assert dftgraph.loads(re.findall('(?s)<pre class="long">(.*?)</pre>', page)[-1]) == reported
    removed = set(re.findall("<td>([^<]*|[^<]*->[^<]*)</td><td>removed</td>", page))
    assert removed == load_study("study.yaml").model.nodes.keys() - reported.nodes.keys()
    assert removed >= set(lacking) and "Nothing differs" not in page


def test_a_variant_that_removes_a_read_out_is_the_same_as_the_option(plans):
    by_variant = load_study("smith-yu", variant("remove: [look.left]")())
    by_option = load_study("smith-yu").remove("look.left")
    assert by_variant.model == by_option.model and "look.left" not in by_variant.model.nodes
    assert [t.events for t in by_variant.trials()] == [t.events for t in by_option.trials()]


def test_a_restated_connection_that_the_study_overrides_is_pointed_out(plans):
    Path("model.yaml").write_text(
        "nodes: {u: {type: field}, v: {type: field}}\nconnections: [{from: u, to: v}]"
    )
    Path("variant.yaml").write_text(
        'base: model.yaml\nremove: ["u->v"]\nconnections: [{from: u, to: v, gain: 9}]'
    )
    Path("study.yaml").write_text(
        'model: model.yaml\nset: {"u->v.gain": 3}\n'
        "design: {trials: {t: {duration_ms: 1}}, measures: {v: {node: v}}}"
    )
    (notice,) = dftgraph.check(load_study("study.yaml", "variant.yaml"))
    assert notice.kind == "overridden value" and "u->v.gain of 9" in notice


def test_the_events_of_a_variant_are_refused_by_name(plans):
    events = "events: [{stimulus: word, onset_ms: 0, duration_ms: 100, word: 5}]"
    Path("child.yaml").write_text(f"base: {variant(events)()}")
    for model in ("variant.yaml", "child.yaml"):
        with pytest.raises(DftError, match=r"variant.yaml:2: .* cannot play the `events`"):
            load_study("study.yaml", model)
    whole = load_study("study.yaml", load("variant.yaml"))
    notices = dftgraph.evaluate(whole, participants=1, jobs=1, engine="numpy").notices
    assert any("not the `events` of" in notice for notice in notices)
    Path("child.yaml").write_text("base: wolves-2018-links")  # whose events only demonstrate it
    assert load_study("study.yaml", "child.yaml").model.parameters["word_to_attention"]
