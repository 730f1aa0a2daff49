"""A question about standard items as tokens: items, periods, operators and whatever else it says."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hoptrail.analysis.figures.items import standard_items
from hoptrail.core.figures import Ratio
from hoptrail.extraction.tables.periods import dates_in
from hoptrail.retrieval.statements import STATEMENT_NAMES

_PERCENT = r"(?:%|percent(?:age)?s?\b)"
# The first that fits a stretch of text takes it.
_BEFORE_ITEMS = {
    "report": r"\b(?:FY ?|fiscal )?\d{4} (?:annual report|(?:form )?10-?K|accounts)\b"
    r"|\b(?:annual report|10-?K) for (?:FY ?|fiscal )?\d{4}",
    "statement": rf"\b(?:{'|'.join(STATEMENT_NAMES.values())}|financial statement|annual report|10-?[KQ])s?(?: statement)?(?!\w)",
    "rounding": r"\b(?:\w+ )?decimal (?:place|point)s?\b|\bnearest whole \w+",
    "scale": r"\bin (?:(?:USD|US\$|\$|EUR|GBP|dollars) ?)?(?:thousand|million|billion)s?\b(?: of (?:US )?dollars)?",
    "as percent": rf"\b(?:in (?:units of )?|as an? ){_PERCENT}(?! of\b)(?: terms)?",
    "defined": r"\b(?:is |are )?(?:defined|calculated|computed|measured) (?:here )?as\b:?|=",
    "length": r"(?:(?:for|in|over) the )?(?:first )?\b(?:three|six|nine|twelve|\d\d?)[ -]months?\b|\bfirst half\b|\bH1\b"
    r"|(?<![a-z])Q[1-4](?!\d\b)|\b[1-4]Q|\b(?:first|second|third|fourth)[ -](?:fiscal )?quarter\b|\bquarter\b",
    "years": r"\b(?:\d|two|three|four|five)[ -]years?\b",
    "on last year": r"\byear[ -](?:over|on)[ -]year\b|\bYoY\b",
}
_AFTER_ITEMS = {
    "cagr": r"\bCAGR\b|\bcompound(?:ed)? annual growth\b",
    "share of": rf"\bas an? (?:{_PERCENT}|share|proportion) of\b",
    "margin": r"\bmargins?\b",
    "growth": r"\bgrowth\b",
    "change": r"\b(?:chang|increas|decreas|declin)(?:e[sd]?)\b|\b(?:difference|gr[eo]w|r[io]se|f[ae]ll|drop)\b",
    "average": r"\b(?:average|mean|avg)\b",
    "percent": _PERCENT,
    "+": r"\+|\bplus\b",
    "-": r"(?<=\s)[-−–](?=\s)|\b(?:less(?! than)|minus)\b",
    "*": r"[*×]|\b(?:multiplied by|times)\b",
    "/": r"[/÷]|\bdivided by\b",
    "(": r"[(\[]",
    ")": r"[)\]]",
    "end": r"[?;]|(?<!\0)\.(?=\s|$)|\.(?=\s+(?-i:[A-Z][a-z])|\s*$)",
    "pause": r"[,:]",
    "number": r"\d+(?:\.\d+)?",
    "word": r"[^\W\d_]+",
}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    item: str = ""


def _pattern(name: str) -> str:
    if name.isupper():
        return f"(?-i:{re.escape(name)})" if len(name) < 3 else re.escape(name)
    words = ["(?:and|&)" if word in ("and", "&") else re.escape(word.strip("'")) for word in re.split("[ _-]", name)]
    return r"['’]?[\s,-]+".join(
        re.sub(r"(?:(y|ies)|s?)$", lambda end: "(?:y|ies)" if end[1] else "s?", word, count=1) for word in words
    )


@lru_cache(maxsize=16)
def _names(ratios: tuple[Ratio, ...]) -> list[tuple[re.Pattern[str], str]]:
    known = [(one.name, one.names) for one in standard_items().values()] + [(one.name, one.names) for one in ratios]
    names = {name: key for key, others in known for name in (key, *others)}
    longest = sorted(names, key=len, reverse=True)
    return [
        (re.compile(rf"(?i)(?<![\w&])(?:{_pattern(name)}|{re.escape(name)})(?![\w&])"), names[name]) for name in longest
    ]


def tokens_of(question: str, names: Iterable[tuple[int, int]], ratios: Mapping[str, Ratio]) -> list[Token]:
    """`names` are the places where it names the company."""
    found: list[Token] = []
    rest = question

    def take(kind: str, spans: Iterable[tuple[int, int]], item: str = "") -> None:
        nonlocal rest
        for start, end in list(spans):
            found.append(Token(kind, question[start:end], start, item))
            rest = rest[:start] + "\0" * (end - start) + rest[end:]

    def take_all(patterns: Mapping[str, str]) -> None:
        for kind, pattern in patterns.items():
            take(kind, (match.span() for match in re.finditer(pattern, rest, re.IGNORECASE)))

    take("name", names)
    take_all(_BEFORE_ITEMS)
    take("period", ((start, end) for start, end, _ in dates_in(rest.replace("\0", " "))))
    for pattern, item in _names(tuple(ratios.values())):
        take("item", (match.span() for match in pattern.finditer(rest)), item)
    take_all(_AFTER_ITEMS)
    return sorted(found, key=lambda token: token.start)


def split_at(tokens: Sequence[Token], kind: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == kind:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def of_kind(tokens: Sequence[Token], *kinds: str) -> list[Token]:
    return [token for token in tokens if token.kind in kinds]
