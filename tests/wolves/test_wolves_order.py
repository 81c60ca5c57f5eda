"""Immediate repeats where blocks, repeats and phases meet."""

from itertools import chain, pairwise, permutations, product
from pathlib import Path

import numpy as np
import pytest
from dftgraph_wolves import Listed
from dftgraph_wolves.design import LookingPhase
from dftgraph_wolves.order import TrialOrder
from hypothesis import given, settings
from hypothesis import strategies as st

from dftgraph import InputError, load_study

NO_REPEATS = "duration_ms: 80, immediate_repeats: false"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def orders(**phases):
    """For 20 participants. A phase has its keys, and a letter for each of its trials."""
    rows = [f"{name},{letter}\n" for name, (_, letters) in phases.items() for letter in letters]
    Path("trials.csv").write_text("phase,object_1\n" + "".join(rows))
    Path("own.yaml").write_text(
        "model: wolves\nparadigm: looking\ndesign:\n  trials: trials.csv\n  phases:\n"
        + "".join(f"    {name}: {{{keys}}}\n" for name, (keys, _) in phases.items())
    )
    study = load_study("own.yaml")
    return ["".join(t.detail.objects[0] for t in study.trials(None, n)) for n in range(1, 21)]


def has_repeat(order):
    return any(one == other for one, other in pairwise(order))


def test_no_trial_comes_twice_where_the_repeats_of_a_phase_meet():
    drawn = orders(training=(f"{NO_REPEATS}, repeat: 10", "abc"))
    assert not any(map(has_repeat, drawn))
    assert all(set(order[k : k + 3]) == set("abc") for order in drawn for k in range(0, 30, 3))
    assert len(set(drawn)) == 20


def test_no_trial_comes_twice_where_phases_meet():
    drawn = orders(first=("duration_ms: 80, keep_order: true", "ab"), second=(NO_REPEATS, "abc"))
    assert {order[2] for order in drawn} == set("ac")


def test_an_order_without_a_repeat_is_that_of_the_free_shuffle():
    free = orders(training=("duration_ms: 80, repeat: 2", "abc"))
    strict = orders(training=(f"{NO_REPEATS}, repeat: 2", "abc"))
    assert [a == b for a, b in zip(free, strict, strict=True)] == [not has_repeat(o) for o in free]


def test_a_phase_that_may_stop_early_always_leaves_the_next_an_order():
    until = "duration_ms: 80, repeat: 3, until: {measure: looking_s, above: 1}"
    assert set(orders(first=(until, "ab"), second=(NO_REPEATS, "a"))) == {"abababa"}


def test_a_repeat_that_cannot_be_avoided_is_refused():
    with pytest.raises(InputError, match=r"trials.csv:2: .*immediate repeat"):
        orders(training=(f"{NO_REPEATS}, repeat: 2", "aab"))


@settings(max_examples=200)
@given(st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=3), st.integers(0, 99))
def test_blocks_get_an_order_whenever_there_is_one(blocks, seed):
    every = product(*(set(permutations(block)) for block in blocks))
    if all(has_repeat(chain(*order)) for order in every):
        return
    listed = [Listed("p", [name], block=str(k)) for k, block in enumerate(blocks) for name in block]
    order = TrialOrder(listed, {"p": LookingPhase(duration_ms=80, immediate_repeats=False)})
    drawn = order.draw("p", 1, np.random.default_rng(seed))
    assert not has_repeat(trial.objects for trial in drawn)
