"""The order of a step's operations."""

import networkx as nx

from dftgraph.plan.operations import Carried, Postponed, Value


def in_order(operations: list[Value]) -> list[Value]:
    """Drop what nothing needs, and use each array soon after it is made, while it is in cache."""
    writers = {op.target: op for op in operations if op.target}
    needed = set(writers.values())
    for op in reversed(operations):
        if op in needed:
            needed.update(op.inputs)
    place = {op: index for index, op in enumerate(operations) if op in needed}

    graph = nx.DiGraph()
    graph.add_nodes_from(place)
    for op in place:
        made = [value for value in op.inputs if value in place]
        if isinstance(op, Postponed):  # it reads the last step's arrays, before they are replaced
            graph.add_edges_from((op, value) for value in made)
        else:
            graph.add_edges_from((value, op) for value in made)
        for writer in (writers[value] for value in op.inputs if isinstance(value, Carried)):
            if isinstance(writer, Postponed):
                graph.add_edge(writer, op)
            else:  # what is carried over must be read before it is written again
                graph.add_edge(op, writer)

    waiting = dict(graph.in_degree)
    ready, order = [op for op in reversed(place) if not waiting[op]], []
    while ready:
        order.append(ready.pop())
        for op in sorted(graph[order[-1]], key=place.__getitem__, reverse=True):
            waiting[op] -= 1
            if not waiting[op]:
                ready.append(op)
    return order
