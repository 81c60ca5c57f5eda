"""The fit files and scripts of docs/research, and the table of docs/results.md."""

import importlib
import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from dftgraph import load_study
from dftgraph.fitting.sections import read_fit_file
from dftgraph.study import PARADIGMS

ROOT = Path(__file__).parents[2]
RESEARCH = ROOT / "docs/research"
FITS = RESEARCH / "fits"


@pytest.fixture
def comparison(monkeypatch):
    monkeypatch.syspath_prepend(RESEARCH)
    return importlib.import_module("comparison")


@pytest.fixture
def diversity(monkeypatch):
    monkeypatch.syspath_prepend(RESEARCH)
    yield importlib.import_module("diversity")
    del PARADIGMS["looking-without-rivals"], sys.modules["diversity"], sys.modules["rivals"]


def test_all_three_learners_are_fitted_to_the_same_studies_and_get_the_same_lapses():
    fits = [read_fit_file(FITS / f"{name}.yaml") for name in ("wolves", "associative", "pursuit")]
    fitted = [set(each["studies"]) - set(each["hold_out"]) for each in fits]
    assert fitted[0] == fitted[1] == fitted[2]
    assert fitted[0].isdisjoint(["trueswell", "kachergis", "vlach-debrock-2019"])
    assert fits[0]["free"]["lapses"] == fits[1]["free"]["lapses"] == fits[2]["free"]["lapses"]


def test_every_study_gives_the_age_of_each_condition():
    for name in [*read_fit_file(FITS / "wolves.yaml")["studies"], "cross-situational"]:
        study = load_study(name)
        assert all(0.9 < study.covariate("age", each) <= 20 for each in study.conditions), name


def test_only_the_trace_of_each_words_strongest_rival_is_taken_out(diversity):
    rivals = diversity.rivals
    study = rivals.suanda()
    paradigm, items = study.setup().paradigm, study.trials()[0].detail.items
    traces = {f"{f}.word_binding_trace": np.zeros((306, 20)) for f in ("color", "shape")}
    for name, trace in traces.items():
        for bound, strength in {"1": 0.3, "2": 0.1, "3": 0.2}.items():
            trace[int(items.objects[bound][name[:5]]), items.words["1"]] = strength
    left = {
        test: [sorted(t[t > 0]) for t in paradigm.without(ranks, traces, items).values()]
        for test, ranks in rivals.TESTS.items()
    }
    assert left["intact"] == [[0.1, 0.2, 0.3]] * 2
    assert left["without_strongest"] == [[0.1, 0.3]] * 2
    assert left["without_others"] == [[0.2, 0.3]] * 2


def test_two_samples_pool_to_the_mean_and_error_of_all_their_children(diversity):
    scores = np.random.default_rng(0).random(900)
    setting = {"lapses": 0, "tau_decay": 15000, "condition": "high"}
    samples = [pd.Series(each) for each in (scores[:300], scores[300:], scores)]
    *parts, whole = ({"model": s.mean(), "se": s.sem(), "n": len(s)} | setting for s in samples)
    (pooled,) = diversity.pooled(pd.DataFrame(parts)).to_dict("records")
    assert pooled == approx(whole, abs=2e-5)


def test_the_means_of_suandas_conditions_are_the_measured_ones(diversity):
    means = diversity.pooled(pd.read_csv(RESEARCH / "diversity.csv"))
    for _, setting in means.groupby(["lapses", "tau_decay"]):
        cells = [f"{each.model:.3f} ± {each.se:.3f}" for each in setting.itertuples()]
        assert " | ".join(cells) in (ROOT / "docs/results.md").read_text("utf-8")


def test_an_rmse_has_the_error_of_its_means(comparison):
    """Far from people's values, the RMSE moves as the average of the means does."""
    row = {"study": "s", "condition": "c", "people": 0.2, "model": 0.7, "se": 0.02}
    separate = pd.DataFrame([row | {"measure": name} for name in "abcd"])
    assert comparison.rmse(separate) == approx((0.5, 0.02 / math.sqrt(4)), rel=0.05)
    assert comparison.rmse(separate.assign(measure="a")) == approx((0.5, 0.02), rel=0.05)


def test_the_table_of_results_is_that_of_the_summary(comparison):
    table = comparison.table(pd.read_csv(RESEARCH / "summary.csv"))
    assert table in (ROOT / "docs/results.md").read_text("utf-8")
