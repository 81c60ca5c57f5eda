"""What `set` and `remove` do to a model's document."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import networkx as nx

from dftgraph.documents import Block
from dftgraph.errors import Location, ModelError, unknown
from dftgraph.model.specs import matching, node_type
from dftgraph.model.wiring import port_graph
from dftgraph.nodes import Stimulus
from dftgraph.nodes.dimensions import Axis, names_of

if TYPE_CHECKING:
    from dftgraph.model.model import Model

SETTINGS = ("dt", "ms_per_unit")


def assign(document: Block, path: str, value: Any, at: Location | None) -> None:
    """Put `value` wherever `path` leads. Errors in the value are reported at `at`."""
    at = at or Location(f"set {path}")
    parameters, nodes = document.get("parameters", {}), document.get("nodes", {})
    dimension, _, attribute = path.rpartition(".")
    if path in parameters:
        return _put(parameters, [path], value, at)
    if path in SETTINGS:
        return _put(document, [path], value, at)
    if dimension in document.get("dimensions", {}) and attribute in Axis.model_fields:
        return _put(document["dimensions"][dimension], [attribute], value, at)

    # Node names hold dots too, so the longest beginning that names a node is the node.
    steps = path.split(".")
    for cut in range(len(steps) - 1, 0, -1):
        if names := matching(".".join(steps[:cut]), nodes):
            # A glob such as `*.tau` passes over the nodes that have no such key.
            having = [name for name in names if steps[cut] in _keys(name, nodes[name])]
            for name in having or names[:1]:
                _put(nodes[name], steps[cut:], value, at)
            return None
    if dimension and not matching(path, nodes):
        raise ModelError(unknown("node", dimension, [*nodes, *document.get("dimensions", {})]), at)
    hint = " To change a node, add the key, as in NODE.gain." if matching(path, nodes) else ""
    raise ModelError(unknown("parameter", path, [*parameters, *SETTINGS]) + hint, at)


def _keys(name: str, spec: Any) -> set[str]:
    return {info.alias or key for key, info in node_type(name, spec).model_fields.items()}


def _put(container: Any, steps: list[str], value: Any, at: Location) -> None:
    step, *rest = steps
    key: Any = step
    if isinstance(container, list):
        if not step.isdecimal() or int(step) >= len(container):
            raise ModelError(
                f"expected a list index from 0 to {len(container) - 1}, not {step!r}", at
            )
        key = int(step)
    elif not isinstance(container, Block):
        raise ModelError(f"{container!r} has no part {step!r}. Set the whole value instead.", at)
    elif step == "0":  # a list of one may be written without its brackets
        if rest:
            return _put(container, rest, value, at)
        raise ModelError("this is not a list. Leave out the index.", at)
    else:
        container.places[key] = at
        container.setdefault(key, Block())
    if rest:
        return _put(container[key], rest, value, at)
    container[key] = value
    return None


def dependants(graph: nx.MultiDiGraph, named: Collection[str]) -> list[str]:
    """Nodes that read a removed one, and stateless nodes that fed only removed ones."""
    gone = {name for layer in nx.bfs_layers(port_graph(graph), list(named)) for name in layer}
    suspects = [source for name in gone for source in graph.predecessors(name)]
    while suspects:
        name = suspects.pop()
        node = graph.nodes[name]["node"]
        courier = node.stateless and node.to and node.kind != "readout"
        if name not in gone and courier and all(reader in gone for reader in graph[name]):
            gone.add(name)
            suspects += graph.predecessors(name)
    return [name for name in graph if name in gone and name not in named]


def without(model: "Model", gone: Collection[str]) -> Block:
    document = model.document()
    for name, node in model.nodes.items():
        spec, dims = document["nodes"][name], model.dims(name)
        if name in gone:
            del document["nodes"][name]
            if isinstance(node, Stimulus) and node.event:
                removed = document.setdefault("removed_stimuli", Block())
                placing = {*removed.get(node.event, ()), *names_of(node.placed_along(dims))}
                removed[node.event] = sorted(placing)
            continue
        for key in ("to", "same_step", "previous_step"):
            if any(other in gone for other in getattr(node, key)):
                spec[key] = [other for other in getattr(node, key) if other not in gone]
                if key == "to" and getattr(node, "over", ()) is None:
                    spec["over"] = list(names_of(dims))  # it took them from a target
    return document
