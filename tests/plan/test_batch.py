"""A batch's one dataflow, evaluated with each participant's values, does what `numpy` does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from dftgraph import Model, load, loads, nodes
from dftgraph.engines import ENGINES, Moment
from dftgraph.model.lesions import Lesion, lesioned
from dftgraph.nodes.dimensions import align, names_of, shape_of
from dftgraph.plan import operations as ops
from dftgraph.plan import schedule, stream_key
from dftgraph.plan.batch import Each, batches
from dftgraph.plan.operations import ordered

STEPS = 6
MODEL = loads("""
dimensions: {x: {sites: 12, ring: true}, y: {sites: 7}}
nodes:
  dot: {type: stimulus, to: u, amplitude: 14, sigma: 2, position: 4}
  u: {type: field, over: x, tau: 2, lateral: [{gain: 3, sigma: 1}, {gain: -1, sigma: 2}], noise: 1}
  both: {type: field, over: [x, y], tau: 2, h: -1, lateral: {gain: 1, sigma: 1}, noise: 0.5}
  go: {type: field, tau: 3, h: -1, lateral: {gain: 2}}
  memory: {type: trace, from: u, tau_build: 4}
  mixed: {type: sum, over: x}
  squashed: {type: nonlinearity, from: mixed, to: u}
  gated: {type: product, from: squashed, by: go, to: u}
  moved: {type: shift, from: u, offset: 2, to: both}
  where: {type: peak, from: u}
  when: {type: threshold_time, from: go}
  potential: {type: lfp, from: u, rest: 0}
connections:
  - {from: u, to: both, gain: 3, sigma: 1}
  - {from: u, to: mixed, gain: 1}
  - {from: memory, to: mixed, gain: 0}
  - {from: both, to: u, gain: 0.1, window: {position: 3, sigma: 2}}
  - {from: u, to: go, gain: 1}
""")
GAINS, WIDTHS = [0, 1, -0.5, 2], [0, 0.5, 1, 4]
CHOICES = {
    "u.h": [-5, 0, -2],
    "u.tau": [1, 2, 5],
    "u.beta": [1, 4],
    "u.global": [0, -0.2],
    "u.noise": [0, 1, {"strength": 2, "sigma": 1}, {"strength": 2, "sigma": 2}],
    "both.noise": [0, 1, {"strength": 2, "sigma": {"y": 1}}],
    "memory.threshold": [0.2, 0.5],
    "moved.offset": [0, 1, 3],
    "where.threshold": [0, 1],
    "both->u.window.position": [2, 5],
    "dot.amplitude": [0, 14],
    "dt": [1, 0.5],
    **dict.fromkeys(["u.lateral.0.gain", "both.lateral.gain", "go.lateral.gain"], GAINS),
    **{f"{name}.gain": GAINS for name in MODEL.select("*->*")},
    **dict.fromkeys(["u.lateral.1.sigma", "both.lateral.sigma", "u->both.sigma"], WIDTHS),
    "u->mixed.sigma": WIDTHS,
}


class Evaluation:
    """One participant's run of a shared dataflow, with arrays overwritten in place."""

    def __init__(self, order, plan, member):
        self.order, self.tasks, self.member, self.arrays = order, plan.tasks, member, {}
        for op in order:
            if isinstance(op, ops.Update | ops.BuildOrDecay):
                task = self.tasks[op.node]
                rest = align(task.start()[op.state.part], task.context.dims, op.dims)
                self.arrays[op] = self.arrays[op.state] = np.array(rest)
            else:
                self.arrays.setdefault(op, np.zeros(shape_of(op.dims)))
        for op in order:  # what update 1 reads late follows from the states at rest
            if not isinstance(op, (ops.Stored, ops.Shown, ops.Noise, *ops.WRITES_STATE)):
                self.arrays[op][...] = self.result(op, 0)

    def own(self, value):
        return value.values[self.member] if isinstance(value, Each) else value

    def step(self, clock):
        for op in self.order:
            self.arrays[op][...] = self.result(op, clock)

    def filtered(self, array, dims, filters):
        for dim, taps, ring in filters:
            axis, mode = names_of(dims).index(dim), "wrap" if ring else "constant"
            array = ndimage.convolve1d(array, self.own(taps), axis, mode=mode)
        return array

    def result(self, op, clock):
        own, old = self.own, self.arrays[op]
        inputs = [
            own(gain) * align(self.filtered(self.arrays[s], s.dims, filters), s.dims, op.dims)
            for gain, s, filters, _, skips_update_1 in op.terms
            if own(gain) is not None and not (skips_update_1 and clock == 1)
        ]
        match op:
            case ops.Update() if own(op.leak) != 1:
                return old + sum(inputs) - own(op.leak) * old
            case ops.Sum() | ops.Reduce():
                return sum(inputs)
            case ops.Stored():
                return old
            case ops.Constant():
                return own(op.values)
            case ops.Time():
                return clock * own(op.per_step)
            case ops.Shown():
                task = self.tasks[op.node]
                return align(shown(task), task.context.dims, op.dims)
            case ops.Noise():
                key = stream_key(0, 0, op.stream)
                random = np.random.Generator(np.random.Philox(key=key, counter=[0, 0, 0, clock]))
                dims = self.tasks[op.stream].context.dims if op.stream in self.tasks else op.dims
                white = align(random.standard_normal(shape_of(dims)), dims, op.dims)
                return self.filtered(white, op.dims, op.filters)
            case ops.Fire():
                return nodes.fire(inputs[0], op.function, own(op.beta))
            case ops.Pointwise():
                return getattr(np, op.function)(*inputs)
            case ops.BuildOrDecay():
                rates = map(own, (op.threshold, op.build, op.decay))
                return nodes.build_or_decay(old, inputs[0], *rates, op.always)
            case ops.Transform():
                source = align(self.arrays[op.source], op.source.dims, op.columns)
                return align(nodes.transform(source, own(op.matrix), op.rows), op.rows, op.dims)
            case ops.AtPeak():
                source = align(self.arrays[op.source], op.source.dims, op.order)
                return nodes.at_peak(source, own(op.values), own(op.threshold))
        raise NotImplementedError(type(op))


