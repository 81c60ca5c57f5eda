"""Designs that follow the model, factors, individuals and measures, on a very small model."""

import math
import shlex
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dftgraph
from dftgraph import (
    DftError,
    Event,
    Simulation,
    ablate,
    evaluate,
    load,
    load_study,
    loads,
    replay,
    run_study,
)
from dftgraph.measures.peaks import centre_of_mass, find_peaks
from dftgraph.model.lesions import Lesion, lesioned
from dftgraph.nodes import Dimension
from dftgraph.study import LEARNERS, Learner, Recorded, Trial, Trigger, Version
from dftgraph.study.learners.player import Player
from dftgraph.viewer.model_source import ModelSource
from dftgraph.viewer.session import Session

# With tau 1, a field equals h plus its input at once. `sum` adds up the rewards.
MODEL = """\
parameters: {rest: -1, jitter: 0}
dimensions: {x: {sites: 40, start: 0}, hue: {sites: 36, start: 0, spacing: 10, ring: true}}
nodes:
  push: {type: stimulus, over: [], event: push, to: u, amplitude: 2}
  reward: {type: stimulus, over: [], event: reward, to: sum}
  spot: {type: stimulus, event: spot, to: map, amplitude: 3, sigma: 3}
  tint: {type: stimulus, event: tint, to: wheel, amplitude: 3, sigma: 30}
  u: {type: field, tau: 1, h: $rest, noise: $jitter}
  sum: {type: integrator}
  map: {type: field, over: [x], tau: 1, h: -1}
  wheel: {type: field, over: [hue], tau: 1, h: -1}
  habit: {type: trace, from: u, tau_build: 50}
  rt: {type: threshold_time, from: u}
"""
HABITUATION = """\
set: {jitter: 0.3}
individuals: {habit.tau_build: {uniform: [40, 80]}}
design:
  trials:
    shown:
      duration_ms: 30
      until: {node: u, below: 0, for_ms: 3}
      events: [{stimulus: push, onset_ms: 0, duration_ms: 25}]
  phases:
    learn: {order: shown, repeat: 9, until: {measure: habit, above: 0.8}}
  measures:
    habit: {node: habit, by: trial}
    level: {node: u, take: mean}
"""
QUICK = {"engine": "numpy", "jobs": 1}
FLAGS = "--engine", "numpy", "-j", 1, "--no-report"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.yaml").write_text(MODEL)


def study(text):
    Path("study.yaml").write_text(f"model: model.yaml\n{text}")
    return load_study("study.yaml")


def run(text, n=1, **settings):
    return evaluate(study(text), participants=n, **QUICK | settings)


def means(evaluation):
    return {row["measure"]: row["model"] for row in evaluation.summary}


def push(start, length, more=""):
    return f"{{stimulus: push, onset_ms: {start}, duration_ms: {length}{more}}}"


@given(st.lists(st.booleans(), min_size=1, max_size=25), st.integers(0, 6))
def test_a_trial_ends_at_the_first_step_at_which_its_trigger_has_held(pushed, hold):

    events = tuple(Event("push", step, 1) for step, on in enumerate(pushed) if on)
    trial = Trial(events, len(pushed), until=Trigger(node="u", above=0, for_ms=hold))
    player = Player(Simulation(loads(MODEL), engine="numpy"), {"u": "value"})
    recorded = player(trial)
    found = "".join("01"[on] for on in pushed).find("1" * max(hold, 1))
    assert recorded.ended == (found + max(hold, 1) if found >= 0 else None)
    assert (recorded.courses["u"] > 0).tolist() == pushed[: recorded.ended]
    assert player(Trial((), 25)).courses["u"].max() == -1  # its events have ended with it


