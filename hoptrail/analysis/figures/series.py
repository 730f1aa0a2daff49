"""What a question and a table have in common: the question's words and periods, and each series that they may mean."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from hoptrail.extraction.tables.cells import TOTAL, TableCell
from hoptrail.extraction.tables.periods import Period, dates_in, periods_asked, without_period
from hoptrail.extraction.tables.table import CellTable
from hoptrail.extraction.text.amounts import amounts
from hoptrail.extraction.text.dates import DAY, MONTH
from hoptrail.extraction.text.lexicon import word_set
from hoptrail.retrieval.terms import stem

PERIOD = "datum"  # stands for a year or a date among a question's words
# Far fewer than search leaves out: "other", "before" and "under" tell rows apart.
GRAMMAR = word_set(
    "a an the of for in at on as by to from and or is was were are be s its their with that what how much"
)
_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*|%")
_SAME = {
    word: group.split()[0]
    for group in (
        "percent % percentage",
        "higher highest larger largest greater greatest bigger biggest",
        "lower lowest smaller smallest",
        "revenue revenues sales sale",
        "income profit profits earnings",
    )
    for word in group.split()
}
_ABOVE = r"(?:more|greater|higher|larger|bigger) than|above|over|exceed\w*|at least"
_THRESHOLD = re.compile(
    rf"(?i)\b(?:(?P<above>{_ABOVE})|(?:less|lower|smaller|fewer) than|below|under) ?(?=\W{{0,3}}\d)"
)

Signals = dict[str, float]


@lru_cache(maxsize=50_000)
def words_of(text: str) -> tuple[str, ...]:
    text = re.sub(r"(?<=[a-z]{3})\d\b|\(\d\)|\((?:see )?notes? [^)]*\)+", " ", text.lower())
    text = re.sub(rf"\b(?:{DAY} )?({MONTH})(?: {DAY})?\b", r"\1", text)
    return tuple(_SAME.get(word) or stem(word) for word in _WORD.findall(text))


@lru_cache(maxsize=50_000)
def label_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(without_period(text) if dates_in(text) else text) if word not in GRAMMAR)


class Asked:
    """A question, less the names that only say whose figures it wants."""

    def __init__(self, text: str, weights: Mapping[str, float]) -> None:
        self.text = text
        self.periods = periods_asked(text)
        for start, end, _ in reversed(dates_in(text)):
            # A row may be called "At 31 December".
            text = f"{text[:start]} {PERIOD} {''.join(re.findall(MONTH, text[start:end])[:1])} {text[end:]}"
        self.threshold: tuple[bool, Decimal, Decimal | None] | None = None  # is it a floor, its number, its scale
        if (bound := _THRESHOLD.search(text)) and (figures := amounts(text[bound.end() :])):
            limit = figures[0]
            self.threshold = (
                bool(bound["above"]),
                limit.digits * limit.signs[0],
                None if limit.is_percent else limit.scale,
            )
            text = f"{text[: bound.end()]} limit {text[bound.end() + limit.end :]}"
        self.words = words_of(text)
        self.content = tuple(word for word in self.words if word not in GRAMMAR and word != PERIOD)
        self.weights = {word: weights.get(word, 1.0) for word in self.content}

    def weight(self, words: Iterable[str]) -> float:
        return sum(self.weights.get(word, 0.0) for word in words)

    @cached_property
    def _near(self) -> dict[str, str | None]:
        return {}

    def match(self, word: str) -> str | None:
        """The question's word for one of a label, which may be misspelt or cut shorter."""
        if word in self.weights:
            return word
        if word not in self._near:
            alike = (
                one
                for one in self.weights
                if min(len(one), len(word)) > 4 and one[:2] == word[:2] and not word[0].isdigit()
                if one.startswith(word) or word.startswith(one) or SequenceMatcher(None, one, word).ratio() > 0.82
            )
            self._near[word] = next(alike, None)
        return self._near[word]

    def matches(self, words: Iterable[str]) -> set[str]:
        return set(filter(None, map(self.match, words)))


@dataclass(eq=False)
class CellSeries:
    """The cells of a table that have the same labels, and differ in their period."""

    table: CellTable
    cells: list[TableCell]
    row: tuple[str, ...]
    groups: tuple[str, ...]
    column: tuple[str, ...]
    covered: set[str] = field(default_factory=set)  # the question's words that its own labels have
    signals: Signals = field(default_factory=dict)
    fit: float = 0.0
    telling: Mapping[str, float] = field(default_factory=dict)
    # The question's words that are in any row of its table, in any column, and in the text above.
    elsewhere: tuple[set[str], ...] = ()

    def at(self, asked: Period) -> list[TableCell]:
        return [cell for cell in self.cells if cell.period and is_period(cell.period, asked)]

    @cached_property
    def in_order(self) -> list[TableCell]:
        return sorted(self.cells, key=lambda cell: cell.period.order if cell.period else (0, "", 0))


