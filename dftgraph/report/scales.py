"""One scale for each measure, which all its panels share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from numpy.typing import ArrayLike

from dftgraph.measures.quantities import Quantity
from dftgraph.measures.rings import Ring
from dftgraph.measures.statistics import mean
from dftgraph.report.points import Point


class AxisScale(NamedTuple):
    """The label and the ends of an axis or a colour bar."""

    label: str
    low: float
    high: float
    ring: Ring | None = None
    centre: float = 0  # a ring is cut open opposite this, so that 359 lies next to 1

    def place(self, values: ArrayLike) -> Any:
        """Where values lie on the axis."""
        return self.ring.near(values, self.centre) if self.ring else np.asarray(values, float)

    def put_on(self, axis: Axis) -> None:
        """Label an axis and set its ends, with a margin so that a point at an end shows whole."""
        margin = 0.04 * (self.high - self.low)
        getattr(axis.axes, f"set_{axis.axis_name}lim")(self.low - margin, self.high + margin)  # type: ignore[attr-defined]
        axis.set_label_text(self.label)
        if ring := self.ring:
            axis.set_major_formatter(lambda tick, _: f"{ring.wrap(round(tick, 9)):g}")


def scale_of(
    name: str,
    quantity: Quantity,
    values: ArrayLike,
    errors: ArrayLike = 0,
    ring: Ring | None = None,
    from_zero: bool = True,
) -> AxisScale:
    """The scale that holds all these values with their errors.

    It spans the quantity's limits if it has any. Otherwise it reaches to zero, so that 3.01 and
    3.03 look as alike as they are. A ring has no zero.
    """
    label = f"{name} ({quantity.unit})" if quantity.unit else name
    given = np.asarray(values, float)
    centre = (
        float(np.nan_to_num(mean(given, ring), nan=ring.start + ring.length / 2)) if ring else 0
    )
    placed = AxisScale(label, 0, 0, ring, centre).place(given)
    room = 0 if quantity.limits else np.nan_to_num(np.asarray(errors, float))
    ends = [*np.ravel(placed - room), *np.ravel(placed + room), *(quantity.limits or ())]
    if from_zero and not ring:
        ends.append(0)
    ends = [end for end in ends if np.isfinite(end)] or [centre]
    low, high = min(ends), max(ends)
    return AxisScale(label, low - (low == high != 0), high + (low == high), ring, centre)


def scale_for(points: Sequence[Point], quantity: Quantity, ring: Ring | None) -> AxisScale:
    """The scale that holds these means, and all that they are set beside."""
    pairs: list[tuple[float | None, float | None]] = [(point.mean, point.se) for point in points]
    pairs += [(point.chance, 0) for point in points]
    pairs += [(value.value, value.se) for point in points for _, value in point.others]
    values, errors = np.array(pairs, float).T
    return scale_of(quantity.unit or "mean", Quantity(limits=quantity.limits), values, errors, ring)
