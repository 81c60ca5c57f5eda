"""Trials without a response, trials that have ended, and statistics over the cells of a design."""

import itertools
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from dftgraph import DftError, ablate, evaluate, fit, run_study, sweep
from dftgraph.measures import statistics
from dftgraph.study import Criterion

# `u` crosses 0 in the step after the cue comes on, if the cue is stronger than 5.
MODEL = """\
parameters: {noise: 0}
dimensions: {x: {sites: 9}}
nodes:
  cue: {type: stimulus, over: [], event: cue, to: u, amplitude: 8}
  u: {type: field, tau: 1, h: -5, noise: $noise}
  rt: {type: threshold_time, from: u}
  push: {type: stimulus, over: [], to: hand, amplitude: 1}
  hand: {type: integrator}
"""
RESPONSES = """\
design:
  trials:
    t:
      factors: {force: [4, 6, 8, 12]}
      reset: true
      duration_ms: 30
      events: [{stimulus: cue, onset_ms: $force, duration_ms: 10, amplitude: $force}]
  measures:
"""  # whose reaction times are none, 7, 9 and 13 ms
QUICK = {"jobs": 1, "engine": "numpy"}
STORED = QUICK | {"n": 2, "report": False}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.yaml").write_text(MODEL)

    def write(text):
        Path("study.yaml").write_text("model: model.yaml\n" + text)
        return "study.yaml"

    return write


def summary(path, **settings):
    return evaluate(path, **{"participants": 2} | QUICK | settings)["summary"].set_index("measure")


def texts(chart):
    return [text.get_text() for axes in chart.plot() for text in axes.texts]


@pytest.mark.parametrize(
    ("keys", "share"),
    [
        ("below: 30", 3 / 4),
        ("below: 1000", 3 / 4),
        ("above: 10", 2 / 4),
        ("above: 8, below: 20", 2 / 4),
        ("below: 0, minus: 8", 1 / 4),
        ("below: 30, window_ms: [0, 10]", 2 / 4),
        ("below: 30, take: min", 3 / 4),
    ],
)
def test_a_response_that_never_came_is_later_than_any_bound(study, engine, keys, share):
    row = summary(study(RESPONSES + f"    m: {{node: rt, {keys}}}"), engine=engine).loc["m"]
    assert (row.model, row.undefined_trials, row.responded) == (share, 0, 1)


def test_each_number_says_how_many_trials_it_lacks(study, cli):
    text = RESPONSES + "    rt: {node: rt, by: force}\nconditions: [a, b]\n"
    text += (
        "human: [{measure: rt, condition: a, value: 9, se: 1}]\nfit: {rule: rmse, measures: rt}\n"
    )
    path = study(
        text + "contrasts: [{measure: rt, between: [a, b]}, {measure: rt, within: [6, 4]}]"
    )
    results = run_study(path, **STORED)
    row = results.table.iloc[0]
    assert (row.model, row.undefined_trials, row.responded) == (approx(29 / 3), 2, 0.75)
    assert results["fit"].undefined_trials.tolist() == [2]
    assert results["contrasts"].undefined_trials.tolist() == [4, 2, 2]
    printed = cli("study", path, "-n", 2, "-j", 1, "--no-report", "--engine", "numpy")
    assert re.search(r"9.667 ± 0.000 +2 +2 +75%", printed)
    assert "75%" in texts(results.figures["The fitted measures"])
    fitted = fit(path, {"u.beta": [3, 5]}, budget=12, participants=2, report=False, **QUICK)
    assert fitted["values"][["start_responded", "responded"]].values.tolist() == [[0.75, 0.75]]
    assert "75%" in texts(fitted.figures["Model beside people"])


def test_lines_that_cross_share_one_remark(study):
    text = "conditions: {a: {u.h: -5}, b: {u.h: -7}}\n" + RESPONSES + "    rt: {node: rt, by: kind}"
    assert texts(run_study(study(text), **STORED).figures["rt by kind"]) == ["≥50%"]


