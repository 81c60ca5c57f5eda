"""The two simple learners, and the study that predicts any adult design."""

import math
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dftgraph_wolves import MEASURES, Listed
from dftgraph_wolves.baselines import Associative, Pursuit
from dftgraph_wolves.looks import Chosen
from hypothesis import given
from hypothesis import strategies as st

from dftgraph import DftError, diagram, evaluate, load_study
from dftgraph.study import Recorded

HEADER = "condition,phase,object_1,object_2,object_3,object_4,word_1,word_2,word_3,word_4,target\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predicting(*rows, model=None):
    """The study of a table. A row is its condition, objects, words, and any phase and target."""

    def line(condition, objects, words, phase="training", target=""):
        cells = [[*map(str, names), "", "", "", ""][:4] for names in (objects, words)]
        return ",".join([condition, phase, *cells[0], *cells[1], target])

    Path("own.csv").write_text(HEADER + "\n".join(line(*row) for row in rows))
    return load_study("cross-situational", model).set(trials="own.csv")


def means(study, n=1, **settings):
    summary = evaluate(study, participants=n, jobs=1, **settings).summary
    return {(row["condition"], row["measure"]): row["model"] for row in summary}


def test_associative_gives_the_published_figures_on_14_orders(reference):
    study = load_study("cross-situational", "associative")
    found = means(study.set(trials=str(reference / "xsl" / "orders.csv")))
    expected = pd.read_csv(reference / "xsl" / "human.csv", dtype={"condition": str})
    assert len(expected) == 14
    for row in expected.itertuples():
        assert found[row.condition, "proportion_correct"] == pytest.approx(
            row.associative, abs=6e-5
        )


def test_associative_by_word_as_worked_out_on_paper():
    """After a b, each pair has 0.01 / 2 + 0.4 / 4. Then a and c share 0.4 by those strengths."""
    study = predicting(("", "ab", "ab"), ("", "ac", "ac"), model="associative")
    found = means(study.set({"chi": 0.4, "lambda": 0, "alpha": 0.5}))
    old, new = 0.105, 0.01
    own, other = (strength * (0.5 + 0.4 / (old + 3 * new)) for strength in (old, new))
    expected = {
        "a": own / (own + old / 2 + other),
        "b": old / (2 * old + new),
        "c": other / (2 * other + new / 2),
    }
    for word, chance in expected.items():
        assert found["all", f"proportion_correct.word={word}"] == pytest.approx(chance)
    assert found["all", "proportion_correct"] == pytest.approx(np.mean(list(expected.values())))


@given(st.floats(0, 1), st.floats(-2000, 2000), st.integers(0, 99))
def test_associative_hands_out_exactly_chi_on_each_trial(alpha, attention, seed):
    random = np.random.default_rng(seed)
    rule = Associative(**{"chi": 0.3, "alpha": alpha, "lambda": attention})
    memory = rule.memory(random.uniform(0.1, 1, (5, 6)), random)
    before = memory.support().sum()
    memory.learn([0, 3], [1, 2, 5])
    assert memory.support().sum() == pytest.approx(alpha * before + 0.3)


def test_pursuit_rewards_weakens_and_keeps_its_lexicon():
    strengths = np.zeros((2, 4))
    memory = Pursuit(gamma=0.5, threshold=0.8).memory(strengths, np.random.default_rng(0))
    memory.learn([0], [0])
    assert strengths[0, 0] == 0.5 and not memory.support().any()  # 0.55 / 0.7 is below 0.8
    memory.learn([0, 1], [0, 1])  # and the new word takes the object that has no name
    assert strengths.tolist() == [[0.75, 0, 0, 0], [0, 0.5, 0, 0]]
    memory.learn([0], [2])
    assert strengths[0].tolist() == [0.375, 0, 0.5, 0]
    assert np.argwhere(memory.support()).tolist() == [[0, 0]]


def test_pursuit_guesses_at_random_where_the_trials_do_not_decide():
    study = predicting(("", "ab", "ab"), model="pursuit").set(threshold=0.6)
    scores = evaluate(study, participants=60, jobs=1)["participants"].proportion_correct
    assert set(scores) == {0, 1}
    assert scores.mean() == pytest.approx(0.5, abs=4 * 0.5 / math.sqrt(60))


