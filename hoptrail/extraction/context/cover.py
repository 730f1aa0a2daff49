"""Which period a report is for, and under which tickers its company trades."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from hoptrail.core.documents import ANNUAL_REPORTS, Manifest
from hoptrail.extraction.scope import REPORTS
from hoptrail.extraction.text.dates import FULL_DATE, to_iso

COVER = 40_000  # characters; a letter to shareholders may come before the cover page
_HEADLINE = 2500
_ORDINALS = ("first", "second", "third", "fourth")
_ENDED = r"end(?:ed|ing)(?: on)?[\s:|_]*"
_YEAR_END = re.compile(rf"(?i)\b(?:year|5[23] weeks|(?:twelve|12) months) {_ENDED}({FULL_DATE})")
_COVER_END = re.compile(rf"(?i)\bfor the (?:\w+ )?(?:year|period|quarter) {_ENDED}({FULL_DATE})")
_PERIOD_END = re.compile(rf"(?i)\b(?:quarters?|months|weeks|years?|periods?) {_ENDED}({FULL_DATE})")
_LAST_ANNUAL = re.compile(rf"(?i)Form 10-K,? for (?:the|our|its) (?:fiscal )?year {_ENDED}({FULL_DATE})")
_ANY_DATE = re.compile(FULL_DATE)
_QUARTER = r"(?:(?P<ordinal>first|second|third|fourth)[ -]quarter|\bQ(?P<number>[1-4]))"
_NAMED_YEAR = r"(?:(?:of|and|&|for|the|full|fiscal|year|FY)[ -]?)*(?P<year>20\d\d)\b"
_QUARTER_YEAR = re.compile(rf"(?i){_QUARTER},? {_NAMED_YEAR}")
_YEAR_QUARTER = re.compile(rf"(?i)\b(?:FY ?)?(?P<year>20\d\d) (?:fiscal )?{_QUARTER}")
_RESULTS = re.compile(r"(?i)\b(?:results|earnings|revenues?|sales)\b")
_FISCAL = re.compile(r"(?i)\b(?:fiscal(?: year)? |FY ?)((?:19|20)\d\d)\b")
_SYMBOL = r"[A-Z]{1,5}(?:\.[A-Z])?"
_LISTED = re.compile(rf"\((?:NYSE|NASDAQ|Nasdaq|LSE|TSX|ASX)[\w ]{{0,25}}: ?[“\"]?({_SYMBOL})\b")
_ON_COVER = re.compile(rf"(?m)^[^\n|]*(?i:common|ordinary|capital stock)[^\n|]*(?:\| )+({_SYMBOL}) \|")
_TRADES_AS = re.compile(rf"(?i:under the (?:\w+ )?symbol|ticker symbol,?(?: is)?):? [“\"]?({_SYMBOL})\b")


@dataclass(frozen=True)
class Cover:
    period_end: str | None = None
    fiscal_year: int | None = None
    quarter: int | None = None
    tickers: tuple[str, ...] = ()


def read_cover(text: str, kind: str, dated: str | None, metadata: Mapping[str, Any]) -> Cover:
    """What XBRL or a filing's header states comes first, and the text gives the rest."""
    stated = _day(str(metadata.get("period") or ""))
    if kind in ANNUAL_REPORTS:
        cover = _annual(text, stated)
    elif kind == "10-Q":
        cover = _quarterly(text, stated)
    elif kind == "press release":
        cover = _release(text, dated)
    else:
        cover = Cover(fiscal_year=int(dated[:4]) if dated and kind in REPORTS else None)
    if re.fullmatch(r"\d{4}", year := str(metadata.get("fiscal_year"))):
        cover = replace(cover, fiscal_year=int(year))
    if quarter := re.fullmatch(r"Q([1-4])", str(metadata.get("fiscal_period"))):
        cover = replace(cover, quarter=int(quarter[1]))
    return replace(cover, tickers=_tickers(text, kind))


