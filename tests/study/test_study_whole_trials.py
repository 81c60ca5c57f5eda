"""An engine runs whole trials, for one participant after another, and nothing tells that apart
from a new engine that is stepped from Python."""

import copy
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal

from dftgraph import Event, Model, Simulation, ablate, evaluate, load_study, loads, register
from dftgraph.engines import ENGINES, StepByStep
from dftgraph.engines.compiled.engine import CompiledEngine
from dftgraph.engines.devices import Processor
from dftgraph.nodes import NODE_TYPES, Node, compilable
from dftgraph.simulation import builds
from dftgraph.study import Reaction, Trial, Trigger
from dftgraph.study.learners.player import Player
from dftgraph.study.running.jobs import Job, Worker

MODEL = """
dimensions: {x: {sites: 20, ring: true}, y: {sites: 18}}
nodes:
  cue:    {type: stimulus, event: cue, to: u, amplitude: 7, sigma: 2}
  drift:  {type: stimulus, event: drift, to: u, amplitude: 7, sigma: 2, velocity: 0.5}
  pulse:  {type: stimulus, to: act, amplitude: 2, during: [[3, 6], [20, 24]]}
  go:     {type: stimulus, event: go, to: act, amplitude: 5}
  u:      {type: field, over: [x], tau: 3, noise: 2}
  both:   {type: field, over: [x, y], tau: 4, noise: 1}
  act:    {type: field, tau: 2, noise: 4}
  habit:  {type: trace, from: u, tau_build: 20}
  place:  {type: peak, from: u}
  rt:     {type: threshold_time, from: act}
  total:  {type: projection, from: both, over: []}
connections:
  - {from: u, to: both, gain: 4}
  - {from: habit, to: u, gain: 1}
"""
STUDY = """
model: model.yaml
design:
  trials:
    look:
      factors: {where: [3, 18]}
      duration_ms: 40
      until: {node: act, above: 0, for_ms: 2}
      events:
        - {stimulus: cue, onset_ms: 0, duration_ms: 30, x: $where}
        - {stimulus: go, onset_ms: 2, duration_ms: 30, when: {node: u, above: 1}}
    rest: {duration_ms: 5, reset: true, set: {u.h: -3}}
  shuffle: true
  repeat: 3
  measures: {rt_ms: {node: rt}, seen: {node: place}, height: {node: total, take: mean}}
"""
FOLLOW = dict.fromkeys(["u", "both", "act", "cue", "drift", "go", "place", "rt"], "value")


def stepped(name, plan, seed, participant):
    make = partial(ENGINES[name], plan)
    return StepByStep(make(seed, participant), plan, seed, participant, make)


class Batched(CompiledEngine):
    device, batches = Processor(), []
    device.at_once = 3

    @classmethod
    def play_together(cls, engines, stretches):
        cls.batches.append(len(engines))
        return super().play_together(engines, stretches)


@pytest.fixture(autouse=True, scope="module")
def further_engines():
    own = {f"stepped {name}": partial(stepped, name) for name in ("compiled", "exact")}
    ENGINES.update(own, batched=Batched)
    yield
    for name in [*own, "batched"]:
        del ENGINES[name]


@pytest.fixture
def study(cli):
    Path("model.yaml").write_text(MODEL)
    Path("study.yaml").write_text(STUDY)
    return "study.yaml"


times = st.tuples(st.integers(0, 20), st.integers(1, 25))
events = st.builds(lambda when: Event("go", *when), times) | st.builds(
    lambda name, when, x: Event(name, *when, {"x": x}),
    st.sampled_from(["cue", "drift"]),
    times,
    st.integers(1, 20),
)
triggers = st.builds(
    lambda bounds, for_ms: Trigger(**bounds, for_ms=for_ms),
    st.sampled_from(
        [
            {"node": "act", "above": -4},
            {"node": "act", "below": -5},
            {"node": ["u", "act"], "above": 0},
            {"node": "both", "above": -3, "below": -1},
            {"node": "place", "above": 15, "below": 5},
            {"node": "rt", "above": 4},
        ]
    ),
    st.integers(0, 3),
)
reactions = st.builds(Reaction, events, triggers, st.sampled_from(["when", "while"]))
trials = st.builds(
    Trial,
    events=st.lists(events, max_size=3).map(tuple),
    duration_ms=st.integers(1, 40),
    reset=st.sampled_from(["none", "fields", "all"]),
    until=st.none() | triggers,
    reactions=st.lists(reactions, max_size=3).map(tuple),
)


