"""The kinds of panel in a report. Each draws on the given axes, and notes its numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from dftgraph.nodes import Array
from dftgraph.plot import style
from dftgraph.plot.sheet import note
from dftgraph.printing import MM_PER_INCH
from dftgraph.study.design.file import Value
from dftgraph.study.design.paradigm import Curves, Matrix, Row
from dftgraph.study.design.rings import Ring
from dftgraph.study.reporting.charts import LETTER_MM, LINE_MM, wrapped
from dftgraph.study.reporting.display import percent
from dftgraph.study.reporting.scales import Scale

T = TypeVar("T")

MAX_RANKED, MAX_UNDEFINED = 25, 10
MAX_TIMES = 500  # at which single trials are drawn
CELL_MM = 8.5, 6  # in which a heat map has room for a mean above its standard error
CELL_WITH_REMARK_MM = 12, 9
HALO = [withStroke(linewidth=1.8, foreground="w")]  # so that a black line shows on a dark bar
CHANCE: dict[str, Any] = {"color": style.INK, "linestyle": ":", "linewidth": 0.9, "zorder": 2.5}
CHANCE["path_effects"] = HALO
REMARK: dict[str, Any] = {"color": style.INK, "path_effects": HALO, "zorder": 4}


class Point(NamedTuple):
    """A mean of the model, where it goes in a panel, and what it is compared with."""

    x: Any
    line: str
    mean: float
    se: float
    n: int | None = None
    others: Sequence[tuple[str, Value]] = ()  # people's values and earlier simulations, by name
    chance: float | None = None
    participants: int | None = None  # that were run, with those who have no value
    responded: float = math.nan  # the share of the trials that gave a value

    @property
    def lacks(self) -> str:
        return lacking(self.n, self.participants, self.responded)

    @property
    def is_of_few(self) -> bool:
        """Whether most participants have no value here."""
        return bool(self.n and self.participants and self.n < self.participants / 2)


def lacking(
    n: int | None, participants: int | None, responded: float, is_least: bool = False
) -> str:
    """How many participants, and what share of the trials, a mean rests on. Empty if on all."""
    parts = []
    if n and participants and n < participants:
        parts.append(f"n≥{n}" if is_least else f"n={n}")
    if 0 < responded < 1:
        parts.append(f"≥{percent(responded)}" if is_least else percent(responded))
    return ", ".join(parts)


class Series(dict[str, int]):
    """Numbers the lines of a figure as they appear, so that each looks alike in every panel."""

    def __missing__(self, label: str) -> int:
        return self.setdefault(label, len(self))


def bars(axes: Axes, points: Sequence[Point], scale: Scale, series: Series) -> None:
    """A group of bars for each x, with standard errors where they are known.

    A ring has no zero for a bar to stand on, so positions on one are points.
    """
    groups: dict[str, list[tuple[str, float, float | None, str]]] = {}
    for point in points:
        own = point.line or "model", point.mean, point.se, point.lacks
        groups.setdefault(point.x, []).append(own)
        groups[point.x] += [(name, value.value, value.se, "") for name, value in point.others]
    width = min(0.3, 0.8 / max(map(len, groups.values())))
    for x, group in enumerate(groups.values()):
        for index, (label, height, se, lacks) in enumerate(group):
            at, look = x + width * (index - (len(group) - 1) / 2), series[label]
            if scale.ring:
                marks: dict[str, Any] = style.points(look) | {"linestyle": ""}
                axes.errorbar(at, scale.place(height), se, label=label, **marks)
            else:
                axes.bar(at, height, width, label=label, **style.area(look))
                axes.errorbar(at, height, se, fmt="none", color="k", lw=0.8, path_effects=HALO)
                if height == 0:  # which has no bar to show it
                    axes.hlines(0, at - width / 2, at + width / 2, style.line(look)["color"])
            if math.isnan(height):
                _mark_undefined(axes, at)
            _remark(axes, at, scale.place(height), lacks, scale)
    _chance(axes, [(list(groups).index(point.x), point.chance) for point in points], 0.45)
    name_ticks(axes.xaxis, range(len(groups)), list(groups))
    axes.set_xlim(-0.6, len(groups) - 0.4)
    scale.put_on(axes.yaxis)
    _note_points(axes, points)


def lines(
    axes: Axes, points: Sequence[Point], along: str, scale: Scale, series: Series, swept: bool
) -> None:
    """Means against the levels of a factor, with people's values in the colour of their line.

    If the levels are `swept` values of the model, people's value is the same for all: a line.
    """
    _draw_lines(axes, points, along, scale, series, swept)
    _note_points(axes, points)


def _draw_lines(
    axes: Axes, points: Sequence[Point], along: str, scale: Scale, series: Series, swept: bool
) -> None:
    levels = in_order(point.x for point in points)
    numeric = all(type(level) in (int, float) and math.isfinite(level) for level in levels)
    place = {repr(level): level if numeric else k for k, level in enumerate(levels)}
    for line in distinct(point.line for point in points):
        own = sorted((p for p in points if p.line == line), key=lambda p: place[repr(p.x)])
        xs, look = np.array([place[repr(point.x)] for point in own]), style.points(series[line])
        means = _unbroken(scale.place([point.mean for point in own]), scale.ring)
        errors, few = np.array([p.se for p in own]), np.array([p.is_of_few for p in own])
        axes.errorbar(xs, np.where(few, np.nan, means), errors, label=line or "model", **look)
        if few.any():  # A line through them would show who is left, rather than a trend.
            apart: dict[str, Any] = look | {"linestyle": "", "alpha": 0.4}
            axes.errorbar(xs[few], means[few], errors[few], **apart)
        for x in xs[np.isnan(means)]:
            _mark_undefined(axes, x)
        people: dict[str, Any] = look | {
            "mfc": "white",
            "markersize": 5,
            "linestyle": "",
            "zorder": 3,
        }
        label = f"people, {line}" if line else "people"
        for x, point in zip(xs[:1] if swept else xs, own, strict=False):
            for _, value in point.others:
                y = scale.place(value.value)
                if swept:
                    axes.axhline(y, color=look["color"], linewidth=3, alpha=0.35, label=label)
                else:
                    axes.errorbar(x, y, value.se, label=label, **people)
    for level in levels:
        here = [p for p in points if repr(p.x) == repr(level) and p.lacks]  # one remark for all
        if here:
            fewest = min(p.n or 0 for p in here), here[0].participants
            lacks = lacking(*fewest, min(p.responded for p in here), is_least=len(here) > 1)
            _remark(axes, place[repr(level)], scale.place(here[0].mean), lacks, scale)
    _chance(axes, [(place[repr(point.x)], point.chance) for point in points], 0)
    if numeric and swept and _in_equal_ratios(levels):
        axes.set_xscale("log")
        axes.minorticks_off()
    if len(levels) <= 8 or not numeric or axes.get_xscale() == "log":
        name_ticks(axes.xaxis, list(place.values()), list(map(as_text, levels)))
    elif all(type(level) is int for level in levels):
        axes.locator_params("x", integer=True)
    axes.update_datalim([(x, 0) for x in place.values()], updatey=False)
    axes.margins(x=0.08)
    axes.set_xlabel(wrapped(along, _length_mm(axes.xaxis)))
    scale.put_on(axes.yaxis)


def ranked(axes: Axes, rows: Sequence[Row], scale: Scale) -> None:
    """The largest effects on one measure, from the greatest loss down to the greatest gain."""
    undefined = [row for row in rows if math.isnan(row["difference"])]
    defined = [row for row in rows if not math.isnan(row["difference"])]
    largest = sorted(defined, key=lambda row: -abs(row["difference"]))[:MAX_RANKED]
    shown = sorted(largest, key=lambda row: row["difference"]) + undefined[:MAX_UNDEFINED]
    axes.axvline(0, color="0.6", linewidth=0.8)
    colour = style.COLOURS[0]
    for y, row in enumerate(shown):
        if math.isnan(row["difference"]):
            place = axes.get_yaxis_transform()
            axes.text(0.02, y, "undefined", va="center", color="0.4", transform=place)
            continue
        fill = colour if row["ci_low"] > 0 or row["ci_high"] < 0 else "white"
        axes.plot([row["ci_low"], row["ci_high"]], [y, y], color=colour)
        axes.plot(row["difference"], y, "o", color=colour, markerfacecolor=fill)
        if lacks := _lacking_in_effect(row):
            on_the_left = row["difference"] > (scale.low + scale.high) / 2
            x, side = (0.01, "left") if on_the_left else (0.99, "right")
            place = axes.get_yaxis_transform()
            axes.text(x, y, lacks, ha=side, va="center", transform=place, **REMARK)
    axes.set_yticks(range(len(shown)), [wrapped(row["lesion"], 56) for row in shown])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.locator_params("x", nbins=5)
    cuts = [f"the {MAX_RANKED} largest of {len(defined)} effects"] * bool(defined[MAX_RANKED:])
    cuts += [f"{MAX_UNDEFINED} of {len(undefined)} undefined"] * bool(undefined[MAX_UNDEFINED:])
    scale._replace(label="\n".join([scale.label, *cuts])).put_on(axes.xaxis)
    columns = "lesion", "difference", "ci_low", "ci_high", "pairs", "responded"
    note(axes, **{key: [row[key] for row in rows] for key in columns})


def by_strength(axes: Axes, rows: Sequence[Row], scale: Scale, series: Series) -> None:
    """The effect of one lesion on one measure, with a line for each condition."""
    axes.axhline(0, color="0.6", linewidth=0.8)
    points = []
    for row in rows:
        line = "" if row["condition"] == "all" else row["condition"]
        margin = row["difference"] - row["ci_low"]
        everyone = row["n"] + row["undefined"] + row["failed"]
        point = Point(row["strength"], line, row["difference"], margin, row["pairs"])
        points.append(point._replace(participants=everyone, responded=row["responded"]))
    _draw_lines(axes, points, "strength (1 is intact)", scale, series, swept=False)
    columns = "condition", "strength", "difference", "ci_low", "ci_high", "pairs", "responded"
    note(axes, **{key: [row[key] for row in rows] for key in columns})


def heat_map(
    axes: Axes,
    matrix: Matrix,
    scale: Scale,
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
    for y, x in np.argwhere(matrix.marks) if matrix.marks is not None else ():
        for colour, thickness, label in (("w", 2.2, ""), (style.COLOURS[4], 1.1, matrix.marked)):
            frame = Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, clip_on=False, label=label)
            axes.add_patch(frame).set(edgecolor=colour, linewidth=thickness)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    room = 0.85 * _length_mm(axes.xaxis), _length_mm(axes.yaxis)  # the colour bar takes the rest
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


def time_course(axes: Axes, curves: Curves, scale: Scale, series: Series) -> None:
    """Mean courses with a band of one standard error, over thin lines for single trials."""
    for start, end in curves.marks:
        axes.axvspan(start / 1000, end / 1000, color="0.92", label=curves.marked)
    end = max(map(len, curves.lines.values()), default=1)
    every = math.ceil(end / MAX_TIMES) if curves.trials else 1
    for label, means in curves.lines.items():
        look = style.line(series[label])
        times = np.arange(1, len(means) + 1, every) * curves.ms_per_step
        columns = {}
        if curves.show_mean:
            errors = curves.errors.get(label, means * math.nan)[::every]
            line = _unbroken(scale.place(means[::every]), scale.ring)
            axes.plot(times / 1000, line, label=label, zorder=3, **look)
            band: dict[str, Any] = {"color": look["color"], "alpha": 0.2, "linewidth": 0}
            axes.fill_between(times / 1000, line - errors, line + errors, **band)
            columns = {"mean": means[::every], "se": errors}
        else:
            axes.plot([], [], label=label, **look)
        for number, trial in enumerate(curves.trials.get(label, ()), 1):
            values = np.append(trial, np.full(len(means) - len(trial), math.nan))[::every]
            thin = look.copy()
            thin.update({"linewidth": 0.4, "alpha": 0.3} if curves.show_mean else {"alpha": 0.5})
            placed = _unbroken(scale.place(values), scale.ring)
            axes.plot(times / 1000, placed, **thin)
            columns[f"trial_{number}"] = values
        note(axes, line=label, time_ms=times, **columns)
    if all(np.isnan(line.get_ydata()).all() for line in axes.lines):
        axes.text(0.5, 0.5, "undefined", ha="center", color="0.4", transform=axes.transAxes)
    axes.locator_params("x", nbins=6)
    axes.set(xlabel="time in the trial (s)", xlim=(0, end * curves.ms_per_step / 1000))
    scale.put_on(axes.yaxis)


def name_ticks(axis: Axis, places: Sequence[float], names: Sequence[str], mm: float = 0) -> None:
    """Name places on an axis. Names that would collide are turned, and then only some are shown."""
    room = (mm or _length_mm(axis)) / len(names)
    longest = max(len(line) for name in names for line in name.split("\n"))
    turned = axis is axis.axes.xaxis and LETTER_MM * (longest + 1) > room
    every = math.ceil(0.75 * LINE_MM / room)
    if turned:
        names = [name.replace("\n", ", ") for name in names]
    look: dict[str, Any] = {"rotation": 45 if room > 4 else 90, "rotation_mode": "anchor"}
    look |= {"ha": "right", "va": "center_baseline" if room <= 4 else "top"}
    axis.set_ticks(places[::every], names[::every], **look if turned else {})


def in_order(values: Iterable[T]) -> list[T]:
    """Each value once: numbers from low to high, and anything else as it comes."""
    once: list[Any] = distinct(values)
    return sorted(once) if all(type(value) in (int, float) for value in once) else once


def distinct(values: Iterable[T]) -> list[T]:
    return list({repr(value): value for value in values}.values())


def as_text(level: Any) -> str:
    return f"{level:.6g}" if isinstance(level, float) else str(level)


def _digits(largest: float) -> str:
    """The format that gives three digits of the largest number, and as many decimals of others."""
    order = math.floor(math.log10(largest))
    return f".{max(0, 2 - order)}f" if -3 <= order <= 5 else ".2g"


def _length_mm(axis: Axis) -> float:
    """Roughly how long an axis is, since the figure has not been laid out yet."""
    axes = axis.axes
    pixels = axes.bbox.width if axis is axes.xaxis else axes.bbox.height
    return float(pixels / axes.figure.dpi * MM_PER_INCH)


def _in_equal_ratios(levels: Sequence[float]) -> bool:
    if len(levels) < 3 or levels[0] <= 0 or levels[-1] < 10 * levels[0]:
        return False
    steps = np.diff(np.log(levels))
    return bool(steps.max() < 1.5 * steps.min())


def _chance(axes: Axes, levels: Sequence[tuple[float, float | None]], reach: float) -> None:
    """A line across the panel, or if chance differs from place to place, a stroke at each."""
    if len({chance for _, chance in levels}) == 1 and levels[0][1] is not None:
        axes.axhline(levels[0][1], label="chance", **CHANCE)
        return
    for x, chance in dict.fromkeys(levels):
        if chance is not None:
            stroke = CHANCE if reach else dict(CHANCE, marker="_", markersize=12)
            axes.plot([x - reach, x + reach], [chance] * 2, label="chance", **stroke)


def _mark_undefined(axes: Axes, x: float) -> None:
    place = axes.get_xaxis_transform()
    axes.text(x, 0.06, "undefined", rotation=90, ha="center", color="0.4", transform=place)


def _remark(axes: Axes, x: float, y: float, lacks: str, scale: Scale) -> None:
    """Write beside a mean what it rests on, on the side that has more room."""
    if lacks and not math.isnan(y):
        offset, side = (-3, "top") if y > (scale.low + scale.high) / 2 else (3, "bottom")
        look: dict[str, Any] = REMARK | {"rotation": 90, "va": side}
        text = axes.annotate(lacks, (x, y), (2, offset), textcoords="offset points", **look)
        text.set(ha="left", in_layout=False)


def _lacking_in_effect(row: Row) -> str:
    return lacking(row["pairs"], row["n"] + row["undefined"] + row["failed"], row["responded"])


def _note_points(axes: Axes, points: Sequence[Point]) -> None:
    for x, line, mean, se, n, others, chance, _, responded in points:
        where = {"x": x if type(x) in (int, float) else str(x).replace("\n", ", "), "line": line}
        note(
            axes, **where, source="model", mean=mean, se=se, n=n, chance=chance, responded=responded
        )
        for name, value in others:
            note(axes, **where, source=name, mean=value.value, se=value.se)


def _unbroken(line: Array, ring: Ring | None) -> Array:
    """A line on a ring goes the shorter way from each point to the next, even past the cut."""
    if ring:
        line, defined = line.copy(), ~np.isnan(line)
        line[defined] = np.unwrap(line[defined], period=ring.length)
    return line
