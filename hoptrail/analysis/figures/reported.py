"""A company's figures across all its documents, where a later report may restate an earlier one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hoptrail.analysis.figures.statements import Figure, document_figures, is_same_company
from hoptrail.core.documents import ANNUAL_REPORTS, Manifest
from hoptrail.core.errors import HoptrailError
from hoptrail.extraction.tables.periods import Period, days_between
from hoptrail.extraction.text.amounts import ONE
from hoptrail.retrieval.snapshot import Snapshot

REPORTING = (*ANNUAL_REPORTS, "10-Q", "6-K", "8-K", "press release", "S-1", "F-1")
SAME_DAY = 7  # days by which the end of a year of 52 weeks may be off


def reports_among(documents: Iterable[Manifest]) -> list[Manifest]:
    return [one for one in documents if one.kind in REPORTING and one.subject]


def reports_of(snapshot: Snapshot, company: str) -> list[Manifest]:
    """The documents of a company that a user has named."""
    searcher = snapshot.searcher
    namings = searcher.index.namings(company, searcher.allows) if isinstance(company, str) else []
    if len(namings) == 1 and (reports := reports_among(namings[0].documents)):
        return reports
    known = sorted({one.subject for one in reports_among(searcher.index.manifests) if searcher.allows(one.id)})
    listed = f"These have: {'; '.join(known[:20])}." if known else "No document is one."
    raise HoptrailError(f"{company!r:.100} is not one company that has a financial report here. {listed}")


class Accounts:
    def __init__(self, snapshot: Snapshot, reports: Sequence[Manifest]) -> None:
        by_key: dict[tuple[object, ...], list[Figure]] = defaultdict(list)
        for report in reports:
            for figure in snapshot.derived(document_figures, report.id):
                is_struck = figure.cell.source.chunk.id in snapshot.searcher.struck
                if is_same_company(figure.company, report.subject) and not is_struck:
                    by_key[figure.key].append(figure)
        self._by_key = {key: _with_restatements(figures) for key, figures in by_key.items()}

    @property
    def figures(self) -> list[Figure]:
        return [figure for figures in self._by_key.values() for figure in figures]

    def versions(self, figure: Figure) -> list[Figure]:
        """Of the same item and period, the oldest first."""
        return self._by_key[figure.key]

    def get(self, item: str, period: Period, *, as_first_reported: bool = False) -> Figure | None:
        """The figure in force, from the earliest report that has it. Any period has its closing balances."""
        quarter = period.quarter if period.quarter != 4 else None
        versions = self._by_key.get((item, period.year, 0, quarter)) or self._by_key.get(
            (item, period.year, period.months, period.quarter), []
        )
        standing = [one for one in versions if as_first_reported or not one.superseded_by]
        return min(
            standing, key=lambda one: (one.foots is False, one.document.kind not in ANNUAL_REPORTS), default=None
        )

    def periods(self) -> list[Period]:
        """Those that it reports on, in order. A date that has only balances counts where nothing else ends on it."""
        own = {(one.period.year, one.period.months, one.period.quarter): one.period for one in self.figures}
        closed = {(year, quarter if quarter != 4 else None) for year, months, quarter in own if months}
        flows = [one for one in own.values() if one.months or (one.year, one.quarter) not in closed]
        whole = [replace(one, months=one.months or (3 if one.quarter else 12)) for one in flows]
        return sorted(whole, key=lambda one: (one.year, one.quarter or 5, one.months))

    def period_meant(self, asked: Period) -> Period | None:
        """The company's own period for one that a question names by its year, its quarter or its last day."""
        if not asked.end:
            months = asked.months or (3 if asked.quarter else 12)
            return Period(asked.year, None, months, asked.quarter or (months // 3 if months < 12 else None))
        slack = SAME_DAY if len(asked.end) == 10 else 3 * SAME_DAY
        ending = [one for one in self.periods() if one.end and abs(days_between(one.end, asked.end)) <= slack]
        fitting = [one for one in ending if asked.months in (None, one.months)]
        return max(fitting, key=lambda one: one.months == 12, default=None)


def _with_restatements(figures: list[Figure]) -> list[Figure]:
    """A later report's row replaces an earlier one's if it has the same label, or says that it is restated."""
    figures = sorted(figures, key=lambda one: (*_recency(one.document), one.document.id))
    marked = []
    for figure in figures:
        later = [
            one for one in figures if _recency(one.document) > _recency(figure.document) and is_same_row(figure, one)
        ]
        is_restated = later and differ(figure, later[-1])
        marked.append(replace(figure, superseded_by=later[-1]) if is_restated else figure)
    return marked


def _recency(report: Manifest) -> tuple[int, int, bool, str]:
    return report.fiscal_year or 0, report.quarter or 4, report.kind in ANNUAL_REPORTS, report.date or ""


def is_same_row(earlier: Figure, later: Figure) -> bool:
    first, second = (re.sub(r"\([^()]*\)|[^a-z]|total", "", one.cell.label.lower()) for one in (earlier, later))
    is_said = re.search(r"(?i)restated|recast|revised", " ".join(later.cell.headings))
    is_alike = first == second or bool(is_said) or (earlier.cell.concept or None) == later.cell.concept
    return is_alike and later.foots is not False and is_comparable(earlier, later)


def is_comparable(first: Figure, second: Figure) -> bool:
    one, other = first.cell.unit, second.cell.unit
    is_one_currency = None in (one.currency, other.currency) or one.currency == other.currency
    return is_one_currency and (one.scale is None) == (other.scale is None)


def differ(first: Figure, second: Figure) -> bool:
    """By more than the rounding of the coarser."""
    steps = (
        ONE.scaleb(int(one.cell.number.as_tuple().exponent)) * (one.cell.unit.scale or ONE) for one in (first, second)
    )
    return 2 * abs(first.value - second.value) > max(steps)
