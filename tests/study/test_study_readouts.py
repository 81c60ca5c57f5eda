"""Positions on a ring are circular in every statistic, and reaction times belong to their trial."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from dftgraph import DftError, ablate, load_study, run_study, sweep
from dftgraph.measures import statistics
from dftgraph.study import Ring

DEGREES = Ring(-0.5, 360)
MODEL = """\
parameters: {jitter: 0}
dimensions: {hue: {sites: 360, ring: true, start: 0}}
nodes:
  item: {type: stimulus, event: item, to: u, amplitude: 7, sigma: 8}
  pull: {type: stimulus, to: u, amplitude: 0, sigma: 8, position: 356}
  u: {type: field, over: [hue], tau: 1, h: -4, noise: $jitter}
  peak: {type: peak, from: u}
"""
STUDY = """\
model: ring.yaml
options: {first: 350, second: 6}
conditions: {across: , beyond: {first: 2}}
design:
  trials:
    one: {duration_ms: 2, events: [{stimulus: item, onset_ms: 0, duration_ms: 2, hue: $first}]}
    two: {duration_ms: 2, events: [{stimulus: item, onset_ms: 0, duration_ms: 2, hue: $second}]}
  measures:
    recall: {node: peak}
    red: {node: peak, above: 355, below: 10}
groups: {reddish: {measure: recall, min: 355, max: 1}}
human:
  - {condition: across, measure: recall, value: 359}
  - {condition: across, measure: recall, value: 3}
  - {condition: beyond, measure: recall, value: 357}
fit: {rule: rmse, measures: recall}
contrasts: [{measure: recall, between: [beyond, across]}]
"""
TIMED = """\
model: timed.yaml
design:
  trials:
    strong: {duration_ms: 60, events: [{stimulus: cue, onset_ms: 0, duration_ms: 20}]}
    absent: {duration_ms: 60}
    late: {duration_ms: 60, events: [{stimulus: cue, onset_ms: 10, duration_ms: 20}]}
    strict:
      duration_ms: 60
      set: {rt.threshold: 2}
      events: [{stimulus: cue, onset_ms: 0, duration_ms: 20}]
  measures: {rt: {node: rt}}
"""
QUICK = {"engine": "numpy", "jobs": 1, "report": False, "n": 2}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ring.yaml").write_text(MODEL)
    Path("study.yaml").write_text(STUDY)


def test_means_groups_contrasts_and_fit_on_a_ring():
    results = run_study("study.yaml", **QUICK)
    table = results.table.set_index(["condition", "measure"])
    assert table.loc["across", "recall"][["model", "se", "human"]].tolist() == pytest.approx(
        [358, 0, 1], abs=1e-9
    )
    assert table.model["beyond", "recall"] == 4
    assert (table.model["across", "red"], table.model["beyond", "red"]) == (0.5, 1)
    assert (table.n["across reddish", "recall"], table.n["beyond reddish", "recall"]) == (2, 0)
    assert results["contrasts"].loc[0, ["difference", "human"]].tolist() == [6, -4]
    assert results["fit"].model[0] == pytest.approx(math.sqrt((1**2 + 5**2 + 7**2) / 3))


def test_the_mean_within_a_trial_on_a_ring():
    both = "hue: $first}, {stimulus: item, onset_ms: 2, duration_ms: 2, hue: 8}"
    text = STUDY.replace("one: {duration_ms: 2", "one: {duration_ms: 4").replace(
        "hue: $first}", both
    )
    Path("study.yaml").write_text(text.replace("{node: peak}", "{node: peak, take: mean}"))
    assert run_study("study.yaml", **QUICK)["trials"].recall[0] == 359


def test_a_lesion_that_moves_a_position_across_the_seam():
    study = load_study("study.yaml").set({"first": 4, "second": 4, "pull.amplitude": 7})
    table = ablate(study, "item", **QUICK).table.query("measure == 'recall'")
    assert table.model.tolist() == [0, 0, 356, 356]
    assert table.difference.tolist() == [0, 0, -4, -4]


def test_noisy_recall_of_zero_and_its_plots():
    study = load_study("study.yaml").set(first=0, second=0, jitter=0.3)
    results = run_study(study, **QUICK | {"n": 20})
    people = results["participants"].query("condition == 'across'").recall
    assert people.min() < 10 and people.max() > 350
    row = results.rows[0]
    assert DEGREES.near(row["model"], 0) == pytest.approx(stats.circmean(people, 180, -180))
    assert row["se"] == pytest.approx(stats.sem(DEGREES.near(people, 0)), rel=0.01)

    curves = results.scored.samples[0].figures["peak during a trial"].mean()
    (axes,) = results.figures["peak during a trial"].only("across").plot()
    assert np.abs(DEGREES.near(curves.lines["one"], 0)).max() < 5
    assert np.nanmax(np.abs(np.concatenate([line.get_ydata() for line in axes.lines]))) < 30


def test_a_sweep_across_the_seam_is_drawn_as_one_line():
    results = sweep("study.yaml", {"second": [6, 14]}, conditions=["across"], **QUICK)
    axes = results.figures["Sweep"].only("recall").plot(Figure().add_subplot())
    assert axes.lines[0].get_ydata().tolist() == pytest.approx([-2, 2])
    assert axes.yaxis.get_major_formatter()(-2) == "358"


def test_the_standard_error_on_a_ring_is_the_spread_of_the_means():
    samples = np.degrees(np.random.default_rng(0).vonmises(0, 1, (2000, 100))) % 360
    means, errors, _ = zip(*(statistics.estimate(each, DEGREES) for each in samples), strict=True)
    assert np.mean(errors) == pytest.approx(np.std(DEGREES.near(means, 0)), rel=0.06)


def test_opposite_positions_have_no_mean():
    assert math.isnan(statistics.estimate([10, 190], DEGREES).mean)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{node: peak}", "{node: peak, take: max}", "study.yaml:9: .*ring, which has no max"),
        ("rule: rmse", "rule: mean_error", "study.yaml:16: .*position on a ring"),
        ("condition: beyond, ", "", "study.yaml:15: say which `condition`.*across, beyond"),
        ("red: {", "duration_ms: {", "'duration_ms' is a column"),
    ],
)
def test_what_has_no_meaning_is_refused(old, new, message):
    Path("study.yaml").write_text(STUDY.replace(old, new))
    with pytest.raises(DftError, match=message):
        run_study("study.yaml", **QUICK)


def repeated(first, second, until, measure="{node: peak}"):
    """The blocks, and whether they reached the criterion, of a phase that shows two hues."""
    Path("study.yaml").write_text(f"""\
