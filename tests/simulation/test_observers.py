"""An observer sees every step, and changes nothing of a run."""

import copy

import numpy as np
from numpy.testing import assert_array_equal

from dftgraph import Simulation, loads

MODEL = loads(
    "nodes: {hand: {type: stimulus, to: u}, u: {type: field, noise: 1}, v: {type: field}}"
)


class Keeper:
    nodes = ("u", "absent")

    def __init__(self):
        self.seen = []

    def see(self, samples, steps):
        assert list(samples) == ["u"] and len(samples["u"]) == steps
        self.seen += list(samples["u"])


def test_an_observer_sees_every_step_whatever_is_recorded(engine):
    def run(every, *observers):
        simulation = Simulation(MODEL, engine=engine)
        simulation.observers += observers
        fed = simulation.advance(10, ["u"], every, inputs={"hand": np.arange(10)})
        return simulation, np.concatenate([fed["u"], simulation.advance(455, ["u"], every)["u"]])

    observed, sparse = run(7, keeper := Keeper())
    assert_array_equal(sparse, run(7)[1])
    assert_array_equal(keeper.seen, run(1)[1])
    assert copy.deepcopy(observed).observers == []
