"""Lapses of attention, and variants that follow a study's age."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from dftgraph import DftError, check, evaluate, fit, load_study, sweep

STUDY = """\
model: wolves
paradigm: looking
design:
  trials: trials.csv
  phases:
    training: {positions: [center], duration_ms: 2000, words_ms: [500, 1500]}
    test: {duration_ms: 1000, words_ms: [8, 1000], score: forced_choice, by: word}
"""
TABLE = """\
phase,object_1,object_2,word_1,target
training,ball,,bosa,
training,cup,,manu,
test,ball,cup,bosa,ball
"""
GROWING = """\
base: wolves
studies:
  age=10: {tau_decay: 9000, lapses: 0}
  age=2: {tau_decay: 1000, lapses: 0.8}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.yaml").write_text(STUDY)
    Path("trials.csv").write_text(TABLE)
    Path("growing.yaml").write_text(GROWING)


def stimuli(trials, kind):
    return [[event for event in trial.events if event.stimulus == kind] for trial in trials]


def test_a_lapse_takes_away_a_trials_words_and_nothing_else():
    study = load_study("smith-yu")
    usual, some, more = (study.set(lapses=rate).trials() for rate in (0, 0.3, 0.6))
    assert stimuli(some, "object") == stimuli(usual, "object")
    for trial, own, heard in zip(some, *(stimuli(t, "word") for t in (some, usual)), strict=True):
        assert own == ([] if trial.labels["lapse"] else heard)
    assert [t.labels["words"] for t in some] == [t.labels["words"] for t in usual]
    few, many = ({k for k, t in enumerate(each) if t.labels["lapse"]} for each in (some, more))
    assert set() < few < many and "lapse" not in usual[0].labels


def test_a_baseline_has_to_hear_a_word_in_training_and_at_test():
    """It is right if it heard the word both times, and otherwise guesses: 0.36 + 0.64 / 2."""
    study = load_study("own.yaml", "pursuit").set(lapses=0.4, gamma=1)
    scores = evaluate(study, participants=400, jobs=1)["participants"]
    assert scores.proportion_correct.mean() == approx(0.68, abs=3 * 0.24 / np.sqrt(400))
    assert scores["proportion_correct.word=bosa"].equals(scores.proportion_correct)


def test_wolves_binds_no_word_that_it_does_not_hear():
    versions = evaluate(load_study("own.yaml"), [{"lapses": 0}, {"lapses": 1}], 1, jobs=1)
    heard, unheard = versions["participants"].trace_own_object
    assert heard > 0.03 and unheard == 0


@pytest.mark.parametrize("rate", [-0.1, 30, "some", True])
def test_lapses_are_a_share(rate):
    with pytest.raises(DftError, match="from 0 to 1"):
        load_study("own.yaml").set(lapses=rate).setup()


@pytest.mark.parametrize("base", ["wolves", "pursuit"])
def test_a_variant_gives_every_study_lapses(base):
    Path("inattentive.yaml").write_text(f"base: {base}\nstudies: {{'*': {{lapses: 1}}}}")
    assert not any(stimuli(load_study("own.yaml", "inattentive.yaml").trials(), "word"))


def values(study, *who):
    setup = study.setup(*who)
    return setup.model.parameters["tau_decay"], setup.paradigm.lapses


@pytest.mark.parametrize(
    "statement",
    [
        "set: {age: 4, tau_decay: 77}",
        "options: {age: 4}",
        "conditions: {young: {age: 4}}",
        "between: {age: [4, 8]}",
        "between: {age: {4: {tau_build: 900}, 8: {}}}",
        "between: {age: {young: {age: 4}, old: {age: 8}}}",
    ],
)
def test_a_variant_follows_the_age_however_a_study_gives_it(statement):
    Path("own.yaml").write_text(STUDY + statement)
    study = load_study("own.yaml", "growing.yaml")
    assert values(study) == approx((3000, 0.6))
    assert values(study.set(age=1)) == (1000, 0.8) and values(study.set(age=40)) == (9000, 0)
    assert values(study.set(tau_decay=500)) == approx((500, 0.6))


