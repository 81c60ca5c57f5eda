"""Studies, ablations and sweeps on a model small enough to work out by hand."""

import csv
import html
import math
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dftgraph import DftError, Simulation
from dftgraph.measures import statistics
from dftgraph.study import ablate, load_study, run_study, sweep
from dftgraph.study.running.jobs import Job, PackedJobs
from dftgraph.study.setup.study import noise_seed

MODEL = """\
parameters: {rest: -5, jitter: 1}
nodes:
  push:  {type: stimulus, over: [], event: push, to: unit, amplitude: 4}
  lift:  {type: stimulus, over: [], to: unit, amplitude: 2}
  unit:  {type: field, tau: 2, h: $rest, noise: $jitter}
  habit: {type: trace, from: unit, tau_build: 10}
"""
STUDY = """\
title: Pushing
model: unit.yaml
participants: 6
options: {force: 4, start_ms: 30}
conditions: {soft: , hard: {force: 8}}
design:
  trials:
    pushed:
      duration_ms: 40
      events: [{stimulus: push, onset_ms: 0, duration_ms: 40, amplitude: $force}]
  measures:
    level: {node: unit}
    late: {node: unit, take: mean, window_ms: [$start_ms, 40]}
    habit: {node: habit}
groups:
  high: {measure: level, min: 1}
human:
  - {condition: soft, measure: level, value: 1, paper: First}
  - {condition: soft, measure: level, value: 2, paper: Second}
  - {condition: hard, measure: level, value: 4, se: 0.5, paper: First}
fit: {rule: rmse, measures: level}
contrasts: [{measure: level, between: [hard, soft]}]
"""
QUICK = {"engine": "numpy", "jobs": 1, "report": False}
FLAGS = "--engine", "numpy", "--jobs", 1, "--no-report"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("unit.yaml").write_text(MODEL)
    Path("push.yaml").write_text(STUDY)


def rewrite(old, new, file="push.yaml"):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def means(results, *keys):
    return {tuple(row[key] for key in keys): row["model"] for row in results.rows}


def stored(folder="out"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("raw/*/*.npz")}


def test_results_without_noise_are_the_fixed_points(engine):
    results = run_study(load_study("push.yaml").set(jitter=0), **QUICK | {"engine": engine})
    table = results.table.set_index(["condition", "measure"])
    assert list(results.table)[:6] == ["condition", "measure", "model", "se", "n", "human"]
    assert table.model["soft", "level"] == pytest.approx(-5 + 2 + 4, abs=1e-5)
    assert table.model["hard", "late"] == pytest.approx(-5 + 2 + 8, abs=1e-5)
    assert table.human["soft", "level"] == 1.5
    assert results["fit"].model[0] == pytest.approx(math.sqrt((0 + 1 + 1) / 3), abs=1e-5)
    contrast = results["contrasts"].iloc[0]
    assert (contrast.difference, contrast.human) == pytest.approx((4, 2.5), abs=1e-5)


def test_the_summary_follows_from_the_participants():
    results = run_study("push.yaml", n=12, **QUICK)
    people, table = results["participants"], results.table.set_index(["condition", "measure"])
    soft, hard = (people[people.condition == name].level.to_numpy() for name in ("soft", "hard"))
    assert table.loc["soft", "level"][["model", "se", "n"]].tolist() == pytest.approx(
        [soft.mean(), stats.sem(soft), 12]
    )
    assert 0 < table.n["soft high", "level"] == (soft >= 1).sum() < 12
    assert table.model["soft high", "level"] == pytest.approx(soft[soft >= 1].mean())
    welch = stats.ttest_ind(hard, soft, equal_var=False).confidence_interval()
    assert results["contrasts"].loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(welch)
    assert len({*np.round(soft, 6), *np.round(hard - 4, 6)}) == 24  # nobody shares their noise


def test_a_participant_can_be_run_alone_or_by_hand(engine):
    settings = QUICK | {"engine": engine, "seed": 3}
    everyone = run_study("push.yaml", **settings, output="all")["participants"]
    alone = run_study("push.yaml", **settings, participants=[5], conditions=["hard"])
    assert alone["participants"].level.tolist() == [everyone.level[6 + 4]]
    study = load_study("push.yaml")
    simulation = Simulation(study.model, seed=noise_seed(3, "hard"), participant=5, engine=engine)
    simulation.present(study.trials("hard", 5, 3)[0].events)
    simulation.advance(40)
    assert simulation["unit"] == pytest.approx(everyone.level[6 + 4])


