"""Puts a few questions to every document."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from hoptrail.agent.batch.budget import BatchBudget
from hoptrail.agent.batch.reply_cache import reply_cache_of
from hoptrail.agent.local.clauses import ClauseReasoner
from hoptrail.agent.local.reasoner import LocalReasoner
from hoptrail.agent.runs import Run, Runner
from hoptrail.core.answers import Answer, Event
from hoptrail.core.documents import Manifest, Notice
from hoptrail.core.reviews import Cell, Review
from hoptrail.core.values import digest
from hoptrail.retrieval.snapshot import Snapshot

_READ_WHOLE = 20  # chunks; a model reads a document this short in one call

_OF_ONE = " (Answer for the one document in scope. If this asks which documents, say whether it is one.)"


def review(
    snapshot: Snapshot,
    runner: Runner,
    questions: Sequence[str],
    batch_budget: BatchBudget,
    tell: Callable[[float, str], None],
    *,
    fresh: bool,
) -> Review:
    manifests = [one for name, one in sorted(snapshot.manifests().items()) if snapshot.searcher.allows(name)]
    readable = [one for one in manifests if one.chunks]
    empty = [
        Notice(source=one.id, reason=" ".join(one.warnings) or "It has no text.") for one in manifests if not one.chunks
    ]
    if is_local := isinstance(runner.reasoner, LocalReasoner):
        runner = replace(runner, reasoner=ClauseReasoner(runner.reasoner))
    cells = []
    for number, manifest in enumerate(readable):
        tell(number / len(readable), manifest.id)
        play = partial(runner.stream, snapshot=snapshot.only([manifest.id]))
        for question in questions:
            if is_local:
                cells.append(_cell(manifest, question, batch_budget.spend(Run(question=question), play)))
            else:
                cells.append(_paid_cell(manifest, question, runner, batch_budget, play, fresh))
    return Review(
        questions=list(questions),
        examined=[one.id for one in readable],
        # A file that failed has no metadata, so `where` cannot rule it out.
        unreadable=[*snapshot.searcher.record.failures(), *empty],
        warnings=[Notice(source=one.id, reason=reason) for one in readable for reason in one.warnings],
        cells=cells,
        usage=batch_budget.usage,
    )


def _paid_cell(
    manifest: Manifest,
    question: str,
    runner: Runner,
    batch_budget: BatchBudget,
    play: Callable[[Run], Iterator[Event]],
    fresh: bool,
) -> Cell:
    """A finished cell is used as it is. Any other is asked again, with the replies already paid for."""
    run = Run(question=question + _OF_ONE, whole=runner.uses_model and manifest.chunks <= _READ_WHOLE)
    run.journal.read.add(manifest.id)
    recipe = getattr(runner.reasoner, "recipe", None)
    setting = digest(str(recipe), manifest.model_dump_json(), batch_budget.each.model_dump_json())
    with reply_cache_of(runner.state_db, digest("cell", manifest.id, question), run, fresh=fresh) as cached:
        if cached.cell and cached.setting == setting:
            return Cell.model_validate(cached.cell)
        cached.cell = None
        cell = _cell(manifest, question, batch_budget.spend(run, play))
        is_finished = cell.status == "answered" or (
            cell.status != "budget_spent" and run.budget.dollars == batch_budget.each.dollars
        )
        if recipe and is_finished:
            cached.cell, cached.setting = cell.model_dump(mode="json"), setting
        return cell


def _cell(manifest: Manifest, question: str, answer: Answer) -> Cell:
    short = "; ".join(answer.short) if isinstance(answer.short, list) else answer.short
    found = {"status": answer.status, "short": short, "citations": answer.citations}
    return Cell.model_validate({"document_id": manifest.id, "question": question} | found)