def played(engine, session, steps_at_once=1000):
    player, results = Player(Simulation(loads(MODEL), engine=engine), FOLLOW), []
    for trial in session:
        player.begin(trial)
        while not player.over:
            player.advance(min(steps_at_once, player.length - player.done))
        results.append([*player.end()[1:], player.shown])
    return results


@pytest.mark.parametrize("name", ["compiled", "exact"])
@given(st.lists(trials, min_size=1, max_size=4))
def test_whole_trials_are_those_of_single_steps(name, session):
    whole = played(name, session + session)
    assert_equal(whole, played(f"stepped {name}", session + session))
    assert_equal(whole, played(name, session + session, steps_at_once=3))


@given(events, triggers, st.sampled_from(["when", "while"]))
def test_a_reaction_is_felt_from_the_step_after_its_trigger(engine, event, trigger, rule):
    """The expected times follow from the recorded courses alone."""
    always = (Event("cue", 5, 10, {"x": 2}),) if event.stimulus != "cue" else ()
    trial = Trial(always, 40, reactions=(Reaction(event, trigger, rule),))
    ((courses, _, _, _),) = played(engine, [trial])
    level = np.fmax.reduce(np.hstack([courses[n].reshape(40, -1) for n in trigger.node]), axis=1)
    if trigger.node == ("place",):
        holds = (level > 15) | (level < 5)
    else:
        holds = trigger.hold(level.astype(float))
    needed = max(int(trigger.for_ms), 1)
    met = np.array([done >= needed and holds[done - needed : done].all() for done in range(40)])
    since_onset = np.arange(40) - event.onset_ms - (met.argmax() if rule == "when" else 0)
    expected = (since_onset >= 0) & (since_onset < event.duration_ms)
    expected &= met.any() if rule == "when" else met
    assert_array_equal(courses[event.stimulus].reshape(40, -1).max(axis=1) > 0, expected)


def test_a_trigger_may_switch_any_number_of_times():
    flicker = Reaction(Event("cue", 0, 3000, {"x": 1}), Trigger(node="act", above=-5), "while")
    session = [Trial((), 3000, reactions=(flicker,))]
    whole = played("compiled", session, 3000)
    assert len(whole[0][-1]) > 200
    assert_equal(whole, played("stepped compiled", session))


@pytest.mark.parametrize(
    "settings", [{"engine": "stepped compiled"}, {"engine": "batched"}, {"jobs": 2}], ids=str
)
def test_tables_do_not_depend_on_how_the_participants_are_run(study, settings):
    Batched.batches.clear()
    expected, results = (evaluate(study, n=7, **{"jobs": 1} | each) for each in ({}, settings))
    assert expected["trials"].duration_ms.nunique() > 5
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(results.tables[name], table, check_exact=True)
    assert set(Batched.batches) == ({1, 3} if settings.get("engine") == "batched" else set())


