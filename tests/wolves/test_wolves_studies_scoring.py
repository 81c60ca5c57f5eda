"""Scoring of looks that are written by hand, a user's own table, and learning in WOLVES itself."""

import math
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from dftgraph_wolves import DESIGNS, MEASURES, Counted, Listed, Looked, over_trials
from dftgraph_wolves.looks import smooth
from hypothesis import given
from hypothesis import strategies as st

from dftgraph import DftError, check
from dftgraph.measures import statistics
from dftgraph.study import Recorded, ablate, load_study, run_study
from dftgraph.study.running.summaries import fitted_values

STUDY = """\
model: wolves
set: {tau_decay: 8000}
paradigm: looking
design:
  trials: trials.csv
  phases:
    training: {duration_ms: 5000, display_ms: [0, 4000], words_ms: [[500, 1500], [2000, 3000]]}
    test: {duration_ms: 2000, words_ms: [8, 1000], score: [forced_choice, preferential_looking]}
"""
TABLE = """\
phase,object_1,object_2,word_1,word_2,target
training,ball,cup,bosa,gasser,
training,cup,dog,gasser,manu,
test,ball,dog,bosa,,ball
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.yaml").write_text(STUDY)
    Path("trials.csv").write_text(TABLE)


def score(study, looks):
    """`looks(trial)` gives spans of steps, each with the name of the object that it is on."""
    recorded = []
    for trial in study.trials():
        steps = trial.steps(study.model)
        courses = {name: np.zeros(steps, bool) for name in study.setup().paradigm.follow}
        places = {v: k[7:] for k, v in trial.labels.items() if k.startswith("object_")}
        for name, start, end in looks(trial, list(places)):
            courses[f"look.{places[name]}"][start:end] = True
        if "value" in study.setup().paradigm.follow.values():
            courses = {name: np.where(on, 5.0, -5.0) for name, on in courses.items()}
        recorded.append(Recorded(trial, courses, {}))
    return study.setup().paradigm.score(recorded)


def looked(steps, targets):
    names = [str(index) for index in range(len(steps))]
    looks = np.arange(10) < np.array(steps)[:, None]
    return Looked(Listed("test", names, targets=names[:targets]), names, looks, slice(0, 10), 8)


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(0, 5))
def test_smoothing_fills_the_short_gaps_that_a_look_follows(on, gap):
    def filled(step):
        after = next((k for k in range(step, len(on)) if on[k]), math.inf)
        before = max((k for k in range(step + 1) if on[k]), default=-1)
        return after - before - 1 <= gap

    assert smooth(np.array(on), gap).tolist() == [filled(step) for step in range(len(on))]


def test_smith_yu_measures():
    def looks(trial, objects):
        left, right = objects
        if trial.labels["phase"] == "training":
            # Left: 0-150, with gaps of 25 filled, then 30 steps, too few for a fixation.
            # Right: from 450, with a gap that a look in the blank closes, cut at 500.
            spans = (25, 75), (100, 150), (176, 206)
            return [(left, *span) for span in spans] + [(right, 450, 490), (right, 510, 600)]
        target = trial.labels["target"]
        (other,) = set(objects) - {target}
        times = {"1": (0, 0), "2": (100, 100), "3": (100, 300)}.get(target, (300, 100))
        return [(target, 100, 100 + times[0]), (other, 500, 500 + times[1]), (other, 1100, 1125)]

    scores = score(load_study("smith-yu"), looks)
    assert {k: v for k, v in scores.measures.items() if "trace" not in k} == pytest.approx(
        {
            "training_looking_time": (150 + 30 + 50) * 0.008,
            "fixations_per_trial": 2,
            "mean_fixation_duration": 100 * 0.008,
            "longest_fixation_duration": 150 * 0.008,
            "training_no_look_trials": 0,
            "test_looking_time": 1800 / 6 * 0.008,
            "target_looking_time": 1100 / 6 * 0.008,
            "distractor_looking_time": 700 / 6 * 0.008,
            "target_proportion": (0.5 + 0.25 + 3 * 0.75) / 5,
            "words_learned": 3,
            "strong_learner_proportion": 1,
            "test_no_look_trials": 2,
        }
    )
    first = [(row["start_ms"], row["end_ms"], row["position"]) for row in scores.tables["looks"]]
    assert first[:3] == [(0, 1200, "left"), (1408, 1648, "left"), (3600, 4800, "right")]


@pytest.mark.parametrize(("window_ms", "expected"), [(3000, [1, 1, 1]), (1000, [0, 1, 0])])
def test_yurovsky_measures_and_window(window_ms, expected):
    def looks(trial, objects):
        targets = trial.labels["target"].split(" | ")
        foil = next(name for name in objects if name not in targets)
        if trial.labels["label"] == "single":
            return [(foil, 0, 70), (targets[0], 70, 375)]
        if trial.labels["label"] == "double":
            return [(targets[0], 0, 100), (foil, 100, 125), (targets[1], 125, 375)]
        return [(foil, 0, 375)]

    measures = score(load_study("yurovsky").set(window_ms=window_ms), looks).measures
    for suffix in ("", "_argmax"):
        assert [measures[name + suffix] for name in ("single", "either", "both")] == expected


def test_suanda_counts_the_blank_and_tells_the_two_rules_apart():
    def looks(trial, objects):
        if not (target := trial.labels["target"]):
            return []
        one, two, _ = (name for name in objects if name != target)
        length = 61 if target in "123" else 60 if target in "4567" else 10
        return [(one, 0, 30), (two, 30, 60), (target, 150, 150 + length)]

    measures = score(load_study("suanda"), looks).measures
    assert measures["proportion_correct"] == 3 / 8
    assert measures["proportion_correct_argmax"] == 7 / 8
    assert (measures["proportion_of_learners"], measures["proportion_above_chance"]) == (0, 1)
    assert (
        score(load_study("suanda").set(window_ms=1000), looks).measures["proportion_correct"] == 0
    )


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("phase", ["", "reset: true, "])
def test_a_look_that_outlasts_its_trial_counts_for_the_next_object_there(phase, graded):
    phase += f"graded: {graded}, keep_positions: true, "
    text = STUDY.replace("test: {", "test: {" + phase)
    Path("own.yaml").write_text(text.replace("training: {", "training: {keep_positions: true, "))

    def looks(trial, objects):
        spans = [(400, 625)] if trial.labels["phase"] == "training" else [(0, 50), (100, 120)]
        return [(objects[0], *span) for span in spans]

    scores = score(load_study("own.yaml"), looks)
    test = [(row["start_ms"], row["end_ms"]) for row in scores.tables["looks"] if row["trial"] == 3]
    assert test == [(0, 400), (800, 960)]
    assert scores.trials[2]["target_s"] == pytest.approx(0.56)


@pytest.mark.parametrize(
    ("span", "steps"), [((10, 40), 0), ((40, 90), 40), ((75, 90), 40), ((76, 90), 14)]
)
def test_a_look_counts_from_the_step_at_which_the_object_appears(span, steps):
    """That is step 50. Smoothing fills a gap of up to 25 steps from then."""
    late = "test: {display_ms: [400, 2000], window_ms: 2000, smooth_ms: 200, "
    Path("own.yaml").write_text(STUDY.replace("test: {", late))
    scores = score(load_study("own.yaml"), lambda trial, objects: [(objects[0], *span)])
    assert scores.measures["test_looking_time"] == pytest.approx(steps * 0.008)


def test_objects_stand_where_the_look_nodes_read():
    def moved(places, changes="tau_decay: 8000"):
        text = STUDY.replace("  phases:", f"  places: {places}\n  phases:")
        Path("own.yaml").write_text(text.replace("tau_decay: 8000", changes))
        return load_study("own.yaml")

    with pytest.raises(DftError, match=r"own.yaml:6: .*stand at 30, but look.left .* near 10"):
        moved("{left: 30, right: 70}").setup()
    windows = "'*->look.left.window.position': 30, '*->look.right.window.position': {}"
    with pytest.raises(DftError, match="would also read looks to 'right' at 40"):
        moved("{left: 30, right: 40}", windows.format(40)).setup()
    Path("trials.csv").write_text(TABLE.replace("training,cup,dog,gasser,manu,\n", ""))
    study = moved("{left: 30, right: 70}", windows.format(70))
    assert run_study(study, n=1, jobs=1, report=False)["trials"].looking_s.min() > 0.5


def test_trials_without_a_target_do_not_lower_chance():
    guesses = [looked([3, 0, 0, 0], 1)] + 3 * [looked([0, 3, 0, 0], 1)]
    aimless = 4 * [looked([3, 0, 0, 0], 0)]
    assert MEASURES["learners"](guesses + aimless)["proportion_above_chance"] == 0


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any), st.integers(1, 2))
def test_the_longest_look_rule_is_the_mean_over_ways_to_break_ties(steps, targets):
    rankings = [sorted(order, key=lambda i: -steps[i]) for order in permutations(range(4))]
    first = np.mean([ranking[0] < targets for ranking in rankings])
    every = np.mean([max(ranking[:targets]) < targets for ranking in rankings])
    if 0 in steps[:targets]:
        every = 0
    assert looked(steps, targets).argmax() == pytest.approx(first)
    assert looked(steps, targets).argmax(every=True) == pytest.approx(every)


@pytest.mark.parametrize("name", ["smith-yu", "yurovsky", "suanda", "yu-smith-2007"])
def test_with_no_look_times_are_zero_and_choices_undefined(name):
    scores = score(load_study(name), lambda trial, objects: [])
    for measure, value in scores.measures.items():
        if measure.endswith(("looking_time", "per_trial", "longest_fixation_duration")):
            assert value == 0
        else:
            assert value >= 8 if measure.endswith("no_look_trials") else math.isnan(value)
    assert scores.notes


def test_the_mean_error_of_the_2018_table_is_as_stated():
    study = load_study("smith-yu")
    file, human = study.file, fitted_values(study)
    table = {value.measure: value.value for value in file.published.values}
    errors = [table[each.measure] - each.value for each in human]
    assert (
        round(statistics.distance(file.fit.rule, human, errors), 3) == file.published.fit == 0.123
    )


def test_always_guessing_has_the_known_rmse_on_suanda():
    study = load_study("suanda")
    file, human = study.file, fitted_values(study)
    errors = [0.25 - each.value for each in human]
    assert statistics.distance(file.fit.rule, human, errors) == pytest.approx(0.164, abs=5e-4)


def test_wolves_learns_the_words_of_smith_yu():
    """An independent implementation has a trace of 0.32 at the own object and 0.04 elsewhere.

    A word meets its own object 5 times as often as any other, and looking adds to that.
    """
    study = load_study("smith-yu").set(tau_build=1200, tau_decay=8000)
    infant = run_study(study, n=1, jobs=1, report=False)["participants"].iloc[0]
    assert infant.trace_own_object == pytest.approx(0.32, abs=0.12)
    assert infant.trace_own_object > 3 * infant.trace_other_objects > 0
    assert infant.training_looking_time == pytest.approx(3.0, abs=0.1)
    assert infant.fixations_per_trial == pytest.approx(2.91, abs=0.3)


def test_lesions_that_stop_looking_are_explicit_results():
    results = ablate("own.yaml", ["*.visual", "look.left", "*.word_binding_trace"], n=1, jobs=1)
    table = results.table.set_index(["lesion", "measure"])
    assert table.model["none", "test_looking_time"] > 0.5
    for lesion in ("*.visual", "look.left"):
        assert table.model[lesion, "test_looking_time"] == 0
        assert table.model[lesion, "test_no_look_trials"] == 1
        for measure in ("proportion_correct_argmax", "target_proportion", "words_learned"):
            assert math.isnan(table.model[lesion, measure])
            assert table.undefined[lesion, measure] == 1
    assert math.isnan(table.model["*.word_binding_trace", "trace_own_object"])
    shown = results["trials"].groupby("trial")[["words", "object_left", "object_right"]]
    assert (shown.nunique() == 1).all(axis=None)
    assert "The model has no look.left" in (results.folder / "report.html").read_text()


def test_a_table_as_a_spreadsheet_saves_it():
    clean = load_study("own.yaml").trials()
    Path("trials.csv").write_text(
        "My experiment;;;;;\r\n;;;;;\r\nPhase;Object 1;Object 2;Word 1;Word 2;Target\r\n"
        "Training;Ball ;cup;BOSA;gasser;\r\ntraining;cup;dog;gasser;manu\r\n;;;;;\r\n"
        'TEST;ball;"dog";bosa;;Ball\r\n',
        encoding="utf-8-sig",
        newline="",
    )
    assert load_study("own.yaml").trials() == clean


def test_a_number_is_one_name_however_it_was_saved():
    Path("trials.csv").write_text(TABLE.replace("ball", "1"))
    clean = load_study("own.yaml").trials()
    Path("trials.csv").write_text(TABLE.replace(",,ball", ",,1.0").replace("ball", "1"))
    assert load_study("own.yaml").trials() == clean


def test_blocks_keep_their_order_and_labels_are_scored_apart():
    rows = [f"test,{n},other,{n},{n},{n // 3},{'odd' if n % 2 else 'even'}" for n in range(6)]
    header = "phase,object_1,object_2,word_1,target,block,label\ntraining,other\n"
    Path("trials.csv").write_text(header + "\n".join(rows))
    study = load_study("own.yaml")
    orders = {"".join(t.labels["target"] for t in study.trials(None, n)) for n in range(1, 9)}
    assert len(orders) > 1
    assert all(set(order[:3]) == set("012") for order in orders)

    def looks(trial, objects):
        return [(trial.labels["target"] if trial.labels["label"] == "odd" else "other", 0, 50)]

    measures = score(study, looks).measures
    assert [measures[f"proportion_correct{s}"] for s in ("", ".odd", ".even")] == [0.5, 1, 0]


def test_a_design_and_a_measure_of_ones_own(monkeypatch):
    listed = [Listed("training", ["a", "b"]), Listed("test", ["a", "b"], ["x"], ["a"])]
    monkeypatch.setitem(DESIGNS, "pair", lambda random: listed)
    monkeypatch.setitem(MEASURES, "total", lambda trials: {"steps": trials[0].on_target})
    text = STUDY.replace("trials.csv", "pair").replace("forced_choice", "total")
    Path("own.yaml").write_text(text)
    assert score(load_study("own.yaml"), lambda *_: [("a", 0, 7)]).measures["steps"] == 7


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("trials.csv", "test,", "tset,", "trials.csv:4: .*Did you mean 'test'"),
        ("trials.csv", ",,ball", ",,bal", "trials.csv:4: the target 'bal' is not among"),
        ("trials.csv", ",,ball", ",,", "trials.csv:4: .*this trial has none"),
        ("trials.csv", "bosa,,", "bosa,manu,", "trials.csv:4: this trial has 2 words"),
        ("trials.csv", "word_2", "object_3", "trials.csv:[23]: this trial has 3 objects"),
        ("trials.csv", "word_2", "wort_2", "trials.csv:1: .*Did you mean 'word_2'"),
        ("trials.csv", "bosa,,", "bosa,NA,", "trials.csv:4: word_2 is 'NA'"),
        ("trials.csv", "test,", "training,", "no row has the phase 'test'"),
        ("own.yaml", "trials.csv", "smith_yu", "own.yaml:5: .*Did you mean 'smith-yu'"),
        ("own.yaml", "forced_choice", "forced", "own.yaml:8: no measure named"),
        ("own.yaml", "[8, 1000]", "[8, 3000]", "own.yaml:8: .*within the trial's 2000 ms"),
        ("own.yaml", "test: {", "test: {positions: [left, middle], ", "own.yaml:8: no position"),
        ("own.yaml", "test: {", "test: {foils: 3, ", "trials.csv:4: this trial has 5 objects"),
        ("own.yaml", "  phases:", "  feature_values: 2\n  phases:", "3 different names"),
        ("own.yaml", "wolves\nset: {tau_decay: 8000}", "selection", "needs a model with a 'word'"),
    ],
)
def test_a_mistake_in_ones_own_experiment(file, old, new, message):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(DftError, match=message):
        run_study("own.yaml", n=1, output="out")
    assert not Path("out").exists()


@pytest.mark.parametrize(("second", "both"), [(1, 1), (-0.1, 0), (-4, 0), (-5, 0)])
def test_yurovskys_both_needs_a_look_at_each_referent(second, both):
    """The foils' look nodes rest at -5. That of the second referent is on only above 0."""
    study, recorded = load_study("yurovsky"), []
    for trial in study.trials():
        levels = dict(zip(trial.labels["target"].split(" | "), (5, second), strict=False))
        courses = {
            f"look.{key[7:]}": np.full(trial.steps(study.model), float(levels.get(name, -5)))
            for key, name in trial.labels.items()
            if key.startswith("object_")
        }
        recorded.append(Recorded(trial, courses, {}))
    measures = study.setup().paradigm.score(recorded).measures
    assert measures["either"] == 1
    assert measures["both"] == measures["both_argmax"] == measures["both_looked"] == both


