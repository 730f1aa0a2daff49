"""A review table: some questions put to every document."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Literal

from hoptrail.core.display import Displayed
from hoptrail.core.documents import Notice
from hoptrail.core.errors import HoptrailError
from hoptrail.core.passages import Citation
from hoptrail.core.usage import Usage
from hoptrail.core.values import Value

if TYPE_CHECKING:
    import pandas as pd


NOT_FOUND = "not found"
UNSETTLED = {"partial": "to check", "budget_spent": "not examined", "unfinished": "not found yet"}


class SignOff(Value):
    """One act of a reviewer. A confirmed `value` is erased with the words that it came from."""

    action: Literal["confirmed", "corrected", "noted"]
    value: str | None = None
    note: str = ""
    by: str
    at: datetime

    def __str__(self) -> str:
        return f"{self.action} by {self.by} on {self.at:%Y-%m-%d}" + (f" ({self.note})" if self.note else "")


class Cell(Value):
    document_id: str
    document_hash: str = ""
    question: str
    # "partial" is a lead to check. "unfinished" has found nothing in a document that is still being ingested.
    status: Literal["answered", "partial", "not_found", "budget_spent", "unfinished"]
    short: str | None = None  # the reviewer's, once it is signed off
    citations: list[Citation] = []
    sign_offs: list[SignOff] = []  # the oldest first
    is_stale: bool = False  # the document has changed since it was signed off, so `short` is not the reviewer's

    @property
    def value(self) -> str:
        """What every export shows for it."""
        return self.short or UNSETTLED.get(self.status, NOT_FOUND)

    def signed(self, act: SignOff) -> Cell:
        """The cell after a reviewer's act on the document as it is now."""
        ruling = {"short": act.value or None, "status": "answered" if act.value else "not_found", "is_stale": False}
        return self.model_copy(update={"sign_offs": [*self.sign_offs, act]} | ({} if act.action == "noted" else ruling))

    @property
    def sign_off(self) -> str:
        """The last confirmation or correction, and the notes since."""
        last = max((at for at, one in enumerate(self.sign_offs) if one.action != "noted"), default=0)
        return "; ".join(
            [*["the document has changed since it was signed off"] * self.is_stale, *map(str, self.sign_offs[last:])]
        )


class Review(Value, Displayed):
    questions: list[str]
    examined: list[str] = []  # document ids
    unreadable: list[Notice] = []  # files that failed to go in, and documents with no text
    warnings: list[Notice] = []  # of examined documents, such as pages with no text
    cells: list[Cell] = []
    usage: Usage = Usage()
    unfinished: str = ""  # what an ingest had yet to put in, if anything

    def cell(self, document_id: str, question: str) -> Cell:
        if cell := next(
            (one for one in self.cells if (one.document_id, one.question) == (document_id, question)), None
        ):
            return cell
        raise HoptrailError(f"The review has no cell for {document_id!r:.100} and {question!r:.100}.")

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
    signed = f" [{cell.sign_off}]" if cell.sign_offs else ""
    if not cell.citations or cell.status == "not_found":
        return (f"({cell.value})" if cell.status in ("budget_spent", "unfinished") else cell.short or "") + signed
    lead = "" if cell.status == "answered" else "To check. "
    quotes = " ".join(f'"{one.quote}"' + (f" (page {one.page})" if one.page else "") for one in cell.citations)
    return f"{lead}{cell.short + ': ' if cell.short else ''}{quotes}{signed}"
