"""The tables in a sheet of cells: as a document, and as the rows of a register."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hoptrail.core.errors import ReadError
from hoptrail.extraction.blocks import Block
from hoptrail.extraction.readers.characters import repair, squeeze
from hoptrail.extraction.readers.content import STRUCK, Content
from hoptrail.extraction.readers.limits import MAX_CELLS, MAX_COLUMNS, check_count
from hoptrail.extraction.readers.tables import COLUMN_NAME
from hoptrail.extraction.text.amounts import FIGURE_CELL

UNSAVED = "[not calculated]"  # stands for a formula that was saved without its value
SAMPLE_ROWS = 50
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d\d?[/.]\d\d?[/.]\d{2,4}")
_NO_VALUE = re.compile(r"(?i)n/?a|n\.a\.|nil|none|tb[cd]|unknown|present|current|[-–—?]+|#.*|\[.*")

Row = list[str]


class MergedCells(NamedTuple):
    """Merged cells. Positions count from 0, and the ends are excluded."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Sheet:
    name: str
    rows: list[Row]  # empty ones too
    merged: list[MergedCells] = field(default_factory=list)
    has_struck: bool = False


class SheetTable(NamedTuple):
    titles: list[str]  # the lines above the header
    rows: list[Row]  # the header first; none for the notes below a sheet's last table


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_amount(cell: str) -> bool:
    return bool(FIGURE_CELL.fullmatch(cell)) and not _YEAR.fullmatch(cell)


def _kind(cell: str) -> str:
    if not cell or _NO_VALUE.fullmatch(cell):
        return ""
    return "amount" if _is_amount(cell) else "time" if _YEAR.fullmatch(cell) or _DATE.fullmatch(cell) else "text"


def _fill_down(rows: list[Row], merged: Sequence[MergedCells]) -> None:
    """A merged cell belongs to each row beside it that has anything else. An amount would then count twice."""
    counts = [_filled(row) for row in rows]
    check_count(sum(min(span.bottom, len(rows)) - span.top for span in merged), MAX_CELLS, "merged cells")
    for top, bottom, left, _ in merged:
        if top < len(rows) and left < len(rows[top]) and not _is_amount(text := rows[top][left]):
            for index in range(top + 1, min(bottom, len(rows))):
                if counts[index]:
                    rows[index] += [""] * (left + 1 - len(rows[index]))
                    rows[index][left] = text


def _opens_table(row: Row, above: list[Row], is_apart: bool, is_titled: bool) -> bool:
    """Whether a row is a header. `above` is the table so far, of which empty rows or a title may set it apart."""
    cells = list(filter(None, row))
    is_years = all(map(_YEAR.fullmatch, cells[1:])) and len(set(cells[1:])) > 1
    if len(above) < 2 or not (is_apart or is_years) or any(map(_is_amount, cells)):
        return False
    if row == above[0]:
        return is_titled  # or else it is only repeated for a printed page
    body = [one for one in above[1:][-SAMPLE_ROWS:] if _filled(one) > 1]
    changes = []
    for index, kind in enumerate(map(_kind, row)):
        kinds = Counter(filter(None, (_kind(one[index]) for one in body if index < len(one))))
        if kind and kinds and (usual := kinds.most_common(1)[0][0]) != "text":
            changes.append(kind != usual and not kinds[kind])
    names = sum(bool(COLUMN_NAME.search(cell)) and len(cell.split()) < 5 for cell in cells)
    return all(changes) if changes else is_apart and 2 * names > len(cells) and bool(COLUMN_NAME.match(cells[0]))


def _split(rows: list[Row]) -> Iterator[list[int]]:
    """The numbers of the rows of each table, with its titles. Notes below the last one come on their own."""
    numbers: list[int] = []
    table: list[Row] = []
    between: list[int] = []  # rows with less than two cells
    for number, row in enumerate(rows):
        if _filled(row) < 2:
            between.append(number)
            continue
        lines = [one for one in between if any(rows[one])]
        if _opens_table(row, table[:1] + table[1:][-SAMPLE_ROWS:], bool(between), bool(lines)):
            yield numbers
            numbers, table = [], []
        numbers += [*lines, number]
        if table or not any(cell.endswith(":") for cell in row[:1]):
            table.append(row)
        del table[1:-SAMPLE_ROWS]
        between = []
    gap = next((one for one in between if not any(rows[one])), len(rows)) if len(table) > 1 else len(rows)
    yield numbers + [one for one in between if one < gap and any(rows[one])]
    yield [one for one in between if one > gap and any(rows[one])]


