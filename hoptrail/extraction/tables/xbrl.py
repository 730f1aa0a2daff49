"""Inline XBRL: where a filing tags a cell, the tag has the last word on its concept, scale and period."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from lxml import etree

from hoptrail.extraction.readers.characters import decode
from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.periods import Period, days_between
from hoptrail.extraction.text.amounts import ONE

_CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_DAY = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d")


class Tag(NamedTuple):
    concept: str
    digits: str
    scale: Decimal
    currency: str | None
    period: Period
    members: tuple[str, ...]


TaggedRows = dict[str, list[list[Tag]]]


def tagged_rows(original: bytes) -> TaggedRows:
    """The tags of each row of a table, by the letters and digits of the row."""
    if b"nonFraction" not in original and b"nonfraction" not in original:
        return {}
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
    root: Any = etree.fromstring(decode(original).encode(errors="replace"), parser)
    periods = {one.get("id"): _context(one) for one in root.iter("xbrli:context")}
    units = {
        one.get("id"): re.search(r"iso4217:([A-Z]{3})", "".join(one.itertext())) for one in root.iter("xbrli:unit")
    }
    rows: dict[Any, list[Tag]] = defaultdict(list)
    for fact in root.iter("ix:nonfraction"):
        row, context = next(fact.iterancestors("tr"), None), periods.get(fact.get("contextref"))
        if row is not None and context and re.fullmatch(r"-?\d", scale := fact.get("scale", "0")):
            currency = (code := units.get(fact.get("unitref"))) and _CURRENCY_SIGNS.get(code[1], code[1])
            concept, digits = fact.get("name", "").rpartition(":")[2], _digits("".join(fact.itertext()))
            rows[row].append(Tag(concept, digits, ONE.scaleb(int(scale)), currency, *context))
    found = defaultdict(list)
    for row, tags in rows.items():
        found[_key("".join(row.itertext()))].append(tags)
    return found


def _context(element: Any) -> tuple[Period, tuple[str, ...]] | None:
    days = [day for one in element.iter("xbrli:period") for day in _DAY.findall(" ".join(one.itertext()))]
    try:
        months = round(days_between(days[0], days[-1]) / 30.4)
    except (IndexError, ValueError):  # "forever", or a day that does not exist
        return None
    members = ((one.text or "").strip().rpartition(":")[2] for one in element.iter("xbrldi:explicitmember"))
    return Period(int(days[-1][:4]), days[-1], months), tuple(members)


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def tags_of(row: list[TableCell], rows: TaggedRows) -> dict[int, Tag]:
    """By column. A row that a filing prints twice has the tags of the one that is of the company as a whole."""
    tags = list(min(rows.get(_key(row[0].source.line), [[]]), key=lambda one: sum(len(tag.members) for tag in one)))
    found = {}
    for cell in row:
        if tag := next((one for one in tags if one.digits == _digits(cell.text)), None):
            found[cell.column] = tag
            tags.remove(tag)
    return found


def with_tags(row: list[TableCell], rows: TaggedRows) -> list[TableCell]:
    tags = tags_of(row, rows) if rows else {}
    return [_tagged(cell, tags[cell.column]) if cell.column in tags else cell for cell in row]


def _tagged(cell: TableCell, tag: Tag) -> TableCell:
    unit = cell.unit if cell.unit.measure == "percent" else cell.unit._replace(scale=tag.scale, currency=tag.currency)
    # A year keeps the number that the filer gives it, which may not be that of its last day.
    period = replace(cell.period, end=tag.period.end, months=tag.period.months) if cell.period else tag.period
    return replace(cell, unit=unit, period=period, concept=tag.concept, members=tag.members)
