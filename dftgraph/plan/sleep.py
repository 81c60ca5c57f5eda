"""Where a plane is so far below threshold that its noise can wait and its output is at rest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dftgraph.nodes import Field, Trace
from dftgraph.plan import operations as ops
from dftgraph.plan.schedule import Plan, Task
from dftgraph.plan.tolerance import OUTPUT_ERROR, spread, tolerance

FORGOTTEN = 1e-3  # noise that has decayed to this share of its size need not be made up for
LONGEST_MEMORY = 70  # in steps. Reading a field draws so many, so a slower one never waits.
SHARE_OF_THRESHOLD = 0.0025  # a trace ignores what is below its threshold


class Sleep(NamedTuple):
    """Levels of activation, which hold for a region whose highest site is below them."""

    resting_below: float = -math.inf  # its output counts as the resting output
    waiting_below: float = -math.inf  # its noise is added when it wakes or is read
    memory: int = 1  # for how many steps back


def sleep(task: Task, spread: float, error: float, activation_is_read: bool) -> Sleep:
    """The levels at which each site's output is off by at most `error`."""
    field, error = task.node, min(error, OUTPUT_ERROR)
    assert isinstance(field, Field)
    if not error:
        return Sleep()
    # Everywhere g(u) < exp(beta u), and |g(u + n) - g(u)| < g(u) |exp(beta n) - 1|.
    level = math.log(error) / field.beta
    resting_below = level if field.h < level else -math.inf
    keep, variance = abs(1 - task.context.dt / field.tau), (field.beta * spread) ** 2
    if activation_is_read or not variance or keep**LONGEST_MEMORY > FORGOTTEN:
        return Sleep(resting_below)
    # The logarithm of the root mean square of exp(beta n) - 1, in a form that cannot overflow.
    log_rms = variance + math.log(math.expm1(-2 * variance) - 2 * math.expm1(-1.5 * variance)) / 2
    memory = math.ceil(math.log(FORGOTTEN, keep)) if keep else 1
    # Its noise must not be able to lift a waiting site above 0, where read-outs look for peaks.
    return Sleep(resting_below, min(level - log_rms / field.beta, -8 * spread), memory)


def sleeps(
    plan: Plan, operations: Sequence[ops.Value], planes: Mapping[str, ops.Plane]
) -> dict[ops.Value, Sleep]:
    """For the update of each plane, the levels that all its readers can bear."""
    allowed: dict[ops.Value, float] = defaultdict(lambda: math.inf)
    for op in [*reversed(operations)] * 2:  # the second round reaches the previous step
        if isinstance(op.target, ops.Stored):
            budget = _budget(plan, op.target.node)
        else:
            budget = allowed[op.target or op]
        for value, gain in _gains(op) if budget < math.inf else ():
            allowed[value] = min(allowed[value], budget / gain if gain else math.inf)
    return {
        plane.update: sleep(
            plan.tasks[name],
            spread(plan, plan.tasks[name]),
            allowed[plane.output],
            allowed[plane.activation] < math.inf,
        )
        for name, plane in planes.items()
    }


def _budget(plan: Plan, name: str) -> float:
    """The error that a node with a state can bear in each of its inputs."""
    task = plan.tasks[name]
    if name in plan.read_outs:  # they read exact values, so that they change nothing
        return math.inf
    if type(task.node) is Trace:
        return SHARE_OF_THRESHOLD * max(task.node.threshold, 0)
    return tolerance(plan, task)


def _gains(op: ops.Value) -> Iterator[tuple[ops.Value, float]]:
    """For each input, the most by which an error at all its sites can grow."""
    match op:
        case ops.Mix() | ops.Relaxed():
            yield from ((term.value, abs(term.gain)) for term in op.terms)
            for patch in op.patches if isinstance(op, ops.Mix) else ():
                yield patch.survey, ops.reach(patch.gain, patch.filters)
        case ops.Summed():
            yield op.source, math.prod(dim.sites for dim in op.source.dims if dim not in op.dims)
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
