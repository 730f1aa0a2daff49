"""Checks that the record is whole, and that the graph says what the record says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from hoptrail.core.documents import Notice
from hoptrail.core.errors import GraphError, QueryError
from hoptrail.core.facts import Relation
from hoptrail.graph.stores.base import link_tables, node_tables
from hoptrail.graph.tables.schemas import Projection
from hoptrail.ingestion.derivation import Generation, derive
from hoptrail.retrieval.snapshot import Snapshot

_QUERY_SECONDS = 3600
_EDGE_COLUMNS = ["id", "quote", "percent", "role", "valid_from", "valid_to"]
_EDGES_AT_ONCE = 200_000


def find_faults(snapshot: Snapshot, ontology: Sequence[Relation]) -> Iterator[Notice]:
    record = snapshot.searcher.record
    documents = record.documents()
    counts: Counter[str] = Counter()
    for chunk, extraction in record.extractions():
        counts[chunk.document_id] += 1
        for fact in extraction.facts:
            if fact.quote not in chunk.text:
                yield Notice(source=chunk.document_id, reason=f"A quote is not in its chunk: {fact.quote!r:.100}")
    for name in sorted(counts.keys() | documents.keys()):
        expected = documents[name].manifest.chunks if name in documents else 0
        if counts[name] != expected:
            reason = f"It has {counts[name]} chunks, not {expected}. Remove and ingest it again."
            yield Notice(source=name, reason=reason)

    fresh, _ = derive(record, documents, ontology)
    stored, expected_graph = Generation.load(snapshot.generation, record), fresh.derived.projection
    if snapshot.published.settings.format == 1 or (stored and stored.recipe != fresh.recipe):
        expected_graph = snapshot.catalog.projection  # of earlier rules, until the next write derives it again
    else:
        differing = expected_graph.differences(snapshot.catalog.projection)
        for name in differing + (fresh.derived.incremental.differences(stored.derived.incremental) if stored else []):
            yield Notice(source="graph", reason=f"Its {name} differ from the record's. Repair it.")
    if snapshot.published.settings.graph is None:  # the embedded store is those very tables
        return
    try:
        yield from _neo4j_faults(snapshot, expected_graph)
    except (GraphError, QueryError) as error:
        yield Notice(source="graph", reason=f"It cannot be read: {error}")


def _neo4j_faults(snapshot: Snapshot, fresh: Projection) -> Iterator[Notice]:
    """Neo4j may hold other people's data under the same labels, so only what hoptrail has marked is counted."""
    mark = " {_hoptrail: true}"
    patterns = {f"(x:Hoptrail{name}:{name})": len(rows) for name, rows in node_tables(fresh).items()}
    patterns |= {f"()-[x:`{links.type}`{mark}]->()": len(links.rows) for links in link_tables(fresh)}
    for pattern, expected in patterns.items():
        _, [[found]] = snapshot.graph.query(f"MATCH {pattern} RETURN count(x)", timeout=_QUERY_SECONDS)
        if found != expected:
            yield Notice(source="graph", reason=f"It has {found} of {expected} {pattern}. Repair it.")

    columns = ", ".join(f"x.{name}" for name in _EDGE_COLUMNS)
    query = f"MATCH (a:Entity)-[x{mark}]->(b:Entity) WHERE x.id >= $low AND x.id <= $high RETURN a.id, b.id, {columns}"
    edges, wrong = fresh.edges.select(["subject_id", "object_id", *_EDGE_COLUMNS]).sort_by("id"), 0
    for start in range(0, len(edges), _EDGES_AT_ONCE):
        wanted = [tuple(row.values()) for row in edges.slice(start, _EDGES_AT_ONCE).to_pylist()]
        span = {"low": wanted[0][2], "high": wanted[-1][2]}
        _, rows = snapshot.graph.query(query, span, timeout=_QUERY_SECONDS, max_rows=10 * _EDGES_AT_ONCE)
        wrong += len(set(wanted).difference(map(tuple, rows)))
    if wrong:
        yield Notice(source="graph", reason=f"{wrong} of its edges are missing or altered. Repair it.")