def test_set_overrides_the_file_and_its_conditions():
    rewrite("participants: 6", "participants: 1\nset: {rest: -9, jitter: 0}")
    study = load_study("push.yaml")
    for changes, expected in (({}, 1), ({"rest": -1}, 9), ({"force": 1}, -6)):
        results = run_study(study.set(changes), **QUICK)
        assert means(results, "condition", "measure")["hard", "level"] == pytest.approx(expected)


def test_a_lesion_in_a_study_is_the_models_own():
    rewrite("to: unit, amplitude: 2", "to: both, amplitude: 2", "unit.yaml")
    more = "  both: {type: sum, to: unit}\n  other: {type: field, to: both}\n"
    Path("unit.yaml").write_text(Path("unit.yaml").read_text() + more)
    study = load_study("push.yaml")
    assert study.remove("other").model == study.model.remove("other")
    assert study.remove("other").model.nodes["unit"].previous_step == ("both",)


def test_resets_keep_traces_and_changes_last_for_their_trial(engine):
    rewrite(
        "  measures:",
        "    reset: {duration_ms: 1, reset: true}\n"
        "    lowered: {duration_ms: 40, set: {rest: -20}}\n"
        "    after: {duration_ms: 40}\n  measures:",
    )
    rewrite("take: mean,", "take: mean, trials: pushed,")
    study = load_study("push.yaml").set(jitter=0)
    trials = run_study(study, n=1, conditions=["hard"], **QUICK | {"engine": engine})["trials"]
    assert trials.level.tolist() == pytest.approx([5, -4, -18, -3], abs=1e-4)
    assert trials.habit[1] == trials.habit[0] > 0.9


def test_a_lesion_is_compared_with_the_same_participants(engine):
    results = ablate("push.yaml", ["lift", "lift,push", "unit"], **QUICK | {"engine": engine})
    columns = "lesion,condition,measure,model,se,difference,ci_low,ci_high"
    assert (results.folder / "ablation.csv").read_text().startswith(columns)
    table = results.table.query("condition == 'soft' and measure == 'level'").set_index("lesion")
    assert table.se["lift"] > 0.05  # the noise is there, and the pairing cancels it
    for lesion, effect in (("none", 0), ("lift", -2), ("lift,push", -6)):
        bounds = table.loc[lesion, ["difference", "ci_low", "ci_high"]].tolist()
        assert bounds == pytest.approx([effect] * 3, abs=1e-4)
    assert table.loc["unit", ["model", "difference"]].isna().all()
    assert table.loc["unit", ["n", "undefined", "failed"]].tolist() == [0, 6, 0]
    assert "The model has no unit, so level is undefined" in results.notes[0]


def test_each_takes_every_node_or_every_match():
    def lesions(*patterns):
        return list(ablate("push.yaml", patterns, each=True, n=1, **QUICK).table.lesion.unique())

    assert lesions() == ["none", "push", "lift", "unit", "habit"]
    assert lesions("*it") == ["none", "unit", "habit"]


def test_a_sweep_covers_the_grid_and_simulates_no_scoring_option_twice():
    study, grid = load_study("push.yaml").set(jitter=0), {"rest": [-5, -3], "start_ms": [0, 30]}
    results = sweep(study, grid, n=2, output="out", **QUICK)
    late = means(results, "rest", "start_ms", "condition", "measure")
    assert late[-3, 30, "soft", "late"] == pytest.approx(3)
    assert late[-5, 0, "soft", "late"] == pytest.approx(1 - 6 / 40)  # the sum of 6 / 2^k is 6
    assert results.table.rmse.unique() == pytest.approx([math.sqrt(2 / 3), math.sqrt(14 / 3)])
    assert len(before := stored()) == 2 * 2 * 2
    sweep(study, {"rest": np.array([-4.0, -3.0, -5.0])}, n=2, output="out", **QUICK)
    assert before.items() < stored().items()
    assert len(stored()) == 3 * 2 * 2


def test_a_varied_option_keeps_its_column_beside_a_measure_of_the_same_name():
    rewrite("    habit: {node: habit}", "    force: {node: unit}")
    study = load_study("push.yaml").set(jitter=0)
    people = sweep(study, {"force": [1, 2]}, n=1, conditions=["soft"], **QUICK)["participants"]
    assert people.force_varied.tolist() == [1, 2]
    assert people.force.tolist() == pytest.approx([-2, -1])


def test_trials_that_are_no_whole_number_of_steps_get_one_notice(cli):
    assert "shortened" not in cli("study", "push.yaml", "-n", 1, *FLAGS)
    rewrite("duration_ms: 40\n", "duration_ms: 40.5\n")
    printed = cli("ablate", "push.yaml", "--lesion", "lift", "-n", 2, "-o", "out", *FLAGS[:-1])
    notice = "trials are shortened to whole steps: 40.5 ms to 40."
    assert printed.count(notice) == Path("out/report.html").read_text().count(notice) == 1