@given(st.lists(st.integers(1, 9), min_size=4, max_size=4))
def test_the_chance_of_choosing_both_targets_first(weights):
    def chance(order):
        return math.prod(
            weights[k] / sum(weights[j] for j in order[i:]) for i, k in enumerate(order)
        )

    chosen = Chosen.of(Listed("test", "abcd", targets=["b", "d"]), np.divide(weights, sum(weights)))
    both = sum(chance(order) for order in permutations(range(4)) if set(order[:2]) == {1, 3})
    assert chosen.majority(every=True) == pytest.approx(both)


def test_chances_give_the_expected_scores():
    one_known = Chosen.of(Listed("test", "abcd", targets=["a", "b"]), np.array([1.0, 0, 0, 0]))
    assert one_known.majority(every=True) == pytest.approx(1 / 3)
    guesses = 2 * [Chosen.of(Listed("test", "abcd", targets=["a"]), np.full(4, 0.25))]
    expected = {"proportion_of_learners": 1 / 16, "proportion_above_chance": 7 / 16}
    assert MEASURES["learners"](guesses) == expected


@pytest.mark.parametrize("learner", ["associative", "pursuit"])
def test_a_baseline_has_the_same_trials_and_no_looking(learner):
    study = load_study("smith-yu", learner)
    assert [t.events for t in study.trials()] == [t.events for t in load_study("smith-yu").trials()]
    defined = {m: v for (c, m), v in means(study, 4).items() if c == "all" and not math.isnan(v)}
    assert list(defined) == ["target_proportion"] and defined["target_proportion"] > 0.7


@pytest.mark.parametrize(("design", "phase", "expected"), [
    ("", "", 0.5), ("", "teaches: true,", 0.75), ("known: {x: 0.3},", "", 1),
])  # fmt: skip
def test_a_baseline_learns_from_a_test_only_if_told_to(design, phase, expected):
    Path("own.csv").write_text("phase,object_1,object_2,word_1,target\nt,a,b,x,a\nt,a,c,x,a\n")
    Path("own.yaml").write_text(
        f"model: wolves\nparadigm: looking\ndesign: {{trials: own.csv, {design} phases: "
        f"{{t: {{{phase} duration_ms: 80, words_ms: [0, 80], score: accuracy}}}}}}"
    )
    study = load_study("own.yaml", "associative").set({"chi": 1e9, "alpha": 1, "lambda": 0})
    assert means(study)["all", "proportion_correct"] == pytest.approx(expected)


def test_a_baseline_that_learns_nothing_is_at_chance_on_yurovsky():
    study = load_study("yurovsky", "pursuit").set(threshold=1)
    found = [means(study)["all", measure] for measure in ("single", "either", "both")]
    assert found == pytest.approx([1 / 4, 1 / 2, 1 / 6])
    assert not any(trial.detail.teaches for trial in study.trials()[27:])  # nor from noise words


def test_a_baseline_refuses_what_it_cannot_do(cli):
    printed = cli("study", "suanda", "--model", "pursuit", "--set", "gamma=2", status=1)
    assert "gamma" in printed and "1" in printed
    printed = cli("study", "habituation", "--model", "pursuit", "-n", 1, "--jobs", 1, status=1)
    assert "paradigm: looking" in printed


def test_each_trial_has_the_timing_of_its_size_and_the_test_shows_nothing():
    trials = predicting(("", "a", "a"), ("", "ab", "ba"), ("", "abc", "abc"), ("", "abcd", "abd"))
    *training, a, _, _, _ = trials.trials()
    shown = [[e for e in t.events if e.stimulus == "object"] for t in training]
    places = [[e.position["space"] for e in each] for each in shown]
    assert places == [[50], [10, 90], [10, 50, 90], [10, 30, 70, 90]]
    assert [each[0].duration_ms for each in shown] == [3000, 6000, 9000, 12000]
    assert [t.duration_ms for t in training] == [4000, 7000, 10000, 13000]
    onsets = [[e.onset_ms for e in t.events if e.stimulus == "word"] for t in training]
    assert onsets == [[1000], [1000, 4000], [1000, 4000, 7000], [1000, 4000, 7000]]
    assert [e.stimulus for e in a.events] == ["word"] and a.labels["on_offer"] == "a | b | c | d"
    assert (a.reset, a.restore) == ("fields", "training")


