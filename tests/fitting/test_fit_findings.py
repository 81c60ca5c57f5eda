"""What a fit says in words. Where it gives advice, following that must help."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from dftgraph.cli.syntax import FREE, SET
from dftgraph.fitting.emulator import STANDARD_ERROR_INFLATION


def kinds(fitted):
    return [finding.kind for finding in fitted.findings]


def advised(fitted, kind):
    """The options in the first finding of a kind, as keywords of `fit`."""
    finding = next(each for each in fitted.findings if each.kind == kind)
    words = shlex.split(re.search(r"`(--.*?)`", finding)[1])
    read = {"--free": FREE.parse, "--set": SET.parse, "--budget": lambda values: int(*values)}
    return {words[0][2:]: read[words[0]](words[1::2])}


def width(fitted):
    return (fitted.table["high"] - fitted.table["low"])[0]


def test_a_value_beyond_the_range_is_found_in_the_wider_one(line, fit):
    first = fit(line([3, 3, 3]), {"a": [0, 2]}, budget=20)
    assert kinds(first) == ["fits nowhere", "weak estimate"] and first.table["high"][0] == 2
    second = fit("study.yaml", budget=20, **advised(first, "weak estimate"))
    assert "fits nowhere" not in kinds(second) and second.table["estimate"][0] == approx(3, abs=0.1)


def test_a_range_is_not_to_be_widened_beyond_what_the_model_takes(line, fit):
    study = Path(line([]))
    text = study.read_text().replace("by: x", "across: sd, collapse: x")
    study.write_text(text.replace("human: []", "human: [{measure: y, value: 0.001, se: 0.02}]"))
    fitted = fit(study, {"unit.noise": [0, 5]}, model=None, budget=20, engine="numpy")
    (finding,) = (each for each in fitted.findings if each.kind == "weak estimate")
    assert "--free" not in finding and fitted.table["low"][0] == 0


def test_a_larger_budget_narrows_the_interval_of_a_noisy_search(line, fit):
    settings = {"free": {"a": [-3, 5]}, "set": {"noise": 1}, "output": "out", "n": 4}
    first = fit(line([1, 1, 1], se=0.01), budget=20, **settings)
    assert kinds(first) == ["not settled"]
    second = fit("study.yaml", **settings, **advised(first, "not settled"))
    from_80_participants = 2 * 1.96 * STANDARD_ERROR_INFLATION / (3 * 80) ** 0.5
    assert width(first) > width(second) == approx(from_80_participants, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_parameter_without_effect_is_not_constrained_whatever_the_noise(line, fit, seed):
    fitted = fit(line([0.1, 0.1, 0.1], se=0.01), {"idle": [1, 2]}, seed=seed, budget=20, n=2)
    assert fitted.table[["low", "high"]].values.tolist() == [[1, 2]]
    assert list(advised(fitted, "weak estimate")) == ["set"]


def test_standard_errors_give_the_interval_that_means_alone_cannot(line, fit):
    bare = fit(line([1.01, 1, 0.99], se=None), {"a": [-2, 4]}, budget=20)
    assert "no interval" in kinds(bare) and bare.table["estimate"][0] == approx(1, abs=0.1)
    assert np.isnan(width(bare)) and bare["draws"]["a"].isna().all()
    assert bare.text_tables()[0].rows[0][2] == "none" and "Each estimate" not in bare.figures
    assert width(fit(line([1.01, 1, 0.99]), {"a": [-2, 4]}, budget=20)) == approx(0.4, rel=0.3)


def test_missing_responses_count_unless_people_missed_as_many(line, fit):
    """People's 8 can be matched only where the learner is silent on every second trial."""
    study, settings = Path(line([8, 8, 8])), {"free": {"a": [0, 10]}, "set": {"lapses_above": 5}}
    first = fit(study, **settings)
    assert {"missing responses", "fits nowhere"} <= set(kinds(first))
    assert first.table["estimate"][0] < 5.5
    study.write_text(study.read_text().replace("se: 0.1", "se: 0.1, responded: 0.3"))
    assert fit(study, **settings).table["estimate"][0] == approx(8, abs=0.2)


