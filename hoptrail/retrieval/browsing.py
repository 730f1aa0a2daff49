"""Documents and entities a page at a time, found by a part of their name."""

from __future__ import annotations

from typing import Any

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
    if words or tag:
        wanted, manifests = words.casefold().split(), snapshot.manifests()
        ids = [
            name
            for name, text in snapshot.derived(_searched, "")
            if all(word in text for word in wanted) and (not tag or tag in tags_of(manifests[name]))
        ]
        total, ids = len(ids), ids[offset : offset + limit]
    else:
        column = snapshot.catalog.projection.documents["id"]
        total, ids = len(column), column.slice(offset, limit).to_pylist()
    return DocumentList(total=total, documents=[one for _, one in sorted(snapshot.manifests_of(set(ids)).items())])


def _searched(snapshot: Snapshot, _: str) -> list[tuple[str, str]]:
    return [
        (name, " ".join(map(str, (name, one.title, one.subject, one.kind, one.date or "", *tags_of(one)))).casefold())
        for name, one in sorted(snapshot.manifests().items())
    ]


def find_entities(snapshot: Snapshot, words: str, limit: int) -> list[Entity]:
    """The most mentioned first. An alias counts as a name."""
    table = snapshot.derived(_by_mentions, "")
    for word in words.lower().split():
        table = table.filter(pc.match_substring(table["names"], word))
    return snapshot.catalog.get(table["id"].slice(0, limit).to_pylist())


def _by_mentions(snapshot: Snapshot, _: str) -> Any:
    table = snapshot.catalog.projection.entities.sort_by([("mentions", "descending"), ("name", "ascending")])
    names = pc.binary_join_element_wise(table["name"], pc.binary_join(table["aliases"], " "), " ")
    return table.select(["id"]).append_column("names", pc.utf8_lower(names))