def test_conditions_come_from_the_table_and_widen_the_model_as_they_need():
    big = [("Big", [k, k + 1], [k, k + 1]) for k in range(1, 30, 2)]
    study = predicting(("small", "ab", "ab"), *big, ("big ", [1], [1]))
    assert study.conditions == ("small", "Big")
    sites = [[dim.sites for dim in s.model.dimensions.values()] for s in study.setups.values()]
    assert sites == [[100, 306, 306, 20], [100, 510, 510, 32]]
    shown = [e for t in study.trials("Big") for e in t.events if e.stimulus == "object"]
    assert {e.position["color"] for e in shown} == set(range(10, 510, 17))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("", [k], [1]) for k in range(31)], "own.csv:32: .*limit of 30 objects"),
        ([("", "ab", "xy")], "own.csv:2: no word has an object of the same name"),
        ([("", "ab", "ab"), ("", "ab", "a", "test", "a")], "own.csv:3: .*cannot have the foil 'b'"),
        ([(str(k), "a", "a") for k in range(201)], "limit of 200 conditions"),
    ],
)
def test_a_table_that_cannot_be_predicted_is_refused(rows, message):
    with pytest.raises(DftError, match=message):
        predicting(*rows).trials()


def test_test_rows_say_what_words_mean_and_a_word_without_meaning_is_pointed_out():
    study = predicting(
        ("", "a", "x"), ("", "b", "yz"), ("", "b", "y", "test", "b"), model="pursuit"
    )
    evaluation = evaluate(study, participants=1, jobs=1)
    assert evaluation["trials"].correct.dropna().tolist() == [1]
    assert evaluation["trials"].chosen.dropna().tolist() == ["b"]
    assert (
        "Words without a test row or an object of their own name are not tested: x, z."
        in evaluation.notes
    )


def test_foils_that_come_only_at_test_do_not_change_what_pursuit_learns():
    """One naming gives 0.25 / 0.8 among the 12 objects of training, which passes 0.3."""
    found = means(load_study("vlach-debrock-2017", "pursuit"), conditions=["binding"])
    assert found["binding", "proportion_correct"] == 1


def test_a_table_is_looked_for_where_its_name_was_given():
    predicting(("mine", "ab", "ab"))
    Path("own.csv").rename("suanda.csv")  # which is also the name of a bundled table
    assert load_study("cross-situational").set(trials="suanda.csv").conditions == ("mine",)
    Path("away").mkdir()
    Path("suanda.csv").rename("away/other.csv")
    variant = "base: pursuit\nstudies: {cross-situational: {trials: other.csv}}"
    Path("away/variant.yaml").write_text(variant)
    assert load_study("cross-situational", "away/variant.yaml").conditions == ("mine",)


def test_recall_goes_by_the_activity_at_each_objects_features():
    setup = predicting(("", "abc", "abc")).setup()
    recorded = []
    for trial in setup.trials(1, 0):
        sites, activity = trial.detail.items.objects, {}
        # Color speaks for a, and shape more strongly for b, but only after the word b.
        for feature, name, height in (
            ("color", "a", 1),
            ("shape", "b", 2 * (trial.labels["words"] == "b")),
        ):
            activity[f"{feature}.recalled"] = np.zeros(306)
            activity[f"{feature}.recalled"][sites[name][feature]] = height
        recorded.append(Recorded(trial, {}, activity))
    measures = setup.paradigm.score(recorded).measures
    assert [measures[f"proportion_correct.word={word}"] for word in "abc"] == [1, 1, 0]


def test_wolves_recalls_words_through_the_traces_of_its_fields():
    study = predicting(*[("", word, word) for word in "abcd"])
    assert means(study)["all", "proportion_correct"] == 1
    silenced = study.lesion("*.word_binding_trace", strength=0, during="test")
    assert means(silenced)["all", "proportion_correct"] < 1


def test_the_read_outs_of_recall_leave_the_two_pathways_stacked_in_the_diagram():
    model = predicting(("", "ab", "ab")).setup().model
    assert {"color.recalled", "shape.recalled"} <= model.nodes.keys()
    assert diagram(model).svg().count(">visual<") == 1


def test_without_a_binding_field_recall_is_undefined():
    setup = predicting(("", "ab", "ab")).remove("*.word_binding").setup()
    assert not setup.model.nodes.keys() & {"color.recalled", "shape.recalled"}
    recorded = [Recorded(trial, {}, {}) for trial in setup.trials(1, 0)]
    assert math.isnan(setup.paradigm.score(recorded).measures["proportion_correct"])
