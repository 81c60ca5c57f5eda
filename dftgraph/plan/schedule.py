"""The scheduler: which nodes run in a step, in what order, and reading which step's values."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import networkx as nx

from dftgraph.model import Model
from dftgraph.model.wiring import same_step_order
from dftgraph.nodes import Context, Node, Noise, Stage


class Read(NamedTuple):
    node: str
    part: str  # of that node's state
    same_step: bool  # or else as the previous step left it


@dataclass(frozen=True)
class Task:
    name: str
    node: Node
    context: Context
    stage: Stage
    ports: dict[str, Read]
    summed: tuple[Read, ...]

    @property
    def reads(self) -> tuple[Read, ...]:
        return (*self.ports.values(), *self.summed)

    @property
    def derived(self) -> bool:
        """Whether its output can be worked out again from the other nodes' present state."""
        return self.node.stateless and all(read.same_step for read in self.reads)

    def stream(self, seed: int, participant: int) -> int:
        """The 128-bit key of its random stream, which no other node affects."""
        return stream_key(seed, participant, self.name)

    def own_context(self) -> Context:
        """A context that one run may update."""
        return replace(self.context, _memo={})


@dataclass(frozen=True)
class Plan:
    """The tasks of one step, in order, and the nodes whose values must be readable."""

    tasks: dict[str, Task]
    watched: frozenset[str]


def stream_key(seed: int, participant: int, name: str) -> int:
    digest = hashlib.sha256(f"{seed} {participant} {name}".encode()).digest()
    return int.from_bytes(digest[:16], "little")


def schedule(model: Model, noise: bool = True, watch: Collection[str] = ()) -> Plan:
    """Order a model's nodes, leaving out those that are always zero or that nothing reads."""
    graph = model.wiring
    tasks: dict[str, Task] = {}
    order = same_step_order(graph)
    nodes: dict[str, Node] = dict(graph.nodes(data="node"))
    if not noise:
        off = {"strength": 0.0}
        nodes |= {n: v.model_copy(update=off) for n, v in nodes.items() if isinstance(v, Noise)}

    silent = {name for name in order if nodes[name].silent}
    for name in order:
        if nodes[name].linear and all(source in silent for source in graph.predecessors(name)):
            silent.add(name)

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
        data = graph.nodes[name]
        tasks[name] = Task(name, node, data["context"], data["stage"], ports, tuple(sorted(summed)))

    needs = nx.DiGraph((name, read.node) for name in order for read in tasks[name].reads)
    needs.add_nodes_from(order)
    wanted = [name for name in order if name in watch or not tasks[name].derived]
    live = {name for layer in nx.bfs_layers(needs, wanted) for name in layer}
    return Plan({name: tasks[name] for name in order if name in live}, frozenset(watch))
