"""A model's diagram: its schematic is folded, laid out and rendered."""

import io
import logging
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
from PIL import Image

from dftgraph.arguments import takes_numpy
from dftgraph.draw import folds
from dftgraph.draw.dot_graph import DotGraph
from dftgraph.draw.layout import lay_out
from dftgraph.draw.lesions import with_lesion
from dftgraph.draw.schematic import Schematic, neighbourhood, schematic_of
from dftgraph.errors import InputError, Notice, unknown
from dftgraph.figures.figure_size import (
    DPI,
    MM_PER_INCH,
    POINTS_PER_INCH,
    SMALLEST_TEXT,
    check_width,
    file_format,
)
from dftgraph.files.disk import replacing
from dftgraph.model import Model

FORMATS = ("svg", "png", "pdf", "dot")
MAX_BOXES, MAX_ARROWS = 700, 1500
PNG_DPI, MAX_PNG_SIDE = 144, 6000

log = logging.getLogger("dftgraph")


@dataclass(frozen=True, repr=False)
class Diagram:
    """A picture of a model, as `diagram` returns it. A notebook shows it.

    Attributes:
        dot: Its Graphviz source, with every position given.
        elements: For each `id` of a box or arrow in the SVG, the nodes that it stands for.
        backward: For each `id` of a two-way arrow, those of its nodes that point to the start of
            its line.
    """

    dot: str
    elements: dict[str, list[str]]
    backward: dict[str, list[str]]
    _schematic: Schematic = field(compare=False)
    _caption: str = field(compare=False)
    _folded: dict[str, Callable[[], "Diagram"]] = field(compare=False)  # by how to ask for each

    def svg(self) -> str:
        """Draw the diagram for a web page.

        Returns:
            An `<svg>` element, as text.
        """
        text = _render(self.dot, "svg").decode()
        return text[text.index("<svg") :]

    def save(self, path: str | Path, width_mm: float | None = None) -> None:
        """Write the diagram to a file, and log the `notices` that apply to it.

        Args:
            path: The file, whose ending chooses the format: `.svg`, `.png`, `.pdf` or `.dot`.
            width_mm: The printed width in mm, as for `content`.
        """
        format = file_format(path, FORMATS)
        content = self.content(format, width_mm)
        with replacing(path) as draft:
            draft.write_bytes(content)
        if format in ("png", "pdf") or width_mm is not None:  # the others hold text as it is
            for notice in self.notices:
                log.warning(notice)

    @takes_numpy
    def content(self, format: str, width_mm: float | None = None) -> bytes:
        """Draw the diagram without writing a file.

        Args:
            format: `"svg"`, `"png"`, `"pdf"` or `"dot"`.
            width_mm: The printed width in mm, which must be at least `least_width_mm`. If it is
                given, an SVG holds the shapes of its letters in place of text and tooltips.

        Returns:
            The bytes of such a file.
        """
        if format not in FORMATS:
            raise InputError(unknown("diagram format", format, FORMATS))
        if width_mm is not None:
            return self._at_width(format, width_mm)
        if format == "png":
            return _render(self._printed, format, dpi=PNG_DPI, size=MAX_PNG_SIDE / PNG_DPI)
        if format == "pdf":
            return _render(self._printed, format)
        return self.dot.encode() if format == "dot" else _render(self.dot, format)

    @property
    def notices(self) -> list[Notice]:
        """Warnings about it as a PNG, as a PDF or at a printed width, such as of a missing font."""
        from dftgraph.figures.fonts import MISSING_FONT  # matplotlib is slow to load

        return [] if self._printed == self.dot else [MISSING_FONT]

    @property
    def least_width_mm(self) -> int:
        """The printed width, in mm, at which its smallest text is 7 points."""
        smallest = min(map(float, re.findall(r'POINT-SIZE="([\d.]+)"', self._printed)), default=7)
        return math.ceil(self._inches[0] * MM_PER_INCH * SMALLEST_TEXT / smallest)

    def _at_width(self, format: str, width_mm: float) -> bytes:
        check_width(width_mm)
        if format == "dot":
            raise InputError("a .dot file has no printed width: choose .pdf, .svg or .png")
        if width_mm < self.least_width_mm:
            raise InputError(self._does_not_fit(width_mm))
        across = width_mm / MM_PER_INCH
        down = across * self._inches[1] / self._inches[0]
        size = f"{across},{2 * down}!"  # the width is the side that limits it
        if format != "png":
            return _render(self._printed, f"{format}:cairo", size=size, margin=0)
        dpi = min(DPI, MAX_PNG_SIDE / max(across, down))
        image = Image.open(io.BytesIO(_render(self._printed, format, size=size, dpi=dpi)))
        image.save(file := io.BytesIO(), format, dpi=(dpi, dpi))  # Graphviz leaves the dpi out
        return file.getvalue()

    def _does_not_fit(self, width_mm: float) -> str:
        sentences = [
            f"at {width_mm:g} mm the diagram's text would be smaller than {SMALLEST_TEXT} points. "
            f"It needs {self.least_width_mm} mm."
        ]
        least = self.least_width_mm
        for how, folded in self._folded.items():
            if least > width_mm and (needed := folded().least_width_mm) < least:
                sentences.append(f"{how} needs {needed} mm.")
                least = needed
        return " ".join([*sentences, "You can also draw a part with --focus NAME."])

    @cached_property
    def _printed(self) -> str:
        """The source for a file whose letters are set here, and not by the reader's browser."""
        from dftgraph.figures.fonts import printable  # matplotlib is slow to load

        drawn, caption = self._schematic.reworded(printable), printable(self._caption)
        if (drawn, caption) == (self._schematic, self._caption):
            return self.dot
        return DotGraph(drawn, lay_out(drawn), caption).graph.to_string()

    @cached_property
    def _inches(self) -> list[float]:
        """Its width and height before any scaling."""
        root = ElementTree.fromstring(_render(self._printed, "svg"))
        return [float(side) / POINTS_PER_INCH for side in root.attrib["viewBox"].split()[2:]]

    def _repr_svg_(self) -> str:
        return self.svg()