def test_figures_of_lesions_and_sweeps_show_the_share_that_answered(study):
    path = study(RESPONSES + "    rt: {node: rt}")
    graded = ablate(path, "cue", strength=[0.5, 0.7], **STORED)
    assert graded.table.responded.tolist() == [0.75, 0.25, 0.5]
    assert texts(graded.figures["Effect against strength"]) == ["25%", "50%"]
    assert "percentage" in graded.figures["Effect against strength"].caption
    assert texts(ablate(path, "push", **STORED).figures["Lesions, ranked"]) == ["75%"]
    line = sweep(path, {"u.h": [-10, -5, -1]}, **STORED)
    assert texts(line.figures["Sweep"]) == ["25%", "75%"]
    grid = sweep(path, {"u.h": [-10, -1], "u.beta": [3, 4]}, **STORED)
    assert [text.endswith("25%") for text in texts(grid.figures["Sweep"])].count(True) == 2


RISING = """\
individuals: {push.amplitude: {uniform: [0.3, 2]}}
design:
  trials:
    t: {reset: true, duration_ms: 50, until: {node: hand, above: 10}, factors: {h: [0, 5]},
        state: {hand: $h}}
  measures:
    end: {node: hand}
    late: {node: hand, take: mean, window_ms: [40, 50]}
    time: {node: hand, take: time, above: 0, window_ms: [40, 50]}
"""


def test_a_mean_course_has_the_same_trials_throughout(study):
    results = run_study(study(RISING), **STORED | {"n": 6})
    table = pd.read_csv(results.figures["hand during a trial"].save("course.png"))
    ends = results["trials"].groupby("h").end.mean()
    for (_, course), end in zip(table.groupby("line")["mean"], ends, strict=True):
        assert course.is_monotonic_increasing and course.iloc[-1] == approx(end)


def test_a_trial_that_has_ended_keeps_its_last_value_in_a_window(study):
    means = summary(study(RISING))
    assert means.model["late"] == approx(means.model["end"]) and means.model["time"] == 0


def test_the_last_trials_of_a_few_participants_stand_apart(study):
    text = """\
individuals: {push.amplitude: {table: people.csv}}
design:
  trials: {t: {duration_ms: 1}}
  phases: {moving: {order: t, repeat: 9, until: {measure: place, above: 1.9}}}
  measures: {place: {node: hand, by: trial}}
"""
    Path("people.csv").write_text("participant,push.amplitude\n1,1\n2,1\n3,0.5\n")
    chart = run_study(study(text), **STORED | {"n": 3}).figures["place by trial"]
    assert texts(chart) == ["n=1", "n=1"]
    joined = chart.plot()[0].lines[0]
    assert np.isnan(joined.get_ydata().astype(float)).tolist() == [False, False, True, True]


@given(st.lists(st.sampled_from([0, 1, math.nan]), min_size=4, max_size=4), st.booleans())
def test_a_criterion_must_hold_whatever_the_missing_trials_had_given(values, above):
    criterion = Criterion(measure="m", last=4, **{"above" if above else "below": 0.5})
    fillings = itertools.product(*([0, 1] if math.isnan(v) else [v] for v in values))
    always = all(np.mean(each) > 0.5 if above else np.mean(each) < 0.5 for each in fillings)
    assert criterion.met(values, limits=(0, 1)) == always


def test_one_quick_response_among_misses_meets_no_criterion(study):
    phase = "  phases: {p: {order: t, repeat: 3, until: {measure: rt, last: 4, below: 20}}}\n"
    text = RESPONSES.replace("  measures", phase + "  measures") + "    rt: {node: rt}"
    assert summary(study(text)).model["p_blocks"] == 3
    assert summary(study(text.replace("[4, ", "[7, "))).model["p_blocks"] == 1


# Dobson (1983), the dried weights of plants in three groups. R's `anova` gives a residual mean
# square of 0.3886 for them.
PLANTS = [
    [4.17, 5.58, 5.18, 6.11, 4.50, 4.61, 5.17, 4.53, 5.33, 5.14],
    [4.81, 4.17, 4.41, 3.59, 5.87, 3.83, 6.03, 4.89, 4.32, 4.69],
    [6.31, 5.12, 5.54, 5.50, 5.37, 5.29, 4.92, 6.15, 5.80, 5.26],
]


def test_a_pooled_sd_is_that_of_an_analysis_of_variance():
    assert statistics.pooled_deviation(PLANTS) ** 2 == approx(0.3886, abs=5e-5)