def shown(task):
    """Any pattern will do, as long as it is the participant's own."""
    return task.node.amplitude * np.random.default_rng(1).random(task.context.shape)


def assert_one_batch_like_numpy(models, watch=()):
    plans = [schedule(model, watch=watch) for model in models]
    [(members, flow)] = batches(plans).items()
    assert members == tuple(range(len(plans)))
    order = flow.in_order()
    for member, plan in enumerate(plans):
        engine, evaluation = ENGINES["numpy"](plan, 0, 0), Evaluation(order, plan, member)
        engine.restore({name: task.start() for name, task in plan.tasks.items()}, Moment(0, 0))
        for name, task in plan.tasks.items():
            if isinstance(task.node, nodes.Stimulus):
                engine.show(name, shown(task))
        for clock in range(1, STEPS + 1):
            engine.step(Moment(clock, clock))
            evaluation.step(clock)
        for (name, part), op in flow.results.items():
            dims = plan.tasks[name].context.dims
            expected = align(engine.state(name)[part], dims, ordered(dims))
            np.testing.assert_allclose(evaluation.arrays[op], expected, atol=1e-10, err_msg=name)
    return flow


own_values = st.fixed_dictionaries({path: st.sampled_from(v) for path, v in CHOICES.items()})


@settings(max_examples=25)
@given(st.lists(own_values, min_size=2, max_size=4))
def test_participants_with_any_values_share_one_dataflow(values):
    assert_one_batch_like_numpy([MODEL.set(own) for own in values], {"where", "potential"})


@pytest.mark.parametrize("name", ["u", "u->both", "memory"])
def test_lesions_of_any_strength_share_one_dataflow(name):
    models = [lesioned(MODEL, [Lesion((name,), strength)]) for strength in (0, 0.4, 1, 2)]
    assert_one_batch_like_numpy(models)


@pytest.mark.parametrize("name", ["selection", "change-detection", "wolves"])
def test_other_values_add_no_operations_to_a_bundled_model(name):
    model = load(name)
    flow = assert_one_batch_like_numpy([model, model.set({"*.beta": 3, "*.h": -3.5})])
    assert len(flow.operations()) == len(batches([schedule(model)])[0,].operations())


def test_other_arrays_need_another_batch():
    models = [MODEL, MODEL.set({"x.sites": 13}), MODEL.without("go"), MODEL.set({"u.h": -1})]
    assert list(batches(list(map(schedule, models)))) == [(0, 3), (1,), (2,)]


def test_opposite_orders_need_two_batches():
    def plan(first, second):
        sums = {first: {"type": "sum", "to": second}, second: {"type": "sum", "to": "u"}}
        return schedule(Model({}, sums | {"u": {"type": "field", "to": first}}))

    assert len(batches([plan("a", "b"), plan("b", "a")])) == 2
