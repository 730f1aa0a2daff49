"""Formulas over standard items, worked out from reported figures. A formula is parsed, and never run as code."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce

from hoptrail.analysis.figures.items import standard_items, standard_ratios
from hoptrail.analysis.figures.reported import is_comparable
from hoptrail.analysis.figures.statements import OWN_ROW, Figure
from hoptrail.core.arithmetic import Expression
from hoptrail.core.errors import HoptrailError
from hoptrail.core.figures import Ratio
from hoptrail.extraction.tables.periods import Period
from hoptrail.extraction.tables.units import Unit
from hoptrail.extraction.text.amounts import ONE
from hoptrail.retrieval.snapshot import Snapshot

MOST_INPUTS = 40
MOST_DEPTH = 30
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_ALLOWED = "Use items, ratios, numbers, + - * /, and abs, previous, average, change or growth."


class NotComputable(HoptrailError):
    """The documents lack an input of a formula, or its inputs do not go together."""


@dataclass(frozen=True)
class Operation:
    sign: str
    operands: tuple[Term, ...]


Term = Figure | Decimal | Operation


@dataclass(frozen=True)
class WorkedFormula:
    term: Term

    @property
    def inputs(self) -> list[Figure]:
        return list(dict.fromkeys(_leaves(self.term)))

    @property
    def unit(self) -> Unit:
        """That of the inputs, if the result is an amount. The scale is theirs only if they all share it."""
        units = [one.cell.unit for one in self.inputs]
        scales = {one.scale for one in units}
        currency = next(filter(None, (one.currency for one in units)), None)
        return Unit(units[0].measure, scales.pop() if len(scales) == 1 else ONE, currency)

    @property
    def is_amount(self) -> bool:
        return _dimension(self.term) == 1

    @property
    def expression(self) -> str:
        """With each figure as it is printed, where they share a scale."""
        scale = self.unit.scale or ONE
        return self.written(lambda figure: f"{figure.value / scale:f}")

    @property
    def number(self) -> Decimal:
        """In the scale of `unit`."""
        try:
            return Expression(self.expression).value
        except HoptrailError as error:
            raise NotComputable(str(error)) from None

    def written(self, name: Callable[[Figure], str]) -> str:
        return _written(self.term, name, 0)


def work_out(
    formula: str, period: Period, find: Callable[[str, Period], Figure | None], ratios: Mapping[str, Ratio]
) -> WorkedFormula:
    worked = WorkedFormula(_Expander(find, ratios).expand(_parsed(formula), period))
    if not (inputs := worked.inputs):
        raise HoptrailError(f"The formula {formula!r:.200} names no item.")
    if (
        not all(is_comparable(inputs[0], one) for one in inputs)
        or len({one.cell.unit.currency for one in inputs} - {None}) > 1
    ):
        raise NotComputable("Its figures are in different currencies, or only some of them state their scale.")
    if period.months != 12 and len({one.period.months == 0 for one in inputs}) > 1:
        raise NotComputable("A ratio of a balance to a flow is worked out only for a whole year.")
    _dimension(worked.term)
    return worked


def ratios_of(snapshot: Snapshot) -> dict[str, Ratio]:
    """The user's own replace the standard ones of the same name."""
    return standard_ratios() | {one.name: one for one in snapshot.ratios}


def check_ratios(ratios: Sequence[Ratio]) -> None:
    """Raises for one that could never be worked out."""
    if isinstance(ratios, Ratio) or not all(isinstance(one, Ratio) for one in ratios):
        raise HoptrailError("`ratios` must be a list of hoptrail.Ratio.")
    for ratio in ratios:
        if ratio.name in standard_items():
            raise HoptrailError(f"{ratio.name!r} is a standard item. Give the ratio another name.")
        every = standard_ratios() | {one.name: one for one in ratios}
        _Expander(lambda *_: ONE, every).expand(_parsed(ratio.formula), Period(2000))


