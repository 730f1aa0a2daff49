"""A cell's figure, and the scale and currency that the labels around it give."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from hoptrail.extraction.text.amounts import DIGITS, ONE, amounts, currencies, stated_scales

Measure = Literal["amount", "percent", "per share", "shares", "count"]

SCALE_WORDS = {ONE.scaleb(3): "thousand", ONE.scaleb(6): "million", ONE.scaleb(9): "billion"}
NOTE_MARKS = re.compile(r"(?:\s*(?:\((?:\d{1,2}|[a-z])\),?|\[\w{1,2}\]|[*†‡]+))+$")
_SIGN = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|RMB|JPY|CAD|AUD|INR)"
_FIGURE = re.compile(
    rf"(?P<before>[-−–+( ]*(?P<sign>{_SIGN})?[-−–( ]*)(?P<digits>{DIGITS}|\.\d+)"
    r"(?P<after>[ )]*(?P<unit>%|(?i:[mbk]|[mb]n|thousand|million|billion|pts?|pp|bps|x|p|c|cents|years?|days))?[ )]*)"
)
_NIL = re.compile(rf"(?:{_SIGN} ?)?[-–—]+ ?%?")
_PER_SHARE = re.compile(
    r"(?i)\bper\b[\w ,-]{0,32}?\b(?:share|unit|ADS)\b|\bper-share|\bEPS\b|\b(?:exercise|share|stock) price|\(cents\)"
    r"|\bgrant[ -]date fair value|\bprice per\b"
)
_SHARES = re.compile(
    r"(?i)\b(?:weighted[ -]average|average|number of|diluted|basic)\b[\w ,()–—-]{0,40}\b(?:shares|options|units)\b"
    r"|\bshares (?:used|outstanding|issued)\b|^\W*(?:shares|options|number)\W*$"
)
_COUNT = re.compile(r"(?i)\b(?:number of|headcount|employees$|ratio\b|in (?:years|days)\b)|\((?:years|days)\)")
_SAYS_PERCENT = re.compile(r"(?i)(?<![\d ] )(?<!\d)%|\bpercent(?:age)?\b")
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|other than)\b([^)\n]*)")
_BARE_UNIT = re.compile(
    r"(?i)(?:^|\s)\(?(?:[A-Z]{0,3}[$€£¥]|USD|EUR|GBP|RMB)?[ '’]?(?:(thousand|000|(?<=\()1,000)s?|(million"
    r"|(?<![a-z])m)s?"
    r"|(billion|bn|(?<=[$€£¥])b)s?)\)?(?:\s|$)"
)


class Printed(NamedTuple):
    """A figure as its cell has it."""

    number: Decimal
    currency: str | None = None
    scale: Decimal | None = None
    unit: str = ""


class Unit(NamedTuple):
    measure: Measure
    scale: Decimal | None  # None if nothing states it
    currency: str | None


@lru_cache(maxsize=50_000)
def printed(text: str) -> Printed | None:
    if _NIL.fullmatch(text):
        return Printed(Decimal(0), unit="%" * text.endswith("%"))
    unmarked = NOTE_MARKS.sub("", text)
    match = _FIGURE.fullmatch(text) or _FIGURE.fullmatch(unmarked)
    if not match or len(text) > 40:
        return None
    number = Decimal(match["digits"].replace(",", ""))
    unit = (match["unit"] or "").lower()
    scale = next((one.scale for one in amounts(f"$1 {unit}") if not one.is_percent), None) if unit else None
    is_negative = re.search(r"[-−–(]", match["before"])
    return Printed(-number if is_negative else number, currency_in(match["sign"] or ""), scale, "" if scale else unit)


def currency_in(text: str) -> str | None:
    """Dollars keep the letters that say whose they are, since those of two countries must not be added."""
    if own := re.search(r"\b(?!US)[A-Z]{1,2}\$|\b(?:CAD|AUD|RMB|CNY)\b", text):
        return own[0]
    found = currencies(text)
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=20_000)
def scale_in(text: str, measure: Measure = "amount") -> Decimal | None:
    """The scale that a caption or a label gives to figures of this sort. The last statement of one counts."""
    for part in reversed(re.split(r"\n|(?<=[a-z)])\. ", text)):
        excepted = _EXCEPT.search(part)
        rule = part[: excepted.start()] if excepted else part
        scales = [min(found) for piece in re.split(r"[,;]| and ", rule) if (found := stated_scales(piece))]
        if (
            not scales
            and len(rule) < 60
            and not re.search(r"\d (?:m|b|th)", rule)
            and (bare := _BARE_UNIT.search(rule))
        ):
            scales = [ONE.scaleb(3 * (bare.lastindex or 0))]
        if not scales:
            continue
        if measure == "shares":
            rest = re.sub(r"(?i)per[ -](?:\w+ )?share", "", excepted[1] if excepted else "")
            if re.search(r"(?i)\bshares?\b", rest):
                return min(stated_scales(rest), default=ONE)
            if own := re.search(r"(?i)\bshares?\b[^,;]*", rule):
                return min(stated_scales(own[0]), default=scales[0])
        return scales[0]
    return None


@lru_cache(maxsize=20_000)
def measure_of(label: str) -> Measure | None:
    if re.search(r"(?i)\d,\d{3}|\d par value|par value\W+\d", label):
        return None  # a class of stock, which its shares only describe
    if _SHARES.search(label):
        return "shares"
    if _PER_SHARE.search(_EXCEPT.sub("", label)):
        return "per share"
    return "percent" if _SAYS_PERCENT.search(label) else "count" if _COUNT.search(label) else None


def unit_of(figure: Printed, labels: Sequence[str], notes: Sequence[str], currency: str | None) -> Unit:
    """`labels` are the cell's own, nearest first. `notes` are the table's, and `currency` that of its neighbours."""
    named = [one for one in map(measure_of, labels) if one]
    measure: Measure = named[0] if named else "amount"
    if figure.unit == "%" or (measure == "percent" and not figure.currency and abs(figure.number) <= 1000):
        return Unit("percent", ONE, None)
    measure = "amount" if measure == "percent" or (figure.currency and measure != "per share") else measure
    if figure.unit:
        return Unit("count", ONE, None)
    stated = (scale_in(text, measure) for text in (*labels, *(notes if measure != "count" else ())))
    scale = figure.scale or (ONE if measure == "per share" else next(filter(None, stated), None))
    if measure in ("shares", "count"):
        return Unit(measure, scale or (ONE if measure == "count" else None), None)
    return Unit(measure, scale, figure.currency or next(filter(None, map(currency_in, labels)), currency))


def in_words(number: Decimal, unit: Unit, places: int | None = None) -> str:
    """A figure of this unit as an answer gives it: "-$1,577 million", "12.6%". It keeps its decimals by default."""
    digits = f"{abs(number):,f}" if places is None else f"{abs(number):,.{places}f}"
    currency = unit.currency or ""
    currency += " " * currency[-1:].isalpha()
    suffix = "%" if unit.measure == "percent" else f" {SCALE_WORDS[unit.scale]}" if unit.scale in SCALE_WORDS else ""
    return f"{'-' if number < 0 and digits.strip('0.') else ''}{currency}{digits}{suffix}"
