"""Which symbol stands for which node and parameter."""

import itertools
import re
from collections import Counter

from dftgraph.equations.document import GREEK, latex_text
from dftgraph.model import Model
from dftgraph.nodes import Hebbian, Node, Noise, Projection

CUSTOMARY = {
    "amplitude": "a", "duration": "T", "gain": "c", "global": r"\gamma", "offset": "d",
    "pattern": "P", "position": r"\mu", "rate": r"\eta", "sign": r"\epsilon", "strength": "q",
    "threshold": r"\theta", "velocity": "v", "weights": "W",
}  # fmt: skip
LETTERS = {"stimulus": "s", "trace": "m", "projection": "p"}  # of the output, by kind of node
SHORT_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.]{0,13}")


def subscript(name: str) -> str:
    """A name from a model file as upright text within a formula."""
    words = "".join(GREEK.get(mark, mark) for mark in re.sub(r"[\W_]+", " ", name).strip())
    return rf"\text{{{latex_text(words)}}}"


def indices(model: Model) -> dict[str, str]:
    """The subscript of each node: its label, or else its name if that is short, or a number."""
    graph = model.wiring
    wanted: dict[str, str] = {}
    for name, node in model.nodes.items():
        if not isinstance(node, Projection):
            usable = [each for each in (node.label, name) if SHORT_NAME.fullmatch(each)]
            if usable:
                wanted[name] = subscript(usable[0])
    counts, numbers = Counter(wanted.values()), map(str, itertools.count(1))
    found = {name: index for name, index in wanted.items() if counts[index] == 1}
    for name in sorted(
        in_order(model), key=lambda n: isinstance(graph.nodes[n]["node"], Projection)
    ):
        data = graph.nodes[name]
        if name not in found:  # A field's own noise goes by the field.
            own_noise = isinstance(data["node"], Noise) and data["owner"] != name
            found[name] = found[data["owner"]] if own_noise else next(numbers)
    return found


def in_order(model: Model) -> list[str]:
    """The nodes as the file lists them, each followed by those of its parts that do something."""
    return [
        each
        for name, node in model.nodes.items()
        for each in [
            name,
            *(f"{name}:{r}" for r, part in node.parts(name).items() if not part.silent),
        ]
    ]


def variable(node: Node, part: str, index: str, prime: str = "") -> str:
    """The symbol for a node's output, or for another part of its state."""
    if part == "activation":
        letter = "u"
    elif part != "output":
        letter = rf"\mathit{{{subscript(part)}}}"
    elif node.recorded == "activation":
        letter = "g"
    elif isinstance(node, Noise | Hebbian):
        letter = r"\xi" if isinstance(node, Noise) else "w"
    else:
        letter = LETTERS.get(node.kind, "y")
    return f"{letter}{prime}_{{{index}}}"


def parameter(key: str, index: str, others: tuple[str, ...] = ()) -> str:
    """The symbol for the parameter with this YAML key, among the `others` of its node."""
    head, _, tail = key.partition("_")
    if key in CUSTOMARY and CUSTOMARY[key].lstrip("\\") not in others:
        letter, tail = CUSTOMARY[key], ""
    elif head in GREEK.values():
        letter = f"\\{head}"
    elif re.fullmatch("[A-Za-z]", head) and head not in "ugsmpwy":  # these are variables
        letter = head
    else:
        letter, tail = subscript(key), ""
    below = []
    if tail:
        below.append(subscript(tail))
    if index:
        below.append(index)
    return f"{letter}_{{{', '.join(below)}}}" if below else letter
