"""Tables and financial statements as data."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from hoptrail.analysis.figures import views
from hoptrail.api.base import Base
from hoptrail.core.figures import DocumentTable
from hoptrail.core.frames import frame
from hoptrail.core.spreads import Spread
from hoptrail.retrieval.filters import Where


class FigureMethods(Base):
    def tables(self, document_id: str) -> list[DocumentTable]:
        """A document's tables, in order. One that runs over several pages is one table."""
        return self._connection.read(lambda shown: views.tables_in(shown, document_id))

    def figures(self, company: str, items: views.Items = None, *, where: Where | None = None) -> pd.DataFrame:
        """A row for each figure that a company's statements report, in each document that reports it."""
        rows = self._connection.survey(lambda shown: views.figure_rows(shown, company, items), where)
        return frame(rows, views.FIGURE_COLUMNS).astype({"page": "Int64", "quarter": "Int64", "foots": "boolean"})

    def spread(
        self,
        company: str | Sequence[str],
        items: views.Items = None,
        *,
        years: Sequence[int] = (),
        quarterly: bool = False,
        where: Where | None = None,
    ) -> Spread:
        """Items and ratios down, and fiscal years or quarters across, for one company or several."""
        companies = [company] if isinstance(company, str) else list(company)
        return Spread.of(
            self._connection.survey(lambda shown: views.spread_of(shown, companies, items, years, quarterly), where)
        )
