"""Dates in running text, as ISO text cut to the precision given."""

from __future__ import annotations

import datetime
import re

from hoptrail.extraction.text.lexicon import MONTHS

_NUMBER_OF = {month[:3].lower(): number for number, month in enumerate(MONTHS, 1)}
MONTH = rf"(?i:{'|'.join(MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_YEAR = r"(?:1[6-9]|20)\d\d"
FULL_DATE = rf"\b(?:{MONTH} {DAY} ?,? ?{_YEAR}|{DAY} (?:day )?(?:of )?{MONTH},? {_YEAR}|{_YEAR}-[01]\d-[0-3]\d)\b"
DATE = rf"(?:{FULL_DATE}|\b(?:{MONTH},? (?:of )?)?{_YEAR}\b(?![,.]\d|%))"
_FULL_DATE = re.compile(FULL_DATE)


def to_iso(text: str) -> str | None:
    """The date that `text`, a match of `DATE`, states; None for a day that does not exist."""
    year = re.search(r"\d{4}", text)
    if not year:
        return None
    numbers = [int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", text)]
    months = [_NUMBER_OF[word[:3]] for word in re.findall(r"[a-z]{3,}", text.lower()) if word[:3] in _NUMBER_OF]
    parts = [*months[:1], *numbers][:2]
    try:
        day = datetime.date(int(year.group()), *[*parts, 1, 1][:2])
    except ValueError:
        return None
    return day.isoformat()[: 4 + 3 * len(parts)]


def first_date(text: str) -> str | None:
    """The first date in `text` that has a day."""
    match = _FULL_DATE.search(text)
    return to_iso(match.group()) if match else None
