"""The signals by which a span from a filing or a contract is graded, beside those that every span has."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.intents import find_intents
from hoptrail.agent.local.nouns import focus_noun
from hoptrail.agent.local.quantities import dates_in, figures_in, form_wanted
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.sub_question import SubQuestion, document_terms, presence
from hoptrail.agent.local.vocabulary import FILLER, HEDGED, meanings
from hoptrail.extraction.text.sentences import sentence_spans
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms

SURE = 0.9  # from this grade a span is an answer; benchmarks/fit_business.py prints how often it is then right
RANKED = 16
READ = 5
NEAR = 80  # characters


def best_passages(
    state: QuestionState, sub_question: SubQuestion, pool: list[Hit], places: Mapping[str, int]
) -> list[Hit]:
    """The few to read: a fitted ranker picks some by their words, and again with the cross-encoder's say."""
    state.snapshot.manifests_of({hit.chunk.document_id for hit in pool})  # in one read
    wanted, chosen = frozenset(sub_question.conditions), _chosen(state, sub_question)
    years = {date[:4] for date in dates_in(sub_question.template)}
    rows: list[tuple[Hit, Signals]] = []
    for hit in pool:
        text, around = hit.chunk.text, document_terms(state, hit)
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        names = [
            [presence(state, one, found) for one in sub_question.anchors] or [0]
            for found in (terms(text), hit.terms | around)
        ]
        signals = {
            "searched": 1 / math.sqrt(places.get(hit.chunk.id, 100) + 1),
            "similarity": 3 * state.similarity(sub_question.text, hit),
            "words": state.borne_out(wanted, meanings(f"{hit.chunk.section} {text}")),
            "words_in_sentence": max((state.borne_out(wanted, meanings(one)) for one in sentences), default=0.0),
            "names": sum(names[0]) / len(names[0]),
            "names_around": min(names[1]),
            "elsewhere": bool(chosen) and hit.chunk.document_id not in chosen,
            "year": any(year in text for year in years),
            "has_kind": _has_kind(state, sub_question, hit),
            "opening": hit.chunk.position < 3,
        }
        rows.append((hit, signals))
    for count in (RANKED, READ):
        grades = state.graders.business_passage.grade([signals for _, signals in rows])
        rows = [row for _, row in sorted(zip(grades, rows, strict=True), key=lambda pair: -pair[0])[:count]]
        if count == RANKED:
            for (hit, signals), rank in zip(
                rows, state.rank([(sub_question.text, hit) for hit, _ in rows]), strict=True
            ):
                signals["rank"] = rank / 5
                state.ranked.append((hit, signals))
    return [hit for hit, _ in rows]


def _has_kind(state: QuestionState, sub_question: SubQuestion, hit: Hit) -> bool:
    """Whether a passage has anything of the kind wanted that the question does not itself give."""
    if sub_question.kind == "number":
        return any(form_wanted(sub_question.template) in (None, form) for *_, form in figures_in(hit.chunk.text))
    if sub_question.kind in ("date", "year"):
        return bool(dates_in(hit.chunk.text))
    kinds = ("person", "organization") if sub_question.kind in ("person", "any") else (sub_question.kind,)
    names = (one.name for one in hit.extraction.mentions if one.via == "name" and one.name.type in kinds)
    return any(not terms(name.text) & state.terms for name in names)


def _chosen(state: QuestionState, sub_question: SubQuestion) -> set[str]:
    return {one.id for group in state.snapshot.searcher.choose(sub_question.text).groups for one in group}


