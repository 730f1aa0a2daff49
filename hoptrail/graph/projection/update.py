"""The record -> graph projection: a function of the documents, the users' decisions and the ontology.

It is worked out a batch of documents at a time. Python touches only what a batch can affect; the rest is copied.
"""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hoptrail.core.documents import Chunk, Manifest
from hoptrail.core.entities import Decision
from hoptrail.core.facts import OPEN_RELATION, Extraction, Relation
from hoptrail.graph.claims.partitions import Partitions
from hoptrail.graph.projection.intake import Intake
from hoptrail.graph.query.lexicon import LEXICON_TIES, lexicon_rows
from hoptrail.graph.resolution.entities import Resolved
from hoptrail.graph.resolution.incremental import Reresolution, Reresolved
from hoptrail.graph.resolution.occurrences import Occurrence, Parser
from hoptrail.graph.resolution.rulings import names_ruled_on, rejected_keys
from hoptrail.graph.tables.schemas import Delta, IncrementalState, Projection, table
from hoptrail.graph.tables.splicing import among, is_among, joined, number, parted, spliced, tuples, without_pairs

__all__ = ["Derived", "Projection", "project", "update"]

# Raise this with any change to what resolution or the claims come to, so that no update builds on the old results.
RULES_VERSION = "3"
_NAME_ORDER = ("entity_id", "document_id")


class Derived(NamedTuple):
    projection: Projection
    incremental: IncrementalState

    @classmethod
    def empty(cls, ontology: Sequence[Relation]) -> Derived:
        names = sorted({*(relation.name for relation in ontology), OPEN_RELATION})
        return cls(replace(Projection.empty(), relations=table("relations", zip(names))), IncrementalState.empty())


def project(
    manifests: Sequence[Manifest],
    chunks: Iterable[tuple[Chunk, Extraction]],
    decisions: Sequence[Decision],
    ontology: Sequence[Relation],
) -> Projection:
    """All at once, and in any order. Decisions come oldest first, and a later one wins."""
    ordered = sorted(chunks, key=lambda pair: (pair[0].document_id, pair[0].position))
    return update(Derived.empty(ontology), (), manifests, ordered, decisions, ontology)[0].projection


def documents_ruled_on(incremental: IncrementalState, decisions: Sequence[Decision]) -> set[str]:
    """The documents to take in again for these decisions to show."""
    named = among(incremental.uses, "words", {number(*words) for words in names_ruled_on(decisions)})
    stating = among(incremental.statements, "key", rejected_keys(decisions))
    return {*named["document_id"].to_pylist(), *stating["document_id"].to_pylist()}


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
def update(
    before: Derived,
    removed: Collection[str],
    manifests: Sequence[Manifest],
    chunks: Iterable[tuple[Chunk, Extraction]],
    decisions: Sequence[Decision],
    ontology: Sequence[Relation],
) -> tuple[Derived, Delta]:
    """Without the `removed` documents, and with these added or replaced. Each one's chunks come in their order."""
    shown, work = before
    intake = Intake({one.id: one for one in manifests}, rejected_keys(decisions), Parser())
    intake.read(chunks)
    out = {*removed, *intake.manifests}
    old_documents, documents = parted(shown.documents, "id", out)
    out = set(old_documents["id"].to_pylist())
    new_documents = table("documents", ((one.id, one.title, one.date, one.hash) for one in manifests))
    documents = spliced(documents, new_documents, ["id"])
    old_chunks, kept_chunks = parted(shown.chunks, "document_id", out)
    new_chunks = table("chunks", intake.chunks)

    lost_uses, uses = parted(work.uses, "document_id", out)
    lost_statements, statements = parted(work.statements, "document_id", out)
    new_statements = table("statements", intake.statements)
    resolved = Reresolution(
        uses, work.blocks, joined(statements, new_statements), documents, decisions, intake.parser
    ).run(intake.seen(), set(lost_uses["family"].to_pylist()))
    old_uses, uses = parted(uses, "id", resolved.use_rows["id"])
    uses = joined(uses, resolved.use_rows)
    blocks = joined(parted(work.blocks, "family", resolved.families)[1], resolved.block_rows)
    old_entities, entities = parted(shown.entities, "id", joined(lost_uses, old_uses)["entity_id"])
    moved, changed = _changes(old_uses, old_entities, resolved)

    links, new_links = parted(work.links, "use", lost_uses["id"])[1], table("links", intake.links)
    redone = among(links, "chunk_id", among(links, "use", moved)["chunk_id"])
    stale = pa.chunked_array([*redone["chunk_id"].chunks, *old_chunks["id"].chunks], pa.string())
    new_mentions, new_about = _chunk_links(joined(redone, new_links), uses)
    old_mentions, mentions = parted(shown.mentions, "chunk_id", stale)
    old_about, about = parted(shown.about, "chunk_id", stale)
    mentions, about = joined(mentions, new_mentions), joined(about, new_about)
    new_entities = table(
        "entities",
        _entity_rows(
            resolved.entities,
            _recounted(old_entities, "chunks", old_mentions, new_mentions),
            _recounted(old_entities, "about", old_about, new_about),
        ),
    )
    entities = spliced(entities, new_entities, ["id"])

    by_subject, statements = parted(statements, "subject", changed)
    by_object, statements = parted(statements, "object", changed)
    known = {use.id: use for use in resolved.uses}
    relations = {relation.name: relation for relation in ontology}
    cells = Partitions(uses, entities, documents, shown.edges, relations, known, intake.facts, intake.parser)
    restated = cells.restate(statements, joined(by_subject, by_object, new_statements), lost_statements)
    old_edges, edges = parted(shown.edges, "id", restated.dropped)

    after = Projection(
        documents=documents,
        chunks=joined(kept_chunks, new_chunks),
        entities=entities,
        mentions=mentions,
        about=about,
        relations=shown.relations,
        edges=spliced(edges, restated.edges, ["relation", "id"]),
        facts=spliced(parted(shown.facts, "id", restated.dropped)[1], restated.facts, ["relation", "id"]),
        names=_names(shown.names, joined(lost_uses, old_uses), resolved),
        lexicon=_lexicon(shown, old_entities, entities, resolved.entities),
    )
    none = replace(Projection.empty(), relations=shown.relations)
    delta = Delta(
        replace(
            none,
            documents=old_documents,
            chunks=old_chunks,
            entities=old_entities,
            mentions=old_mentions,
            about=old_about,
            edges=old_edges,
        ),
        replace(
            none,
            documents=new_documents,
            chunks=new_chunks,
            entities=new_entities,
            mentions=new_mentions,
            about=new_about,
            edges=restated.edges,
        ),
    )
    return Derived(after, IncrementalState(uses, blocks, joined(links, new_links), restated.statements)), delta


