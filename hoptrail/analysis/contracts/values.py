"""Typed values in a sentence of a contract: places, dates, lengths of time, amounts and rates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from hoptrail.extraction.text.amounts import ONE, amounts
from hoptrail.extraction.text.dates import FULL_DATE, MONTH, to_iso
from hoptrail.extraction.text.places import JURISDICTION, NATIONALITIES, jurisdiction
from hoptrail.extraction.text.shares import IN_WORDS, from_words

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_SPAN = re.compile(
    rf"(?i)(?:(?:(?P<words>{IN_WORDS}|hundred)[\s-]*)?\(?(?P<digits>\d{{1,3}})(?:st|nd|rd|th)?\)?"
    rf"(?:\s*\([a-z -]+\))?|(?<!hundred )(?<!hundred and )(?P<only>{IN_WORDS})"
    rf"|\b(?P<nth>{'|'.join(_ORDINALS)})(?= (?:\(\w+\) )?anniv))"
    r"[\s-]*(?:(?:full|calendar|consecutive|additional|contract|successive|further)\s+)*(?P<business>(?:business|working)\s+)?(?P<unit>day|week|month|year|anniversary)s?\b"
)
_DAY = re.compile(
    rf"(?:\b\d\d?[a-z] [a-z] day of {MONTH},? \d{{4}}|{FULL_DATE})|(?P<figures>\b\d\d?[/-]\d\d?[/-](?:\d{{4}}|\d\d)\b)"
)
_LAW_OF = re.compile(
    rf"(?i:\blaws?\b[^.;]{{0,60}}?\b(?:of|in)\s+(?:the\s+)?)(?:(?i:[\w’' ]{{0,12}}(?:state|commonwealth"
    rf"|province|republic)\s+of\s+(?:the\s+)?))?(?P<place>{JURISDICTION})(?P<wales>(?i: and wales))?"
    rf"|(?i:\band (?:of )?the (?:state|commonwealth) of )(?P<also>{JURISDICTION})"
    rf"|(?P<before>{JURISDICTION}|\b(?:{'|'.join(NATIONALITIES)}))(?i: (?:state |substantive |internal )?laws?\b)"
)


class Duration(NamedTuple):
    """A length of time."""

    length: int
    unit: str
    is_business: bool = False

    def __str__(self) -> str:
        return f"{self.length} {'business ' * self.is_business}{self.unit}{'s' * (self.length != 1)}"

    def after(self, day: date, times: int = 1) -> date:
        """Business days are taken as weekdays, since holidays depend on the place."""
        count = self.length * times
        if self.is_business:
            import numpy as np

            return date.fromisoformat(str(np.busday_offset(day, count, roll="backward")))
        return day + relativedelta(**{f"{self.unit}s": count})  # type: ignore[arg-type]


class Typed(NamedTuple):
    value: str | date | Duration
    start: int
    end: int
    number: float | None = None


def spans_in(text: str) -> Iterator[Typed]:
    for found in _SPAN.finditer(text):
        nth = found["nth"] and _ORDINALS.index(found["nth"].lower()) + 1
        length = nth or (int(found["digits"]) if found["digits"] else from_words(found["only"]))
        unit = found["unit"].lower().replace("anniversary", "year")
        yield Typed(Duration(length, unit, bool(found["business"])), *found.span())


def days_in(text: str) -> Iterator[Typed]:
    """A date in figures counts only if day and month cannot be mistaken for each other."""
    for found in _DAY.finditer(text):
        written = found[0]
        if found["figures"]:
            first, second, year = map(int, re.split("[/-]", written))
            year += 0 if year > 99 else 2000 if year < 70 else 1900
            written = (
                f"{year}-{min(first, second):02}-{max(first, second):02}"
                if max(first, second) > 12 or first == second
                else ""
            )
        if len(iso := to_iso(written) or "") == 10:
            yield Typed(date.fromisoformat(iso), *found.span())


def money_in(text: str) -> Iterator[Typed]:
    for one in amounts(text):
        if one.currency and not one.is_in_words:
            yield Typed(
                text[one.start : one.end].strip("()"), one.start, one.end, float(one.digits * (one.scale or ONE))
            )


def rates_in(text: str) -> Iterator[Typed]:
    for one in amounts(text):
        if one.is_percent and one.scale and not one.is_in_words:
            yield Typed(text[one.start : one.end].strip("()"), one.start, one.end, float(100 * one.digits * one.scale))


def laws_in(text: str) -> Iterator[Typed]:
    """A state comes before the country that it is in."""
    found = []
    for match in _LAW_OF.finditer(text):
        written = match["place"] or match["also"] or match["before"]
        if place := jurisdiction(NATIONALITIES.get(written, written)):
            found.append(Typed(place + " and Wales" * bool(match["wales"]), *match.span()))
    yield from sorted(found, key=lambda one: str(one.value).startswith("United States"))