def test_a_graded_choice_has_one_steepness_for_all():
    """At 0.6, the shallow left node puts out 0.77, and at 0.5 the right one 0.88."""
    Path("own.yaml").write_text(
        STUDY.replace("test: {", "test: {graded: true, keep_positions: true, ")
    )
    study = load_study("own.yaml")
    courses = {"look.left": np.full(250, 0.6), "look.right": np.full(250, 0.5)}
    scores = study.setup().paradigm.score([Recorded(study.trials()[-1], courses, {})])
    assert scores.measures["proportion_correct"] == 1


def test_a_name_that_looks_like_a_slip_is_pointed_out(tmp_path):
    table = tmp_path / "slip.csv"
    rows = ["training,ball,cup,cup", "training,ball,dog,dog", "training,bal,cup,cup"]
    table.write_text("\n".join(["phase,object_1,object_2,word_1", *rows]))
    notices = check(load_study("cross-situational").set(trials=str(table)))
    misspelt = [notice for notice in notices if notice.kind == "misspelt name"]
    assert misspelt == [f"{table}:4: the object 'bal' is in no other row. Is it 'ball'?"]


def test_a_design_and_a_measure_may_give_numpy_values(monkeypatch):
    def trials(kind):
        def design(random):
            pair = kind(["a", "b"])
            own = {"duration_ms": kind([4000])[0]}
            return [Listed("training", pair, pair, **own), Listed("test", pair, pair[:1], pair)]

        monkeypatch.setitem(DESIGNS, "smith-yu", design)
        return [(trial.events, trial.labels) for trial in load_study("smith-yu").trials()]

    assert trials(np.array) == trials(list)
    counted = over_trials(np.array([1, np.nan, 2]))
    assert (counted, counted.left_out) == (1.5, [False, True, False])
    assert Counted(np.float32(2), np.array([1, 0])).left_out == [True, False]
