"""What a scan varies, holds on and looks at. All of it is checked before anything runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from dftgraph.errors import InputError, Location
from dftgraph.model import Event, Model
from dftgraph.model.changes import Change, as_block
from dftgraph.nodes import Delay, Field, Stage
from dftgraph.scanning.holding import (
    Held,
    Hold,
    always_on,
    nodes_showing,
    resolve,
    stimuli,
    upstream,
)
from dftgraph.scanning.step_size import StepSize
from dftgraph.simulation.arguments import whole

PRECISION = 1e-4  # to which an edge is found, as a share of the range
POINTS = {1: 41, 2: 21}  # along each parameter, by the number of parameters
MAX_POINTS = 100_000  # in all
ARBITRARY = "a.u."
TIMES, LENGTHS = (
    {"dt", "tau", "tau_build", "tau_decay", "duration"},
    {"sigma", "position", "offset"},
)


class Range(NamedTuple):
    """The values that one parameter goes through."""

    path: str
    low: float
    high: float
    own: float | None  # as the model states it; None if the path leads to several values
    grain: float  # values are multiples of this, as a delay is of dt; 0 if they are free
    unit: str

    @property
    def label(self) -> str:
        return f"{self.path} ({self.unit})"

    def allowed(self, value: float) -> float:
        return self.grain * round(value / self.grain) if self.grain else float(value)

    def values(self, points: int) -> list[float]:
        """So many evenly spaced values, and the model's own if it lies among them."""
        values = {self.allowed(value) for value in np.linspace(self.low, self.high, points)}
        if self.own is not None and self.low < self.own < self.high:
            values -= {value for value in values if math.isclose(value, self.own)}
            values.add(float(self.own))
        return sorted(values)

    def between(self, one: float, other: float) -> float | None:
        """The value midway, or None if the two are as close as a scan tells values apart."""
        close = abs(one - other) <= max(PRECISION * (self.high - self.low), 1.5 * self.grain)
        return None if close else self.allowed((one + other) / 2)

    @property
    def least_gap(self) -> float:
        """The smallest difference between two values that is worth reporting."""
        return 10 * PRECISION * (self.high - self.low)

    @property
    def widest_edge(self) -> float:
        """The most by which two settled states may lie apart, if an edge is named between them."""
        return max(10 * self.least_gap, 2 * self.grain)

    def text(self, value: float) -> str:
        """A value with no more digits than a scan finds."""
        decimals = max(0, math.ceil(-math.log10(self.least_gap)))
        return f"{round(value, decimals) + 0.0:.12g}"


