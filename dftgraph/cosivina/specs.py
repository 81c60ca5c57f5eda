"""From the draft graph to nodes as a person would write them."""

import math
from typing import Any

import networkx as nx
import numpy as np
from pydantic import BaseModel

from dftgraph.cosivina.axes import unused
from dftgraph.cosivina.simplification import Draft, kernel_parts
from dftgraph.files.yaml import Block
from dftgraph.nodes import NODE_TYPES, KernelPart, Stage
from dftgraph.nodes.stimuli import NoiseLevel

# These are stated even at their default: they are what one reads a node for, or sets first.
ALWAYS = {"field": {"h"}, "stimulus": {"amplitude"}, "noise": {"strength"}}
PER_DIMENSION = {"sigma", "position", "offset", "ring"}


def node_specs(graph: nx.MultiDiGraph) -> Block:
    """The nodes in the order of the file, with the fields first and the projections last."""
    taken = {name for _, name in graph.nodes(data="name") if name}
    for draft in graph.nodes.values():
        if "name" not in draft:
            role = draft.get("component", draft["type"])
            draft["name"] = unused(f"{draft['element'].label} {role}", taken)
            taken.add(draft["name"])

    stages = _stages(graph)
    kinds = ["field", "trace", "stimulus", "operator", "transform", "projection", "readout"]

    def place(node: int) -> tuple[int, int]:
        draft = graph.nodes[node]
        return kinds.index(NODE_TYPES[draft["type"]].kind), draft["element"].index

    specs = Block()
    for node in sorted(graph, key=place):
        draft = graph.nodes[node]
        spec = _links(graph, node) | _settings(draft) | _timing(graph, node, stages)
        specs[draft["name"]] = Block(spec, draft["element"].at)
        specs.places[draft["name"]] = draft["element"].at
    return specs


def _one_or_list(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _links(graph: nx.MultiDiGraph, node: int) -> dict[str, Any]:
    draft = graph.nodes[node]
    keys = NODE_TYPES[draft["type"]].port_keys()
    sources = {port: graph.nodes[n] for n, _, port in graph.in_edges(node, keys=True)}
    targets = [graph.nodes[n] for _, n, port in graph.out_edges(node, keys=True) if port == "input"]
    spec = {"type": draft["type"]} | {
        k: sources[p]["name"] for p, k in keys.items() if p in sources
    }
    if draft["type"] == "placeholder" and sources:
        ports = sorted(sources, key=lambda port: (len(port), port))
        spec["from"] = _one_or_list([sources[port]["name"] for port in ports])
    if targets:
        spec["to"] = _one_or_list([target["name"] for target in targets])
    if "over" in NODE_TYPES[draft["type"]].model_fields and not _implied(draft, sources, targets):
        spec["over"] = draft["over"]
    return spec


def _implied(draft: Draft, sources: dict[str, Draft], targets: list[Draft]) -> bool:
    """Whether a node gets its dimensions without `over`."""
    kind, over = draft["type"], draft["over"]
    if kind == "projection":
        source = sources["source"]["over"]
        unlinked = source and not over and any(target["over"] for target in targets)
        kept = [[dim for dim in source if dim in target["over"]] for target in targets] or [source]
        return not unlinked and all(dims == over for dims in kept)
    if kind == "product":
        return over == list(dict.fromkeys(sources["source"]["over"] + sources["by"]["over"]))
    if kind in ("stimulus", "noise", "weights"):
        return bool(targets) and all(target["over"] == over for target in targets)
    return not over


def _stages(graph: nx.MultiDiGraph) -> dict[int, Stage]:
    """What no state reaches is worked out with the stimuli. See docs/step.md."""
    own = {node: NODE_TYPES[kind].stage for node, kind in graph.nodes(data="type")}
    states = [node for node, stage in own.items() if stage in (Stage.FIELD, Stage.LEARNING)]
    reached = {node for layer in nx.bfs_layers(graph, states) for node in layer}
    return {node: stage if node in reached else Stage.INPUT for node, stage in own.items()}


def _timing(graph: nx.MultiDiGraph, node: int, stages: dict[int, Stage]) -> dict[str, Any]:
    """The inputs that the order of the file has it read otherwise than a step would."""
    unusual: dict[str, list[str]] = {}
    is_state = stages[node] in (Stage.FIELD, Stage.LEARNING)
    for source, late in {n: late for n, _, late in graph.in_edges(node, data="late")}.items():
        if late != (is_state and stages[source] >= stages[node]):
            key = "previous_step" if late else "same_step"
            unusual.setdefault(key, []).append(graph.nodes[source]["name"])
    return {key: _one_or_list(names) for key, names in unusual.items()}


def _settings(draft: Draft) -> dict[str, Any]:
    kind, over, settings = draft["type"], draft["over"], dict(draft["settings"])
    if kind == draft["element"].kind:  # a type from a plugin, whose keys have no short forms
        return _stated(NODE_TYPES[kind], settings, over, set(settings))
    if kind == "projection" and len(settings.get("kernel", [])) == 1:
        settings = kernel_parts(settings)[0] | {"global_": settings.get("global_", 0)}
    for key in settings.keys() & {"kernel", "lateral"}:
        settings[key] = [_stated(KernelPart, part, over, {"gain"}) for part in settings[key]]
    if noise := settings.pop("noise", None):
        level = _stated(NoiseLevel, noise, over, {"strength"})
        settings["noise"] = level if "sigma" in level else level["strength"]
    if kind == "shift_by" and len(settings["along"]) == len(over):
        del settings["along"]
    if kind in ("shift", "shift_by") and settings.get("onto"):
        over = list(settings["onto"])  # their settings go by the source's dimensions
    return _stated(NODE_TYPES[kind], settings, over, ALWAYS.get(kind, set()))


def _stated(
    kind: type[BaseModel], settings: dict[str, Any], over: list[str], always: set[str]
) -> dict[str, Any]:
    stated = {}
    for key, value in settings.items():
        if key in PER_DIMENSION and isinstance(value, dict) and value.keys() == set(over):
            value = next(iter(alike)) if len(alike := set(value.values())) == 1 else value
        info, value = kind.model_fields[key], _tidy(value)
        if key in always or value not in (info.default, {}):
            stated[info.alias or key] = value
    return stated


def _tidy(value: Any) -> Any:
    """Numbers without the last digits that arithmetic leaves, and whole ones without a point."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    value = float(f"{value:.14g}")
    return int(value) if value.is_integer() and abs(value) < 1e15 else value
