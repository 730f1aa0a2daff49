"""Figures as a reader takes them: with their sign, scale, currency and percent sign."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from hoptrail.extraction.text.shares import IN_WORDS, from_words

ONE, PERCENT = Decimal(1), Decimal("0.01")
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "lakh": 5, "crore": 7}
_SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}
_CURRENCIES = {
    "$": r"(?:\b[A-Z]{1,2})?\$|\b(?:USD|CAD|AUD|(?i:dollars?))(?![a-z])",
    "€": r"€|\b(?:EUR|(?i:euros?))(?![a-zA-Z])",
    "£": r"£|\b(?:GBP|(?i:sterling))(?![a-z])",
    "¥": r"¥|\b(?:JPY|RMB|CNY|(?i:yen|yuan|renminbi))(?![a-z])",
    "₹": r"₹|\b(?:INR|(?i:rupees?))(?![a-z])",
    "CHF": r"\bCHF(?![a-z])",
}
_CURRENCY = "|".join(_CURRENCIES.values())
_PERCENT = r"%|(?i:percentage points?|per ?cent)\b"
_POINTS = r"(?i:basis points?|bps?)\b"
_SCALE = rf"(?i:{'|'.join(_SCALES)})s?\b"
_UNIT = rf"[ -]?(?:{_PERCENT}|{_POINTS}|{_SCALE})"
_MINUS = r"(?:(?<![\w%)-])[-−–]|− |(?i:\b(?:minus|negative) ))"
DIGITS = r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+)(?:\.\d+)?"
# A table's cell that holds only a figure, or the dash that stands for nil.
FIGURE_CELL = re.compile(r"[-+(<$€£¥ ]{0,4}\d[\d,.]{0,24}[ %)]{0,4}|[—–]")
# A figure in a sentence, without its sign.
FIGURE_IN_TEXT = re.compile(rf"(?<![\w.-])(?:[$€£¥] ?)?{DIGITS}(?: {_SCALE}| ?%| percent\b)?(?![\w-])")
_AMOUNT = re.compile(
    rf"(?:(?P<minus>{_MINUS})|(?P<open>\( ?))?(?:(?P<currency>{_CURRENCY}) ?)?"
    rf"(?:(?P<minus2>(?<!\w)[-−–])|(?P<open2>\( ?))?"
    rf"(?P<number>(?<!\d){DIGITS}|(?<![\w.])\.\d+|{IN_WORDS}\b)"
    rf"(?P<close> ?\))?(?:(?P<unit>{_UNIT})|(?P<short> ?(?i:{'|'.join(_SHORT_SCALES)})\b))?(?P<close2> ?\))?"
    rf"(?: (?P<currency2>(?![$€£¥₹])(?:{_CURRENCY}))(?! ?\d))?"
)
_STATED_SCALE = re.compile(
    rf"(?i)(?:\bin |\(|[$€£¥] ?|\b(?:USD|EUR|GBP|dollars) )({'|'.join(_SCALES)})s?\b|\b(thousand|million|billion)s\b"
    rf"(?= of (?:\S+ )?(?:dollars|euros|pounds|shares)|,? except|\))"
    r"|[$€£¥(] ?['’]?(000)['’]?s?\b|[$€£¥](m|mm|mn|bn|k)\b"
)
_RANGE = re.compile(r" ?(?:-|–|to|and|or) ?")
_SPELT_OUT = re.compile(rf"(?i)(?:{IN_WORDS}|hundred|thousand|million|billion|cent|dollars|half|thirds?)\)? ?$")


@dataclass(frozen=True)
class Amount:
    """`digits` has no sign. `signs` has both where brackets may be an aside as well as a minus."""

    start: int
    end: int
    digits: Decimal
    signs: tuple[int, ...]
    scale: Decimal | None  # where its own words give one; a percentage has 0.01
    currency: str | None
    is_in_words: bool = False
    is_in_name: bool = False  # as in "3M", "10-K" or "FY2018"

    @property
    def is_percent(self) -> bool:
        return self.scale is not None and self.scale < 1

    @property
    def is_bare(self) -> bool:
        return self.scale is None and self.currency is None

    @property
    def step(self) -> Decimal:
        """The value of its last digit's place."""
        return ONE.scaleb(int(self.digits.as_tuple().exponent))


