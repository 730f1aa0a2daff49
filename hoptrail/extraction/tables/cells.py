"""From a grid of text to cells that know what they are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from hoptrail.extraction.tables.grids import Grid, GridRow
from hoptrail.extraction.tables.headers import column_paths, is_figure, is_unit_label
from hoptrail.extraction.tables.periods import Period, dates_in, period_of, without_period
from hoptrail.extraction.tables.units import NOTE_MARKS, Unit, currency_in, in_words, printed, unit_of
from hoptrail.extraction.text.amounts import ONE

TOTAL = re.compile(r"(?i)(?:sub-?|grand )?totals?\b")
_GOES_ON = re.compile(r"(?i)(?:\b(?:and|of|or|in|to|for|from|the|by|on|net of)|,)$")
_OF_EARNINGS = re.compile(r"(?i)\W*(?:basic|diluted|basic and diluted)\W*")
# A class of stock is described over several lines, which head nothing.
_OF_STOCK = re.compile(
    r"(?i)\d,\d{3}|\d.*\b(?:par value|authori[sz]ed|shares)\b|\b(?:par value|authori[sz]ed|shares)\b.*\d"
)
_OF_EQUITY = re.compile(r"(?i)total\b.*\b(?:equity|deficit)")  # the lines above it may be about shares
_NO_VALUE = re.compile(r"(?i)none|nil|n/?[am]|n\.[am]\.")
_NOTE_COLUMN = re.compile(r"(?i)notes?(?: ref\w*)?|pages?")


@dataclass(frozen=True, slots=True, eq=False)
class TableCell:
    row: int
    column: int
    label: str  # of its row
    groups: tuple[str, ...]  # the headings above its row, from the outermost
    headings: tuple[str, ...]  # of its column, from the top
    text: str
    number: Decimal  # as printed, with its sign
    unit: Unit
    period: Period | None
    source: GridRow
    concept: str = ""  # from XBRL, and then `members` are its dimensions
    members: tuple[str, ...] = ()

    @property
    def value(self) -> Decimal:
        """In ones."""
        return self.number * (self.unit.scale or ONE)

    @property
    def page(self) -> int | None:
        return self.source.chunk.page_of(self.source.line)

    @property
    def quote(self) -> str:
        return self.source.line.strip()

    def __str__(self) -> str:
        return in_words(self.number, self.unit)


class GridReader:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self.cells: list[TableCell] = []
        self.corner = ""  # what stands above the rows' labels
        self._unit_line = ""
        width = grid.width
        self._rows = rows = [row._replace(cells=row.cells + [""] * (width - len(row.cells))) for row in grid.rows]
        self._columns = [at for at in range(1, width) if any(is_figure(row.cells[at]) for row in rows)]
        self._header: list[list[str]] = []
        self._paths: dict[int, tuple[str, ...]] = {}
        self._periods: dict[int, Period | None] = {}
        self._groups: list[str] = []
        self._group_period: Period | None = None
        if self._columns:
            self._column_currency = {at: self._currency([row.cells[at] for row in rows]) for at in self._columns}
            self._percents = {at for at in self._columns if self._is_percent([row.cells[at] for row in rows])}
            self.cells = list(self._read())

    def _read(self) -> Iterator[TableCell]:
        above: list[list[str]] = []
        for at, row in enumerate(self._rows):
            if not any(is_figure(row.cells[column]) for column in self._columns):
                above.append(row.cells)
                continue
            label = " ".join(filter(None, row.cells[: self._columns[0]]))
            while above and not any(above[-1][1:]) and not above[-1][0].endswith(":") and label:
                if not (label[0].islower() or _GOES_ON.search(above[-1][0])):
                    break
                label = f"{above.pop()[0]} {label}"  # a label that wraps
            if above or not self._paths:
                self._enter(above)
            above = []
            yield from self._cells(at, row, NOTE_MARKS.sub("", label))
            if (not label or TOTAL.match(label)) and self._groups:
                self._groups.pop()

    def _enter(self, lines: list[list[str]]) -> None:
        """Take the lines without figures that stand above a row: a header, or the headings of a group."""
        is_first = not self._paths
        lines = [line for line in lines if not any(map(_NO_VALUE.fullmatch, line[1:]))]
        filled = [[text for text in line[1:] if text and not text.endswith(":")] for line in lines]
        wide = [n for n, texts in enumerate(filled) if len(texts) > (not is_first)]
        is_header = is_first or any(lines[n] in self._header or dates_in(" ".join(lines[n][1:])) for n in wide)
        if is_header:
            count = wide[-1] + 1 if wide else 0
            self._set_header(lines[:count])
            lines = lines[count:]
        elif wide:
            lines = lines[wide[-1] + 1 :]  # rows of words
        headings = [NOTE_MARKS.sub("", " ".join(filter(None, line))) for line in lines if any(line)]
        self._unit_line = next(filter(is_unit_label, headings), self._unit_line)
        headings = [one for one in headings if not is_unit_label(one) and not _OF_STOCK.search(one)]
        for heading in headings:
            if len(without_period(heading)) < 30 and (period := period_of(heading, self._context)):
                self._group_period = period
        if headings:
            outer = self._groups[:-1] if len(headings) == 1 and not is_header else []
            self._groups = [*outer, *headings][-2:]

    def _set_header(self, lines: list[list[str]]) -> None:
        if len(lines) < len(self._header) and not any(dates_in(" ".join(one)) for one in self._header[: -len(lines)]):
            lines = [*self._header[: -len(lines)], *lines] if lines[0] not in self._header else lines
        self._header, self._groups, self._group_period = lines, [], None
        self.corner = "\n".join(line[0] for line in lines if line[0])
        self._paths = column_paths(lines, self._columns)
        corner = period_of(self.corner, self._context)
        for at, path in self._paths.items():
            heading = " ".join(path)
            self._periods[at] = period_of(heading, self._context) if dates_in(heading) else corner

    @property
    def _context(self) -> str:
        return f"{self._grid.caption}\n{self.corner}"

    def _cells(self, at: int, row: GridRow, label: str) -> Iterator[TableCell]:
        units = [text for line in self._header for text in line if text and is_unit_label(text)]
        notes = (self._unit_line, self.corner, *units, self._grid.caption, self._grid.above)
        currency = self._currency(row.cells[1:])
        for column in self._columns:
            path, text = self._paths[column], row.cells[column]
            if not (figure := printed(text)) or any(map(_NOTE_COLUMN.fullmatch, path)):
                continue
            is_rate = column in self._percents or (not figure.currency and self._is_percent(row.cells[1:]))
            figure = figure._replace(unit="%") if is_rate else figure
            nearby = currency or self._column_currency[column] or next(filter(None, map(currency_in, notes[:-1])), None)
            labels = (label, " ".join(path), *(() if _OF_EQUITY.match(label) else reversed(self._groups)))
            if _OF_EARNINGS.fullmatch(label) and figure.number.as_tuple().exponent == -2:
                labels = (*labels, "per share")
            unit = unit_of(figure, labels, notes, nearby)
            headings = tuple(one for one in path if not is_unit_label(one))
            period = self._periods[column] or self._row_period(at, label)
            yield TableCell(at, column, label, tuple(self._groups), headings, text, figure.number, unit, period, row)

    def _row_period(self, at: int, label: str) -> Period | None:
        if any(self._periods.values()):
            return None  # a column of changes, beside those of the periods
        if period := period_of(label, self._context) or self._group_period:
            return period
        # In a roll-forward, a movement belongs to the balance that follows it.
        dated = [(n, one) for n, one in self._balances if n > at]
        if dated and self._balances[0][0] < at:
            return dated[0][1]
        return None if self._balances else period_of(self._grid.caption)

    @cached_property
    def _balances(self) -> list[tuple[int, Period]]:
        periods = ((n, period_of(row.cells[0])) for n, row in enumerate(self._rows) if any(row.cells[1:]))
        return [(n, period) for n, period in periods if period and period.end]

    @staticmethod
    def _currency(texts: Sequence[str]) -> str | None:
        found = {figure.currency for figure in map(printed, texts) if figure and figure.currency}
        return found.pop() if len(found) == 1 else None

    @staticmethod
    def _is_percent(texts: Sequence[str]) -> bool:
        """Typesetters put the sign on only the first and last figures of a run."""
        figures = [figure for text in texts if is_figure(text) and (figure := printed(text))]
        is_marked = len(figures) > 2 and figures[0].unit == figures[-1].unit == "%"
        return is_marked and not any(one.currency or abs(one.number) > 1000 for one in figures)
