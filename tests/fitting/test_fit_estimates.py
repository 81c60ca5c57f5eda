"""Fits whose answers are known from algebra."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from dftgraph import DftError, load_study
from dftgraph.errors import Location
from dftgraph.fitting.parameters import Parameter, Space
from dftgraph.fitting.posterior import Draws, sample
from dftgraph.fitting.sections import Free
from dftgraph.fitting.solutions import solutions_in


def estimates(fitted):
    return fitted["estimates"].set_index("path")


def said(fitted):
    return " ".join(fitted.findings)


def test_a_line_gets_the_estimates_and_intervals_of_least_squares(line, fit):
    free = {"a": [-2, 4], "b": [-1, 3], "idle": [0, 1]}
    fitted = fit(line([1.1, 1.9, 3.1], se=0.3), free, budget=80)
    design = np.array([[1, 0], [1, 1], [1, 2]])
    exact = np.linalg.lstsq(design, [1.1, 1.9, 3.1])[0]
    errors = 0.3 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    table = estimates(fitted).loc[["a", "b"]]
    assert np.all(np.abs(table["estimate"] - exact) < errors / 3)
    # Three values cannot show how their errors correlate. At worst, those all add up.
    widths, at_worst = (
        table["high"] - table["low"],
        0.3 * np.abs(np.linalg.pinv(design)).sum(axis=1),
    )
    assert np.all((2 * 1.96 * errors < widths) & (widths < 1.2 * 2 * 1.96 * at_worst))
    assert [each.split(":")[0] for each in fitted.findings] == ["idle is not constrained"]
    slope = fitted["responses"].query("path == 'b' and measure == 'y.x=2'")
    assert np.polyfit(slope["value"], slope["predicted"], 1)[0] == approx(2, abs=0.1)
    (score,) = fitted["fit"].itertuples()
    assert score.start == approx(math.sqrt((1.1**2 + 1.9**2 + 3.1**2) / 3) / 0.3, rel=0.05)
    assert score.model < 0.5
    assert score.start_se == approx(0.1 / 0.3 / math.sqrt(20 * 3), rel=0.4)


@pytest.mark.parametrize(("rule", "best"), [("rmse", 13 / 3), ("mean_error", 2)])
def test_without_standard_errors_the_best_point_is_that_of_the_rule(line, fit, rule, best):
    study = line([2, 2, 9], se=None, more=f"fit: {{rule: {rule}, measures: y}}")
    fitted = fit(study, {"a": [0, 10]}, set={"noise": 0}, budget=20)
    points = np.linspace(0, 1, 1001)[:, None]
    inferred = fitted.found.inferred
    fits = inferred.likelihood(*inferred.predictions(points))
    assert 10 * points[fits.argmax(), 0] == approx(best, abs=0.02)
    assert list(fitted["fit"]["rule"]) == [rule]
    assert "fits nowhere" in said(fitted)


def test_measures_that_repeat_each_other_count_once(line, fit):
    """Nearly all of the variance is between participants, so three levels say what one does."""
    study = line([1, 1, 1], se=0.5, more="individuals: {c: {normal: [0, 0.3]}}")
    a = estimates(fit(study, {"a": [-3, 5]}, set={"noise": 0.01}, budget=80)).loc["a"]
    assert a.high - a.low == approx(2 * 1.96 * 0.5, rel=0.2)


def test_the_only_value_of_a_study_counts_like_any_other(line, fit):
    studies = [line([0.46, 0.5, 0.54], se=None), line([0.56], se=None, name="extra")]
    fitted = fit(studies, {"a": [0, 1]}, set={"noise": 0.01}, budget=20)
    assert fitted.table["estimate"][0] == approx(0.515, abs=0.005)


def test_silence_is_a_bad_fit_though_the_line_would_lead_into_it(line, fit):
    study = line([8, 8, 8])
    fitted = fit(study, {"a": [0, 10]}, set={"silent_above": 5})
    assert estimates(fitted).loc["a", "estimate"] == approx(5, abs=0.3)
    assert fitted["responses"].query("value > 6")["predicted"].isna().all()
    with pytest.raises(DftError, match=r"fits nowhere.*never responds"):
        fit(study, {"a": [6, 10]}, set={"silent_above": 5}, budget=10)


def test_a_position_on_a_ring_is_not_found_on_the_opposite_side(line, fit):
    study = Path(line([358, 358, 358], se=3))
    study.write_text(study.read_text().replace("node: unit", "node: answer"))
    a = estimates(fit(study, {"a": [-170, 190]}, set={"noise": 20}, budget=60)).loc["a"]
    assert -15 < a.low < -2 < a.high < 11


def test_the_mean_and_spread_of_an_individual_difference(line, fit):
    """16% of people lie more than one standard deviation above the mean."""
    Path("spread.yaml").write_text(
        "model: unit.yaml\nindividuals: {a: {normal: [0, 0]}}\ndesign:\n"
        "  trials: {ask: {factors: {x: [0]}, duration_ms: 1 + $x}}\n"
        "  measures: {y: {node: unit}, past_4: {node: unit, above: 4}}\n"
        "human: [{measure: y, value: 2, se: 0.1}, {measure: past_4, value: 0.16, se: 0.02}]"
    )
    fitted = fit("spread.yaml", {"a.mean": [0, 4], "a.sd": [0, 4]}, budget=600, participants=2)
    table = estimates(fitted)
    assert (table["low"] < 2).all() and (table["high"] > 2).all()
    assert table.loc["a.sd", "low"] > 0  # which is where it starts
    means = fitted["responses"].query("path == 'a.mean' and measure == 'y'")
    assert np.all(np.abs(means["predicted"] - means["value"]) < 3 * means["se"])
    assert means["predicted"].iloc[-1] - means["predicted"].iloc[0] > 2


def test_a_parameter_that_takes_only_whole_numbers(line, fit):
    fitted = fit(line([3, 3, 3]), {"tries": [1, 6]}, set={"a": 1, "noise": 0.01}, budget=20)
    assert list(estimates(fitted).loc["tries"]) == [3, 3, 3]


def test_a_curve_rises_with_age_and_predicts_an_age_that_is_held_out(line, fit):
    values = {age: [y] * 3 for age, y in {1: 1, 2: 2, 3: 77, 5: 5}.items()}
    study = line(values, more="between: {age: {1: {}, 2: {}, 3: {}, 5: {}}}")
    fitted = fit(study, {"a": {"range": [0, 8], "rises_with": "age"}}, hold_out="study/3")
    assert list(fitted["estimates"]["where"]) == ["age=1", "age=2", "age=3", "age=5"]
    assert list(fitted["estimates"]["estimate"]) == approx([1, 2, 3, 5], abs=0.2)
    assert (fitted.table["high"] - fitted.table["low"]).max() < 1
    assert fitted["fit"].set_index("role").loc["held out", "model"] == approx(740, rel=0.01)
    other = line([0] * 3, more="between: {age: {4: {}}}", name="other")
    assert load_study(other, fitted.best["study"]).setup().learner.a == approx(4, abs=0.2)


def test_conditions_that_a_fit_keeps_apart_are_not_called_the_same(line, fit):
    study = line(
        {"young": [1] * 3, "old": [2] * 3}, more="conditions: {young: {a: 1}, old: {a: 2}}"
    )
    for each, is_told in ((None, True), ("condition", False)):
        fitted = fit(study, {"a": {"range": [0, 4], "each": each}}, budget=10)
        assert any("the same" in notice for notice in fitted.problem.notices) == is_told


def test_known_values_are_recovered(line, fit):
    fitted = fit(line([1, 1, 1]), {"a": [-5, 5]}, budget=20, recover=3, people=10, report=True)
    table = fitted["recovery"]
    assert table["true"].nunique() == 3 and list(table["estimate"]) == approx(
        table["true"], abs=0.2
    )
    numbers = fitted.figures["Model beside people"].sheet(85).numbers
    drawn = [each["mean"] for each in numbers if each["line"] == "at the estimates"]
    assert drawn == approx(fitted["values"][["model", "human"]].values.ravel())
    assert (
        len({axes.get_ylim() for axes in fitted.figures["How each measure responds"].plot()}) == 1
    )
    page = (fitted.folder / "report.html").read_text()
    assert "Found against true" in page and "units of the human standard errors" in page


def parameter(along=(), **free):
    scale = free.get("scale", "linear")
    return Parameter("p", Free(**free), Location("here"), {"somewhere": ""}, dict(along), scale)


@given(st.floats(-1000, 1000).filter(lambda value: abs(value) > 1e-3))
def test_a_small_value_in_a_wide_range_keeps_its_digits(value):
    wide = parameter(range=(-1000, 1000))
    assert wide.rounded(wide.share(value)) == approx(value, rel=1e-4)


def test_the_sampler_keeps_two_regions_in_proportion_and_gives_their_evidence():
    def two_peaks(points):
        left, right = (-(((points[:, 0] - at) / 0.01) ** 2) / 2 for at in (0.2, 0.7))
        return np.logaddexp(left, right + math.log(2))

    space = Space([parameter(range=(0, 1))])
    draws = sample(space, two_peaks, 4000, np.random.default_rng(0))
    right, left = solutions_in(draws, space, two_peaks)
    assert right.share == approx(2 / 3, abs=0.08) and right.numbers.std() == approx(0.01, rel=0.1)
    assert (left.best[0], right.best[0]) == approx((0.2, 0.7), abs=0.01)
    exact = math.log(3 * 0.01 * math.sqrt(math.tau))
    assert (
        draws.log_evidence == approx(exact, abs=3 * draws.evidence_se) and draws.evidence_se < 0.1
    )


@pytest.mark.parametrize("shape", ["normal", "standard_cauchy", "exponential", "uniform"])
def test_one_region_is_one_solution_whatever_its_tails(shape):
    numbers = 0.5 + 1e-4 * getattr(np.random.default_rng(0), shape)(size=(1000, 2))
    space = Space([parameter(range=(0, 1))] * 2)
    assert len(solutions_in(Draws(numbers, np.zeros(1000), 0, 0), space, lambda p: p[:, 0])) == 1


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3), st.floats(1e-6, 1e6), st.booleans())
def test_every_curve_is_monotone_and_within_its_range(numbers, low, is_log):
    along = {str(x): x for x in (0, 0.1, 0.5, 1)}
    curve = parameter(along, range=(low, 7 * low), scale="log" if is_log else "linear")
    values = [curve.rounded(share) for share in curve.shares(np.array([numbers]))[0]]
    assert values == sorted(values) and low <= values[0] and values[-1] <= 7 * low
