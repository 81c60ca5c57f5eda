"""The counts, constraints and timing of the further studies, and their scores of given looks."""

import math
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_wolves_studies_designs import events, phase, study, timing, words
from test_wolves_studies_scoring import score

from dftgraph import DftError, load_study
from dftgraph.study import Recorded
from dftgraph.study.running.checks import dry_run

people = given(st.integers(1, 10_000))
few = settings(max_examples=4)
SHORT_TEST = ((8, 1000),)


def objects(trial):
    """From left to right."""
    return [name for key, name in trial.labels.items() if key.startswith("object_")]


def places(trials):
    (only,) = {tuple(e.position["space"] for e in events(t, "object")) for t in trials}
    return only


def counts(trials):
    return Counter(name for trial in trials for name in objects(trial))


def meetings(trials):
    return Counter(frozenset(pair) for t in trials for pair in combinations(objects(t), 2))


def blocks(trials, size):
    return [trials[start : start + size] for start in range(0, len(trials), size)]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("yu-smith-2007", 3), ("trueswell", 7), ("yu-zhong-fricker", 20), ("kachergis", 7),
        ("smith-yu-2013", 25), ("vlach-johnson", 4), ("vlach-debrock-2019", 2),
        ("vlach-debrock-2017", 1), ("fitneva", 12), ("mather-2011", 36), ("mather-plunkett", 5),
    ],
)  # fmt: skip
def test_each_human_value_has_a_measure_and_the_report_names_departures(name, values):
    file, measures = study(name).file, dry_run(study(name)).measures
    assert len([value for value in file.human if value.measure in measures]) == values
    assert "Departures from" in file.description


@pytest.mark.parametrize(
    ("size", "count", "where"), [(3, 36, (10, 50, 90)), (4, 27, (10, 30, 70, 90))]
)
@few
@people
def test_yu_smith_2007(size, count, where, participant):
    trials = study("yu-smith-2007").trials(f"{size}x{size}", participant)
    training, test = trials[:count], trials[count:]
    assert list(counts(training).values()) == [6] * 18
    assert all(sorted(words(t)) == sorted(set(objects(t))) for t in training)
    naming = tuple((1000 + 3000 * k, 2000 + 3000 * k) for k in range(size))
    assert timing(training) == (3000 * size + 1000, "none", ((0, 3000 * size),) * size, naming)
    assert places(training) == where
    assert timing(test) == (2000, "none", ((0, 1000),) * 4, SHORT_TEST) and len(test) == 18
    if size == 3:
        again = {pair for pair, times in meetings(training).items() if times > 1}
        assert again == {frozenset([str(item), str(item + 9)]) for item in range(1, 10)}


def test_yu_smith_2007_at_three_times_the_speed():
    trials = study("yu-smith-2007").set(speed=3).trials("3x3")
    assert [t.duration_ms for t in (trials[0], trials[-1])] == pytest.approx([10000 / 3, 2000 / 3])
    words = [e.onset_ms for e in trials[0].events if e.stimulus == "word"]
    assert words == pytest.approx([1000 / 3, 4000 / 3, 7000 / 3])


def test_a_renamed_condition_keeps_its_trials_and_noise(tmp_path):
    text = study("yu-smith-2007").text.partition("human:")[0]
    old = "\n".join(line for line in text.splitlines() if "2x2" not in line)
    (tmp_path / "old.yaml").write_text(old)
    before, now = load_study(tmp_path / "old.yaml"), study("yu-smith-2007")
    assert before.conditions == ("all",)
    assert [t.labels for t in before.trials()] == [t.labels for t in now.trials("2x2")]
    assert len({s.setup().context(1, 0, "numpy").seed for s in (before, now)}) == 1
    (tmp_path / "old.yaml").write_text(text.replace("{2x2: all}", "{2x3: all}"))
    with pytest.raises(DftError, match="no condition named '2x3'"):
        load_study(tmp_path / "old.yaml")


@settings(max_examples=15)  # since one draw in eight reaches a dead end
@people
def test_trueswell(participant):
    trials = study("trueswell").trials("all", participant)
    rounds = [[t.labels["target"] for t in block] for block in blocks(trials, 12)]
    assert rounds == 5 * rounds[:1] and len(set(rounds[0])) == 12
    assert timing(trials) == (3400, "none", ((0, 2400),) * 5, ((8, 2000),))
    assert places(trials) == (15, 35, 50, 65, 85)
    assert all(len(set(objects(t))) == 5 for t in trials)
    for word in rounds[0]:
        shown = counts(t for t in trials if words(t) == [word])
        assert shown.pop(word) == 5 and max(shown.values()) == 2


