"""Turns a question about standard items into a formula, if every word of what it asks is accounted for."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from hoptrail.analysis.figures.vocabulary import Token, Vocabulary, of_kind
from hoptrail.analysis.figures.wording import (
    OF_FLOWS,
    OPERATORS,
    OVER_TIME,
    PLAIN_WORDS,
    Unread,
    narrows,
    said_in,
    wording_of,
)
from hoptrail.extraction.tables.periods import Period, dates_in, months_in, quarters_in
from hoptrail.extraction.text.amounts import amounts, stated_scales
from hoptrail.extraction.text.lexicon import word_set

_NOT_FOR_A_FIGURE = word_set("is are was were do does did has have had why whether which who when should will")
_OF_THE_PARENT = word_set("attributable shareholders stockholders shareowners owners parent")
_DEFINES = word_set("define definition meaning means formula")
_NOT_FOLLOWED = "The question's own definition could not be followed, so this is by the usual one."
_WHEN_AND_HOW = ("period", "years", *OVER_TIME)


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


def read_request(question: str, tokens: Sequence[Token], vocabulary: Vocabulary) -> FigureRequest | None:
    try:
        return _RequestReader(question, tokens, vocabulary).request()
    except Unread:
        return None


def _years(tokens: Sequence[Token]) -> list[int]:
    return sorted({period.year for token in of_kind(tokens, "period") for _, _, period in dates_in(token.text)})


class _RequestReader:
    def __init__(self, question: str, tokens: Sequence[Token], vocabulary: Vocabulary) -> None:
        self._question, self._tokens, self._vocabulary = question, tokens, vocabulary
        self._ratios = vocabulary.ratios
        self._wording = wording_of(tokens)
        self._definitions: dict[str, list[Token]] = {}
        self._used: set[str] = set()
        self._doubt = ""

    def request(self) -> FigureRequest:
        main, unnamed = self._wording.main, []
        if any(map(narrows, self._wording.asides)) or _NOT_FOR_A_FIGURE & set(said_in(main[:1])):
            raise Unread
        for term, formula in self._wording.formulas:
            if term:
                main = self._with_term(main, term, formula)
            else:
                unnamed.append(formula)
        if len(unnamed) > 1:
            raise Unread
        phrase = self._given(main, unnamed[0]) if unnamed else self._asked(main)
        for aside in self._wording.asides:
            is_another = {"what", "how", "why", "and"} & set(said_in(aside[:1])) and len(said_in(aside)) > 3
            inputs = of_kind(aside, "item") if {"use", "using", "with", "is"} & set(said_in(aside)) else []
            if of_kind(aside, "defined") or (not self._wording.formulas and _DEFINES & set(said_in(aside))):
                self._doubt = _NOT_FOLLOWED
            if (is_another and not unnamed) or any(one.item not in phrase.items for one in inputs):
                self._doubt = self._doubt or "The question says more about it than was followed."
        if self._definitions.keys() - self._used:
            self._doubt = self._doubt or "The question defines a term that was not used."
        return self._with_directives(phrase, [*main, *(unnamed[0] if unnamed else ())])

    def _with_term(self, main: list[Token], term: list[Token], formula: list[Token]) -> list[Token]:
        """The question, with a term that it defines as one token."""
        wanted = said_in(term[: next((at for at, one in enumerate(term) if one.kind == "("), len(term))])
        known = of_kind(term, "item")
        if (
            known
            and set(said_in(of_kind(term, "word", "margin"))) <= PLAIN_WORDS
            and len({one.item for one in known}) == 1
        ):
            self._definitions[known[0].item] = formula
            return main
        self._definitions[name := " ".join(wanted)] = formula
        for at in range(len(main)):
            if said_in(main[at : at + len(wanted)]) == wanted:
                return [*main[:at], Token("item", name, 0, name), *main[at + len(wanted) :]]
        raise Unread

    def _asked(self, main: list[Token]) -> _Phrase:
        items = of_kind(main, "item")
        if len(items) == 2 and "ratio" in said_in(main):
            first, second = map(main.index, items)
            main = [
                one._replace(kind="/") if first < at < second and one.text == "to" else one
                for at, one in enumerate(main)
            ]
        elif len(items) == 2 and (share := of_kind(main[: main.index(items[0])], "what share")):
            # "What percentage of sales is cost of sales?" names the whole first.
            rest = [one for one in main if one not in (items[0], share[0])]
            main = [*rest, Token("share of", "", 0), items[0]]
        return self._whole(main, [])

    def _given(self, main: list[Token], formula: list[Token]) -> _Phrase:
        """A formula says what is wanted, so the name that the question gives it need not be known."""
        named = [one.item for one in of_kind(main, "item")]
        ratios = [one for one in named if one in self._ratios]
        if narrows([Token("name", "", 0), *of_kind(main[1:], "word")]) or len(ratios) > 1:
            raise Unread
        is_whole = of_kind(main, "margin") or (of_kind(main, "average") and of_kind(_terms(formula)[0][0], "average"))
        if ratios and ratios[0] not in {one.item for one in formula} and not is_whole:
            self._definitions[ratios[0]] = formula
            return self._asked(main)
        phrase = self._whole(formula, of_kind(main, *_WHEN_AND_HOW))
        if not set(named) - set(ratios) <= phrase.items:
            raise Unread
        is_share = of_kind(main, "margin", "what share") and phrase.unit is None
        return replace(phrase, unit="percent") if is_share else phrase

    def _whole(self, tokens: Sequence[Token], outer: list[Token]) -> _Phrase:
        """ "The 2019 average of capex as a % of revenue" says when and how once, for all of its terms."""
        terms, _ = _terms(tokens)
        is_shared = sum(bool(_years(one)) for one in terms) < 2 and not any(of_kind(one, "(") for one in terms)
        is_shared = is_shared and not any(of_kind(one, "average", "change") for one in terms[1:])
        if is_shared and not (of_kind(outer, *OVER_TIME) and of_kind(tokens, "period")):
            outer = [*outer, *of_kind(tokens, *_WHEN_AND_HOW)]
        phrase = self._expression([one for one in tokens if one not in outer])
        return self._over_time(phrase, outer, wants_percent=bool(of_kind(self._tokens, "percent", "as percent")))

    def _expression(self, tokens: Sequence[Token]) -> _Phrase:
        terms, signs = _terms(tokens)
        phrases = list(map(self._term, terms))
        rest = (
            f" {'/' if sign == 'share of' else sign} {one.formula}"
            for sign, one in zip(signs, phrases[1:], strict=True)
        )
        formula = phrases[0].formula + "".join(rest)
        unit = phrases[0].unit if set(signs) <= {"+", "-"} else "percent" if "share of" in signs else None
        return _Phrase(f"({formula})" if signs else formula, unit, set().union(*(one.items for one in phrases)))

    def _term(self, tokens: Sequence[Token]) -> _Phrase:
        opened = next((at for at, one in enumerate(tokens) if one.kind == "("), len(tokens))
        closed = max((at for at, one in enumerate(tokens) if one.kind == ")"), default=len(tokens))
        outside, inside = [*tokens[:opened], *tokens[closed + 1 :]], tokens[opened + 1 : closed]
        operands = of_kind(outside, "item", "number")
        if len(operands) > 1 and any(one.item != "cash" for one in operands):  # "how much cash went on buybacks"
            operands = [one for one in operands if one.text.lower() != "cash"]
        if not operands and inside:
            phrase = self._expression(inside)
        elif len({one.item or one.text for one in operands}) == 1 and not (
            inside and (narrows(inside) or of_kind(inside, *OPERATORS))
        ):
            phrase, outside = self._operand(operands[0]), [*outside, *of_kind(inside, "period")]
        else:
            raise Unread
        is_balance = bool(operands) and self._vocabulary.is_balance(operands[0].item)
        said = set(said_in(of_kind(outside, "word", "defined", "what share")))
        said -= _OF_THE_PARENT if phrase.formula == "net_income" else set()
        if not said <= PLAIN_WORDS | (set() if is_balance else OF_FLOWS):
            raise Unread
        if of_kind(outside, "margin") and phrase.unit != "percent":
            phrase = _Phrase(f"({phrase.formula} / revenue)", "percent", phrase.items | {"revenue"})
        return self._over_time(phrase, outside)

    def _operand(self, token: Token) -> _Phrase:
        name, usual = token.item, self._ratios.get(token.item)
        if token.kind == "number":
            return _Phrase(token.text)
        if formula := self._definitions.pop(name, None):  # so that it cannot refer to itself
            try:
                own = self._expression(formula)
                return _Phrase(own.formula, usual.unit if usual else own.unit, own.items | {name})
            except Unread:
                if not usual:
                    raise
                self._doubt = _NOT_FOLLOWED
            finally:
                self._definitions[name] = formula
                self._used.add(name)
        return _Phrase(name, usual.unit if usual else None, _made_of(name, self._vocabulary.formulas))

    def _over_time(self, phrase: _Phrase, tokens: Sequence[Token], *, wants_percent: bool = False) -> _Phrase:
        years, kinds = _years(tokens), {one.kind for one in of_kind(tokens, *OVER_TIME)}
        if phrase.formula == "revenue_growth" and (years or kinds):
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
        elif not years:
            if count:
                raise Unread
        elif function == "average" and years[-1] - years[0] >= len(years) and not self._is_range(years, count):
            raise Unread
        if function == "change" and phrase.unit != "percent" and wants_percent:
            function = "growth"
        unit = "percent" if function in ("growth", "cagr") else phrase.unit
        unit = "points" if function == "change" and unit == "percent" else unit
        given = f", {years[0]}, {years[-1]}" if years else ""
        return _Phrase(f"{function}({phrase.formula}{given})", unit, phrase.items)

    def _is_range(self, years: Sequence[int], count: int) -> bool:
        between = (
            rf"(?i){years[0] % 100} ?(?:-|–|to|through) ?\D{{0,7}}\d*{years[-1] % 100}|between \D{{0,7}}{years[0]}"
        )
        return count == years[-1] - years[0] + 1 or bool(re.search(between, self._question))

    def _with_directives(self, phrase: _Phrase, clause: Sequence[Token]) -> FigureRequest:
        tokens, words = self._tokens, set(said_in(clause))
        report = _years([one._replace(kind="period") for one in of_kind(tokens, "report")])
        periods = [period for token in of_kind(clause, "period") for _, _, period in dates_in(token.text)]
        latest = max(periods, key=lambda one: one.order, default=Period(report[0]) if report else None)
        length = " ".join(one.text for one in of_kind(tokens, "length"))
        quarters = set(quarters_in(length))
        months = months_in(f"{length} ended") if length else None
        if len(quarters) > 1 or (length and not (latest and months and (quarters or latest.end or months > 3))):
            raise Unread
        if max(_years(tokens), default=0) > (latest.year if latest else 0):
            raise Unread
        if {"prior", "previous", "compared", "versus", "vs", "than"} & words and not of_kind(clause, *OVER_TIME):
            raise Unread
        if len({one.end[5:7] for one in periods if one.end}) > 1 and months != 12:
            raise Unread  # not the same period of two years
        rounding = " ".join(one.text for one in of_kind(tokens, "rounding"))
        places = next((int(one.digits) for one in amounts(rounding)), 0 if rounding else None)
        scales = re.findall(
            r"(?i)thousand|million|billion", " ".join(one.text for one in of_kind(tokens, "scale", "rounding"))
        )
        is_percent = of_kind(tokens, "as percent", "percent") and phrase.unit in (None, "times")
        return FigureRequest(
            phrase.formula,
            latest and replace(latest, months=months, quarter=min(quarters, default=None)),
            "percent" if is_percent else phrase.unit,
            min(stated_scales(f"in {scales[0]}s")) if scales else None,
            places if places is None else min(places, 6),
            report[0] if report else None,
            bool({"originally", "first"} & words),
            self._doubt,
        )


def _terms(tokens: Sequence[Token]) -> tuple[list[list[Token]], list[str]]:
    """Split at the operators that are in no bracket."""
    terms: list[list[Token]] = [[]]
    signs, depth = [], 0
    for token in tokens:
        depth += (token.kind == "(") - (token.kind == ")")
        if token.kind in OPERATORS and not depth:
            signs.append(token.kind)
            terms.append([])
        else:
            terms[-1].append(token)
    return terms, signs


def _made_of(name: str, formulas: Mapping[str, str]) -> set[str]:
    return {name}.union(*(_made_of(part, formulas) for part in re.findall(r"\w+", formulas.get(name, ""))))
