"""The sheets of an Excel workbook, as rows of text."""

import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import fromstring, iterparse

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from dftgraph.errors import DftError, InputError, Location
from dftgraph.files.disk import MAX_FILE_BYTES

MAX_CELLS = 1_000_000
TRUE = ("1", "true")


@dataclass
class Worksheet:
    file: str
    title: str
    rows: dict[int, list[str]] = field(default_factory=dict)  # by number, without the empty ones
    typed: list[str] = field(default_factory=list)  # text, in which a decimal mark may be unclear
    hidden: set[int] = field(default_factory=set)
    merged: list[CellRange] = field(default_factory=list)
    uncalculated: list[Any] = field(default_factory=list)  # cells whose formula has no result

    def table(self, header: int) -> list[tuple[int, list[str]]]:
        """The rows as a reader sees them, where the table's header is in this row."""
        for cell in self.uncalculated:
            if cell.row >= header:
                raise InputError(
                    f"the formula in {self.title}!{cell.coordinate} seems never to have been "
                    "calculated. Type its value, or save the workbook from Excel. "
                    "In LibreOffice, choose Data > Calculate > Recalculate Hard before you save.",
                    Location(self.file, cell.row),
                )
        for line in self.rows:
            if line > header and line in self.hidden:
                raise InputError(
                    f"row {line} of {self.title} is hidden or filtered out. "
                    "Show it if it should count, or else delete it.",
                    Location(self.file, line),
                )
        if sum(area.size["rows"] * area.size["columns"] for area in self.merged) > MAX_CELLS:
            problem = f"{self.title} has more merged cells than the limit of {MAX_CELLS:,}"
            raise InputError(problem, Location(self.file))
        for area in self.merged:
            if area.min_row > header:
                self._fill_down(area, self.rows[header])
        return list(self.rows.items())

    def _fill_down(self, area: CellRange, headings: list[str]) -> None:
        column = area.min_col - 1
        value = "".join(self.rows.get(area.min_row, [])[column : column + 1])
        if value and any(headings[column + 1 : area.max_col]):
            raise InputError(
                f"the merged cell {self.title}!{area.coord} spans several columns. "
                f"Unmerge it, and write {value!r} in each column that it is meant for.",
                Location(self.file, area.min_row),
            )
        for line in range(area.min_row, area.max_row + 1):
            if cells := self.rows.get(line):
                cells += [""] * (area.max_col - len(cells))
                # LibreOffice can keep old values out of sight under a merged cell.
                cells[column : area.max_col] = [value] + [""] * (area.max_col - area.min_col)


def read_sheets(path: str | Path) -> dict[str, Worksheet]:
    at = Location(str(path))
    try:
        # openpyxl warns of the styles and extensions that it leaves out, none of which is data.
        with Path(path).open("rb") as file, warnings.catch_warnings(action="ignore"):
            archive = zipfile.ZipFile(file)
            if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
                limit = f"the limit of {MAX_FILE_BYTES:,} bytes"
                raise InputError(f"unpacked, the workbook is larger than {limit}", at)
            settings = fromstring(archive.read("xl/workbook.xml")).findall("{*}calcPr")
            calculated = not any(each.get("fullCalcOnLoad") in TRUE for each in settings)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {each.title: _sheet(each, str(path), calculated) for each in book.worksheets}
    except DftError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}", at) from None
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        problem = "this is not a whole .xlsx workbook, or it has a password. Save it again."
        raise InputError(problem, at) from None


def _sheet(source: Any, file: str, calculated: bool) -> Worksheet:
    sheet = Worksheet(file, source.title)
    with_formula = _read_layout(source, sheet)
    source.reset_dimensions()  # some programs state too small a size, which would cut rows off
    formulas, size = [], 0
    for line, row in enumerate(source.rows, 1):
        size += max(len(row), 1)
        if size > MAX_CELLS:
            problem = f"{sheet.title} has more cells than the limit of {MAX_CELLS:,}"
            raise InputError(f"{problem}, counting empty ones", Location(file, line))
        formulas += [cell for cell in row if getattr(cell, "coordinate", "") in with_formula]
        if any(cells := [_text(cell.value) for cell in row]):
            sheet.rows[line] = cells
            sheet.typed.extend(cell.value.strip() for cell in row if isinstance(cell.value, str))

    # openpyxl stores no result, and XlsxWriter stores 0. LibreOffice keeps those zeros, and drops
    # the workbook's request to be calculated, so zeros alone are no sign of a calculation.
    calculated = calculated and any(cell.value not in (None, 0) for cell in formulas)
    placeholders = (None,) if calculated else (None, 0)
    sheet.uncalculated = [c for c in formulas if c.data_type == "n" and c.value in placeholders]
    return sheet


def _read_layout(source: Any, sheet: Worksheet) -> set[str]:
    """Note the hidden rows and merged cells, and return the cells that have a formula.

    openpyxl gives these only by building every cell of a merged range, however large.
    """
    with_formula: set[str] = set()
    with source._get_source() as xml:
        for _, element in iterparse(xml):
            if element.tag.endswith("}mergeCell"):
                sheet.merged.append(CellRange(element.attrib["ref"]))
            elif element.tag.endswith("}row"):
                if element.get("hidden") in TRUE:
                    sheet.hidden.add(int(element.attrib["r"]))
                with_formula.update(cell.attrib["r"] for cell in element.findall("{*}c[{*}f]"))
                element.clear()
    return with_formula


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that Excel itself keeps
    return "" if value is None else str(value).strip()
