"""Reads passages for the answer to a sub-question, and grades each span that might be it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hoptrail.agent.local.casefile import Casefile, Finding
from hoptrail.agent.local.grader import Signals
from hoptrail.agent.local.nouns import Kind, focus_noun, kind_wanted
from hoptrail.agent.local.openings import definition, stated_in_opening
from hoptrail.agent.local.plan import Anchor, Step
from hoptrail.agent.local.quantities import NUMBER_WORD, date_in, figures_missing
from hoptrail.agent.local.resolved import ResolvedText
from hoptrail.agent.loop import Quote
from hoptrail.models.span_reader import Span
from hoptrail.retrieval.search import Hit
from hoptrail.retrieval.terms import terms
from hoptrail.types import Entity

NAMED_KINDS = ("person", "organization", "place", "work")
NO_MARGIN = -15.0


@dataclass(frozen=True)
class Inquest:
    """A sub-question with its names filled in."""

    template: str
    anchors: Sequence[Anchor]
    premises: Sequence[Finding] = ()
    is_bridge: bool = False  # its answer is to be carried into another
    is_whole: bool = False  # it is the user's question, not taken apart

    @cached_property
    def text(self) -> str:
        names = [re.sub(r"(?<=\S) ?\([^()]*\)$", "", anchor.text) for anchor in self.anchors]
        return Step(self.template).worded(names)

    @cached_property
    def kind(self) -> Kind:
        return kind_wanted(self.template)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)

    @cached_property
    def topic(self) -> frozenset[str]:
        """Its terms, less the names."""
        return terms(self.template)

    @cached_property
    def entity_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entity.id for anchor in self.anchors for entity in anchor.entities))

    @property
    def parents(self) -> list[int]:
        return [premise.hop for premise in self.premises if premise.hop is not None]


def subjects(case: Casefile, hit: Hit) -> list[Entity]:
    """The entities that a passage is about."""
    names = [f"{name.text} ({name.scope})" if name.scope else name.text for name in hit.extraction.about]
    return [entity for name in names for entity in case.snapshot.catalog.lookup(name)[:1]]


def is_about(case: Casefile, hit: Hit, anchor: Anchor) -> bool:
    return any(entity in anchor.entities for entity in subjects(case, hit))


def presence(case: Casefile, anchor: Anchor, found: frozenset[str]) -> float:
    """How fully some terms hold a name, in any of its forms."""
    forms = [anchor.text, *(name for entity in anchor.entities[:2] for name in (entity.name, *entity.aliases))]
    return max(case.coverage(terms(re.sub(r"(?<=\S) ?\(.*", "", form)), found) for form in forms)


def read(case: Casefile, inquest: Inquest, hits: Sequence[Hit], extra: Sequence[Signals] = ()) -> list[Finding]:
    """The distinct answers that these passages offer, best first. `extra` adds signals for each passage."""
    views = [ResolvedText(hit) for hit in hits]
    about = [any(is_about(case, hit, anchor) for anchor in inquest.anchors) for hit in hits]
    stated = [
        stated_in_opening(inquest.template, view.text[view.body_start :]) if known and not hit.chunk.position else None
        for hit, view, known in zip(hits, views, about, strict=True)
    ]
    unread = [view for view, span in zip(views, stated, strict=True) if span is None]
    readings = iter(case.reader.read([(inquest.text, view.text) for view in unread]))
    ranks = iter(case.rank([(inquest.text, hit) for hit, span in zip(hits, stated, strict=True) if span is None]))
    findings = []
    for number, (hit, view, span) in enumerate(zip(hits, views, stated, strict=True)):
        shared = _passage_signals(case, inquest, hit, view) | {"about_anchor": about[number]}
        shared |= extra[number] if extra else {}
        if span is None:
            offers = _offers(case, inquest, hit, view, next(readings))
            shared["rank"] = next(ranks) / 5
        else:
            offers = iter([(Span(span[0] + view.body_start, span[1] + view.body_start, 10.0, 1.0), {"pattern": 1.0})])
        findings += [_finding(case, inquest, hit, view, offer, shared | signals) for offer, signals in offers]
    for finding, score in zip(findings, case.graders.span.grade([one.signals for one in findings]), strict=True):
        finding.score = score
    case.findings += findings
    return distinct(findings)


def distinct(findings: Sequence[Finding]) -> list[Finding]:
    best: dict[frozenset[str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.probability):
        best.setdefault(terms(finding.text), finding)
    return list(best.values())


def _offers(
    case: Casefile, inquest: Inquest, hit: Hit, view: ResolvedText, spans: list[Span]
) -> Iterator[tuple[Span, Signals]]:
    """The reader's spans, trimmed and made distinct, and the passage's own subject."""
    merged: dict[str, Span] = {}
    for span in spans:
        span = _trimmed(span, view.text, inquest.kind)
        words = view.text[span.start : span.end]
        if any(character.isalnum() for character in words):
            known = merged.get(words)
            merged[words] = known._replace(share=known.share + span.share) if known else span
    best = spans[0].margin if spans else NO_MARGIN
    for place, span in enumerate(list(merged.values())[:4]):
        yield span, {"top": place == 0, "best_margin": _squash(best)}
    if inquest.kind in (*NAMED_KINDS, "any"):
        for name in hit.extraction.about[:1]:
            if name.text not in merged and (start := view.text.find(name.text)) >= 0:
                yield Span(start, start + len(name.text), NO_MARGIN, 0.0), {"unread": 1, "best_margin": _squash(best)}


def _trimmed(span: Span, text: str, kind: Kind) -> Span:
    words = text[span.start : span.end]
    if kind == "year" and (year := re.search(r"\b\d{4}\b", words)):
        return span._replace(start=span.start + year.start(), end=span.start + year.end())
    if words.count("(") > words.count(")"):
        words = words[: words.rindex("(")]
    words = words.rstrip(" ,;:\"”'(-|")
    if words.endswith(".") and not re.search(r"\b(?:[A-Z]|Inc|Corp|Co|Ltd|Jr|Sr)\.$", words):
        words = words.rstrip(".\"”'")
    if words.count(")") > words.count("("):
        words = words[: words.index(")")]
    words = re.sub(r"['’]s$", "", words)
    lead = len(words) - len(words.lstrip(" ,;:\"“'|"))
    return span._replace(start=span.start + lead, end=span.start + len(words))


def _squash(margin: float) -> float:
    return max(margin, NO_MARGIN) / 10


def _passage_signals(case: Casefile, inquest: Inquest, hit: Hit, view: ResolvedText) -> Signals:
    found = terms(view.text)
    present = [presence(case, anchor, found) for anchor in inquest.anchors]
    used = {chunk_id for premise in inquest.premises for chunk_id in premise.chunk_ids}
    return {
        "anchors_here": sum(present) / len(present) if present else 0.5,
        "anchor_absent": 1 - min(present, default=1.0),
        "topic_here": case.coverage(inquest.topic, found),
        "question_here": case.coverage(case.terms, found),
        "figures_absent": bool(figures_missing(inquest.text, view.text)),
        "reused": hit.chunk.id in used,
        "bridge": inquest.is_bridge,
        "whole": inquest.is_whole,
        "later_step": bool(inquest.premises),
    }


def _finding(case: Casefile, inquest: Inquest, hit: Hit, view: ResolvedText, span: Span, signals: Signals) -> Finding:
    text = view.text[span.start : span.end]
    quote = view.quote(span.start, span.end)
    entities = _entities(case, view.text, span)
    own, sentence = terms(text), terms(quote)
    is_subject = any(entity in entities for entity in subjects(case, hit))
    focus = terms(focus_noun(inquest.template))
    nearby = view.text[max(span.start - 40, 0) : span.end + 25] + (" " + definition(hit.chunk.text) if is_subject else "")
    asked = inquest.terms | case.terms
    fits = _fits(inquest.kind, text, entities)
    signals = signals | {
        "margin": _squash(span.margin),
        "share": span.share,
        "kind_fits": fits is True,
        "kind_clashes": fits is False,
        "echo": own <= asked or any(entity.id in inquest.entity_ids for entity in entities[:1]) * 0.5,
        "overlap": case.coverage(own, asked),
        "known": bool(entities),
        "has_about": any(case.snapshot.catalog.chunk_counts(entity.id)[1] for entity in entities) and not is_subject,
        "is_subject": is_subject,
        "focus_near": bool(focus & terms(nearby)),
        "topic_in_sentence": case.coverage(inquest.topic, sentence),
        "anchor_in_sentence": max((presence(case, anchor, sentence) for anchor in inquest.anchors), default=0.0),
        "length": min(len(text.split()), 12) / 6,
        "lower_case": text.islower() and not any(map(str.isdigit, text)),
        f"wants_{'name' if inquest.kind in NAMED_KINDS else inquest.kind}": 1.0,
    }
    return Finding(inquest.text, text, [Quote(hit.chunk, quote)], 0.0, entities, inquest.premises, signals=signals)


def _entities(case: Casefile, text: str, span: Span) -> tuple[Entity, ...]:
    """Whom a span names: by its own words, or by the known names that it touches."""
    catalog = case.snapshot.catalog
    offset = max(span.start - 60, 0)
    touched = [
        entity
        for spot in catalog.spot(text[offset : span.end + 60])
        if spot.start + offset < span.end and span.start < spot.end + offset
        for entity in spot.entities
    ]
    exact = catalog.lookup(text[span.start : span.end]) if not text[span.start : span.end].islower() else []
    return tuple({entity.id: entity for entity in [*exact, *touched]}.values())[:8]


def _fits(kind: Kind, text: str, entities: Sequence[Entity]) -> bool | None:
    """Whether words are of the kind wanted; None when that cannot be told."""
    if kind in ("date", "year"):
        return date_in(text) is not None or (None if NUMBER_WORD.search(text) or "centur" in text else False)
    if kind == "number":
        return bool(NUMBER_WORD.search(text))
    if kind == "any":
        return None
    if not re.search(r"[^\W\da-z]", text) or (date_in(text) and len(text.split()) <= 3 and not entities):
        return False
    types = {entity.type for entity in entities} - {"other"}
    if kind == "nationality":
        return len(text.split()) <= 2 and not types - {"place"}
    return kind in types if types else None
