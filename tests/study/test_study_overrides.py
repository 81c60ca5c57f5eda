"""The one order of overrides, and errors that name the place of the bad value."""

import pickle
import re
import shlex
from pathlib import Path

import pytest

from dftgraph import load, load_study, run_study
from dftgraph.study.running.checks import dry_run

MODEL = """\
parameters: {rest: -5, slow: 20}
dimensions: {x: {sites: 10}}
nodes:
  u: {type: field, tau: $slow, h: $rest}
  v: {type: field, over: [x], beta: 4}
  cue: {type: stimulus, event: cue, to: v, sigma: 1}
"""
STUDY = """\
model: model.yaml
set: {rest: -4, v.beta: 3, dt: 2, x.sites: 11}
options: {length: 20}
conditions:
  plain:
  own: {rest: -3, v.beta: 2}
design:
  trials:
    only:
      duration_ms: $length
      set: {u.beta: 1}
      events: [{stimulus: cue, onset_ms: 0, duration_ms: 10, x: 9}]
  measures: {level: {node: u}}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.yaml").write_text(MODEL)
    Path("study.yaml").write_text(STUDY)


def values(study, condition):
    model = study.setup(condition).model
    return model.nodes["u"].h, model.nodes["v"].beta, model.dt, model.dimensions["x"].sites


@pytest.mark.parametrize(("name", "section"), [("age", "set"), ("dose", "options")])
def test_a_variant_follows_a_covariate_of_any_study(name, section):
    Path("study.yaml").write_text(STUDY.replace(f"\n{section}: {{", f"\n{section}: {{{name}: 3, "))
    levels = f"{name}=2: {{slow: 11}}, {name}=6: {{slow: 51}}"
    Path("variant.yaml").write_text(f"base: model.yaml\nstudies: {{{levels}}}")
    assert load_study("study.yaml", "variant.yaml").model.nodes["u"].tau == 21


def test_each_layer_wins_over_those_before_it():
    Path("variant.yaml").write_text("base: model.yaml\nset: {rest: -2}")
    study = load_study("study.yaml")
    assert (values(study, "plain"), values(study, "own")) == ((-4, 3, 2, 11), (-3, 2, 2, 11))
    study = load_study("study.yaml", "variant.yaml")
    assert values(study, "own") == (-2, 2, 2, 11)
    assert values(study.set(rest=-1), "own") == (-1, 2, 2, 11)
    assert [(by, change.path) for by, change in study.set(dt=1).overrides("own")] == [
        ("study", "x.sites"),
        ("condition", "v.beta"),
        ("variant", "rest"),
        ("command line", "dt"),
    ]


@pytest.mark.parametrize(
    "statements",
    [
        "set: {rest: -5, v.beta: 4, dt: 1, x.sites: 10}",
        "parameters: {rest: -5}\ndt: 1\ndimensions: {x: {sites: 10}}\nset: {'*.beta': 4}",
    ],
)
def test_a_variant_may_state_the_models_own_defaults(statements):
    Path("variant.yaml").write_text(f"base: model.yaml\n{statements}")
    Path("further.yaml").write_text("base: variant.yaml\nremove: cue")
    for model in ("variant.yaml", "further.yaml", pickle.loads(pickle.dumps(load("further.yaml")))):
        assert values(load_study("study.yaml", model), "own") == (-5, 4, 1, 10)


def test_smith_yu_with_the_default_decay_of_wolves():
    Path("older.yaml").write_text("base: wolves\nset: {tau_decay: 5500}")
    for model, expected in (
        ("older.yaml", 5500),
        (load("wolves").set(tau_decay=5500), 5500),
        ("wolves", 3000),
        ("wolves-2018-links", 3000),
    ):
        assert load_study("smith-yu", model).model.parameters["tau_decay"] == expected


def test_what_the_studys_own_model_states_is_a_default():
    Path("young.yaml").write_text("base: model.yaml\nset: {rest: -9}")
    Path("variant.yaml").write_text("base: young.yaml\nset: {v.beta: 7}")
    Path("study.yaml").write_text(STUDY.replace("model.yaml", "young.yaml"))
    assert values(load_study("study.yaml", Path("young.yaml").resolve()), "plain")[:2] == (-4, 3)
    assert values(load_study("study.yaml", "variant.yaml"), "plain")[:2] == (-4, 7)


def test_a_variants_glob_does_not_reach_nodes_that_came_later():
    Path("first.yaml").write_text("base: model.yaml\nset: {'*.beta': 6}")
    Path("second.yaml").write_text("base: first.yaml\nnodes: {w: {type: field, beta: 9}}")
    nodes = load_study("study.yaml", "second.yaml").model.nodes
    assert (nodes["v"].beta, nodes["w"].beta) == (6, 9)


def test_an_edited_copy_of_a_whole_model_is_pointed_out():
    Path("copy.yaml").write_text(MODEL.replace("rest: -5", "rest: -8"))
    study = load_study("study.yaml", "copy.yaml")
    assert values(study, "plain")[0] == -4
    assert "rest of -8 in copy.yaml is only a default" in dry_run(study).notices[0]
    assert not any("a default" in notice for notice in dry_run(study.set(rest=-8)).notices)


def test_the_command_of_a_model_from_python_gives_the_same_results(cli):
    study = load_study("study.yaml", load("model.yaml").set(rest=-5)).remove("cue")
    results = run_study(study, n=1, jobs=1, engine="numpy", report=False, output="out")
    assert results.table.model.tolist() == [-5, -5]
    cli(*shlex.split(results.command)[1:], "-j", 1, "--no-report", "-o", "again")
    assert Path("again/summary.csv").read_text() == Path("out/summary.csv").read_text()


@pytest.mark.parametrize(
    ("old", "new", "options", "place"),
    [
        ("rest: -4", "slow: -1", "", "study.yaml:2"),
        ("rest: -4", "slow: 0.5", "", "study.yaml:2"),
        ("dt: 2", "dt: 50", "", "study.yaml:2"),
        ("rest: -3", "slow: soon", "", "study.yaml:6"),
        ("rest: -3", "length: -1", "", "study.yaml:6"),
        ("", "", "--set x.sites=3", "--set x.sites"),
        ("u.beta: 1", "slow: -1", "", "study.yaml:11"),
        ("u.beta: 1", "slow: 0.5", "", "study.yaml:11"),
        ("", "", "--set slow=-1 --set rest=0", "--set slow"),
        ("", "", "--set length=-1", "--set length"),
        ("", "", "--set length=4", "--set length"),
    ],
)
def test_an_error_in_a_study_names_where_the_value_was_written(cli, old, new, options, place):
    Path("study.yaml").write_text(STUDY.replace(old, new))
    printed = cli("study", "study.yaml", *shlex.split(options), status=1)
    assert printed.startswith(f"error: {place}: ")
    assert "model.yaml" not in printed


def test_an_error_in_a_sweep_names_the_option(cli):
    printed = cli("sweep", "study.yaml", "--vary", "slow=20,-1", status=1)
    assert printed.startswith("error: --vary slow: with slow = -1, node 'u': tau should be")


@pytest.mark.parametrize(
    "statement", ["set: {slow: -1}", "parameters: {slow: -1}", "parameters: {slow: 0.1}", "dt: 50"]
)
@pytest.mark.parametrize("command", ["run {} --steps 1 -o r.nc", "study study.yaml --model {}"])
def test_an_error_in_a_variant_names_its_line(cli, statement, command):
    Path("variant.yaml").write_text(f"base: model.yaml\ntitle: A variant\n{statement}")
    printed = cli(*command.format("variant.yaml").split(), status=1)
    assert "error: variant.yaml:3: " in printed


def test_an_error_in_a_phase_of_a_looking_study_names_its_line(cli):
    Path("trials.csv").write_text("phase,object_1\ntest,ball\n")
    Path("study.yaml").write_text(
        "model: wolves\nparadigm: looking\ndesign:\n  trials: trials.csv\n  phases:\n"
        "    test: {duration_ms: 80, set: {tau_decay: -1}}"
    )
    assert cli("study", "study.yaml", status=1).startswith("error: study.yaml:6: ")


def test_the_report_says_who_changed_what(cli):
    Path("variant.yaml").write_text("base: model.yaml\nset: {dt: 1}")
    options = "--model variant.yaml --set u.beta=2 --remove cue -n 1 -j 1 --engine numpy -o out"
    assert "Some trials set 'u.beta' themselves" in cli("study", "study.yaml", *options.split())
    page = Path("out/report.html").read_text()
    rows = [re.findall("<td>(.*?)</td>", row) for row in page.split("<tr>")]
    for row in (
        ["dt", "1", "2", "variant", "variant.yaml:2"],
        ["u.beta", "2", "4.0", "command line", ""],
        ["cue", "removed", "", "command line", ""],
        ["length", "20", "study", "study.yaml:3", ""],
        ["rest", "-4", "study", "study.yaml:2", "plain"],
        ["rest", "-3", "condition", "study.yaml:6", "own"],
    ):
        assert row in rows
