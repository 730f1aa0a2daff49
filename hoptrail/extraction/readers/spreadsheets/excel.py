"""The visible sheets of an Excel workbook, with the values that Excel last computed."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any
from zipfile import ZipFile

import xlrd
from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from hoptrail.core.errors import ReadError
from hoptrail.extraction.readers.limits import MAX_CELLS, MAX_PART_BYTES, check_count
from hoptrail.extraction.readers.packages import ENCRYPTED, WORKBOOK_PART, local_name, unpack
from hoptrail.extraction.readers.spreadsheets.cell_formats import show
from hoptrail.extraction.readers.spreadsheets.sheets import UNSAVED, MergedCells, Sheet

_TO_BE_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def _cell_text(cell: Any, sheet: Sheet, exact: bool) -> str:
    if cell.value is None:
        return ""
    is_struck = bool(cell.font and cell.font.strike)
    if isinstance(cell.value, CellRichText):
        runs = [(str(run), is_struck if isinstance(run, str) else bool(run.font.strike)) for run in cell.value]
    else:
        runs = [(show(cell.value, cell.number_format or "", exact=exact), is_struck)]
    sheet.has_struck |= any(struck for _, struck in runs)
    return "".join(text for text, struck in runs if not struck)


def _note_merges_and_formulas(worksheet: Any, sheet: Sheet, is_uncalculated: bool) -> None:
    """openpyxl reports neither when it streams values."""
    formulas: dict[str, str | None] = {}
    with worksheet._get_source() as source:
        for _, element in etree.iterparse(source, tag=("{*}f", "{*}row", "{*}mergeCell"), resolve_entities=False):
            name, parent = local_name(element), element.getparent()
            if name == "mergeCell":
                left, top, right, bottom = range_boundaries(element.get("ref"))
                sheet.merged.append(MergedCells(top - 1, bottom, left - 1, right))
            elif name == "row":
                element.clear()
            elif local_name(parent) == "c" and parent.get("r"):
                value = parent.findtext("{*}v")
                formulas[parent.get("r")] = value or ("" if parent.get("t") in ("str", "inlineStr") else None)
    # Some programs write 0 for every formula, and leave it to Excel to calculate them.
    are_dummies = is_uncalculated and set(formulas.values()) <= {"0", None}
    for place, value in formulas.items():
        row, column = coordinate_to_tuple(place)
        if (value is None or are_dummies) and row <= len(sheet.rows) and column <= len(sheet.rows[row - 1]):
            sheet.rows[row - 1][column - 1] = UNSAVED


def read_xlsx(data: bytes, *, exact: bool) -> list[Sheet]:
    archive = ZipFile(io.BytesIO(data))
    is_uncalculated = bool(_TO_BE_CALCULATED.search(unpack(archive, archive.getinfo(WORKBOOK_PART), MAX_PART_BYTES)))
    sheets = []
    cells = 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False, rich_text=True)
        for worksheet in workbook.worksheets:
            if worksheet.sheet_state == "visible":
                worksheet.reset_dimensions()  # the stated size is often wrong
                sheets.append(sheet := Sheet(worksheet.title, []))
                for row in worksheet.iter_rows():
                    check_count(cells := cells + max(len(row), 1), MAX_CELLS, "cells")
                    sheet.rows.append([_cell_text(cell, sheet, exact) for cell in row])
                _note_merges_and_formulas(worksheet, sheet, is_uncalculated)
    return sheets


def _old_cell_text(book: Any, cell: Any, runs: list[tuple[int, int]], sheet: Sheet, exact: bool) -> str:
    if cell.ctype in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
        return ""
    style, value = book.xf_list[cell.xf_index], cell.value
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment
    elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
        value = bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code[value]
    text = show(value, book.format_map[style.format_key].format_str or "", exact=exact)
    runs = [(0, style.font_index), *runs]
    ends = [*(start for start, _ in runs[1:]), len(text)]
    kept = "".join(
        text[at:end] for (at, font), end in zip(runs, ends, strict=True) if not book.font_list[font].struck_out
    )
    sheet.has_struck |= kept != text
    return kept


def read_xls(data: bytes, *, exact: bool) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise ReadError(ENCRYPTED) from None
        raise
    visible = [one for one in book.sheets() if not one.visibility]
    check_count(sum(one.row_len(row) for one in visible for row in range(one.nrows)), MAX_CELLS, "cells")
    sheets = []
    for one in visible:
        sheets.append(sheet := Sheet(one.name, [], [MergedCells(*span) for span in one.merged_cells]))
        for number, row in enumerate(one.get_rows()):
            runs = (one.rich_text_runlist_map.get((number, column), []) for column in range(len(row)))
            sheet.rows.append([_old_cell_text(book, *cell, sheet, exact) for cell in zip(row, runs, strict=True)])
    return sheets
