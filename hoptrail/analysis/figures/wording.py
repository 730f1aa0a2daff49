"""Parts a question about figures into what it asks, the formulas that it gives, and its instructions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hoptrail.analysis.figures.vocabulary import Token, of_kind, split_at
from hoptrail.extraction.text.lexicon import word_set

ASKS = word_set("what how calculate compute give find tell show state extract report provide pull need work look get")
# Words that neither narrow an item nor change what is wanted of it.
PLAIN_WORDS = ASKS | word_set(
    """a an the its their s of for in at on as by to from between and with during over across through is was were
    are be did do does have has had much many big large fast me us you i we can could please total overall
    consolidated worldwide reported reporting gaap unadjusted unadj annual fiscal fy full whole year years end ends
    ended ending close period amount figure value number level balance base ratio rate company group record recorded
    post posted book booked books hold held carry carried stand stood sit sat come came based according using use
    formerly known same compared versus vs than prior previous restated originally first latest most recent usd
    dollar dollars shown here it this that up out round rounded answer express expressed terms simple each line
    where"""
)
OF_FLOWS = word_set(
    """generate generated make made earn earned pay paid spend spending spent incur incurred bring brought expense
    expenses cost costs used provided cash add back sell sold go went take"""
)
OPERATORS = ("+", "-", "*", "/", "share of")
OVER_TIME = ("cagr", "growth", "change", "average")
DIRECTIVES = ("statement", "report", "rounding", "scale", "as percent")
_NARROWING = re.compile(
    r"(?i)\b(?:segments?|divisions?|regions?|adjusted|non|exclud\w+|includ(?:e|ing)|except|ignor\w+|organic|constant"
    r"|pro|underlying|continuing|discontinued|instead|subtract|deduct|forecast|guidance)\b"
)
_COPULAS = word_set("is as are equals")
_OPENS_FORMULA = _COPULAS | ASKS | word_set("was were use using take taking where with given")
_LEADS_TERM = word_set("define defining taking take where with and the here using")


class Unread(Exception):
    """The question says more than a formula can."""


@dataclass
class FigureQuestion:
    main: list[Token] = field(default_factory=list)  # what it asks, less any formula
    formulas: list[tuple[list[Token], list[Token]]] = field(default_factory=list)  # each with the term that it defines
    asides: list[list[Token]] = field(default_factory=list)


def said_in(tokens: Sequence[Token]) -> list[str]:
    return [token.text.lower() for token in tokens if token.kind not in ("pause", "period", "(", ")")]


def wording_of(tokens: Sequence[Token], *, finds_formulas: bool = True) -> FigureQuestion:
    wording, parts = FigureQuestion(), []
    for number, sentence in enumerate(split_at(_tidied(tokens), "end")):
        while finds_formulas and (span := _formula_in(sentence)):
            start, term = _term_before(sentence, span[0])
            wording.formulas.append((term, sentence[slice(*span)]))
            sentence = [*sentence[:start], Token("pause", "", 0), *sentence[span[1] :]]
        parts += [(number, part) for part in _parts(sentence)]
    telling = [(number, part) for number, part in parts if of_kind(part, "item", "name", "period", "length")]
    named = [number for number, part in telling if of_kind(part, "name")]
    chosen = (named or [number for number, _ in telling] or [0])[0]
    for number, part in parts:
        is_main = number == chosen and (of_kind(part, "item", "name", "period", "length", *OVER_TIME) or not telling)
        if is_main and not (part[0].kind == "(" and not of_kind(part, "period", "name")):
            wording.main += part
        else:
            wording.asides.append(part)
    return wording


def narrows(aside: Sequence[Token]) -> bool:
    """An instruction may say anything, unless it names something or opens as "for the retail business" does."""
    words = [one for one in of_kind(aside, "word") if one.text.lower() not in PLAIN_WORDS]
    opens_a_part = aside[0].text.lower() in ("for", "in", "within", "at", "of", "on") and not of_kind(
        aside, *DIRECTIVES
    )
    return bool(_NARROWING.search(" ".join(said_in(aside)))) or any(
        opens_a_part or (one.text[0].isupper() and one is not aside[0] and not of_kind(aside, "item")) for one in words
    )


def _tidied(tokens: Sequence[Token]) -> list[Token]:
    """A dash between two periods is a range, and "over" between two items divides."""
    tidy = []
    for at, token in enumerate(tokens):
        before, after = tokens[:at], tokens[at + 1 :]
        if token.kind == "-" and [one.kind for one in (*before[-1:], *after[:1])] == ["period"] * 2:
            continue
        divides = (
            token.text.lower() == "over" and of_kind(before[-2:], "item", ")") and not of_kind(after[:1], "period")
        )
        follows = of_kind(split_at(after, "end")[0], "item")
        tidy.append(token._replace(kind="/") if divides and follows else token)
    return tidy


def _parts(sentence: Sequence[Token]) -> Iterator[list[Token]]:
    """What stands between its commas, and in its brackets."""
    part: list[Token] = []
    aside: list[Token] = []
    for token in sentence:
        if token.kind == "(" or aside:
            aside.append(token)
            if len(of_kind(aside, "(")) == len(of_kind(aside, ")")):
                yield aside
                aside = []
        elif token.kind == "pause":
            yield from [part] * bool(part)
            part = []
        else:
            part.append(token)
    yield from filter(None, (part, aside))


def _formula_in(sentence: Sequence[Token]) -> tuple[int, int] | None:
    """The stretch around the first operator, as far as a comma, a bracket that it is inside, or a word such as "as"."""
    sign = next((at for at, one in enumerate(sentence) if one.kind in OPERATORS), None)
    if sign is None or not of_kind(sentence[:sign], "item", "number") or not of_kind(sentence[sign:], "item", "number"):
        return None
    start, end, depth = sign, sign, 0
    while start and (depth or not _bounds(sentence[start - 1], "(")):
        start -= 1
        depth += (sentence[start].kind == ")") - (sentence[start].kind == "(")
    outer = 0
    while True:
        while end < len(sentence) and (
            depth or sentence[end].kind not in (")", "pause", "defined") or _runs_on(sentence, end)
        ):
            depth += (sentence[end].kind == "(") - (sentence[end].kind == ")")
            end += 1
        # In "(a + b) / c" the bracket is a part of the formula.
        if start and sentence[start - 1].kind == "(" and of_kind(sentence[end + 1 : end + 2], *OPERATORS):
            start, end, outer = start - 1, end + 1, outer + 1
            continue
        break
    if end < len(sentence) and sentence[end].kind == "defined":  # "... and DPO = ..." starts the next
        end = max(at for at in range(sign, end) if at == sign or sentence[at].text.lower() in ("and", "with"))
    return (start, end) if end > sign else None


def _bounds(token: Token, bracket: str) -> bool:
    return token.kind in (bracket, "pause", "defined") or (
        token.kind == "word" and token.text.lower() in _OPENS_FORMULA
    )


def _runs_on(sentence: Sequence[Token], at: int) -> bool:
    return sentence[at].kind == "pause" and bool(of_kind(sentence[at + 1 : at + 2], *OPERATORS))


def _term_before(sentence: Sequence[Token], start: int) -> tuple[int, list[Token]]:
    """Where the words that lead into a formula start, and the term in them: "where EBITDA is", "Define DPO as"."""
    if not start or not (sentence[start - 1].kind == "defined" or sentence[start - 1].text.lower() in _COPULAS):
        return start, []
    first = max((at + 1 for at in range(start - 1) if sentence[at].kind == "pause"), default=0)
    term = sentence[first : start - 1]
    if of_kind(term, "name", "period") or set(said_in(term)) & ASKS:
        return start - 1, []  # the question itself
    return first, [one for one in term if one.text.lower() not in _LEADS_TERM]