def test_trueswell_averages_within_rounds_and_then_over_them():
    right = {"1": "11100", "2": "10000", "3": "0-111"}  # by round. The other words get no look.

    def looks(trial, shown):
        word = trial.labels["target"]
        answer = right.get(word, "-----")[int(trial.labels["block"]) - 1]
        foil = next(name for name in shown if name != word)
        return [] if answer == "-" else [(word if answer == "1" else foil, 9, 99), (foil, 125, 300)]

    measures = score(study("trueswell"), looks).measures
    by_round = [measures[f"proportion_correct.block={k}"] for k in range(1, 6)]
    assert by_round == pytest.approx([2 / 3, 1 / 2, 2 / 3, 1 / 3, 1 / 3])
    assert measures["correct_after_right"] == np.mean([1 / 2, 1, 1 / 2, 1])
    assert measures["correct_after_wrong"] == 0
    assert not any(name.startswith("correct_after") and "block" in name for name in measures)


def test_a_look_between_two_positions_counts_for_one_of_them():
    setup, levels = study("trueswell").setup(), {"look.middle": 2.0, "look.near_left": 3.0}
    courses = {node: np.full(425, levels.get(node, -5.0)) for node in setup.paradigm.follow}
    (row,) = setup.paradigm.score([Recorded(setup.trials(1, 0)[0], courses, {})]).trials
    assert (row["looking_near_left_s"], row["looking_middle_s"], row["looking_s"]) == (1, 0, 1)


@few
@people
def test_yu_zhong_fricker(participant):
    trials = study("yu-zhong-fricker").trials("all", participant)
    first, training, test = trials[:3], trials[3:30], trials[30:]
    assert [objects(t) + words(t) for t in first] == [[item, item] for item in "123"]
    assert timing(first) == (8000, "none", ((0, 8000),), ((150, 8000),)) and places(first) == (50,)
    assert list(counts(training).values()) == [6] * 18
    naming = (2250, 4450), (4500, 6700), (6750, 8950), (9000, 11250)
    assert timing(training) == (12250, "none", ((0, 11250),) * 4, naming)
    assert timing(test) == (2000, "fields", ((0, 1000),) * 4, SHORT_TEST) and len(test) == 18
    assert {t.labels["target"] for t in test if t.labels["label"] == "pretrained"} == set("123")


def test_looks_after_a_word_count_for_that_word_at_its_own_occurrence():
    heard = Counter()

    def looks(trial, shown):
        """In the 237 steps that count, 30 more go to the referent each time, and 57 elsewhere."""
        spans = []
        for word, onset in zip(words(trial), (281, 562, 843, 1125), strict=False):
            if trial.labels["phase"] == "training":
                heard[word] += 1
                other, start = next(name for name in shown if name != word), onset + 43
                spans += [(word, start - 9, start + 30 * heard[word])]
                spans += [(other, start + 180, start + 246)]
        return spans

    scores = score(study("yu-zhong-fricker"), looks)
    for k in range(1, 7):
        name = f"referent_proportion.occurrence={k}"
        assert scores.measures[name] == pytest.approx(30 * k / (30 * k + 57))
        assert scores.splits[name].levels == {"occurrence": k}


def test_the_groups_of_yu_zhong_fricker_go_by_words_of_18():
    groups = study("yu-zhong-fricker").file.groups
    found = [name for k in range(19) for name, group in groups.items() if group.holds(k / 18)]
    assert found == ["weak"] * 8 + ["average"] * 6 + ["strong"] * 5


