"""MATLAB's array operations, written down as nodes of a draft graph.

A draft node has the attributes `type`, `over`, `settings` and `element`. An edge is keyed by the
port that it enters, and is `late` if the reader gets the value of the previous update.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import networkx as nx
import numpy as np

from dftgraph.cosivina.axes import MatlabAxis
from dftgraph.cosivina.settings import Element, Shape
from dftgraph.nodes import Array

MAX_MATRIX_SIDE = 2000  # of an operation that becomes a full matrix of weights
Axes = tuple[MatlabAxis | None, ...]


@dataclass(frozen=True)
class MatlabArray:
    """A node's output as a MATLAB array. Where it has no axis, it is the same at every index."""

    node: int
    shape: Shape
    axes: Axes
    late: bool = False

    @property
    def over(self) -> list[MatlabAxis]:
        return [axis for axis in self.axes if axis]

    def read(self, late: bool) -> "MatlabArray":
        return replace(self, late=late)

    def padded(self, rank: int) -> "MatlabArray":
        more = rank - len(self.shape)
        return replace(self, shape=self.shape + (1,) * more, axes=self.axes + (None,) * more)


def new_axes(shape: Shape) -> Axes:
    array = object()
    return tuple(
        MatlabAxis(size, place, array) if size > 1 else None for place, size in enumerate(shape)
    )


def trimmed(shape: Shape) -> Shape:
    return trimmed(shape[:-1]) if len(shape) > 2 and shape[-1] == 1 else shape


def spelt(shape: Shape) -> str:
    return " x ".join(map(str, shape))


def is_constant(draft: Mapping[str, Any]) -> bool:
    return draft["type"] == "stimulus" and "during" not in draft["settings"]


