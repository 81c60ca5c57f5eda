"""The fit files, the variant that holds their estimates, and the table of docs/results.md."""

import importlib
import math
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from dftgraph import load, load_study
from dftgraph.fitting.sections import read_fit_file

ROOT = Path(__file__).parents[2]
RESEARCH = ROOT / "docs/research"
FITS = RESEARCH / "fits"


@pytest.fixture
def comparison(monkeypatch):
    monkeypatch.syspath_prepend(RESEARCH)
    return importlib.import_module("comparison")


def test_all_three_fits_hold_out_the_same_studies_and_share_their_ages():
    wolves = read_fit_file(FITS / "wolves.yaml")
    for name in ("wolves", "associative", "pursuit"):
        fit = read_fit_file(FITS / f"{name}.yaml")
        held_out = [each["study"] for each in fit["hold_out"]]
        assert held_out == ["trueswell", "kachergis", "vlach-debrock-2019"]
        assert fit["covariates"]["age"].items() <= wolves["covariates"]["age"].items()


@pytest.mark.slow
def test_the_fitted_variant_has_the_estimates_and_memory_rises_with_age():
    estimates = pd.read_csv(RESEARCH / "estimates.csv").query("learner == 'wolves'")
    by_age = estimates.query("path == 'tau_decay'").set_index("where").estimate
    assert by_age.is_monotonic_increasing
    shared = estimates.query("path != 'tau_decay'").set_index("path").estimate.to_dict()
    assert load("wolves-fitted").nodes == load("wolves").set(shared).nodes

    ages = read_fit_file(FITS / "wolves.yaml")["covariates"]["age"] | {"cross-situational": 20}
    for place, age in ages.items():
        name, _, condition = place.partition("/")
        study = load_study(name, "wolves-fitted")
        model = study.setup(condition or study.conditions[0]).model
        trace = model.nodes["color.word_binding_trace"]
        assert (trace.tau_build, trace.tau_decay) == (shared["tau_build"], by_age[f"age={age}"])


def test_an_rmse_has_the_error_of_its_means(comparison):
    """Far from people's values, the RMSE moves as the average of the means does."""
    row = {"study": "s", "condition": "c", "people": 0.2, "model": 0.7, "se": 0.02}
    separate = pd.DataFrame([row | {"measure": name} for name in "abcd"])
    assert comparison.rmse(separate) == approx((0.5, 0.02 / math.sqrt(4)), rel=0.05)
    assert comparison.rmse(separate.assign(measure="a")) == approx((0.5, 0.02), rel=0.05)


def test_the_table_of_results_is_that_of_the_summary(comparison):
    table = comparison.table(pd.read_csv(RESEARCH / "summary.csv"))
    assert table in (ROOT / "docs/results.md").read_text("utf-8")
