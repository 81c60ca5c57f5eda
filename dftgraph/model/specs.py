"""Nodes as written: plain data in which `$name` stands for a parameter."""

import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from pydantic import BaseModel

from dftgraph.documents import Block, locate, validate
from dftgraph.errors import Location, ModelError, unknown
from dftgraph.model.catalog import packages
from dftgraph.nodes import NODE_TYPES, Node

REFERENCE = re.compile(r"(-?)\$([A-Za-z_]\w*)")


def plain(value: Any) -> Any:
    """A copy of `value` made of blocks, lists and Python scalars."""
    if isinstance(value, BaseModel):
        head = {"type": value.type_name} if isinstance(value, Node) else {}
        fields = type(value).model_fields.items()
        stated = [(info.alias or key, key) for key, info in fields if key in value.model_fields_set]
        return plain(head | {alias: getattr(value, key) for alias, key in stated})
    if isinstance(value, Mapping):
        block = Block(value)
        block.update((key, plain(item)) for key, item in value.items())
        return block
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def substitute(
    data: Any, values: Mapping[str, Any], at: Location | None = None, partial: bool = False
) -> Any:
    """Fill in `$name` and `-$name`. If `partial`, names that `values` lacks stay as they are."""
    if isinstance(data, Mapping):
        block = Block(at=locate(data))
        for key, item in data.items():
            place = locate(data, key) or at
            name = str(substitute(key, values, place, partial))
            block[name], block.places[name] = substitute(item, values, place, partial), place
        return block
    if isinstance(data, list):
        return [substitute(item, values, at, partial) for item in data]
    if not (isinstance(data, str) and (reference := REFERENCE.fullmatch(data))):
        return data
    minus, name = reference.groups()
    if name in values:
        return _negated(values[name], name, at) if minus else values[name]
    if partial:
        return data
    raise ModelError(unknown("parameter", name, values), at)


def _negated(value: Any, name: str, at: Location | None) -> Any:
    if isinstance(value, str) and REFERENCE.fullmatch(value):
        return value[1:] if value[0] == "-" else f"-{value}"
    if not isinstance(value, int | float):
        raise ModelError(f"-${name} needs a number, but {name} is {value!r}", at)
    return -value


def references(data: Any) -> set[str]:
    """The parameters that `data` mentions."""
    if isinstance(data, Mapping | list):
        items = [*data, *data.values()] if isinstance(data, Mapping) else data
        return {name for item in items for name in references(item)}
    reference = isinstance(data, str) and REFERENCE.fullmatch(data)
    return {reference[2]} if reference else set()


def node_type(name: str, spec: Any, at: Location | None = None) -> type[Node]:
    if not isinstance(spec, Mapping):
        raise ModelError(f"node {name!r} should be a mapping such as {{type: field}}", at)
    if "type" not in spec:
        raise ModelError(
            f"node {name!r}: 'type' is missing, as in `type: field`", locate(spec) or at
        )
    if str(spec["type"]) not in NODE_TYPES:
        packages()  # importing them registers their types
    if str(spec["type"]) not in NODE_TYPES:
        problem = unknown("node type", str(spec["type"]), NODE_TYPES)
        raise ModelError(f"node {name!r}: {problem}", locate(spec, "type") or at)
    return NODE_TYPES[spec["type"]]


def build_node(name: str, spec: Any, parameters: Mapping[str, Any], at: Location | None) -> Node:
    if not name.strip() or not name.isprintable() or REFERENCE.fullmatch(name):
        raise ModelError(f"{name!r} cannot be the name of a node", at)
    filled = substitute(spec, parameters, at)
    kind = node_type(name, filled, at)
    del filled["type"]
    return validate(kind, filled, f"node {name!r}", at)


def connection_nodes(
    connections: Iterable[Any], at: Location | None, rename: Callable[[Block], Block] = Block
) -> Iterable[tuple[str, Block]]:
    """Each connection as a node named `source->target`: one for each of its targets."""
    for connection in connections:
        if not isinstance(connection, Mapping):
            raise ModelError("a connection should be a mapping such as {from: a, to: b}", at)
        spec = Block(connection)
        spec.clear()
        spec.update({"type": "projection"}, **connection)
        spec = rename(spec)
        for key in ("from", "to"):
            if not spec.get(key):
                problem = f"a connection needs {key!r}; this one has {', '.join(connection)}"
                raise ModelError(problem, locate(spec) or at)
        name = spec.pop("name", None)
        for target in spec["to"] if isinstance(spec["to"], list) else [spec["to"]]:
            single = Block(spec)
            single["to"] = target
            yield str(name or f"{spec['from']}->{target}"), single


def insert(nodes: Block, name: str, spec: Any, at: Location | None) -> None:
    if name in nodes:
        first = locate(nodes, name)
        raise ModelError(
            f"there is already a node named {name!r}{f', at {first}' if first else ''}. "
            + ("Give this connection a `name`." if "->" in name else "Change it with `set`."),
            at,
        )
    nodes[name], nodes.places[name] = spec, at


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that a glob matches. Only a glob with an arrow in it matches connections."""
    names = list(names)
    if pattern in names:
        return [pattern]
    arrow = "->" in pattern
    return [name for name in names if fnmatchcase(name, pattern) and (arrow or "->" not in name)]
