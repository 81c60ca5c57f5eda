"""What `set` and `remove` do to a model's document."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import networkx as nx

from dftgraph.errors import Location, ModelError, unknown
from dftgraph.files.yaml import Block
from dftgraph.model.changes import Change
from dftgraph.model.circuits import RULES
from dftgraph.model.specs import matching, node_type, plain
from dftgraph.model.structure import port_graph, reached
from dftgraph.model.study_values import remaining
from dftgraph.model.uses import set_argument
from dftgraph.nodes import Stimulus
from dftgraph.nodes.dimensions import Axis, names_of

SETTINGS = ("dt", "ms_per_unit")


def draft_of(document: Block) -> Block:
    """A copy on which `apply` and `drop_from_studies` may work. It shares each node's values."""
    draft = Block(document)
    for section in draft.keys() & {"parameters", "dimensions", "nodes", "studies", "used"}:
        draft[section] = Block(draft[section])
    return draft


def apply(document: Block, changes: Iterable[Change]) -> list[Change]:
    """Make the changes in order, and return them with one for each node that a glob reached."""
    return [change._replace(path=path) for change in changes for path in assign(document, *change)]


def drop_from_studies(
    document: Block, changes: Iterable[Change], restated: Mapping[str, Any] | None = None
) -> None:
    """A new value holds in every study, also where the model had one for that study alone.

    What is `restated` for a study goes too, so that its new value acts after those that stay.
    """
    studies = document.get("studies", {})
    studies.update(remaining(studies, [change.path for change in changes], restated or {}))


def assign(document: Block, path: str, value: Any, at: Location | None) -> list[str]:
    """Put `value` wherever `path` leads, and return those paths without globs.

    Errors in the value are reported at `at`.
    """
    at, value = at or Location(f"set {path}"), plain(value)  # a copy that no caller holds
    parameters, nodes = document.get("parameters", {}), document.get("nodes", {})
    dimensions, (owner, _, key) = document.get("dimensions", {}), path.rpartition(".")
    if path in parameters:
        parameters[path], parameters.places[path] = value, at
    elif path in SETTINGS:
        document[path], document.places[path] = value, at
    elif found := _arguments_at(path, document):
        return [_assign_to_use(document, use, steps, value, at) for use, steps in found]
    elif owner in dimensions and (key in Axis.model_fields or owner not in nodes):
        dimensions[owner] = _with(dimensions[owner], [key], value, at)
    elif owner and key == "resolution" and not _any_node_has(key, owner, nodes):
        if not (names := matching(owner, dimensions)):
            raise ModelError(unknown("dimension", owner, dimensions), at)
        for name in names:
            dimensions[name] = _with(dimensions[name], [key], value, at)
        return [f"{name}.{key}" for name in names]
    else:
        names, steps = _addressed(path, document, at)
        for name in names:
            nodes[name] = _with(nodes[name], steps, value, at)
        return [".".join([name, *steps]) for name in names]
    return [path]


def _arguments_at(path: str, document: Block) -> list[tuple[str, list[str]]]:
    """The uses of circuits that a path leads to, each with its steps there.

    Where a path could also mean a value of a node or of a dimension, it means that.
    """
    used, nodes, steps = document.get("used", {}), document.get("nodes", {}), path.split(".")
    dimensions = document.get("dimensions", {})
    if not used:
        return []
    for cut in range(len(steps) - 1, 0, -1):
        pattern, key = ".".join(steps[:cut]), steps[cut]
        of_dimension = key in Axis.model_fields and matching(pattern, dimensions)
        if of_dimension or _any_node_has(key, pattern, nodes):
            break
        uses = matching(pattern, used)
        if having := [use for use in uses if key in (*used[use]["arguments"], "place")]:
            return [(use, steps[cut:]) for use in having]
    return []


def _assign_to_use(document: Block, use: str, steps: list[str], value: Any, at: Location) -> str:
    record, (key, *rest) = document["used"][use], steps
    if key in record["arguments"]:
        old = record["arguments"][key]
        if rest and isinstance(old, Mapping) and old.keys() & RULES:
            raise ModelError(f"{use}.{key} is worked out by a rule. Set the whole value.", at)
        set_argument(document, use, key, _with(old, rest, value, at), at)
    else:
        document["used"][use] = _with(record, steps, value, at)
    return ".".join([use, *steps])