def test_two_solutions_are_kept_apart_and_a_narrower_range_leaves_one(line, fit):
    first = fit(line([4, 4, 4]), {"root": [-3, 3]}, budget=60)
    table = first.table.sort_values("estimate")
    assert list(table["estimate"]) == approx([-2, 2], abs=0.05) and "several solutions" in kinds(
        first
    )
    assert (table["high"] - table["low"]).max() < 0.3 and table["share"].sum() == approx(1)
    assert f"root: {first.table['estimate'][1]}" in first.files["solution-2.yaml"].read_text()
    (only,) = fit("study.yaml", **advised(first, "several solutions")).table["estimate"]
    assert only == approx(first.table["estimate"][0], abs=0.05)


def test_a_start_that_the_search_misses_is_kept_and_found_in_a_closer_range(fit, line):
    Path("node.yaml").write_text(
        "dt: 5\nnodes:\n  cue: {type: stimulus, to: u, amplitude: 10}\n"
        "  u: {type: field, tau: 100, h: 0}"
    )
    Path("study.yaml").write_text(
        "model: node.yaml\nhuman: [{measure: level, value: 6.415, se: 0.2}]\n"
        "design: {trials: {look: {duration_ms: 100}}, measures: {level: {node: u}}}"
    )
    settings = {"model": None, "engine": "numpy", "budget": 30, "n": 2}
    first = fit("study.yaml", {"u.tau": {"range": [10, 1e7], "scale": "linear"}}, **settings)
    assert first["search"]["u.tau"][0] == first.table["estimate"][0] == 100
    assert kinds(first) == ["kept start"] and np.isnan(width(first))
    closer = fit("study.yaml", **advised(first, "kept start"), **settings)
    unstated = fit("study.yaml", {"u.tau": [10, 100_000]}, **settings)
    for fitted in (closer, unstated):  # 10 (1 - (1 - 5 / tau) ** 20) is 6.415 ± 0.4 at these ends
        assert list(fitted.table.loc[0, ["low", "high"]]) == approx([90, 111], abs=3)


@pytest.mark.parametrize(("people", "is_worse"), [(0.2, True), (1.5, False)])
def test_a_better_start_beyond_the_range_is_named(line, fit, people, is_worse):
    fitted = fit(line([people] * 3), {"a": [1, 2]}, budget=20)  # It starts at 0.
    assert ("worse than start" in kinds(fitted)) == is_worse and fitted.table["estimate"][0] >= 1


def test_fixing_one_of_two_that_trade_off_pins_the_other(line, fit):
    first = fit(line([1, 1, 1]), {"a": [-2, 2], "c": [-2, 2]})
    assert "trade-off" in kinds(first) and first.table["estimate"].sum() == approx(1, abs=0.1)
    assert width(fit("study.yaml", {"a": [-2, 2]}, set={"c": 0.5}, budget=20)) < width(first) / 4


def test_a_trade_off_along_a_curve_is_named_once(line, fit):
    study = line(dict.fromkeys("123", [1] * 3), more="between: {age: {1: {}, 2: {}, 3: {}}}")
    fitted = fit(study, {"a": {"range": [-2, 2], "rises_with": "age"}, "c": [-2, 2]})
    assert [finding.kind for finding in fitted.findings].count("trade-off") == 1


def test_the_interval_of_a_free_position_on_a_ring_crosses_the_seam(line, fit):
    Path("ring.yaml").write_text(
        "dimensions: {hue: {sites: 36, start: 0, spacing: 10, ring: true}}\nnodes:\n"
        "  cue: {type: stimulus, to: u, amplitude: 8, sigma: 20, position: 90}\n"
        "  u: {type: field, over: [hue], tau: 2}"
    )
    Path("study.yaml").write_text(
        "model: ring.yaml\nhuman: [{measure: hue, value: 1, se: 5}]\n"
        "design: {trials: {look: {duration_ms: 10}}, measures: {hue: {node: u, take: centre}}}"
    )
    fitted = fit("study.yaml", {"cue.position": [0, 350]}, model=None, engine="numpy", n=2)
    ((low, high),) = fitted.table[["low", "high"]].values
    assert (low, high) == approx((351, 11), abs=2.5) and not fitted.findings
    assert fitted.figures["Each estimate"].plot()
