"""A figure of a report, which can be drawn at any width or on a user's own axes."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from dftgraph.arguments import takes_numpy
from dftgraph.errors import InputError
from dftgraph.figures import fonts
from dftgraph.figures.figure_size import MM_PER_INCH, SMALLEST_TEXT, WIDTH_MM
from dftgraph.plot.sheet import Sheet
from dftgraph.plot.style import styled

PAGE_HEIGHT_MM = 205  # for panels, which leaves room for a key, a heading and a caption
UNLABELLED = re.compile(r"|_nolegend_|_child\d+|_container\d+")  # as matplotlib labels those
LETTER_MM, LINE_MM = 1.45, 3.6  # the usual width of a letter, and the height of a line of text


class ChartPanel(NamedTuple):
    title: str
    draw: Callable[[Axes], None]


@dataclass(frozen=True, repr=False)
class Chart:
    """A figure of a report, made of titled panels that share one legend.

    Attributes:
        title: Its heading in the report.
        caption: The text beneath it.
        panels: Its panels, each with a `title`.
        panel_mm: The least width and height that a panel needs, in mm.
        file_name: Its name in a results folder. By default, its number and title.
    """

    title: str
    caption: str
    panels: Sequence[ChartPanel]
    panel_mm: tuple[float, float] = (56, 44)
    file_name: str = ""

    def plot(self, axes: Axes | Iterable[Axes] | None = None, width_mm: float = WIDTH_MM) -> Any:
        """Draw the panels.

        Args:
            axes: Your own matplotlib axes, one for each panel, which keep their style. By default,
                those of a new figure.
            width_mm: The printed width of that new figure, in mm.

        Returns:
            The axes as a list. If you gave a single `Axes`, you get that back.
        """
        if axes is None:
            return self.sheet(width_mm).axes[: len(self.panels)]
        given = [axes] if isinstance(axes, Axes) else list(np.ravel(list(axes)))  # type: ignore[arg-type]
        if len(given) != len(self.panels):
            titles = ", ".join(repr(panel.title) for panel in self.panels[:12])
            if len(self.panels) > 12:
                titles += ", ..."
            raise InputError(
                f"{self.title!r} needs {len(self.panels)} axes, not {len(given)}. To draw fewer "
                f"panels, choose them with `only`: {titles}."
            )
        for each, panel in zip(given, self.panels, strict=True):
            each.set_title(panel.title)
            panel.draw(each)
        if key := _key(given):
            given[-1].legend(key.values(), key)
        return axes if isinstance(axes, Axes) else given

    @takes_numpy
    def only(self, *panels: str | int) -> "Chart":
        """Choose some of the panels.

        Args:
            *panels: Their titles, or their numbers from 0.

        Returns:
            A chart with only those panels.
        """
        named = {panel.title: panel for panel in self.panels} | dict(enumerate(self.panels))
        if not panels or any(each not in named for each in panels):
            titles = ", ".join(repr(panel.title) for panel in self.panels)
            raise InputError(f"choose among the panels of {self.title!r}: {titles}")
        return replace(self, panels=[named[each] for each in panels])

    def save(self, path: str | Path, width_mm: float = WIDTH_MM) -> Path:
        """Write the figure, and a table of its numbers beside it.

        Args:
            path: The file, whose ending chooses the format: `.pdf`, `.svg` or `.png`.
            width_mm: The printed width, in mm.

        Returns:
            The path of the table, a CSV file.
        """
        return self.sheet(width_mm).save(path)

    def sheet(self, width_mm: float = WIDTH_MM) -> Sheet:
        """Draw all the panels on a new figure, which is as high as they need.

        Args:
            width_mm: The printed width, in mm.

        Returns:
            The matplotlib figure.
        """
        columns, height = self._grid(width_mm)
        rows = math.ceil(len(self.panels) / columns)
        with styled():
            sheet = Sheet(width_mm, rows * height)
            # All are made first, so that the panels come before their colour bars in `sheet.axes`.
            places = [sheet.add_subplot(rows, columns, k + 1) for k in range(len(self.panels))]
            for axes, panel in zip(places, self.panels, strict=True):
                axes.set_title(wrapped(panel.title, width_mm / columns - 16, SMALLEST_TEXT + 1))
                start = len(sheet.numbers)
                panel.draw(axes)
                sheet.numbers[start:] = [{"panel": panel.title} | n for n in sheet.numbers[start:]]
            height += max(map(_turned_names_mm, places))
            lines = 0
            if key := _key(places):
                labels = [wrapped(label, width_mm - 16) for label in key]
                widest = min(fonts.width_of("\n".join(labels), SMALLEST_TEXT) + 14, width_mm)
                across = int(width_mm // widest)
                sheet.legend(key.values(), labels, loc="outside lower center", ncols=across)
                lines = 1 + math.ceil(sum(label.count("\n") + 1 for label in labels) / across)
            sheet.set_figheight((rows * height + LINE_MM * lines) / MM_PER_INCH)
        return sheet

    def pages(self, width_mm: float = WIDTH_MM) -> list["Chart"]:
        """Divide the figure into parts that each fit on a page.

        Args:
            width_mm: The printed width, in mm.

        Returns:
            A chart for each page.
        """
        columns, height = self._grid(width_mm)
        count = columns * max(1, int(PAGE_HEIGHT_MM // height))
        parts = [self.panels[first : first + count] for first in range(0, len(self.panels), count)]
        if len(parts) == 1:
            return [self]
        return [
            replace(self, title=f"{self.title} ({k} of {len(parts)})", panels=p)
            for k, p in enumerate(parts, 1)
        ]

    def _grid(self, width_mm: float) -> tuple[int, float]:
        """How many panels stand side by side, and how high each is, in mm."""
        columns = max(1, min(int(width_mm // self.panel_mm[0]), len(self.panels)))
        columns = 2 if (columns, len(self.panels)) == (3, 4) else columns
        return columns, max(self.panel_mm[1], min(0.55 * width_mm / columns, 70))

    def _repr_png_(self) -> bytes:
        return self.sheet()._repr_png_()

    def __repr__(self) -> str:
        return f"<Chart {self.title!r} with {len(self.panels)} panels>"


def wrapped(text: str, mm: float, points: float = SMALLEST_TEXT) -> str:
    """Text in lines that are at most so wide. The breaks that it has are kept."""
    if fonts.width_of(text.replace(" ", "\n"), points) > mm:
        text = re.sub(r"\.(?=[^\d\s])", " .", text)  # A long path is best broken at its dots.
    return "\n".join(fonts.wrapped(line, mm, points) for line in text.split("\n"))


def _turned_names_mm(axes: Axes) -> float:
    """The height of the names below a panel, if they had to be turned."""
    turned = [name for name in axes.get_xticklabels() if name.get_rotation()]
    widths = [fonts.width_of(name.get_text(), SMALLEST_TEXT) for name in turned]
    return max(widths) * math.sin(math.radians(turned[0].get_rotation())) if turned else 0


def _key(panels: Iterable[Axes]) -> dict[str, Any]:
    """Matplotlib's own list would leave out a condition whose name begins with an underscore."""
    key = {}
    for axes in panels:
        marks: list[Any] = [*axes.get_children(), *axes.containers]
        for mark in marks:
            label = mark.get_label()  # which for an axis is no text
            if isinstance(label, str) and not UNLABELLED.fullmatch(label):
                key[label] = mark
    return {} if list(key) == ["model"] else key
