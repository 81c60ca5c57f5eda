"""A node's parameters in brief, as a detailed diagram lists them."""

from collections.abc import Mapping
from typing import Any

from dftgraph.model import Placeholder
from dftgraph.nodes import Node
from dftgraph.nodes.kernels import KernelPart
from dftgraph.nodes.values import Spec

SYMBOLS = {"tau": "\N{GREEK SMALL LETTER TAU}", "beta": "\N{GREEK SMALL LETTER BETA}"}
SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
MAX_LISTED = 4
LINE_LENGTH = 26


def node_notes(node: Node) -> tuple[str, ...]:
    """The type and the stated parameters, in short lines."""
    if isinstance(node, Placeholder):
        return (f"stands for {node.stands_for}",)
    lines = [] if node.type_name in ("field", "trace", "stimulus") else [node.type_name]
    for item in _stated(node):
        if lines and len(lines[-1]) + len(item) < LINE_LENGTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return tuple(lines)


def link_note(node: Node) -> str:
    """A projection's gain and width, and whatever else it states."""
    gain = [_brief(node.gain)] if hasattr(node, "gain") else [node.type_name]
    if getattr(node, "kernel", ()) and gain == ["1"]:
        gain = []
    return " ".join([*gain, *_stated(node, "gain")])


def _stated(spec: Spec, *skipped: str) -> list[str]:
    left_out = {"over", "ring", "cutoff", *Node.model_fields, *skipped}
    if isinstance(spec, Node):
        left_out |= set(spec.port_keys())
    items = []
    for key, info in type(spec).model_fields.items():
        if key in spec.model_fields_set - left_out:
            value = _brief(getattr(spec, key))
            name = SYMBOLS.get(key, info.alias or key)
            items.append({"sigma": SIGMA + value, "kernel": value}.get(key, f"{name} {value}"))
    return items


def _brief(value: Any) -> str:
    if isinstance(value, KernelPart):
        return " ".join([_brief(value.gain), *_stated(value, "gain")])
    if isinstance(value, Spec):
        return " ".join(_stated(value)).removeprefix("strength ").removeprefix("position ")
    if isinstance(value, Mapping):
        return f"({', '.join(map(_brief, value.values()))})"
    if isinstance(value, list | tuple):
        if len(value) > MAX_LISTED or any(isinstance(item, list) for item in value):
            return "[…]"
        return _brief(value[0]) if len(value) == 1 else f"[{', '.join(map(_brief, value))}]"
    return f"{value:g}".replace("-", "\N{MINUS SIGN}") if isinstance(value, float) else str(value)
