"""A spreadsheet's value as its number format shows it (ECMA-376, part 1, 18.8.31)."""

from __future__ import annotations

import operator
import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)|[#0?][#0?.,]*|\.[#0?][#0?,]*|[eE][-+]0+|.', re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_DIGITS = re.compile(r"\.?[#0?]|(?i:general)|@")
_WIDE = Context(prec=700)
TYPED_DECIMALS = 4  # a number with more was computed


class _FormatSection(NamedTuple):
    parts: list[str]  # the text before, between and after the digits
    digits: list[str]
    condition: tuple[str, Decimal] | None
    percent: bool


def _literal(token: str) -> str:
    if token.startswith("[$"):
        currency = token[2:-1].partition("-")[0]
        return f"{currency} " if currency.isalpha() else currency
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:], "_": " "}.get(token[0], "")


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_FormatSection]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        groups += [[]] if token == ";" else []
        groups[-1] += [] if token == ";" else [token]
    sections = []
    for tokens in groups[:3]:
        parts, digits = [""], []
        for token in tokens:
            if _DIGITS.match(token):
                digits.append(token)
                parts.append("")
            else:
                parts[-1] += _literal(token)
        if "/" in tokens or any(token[0] in "eE" and len(token) > 2 for token in tokens):
            parts, digits = ["", ""], ["General"]  # a fraction or a power of ten is clearer written out
        stated = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        sections.append(
            _FormatSection(parts, digits, (stated[1], Decimal(stated[2])) if stated else None, "%" in tokens)
        )
    return sections


def _choose(sections: list[_FormatSection], number: Decimal) -> tuple[_FormatSection, bool]:
    """The section for a number, and whether it shows a negative one as such by itself."""
    if sections[0].condition:
        fitting = (
            one
            for one in sections
            if not one.condition or _COMPARE.get(one.condition[0], operator.ne)(number, one.condition[1])
        )
        section = next(fitting, sections[-1])
    else:
        index = 1 if number < 0 else 2 if number == 0 else 0
        section = sections[index if index < len(sections) else 0]
    # Red alone may mark a loss, and text has no colour.
    return section, section is not sections[0] and any(mark in "".join(section.parts) for mark in "-−(")


def _digits(number: Decimal, section: _FormatSection) -> str:
    pattern = section.digits[0]
    if pattern[0] in "gG@":
        return f"{number:f}"
    thousands = len(pattern) - len(pattern.rstrip(","))
    whole, _, fraction = pattern.rstrip(",").partition(".")
    number = number.scaleb(-3 * thousands).normalize()
    has = max(-int(number.as_tuple().exponent), 0)
    is_typed = has <= TYPED_DECIMALS and not thousands
    most = has if is_typed else max(len(fraction), 2 * section.percent)
    places = max(min(has, most), fraction.count("0"))
    number = number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, _WIDE)
    return f"{number:,f}" if "," in whole else f"{number:f}".zfill(whole.count("0") + (places and places + 1))


def _number(number: Decimal, code: str, exact: bool) -> str:
    section, is_signed = _choose(_sections(code or "General"), number)
    number = (number.scaleb(2) if section.percent else number).normalize()
    if len(section.digits) > 1:  # an identifier, such as 00-0000000
        digits = f"{number:f}".zfill(sum(map(len, section.digits)))
        if not digits.isdecimal() or len(digits) > sum(map(len, section.digits)):
            return digits
        rest = iter(digits)
        groups = ("".join(next(rest) for _ in pattern) for pattern in section.digits)
        return "".join(part + group for part, group in zip(section.parts, [*groups, ""], strict=True))
    around = "".join(section.parts)
    if not number and around.strip(" $£€¥") in ("-", "–", "—"):
        return "0"
    if exact and not (section.digits and set(section.digits[0]) == {"0"} and not around):
        return f"{number:f}" + "%" * ("%" in around)
    if not section.digits:
        return around
    before, after = section.parts
    before = before.strip() + " " * before.strip()[-1:].isalpha()
    return "-" * (number < 0 and not is_signed) + before + _digits(abs(number), section) + after.rstrip()


def _moment(value: datetime, code: str) -> str:
    letters = {token.lower() for token in _TOKEN.findall(code)}
    if "y" in letters and "d" not in letters:
        return value.date().isoformat()[: 7 if "m" in letters else 4]
    return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")


def show(value: object, code: str, *, exact: bool) -> str:
    """With `exact`, a number is neither scaled, rounded nor adorned, unless as a percentage or with leading zeros."""
    if isinstance(value, datetime):
        return _moment(value, code)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), code, exact)  # Excel keeps 15
    return "" if value is None else str(value)
