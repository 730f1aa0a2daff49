"""What a question about figures comes to, whichever way it was worked out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from hoptrail.extraction.tables.cells import TableCell


@dataclass(frozen=True)
class FigureResult:
    """`steps` say what each cell is. With a `doubt` it is only a lead, and with no `text` it is only that doubt."""

    text: str | list[str]
    score: float
    steps: Sequence[tuple[str, TableCell]]
    expression: str = ""
    value: Decimal = Decimal(0)  # of the expression
    doubt: str = ""
