"""Places in a diagram. Lengths are in points, and y runs upward."""

from collections.abc import Iterable
from typing import NamedTuple


class Rectangle(NamedTuple):
    x: float  # of the centre
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, bottom: float, right: float, top: float) -> "Rectangle":
        return cls((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)

    @classmethod
    def around(cls, parts: Iterable["Rectangle"]) -> "Rectangle":
        left, bottom, right, top = zip(*(part.sides for part in parts), strict=True)
        return cls.between(min(left), min(bottom), max(right), max(top))

    @property
    def sides(self) -> tuple[float, float, float, float]:
        x, y, width, height = self
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2

    def grown(self, margin: float) -> "Rectangle":
        return self._replace(width=self.width + 2 * margin, height=self.height + 2 * margin)


class Layout(NamedTuple):
    boxes: dict[str, Rectangle]
    routes: list[str]  # of each arrow, as Graphviz's `pos`
    notes: dict[int, Rectangle]  # by the index of the arrow
    frames: dict[str, Rectangle]  # by group
    bounds: Rectangle
