"""The values that the parts of hoptrail exchange, and that users get back.

Dates are ISO text cut to the precision that the source gives: "2021", "2021-03" or "2021-03-09".
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hoptrail.display import Displayed
from hoptrail.errors import HoptrailError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

EntityType = Literal["person", "organization", "place", "agreement", "work", "other"]
Modality = Literal["asserted", "negated", "planned", "terminated"]
Status = Literal["answered", "partial", "not_found", "budget_spent", "paused", "interrupted"]
Verdict = Literal["keep", "prune", "retry"]
SearchMode = Literal["hybrid", "vector", "text", "phrase"]

OPEN_RELATION = "RELATED_TO"
DOCUMENT_SCOPE = "@document"
FORMER_NAME = "former name"  # the type, and the scope, of the node that a rename points to
ANNUAL_REPORTS = ("10-K", "20-F", "40-F", "annual report", "accounts")


def digest(*parts: str) -> str:
    """A short, stable id for some content."""
    return hashlib.sha256("\x1f".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]


def table_of(text: str) -> str:
    """The rows of a table's chunk, without the caption that stands above them."""
    return text.rpartition("\n\n")[2]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class UserValue(Value):
    """A value that users build, so that a mistake in it is a `HoptrailError`."""

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            causes = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
            raise HoptrailError(f"Invalid {type(self).__name__}: {causes}") from None


# Documents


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


class Usage(Value):
    """`input_tokens` includes the `cached_tokens`. `roles` has the same figures for each role that a model played.

    `dollars` is None if a model's price is not known.
    """

    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0
    calls: int = 0
    cached_tokens: int = 0
    roles: dict[str, Usage] = {}

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> str:
        return "dollars unknown" if self.dollars is None else f"${self.dollars:.4f}"

    def __add__(self, other: Usage) -> Usage:
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in Usage.model_fields if name != "roles"}
        sums: dict[str, Any] = {name: None if None in pair else sum(pair) for name, pair in pairs.items()}
        roles = {role: self.roles.get(role, Usage()) + used for role, used in other.roles.items()}
        return Usage(**sums, roles=self.roles | roles)


class IngestReport(Value):
    added: list[str] = []
    updated: list[str] = []
    unchanged: list[str] = []
    removed: list[str] = []
    failed: list[Notice] = []
    warnings: list[Notice] = []
    seconds: float = 0.0
    usage: Usage = Usage()  # of the model; after a dry run, an estimate


# Extraction


class Relation(UserValue):
    """One relation of the ontology, read as "subject NAME object".

    `phrases` are wordings that stand between subject and object ("licenses technology to", "is a lender to");
    `inverse_phrases` stand between object and subject. `exclusive` says that a subject has one object at a time, so
    that a later fact ends an earlier one. Empty type lists allow any type.
    """

    name: str = Field(pattern=r"^[A-Z][A-Z0-9_]{1,59}$")
    phrases: tuple[str, ...] = ()
    inverse_phrases: tuple[str, ...] = ()
    subject_types: tuple[EntityType, ...] = ()
    object_types: tuple[EntityType, ...] = ()
    exclusive: bool = False
    symmetric: bool = False


class Name(Value):
    """An entity as one document knows it, before resolution across documents."""

    text: str
    type: EntityType = "other"
    # Names with different scopes are namesakes, never one entity by name alone: a title's qualifier ("1965 film"), an
    # agreement's parties, or DOCUMENT_SCOPE for a name that means nothing outside its document ("Customer A").
    scope: str = ""
    identifier: str = ""  # "scheme:value", such as "cik:320193"


class Mention(Value):
    """Words of a chunk that stand for a name."""

    name: Name
    surface: str
    # "name": the name itself. "alias": the document defines `surface` as another name for it ("TSMC").
    # "reference": it means the name only here ("we", "Parent", "Ms. Lee", "she").
    via: Literal["name", "alias", "reference"] = "name"


class Fact(Value):
    """A claim in a chunk, with the words that make it."""

    subject: Name
    relation: str
    object: Name
    predicate: str
    quote: str
    confidence: float
    extractor: str = "local"
    # A post or stake that has ended is "asserted" with a `valid_to`; "terminated" is an ending with no period (a
    # resignation, "former", a deal called off), dated by `valid_to` where the text says when.
    modality: Modality = "asserted"
    percent: float | None = None
    role: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None


class Paid(Value):
    """A model's reply about a chunk, kept as it came so that it outlasts a change of the local rules."""

    key: str  # of the chunk and of all that the model was told
    reply: str  # JSON; empty if the model declined
    by: str = "claude"  # the `extractor` of its facts
    mentions: int = 0  # how many of the extraction's, at the end, come from it
    dropped: int = 0  # its facts that the chunk does not bear out


