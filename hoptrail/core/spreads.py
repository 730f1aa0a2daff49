"""A spread as a DataFrame. It is apart from `figures.py` because pandas is slow to import."""

from __future__ import annotations

import pandas as pd

from hoptrail.core.display import Displayed
from hoptrail.core.errors import HoptrailError
from hoptrail.core.figures import SpreadChart, SpreadSheet


class Spread(Displayed, pd.DataFrame):
    """Items and ratios down, periods across. `sheet` has each cell's sources. A slice of it is a plain DataFrame."""

    _metadata = ["sheet"]
    sheet: SpreadSheet

    @classmethod
    def of(cls, sheet: SpreadSheet) -> Spread:
        rows = sheet.rows
        values = [[row[one].value if one in row else None for one in sheet.periods] for row in rows.values()]
        index = pd.MultiIndex.from_arrays(list(zip(*rows, strict=True)) or [[], []], names=["company", "item"])
        spread = cls(values, index if len(sheet.companies) > 1 else index.droplevel("company"), sheet.periods, float)
        spread.sheet = sheet
        return spread

    @property
    def is_unedited(self) -> bool:
        """Once it is changed in place, its sources and formulas no longer describe it."""
        return self.equals(Spread.of(self.sheet))

    def _repr_html_(self) -> str:
        return super()._repr_html_() if self.is_unedited else self.to_html()

    def chart(self, *items: str) -> SpreadChart:
        """A chart for each of these items, with a line for each company."""
        known = list(dict.fromkeys(item for _, item in self.sheet.rows))
        if unknown := [item for item in items if item not in known]:
            raise HoptrailError(f"The spread has no row {unknown[0]!r}. It has: {', '.join(known)}.")
        entries = [one for item in items or known[:1] for one in self.sheet.entries if one.item == item]
        return SpreadChart(periods=self.sheet.periods, entries=entries)