def _parsed(formula: str) -> ast.expr:
    try:
        return ast.parse(formula.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        raise HoptrailError(f"{formula!r:.200} is not a formula. {_ALLOWED}") from None


class _Expander:
    def __init__(self, find: Callable[[str, Period], Figure | Decimal | None], ratios: Mapping[str, Ratio]) -> None:
        self._find, self._ratios = find, ratios
        self._inputs = 0

    def expand(self, node: ast.expr, period: Period, depth: int = 0) -> Term:
        if depth > MOST_DEPTH or self._inputs > MOST_INPUTS:
            raise HoptrailError(f"A formula refers to itself, or has more than {MOST_INPUTS} inputs.")
        match node:
            case ast.Constant(value=int() | float() as number):
                return Decimal(str(number))
            case ast.Name(id=name):
                return self._named(name, period, depth + 1)
            case ast.UnaryOp(op=ast.USub()):
                return Operation("-", (Decimal(0), self.expand(node.operand, period, depth + 1)))
            case ast.BinOp() if type(node.op) in _OPERATORS:
                sides = tuple(self.expand(side, period, depth + 1) for side in (node.left, node.right))
                return Operation(_OPERATORS[type(node.op)], sides)
            case ast.Call(func=ast.Name(id=name), args=[inner, *given], keywords=[]):
                years = [one.value for one in given if isinstance(one, ast.Constant) and isinstance(one.value, int)]
                if len(years) == len(given):

                    def at(year: int) -> Term:
                        return self.expand(inner, replace(period, year=year, end=None), depth + 1)

                    return _over_time(name, at, years or [period.year - 1, period.year])
        raise HoptrailError(f"{ast.unparse(node)!r:.200} cannot be part of a formula. {_ALLOWED}")

    def _named(self, name: str, period: Period, depth: int) -> Term:
        if name in self._ratios:
            return self.expand(_parsed(self._ratios[name].formula), period, depth)
        if name not in standard_items() and not name.startswith(OWN_ROW):
            raise HoptrailError(
                f"There is no item {name!r}. There are: {', '.join([*standard_items(), *self._ratios])}."
            )
        if figure := self._find(name, period):
            self._inputs += 1
            return figure
        if name in standard_items() and (otherwise := standard_items()[name].otherwise):
            return self.expand(_parsed(otherwise), period, depth)
        raise NotComputable(f"No statement gives {name.removeprefix(OWN_ROW).replace('_', ' ')} for {period}.")


def _over_time(function: str, at: Callable[[int], Term], years: list[int]) -> Term:
    first, last = years[0], years[-1]
    match function:
        case "abs":
            return Operation("abs", (at(last),))
        case "previous" | "at":
            return at(first)
        case "average" if first < last:
            total = reduce(lambda a, b: Operation("+", (a, b)), map(at, range(first, last + 1)))
            return Operation("/", (total, Decimal(last - first + 1)))
        case "change":
            return Operation("-", (at(last), at(first)))
        case "growth":
            base = at(first)
            size = base if isinstance(base, Figure) and base.value > 0 else Operation("abs", (base,))
            return Operation("/", (Operation("-", (at(last), base)), size))
        case "cagr" if first < last:
            power = Operation("/", (ONE, Decimal(last - first)))
            return Operation("-", (Operation("^", (Operation("/", (at(last), at(first))), power)), ONE))
    raise HoptrailError(f"{function!r:.80} cannot be part of a formula. {_ALLOWED}")


def _leaves(term: Term) -> Iterator[Figure]:
    if isinstance(term, Figure):
        yield term
    elif isinstance(term, Operation):
        for operand in term.operands:
            yield from _leaves(operand)


def _dimension(term: Term) -> int:
    """1 for money, and 0 for a pure number."""
    if not isinstance(term, Operation):
        return int(isinstance(term, Figure))
    first, *rest = map(_dimension, term.operands)
    if term.sign in "+-" and first != rest[0] and term.operands[0] != 0:
        raise NotComputable("It adds an amount to a ratio.")
    return {"*": first + sum(rest), "/": first - sum(rest), "^": 0}.get(term.sign, max([first, *rest]))


def _written(term: Term, name: Callable[[Figure], str], outer: int) -> str:
    if not isinstance(term, Operation):
        text = name(term) if isinstance(term, Figure) else f"{term:f}"
        return f"({text})" if text.startswith("-") and outer else text
    if term.sign == "abs":
        return f"abs({_written(term.operands[0], name, 0)})"
    own = _PRECEDENCE[term.sign]
    left, right = _written(term.operands[0], name, own + (own == 3)), _written(term.operands[1], name, own + 1)
    return f"({left} {term.sign} {right})" if own < outer else f"{left} {term.sign} {right}"
