"""Each public function gives the same for NumPy's numbers and arrays as for Python's."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal
from test_docstrings import public_objects

import dftgraph
from dftgraph import Event, Model, Simulation, Variant
from dftgraph import extending as tools
from dftgraph.report.chart import Chart, ChartPanel

MODEL = dftgraph.loads("""
dimensions: {x: {sites: 4}}
nodes:
  cue: {type: stimulus, event: cue, to: u, amplitude: 6, sigma: 1}
  hand: {type: stimulus, over: [x], amplitude: 0, to: u}
  u: {type: field, over: [x], noise: 1}
""")
RING = tools.Ring(0, 8)
CHART = Chart("A line", "", [ChartPanel("y", lambda axes: axes.plot([0, 1]))])


def after(action):
    """The field, two steps after an action on a new simulation."""
    simulation = Simulation(MODEL, engine="numpy")
    action(simulation)
    return simulation.advance(2, ["u"])["u"]


def new(**settings):
    return Simulation(MODEL, engine="numpy", **settings)


def saved(picture, width_mm):
    picture.save("picture.png", width_mm)
    return Path("picture.png").read_bytes()


def scores_of(value, left_out):
    scores = tools.Scores({}, [])
    scores.add(tools.Split("share", {}), value, left_out)
    return scores.measures, scores.undefined


def first_numbers(key, step):
    context = dftgraph.nodes.Context({}, {}, {}, 1.0, 1.0)
    context.begin(key, step, step, 0, 0)
    return context.random().random(2)


# `f` leaves a number or a list as it is, or turns it into NumPy's.
CALLS = {
    "run": lambda f: dftgraph.run(MODEL, f(4), None, f(["u"]), f(2), seed=f(3)).to_dict(),
    "Simulation": lambda f: new(seed=f(3), participant=f(2), watch=f(["u"])).advance(1, ["u"]),
    "advance": lambda f: new().advance(f(4), f(["u", "cue"]), f(2), {"hand": f([1, 2, 3, 4])}),
    "Simulation.run": lambda f: new().run(f(4), f(["u", "cue"]), f(2)).to_dict(),
    "__setitem__": lambda f: after(lambda s: s.__setitem__("u", f([1, 2, 3, 4]))),
    "feed": lambda f: after(lambda s: s.feed("hand", f(2.5))),
    "present": lambda f: after(lambda s: s.present(Event("cue", f(0), f(2.5), {"x": f(2)}))),
    "watch_only": lambda f: after(lambda s: s.watch_only(f(["u", "cue"]))),
    "events_after": lambda f: list(new().events_after(f(1))),
    "profile": lambda f: list(Simulation(MODEL).profile(f(2), f(2))),
    "sample_times": lambda f: new().sample_times(f(0), f(2)),
    "steps_in": lambda f: new().steps_in(f(7.5), f(0)),
    "Event": lambda f: Event("cue", f(2), f(3.5), {"x": f(1)}, f(4.5)).span(f(0.5)),
    "span": lambda f: Event("cue", 2, 3).span(f(0.5)),
    "Model": lambda f: Model({"x": {"sites": f(4)}}, {"u": {"type": "field", "over": f(["x"])}}),
    "set": lambda f: MODEL.set({"u.h": f(-2.5), "hand.during": f([0, 5])}).to_yaml(),
    "connect": lambda f: MODEL.connect("u", f(["u"]), gain=f(2.5), sigma=f(1)).to_yaml(),
    "Variant": lambda f: Variant({"u.h": f(-2.5), "cue.during": f([0, 5])}).to_yaml("m"),
    "Diagram.save": lambda f: saved(dftgraph.diagram(MODEL), f(100.5)),
    "Chart.save": lambda f: saved(CHART, f(80.5)),
    "pages": lambda f: CHART.pages(f(80)),
    "plot": lambda f: CHART.plot(width_mm=f(80))[0].figure.get_figwidth(),
    "sheet": lambda f: CHART.sheet(f(80.5)).get_figwidth(),
    "Settings": lambda f: dftgraph.study.Settings.of({"participants": f([2, 1])}).numbers(f(3)),
    "numbers": lambda f: dftgraph.study.Settings(n=f(2), seed=f(1)).numbers(f(3)),
    "Trial": lambda f: tools.Trial((), f(7.5), changes={"u.h": f(-2.5)}).steps(MODEL),
    "met": lambda f: tools.Criterion(measure="m", above=f(0.5)).met(f([1.0, 0.5]), None),
    "add": lambda f: scores_of(f(0.5), f([True, False])),
    "arc": lambda f: RING.arc(f(1), f(0.5), f(7.5)),
    "near": lambda f: RING.near(f([1, 7]), f(0.5)),
    "wrap": lambda f: RING.wrap(f([1, 9]), f(0.5)),
    "mean": lambda f: tools.mean(f([1, 2])),
    "whole_steps": lambda f: tools.whole_steps(f(7.5), f(0.5)),
    "begin": lambda f: first_numbers(f(5), f(3)),
    "locate": lambda f: tools.locate({"items": [1, 2]}, "items", f(1)),
    "unknown": lambda f: tools.unknown("node", "uu", f(["u", "cue"])),
    "spelling": lambda f: tools.spelling("CUE", f(["u", "cue"])),
}


def as_numpy(value):
    if isinstance(value, list):
        return np.array(value)
    return np.int64(value) if isinstance(value, int) else np.float32(value)


@pytest.mark.parametrize("name", CALLS)
def test_the_result_is_the_same(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_equal(CALLS[name](as_numpy), CALLS[name](lambda value: value))


def test_every_function_of_a_number_is_called_above_or_converts_its_arguments():
    """The tests of each area call those that `takes_numpy` wraps."""
    missing = []
    for name, function in public_objects().items():
        if inspect.isfunction(function) and not hasattr(function, "__wrapped__"):
            taken = [p.annotation for p in inspect.signature(function).parameters.values()]
            takes_number = any(re.match(r"(<class ')?(int|float)\b", str(each)) for each in taken)
            if takes_number and not any(name.endswith(f".{called}") for called in CALLS):
                missing.append(name)
    assert missing == ["dftgraph.nodes.base.Node.resume"]  # which only the engines call
