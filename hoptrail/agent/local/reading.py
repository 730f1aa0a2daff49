"""Reads passages for the answer to a sub-question, and grades each span that might be it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from hoptrail.agent.local import business_signals
from hoptrail.agent.local.checks import is_strict, objection
from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.nouns import NAMED_KINDS, Kind, focus_noun
from hoptrail.agent.local.openings import definition, stated_in_opening
from hoptrail.agent.local.quantities import MONTH, NUMBER_WORD, date_in, figures_missing
from hoptrail.agent.local.question_state import CandidateAnswer, QuestionState
from hoptrail.agent.local.redactions import note_redaction
from hoptrail.agent.local.resolved_text import ResolvedText
from hoptrail.agent.local.spans import offers, squash
from hoptrail.agent.local.sub_question import SubQuestion, is_about, presence, subjects
from hoptrail.agent.local.typed_spans import typed_offers
from hoptrail.agent.local.vocabulary import meanings, spelled_out
from hoptrail.agent.protocol import ChunkQuote
from hoptrail.core.entities import Entity
from hoptrail.extraction.text.names import name_runs
from hoptrail.models.span_reader import Span
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms


def read(
    state: QuestionState,
    sub_question: SubQuestion,
    hits: Sequence[Hit],
    extra: Sequence[Signals] = (),
    prefaces: Sequence[str] = (),
) -> list[CandidateAnswer]:
    """The distinct answers that these passages offer, best first.

    For each passage, `extra` adds signals, and `prefaces` has the sentence that led to it, for the reader to see first.
    """
    views = [ResolvedText(hit, preface) for hit, preface in zip(hits, prefaces or [""] * len(hits), strict=True)]
    about = [any(is_about(state, hit, anchor) for anchor in sub_question.anchors) for hit in hits]
    stated = [
        stated_in_opening(sub_question.template, view.text[view.body_start :])
        if known and not hit.chunk.position
        else None
        for hit, view, known in zip(hits, views, about, strict=True)
    ]
    question = spelled_out(sub_question.text)
    unread = [view for view, span in zip(views, stated, strict=True) if span is None]
    readings = iter(state.read([(question, view.text) for view in unread]))
    ranks = iter(state.rank([(sub_question.text, hit) for hit, span in zip(hits, stated, strict=True) if span is None]))
    findings = []
    for number, (hit, view, span) in enumerate(zip(hits, views, stated, strict=True)):
        state.candidate(hit)
        shared = _passage_signals(state, sub_question, hit, view) | {"about_anchor": about[number]}
        shared |= extra[number] if extra else {}
        if span is None:
            subject = next((name.text for name in hit.extraction.about), None)
            reading = next(readings)
            offered = (
                typed_offers(state, sub_question, view, reading)
                if shared["business"]
                else offers(
                    state.snapshot.catalog, sub_question.template, sub_question.kind, view, subject, list(reading.spans)
                )
            )
            shared["rank"] = next(ranks) / 5
        else:
            offered = [(Span(span[0] + view.body_start, span[1] + view.body_start, 10.0, 1.0), {"pattern": 1.0})]
        findings += [_finding(state, sub_question, hit, view, offer, shared | signals) for offer, signals in offered]
    strict = [finding for finding in findings if finding.signals["business"]]
    business_signals.compare(strict)
    for finding in findings:
        grader = state.graders.business if finding.signals["business"] else state.graders.span
        finding.score = grader.grade([finding.signals])[0]
    if sub_question.kind in ("number", "date", "year"):
        note_redaction(state, sub_question, strict, hits, views)
    state.leads += [finding for finding in findings if finding.objection]
    findings = [finding for finding in findings if not finding.objection]
    state.findings += findings
    return distinct(findings)


def distinct(findings: Sequence[CandidateAnswer]) -> list[CandidateAnswer]:
    best: dict[frozenset[str], CandidateAnswer] = {}
    for finding in sorted(findings, key=lambda finding: -finding.probability):
        best.setdefault(terms(finding.text), finding)
    return list(best.values())


def _passage_signals(state: QuestionState, sub_question: SubQuestion, hit: Hit, view: ResolvedText) -> Signals:
    found = terms(view.text)
    present = [presence(state, anchor, found) for anchor in sub_question.anchors]
    used = {chunk_id for premise in sub_question.premises for chunk_id in premise.chunk_ids}
    return {
        "anchors_here": sum(present) / len(present) if present else 0.5,
        "anchor_absent": 1 - min(present, default=1.0),
        "topic_here": state.coverage(sub_question.topic, found),
        "question_here": state.coverage(state.terms, found),
        "figures_absent": bool(figures_missing(sub_question.text, view.text)),
        "reused": hit.chunk.id in used,
        "bridge": sub_question.is_bridge,
        "whole": sub_question.is_whole,
        "plain": sub_question.is_plain,
        "later_step": bool(sub_question.premises),
        "business": is_strict(state, sub_question, hit),
    }


def _finding(
    state: QuestionState, sub_question: SubQuestion, hit: Hit, view: ResolvedText, span: Span, signals: Signals
) -> CandidateAnswer:
    text = view.text[span.start : span.end]
    quote = view.quote(span.start, span.end)
    entities = _entities(state, view.text, span)
    own, sentence = terms(text), meanings(quote) if signals["business"] else terms(quote)
    is_subject = any(entity in entities for entity in subjects(state, hit))
    focus = terms(focus_noun(sub_question.template))
    nearby = view.text[max(span.start - 40, 0) : span.end + 25] + (
        " " + definition(hit.chunk.text) if is_subject else ""
    )
    asked = sub_question.terms | state.terms
    fits = _fits(sub_question.kind, text, entities)
    signals = signals | {
        "margin": squash(span.margin),
        "share": span.share,
        "kind_fits": fits is True,
        "kind_clashes": fits is False,
        "echo": own <= asked or any(entity.id in sub_question.entity_ids for entity in entities[:1]) * 0.5,
        "overlap": state.coverage(own, asked),
        "known": bool(entities),
        "whole_name": bool(entities) and any(own == terms(name) for name in (entities[0].name, *entities[0].aliases)),
        "joined": bool(re.search(r" and | or ", text)),
        "comma": ", " in text,
        "has_about": any(state.snapshot.catalog.chunk_counts(entity.id)[1] for entity in entities) and not is_subject,
        "is_subject": is_subject,
        "subject_defined": is_subject and bool(focus & terms(definition(hit.chunk.text))),
        "subject_matches": is_subject * signals["question_here"],
        "focus_near": bool(focus & terms(nearby)),
        "topic_in_sentence": state.coverage(sub_question.topic, sentence),
        "anchor_in_sentence": max((presence(state, anchor, sentence) for anchor in sub_question.anchors), default=0.0),
        "length": min(len(text.split()), 12) / 6,
        "lower_case": text.islower() and not any(map(str.isdigit, text)),
        f"wants_{'name' if sub_question.kind in NAMED_KINDS else sub_question.kind}": 1.0,
    }
    finding = CandidateAnswer(
        sub_question.text, text, [ChunkQuote(hit.chunk, quote)], 0.0, entities, sub_question.premises, signals=signals
    )
    around, finding.is_final = view.sentence(span.start, span.end), not sub_question.is_bridge
    finding.objection = objection(state, sub_question, hit, view.text, around, finding)
    if signals["business"]:
        signals |= business_signals.evidence_signals(state, sub_question, hit, view.text, around, text)
        if signals.get("list"):
            finding.text = "; ".join(
                text[start:end] for start, end in name_runs(text) if text[start - 1 : start] not in ("(", "“")
            )
        elif entities and any(own == terms(name) for name in entities[0].aliases) and sub_question.kind != "place":
            finding.text = entities[0].name  # not "GF" or "Mr. Lee", which mean something only in their document
    return finding


def _entities(state: QuestionState, text: str, span: Span) -> tuple[Entity, ...]:
    """Whom a span names: by its own words, or by the known names that it touches."""
    catalog = state.snapshot.catalog
    offset = max(span.start - 60, 0)
    spots = catalog.spot(text[offset : span.end + 60])
    touched = [
        entity
        for spot in spots
        if spot.start + offset < span.end and span.start < spot.end + offset
        for entity in spot.entities
    ]
    exact = catalog.lookup(text[span.start : span.end]) if not text[span.start : span.end].islower() else []
    # "Louis" in "Louis, Count of Évreux" is that count, not everyone called Louis.
    is_part = any(spot.start + offset <= span.start and span.end <= spot.end + offset for spot in spots)
    return tuple({entity.id: entity for entity in (touched if is_part else [*exact, *touched])}.values())[:8]


def _fits(kind: Kind, text: str, entities: Sequence[Entity]) -> bool | None:
    """Whether words are of the kind wanted; None when that cannot be told."""
    if kind in ("date", "year"):
        return date_in(text) is not None or (None if NUMBER_WORD.search(text) or "centur" in text else False)
    if kind == "number":
        return bool(NUMBER_WORD.search(text))
    if kind == "any":
        return None
    if not re.search(r"[^\W\da-z]", re.sub(MONTH, "", text)):
        return False
    types = {entity.type for entity in entities} - {"other"}
    if kind == "nationality":
        return len(text.split()) <= 2 and not types - {"place"}
    return kind in types if types else None
