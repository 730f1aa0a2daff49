"""The record -> graph projection: a pure function of the documents, the users' decisions and the ontology."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hoptrail.graph.claims import Claim, assign_ids, gather
from hoptrail.graph.entities import Resolved, describe
from hoptrail.graph.lexicon import lexicon_rows
from hoptrail.graph.resolution import RENAME, Statement, resolve
from hoptrail.graph.rulings import apply_rulings, fact_key
from hoptrail.graph.succession import end_replaced
from hoptrail.graph.tables import Projection, table
from hoptrail.graph.uses import Use, Uses
from hoptrail.types import OPEN_RELATION, Chunk, Decision, Extraction, Manifest, Relation

__all__ = ["Projection", "project"]

_Row = tuple[Any, ...]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A projection makes millions of objects and frees few, so Python's cycle collector would triple its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_collector_paused()
def project(
    manifests: Sequence[Manifest],
    chunks: Iterable[tuple[Chunk, Extraction]],
    decisions: Sequence[Decision],
    ontology: Sequence[Relation],
) -> Projection:
    """The order of manifests and chunks does not matter. Decisions come oldest first, and a later one wins."""
    documents = {manifest.id: manifest for manifest in sorted(manifests, key=lambda manifest: manifest.id)}
    relations = {relation.name: relation for relation in ontology}
    rejected = {target for decision in decisions if decision.kind == "reject" for target in decision.targets}
    ordered = sorted(chunks, key=lambda pair: (pair[0].document_id, pair[0].position, pair[0].id))

    collected = Uses(documents)
    mentioned: list[tuple[str, Use]] = []
    subjects: list[tuple[str, Use]] = []
    statements: list[Statement] = []
    for chunk, extraction in ordered:
        document = documents[chunk.document_id]
        mentioned += [(chunk.id, collected.of_mention(chunk, mention)) for mention in extraction.mentions]
        for name in extraction.about:
            use = collected.of_name(document.id, name)
            use.about = True
            subjects.append((chunk.id, use))
        for fact in extraction.facts:
            subject, target = collected.of_name(document.id, fact.subject), collected.of_name(document.id, fact.object)
            mentioned += [(chunk.id, subject), (chunk.id, target)]
            if not rejected or fact_key(fact, subject, target) not in rejected:
                statements.append(Statement(fact, subject, target, chunk, document.date))

    uses = collected.finish()
    entities = describe(apply_rulings(resolve(uses, statements, documents), uses, decisions, documents), documents)
    entity_of = {use: entity.id for entity in entities for use in entity.members}
    names = {entity.id: entity.head.text for entity in entities}
    places = {entity.id: entity.head.text for entity in entities if entity.type not in ("organization", "agreement")}
    claims = end_replaced(gather(statements, entity_of, relations), relations, places)
    assign_ids(claims)
    claims.sort(key=lambda claim: (claim.link.relation, claim.id))
    evidence = [(claim, _best_first(claim)) for claim in claims]

    mentions = dict.fromkeys((chunk_id, entity_of[use]) for chunk_id, use in mentioned)
    about = dict.fromkeys((chunk_id, entity_of[use]) for chunk_id, use in subjects)
    return Projection(
        documents=table("documents", ((each.id, each.title, each.date, each.hash) for each in documents.values())),
        chunks=table("chunks", ((chunk.id, chunk.document_id) for chunk, _ in ordered)),
        entities=table("entities", _entity_rows(entities, mentions, about)),
        mentions=table("mentions", mentions),
        about=table("about", about),
        relations=table("relations", ((name,) for name in sorted({*relations, OPEN_RELATION}))),
        edges=table("edges", (_edge_row(*pair) for pair in evidence if pair[0].modality == "asserted")),
        facts=table("facts", (row for claim, quoted in evidence for row in _fact_rows(claim, quoted, names))),
        names=table("names", (_name_row(entity, use) for entity in entities for use in entity.members)),
        lexicon=table("lexicon", lexicon_rows(entities)),
    )


def _best_first(claim: Claim) -> list[Statement]:
    """The best quote is one that gives the claim's details, then the surest, then the latest."""

    def merit(statement: Statement) -> tuple[int, float, str]:
        fact = statement.fact
        details = (fact.percent is not None) + (fact.role is not None and fact.role == claim.role)
        return 2 * details + bool(fact.valid_from or fact.valid_to), fact.confidence, statement.date or ""

    return sorted(claim.evidence, key=merit, reverse=True) if len(claim.evidence) > 1 else claim.evidence


def _by_quote(evidence: list[Statement]) -> list[list[Statement]]:
    quotes: dict[tuple[str, str], list[Statement]] = {}
    for statement in evidence:
        quotes.setdefault((statement.chunk.id, statement.fact.quote), []).append(statement)
    return list(quotes.values())


def _period(claim: Claim) -> _Row:
    return claim.percent, claim.role, claim.valid_from, claim.valid_to, claim.first_seen, claim.last_seen


def _edge_row(claim: Claim, evidence: list[Statement]) -> _Row:
    link, best = claim.link, evidence[0].fact
    quoted = [group[0] for group in _by_quote(evidence)]
    return (
        *(link.subject, link.object, claim.id, link.relation, best.predicate, best.quote),
        [each.chunk.id for each in quoted],
        [each.fact.quote for each in quoted],
        list(dict.fromkeys(each.chunk.document_id for each in quoted)),
        max(each.fact.confidence for each in quoted),
        *_period(claim),
        best.object.text if link.relation == RENAME else None,
    )


def _fact_rows(claim: Claim, evidence: list[Statement], names: Mapping[str, str]) -> Iterator[_Row]:
    link = claim.link
    target = evidence[0].object.text if link.relation == RENAME else names[link.object]
    percent, role, *dates = _period(claim)
    for group in _by_quote(evidence):
        fact, chunk = group[0].fact, group[0].chunk
        yield (
            *(claim.id, names[link.subject], link.relation, target, fact.predicate, link.subject, link.object),
            *(fact.quote, chunk.document_id, chunk.id, chunk.page_of(fact.quote)),
            *(fact.confidence, fact.extractor, claim.modality, percent, fact.role or role, *dates),
            claim.ended_by.id if claim.ended_by else None,
            " ".join(fact_key(each.fact, each.subject, each.object) for each in group),
        )


def _entity_rows(
    entities: Sequence[Resolved], mentions: Iterable[tuple[str, str]], about: Iterable[tuple[str, str]]
) -> Iterator[_Row]:
    mentioning, subject_of = (Counter(entity for _, entity in links) for links in (mentions, about))
    for each in entities:
        count = max(sum(use.mentions for use in each.members), mentioning[each.id])
        yield (
            each.id,
            each.head.text,
            each.type,
            each.aliases,
            count,
            each.scope,
            mentioning[each.id],
            subject_of[each.id],
        )


def _name_row(entity: Resolved, use: Use) -> _Row:
    joined = use.joined.text if use.joined else None
    rule = use.rule or "as written"
    return entity.id, use.text, rule, joined, use.document, use.quote or None, use.mentions, use.scope, use.identifier
