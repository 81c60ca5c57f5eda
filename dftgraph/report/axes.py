"""What all panels share: the look of their lines, and the names along their axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.patheffects import withStroke

from dftgraph.figures.figure_size import MM_PER_INCH
from dftgraph.measures.rings import Ring
from dftgraph.nodes import Array
from dftgraph.plot import style
from dftgraph.report.chart import LETTER_MM, LINE_MM

HALO = [withStroke(linewidth=1.8, foreground="w")]  # so that a black line shows on a dark bar
CHANCE: dict[str, Any] = {"color": style.INK, "linestyle": ":", "linewidth": 0.9, "zorder": 2.5}
CHANCE["path_effects"] = HALO
REMARK: dict[str, Any] = {"color": style.INK, "path_effects": HALO, "zorder": 4}


class Series(dict[str, int]):
    """Numbers the lines of a figure as they appear, so that each looks alike in every panel."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, len(self))


def name_ticks(axis: Axis, places: Sequence[float], names: Sequence[str], mm: float = 0) -> None:
    """Name places on an axis. Names that would collide are turned, and then only some are shown."""
    room = (mm or length_mm(axis)) / len(names)
    longest = max(len(line) for name in names for line in name.split("\n"))
    turned = axis is axis.axes.xaxis and LETTER_MM * (longest + 1) > room
    every = math.ceil(0.75 * LINE_MM / room)
    if turned:
        names = [name.replace("\n", ", ") for name in names]
    look: dict[str, Any] = {"rotation": 45 if room > 4 else 90, "rotation_mode": "anchor"}
    look |= {"ha": "right", "va": "center_baseline" if room <= 4 else "top"}
    axis.set_ticks(places[::every], names[::every], **look if turned else {})


def length_mm(axis: Axis) -> float:
    """Roughly how long an axis is, since the figure has not been laid out yet."""
    axes = axis.axes
    pixels = axes.bbox.width if axis is axes.xaxis else axes.bbox.height
    return float(pixels / axes.figure.dpi * MM_PER_INCH)


def unbroken(line: Array, ring: Ring | None) -> Array:
    """A line on a ring goes the shorter way from each point to the next, even past the cut."""
    if ring:
        line, defined = line.copy(), ~np.isnan(line)
        line[defined] = np.unwrap(line[defined], period=ring.length)
    return line