def test_a_response_ends_a_trial_and_a_missing_one_is_counted(engine):
    tables = run(
        f"""\
design:
  trials:
    go: {{duration_ms: 50, until: {{node: rt, above: 0}}, repeat: 2, events: [{push(7, 40)}]}}
    none: {{duration_ms: 50, until: {{node: rt, above: 0}}}}
  measures: {{rt: {{node: rt}}, length: {{take: duration}}}}
""",
        engine=engine,
    )
    assert tables["trials"][["duration_ms", "timed_out"]].values.tolist() == [
        [8, 0],
        [8, 0],
        [50, 1],
    ]
    assert means(tables) == {"rt": 8, "length": 22}
    assert tables["summary"].undefined_trials.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("rule", "span", "total"),
    [
        ("when", (2, 5), 5),
        ("when", (20, 10), 6),  # from 4 + 20 until the trial ends
        ("while", (0, 30), 4 + 6),
        ("while", (6, 8), 2 + 1),  # u is on after updates 4 to 7, and 13 to 18
    ],
)
def test_events_that_follow_the_model(engine, rule, span, total):
    reward = f"{{stimulus: reward, onset_ms: {span[0]}, duration_ms: {span[1]}, {rule}: $on}}"
    tables = run(
        f"""\
options: {{on: {{node: u, above: 0}}}}
design:
  trials:
    first: {{duration_ms: 30, events: [{push(3, 4)}, {push(12, 6)}, {reward}]}}
    later: {{duration_ms: 30}}
  measures: {{total: {{node: sum}}}}
""",
        engine=engine,
    )
    assert tables["trials"].total.tolist() == [total, total]


@pytest.mark.parametrize(("share", "blocks", "reached"), [(0.5, 6, 1), (0.9, 4, 1), (0.01, 12, 0)])
def test_a_phase_repeats_until_its_criterion_or_its_maximum(share, blocks, reached):
    """The habit gains the same share of what it lacks on each trial, and `left` is that lack."""
    Path("model.yaml").write_text(
        f"{MODEL}  left: {{type: field, tau: 1, h: 1}}\n"
        "connections: [{from: habit, to: left, gain: -1}]"
    )
    tables = run(f"""\
design:
  trials: {{shown: {{duration_ms: 10, events: [{push(0, 10, ", amplitude: 9")}]}}}}
  phases:
    learn:
      order: shown
      repeat: 12
      until: {{measure: left, last: 2, of_first: 2, below: {share}}}
  repeat: 1
  measures: {{left: {{node: left}}}}
""")
    assert (
        0.98 ** (10 * 4) < 0.5 < 0.98 ** (10 * 3)
    )  # so halving takes four trials past the first two
    assert (means(tables)["learn_blocks"], len(tables["trials"])) == (blocks, blocks)
    assert means(tables)["learn_reached_criterion"] == reached
    assert bool(tables.notes) != bool(reached)


CROSSED = f"""\
between: {{rest: [-1, 1], age: {{young: {{jitter: 0.1}}, old: {{jitter: 0.2}}}}}}
design:
  trials:
    cue: {{duration_ms: 2 + $delay / 2}}
    probe: {{duration_ms: 2, events: [{push(0, 2, ", amplitude: $force")}]}}
  phases:
    pair:
      order: [cue, probe]
      factors: {{force: [1, 2, 4], delay: [0, 8]}}
      shuffle: true
      repeat: 3
  measures:
    level: {{node: u, trials: probe, by: force}}
    error: {{node: u, trials: probe, minus: $force, across: median, by: block}}
    spread: {{node: u, trials: probe, across: sd, collapse: [force, delay]}}
contrasts:
  - {{measure: level, within: [4, 1]}}
  - {{measure: level, between: [1, -1]}}
  - {{within: [level, error]}}
human: [{{condition: 1/old, measure: level.force=2, value: 5}}]
fit: {{rule: rmse, measures: level}}
"""


