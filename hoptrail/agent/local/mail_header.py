"""Answers who sent or got an e-mail, and when, from its header."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local.quantities import dates_in
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion
from hoptrail.agent.protocol import ChunkQuote
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

HEADER_TRUST = 0.9
_MAIL = terms("e-mail email mail message")
_SENDING = terms("sent send sender wrote write written author dated")
_RECEIVING = terms("received receive recipient addressed addressee got")
_TOPIC = terms("about regarding concerning subject titled")


def read_header(state: QuestionState, sub_question: SubQuestion, hits: Sequence[Hit]) -> list[CandidateAnswer]:
    """Only if one message fits, and its subject or its header accounts for the rest of the question."""
    asked = frozenset(sub_question.conditions)
    if not asked & _MAIL or not asked & (_SENDING | _RECEIVING) or sub_question.kind not in ("person", "date"):
        return []
    is_to = bool(asked & _RECEIVING or re.search(r"(?i)\bto whom\b|\bto\?$", sub_question.template))
    field = "Date" if sub_question.kind == "date" else "To" if is_to else "From"
    rest = (asked - _MAIL - _SENDING - _RECEIVING - _TOPIC).union(*(terms(one.text) for one in sub_question.anchors))
    found = []
    for hit in hits:
        manifest, header = state.snapshot.manifest(hit.chunk.document_id), hit.chunk.text.partition("\n\n")[0]
        value = re.search(rf"(?m)^{field}: (.+)", header)
        if manifest.kind != "e-mail" or hit.chunk.position or not value:
            continue
        is_then = all((manifest.date or "").startswith(date) for date in dates_in(sub_question.template))
        if is_then and rest <= terms(f"{manifest.title} {header.replace(value[0], '')}"):
            text = re.sub(r" <[^<>]*>", "", value[1])
            quotes = [ChunkQuote(hit.chunk, header)]
            found.append(
                CandidateAnswer(sub_question.text, text, quotes, HEADER_TRUST, (), sub_question.premises, by_rule=True)
            )
    return found if len(found) == 1 else []
