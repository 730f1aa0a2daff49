"""Whether passages bear out a statement: for yes-or-no questions, and for choosing between options."""

from __future__ import annotations

import math
from dataclasses import dataclass

from hoptrail.agent.local.checks import is_strict
from hoptrail.agent.local.exploration import best_sentence
from hoptrail.agent.local.graph_hops import ask_graph
from hoptrail.agent.local.plan import Anchor, Combination, Step
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.steps import solve
from hoptrail.agent.local.sub_question import SubQuestion, is_about, presence
from hoptrail.agent.local.vocabulary import HEDGED, meanings
from hoptrail.agent.lookups import Search
from hoptrail.agent.protocol import Grade, Moves, ToolStep
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

SEARCH_DEPTH = 4
BORNE_OUT = 0.7  # the share of a statement's words that its passage must have
VAGUE = terms("type kind sort considered known both example still")


@dataclass(frozen=True)
class StatementCheck:
    finding: CandidateAnswer
    hit: Hit | None  # None when the graph settled it
    support: float
    rank: float
    is_profile: bool  # the passage is the start of a text about the subject


def _check(state: QuestionState, branch: Step, option: str) -> Moves[StatementCheck | None]:
    premises, anchors = [], []
    for slot in branch.slots:
        if isinstance(slot, Step):
            if not (found := (yield from solve(state, slot, is_bridge=True))):
                return None
            premises.append(found[0])
        anchors.append(slot if isinstance(slot, Anchor) else premises[-1].as_anchor())
    sub_question = SubQuestion(branch.template, anchors, premises)
    if (settled := (yield from ask_graph(state, sub_question, yes_or_no=True))) is not None:
        if not settled:
            return None
        return StatementCheck(settled[0], None, float(settled[0].text == "yes"), 0.0, is_profile=False)
    subject = (
        premises[0].as_anchor() if premises else next((one for one in anchors if option and option in one.text), None)
    )
    named = tuple(entity.id for entity in subject.entities) if subject else sub_question.entity_ids
    hits, linked = yield ToolStep(
        sub_question.text, Search(sub_question.text, SEARCH_DEPTH, named), sub_question.parents
    )
    hits = list(({hit.chunk.id: hit for hit in hits} | linked.hits).values())
    if subject:
        about = [hit for hit in hits if is_about(state, hit, subject)]
        hits = about or [hit for hit in hits if presence(state, subject, hit.terms) > 0.8]
    if not hits:
        yield Grade("prune", 0.0, "no passage is about it")
        state.gaps.append(f"Nothing was found for: {sub_question.text}")
        return None
    claimed = sub_question.terms - VAGUE - (terms(subject.text) if subject else frozenset())
    rank, hit = max(
        zip(state.rank([(sub_question.text, hit) for hit in hits]), hits, strict=True),
        key=lambda pair: pair[0] / 5 + state.coverage(claimed, pair[1].terms),
    )
    quote = best_sentence(state, hit, claimed)
    is_profile = bool(
        subject and is_about(state, hit, subject) and not hit.chunk.position and not is_strict(state, sub_question, hit)
    )
    # Of a profile every sentence speaks of the subject; elsewhere one sentence must say it all.
    support = state.borne_out(claimed, meanings(hit.chunk.indexed_text if is_profile else quote.text))
    if not is_profile and (HEDGED.search(quote.text) or not _in_order(anchors, quote.text)):
        support = 0.0
    verdict = "so stated" if support >= BORNE_OUT else "not stated"
    hop = yield Grade("keep", support, f"the passage has {support:.0%} of the statement's words", [quote], verdict)
    state.candidate(hit).raise_to(step_best=1.0, chain=1.0, step_about=is_profile, step_seen=1.0)
    return StatementCheck(
        CandidateAnswer(sub_question.text, verdict, [quote], 1.0, premises=premises, hop=hop),
        hit,
        support,
        rank,
        is_profile,
    )


def _in_order(anchors: list[Anchor], sentence: str) -> bool:
    """The same names in another order may say the opposite."""
    places = [sentence.lower().find(anchor.text.lower()) for anchor in anchors]
    return -1 not in places and places == sorted(places)


def _check_all(state: QuestionState, plan: Combination) -> Moves[list[StatementCheck]]:
    checks = []
    for branch, option in zip(plan.branches, plan.options, strict=True):
        checks.append((yield from _check(state, branch, option)))
    return list(filter(None, checks)) if all(checks) else []


def judge_statements(state: QuestionState, plan: Combination) -> Moves[CandidateAnswer | None]:
    checks = yield from _check_all(state, plan)
    if not checks:
        return None
    premises = [check.finding for check in checks]
    if plan.operator == "fits":
        first, second = (3 * check.support + check.rank / 3 for check in checks)
        confidence = 1 / (1 + math.exp(-abs(first - second)))
        if max(check.support for check in checks) > 0:
            return CandidateAnswer("The better match:", plan.options[second > first], (), confidence, premises=premises)
    elif all(check.support >= (BORNE_OUT if check.is_profile else 0.95) for check in checks):
        return CandidateAnswer("So:", "yes", (), 0.8, premises=premises)
    elif any(check.hit is None and not check.support for check in checks):
        return CandidateAnswer("So:", "no", (), 0.9, premises=premises)
    elif len(checks) > 1 and any(check.is_profile and check.support < BORNE_OUT for check in checks):
        # A profile that describes its subject otherwise is evidence, though weaker than a denial.
        return CandidateAnswer("So:", "no", (), 0.6, premises=premises)
    state.gaps.append("The passages found neither state this nor deny it.")
    return None
