"""What a trial contributes if it has no look, ends early, or begins during a look."""

import math
from pathlib import Path

import numpy as np
import pytest
from dftgraph_wolves import MEASURES
from test_wolves_studies_scoring import score

from dftgraph.study import Recorded, evaluate, load_study

HEADER = "phase,object_1,object_2,object_1_role,object_2_role,word_1,word_2,target,duration_ms\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study_of(phase, rows):
    Path("trials.csv").write_text(HEADER + "".join(f"test,{row}\n" for row in rows))
    Path("own.yaml").write_text(
        "model: wolves\nparadigm: looking\ndesign:\n  trials: trials.csv\n  phases:\n"
        f"    test: {{keep_order: true, keep_positions: true, keep_word_order: true, {phase}}}\n"
    )
    return load_study("own.yaml")


def looking_left(study, ends):
    """Each trial has a look to the left throughout, and ends after so many steps."""
    recorded = [
        Recorded(
            trial, {"look.left": np.ones(end, bool), "look.right": np.zeros(end, bool)}, {}, end
        )
        for trial, end in zip(study.trials(), ends, strict=True)
    ]
    return study.setup().paradigm.score(recorded)


def test_wolves_is_credited_with_all_its_looking_when_trials_have_no_blank():
    """WOLVES looks for about three quarters of any display, of which this one has 2 s."""
    rows = [f"{a},{b},,,{a},," for a, b in ("ab", "cd", "ef", "gh")]
    study = study_of("duration_ms: 2000, words_ms: [496, 1496], repeat: 3", rows)
    tables = evaluate(study, participants=1, jobs=1)
    assert (tables["looks"].start_ms == 0).any()
    assert 1.4 < tables["trials"].looking_s.mean() < 2


def test_each_measure_counts_the_trials_that_it_leaves_out():
    """The word is answered rightly, not at all, rightly, wrongly and not at all."""
    sets = ", ".join(sorted(MEASURES.keys() - {"accuracy", "pooled_looking"}))
    phase = f"duration_ms: 2400, words_ms: [0, 400], after_word_ms: [0, 800], score: [{sets}]"
    answers = iter(["a", "", "a", "b", ""])

    def looks(trial, objects):
        return [(name, 0, 100) for name in next(answers)]

    scores = score(study_of(phase, 5 * ["a,b,novel,old,a,,a"]), looks)
    shares = ["target_proportion", "proportion_correct", "proportion_correct_argmax"]
    shares += ["single", "single_argmax", "novelty_preference", "novel_over_old"]
    assert [scores.measures[name] for name in shares] == pytest.approx(len(shares) * [2 / 3])
    others = ["old_over_novel", "proportion_of_learners", "proportion_above_chance"]
    others += ["mean_fixation_duration", "correct_after_right", "correct_after_wrong"]
    expected = dict.fromkeys(shares + others, 2)
    expected |= {f"referent_proportion.occurrence={k}": 1 for k in (2, 5)}
    assert {name: count for name, count in scores.undefined.items() if count} == expected
    uncounted = {"test_no_look_trials", "trace_own_object", "trace_other_objects"}
    assert scores.measures.keys() - scores.undefined.keys() <= uncounted


@pytest.mark.parametrize(
    ("scored", "measure"),
    [("accuracy", "proportion_correct"), ("pooled_looking", "target_proportion")],
)
def test_the_summary_counts_left_out_trials_for_each_level(scored, measure):
    phase = f"duration_ms: 80, words_ms: [0, 80], by: word, score: {scored}"  # too short for a look
    study = study_of(phase, ["a,b,,,a,,a", "a,b,,,a,,a", "a,b,,,b,,b"])
    summary = evaluate(study, participants=2, jobs=1)["summary"].set_index("measure")
    names = [measure, f"{measure}.word=a", f"{measure}.word=b", "test_looking_time"]
    assert summary.undefined_trials[names].tolist() == [6, 4, 2, 0]


def test_a_trial_that_has_ended_has_no_look_for_the_rest_of_its_window():
    phase = "duration_ms: 800, look_away_ms: 80, score: role_looking"
    scores = looking_left(study_of(phase, 2 * ["a,b,novel,old"]), [100, 20])
    assert scores.measures["novel_looking_proportion"] == 120 / 200
    course = scores.figures["Looking during a test trial"].lines["left"]
    assert course.tolist() == 20 * [1] + 80 * [0.5]


def test_a_course_keeps_its_shorter_trials():
    study = study_of("duration_ms: 800", ["a,b", "a,b,,,,,,400"])
    course = looking_left(study, [100, 50]).figures["Looking during a test trial"].lines["left"]
    assert course.tolist() == 50 * [1] + 50 * [0.5]


NAMING = "duration_ms: 800, words_ms: [[0, 80], [400, 480]], after_word_ms: [0, 80], "


def test_a_word_that_the_trial_did_not_reach_is_no_occurrence():
    study = study_of(NAMING + "look_away_ms: 80, score: word_following", 2 * ["a,b,,,a,b"])
    measures = looking_left(study, [20, 100]).measures
    assert [measures[f"referent_proportion.occurrence={k}"] for k in (1, 2)] == [0.5, 1]


def test_following_by_word_holds_only_that_word():
    study = study_of(NAMING + "by: word, score: word_following", ["a,b,,,a,b"])
    measures = looking_left(study, [100]).measures
    assert [measures[f"referent_proportion.word={w}.occurrence=1"] for w in "ab"] == [1, 0]


def test_a_trial_with_no_novel_object_is_no_preference_for_the_old():
    study = study_of("duration_ms: 800, score: novelty", ["a,b,old,old", "c,b,novel,old"])
    scores = looking_left(study, [100, 100])
    assert (scores.measures["novelty_preference"], scores.undefined["novelty_preference"]) == (1, 1)
    assert scores.quantities["novelty_preference"].chance == 0.5


def test_a_trial_with_no_target_is_no_wrong_answer():
    phase = "duration_ms: 800, words_ms: [0, 80], score: previous_answer"
    study = study_of(phase, ["a,b,,,a,,a", "a,b,,,a", "a,b,,,a,,a"])
    measures = looking_left(study, 3 * [100]).measures
    assert measures["correct_after_right"] == 1
    assert math.isnan(measures["correct_after_wrong"])
