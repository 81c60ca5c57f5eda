"""Means over two factors, as colours and as numbers."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from dftgraph.measures.quantities import Matrix, Quantity
from dftgraph.plot import style
from dftgraph.plot.sheet import note
from dftgraph.report.axes import HALO, length_mm, name_ticks
from dftgraph.report.chart import LETTER_MM, Chart, ChartPanel, wrapped
from dftgraph.report.points import Point
from dftgraph.report.scales import AxisScale, scale_of

CELL_MM = 8.5, 6  # in which a heat map has room for a mean above its standard error
CELL_WITH_REMARK_MM = 12, 9


def map_chart(title: str, means: Sequence[tuple[str, Matrix]], remark: str) -> Chart:
    """A panel for each named matrix, all with the same colours."""
    first, values = means[0][1], np.concatenate([matrix.values.ravel() for _, matrix in means])
    scale = scale_of(first.quantity, Quantity(), values, ring=first.ring)
    panels = [ChartPanel(name, partial(heat_map, matrix=each, scale=scale)) for name, each in means]
    caption = f"Means over participants, ± standard errors.{remark}"
    return Chart(title, caption, panels, max(room_for(matrix) for _, matrix in means))


def room_for(matrix: Matrix, remarks: bool = False) -> tuple[float, float]:
    """The size of a panel, in mm. A small map gets room for the numbers in its cells."""
    rows, columns = matrix.values.shape
    cell = (18, 13) if remarks else (14, 9)
    if columns > 10 or rows > 16:
        cell = 4, 4
    names = LETTER_MM * max(map(len, matrix.rows))
    return max(58, 24 + names + cell[0] * columns), min(max(46, 20 + cell[1] * rows), 180)


def heat_map(
    axes: Axes,
    matrix: Matrix,
    scale: AxisScale,
    people: Sequence[float] = (),
    chance: float | None = None,
    points: Mapping[tuple[int, int], Point] = {},
) -> None:
    """Means as colours, and as numbers where they fit. People and chance are on the colour bar.

    `points` holds the point behind each cell, by row and column, if a mean may lack trials.
    """
    lacks = {cell: point.lacks for cell, point in points.items() if point.lacks}
    values, (height, width) = matrix.values, matrix.values.shape
    errors = np.full(values.shape, math.nan) if matrix.errors is None else matrix.errors
    ring = scale.ring
    low, high = (ring.start, ring.start + ring.length) if ring else (scale.low, scale.high)
    colours = "twilight" if ring else style.SEQUENTIAL
    edges = np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5
    mesh = axes.pcolormesh(*edges, values, vmin=low, vmax=high, cmap=colours)
    if np.isnan(values).any():
        hatched: dict[str, Any] = {"facecolor": "white", "edgecolor": "0.5", "hatch": "xxxx"}
        behind = Rectangle((-0.5, -0.5), width, height, zorder=0, linewidth=0, **hatched)
        axes.add_patch(behind).set_label("undefined")
    for y, x in np.argwhere(np.zeros(values.shape) if matrix.marks is None else matrix.marks):
        for colour, thickness, label in (("w", 2.2, ""), (style.COLOURS[4], 1.1, matrix.marked)):
            frame = Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, clip_on=False, label=label)
            axes.add_patch(frame).set(edgecolor=colour, linewidth=thickness)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    room = 0.85 * length_mm(axes.xaxis), length_mm(axes.yaxis)  # the colour bar takes the rest
    name_ticks(axes.xaxis, range(width), matrix.columns, room[0])
    name_ticks(axes.yaxis, range(height), matrix.rows)
    across, digits = wrapped(matrix.axes[1], room[0]), _digits(max(abs(low), abs(high)))
    cell_mm = CELL_WITH_REMARK_MM if lacks else CELL_MM
    if room[0] >= width * cell_mm[0] and room[1] >= height * cell_mm[1]:
        for y, x in np.argwhere(~np.isnan(values)):
            error = "" if np.isnan(errors[y, x]) else f"\n±{errors[y, x]:{digits}}"
            dark = np.dot(mesh.to_rgba(values[y, x])[:3], (0.3, 0.59, 0.11)) < 0.5
            text = f"{values[y, x]:{digits}}{error}\n{lacks.get((y, x), '')}".rstrip()
            axes.text(x, y, text, ha="center", va="center", color="w" if dark else "k")
    else:
        if not np.isnan(errors).all():
            across += f"\nstandard errors up to {np.nanmax(errors):{digits}}"
        if lacks:
            down, along = np.transpose(list(lacks))
            axes.plot(along, down, "o", color="w", mec="k", label="lacks trials or participants")
            fewest = min(lacks, key=lambda cell: (points[cell].responded, points[cell].n))
            across += f"\ndots rest on as few as {lacks[fewest]}"
    axes.set(xlabel=across, ylabel=wrapped(matrix.axes[0], room[1]))

    bar = axes.figure.colorbar(mesh, ax=axes, label=wrapped(scale.label, room[1] + 8)).ax
    marks = [("people", ">", value) for value in people] + [("chance", "_", chance)]
    for label, marker, value in marks:
        if value is not None:
            look: dict[str, Any] = {"marker": marker, "ms": 7, "ls": "", "mec": "k", "mfc": "w"}
            look["path_effects"] = HALO
            at = ring.wrap(value) if ring else value
            bar.plot(0.5, at, transform=bar.get_yaxis_transform(), clip_on=False, **look)
            axes.plot([], [], label=f"{label}, on the colour bar", **look)
    cells = {"row": np.array(matrix.rows)[:, None], "column": matrix.columns}
    marked = {} if matrix.marks is None else {"marked": matrix.marks.astype(int)}
    if points:
        counts = np.full((2, height, width), math.nan)
        for (y, x), point in points.items():
            counts[:, y, x] = point.n, point.responded
        marked |= {"n": counts[0], "responded": counts[1]}
    note(axes, **cells, mean=values, se=errors, **marked)
    note(axes, row="people", mean=list(people))


def _digits(largest: float) -> str:
    """The format that gives three digits of the largest number, and as many decimals of others."""
    order = math.floor(math.log10(largest))
    return f".{max(0, 2 - order)}f" if -3 <= order <= 5 else ".2g"