@pytest.mark.parametrize("by", ["", ", by: force"])
def test_an_sd_is_taken_within_the_cells_of_the_design(study, by):
    text = f"""\
set: {{noise: 1}}
design:
  trials:
    t: {{factors: {{force: [0, 100]}}, repeat: 5, duration_ms: 2, set: {{u.h: $force}}}}
  measures: {{spread: {{node: u, across: sd{by}}}}}
"""
    results = evaluate(study(text), participants=1, **QUICK)
    within = math.sqrt(results["trials"].groupby("force").spread.var().mean())
    assert results["summary"].model[0] == approx(within) and within < 3


def test_an_sd_over_cells_of_one_trial_says_what_it_needs(study):
    path = study(RESPONSES + "    sd: {node: rt, across: sd}")
    results = evaluate(path, participants=1, **QUICK)
    assert math.isnan(results["summary"].model[0]) and "`collapse`" in results.notes[0]
    path = study(RESPONSES + "    sd: {node: rt, across: sd, collapse: force}")
    assert summary(path).model["sd"] == approx(np.std([7, 9, 13], ddof=1))
    with pytest.raises(DftError, match="Did you mean 'force'"):
        summary(study(RESPONSES + "    sd: {node: rt, across: sd, collapse: forse}"))


def test_a_contrast_of_two_conditions_is_that_of_welch():
    one, other = ([statistics.estimate(PLANTS[k])] for k in (2, 1))
    expected = stats.ttest_ind(PLANTS[2], PLANTS[1], equal_var=False).confidence_interval()
    assert statistics.independent(one, other)[1:] == approx(expected)


def test_a_pooled_factor_does_not_widen_the_interval_of_a_contrast(study):
    def width(speeds):
        text = f"""\
between: {{hand.initial: {{low: {{hand.initial: 0}}, high: {{hand.initial: 1}}}}, side: {speeds}}}
individuals: {{push.amplitude: {{normal: [1, 0.1]}}}}
design:
  trials: {{t: {{duration_ms: 1, events: [{{stimulus: cue, onset_ms: 0, duration_ms: 1}}]}}}}
  measures: {{place: {{node: hand, minus: $target}}}}
contrasts: [{{measure: place, between: [high, low]}}]
"""
        row = evaluate(study(text), participants=5, **QUICK)["contrasts"].iloc[0]
        return row.ci_high - row.ci_low

    alike = width("{a: {target: 0}, b: {target: 0}}")
    assert width("{a: {target: 0}, b: {target: 50}}") == approx(alike) and 0 < alike < 0.5


@pytest.mark.parametrize(
    "section",
    [
        "human: [{measure: quick, value: 81.3}]",
        "human: [{measure: quick.force=6, value: 0.8, se: 3.2}]",
        "human: people.csv",
        "published: {paper: X, values: [{measure: quick, value: 75}]}",
        "groups: {good: {measure: quick, min: 75}}",
        "    guess: {node: rt, below: 9, chance: 50}",
        "  phases: {p: {order: t, repeat: 2, until: {measure: quick, above: 80}}}",
    ],
)
def test_a_percentage_for_a_share_is_refused_with_its_line(study, section):
    Path("people.csv").write_text("measure,value\nquick,81.3\n")
    path = study(RESPONSES + f"    quick: {{node: rt, below: 9, by: force}}\n{section}")
    with pytest.raises(DftError, match=r"(study.yaml:11|people.csv:2): .* between 0 and 1"):
        summary(path)


def test_a_small_number_keeps_its_digits(study, cli):
    path = study("set: {u.h: 6.9e-07}\n" + RESPONSES + "    u: {node: u}")
    assert "6.9e-07 ± 0" in cli("study", path, "-n", 2, "-j", 1, "--no-report", "--engine", "numpy")


def test_bars_of_one_unit_share_their_scale(study):
    measures = "    small: {node: hand, minus: 29}\n    large: {node: hand}\n    rt: {node: rt}"
    small, large, rt = run_study(study(RESPONSES + measures), **STORED).figures["Measures"].plot()
    assert small.get_ylim() == large.get_ylim() != rt.get_ylim()
