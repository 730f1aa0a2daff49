"""Checks that the record is whole, and that the graph says what the record says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields

from hoptrail.graph.projection import project
from hoptrail.graph.store import DEFAULT_TIMEOUT, link_tables, node_tables
from hoptrail.snapshot import Snapshot
from hoptrail.types import Notice, Relation


def find_faults(snapshot: Snapshot, ontology: Sequence[Relation]) -> Iterator[Notice]:
    record, manifests = snapshot.searcher.record, snapshot.manifests()
    extracted = list(record.extractions())
    counts = Counter(chunk.document_id for chunk, _ in extracted)
    for name in sorted(counts.keys() | manifests.keys()):
        expected = manifests[name].chunks if name in manifests else 0
        if counts[name] != expected:
            yield Notice(
                source=name, reason=f"It has {counts[name]} chunks, not {expected}. Remove and ingest it again."
            )
    for chunk, extraction in extracted:
        for fact in extraction.facts:
            if fact.quote not in chunk.text:
                yield Notice(source=chunk.document_id, reason=f"A quote is not in its chunk: {fact.quote!r:.100}")

    fresh = project(list(manifests.values()), extracted, record.decisions(), ontology)
    for table in fields(fresh):
        if not getattr(fresh, table.name).equals(getattr(snapshot.catalog.projection, table.name)):
            yield Notice(source="graph", reason=f"Its {table.name} differ from the record's. Repair it.")
    # Neo4j may hold other data too, so only a shortfall is a fault.
    patterns = {f"(x:{label})": len(rows) for label, rows in node_tables(fresh).items()}
    patterns |= {f"()-[x:`{links.type}`]->()": len(links.rows) for links in link_tables(fresh)}
    for pattern, expected in patterns.items():
        (row,) = snapshot.rows(f"MATCH {pattern} RETURN count(x) AS found", {}, timeout=DEFAULT_TIMEOUT, max_rows=1)
        if row["found"] < expected:
            yield Notice(source="graph", reason=f"It has {row['found']} of {expected} {pattern}. Repair it.")
