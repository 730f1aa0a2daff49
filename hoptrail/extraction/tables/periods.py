"""The period that a column, a row or a question names."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import date

from hoptrail.extraction.text.dates import DAY, FULL_DATE, MONTH, to_iso

_ORDINALS = ("first", "second", "third", "fourth")
_COUNTS = {"three": 3, "six": 6, "nine": 9, "twelve": 12, "thirteen": 13, "fifty-two": 52, "fifty-three": 53}
_YEAR = r"(?:19[7-9]\d|20[0-6]\d)"
_WHEN = re.compile(
    rf"(?P<day>{FULL_DATE})"
    r"|\b(?P<slashed>\d\d?/\d\d?/(?:\d{4}|\d\d))\b"
    rf"|\b(?P<month>{MONTH}),?[ -](?P<of>{_YEAR})\b"
    r"|(?:\bFYE?|\bF|\bCY|(?<=Q[1-4])FY|(?<=\b[1-4]Q)|(?<=\bQ[1-4]['’])|\b[Ff]iscal) ?['’]?(?P<short>\d\d)"
    r"(?![\d,.]\d|\d|%)"
    rf"|\b{_YEAR}[/–-](?P<split>\d\d)(?![\d-])"
    rf"|(?:\bFYE?|\bCY|(?<=Q[1-4])|(?<![\d$€£.])(?<!\d,)|(?<=\d{{4}},))(?P<year>{_YEAR})(?!\d\d"
    rf"|[.,]\d{{1,3}}\b|%| ?(?:Plan|Notes)\b)\d?"
)
_MONTH_DAY = re.compile(rf"\b(?:{MONTH} {DAY}|{DAY} {MONTH})(?!\w)")
_QUARTER = re.compile(
    rf"(?i)(?<![a-z])Q([1-4])(?!\d\b)|\b([1-4])Q|\b({'|'.join(_ORDINALS)})[ -](?:fiscal )?(?:quarter|qtr)"
    r"|\b([1-4])(?:st|nd|rd|th) (?:quarter|qtr)"
)
_LENGTH = re.compile(
    rf"(?i)\b(?P<count>\d\d?|{'|'.join(_COUNTS)})[ -](?:fiscal )?(?P<unit>month|week)s?(?: periods?)? (?:end|to\b)"
    r"|\b(?P<count2>three|six|nine|twelve)[ -]months?\b|(?P<half>\bhalf[ -]year|\b(?:first half|H1)\b)"
    r"|(?P<quarter>\bquarters?\b)|(?P<year>\b(?:(?:fiscal|full|financial)[ -])?years?[ -]end\w*|\bfull[ -]year)"
)
# The words that go with a date, and say nothing else.
_FRAME = re.compile(
    r"(?i)\b(?:(?:for |in )?(?:the )?(?:fiscal |financial |calendar )?(?:years?|periods?|quarters?)?[ -]?"
    r"end(?:ed|ing)\b(?: on)?|as (?:of|at)\b|fiscal(?: years?)?\b|FY\b|\(?unaudited\)?)"
)


@dataclass(frozen=True)
class Period:
    """`year` is as it is written. `end` has a month, or a month and a day, where they are given."""

    year: int
    end: str | None = None
    months: int | None = None
    quarter: int | None = None

    def __str__(self) -> str:
        if self.quarter and self.months in (None, 0, 3):
            return f"Q{self.quarter} {self.year}"
        if self.months in (None, 0, 12):
            return str(self.year)
        return f"{self.months} months to {self.end or self.year}"

    @property
    def order(self) -> tuple[int, str, int]:
        return self.year, self.end or "", self.quarter or 5

    def shifted(self, years: int) -> Period:
        return replace(self, year=self.year + years, end=self.end and f"{int(self.end[:4]) + years}{self.end[4:]}")


def dates_in(text: str) -> list[tuple[int, int, Period]]:
    """Each year or date, with its offsets."""
    found = []
    for match in _WHEN.finditer(text):
        end = to_iso(match[0]) if match["day"] or match["month"] else _slashed(match["slashed"] or "")
        written = (end or "")[:4] or match["year"] or match["short"] or match["split"]
        if written and not (match["split"] and int(match["split"]) != (int(match[0][2:4]) + 1) % 100):
            found.append((*match.span(), Period(int(written) + 2000 * (len(written) == 2), end)))
        elif written:
            found.append((match.start(), match.start() + 4, Period(int(match[0][:4]))))
    return found


def periods_asked(text: str) -> list[Period]:
    """Those of a question, in its order. A day without a year has that of the next date."""
    found = dates_in(text)
    for day in _MONTH_DAY.finditer(text):
        later = [one for start, _, one in found if start >= day.end()]
        if later and not any(start <= day.start() < end for start, end, _ in found):
            found.append((*day.span(), Period(later[0].year, to_iso(f"{day[0]} {later[0].year}"))))
    periods = list(dict.fromkeys(one for _, _, one in sorted(found, key=lambda each: each[0])))
    quarters, months = list(dict.fromkeys(quarters_in(text))), months_in(text)
    if len(quarters) > 1 and len(periods) == 1:
        return [Period(periods[0].year, None, 3, one) for one in quarters]
    own = quarters if len(quarters) == len(periods) else [quarters[0] if quarters else None] * len(periods)
    return [Period(one.year, one.end, months, quarter) for one, quarter in zip(periods, own, strict=True)]


def _slashed(text: str) -> str | None:
    """Only the year, if day and month could be either way round."""
    if not text:
        return None
    first, second, year = map(int, text.split("/"))
    year += 2000 * (year < 100)
    if min(first, second) > 12 or not 1970 <= year < 2070:
        return None
    return to_iso(f"{year}-{min(first, second):02}-{max(first, second):02}") if max(first, second) > 12 else str(year)


def quarters_in(text: str) -> list[int]:
    return [int(a or b or d or _ORDINALS.index(c.lower()) + 1) for a, b, c, d in _QUARTER.findall(text)]


def months_in(text: str) -> int | None:
    """The length of period that a text names, if it names only one."""
    lengths = {3} if _QUARTER.search(text) else set()
    for match in _LENGTH.finditer(text):
        if written := (match["count"] or match["count2"] or "").lower():
            count = _COUNTS.get(written) or int(written)
            lengths.add(3 * round(count / 13) if (match["unit"] or "").lower() == "week" else count)
        else:
            lengths.add(6 if match["half"] else 3 if match["quarter"] else 12)
    return lengths.pop() if len(lengths) == 1 else None


def period_of(text: str, context: str = "") -> Period | None:
    """Of a label that names one period. `context` may give its length, or its day."""
    periods = [period for _, _, period in dates_in(text)]
    if len({one.year for one in periods}) != 1:
        return None
    period = max(periods, key=lambda one: one.end or "")
    quarters = set(quarters_in(text) or quarters_in(context))
    quarter = min(quarters) if len(quarters) == 1 else None
    end = period.end if len(period.end or "") > 4 else _day_in(text, period.year) or _day_in(context, period.year)
    months = months_in(text) or months_in(context)
    return Period(period.year, end, months, quarter if months != 12 else None)


def _day_in(text: str, year: int) -> str | None:
    every = [one for _, _, one in dates_in(text) if len(one.end or "") == 10]
    dated = {one.end for one in every if one.year == year}
    if len(every) > 1 and any((one.end or "")[5:7] <= "02" for one in every):
        return None  # a year that ends so early may go by the number of the year before
    days = dated or {to_iso(f"{day} {year}") for day in _MONTH_DAY.findall(text)}
    return days.pop() if len(days) == 1 else None


def without_period(text: str) -> str:
    for start, end, _ in reversed(dates_in(text)):
        text = f"{text[:start]} {text[end:]}"
    for pattern in (_MONTH_DAY, _QUARTER, _LENGTH, _FRAME):
        text = re.sub(rf"(?:{pattern.pattern.removeprefix('(?i)')})(?:ed|ing)?", " ", text, flags=pattern.flags)
    return " ".join(text.split()).strip(" ,:-–—")


def days_between(first: str, second: str) -> int:
    """A date that has no day is taken at its month's end."""
    start, end = (
        date.fromisoformat(f"{one}-12-28"[:10] if len(one) == 4 else f"{one}-28"[:10]) for one in (first, second)
    )
    return (end - start).days