def is_period(own: Period, asked: Period) -> bool:
    if own.year != asked.year or (own.end and asked.end and own.end[:7] != asked.end[:7]):
        return False
    if own.quarter and asked.quarter and own.quarter != asked.quarter:
        return False
    return not (own.months and asked.months) or own.months == asked.months


def series_of(table: CellTable) -> list[CellSeries]:
    found: dict[tuple[object, ...], CellSeries] = {}
    seen: Counter[tuple[object, ...]] = Counter()
    for row in table.rows:
        for cell in row:
            kind = cell.unit.measure == "percent", bool(cell.period), cell.period and (cell.period.months or 12)
            column = label_words(" ".join(cell.headings))
            # Where a row has one cell for each period, a word in only some headings ("restated") does not part them.
            alike = [one for one in row if one.period and (one.unit.measure == "percent") == kind[0]]
            if cell in alike and len(
                {(one.period.year, one.period.end, one.period.quarter) for one in alike if one.period}
            ) == len(alike):
                column = tuple(
                    word for word in column if all(word in label_words(" ".join(one.headings)) for one in alike)
                )
            labels = label_words(cell.label), label_words(" ".join(cell.groups)), column
            seen[*labels, kind, cell.period] += 1
            key = (*labels, kind, seen[*labels, kind, cell.period])
            found.setdefault(key, CellSeries(table, [], *labels)).cells.append(cell)
    return list(found.values())


def context_words(table: CellTable) -> frozenset[str]:
    grid = table.grid
    return frozenset(words_of(f"{grid.caption} {table.corner} {grid.section} {grid.above[-400:]}"))


def fitted_series(asked: Asked, tables: Sequence[CellTable]) -> list[CellSeries]:
    """Each series with signals of how well it fits the question, the best first."""
    every: list[CellSeries] = []
    for table in tables:
        own = series_of(table)
        rows = asked.matches({word for one in own for word in (*one.row, *one.groups)})
        columns = asked.matches({word for one in own for word in one.column})
        context = asked.matches(context_words(table))
        # A word that many labels have, or the caption, says little about which is meant.
        labels = {words for one in own for words in (one.row, one.groups, one.column)}
        counts = Counter(word for words in labels for word in asked.matches(words))
        telling = {word: asked.weights[word] / (count + (word in context)) for word, count in counts.items()}
        for one in own:
            _describe(one, asked, rows, columns, context)
            one.telling = telling
            one.signals["telling"] = min(sum(telling[word] for word in one.covered), 3)
            one.fit += 0.5 * one.signals["telling"]
        every += own
    every.sort(key=lambda one: -one.fit)
    for one in every:
        one.signals["behind"] = min(every[0].fit - one.fit, 3)
        one.signals["ties"] = min(sum(abs(other.fit - one.fit) < 0.02 for other in every[:12]) - 1, 3) / 2
    return every


def _describe(series: CellSeries, asked: Asked, rows: set[str], columns: set[str], context: set[str]) -> None:
    """`rows`, `columns` and `context` are the question's words that those parts of the whole table have."""
    cell, signals = series.cells[0], series.signals
    for name, words in (("row", series.row), ("group", series.groups), ("column", series.column)):
        new = asked.matches(words) - series.covered
        missing = sum(asked.match(word) is None for word in set(words))
        signals |= {f"{name}_adds": min(asked.weight(new), 3), f"{name}_adds_any": bool(new)}
        signals |= {f"{name}_missing": min(missing, 4) / 2, f"{name}_empty": not words}
        signals[f"{name}_share"] = 1 - missing / len(set(words)) if words else 0.0
        signals[f"{name}_whole"] = bool(words) and not missing
        series.covered |= new
    bare = label_words(re.sub(r"\([^()]*\)", "", cell.label))
    left = set(asked.content) - series.covered
    run = SequenceMatcher(None, asked.content, series.row, autojunk=False).find_longest_match().size
    is_dated = not asked.periods or all(series.at(one) for one in asked.periods)
    signals |= {
        "bare_whole": bool(bare) and all(map(asked.match, set(bare) - {"total"})),
        "run": min(run, 6) / 3,
        "run_share": run / len(series.row) if series.row else 0.0,
        "context_adds": min(asked.weight(left & context), 3),
        "is_total": bool(TOTAL.match(cell.label)) or not cell.label,
        "is_last": cell.row == series.table.rows[-1][0].row,
        "is_percent": cell.unit.measure == "percent",
        "is_sentence": not cell.source.cells,
        "row_covers": asked.weight(asked.matches(series.row)) / (asked.weight(set(asked.content)) or 1),
        "is_undated": cell.period is None,
        "is_part_year": bool(cell.period and (cell.period.months or 12) < 12),
    }
    unmet = 0.5 * asked.weight(left & (rows | columns)) + 0.1 * asked.weight(left - context)
    series.fit = (
        asked.weight(series.covered)
        + 0.1 * len(series.covered)
        + signals["row_share"]
        + 0.5 * signals["bare_whole"]
        + 0.3 * signals["is_total"]
        - 0.2 * signals["column_missing"]
        - 0.03 * signals["group_missing"]
        - unmet
        - (not is_dated)
    )
    series.elsewhere = rows, columns, context