def evidence_signals(
    state: QuestionState, sub_question: SubQuestion, hit: Hit, passage: str, sentence: str, answer: str
) -> Signals:
    wanted, around = frozenset(sub_question.conditions), document_terms(state, hit)
    at = max(sentence.find(answer), 0)
    near = sentence[max(at - NEAR, 0) : at + len(answer) + NEAR]
    in_sentence = meanings(f"{hit.chunk.section} {sentence}") | around
    names = [
        [presence(state, anchor, found) for anchor in sub_question.anchors] or [0.5]
        for found in (terms(near), terms(sentence), terms(passage) | around)
    ]
    asked = set(dates_in(sub_question.template))
    chosen = _chosen(state, sub_question)
    alike = len(dates_in(sentence)) if sub_question.kind in ("date", "year") else len(figures_in(sentence))
    return {
        "words_near": state.borne_out(wanted, meanings(near)),
        "words_in_sentence": state.borne_out(wanted, in_sentence),
        "words_in_passage": state.borne_out(wanted, meanings(passage) | around),
        "nouns_missing": min(len(wanted - state.verbs - in_sentence), 3) / 2,
        "nouns_absent": min(len(wanted - state.verbs - meanings(passage) - around), 3) / 2,
        "all_said": wanted <= in_sentence and min(names[1]) > 0.7,
        "all_near": wanted - state.verbs <= meanings(near) and max(names[0]) > 0.7 and len(sentence) < 4 * NEAR,
        "name_near": max(names[0]),
        "names_in_sentence": sum(names[1]) / len(names[1]),
        "names_in_passage": min(names[2]),
        "date_in_sentence": any(one.startswith(date) for one in dates_in(sentence) for date in asked),
        "elsewhere": bool(chosen) and hit.chunk.document_id not in chosen,
        "alike": min(alike - 1, 3) / 2 if sub_question.kind in ("date", "year", "number") else 0.0,
        "hedged": bool(HEDGED.search(sentence[:at][-120:])),
        "is_party": any(is_same(answer, name) for name in state.snapshot.manifest(hit.chunk.document_id).names),
        "like_focus": 3 * state.likeness(focus, answer) if (focus := focus_noun(sub_question.template)) else 0.8,
        "focus_in_sentence": terms(focus) <= in_sentence | FILLER,
        "owner": _nearest_company(state, sub_question, passage, passage.find(sentence) + at, answer),
        "of_the_graph": bool(
            find_intents(sub_question.template, sub_question.anchors, state.snapshot.published.settings.ontology)
        ),
        "in_table": " | " in sentence,
        "sentence_rank": state.rank_texts([(sub_question.text, sentence)])[0] / 5,
        "in_graph": any(terms(answer) & terms(lead.text) for lead in state.leads if lead.by_rule),
        "graph_differs": any(lead.by_rule and lead.goal == sub_question.text for lead in state.leads),
    }


def _nearest_company(state: QuestionState, sub_question: SubQuestion, passage: str, at: int, answer: str) -> float:
    """1 if the company named nearest to the answer is the question's, and -1 if it is another."""
    spots = [
        one for one in state.snapshot.catalog.spot(passage) if state.snapshot.catalog.has_facts(one.entities[0].id)
    ]
    spots = [one for one in spots if one.entities[0].type == "organization" and not at <= one.start < at + len(answer)]
    nearest = min(
        spots, key=lambda one: at - one.end if one.start < at else 2 * (one.start - at - len(answer)), default=None
    )
    if nearest is None or not sub_question.anchors:
        return 0.0
    return 1.0 if presence(state, sub_question.anchors[0], terms(passage[nearest.start : nearest.end])) > 0.6 else -1.0


def compare(findings: Sequence[CandidateAnswer]) -> None:
    """Add what the other spans say of each: the same answer read elsewhere, and its rivals."""
    odds = [
        math.exp(4 * one.signals["margin"] + 2 * one.signals["rank"] + one.signals["sentence_rank"]) for one in findings
    ]
    best_rank = max((one.signals["rank"] for one in findings), default=0.0)
    for finding in findings:
        agree = [is_same(finding.text, other.text) for other in findings]
        sure = [other.signals["margin"] > 0 and other.signals.get("top", 0) > 0 for other in findings]
        quotes = {one.quotes[0].chunk.id for one, a, b in zip(findings, agree, sure, strict=True) if a and b}
        finding.signals |= {
            "votes": min(len(quotes), 3) / 2,
            "odds": sum(one for one, same in zip(odds, agree, strict=True) if same) / sum(odds),
            "rival": max(
                (o.signals["margin"] for o, same in zip(findings, agree, strict=True) if not same), default=-1.5
            ),
            "rank_behind": best_rank - finding.signals["rank"],
        }


def is_same(first: str, second: str) -> bool:
    a, b = terms(first), terms(second)
    return a <= b or b <= a