class Extraction(Value):
    """All that was found in one chunk."""

    about: list[Name] = []
    mentions: list[Mention] = []
    facts: list[Fact] = []
    dropped: int = 0  # facts whose quote was not in the chunk
    paid: Paid | None = None


@dataclass(frozen=True)
class Analysis:
    """The costly part of a chunk, ready to store. `key` covers all that it depends on."""

    key: str
    extraction: str  # JSON
    vector: NDArray[np.float32]
    gloss: str = ""  # a model's sentence on the chunk's place in its document; searched, and never quoted


class Decision(Value):
    """A user's ruling. It is stored against names and quotes as written, so it outlives re-ingestion."""

    kind: Literal["merge", "split", "reject", "leave"]  # the last only notes that a pair has been looked at
    targets: list[str]  # keys made by the graph package
    reason: str = ""
    by: str = "a user"


class Entity(Value, Displayed):
    id: str
    name: str
    type: str
    aliases: list[str] = []
    mentions: int = 0


# Answers


def describe_place(document_id: str, page: int | None, section: str) -> str:
    return ", ".join(part for part in (document_id, f"page {page}" if page else "", section) if part)


class Passage(Value):
    document_id: str
    chunk_id: str
    text: str
    score: float
    title: str = ""
    section: str = ""
    page: int | None = None


class Passages(list[Passage]):
    """What a search found. A phrase has the `total` of passages that hold it; `absent` are names that none holds."""

    total: int | None = None
    absent: Sequence[str] = ()


class Citation(Value):
    document_id: str
    document_hash: str
    chunk_id: str
    quote: str
    page: int | None = None
    location: str
    tool: str | None = None  # set, with the query that produced it, when the source is not a document
    query: str | None = None


class Calculation(Value):
    """Arithmetic behind an answer, with the quotes that its figures come from."""

    expression: str
    value: float
    citations: list[Citation] = []


class Lead(Value):
    """A possible answer that did not pass, and why."""

    text: str
    reason: str
    citations: list[Citation] = []


class Hop(Value):
    """One step of an answer's trail: what was wanted, what was done, and the verdict on what came back."""

    goal: str
    tool: str
    query: str
    parameters: dict[str, Any] = {}
    evidence: list[Citation] = []
    finding: str | None = None
    verdict: Verdict
    score: float
    reason: str
    parents: list[int] = []
    seconds: float = 0.0
    usage: Usage = Usage()


class Budget(UserValue):
    """The most that one question may spend."""

    hops: int = Field(default=24, ge=0)
    seconds: float = Field(default=60.0, ge=0)
    dollars: float = Field(default=0.25, ge=0)
    tokens: int | None = Field(default=None, ge=0)  # in and out together


class Pause(Value):
    """What a paused run is waiting to be told. `subject` is the name, the tool, the plan or the hop's goal."""

    kind: Literal["entity", "approval", "plan", "hop"]
    key: str
    message: str
    subject: str
    candidates: list[Entity] = []
    hop: Hop | None = None


class Answer(Value, Displayed):
    question: str
    status: Status
    short: str | list[str] | None = None
    text: str
    confidence: float = 0.0
    gaps: list[str] = []
    citations: list[Citation] = []
    leads: list[Lead] = []  # best first; only when there is no `short`
    calculations: list[Calculation] = []
    passages: list[Passage] = []
    trail: list[Hop] = []
    reasoner: str
    usage: Usage = Usage()
    revision: int = 0
    run_id: str = ""
    pause: Pause | None = None
    asked_as: str | None = None  # the question with what memory filled in, if anything
    notes: list[str] = []  # the user's own, which are no source
    warnings: list[str] = []

    @property
    def best_guess(self) -> str | None:
        """`short` as text, or else the first lead."""
        short = "; ".join(self.short) if isinstance(self.short, list) else self.short
        return short or next((lead.text for lead in self.leads), None)

    def __str__(self) -> str:
        return self.text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What IPython shows as text: the answer and its sources, not every passage."""
        sources = [f'[{number}] {one.location}: "{one.quote}"' for number, one in enumerate(self.citations, 1)]
        sources += [f'{lead.text}, {one.location}: "{one.quote}"' for lead in self.leads for one in lead.citations]
        printer.text("\n".join([self.text, "", *sources]).rstrip())


class Event(Value):
    """What `stream` yields: the plan, then each hop as it is graded, then the answer.

    A model also gives a "partial" answer after each round, with the `gaps` left, and a "draft": all that it has
    written so far, not yet checked.
    """

    kind: Literal["plan", "hop", "partial", "draft", "answer"]
    message: str
    gaps: list[str] = []
    hop: Hop | None = None
    answer: Answer | None = None
