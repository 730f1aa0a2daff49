"""hoptrail's own questions to the graph. Neo4j runs their Cypher, and the embedded store scans its tables."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.graph.stores.base import Lookup
from hoptrail.graph.tables.schemas import Projection
from hoptrail.graph.tables.splicing import among, tuples

Rows = Iterator[dict[str, Any]]
_CLAIM = "relation confidence percent role valid_from valid_to first_seen last_seen former_name quotes chunk_ids"
_EDGE = "id relation predicate percent role valid_from valid_to first_seen confidence quotes chunk_ids document_ids"
_HOLDING = ("OWNS", "GENERAL_PARTNER_OF", "OFFICER_OF", "DIRECTOR_OF")
_UNION = " UNION ALL "


@dataclass(frozen=True)
class Leg:
    """One way to follow a relation from some entities."""

    relation: str
    outward: bool  # the entities are its subject
    entity_ids: tuple[str, ...]


def claims_along(legs: Sequence[Leg]) -> Lookup:
    """Each edge with the number of its leg, its `origin` and its `target`."""
    started = [(number, leg) for number, leg in enumerate(legs) if leg.entity_ids]

    def follow(number: int, leg: Leg) -> str:
        step = f"-[r:`{leg.relation}`]->" if leg.outward else f"<-[r:`{leg.relation}`]-"
        ends = f"{number} AS leg, a.id AS origin, b.id AS target"
        return f"{_start('a', f'ids{number}')} MATCH (a){step}(b:Entity) RETURN {ends}, {_returned(_CLAIM)}"

    def scan(shown: Projection) -> Rows:
        for number, leg in started:
            ends = ["subject_id", "object_id"] if leg.outward else ["object_id", "subject_id"]
            edges = _edges(shown, [*ends, *_CLAIM.split()], ends[0], leg.entity_ids, [leg.relation])
            yield from (row | {"leg": number} for row in _rows(edges, ["origin", "target", *_CLAIM.split()]))

    parameters = {f"ids{number}": list(dict.fromkeys(leg.entity_ids)) for number, leg in started}
    return Lookup(_UNION.join(follow(*one) for one in started), parameters, scan)


def chunks_linked_to(about: Collection[str], mentioning: Collection[str]) -> Lookup:
    """Each `chunk` with its `document`, the `entity`, and whether it is `about` it."""
    parts = [part for part in (("ABOUT", "about", about), ("MENTIONS", "mentioning", mentioning)) if part[2]]

    def scan(shown: Projection) -> Rows:
        for link, _, ids in parts:
            yield from _chunks(shown, link, among(getattr(shown, link.lower()), "entity_id", ids))

    queries = (f"{_start('a', name)} MATCH (a)<-[:{link}]-(c:Chunk) {_link(link)}" for link, name, _ in parts)
    return Lookup(_UNION.join(queries), {name: list(dict.fromkeys(ids)) for _, name, ids in parts}, scan)


def links_among(link: str, entity_id: str, chunk_ids: Collection[str]) -> Lookup:
    """The same rows, for an entity that has too many: of these chunks only."""

    def scan(shown: Projection) -> Rows:
        links = among(getattr(shown, link.lower()), "chunk_id", chunk_ids)
        return _chunks(shown, link, among(links, "entity_id", [entity_id]))

    query = f"MATCH (c:Chunk) WHERE c.id IN $found MATCH (c)-[:{link}]->(a:Entity) WHERE a.id = $id {_link(link)}"
    return Lookup(query, {"found": list(chunk_ids), "id": entity_id}, scan)


def edges_around(ids: Collection[str], relations: Collection[str] = (), limit: int | None = None) -> Lookup:
    """Edges with the names and types of both ends. A `limit` keeps the surest in each direction."""

    def scan(shown: Projection) -> Rows:
        for near in ("subject_id", "object_id"):
            edges = _edges(shown, ["subject_id", "object_id", *_EDGE.split()], near, ids, relations)
            if limit is not None:
                edges = edges.sort_by([("confidence", "descending"), ("id", "ascending")]).slice(0, limit)
            for end in ("subject", "object"):
                entities = among(shown.entities.select(["id", "name", "type"]), "id", edges[f"{end}_id"])
                entities = entities.take(pc.index_in(edges[f"{end}_id"], value_set=entities["id"].combine_chunks()))
                edges = edges.append_column(end, entities["name"]).append_column(f"{end}_type", entities["type"])
            yield from _rows(edges, edges.column_names)

    condition = " WHERE r.relation IN $relations" if relations else ""
    ends = "s.id AS subject_id, s.name AS subject, s.type AS subject_type, "
    ends += "o.id AS object_id, o.name AS object, o.type AS object_type"
    ending = "" if limit is None else f" ORDER BY confidence DESC, id LIMIT {limit:d}"
    queries = (
        f"{_start(near, 'ids')} MATCH {pattern}{condition} RETURN {ends}, {_returned(_EDGE)}{ending}"
        for near, pattern in (("s", "(s)-[r]->(o:Entity)"), ("o", "(o)<-[r]-(s:Entity)"))
    )
    return Lookup(_UNION.join(queries), {"ids": sorted(ids), "relations": sorted(relations)}, scan)


def holders_of(ids: Collection[str]) -> Lookup:
    """Each `claim` by which a `holder` owns or steers one of these."""

    def scan(shown: Projection) -> Rows:
        for held, holder, relations in (
            ("object_id", "subject_id", _HOLDING),
            ("subject_id", "object_id", ["SUBSIDIARY_OF"]),
        ):
            yield from _rows(_edges(shown, ["id", holder], held, ids, relations), ["claim", "holder"])

    queries = (
        f"{_start('held', 'ids')} MATCH (held){step}(holder:Entity) RETURN r.id AS claim, holder.id AS holder"
        for step in (f"<-[r:{'|'.join(_HOLDING)}]-", "-[r:SUBSIDIARY_OF]->")
    )
    return Lookup(_UNION.join(queries), {"ids": sorted(ids)}, scan)


def _start(node: str, parameter: str) -> str:
    return f"MATCH ({node}:Entity) WHERE {node}.id IN ${parameter}"


def _returned(properties: str) -> str:
    return ", ".join(f"r.{name} AS {name}" for name in properties.split())


def _link(link: str) -> str:
    about = str(link == "ABOUT").lower()
    return f"RETURN c.id AS chunk, c.document_id AS document, a.id AS entity, {about} AS about"


def _edges(
    shown: Projection, columns: list[str], end: str, ids: Collection[str], relations: Collection[str]
) -> pa.Table:
    edges = among(shown.edges, end, ids)
    return (among(edges, "relation", relations) if relations else edges).select(columns)


def _chunks(shown: Projection, link: str, links: pa.Table) -> Rows:
    document_of = dict(tuples(among(shown.chunks, "id", links["chunk_id"]), "id document_id"))
    for chunk, entity in tuples(links, "chunk_id entity_id"):
        yield {"chunk": chunk, "document": document_of[chunk], "entity": entity, "about": link == "ABOUT"}


def _rows(rows: pa.Table, names: list[str]) -> Rows:
    for batch in rows.rename_columns(names).to_batches(10_000):
        yield from batch.to_pylist()