@pytest.mark.not_on_jax
def test_a_participant_is_the_same_after_others_as_alone(study, engine):
    among, alone = (evaluate(study, participants=p, jobs=1, engine=engine) for p in (4, [4]))
    last = among["trials"].query("participant == 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(last, alone["trials"], check_exact=True)


def test_an_engine_is_built_once_for_each_model(study, monkeypatch):
    built = []
    monkeypatch.setitem(
        ENGINES, "counted", lambda *given: built.append(1) or CompiledEngine(*given)
    )
    evaluate(study, n=2, jobs=1, engine="counted")
    for_two = len(built)
    evaluate(study, n=20, jobs=1, engine="counted")
    assert len(built) == 2 * for_two


def test_the_models_that_a_worker_keeps_share_one_limit_for_their_patterns(study, monkeypatch):
    def numbers_kept():
        worker, setups = Worker(), [load_study(study).set(dt=1 / k).setup() for k in (1, 2, 3, 4)]
        list(worker.run([Job(setup, 1, 0, "numpy") for setup in setups]))
        kept = [each for _, each in worker.builds.kept.values() if isinstance(each, builds.Build)]
        return sum(each.presenter.kept for each in kept)

    without_limit = numbers_kept()
    monkeypatch.setattr(builds, "MOST_KEPT", 1)
    assert 0 < numbers_kept() < without_limit / 3


def test_an_engine_that_derives_its_own_seed_keeps_it_for_further_participants(study, monkeypatch):
    monkeypatch.setitem(ENGINES, "next", lambda plan, seed, k: CompiledEngine(plan, seed, k + 1))
    among, alone = (evaluate(study, participants=p, jobs=1, engine="next") for p in (2, [2]))
    assert_array_equal(among["trials"].query("participant == 2").height, alone["trials"].height)


@pytest.mark.parametrize("reset", ["none", "fields"])
def test_a_trial_has_the_same_noise_however_early_the_last_one_ended(engine, reset):
    model = loads(
        """
    dimensions: {x: {sites: 20}, y: {sites: 18}}
    nodes:
      go: {type: stimulus, event: go}
      u: {type: field, tau: 1, noise: 1}
      plane: {type: field, over: [x, y], tau: 2, noise: 1}
    """.replace("event: go", "event: go, over: []")
    )

    def second_trial(response_ms):
        player = Player(Simulation(model, engine=engine), {"u": "value", "plane": "value"})
        first = Trial((Event("go", response_ms, 1),), 50, until=Trigger(node="go", above=0))
        assert player(first).ended == response_ms + 1
        return player(Trial((), 60, reset)).courses

    early, late = second_trial(7), second_trial(31)
    assert early["u"].std() > 0.5 and early["plane"][-1].std() > 0.3
    np.testing.assert_allclose(early["u"], late["u"], atol=1e-5)
    # Without a reset the plane begins from another state, of which half is left after each step.
    np.testing.assert_allclose(early["plane"][20:], late["plane"][20:], atol=1e-4)


def test_a_lesion_downstream_of_a_measure_changes_it_by_nothing(cli, engine):
    Path("model.yaml").write_text("""
nodes:
  cue:     {type: stimulus, event: cue, to: decide, amplitude: 5.5}
  decide:  {type: field, tau: 50, noise: 4, lateral: {gain: 6}}
  execute: {type: field, tau: 50}
  rt:      {type: threshold_time, from: decide}
connections:
  - {from: decide, to: execute, gain: 8}
""")
    Path("study.yaml").write_text("""
model: model.yaml
design:
  trials:
    t:
      reset: true
      duration_ms: 600
      until: {node: execute, above: 0}
      events: [{stimulus: cue, onset_ms: 0, duration_ms: 600}]
  repeat: 3
  measures: {rt_ms: {node: rt}}
""")
    results = ablate("study.yaml", "decide->execute", n=3, jobs=1, engine=engine, report=False)
    intact, lesioned = (trials for _, trials in results["trials"].groupby("lesion", sort=False))
    assert intact.rt_ms.nunique() > 5 and (intact.duration_ms.values < 600).all()
    assert_array_equal(intact.rt_ms, lesioned.rt_ms)
    assert lesioned.timed_out.all()


@pytest.mark.not_on_jax
def test_what_a_users_node_draws_once_is_drawn_for_each_participant(study, engine, request):
    request.addfinalizer(lambda: NODE_TYPES.pop("trait"))

    @register("trait")
    class Trait(Node):
        def step(self, inputs, state, context):
            return context.once(lambda own: own.random().normal())

    Path("model.yaml").write_text(MODEL.replace("projection, from: both, over: []", "trait"))
    Path(study).write_text(STUDY.replace(", set: {u.h: -3}", ""))
    assert evaluate(study, n=4, jobs=1, engine=engine)["participants"].height.nunique() == 4


def test_a_users_start_is_called_at_each_reset(engine, request):
    request.addfinalizer(lambda: NODE_TYPES.pop("restless"))
    random = np.random.default_rng(0)

    @register("restless")
    class Restless(Node):
        def start(self, context):
            return {"output": random.random(())}

        @compilable
        def step(self, inputs, state, context):
            return state["output"] + 0.001

    simulation, starts = Simulation(Model(nodes={"r": {"type": "restless"}}), engine=engine), set()
    for _ in range(4):
        simulation.reset()
        starts.add(float(simulation["r"]))
    assert len(starts) == 4


def test_a_copy_goes_on_alike_and_apart(engine):
    simulation = Simulation(loads(MODEL), engine=engine, seed=3)
    simulation.present(Event("cue", 0, 30, {"x": 4}))
    simulation.advance(10)
    first, second = copy.copy(simulation), pickle.loads(pickle.dumps(simulation))
    copy.copy(simulation).reset(learned=True)
    expected = simulation.advance(30, list(FOLLOW))
    assert_equal([each.advance(30, list(FOLLOW)) for each in (first, second)], [expected] * 2)
