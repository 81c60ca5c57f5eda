"""How boxes and arrows look, as Graphviz attributes."""

import html
import textwrap
from typing import NamedTuple

import pygraphviz

from dftgraph.draw.geometry import Area
from dftgraph.draw.schematic import Arrow, Box, Loss
from dftgraph.draw.signs import Sign

Attributes = dict[str, str]

FONT = "Helvetica,Arial,sans-serif"
INK, FAINT = "#1f2933", "#5b6673"
GREY, PALE = "#a9aeb5", "#ececee"  # of what is removed
TITLE_LENGTH = 11
TEXT_SIZE = 13  # one size for all of an overview, whose smallest text decides how far it shrinks
NOTE_SIZE = 10  # of the parameters that `detail` adds
STACK_OFFSET = 4


class Form(NamedTuple):
    meaning: str
    shape: str
    fill: str
    outline: str
    width: float  # the least, in points
    height: float
    style: str = "filled"


FORMS = {
    "node": Form("node", "ellipse", "#ffffff", "#35618f", 44, 44),
    "line": Form("1-D field", "box", "#e3eefa", "#35618f", 104, 36),
    "plane": Form("2-D field", "box", "#b5d0ee", "#35618f", 104, 74),
    "volume": Form("3-D or higher", "box3d", "#8fb6e2", "#35618f", 104, 80),
    "trace": Form("memory trace", "box", "#ffd98a", "#a97413", 64, 30, "filled,rounded"),
    "stimulus": Form("stimulus", "hexagon", "#ece3f6", "#74549c", 70, 36),
    "transform": Form("transform", "diamond", "#d5d9de", "#555e69", 72, 56),
    "operator": Form("operator", "box", "#ffffff", "#555e69", 56, 36, "filled,rounded"),
    "group": Form("group", "folder", "#f1f5f9", "#555e69", 48, 56),
    "readout": Form("read-out", "note", "#ffffff", "#555e69", 64, 30),
}


class ArrowStyle(NamedTuple):
    meaning: str
    colour: str
    head: str
    style: str = "solid"


# The heads tell the signs apart in grey, and this green and this red differ to the colour-blind.
LINES: dict[Sign, ArrowStyle] = {
    "excites": ArrowStyle("excitatory", "#00705c", "normal"),
    "inhibits": ArrowStyle("inhibitory", "#e0500f", "dot"),
    "mixed": ArrowStyle("both signs", "#8a4fb0", "diamond"),
    "reads": ArrowStyle("is read by", FAINT, "vee"),
    "silent": ArrowStyle("gain 0", FAINT, "onormal", "dotted"),
}


def new_graph(**attributes: str) -> pygraphviz.AGraph:
    """An empty graph in the diagrams' font, in which two nodes may have several arrows."""
    graph = pygraphviz.AGraph(name="model", strict=False, directed=True, **attributes)
    graph.node_attr["fontname"] = graph.edge_attr["fontname"] = FONT
    return graph


def text(words: str, size: float, colour: str = INK, bold: bool = False) -> str:
    """Any text as part of an HTML-like label, in which a backslash would start an escape."""
    printable = "".join(char if char.isprintable() else " " for char in words)
    safe = html.escape(printable).replace("\\", "\\\\") or " "
    inner = f"<B>{safe}</B>" if bold else safe
    return f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{inner}</FONT>'


def text_place(words: str, left: float, y: float, size: float) -> Area:
    """About the room that a line of text takes."""
    width = 0.54 * size * len(words) + 4
    return Area(left + width / 2, y, width, size)


def heading_place(group: str, frame: Area) -> Area:
    left, _, _, top = frame.sides
    return text_place(group, left + 9, top - 12, TEXT_SIZE)


def outline(form_name: str, loss: Loss = "none") -> Attributes:
    form = FORMS[form_name]
    return {
        "shape": form.shape,
        "style": form.style + ("" if loss == "none" else ",dashed"),
        "fillcolor": {"none": form.fill, "some": f"{form.fill};0.5:{PALE}", "all": PALE}[loss],
        "color": GREY if loss == "all" else form.outline,
    }


def box_attributes(box: Box) -> Attributes:
    form = FORMS[box.form]
    ink, faint = (GREY, GREY) if box.loss == "all" else (INK, FAINT)
    spaced = box.title.replace("_", " ").replace(".", ". ")
    length = TITLE_LENGTH + (6 if form.shape == "box" else 0)
    wrapper = textwrap.TextWrapper(length, break_long_words=False, break_on_hyphens=False)
    title = [line for part in spaced.splitlines() for line in wrapper.wrap(part)]
    marks = [
        text(mark, 15, GREY if mark in box.removed_marks else INK, bold=True)
        for mark in dict.fromkeys(mark for _, mark in box.marks)
    ]
    rows = [text(", ", 15, ink, bold=True).join(marks)] if marks else []
    rows += [text(line.replace(". ", "."), TEXT_SIZE, ink) for line in title]
    if box.dims and box.form in ("line", "plane", "volume"):
        dims = " \N{MULTIPLICATION SIGN}\xa0".join(box.dims)
        rows += [text(line, TEXT_SIZE, faint) for line in wrapper.wrap(dims)]
    rows += [text(note, NOTE_SIZE, ink) for note in box.notes]
    cells = "".join(f"<TR><TD>{row}</TD></TR>" for row in rows or [" "])
    return outline(box.form, box.loss) | {
        "label": f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{cells}</TABLE>>',
        "width": f"{form.width / 72:.3f}",
        "height": f"{form.height / 72:.3f}",
        "margin": "0.07,0.04" if form.shape.startswith(("box", "note")) else "0.02",
        "penwidth": "2.6" if box.focused else "1.1",
    }


def arrow_attributes(arrow: Arrow) -> Attributes:
    line, back = LINES[arrow.sign], LINES[arrow.back or arrow.sign]
    losses = arrow.loss, arrow.back_loss if arrow.back else arrow.loss
    head, tail = (
        GREY if loss == "all" else each.colour
        for each, loss in zip((line, back), losses, strict=True)
    )
    return {
        # Each half of a reciprocal link has the colour of the head that it ends in.
        "color": head if head == tail else f"{tail};0.5:{head}",
        "style": "dashed" if "some" in losses or "none" not in losses else line.style,
        "dir": "both" if arrow.back else "forward",
        "arrowhead": line.head,
        "arrowtail": back.head,
        "arrowsize": "0.8",
        "penwidth": "1.4",
    }


def note_attributes(arrow: Arrow) -> Attributes:
    colour = GREY if arrow.loss == "all" else LINES[arrow.sign].colour
    label = f"<{text(arrow.note, NOTE_SIZE, colour)}>"
    look = {"shape": "box", "style": "filled,rounded", "fillcolor": "white", "penwidth": "0.6"}
    return look | {"color": colour, "label": label}


def note_place(note: str, x: float, y: float) -> Area:
    return Area(x, y, text_place(note, 0, 0, NOTE_SIZE).width + 3, NOTE_SIZE + 4)
