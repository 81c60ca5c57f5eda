"""Where a plane is so far below threshold that its noise can wait, or its output counts as rest.

Each level follows from the error that the plane's readers can bear: their tolerance, divided by the
gains on the way to them.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dftgraph.nodes import Field, Trace
from dftgraph.plan import operations as ops
from dftgraph.plan.schedule import Plan, Task
from dftgraph.plan.tolerance import OUTPUT_ERROR, spread, tolerance

FORGOTTEN = 1e-3  # noise that has decayed to this share of its size is not made up for
LONGEST_MEMORY = 70  # in steps. Reading a plane draws so many, so a slower one never waits.
RESTING_SHARE = 0.1  # of the error allowed, since counting as rest always errs to one side
TRACE_SHARE = 0.0025  # of a trace's threshold, below which it ignores its source
BEYOND_NOISE = 8  # standard deviations, passed once in 10^15 draws
CORRELATED = 2 * ops.Relaxed.NOISE_RADIUS + 1  # the most sites in a line that share their noise


class Sleep(NamedTuple):
    """Levels of activation. Each applies to a region whose highest site is below it."""

    resting_below: float = -math.inf  # its output counts as the resting output
    waiting_below: float = -math.inf  # its noise is added only when it rises or is read
    memory: int = 1  # the most steps of noise that are then added


def sleeps(
    plan: Plan, operations: Sequence[ops.Value], planes: Mapping[str, ops.Plane]
) -> dict[ops.Value, Sleep]:
    """The levels of each plane, by its update."""
    outputs = {plane.output for plane in planes.values()}
    # An error's mean adds up over the sites of a sum, but its scatter about that averages out.
    biases, scatters = _allowed(plan, operations, set()), _allowed(plan, operations, outputs)
    levels: dict[ops.Value, Sleep] = {}
    for name, (update, output, activation) in planes.items():
        noise = 0.0
        if update.noise and biases[activation] == math.inf:  # or else a field needs all of it
            noise = spread([(update.noise.gain, update.noise.filters)], update.rate)
        bias, scatter = min(biases[output], OUTPUT_ERROR), min(scatters[output], OUTPUT_ERROR)
        levels[update] = _levels(plan.tasks[name], noise, bias, scatter) if bias else Sleep()
    return levels


def _levels(task: Task, noise: float, bias: float, scatter: float) -> Sleep:
    """From the spread of the noise that may wait, and the error allowed to each output."""
    field = task.node
    assert isinstance(field, Field)
    level = math.log(RESTING_SHARE * bias) / field.beta  # the output is below exp(beta u)
    resting_below = level if field.h < level else -math.inf
    keep = abs(1 - task.context.dt / field.tau)
    if not noise or keep**LONGEST_MEMORY > FORGOTTEN:
        return Sleep(resting_below)

    # Noise multiplies a low output by exp(beta n), which is log-normal.
    with np.errstate(over="ignore", divide="ignore"):
        variance = np.square(field.beta * noise)
        mean, deviation = np.expm1(variance / 2), np.sqrt(np.expm1(variance) * np.exp(variance))
        level = -np.log(mean / bias + deviation / scatter) / field.beta
    memory = math.ceil(math.log(FORGOTTEN, keep)) if keep else 1
    # No noise lifts a waiting site above 0, so a read-out can look for peaks without it.
    return Sleep(resting_below, min(float(level), -BEYOND_NOISE * noise), memory)


def _allowed(
    plan: Plan, operations: Sequence[ops.Value], noisy: set[ops.Value]
) -> dict[ops.Value, float]:
    """The error allowed at each site of each value. That of a `noisy` one averages out in sums."""
    allowed: dict[ops.Value, float] = defaultdict(lambda: math.inf)
    for op in [*reversed(operations)] * 2:  # the second round reaches the previous step
        if isinstance(op.target, ops.Stored):
            budget = _budget(plan, op.target.node)
        else:
            budget = allowed[op.target or op]
        for value, gain in _gains(op, noisy) if budget < math.inf else ():
            allowed[value] = min(allowed[value], budget / gain if gain else math.inf)
    return allowed


def _budget(plan: Plan, name: str) -> float:
    """The error that a node with a state can bear in each of its inputs."""
    task = plan.tasks[name]
    if name in plan.read_outs:  # they are given exact values, and so have no say
        return math.inf
    if type(task.node) is Trace:
        return TRACE_SHARE * max(task.node.threshold, 0)
    return tolerance(plan, task)


def _gains(op: ops.Value, noisy: set[ops.Value]) -> Iterator[tuple[ops.Value, float]]:
    """For each input, the most by which an error at all its sites can grow."""
    match op:
        case ops.Mix() | ops.Relaxed():
            yield from ((term.value, abs(term.gain)) for term in op.terms)
            for patch in op.patches if isinstance(op, ops.Mix) else ():
                yield patch.survey, ops.reach(patch.gain, patch.filters)
        case ops.Summed():
            count = math.prod(dim.sites for dim in op.source.dims if dim not in op.dims)
            origin = op.source
            while isinstance(origin, ops.Summed | ops.Surveyed):
                origin = origin.source
            yield op.source, math.sqrt(count * min(count, CORRELATED)) if origin in noisy else count
        case ops.Filtered():
            yield op.source, ops.reach(1, [op.filter])
        case ops.Mapped():
            yield op.source, abs(op.matrix).sum(axis=1).max()
        case ops.Multiplied(factors=(value, ops.Constant(array=window))):
            yield value, abs(window).max()
        case ops.Surveyed() | ops.Traced():
            yield op.source, 1
        case _:
            yield from ((value, math.inf) for value in op.inputs)
