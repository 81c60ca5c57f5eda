"""The pictures of a scan. Each function draws one field on the axes that it is given."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation
from scipy import ndimage

from dftgraph.figures.figure_size import MM_PER_INCH
from dftgraph.plot.sheet import Sheet, note
from dftgraph.plot.style import INK, area, line, styled
from dftgraph.scanning.regimes import NO_PEAK, REGIMES
from dftgraph.scanning.settling import SETTLED
from dftgraph.scanning.sweeping import CROSSING

if TYPE_CHECKING:
    from dftgraph.scanning.results import Scan

Box = tuple[float, float, float, float]  # left, right, bottom, top
BEHIND_TEXT = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
LABEL_MM, LEGEND_COLUMN_MM = 4, 45  # the room that an upright label and a legend's entry need


def loop(found: "Scan", node: str, axes: Axes) -> None:
    _loop_without_legend(found, node, axes)
    _legend_below(axes)


def _loop_without_legend(found: "Scan", node: str, axes: Axes) -> None:
    varied, states = found.problem.ranges[0], found.table_of("states", node)
    for index, (direction, way) in enumerate(states.groupby("direction", sort=False)):
        style, settled = line(index), way.state == SETTLED
        axes.plot(way.value, way.top_most.where(settled), label=direction, **style)
        if not settled.all():
            band = way.value, way.top_least, way.top_most, ~settled
            hatched = {"hatch": area(1 + index)["hatch"], "edgecolor": style["color"]}
            axes.fill_between(*band, facecolor="none", label=f"{direction}, unsettled", **hatched)
        note(axes, **way.to_dict("list"))
    axes.axhline(0, color=INK, linewidth=0.5)

    labelled: list[float] = []
    edges = sorted(found.of("instabilities", node), key=lambda edge: edge[-1] == CROSSING)
    for direction, value, *_, name in edges:
        axes.axvline(value, color=INK, linewidth=0.5, linestyle=":")
        share = (value - varied.low) / (varied.high - varied.low)
        if all(
            abs(share - other) > LABEL_MM / _width_mm(axes) for other in labelled
        ):  # the table has them all
            labelled.append(share)
            side = -1 if share > 0.9 or (direction == "down" and share > 0.1) else 1
            axes.annotate(
                f"{name}, {varied.text(value)}",
                (share, 0.5),
                (2 * side, 0),
                "axes fraction",
                "offset points",
                rotation=90,
                ha="left" if side > 0 else "right",
                va="center",
                bbox=BEHIND_TEXT,
            )
    quantity = "highest activation" if found.problem.model.dims(node) else "activation"
    axes.set(xlabel=varied.label, ylabel=f"{quantity} (a.u.)", title=_title(found, node))
    axes.set_xlim(varied.low, varied.high)


def regimes(found: "Scan", node: str, axes: Axes) -> None:
    varied, stretches = found.problem.ranges[0], found.table_of("regimes", node)
    for regime, own in stretches.groupby("regime", sort=False):
        _paint(axes, regime, [(*ends, 0, 1) for ends in zip(own.low, own.high, strict=True)])
    note(axes, **stretches.to_dict("list"))
    axes.set(xlabel=varied.label, xlim=(varied.low, varied.high), ylim=(0, 1), yticks=[])
    axes.set_ylabel("from\nrest")
    _mark_model(axes, varied.own, 0.5)
    _legend_below(axes)


def regime_map(found: "Scan", node: str, axes: Axes) -> None:
    (first, second), cells = found.problem.ranges, found.table_of("map", node)
    grid = cells.pivot(index="first", columns="second", values="regime")
    xs, ys = grid.index.to_numpy(), grid.columns.to_numpy()
    across, up = (list(pairwise([v[0], *(v[:-1] + v[1:]) / 2, v[-1]])) for v in (xs, ys))
    for regime in (regime for regime in REGIMES if regime in grid.to_numpy()):
        inside = grid.to_numpy() == regime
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
    axes.set(xlabel=first.label, ylabel=second.label, title=_title(found, node))
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
    _mark_model(axes, first.own, second.own)
    _legend_below(axes)


def phase(found: "Scan", node: str, axes: Axes) -> None:
    curves, points = found.table_of("phase", node), found.table_of("fixed_points", node)
    axes.axhline(0, color=INK, linewidth=0.5)
    for index, (value, curve) in enumerate(curves.groupby("value")):
        label = f"{found.problem.ranges[0].path} = {value:g}"
        axes.plot(curve.activation, curve.rate_per_ms, label=label, **line(index))
    for stable, label, fill in ((True, "stable", "black"), (False, "unstable", "white")):
        if len(at := points.activation[points.stable == stable]):
            axes.plot(at, 0 * at, "o", color="black", markerfacecolor=fill, ms=4.5, label=label)
    note(axes, **curves.to_dict("list"))
    note(axes, **points.to_dict("list"))
    axes.set(xlabel="activation (a.u.)", ylabel="rate of change (a.u. per ms)", title=node)
    _legend_below(axes)


Drawing = Callable[["Scan", str, Axes], None]
# By kind of picture: its function, and the table that it needs.
PICTURES: dict[str, tuple[Drawing, str]] = {
    "loop": (loop, "states"),
    "regimes": (regimes, "regimes"),
    "map": (regime_map, "map"),
    "phase": (phase, "phase"),
}


def draw(found: "Scan", kind: str, node: str, axes: Axes | None, width_mm: float) -> Axes:
    """Without axes, a new figure is made, in which a loop has its regimes beneath it."""
    with styled():
        if axes is None and kind == "loop":
            axes, strip = _sheet(kind, width_mm).subplots(2, sharex=True, height_ratios=[10, 1])
            _loop_without_legend(found, node, axes)
            regimes(found, node, strip)
            _legend_below(strip, axes)
            axes.set_xlabel("")
        else:
            axes = axes or _sheet(kind, width_mm).add_subplot()
            PICTURES[kind][0](found, node, axes)
    return axes


def _sheet(kind: str, width_mm: float) -> Sheet:
    return Sheet(width_mm, 30 if kind == "regimes" else min(45 + 0.35 * width_mm, 110))


def sheets(found: "Scan", width_mm: float) -> Iterator[tuple[str, Sheet]]:
    """Every figure of a scan, with a name that any file system takes."""
    taken: set[str] = set()
    for node in found.problem.nodes:
        stem = re.sub(r"[^\w.-]", "_", node)[:60]
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        for kind in ("loop", "map", "phase"):
            if found.of(PICTURES[kind][1], node):
                sheet = draw(found, kind, node, None, width_mm).figure
                assert isinstance(sheet, Sheet)
                yield f"{kind}-{stem}", sheet


def _title(found: "Scan", node: str) -> str:
    return f"{node}, with no input on" if found.problem.inputs_to_hold(node) else node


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


def _width_mm(axes: Axes) -> float:
    return axes.bbox.width / axes.figure.dpi * MM_PER_INCH


def _legend_below(axes: Axes, *others: Axes) -> None:
    """It hangs 0.3 inches beneath the axes, and so clears their label at any size."""
    figure, columns = axes.figure, max(1, int(_width_mm(axes) / LEGEND_COLUMN_MM + 0.6))
    below = axes.transAxes + ScaledTranslation(0, -0.3, figure.dpi_scale_trans)
    entries = [entry for each in (*others, axes) for entry in each.get_legend_handles_labels()[0]]
    axes.legend(
        handles=entries,
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
    )