def test_the_habit_causes_the_a_not_b_error():
    results = ablate("a-not-b-delay", "habit", n=20, jobs=1, report=False)
    errors = results.table.query("measure == 'error_at_b'").set_index(["lesion", "condition"])
    assert errors.model["none", "short"] == errors.model["habit", "short"] == 0
    assert errors.model["none", "long"] == 1
    assert abs(errors.model["habit", "long"] - 0.5) < 3 * math.sqrt(0.25 / 20)
    assert errors.ci_high["habit", "long"] < 0


def test_a_worker_of_another_version_refuses_the_job():
    jobs = PackedJobs.of([Job(load_study("push.yaml").setup("soft"), 1, 0, "numpy")])
    assert jobs.run()[0].trials
    assert "and the study 0.0" in replace(jobs, version="0.0").run()[0].reason


def test_divergence_is_named_and_counted(cli):
    rewrite("noise: $jitter", "noise: 9, output: rectified, lateral: [{gain: 9}]", "unit.yaml")
    rewrite(
        "  habit: {type: trace, from: unit, tau_build: 10}", "  habit: {type: field}", "unit.yaml"
    )
    printed = cli("study", "push.yaml", "--set", "rest=-19", "-n", 20, "-o", "out", *FLAGS)
    failures = list(csv.DictReader(Path("out/failures.csv").read_text().splitlines()))
    assert 0 < len(failures) < 40
    assert f"{len(failures)} of 40 participants have no result" in printed
    first = failures[0]
    assert (
        f"{first['condition']}, participant {first['participant']}: in trial 1, 'unit'" in printed
    )
    for row in csv.DictReader(Path("out/summary.csv").read_text().splitlines()):
        if row["condition"] in ("soft", "hard"):
            assert int(row["failed"]) == sum(f["condition"] == row["condition"] for f in failures)
            assert int(row["n"]) + int(row["failed"]) == 20
    assert "40 of 40" in cli("study", "push.yaml", "--set", "rest=9", "-n", 20, *FLAGS, status=1)


