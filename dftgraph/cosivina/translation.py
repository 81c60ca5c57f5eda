"""From elements to a draft graph that steps exactly as they do."""

from collections.abc import Callable, Sequence

import networkx as nx

from dftgraph.cosivina import dynamics, kernels, operations, stimuli
from dftgraph.cosivina.arrays import Builder, MatlabArray, spelt
from dftgraph.cosivina.custom_classes import custom_element
from dftgraph.cosivina.rules import Inputs, Outputs
from dftgraph.cosivina.settings import Element, Shape
from dftgraph.errors import Notice, unknown
from dftgraph.nodes import NODE_TYPES

RULES = stimuli.RULES | dynamics.RULES | kernels.RULES | operations.RULES
DISPLAYS = {"History", "RunningHistory", "LFP"}


def translate(elements: Sequence[Element], notices: list[Notice]) -> nx.MultiDiGraph:
    """The draft graph. An element's own node has the attribute `name`; one to keep has `wanted`."""
    _require_readable(elements)
    if missing := [e for e in elements if e.kind not in {*RULES, *DISPLAYS, *NODE_TYPES}]:
        listed = ", ".join(f"{e.label!r} ({e.kind}, line {e.at.line})" for e in missing)
        text = (
            f"{missing[0].at.file}: these elements become placeholders, since dftgraph lacks their "
            f"classes: {listed}. A --plugin can supply each class as a node type of that name."
        )
        notices.append(Notice("placeholders", text))
    translation = _Translation([e for e in elements if e.kind not in DISPLAYS])
    if displays := [e for e in elements if e.kind in DISPLAYS]:
        labels = ", ".join(repr(e.label) for e in displays)
        text = f"Left out what only serves a display: {labels}. Use --record instead."
        notices.append(Notice("displays left out", text))
    shown = {label for e in displays for label, _ in e.inputs}
    for draft in translation.graph.nodes.values():
        if name := draft.get("name"):
            draft["wanted"] = name in shown or name not in translation.read_labels
    return translation.graph


def _require_readable(elements: Sequence[Element]) -> None:
    kinds = {element.label: element.kind for element in elements}
    for element in [element for element in elements if element.kind not in DISPLAYS]:
        for label, _ in element.inputs:
            if kinds[label] in DISPLAYS:
                element.refuse(f"it reads the {kinds[label]} {label!r}, which cannot be imported")
            if (kinds[label] == "FastFourierTransform") != (element.kind == "KernelInverseFFT"):
                element.refuse(
                    f"it reads {label!r}, but a FastFourierTransform can only be imported "
                    "as the direct input of a KernelInverseFFT"
                )


class _Translation:
    def __init__(self, elements: Sequence[Element]) -> None:
        self.graph = nx.MultiDiGraph()
        self.elements = {element.label: element for element in elements}
        self.outputs: dict[str, Outputs] = {}
        self.values: dict[tuple[str, str, bool], MatlabArray] = {}
        self.read_labels: set[str] = set()
        self.pending: list[Callable[[], None]] = []
        inputs = {element.label: Inputs(element, self.read, self.pending) for element in elements}
        for element in self.in_order_of_need():
            self.build(element, inputs[element.label])
        for connect in self.pending:
            connect()
        for element in elements:
            _report_unused(element, inputs[element.label].used)

    def in_order_of_need(self) -> list[Element]:
        """Each after those from which it takes its size, and within a loop in the file's order."""
        needs = nx.DiGraph()
        needs.add_nodes_from(self.elements)
        for element in self.elements.values():
            if element.kind in RULES.keys() - dynamics.SELF_SIZED:
                needs.add_edges_from((label, element.label) for label, _ in element.inputs)
        loops = nx.condensation(needs)
        members = {
            loop: sorted((self.elements[label] for label in labels), key=lambda e: e.index)
            for loop, labels in loops.nodes(data="members")
        }
        order = nx.lexicographical_topological_sort(loops, lambda loop: members[loop][0].index)
        return [element for loop in order for element in members[loop]]

    def build(self, element: Element, inputs: Inputs) -> None:
        builder = Builder(self.graph, element)
        if element.kind in RULES:
            outputs = RULES[element.kind](builder, element, inputs)
        else:
            outputs = custom_element(builder, element, inputs, list(self.elements.values()))
        self.outputs[element.label] = outputs
        own = outputs.pop("own", None) or next(iter(outputs.values()))
        assert isinstance(own, MatlabArray)
        self.graph.nodes[own.node]["name"] = element.label

    def read(self, reader: Element, label: str, component: str | None) -> MatlabArray:
        source = self.elements[label]
        late = source.index >= reader.index
        self.read_labels.add(label)
        if label not in self.outputs:
            return self.relay(reader, source, component)
        outputs = self.outputs[label]
        component = component or next(iter(outputs))
        if component not in outputs:
            problem = unknown("importable component", component, outputs)
            reader.refuse(f"its input {label!r} has {problem}")
        if (key := (label, component, late)) not in self.values:
            output = outputs[component]
            self.values[key] = (
                output.read(late) if isinstance(output, MatlabArray) else output(late)
            )
            self.graph.nodes[self.values[key].node]["component"] = component
        return self.values[key]

    def relay(self, reader: Element, source: Element, component: str | None) -> MatlabArray:
        """Stands in for an element of a loop that holds no field, by its declared size."""
        builder = Builder(self.graph, source)
        relay = builder.new("sum", _declared(source, component))

        def close() -> None:
            value = self.read(reader, source.label, component)
            if value.shape != relay.shape:
                source.refuse(f"in a loop without a field, its size must be {spelt(value.shape)}")
            builder.feed(relay, value)

        self.pending.append(close)
        return relay


def _declared(element: Element, component: str | None) -> Shape:
    size = element.size("outputSize" if element.kind == "ExpandDimension" else "size")
    sums = {"fullSum": (1, 1), "verticalSum": (1, size[1]), "horizontalSum": (1, size[0])}
    is_row = element.kind.endswith("WeightMatrix") and component != "weights"
    return (1, size[1]) if is_row else sums.get(component or "", size)


def _report_unused(element: Element, used_inputs: set[int]) -> None:
    for key in sorted(element.parameters.keys() - element.asked):
        element.notice(
            "unused parameter",
            f"{unknown('parameter', key, element.asked)} cosivina ignores it too.",
        )
    for index, (label, _) in enumerate(element.inputs):
        if index not in used_inputs:
            element.notice(
                "unused input", f"a {element.kind} does not read this further input: {label!r}."
            )