class Problem:
    """The arguments of `scan`, checked."""

    def __init__(
        self,
        model: Model,
        vary: Mapping[str, Sequence[float]],
        hold: Sequence[Hold],
        nodes: Sequence[str],
        points: int | None,
        engine: str,
    ) -> None:
        if not isinstance(vary, Mapping) or len(vary) not in POINTS:
            raise InputError("a scan varies one or two parameters, each from a low to a high value")
        self.points = whole("points", POINTS[len(vary)] if points is None else points, 2)
        if self.points ** len(vary) > MAX_POINTS:
            raise InputError(f"a scan has a limit of {MAX_POINTS:,} points in all")
        self.model, self.engine, self.step_size = model, engine, StepSize()
        self.holds = [resolve(model, each) for each in hold]
        self.nodes = _chosen(model, nodes)
        self.ranges = [self._range(path, ends) for path, ends in vary.items()]
        for varied in self.ranges:
            self._require_effect(varied)

    def at(self, *values: float) -> Held:
        """The model with these values of the first parameter and, if given, the second."""
        changes = {varied.path: value for varied, value in zip(self.ranges, values, strict=False)}
        return self._held(self._set(changes), self.nodes)

    def conditions(self) -> Iterator[str]:
        """Sentences that say what was on, off and frozen."""
        model, holds = self.model, [*always_on(self.model), *self.holds]
        on = [name for hold in holds for name in nodes_showing(model, hold)]
        learning = [name for name, node in model.nodes.items() if node.stage == Stage.LEARNING]
        if holds:
            yield f"Held on: {', '.join(map(_described, holds))}."
        if off := [name for name in stimuli(model) if name not in on]:
            yield f"Off, unless named in --hold: {', '.join(off)}."
        if moving := [name for name in on if stimuli(model)[name].velocity]:
            yield f"Held still where they start: {', '.join(moving)}."
        if learning:
            yield f"Frozen at their initial values: {', '.join(learning)}."
        if (divisor := max(self.step_size.divisor, self.step_size.needed)) > 1:
            yield (
                f"In part of this range, a run with dt = {model.dt:g} does not follow the "
                "equations: the Euler step oscillates, diverges or moves an edge. These results "
                f"are those of the equations. Lower dt to {model.dt / divisor:g} or less for runs."
            )

    def inputs_to_hold(self, node: str) -> list[str]:
        """If no input to a field is on, the names for --hold of those that could be."""
        varied, sources = self.ranges[0], upstream(self.model, [node])
        for value in (varied.low, varied.high):
            if any(sources.intersection(patterns) for patterns in self.at(value).inputs):
                return []
        on = [name for hold in self.holds for name in nodes_showing(self.model, hold)]
        off = sources.difference(on, always_on(self.model))
        names = [
            stimulus.event or name
            for name, stimulus in stimuli(self.model).items()
            if name in off and stimulus.amplitude >= 0
        ]
        return list(dict.fromkeys(names))

    def _held(self, model: Model, followed: Sequence[str]) -> Held:
        return Held(model, self.holds, followed, self.engine, self.step_size)

    def _set(self, values: Mapping[str, float]) -> Model:
        changes = [Change(path, value, Location(f"vary {path}")) for path, value in values.items()]
        return self.model.set(as_block(changes))

    def _range(self, path: str, ends: Any) -> Range:
        at = Location(f"vary {path}")
        ends = list(ends) if isinstance(ends, Sequence | np.ndarray) else []
        numbers = all(isinstance(end, Real) and not isinstance(end, bool) for end in ends)
        if len(ends) != 2 or not numbers or not 0 < ends[1] - ends[0] < math.inf:
            raise InputError("a range is two finite numbers, with the lower one first", at)
        low, high = map(float, ends)
        if high - low < 1e-6 * max(abs(low), abs(high)):
            raise InputError("the ends must differ by a millionth of their size or more", at)
        lowest, highest = self._set({path: low}), self._set({path: high})
        if lowest.dimensions != highest.dimensions:
            raise InputError(
                "this changes a dimension, so a peak cannot be carried from one value to the next. "
                "To see whether the grid matters, repeat a scan with --resolution.",
                at,
            )
        before, after, stated = (dict(_leaves(_values(m))) for m in (lowest, highest, self.model))
        keys = [key for key in before if (before[key], after.get(key)) == (low, high)]
        own = {stated.get(key) for key in keys}
        units = {unit for key in keys for unit in _units(lowest, key)}
        unit = units.pop() if len(units) == 1 else ARBITRARY
        delays = [name for name, node in lowest.nodes.items() if isinstance(node, Delay)]
        in_steps = any(lowest.nodes[name] != highest.nodes[name] for name in delays)
        grain = in_steps * lowest.dt
        return Range(path, low, high, own.pop() if len(own) == 1 else None, grain, unit)

    def _require_effect(self, varied: Range) -> None:
        """If the parameter acts only through stimuli that are off, hold those on."""
        # The ends alone would not do, since on a ring they may be one place.
        inside = {r.path: r.allowed(r.low + 0.618 * (r.high - r.low)) for r in self.ranges}
        models = [self._set(inside | {varied.path: end}) for end in (varied.low, varied.high)]
        models.append(self._set(inside))

        def has_effect() -> bool:
            first, *others = (self._held(model, _chosen(model, ())) for model in models)
            return not all(map(first.acts_like, others))

        for name in () if has_effect() else stimuli(self.model):
            holds = [*always_on(self.model), *self.holds]
            off = not any(name in nodes_showing(self.model, hold) for hold in holds)
            if off and models[0].nodes[name] != models[1].nodes[name]:
                self.holds.append(resolve(self.model, name))
        if not has_effect():
            raise InputError(
                "this changes nothing in a scan, which has no noise, learning, moving stimuli or "
                "read-outs, and chooses its own dt. An event's own amplitude or position also "
                "takes the place of its stimulus's.",
                Location(f"vary {varied.path}"),
            )


def _chosen(model: Model, patterns: Sequence[str]) -> list[str]:
    fields = [name for name, node in model.nodes.items() if isinstance(node, Field)]
    if not fields:
        raise InputError("a scan follows the peaks of fields, and this model has no field")
    for pattern in patterns:
        if not set(model.select(pattern)) & set(fields):
            raise InputError(f"{pattern!r} is no field, so it has no peaks to follow")
    return [name for name in model.select(*patterns) if name in fields] or fields


def _described(hold: str | Event) -> str:
    if isinstance(hold, str):
        return hold
    stated = {**hold.position, "amplitude": hold.amplitude}
    details = ", ".join(f"{key} {value:g}" for key, value in stated.items() if value is not None)
    return f"{hold.stimulus} ({details})" if details else hold.stimulus


def _units(model: Model, key: tuple[Any, ...]) -> set[str]:
    """The units of one of the `_values`. A named parameter has none of its own."""
    if key[0] == "parameters":
        return set()
    if key[-1] in TIMES:
        return {"ms" if model.ms_per_unit == 1 else f"units of {model.ms_per_unit:g} ms"}
    if not LENGTHS & {*key[2:]}:
        return {ARBITRARY}
    node = model.nodes[key[1]]
    dims = model.dims(node.ports["source"] if "window" in key[2:] else key[1])
    named = [dim.stated for dim in dims if dim.name == key[-1] or key[-1] in LENGTHS]
    return {dim.unit or ("sites" if dim.spacing == 1 else ARBITRARY) for dim in named}


def _values(model: Model) -> dict[str, Any]:
    nodes = {name: node.model_dump() for name, node in model.nodes.items()}
    return {"dt": model.dt, "parameters": dict(model.parameters), "nodes": nodes}


def _leaves(value: Any, key: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, Mapping | list | tuple):
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(item, (*key, step))
    else:
        yield key, value
