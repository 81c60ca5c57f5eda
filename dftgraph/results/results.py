"""The one type of results, which is the same whether or not it has been stored."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from dftgraph.errors import InputError, Notice, unknown
from dftgraph.figures.figure_size import WIDTH_MM, Printing
from dftgraph.report.text import TextTable
from dftgraph.results.folder import FIGURES, Folder
from dftgraph.results.tables import write_csv
from dftgraph.version import VERSION

if TYPE_CHECKING:  # Workers need neither pandas nor matplotlib, which are slow to load.
    import pandas as pd

    from dftgraph.report.chart import Chart
    from dftgraph.report.page import Report

log = logging.getLogger("dftgraph")


@dataclass(frozen=True, kw_only=True)
class Output:
    """The keywords that say where results go, and how their figures are printed."""

    output: str | Path | None = None
    report: bool = True
    format: str = "png"
    width_mm: float = WIDTH_MM
    plugins: Sequence[str | Path] = ()

    def __post_init__(self) -> None:
        if self.printing != Printing() and not self.report:
            raise InputError("--format and --width are for figures, and --no-report writes none")

    @property
    def printing(self) -> Printing:
        """`format` and `width_mm` together, as the figures take them."""
        return Printing(self.format, self.width_mm)


@dataclass(kw_only=True, repr=False, eq=False)
class Results:
    """What a study, an ablation, a sweep, a fit or a scan gives. `results["trials"]` is a table.

    Attributes:
        kind: The command that makes such results, such as `"ablate"`.
        main_table: The name of the table that `table` gives.
        tables: All tables as pandas DataFrames, by the names of their CSV files.
        notices: What to know before trusting the results. Each is a sentence with a `kind`.
        folder: The folder that stores them, if there is one.
        files: The path of each stored file, by its usual name. The two differ if a file that you
            had edited was in the way.
        commands: The commands that give the stored results again.
    """

    kind: ClassVar[str]
    main_table: ClassVar[str]

    tables: dict[str, pd.DataFrame]
    notices: list[Notice] = field(default_factory=list)
    folder: Path | None = None
    files: dict[str, Path] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Get a table, as `results[table]`.

        Args:
            table: The name of its CSV file, without the suffix.

        Returns:
            A copy of the table.
        """
        if table not in self.tables:
            raise InputError(unknown("table", table, self.tables))
        return self.tables[table].reset_index(drop=True)

    @property
    def table(self) -> pd.DataFrame:
        """The main table, such as `summary`, `ablation` or `estimates`."""
        return self[self.main_table]

    @property
    def figures(self) -> dict[str, Chart]:
        """The figures of the report by their titles, to `plot` on axes or to `save` at a width."""
        return {chart.title: chart for chart in self._charts() if chart.panels}

    def text_tables(self) -> list[TextTable]:
        """Put the main results into words and rounded numbers.

        Returns:
            The tables that the command prints, each with a `title`, a `header` and `rows`.
        """
        raise NotImplementedError

    def _charts(self) -> list[Chart]:
        raise NotImplementedError

    def _report(self, plugins: Sequence[str | Path]) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        where = f" in {self.folder}" if self.folder else ""
        return f"<Results of {self.kind}{where}, with the tables {', '.join(self.tables)}>"


def store(results: Results, folder: Folder, output: Output) -> None:
    """Write each table as CSV, and then the report with its figures."""
    results.folder, results.files = folder.path, folder.files
    for name, table in results.tables.items():
        with folder.writing(f"{name}.csv") as draft:
            write_csv(table, draft)
    if not output.report:
        return
    from dftgraph.report.page import Pictures, page_of

    made_by, origin = f"Made by dftgraph {VERSION}", folder.manifest.origin
    if origin.version != VERSION:
        made_by += f", from simulations by {origin.version}"
    made_by += f", in format {origin.format}."
    pictures = Pictures(
        lambda name, content: folder.write(f"{FIGURES}/{name}", content), output.printing
    )
    page = page_of(
        results._report(output.plugins), pictures, results.notices, results.commands, made_by
    )
    folder.write("report.html", page.encode())
    for notice in dict.fromkeys(pictures.notices):
        results.notices.append(notice)
        log.warning(notice)
