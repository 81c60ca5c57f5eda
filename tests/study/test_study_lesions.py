"""Lesions by degree, and what lesions and a trial's changes do to each other."""

import pytest
from pytest import approx

from dftgraph import ModelError, evaluate
from dftgraph.study import ablate, load_study, run_study

STUDY = """\
model: model.yaml
design:
  trials:
    aroused: {duration_ms: 5, set: {u.h: 2, v.h: 3}}
  measures: {u: {node: u}}
"""
SETTINGS = {"n": 1, "jobs": 1, "engine": "numpy", "report": False}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.yaml").write_text("nodes: {u: {type: field, tau: 1}, v: {type: field}}")
    (tmp_path / "study.yaml").write_text(STUDY)
    return tmp_path / "study.yaml"


def test_the_trials_other_changes_still_act(path):
    rows = ablate(path, "v", **SETTINGS).rows
    assert [(row["lesion"], row["model"]) for row in rows] == [("none", 2), ("v", 2)]


def test_a_measure_that_a_lesion_takes_from_some_trials_is_not_called_undefined(path):
    path.write_text(STUDY.replace("  measures", "    calm: {duration_ms: 5}\n  measures"))
    results = ablate(path, "u", during="calm", **SETTINGS)
    assert results.rows[1]["model"] == 2
    assert "has no u in some trials, so u leaves them out" in results.notes[0]


def test_a_misspelt_change_is_still_refused(path):
    path.write_text(STUDY.replace("u.h", "w.h"))
    with pytest.raises(ModelError, match="no node named 'w'"):
        run_study(load_study(path).remove("v"), **SETTINGS)


def scores(path, model, design, *lesions, engine="numpy"):
    """The mean of each measure under these lesions, which are given as keywords of `lesion`."""
    path.with_name("model.yaml").write_text(model)
    path.write_text(f"model: model.yaml\ndesign:\n{design}")
    study = load_study(path)
    for name, keywords in lesions:
        study = study.lesion(name, **keywords)
    table = evaluate(study, participants=1, jobs=1, engine=engine)["summary"]
    return dict(zip(table.measure, table.model, strict=True))


READERS = """\
dimensions: {x: {sites: 20}, y: {sites: 20}}
nodes:
  s: {type: stimulus, to: u, amplitude: 8, sigma: 3, position: 10}
  u: {type: field, over: OVER, tau: 5}
  memory: {type: trace, from: u}
  on: {type: above, from: u, threshold: 0.5}
  level: {type: activation, from: u}
  a: {type: sum}
  b: {type: sum}
  c: {type: sum}
connections: [{from: memory, to: a}, {from: on, to: b}, {from: level, to: c}]
"""
READ = "  trials: {t: {duration_ms: 60}}\n  measures: {a: {node: a}, b: {node: b}, c: {node: c}}"


@pytest.mark.parametrize("over", ["[x]", "[x, y]"])
def test_weakening_a_field_moves_no_threshold_and_reaches_every_reader(path, engine, over):
    model = READERS.replace("OVER", over)
    intact = scores(path, model, READ, engine=engine)
    assert all(intact.values())
    for strength in (0, 0.01, 0.5, 0.51, 2):
        weak = scores(path, model, READ, ("u", {"strength": strength}), engine=engine)
        assert weak == approx({name: strength * v for name, v in intact.items()}, rel=1e-4)


def test_the_strengths_of_two_lesions_of_one_node_multiply(path):
    model, half = READERS.replace("OVER", "[x]"), ("u", {"strength": 0.5})
    expected = scores(path, model, READ, ("u", {"strength": 0.2}))
    assert scores(path, model, READ, half, ("u*", {"strength": 0.4})) == approx(expected)
    timed = ("u", {"strength": 0.4, "during": "t"})
    assert scores(path, model, READ, half, timed) == approx(expected)
    assert scores(path, model, READ, ("u", {"during": "t"}), half) == {"a": 0, "b": 0, "c": 0}


SIGNAL = """\
nodes:
  boost: {type: stimulus, to: u, amplitude: 0}
  tonic: {type: stimulus, to: u, amplitude: 2}
  u: {type: field, tau: 5}
  lfp: {type: lfp, from: u}
"""
BOOSTED = """\
  trials: {task: {duration_ms: 20, set: {boost.amplitude: 8}}, rest: {duration_ms: 20}}
  measures: {lfp: {node: lfp, take: mean, by: kind}}
"""


@pytest.mark.parametrize(
    ("lesions", "task", "rest"),
    [
        ([], 8, 0),
        ([("tonic", {})], 8, 0),
        ([("tonic", {"strength": 0})], 8, 0),
        ([("tonic", {"during": "rest"})], 8, -2),
    ],
)
def test_a_participant_has_one_baseline_for_a_potential(path, engine, lesions, task, rest):
    means = scores(path, SIGNAL, BOOSTED, *lesions, engine=engine)
    assert (means["lfp.kind=task"], means["lfp.kind=rest"]) == (task, rest)
