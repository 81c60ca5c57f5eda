"""The timeline of a recording, as tables, text and a chart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dftgraph.arguments import takes_numpy
from dftgraph.errors import Notice
from dftgraph.figures.figure_size import FORMATS, WIDTH_MM, file_format
from dftgraph.files.disk import replacing
from dftgraph.report.text import TextTable
from dftgraph.results.results import Results
from dftgraph.results.tables import write_csv
from dftgraph.simulation.recording import Source
from dftgraph.timelines.fields import RunHistory, read_history
from dftgraph.timelines.text_tables import peak_table, silent, silent_table

if TYPE_CHECKING:  # matplotlib is slow to load
    from dftgraph.report.chart import Chart

COLUMNS = ("node", "onset_ms", "end_ms", "height")
SILENT_COLUMNS = ("node", "at_ms", "height")
OUTPUT_FORMATS = ("csv", *FORMATS)


@dataclass(kw_only=True, repr=False, eq=False)
class Timeline(Results):
    """The `Results` of `timeline`, whose one figure is `Timeline`.

    Its main table, `peaks`, has a row for each peak's life: `node`, `onset_ms`, `end_ms`, `height`,
    and a column for each dimension. The table `silent` has a row for each field that never had a
    peak, with its greatest `height`, and when (`at_ms`) and where it reached that.

    Attributes:
        history: What was read from the recording, from which the text and the chart are made.
    """

    kind = "timeline"
    main_table = "peaks"

    history: RunHistory

    def text_tables(self, brief: bool = True) -> list[TextTable]:
        """Put the peaks and the silent fields into words and rounded numbers.

        Args:
            brief: Whether the shorter peaks of a field that has many share one row.

        Returns:
            The tables, each with a `title`, a `header` and `rows`.
        """
        tables = [peak_table(self.history.fields, brief), silent_table(self.history.fields)]
        return [table for table in tables if table.rows]

    @takes_numpy
    def save(self, path: str | Path, width_mm: float = WIDTH_MM) -> None:
        """Write the table of peaks, or the chart.

        Args:
            path: `.csv` for the table, or `.png`, `.svg`, `.pdf` or `.tiff` for the chart.
            width_mm: The printed width of the chart, in mm.
        """
        if file_format(path, OUTPUT_FORMATS) != "csv":
            self.figures["Timeline"].save(path, width_mm)
            return
        with replacing(path) as draft:
            write_csv(self.table, draft)

    def _charts(self) -> list[Chart]:
        from dftgraph.timelines.chart import timeline_chart

        return [timeline_chart(self.history)]


@takes_numpy
def timeline(
    recording: Source,
    nodes: str | Sequence[str] | None = None,
    start_ms: float | None = None,
    end_ms: float | None = None,
) -> Timeline:
    """Find when each field of a recording had a peak, where, and how high.

    Args:
        recording: A netCDF file, which is read piece by piece, or what `run` or `replay` returned.
        nodes: Names or globs of the fields. By default, all that were recorded.
        start_ms: Leave out the samples before this time, in ms.
        end_ms: Leave out the samples after this time, in ms.

    Returns:
        The peaks, and how near the other fields came to having one.
    """
    history = read_history(recording, nodes, start_ms, end_ms)
    return Timeline(history=history, tables=_tables(history), notices=list(_notices(history)))


def _tables(history: RunHistory) -> dict[str, pd.DataFrame]:
    columns: dict[str, str] = {}  # for each dimension, which may be named like another column
    names = {dim.name: None for field in history.fields for dim in field.dims}
    for name in names:
        columns[name] = name
        while columns[name] in (*COLUMNS, *SILENT_COLUMNS, *names.keys() - {name}):
            columns[name] += "_position"
    parts = []
    for field in history.fields:
        highest = field.lives.highest
        own = field.name, field.onset_ms, field.end_ms, highest.height.astype(float)
        places = {columns[dim.name]: highest.centre[:, k] for k, dim in enumerate(field.dims)}
        parts.append(pd.DataFrame(dict(zip(COLUMNS, own, strict=True)) | places))
    peaks = pd.concat(parts).sort_values("onset_ms", kind="stable", ignore_index=True)
    rows = [
        {"node": field.name, "at_ms": field.nearest.at_ms, "height": field.nearest.height}
        | {columns[dim.name]: at for dim, at in zip(field.dims, field.nearest.place, strict=True)}
        for field in silent(history.fields)
    ]
    return {
        "peaks": peaks,
        "silent": pd.DataFrame(rows, columns=[*SILENT_COLUMNS, *columns.values()]),
    }


def _notices(history: RunHistory) -> Iterator[Notice]:
    if history.longest_gap_ms < 1.5 * history.ms_per_step:
        return
    yield Notice(
        "sparse samples",
        f"The samples are {history.longest_gap_ms:g} ms apart, so a time may be late by nearly "
        "that much, and a shorter peak may be missed.",
    )
    if jumped := [field.name for field in history.fields if field.has_jumped]:
        yield Notice(
            "jumping peak",
            f"In {', '.join(jumped)}, a peak ends just as another begins elsewhere. To tell "
            "whether that is one peak on the move, record more often.",
        )