def test_factors_are_crossed_and_scored_as_pandas_would():
    tables = run(CROSSED, n=5)
    trials, people = (
        tables["trials"],
        tables["participants"].set_index(["condition", "participant"]),
    )
    assert trials.condition.unique().tolist() == ["-1/young", "-1/old", "1/young", "1/old"]
    assert set(
        trials.value_counts(["condition", "participant", "block", "kind", "force", "delay"])
    ) == {1}
    assert (trials.kind == ["cue", "probe"] * (len(trials) // 2)).all()
    assert (trials.duration_ms[::2] == 2 + trials.delay[::2] / 2).all()
    assert trials.groupby(["condition", "participant", "block"]).force.agg(tuple).nunique() > 20

    probes = trials[trials.kind == "probe"].assign(miss=lambda t: t.level - t.force)
    for name, rows, column, how in [
        ("level.force=2", probes[probes.force == 2], "level", "mean"),
        ("error.block=3", probes[probes.block == 3], "miss", "median"),
        ("spread", probes, "level", "std"),
    ]:
        expected = rows.groupby(["condition", "participant"], sort=False)[column].agg(how)
        assert people[name].tolist() == pytest.approx(expected.tolist())

    contrasts, old = tables["contrasts"].set_index(["contrast", "condition"]), people.loc["1/old"]
    paired = stats.ttest_rel(old["level.force=4"], old["level.force=1"]).confidence_interval()
    assert contrasts.loc["4 minus 1", "1/old"][["ci_low", "ci_high"]].tolist() == pytest.approx(
        paired
    )
    assert contrasts.difference["level minus error", "1/old"] == pytest.approx(
        (old.level - old.error).mean()
    )
    high, low = (people.level[people.rest == rest].mean() for rest in (1, -1))
    assert contrasts.difference["1 minus -1"].item() == pytest.approx(high - low)
    assert tables["fit"].model[0] == pytest.approx(abs(old["level.force=2"].mean() - 5))
    assert not list(Path().glob("*/"))  # evaluating has written nothing


def test_an_undefined_fit_says_why():
    assert (
        run(CROSSED, conditions=["1/young"])["fit"].reason[0] == "the condition '1/old' was not run"
    )
    lesioned = evaluate(study(CROSSED).remove("u"), participants=1, **QUICK)
    assert (
        "nobody in the condition '1/old' has a value of level.force=2" in lesioned["fit"].reason[0]
    )


INDIVIDUALS = """\
options: {mean: 2}
individuals: {rest: SOURCE}
counterbalance: {order: [[a, b], [b, a]]}
design:
  trials: {a: {duration_ms: 1}, b: {duration_ms: 1 + 0 * $mean}}
  order: $order
  measures: {level: {node: u}}
"""


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("rest", "{normal: [$mean, 3]}", stats.norm(2, 3)),
        ("rest", "{uniform: [-1, $mean]}", stats.uniform(-1, 3)),
        ("rest", "{lognormal: [$mean, 2]}", stats.lognorm(math.log(2) ** 0.5, scale=2**0.5)),
        ("jitter", "{normal: [0, 2]}", stats.halfnorm(0, 2)),  # noise cannot be negative
    ],
)
def test_drawn_values_follow_their_distribution_within_the_bounds(path, source, expected):
    loaded = study(INDIVIDUALS.replace("rest: SOURCE", f"{path}: {source}"))
    values = [loaded.setup("all", k).model.parameters[path] for k in range(1, 151)]
    assert stats.kstest(values, expected.cdf).pvalue > 0.001


def test_individuals_keep_their_values_across_lesions_and_their_ranks_across_means():
    loaded = study(INDIVIDUALS.replace("SOURCE", "{normal: [$mean, 3]}"))
    results = ablate(loaded, "habit", n=4, report=False, **QUICK)
    people = results["participants"]
    assert people.level.tolist() == pytest.approx(people.rest.tolist())
    assert people.rest[:4].tolist() == people.rest[4:].tolist() and people.rest.nunique() == 4
    assert people.order[:4].tolist() == ["a-b", "b-a"] * 2
    assert "".join(results["trials"].kind[:4]) == "abba"
    moved = evaluate(loaded, [{"mean": 12}], 4, **QUICK)["participants"]
    assert moved.level.tolist() == pytest.approx((people.rest[:4] + 10).tolist())


