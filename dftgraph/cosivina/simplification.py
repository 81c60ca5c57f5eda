"""Rewrites of the draft graph that shorten it and leave the course of every state as it was."""

from typing import Any

from networkx import MultiDiGraph as Graph

from dftgraph.cosivina.arrays import is_constant
from dftgraph.nodes import NODE_TYPES

Draft = dict[str, Any]


def simplify(graph: Graph) -> None:
    _read_noise_in_same_step(graph)
    # Chains must be whole before a field takes them in.
    for rewrites in ([_drop, _postpone, _bypass, _absorb, _scale], [_smooth], [_lateral, _noise]):
        changed = True
        while changed:
            changed = False
            for node in list(graph):
                changed |= any(rewrite(graph, node) for rewrite in rewrites)


def _read_noise_in_same_step(graph: Graph) -> None:
    """Noise that all its readers get a step late may as well come at once."""
    waiting = [node for node, kind in graph.nodes(data="type") if kind == "noise"]
    for node in waiting:
        edges = [edge for *_, edge in graph.out_edges(node, data=True)]
        if all(edge["late"] for edge in edges):
            for edge in edges:
                edge["late"] = False
        if len(edges) == 1 and graph.in_degree(reader := next(graph.successors(node))) == 1:
            waiting += [reader] if NODE_TYPES[graph.nodes[reader]["type"]].linear else []


def _starts_at_zero(draft: Draft) -> bool:
    return draft["type"] not in ("field", "integrator") and not is_constant(draft)


def _source(graph: Graph, node: int) -> tuple[int, bool]:
    ((source, _, late),) = graph.in_edges(node, data="late")
    return source, late


def _is_plain(draft: Draft) -> bool:
    """Whether it is a projection that only sums and scales."""
    settings = draft["settings"]
    return draft["type"] == "projection" and not (settings.get("kernel") or settings.get("global_"))


def _rescale(settings: dict[str, Any], gain: float) -> None:
    settings["gain"] = settings.get("gain", 1) * gain
    settings["global_"] = settings.get("global_", 0) * gain


def _replace_node(graph: Graph, node: int, replacement: int) -> None:
    """Remove a node, and let its readers read `replacement`."""
    edges = list(graph.out_edges(node, keys=True, data=True))
    graph.remove_node(node)
    graph.add_edges_from((replacement, reader, port, edge) for _, reader, port, edge in edges)


def _drop(graph: Graph, node: int) -> bool:
    """A step of a chain, or a component, that nothing reads."""
    draft = graph.nodes[node]
    if graph.out_degree(node) or draft.get("wanted") or not NODE_TYPES[draft["type"]].stateless:
        return False
    graph.remove_node(node)
    return True


def _postpone(graph: Graph, node: int) -> bool:
    """Move a lag from before a linear helper to after it, where a field expects it."""
    draft = graph.nodes[node]
    if "name" in draft or not NODE_TYPES[draft["type"]].linear or graph.in_degree(node) != 1:
        return False
    ((source, _, before),) = graph.in_edges(node, data=True)
    after = [edge for *_, edge in graph.out_edges(node, data=True)]
    if (
        not before["late"]
        or not _starts_at_zero(graph.nodes[source])
        or any(e["late"] for e in after)
    ):
        return False
    before["late"] = False
    for edge in after:
        edge["late"] = True
    return True


def _bypass(graph: Graph, node: int) -> bool:
    """Read past a projection that changes nothing, such as an expansion."""
    draft = graph.nodes[node]
    if draft["type"] != "projection" or draft["settings"]:
        return False
    source, late = _source(graph, node)
    over = graph.nodes[source]["over"]
    for _, reader, port, reads_late in list(graph.out_edges(node, keys=True, data="late")):
        by_name = port == "input" or graph.nodes[reader]["type"] == "projection"
        alike = set(over) == set(draft["over"]) if by_name else over == draft["over"]
        in_time = not reads_late or (not late and _starts_at_zero(graph.nodes[source]))
        if alike and in_time and not graph.has_edge(source, reader) and source != node:
            graph.remove_edge(node, reader, port)
            graph.add_edge(source, reader, port, late=late or reads_late)
            return True
    return False


