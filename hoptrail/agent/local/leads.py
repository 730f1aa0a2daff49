"""The possible answers that did not pass, for a person to check."""

from __future__ import annotations

from collections.abc import Sequence

from hoptrail.agent.answer_text import WEAK_EVIDENCE
from hoptrail.agent.local.business_signals import is_same
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.protocol import ChunkQuote

MOST_LEADS = 3
OBJECTED = 0.3  # what is left of the score of a span that fails a test, or was not the best of its passage
LEAST = 0.002


def leads(
    state: QuestionState, ranked: Sequence[tuple[CandidateAnswer, float]]
) -> list[tuple[str, str, Sequence[ChunkQuote]]]:
    """`ranked` are the findings with no objection; the weakest of those that were read did not get that far."""
    final = [one for one in (*state.findings, *state.leads) if one.is_final]
    others = [(one, one.probability * (1 if one.by_rule else OBJECTED)) for one in final]
    chosen: list[CandidateAnswer] = []
    for finding, score in sorted([*ranked, *others], key=lambda pair: -pair[1]):
        is_new = not any(is_same(finding.text, one.text) for one in chosen)
        if is_new and score >= LEAST and len(chosen) < MOST_LEADS:
            chosen.append(finding)
    return [
        (one.text, _reason(one), list(dict.fromkeys(q for link in one.chain for q in link.quotes))) for one in chosen
    ]


def _reason(finding: CandidateAnswer) -> str:
    if finding.objection:
        return f"{finding.objection[0].upper()}{finding.objection[1:]}."
    weakest = min(finding.chain, key=lambda link: link.score)
    return WEAK_EVIDENCE if weakest is finding else f"It rests on a doubtful step: {weakest.goal} {weakest.text}."
