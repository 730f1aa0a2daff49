"""Ratios, tables and spreads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from hoptrail.core.display import Displayed
from hoptrail.core.frames import frame
from hoptrail.core.passages import Citation
from hoptrail.core.values import UserValue, Value

if TYPE_CHECKING:
    import pandas as pd


class Ratio(UserValue):
    """A figure that is worked out from standard items and other ratios, such as "capex / revenue"."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    formula: str = Field(max_length=500)
    unit: Literal["amount", "percent", "times", "days"] = "times"
    names: tuple[str, ...] = ()  # what else a question may call it


class TableFigure(Value):
    """One figure of a table. `number` is as printed, with its sign, and `value` is in ones."""

    position: tuple[int, int]
    row: str
    column: str
    number: float
    value: float
    text: str
    currency: str | None
    period_end: str | None
    year: int | None
    months: int | None
    concept: str
    page: int | None
    quote: str


class DocumentTable(Value):
    document_id: str
    caption: str
    section: str
    unit: str  # of most of its figures, such as "$ million"; empty if none is stated
    page: int | None
    company: str
    printed: list[list[str]]
    figures: list[TableFigure]

    @property
    def frame(self) -> pd.DataFrame:
        """The figures in the table's unit, under their labels. A table of words is given as it is printed."""
        import pandas as pd

        if not self.figures:
            return pd.DataFrame(self.printed[1:], columns=self.printed[0])
        rows = {one.position[0]: one.row for one in self.figures}
        columns = dict(sorted({one.position[1]: one.column for one in self.figures}.items()))
        numbers = {one.position: one.number for one in self.figures}
        values = [[numbers.get((row, column)) for column in columns] for row in rows]
        return pd.DataFrame(values, index=list(rows.values()), columns=list(columns.values()), dtype=float)

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each figure."""
        return frame(self.figures, "row column value text currency year period_end months concept page quote")


class SpreadEntry(Value):
    """`formula` has {0}, {1} for its `inputs`, each of which is an item, a period and a value."""

    company: str
    item: str
    period: str
    value: float  # an amount in ones, or a percentage
    text: str
    unit: str
    citations: list[Citation]
    formula: str = ""
    inputs: list[tuple[str, str, float]] = []
    note: str = ""


class SpreadSheet(Value):
    periods: list[str]
    entries: list[SpreadEntry]

    @property
    def rows(self) -> dict[tuple[str, str], dict[str, SpreadEntry]]:
        """By company and item, and then by period."""
        found: dict[tuple[str, str], dict[str, SpreadEntry]] = {}
        for entry in self.entries:
            found.setdefault((entry.company, entry.item), {})[entry.period] = entry
        return found

    @property
    def companies(self) -> list[str]:
        return list(dict.fromkeys(entry.company for entry in self.entries))


class SpreadChart(SpreadSheet, Displayed):
    """Some rows of a spread, as a chart for each item."""
