"""Tables, figures and spreads, as the API and the tools give them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from hoptrail.analysis.figures.formulas import NotComputable, ratios_of, work_out
from hoptrail.analysis.figures.items import standard_items
from hoptrail.analysis.figures.reported import Accounts, reports_of
from hoptrail.analysis.figures.requests import FigureRequest
from hoptrail.analysis.figures.standard import doubt_about, shown
from hoptrail.analysis.figures.statements import Figure, document_tables
from hoptrail.core.errors import HoptrailError
from hoptrail.core.figures import DocumentTable, SpreadEntry, SpreadSheet, TableFigure
from hoptrail.core.passages import Citation
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.periods import Period
from hoptrail.extraction.tables.table import CellTable
from hoptrail.extraction.tables.units import SCALE_WORDS, Unit
from hoptrail.extraction.text.amounts import ONE
from hoptrail.retrieval.snapshot import Snapshot

FIGURE_COLUMNS = (
    "company item label period_end months value currency document_id page quote superseded fiscal_year quarter foots"
)
_CODES = {"$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "C$": "CAD", "A$": "AUD", "S$": "SGD", "HK$": "HKD"}

Items = str | Sequence[str] | None


def tables_in(snapshot: Snapshot, document_id: str) -> list[DocumentTable]:
    manifest = snapshot.known_manifest(document_id)
    return [_table(table, manifest.id) for table in snapshot.derived(document_tables, manifest.id)]


def _table(table: CellTable, document_id: str) -> DocumentTable:
    grid, units = table.grid, Counter(cell.unit for cell in table.cells)
    return DocumentTable(
        document_id=document_id,
        caption=grid.caption or table.corner,
        section=grid.section,
        unit=_unit(units.most_common(1)[0][0]) if units else "",
        page=grid.rows[0].chunk.page_of(grid.rows[0].line),
        company=table.owner,
        printed=[row.cells + [""] * (grid.width - len(row.cells)) for row in grid.rows],
        figures=list(map(_figure, table.cells)),
    )


def _unit(unit: Unit) -> str:
    return (
        "%" if unit.measure == "percent" else f"{unit.currency or ''} {SCALE_WORDS.get(unit.scale or ONE, '')}".strip()
    )


def _figure(cell: TableCell) -> TableFigure:
    return TableFigure(
        position=(cell.row, cell.column),
        row=" > ".join(filter(None, [*(one.rstrip(":") for one in cell.groups), cell.label])),
        column=" > ".join(cell.headings),
        number=float(cell.number),
        value=float(cell.value),
        text=str(cell),
        currency=_code(cell),
        period_end=cell.period and cell.period.end,
        year=cell.period and cell.period.year,
        months=cell.period and cell.period.months,
        concept=cell.concept,
        page=cell.page,
        quote=cell.quote,
    )


def _code(cell: TableCell) -> str | None:
    return _CODES.get(cell.unit.currency or "", cell.unit.currency)


def _chosen(items: Items, known: Sequence[str]) -> list[str]:
    wanted = [items] if isinstance(items, str) else list(known if items is None else items)
    if unknown := [item for item in wanted if item not in known]:
        raise HoptrailError(f"There is no item {unknown[0]!r:.100}. There are: {', '.join(known)}.")
    return list(dict.fromkeys(wanted))


def figure_rows(snapshot: Snapshot, company: str, items: Items) -> list[dict[str, Any]]:
    wanted = _chosen(items, list(standard_items()))
    figures = [one for one in Accounts(snapshot, reports_of(snapshot, company)).figures if one.item in wanted]
    figures.sort(key=lambda one: (wanted.index(one.item), one.period.year, one.period.quarter or 5, one.period.months))
    return [
        {"company": one.company, "item": one.item, "label": one.cell.label, "period_end": one.period.end}
        | {"months": one.period.months, "value": float(one.value), "currency": _code(one.cell), "page": one.cell.page}
        | {"document_id": one.document.id, "quote": one.cell.quote, "superseded": one.superseded_by is not None}
        | {"fiscal_year": one.period.year, "quarter": one.period.quarter, "foots": one.foots}
        for one in figures
    ]


def spread_of(
    snapshot: Snapshot, companies: Sequence[str], items: Items, years: Sequence[int], quarterly: bool
) -> SpreadSheet:
    wanted = _chosen(items, [*standard_items(), *ratios_of(snapshot)])
    entries: list[SpreadEntry] = []
    periods: set[Period] = set()
    for company in companies:
        reports = reports_of(snapshot, company)
        accounts, name = Accounts(snapshot, reports), max(reports, key=lambda one: one.fiscal_year or 0).subject
        own = [
            Period(one.year, None, one.months, one.quarter)
            for one in accounts.periods()
            if not years or one.year in years
        ]
        own = [one for one in own if one.months == (3 if quarterly else 12)] or own
        entries += _entries(snapshot, name, accounts, wanted, own)
        periods |= set(own)
    filled = {entry.period for entry in entries}
    ordered = map(str, sorted(periods, key=lambda one: (one.year, one.quarter or 5, one.months)))
    return SpreadSheet(periods=[one for one in ordered if one in filled], entries=entries)


def _entries(
    snapshot: Snapshot, company: str, accounts: Accounts, items: Sequence[str], periods: Sequence[Period]
) -> Iterator[SpreadEntry]:
    ratios = ratios_of(snapshot)
    for item, period in ((item, period) for item in items for period in periods):
        unit = ratios[item].unit if item in ratios else standard_items()[item].measure
        try:
            worked = work_out(item, period, accounts.get, ratios)
            number = worked.number * (100 if unit == "percent" else 1)
        except NotComputable:
            continue  # an empty cell
        inputs = worked.inputs
        formula = worked.written(lambda figure, own=inputs: f"{{{own.index(figure)}}}")  # type: ignore[misc]
        restated = [one for one in inputs if any(other.superseded_by for other in accounts.versions(one))]
        yield SpreadEntry(
            company=company,
            item=item,
            period=str(period),
            value=float(number * (worked.unit.scale or ONE) if worked.is_amount else number),
            text=shown(worked, number, FigureRequest(item, period, unit)),
            unit=unit,
            citations=list(dict.fromkeys(_cite(snapshot, one) for one in inputs)),
            formula="" if isinstance(worked.term, Figure) else f"100 * ({formula})" if unit == "percent" else formula,
            inputs=[(one.item, str(one.period), float(one.value)) for one in inputs],
            note=doubt_about(worked, accounts) or "As restated by a later report." * bool(restated),
        )


def _cite(snapshot: Snapshot, figure: Figure) -> Citation:
    return snapshot.cite(figure.cell.source.chunk, figure.cell.quote)
