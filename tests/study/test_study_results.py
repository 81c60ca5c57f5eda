"""Results in Python: one type, the same whether or not stored, and with one set of keywords."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dftgraph
from dftgraph import DftError, Results, ablate, evaluate, fit, load_study, replay, run_study, sweep
from dftgraph.study import PARADIGMS, Events

MODEL = """\
nodes:
  cue: {type: stimulus, event: cue, to: u, amplitude: 8}
  u: {type: field, tau: 2, noise: 1}
"""
STUDY = """\
model: model.yaml
conditions: CONDITIONS
design:
  trials:
    go:
      factors: {force: [5.5, 7]}
      duration_ms: 5
      events: [{stimulus: cue, onset_ms: 0, duration_ms: 5, amplitude: $force}]
  measures: {level: {node: u, by: force}}
"""
HUMAN = "human: [{condition: a, measure: level, value: 1, se: 0.1}]\n"
QUICK = {"jobs": 1, "engine": "numpy"}
STORED = QUICK | {"report": False}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.yaml").write_text(MODEL)
    Path("study.yaml").write_text(STUDY.replace("CONDITIONS", "[a]") + HUMAN)


def assert_same(first, second):
    assert list(first.tables) == list(second.tables)
    for name in first.tables:
        pd.testing.assert_frame_equal(first[name], second[name], obj=name)


@pytest.mark.parametrize("names", [["1.1", "1.10", "007"], ["-5", "=1", "NA"], ["_base", "other"]])
def test_conditions_keep_their_names(names):
    Path("study.yaml").write_text(STUDY.replace("CONDITIONS", str(names)))
    stored = run_study("study.yaml", n=2, **STORED)
    assert_same(stored, evaluate("study.yaml", n=2, **QUICK))
    assert stored["trials"].condition.unique().tolist() == names
    legend = stored.figures["level by force"].sheet().legends[0]
    assert [text.get_text() for text in legend.texts] == names


def test_every_kind_gives_results_with_a_file_for_each_table():
    every = [
        run_study("study.yaml", n=2, **STORED),
        ablate("study.yaml", "cue", n=2, **STORED),
        sweep("study.yaml", {"u.h": [-5, -4]}, n=2, **STORED),
        fit("study.yaml", {"u.h": [-6, -4]}, budget=12, n=2, **STORED),
    ]
    for results in every:
        assert isinstance(results, Results) and results.figures and results.commands
        assert {path.stem for path in results.folder.glob("*.csv")} == set(results.tables)
        assert len(pd.read_csv(results.folder / f"{results.main_table}.csv")) == len(results.table)
    assert every[1]["summary"].lesion.unique().tolist() == ["none", "cue"]


def test_changing_a_table_leaves_the_results_alone():
    results = evaluate("study.yaml", n=1, **QUICK)
    table = results.table
    table.loc[0, "model"] = 99
    assert results.table.model[0] != 99


@pytest.mark.parametrize(
    ("function", "plain", "numpy"),
    [
        (run_study, {"n": 2, "seed": 1}, {"n": np.int64(2), "seed": np.int64(1)}),
        (run_study, {"n": 2}, {"participants": np.arange(1, 3), "width_mm": np.float32(180)}),
        (run_study, {"n": 2}, {"participants": 2, "conditions": np.array(["a"])}),
        (run_study, {"n": 2}, {"participants": range(1, 3), "conditions": "a"}),
        (
            ablate,
            {"lesions": ["cue"], "strength": [0, 0.5], "during": ["go"], "n": 2},
            {
                "lesions": np.array(["cue"]),
                "strength": np.array([0, 0.5]),
                "during": np.array(["go"]),
                "n": np.int32(2),
            },
        ),
        (
            sweep,
            {"vary": {"u.h": [-5.0, -4.0]}, "participants": [3, 4]},
            {"vary": {"u.h": np.linspace(-5, -4, 2)}, "participants": pd.Series([4, 3])},
        ),
        (
            fit,
            {"free": {"u.h": [-6, -4]}, "budget": 12, "participants": 2, "seed": 1},
            {
                "free": {"u.h": np.array([-6, -4])},
                "budget": np.int64(12),
                "n": np.int64(2),
                "seed": np.int64(1),
            },
        ),
        (
            fit,
            {"free": {"u.h": [-6, -4]}, "budget": 12, "n": 2},
            {"free": {"u.h": (-6, -4)}, "budget": 12, "participants": np.arange(1, 3)},
        ),
    ],
)
def test_keywords_mean_the_same_in_every_form(function, plain, numpy):
    expected = function("study.yaml", **plain, **STORED, output="plain")
    assert_same(function("study.yaml", **numpy, **STORED, output="numpy"), expected)


def test_numpy_values_work_where_nothing_is_stored():
    one, two = np.int64(1), np.int64(2)
    study, plain = load_study("study.yaml").set({"u.h": np.float32(-4)}), load_study("study.yaml")
    assert_same(
        evaluate(study.lesion("cue", strength=np.float32(0.5)), [{"u.tau": two}], two, **QUICK),
        evaluate(plain.set({"u.h": -4}).lesion("cue", strength=0.5), [{"u.tau": 2}], 2, **QUICK),
    )
    assert study.trials("a", two, one) == study.trials("a", 2, 1)
    recording = replay(study, "a", two, np.array([1, 2]), np.array(["u"]), two, one, "numpy")
    assert recording.equals(replay(study, "a", 2, (1, 2), "u", 2, 1, "numpy"))


def test_an_unknown_keyword_gets_a_suggestion():
    with pytest.raises(DftError, match=r"no keyword named 'figure_format'. Did you mean 'format'"):
        run_study("study.yaml", figure_format="pdf")


def test_labels_may_be_any_plain_value(monkeypatch):
    class Labelled(Events):
        def trials(self, random):
            labels = {"pair": (1, 2), "places": np.array([3, 4])}
            return [replace(trial, labels=labels) for trial in self.fixed or super().trials(random)]

    monkeypatch.setitem(PARADIGMS, "events", Labelled)
    results = run_study("study.yaml", n=1, **STORED)
    assert results["trials"].pair[0] == (1, 2)
    assert '"[1, 2]","[3, 4]"' in (results.folder / "trials.csv").read_text()


def test_every_report_has_the_warnings_of_its_study():
    Path("trials.csv").write_text(
        "phase,object_1,word_1\ntraining,rabbit,a\ntraining,rabbit,a\ntraining,rabit,a\n"
    )
    Path("study.yaml").write_text(
        "model: wolves\nparadigm: looking\ndesign:\n  trials: trials.csv\n"
        "  phases: {training: {duration_ms: 16, words_ms: [[0, 8]]}}"
    )
    study = load_study("study.yaml", "associative")
    warnings = [each for each in dftgraph.check(study) if each.kind == "misspelt name"]
    assert len(warnings) == 1 and pickle.loads(pickle.dumps(warnings[0])).kind == "misspelt name"
    for folder in ("first", "second"):
        results = run_study(load_study("study.yaml", "associative"), n=1, output=folder, **QUICK)
        assert warnings[0] in results.notices
        assert "in no other row" in Path(folder, "report.html").read_text(encoding="utf-8")


def test_labels_come_first_even_if_the_first_version_has_none():
    results = evaluate("study.yaml", [{}, {"u.h": -4}], 1, **QUICK)
    assert [results[name].columns[0] for name in ("summary", "trials")] == ["u.h", "u.h"]