@pytest.mark.parametrize(
    ("command", "table"),
    [
        ("study --remove habit --condition soft", "summary"),
        ("ablate --lesion 'l*,push' --lesion unit", "ablation"),
        ("sweep --vary rest=-5,-4", "sweep"),
        ("sweep --vary rest=-5,-4 --vary force=1,2 --condition hard", "sweep"),
    ],
)
def test_the_report_is_self_contained_and_its_command_reproduces_it(cli, command, table):
    rewrite("title: Pushing", 'title: "<script>alert(1)</script>"')
    rewrite("    late:", '    "=$\\\\frac{<b>$":')
    kind, *rest = shlex.split(command)
    common = "-n", 2, "--seed", 4, "--set", "jitter=0.5", "--engine", "numpy"
    cli(kind, "push.yaml", *rest, *common, "-j", 1, "-o", "out")
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "{<b>" not in page
    sources = re.findall(r'(?:src|href)="([^,]*)', page)
    assert set(sources) == {"data:image/png;base64", "data:image/svg+xml;base64"}
    assert len(sources) == len(list(Path("out/figures").glob("*.[ps][nv]g")))
    again = html.unescape(re.search("<pre>dftgraph (.*?)</pre>", page)[1])
    assert "'" not in again  # which cmd.exe would pass on as part of a name
    cli(*shlex.split(again), "-j", 1, "--no-report", "-o", "again")
    text = Path(f"out/{table}.csv").read_text()
    assert text == Path(f"again/{table}.csv").read_text()
    assert ",'=$" in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("participants: 6", "participant: 6", "push.yaml:3: .*Did you mean 'participants'"),
        ("participants: 6", "participants: 0", "push.yaml:3: "),
        ("title: Pushing", "format: 9", "push.yaml:1: .*newer"),
        ("title: Pushing", "paradigm: os.system", "push.yaml:1: no paradigm named"),
        ("unit.yaml", "units.yaml", "push.yaml:2: there is no model file"),
        ("start_ms: 30", "start_ms: 30, spare: 1", "push.yaml:4: .*does not use"),
        ("{force: 8}", "{froce: 8}", "push.yaml:5: .*Did you mean 'force'"),
        ("duration_ms: 40,", "duration_ms: 41,", "push.yaml:10: this event ends after its trial"),
        ("stimulus: push", "stimulus: pusch", "push.yaml:10: .*Did you mean 'push'"),
        ("duration_ms: 40\n", "duration_ms: 1e9\n", "limit of 20,000,000 steps"),
        ("{node: unit}", "{node: unti}", "push.yaml:12: .*Did you mean 'unit'"),
        ("$start_ms, 40", "$start_ms, 50", "push.yaml:13: window_ms"),
        ("habit: {node", "status: {node", "'status' is a column"),
        ("habit: {node", "kind: {node", "push.yaml:6: 'kind' is a column"),
        ("habit: {node", "trial: {node", "push.yaml:6: 'trial' is a column"),
        ("{node: habit}", "{node: habit, above: 2, below: 1}", "push.yaml:14: no number lies"),
        ("min: 1}", "min: 1, max: 0}", "push.yaml:16: .*can hold nobody"),
        ("level, min", "levle, min", "push.yaml:16: .*Did you mean 'level'"),
        ("{condition: hard", "{condition: harder", "push.yaml:20: .*Did you mean 'hard'"),
        ("measures: level", "measures: late", "push.yaml:21: no human value named 'late'"),
        ("[hard, soft]", "[hard, easy]", "push.yaml:22: no condition named 'easy'"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_runs(old, new, message):
    rewrite(old, new)
    with pytest.raises(DftError, match=message):
        run_study("push.yaml", output="out", **QUICK)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("study smith_yu", "Did you mean 'smith-yu'"),
        ("study unit.yaml", "not a study file"),
        ("study push.yaml -n 0", "counted from 1"),
        ("study push.yaml --set forse=1", "Did you mean 'force'"),
        ("study push.yaml --condition sotf", "Did you mean 'soft'"),
        ("study push.yaml --engine cuda", "no engine named"),
        ("study push.yaml -o unit.yaml", "this is a file"),
        ("study push.yaml -o .", "holds other files"),
        ("ablate push.yaml", "name a lesion"),
        ("ablate push.yaml --lesion lift --lesion 'x*'", "no node named 'x*'"),
        ("sweep push.yaml --vary rest", "--vary takes"),
        ("sweep push.yaml --vary rest=1,1", "twice"),
        ("sweep push.yaml --vary rest=1,2 --set rest=3", "both set and varied"),
        ("sweep push.yaml --vary unit.tau=2,0.1", "dt"),
    ],
)
def test_a_mistake_on_the_command_line(cli, command, message):
    assert message in cli(*shlex.split(command), status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["push.yaml", "unit.yaml"]


def test_a_larger_n_adds_and_a_smaller_one_loses_nothing(cli):
    def run(n, folder="out"):
        cli("study", "push.yaml", "-n", n, "-o", folder, *FLAGS)
        return {path.name: path.read_text() for path in Path(folder).glob("*.csv")}

    two, before = run(2), stored()
    assert run(5) == run(5, "fresh")
    assert before.items() < (five := stored()).items()
    assert run(2) == two
    assert stored() == five


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("study --seed 1", "seed was 0 and is now 1"),
        ("study --set rest=-4", "rest was -5 and is now -4"),
        ("study --set force=5", "force was 4 and is now 5"),
        ("study --remove lift", "a change in node lift"),
        ("study --engine compiled", "engine was numpy"),
        ("ablate --lesion lift", "results of `study`, not of `ablate`"),
    ],
)
def test_a_folder_with_other_settings_is_refused(cli, arguments, reason):
    def contents():
        return {path: path.read_bytes() for path in Path("out").rglob("*.*")}

    cli("study", "push.yaml", "-n", 1, "-o", "out", *FLAGS)
    before, (kind, *rest) = contents(), arguments.split()
    assert reason in cli(kind, "push.yaml", "-o", "out", *FLAGS, *rest, status=1)
    assert contents() == before


def test_scoring_and_wording_may_change_on_a_finished_folder():
    first, before = run_study("push.yaml", output="out", **QUICK).rows, stored()
    rewrite("tau: 2,", "tau: 2.0, label: U,", "unit.yaml")
    rewrite("title: Pushing", "title: Shoving")
    assert run_study(load_study("push.yaml").set(start_ms=0), output="out", **QUICK).rows != first
    assert stored() == before
    rewrite("onset_ms: 0, duration_ms: 40", "onset_ms: 0, duration_ms: 39")
    with pytest.raises(DftError, match="a change in the trials"):
        run_study("push.yaml", output="out", **QUICK)


numbers = st.floats(-100, 100).map(lambda x: round(x, 2))


@given(
    st.lists(
        st.tuples(numbers, numbers),
        min_size=3,
        max_size=30,
        unique_by=lambda p: round(p[0] - p[1], 2),
    )
)
def test_the_paired_interval_is_students_over_complete_pairs(pairs):
    first, second = zip(*pairs, strict=True)
    interval, n = statistics.paired([*first, math.nan, 1], [*second, 1, math.nan])
    assert n == len(pairs)
    expected = stats.ttest_rel(first, second).confidence_interval()
    assert interval[1:] == pytest.approx(tuple(expected), abs=1e-8)
