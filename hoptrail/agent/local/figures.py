"""The hop that answers from statements and tables."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.protocol import ChunkQuote, Computed, Grade, Moves, ToolStep
from hoptrail.analysis.figures.lookup import TableQuestion, table_question
from hoptrail.analysis.figures.results import FigureResult
from hoptrail.analysis.figures.standard import StandardQuestion, standard_question
from hoptrail.analysis.figures.statements import FEW_TABLES, document_tables
from hoptrail.retrieval.snapshot import Snapshot

OF_TABLES = 0.5  # when tables are this likely to hold the answer, a reader of prose would only find a wrong one


@dataclass(frozen=True)
class FigureLookup:
    query: str
    question: StandardQuestion | TableQuestion

    name = "figures"

    @property
    def parameters(self) -> dict[str, Any]:
        if isinstance(self.question, StandardQuestion):
            return {"formula": self.question.request.formula}
        return {"chunks": [chunk.id for table in self.question.tables for chunk in table.chunks]}

    def run(self, snapshot: Snapshot, timeout: float) -> list[FigureResult]:
        return self.question.answers(snapshot)


def ask_figures(
    state: QuestionState, sub_question: SubQuestion, *, standard_only: bool = False
) -> Moves[list[CandidateAnswer] | None]:
    """None if the tables settle nothing, so that other tools may be tried."""
    text = state.question.text if sub_question.is_whole else sub_question.text
    snapshot = state.snapshot.known_by(state.question.as_of)
    standard = standard_question(snapshot, text) if (text, True) not in state.figures_asked else None
    state.figures_asked.add((text, True))
    if standard:
        results = yield ToolStep(text, FigureLookup(text, standard), sub_question.parents)
        if (found := (yield from _judged(state, sub_question, results))) or results[0].text:
            return found
        state.lacks_statement = True
    if standard_only or (text, False) in state.figures_asked or sub_question.wants_a_person:
        return None
    state.figures_asked.add((text, False))
    if not (question := table_question(snapshot, text)):
        return None
    results = yield ToolStep(text, FigureLookup(text, question), sub_question.parents)
    if sub_question.wants_a_name:  # a row's label may be one, but its figure is not
        results = [one for one in results if not re.match(r"\W*\d", str(one.text))]
    if state.lacks_statement:
        results = [_doubted_in_a_long_report(snapshot, one) for one in results]
    found = yield from _judged(state, sub_question, results)
    likely = [one for one in results if one.expression or not one.text or not question.is_open]
    return found if found or sum(one.score for one in likely) >= OF_TABLES else None


def _doubted_in_a_long_report(snapshot: Snapshot, result: FigureResult) -> FigureResult:
    tables = snapshot.derived(document_tables, result.steps[0][1].source.chunk.document_id)
    doubt = "It is not from the company's statements, so it may be of a part of the business."
    return replace(result, doubt=result.doubt or doubt) if len(tables) > FEW_TABLES else result


def _judged(
    state: QuestionState, sub_question: SubQuestion, results: list[FigureResult]
) -> Moves[list[CandidateAnswer]]:
    findings = [_finding(sub_question, one) for one in results if one.text]
    state.leads += [one for one in findings if one.objection]
    state.gaps += [one.doubt for one in results[:1] if not one.text]
    if not results or results[0].doubt:
        reason = results[0].doubt if results else "no row and column fit the question"
        yield Grade("retry", findings[0].score if findings else 0.0, reason[0].lower() + reason[1:].rstrip("."))
        return []
    best = findings[0]
    best.hop = yield Grade("keep", best.score, "the rows and periods fit all of the question", best.quotes, best.text)
    return [best]


def _finding(sub_question: SubQuestion, result: FigureResult) -> CandidateAnswer:
    steps = [(text, ChunkQuote(cell.source.chunk, cell.quote)) for text, cell in result.steps]
    quotes = list(dict.fromkeys(quote for _, quote in steps))
    items = result.text if isinstance(result.text, list) else []
    return CandidateAnswer(
        sub_question.text,
        "; ".join(items) or str(result.text),
        quotes,
        result.score,
        premises=sub_question.premises,
        members=[CandidateAnswer(sub_question.text, item, quotes) for item in items],
        by_rule=True,
        objection=result.doubt.rstrip(".") or None,
        is_final=not sub_question.is_bridge,
        inputs=steps,
        calculation=Computed(result.expression, float(result.value), quotes) if result.expression else None,
    )