class Builder:
    """Adds the nodes of one element."""

    def __init__(self, graph: nx.MultiDiGraph, element: Element) -> None:
        self.graph, self.element = graph, element

    def node(self, kind: str, shape: Shape, axes: Axes, **settings: Any) -> MatlabArray:
        """A new node. Settings that are values become its ports."""
        value = MatlabArray(len(self.graph), shape, axes)
        ports = {
            key: settings.pop(key) for key, v in [*settings.items()] if isinstance(v, MatlabArray)
        }
        self.graph.add_node(
            value.node, type=kind, over=value.over, settings=settings, element=self.element
        )
        for port, source in ports.items():
            self.edge(source, value, port)
        return value

    def edge(self, source: MatlabArray, reader: MatlabArray, port: str) -> None:
        late = source.late and not is_constant(self.graph.nodes[source.node])
        self.graph.add_edge(source.node, reader.node, port, late=late)

    def new(self, kind: str, shape: Shape, **settings: Any) -> MatlabArray:
        return self.node(kind, shape, new_axes(shape), **settings)

    def apply(self, kind: str, source: MatlabArray, **settings: Any) -> MatlabArray:
        """A node over the axes of its source."""
        return self.node(kind, source.shape, source.axes, source=source, **settings)

    def scale(self, source: MatlabArray, gain: float) -> MatlabArray:
        return self.apply("projection", source, gain=gain)

    def constant(self, array: Array | float, **settings: Any) -> MatlabArray:
        array = np.atleast_2d(array)
        if (array == array.flat[0]).all():
            axes = (None,) * array.ndim
            return self.node("stimulus", array.shape, axes, amplitude=array.flat[0], **settings)
        return self.new("stimulus", array.shape, pattern=np.squeeze(array), **settings)

    def expect(self, value: MatlabArray, shape: Shape) -> MatlabArray:
        if trimmed(value.shape) != trimmed(shape):
            self.element.refuse(f"it needs an input of {spelt(shape)}, not {spelt(value.shape)}")
        return value.padded(len(shape))

    def onto(self, value: MatlabArray, axes: Sequence[MatlabAxis | None]) -> MatlabArray:
        """The value over `axes`. Those that cannot be linked to its own are resampled."""
        pairs = list(zip_longest(value.axes, axes))[: len(value.axes)]
        moved = replace(value, axes=tuple(new if own else None for own, new in pairs))
        if renamed := {own: new for own, new in pairs if own and new and not new.link(own)}:
            return self.node("resample", value.shape, moved.axes, source=value, onto=renamed)
        return moved

    def feed(self, target: MatlabArray, value: MatlabArray) -> None:
        """Add a value to the input of a field or a sum, with implicit expansion."""
        sizes = zip_longest(value.shape, target.shape, fillvalue=1)
        if any(size not in (1, room) for size, room in sizes):
            source = self.graph.nodes[value.node]["element"].label
            self.element.refuse(
                f"it is {spelt(target.shape)}, but {source!r} sends it {spelt(value.shape)}"
            )
        value = self.onto(value, target.axes)
        if self.graph.has_edge(value.node, target.node, "input"):
            value = self.scale(value, 1)
        self.edge(value, target, "input")

    def joint(self, values: Sequence[MatlabArray]) -> tuple[Shape, Axes]:
        """The shape and new axes of an operation on each site, with implicit expansion."""
        padded = [value.padded(max(len(each.shape) for each in values)) for value in values]
        try:
            shape = np.broadcast_shapes(*(value.shape for value in padded))
        except ValueError:
            sizes = ", ".join(spelt(value.shape) for value in values)
            self.element.refuse(f"the sizes of its inputs do not agree: {sizes}")
        varies = [any(value.axes[place] for value in padded) for place in range(len(shape))]
        return shape, new_axes(tuple(n if v else 1 for n, v in zip(shape, varies, strict=True)))

    def add(self, *values: MatlabArray) -> MatlabArray:
        total = self.node("sum", *self.joint(values))
        for value in values:
            self.feed(total, value)
        return total

    def multiply(self, first: MatlabArray, second: MatlabArray) -> MatlabArray:
        shape, axes = self.joint([first, second])
        source, by = self.onto(first, axes), self.onto(second, axes)
        return self.node("product", shape, axes, source=source, by=by)

    def full(self, value: MatlabArray) -> MatlabArray:
        """The value with an axis wherever it has more than one index."""
        if len(value.over) == sum(size > 1 for size in value.shape):
            return value
        spread = self.new("sum", value.shape)
        self.feed(spread, value)
        return spread

    def total(self, value: MatlabArray, places: Collection[int]) -> MatlabArray:
        """The sum along the axes at these places."""
        every = list(enumerate(zip(value.shape, value.axes, strict=True)))
        repeats = math.prod(size for place, (size, axis) in every if place in places and not axis)
        shape = tuple(1 if place in places else size for place, (size, _) in every)
        axes = tuple(None if place in places else axis for place, (_, axis) in every)
        summed = self.node("projection", shape, axes, source=value)
        return summed if repeats == 1 else self.scale(summed, repeats)

    def permute(self, value: MatlabArray, order: Sequence[int]) -> MatlabArray:
        value = value.padded(len(order))
        if sorted(order) != list(range(len(value.shape))):
            self.element.refuse(f"it cannot reorder the axes of {spelt(value.shape)} in this way")
        shape, axes = tuple(value.shape[i] for i in order), tuple(value.axes[i] for i in order)
        return self.node("projection", shape, axes, source=value)

    def reshape(self, value: MatlabArray, shape: Shape) -> MatlabArray:
        long = [(size, a) for size, a in zip(value.shape, value.axes, strict=True) if size > 1]
        if [size for size, _ in long] == [size for size in shape if size > 1]:
            axes = tuple(long.pop(0)[1] if size > 1 else None for size in shape)
            return replace(value, shape=shape, axes=axes)
        sites = math.prod(shape)
        if sites != math.prod(value.shape) or sites > MAX_MATRIX_SIDE:
            self.element.refuse(f"cannot reshape {spelt(value.shape)} into {spelt(shape)}")
        return self.weigh(value, np.eye(sites).reshape(value.shape + shape, order="F"), shape)

    def weigh(self, value: MatlabArray, weights: Array, shape: Shape) -> MatlabArray:
        """A linear map to `shape`. The weights have the value's axes first."""
        sizes = [size for size in value.shape + shape if size > 1]
        if not sizes:
            return self.scale(value, weights.item())
        return self.new("weights", shape, source=self.full(value), weights=weights.reshape(sizes))