def test_values_from_a_table():
    Path("people.csv").write_text("Name;Participant;Rest\nAnn;2;0,5\nBo;1;-3\n")
    text = INDIVIDUALS.replace("SOURCE", "{table: people.csv}")
    assert run(text, n=2)["participants"].level.tolist() == [-3, 0.5]
    with pytest.raises(DftError, match=r"study.yaml:3: .*no row for participant 3"):
        run(text, n=3)
    Path("people.csv").write_text("participant,rest,condition\n1,1,All\n2,1,al\n")
    with pytest.raises(DftError, match=r"people.csv:3: .*Did you mean 'all'"):
        run(text)
    Path("people.csv").write_text("participant,jitter\n1,1\n2,-1\n")
    with pytest.raises(DftError, match=r"people.csv:3: .*noise"):
        run(text.replace("rest:", "jitter:"), n=2)


LEARNING = f"""\
design:
  trials:
    train: {{duration_ms: 10, events: [{push(0, 10, ", amplitude: 9")}]}}
    test: {{duration_ms: 5, repeat: 2, restore: train, events: [{push(0, 5, ", amplitude: 9")}]}}
    primed: {{duration_ms: 5, state: {{habit: 0.7}}}}
  measures: {{habit: {{node: habit}}}}
"""


def test_traces_are_set_and_put_back(engine):
    after = [1 - 0.98**steps for steps in (10, 15, 15)]
    assert run(LEARNING, engine=engine)["trials"].habit.tolist() == pytest.approx(
        [*after, 0.7], abs=1e-6
    )
    primed = evaluate(study(LEARNING), [{"habit.initial": 0.5}], 1, engine=engine)
    assert primed["trials"].habit[0] == pytest.approx(1 - 0.5 * 0.98**10, abs=1e-6)


def test_a_trace_that_is_out_for_a_phase_learns_nothing_and_loses_nothing(engine):
    loaded = study(
        LEARNING.replace("restore: train, ", "").replace("state: {habit: 0.7}", "repeat: 1")
    )
    versions = [Version({"out": p}, loaded.lesion("habit", during=p)) for p in ("train", "test")]
    habit = evaluate(loaded, versions, 1, jobs=1, engine=engine)["trials"].habit
    five, ten, nan = 1 - 0.98**5, 1 - 0.98**10, math.nan
    assert habit.tolist() == pytest.approx(
        [nan, five, ten, ten, ten, nan, nan, ten], nan_ok=True, abs=1e-6
    )


@pytest.mark.parametrize("lesion", ["cue", "a", "a->b"])
def test_a_strength_scales_all_that_is_sent_and_changes_no_timing(engine, lesion):
    Path("model.yaml").write_text("""\
dimensions: {x: {sites: 5}}
nodes:
  cue: {type: stimulus, event: cue, to: a, sigma: 1, position: 3}
  a: {type: field, over: [x], tau: 3, h: 0, output: rectified}
  b: {type: field, over: [x], tau: 3, h: 0, output: rectified}
  sum: {type: total, from: b}
connections: [{from: a, to: b, gain: 2, sigma: 1, global: 0.5}]
""")
    loaded = study("""\
design:
  trials:
    one: {duration_ms: 4, events: [{stimulus: cue, onset_ms: 0, duration_ms: 4, amplitude: 7}]}
  measures: {sum: {node: sum}}
""")
    results = ablate(
        loaded, lesion, strength=[0, 0.25, 1], n=1, jobs=1, engine=engine, report=False
    )
    table = results.table
    assert table.model[0] > 1 and table.strength.tolist() == [1, 0, 0.25, 1]
    assert table.model.tolist() == pytest.approx(
        (table.model[0] * table.strength).tolist(), rel=1e-5
    )


