"""How far each input to a field may be off, so that sites near rest can be skipped."""

import math
from collections.abc import Iterable

from dftgraph.nodes import Field, Noise
from dftgraph.nodes.kernels import Filter
from dftgraph.plan.schedule import Plan, Task

OUTPUT_ERROR = 2.5e-4  # the most by which one input's error can move a logistic output
SHARE_OF_NOISE = 0.02  # or this share of the spread that the field's noise gives its activation


def tolerance(plan: Plan, task: Task) -> float:
    """The largest error of each input to this node. Only fields allow any."""
    field = task.node
    if type(field) is not Field:
        return 0.0
    slope = field.beta / 4 if field.output == "logistic" else 1.0
    sources = [plan.tasks[read.node] for read in task.summed]
    noises = [
        part
        for source in sources
        if isinstance(source.node, Noise)
        for part in source.node.smoothing(source.context)
    ]
    noisy = SHARE_OF_NOISE * spread(noises, task.context.dt / field.tau)
    return max(OUTPUT_ERROR / max(slope, 0.25), noisy)


def spread(noises: Iterable[tuple[float, Iterable[Filter]]], rate: float) -> float:
    """The standard deviation that smoothed noises give a field's activation, away from borders."""
    variance = sum(
        gain**2 * math.prod(sum(tap**2 for tap in each.taps) for each in filters)
        for gain, filters in noises
    )
    return math.sqrt(variance * rate / (2 - rate))
