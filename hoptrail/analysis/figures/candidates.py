"""Lists what a question could be asking of some tables: each operation on the cells that fit it best."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from hoptrail.analysis.figures.operations import OPERATIONS, Outcome
from hoptrail.analysis.figures.series import Asked, CellSeries, Signals
from hoptrail.extraction.tables.cells import TOTAL, TableCell
from hoptrail.extraction.tables.periods import Period
from hoptrail.extraction.text.amounts import ONE

SERIES = 8  # the best, on which single operations are tried
PAIRED = 7
MOST_MEMBERS = 12


@dataclass(eq=False)
class Candidate:
    operation: str  # "none" stands for a question that the tables do not answer
    series: Sequence[CellSeries]
    cells: Sequence[TableCell]
    signals: Signals = field(default_factory=dict)
    basis: Sequence[TableCell] = ()  # all the cells that were compared, where `cells` are those chosen

    @cached_property
    def outcome(self) -> Outcome | None:
        return OPERATIONS[self.operation](self.cells) if self.operation != "none" else None


def candidates_for(asked: Asked, series: Sequence[CellSeries]) -> list[Candidate]:
    """`series` are in order of fit. The first candidate is "none"."""
    best = series[:SERIES]
    found = [one for each in best for one in _over_time(asked, each)]
    found += [one for pair in combinations(series[:PAIRED], 2) for one in _of_pair(asked, *pair)]
    found += [one for each in best[:4] for one in _of_members(asked, each, series)]
    return [Candidate("none", best[:1], ()), *(one for one in found if one.outcome)]


def _dated(asked: Asked, series: CellSeries) -> list[TableCell] | None:
    """The one cell for each period that the question names."""
    cells = [series.at(period) for period in asked.periods]
    chosen = [one[0] for one in cells if len(one) == 1]
    return chosen if len(set(chosen)) == len(cells) else None


def _over_time(asked: Asked, series: CellSeries) -> Iterator[Candidate]:
    def each(operations: str, cells: Sequence[TableCell], **signals: float) -> Iterator[Candidate]:
        return (Candidate(name, [series], cells, dict(signals)) for name in operations.split())

    every, named = series.in_order, _dated(asked, series)
    if every[0].period is None:
        heading = " ".join((*every[0].headings, every[0].label))
        is_headed = bool(asked.periods) and all(str(one.year) in heading for one in asked.periods)
        yield from each("lookup", every, period_unmet=bool(asked.periods) and not is_headed, headed=is_headed)
        return
    if named is None:
        if len(asked.periods) == 1:
            for cell in (within := series.at(asked.periods[0]))[-2:]:
                yield from each("lookup", [cell], one_of_several=1, latest=cell is within[-1])
            yield from each("average sum", within, one_of_several=1) if within else ()
        return
    ordered = [cell for cell in every if cell in named]
    spanned = every[every.index(ordered[0]) : every.index(ordered[-1]) + 1] if len(named) > 1 else every
    if len(named) > 1:
        yield from each("list", named)
        yield from each("average sum", ordered, skips=len(spanned) > len(named))
        yield from each("list average sum", spanned, spans=1) if len(spanned) > len(named) else ()
        yield from each("change growth gap", [ordered[-1], ordered[0]], skips=len(named) > 2)
        yield from each("ratio share", named) if len(named) == 2 else ()
    else:
        yield from each("lookup", named or every[-1:], period_guessed=not named and len(every) > 1)
        yield from each("list average sum", every, period_guessed=1) if not named and len(every) > 1 else ()
    if len(named) < 2 and (at := every.index((named or every)[-1])):
        yield from each("change growth gap", [every[at], every[at - 1]], period_guessed=1, has_earlier=at > 1)
        yield from each("opening_average", [every[at], every[at - 1]]) if named else ()
    if len(named) == 2 and len(spanned) == 2 and (at := every.index(spanned[0])):
        yield from each("change_of_averages", [spanned[1], spanned[0], every[at - 1]])
    if len(spanned) > 1:
        yield from each("periods count", spanned[::-1]) if not asked.threshold else ()
        for name, chosen in _chosen(asked, spanned):
            operation = "count" if name == "count_past" else "periods"
            yield Candidate(operation, [series], chosen, {name: 1}, spanned)


def _chosen(asked: Asked, cells: Sequence[TableCell]) -> Iterator[tuple[str, list[TableCell]]]:
    """Brackets often only say that a cost is subtracted, so figures that all have them are compared by size."""
    sign = -1 if all(cell.number <= 0 for cell in cells) else 1

    def is_past(cell: TableCell, is_floor: bool, limit: Decimal, scale: Decimal | None) -> bool:
        value = cell.value / scale if scale and cell.unit.scale else cell.number
        value *= sign if limit > 0 else 1
        return value > limit if is_floor else value < limit

    if asked.threshold:
        past = [cell for cell in cells if is_past(cell, *asked.threshold)]
        yield from (("past", past), ("count_past", past)) if past else ()
    elif len({cell.value for cell in cells}) > 1:
        yield "highest", [max(cells, key=lambda cell: sign * cell.value)]
        yield "lowest", [min(cells, key=lambda cell: sign * cell.value)]


def _cell_of(series: CellSeries, period: Period | None) -> TableCell | None:
    cells = series.at(period) if period and series.cells[0].period else series.in_order[-1:]
    return cells[-1] if cells else None


def _place(asked: Asked, series: CellSeries, other: CellSeries) -> float:
    """Where the question mentions it, by the words that only it has."""
    own = [at for at, word in enumerate(asked.content) if word in series.covered - other.covered]
    return sum(own) / len(own) if own else len(asked.content)


def _of_pair(asked: Asked, first: CellSeries, second: CellSeries) -> Iterator[Candidate]:
    if first.table is not second.table or len(asked.periods) > 1:
        return
    pair = sorted((first, second), key=lambda one: _place(asked, one, second if one is first else first))
    a, b = (_cell_of(one, next(iter(asked.periods), None)) for one in pair)
    if not a or not b or (a.row != b.row and a.column != b.column):
        return
    signals = {
        "same_row": a.row == b.row,
        "first_is_larger": abs(a.value) > abs(b.value),
        "same_measure": a.unit.measure == b.unit.measure,
        "period_guessed": not asked.periods and len(first.cells) > 1,
        "period_unmet": bool(asked.periods) and not a.period,
    }
    for name in ("difference", "gap", "ratio", "share", "sum", "average", "list"):
        yield Candidate(name, pair, [a, b], dict(signals))
    for name in ("difference", "growth", "ratio", "share"):
        yield Candidate(
            name, pair[::-1], [b, a], signals | {"reversed": 1, "first_is_larger": abs(b.value) > abs(a.value)}
        )
    for name, chosen in _chosen(asked, [a, b]) if not asked.threshold else ():
        yield Candidate("labels", pair, chosen, signals | {name: 1}, [a, b])


def _of_members(asked: Asked, series: CellSeries, every: Sequence[CellSeries]) -> Iterator[Candidate]:
    """Operations on the rows that make up a total, or that stand under one heading."""
    if len(asked.periods) > 1 or not (cell := _cell_of(series, next(iter(asked.periods), None))):
        return
    column = [one for one in series.table.cells if one.column == cell.column]
    above: list[TableCell] = []
    for one in reversed(column[: column.index(cell)]):
        if one.groups != cell.groups or _is_total(one):
            break
        above.insert(0, one)
    adds_up = len(above) > 1 and abs(sum(one.number for one in above) - cell.number) <= len(above) * _step(cell)
    grouped = [one for one in column if one.groups == cell.groups and not _is_total(one)]
    if len(grouped) > 2 and abs(sum(one.number for one in grouped[:-1]) - grouped[-1].number) <= _step(cell):
        grouped.pop()
    members = above if adds_up or (above and _is_total(cell)) else grouped
    if not 1 < len(members) <= MOST_MEMBERS:
        return
    signals: Signals = {"members": 1, "adds_up": adds_up, "of_total": members is above, "size": len(members) / 6}
    signals["members_named"] = sum(one.signals["row_whole"] for one in every if one.cells[0] in members) / len(members)
    for name in ("labels", "count", "average", "sum") if not asked.threshold else ():
        yield Candidate(name, [series], members, dict(signals))
    for name, chosen in _chosen(asked, members):
        yield Candidate("count" if name == "count_past" else "labels", [series], chosen, signals | {name: 1}, members)


def _is_total(cell: TableCell) -> bool:
    return not cell.label or bool(TOTAL.match(cell.label) or re.search(r"(?i)\btotal$", cell.label))


def _step(cell: TableCell) -> Decimal:
    return ONE.scaleb(int(cell.number.as_tuple().exponent))
