"""Elements of classes that have no rule: a lab's own, and those for cameras and robots.

Such an element becomes a node of the type that a plugin has registered under the name of its class,
or else a placeholder.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dftgraph.cosivina.arrays import Builder, MatlabArray, trimmed
from dftgraph.cosivina.rules import Inputs, Outputs
from dftgraph.cosivina.settings import Element, Shape
from dftgraph.errors import unknown
from dftgraph.nodes import NODE_TYPES


def custom_element(b: Builder, e: Element, inputs: Inputs, elements: Sequence[Element]) -> Outputs:
    """The first component that is read is the node's output. Each further one is a placeholder."""
    readers: dict[str, Element] = {}
    for reader in elements:
        for label, component in reader.inputs:
            if label == e.label:
                readers.setdefault(component or "output", reader)
    (first, reader), *further = readers.items() or [("output", e)]
    shape = e.size() if "size" in e.parameters else reader.size()
    node = (_supplied if e.kind in NODE_TYPES else _placeholder)(b, e, inputs, shape)
    outputs: Outputs = {first: node}
    for name, reader in further:
        stands_for = f"the component {name} of a {e.kind}"
        outputs[name] = b.new("placeholder", reader.size(), source=node, stands_for=stands_for)
    return outputs


def _placeholder(b: Builder, e: Element, inputs: Inputs, shape: Shape) -> MatlabArray:
    settings = {key: e.raw(key, None) for key in e.parameters if key != "size"}
    node = b.new("placeholder", shape, stands_for=e.kind, settings=settings)
    _connect(b, inputs, node, [f"source {n}" if n else "source" for n in range(len(inputs))])
    return node


def _supplied(b: Builder, e: Element, inputs: Inputs, shape: Shape) -> MatlabArray:
    """The inputs go to the ports of the type in their order, and any further ones are summed."""
    kind = NODE_TYPES[e.kind]
    keys = [key for key in e.parameters if key != "size"]
    if strange := [key for key in keys if key not in kind.model_fields]:
        e.refuse(f"its node type has {unknown('parameter', strange[0], kind.model_fields)}")
    node = b.new(e.kind, shape, **{key: _setting(e, key) for key in keys})
    ports = list(kind.port_keys())
    if len(inputs) > len(ports) and not kind.sums_inputs:
        e.refuse(f"it has {len(inputs)} inputs, but its node type has ports for {len(ports)}")
    _connect(b, inputs, node, ports)
    return node


def _setting(e: Element, key: str) -> Any:
    value = e.raw(key, None)
    is_text = isinstance(value, str) and not value.endswith("Inf_")
    return value if is_text or isinstance(value, bool) else np.squeeze(e.array(key, None))


def _connect(b: Builder, inputs: Inputs, node: MatlabArray, ports: list[str]) -> None:
    """Once every element exists. An input of the node's own size shares its dimensions."""

    def connect() -> None:
        for index in range(len(inputs)):
            value = inputs(index)
            if index >= len(ports):
                b.feed(node, value)
            else:
                alike = trimmed(value.shape) == trimmed(node.shape)
                b.edge(b.onto(b.full(value), node.axes) if alike else value, node, ports[index])

    inputs.pending.append(connect)