def test_each_participant_may_have_an_age():
    Path("own.yaml").write_text(STUDY + "individuals: {age: {uniform: [2, 10]}}")
    study = load_study("own.yaml", "growing.yaml")
    for number in (1, 2):
        age = study.setup("all", number).own["age"]
        assert values(study, "all", number) == approx((1000 * (age - 1), 1 - age / 10))


def test_a_study_without_an_age_is_refused():
    with pytest.raises(DftError, match=r"follows age.*set: \{age: "):
        check(load_study("own.yaml", "growing.yaml"))


def test_an_age_that_nothing_follows_is_said_to_change_nothing(cli):
    run = "study", "own.yaml", "--set", "age=3", "-n", 1, "-j", 1, "--no-report", "--model"
    assert "changes nothing" in cli(*run, "pursuit")
    Path("own-age.yaml").write_text("base: pursuit\nstudies: {age=3: {gamma: 0.5}}")
    assert "changes nothing" not in cli(*run, "own-age.yaml")


@pytest.mark.parametrize("key", ['"*"', "age=6"])
@pytest.mark.parametrize("base", ["wolves", "pursuit"])
def test_a_variant_replaces_the_whole_curve_of_its_base(base, key):
    Path("a.yaml").write_text(
        f"base: {base}\nstudies: {{age=2: {{lapses: 1}}, own: {{lapses: 1}}}}"
    )
    Path("b.yaml").write_text(f"base: a.yaml\nstudies: {{{key}: {{lapses: 0.2}}}}")
    assert load_study("own.yaml", "b.yaml").set(age=2).setup().paradigm.lapses == 0.2


def test_a_variant_follows_the_age_that_it_sets_itself():
    Path("older.yaml").write_text("base: growing.yaml\nstudies: {own: {age: 10}}")
    assert values(load_study("own.yaml", "older.yaml")) == (9000, 0)


@pytest.mark.parametrize("key", ["Age=2", "age = 2.0"])
def test_a_level_as_people_type_it(key):
    Path("v.yaml").write_text(f"base: wolves\nstudies: {{{key}: {{tau_decay: 700}}}}")
    assert values(load_study("own.yaml", "v.yaml").set(age=2)) == (700, 0)


@pytest.mark.parametrize("key", ["*/two", "age: 2", "age", "age<=3", "age=2 years", "age=10.0"])
def test_a_key_that_would_do_nothing_is_refused(key):
    Path("growing.yaml").write_text(f"{GROWING}  '{key}': {{lapses: 1}}")
    with pytest.raises(DftError, match=r"growing.yaml.*under `studies`"):
        load_study("own.yaml", "growing.yaml")


def test_a_sweep_may_give_the_age(cli):
    Path("v.yaml").write_text("base: pursuit\nstudies: {age=2: {lapses: 1}, age=6: {lapses: 0}}")
    study = load_study("own.yaml", "v.yaml").set(gamma=1)
    found = sweep(study, {"age": [2, 72]}, n=1, jobs=1, report=False)
    assert list(found["participants"].proportion_correct) == [0.5, 1]
    assert any("72 gets those of 6" in notice for notice in found.notices)


@pytest.mark.parametrize("covariate", [{}, {"falls_with": "age"}])
def test_fitted_lapses_hold_in_another_study_whatever_the_base_had(covariate):
    human = [f"{{condition: {k}, measure: proportion_correct, value: 0.6, se: 0.02}}" for k in "26"]
    Path("two.yaml").write_text(f"{STUDY}between: {{age: [2, 6]}}\nhuman: [{', '.join(human)}]")
    Path("v.yaml").write_text("base: pursuit\nstudies: {'*': {lapses: 0.1}}")
    free, quick = {"lapses": {"range": [0.4, 0.7], **covariate}}, {"jobs": 1, "report": False}
    fitted = fit("two.yaml", free, model="v.yaml", budget=12, **quick)
    other = load_study("own.yaml", fitted.best["two"]).set(age=4)
    assert other.setup().paradigm.lapses == approx(
        fitted.table.estimate[: 1 + len(covariate)].mean(), abs=1e-4
    )


def test_a_models_own_parameter_keeps_the_name_age():
    Path("aged.yaml").write_text("base: wolves\nparameters: {age: 1, tau_decay: 1000 * $age}")
    assert values(load_study("own.yaml", "aged.yaml").set(age=3)) == (3000, 0)
