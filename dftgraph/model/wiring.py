"""From nodes to a checked graph: who reads whom, over which dimensions, and from which step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import networkx as nx

from dftgraph.errors import ModelError, unknown
from dftgraph.files.yaml import Spellings
from dftgraph.nodes import Context, Dimension, Invalid, Node, Stage, Stimulus
from dftgraph.nodes.dimensions import describe

MAX_SITES = 300_000_000  # over all nodes of a model


class WiringError(Exception):
    """A node's key does not suit the graph. The model adds where it was written."""

    def __init__(self, node: str, key: str, message: str) -> None:
        self.node, self.key, self.message = node, key, message


def wire(
    nodes: Mapping[str, Node], dimensions: Mapping[str, Dimension], dt: float, ms_per_unit: float
) -> nx.MultiDiGraph:
    """The graph of `nodes`, their parts and their probes.

    A node has the attributes `node`, `owner`, `dims`, `stage` and `context`. An edge is keyed by
    the port that it enters (`input` for a summed one) and has the attribute `same_step`.
    """
    _refuse_lookalike_names(nodes, dimensions)
    graph = nx.MultiDiGraph()
    for name in sorted(nodes):
        graph.add_node(name, node=nodes[name], owner=name)
    for name in sorted(nodes):
        for role, part in nodes[name].parts(name).items():
            _add_part(graph, name, role, part)
    _add_edges(graph, nodes)
    _complete(graph, dimensions, dt, ms_per_unit)
    if _add_probes(graph):
        _complete(graph, dimensions, dt, ms_per_unit)
    return nx.freeze(graph)


def _add_part(graph: nx.MultiDiGraph, name: str, role: str, part: Node) -> None:
    owner = graph.nodes[name]["owner"]
    if f"{name}:{role}" in graph:
        raise WiringError(f"{name}:{role}", "", f"this name belongs to a part of {owner!r}")
    graph.add_node(f"{name}:{role}", node=part, owner=owner, role=role)


def _add_probes(graph: nx.MultiDiGraph) -> bool:
    """Add the probes that the nodes of a complete graph ask for, and say whether there were any."""
    # All are asked for before any is added, so that none depends on another node's probes.
    asking = [(name, data["node"], data["owner"]) for name, data in graph.nodes(data=True)]
    wanted: list[tuple[str, str, Node]] = []
    for name, node, owner in asking:  # which grows, since a probe may have probes of its own
        try:
            probes = node.probes(name, graph)
        except Invalid as fault:
            raise WiringError(owner, fault.key, str(fault)) from None
        wanted += [(name, role, probe) for role, probe in probes.items()]
        asking += [(f"{name}:{role}", probe, owner) for role, probe in probes.items()]
    for name, role, probe in wanted:
        _add_part(graph, name, role, probe)
    for name, role, probe in wanted:
        for port, source in probe.ports.items():
            graph.add_edge(source, f"{name}:{role}", port)
    for name, role, _ in wanted:
        if not graph.out_degree(f"{name}:{role}"):
            graph.add_edge(f"{name}:{role}", name, role)
    return bool(wanted)


def _complete(
    graph: nx.MultiDiGraph, dimensions: Mapping[str, Dimension], dt: float, ms_per_unit: float
) -> None:
    """Work out each node's timing and dimensions, and check that it suits its place."""
    _add_timing(graph)
    _add_contexts(graph, dimensions, dt, ms_per_unit)
    _check_size(graph)
    for name, node in graph.nodes(data="node"):
        with _as_wiring_error(graph, name):
            _check_place(graph, name, dimensions)
            node.check(graph.nodes[name]["context"])


def same_step_order(graph: nx.MultiDiGraph) -> list[str]:
    """Nodes in the order of one step: by stage and name, except where a node must wait."""
    waits = nx.DiGraph((a, b) for a, b, same_step in graph.edges(data="same_step") if same_step)
    waits.add_nodes_from(graph)
    _refuse_loop(graph, waits, "Put a field or a `delay` in it.")
    return list(nx.lexicographical_topological_sort(waits, lambda n: (graph.nodes[n]["stage"], n)))


