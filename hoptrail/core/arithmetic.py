"""Arithmetic in decimals, on an expression that is parsed and never run as code."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal, DecimalException, localcontext
from typing import NamedTuple

from hoptrail.core.errors import HoptrailError

LONGEST_EXPRESSION = 600
_CONTEXT = Context(prec=28, Emax=100, Emin=-100, rounding=ROUND_HALF_UP)
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_OF_ONE: dict[str, Callable[[Decimal], Decimal]] = {"abs": abs, "sqrt": Decimal.sqrt}
_OF_SEVERAL: dict[str, Callable[[list[Decimal]], Decimal]] = {
    "min": min,
    "max": max,
    "sum": lambda values: sum(values, Decimal()),
    "mean": lambda values: sum(values, Decimal()) / len(values),
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "^": "**"} | dict.fromkeys("$€£¥", ""))
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ALLOWED = "Use numbers, + - * / ^, brackets, and abs, sqrt, min, max, sum or mean."


class Operand(NamedTuple):
    """A number as it is written. `is_negated` if a minus sign, which is no subtraction, stands before it."""

    value: Decimal
    is_negated: bool


class Expression:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or not 0 < len(text) <= LONGEST_EXPRESSION:
            raise HoptrailError(f"An expression is text of up to {LONGEST_EXPRESSION} characters.")
        if _THOUSANDS.search(text) and any(name in text for name in _OF_SEVERAL):
            raise HoptrailError("In a list, leave out thousands separators and put a space after each comma.")
        if re.search(r"\(\s*[$€£¥]?[\d.,]+\s*\)", re.sub(r"[a-z]\s*\(", "", text)):
            raise HoptrailError("A number alone in brackets may mean a negative one. Write -1234 or 1234.")
        self.text = text
        self._source = " ".join(_THOUSANDS.sub("", text).translate(_SIGNS).split())
        try:
            self._tree = ast.parse(self._source, mode="eval").body
        except (SyntaxError, ValueError):
            raise HoptrailError(f"{text!r:.200} is not arithmetic. {_ALLOWED}") from None
        self.operands = list(self._operands(self._tree))
        self.value = self.with_values([one.value for one in self.operands])

    def with_values(self, values: Sequence[Decimal]) -> Decimal:
        """Its result, had these been written in place of its operands."""
        try:
            with localcontext(_CONTEXT):
                result = +self._evaluate(self._tree, iter(values))
            if result.is_finite():
                return result
        except DecimalException:
            pass  # reported below
        raise HoptrailError(f"{self.text!r:.200} has no value: it divides by zero, or is too large or not real.")

    def _operands(self, node: ast.expr, is_negated: bool = False) -> Iterator[Operand]:
        match node:
            case ast.Constant() if re.fullmatch(r"[\d.]+(?:[eE][-+]?\d{1,2})?", written := self._written(node)):
                yield Operand(Decimal(written), is_negated)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                yield from self._operands(node.operand, isinstance(node.op, ast.USub))
            case ast.BinOp() if type(node.op) in _OPERATORS:
                yield from self._operands(node.left)
                yield from self._operands(node.right)
            case ast.Call(func=ast.Name(id=name), args=[_, *more], keywords=[]) if name in _OF_SEVERAL or (
                name in _OF_ONE and not more
            ):
                for argument in node.args:
                    yield from self._operands(argument)
            case _:
                raise HoptrailError(f"{self._written(node)!r:.200} is not arithmetic. {_ALLOWED}")

    def _written(self, node: ast.expr) -> str:
        return ast.get_source_segment(self._source, node) or ""

    def _evaluate(self, node: ast.expr, values: Iterator[Decimal]) -> Decimal:
        match node:
            case ast.UnaryOp():
                value = self._evaluate(node.operand, values)
                return -value if isinstance(node.op, ast.USub) else value
            case ast.BinOp():
                return _OPERATORS[type(node.op)](self._evaluate(node.left, values), self._evaluate(node.right, values))
            case ast.Call(func=ast.Name(id=name)):
                arguments = [self._evaluate(one, values) for one in node.args]
                return _OF_ONE[name](arguments[0]) if name in _OF_ONE else _OF_SEVERAL[name](arguments)
        return next(values)


def calculate(expression: str) -> float:
    return float(Expression(expression).value)
