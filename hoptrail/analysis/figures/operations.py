"""The operations on cells, each with the arithmetic that shows its work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from hoptrail.extraction.tables.cells import TableCell
from hoptrail.extraction.tables.units import Unit, in_words
from hoptrail.extraction.text.amounts import ONE

PERCENT, PURE = Unit("percent", ONE, None), Unit("count", ONE, None)


class Outcome(NamedTuple):
    text: str | list[str]
    expression: str = ""
    value: Decimal = Decimal(0)
    refusal: str = ""  # why it has no text. It is still ranked, so that no other operation is taken for it


_UNLIKE = Outcome("", refusal="Its figures are in different currencies or units.")

Operation = Callable[[Sequence[TableCell]], Outcome | None]


def _shared_unit(cells: Sequence[TableCell]) -> Unit | None:
    """None for figures that cannot be added: those of two currencies, scales or kinds."""
    currencies = {cell.unit.currency for cell in cells} - {None}
    kinds = {(cell.unit.measure == "percent", cell.unit.scale) for cell in cells if cell.number}
    if len(currencies) > 1 or len(kinds) > 1:
        return None
    return max(cells, key=lambda cell: bool(cell.number)).unit._replace(currency=next(iter(currencies), None))


def _numbers(cells: Sequence[TableCell]) -> list[str]:
    return [f"({cell.number:f})" if cell.number < 0 else f"{cell.number:f}" for cell in cells]


def _in_their_unit(
    form: Callable[[list[str]], str], work: Callable[[list[Decimal]], Decimal], is_change: bool
) -> Operation:
    def operation(cells: Sequence[TableCell]) -> Outcome | None:
        if not (unit := _shared_unit(cells)):
            return _UNLIKE
        if len(cells) < 2:
            return None
        value = work([cell.number for cell in cells])
        places = max(2 - int(cell.number.as_tuple().exponent) for cell in cells)
        text = in_words(value, unit, None if value == round(value, places) else places)
        in_points = is_change and unit.measure == "percent"
        return Outcome(text.replace("%", " percentage points") if in_points else text, form(_numbers(cells)), value)

    return operation


def _quotient(unit: Unit, *, of_change: bool = False) -> Operation:
    def operation(cells: Sequence[TableCell]) -> Outcome | None:
        (first, second), (a, b) = (cell.number for cell in cells), _numbers(cells)
        if not _shared_unit(cells):
            return _UNLIKE
        if not second or (of_change and first * second < 0):
            return Outcome("", refusal="It has no meaning, since its base is nil or of the other sign.")
        value = (100 if unit is PERCENT else 1) * ((first - second) if of_change else first) / second
        expression = f"({a} - {b}) / {b}" if of_change else f"{a} / {b}"
        places = 2 if abs(value) >= 1 or not value else min(2 - value.adjusted(), 6)
        return Outcome(in_words(value, unit, places), f"100 * {expression}" if unit is PERCENT else expression, value)

    return operation


def _listed(describe: Callable[[TableCell], str]) -> Operation:
    def operation(cells: Sequence[TableCell]) -> Outcome | None:
        texts = [describe(cell) for cell in cells]
        return Outcome(texts if len(texts) > 1 else texts[0]) if all(texts) else None

    return operation


def _when(cell: TableCell) -> str:
    return str(cell.period) if cell.period else ""


_DIFFERENCE = _in_their_unit(" - ".join, lambda n: n[0] - n[1], True)
_AVERAGE = _in_their_unit(lambda n: f"({' + '.join(n)}) / {len(n)}", lambda n: sum(n, Decimal()) / len(n), False)
OPERATIONS: dict[str, Operation] = {
    "lookup": _listed(str),
    "list": _listed(str),
    "periods": _listed(_when),
    "labels": _listed(lambda cell: cell.label),
    "count": lambda cells: Outcome(str(len(cells))),
    "change": _DIFFERENCE,
    "difference": _DIFFERENCE,
    "gap": _in_their_unit(lambda n: f"abs({n[0]} - {n[1]})", lambda n: abs(n[0] - n[1]), True),
    "sum": _in_their_unit(" + ".join, lambda n: sum(n, Decimal()), False),
    "average": _AVERAGE,
    "opening_average": _AVERAGE,
    "change_of_averages": _in_their_unit(
        lambda n: f"({n[0]} + {n[1]}) / 2 - ({n[1]} + {n[2]}) / 2", lambda n: (n[0] - n[2]) / 2, True
    ),
    "growth": _quotient(PERCENT, of_change=True),
    "share": _quotient(PERCENT),
    "ratio": _quotient(PURE),
}
