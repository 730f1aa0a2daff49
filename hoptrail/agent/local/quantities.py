"""Dates and amounts in an answer or a question, as values that compare."""

from __future__ import annotations

import re
from typing import Literal

from hoptrail.agent.local.nouns import MONEY
from hoptrail.extraction.text.amounts import FIGURE_IN_TEXT, ONE, amounts
from hoptrail.extraction.text.dates import DATE, to_iso
from hoptrail.extraction.text.lexicon import MONTHS

MONTH = "|".join(MONTHS)
# Wider than the extractor's dates: an encyclopaedia also has years of three digits.
ANY_DATE = rf"(?:(?:\d{{1,2}} )?(?:{MONTH}) (?:\d{{1,2}},? ?)?)?(?<![\d,.$])\b\d{{3,4}}\b(?![,.]\d|%)"
ORDINALS = ("first", "second", "third", "fourth")
QUARTER = rf"\b(?:Q[1-4]|[1-4]Q|(?:{'|'.join(ORDINALS)})[ -]quarter)(?: of)?,? ?(?:19|20)\d\d\b"
Form = Literal["money", "percent", "count"]
COUNTS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()  # noqa: SIM905
NUMBER_WORD = re.compile(rf"\d|\b({'|'.join(COUNTS)}|\w+teen|\w+ty|hundred|thousand|million|dozen|half|twice)\b", re.I)


def date_in(text: str) -> str | None:
    if match := re.search(DATE, text):
        return to_iso(match[0])
    year = re.search(r"(?<![\d,.$])\b\d{3,4}\b(?![,.]\d|%)", text)
    return year[0].zfill(4) if year else None


def dates_in(text: str) -> list[str]:
    return [date for match in re.finditer(DATE, text) if (date := to_iso(match[0]))]


def quarter_months(text: str) -> list[str]:
    """The months of the calendar quarter that a text names."""
    if not (found := re.search(QUARTER, text)):
        return []
    number = next((at for at, word in enumerate(ORDINALS, 1) if word in found[0]), 0) or int(found[0].lstrip("Q")[0])
    return [f"{found[0][-4:]}-{month:02}" for month in range(3 * number - 2, 3 * number + 1)]


def years(date: str) -> float:
    """A date as a number of years; an unknown month or day counts as the middle one."""
    year, month, day = [*map(int, date.split("-")), 0, 0][:3]
    return year + (month - 1 if month else 5.5) / 12 + (day or 15) / 372


def amounts_in(text: str) -> list[float]:
    """Those in digits that start a word, without their signs."""
    found = (one for one in amounts(text) if not one.is_in_words and not text[one.start - 1 : one.start].isalpha())
    return [float(one.digits * max(one.scale or ONE, ONE)) for one in found]


def amount_in(text: str) -> float | None:
    spelled = [float(COUNTS.index(word) + 1) for word in re.findall(r"[a-z]+", text.lower()) if word in COUNTS]
    return next(iter(amounts_in(text) + spelled), None)


def form_of(answer: str) -> Form | None:
    """None for words that are no amount, such as a date."""
    if re.search(r"%|\bper ?cent\b", answer):
        return "percent"
    if re.search(r"[$€£¥]|\b(?:dollars|euros|pounds|USD|EUR|GBP)\b", answer):
        return "money"
    return "count" if NUMBER_WORD.search(re.sub(DATE, "", answer)) and not re.search(MONTH, answer) else None


def figures_in(text: str) -> list[tuple[int, int, Form]]:
    """Where each amount is, dates and the numbers of sections aside."""
    undated = re.sub(
        rf"{DATE}|(?:{MONTH}) \d+|\b(?:Section|Note|Item|Form|Rule|Exhibit) [\d.]+|\(\d\)",
        lambda found: " " * len(found[0]),
        text,
    )
    return [(*found.span(), form) for found in FIGURE_IN_TEXT.finditer(undated) if (form := form_of(found[0]))]


def form_wanted(question: str) -> Form | None:
    if re.search(r"\b(percent(age)?|stake|rate|margin)\b", question, re.I):
        return "percent"
    if re.search(r"\bhow (many|long|old)\b", question, re.I):
        return "count"
    return "money" if re.search(rf"\b(?:{MONEY}|how much)\b", question, re.I) else None


def figures_missing(question: str, evidence: str) -> list[float]:
    """The years and amounts of a question that the evidence does not have."""
    found = amounts_in(evidence)
    return [wanted for wanted in amounts_in(question) if not any(abs(wanted - one) <= 1e-9 * wanted for one in found)]