def test_a_weakened_field_also_sends_less_to_itself():
    Path("model.yaml").write_text(
        "nodes: {u: {type: field, tau: 1, h: 1, output: rectified, "
        "lateral: [{gain: 0.8}], global: -0.4}}"
    )
    loaded = study("design: {trials: {one: {duration_ms: 40}}, measures: {u: {node: u}}}")
    assert means(evaluate(loaded.lesion("u", strength=0.5), participants=1, **QUICK))[
        "u"
    ] == pytest.approx(1 / 0.8)
    assert ablate(loaded, "u", n=1, report=False, **QUICK).table.strength.isna().tolist() == [
        False,
        True,
    ]


@given(st.floats(0, 360), st.booleans())
def test_a_peaks_centre_is_finer_than_a_site_even_across_the_seam(place, second):
    dims = (Dimension(name="hue", sites=36, start=0, spacing=10, ring=True),)
    bumps = [
        np.exp(-(dims[0].distance(x % 360, True) ** 2) / (2 * 30**2)) for x in (place, place + 180)
    ]
    field = 3 * bumps[0] + 2 * second * bumps[1] - 1
    peaks = find_peaks(field, dims)
    assert len(peaks) == 1 + second
    assert abs((centre_of_mass(field, peaks[0], dims, dims[0]) - place + 180) % 360 - 180) < 0.5


@given(st.lists(st.booleans(), min_size=30, max_size=30))
def test_the_peaks_on_two_rings_are_the_connected_parts_of_a_torus(active):
    dims = tuple(Dimension(name=name, sites=n, ring=True) for name, n in (("x", 5), ("y", 6)))
    field = np.reshape(active, (5, 6)) - 0.5
    sites = nx.grid_2d_graph(5, 6, periodic=True).subgraph(map(tuple, np.argwhere(field > 0)))
    found = [sorted(map(tuple, np.argwhere(peak))) for peak in find_peaks(field, dims)]
    assert sorted(found) == sorted(map(sorted, nx.connected_components(sites)))


def test_all_trials_of_a_cell_share_their_events_across_blocks_and_participants():
    shuffled = study(f"""\
design:
  trials:
    go: {{factors: {{at: [0, 2]}}, duration_ms: 9, events: [{push("$at", 5)}]}}
  repeat: 6
  shuffle: true
  measures: {{u: {{node: u}}}}
""")
    first, second = (shuffled.trials(participant=number) for number in (1, 2))
    assert [trial.labels for trial in first] != [trial.labels for trial in second]
    assert len({id(trial.events) for trial in first + second}) == 2
    assert [trial.labels for trial in shuffled.trials()] == [trial.labels for trial in first]


def test_a_phase_that_runs_several_times_counts_its_blocks_each_time():
    found = run("""\
design:
  trials:
    go: {duration_ms: 2, events: [{stimulus: reward, onset_ms: 0, duration_ms: 1, amplitude: 1}]}
  phases:
    learn: {order: go, repeat: 9, until: {measure: total, above: 4.5}}
  order: [learn, learn]
  repeat: 2
  measures: {total: {node: sum, take: max}}
""")
    assert found["trials"].block.tolist() == [1, 2, 3, 4, 5, 1, 1, 1]
    assert means(found)["learn_blocks"] == (5 + 1 + 1 + 1) / 4


def test_measures_of_fields_and_of_time():
    spots = ", ".join(f"{{stimulus: spot, onset_ms: 0, duration_ms: 9, x: {x}}}" for x in (8, 30))
    found = run(f"""\
design:
  trials:
    one:
      factors: {{hue: [2, 354]}}
      duration_ms: 9
      events: [{push(2, 3)}, {spots}, {{stimulus: tint, onset_ms: 0, duration_ms: 9, hue: $hue}}]
  measures:
    count: {{node: map, take: peaks}}
    hue_error: {{node: wheel, take: centre, minus: 0}}
    hue_spread: {{node: wheel, take: centre, across: sd, collapse: hue}}
    on: {{node: u, take: time, above: 0}}
    early: {{node: u, take: time, below: 0, window_ms: [0, 4]}}
""")
    expected = {"count": 2, "hue_error": -2, "hue_spread": 32**0.5, "on": 3, "early": 2}
    assert means(found) == pytest.approx(expected, abs=0.2)


