"""The figures of a scan: hysteresis loops, regimes and phase plots."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from scipy import ndimage

from dftgraph.errors import InputError, unknown
from dftgraph.figures.figure_size import MM_PER_INCH
from dftgraph.plot.sheet import note
from dftgraph.plot.style import INK, area, line
from dftgraph.report.axes import length_mm
from dftgraph.report.chart import LINE_MM, Chart, ChartPanel
from dftgraph.results.tables import records
from dftgraph.scanning.final_states import SETTLED
from dftgraph.scanning.hysteresis import CROSSING
from dftgraph.scanning.regimes import NO_PEAK, REGIMES
from dftgraph.scanning.scan_setup import ScanSetup
from dftgraph.scanning.tables import Tables, of_node

Box = tuple[float, float, float, float]  # left, right, bottom, top
BEHIND_TEXT = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
LABEL_MM = 4  # the room that an upright label needs
PANEL_MM = 80, 65  # the least size of a plot
REGIMES_MM = 22  # the height of a plot of only the regimes, without its legend
STRIP = 0.12  # the height of the regimes beneath a loop, as a share of the loop's
NEEDS = {"map": "two parameters", "phase": "a node without dimensions that settles"}


class FieldCharts:
    """The charts of one field, by their kind."""

    def __init__(self, setup: ScanSetup, tables: Tables, node: str) -> None:
        self.setup, self.node, self.varied = setup, node, setup.ranges[0]
        self.tables = {name: of_node(table, node) for name, table in tables.items()}
        title = f"{node}, with no input on" if setup.inputs_to_hold(node) else node
        self.charts = {
            "loop": Chart(
                f"Hysteresis loop of {node}",
                "The state in which it settles on the way up and down. Dotted lines mark "
                "the edges, and the strip shows the regime that it reaches from rest.",
                [ChartPanel(title, self._loop)],
                PANEL_MM,
            ),
            "regimes": Chart(f"Regimes of {node}", "", [ChartPanel(title, self._regimes)]),
        }
        if "map" in tables:
            caption = "The regime that it reaches from rest, at each pair of values that was tried."
            panels = [ChartPanel(title, self._map)]
            self.charts["map"] = Chart(f"Map of the regimes of {node}", caption, panels, PANEL_MM)
        if not self.tables["phase"].empty:
            caption = "Its rate of change and fixed points, with all other fields as they settled."
            panels = [ChartPanel(title, self._phase)]
            self.charts["phase"] = Chart(f"Phase plot of {node}", caption, panels, PANEL_MM)

    def of_report(self, in_file_names: str) -> list[Chart]:
        """The regimes need no chart of their own, since the loop has them."""
        return [
            replace(chart, file_name=f"{kind}-{in_file_names}")
            for kind, chart in self.charts.items()
            if kind != "regimes"
        ]

    def plot(self, kind: str, axes: Axes | None, width_mm: float) -> Axes:
        if kind not in self.charts:
            if kind in NEEDS:
                raise InputError(f"{self.node!r} has no {kind} plot, which needs {NEEDS[kind]}")
            raise InputError(unknown("picture", kind, {*self.charts, *NEEDS}))
        if axes is not None:
            self.charts[kind].plot(axes)
            # Inside the axes, it would cover regimes and the names of edges.
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
            return axes
        sheet = self.charts[kind].sheet(width_mm)
        if kind == "regimes":
            legend_mm = LINE_MM * len(sheet.legends[0].texts)
            sheet.set_figheight((REGIMES_MM + legend_mm) / MM_PER_INCH)
        return sheet.axes[0]

    def _loop(self, axes: Axes) -> None:
        ways = self.tables["states"].groupby("direction", sort=False)
        for index, (direction, way) in enumerate(ways):
            style, settled = line(index), way.state == SETTLED
            axes.plot(way.value, way.top_most.where(settled), label=direction, **style)
            if not settled.all():
                band = way.value, way.top_least, way.top_most, ~settled
                hatched = {"hatch": area(1 + index)["hatch"], "edgecolor": style["color"]}
                label = f"{direction}, unsettled"
                axes.fill_between(*band, facecolor="none", label=label, **hatched)
            note(axes, **way.to_dict("list"))
        axes.axhline(0, color=INK, linewidth=0.5)
        quantity = "highest activation" if self.setup.model.dims(self.node) else "activation"
        axes.set_ylabel(f"{quantity} (a.u.)")

        # The strip lies below the lowest activation, where the scale ends.
        bottom, top = axes.get_ylim()
        height = STRIP * (top - bottom)
        axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
        axes.spines["left"].set_bounds(bottom, top)
        axes.set_ylim(bottom - 1.3 * height, top)
        self._strip(axes, bottom - 1.3 * height, bottom - 0.3 * height)
        self._mark_edges(axes)

    def _mark_edges(self, axes: Axes) -> None:
        """Of edges that are too close for two labels, a threshold crossing goes without."""
        varied, least_gap = self.varied, LABEL_MM / length_mm(axes.xaxis)
        labelled: list[float] = []
        edges = records(self.tables["instabilities"])
        for edge in sorted(edges, key=lambda edge: edge["name"] == CROSSING):
            axes.axvline(edge["value"], color=INK, linewidth=0.5, linestyle=":")
            share = (edge["value"] - varied.low) / (varied.high - varied.low)
            if any(abs(share - other) <= least_gap for other in labelled):
                continue
            labelled.append(share)
            on_left = share > 0.9 or (edge["direction"] == "down" and share > 0.1)
            axes.annotate(
                f"{edge['name']}, {varied.text(edge['value'])}",
                xy=(share, 0.57),
                xytext=(-2 if on_left else 2, 0),
                xycoords="axes fraction",
                textcoords="offset points",
                rotation=90,
                ha="right" if on_left else "left",
                va="center",
                bbox=BEHIND_TEXT,
            )

    def _regimes(self, axes: Axes) -> None:
        axes.set(ylim=(0, 1), yticks=[])
        self._strip(axes, 0, 1)

    def _strip(self, axes: Axes, bottom: float, top: float) -> None:
        varied, stretches, middle = self.varied, self.tables["regimes"], (bottom + top) / 2
        for regime, own in stretches.groupby("regime", sort=False):
            ends = zip(own.low, own.high, strict=True)
            _paint(axes, str(regime), [(low, high, bottom, top) for low, high in ends])
        note(axes, **stretches.to_dict("list"))
        axes.set(xlabel=varied.label, xlim=(varied.low, varied.high))
        axes.set_yticks([middle], ["from\nrest"], minor=True)
        _mark_model(axes, varied.own, middle)

    def _map(self, axes: Axes) -> None:
        (first, second), cells = self.setup.ranges, self.tables["map"]
        grid = cells.pivot(index="first", columns="second", values="regime")
        xs, ys = grid.index.to_numpy(), grid.columns.to_numpy()
        across, up = (list(pairwise([v[0], *(v[:-1] + v[1:]) / 2, v[-1]])) for v in (xs, ys))
        for regime in REGIMES:
            inside = grid.to_numpy() == regime
            if not inside.any():
                continue
            _paint(axes, regime, [(*across[i], *up[j]) for i, j in np.argwhere(inside)])
            depth = ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
            if depth.max() > max(1, 0.09 * len(xs)):  # a narrow region is named by the legend alone
                deepest = np.argwhere(depth == depth.max())
                i, j = deepest[len(deepest) // 2]
                words = regime.replace(" and ", " and\n")
                if depth.max() < 0.15 * len(xs):
                    words = words.replace("-", "-\n")
                axes.text(xs[i], ys[j], words, ha="center", va="center", bbox=BEHIND_TEXT)
        note(axes, **cells.to_dict("list"))
        axes.set(xlabel=first.label, ylabel=second.label)
        axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
        _mark_model(axes, first.own, second.own)

    def _phase(self, axes: Axes) -> None:
        curves, points = self.tables["phase"], self.tables["fixed_points"]
        axes.axhline(0, color=INK, linewidth=0.5)
        for index, (value, curve) in enumerate(curves.groupby("value")):
            label = f"{self.varied.path} = {value:g}"
            axes.plot(curve.activation, curve.rate_per_ms, label=label, **line(index))
        for stable, label, fill in ((True, "stable", "black"), (False, "unstable", "white")):
            if len(at := points.activation[points.stable == stable]):
                axes.plot(at, 0 * at, "o", color="black", markerfacecolor=fill, ms=4.5, label=label)
        note(axes, **curves.to_dict("list"))
        note(axes, **points.to_dict("list"))
        axes.set(xlabel="activation (a.u.)", ylabel="rate of change (a.u. per ms)")


def _paint(axes: Axes, regime: str, boxes: Sequence[Box]) -> None:
    """One patch for all the boxes, since separate ones would show their seams."""
    corners = np.array([[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, x1, y0, y1 in boxes])
    style = area(REGIMES.index(regime))
    colour = np.array(to_rgb("0.65" if regime == NO_PEAK else style["facecolor"]))
    outline = Path.make_compound_path_from_polys(corners)
    colours = {"facecolor": 0.8 + 0.2 * colour, "edgecolor": 0.35 + 0.65 * colour}
    axes.add_patch(PathPatch(outline, hatch=style["hatch"], linewidth=0, label=regime, **colours))


def _mark_model(axes: Axes, x: float | None, y: float | None) -> None:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    if x is not None and y is not None and left <= x <= right and bottom <= y <= top:
        label = "the model's value"
        axes.plot(x, y, "k*", label=label, ms=9, mec="white", mew=0.5, clip_on=False, zorder=4)