@pytest.mark.parametrize(("early", "late"), [(3, 6), (6, 9), (9, 3)])
def test_kachergis(early, late):
    own = study("kachergis").set(early=early, late=late)
    trials = own.trials()
    first, second, test = (phase(trials, name) for name in ("early", "late", "test"))
    assert trials == first + second + test
    assert counts(first) == Counter(dict.fromkeys("123456", early))
    sides = Counter(tuple(map(int, objects(t))) for t in second)
    for item in range(1, 7):
        assert (sides[item, item + 6], sides[item + 6, item]) == ((late + 1) // 2, late // 2)
    assert timing(first + second) == (9000, "none", ((0, 8000),) * 2, ((2000, 3000), (5000, 6000)))
    assert places(first + second) == (10, 90) and len(second) == 6 * late
    assert timing(test) == (2000, "none", ((480, 1000),) * 11, SHORT_TEST)
    assert places(test) == tuple(range(25, 276, 25))
    assert own.model.dimensions["space"].sites == 300
    assert len({(t.labels["words"], t.labels["label"]) for t in test}) == len(test) == 24
    for trial in test:
        word, target = int(trial.labels["words"]), int(trial.labels["target"])
        assert abs(word - target) == {"within": 0, "cross": 6}[trial.labels["label"]]
        assert {o for o in map(int, objects(trial)) if o % 6 == word % 6} == {target}


def test_kachergis_pools_the_cells_as_the_human_values_do():
    def cells(condition):
        each = (study("kachergis").trials(condition, n) for n in range(1, 13))
        return {(len(phase(t, "early")) // 3, len(phase(t, "late")) // 6) for t in each}

    assert cells("late-6") == {(3, 6), (6, 6), (9, 6)}
    assert cells("no-early") == {(0, 3), (0, 6), (0, 9)}
    with pytest.raises(DftError, match="early = 4"):
        study("kachergis", early=4).setup()


@few
@people
def test_smith_yu_2013(participant):
    trials = study("smith-yu-2013").trials("all", participant)
    for repeated, block in zip("123456", blocks(trials[:30], 5), strict=True):
        assert counts(block) == dict.fromkeys("123456", 1) | {repeated: 5}
        assert len({objects(t).index(repeated) for t in block}) == 1
    assert timing(trials[:30]) == (5000, "none", ((0, 4000),) * 2, ((368, 1113), (1850, 2595)))
    naming = tuple((onset, onset + 745) for onset in (8, 1800, 3500, 5200, 6900))
    assert timing(trials[30:]) == (9000, "none", ((0, 8000),) * 2, naming) and len(trials) == 42
    as_scripted = study("smith-yu-2013", repeated_left=True).trials("all", participant)
    assert ["".join(objects(t)) for t in as_scripted[5:10]] == ["21", "23", "24", "25", "26"]


def test_smith_yu_2013_looking_is_a_share_of_the_trial():
    def looks(trial, shown):
        block = trial.labels["block"]
        varying = next(name for name in shown if name != block)
        training = trial.labels["phase"] == "training"
        return [(block, 100, 100 + 20 * int(block)), (varying, 300, 550)] if training else []

    measures = score(study("smith-yu-2013"), looks).measures
    assert measures["repeated_looking_proportion.block=3"] == 60 / 500
    assert measures["varying_looking_proportion.block=3"] == 200 / 500


@pytest.mark.parametrize(
    ("name", "shown_ms", "naming"),
    [
        ("vlach-johnson", 8000, ((500, 1500), (2500, 3500), (4500, 5500), (6500, 7500))),
        ("vlach-debrock-2019", 1000, SHORT_TEST),
        ("vlach-debrock-2017", 1000, SHORT_TEST),
    ],
)
@few
@people
def test_massed_and_interleaved(name, shown_ms, naming, participant):
    trials = study(name).trials(None, participant)
    training, test = trials[:36], trials[36:]
    for massed, block in zip("123456", blocks(training, 6), strict=True):
        assert [set(objects(t)) for t in block] == [{massed, str(k)} for k in range(7, 13)]
        stays = [
            b for a, b in pairwise(block) if objects(a).index(massed) == objects(b).index(massed)
        ]
        assert len(stays) <= 2 and all(words(t)[0] == massed for t in stays)
    assert timing(training) == (5000, "none", ((0, 4000),) * 2, ((500, 1500), (2500, 3500)))
    assert timing(test) == (shown_ms + 1000, "none", ((0, shown_ms),) * 2, naming)
    assert sorted(int(t.labels["target"]) for t in test) == list(range(1, 13))
    for trial in test:
        target = int(trial.labels["target"])
        assert (sum(map(int, objects(trial))) - 2 * target) % 12 == 3
        assert trial.labels["label"] == ("massed" if target <= 6 else "interleaved")


def test_vlach_johnson_sums_looking_before_it_divides():
    def looks(trial, shown):
        target = trial.labels["target"]
        foil = next(name for name in shown if name != target)
        return {"1": [(target, 100, 400)], "2": [(foil, 100, 200)]}.get(target, [])

    measures = score(study("vlach-johnson"), looks).measures
    assert measures["target_proportion.massed"] == 0.75
    assert math.isnan(measures["target_proportion.interleaved"])


def test_word_object_binding():
    trials = study("vlach-debrock-2017").trials("binding")
    training, test = trials[:12], trials[12:]
    assert [objects(t) + words(t) for t in training] == [[str(k)] * 2 for k in range(1, 13)]
    assert timing(training) == (4000, "none", ((0, 3000),), ((0, 3000),))
    assert places(training) == (50,)
    assert [sorted(map(int, objects(t))) for t in test] == [[k, k + 6] for k in range(1, 13)]
    assert timing(test) == (2000, "none", ((0, 1000),) * 2, SHORT_TEST)
    assert test[0].detail.phase.window == (0, 2000)


@pytest.mark.parametrize(("condition", "changed"), [("4-years/low", 6), ("adults/high", 4)])
@few
@people
def test_fitneva(condition, changed, participant):
    trials = study("fitneva").trials(condition, participant)
    first, training, test = trials[:10], trials[10:25], trials[25:]
    assert len(counts(first)) == len({words(t)[0] for t in first}) == 10
    wrong = {objects(t)[0] for t in first if objects(t) != words(t)}
    assert len(wrong) == changed
    assert timing(first) == (4000, "none", ((0, 3000),), ((1000, 2000),))
    assert all(len(counts(block)) == 10 for block in blocks(training, 5))
    assert len(meetings(training)) == 15
    assert all(max(counts(training[k::5]).values()) == 3 for k in range(5))
    assert timing(training) == (5500, "none", ((0, 4500),) * 2, ((1000, 2000), (2750, 3750)))
    assert len(test) == 5 and len(counts(test)) == 10
    assert all((t.labels["label"] == "changed") == (t.labels["target"] in wrong) for t in test)
    assert all(t.restore == "training" for t in test) and training[-1].remember == ("training",)


@pytest.mark.parametrize(
    ("infants", "kinds", "sizes", "shown_ms", "naming"),
    [
        ("9-14-months", 1, [1, 5, 6, 6, 6, 6], 6000, ((600, 1100), (3200, 3700))),
        ("21-months", 4, [4, 5, 5, 5, 5], 5000, ((1500, 2200), (3000, 3700))),
    ],
)
@few
@people
def test_mather_2011(infants, kinds, sizes, shown_ms, naming, participant):
    for sound, said in (("silent", ()), ("labelling", naming)):
        trials = study("mather-2011").trials(f"{infants}/{sound}", participant)
        assert list(Counter(t.labels["block"] for t in trials).values()) == sizes
        assert timing(trials) == (shown_ms + 1000, "none", ((0, shown_ms),) * 2, said)
        familiar, novel = zip(*(sorted(objects(t)) for t in trials), strict=True)
        assert len(set(novel)) == len(trials) == 2 * sum("novel" in objects(t)[0] for t in trials)
        assert all(len(set(cycle)) == kinds for cycle in blocks(familiar, kinds))
        assert [t.labels["words"] for t in trials] == [name if said else "" for name in familiar]
    colors = {e.position["color"] for t in trials for e in events(t, "object")}
    assert len(colors) == kinds + len(trials)


@pytest.mark.parametrize("name", ["mather-2011", "mather-plunkett"])
def test_the_mather_studies_have_more_noise(name):
    noisy = ["inhibition_of_return", "color.working_memory", "shape.working_memory"]
    assert [study(name).model.nodes[node].noise.strength for node in noisy] == [1.3, 2, 2]


def test_novelty_is_a_mean_over_the_trials_that_had_a_look():
    def looks(trial, shown):
        familiar, novel = sorted(shown)
        times = {"novel 1": (0, 99), "novel 2": (10, 30), "novel 3": (300, 100)}.get(novel, (0, 0))
        return [(familiar, 1, 1 + times[0]), (novel, 400, 400 + times[1])]

    measures = score(study("mather-2011"), looks).measures
    assert measures["novelty_preference"] == measures["novelty_preference.block=1"] == 0.5


@few
@people
def test_mather_plunkett(participant):
    trials = study("mather-plunkett").trials("all", participant)
    (first, second), test = blocks(trials[:16], 8), trials[16:]
    assert list(map(objects, first[:2])) == list(map(objects, second[:2]))[::-1]
    assert places([first[0], second[0]]) != places([first[1], second[1]])
    for block in (first, second):
        assert timing(block[:2]) == (5000, "none", ((0, 4000),), ((1000, 1600), (2500, 3100)))
        assert timing(block[2:]) == (5000, "none", ((0, 4000),), ())
        assert len({(*objects(t), places([t])) for t in block[2:]}) == 6
    assert timing(test) == (9000, "none", ((0, 8000),) * 3, ((3633, 4233), (5633, 6233)))
    for number, three in zip("12", blocks(test, 3), strict=True):
        assert set(counts(three)) == {f"{k} {number}" for k in ("known", "preexposed", "novel")}
        assert all(objects(a)[:2] == objects(b)[1:] for a, b in pairwise(three))
        assert {t.labels["words"] for t in three} == {f"new word {number}"}
    for trace in trials[0].states.values():
        assert Counter(trace[trace > 0].tolist()) == {0.3: 18}
    assert len(trials[0].states) == 2


def test_preferences_before_and_after_the_new_word():
    def looks(trial, shown):
        if trial.labels["phase"] != "test":
            return []
        known, novel, preexposed = sorted(shown)
        return [(known, 1, 101), (preexposed, 200, 250), (novel, 400, 800), (known, 900, 1100)]

    measures = score(study("mather-plunkett"), looks).measures
    expected = {"novel_over_known": (0.5, 0.75), "known_over_preexposed": (2 / 3, 1)}
    for name, values in expected.items():
        assert (measures[f"{name}.window=pre"], measures[f"{name}.window=post"]) == values
