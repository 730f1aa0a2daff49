"""Spreadsheets in which a document's text is never taken for a formula."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

from hoptrail.core.errors import HoptrailError
from hoptrail.reporting.exports.tables import ExportTable, grids_of
from hoptrail.reporting.rendering.characters import printable

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
LONGEST_CELL = 32_767  # in UTF-16 units
PART = 14_000  # characters that fit in a cell even if each takes two units, or is escaped
LARGEST_EXACT_INTEGER = 10**15
LONG_TEXT = "Long text"
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0041_ as "A"


def comma_separated(results: Sequence[Any], title: str) -> bytes:
    grids = [grid for grid in grids_of(results) if grid.is_main]
    if len(grids) > 1:
        names = ", ".join(grid.name for grid in grids[:5])
        raise HoptrailError(f"A CSV file holds one table, and these results make {len(grids)} ({names}). Use .xlsx.")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    for grid in grids:
        writer.writerows([_inert(value) for value in row] for row in (grid.columns, *grid.rows))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes the system's code page


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def workbook(results: Sequence[Any], title: str) -> bytes:
    from openpyxl import Workbook

    grids = grids_of(results) or [ExportTable("Results", [], [])]
    for grid in grids:
        if len(grid.rows) >= MOST_ROWS or len(grid.columns) > MOST_COLUMNS:
            raise HoptrailError(
                f"A sheet holds {MOST_ROWS - 1:,} rows and {MOST_COLUMNS:,} columns, and this table has "
                f"{len(grid.rows):,} and {len(grid.columns):,}. Use .csv."
            )
    book = Workbook(write_only=True)
    book.properties.title, book.properties.creator = printable(title), "hoptrail"
    overflow = ExportTable(LONG_TEXT, ["sheet", "cell", "part", "text"], [])
    seen: Counter[str] = Counter()
    for grid in grids:
        seen[grid.name] += 1
        _fill(book.create_sheet(grid.name + (f" {seen[grid.name]}" if seen[grid.name] > 1 else "")), grid, overflow)
    if overflow.rows:
        _fill(book.create_sheet(LONG_TEXT), overflow, overflow)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fill(sheet: Any, grid: ExportTable, overflow: ExportTable) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    letters = [get_column_letter(number) for number in range(1, len(grid.columns) + 1)]
    for column, letter in enumerate(letters):
        longest = max(len(str(row[column])) for row in (grid.columns, *grid.rows[:200]))
        sheet.column_dimensions[letter].width = min(longest + 4, 60)
    if letters:
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{letters[-1]}{len(grid.rows) + 1}"
    bold, wrapped = Font(name="Calibri", size=11, bold=True), Alignment(vertical="top", wrap_text=True)
    for number, row in enumerate((grid.columns, *grid.rows), 1):
        cells = []
        for column, (letter, value) in enumerate(zip(letters, row, strict=True)):
            value = _fitted(value, sheet.title, f"{letter}{number}", overflow)
            cell = WriteOnlyCell(sheet, value)
            cell.alignment = wrapped
            if isinstance(value, str):
                cell.data_type = "s"
                cell.quotePrefix = bool(FORMULA.match(value))  # it stays text when the cell is edited, too
            if mark := grid.marks.get((number - 2, column)):
                cell.value = f"={mark.formula}" if mark.formula else value
                cell.comment, cell.number_format = (
                    Comment(mark.comment[:2000], "hoptrail", 160, 420),
                    mark.number_format,
                )
            if number == 1:
                cell.font = bold
            cells.append(cell)
        sheet.append(cells)


def _fitted(value: Any, sheet: str, cell: str, overflow: ExportTable) -> Any:
    """The value in a form that Excel keeps. Text that is too long goes whole to `overflow`, and the cell says so."""
    if isinstance(value, int) and abs(value) >= LARGEST_EXACT_INTEGER:
        return str(value)
    if isinstance(value, date) and value.year < 1900:
        return value.isoformat()
    if not isinstance(value, str):
        return value
    text = EXCEL_ESCAPE.sub("_x005F_", value)
    if len(text.encode("utf-16-le")) // 2 <= LONGEST_CELL:
        return text
    parts = [value[start : start + PART] for start in range(0, len(value), PART)]
    overflow.rows.extend([sheet, cell, number, part] for number, part in enumerate(parts, 1))
    notice = f'[Too long for a cell: all {len(value):,} characters are on the sheet "{LONG_TEXT}".] '
    return notice + EXCEL_ESCAPE.sub("_x005F_", parts[0])