def port_graph(graph: nx.MultiDiGraph) -> nx.DiGraph:
    """Only the edges that a node cannot do without: not the terms of a sum."""
    needs = nx.DiGraph((a, b) for a, b, port in graph.edges(keys=True) if port != "input")
    needs.add_nodes_from(graph)
    return needs


@contextmanager
def _as_wiring_error(graph: nx.MultiDiGraph, name: str) -> Iterator[None]:
    """Report a fault in a part as one in the parameter that it stands for."""
    try:
        yield
    except Invalid as fault:
        data = graph.nodes[name]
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


def _refuse_loop(graph: nx.MultiDiGraph, edges: nx.DiGraph, remedy: str) -> None:
    if not nx.is_directed_acyclic_graph(edges):
        loop = [source for source, _ in nx.find_cycle(edges)]
        spelt = " -> ".join(map(repr, [*loop, loop[0]]))
        message = f"these nodes form a loop with no delay: {spelt}. {remedy}"
        raise WiringError(graph.nodes[loop[0]]["owner"], "", message)


def _add_edges(graph: nx.MultiDiGraph, nodes: Mapping[str, Node]) -> None:
    for name, node in graph.nodes(data="node"):
        for port, source in node.ports.items():
            if source not in nodes:
                key = node.port_keys().get(port, "from")
                raise WiringError(name, key, unknown("node", source, nodes))
            graph.add_edge(source, name, port)
        for target in node.to:
            if target not in nodes:
                raise WiringError(name, "to", unknown("node", target, nodes))
            if not nodes[target].sums_inputs:
                kind = nodes[target].type_name
                message = f"{target!r} is a {kind} and sums no input. Send to a field or a sum."
                raise WiringError(name, "to", message)
            if graph.has_edge(name, target, "input"):
                raise WiringError(name, "to", f"{target!r} is given twice")
            graph.add_edge(name, target, "input")


def _add_timing(graph: nx.MultiDiGraph) -> None:
    stages = {name: node.stage for name, node in graph.nodes(data="node")}
    stateful = [name for name, stage in stages.items() if stage in (Stage.FIELD, Stage.LEARNING)]
    downstream = {name for layer in nx.bfs_layers(graph, stateful) for name in layer}
    # What follows from stimuli and noise alone need not wait for the fields.
    stages |= dict.fromkeys(stages.keys() - downstream, Stage.INPUT)
    nx.set_node_attributes(graph, stages, "stage")

    for name, node in graph.nodes(data="node"):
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
    same_step_order(graph)


def _add_contexts(
    graph: nx.MultiDiGraph, dimensions: Mapping[str, Dimension], dt: float, ms_per_unit: float
) -> None:
    needs = port_graph(graph)
    _refuse_loop(graph, needs, "Put a field or a `sum` in it, which states its dimensions.")
    # Targets state their own dimensions, and the nodes that feed them may go by those.
    targets = [name for name, node in graph.nodes(data="node") if node.sums_inputs]
    for name in [*targets, *nx.topological_sort(needs)]:
        data = graph.nodes[name]
        read = [(n, port) for n, _, port in graph.in_edges(name, keys=True) if port != "input"]
        ports = {port: graph.nodes[n].get("dims", ()) for n, port in read}
        fed = {target: graph.nodes[target].get("dims", ()) for target in data["node"].to}
        data["context"] = context = Context(dimensions, ports, fed, dt, ms_per_unit)
        with _as_wiring_error(graph, name):
            data["dims"] = context.dims = data["node"].dimensions(context)


def _check_size(graph: nx.MultiDiGraph) -> None:
    sizes = {
        name: data["node"].sites(data["context"])
        for name, data in graph.nodes(data=True)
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