def with_cover(manifest: Manifest, text: str) -> Manifest:
    """A manifest of format 1 or 2, with the fields that those lacked."""
    cover = read_cover(text, manifest.kind, manifest.date, manifest.metadata)
    parties = re.search(r"\((.+)\)$", manifest.title) if manifest.kind == "agreement" else None
    names = [manifest.subject.strip("_ "), *(parties[1].split("; ") if parties else ()), *cover.tickers]
    period = {"period_end": cover.period_end, "fiscal_year": cover.fiscal_year, "quarter": cover.quarter}
    return manifest.model_copy(update=period | {"names": list(dict.fromkeys(filter(None, names)))})


def _day(written: str) -> date | None:
    iso = to_iso(written) or ""
    return date.fromisoformat(iso) if len(iso) == 10 else None


def _first(pattern: re.Pattern[str], text: str) -> date | None:
    return _day(found[1]) if (found := pattern.search(text)) else None


def _annual(text: str, stated: date | None) -> Cover:
    if end := stated or _first(_COVER_END, text[:COVER]) or _commonest(_YEAR_END.findall(text)):
        return Cover(end.isoformat(), _year_ending(end, text))
    titled = re.search(r"(?i)annual report\D{0,20}(20\d\d)|(20\d\d) annual report", text[:_HEADLINE])
    return Cover(fiscal_year=int(titled[1] or titled[2]) if titled else None)


def _commonest(written: list[str]) -> date | None:
    counts = Counter(filter(None, map(_day, written)))
    return max(counts, key=lambda day: (counts[day], day), default=None)


def _year_ending(end: date, text: str) -> int:
    """A year that ends in January or February is named by that year in some companies, and by the last in others."""
    if end.month > 2:
        return end.year
    named = Counter(map(int, _FISCAL.findall(text)))
    if named[end.year] != named[end.year - 1]:
        return max(end.year, end.year - 1, key=named.__getitem__)
    return (end - timedelta(days=7)).year  # 52 or 53 weeks may run a few days into January


def _quarterly(text: str, stated: date | None) -> Cover:
    if not (end := stated or _first(_COVER_END, text[:COVER])):
        return Cover()
    # The balance sheet compares with the last year end, which no other day of the past year is named as often as.
    earlier = [one for one in _ANY_DATE.findall(text) if (day := _day(one)) and 75 < (end - day).days < 290]
    last = _first(_LAST_ANNUAL, text)
    last = last if last and 75 < (end - last).days < 290 else _commonest(earlier)
    if last is None:
        return Cover(end.isoformat(), end.year)
    return Cover(end.isoformat(), _year_ending(last + timedelta(days=364), text), round((end - last).days / 91.3))


def _release(text: str, dated: str | None) -> Cover:
    """A release of results is for the quarter of its headline. Any other is for no period."""
    head, day = text[:_HEADLINE], _day(dated or "")
    quarter = re.search(f"(?i){_QUARTER}", head)
    if not _RESULTS.search(head) or not (quarter or _PERIOD_END.search(head)):
        return Cover()
    ends = [one for one in map(_day, _PERIOD_END.findall(text)) if one and (not day or 0 <= (day - one).days < 120)]
    end = max(ends, default=None) if day else _first(_PERIOD_END, head)
    named = [found for pattern in (_QUARTER_YEAR, _YEAR_QUARTER) if (found := pattern.search(head))]
    quarter = min(named, key=re.Match.start, default=quarter)
    number = quarter and int(quarter["number"] or _ORDINALS.index(quarter["ordinal"].lower()) + 1)
    if quarter and named:
        year = int(quarter["year"])
    elif last := end or (day and day - timedelta(days=30)):
        year = _year_ending(last + timedelta(days=91 * (4 - (number or 4))), text)
    else:
        year = None
    return Cover(end.isoformat() if end else None, year, number)


def _tickers(text: str, kind: str) -> tuple[str, ...]:
    if kind == "press release":
        return tuple(_LISTED.findall(text, 0, _HEADLINE)[:1])
    if kind not in REPORTS:
        return ()
    return tuple(dict.fromkeys(_ON_COVER.findall(text, 0, COVER) or _TRADES_AS.findall(text)[:1]))
