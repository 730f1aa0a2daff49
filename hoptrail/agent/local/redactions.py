"""A value that a document leaves out, as with "[***]". What is read elsewhere in its place is something else."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.business_signals import NEAR
from hoptrail.agent.local.checks import NAME_TRACE
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.resolved_text import ResolvedText
from hoptrail.agent.local.sub_question import SubQuestion, document_terms, presence
from hoptrail.agent.local.vocabulary import meanings
from hoptrail.agent.protocol import ChunkQuote
from hoptrail.retrieval.search import Hit

MARK = re.compile(r"\[ ?(?:\*[* ]*|[●•]+|_{2,}|X{3,}|(?i:redacted|omitted)) ?\]|(?<![*\w])\*{3,}(?![*\w])|█+")
FITS = 0.6  # the share of the question's words that stand beside the mark


def note_redaction(
    state: QuestionState,
    sub_question: SubQuestion,
    findings: list[CandidateAnswer],
    hits: Sequence[Hit],
    views: Sequence[ResolvedText],
) -> None:
    marked = []
    for hit, view in zip(hits, views, strict=True):
        if all(
            presence(state, one, hit.terms | document_terms(state, hit)) >= NAME_TRACE for one in sub_question.anchors
        ):
            for mark in MARK.finditer(view.text, view.body_start):
                before, _, after = view.sentence(*mark.span()).partition(mark[0])
                fit = state.borne_out(
                    frozenset(sub_question.conditions), meanings(f"{before[-2 * NEAR :]} {after[:NEAR]}")
                )
                marked.append((fit, ChunkQuote(hit.chunk, view.quote(*mark.span()))))
    stated = [one.signals["words_near"] for one in findings if not one.objection and one.score >= 0.5]
    if marked and (best := max(marked, key=lambda one: one[0]))[0] >= FITS and best[0] > max(stated, default=0.0):
        for finding in findings:
            finding.objection = finding.objection or "the value that was asked for is redacted"
        state.leads.append(
            CandidateAnswer(sub_question.text, "Redacted", best[1:], 1.0, objection="the document leaves it out")
        )
        state.rule_out(f"The value is redacted in the document: {sub_question.text}")
