"""Whether the totals of a statement add up. One that does not marks a misreading, of itself or of a row above it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from hoptrail.extraction.tables.cells import TOTAL, TableCell

LONGEST_RUN = 40


def footing(cells: Sequence[TableCell]) -> dict[TableCell, bool]:
    """True for each figure in a sum that holds, and False for a total that is the sum of no rows above it."""
    columns: dict[int, list[TableCell]] = defaultdict(list)
    for cell in cells:
        if cell.unit.measure == "amount":
            columns[cell.column].append(cell)
    verdicts: dict[TableCell, bool] = {}
    for column in columns.values():
        open_rows: list[TableCell] = []  # those that no total has taken in yet
        for at, cell in enumerate(column):
            if count := _summed(open_rows, cell):
                verdicts |= dict.fromkeys([*open_rows[-count:], cell], True)
                del open_rows[-count:]
            elif _summed(column[:at], cell) or any(one.number == cell.number for one in open_rows):
                verdicts[cell] = True
            elif TOTAL.match(cell.label) and len(open_rows) > 1 and (cell.groups or _is_ruled_off(column, at)):
                verdicts[cell] = False
            open_rows.append(cell)
    return verdicts


def _is_ruled_off(column: Sequence[TableCell], at: int) -> bool:
    """A summary lists totals without their parts. A statement has had subtotals by the time of its grand total."""
    return any(one.groups for one in column[:at])


def _summed(rows: Sequence[TableCell], total: TableCell) -> int:
    """How many of the last rows give the total: added, or taken from the first. Each may have been rounded."""
    step = Decimal(1).scaleb(int(total.number.as_tuple().exponent))
    rest = Decimal(0)
    for count, first in enumerate(reversed(rows[-LONGEST_RUN:]), 1):
        slack = step * (count // 2) if abs(total.number) > 100 * step else 0
        if (
            count > 1
            and total.number
            and any(abs(first.number + sign * rest - total.number) <= slack for sign in (1, -1))
        ):
            return count
        rest += first.number
    return 0
