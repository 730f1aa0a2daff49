"""A report's primary financial statements, and which of them a query's terms of accounting belong to.

A statement seldom has the words that are used to ask about it: "working capital" is not in a balance sheet.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from hoptrail.core.documents import Chunk, table_of
from hoptrail.extraction.structure.captions import statement_titled

_OF_TWO = (
    r"return on (?:\w+ )?(?:assets|equity|capital)|RO[AE]|ROIC|turnover|days \w+ outstanding|D[PSI]O|"
    r"capital[ -]intens\w+"
)
STATEMENT_NAMES = {
    "income": r"income statement|statements? of (?:income|operations|earnings)|P&L|profit and loss",
    "position": r"balance sheet|statements? of financial (?:position|condition)",
    "cash": r"cash ?flows? statement|statements? of cash ?flow",
}
# Each statement's items, and the ratios that are made of them.
_TERMS = {
    "income": r"revenue|net sales|cost of (?:goods|sales)|COGS|margin|EBIT(?:DA)?|EPS|earnings per share|SG&A|"
    r"(?:gross|operating|net|pre-?tax) (?:income|profit|loss|earnings)|operating expense|payout ratio|"
    rf"interest (?:expense|coverage)|{_OF_TWO}",
    "position": r"working capital|receivable|payable|(?:total|current|fixed|net) (?:asset|liabilitie)|liquidity|"
    r"(?:quick|current|cash) ratio|inventor(?:y|ie)|PP&?E|goodwill|property,? plant|(?:total|long-term|net) debt|"
    rf"debt[ -]to|leverage|(?:holders['’]?|total) equity|{_OF_TWO}",
    "cash": r"cash ?flow|(?:operating|investing|financing) activitie|cash from operation|capex|depreciation|D&A|EBITDA|"
    r"capital (?:expenditure|spending)|capital[ -]intens\w+|FCF|dividends? paid|payout ratio|buyback|repurchase",
}


def statements_for(query: str) -> list[str]:
    """Those that it names come first."""
    said = [
        kind
        for table in (STATEMENT_NAMES, _TERMS)
        for kind in table
        if re.search(rf"(?i)\b(?:{table[kind]})s?\b", query)
    ]
    return list(dict.fromkeys(said))


def primary_statements(tables: Sequence[Chunk]) -> dict[str, list[Chunk]]:
    """From one document's tables in order. Summaries have the same titles, but the real ones stand together."""
    runs: dict[str, list[list[Chunk]]] = defaultdict(list)
    for chunk in tables:
        if (kind := kind_of(chunk)) in _TERMS:
            if runs[kind] and chunk.position - runs[kind][-1][-1].position <= 2:
                runs[kind][-1].append(chunk)
            else:
                runs[kind].append([chunk])
    anchor = max(runs.get("cash") or runs.get("position") or [[]], key=_rows)
    if not anchor:
        return {kind: max(found, key=_rows) for kind, found in runs.items()}
    return {kind: min(found, key=lambda run: abs(run[0].position - anchor[0].position)) for kind, found in runs.items()}


def kind_of(chunk: Chunk) -> str:
    rows = table_of(chunk.text)
    lines = [rows.partition(" | ")[0], *chunk.text.removesuffix(rows).split("\n"), chunk.section.rpartition(" > ")[2]]
    return next(filter(None, map(statement_titled, lines)), "")


def _rows(run: Sequence[Chunk]) -> int:
    return sum(table_of(one.text).count("\n") for one in run)
