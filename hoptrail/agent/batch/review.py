"""Puts a few questions to every document."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hoptrail.agent.batch import sign_offs
from hoptrail.agent.batch.budget import BatchBudget
from hoptrail.agent.batch.reply_cache import reply_cache_of
from hoptrail.agent.llm.reasoner import ModelReasoner
from hoptrail.agent.llm.review_row import READ_WHOLE, RowReasoner
from hoptrail.agent.local.clauses import ClauseReasoner
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.runs import Run, Runner
from hoptrail.analysis.contracts.amendments import amendments_of
from hoptrail.core.answers import Answer
from hoptrail.core.documents import Manifest, Notice
from hoptrail.core.errors import StateDBError
from hoptrail.core.reviews import Cell, Review
from hoptrail.core.values import digest
from hoptrail.retrieval.snapshot import Snapshot

COLUMNS_A_CALL = 25

_OF_ONE = " (Answer for the one document in scope. If this asks which documents, say whether it is one.)"


def review(
    snapshot: Snapshot,
    runner: Runner,
    questions: Sequence[str],
    batch_budget: BatchBudget,
    tell: Callable[[float, str], None],
    *,
    fresh: bool,
    on_row: Callable[[list[Cell]], None] | None = None,
) -> Review:
    manifests = [one for name, one in sorted(snapshot.manifests().items()) if snapshot.searcher.allows(name)]
    readable = [one for one in manifests if one.chunks]
    empty = [
        Notice(source=one.id, reason=" ".join(one.warnings) or "It has no text.") for one in manifests if not one.chunks
    ]
    missing = snapshot.unfinished()
    cells, unfinished = [], set(missing.without_graph)
    for number, manifest in enumerate(readable):
        tell(number / len(readable), manifest.id)
        row = _Row(snapshot, manifest, runner, batch_budget, fresh, manifest.id in unfinished).cells(questions)
        try:
            row = sign_offs.applied(runner.state_db, row)
        except StateDBError as error:
            warnings.warn(f"The reviewers' sign-offs are not shown. {error}", stacklevel=1)
        cells += row
        if on_row:
            on_row(row)
    return Review(
        questions=list(questions),
        examined=[one.id for one in readable],
        # A file that failed has no metadata, so `where` cannot rule it out.
        unreadable=[*snapshot.failures(), *empty],
        warnings=[Notice(source=one.id, reason=reason) for one in readable for reason in one.warnings],
        cells=cells,
        usage=batch_budget.usage,
        unfinished=str(missing),
    )


@dataclass(frozen=True)
class _Row:
    snapshot: Snapshot
    manifest: Manifest
    runner: Runner
    budget: BatchBudget
    fresh: bool
    is_unfinished: bool

    def cells(self, questions: Sequence[str]) -> list[Cell]:
        reasoner = self.runner.reasoner
        if isinstance(reasoner, LocalReasoner):
            runner = replace(self.runner, reasoner=ClauseReasoner(reasoner))
            return [self._cell(one, self._answer(runner, Run(question=one))) for one in questions]
        if isinstance(reasoner, ModelReasoner) and reasoner.recipe:
            return self._in_one_call(reasoner, questions)
        return [self._in_a_conversation(one) for one in questions]

    def _answer(self, runner: Runner, run: Run) -> Answer:
        return self.budget.spend(run, partial(runner.stream, snapshot=self.snapshot.only([self.manifest.id])))

    def _in_one_call(self, model: ModelReasoner, questions: Sequence[str]) -> list[Cell]:
        """Finished cells are used as they are, so a new column pays only for itself."""
        documents = [
            self.manifest,
            *(amendments_of(self.snapshot, self.manifest) if self.manifest.kind == "agreement" else ()),
        ]
        setting = digest(str(model.recipe), *(one.model_dump_json() for one in documents))
        setting += "unfinished" * self.is_unfinished  # so that these cells are not kept once it is done
        run = Run(question=f"Review of {self.manifest.id}")
        with reply_cache_of(self.runner.state_db, digest("row", self.manifest.id), run, fresh=self.fresh) as cached:
            done = dict(cached.cell or {}) if cached.setting == setting else {}
            cached.cell, cached.setting = done, setting
            wanted = [one for one in questions if one not in done]
            for at in range(0, len(wanted), COLUMNS_A_CALL):
                row = RowReasoner(model, wanted[at : at + COLUMNS_A_CALL], [one.id for one in documents])
                self.budget.each = model.with_defaults(self.budget.each)
                self._answer(replace(self.runner, reasoner=row), Run(question=run.question, journal=run.journal))
                for question, (short, quotes) in row.filled.items():
                    citations = [self.snapshot.cite(one.chunk, one.text) for one in quotes]
                    status = "answered" if short else "partial" if quotes else "not_found"
                    done[question] = self._made(question, status=status, short=short, citations=citations).model_dump(
                        mode="json"
                    )
        return [
            Cell.model_validate(done[one]) if one in done else self._made(one, status="budget_spent")
            for one in questions
        ]

    def _in_a_conversation(self, question: str) -> Cell:
        """Other sources can change, so the cell is asked again each time, with the replies already paid for."""
        run = Run(question=question + _OF_ONE, whole=self.runner.uses_model and self.manifest.chunks <= READ_WHOLE)
        run.journal.read.add(self.manifest.id)
        with reply_cache_of(self.runner.state_db, digest("cell", self.manifest.id, question), run, fresh=self.fresh):
            return self._cell(question, self._answer(self.runner, run))

    def _cell(self, question: str, answer: Answer) -> Cell:
        short = "; ".join(answer.short) if isinstance(answer.short, list) else answer.short
        return self._made(question, status=answer.status, short=short, citations=answer.citations)

    def _made(self, question: str, **found: object) -> Cell:
        place = {"document_id": self.manifest.id, "document_hash": self.manifest.hash, "question": question}
        is_early = self.is_unfinished and found["status"] == "not_found"
        return Cell.model_validate(place | found | ({"status": "unfinished"} if is_early else {}))
