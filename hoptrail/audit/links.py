"""Claims as `Link`s, each with its best quotes cited."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.core.entities import Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import OPEN_RELATION
from hoptrail.core.links import Link
from hoptrail.core.passages import Citation
from hoptrail.graph.tables.splicing import among
from hoptrail.graph.timeline import holds_at
from hoptrail.retrieval.snapshot import Snapshot

QUOTES_A_LINK = 3
_FIELDS = [name for name in Link.model_fields if name != "citations"]


def known_entity(snapshot: Snapshot, name: str | Entity) -> Entity:
    """By id, name or alias, or by the first words of one company's name."""
    name = name.id if isinstance(name, Entity) else name
    if entity := snapshot.catalog.entity(name):
        return entity
    if len(longer := snapshot.catalog.completions(name)) == 1:
        return longer[0]
    raise HoptrailError(f"No entity is called {name!r}. `entities()` lists them, and `screen` finds near matches.")


def links_with(snapshot: Snapshot, claim_ids: Collection[str]) -> dict[str, Link]:
    return _links(snapshot, in_scope(snapshot, among(snapshot.catalog.projection.facts, "id", claim_ids)), None)


def links_of(snapshot: Snapshot, entity_id: str, as_of: str | None) -> list[Link]:
    on_either_side = (pc.field("subject_id") == entity_id) | (pc.field("object_id") == entity_id)
    return list(_links(snapshot, snapshot.catalog.projection.facts.filter(on_either_side), as_of).values())


def neighbours(
    snapshot: Snapshot, entity_id: str, relations: Sequence[str], as_of: str | None, most: int | None = None
) -> tuple[list[Link], dict[str, int]]:
    """By relation and then by side, the `most` surest of each; and how many each relation has in all."""
    on_either_side = (pc.field("subject_id") == entity_id) | (pc.field("object_id") == entity_id)
    facts = in_scope(snapshot, snapshot.catalog.projection.facts.filter(on_either_side))
    if relations := known_relations(snapshot, relations):
        facts = among(facts, "relation", relations)
    groups: dict[tuple[bool, str, bool], dict[str, None]] = defaultdict(dict)
    for row in facts.drop_columns(["quote"]).sort_by([("confidence", "descending"), ("id", "ascending")]).to_pylist():
        if as_of is None or holds_at(row, as_of):
            groups[row["relation"] == OPEN_RELATION, row["relation"], row["object_id"] == entity_id][row["id"]] = None
    counts: Counter[str] = Counter()
    for key in sorted(groups):
        counts[key[1]] += len(groups[key])
    chosen = [claim for key in sorted(groups) for claim in list(groups[key])[:most]]
    links = _links(snapshot, among(facts, "id", chosen), as_of)
    return [links[claim] for claim in chosen], dict(counts)


def known_relations(snapshot: Snapshot, relations: Sequence[str]) -> Sequence[str]:
    known = snapshot.catalog.projection.relations["name"].to_pylist()
    relations = [relations] if isinstance(relations, str) else relations
    if unknown := set(relations) - set(known):
        raise HoptrailError(f"There is no relation {min(unknown)!r}. The relations are: {', '.join(known)}.")
    return relations


def in_scope(snapshot: Snapshot, facts: pa.Table) -> pa.Table:
    """Less the quotes of documents that `where` leaves out, and of passages that a person has set aside."""
    scope, struck = snapshot.searcher.scope, snapshot.searcher.struck
    facts = facts if scope is None else among(facts, "document_id", scope)
    return facts.filter(~pc.field("chunk_id").isin(sorted(struck))) if struck else facts


def endings_of(snapshot: Snapshot, claim_ids: Collection[str]) -> dict[str, Citation]:
    """For each of these claims that a later one ended, the quote of that one."""
    rows = among(snapshot.catalog.projection.facts, "id", claim_ids)
    causes = {row["id"]: row["ended_by"] for row in rows.select(["id", "ended_by"]).to_pylist() if row["ended_by"]}
    links = links_with(snapshot, set(causes.values()))
    return {claim: links[cause].citations[0] for claim, cause in causes.items() if cause in links}


def _links(snapshot: Snapshot, facts: pa.Table, as_of: str | None) -> dict[str, Link]:
    quoted: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in facts.to_pylist():
        if len(quoted[row["id"]]) < QUOTES_A_LINK and (as_of is None or holds_at(row, as_of)):
            quoted[row["id"]].append(row)
    chunk_ids = {row["chunk_id"] for rows in quoted.values() for row in rows}
    chunks = {chunk.id: chunk for chunk in snapshot.searcher.record.chunks_with(chunk_ids)}
    snapshot.manifests_of({chunk.document_id for chunk in chunks.values()})  # in one lookup

    def cited(rows: list[dict[str, str]]) -> list[Citation]:
        return [snapshot.cite(chunks[row["chunk_id"]], row["quote"]) for row in rows]

    return {
        claim: Link(**{name: rows[0][name] for name in _FIELDS}, citations=cited(rows))
        for claim, rows in quoted.items()
        if rows
    }
