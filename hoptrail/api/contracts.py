"""What contracts provide: clauses, definitions, terms and dates, and how two documents differ."""

from __future__ import annotations

from datetime import date

import pandas as pd

from hoptrail.analysis.contracts import views
from hoptrail.api.base import Base
from hoptrail.core.frames import frame
from hoptrail.graph.timeline import optional_date
from hoptrail.retrieval.filters import Where


class ContractMethods(Base):
    def clauses(self, document_id: str) -> pd.DataFrame:
        """A document's numbered articles, clauses and schedules, each with its text and those that it cites."""
        rows = self._connection.read(lambda shown: list(views.clause_rows(shown, document_id)))
        return frame(rows, "clause title level page text refers_to").astype({"page": "Int64"})

    def define(self, term: str, document_id: str | None = None) -> pd.DataFrame:
        """How each document, or this one, defines a term."""
        rows = self._connection.survey(lambda shown: list(views.definition_rows(shown, term, document_id)))
        return frame(rows, "document_id term definition clause page uses").astype({"page": "Int64"})

    def terms(self, where: Where | None = None, *, as_of: str | date | None = None) -> pd.DataFrame:
        """Each contract's main terms as they stand today, or on `as_of`, after its amendments."""
        rows = self._connection.survey(lambda shown: list(views.term_rows(shown, optional_date(as_of))), where)
        columns = "document_id term value clause quote amended_by earlier role number other_values is_draft page"
        return frame(rows, columns).astype({"page": "Int64", "number": float})

    def calendar(self, where: Where | None = None, *, as_of: str | date | None = None) -> pd.DataFrame:
        """Expiries, maturities and last days for notice, in order. `export` can write them to an .ics file."""
        rows = self._connection.survey(lambda shown: views.calendar_rows(shown, optional_date(as_of)), where)
        return frame(rows, "date event document_id clause quote title working")

    def compare(self, old_id: str, new_id: str) -> pd.DataFrame:
        """Each sentence or row that differs between two documents, with changed figures first."""
        rows = self._connection.read(lambda shown: list(views.change_rows(shown, old_id, new_id)))
        return frame(rows, "section change before after old_page new_page").astype(
            {"old_page": "Int64", "new_page": "Int64"}
        )
