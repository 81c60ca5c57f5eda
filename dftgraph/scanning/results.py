"""What a scan has found, as tables and in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from dftgraph.errors import InputError, unknown
from dftgraph.figures.figure_size import WIDTH_MM
from dftgraph.scanning.problem import Problem
from dftgraph.scanning.settling import CHANGING, SETTLED
from dftgraph.scanning.sweeping import Instability

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

FROM_REST = "from rest"  # the direction of an edge that no sweep passes
COLUMNS = {
    "instabilities": Instability._fields,
    "states": ("node", "direction", "value", "state", "peaks", "size", "top_least", "top_most"),
    "regimes": ("node", "regime", "low", "high"),
    "map": ("node", "first", "second", "regime"),
    "phase": ("node", "value", "activation", "rate_per_ms"),
    "fixed_points": ("node", "value", "activation", "stable"),
}


@dataclass(frozen=True, repr=False)
class Scan:
    """What `scan` returns. It prints as a summary in words.

    Attributes:
        problem: The model, the ranges, the held stimuli and the fields that were followed.
        rows: The rows of each table, as tuples.
    """

    problem: Problem
    rows: dict[str, list[tuple[Any, ...]]]

    def __getitem__(self, table: str) -> "pd.DataFrame":
        """Get a table, as `found[table]`.

        Args:
            table: `"instabilities"`, `"states"`, `"regimes"`, `"phase"` or `"fixed_points"`. With
                two paths, also `"map"`.

        Returns:
            A DataFrame with the columns of the CSV file of that name.
        """
        import pandas as pd

        if table not in self.rows:
            raise InputError(unknown("table", table, self.rows))
        return pd.DataFrame(self.rows[table], columns=list(COLUMNS[table]))

    def __repr__(self) -> str:
        lines = [line for node in self.problem.nodes for line in ("", *self._summary(node))]
        return "\n".join([*self.problem.conditions(), *lines]).strip()

    def plot(
        self,
        kind: str = "loop",
        node: str | None = None,
        axes: "Axes | None" = None,
        width_mm: float = WIDTH_MM,
    ) -> "Axes":
        """Draw one of a field's plots.

        Args:
            kind: `"loop"` for the hysteresis loop, `"regimes"`, `"map"` or `"phase"`.
            node: The field. It may be left out if the scan follows only one.
            axes: The matplotlib axes to draw on. By default, those of a new figure.
            width_mm: The printed width of that new figure, in mm.

        Returns:
            The axes. `axes.figure.save("loop.pdf")` writes a new figure, with its numbers beside
            it.
        """
        from dftgraph.scanning.figures import PICTURES, draw  # matplotlib is slow to import

        nodes = self.problem.nodes
        if kind not in PICTURES:
            raise InputError(unknown("picture", kind, PICTURES))
        if node is None and nodes[1:]:
            raise InputError(f"name the field to draw: {', '.join(nodes)}")
        if (node := node or nodes[0]) not in nodes:
            raise InputError(unknown("scanned field", node, nodes))
        if not self.of(PICTURES[kind][1], node):
            needs = "two parameters" if kind == "map" else "a node without dimensions that settles"
            raise InputError(f"{node!r} has no {kind} plot, which needs {needs}")
        return draw(self, kind, node, axes, width_mm)

    def table_of(self, table: str, node: str) -> "pd.DataFrame":
        """Get the part of a table that is about one field.

        Args:
            table: The name of the table.
            node: The name of the field.

        Returns:
            A DataFrame with those rows.
        """
        whole = self[table]
        return whole[whole.node == node]

    def of(self, table: str, node: str) -> list[tuple[Any, ...]]:
        """Get the rows of a table that are about one field.

        Args:
            table: The name of the table.
            node: The name of the field.

        Returns:
            A tuple for each row, without the column `node`.
        """
        return [row[1:] for row in self.rows.get(table, ()) if row[0] == node]

    def _summary(self, node: str) -> Iterator[str]:
        varied = self.problem.ranges[0]
        text = varied.text
        yield f"{node}, as {varied.path} goes from {varied.low:g} to {varied.high:g} and back:"
        changes = [row for row in self.of("instabilities", node) if row[0] != FROM_REST]
        for direction, value, *counts, name in changes:
            peaks = "" if None in counts else " (peaks: {} to {})".format(*counts)
            yield f"  {direction:<4} at {text(value)}: {name}{peaks}"
        states = self.of("states", node)
        if not changes and all(row[2] != CHANGING for row in states):
            yield "  It passes no instability."
        for (direction, state), run in groupby(states, lambda row: (row[0], row[2])):
            values = [row[1] for row in run]
            if state != SETTLED:
                span = f"from {text(values[0])} to {text(values[-1])}"
                yield f"  {direction:<4} {span}: no fixed point is reached; it is {state}"

        yield f"{node}, starting from rest:"
        edges = {row[1]: row[-1] for row in self.of("instabilities", node) if row[0] == FROM_REST}
        for regime, low, high in (regimes := self.of("regimes", node)):
            edge = f" (at {text(low)}: {edges[low]})" if low in edges else ""
            yield f"  {text(low)} to {text(high)}: {regime}{edge}"
        if varied.own is not None and varied.low <= varied.own <= varied.high:
            regime, *ends = next(each for each in regimes if varied.own <= each[2])
            gaps = [abs(varied.own - end) for end in ends if varied.low < end < varied.high]
            margin = f", {text(min(gaps))} from the nearest edge" if gaps else ""
            yield f"  The model has {varied.own:g}: {regime}{margin}."
        if names := self.problem.inputs_to_hold(node):
            options = " or ".join(f"--hold {name}" for name in names)
            yield f"  No input to it was on. To see whether one raises a peak, add {options}."
        if regimes := self.of("map", node):
            found = ", ".join(dict.fromkeys(regime for *_, regime in regimes))
            yield f"{node}, over {varied.path} and {self.problem.ranges[1].path}: {found}."
