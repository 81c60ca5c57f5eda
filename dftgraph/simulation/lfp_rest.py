"""The level of a local field potential at rest, which is measured in a run of its own."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import networkx as nx
import numpy as np

from dftgraph.engines import Engine, Moment
from dftgraph.errors import DivergenceError, ModelError
from dftgraph.model import Model
from dftgraph.nodes import LocalFieldPotential, Stage, Stimulus
from dftgraph.plan import Plan

TIME_CONSTANTS_TO_SETTLE = 20
FEWEST_STEPS, MOST_STEPS = 500, 100_000


def potentials(wiring: nx.MultiDiGraph) -> dict[str, str]:
    """The potentials that state no `rest`, each with the key under which its level is kept."""
    return {
        name: f"{name} of {node.source}"
        for name, node in wiring.nodes(data="node")
        if isinstance(node, LocalFieldPotential) and node.rest is None
    }


def with_rest(plan: Plan, levels: Mapping[str, float]) -> Plan:
    """The plan in which these potentials subtract these levels."""
    tasks = dict(plan.tasks)
    for name, level in levels.items():
        tasks[name] = replace(tasks[name], node=tasks[name].node.model_copy(update={"rest": level}))
    return replace(plan, tasks=tasks)


def measure_rest(
    model: Model, plan: Plan, names: Collection[str], make_engine: Callable[[Plan], Engine]
) -> dict[str, float]:
    """Let the model settle with nothing shown, and average each potential for as long again.

    A stimulus that never changes is part of the model, as a resting level is, and so stays on.
    """
    steps = {name: _steps_to_settle(model, name) for name in names}
    engine, now = make_engine(replace(plan, watched=frozenset(names))), Moment(0, 0)
    engine.restore({n: task.start() for n, task in plan.with_state.items()}, now)
    for name, task in plan.tasks.items():
        if isinstance(node := task.node, Stimulus):
            lasting = node.spans(model.dt) == [(0, math.inf)] and not node.velocity
            engine.show(name, node.render(task.context) if lasting else task.start()["output"])
    length = 2 * max(steps.values())
    courses = engine.advance(now, length, list(names), range(1, length + 1))
    if diverged := engine.diverged():
        problem = f"{diverged[0]!r} diverged in the run that measures the signals at rest"
        raise DivergenceError(
            f"{problem}. Lower dt, or weaken its input.", model.where(diverged[0])
        )
    return {n: float(np.mean(courses[n][steps[n] : 2 * steps[n]], dtype=float)) for n in names}


def _steps_to_settle(model: Model, name: str) -> int:
    upstream = [model.wiring.nodes[each]["node"] for each in nx.ancestors(model.wiring, name)]
    taus = [tau for n in upstream if n.stage == Stage.FIELD for tau in n.time_constants.values()]
    steps = TIME_CONSTANTS_TO_SETTLE * max(taus, default=0) / model.dt
    if steps > MOST_STEPS:
        owner = model.wiring.nodes[name]["owner"]
        raise ModelError(
            f"node {owner!r}: with a tau of {max(taus):g}, the model would take more than "
            f"{MOST_STEPS:,} steps to come to rest. State the level as `rest`.",
            model.where(owner),
        )
    return max(math.ceil(steps), FEWEST_STEPS)
