"""A claim as rows: one edge, and a fact for each of its quotes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hoptrail.graph.claims.statements import GraphClaim, Statement
from hoptrail.graph.resolution.rules import RENAME

_Row = tuple[Any, ...]


def best_first(claim: GraphClaim) -> list[Statement]:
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


def _period(claim: GraphClaim) -> _Row:
    return claim.percent, claim.role, claim.valid_from, claim.valid_to, claim.first_seen, claim.last_seen


def edge_row(claim: GraphClaim, evidence: list[Statement]) -> _Row:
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


def fact_rows(claim: GraphClaim, evidence: list[Statement], names: Mapping[str, str]) -> Iterator[_Row]:
    link = claim.link
    percent, role, *dates = _period(claim)
    for group in _by_quote(evidence):
        fact, chunk = group[0].fact, group[0].chunk
        yield (
            *(
                claim.id,
                names[link.subject],
                link.relation,
                names[link.object],
                fact.predicate,
                link.subject,
                link.object,
            ),
            *(fact.quote, chunk.document_id, chunk.id, chunk.page),
            *(fact.confidence, fact.extractor, claim.modality, percent, fact.role or role, *dates),
            claim.ended_by.id if claim.ended_by else None,
            " ".join(each.key for each in group),
        )
