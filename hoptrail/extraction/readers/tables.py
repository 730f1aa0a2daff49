"""Tables from cells that have only a position: a column span in HTML or Word, coordinates in a PDF, offsets in text."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from hoptrail.extraction.readers.drafts import BULLETS, MARKER, StyledBlock, with_bullet
from hoptrail.extraction.readers.limits import MAX_CELLS, MAX_COLUMNS, check_count
from hoptrail.extraction.text.amounts import FIGURE_CELL

_PREFIXES = frozenset({"$", "€", "£", "¥", "(", "$(", "US$", "/s/"})
_SUFFIX = re.compile(r"\)?\s?%\)?|\)")
_NOTE_MARK = re.compile(r"(?:\((?:[a-z]|\d{1,2})\),? ?){1,4}")
_YEAR = re.compile(r"(?:19|20)\d\d")
COLUMN_NAME = re.compile(
    r"\b(?:names?|title|jurisdiction|subsidiar(?:y|ies)|entity|position|age|date|signature|description|percent(?:age)?"
    r"|country|state|location|owner|number|amount|type|role|director|officer|company|parent|incorporat\w+)\b",
    re.I,
)
_NOT_A_COLUMN_NAME = re.compile(r"/s/|\d{3}|:|^\(")
MAX_HEADER_ROWS = 5


@dataclass(slots=True)
class PlacedCell:
    text: str
    left: float
    right: float
    bold: bool = False
    size: float = 0.0


def _attach_symbols(row: list[PlacedCell]) -> list[PlacedCell]:
    """Typesetters give "$", "%" and ")" cells of their own, to keep the digits in line."""
    cells: list[PlacedCell] = []
    for cell in row:
        last = cells[-1] if cells else None
        if last and last.text in _PREFIXES:
            space = " " if last.text == "/s/" else ""
            cells[-1] = PlacedCell(last.text + space + cell.text, last.left, cell.right, cell.bold, cell.size)
        elif last and _SUFFIX.fullmatch(cell.text) and last.text[-1] in "0123456789)—":
            last.text += cell.text
        elif last and len(cells) == 1 and len(row) > 2 and last.text in BULLETS:
            cells[-1] = PlacedCell(with_bullet(f"{last.text} {cell.text}"), last.left, cell.right, cell.bold, cell.size)
        else:
            cells.append(cell)
    return cells


class _Columns:
    """Disjoint spans, found from the fullest rows first so that a spanning cell cannot fuse two of them."""

    def __init__(self, rows: list[list[PlacedCell]]) -> None:
        self.lefts: list[float] = []
        self.rights: list[float] = []
        for row in sorted(rows, key=lambda row: (len(row), sum(c.right - c.left for c in row)), reverse=True):
            for cell in row:
                under = self.under(cell)
                if not under:
                    self.lefts.insert(under.start, cell.left)
                    self.rights.insert(under.start, cell.right)
                    check_count(len(self.lefts), MAX_COLUMNS, "columns in a table")
                elif len(under) == 1 and len(row) > 1:
                    self.lefts[under.start] = min(self.lefts[under.start], cell.left)
                    self.rights[under.start] = max(self.rights[under.start], cell.right)

    def under(self, cell: PlacedCell) -> range:
        return range(bisect_right(self.rights, cell.left), bisect_left(self.lefts, cell.right))


def _has_figure(row: list[PlacedCell]) -> bool:
    return any(FIGURE_CELL.fullmatch(cell.text) and not _YEAR.fullmatch(cell.text) for cell in row[len(row) > 1 :])


def _count_header_rows(rows: list[list[PlacedCell]]) -> int:
    left = min(row[0].left for row in rows)
    body_is_bold = all(cell.bold for cell in rows[-1]) and all(cell.bold for cell in rows[len(rows) // 2])
    count = 0
    for index, row in enumerate(rows[: min(MAX_HEADER_ROWS, len(rows) - 1)]):
        if _has_figure(row) or any("/s/" in cell.text for cell in row):
            break
        if len(row) == 1 and count and row[0].left <= left:
            break  # the label of the first group of rows
        named = [bool(COLUMN_NAME.search(cell.text)) and not _NOT_A_COLUMN_NAME.search(cell.text) for cell in row]
        is_dated = len(row) > 1 and all(_YEAR.search(cell.text[-5:]) for cell in row[1:])
        if (
            (all(cell.bold for cell in row[len(row) > 2 :]) and not body_is_bold)
            or (not count and 2 * sum(named) > len(row))
            or (is_dated and any(map(_has_figure, rows[index + 1 : index + 5])))
            or (not count and len(row) > 1 and all(map(_has_figure, rows[index + 1 : index + 3])))
        ):
            over_values = not index and len(rows[1]) == 2 and row[0].left >= rows[1][0].right
            count = index + 1 if len(row) > 1 or over_values else count
        elif len(row) > 1 or count:
            break
    # On a cover page the values are bold and their captions, in brackets, are below them.
    return 0 if count and all(cell.text.startswith("(") for cell in rows[count]) and len(rows[count]) > 1 else count


def _merge_stray_columns(grid: list[list[str]], header_rows: int) -> list[list[str]]:
    """Join a centred header to the column of values beside it, and footnote marks to what they annotate."""
    top = max(header_rows, 1)
    columns: list[list[str]] = []
    for column in map(list, zip(*grid, strict=True)):
        if columns:
            last = columns[-1]
            apart = not any(a and b for a, b in zip(last, column, strict=True))
            only_header = not any(last[top:]) or not any(column[top:])
            notes = not any(column[:top]) and all(_NOTE_MARK.fullmatch(text) for text in column if text)
            if (apart and only_header) or notes:
                columns[-1] = [f"{a} {b}".strip() for a, b in zip(last, column, strict=True)]
                continue
        columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _merge_signatures(grid: list[list[str]]) -> list[list[str]]:
    """Put a signer's name and title in one row, where the title is set lower or an attorney's "*" is the signature."""
    rows: list[list[str]] = []
    for row in grid:
        above = rows[-1] if rows else [""]
        signature, name = above[0], row[0]
        fits = not any(a and b for a, b in zip(above[1:], row[1:], strict=False)) and "/s/" not in "".join(row)
        printed = not name or name.split()[-1].lower().strip("()") in signature.lower().split()
        if signature == "*" and fits and name != "*" and len(name) < 60:
            name = f"{name}*"
        elif signature.startswith("/s/") and fits and printed and not any(above[1:]):
            name = signature if name.lower() in signature.lower() else f"{signature} {name}"
        else:
            rows.append(row)
            continue
        rows[-1] = [name, *(a or b for a, b in zip(above[1:], row[1:], strict=True))]
    return rows


def _is_list_item(row: list[PlacedCell]) -> bool:
    if row[0].text == "*" and len(row[-1].text) < 25 and len(row) > 2:
        return False  # an attorney's signature
    return len(row) == 1 or (all(MARKER.fullmatch(cell.text) for cell in row[:-1]) and not _has_figure(row))


def build_table(cell_rows: list[list[PlacedCell]], header_rows: int | None = None) -> list[StyledBlock]:
    """A table without its padding, or paragraphs if the grid only served to indent them."""
    rows = [_attach_symbols(row) for cells in cell_rows if (row := [cell for cell in cells if cell.text])]
    if all(map(_is_list_item, rows)):
        return [
            StyledBlock(
                "paragraph", with_bullet(" ".join(cell.text for cell in row)), size=row[-1].size, bold=row[-1].bold
            )
            for row in rows
        ]
    columns = _Columns(rows)
    check_count(len(rows) * len(columns.lefts), MAX_CELLS, "cells")
    header_rows = min(header_rows or _count_header_rows(rows), len(rows) - 1)
    grid = [[""] * len(columns.lefts) for _ in rows]
    for index, (row, texts) in enumerate(zip(rows, grid, strict=True)):
        for cell in row:
            under = columns.under(cell) or range(1)
            # A header above other headers ("Shares owned" over "Number" and "Percent") belongs to each of them.
            shared = index < header_rows - 1 and under.start > 0
            free = next((column for column in under if not texts[column]), under.start)
            for column in under if shared else (free,):
                texts[column] = f"{texts[column]} {cell.text}".strip().replace("\n", " ")
    return [
        StyledBlock("table", rows=_merge_signatures(_merge_stray_columns(grid, header_rows)), header_rows=header_rows)
    ]
