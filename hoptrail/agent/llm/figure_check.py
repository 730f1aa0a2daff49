"""Whether each figure in a sentence is quoted, or calculated from quoted figures, with its sign and unit intact."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from hoptrail.agent.protocol import ChunkQuote
from hoptrail.core.arithmetic import Expression, Operand
from hoptrail.core.errors import HoptrailError
from hoptrail.extraction.text.amounts import ONE, PERCENT, Amount, amounts, currencies, stated_scales
from hoptrail.extraction.text.dates import FULL_DATE

_COUNTS = {Decimal(one) for one in (*range(13), "0.5", 24, 30, 52, 90, 360, 365, 366)}
_CONVERSIONS = {Decimal(10) ** power for power in (2, 3, 4, 6, 9, 12)}  # they change a unit, and no quantity
_SIZES = re.compile(r"abs\(-[\d.,]+\)")
_MOST_READINGS = 512
_REFERENCE = re.compile(
    rf"{FULL_DATE}|\b\d{{4}}-\d\d(?:-\d\d)?\b|(?i:\b(?:section|clause|article|item|note|page|exhibit|schedule|rule|form)"
    r"s? |§ ?)\d[\d.]*(?:\(\w+\))*|(?<![\d.,$€£¥])\b(?:19|20)\d\d\b(?![.,]\d|%| (?:thousand|million|billion))"
)


@dataclass(frozen=True)
class _Quoted:
    """A quoted figure, with what its passage says of its unit."""

    amount: Amount
    quote: ChunkQuote
    scales: frozenset[Decimal]
    currencies: frozenset[str]


@dataclass(frozen=True)
class Worked:
    """A calculation whose operands are all accounted for. `results` has its value in ones, by each way to read them."""

    expression: Expression
    results: frozenset[Decimal]
    quotes: tuple[ChunkQuote, ...]
    currencies: frozenset[str]
    earlier: tuple[Worked, ...] = ()  # those whose results it uses


@dataclass
class Verdict:
    faults: list[str] = field(default_factory=list)
    calculations: list[Worked] = field(default_factory=list)


def whole_figures(quote: ChunkQuote) -> ChunkQuote:
    """Widened, if it cuts the sign, brackets or unit off a figure at either end."""
    text = quote.chunk.text
    start, end = _span(quote)
    cut = [one for one in amounts(text) if one.start < end and one.end > start]
    return ChunkQuote(
        quote.chunk, text[min([start, *(one.start for one in cut)]) : max([end, *(one.end for one in cut)])]
    )


class FigureCheck:
    """For one answer, with all of its quotes and the calculations that were made for it."""

    def __init__(self, question: str, quotes: Sequence[ChunkQuote], expressions: Iterable[str]) -> None:
        self._question, self._asked = question, amounts(question)
        # A report may state its unit once, far from a table, and the answer may quote that.
        elsewhere = stated_scales("\n".join(quote.text for quote in quotes))
        self._quoted = [one for quote in dict.fromkeys(quotes) for one in _figures_of(quote, elsewhere)]
        self._worked: list[Worked] = []
        self._unworked: list[str] = []
        for text in dict.fromkeys(one for whole in expressions for one in (*_SIZES.findall(whole), whole)):
            try:
                self._worked.append(self._work(Expression(text)))
            except HoptrailError as error:
                self._unworked.append(str(error))

    def of_claim(self, text: str, quotes: Sequence[ChunkQuote], setting: str = "") -> Verdict:
        """A date or a clause's number may come from the passage or its `setting`, and a threshold from the question."""
        around = " ".join([self._question, setting, *(quote.chunk.indexed_text for quote in quotes)])
        known = {one.digits for one in amounts(around)}
        references = [found.span() for found in _REFERENCE.finditer(text)]
        verdict, figures = Verdict(), []
        for one in _stated(text):
            if not (one.is_bare and any(start < one.end and one.start < end for start, end in references)):
                figures.append(one)
            elif one.digits not in known and not 1 <= one.digits <= 12:  # a month may be written as a word
                verdict.faults.append(f"{text[one.start : one.end]} is not in the passages that it cites")
        unfounded = [one for one in figures if not self._is_founded(one, quotes, verdict)]
        if len(unfounded) < len(figures):
            unfounded = [one for one in unfounded if not any(_is_same(one, asked) for asked in self._asked)]
        verdict.faults += [self._explain(one, text) for one in unfounded]
        return verdict

    def of_answer(self, text: str, quotes: Sequence[ChunkQuote], setting: str = "") -> Verdict:
        """The bare answer. A year that is all of it must be quoted like any figure."""
        verdict = self.of_claim(text, quotes, setting)
        if re.fullmatch(r"\d{4}", text) and not verdict.faults:
            held = " ".join(quote.chunk.indexed_text for quote in quotes)
            if text not in f"{held} {setting}" and not self._is_founded(amounts(text)[0], quotes, verdict):
                verdict.faults.append(f"{text} is not in the passages that it cites")
        return verdict

    def _is_founded(self, figure: Amount, quotes: Sequence[ChunkQuote], verdict: Verdict) -> bool:
        # A sentence that draws a conclusion may repeat a figure that another one quotes.
        if any(_is_quoted(figure, one) for one in self._quoted if one.quote in quotes or self._worked):
            return True
        worked = next((one for one in reversed(self._worked) if _is_result(figure, one)), None)
        verdict.calculations += [*worked.earlier, worked] if worked else []
        return worked is not None

    def _explain(self, figure: Amount, text: str) -> str:
        written = text[figure.start : figure.end]
        for one in self._quoted:
            if one.amount.digits == figure.digits:
                theirs = one.quote.chunk.text[one.amount.start : one.amount.end]
                if not set(figure.signs) & set(one.amount.signs):
                    return f"{written} has another sign than the quoted {theirs}, and no calculation changes it"
                if not _is_quoted(figure, one):
                    return f"{written} has not the unit that the passage gives to {theirs}"
        return "; ".join([f"{written} is neither in its quotes nor the result of a calculation", *self._unworked[-3:]])

    def _work(self, expression: Expression) -> Worked:
        readings, sources, earlier = [], [], []
        for operand in expression.operands:
            quoted = [(one, value) for one in self._quoted for value in _readings(operand, one)]
            used = [(one, value) for one in self._worked for value in _reused(operand, one)]
            asked = {operand.value * (one.scale or ONE) for one in self._asked if one.digits == operand.value}
            asked |= {operand.value for one in self._asked if one.scale and one.digits * one.scale == operand.value}
            constant = {operand.value} & _COUNTS or ({ONE} if operand.value in _CONVERSIONS else set())
            if not (values := {value for _, value in quoted} | {value for _, value in used} | asked | constant):
                raise HoptrailError(self._unquoted(operand, expression))
            readings.append(values)
            sources += [one for one, _ in quoted]
            earlier += [step for one, _ in used if not quoted for step in (*one.earlier, one)]
        quotes = [*(one.quote for one in sources), *(quote for one in earlier for quote in one.quotes)]
        if not quotes and not re.fullmatch(r"1(\s*\+\s*1)+", expression.text.strip()):  # which counts
            raise HoptrailError(f"{expression.text} uses no quoted figure")
        results = set()
        for values_read in itertools.islice(itertools.product(*map(sorted, readings)), _MOST_READINGS):
            try:
                results.add(expression.with_values(values_read))
            except HoptrailError:
                continue  # another reading may not divide by zero
        named = frozenset().union(*(one.currencies for one in sources), *(one.currencies for one in earlier))
        return Worked(
            expression, frozenset(results), tuple(dict.fromkeys(quotes)), named, tuple(dict.fromkeys(earlier))
        )

    def _unquoted(self, operand: Operand, expression: Expression) -> str:
        if any(one.amount.digits == operand.value for one in self._quoted):
            return f"{expression.text} leaves out the sign of the quoted -{operand.value}"
        return f"{expression.text} uses {operand.value}, which is in no quote"


