"""Places in a diagram. Lengths are in points, and y runs upward."""

from collections.abc import Iterable
from typing import NamedTuple


class Area(NamedTuple):
    x: float  # of the centre
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, bottom: float, right: float, top: float) -> "Area":
        return cls((left + right) / 2, (bottom + top) / 2, right - left, top - bottom)

    @classmethod
    def around(cls, parts: Iterable["Area"]) -> "Area":
        left, bottom, right, top = zip(*(part.sides for part in parts), strict=True)
        return cls.between(min(left), min(bottom), max(right), max(top))

    @property
    def sides(self) -> tuple[float, float, float, float]:
        x, y, width, height = self
        return x - width / 2, y - height / 2, x + width / 2, y + height / 2

    def grown(self, margin: float) -> "Area":
        return self._replace(width=self.width + 2 * margin, height=self.height + 2 * margin)


class Placement(NamedTuple):
    boxes: dict[str, Area]
    routes: list[str]  # of each arrow, as Graphviz's `pos`
    notes: dict[int, Area]  # by the index of the arrow
    frames: dict[str, Area]  # by group
    bounds: Area
