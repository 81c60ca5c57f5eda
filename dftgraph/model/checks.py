"""Things that are allowed in a model but are rarely meant."""

from collections.abc import Iterator

import networkx as nx

from dftgraph.errors import ModelError, Notice
from dftgraph.model.model import Model
from dftgraph.model.parameters import references
from dftgraph.model.placeholder import still_missing
from dftgraph.nodes import Field, Nonlinearity, Stage


def check(model: Model) -> list[Notice]:
    """Refuse a model that cannot run, and return warnings about one that can."""
    if problem := still_missing(model.nodes):
        raise ModelError(problem)
    require_stable(model)
    notices = []
    for kind, find in (
        ("unused", _unconnected),
        ("long step", _long_steps),
        ("unused", _unused_beta),
    ):
        for name, text in find(model):
            at = model.where(name)
            notices.append(
                Notice(kind, f"{at}: node {name!r}: {text}" if at else f"node {name!r}: {text}")
            )
    unused = sorted(model.parameters.keys() - references(model.document()))
    return notices + [Notice("unused", f"nothing uses the parameter {name!r}") for name in unused]


def require_stable(model: Model) -> None:
    for name, node in model.nodes.items():
        for key, tau in node.time_constants.items():
            if model.dt >= 2 * tau:
                raise ModelError(
                    f"node {name!r} is unstable and would diverge: dt is {model.dt:g} and its "
                    f"{key} is {tau:g}. Lower dt to {tau / 5:g} or less.",
                    model.where(name, key),
                )


def _long_steps(model: Model) -> Iterator[tuple[str, str]]:
    for name, node in model.nodes.items():
        for key, tau in node.time_constants.items():
            if model.dt > tau:
                yield name, f"dt {model.dt:g} is above {key} {tau:g}: steps overshoot. Lower dt."


def _unused_beta(model: Model) -> Iterator[tuple[str, str]]:
    for name, node in model.nodes.items():
        if isinstance(node, Field | Nonlinearity) and "beta" in node.model_fields_set:
            function = node.output if isinstance(node, Field) else node.function
            if function in ("rectified", "heaviside"):
                yield name, f"beta has no effect on a {function} output"


def _unconnected(model: Model) -> Iterator[tuple[str, str]]:
    """Fields that no stimulus reaches and that cannot start by themselves."""
    sending = model.graph.subgraph(name for name, node in model.nodes.items() if not node.silent)
    self_active = [
        name
        for name, node in sending.nodes(data="node")
        if (isinstance(node, Field) and node.h >= 0)
        or (not node.ports and not node.sums_inputs)
        or getattr(node, "initial", False)
    ]
    driven = {name for layer in nx.bfs_layers(sending, self_active) for name in layer}
    for name, node in model.nodes.items():
        if node.sums_inputs and name not in driven:
            yield name, "nothing drives it: no stimulus reaches it"
        if node.stage == Stage.INPUT and not model.graph.out_degree(name):
            yield name, "it feeds nothing"