def _span(quote: ChunkQuote) -> tuple[int, int]:
    """A quote that starts with a digit is not looked for inside a longer number."""
    found = re.search(rf"(?<!\d)(?<!\d[.,]){re.escape(quote.text)}(?![.,]?\d)", quote.chunk.text)
    start = found.start() if found else quote.chunk.text.index(quote.text)
    return start, start + len(quote.text)


def _stated(text: str) -> list[Amount]:
    return [one for one in amounts(text) if not one.is_in_name and not (one.is_in_words and one.is_bare)]


def _figures_of(quote: ChunkQuote, elsewhere: set[Decimal]) -> Iterator[_Quoted]:
    chunk, (start, end) = quote.chunk, _span(quote)
    captioned = stated_scales(chunk.indexed_text)
    has_percents = chunk.kind == "table" and re.search(r"(?i)%|percent", chunk.indexed_text)
    for one in amounts(chunk.text):
        if one.start < end and one.end > start:
            row = chunk.text[chunk.text.rfind("\n", 0, one.start) + 1 : one.start]
            scales = stated_scales(row) or captioned or elsewhere | {ONE}
            # A caption's "in millions" is not for amounts per share, which have cents.
            if one.step <= PERCENT or chunk.kind != "table" or re.search(r"(?i)\bper\b", row):
                scales = scales | {ONE}
            scales = scales | {PERCENT} if has_percents and not one.currency else scales  # often on one row alone
            named = {one.currency} if one.currency else currencies(chunk.indexed_text)
            yield _Quoted(one, quote, frozenset({one.scale} if one.scale else scales), frozenset(named))
    for words in re.finditer(r"(?i)\bwholly[ -]owned\b", quote.text):
        whole = Amount(start + words.start(), start + words.end(), Decimal(100), (1,), PERCENT, None)
        yield _Quoted(whole, quote, frozenset({PERCENT}), frozenset())