def _spread(row: Row, spans: Sequence[MergedCells], width: int) -> Row:
    """A header's row with each cell over all its columns: those that it is merged with, or else the empty ones."""
    cells = row + [""] * (width - len(row))
    for span in spans:
        cells[span.left : span.right] = cells[span.left : span.left + 1] * len(cells[span.left : span.right])
    for index in () if spans else range(2, width):
        cells[index] = cells[index] or cells[index - 1]
    return cells


def _table(rows: list[Row], spans: list[list[MergedCells]]) -> SheetTable:
    filled = [_filled(row) for row in rows[:SAMPLE_ROWS]]
    most = max(filled, default=0)
    # The header is the first row that is about as full as the fullest. "Exported:, 3 May" above it is not.
    enough = (at for at, count in enumerate(filled) if count >= min(most, 2) and count > 0.6 * most)
    start = next((at for at in enough if not rows[at][0].endswith(":")), 0)
    if start + 2 < len(rows) and spans[start] and not any(map(_is_amount, rows[start + 1])):
        start += all(_filled(rows[start + 1][span.left : span.right]) > 1 for span in spans[start])
    titles, body = rows[:start], rows[start:]
    used = sorted({index for row in body for index, cell in enumerate(row) if cell})
    check_count(len(used), MAX_COLUMNS, "columns in a table")
    check_count(len(used) * len(body), MAX_CELLS, "cells")
    table = [[row[index] if index < len(row) else "" for index in used] for row in body]
    table[1:] = [row for row in table[1:] if row != table[0]]  # the header, repeated for each printed page
    while titles and any(titles[-1][used[0] + 1 :]) and not any(cell.endswith(":") for cell in titles[-1]):
        over = spans[len(titles) - 1]
        is_merged = _filled(titles[-1]) > 1 and over
        if not is_merged and len(set(filter(None, table[0]))) == _filled(table[0]):
            break
        upper = _spread(titles.pop(), over, used[-1] + 1)
        pairs = ((upper[index], cell) for index, cell in zip(used, table[0], strict=True))
        table[0] = [cell if cell.startswith(top) else f"{top} {cell}".strip() for top, cell in pairs]
    return SheetTable([" ".join(filter(None, row)) for row in titles], table)


def tables_of(sheet: Sheet) -> list[SheetTable]:
    rows = [[squeeze(repair(cell)) if cell else "" for cell in row] for row in sheet.rows]
    _fill_down(rows, sheet.merged)
    across: dict[int, list[MergedCells]] = {}
    for span in sheet.merged:
        if span.right - span.left > 1:
            across.setdefault(span.top, []).append(span)
    *parts, notes = _split(rows)
    tables = [_table([rows[at] for at in part], [across.get(at, []) for at in part]) for part in parts if part]
    return tables + [SheetTable(["".join(rows[at]) for at in notes], [])] * bool(notes)


def _unsaved(sheets: Sequence[Sheet]) -> str:
    from openpyxl.utils import get_column_letter

    cells = [
        f"{sheet.name}!{get_column_letter(row.index(UNSAVED) + 1)}{number}"
        for sheet in sheets
        for number, row in enumerate(sheet.rows, 1)
        if sheet.name and UNSAVED in row
    ]
    where = ", ".join(cells[:5]) + (" and more" if len(cells) > 5 else "")
    return where and f"Formulas have no saved value ({where}). Open the file in Excel or LibreOffice, and save it."


def to_content(sheets: Sequence[Sheet]) -> Content:
    blocks = []
    for sheet in sheets:
        tables = tables_of(sheet)
        if tables and sheet.name and not re.fullmatch(r"Sheet ?\d*", sheet.name):
            blocks.append(Block("heading", sheet.name))
        for titles, rows in tables:
            blocks += [Block("paragraph", title) for title in titles]
            if rows:
                has_header = len(rows) > 1 and not any(map(_is_amount, rows[0]))
                blocks.append(Block("table", rows=rows, header_rows=int(has_header)))
    warnings = [_unsaved(sheets), STRUCK * any(sheet.has_struck for sheet in sheets)]
    return Content(blocks, warnings=list(filter(None, warnings)))


def to_records(sheets: Sequence[Sheet]) -> list[tuple[str, list[dict[str, str]]]]:
    """Each table's sheet, and its rows by their headings."""
    if problem := _unsaved(sheets):
        raise ReadError(problem)
    tables = [(sheet.name, table.rows) for sheet in sheets for table in tables_of(sheet) if table.rows]
    if not tables:
        raise ReadError("The table is empty.")
    found = []
    for name, (header, *rows) in tables:
        names = [cell or f"column {index}" for index, cell in enumerate(header, 1)]
        if repeated := [one for one, count in Counter(names).items() if count > 1]:
            raise ReadError(f"The header has the column {repeated[0]!r} more than once. Give each column its own name.")
        found.append((name, [dict(zip(names, row, strict=True)) for row in rows]))
    return found
