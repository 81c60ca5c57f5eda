"""Arranges the panels of a figure one below the other. All lengths are in mm."""

import math
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from dftgraph.figures.figure_size import SMALLEST_TEXT
from dftgraph.figures.fonts import width_of, wrapped
from dftgraph.plot import panels
from dftgraph.plot.recorded_nodes import RecordedNode
from dftgraph.plot.snapshots import CURVES, Snapshots
from dftgraph.plot.style import STYLE

HEIGHT = 22  # of a plot without its labels
LABELS = 13  # above and below a plot
LINE = 3.8  # of text
SIDES = 28  # for the labels at both ends of a row
LEAST_SNAPSHOT = 28  # in width
SAMPLE = 11  # the piece of line in an entry of a legend, with the gaps round it


class PanelSpace(NamedTuple):
    """The room that one panel takes."""

    nodes: list[RecordedNode]  # none for the events
    rows: list[float]  # the height of each row of plots
    heading: str = ""
    as_snapshots: bool = False
    legend_height: float = 0
    legend_columns: int = 1

    @property
    def text_height(self) -> float:
        further_lines = self.heading.count("\n")
        if self.as_snapshots:
            further_lines += 1  # for their times
        return LABELS * len(self.rows) + LINE * further_lines


class Column:
    """Panels whose time axes are in line. It knows its `height` before anything is drawn.

    Nodes with at least `snapshot_dims` dimensions are shown in snapshots, and others over time.
    """

    def __init__(
        self,
        contents: list[list[RecordedNode]],
        width: float,
        snapshots: Snapshots,
        snapshot_dims: int,
    ) -> None:
        self.room, self.snapshots, self.snapshot_dims = width - SIDES, snapshots, snapshot_dims
        count = len(snapshots.samples)
        self.down = math.ceil(count / max(1, self.room // LEAST_SNAPSHOT))
        self.across = math.ceil(count / self.down)
        self.blocks = list(map(self._block, contents))
        self.heights = [h for block in self.blocks for h in [*block.rows, block.legend_height] if h]
        self.height = sum(self.heights) + sum(block.text_height for block in self.blocks)

    def fill(self, part: SubFigure, spare: float) -> None:
        """Draw the panels, and leave a height of `spare` empty below them."""
        heights = [*self.heights, spare] if spare > 0 else self.heights
        grid = part.add_gridspec(len(heights), self.across, height_ratios=heights, hspace=0)
        top = 0
        for block in self.blocks:
            lines: list[Line2D] = []
            if block.as_snapshots:
                cells = (divmod(k, self.across) for k in range(len(self.snapshots.samples)))
                row = [part.add_subplot(grid[top + down, along]) for down, along in cells]
                lines = self.snapshots.draw(row, block.nodes[0], self.across)
                row[0].set_title(f"{block.heading}\n{row[0].get_title('left')}")
            elif block.nodes:
                axes = part.add_subplot(grid[top, :])
                lines = panels.over_time(axes, block.nodes)
                axes.set_title(block.heading)
            else:
                panels.event_bars(part.add_subplot(grid[top, :]), self.snapshots.recording)
            top += len(block.rows)
            if block.legend_height:
                key = part.add_subplot(grid[top, :])
                key.set_axis_off()
                names = [self._entry(str(line.get_label())) for line in lines]
                key.legend(
                    lines, names, loc="center", ncols=block.legend_columns, columnspacing=1.2
                )
                top += 1

    def _block(self, nodes: list[RecordedNode]) -> PanelSpace:
        if not nodes:
            names = panels.stimuli(self.snapshots.recording)
            return PanelSpace(
                nodes, [len(names) * LINE * (0.4 + _most_lines(map(panels.short, names)))]
            )
        first = nodes[0]
        as_snapshots = len(first.dims) >= self.snapshot_dims
        heading = wrapped(
            panels.heading(nodes, not as_snapshots), self.room, STYLE["axes.titlesize"]
        )
        if as_snapshots:
            rows = [min(max(0.6 * self.room / self.across, HEIGHT), 2 * HEIGHT)] * self.down
            names = CURVES if first.is_activation and not first.dims[1:] else []
        else:
            rows = [HEIGHT]
            names = [panels.title(t) + panels.NO_VALUE for t in nodes] if len(nodes) > 1 else []
        entries = list(map(self._entry, names))
        widths = sorted(
            (width_of(entry, SMALLEST_TEXT) + SAMPLE for entry in entries), reverse=True
        )
        columns = max(1, sum(total <= self.room + SAMPLE for total in accumulate(widths)))
        height = LINE * math.ceil(len(entries) / columns) * _most_lines(entries)
        return PanelSpace(nodes, rows, heading, as_snapshots, height, columns)

    def _entry(self, name: str) -> str:
        return wrapped(name, self.room, SMALLEST_TEXT)


def _most_lines(texts: Iterable[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=1)