def _is_same(one: Amount, other: Amount) -> bool:
    return (one.digits, one.scale, one.signs) == (other.digits, other.scale, other.signs)


def _fits_currency(figure: Amount, named: frozenset[str]) -> bool:
    return not (figure.currency and named) or figure.currency in named


def _rounds_to(value: Decimal, figure: Amount) -> bool:
    in_its_unit = value / (figure.scale or ONE)
    return any(2 * abs(in_its_unit - sign * figure.digits) <= figure.step for sign in figure.signs)


def _is_quoted(figure: Amount, source: _Quoted) -> bool:
    theirs = source.amount
    signs = set(figure.signs) & set(theirs.signs) or ({1} if not theirs.digits else set())
    if not signs or not _fits_currency(figure, source.currencies):
        return False
    if figure.is_bare and theirs.scale is None:
        return figure.digits == theirs.digits  # as it is printed
    for scale in source.scales:
        if (scale < 1) == figure.is_percent:
            is_restated = (figure.scale or ONE) > scale and len(figure.digits.as_tuple().digits) > 1  # "$8.7 billion"
            if figure.digits * (figure.scale or ONE) == theirs.digits * scale or (
                is_restated and _rounds_to(max(signs) * theirs.digits * scale, figure)
            ):
                return True
    return False


def _is_result(figure: Amount, worked: Worked) -> bool:
    """Its digits are the calculator's, and its unit is what the operands' units come to."""
    if not _fits_currency(figure, worked.currencies):
        return False
    shown = worked.expression.value
    if not any(_rounds_to(shown.scaleb(power), figure) for power in range(-12, 13)):
        return False
    return any(_rounds_to(value, figure) for value in worked.results)


def _readings(operand: Operand, source: _Quoted) -> set[Decimal]:
    """What the operand is in ones, without its sign, if it is this figure as printed or in another unit."""
    theirs = source.amount
    if 1 not in theirs.signs and not operand.is_negated:
        return set()
    in_ones = {theirs.digits * scale for scale in source.scales}
    if operand.value == theirs.digits:
        return in_ones
    return {value for value in in_ones for power in (0, 3, 6, 9) if operand.value.scaleb(power) == value}


def _reused(operand: Operand, worked: Worked) -> set[Decimal]:
    """The same, if it is an earlier result to three digits or more."""
    shown, (_, digits, exponent) = worked.expression.value, operand.value.as_tuple()
    is_rounded = len(digits) >= 3 and 2 * abs(abs(shown) - operand.value) <= ONE.scaleb(int(exponent))
    if (shown < 0 and not operand.is_negated) or not (is_rounded or abs(shown) == operand.value):
        return set()
    return {abs(value) for value in worked.results}