def _render(dot: str, format: str, **attributes: float | str) -> bytes:
    graph = pygraphviz.AGraph(string=dot)
    graph.graph_attr.update(attributes)
    graph.has_layout = True
    picture: bytes = graph.draw(format=format)
    return picture


@takes_numpy
def diagram(
    model: Model,
    *,
    detail: bool = False,
    groups: bool = False,
    focus: str | Sequence[str] | None = None,
    remove: str | Sequence[str] = (),
    weaken: str | Sequence[str] = (),
) -> Diagram:
    """Draw a model's architecture. By default this gives an overview, with repeated parts stacked.

    Args:
        model: The model, as `load` gives one.
        detail: Show every node, with its gains and widths.
        groups: Show only one box for each group of nodes.
        focus: Names or globs. Show only these nodes and their neighbours.
        remove: Names or globs. Grey out these nodes and what depends on them.
        weaken: Names or globs. Mark these nodes as partly removed.

    Returns:
        The picture, which `save` writes to a file and a notebook shows.
    """
    if detail and groups:
        raise InputError("choose --detail, which shows every node, or --groups, which folds them")
    if groups and not any(node.group for node in model.nodes.values()):
        raise InputError("no node of this model has a `group`, so --groups has nothing to fold")
    lesion = _patterns(remove)
    drawn = schematic_of(model, detail)
    named = model.select(*lesion)
    if focus:
        drawn = neighbourhood(drawn, set(model.select(*_patterns(focus))))
    if not (detail or focus):
        drawn = folds.stack_siblings(
            folds.join_transforms(folds.fold_traces_and_boosts(drawn, model))
        )
    if not (detail and named):  # in detail, a lesion shows which of the copies it removes
        drawn = folds.stack_copies(drawn)
    if groups:
        drawn = folds.fold_groups(drawn)
    drawn = folds.merge_arrows(drawn, reciprocal=not detail)
    if len(drawn.boxes) > MAX_BOXES or len(drawn.arrows) > MAX_ARROWS:
        raise InputError(
            f"the diagram would have {len(drawn.boxes):,} boxes and {len(drawn.arrows):,} arrows, "
            f"and the limits are {MAX_BOXES:,} and {MAX_ARROWS:,}. Draw a part with --focus NAME."
        )
    weakened = set(model.select(*_patterns(weaken)))
    layout, removed = lay_out(drawn), {*named, *model.dependants(*lesion)}
    drawn = with_lesion(drawn, removed, weakened)
    caption = f"Removed: {', '.join(lesion)}" if named else ""
    written = DotGraph(drawn, layout, caption)
    again = partial(diagram, model, focus=focus, remove=remove, weaken=weaken)
    folded: dict[str, Callable[[], Diagram]] = {}
    if detail:
        folded["Its folded form, without --detail,"] = again
    if not groups and any(box.group for box in drawn.boxes.values()):
        folded["Folded to one box for each group, with --groups, it"] = partial(again, groups=True)
    return Diagram(
        written.graph.to_string(), written.elements, written.backward, drawn, caption, folded
    )


def _patterns(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
