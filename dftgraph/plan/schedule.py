"""The scheduler: which nodes run in a step, in what order, and reading which step's values."""

from collections.abc import Collection
from dataclasses import dataclass

from dftgraph.model import Model
from dftgraph.model.structure import Structure, reached
from dftgraph.nodes import Field, Node, Noise, Stage, Trace
from dftgraph.plan.dataflow import Dataflow
from dftgraph.plan.operations import Call
from dftgraph.plan.passes import PASSES
from dftgraph.plan.task import Read, Task
from dftgraph.plan.tracer import trace

NODE_PASSES = ("drop_silent_nodes", "drop_unread_nodes")  # the savings that `schedule` takes


@dataclass(frozen=True)
class Plan:
    """The tasks of one step, in order, and the nodes whose values must be readable."""

    tasks: dict[str, Task]
    watched: frozenset[str]
    read_outs: frozenset[str]  # the nodes on which no field or trace depends
    without: frozenset[str]  # the passes that are switched off, an engine's among them

    @property
    def with_state(self) -> dict[str, Task]:
        """The tasks whose output does not follow from the other nodes' present state."""
        return {name: task for name, task in self.tasks.items() if not task.derived}

    def dataflow(self) -> Dataflow:
        """The step as exact array operations, made anew for the caller to keep and change."""
        flow = trace(self.tasks, self.watched)
        for name, run_pass in PASSES.items():
            if name not in self.without:
                run_pass(flow)
        return flow

    def python_nodes(self) -> dict[str, str]:
        """The nodes that no engine can compile, each with the reason."""
        results = trace(self.tasks, ()).results.values()
        return {op.task.name: op.reason for op in results if isinstance(op, Call)}


def schedule(
    model: Model, noise: bool = True, watch: Collection[str] = (), without: Collection[str] = ()
) -> Plan:
    """Order a model's nodes, leaving out those that are always zero or that nothing reads."""
    structure: Structure = model.wiring.graph["structure"]
    order, attributes = structure.step_order, dict(model.wiring.nodes(data=True))
    nodes: dict[str, Node] = {name: attributes[name]["node"] for name in order}
    if not noise:
        off = {"strength": 0.0}
        nodes |= {n: v.model_copy(update=off) for n, v in nodes.items() if isinstance(v, Noise)}

    silent = set() if "drop_silent_nodes" in without else _silent(structure, nodes)
    computed = {name for name in order if nodes[name].stage == Stage.DERIVED}
    undefined = reached(
        [name for name in computed if nodes[name].may_be_nan],
        lambda name: computed.intersection(structure.graph.successors(name)),
    )

    tasks: dict[str, Task] = {}
    for name, node in nodes.items():
        ports, summed = {}, []
        for source, port, same_step in structure.inputs[name]:
            read = Read(
                source, nodes[source].recorded if node.reads_recorded else "output", same_step
            )
            if port != "input":
                ports[port] = read
            elif source not in silent:
                summed.append(read)
        context, stage = attributes[name]["context"], structure.stages[name]
        tasks[name] = Task(
            name, node, context, stage, ports, tuple(sorted(summed)), name in undefined
        )

    needs = {name: [read.node for read in task.reads] for name, task in tasks.items()}.__getitem__
    watch = order if "drop_unread_nodes" in without else watch
    live = reached([name for name in order if name in watch or not tasks[name].derived], needs)
    acting = reached([name for name in order if isinstance(nodes[name], Field | Trace)], needs)
    tasks = {name: tasks[name] for name in order if name in live}
    return Plan(tasks, frozenset(watch), frozenset(live - acting), frozenset(without))


def _silent(structure: Structure, nodes: dict[str, Node]) -> set[str]:
    """The nodes whose output is always zero."""
    silent = {name for name, node in nodes.items() if node.silent}
    for name in structure.step_order:
        if nodes[name].linear and all(edge.source in silent for edge in structure.inputs[name]):
            silent.add(name)
    return silent
