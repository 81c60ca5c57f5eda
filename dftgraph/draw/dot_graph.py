"""Writes a placed schematic as DOT in which every position is given."""

import textwrap
from collections.abc import Sequence

from dftgraph.draw import style
from dftgraph.draw.geometry import Area, Placement
from dftgraph.draw.schematic import Arrow, Box, Loss, Schematic

FRAME_FILLS = ("#f1f5f9", "#f8f4ec", "#eff6f0", "#f7f1f5", "#eef5f6", "#f4f2f9")
LEGEND_LEAST_WIDTH = 400
MAX_TOOLTIP_NAMES = 12


class DotGraph:
    def __init__(self, schematic: Schematic, layout: Placement, caption: str) -> None:
        self.elements: dict[str, list[str]] = {}
        self.backward: dict[str, list[str]] = {}
        self.graph = style.new_graph(layout="nop2", outputorder="edgesfirst", pad="0.12")
        self._count = 0
        for index, (group, place) in enumerate(layout.frames.items()):
            self._frame(group, place, FRAME_FILLS[index % len(FRAME_FILLS)])
        # Later nodes cover earlier ones, and Graphviz may write a box with an arrow out of turn.
        for key, box in schematic.boxes.items():
            if box.stacked:
                self._behind(box, layout.boxes[key])
        ids = {key: self._box(box, layout.boxes[key]) for key, box in schematic.boxes.items()}
        for arrow, route in zip(schematic.arrows, layout.routes, strict=True):
            look = style.arrow_attributes(arrow) | self._element("arrow", arrow.names)
            self.graph.add_edge(ids[arrow.source], ids[arrow.target], pos=route, **look)
            if arrow.back:
                self.backward[look["id"]] = list(arrow.back_names)
        for index, place in layout.notes.items():
            arrow = schematic.arrows[index]
            self._put(place, style.note_attributes(arrow) | self._element("note", arrow.names))
        y = self._legend(schematic, layout.bounds)
        width = max(layout.bounds.width, LEGEND_LEAST_WIDTH)
        for line in textwrap.wrap(caption, int(width / 7), max_lines=4, placeholder=" …"):
            y -= 20
            self._write(line, style.text_place(line, layout.bounds.sides[0], y, style.TEXT_SIZE))

    def _element(self, kind: str, names: Sequence[str]) -> style.Attributes:
        """The attributes through which a part of the picture is traced to the model's nodes."""
        key = f"{kind}{len(self.elements)}"
        self.elements[key] = list(names)
        tip = ", ".join(names[:MAX_TOOLTIP_NAMES])
        if len(names) > MAX_TOOLTIP_NAMES:
            tip += ", …"
        # Graphviz expands the escapes of a tooltip twice, so no backslash survives as itself.
        tip = tip.replace("&", "&amp;").replace("\\", "\N{REVERSE SOLIDUS OPERATOR}")
        return {"id": key, "tooltip": tip}

    def _put(self, place: Area, look: style.Attributes) -> str:
        self._count += 1
        name = look.get("id", f"part{self._count}")
        geometry = {
            "id": name,
            "pos": f"{place.x:.1f},{place.y:.1f}",
            "width": f"{place.width / 72:.3f}",
            "height": f"{place.height / 72:.3f}",
            "fixedsize": "shape",
        }
        self.graph.add_node(name, **{"label": "", "tooltip": " "} | look | geometry)
        return name

    def _write(self, words: str, place: Area, bold: bool = False) -> str:
        content = style.text(words, place.height, style.FAINT, bold)
        cell = f'<TD WIDTH="{place.width:.0f}" ALIGN="LEFT">{content}'
        label = f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0"><TR>{cell}</TD></TR></TABLE>>'
        return self._put(place, {"shape": "plain", "label": label})

    def _frame(self, group: str, place: Area, fill: str) -> None:
        heading = self._write(group, style.heading_place(group, place), bold=True)
        # Graphviz draws a cluster beneath the arrows, and any node above them.
        frame = self.graph.add_subgraph(
            name=f"cluster_{heading}",
            bb=",".join(f"{side:.1f}" for side in place.sides),
            style="filled,rounded",
            fillcolor=fill,
            color="#d9dee4",
            tooltip=" ",
        )
        frame.add_node(heading)

    def _behind(self, box: Box, place: Area) -> None:
        """The second outline, which makes a box a stack."""
        behind = place._replace(x=place.x - style.STACK_OFFSET, y=place.y + style.STACK_OFFSET)
        element = self._element("box", box.names + box.folded)
        self._put(behind, style.outline(box.form, box.loss) | element)

    def _box(self, box: Box, place: Area) -> str:
        element = self._element("box", box.names + box.folded)
        name = self._put(place, style.box_attributes(box) | element)
        if box.badge:
            _, _, right, top = place.sides
            self._badge(right - 3, top - 3, box.badge_loss, self._element("box", box.badge))
        return name

    def _badge(self, x: float, y: float, loss: Loss, element: style.Attributes) -> None:
        letter = style.text("m", style.TEXT_SIZE, style.GREY if loss == "all" else style.INK)
        look = style.outline("trace", loss) | {"shape": "circle", "label": f"<{letter}>"}
        self._put(Area(x, y, 18, 18), look | element)

    def _legend(self, schematic: Schematic, bounds: Area) -> float:
        """Rows of samples under the picture, for just what it holds. Returns the last row's y."""
        left, bottom, _, _ = bounds.sides
        x, y = left, bottom - 30
        for sample, meaning in _legend_entries(schematic):
            if x - left + 34 + 7 * len(meaning) > max(bounds.width, LEGEND_LEAST_WIDTH):
                x, y = left, y - 24
            self._sample(sample, x + 13, y)
            place = style.text_place(meaning, x + 32, y, style.TEXT_SIZE)
            self._write(meaning, place)
            x += 40 + place.width
        return y

    def _sample(self, sample: str, x: float, y: float) -> None:
        flat = Area(x, y, 24, 10)
        if sample in style.FORMS:
            sample_size = flat if sample in ("line", "trace") else Area(x, y, 18, 18)
            self._put(sample_size, style.outline(sample))
        elif sample == "badge":
            self._badge(x + 4, y, "none", {})
        elif sample == "stack":
            self._put(flat._replace(x=x - 3, y=y + 3), style.outline("line"))
            self._put(flat, style.outline("line"))
        elif sample in ("all", "some"):
            self._put(flat, style.outline("plane", "all" if sample == "all" else "some"))
        else:
            (sign,) = (sign for sign in style.LINES if sign == sample)
            end = self._put(Area(x, y, 1, 1), {"style": "invis"})
            path = f"e,{x + 14},{y} {x - 13},{y} {x - 7},{y} {x},{y} {x + 6},{y}"
            look = style.arrow_attributes(Arrow(end, end, sign, ()))
            self.graph.add_edge(end, end, pos=path, id=f"{end}-line", tooltip=" ", **look)


def _legend_entries(schematic: Schematic) -> list[tuple[str, str]]:
    """The name of each sample, with its meaning."""
    boxes = schematic.boxes.values()
    forms = {box.form for box in boxes}
    signs = {sign for arrow in schematic.arrows for sign in (arrow.sign, arrow.back)}
    losses = {loss for box in boxes for loss in (box.loss, box.badge_loss)}
    losses |= {loss for arrow in schematic.arrows for loss in (arrow.loss, arrow.back_loss)}

    entries = [(name, form.meaning) for name, form in style.FORMS.items() if name in forms]
    if any(box.badge for box in boxes):
        entries.append(("badge", "with memory trace"))
    if any(box.stacked for box in boxes):
        entries.append(("stack", "several alike"))
    entries += [(sign, line.meaning) for sign, line in style.LINES.items() if sign in signs]
    if "all" in losses:
        entries.append(("all", "removed"))
    if "some" in losses:
        entries.append(("some", "partly removed"))
    return entries