def tables_in(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("*.csv")}


def test_a_contingent_study_resumes_and_is_the_same_on_workers_and_on_dask(cli):
    from distributed import LocalCluster

    study(HABITUATION)
    command = "study", "study.yaml", "-n", 6, "--engine", "numpy", "--no-report", "-o"
    cli(*command, "alone", "-j", 1)
    whole = tables_in("alone")
    assert pd.read_csv("alone/participants.csv").learn_blocks.nunique() > 1
    for path in sorted(Path("alone").glob("raw/*/*"))[::2]:
        path.unlink()
    assert "3 of 6" in cli(*command, "alone", "-j", 2)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(
        n_workers=1, processes=False, scheduler_kwargs={"dashboard": False}, **local
    ) as cluster:
        cli(*command, "dask", "--scheduler", cluster.scheduler_address)
    assert tables_in("alone") == tables_in("dask") == whole
    study(HABITUATION.replace("above: 0.8", "above: 0.5"))
    assert "a change in the trials" in cli(*command, "alone", status=1)


def test_a_replay_a_recording_and_the_viewer_repeat_the_participant(engine, tmp_path):
    loaded = study(f"{HABITUATION}record: {{nodes: u, participants: 2, trials: [2, 50], every: 2}}")
    results = run_study(loaded, n=2, seed=3, jobs=1, engine=engine, report=False)
    trials = results["trials"].query("participant == 2")
    ends = trials.duration_ms.cumsum().tolist()
    whole = replay(loaded, participant=2, seed=3, engine=engine)
    assert whole.time[-1] == ends[-1] < 30 * len(ends)
    assert whole.habit.sel(time=ends).values == pytest.approx(trials.habit.values, rel=1e-9)

    (file,) = results.folder.glob("recordings/*")
    with xr.open_dataset(file) as kept:
        assert kept.u.equals(whole.u.sel(time=np.arange(ends[0] + 2, ends[1] + 1, 2)))
    assert "Trial 50 of participant 2 was not run" in results.notes[-1]

    source = ModelSource("model.yaml", study="study.yaml", participant=2, seed=3)
    session = Session(source, [], tmp_path, engine)
    for _ in range(int(ends[-1]) // 7):
        session.advance(7)
    session.advance(int(ends[-1]) % 7)
    assert session.simulation["u"] == whole.u[-1]
    session.advance(1)
    assert len(session.player.menu) == len(ends) < 9


class Counting(Learner):
    """It answers each trial with how many it has seen, times its step."""

    step: float = 1

    def begin(self, context):
        seen = Counter()

        def respond(trial):
            seen.update(["trials"])
            return Recorded(trial, {"habit": np.array([self.step * seen.total()])}, {})

        return respond


def test_a_learner_that_is_no_field_model(cli, monkeypatch):
    monkeypatch.setitem(LEARNERS, "counter", Counting)
    study(HABITUATION)
    command = "study.yaml", "--model", "counter", "-n", 2, *FLAGS
    cli("sweep", *command, "--vary", "step=0.125:0.5:3:log", "-o", "out")
    blocks = pd.read_csv("out/sweep.csv").query("measure == 'learn_blocks'")
    assert blocks[["step", "model"]].values.tolist() == [[0.125, 7], [0.25, 4], [0.5, 2]]
    assert "Did you mean 'step'" in cli("study", *command, "--set", "stepp=1", status=1)
    assert "no nodes to lesion" in cli("ablate", *command, "--lesion", "u", status=1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("node: u, below", "node: uu, below", "8: .*Did you mean 'u'"),
        ("below: 0, ", "", "8: .*needs `above` or `below`"),
        ("for_ms: 3", "for_ms: 31", "8: for_ms is longer"),
        ("until: {node", "untill: {node", "8: .*Did you mean 'until'"),
        ("duration_ms: 30", "duration_ms: 30 + $dealy", "7: no parameter named 'dealy'"),
        ("duration_ms: 30", "duration_ms: 30\n      factors: {a: [1]}", "8: nothing uses"),
        (
            "duration_ms: 30",
            "duration_ms: $block\n      factors: {block: [30]}",
            "8: 'block' names",
        ),
        ("duration_ms: 30", "duration_ms: 30\n      restore: lern", "8: .*Did you mean 'learn'"),
        ("duration_ms: 30", "duration_ms: 30\n      restore: learn", "4: .*before that has run"),
        (
            "duration_ms: 30",
            "duration_ms: 30\n      state: {habbit: 1}",
            "8: .*Did you mean 'habit'",
        ),
        ("order: shown", "order: shwon", "11: .*Did you mean 'shown'"),
        ("order: shown", "order: [shown, learn]", "11: 'learn' lies within itself"),
        ("repeat: 9, ", "", "11: with `until`, say by `repeat`"),
        ("repeat: 9", "repeat: 1000000", "11: .*100000"),
        ("measure: habit", "measure: habbit", "11: .*Did you mean 'habit'"),
        ("by: trial", "by: trail", "13: .*Did you mean 'trial'"),
        ("take: mean", "take: time", "14: `take: time` needs"),
        ("take: mean", "take: centre", "14: 'u' is no field with dimensions"),
        ("take: mean", "take: duration", "14: `node` does not go with"),
        ("uniform: [40, 80]", "normal: [-40, 1]", "3: .*All 100 draws"),
        ("uniform: [40, 80]", "unifrom: [40, 80]", "3: .*Did you mean 'uniform'"),
        ("habit.tau_build", "jitter", "3: each participant gets its own 'jitter'"),
        ("habit.tau_build", "habit.tau_biuld", "3: .*Did you mean 'tau_build'"),
        ("set: {jitter: 0.3}", "record: {nodes: uu}", "2: .*Did you mean 'u'"),
        ("set: {jitter: 0.3}", "contrasts: [{measure: habit, within: [1, 99]}]", "2: no measure"),
    ],
)
def test_a_bad_design_is_refused_at_its_line(old, new, message):
    with pytest.raises(DftError, match=f"study.yaml:{message}"):
        run(HABITUATION.replace(old, new))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ablate --lesion u --during lern", "Did you mean 'learn'"),
        ("ablate --lesion u --strength -1", "a strength is 0"),
        ("ablate --lesion u --strength half", "takes numbers"),
        ("ablate --lesion rt --strength 0.5", "no strength to scale"),
        ("sweep --vary rest=1:2", "a range is LOW:HIGH:COUNT"),
        ("sweep --vary rest=0:2:3:log", "same side of 0"),
        ("replay -o r.nc --trial 12 --engine numpy", "no trial 12"),
        ("replay -o r.nc --strength 0", "go with a --lesion"),
    ],
)
def test_a_bad_option_is_refused(cli, command, message):
    study(HABITUATION)
    kind, *rest = shlex.split(command)
    assert message in cli(kind, "study.yaml", *rest, status=1)


@pytest.mark.parametrize("name", ["change-detection", "reference-frame", "serial-order"])
def test_a_slight_weakening_of_any_node_changes_next_to_nothing(name):
    """So the gain that carries a lesion delays nothing, whichever type of node sends or reads."""
    model = load(name)
    nodes = [node for node in model.nodes if not model.nodes[node].may_be_nan]
    weak = lesioned(model, [Lesion(tuple(nodes), strength=1 - 1e-12)])
    fields = [node for node in nodes if model.nodes[node].kind in ("field", "trace")]
    runs = [dftgraph.run(each, 120, record=fields, engine="numpy") for each in (model, weak)]
    xr.testing.assert_allclose(*runs, atol=1e-4)
