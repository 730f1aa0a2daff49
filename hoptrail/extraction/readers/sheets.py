"""CSV, TSV and Excel workbooks: as documents, and as the rows of a register."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from hoptrail.errors import ReadError
from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.content import Content
from hoptrail.extraction.readers.drafts import ends_sentence
from hoptrail.extraction.readers.limits import MAX_CELLS, MAX_COLUMNS, check_count
from hoptrail.extraction.readers.tables import FIGURE

WORKBOOK_PART = "xl/workbook.xml"
_DELIMITERS = "\t;|,"  # the rarer in prose, the earlier: it wins a tie
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?\n')
_LITERAL_FORMAT = re.compile(r'"[^"]*"|\\.')
_PADDED_FORMAT = re.compile(r"0{2,20}")
SAMPLE_ROWS = 50


class Sheet(NamedTuple):
    name: str
    titles: list[str]  # the lines above the header
    rows: list[list[str]]  # the header first


def _csv_rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(sample: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that have the usual number of cells, and that number."""
    widths = Counter(len(row) for row in islice(_csv_rows(sample, delimiter), SAMPLE_ROWS) if any(row))
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    return count / max(widths.total(), 1), width


def _delimiter(sample: str) -> str:
    def merit(delimiter: str) -> tuple[float, bool]:
        share, width = _fit(sample, delimiter)
        return share, width > 2

    return max(_DELIMITERS, key=merit)


def looks_delimited(sample: str, *, sure: bool) -> bool:
    """Whether text is a table. With `sure`, only if it cannot well be prose that happens to have commas."""
    if _SEPARATOR_LINE.match(sample):
        return True
    delimiter = _delimiter(sample)
    share, width = _fit(sample, delimiter)
    rows = [row for row in islice(_csv_rows(sample, delimiter), SAMPLE_ROWS) if len(row) == width]
    if not width or (ends_sentence(rows[0][-1]) and max(len(cell.split()) for cell in rows[0]) > 5):
        return False
    if not sure:
        return share >= 0.3
    if len(rows) < 4 and any(ends_sentence(row[-1]) and row[0].count(". ") for row in rows):
        return False
    spaced = sample.count(f"{delimiter} ") > sample.count(delimiter) / 2 and delimiter in ",;"
    return (
        share >= 0.7 and len(rows) > 1 and not spaced and all(len(cell) < 60 for cell in rows[0]) and any(rows[0][:-1])
    )


def _sheet(name: str, raw_rows: Iterable[list[str]]) -> Sheet:
    rows = [cells for row in raw_rows if any(cells := [squeeze(repair(cell)) for cell in row])]
    filled = [sum(map(bool, row)) for row in rows[:SAMPLE_ROWS]]
    # The header is the first row that is about as full as the fullest. "Exported:, 3 May" above it is not.
    most = max(filled, default=0)
    start = next(
        (
            index
            for index, count in enumerate(filled)
            if count >= min(most, 2) and count > 0.6 * most and not any(cell.endswith(":") for cell in rows[index][:1])
        ),
        0,
    )
    body = rows[start:]
    used = sorted({index for row in body for index, cell in enumerate(row) if cell})
    check_count(len(used), MAX_COLUMNS, "columns in a table")
    check_count(len(used) * len(body), MAX_CELLS, "cells")
    table = [[row[index] if index < len(row) else "" for index in used] for row in body]
    table[1:] = [row for row in table[1:] if row != table[0]]  # the header, repeated for each printed page
    return Sheet(name, [" ".join(filter(None, row)) for row in rows[:start]], table)


def delimited_sheets(text: str) -> list[Sheet]:
    if text.startswith("```"):  # pasted from a chat
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    stated = _SEPARATOR_LINE.match(text)
    text = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else _delimiter(text[:50_000])
    check_count(text.count(delimiter) + text.count("\n"), 2 * MAX_CELLS, "cells and separators")
    try:
        rows = list(_csv_rows(text, delimiter, strict=True))
    except csv.Error as error:
        if "expected after" not in str(error):
            raise ReadError(
                f"The table is truncated, or a cell opens a quotation mark and never closes it ({error}). Correct it."
            ) from None
        rows = list(_csv_rows(text, delimiter))  # text after a closing quote loses nothing
    return [_sheet("", rows)]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)  # Excel keeps 15 digits
        shown = _LITERAL_FORMAT.sub("", cell.number_format or "")
        if "%" in shown:
            return f"{(number * 100).normalize():f}%"
        text = f"{number:f}" + "%" * ("%" in (cell.number_format or ""))
        return text.zfill(len(shown)) if _PADDED_FORMAT.fullmatch(shown) else text
    return "" if value is None else str(value)


def workbook_sheets(data: bytes) -> list[Sheet]:
    """The visible sheets, with the values that Excel last computed."""
    from openpyxl import load_workbook

    sheets = []
    cells = 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for worksheet in workbook.worksheets:
            if worksheet.sheet_state != "visible":
                continue
            worksheet.reset_dimensions()  # the stated size is often wrong
            rows = []
            for row in worksheet.iter_rows():
                check_count(cells := cells + max(len(row), 1), MAX_CELLS, "cells")
                rows.append([_cell_text(cell) for cell in row])
            sheets.append(_sheet(worksheet.title, rows))
    return [sheet for sheet in sheets if sheet.rows]


def to_content(sheets: list[Sheet]) -> Content:
    blocks = []
    for name, titles, rows in sheets:
        if name and not re.fullmatch(r"Sheet ?\d*", name):
            blocks.append(Block("heading", name))
        blocks += [Block("paragraph", title) for title in titles]
        if rows:
            is_data = any(FIGURE.fullmatch(cell) and not re.fullmatch(r"(?:19|20)\d\d", cell) for cell in rows[0])
            blocks.append(Block("table", rows=rows, header_rows=int(len(rows) > 1 and not is_data)))
    return Content(blocks)


def to_records(sheets: list[Sheet]) -> list[dict[str, str]]:
    """The rows of the first table, and of later sheets that have the same header."""
    tables = [sheet.rows for sheet in sheets if sheet.rows]
    if not tables:
        raise ReadError("The table is empty.")
    header = next((rows for rows in tables if len(rows[0]) > 1), tables[0])[0]  # a sheet of notes may come first
    names = [name or f"column {index}" for index, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ReadError(f"The header has the column {repeated[0]!r} more than once. Give each column its own name.")
    return [dict(zip(names, row, strict=True)) for rows in tables if rows[0] == header for row in rows[1:]]
