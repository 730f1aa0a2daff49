"""A question about standard items as tokens: items, periods, operators and whatever else it says."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hoptrail.analysis.figures.items import StandardItem, standard_items
from hoptrail.analysis.figures.statements import Figure
from hoptrail.core.figures import Ratio
from hoptrail.extraction.tables.periods import dates_in
from hoptrail.retrieval.statements import STATEMENT_NAMES

_PERCENT = r"(?:%|percent(?:age)?s?\b)"
# The first that fits a stretch of text takes it.
_BEFORE_ITEMS = {
    "report": r"\b(?:FY ?|fiscal )?\d{4} (?:annual report|(?:form )?10-?K|accounts)\b"
    r"|\b(?:annual report|10-?K) for (?:FY ?|fiscal )?\d{4}",
    "statement": (
        rf"\b(?:{'|'.join(STATEMENT_NAMES.values())}|financial statement|annual report|10-?[KQ])s?"
        r"(?: statement)?(?!\w)"
    ),
    "rounding": r"\b(?:\w+ )?decimals?(?: (?:place|point)s?)?\b|\bnearest (?:whole )?\w+",
    "scale": (
        r"(?:\b(?:USD|EUR|GBP) ?|\$ ?)?\b(?:thousand|million|billion)s\b|\bin (?:\S+ )?[mb]illion\b|\$(?:m|mm"
        r"|bn)\b"
    ),
    "as percent": rf"\b(?:in (?:units of )?|as an? ){_PERCENT}(?! of\b)(?: terms)?",
    "defined": r"\b(?:is |are )?(?:defined|calculated|computed|measured) (?:here )?as\b:?|=|\bi\.e\.,?",
    "length": r"(?:(?:for|in|over) the )?(?:first )?\b(?:three|six|nine|twelve|\d\d?)[ -]months?\b|\bfirst half\b"
    r"|\bH1\b"
    r"|(?<![a-z])Q[1-4](?!\d\b)|\b[1-4]Q|\b(?:first|second|third|fourth)[ -](?:fiscal )?quarter\b|\bquarter\b",
    "years": r"\b(?:\d|two|three|four|five)[ -]years?\b",
    "on last year": r"\byear[ -](?:over|on)[ -]year\b|\bYoY\b",
}
_AFTER_ITEMS = {
    "cagr": r"\bCAGR\b|\bcompound(?:ed)? annual (?:growth|rate)\b",
    "share of": rf"\bas an? (?:{_PERCENT}|share|proportion) of\b",
    "what share": rf"\bwhat (?:{_PERCENT}|share|proportion|fraction) of\b",
    "margin": r"\bmargins?\b",
    "growth": r"\bgrowth\b|(?<=how )fast\b",
    "change": r"\b(?:chang|increas|decreas|declin)(?:e[sd]?)\b|\b(?:difference|gr[eo]w|r[io]se|f[ae]ll|drop|more)\b",
    "average": r"\b(?:average|mean|avg)\b",
    "percent": _PERCENT,
    "+": r"\+|\bplus\b",
    "-": r"(?<=\s)[-−–](?=\s)|\b(?:less(?! than)|minus)\b",
    "*": r"[*×]|\b(?:multiplied by|(?<!many )times|x)\b",
    "/": r"[/÷]|\bdivided? by\b",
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


@lru_cache(maxsize=5000)
def _compiled(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![\w&])(?:{_pattern(name)}|{re.escape(name)})(?![\w&])")


class Vocabulary:
    """What a question may call each item and ratio. A company's own statements add their rows' labels."""

    def __init__(self, ratios: Mapping[str, Ratio], figures: Iterable[Figure] = ()) -> None:
        self.ratios, items = ratios, standard_items()
        self.formulas = {one.name: one.otherwise for one in items.values()} | {
            one.name: one.formula for one in ratios.values()
        }
        self._balances = {one.name for one in items.values() if one.statement == "position"}
        self.names: dict[str, str] = {}
        for figure in sorted(figures, key=lambda one: one.item in items):
            label = " ".join(re.sub(r"\([^()]*\)", " ", figure.cell.label).replace("’", "'").split()).lower()
            self._balances |= {figure.item} if figure.period.months == 0 else set()
            if label and not (figure.item in items and items[figure.item].measure != "amount"):
                self.names |= dict.fromkeys({label, re.sub(r"^total |,? net$", "", label)}, figure.item)
        every: list[StandardItem | Ratio] = [*items.values(), *ratios.values()]
        for known in every:
            self.names |= dict.fromkeys((known.name.replace("_", " "), *known.names), known.name)

    def is_balance(self, item: str) -> bool:
        return item in self._balances


def tokens_of(question: str, names: Iterable[tuple[int, int]], vocabulary: Vocabulary) -> list[Token]:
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
    rest = re.sub(r"(?i)\((?:used in|loss)\)", lambda match: " " * len(match[0]), rest)
    starts = {word[:3] for word in re.findall(r"\w+", rest.lower())}
    for name in sorted(vocabulary.names, key=len, reverse=True):
        if (first := re.match(r"\w{1,3}", name.lower())) and first[0] in starts:
            take("item", (match.span() for match in _compiled(name).finditer(rest)), vocabulary.names[name])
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
