"""Has a model fill all of one document's cells of a review in one call, from the clauses that code has found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel, Field

from hoptrail.agent.llm import instructions
from hoptrail.agent.llm.checking import SURE, Checker
from hoptrail.agent.llm.evidence import Evidence, passage
from hoptrail.agent.llm.reasoner import ModelReasoner
from hoptrail.agent.llm.replies import Cited, Draft, DraftClaim, Share, Texts
from hoptrail.agent.protocol import ChunkQuote, Conclusion, Grade, Moves, Question, Spending, ToolStep
from hoptrail.agent.tools.truncation import bounded
from hoptrail.core.documents import Chunk
from hoptrail.models.chat.prompt import DENSE_BYTES_PER_TOKEN, InvalidModelReply, Prompt, as_data
from hoptrail.models.chat.session import Session
from hoptrail.retrieval.clauses import finder_of
from hoptrail.retrieval.columns import read_column
from hoptrail.retrieval.snapshot import Snapshot

READ_WHOLE = 20  # chunks
EACH_COLUMN = 4  # sentences, each shown in its chunk
TOKENS_A_CELL = 350


class FilledCell(BaseModel):
    column: int
    citations: list[Cited]
    answer: Texts = Field(description='The bare value, or "yes" or "no". Empty if the sources do not settle it.')
    confidence: Share


class FilledRow(BaseModel):
    cells: list[FilledCell]


@dataclass(frozen=True)
class _Clauses:
    columns: Sequence[str]
    document_ids: Sequence[str]  # the document, and then its amendments

    name = "contract"

    @property
    def query(self) -> str:
        return " | ".join(self.columns)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"documents": list(self.document_ids)}

    def run(self, snapshot: Snapshot, timeout: float) -> list[Chunk]:
        """Each column's best comes before any column's second best, in case the context cannot hold them all."""
        searcher, rankings = snapshot.searcher, []
        for finder in (snapshot.derived(finder_of, one) for one in self.document_ids):
            chunks = finder.contract.chunks
            rankings.append(list(chunks if len(chunks) <= READ_WHOLE else chunks[:1]))
            for text in self.columns if len(chunks) > READ_WHOLE else ():
                column = read_column(text)
                fitted = finder.best_of(column)[: EACH_COLUMN // 2] if column.is_fitted else []
                found = [*fitted, *finder.on_point(column, searcher.embedder, searcher.reranker)][:EACH_COLUMN]
                rankings.append([one.provision.chunk for one in found])
        return list({one.id: one for rank in zip_longest(*rankings) for one in rank if one}.values())


@dataclass
class RowReasoner:
    """`filled` gets each column's answer, if it passed the checks, and its quotes."""

    model: ModelReasoner
    columns: Sequence[str]
    document_ids: Sequence[str]
    filled: dict[str, tuple[str | None, list[ChunkQuote]]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.model.name

    def begin(self, question: Question, snapshot: Snapshot, spending: Spending) -> _RowRun:
        return _RowRun(self, self.model.session_for(question, snapshot, spending), question, snapshot)


@dataclass(frozen=True)
class _RowRun:
    row: RowReasoner
    session: Session
    question: Question
    snapshot: Snapshot

    def plan(self) -> str:
        return f"Fill {len(self.row.columns)} columns for {self.row.document_ids[0]}"

    def moves(self) -> Moves[None]:
        chunks: list[Chunk] = yield ToolStep(self.plan(), _Clauses(self.row.columns, self.row.document_ids))
        self.question.journal.read |= set(self.row.document_ids)
        evidence = Evidence()
        evidence.add(chunks)
        try:
            cells = self.session.ask(self._prompt(chunks), FilledRow).cells
        except InvalidModelReply as fault:
            yield Grade("prune", 0.0, f"the model {fault}")
            return
        for number, column in enumerate(self.row.columns, 1):
            if cell := next((one for one in cells if one.column == number), None):
                self.row.filled[column] = self._checked(column, cell, evidence)
        quotes = [quote for _, own in self.row.filled.values() for quote in own]
        yield Grade("keep", 1.0, f"{len(self.row.filled)} columns were filled", quotes)

    def conclude(self) -> Conclusion:
        return Conclusion([], gaps=["The cells are in the review."])

    def _prompt(self, chunks: Sequence[Chunk]) -> Prompt:
        told = {"document": self.row.document_ids[0], "columns": dict(enumerate(self.row.columns, 1))}
        room = 1000 + TOKENS_A_CELL * len(self.row.columns)
        bare = Prompt("synthesiser", instructions.REVIEWER, [as_data(**told)], FilledRow, max_tokens=room)
        left = self.session.models["synthesiser"].context_tokens - bare.likely_tokens() - room
        shown = bounded({"sources": list(map(passage, chunks))}, max(left, 0) * DENSE_BYTES_PER_TOKEN)
        return Prompt("synthesiser", instructions.REVIEWER, [as_data(**told, **shown)], FilledRow, max_tokens=room)

    def _checked(self, column: str, cell: FilledCell, evidence: Evidence) -> tuple[str | None, list[ChunkQuote]]:
        claims = [DraftClaim(text="", citations=cell.citations)] if cell.citations else []
        checker = Checker(self.session, Question(column), self.snapshot, {}, evidence)
        checked = checker.by_code(Draft(claims=claims, answer=cell.answer, confidence=cell.confidence), ())
        short = "; ".join(checked.answer) if checked.confidence >= SURE else ""
        return short or None, evidence.verify(cell.citations)[0]
