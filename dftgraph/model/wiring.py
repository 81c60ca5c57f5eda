"""From nodes to a checked graph, in which each has its dimensions and suits its place."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import networkx as nx

from dftgraph.errors import ModelError
from dftgraph.files.yaml import Spellings
from dftgraph.model.reuse import identical
from dftgraph.model.structure import Links, Probe, Structure, WiringError, structure_of
from dftgraph.nodes import Context, Dimension, Invalid, Node, Stimulus
from dftgraph.nodes.dimensions import Dims, describe

MAX_SITES = 300_000_000  # over all nodes of a model

Attributes = dict[str, dict[str, Any]]  # of each node of the graph


def wire(
    nodes: Mapping[str, Node],
    dimensions: Mapping[str, Dimension],
    dt: float,
    ms_per_unit: float,
    earlier: nx.MultiDiGraph | None = None,
) -> nx.MultiDiGraph:
    """The graph of `nodes`, their parts and their probes.

    A node has the attributes `node`, `owner`, `dims`, `stage` and `context`. An edge is keyed by
    the port that it enters (`input` for a summed one) and has the attribute `same_step`. The graph
    itself has the attribute `structure`. A node that has the same place in the `earlier` graph,
    which must have the same dimensions and time units, is not checked again.
    """
    _refuse_lookalike_names(nodes, dimensions)
    checked: Attributes = dict(earlier.nodes(data=True)) if earlier else {}
    attributes = {name: _attributes(name, nodes[name], checked) for name in sorted(nodes)}
    for name in sorted(nodes):
        for role, part in attributes[name]["parts"].items():
            _add_part(attributes, name, role, part)
    links = tuple(data["links"] for data in attributes.values())
    blank = Context(dimensions, {}, {}, dt, ms_per_unit)
    graph = _checked_graph(attributes, structure_of(links, ()), blank, checked)
    if wanted := _wanted_probes(graph):
        checked, attributes = checked | attributes, {n: dict(d) for n, d in attributes.items()}
        probes = tuple(
            Probe(_add_part(attributes, name, role, probe), name, role)
            for name, role, probe in wanted
        )
        graph = _checked_graph(attributes, structure_of(links, probes), blank, checked)
    return graph


def _attributes(name: str, node: Node, checked: Attributes) -> dict[str, Any]:
    old = checked.get(name)
    if old and old["node"] is node:
        return {"node": node, "owner": name, "links": old["links"], "parts": old["parts"]}
    links = Links.of(name, name, node)
    return {"node": node, "owner": name, "links": links, "parts": node.parts(name)}


def _add_part(attributes: Attributes, whole: str, role: str, part: Node) -> Links:
    name, owner = f"{whole}:{role}", attributes[whole]["owner"]
    if name in attributes:
        raise WiringError(name, "", f"this name belongs to a part of {owner!r}")
    links = Links.of(name, owner, part)
    attributes[name] = {"node": part, "owner": owner, "role": role, "links": links}
    return links


def _wanted_probes(graph: nx.MultiDiGraph) -> list[tuple[str, str, Node]]:
    """The probes that the nodes of a complete graph ask for, each with that node and its role."""
    # All are asked for before any is added, so that none depends on another node's probes.
    asking = [(name, data["node"], data["owner"]) for name, data in graph.nodes(data=True)]
    wanted: list[tuple[str, str, Node]] = []
    for name, node, owner in asking:  # which grows, since a probe may have probes of its own
        try:
            probes = node.probes(name, graph)
        except Invalid as fault:
            raise WiringError(owner, fault.key, str(fault)) from None
        for role, probe in probes.items():
            wanted.append((name, role, probe))
            asking.append((f"{name}:{role}", probe, owner))
    return wanted


def _checked_graph(
    attributes: Attributes, structure: Structure, blank: Context, checked: Attributes
) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph(structure=structure)
    # As a view of networkx does, it shares the edges of another graph.
    graph._node, graph._adj, graph._pred = attributes, structure.graph._adj, structure.graph._pred
    _add_contexts(attributes, structure, blank, checked)
    _check_size(attributes)
    for name, data in attributes.items():
        is_new = name not in checked or data["context"] is not checked[name]["context"]
        if is_new or data["node"].may_be_nan:  # which also depends on its readers
            with _as_wiring_error(data):
                _check_place(graph, name, blank.dimensions)
                data["node"].check(data["context"])
    return nx.freeze(graph)


@contextmanager
def _as_wiring_error(data: Mapping[str, Any]) -> Iterator[None]:
    """Report a fault in a part as one in the parameter that it stands for."""
    try:
        yield
    except Invalid as fault:
        raise WiringError(data["owner"], data.get("role", fault.key), str(fault)) from None


def _refuse_lookalike_names(nodes: Mapping[str, Node], dimensions: Mapping[str, Dimension]) -> None:
    names, events = Spellings(), Spellings()
    for name in dimensions:
        if problem := names.conflict(name):
            raise ModelError(f"the dimension {problem}")
    for name, node in nodes.items():
        if problem := names.conflict(name):
            raise WiringError(name, "", problem)
        if isinstance(node, Stimulus) and (problem := events.conflict(node.event or "")):
            raise WiringError(name, "event", problem)


def _add_contexts(
    attributes: Attributes, structure: Structure, blank: Context, checked: Attributes
) -> None:
    dims: dict[str, Dims] = {name: data.get("dims", ()) for name, data in attributes.items()}
    # Targets state their own dimensions, and the nodes that feed them may go by those.
    targets = [name for name, data in attributes.items() if data["links"].sums_inputs]
    for name in [*targets, *structure.port_order]:
        data, old = attributes[name], checked.get(name)
        ports = {port: dims[n] for n, port, _ in structure.inputs[name] if port != "input"}
        fed = {target: dims[target] for target in data["links"].to}
        if old and _has_place(old["context"], ports, fed) and identical(old["node"], data["node"]):
            context = old["context"]
        else:
            context = Context(blank.dimensions, ports, fed, blank.dt, blank.ms_per_unit)
            with _as_wiring_error(data):
                context.dims = data["node"].dimensions(context)
        data["context"], data["stage"] = context, structure.stages[name]
        data["dims"] = dims[name] = context.dims


def _has_place(context: Context, ports: dict[str, Dims], fed: dict[str, Dims]) -> bool:
    """The order of the ports counts, since a step may add up its inputs in that order."""
    return context.ports == ports and context.targets == fed and [*context.ports] == [*ports]


def _check_size(attributes: Attributes) -> None:
    sizes = {
        name: data["node"].sites(data["context"])
        for name, data in attributes.items()
        if name == data["owner"]
    }
    if (total := sum(sizes.values())) > MAX_SITES:
        largest = max(sizes, key=sizes.__getitem__)
        message = (
            f"it has {sizes[largest]:,} sites. The model has {total:,} "
            f"({total * 4 // 10**9:,} GB at the least), and the limit is {MAX_SITES:,}."
        )
        raise WiringError(largest, "over", message)


def _check_place(graph: nx.MultiDiGraph, name: str, dimensions: Mapping[str, Dimension]) -> None:
    node, context = graph.nodes[name]["node"], graph.nodes[name]["context"]
    if (name in dimensions or name == "time") and not isinstance(node, Stimulus):
        raise Invalid("", "a node may not share its name with a dimension, or with `time`")
    # Only the class itself can declare this of its step, so what it inherits does not count.
    if not vars(type(node)).get("grid_independent"):
        for dim in (d for dims in (context.dims, *context.ports.values()) for d in dims):
            if dim.rescaled:
                kind = type(node).__name__
                raise dim.refusal("type", f"{kind} does not declare `grid_independent = True`")
    if node.may_be_nan and (node.to or any(graph.nodes[n]["node"].linear for n in graph[name])):
        raise Invalid("to", "this read-out can be NaN, so it cannot feed another node")
    for target, dims in context.targets.items():
        if not set(context.dims) <= set(dims):
            raise Invalid(
                "to",
                f"it is over {describe(context.dims)}, but {target!r} is over {describe(dims)}. "
                "A connection sums over extra dimensions; a `resample` node renames them.",
            )