def amounts(text: str) -> list[Amount]:
    found = [_amount(match, text) for match in _AMOUNT.finditer(text)]
    for at in range(len(found) - 1):
        first, second = found[at : at + 2]
        is_year = first.is_bare and 1900 <= first.digits <= 2100
        if first.scale is None and not is_year and _RANGE.fullmatch(text, first.end, second.start):
            # "$5 to $7 million", but not "$500,000 to $2 million"
            found[at] = replace(first, scale=second.scale) if first.digits < 1000 else first
    return found


def stated_scales(text: str) -> set[Decimal]:
    """Those that a caption or a heading gives to the figures below it, as "in millions" does."""
    powers = _SCALES | _SHORT_SCALES | {"000": 3}
    return {ONE.scaleb(powers["".join(groups).lower()]) for groups in _STATED_SCALE.findall(text)}


def currencies(text: str) -> set[str]:
    return {sign for sign, pattern in _CURRENCIES.items() if re.search(pattern, text)}


def _amount(match: re.Match[str], text: str) -> Amount:
    number = match["number"]
    is_in_words = number[0].isalpha()
    currency = min(currencies(match["currency"] or match["currency2"] or ""), default=None)
    unit, short = (match["unit"] or "").strip(" -").lower(), (match["short"] or "").strip().lower()
    scale = None
    if unit:
        power = _SCALES.get(unit.removesuffix("s"))
        scale = ONE.scaleb(power) if power else PERCENT**2 if re.match(_POINTS, unit) else PERCENT
    elif short and (currency or short in ("mn", "bn") or "." in number):
        scale = ONE.scaleb(_SHORT_SCALES[short])
    is_bracketed = bool((match["open"] or match["open2"]) and (match["close"] or match["close2"]))
    first = ("open", "open2") if is_bracketed else ()
    last = ("close", "close2") if is_bracketed else ()
    parts = ["minus", "minus2", "currency", "number", "unit", "currency2", *first, *last, *(["short"] if scale else [])]
    spans = [match.span(name) for name in parts if match[name]]
    start, end = min(one for one, _ in spans), max(one for _, one in spans)
    signs: tuple[int, ...] = (-1,) if match["minus"] or match["minus2"] else (1,)
    if is_bracketed and signs == (1,):
        signs = _bracketed_signs(match, text[max(start - 40, 0) : start], text[end : end + 3])
    is_joined = text[start - 1 : start].isalpha() or re.match(r"-?[A-Z]", text[end : end + 2]) is not None
    is_joined |= re.fullmatch(r"[A-Za-z]-", text[max(start - 2, 0) : start]) is not None
    digits = Decimal(from_words(number) if is_in_words else number.replace(",", ""))
    return Amount(start, end, digits, signs, scale, currency, is_in_words, is_joined and not (scale or currency))


def _bracketed_signs(match: re.Match[str], before: str, after: str) -> tuple[int, ...]:
    """Accounts put a negative figure in brackets. Prose does so with "thirty (30) days" and "Birch plc (60%)" too."""
    if match["number"][0].isalpha() or _SPELT_OUT.search(before):
        return (1,)
    is_cell = re.search(r"(?:\||\n|[\d)%]) *$", before) and re.match(r" *(?:\||\n|$|[\d($])", after)
    if is_cell or match["open2"] or (match["close"] and match["unit"]):
        return (-1,)
    follows_name = re.search(r"(?:\b[A-Z][\w&.]*|\bplc) $", before) and (match["unit"] or match["currency"])
    is_aside = follows_name or re.search(_SCALE, match["unit"] or "") or re.fullmatch(r"(19|20)\d\d", match["number"])
    return (1, -1) if is_aside else (-1,)
