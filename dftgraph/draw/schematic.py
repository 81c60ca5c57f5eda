"""A model as boxes and arrows, before anything is folded or placed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal

from dftgraph.draw.notes import link_note, node_notes
from dftgraph.draw.signs import Sign, sign_of, times
from dftgraph.model import Model, Placeholder
from dftgraph.nodes import Node
from dftgraph.nodes.dimensions import names_of

Way = tuple[str, ...]  # from a node, through any projections, to a node
Loss = Literal["none", "some", "all"]  # how much of what a box or arrow stands for is removed


@dataclass(frozen=True)
class Box:
    """One node, or several that are drawn as one."""

    names: tuple[str, ...]
    form: str  # a key of style.FORMS
    title: str
    group: str = ""
    marks: tuple[tuple[str, str], ...] = ()  # names with their labels
    dims: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    focused: bool = False
    stacked: bool = False
    folded: tuple[str, ...] = ()  # further nodes that it stands for, such as constant boosts
    badge: tuple[str, ...] = ()  # its trace, with the projections from that
    loss: Loss = "none"
    badge_loss: Loss = "none"
    removed_marks: tuple[str, ...] = ()  # the labels of removed nodes


@dataclass(frozen=True)
class Arrow:
    source: str  # keys of `Schematic.boxes`
    target: str
    sign: Sign
    names: tuple[str, ...]
    ways: tuple[Way, ...] = ()
    note: str = ""
    back: Sign | None = None  # the sign of a reciprocal link that is merged into this one
    back_ways: tuple[Way, ...] = ()
    back_names: tuple[str, ...] = ()  # those of the `names` that belong to it
    loss: Loss = "none"
    back_loss: Loss = "none"

    @property
    def ends(self) -> tuple[str, str]:
        return self.source, self.target


@dataclass(frozen=True)
class Schematic:
    boxes: dict[str, Box]  # by the name of the first node in each
    arrows: list[Arrow]

    def __hash__(self) -> int:
        return hash((*self.boxes.values(), *self.arrows))

    def links(self, key: str) -> list[Arrow]:
        return [arrow for arrow in self.arrows if key in arrow.ends]

    def reworded(self, word: Callable[[str], str]) -> "Schematic":
        """The same schematic, with `word` applied to each text that it shows."""
        boxes = {
            key: replace(
                box,
                title=word(box.title),
                group=word(box.group),
                marks=tuple((name, word(mark)) for name, mark in box.marks),
                dims=tuple(map(word, box.dims)),
                notes=tuple(map(word, box.notes)),
                removed_marks=tuple(map(word, box.removed_marks)),
            )
            for key, box in self.boxes.items()
        }
        return Schematic(boxes, [replace(arrow, note=word(arrow.note)) for arrow in self.arrows])


def schematic_of(model: Model, detail: bool) -> Schematic:
    """Projections become arrows, and every other node a box."""
    boxes = {
        name: Box(
            names=(name,),
            form=_form(node, len(model.dims(name))),
            title=name,
            group=node.group,
            marks=((name, node.label),) if node.label else (),
            dims=names_of(model.dims(name)),
            notes=node_notes(node) if detail or isinstance(node, Placeholder) else (),
        )
        for name, node in model.nodes.items()
        if not _is_arrow(model, name)
    }
    arrows = [
        _arrow(model, source, target, port, detail)
        for source, target, port in model.graph.edges(keys=True)
        if target in boxes
    ]
    return Schematic(boxes, arrows)


def neighbourhood(whole: Schematic, focus: Collection[str]) -> Schematic:
    """The arrows that are in focus or touch a box that is, with the boxes at their ends."""
    arrows = [a for a in whole.arrows if not {a.source, a.target, *a.names}.isdisjoint(focus)]
    kept = {*focus, *(end for arrow in arrows for end in arrow.ends)}
    boxes = {k: replace(box, focused=k in focus) for k, box in whole.boxes.items() if k in kept}
    return Schematic(boxes, arrows)


def _form(node: Node, rank: int) -> str:
    if node.kind == "field":
        return ("node", "line", "plane", "volume")[min(rank, 3)]
    return "operator" if node.kind == "projection" else node.kind


def _is_arrow(model: Model, name: str) -> bool:
    node = model.nodes[name]
    one_input = len(node.ports) == 1 and model.graph.in_degree(name) == 1
    return node.kind == "projection" and one_input and model.graph.out_degree(name) > 0


def _arrow(model: Model, source: str, target: str, port: str, detail: bool) -> Arrow:
    """The arrow that ends with this edge, traced back through any projections."""
    chain: list[str] = []
    while _is_arrow(model, source):
        chain.insert(0, source)
        (source,) = model.graph.predecessors(source)
    signs = [sign_of(model.nodes[name]) for name in chain]
    notes = [link_note(model.nodes[name]) for name in chain] if detail else []
    if port != "source" and (key := model.nodes[target].port_keys().get(port)):
        notes.append(key)
    sign = times(sign_of(model.nodes[source]), *signs) if chain or port == "input" else "reads"
    # Without a projection, the arrow belongs to the node whose `to` or `from` made it.
    names = tuple(chain) or (source if port == "input" else target,)
    return Arrow(source, target, sign, names, ((source, *chain, target),), ", ".join(notes))
