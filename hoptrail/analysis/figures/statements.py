"""One document's own financial statements, with their rows mapped to standard items."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from hoptrail.analysis.figures.footing import footing
from hoptrail.analysis.figures.items import StandardItem, standard_items
from hoptrail.core.documents import ANNUAL_REPORTS, Manifest
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.periods import Period, days_between, without_period
from hoptrail.extraction.tables.table import CellTable, tables_of
from hoptrail.extraction.tables.xbrl import tagged_rows
from hoptrail.graph.names import parse
from hoptrail.retrieval.snapshot import Snapshot
from hoptrail.retrieval.statements import kind_of, primary_statements

FEW_TABLES = 8  # with no more, a document is a set of accounts or a summary, whose tables may have no title
_REPORTED = re.compile(
    r"(?i)(?:\W|\b(?:as|restated|recast|revised|actuals?|audited|consolidated|group|total|amount|GAAP|reported|years?"
    r"|(?:as )(?:currently )?adjusted|for|the|at|of|on|balance|and|\d+ weeks|notes? \w+)\b)*"
)
OWN_ROW = "row_"  # opens the name of an item that is only a row of this filer's
_SAYS_TOO_LITTLE = re.compile(
    r"(?i)^(?:\W*|other|total|net|basic|diluted)\||\|.*(?:revenue|sales|cost of|per share|attributable|comprehensive)"
)
WHOLE_COMPANY = re.compile(r"(?i)\b(?:consolidated|total|group)\b")
NOT_REPORTED = re.compile(
    r"(?i)\b(?:non-?GAAP|pro ?forma|adjusted|underlying|forecast|budget|guidance|parent company)\b"
)


@dataclass(frozen=True, eq=False)
class Figure:
    """`period.year` is the company's fiscal year. An item of the balance sheet has a period of 0 months."""

    item: str
    company: str
    document: Manifest
    period: Period
    value: Decimal  # in ones
    cell: TableCell
    foots: bool | None = None
    superseded_by: Figure | None = None

    @property
    def key(self) -> tuple[str, int, int | None, int | None]:
        return self.item, self.period.year, self.period.months, self.period.quarter


def document_tables(snapshot: Snapshot, document_id: str) -> list[CellTable]:
    manifest = snapshot.manifest(document_id)
    original = snapshot.original
    tags = cache(lambda: tagged_rows(original(manifest.hash) or b"") if "cik" in manifest.metadata else {})
    return tables_of(snapshot.searcher.record.chunks([document_id]), manifest.subject, tags)


def document_figures(snapshot: Snapshot, document_id: str) -> list[Figure]:
    return figures_of(snapshot.derived(document_tables, document_id), snapshot.manifest(document_id))


def figures_of(tables: Sequence[CellTable], manifest: Manifest) -> list[Figure]:
    statements = _statements(tables, manifest.subject)
    found: dict[tuple[object, ...], Figure] = {}
    for kind, own in statements.items():
        mapped = list(_mapped(own, kind, manifest, manifest.subject))
        # A cash flow statement's "Receivables" are the change in them.
        for figure in (*mapped, *(_other_rows(own, kind, manifest, mapped) if kind != "cash" else ())):
            found.setdefault((parse(figure.company).stem, *figure.key), figure)
    if len(tables) <= FEW_TABLES and manifest.kind not in ("", "agreement"):
        for table in tables:
            if not NOT_REPORTED.search(f"{table.grid.caption} {table.corner}"):
                for figure in _mapped([table], None, manifest, table.owner):
                    found.setdefault((parse(figure.company).stem, *figure.key), figure)
    elif manifest.kind in ANNUAL_REPORTS:
        found = _earlier_years(tables, list(found.values())) | found
    return _with_year_ends(list(found.values()))


def is_same_company(first: str, second: str) -> bool:
    return parse(first).stem == parse(second).stem


def _statements(tables: Sequence[CellTable], subject: str) -> dict[str, list[CellTable]]:
    """Those of the subject itself. A filing may also hold an investee's or an acquired company's."""
    holders = {
        chunk.id: (chunk, table)
        for table in tables
        for chunk in table.chunks
        if chunk.kind == "table" and kind_of(chunk) and is_same_company(table.owner, subject)
    }
    runs = primary_statements([chunk for chunk, _ in holders.values()])
    return {kind: list(dict.fromkeys(holders[chunk.id][1] for chunk in run)) for kind, run in runs.items()}


def _mapped(tables: Sequence[CellTable], kind: str | None, manifest: Manifest, company: str) -> Iterator[Figure]:
    verdicts = footing([cell for table in tables for cell in table.cells]) if kind else {}
    rows = [own for table in tables for row in table.rows if (own := list(filter(_is_reported, row)))]
    for item in standard_items().values():
        # A cash flow statement has rows called "Inventories" and "Net income" that are not those items.
        for row in _best_rows(item, rows) if kind in (None, item.statement) else ():
            for cell in sorted(row, key=lambda one: "restated" not in " ".join(one.headings).lower()):
                if period := _fiscal(cell, item, manifest):
                    value = abs(cell.value) if item.positive else _signed(cell, item)
                    yield Figure(item.name, company, manifest, period, value, cell, verdicts.get(cell))


