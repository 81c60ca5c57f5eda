"""Who reads whom, and from which step. Models that differ only in their values share this."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import networkx as nx

from dftgraph.errors import unknown
from dftgraph.nodes import Node, Stage


class WiringError(Exception):
    """A node's key does not suit the graph. The model adds where it was written."""

    def __init__(self, node: str, key: str, message: str) -> None:
        self.node, self.key, self.message = node, key, message


class Links(NamedTuple):
    """All that the structure depends on in one node."""

    name: str
    owner: str  # the node of the model of which it is a part or a probe, or else itself
    type: type[Node]
    ports: tuple[tuple[str, str], ...]
    to: tuple[str, ...]
    same_step: tuple[str, ...]
    previous_step: tuple[str, ...]
    stage: Stage
    lags: bool
    sums_inputs: bool

    @classmethod
    def of(cls, name: str, owner: str, node: Node) -> "Links":
        edges = tuple(node.ports.items()), node.to, node.same_step, node.previous_step
        return cls(name, owner, type(node), *edges, node.stage, node.lags, node.sums_inputs)


class Probe(NamedTuple):
    links: Links
    asked_for_by: str
    role: str


class Edge(NamedTuple):
    source: str
    port: str  # `input` for a summed one
    same_step: bool


class Structure(NamedTuple):
    graph: nx.MultiDiGraph  # an edge is keyed by its port, and has the attribute `same_step`
    inputs: Mapping[str, tuple[Edge, ...]]  # by the node that reads
    stages: Mapping[str, Stage]
    step_order: tuple[str, ...]  # by stage and name, except where a node must wait
    port_order: tuple[str, ...]  # each node after those that its ports read


@lru_cache(32)
def structure_of(nodes: tuple[Links, ...], probes: tuple[Probe, ...]) -> Structure:
    links = {each.name: each for each in (*nodes, *(probe.links for probe in probes))}
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(links)
    _add_edges(graph, nodes)
    _add_probes(graph, probes)
    stages = _stages(graph, links)
    _add_timing(graph, links, stages)

    waits = nx.DiGraph()
    waits.add_edges_from((a, b) for a, b, same_step in graph.edges(data="same_step") if same_step)
    waits.add_nodes_from(graph)
    _refuse_loop(waits, links, "Put a field or a `delay` in it.")
    needs = port_graph(graph)
    _refuse_loop(needs, links, "Put a field or a `sum` in it, which states its dimensions.")
    inputs = {
        name: tuple(
            Edge(source, port, same_step)
            for source, _, port, same_step in graph.in_edges(name, keys=True, data="same_step")
        )
        for name in graph
    }
    step_order = nx.lexicographical_topological_sort(waits, lambda name: (stages[name], name))
    return Structure(graph, inputs, stages, tuple(step_order), tuple(nx.topological_sort(needs)))


def port_graph(graph: nx.MultiDiGraph) -> nx.DiGraph:
    """Only the edges that a node cannot do without: not the terms of a sum."""
    needs = nx.DiGraph()
    needs.add_edges_from((a, b) for a, b, port in graph.edges(keys=True) if port != "input")
    needs.add_nodes_from(graph)
    return needs


def reached(names: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """These nodes, their neighbours, the neighbours of those, and so on."""
    found = set(names)
    pending = list(found)
    while pending:
        for name in neighbours(pending.pop()):
            if name not in found:
                found.add(name)
                pending.append(name)
    return found


def _add_edges(graph: nx.MultiDiGraph, nodes: tuple[Links, ...]) -> None:
    stated = {node.name: node for node in nodes if node.name == node.owner}
    for node in nodes:
        name = node.name
        for port, source in node.ports:
            if source not in stated:
                key = node.type.port_keys().get(port, "from")
                raise WiringError(name, key, unknown("node", source, stated))
            graph.add_edge(source, name, port)
        for target in node.to:
            if target not in stated:
                raise WiringError(name, "to", unknown("node", target, stated))
            if not stated[target].sums_inputs:
                kind = stated[target].type.type_name
                message = f"{target!r} is a {kind} and sums no input. Send to a field or a sum."
                raise WiringError(name, "to", message)
            if graph.has_edge(name, target, "input"):
                raise WiringError(name, "to", f"{target!r} is given twice")
            graph.add_edge(name, target, "input")


def _add_probes(graph: nx.MultiDiGraph, probes: tuple[Probe, ...]) -> None:
    for probe in probes:
        for port, source in probe.links.ports:
            graph.add_edge(source, probe.links.name, port)
    for probe in probes:
        if not graph.out_degree(probe.links.name):
            graph.add_edge(probe.links.name, probe.asked_for_by, probe.role)


def _stages(graph: nx.MultiDiGraph, links: Mapping[str, Links]) -> dict[str, Stage]:
    """What follows from stimuli and noise alone need not wait for the fields."""
    stateful = [name for name in links if links[name].stage in (Stage.FIELD, Stage.LEARNING)]
    downstream = reached(stateful, graph.successors)
    return {name: links[name].stage if name in downstream else Stage.INPUT for name in links}


def _add_timing(
    graph: nx.MultiDiGraph, links: Mapping[str, Links], stages: Mapping[str, Stage]
) -> None:
    for name, node in links.items():
        for key in ("same_step", "previous_step"):
            for source in getattr(node, key):
                if not graph.has_edge(source, name):
                    raise WiringError(name, key, unknown("input", source, graph.predecessors(name)))
        if both := set(node.same_step) & set(node.previous_step):
            raise WiringError(name, "same_step", f"{min(both)!r} is also in previous_step")
        for source, _, edge in graph.in_edges(name, data=True):
            chained = stages[source] == stages[name] in (Stage.INPUT, Stage.DERIVED)
            usual = (stages[source] < stages[name] or chained) and not node.lags
            edge["same_step"] = source in node.same_step or (
                usual and source not in node.previous_step
            )


def _refuse_loop(edges: nx.DiGraph, links: Mapping[str, Links], remedy: str) -> None:
    if not nx.is_directed_acyclic_graph(edges):
        loop = [source for source, _ in nx.find_cycle(edges)]
        spelt = " -> ".join(map(repr, [*loop, loop[0]]))
        message = f"these nodes form a loop with no delay: {spelt}. {remedy}"
        raise WiringError(links[loop[0]].owner, "", message)
