"""Reads from a snapshot what an audit or a trace of ownership needs, and cites what they find."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from hoptrail.audit.case import Case, Quote, read_claims
from hoptrail.audit.holdings import Holdings
from hoptrail.audit.links import in_scope
from hoptrail.audit.ownership import trace
from hoptrail.audit.stakes import STAKE_RELATIONS, STEERING_RELATIONS
from hoptrail.core.documents import Chunk
from hoptrail.core.entities import Entity
from hoptrail.core.facts import Relation
from hoptrail.core.links import Link, Ownership
from hoptrail.core.passages import Citation, describe_place
from hoptrail.extraction.ontology import DEFAULT_ONTOLOGY
from hoptrail.graph.query.lookups import holders_of
from hoptrail.graph.resolution.duplicates import likely_duplicates
from hoptrail.graph.stores.base import DEFAULT_MAX_ROWS
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import among
from hoptrail.storage.table import sql_in

if TYPE_CHECKING:
    from hoptrail.retrieval.snapshot import Snapshot

_MOST_LOOKED_UP = 2000  # chunks; for more, one pass over them all is quicker
_QUOTED_AROUND = 120  # characters on each side of a name


def open_case(
    projection: Projection,
    *,
    ontology: Iterable[Relation] = (),
    documents: Collection[str] | None = None,
    as_of: str | None = None,
) -> Case:
    """The facts of a projection, or those that some of its documents state."""
    claims = read_claims(projection.facts if documents is None else among(projection.facts, "document_id", documents))
    duplicates = likely_duplicates(projection)
    dates = _mapping(projection.documents, "id", "date")
    if documents is not None:
        kept = {claim.id for claim in claims}
        for claim in claims:
            seen = [date for one in claim.documents if (date := dates[one])]
            claim.first_seen, claim.last_seen = min(seen, default=None), max(seen, default=None)
            if claim.ended_by and claim.ended_by not in kept:
                claim.valid_to = claim.ended_by = None
        named = set(among(projection.names, "document_id", documents)["entity_id"].to_pylist())
        duplicates = [pair for pair in duplicates if named.issuperset(pair[:2])]
    relations = {relation.name: relation for relation in (*DEFAULT_ONTOLOGY, *ontology)}
    return Case(
        claims,
        names=_mapping(projection.entities, "id", "name"),
        people=frozenset(among(projection.entities, "type", ["person"])["id"].to_pylist()),
        dates=dates,
        duplicates={(pair.first, pair.second): pair.why for pair in duplicates},
        exclusive=[name for name, relation in relations.items() if relation.exclusive],
        as_of=as_of,
        titles=_mapping(projection.documents, "id", "title"),
    )


def cite(snapshot: Snapshot, quotes: Iterable[Quote]) -> dict[Quote, Citation]:
    """The text of a chunk is fetched only if it has several sections, since a large audit cites very many."""
    wanted = set(quotes)
    sections = _mapping(_chunks(snapshot, {quote.chunk_id for quote in wanted}, ["id", "section"]), "id", "section")
    documents = {quote.document_id for quote in wanted}
    manifests = snapshot.manifests_of(documents) if len(documents) <= _MOST_LOOKED_UP else snapshot.manifests()
    split = _fetch(
        snapshot, {one.chunk_id for one in wanted if one.chunk_id in manifests[one.document_id].section_breaks}
    )

    def cited(quote: Quote) -> Citation:
        manifest, chunk = manifests[quote.document_id], split.get(quote.chunk_id)
        section = manifest.section_of(chunk, quote.text) if chunk else sections[quote.chunk_id]
        return Citation(
            document_id=quote.document_id,
            document_hash=manifest.hash,
            chunk_id=quote.chunk_id,
            quote=quote.text,
            page=quote.page,
            location=describe_place(quote.document_id, quote.page, section),
        )

    return {quote: cited(quote) for quote in wanted}


def _fetch(snapshot: Snapshot, chunk_ids: set[str]) -> dict[str, Chunk]:
    ids = sorted(chunk_ids)
    batches = (ids[start : start + _MOST_LOOKED_UP] for start in range(0, len(ids), _MOST_LOOKED_UP))
    return {chunk.id: chunk for batch in batches for chunk in snapshot.searcher.record.chunks_with(batch)}


def mentions(snapshot: Snapshot, entity_ids: set[str]) -> dict[str, Quote]:
    """For each entity, the words around a place where its name is written."""
    projection = snapshot.catalog.projection
    links = among(projection.mentions, "entity_id", entity_ids)
    if (scope := snapshot.searcher.scope) is not None:
        links = among(links, "chunk_id", among(projection.chunks, "document_id", scope)["id"].to_pylist())
    chunk_of = _mapping(links, "entity_id", "chunk_id")
    chunks = _fetch(snapshot, set(chunk_of.values()))
    quotes = {}
    for entity in snapshot.catalog.get(chunk_of):
        chunk = chunks[chunk_of[entity.id]]
        if name := next((name for name in (entity.name, *entity.aliases) if name in chunk.text), None):
            before, _, after = chunk.text.partition(name)
            text = before[-_QUOTED_AROUND:].rpartition("\n")[2] + name + after[:_QUOTED_AROUND].partition("\n")[0]
            quotes[entity.id] = Quote(text.strip(), chunk.document_id, chunk.id, chunk.page_of(text.strip()))
    return quotes


def ownership_of(snapshot: Snapshot, entity: Entity, as_of: str | None) -> Ownership:
    """Only the edges above the entity are fetched, one query for each level."""
    claim_ids: set[str] = set()
    reached = frontier = {entity.id}
    while frontier:
        rows = snapshot.graph.look_up(holders_of(frontier), max_rows=10 * DEFAULT_MAX_ROWS)
        claim_ids.update(row["claim"] for row in rows)
        frontier = {row["holder"] for row in rows} - reached
        reached |= frontier
    case = Case(read_claims(in_scope(snapshot, among(snapshot.catalog.projection.facts, "id", claim_ids))), as_of=as_of)
    traced = trace(Holdings(case.holding(*STAKE_RELATIONS, *STEERING_RELATIONS)), entity.id, entity.name)
    citations = cite(snapshot, (claim.quotes[0] for stake in traced.stakes for claim in stake.claims))
    names = {entity.id: entity.name} | {owner.owner_id: owner.owner for owner in traced.owners}
    stakes = [
        Link(
            id=stake.claims[0].id,
            subject=stake.holder_name,
            subject_id=stake.holder,
            relation="OWNS",
            predicate="owns",
            object=names[stake.held],
            object_id=stake.held,
            percent=stake.percent,
            valid_from=stake.claims[0].valid_from,
            valid_to=stake.claims[0].valid_to,
            citations=list(dict.fromkeys(citations[claim.quotes[0]] for claim in stake.claims)),
        )
        for stake in traced.stakes
    ]
    return Ownership(entity=entity, owners=traced.owners, stakes=stakes, unexplained=traced.unexplained, as_of=as_of)


def _chunks(snapshot: Snapshot, ids: Collection[str], columns: list[str]) -> pa.Table:
    return snapshot.searcher.record.select(
        sql_in("id", ids) if len(ids) <= _MOST_LOOKED_UP else "row = 'chunk'", columns
    )


def _mapping(table: pa.Table, keys: str, values: str) -> dict[str, str]:
    return dict(zip(table[keys].to_pylist(), table[values].to_pylist(), strict=True))
