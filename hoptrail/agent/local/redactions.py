"""A value that a document leaves out, as with "[***]". What is read elsewhere in its place is something else."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.business import NEAR
from hoptrail.agent.local.casefile import Casefile, Finding
from hoptrail.agent.local.checks import NAME_TRACE
from hoptrail.agent.local.inquest import Inquest, document_terms, presence
from hoptrail.agent.local.resolved import ResolvedText
from hoptrail.agent.local.vocabulary import meanings
from hoptrail.agent.moves import Quote
from hoptrail.retrieval.search import Hit

MARK = re.compile(r"\[ ?(?:\*[* ]*|[●•]+|_{2,}|X{3,}|(?i:redacted|omitted)) ?\]|(?<![*\w])\*{3,}(?![*\w])|█+")
FITS = 0.6  # the share of the question's words that stand beside the mark


def note_redaction(
    case: Casefile, inquest: Inquest, findings: list[Finding], hits: Sequence[Hit], views: Sequence[ResolvedText]
) -> None:
    marked = []
    for hit, view in zip(hits, views, strict=True):
        if all(presence(case, one, hit.terms | document_terms(case, hit)) >= NAME_TRACE for one in inquest.anchors):
            for mark in MARK.finditer(view.text, view.body_start):
                before, _, after = view.sentence(*mark.span()).partition(mark[0])
                fit = case.borne_out(frozenset(inquest.conditions), meanings(f"{before[-2 * NEAR :]} {after[:NEAR]}"))
                marked.append((fit, Quote(hit.chunk, view.quote(*mark.span()))))
    stated = [one.signals["words_near"] for one in findings if not one.objection and one.score >= 0.5]
    if marked and (best := max(marked, key=lambda one: one[0]))[0] >= FITS and best[0] > max(stated, default=0.0):
        for finding in findings:
            finding.objection = finding.objection or "the value that was asked for is redacted"
        case.leads.append(Finding(inquest.text, "Redacted", best[1:], 1.0, objection="the document leaves it out"))
        case.rule_out(f"The value is redacted in the document: {inquest.text}")