def _absorb(graph: Graph, node: int) -> bool:
    """A projection takes over the summing and scaling that come just before it."""
    if graph.nodes[node]["type"] != "projection":
        return False
    middle, late = _source(graph, node)
    earlier, settings = graph.nodes[middle], graph.nodes[node]["settings"]
    if late or not _is_plain(earlier):
        return False
    gain = earlier["settings"].get("gain", 1)
    if gain != 1 and (graph.out_degree(middle) > 1 or earlier.get("wanted")):
        return False  # one gain stays one number
    if not settings and "name" in earlier and earlier["settings"]:
        return False  # its label is the one to keep
    source, late = _source(graph, middle)
    graph.remove_edge(middle, node)
    graph.add_edge(source, node, "source", late=late)
    if "gain" in earlier["settings"]:
        _rescale(settings, gain)
    return True


def _scale(graph: Graph, node: int) -> bool:
    """A kernel takes over the scaling that comes just after it."""
    draft = graph.nodes[node]
    if not _is_plain(draft) or draft.get("wanted"):
        return False
    source, late = _source(graph, node)
    kernel = graph.nodes[source]
    private = graph.out_degree(source) == 1 and not kernel.get("wanted")
    if late or not private or kernel["type"] != "projection" or kernel["over"] != draft["over"]:
        return False
    _rescale(kernel["settings"], draft["settings"].get("gain", 1))
    if "name" in draft:
        kernel.setdefault("name", draft["name"])
    _replace_node(graph, node, source)
    return True


def kernel_parts(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """A projection's kernel, with its overall gain inside the parts."""
    parts = settings.get("kernel", [{"gain": 1}])
    return [part | {"gain": part["gain"] * settings.get("gain", 1)} for part in parts]


def _smooth(graph: Graph, node: int) -> bool:
    """Noise takes over the Gaussian that smooths it."""
    draft = graph.nodes[node]
    if draft["type"] != "projection" or draft["settings"].get("global_"):
        return False
    source, late = _source(graph, node)
    noise, (part, *others) = graph.nodes[source], kernel_parts(draft["settings"])
    white = noise["type"] == "noise" and "sigma" not in noise["settings"]
    private = graph.out_degree(source) == 1 and not (noise.get("wanted") or draft.get("wanted"))
    special = part.keys() & {"ring", "taps"} or part.get("offset") or part.get("normalize") is False
    if late or others or special or not (white and private) or noise["over"] != draft["over"]:
        return False
    noise["settings"]["strength"] *= abs(part["gain"])
    noise["settings"] |= {key: part[key] for key in ("sigma", "cutoff") if key in part}
    _replace_node(graph, node, source)
    return True


def _only_field(graph: Graph, node: int, late: bool) -> int | None:
    """The field that alone reads a node, if it does so with this timing."""
    if graph.out_degree(node) != 1 or graph.nodes[node].get("wanted"):
        return None
    ((_, reader, reads_late),) = graph.out_edges(node, data="late")
    return reader if graph.nodes[reader]["type"] == "field" and reads_late == late else None


def _noise(graph: Graph, node: int) -> bool:
    draft = graph.nodes[node]
    if draft["type"] != "noise" or (reader := _only_field(graph, node, late=False)) is None:
        return False
    field = graph.nodes[reader]
    if "noise" in field["settings"] or field["over"] != draft["over"]:
        return False
    field["settings"]["noise"] = draft["settings"]
    graph.remove_node(node)
    return True


def _lateral(graph: Graph, node: int) -> bool:
    draft = graph.nodes[node]
    if draft["type"] != "projection" or (reader := _only_field(graph, node, late=True)) is None:
        return False
    field, parts = graph.nodes[reader], kernel_parts(draft["settings"])
    own, overall = field["settings"], draft["settings"].get("global_", 0)
    if _source(graph, node) != (reader, False):
        return False
    if field["over"] and not draft["over"]:
        own["global_"] = own.get("global_", 0) + overall + sum(part["gain"] for part in parts)
    elif field["over"] == draft["over"]:
        kernels = own.get("lateral", []), parts
        # Along one dimension, the parts of a kernel would share their radius.
        if len(field["over"]) == 1 and all(any("sigma" in p for p in each) for each in kernels):
            return False
        own["lateral"] = own.get("lateral", []) + parts
        own["global_"] = own.get("global_", 0) + overall
    else:
        return False
    graph.remove_node(node)
    return True
