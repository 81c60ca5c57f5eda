"""Rules for the elements that have a state: fields, variables, traces and learned weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from dftgraph.cosivina.arrays import MAX_MATRIX_SIDE, Builder, MatlabArray, new_axes
from dftgraph.cosivina.rules import Inputs, Outputs, Rule, fixed
from dftgraph.cosivina.settings import Element, Shape

SELF_SIZED = {"NeuralField", "SingleNodeDynamics", "DynamicVariable"}
FOREVER = 1e30  # stands for an infinite time constant
REWARD_THRESHOLD = 0.9
# What the constructor of a HebbianConnection takes and cosivina does not save, with the defaults.
UNSAVED = {
    "tau": "1", "tauDecay": "1", "instar": "0", "biDirectional": '"FALSE"',
    "rewardDuration": "-1", "weightsParameters": "[]",
}  # fmt: skip


def _tau(e: Element, key: str, default: float) -> float:
    if (tau := e.number(key, default)) <= 0:
        e.refuse(f"{key} should be greater than 0")
    return min(tau, FOREVER)


def _field(b: Builder, e: Element, shape: Shape) -> tuple[MatlabArray, Outputs]:
    h = e.number("h", -5)
    field = b.new("field", shape, tau=_tau(e, "tau", 10), h=h, beta=e.number("beta", 4))
    return field, {
        "output": field,
        "activation": lambda late: b.apply("activation", field.read(late)),
        "h": fixed(b, h),
    }


def neural_field(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    field, outputs = _field(b, e, e.size())
    inputs.sum_into(b, field)
    return outputs


def single_node(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    """It moves by the rate of change that the previous update worked out."""
    e.asked |= {"range", "resolution"}  # of its phase plot
    node, outputs = _field(b, e, (1, 1))
    tau, excitation = _tau(e, "tau", 10), e.number("selfExcitation", 0)
    summed = b.new("sum", (1, 1))
    inputs.sum_into(b, summed)
    b.feed(node, summed.read(late=True))
    b.feed(node, b.scale(node.read(late=True), excitation))
    b.feed(node, b.new("noise", (1, 1), strength=abs(e.number("noiseLevel", 0)) * tau))

    def rate_of_change(late: bool) -> MatlabArray:
        leak = b.scale(b.apply("activation", node.read(late)), -1)
        terms = b.constant(e.number("h", -5)), b.scale(node.read(late), excitation)
        return b.scale(b.add(leak, *terms, summed.read(late)), 1 / tau)

    return outputs | {"input": summed, "rateOfChange": rate_of_change}


def dynamic_variable(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    initial = e.array("initialState", 0)
    shape = e.size() if initial.size == 1 else initial.shape
    start = np.squeeze(initial) if initial.any() else 0
    state = b.new("integrator", shape, tau=_tau(e, "tau", 10), initial=start)
    inputs.sum_into(b, state)
    return {"state": state, "initialState": fixed(b, initial)}


def memory_trace(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    source, threshold = inputs(), e.number("threshold", 0.5)
    shape, _ = b.joint([source, MatlabArray(source.node, e.size(), (None,) * len(e.size()))])
    trace = b.apply(
        "trace",
        b.full(replace(source.padded(len(shape)), shape=shape)),
        tau_build=_tau(e, "tauBuild", 100) * e.clock.dt,  # cosivina counts these in updates
        tau_decay=_tau(e, "tauDecay", 100) * e.clock.dt,
        threshold=threshold,
    )
    return {"output": trace, "activeRegions": b.apply("above", source, threshold=threshold)}


def _learn(
    b: Builder, pre: MatlabArray, post: MatlabArray, **settings: Any
) -> tuple[MatlabArray, MatlabArray, MatlabArray]:
    """Hebbian weights over the axes of both sides, and those sides as they lie on the weights."""
    pre, post = b.full(pre), b.full(post)
    shape, split = pre.shape + post.shape, len(pre.shape)
    axes = new_axes(shape)
    pre, post = b.onto(pre, axes[:split]), b.onto(post, axes[split:])
    return b.node("hebbian", shape, axes, source=pre, post=post, **settings), pre, post


def _through(
    b: Builder, weights: MatlabArray, source: MatlabArray, result: MatlabArray
) -> MatlabArray:
    """An element applies its weights before it updates them."""
    return b.node("product", result.shape, result.axes, source=source, by=weights.read(late=True))


def adaptive_weights(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    rows, columns = e.size()[:2]
    post = b.expect(inputs(1), (1, columns))
    # cosivina learns from the component of the first input that the second input names.
    pre = b.expect(inputs(0, e.inputs[1][1]), (1, rows))
    gate = {"gate": b.expect(inputs(2), (1, 1))} if len(inputs) == 3 else {}
    weights, pre, post = _learn(
        b, pre, post, rate=e.number("learningRate", 0.1) / e.clock.dt, **gate
    )
    source = b.onto(b.full(b.expect(inputs(0), (1, rows))), pre.axes)
    return {
        "output": _through(b, weights, source, post),
        "weights": b.reshape(weights, (rows, columns)),
        "own": weights,
    }


def hebbian_connection(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    if (e.array("rewardDuration", -1) != -1).any() or e.array("weightsParameters", None).size:
        e.refuse("a rewardDuration or manual weights cannot be imported")
    if assumed := [
        f'"{key}": {value}' for key, value in UNSAVED.items() if key not in e.parameters
    ]:
        e.notice(
            "assumed values",
            f"cosivina does not save all settings of this class, so the import assumes "
            f'{", ".join(assumed)}. Add the values that your script uses to its "param".',
        )
    rate, build, decay = e.number("learningRate", 0.1), _tau(e, "tau", 1), _tau(e, "tauDecay", 1)
    # cosivina's flag names the two rules the other way round.
    settings: dict[str, Any] = {"rule": "outstar" if e.flag("instar", False) else "instar"}
    settings |= {"rate": rate / build} | ({} if build == decay else {"silent_rate": rate / decay})
    if len(inputs) > 2:
        settings["gate"] = b.apply("above", b.expect(inputs(2), (1, 1)), threshold=REWARD_THRESHOLD)
    weights, pre, post = _learn(b, inputs(0), inputs(1), **settings)
    both_ways = e.raw("biDirectional", "FALSE") == "TRUE"
    return {
        "output": _through(b, weights, pre, post),
        "reverse_output": (
            _through(b, weights, post, pre) if both_ways else fixed(b, np.zeros(pre.shape))
        ),
        "weights": weights,
        "own": weights,
    }


def attractor_dynamics(b: Builder, e: Element, inputs: Inputs) -> Outputs:
    sites, gain = e.size()[1], e.number("amplitude", 0)
    source, zero = b.full(b.expect(inputs(0), (1, sites))), e.number("zeroPosition", sites / 2)
    heading = b.expect(inputs(1), (1, 1))

    def at_every_heading(late: bool) -> MatlabArray:
        if sites > MAX_MATRIX_SIDE:
            e.refuse(f"phiDotAll has more than the limit of {MAX_MATRIX_SIDE:,} sites")
        angles = np.arange(sites) * 2 * np.pi / sites
        weights = -gain * np.sin(angles - angles[:, np.newaxis])
        return b.weigh(source, weights, (1, sites)).read(late)

    rate = b.new("attractor", (1, 1), source=source, heading=heading, gain=gain, zero=zero)
    return {"phiDot": rate, "phiDotAll": at_every_heading}


RULES: dict[str, Rule] = {
    "NeuralField": neural_field,
    "SingleNodeDynamics": single_node,
    "DynamicVariable": dynamic_variable,
    "MemoryTrace": memory_trace,
    "AdaptiveWeightMatrix": adaptive_weights,
    "HebbianConnection": hebbian_connection,
    "AttractorDynamics": attractor_dynamics,
}