model: ring.yaml
design:
  trials:
    show:
      factors: {{shown: [{first}, {second}]}}
      duration_ms: 2
      events: [{{stimulus: item, onset_ms: 0, duration_ms: 2, hue: $shown}}]
  phases:
    learn: {{order: show, repeat: 3, until: {{measure: recall, last: 2, {until}}}}}
  measures: {{recall: {measure}}}
""")
    people = run_study("study.yaml", **QUICK)["participants"]
    return people.learn_blocks[0], people.learn_reached_criterion[0]


def test_a_criterion_takes_the_mean_on_the_ring():
    assert repeated(340, 24, "above: 170, below: 190") == (3, 0)
    assert repeated(340, 24, "above: 1, below: 3") == (1, 1)
    assert repeated(340, 24, "above: 350, below: 10") == (1, 1)
    assert repeated(340, 24, "above: 10, below: 350") == (3, 0)


def test_opposite_errors_that_are_both_large_meet_no_criterion_of_accuracy():
    error = "{node: peak, minus: 0}"
    assert repeated(170, 190, "above: -5, below: 5", error) == (3, 0)
    assert repeated(350, 10, "above: -5, below: 5", error) == (1, 1)
    assert repeated(40, 20, "below: 0.8, of_first: 1", error) == (2, 1)


@pytest.mark.parametrize(
    ("until", "measure", "message"),
    [
        ("below: 0.5, of_first: 2", "{node: peak}", "position on a ring, which has no shares"),
        ("above: 9, below: 1", "{take: duration}", "no number lies both"),
        ("above: 9, below: 1, of_first: 2", "{node: peak, minus: 0}", "no number lies both"),
    ],
)
def test_a_criterion_without_a_meaning_is_refused(until, measure, message):
    with pytest.raises(DftError, match=f"study.yaml:9: .*{message}"):
        repeated(340, 24, until, measure)


def timed_study(over):
    """While the cue is on, u is 2.9 - 7.9 / 2^k after k steps: above 0 from k = 2, and 2 from 4."""
    Path("study.yaml").write_text(TIMED)
    Path("timed.yaml").write_text(
        "dt: 2\ndimensions: {x: {sites: 3}}\nnodes:\n"
        "  cue: {type: stimulus, over: [], event: cue, to: u, amplitude: 7.9}\n"
        f"  u: {{type: field, over: {over}, tau: 4}}\n"
        "  rt: {type: threshold_time, from: u}"
    )


@pytest.mark.parametrize("over", ["[]", "[x]"])
def test_each_trial_has_its_own_reaction_time_without_a_reset(engine, over):
    timed_study(over)
    times = run_study("study.yaml", **QUICK | {"engine": engine, "n": 1})["trials"].rt
    assert times.tolist() == pytest.approx([4, math.nan, 14, 8], nan_ok=True)


def test_reaction_times_stored_in_format_1_are_not_passed_off_as_the_trials_own():
    timed_study("[x]")
    run_study("study.yaml", output="out", **QUICK)
    manifest = json.loads(Path("out/run.json").read_text())
    Path("out/run.json").write_text(json.dumps(manifest | {"format": 1}))
    with pytest.raises(DftError, match="timed reactions from the last reset"):
        run_study("study.yaml", output="out", **QUICK)
