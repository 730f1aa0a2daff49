"""Documents, their chunks, and the report of an ingest."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from hoptrail.core.usage import Usage
from hoptrail.core.values import UserValue, Value

ANNUAL_REPORTS = ("10-K", "20-F", "40-F", "annual report", "accounts")


def table_of(text: str) -> str:
    """The rows of a table's chunk, without the caption that stands above them."""
    return text.rpartition("\n\n")[2]


class Document(UserValue):
    """Text to ingest that is not in a file. `metadata["date"]`, if given, is taken as its date."""

    id: str = Field(min_length=1)
    text: str
    title: str = ""
    metadata: dict[str, Any] = {}


class Notice(Value):
    """Why a source failed, or what to know about one that went in."""

    source: str
    reason: str


class Manifest(Value):
    """What the record knows of one document."""

    id: str
    title: str = ""
    source: str = ""  # the id of the file that it came from; empty for a `Document`
    hash: str = ""  # of its own content
    subject: str = ""
    kind: str = ""
    date: str | None = None
    period_end: str | None = None  # of the period that it reports on
    fiscal_year: int | None = None  # as the company counts them
    quarter: int | None = None  # of the fiscal year; None for a whole year
    names: list[str] = []  # by which a question may point to it: its subject, tickers and parties
    metadata: dict[str, Any] = {}
    warnings: list[str] = []
    chunks: int = 0
    # Of the chunks that run past a heading: each offset in the text, and the section that starts there.
    section_breaks: dict[str, list[tuple[int, str]]] = {}

    def section_of(self, chunk: Chunk, quote: str) -> str:
        """By where the quote ends, since it may begin with the headings above its section."""
        if (start := chunk.text.find(quote)) < 0:
            return chunk.section
        breaks = reversed(self.section_breaks.get(chunk.id, []))
        return next((section for offset, section in breaks if offset < start + len(quote)), chunk.section)


class Chunk(Value):
    """A span of one document, small enough to embed and to read."""

    id: str
    document_id: str
    position: int
    text: str
    context: str = ""  # title, subject and section; indexed with the text
    subject: str = ""  # whom the text means by "we"
    section: str = ""
    kind: Literal["prose", "table"] = "prose"
    start: int = 0  # offsets in the document's cleaned text
    end: int = 0
    page: int | None = None
    page_breaks: list[tuple[int, int]] = []  # (offset in `text`, the page that starts there)

    @property
    def indexed_text(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text

    @property
    def pages(self) -> list[int]:
        return [page for page in (self.page, *(page for _, page in self.page_breaks)) if page is not None]

    def page_of(self, quote: str) -> int | None:
        """The page on which a quote from this chunk starts."""
        return self.page_at(self.text.find(quote))

    def page_at(self, offset: int) -> int | None:
        return next((page for start, page in reversed(self.page_breaks) if start <= offset), self.page)


class IngestReport(Value):
    added: list[str] = []
    updated: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    failed: list[Notice] = []
    warnings: list[Notice] = []
    seconds: float = 0.0
    usage: Usage = Usage()  # of the model; after a dry run, an estimate