def _addressed(path: str, document: Block, at: Location) -> tuple[list[str], list[str]]:
    """The nodes that a path leads to, and its steps within them."""
    nodes, steps = document.get("nodes", {}), path.split(".")
    # Node names hold dots too, so the longest beginning that names a node is the node.
    for cut in range(len(steps) - 1, 0, -1):
        pattern, (key, *rest) = ".".join(steps[:cut]), steps[cut:]
        if pattern in nodes:
            return [pattern], steps[cut:]
        if names := matching(pattern, nodes):
            # `*.tau` passes over nodes without a tau, and `*.noise.sigma` over those without noise.
            keys = {name: set(nodes[name]) if rest else _keys(name, nodes[name]) for name in names}
            if having := [name for name in names if key in keys[name]]:
                return having, steps[cut:]
            problem = unknown("key", key, set().union(*keys.values()))
            raise ModelError(f"the nodes that {pattern!r} matches have {problem}", at)
    if matching(path, nodes):
        raise ModelError(f"{path!r} is a node. Add the key to change, as in {path}.gain", at)
    if record := document.get("used", {}).get(".".join(steps[:-1])):
        problem = unknown("argument", steps[-1], record["arguments"])
        raise ModelError(f"the circuit {record['circuit']!r} has {problem}", at)
    if len(steps) > 1:
        owners = [*nodes, *document.get("dimensions", {}), *document.get("used", {})]
        raise ModelError(unknown("node", ".".join(steps[:-1]), owners), at)
    problem = unknown("parameter", path, [*document.get("parameters", {}), *SETTINGS])
    raise ModelError(f"{problem} To change a node, write NODE.KEY.", at)


def _any_node_has(key: str, pattern: str, nodes: Block) -> bool:
    """A user's node type may have a key of the same name as one of a dimension's."""
    return any(key in _keys(name, nodes[name]) for name in matching(pattern, nodes))


def _keys(name: str, spec: Any) -> set[str]:
    return {info.alias or key for key, info in node_type(name, spec).model_fields.items()}


def _with(old: Any, steps: list[str], value: Any, at: Location) -> Any:
    """A changed copy. Aliases and globs share values, so nothing is changed in place."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(old, list):
        if not step.isdecimal() or int(step) >= len(old):
            raise ModelError(f"expected a list index from 0 to {len(old) - 1}, not {step!r}", at)
        return [
            _with(item, rest, value, at) if i == int(step) else item for i, item in enumerate(old)
        ]
    if not isinstance(old, Block):
        raise ModelError(f"{old!r} has no part {step!r}. Set the whole value instead.", at)
    if step == "0":  # a list of one may be written without its brackets
        return _with(old, rest, value, at)
    new, inner = Block(old), old.get(step, Block())
    if step == "noise" and rest and not isinstance(inner, Block):  # short for its strength
        inner = Block({"strength": inner})
    new[step], new.places[step] = _with(inner, rest, value, at), at
    return new


def dependants(graph: nx.MultiDiGraph, named: Collection[str]) -> list[str]:
    """Nodes that read a removed one, and stateless nodes that fed only removed ones."""
    gone = reached(named, port_graph(graph).successors)
    sources = [source for name in gone for source in graph.predecessors(name)]
    while sources:
        name = sources.pop()
        node = graph.nodes[name]["node"]
        only_passes_on = node.stateless and node.to and node.kind != "readout"
        if name not in gone and only_passes_on and all(reader in gone for reader in graph[name]):
            gone.add(name)
            sources += graph.predecessors(name)
    gone.difference_update(named)
    return [name for name in graph if name in gone]


def delays_to_keep(intact: nx.MultiDiGraph, lesioned: nx.MultiDiGraph) -> dict[str, list[str]]:
    """A sum that loses its last field would pass stimuli on a step sooner. These keep it late."""
    delays: dict[str, list[str]] = {}
    for source, name, port, same_step in lesioned.edges(keys=True, data="same_step"):
        if same_step and not intact.edges[source, name, port]["same_step"]:
            stated = lesioned.nodes[name]["node"].previous_step
            delays.setdefault(f"{name}.previous_step", [*stated]).append(source)
    return delays


def remove(document: Block, graph: nx.MultiDiGraph, gone: Collection[str]) -> None:
    """Take these nodes out of the document, and out of what the others say."""
    for name, node in graph.nodes(data="node"):
        spec, dims = document["nodes"][name], graph.nodes[name]["dims"]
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
