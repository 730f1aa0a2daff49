"""A review table: some questions put to every document."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from hoptrail.core.display import Displayed
from hoptrail.core.documents import Notice
from hoptrail.core.passages import Citation
from hoptrail.core.usage import Usage
from hoptrail.core.values import Value

if TYPE_CHECKING:
    import pandas as pd


class Cell(Value):
    document_id: str
    question: str
    status: Literal["answered", "partial", "not_found", "budget_spent"]  # "partial" is a lead to check
    short: str | None = None
    citations: list[Citation] = []


class Review(Value, Displayed):
    questions: list[str]
    examined: list[str] = []  # document ids
    unreadable: list[Notice] = []  # files that failed to go in, and documents with no text
    warnings: list[Notice] = []  # of examined documents, such as pages with no text
    cells: list[Cell] = []
    usage: Usage = Usage()

    @property
    def summary(self) -> str:
        return f"{len(self.examined)} documents examined, {len(self.unreadable)} unreadable"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each document and a column for each question. A filled cell has its answer, quote and place."""
        import pandas as pd

        texts = {(cell.document_id, cell.question): _cell_text(cell) for cell in self.cells}
        rows = [[one, *(texts.get((one, question), "") for question in self.questions)] for one in self.examined]
        return pd.DataFrame(rows, columns=["document", *self.questions])


def _cell_text(cell: Cell) -> str:
    if not cell.citations:
        return "(not examined: the budget ran out)" if cell.status == "budget_spent" else ""
    lead = "" if cell.status == "answered" else "To check. "
    quotes = " ".join(f'"{one.quote}"' + (f" (page {one.page})" if one.page else "") for one in cell.citations)
    return f"{lead}{cell.short + ': ' if cell.short else ''}{quotes}"
