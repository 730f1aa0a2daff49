"""Turns a question about standard items into a formula, if every word of what it asks is accounted for."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import zip_longest

from hoptrail.analysis.figures.items import standard_items
from hoptrail.analysis.figures.vocabulary import Token, of_kind, split_at
from hoptrail.core.figures import Ratio
from hoptrail.extraction.tables.periods import Period, dates_in, months_in, quarters_in
from hoptrail.extraction.text.amounts import amounts, stated_scales
from hoptrail.extraction.text.lexicon import word_set

_ASKS = word_set("what how calculate compute give find tell show state extract report provide")
_YES_OR_NO = word_set("is are was were do does did has have had why whether which who when where")
# Words that neither narrow an item nor change what is wanted of it.
PLAIN_WORDS = _ASKS | word_set(
    """a an the its their s of for in at on as by to from between and with during over through is was were are be did do
    does have has had much big large me us you i we can could please total overall consolidated reported reporting gaap
    unadjusted unadj annual fiscal fy full year years end ended ending period amount figure value number level balance ratio
    rate company record recorded post posted book booked hold held carry based according using use formerly known same
    compared versus vs prior previous restated originally first latest most recent usd shown here it this that round
    rounded answer"""
)
OF_FLOWS = word_set("generate generated make made earn earned pay paid out spend spent incur incurred bring brought")
_NARROWING = re.compile(
    r"(?i)\b(?:segment|division|region|adjusted|non-gaap|exclud\w+|includ(?:e|ing)|except|ignor\w+|organic|constant"
    r"|pro ?forma|underlying|per share|continuing|discontinued|instead|subtract|deduct|add|forecast|guidance)\b"
)
_OPERATORS = ("+", "-", "*", "/", "share of")
_OVER_TIME = ("cagr", "growth", "change", "average")


class Unread(Exception):
    """The question says more than a formula can."""


@dataclass(frozen=True)
class FigureRequest:
    formula: str
    period: Period | None  # the latest that it names
    unit: str | None = None  # as for a `Ratio`, or "points"; None if it is whatever the formula gives
    scale: Decimal | None = None
    places: int | None = None
    report_year: int | None = None
    as_first_reported: bool = False
    doubt: str = ""  # why the result can only be a lead


@dataclass
class _Phrase:
    """A stretch of a question, as a formula."""

    formula: str
    unit: str | None = None
    items: set[str] = field(default_factory=set)


def read_request(tokens: Sequence[Token], question: str, ratios: Mapping[str, Ratio]) -> FigureRequest | None:
    try:
        return _Reader(tokens, question, ratios).request()
    except Unread:
        return None


def _years(tokens: Sequence[Token]) -> list[int]:
    return sorted({period.year for token in of_kind(tokens, "period") for _, _, period in dates_in(token.text)})


def _words(tokens: Sequence[Token]) -> list[str]:
    return [token.text.lower() for token in tokens if token.kind not in ("pause", "period", "(", ")")]


class _Reader:
    def __init__(self, tokens: Sequence[Token], question: str, ratios: Mapping[str, Ratio]) -> None:
        self._question, self._ratios = question, dict(ratios)
        # A dash between two periods is a range.
        self._tokens = [
            token
            for at, token in enumerate(tokens)
            if not (token.kind in "-/" and [one.kind for one in tokens[at - 1 : at + 2 : 2]] == ["period"] * 2)
        ]
        self._defined: dict[str, _Phrase] = {}
        self._groups: dict[str, _Phrase] = {}
        self._is_defining = True
        self._doubt = ""

    def request(self) -> FigureRequest:
        sentences = [one for one in split_at(self._tokens, "end") if one]
        definitions = [pair for pair in map(self._definition, sentences) if pair]
        others = [one for one in sentences if not self._definition(one)]
        for term, meaning in definitions:
            others = [self._with_term(one, term, meaning) for one in others]
        asking = [one for one in others if of_kind(one, "item")]
        if not asking:
            raise Unread
        main = max(asking, key=lambda one: bool({"what", "how"} & set(_words(one))))
        clause, self._is_defining = self._clause(main), False
        phrase = self._expression(clause, is_main=True)
        for other in others:
            if other is not main:
                self._check_aside(other, phrase)
        if any(name not in phrase.items for name in self._defined):
            self._doubt = "The question defines a term that was not used."
        return self._with_directives(phrase, clause)

    def _definition(self, sentence: list[Token]) -> tuple[list[Token], list[Token]] | None:
        if len(parts := split_at(sentence, "defined")) == 2:
            return parts[0], parts[1]
        words = [token.text.lower() for token in sentence]
        if words[0] == "define" and "as" in words:
            return sentence[1 : words.index("as")], sentence[words.index("as") + 1 :]
        return None

    def _with_term(self, sentence: list[Token], term: list[Token], meaning: list[Token]) -> list[Token]:
        """The sentence, with a term that the question defines as one token."""
        wanted = [word for word in _words(self._without_asides(term, check=False)) if word not in ("the", "here")]
        known = [token.item for token in of_kind(term, "item")]
        is_known = len(known) == 1 and all(word in PLAIN_WORDS for word in _words(of_kind(term, "word", "margin")))
        name = known[0] if is_known else "_".join(re.findall(r"[a-z]+", " ".join(["defined", *wanted])))
        try:
            self._defined[name] = self._expression(meaning, is_main=False)
        except Unread:
            self._doubt = "The question's own definition could not be followed, so this is by the usual one."
        for at in range(len(sentence) if wanted and not is_known else 0):
            if _words(sentence[at : at + len(wanted)]) == wanted:
                return [*sentence[:at], Token("item", " ".join(wanted), 0, name), *sentence[at + len(wanted) :]]
        return sentence

    def _clause(self, sentence: list[Token]) -> list[Token]:
        """From the word that asks. What comes before it may be an instruction, and is then left aside."""
        first = sentence.index(of_kind(sentence, "item")[0])
        parts = [at + 1 for at in range(first) if sentence[at].kind == "pause"]
        start = max((at for at in parts if {sentence[at].text.lower()} & _ASKS), default=0)
        lead, clause = sentence[:start], sentence[start:]
        if clause[0].text.lower() in _YES_OR_NO:
            raise Unread
        if of_kind(lead, "statement") or "question" in _words(lead):
            self._check_aside(lead, _Phrase(""), may_have_periods=True)
            lead = of_kind(lead, "period", "length")
        return [*lead, *clause]

    def _check_aside(self, tokens: Sequence[Token], phrase: _Phrase, may_have_periods: bool = False) -> None:
        """An instruction may say anything that does not narrow the question or bring in something new."""
        words = of_kind(tokens[1:], "word")
        if _NARROWING.search(" ".join(_words(tokens))) or any(
            one.text.istitle() and one.text.lower() not in PLAIN_WORDS for one in words
        ):
            raise Unread
        is_another = {"what", "how", "why"} & set(_words(tokens[:1])) or (_years(tokens) and not may_have_periods)
        # In "as an equity analyst" an item is no input.
        inputs = [one for one, after in zip_longest(tokens, tokens[1:]) if not after or self._may_follow_input(after)]
        if is_another or any(one.item not in phrase.items for one in of_kind(inputs, "item")):
            self._doubt = "The question says more about it than was followed."

    @staticmethod
    def _may_follow_input(token: Token) -> bool:
        return token.kind != "word" or token.text.lower() in PLAIN_WORDS | {"only", "rather", "not"}

    def _without_asides(self, tokens: Sequence[Token], *, check: bool = True) -> list[Token]:
        """Brackets after a word explain it. Those after an operator group."""
        kept: list[Token] = []
        at = 0
        while at < len(tokens):
            end = self._closing(tokens, at) if tokens[at].kind == "(" else at
            inner = tokens[at + 1 : end]
            follows = next((one for one in reversed(kept) if one.kind not in ("pause", "period")), None)
            opens = follows is None or follows.kind in (*_OPERATORS, "(", *_OVER_TIME) or not of_kind(kept, "item")
            if end == at or (opens and of_kind(inner, "item")):
                kept.append(tokens[at])
                at += 1
                continue
            if check and (of_kind(inner, *_OPERATORS) or not set(_words(of_kind(inner, "word"))) <= PLAIN_WORDS):
                raise Unread
            kept += of_kind(inner, "period", "percent", "as percent")
            at = end + 1
        return kept

    @staticmethod
    def _closing(tokens: Sequence[Token], start: int) -> int:
        depth = 0
        for at in range(start, len(tokens)):
            depth += (tokens[at].kind == "(") - (tokens[at].kind == ")")
            if not depth:
                return at
        raise Unread

    def _expression(self, tokens: Sequence[Token], *, is_main: bool) -> _Phrase:
        tokens = self._without_asides(tokens)
        if "ratio" in _words(tokens) and len(of_kind(tokens, "item")) == 2 and not of_kind(tokens, *_OPERATORS):
            first, second = (tokens.index(one) for one in of_kind(tokens, "item"))
            tokens = [
                one._replace(kind="/") if first < at < second and one.text.lower() == "to" else one
                for at, one in enumerate(tokens)
            ]
        terms, signs = self._terms(tokens)
        # "The 2019 average of capex as a % of revenue" says when and how once, for all of its terms.
        is_shared = is_main and sum(bool(_years(one)) for one in terms) < 2
        is_shared = is_shared and not any(of_kind(one, *_OVER_TIME) and one is not terms[-1] for one in terms[1:])
        if is_shared and len(terms) > 1 and of_kind(terms[-1], "average"):
            is_shared = False
        outer = of_kind(tokens, "period", "years", "percent", "as percent", *_OVER_TIME) if is_shared else []
        phrases = [self._term([token for token in one if token not in outer]) for one in terms]
        formula = phrases[0].formula + "".join(
            f" {'/' if sign == 'share of' else sign} {one.formula}"
            for sign, one in zip(signs, phrases[1:], strict=True)
        )
        unit = phrases[0].unit if set(signs) <= {"+", "-"} else "percent" if "share of" in signs else None
        whole = _Phrase(f"({formula})" if signs else formula, unit, set().union(*(one.items for one in phrases)))
        return self._over_time(whole, outer) if is_shared else whole

    def _terms(self, tokens: Sequence[Token]) -> tuple[list[list[Token]], list[str]]:
        """Split at the operators. A group in brackets becomes one item."""
        terms: list[list[Token]] = [[]]
        signs = []
        at = 0
        while at < len(tokens):
            if tokens[at].kind == "(":
                end = self._closing(tokens, at)
                name = f"group_{tokens[at].start}"
                self._groups[name] = self._expression(tokens[at + 1 : end], is_main=False)
                terms[-1].append(Token("item", "", tokens[at].start, name))
                at = end
            elif tokens[at].kind in _OPERATORS:
                signs.append(tokens[at].kind)
                terms.append([])
            else:
                terms[-1].append(tokens[at])
            at += 1
        return terms, signs

    def _term(self, tokens: Sequence[Token]) -> _Phrase:
        operands = of_kind(tokens, "item", "number")
        if len(operands) != 1 or of_kind(tokens, ")", "defined"):
            raise Unread
        phrase = self._operand(operands[0])
        item = standard_items().get(operands[0].item)
        plain = PLAIN_WORDS if item and item.statement == "position" else PLAIN_WORDS | OF_FLOWS
        if not set(_words(of_kind(tokens, "word"))) <= plain:
            raise Unread
        if of_kind(tokens, "margin") and phrase.unit != "percent":
            phrase = _Phrase(f"({phrase.formula} / revenue)", "percent", phrase.items | {"revenue"})
        return self._over_time(phrase, tokens)

    def _operand(self, token: Token) -> _Phrase:
        name = token.item
        if token.kind == "number":
            return _Phrase(token.text)
        if own := self._groups.get(name) or self._defined.get(name):
            usual = self._ratios.get(name)
            return _Phrase(own.formula, usual.unit if usual else own.unit, own.items | {name})
        if name in self._ratios:
            return _Phrase(name, self._ratios[name].unit, self._made_of(name))
        if name not in standard_items():
            raise Unread
        return _Phrase(name, None, {name})

    def _made_of(self, name: str) -> set[str]:
        parts = re.findall(r"\w+", self._ratios[name].formula) if name in self._ratios else []
        return {name}.union(*map(self._made_of, parts))

    def _over_time(self, phrase: _Phrase, tokens: Sequence[Token]) -> _Phrase:
        years, kinds = _years(tokens), {one.kind for one in of_kind(tokens, *_OVER_TIME)}
        if phrase.formula == "revenue_growth":
            phrase, kinds = _Phrase("revenue", None, phrase.items), kinds | {"growth"}
        kinds -= {"change"} if kinds & {"growth", "cagr"} else set()
        kinds -= {"growth"} if "cagr" in kinds else set()
        if len(kinds) > 1 or (len(years) > 1 and not kinds) or (len(years) > 2 and kinds != {"average"}):
            raise Unread
        if not kinds:
            return replace(phrase, formula=f"at({phrase.formula}, {years[0]})") if years else phrase
        (function,) = kinds
        count = next((int(one.digits) for token in of_kind(tokens, "years") for one in amounts(token.text)), 0)
        if len(years) == 1:
            years.insert(0, years[0] - (count - (function == "average") if count else 1))
        elif (count and not years) or (len(years) > 2 and years[-1] - years[0] >= len(years)):
            raise Unread
        elif function == "average" and len(years) == 2 and years[1] - years[0] > 1 and not self._is_range(years, count):
            raise Unread
        if function == "change" and phrase.unit != "percent" and self._wants_percent():
            function = "growth"
        unit = "percent" if function in ("growth", "cagr") else phrase.unit
        unit = "points" if function == "change" and unit == "percent" else unit
        given = f", {years[0]}, {years[-1]}" if years else ""
        return _Phrase(f"{function}({phrase.formula}{given})", unit, phrase.items)

    def _is_range(self, years: Sequence[int], count: int) -> bool:
        between = rf"(?i){years[0]} ?(?:-|–|to|through) ?\D{{0,7}}{years[1]}|between \D{{0,7}}{years[0]}"
        return count == years[1] - years[0] + 1 or bool(re.search(between, self._question))

    def _wants_percent(self) -> bool:
        return not self._is_defining and bool(of_kind(self._tokens, "percent", "as percent"))

    def _with_directives(self, phrase: _Phrase, clause: Sequence[Token]) -> FigureRequest:
        tokens, words = self._tokens, set(_words(clause))
        report = _years([one._replace(kind="period") for one in of_kind(tokens, "report")])
        periods = [period for token in of_kind(clause, "period") for _, _, period in dates_in(token.text)]
        latest = max(periods, key=lambda one: one.order, default=Period(report[0]) if report else None)
        length = " ".join(one.text for one in of_kind(clause, "length"))
        quarters = set(quarters_in(length))
        months = months_in(f"{length} ended") if length else None
        if len(quarters) > 1 or (length and not (latest and months and (quarters or latest.end or months > 3))):
            raise Unread
        if {"prior", "previous", "compared", "versus", "vs"} & words and not of_kind(clause, *_OVER_TIME):
            raise Unread
        if len({one.end[5:7] for one in periods if one.end}) > 1 and months != 12:
            raise Unread  # not the same period of two years
        rounding = " ".join(one.text for one in of_kind(tokens, "rounding"))
        places = next((int(one.digits) for one in amounts(rounding)), 0 if "whole" in rounding else None)
        return FigureRequest(
            phrase.formula,
            latest and replace(latest, months=months, quarter=min(quarters, default=None)),
            "percent" if of_kind(tokens, "as percent", "percent") and phrase.unit in (None, "times") else phrase.unit,
            min(stated_scales(" ".join(one.text.rstrip("s") + "s)" for one in of_kind(tokens, "scale"))), default=None),
            places if places is None else min(places, 6),
            report[0] if report else None,
            bool({"originally", "first"} & words),
            self._doubt,
        )
