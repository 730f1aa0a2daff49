"""The last two judgements: which passages are the evidence, and which finding is the answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hoptrail.agent.local.exploration import names_covered, subject_asked
from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.quantities import figures_missing
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.steps import FEW_ABOUT
from hoptrail.agent.lookups import ChunksOf
from hoptrail.core.documents import Chunk
from hoptrail.graph.stores.base import DEFAULT_TIMEOUT
from hoptrail.retrieval.terms import terms

SAME_DOCUMENT_DISCOUNT = 0.25
RUNNERS_UP = 10
SPAN_SIGNALS = ("kind_fits", "kind_clashes", "echo", "overlap", "length", "margin", "share", "is_subject", "focus_near")


@dataclass
class Contender:
    finding: CandidateAnswer
    signals: Signals
    confidence: float = 0.0


def note_chains(state: QuestionState, planned: Sequence[CandidateAnswer]) -> None:
    """Credit passages for the findings that were read from them."""
    for finding in state.findings:
        signal = "whole_best" if finding.signals.get("whole") else "step_best"
        for quote in finding.quotes:
            state.candidates[quote.chunk.id].raise_to(**{signal: finding.probability**0.5 * finding.score**0.5})
    for finding in [*planned, *state.held]:
        for chunk_id in finding.chunk_ids:
            if chunk_id in state.candidates:
                state.candidates[chunk_id].raise_to(chain=finding.probability ** (1 / len(finding.chain)))
    for chunk_id in planned[0].chunk_ids if planned else ():
        if chunk_id in state.candidates:
            state.candidates[chunk_id].raise_to(best_chain=1.0)


def note_alternatives(state: QuestionState) -> None:
    """Offer the passages about each finding and the names beside it, to show where else the trail might have led."""
    odds: dict[str, float] = {}
    for finding in state.findings:
        if finding.signals["has_about"] and finding.signals["echo"] < 1:
            for entity in finding.entities:
                if state.snapshot.catalog.chunk_counts(entity.id)[1] <= FEW_ABOUT:
                    odds[entity.id] = max(odds.get(entity.id, 0.0), finding.probability**0.5)
    for finding in sorted(state.findings, key=lambda one: -one.probability)[:2]:
        for spot in state.snapshot.catalog.spot(finding.quotes[0].text):
            if 0 < state.snapshot.catalog.chunk_counts(spot.entities[0].id)[1] <= FEW_ABOUT:
                odds.setdefault(spot.entities[0].id, finding.probability / 3)
    best = tuple(sorted(odds, key=lambda one: -odds[one])[:RUNNERS_UP])
    linked = ChunksOf(best, (), state.question.text).run(state.snapshot, DEFAULT_TIMEOUT)
    for chunk_id, hit in linked.hits.items():
        state.candidate(hit).raise_to(runner_up=1.0, runner_up_odds=max(odds[one] for one in linked.about[chunk_id]))


def grade_passages(state: QuestionState) -> dict[str, float]:
    candidates = list(state.candidates.values())
    explored = any("first" in one.signals for one in candidates)
    plan_strength = max((one.signals.get("chain", 0.0) for one in candidates), default=0.0)
    of_document = Counter(one.hit.chunk.document_id for one in candidates)
    for candidate in candidates:
        hit = candidate.hit
        candidate.signals |= {
            "coverage": state.coverage(state.terms, hit.terms),
            "similarity": state.similarity(state.question.text, hit),
            "subject_asked": subject_asked(state, hit),
            "name_here": max(names_covered(state, hit.terms), default=0.0),
            "siblings": min(of_document[hit.chunk.document_id] - 1, 4) / 4,
            "explored": explored,
            "plan_strength": plan_strength,
        }
    return dict(zip(state.candidates, state.graders.passage.grade([one.signals for one in candidates]), strict=True))


def rank_passages(
    state: QuestionState, grades: dict[str, float], cited: Sequence[Chunk], confidence: float
) -> list[tuple[Chunk, float]]:
    """Best first. A second passage of one document adds less than a first of another, unless the answer cites it."""
    chunks = {one: candidate.hit.chunk for one, candidate in state.candidates.items()}
    seen: Counter[str] = Counter()
    scores = {}
    for chunk_id in sorted(grades, key=lambda one: -grades[one]):
        scores[chunk_id] = grades[chunk_id] * SAME_DOCUMENT_DISCOUNT ** seen[chunks[chunk_id].document_id]
        seen[chunks[chunk_id].document_id] += 1
    for chunk in cited:
        chunks[chunk.id] = chunk
        scores[chunk.id] = max(scores.get(chunk.id, 0.0), confidence)
    return [(chunks[one], scores[one]) for one in sorted(scores, key=lambda one: -scores[one])]


def contenders(
    state: QuestionState,
    planned: Sequence[CandidateAnswer],
    direct: Sequence[CandidateAnswer],
    grades: dict[str, float],
    steps: int,
) -> list[Contender]:
    """Each distinct answer from the plan or from reading the whole question, best first."""
    groups: dict[frozenset[str], list[CandidateAnswer]] = {}
    for finding in [*planned, *direct]:
        groups.setdefault(terms(finding.text), []).append(finding)
    ranked = [_contender(state, group, planned, direct, grades, steps) for group in groups.values()]
    for contender, confidence in zip(ranked, state.graders.answer.grade([one.signals for one in ranked]), strict=True):
        contender.confidence = confidence
    return sorted(ranked, key=lambda contender: -contender.confidence)


def _contender(
    state: QuestionState,
    group: list[CandidateAnswer],
    planned: Sequence[CandidateAnswer],
    direct: Sequence[CandidateAnswer],
    grades: dict[str, float],
    steps: int,
) -> Contender:
    by_plan = next((finding for finding in group if any(finding is one for one in planned)), None)
    by_reading = max((one for one in group if one is not by_plan), key=lambda one: one.score, default=None)
    finding = max(group, key=lambda one: one.probability * (2 if one is by_plan else 1))
    quotes = [quote for link in finding.chain for quote in link.quotes]
    evidence = " ".join(quote.chunk.indexed_text for quote in quotes)
    covered = names_covered(state, terms(evidence))
    own = terms(finding.text)
    others = [one for one in [*planned, *direct] if all(one is not member for member in group)]
    signals = {name: finding.signals.get(name, 0.0) for name in SPAN_SIGNALS} | {
        "plan": by_plan.probability if by_plan else 0.0,
        "plan_last": by_plan.score if by_plan else 0.0,
        "plan_weakest": by_plan.weakest if by_plan else 0.0,
        "plan_first": bool(planned) and by_plan is planned[0],
        "plan_best": planned[0].probability if planned else 0.0,
        "whole": by_reading.score if by_reading else 0.0,
        "whole_best": max((one.score for one in direct), default=0.0),
        "not_read": not direct,
        "votes": min(len(group) - 1, 3) / 3,
        "agreement": min(sum(one.score for one in others if own & terms(one.text)), 1.0),
        "was_bridge": max(
            (one.score for one in state.held if one.signals.get("bridge") and own & terms(one.text)), default=0.0
        ),
        "passage": grades.get(finding.quotes[0].chunk.id, 0.0),
        "passage_weakest": min(grades.get(quote.chunk.id, 0.0) for quote in quotes),
        "coverage": state.coverage(state.terms, terms(evidence)),
        "names": sum(covered) / len(covered) if covered else 0.5,
        "name_absent": 1 - min(covered, default=1.0),
        "figures_absent": bool(figures_missing(state.question.text, evidence)),
        "steps": min(steps - 1, 3) / 2,
        "links": min(len(finding.chunk_ids) - 1, 3) / 2,
        "question_length": min(len(state.terms), 30) / 15,
    }
    return Contender(finding, signals)