def _other_rows(
    tables: Sequence[CellTable], kind: str, manifest: Manifest, mapped: Sequence[Figure]
) -> Iterator[Figure]:
    """The rows of a statement that are no standard item, where the label alone says what a row is."""
    rows = [row for table in tables for row in table.rows]
    labels, taken = Counter(row[0].label.lower() for row in rows), {one.cell for one in mapped}
    for row in rows:
        label, group = row[0].label.lower(), " ".join(row[0].groups[-1:])
        if labels[label] > 1 or taken.intersection(row) or _SAYS_TOO_LITTLE.search(f"{label}|{group}"):
            continue
        item = StandardItem(
            OWN_ROW + re.sub(r"[^a-z]+", "_", re.sub(r"\([^()]*\)", "", label)).strip("_"), kind, (), ()
        )
        for cell in filter(_is_reported, row):
            if cell.unit.measure == "amount" and (period := _fiscal(cell, item, manifest)):
                yield Figure(item.name, manifest.subject, manifest, period, cell.value, cell)


def _signed(cell: TableCell, item: StandardItem) -> Decimal:
    """A row that is called a loss, and nothing else, may be printed without brackets."""
    is_loss = re.search(r"(?i)\bloss\b", cell.label) and not re.search(r"(?i)income|earnings|profit|\(loss", cell.label)
    return -abs(cell.value) if is_loss and item.statement == "income" else cell.value


def _is_reported(cell: TableCell) -> bool:
    """Not a segment, a budget, a change or an adjusted figure."""
    return bool(cell.period and _REPORTED.fullmatch(without_period(" ".join(cell.headings))))


def _best_rows(item: StandardItem, rows: Sequence[list[TableCell]]) -> list[list[TableCell]]:
    ranked = [(rank, row) for row in rows if (rank := item.rank(row[0])) is not None]
    ranked = [(rank, row) for rank, row in ranked if not NOT_REPORTED.search(" ".join(row[0].groups))]
    best = [row for rank, row in ranked if rank == min(rank for rank, _ in ranked)]
    values: dict[Period | None, set[Decimal]] = defaultdict(set)
    for row in best:
        values[row[0].period].add(abs(row[0].value))
    if all(len(one) == 1 for one in values.values()):
        return best
    # The same label under several headings is that of segments, or of a gross and a net figure.
    whole = [row for row in best if WHOLE_COMPANY.search(" ".join(row[0].groups[-1:]))]
    return whole if len(whole) == 1 else []


def _fiscal(cell: TableCell, item: StandardItem, manifest: Manifest) -> Period | None:
    """The cell's period, in the company's own years and quarters."""
    assert cell.period
    year, end, months, quarter = cell.period.year, cell.period.end, cell.period.months, cell.period.quarter
    if manifest.period_end and manifest.fiscal_year:
        last = manifest.quarter or 4
        if end:
            quarters = 4 * manifest.fiscal_year + last - 1 - round(days_between(end, manifest.period_end) / 91.3)
            year, quarter = quarters // 4, quarters % 4 + 1
        elif quarter in (None, last) and (months or 12) in (3, 3 * last):
            end = Period(manifest.fiscal_year, manifest.period_end).shifted(year - manifest.fiscal_year).end
            quarter = last
    if item.statement == "position":
        return Period(year, end, 0, quarter if quarter != 4 else None)
    if months is None and (manifest.quarter or quarter not in (None, 4)):
        return None
    return Period(year, end, months or 12, quarter if (months or 12) != 12 else None)


def _earlier_years(tables: Sequence[CellTable], known: Sequence[Figure]) -> dict[tuple[object, ...], Figure]:
    """From a summary of five years: a row that agrees with the statements in their years is trusted for the others."""
    stated = {one.key: one for one in known}
    found: dict[tuple[object, ...], Figure] = {}
    for table in tables if known else ():
        if len(set(re.findall(r"\b20\d\d", " ".join(row.line for row in table.grid.rows[:4])))) < 5:
            continue
        figures = list(_mapped([table], None, known[0].document, known[0].company))
        for item in {one.item for one in figures}:
            row = [one for one in figures if one.item == item]
            shared = [one.value == stated[one.key].value for one in row if one.key in stated]
            if len(shared) > 1 and all(shared):
                found |= {(parse(one.company).stem, *one.key): one for one in row}
    return found


def _with_year_ends(figures: list[Figure]) -> list[Figure]:
    """A year of 52 or 53 weeks ends on another day each time, which only some of the statements may print."""
    printed = {
        (one.period.year, one.period.quarter): one.cell.period.end
        for one in figures
        if one.cell.period and one.cell.period.end
    }
    return [
        replace(one, period=replace(one.period, end=printed.get((one.period.year, one.period.quarter), one.period.end)))
        for one in figures
    ]
