"""Documents and entities a page at a time, found by a part of their name."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hoptrail.core.documents import Manifest
from hoptrail.core.entities import Entity
from hoptrail.core.sources import DocumentList
from hoptrail.retrieval.snapshot import Snapshot

TAGS = "tags"  # the field of metadata that holds them


def tags_of(manifest: Manifest) -> list[Any]:
    tags = manifest.metadata.get(TAGS) or []
    return tags if isinstance(tags, list) else [tags]


def find_documents(snapshot: Snapshot, words: str, tag: str, offset: int, limit: int) -> DocumentList:
    table = snapshot.catalog.projection.documents
    if words or tag:
        table = _with_words(snapshot.derived(_searched, ""), words)
        table = table.take(pc.list_parent_indices(table[TAGS]).filter(_is_tag(table, tag))) if tag else table
    ids = set(table["id"].slice(offset, limit).to_pylist())
    return DocumentList(total=len(table), documents=[one for _, one in sorted(snapshot.manifests_of(ids).items())])


def _is_tag(table: pa.Table, tag: str) -> pa.Array:
    return pc.equal(pc.list_flatten(table[TAGS]), tag)


def _searched(snapshot: Snapshot, _: str) -> pa.Table:
    rows = []
    for name, one in sorted(snapshot.manifests().items()):
        tags = sorted(set(map(str, tags_of(one))))
        text = " ".join((name, one.title, one.subject, one.kind, one.date or "", *tags))
        rows.append({"id": name, "text": text.lower(), TAGS: tags})
    return pa.Table.from_pylist(rows, pa.schema({"id": pa.string(), "text": pa.string(), TAGS: pa.list_(pa.string())}))


def _with_words(table: pa.Table, words: str) -> pa.Table:
    for word in words.lower().split():
        table = table.filter(pc.match_substring(table["text"], word))
    return table


def find_entities(snapshot: Snapshot, words: str, limit: int) -> list[Entity]:
    """The most mentioned first. An alias counts as a name."""
    table = _with_words(snapshot.derived(_by_mentions, ""), words)
    return snapshot.catalog.get(table["id"].slice(0, limit).to_pylist())


def _by_mentions(snapshot: Snapshot, _: str) -> pa.Table:
    table = snapshot.catalog.projection.entities.sort_by([("mentions", "descending"), ("name", "ascending")])
    names = pc.binary_join_element_wise(table["name"], pc.binary_join(table["aliases"], " "), " ")
    return table.select(["id"]).append_column("text", pc.utf8_lower(names))
