"""Answers a question about one company's standard items and ratios."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from hoptrail.analysis.figures.formulas import NotComputable, WorkedFormula, ratios_of, work_out
from hoptrail.analysis.figures.reported import Accounts, differ, reports_among
from hoptrail.analysis.figures.requests import FigureRequest, read_request
from hoptrail.analysis.figures.results import FigureResult
from hoptrail.analysis.figures.statements import Figure
from hoptrail.analysis.figures.vocabulary import Vocabulary, tokens_of
from hoptrail.core.documents import Manifest
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.periods import dates_in
from hoptrail.extraction.tables.units import Unit, in_words
from hoptrail.extraction.text.amounts import ONE
from hoptrail.graph.names import parse
from hoptrail.retrieval.names import Naming
from hoptrail.retrieval.snapshot import Snapshot

TRUST = 0.95
_RENAMED = re.compile(
    r"(?:[A-Z][\w&.'’]* ){1,3}\((?:(?:formerly|previously|now|a\.?k\.?a)[^()]{1,60}|[A-Z][a-z][\w'’]+)\)"
)


@dataclass(frozen=True)
class StandardQuestion:
    request: FigureRequest
    reports: tuple[Manifest, ...]

    def answers(self, snapshot: Snapshot) -> list[FigureResult]:
        request = self.request
        accounts = Accounts(snapshot, self.reports)
        whole_years = [one for one in accounts.periods() if one.months == 12]
        period = accounts.period_meant(request.period) if request.period else next(reversed(whole_years), None)
        find = partial(accounts.get, as_first_reported=request.as_first_reported)
        try:
            if period is None:
                raise NotComputable("No statement is for that period.")
            worked = work_out(request.formula, period, find, ratios_of(snapshot))
            number = worked.number
        except NotComputable as error:
            return [FigureResult("", 0.0, [], doubt=str(error))]
        expression = "" if isinstance(worked.term, Figure) else worked.expression
        if request.unit in ("percent", "points") and not worked.is_amount:
            expression, number = f"100 * ({expression})", 100 * number
        steps = [step for figure in worked.inputs for step in _described(figure, accounts)]
        doubt = request.doubt or doubt_about(worked, accounts)
        return [FigureResult(shown(worked, number, request), TRUST, steps, expression, number, doubt)]


def standard_question(snapshot: Snapshot, question: str) -> StandardQuestion | None:
    """None unless it asks for nothing but standard items, of one company that has reports."""
    searcher, ratios = snapshot.searcher, ratios_of(snapshot)
    namings = [one for one in searcher.index.namings(question, searcher.allows) if reports_among(one.documents)]
    reports = reports_among(
        namings[0].documents if namings else (one for one in searcher.index.manifests if searcher.allows(one.id))
    )
    own = {one.id for one in reports}
    if not reports or any(not own.issuperset(one.id for one in reports_among(other.documents)) for other in namings):
        return None
    if not namings and len({parse(one.subject).stem for one in reports}) > 1:
        return None
    years = [period.year for _, _, period in dates_in(question)]
    near = [one for one in reports if not years or (one.fiscal_year or 9999) >= min(years) - 1]
    vocabulary = Vocabulary(ratios, Accounts(snapshot, near).figures)
    request = read_request(question, tokens_of(question, name_spans(question, namings), vocabulary), vocabulary)
    if request is None:
        return None
    reports = [one for one in near if request.report_year in (None, one.fiscal_year)]
    return StandardQuestion(request, tuple(reports))


def name_spans(question: str, namings: Sequence[Naming]) -> list[tuple[int, int]]:
    """A name takes in another that stands with it in brackets, as in "Block (formerly Square)"."""
    spans = [(one.start, one.end) for one in namings]
    if (both := _RENAMED.search(question)) and any(both.start() <= start < both.end() for start, _ in spans):
        spans = [both.span(), *(one for one in spans if not both.start() <= one[0] < both.end())]
    return sorted(spans)


def shown(worked: WorkedFormula, number: Decimal, request: FigureRequest) -> str:
    places, unit = request.places, worked.unit
    if not worked.is_amount:
        if request.unit == "percent":
            return in_words(number, Unit("percent", ONE, None), 1 + (abs(number) < 10) if places is None else places)
        text = in_words(number, Unit("count", ONE, None), 2 if places is None else places)
        return text + {"days": " days", "points": " percentage points"}.get(request.unit or "", "")
    if request.scale and unit.scale and unit.measure == "amount":
        number, unit = (number * unit.scale / request.scale).normalize(), unit._replace(scale=request.scale)
    return in_words(number, unit, 2 if places is None and int(number.as_tuple().exponent) < -6 else places)


def _described(figure: Figure, accounts: Accounts) -> Iterator[tuple[str, TableCell]]:
    def said(one: Figure) -> str:
        return in_words(one.value / (one.cell.unit.scale or ONE), one.cell.unit)

    label = figure.cell.label or figure.item.replace("_", " ")
    yield f"{label}, {figure.period}: {said(figure)}", figure.cell
    if later := figure.superseded_by:
        yield f"It was later restated as {said(later)}", later.cell
    elif earlier := [one for one in accounts.versions(figure) if one.superseded_by and differ(one, figure)]:
        yield f"That is as restated. It was first reported as {said(earlier[0])}", earlier[0].cell


def doubt_about(worked: WorkedFormula, accounts: Accounts) -> str:
    for figure in worked.inputs:
        if figure.foots is False:
            return f"{figure.cell.label} is not the sum of the rows above it, so the table may have been misread."
        rivals = [one for one in accounts.versions(figure) if not one.superseded_by and differ(one, figure)]
        if not figure.superseded_by and any(one.document.fiscal_year == figure.document.fiscal_year for one in rivals):
            return f"{rivals[0].document.id} gives {rivals[0].cell} for it."
    return ""
