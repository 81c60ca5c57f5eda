"""The scheduler: which nodes run in a step, in what order, and reading which step's values."""

from collections.abc import Collection
from dataclasses import dataclass

import networkx as nx

from dftgraph.model import Model
from dftgraph.model.wiring import same_step_order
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
    graph = model.wiring
    tasks: dict[str, Task] = {}
    order = same_step_order(graph)
    nodes: dict[str, Node] = dict(graph.nodes(data="node"))
    if not noise:
        off = {"strength": 0.0}
        nodes |= {n: v.model_copy(update=off) for n, v in nodes.items() if isinstance(v, Noise)}

    silent = set() if "drop_silent_nodes" in without else _silent(graph, order, nodes)
    computed = graph.subgraph(name for name in order if nodes[name].stage == Stage.DERIVED)
    undefined = _reached(computed, [name for name in computed if nodes[name].may_be_nan])

    for name in order:
        node, ports, summed = nodes[name], {}, []
        for source, _, port, same_step in graph.in_edges(name, keys=True, data="same_step"):
            read = Read(
                source, nodes[source].recorded if node.reads_recorded else "output", same_step
            )
            if port != "input":
                ports[port] = read
            elif source not in silent:
                summed.append(read)
        context, stage = graph.nodes[name]["context"], graph.nodes[name]["stage"]
        tasks[name] = Task(
            name, node, context, stage, ports, tuple(sorted(summed)), name in undefined
        )

    needs = nx.DiGraph((name, read.node) for name in order for read in tasks[name].reads)
    needs.add_nodes_from(order)
    watch = order if "drop_unread_nodes" in without else watch
    live = _reached(needs, [name for name in order if name in watch or not tasks[name].derived])
    acting = _reached(needs, [name for name in order if isinstance(nodes[name], Field | Trace)])
    tasks = {name: tasks[name] for name in order if name in live}
    return Plan(tasks, frozenset(watch), frozenset(live - acting), frozenset(without))


def _silent(graph: nx.MultiDiGraph, order: list[str], nodes: dict[str, Node]) -> set[str]:
    """The nodes whose output is always zero."""
    silent = {name for name in order if nodes[name].silent}
    for name in order:
        if nodes[name].linear and all(source in silent for source in graph.predecessors(name)):
            silent.add(name)
    return silent


def _reached(graph: nx.DiGraph, sources: list[str]) -> set[str]:
    return {name for layer in nx.bfs_layers(graph, sources) for name in layer}