def _changes(old_uses: pa.Table, old_entities: pa.Table, resolved: Reresolved) -> tuple[list[int], list[int]]:
    """The stored uses that are now of another entity; and also those whose key, or entity's name or type, is new."""
    was = {one: (entity, key) for one, entity, key in tuples(old_uses, "id entity_id key")}
    described = {one: (name, kind) for one, name, kind in tuples(old_entities, "id name type")}
    renamed = {one.id for one in resolved.entities if described.get(one.id) != (one.head.text, one.type)}
    stored = [use for use in resolved.uses if use.id in was]
    moved = [use.id for use in stored if was[use.id][0] != use.entity]
    return moved, [use.id for use in stored if was[use.id] != (use.entity, use.key) or use.entity in renamed]


def _chunk_links(links: pa.Table, uses: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The entities that these links' chunks mention, and those that they are about."""
    ends = among(uses.select(["id", "entity_id"]), "id", links["use"])
    entity_ids = ends["entity_id"].take(pc.index_in(links["use"], value_set=ends["id"].combine_chunks()))
    pairs = pa.table({"chunk_id": links["chunk_id"], "entity_id": entity_ids})
    mentions, about = (
        pairs.filter(mask).group_by(pairs.column_names, use_threads=False).aggregate([])
        for mask in (pc.invert(links["about"]), links["about"])
    )
    return mentions, about


def _recounted(entities: pa.Table, column: str, lost: pa.Table, gained: pa.Table) -> Counter[str]:
    """How many chunks are linked to each entity: its stored count, less the links that went, with those that came."""
    counts = Counter(dict(tuples(entities, f"id {column}")))
    counts.subtract(lost["entity_id"].to_pylist())
    counts.update(gained["entity_id"].to_pylist())
    return counts


def _entity_rows(
    entities: Sequence[Resolved], mentioning: Counter[str], subject_of: Counter[str]
) -> Iterator[tuple[Any, ...]]:
    for one in entities:
        chunks = mentioning[one.id]
        count = max(sum(use.mentions for use in one.members), chunks)
        yield one.id, one.head.text, one.type, one.aliases, count, one.scope, chunks, subject_of[one.id]


def _names(names: pa.Table, replaced: pa.Table, resolved: Reresolved) -> pa.Table:
    """Without the rows of the `replaced` uses, and with those of the resolved ones."""
    own = dict(tuples(resolved.use_rows, "id mentions"))  # in `uses`, those of twins are added
    rows = (_name_row(entity, use, own[use.id]) for entity in resolved.entities for use in entity.members)
    return spliced(without_pairs(names, replaced, _NAME_ORDER), table("names", rows), _NAME_ORDER)


def _name_row(entity: Resolved, use: Occurrence, mentions: int) -> tuple[Any, ...]:
    joined_to = use.joined.text if use.joined else None
    rule = use.rule or "as written"
    return (
        entity.id,
        use.text,
        rule,
        joined_to,
        use.document,
        use.quote or None,
        mentions,
        use.scope,
        use.identifier,
    )


def _lexicon(shown: Projection, old_entities: pa.Table, entities: pa.Table, resolved: Sequence[Resolved]) -> pa.Table:
    """Its rows point to those of the entities, which have shifted."""
    place = shown.lexicon.schema.get_field_index("entity")

    def pointed(rows: pa.Table, row_of: NDArray[np.int64]) -> pa.Table:
        return rows.set_column(place, "entity", pa.chunked_array([row_of[rows["entity"].to_numpy()]]))

    ids = pa.array([entity.id for entity in resolved], pa.string())
    is_old = is_among(shown.entities, "id", old_entities["id"]).to_numpy()
    is_new = is_among(entities, "id", ids).to_numpy()
    shifted = np.zeros(len(is_old), np.int64)
    shifted[~is_old] = np.flatnonzero(~is_new)  # the others have kept their order
    kept = pointed(parted(shown.lexicon, "entity", np.flatnonzero(is_old))[1], shifted)
    among_new = pc.index_in(ids, value_set=entities["id"].filter(is_new).combine_chunks()).to_numpy()
    new = pointed(table("lexicon", lexicon_rows(resolved)), np.flatnonzero(is_new)[among_new])
    return spliced(kept, new, ["phrase"], LEXICON_TIES)
