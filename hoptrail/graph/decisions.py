"""Turns a user's merge, split or rejection into a `Decision` for the record, or says why it cannot be one."""

from __future__ import annotations

from typing import Any

from hoptrail.core.entities import Decision, Entity
from hoptrail.core.errors import HoptrailError
from hoptrail.core.facts import DOCUMENT_SCOPE
from hoptrail.graph.names import words
from hoptrail.graph.query.catalog import Catalog
from hoptrail.graph.resolution.rulings import NameKey, encode

_MOST_NAMES_KEPT = 20


def merge_decision(catalog: Catalog, a: str, b: str, reason: str = "") -> Decision:
    """Make one entity of two, each given by its name or id."""
    first, second = _known(catalog, a), _known(catalog, b)
    if first.id == second.id:
        raise HoptrailError(f"{a!r} and {b!r} are already one entity, {first.name}.")
    return Decision(kind="merge", targets=[encode(_keys(catalog, each)) for each in (first, second)], reason=reason)


def split_decision(catalog: Catalog, name: str, *, document_id: str | None = None, reason: str = "") -> Decision:
    """Detach a written name, or only its mentions in one document, from the entity that it was merged into."""
    if document_id is not None and document_id not in _hashes(catalog):
        raise HoptrailError(f"No document has the id {document_id!r}. The ids are listed by documents().")
    entities = catalog.lookup(name) or [_known(catalog, name)]
    members = [_names(catalog, entity) for entity in entities]
    leaving = [
        [row for row in rows if words(row["name"]) == words(name) and document_id in (None, row["document_id"])]
        for rows in members
    ]
    if not any(leaving):
        where = f"{document_id} does not write" if document_id else "No document writes"
        spellings = "; ".join(sorted({row["name"] for rows in members for row in rows})[:_MOST_NAMES_KEPT])
        raise HoptrailError(f"{where} the name {name!r}. Give it as explain() lists it: {spellings}.")
    if not any(0 < len(some) < len(rows) for some, rows in zip(leaving, members, strict=True)):
        remedy = "" if document_id else " To detach its mentions in one document, give document_id."
        raise HoptrailError(f"{name!r} is not merged with anything, so there is nothing to split.{remedy}")
    key = NameKey(name, None, document_id, _hashes(catalog)[document_id] if document_id else None)
    return Decision(kind="split", targets=[encode([key])], reason=reason)


def reject_decision(catalog: Catalog, fact_id: str, reason: str = "") -> Decision:
    """Drop a claim, with all its quotes."""
    facts = catalog.projection.facts
    rows = zip(facts["id"].to_pylist(), facts["key"].to_pylist(), strict=True)
    targets = {key for row_id, keys in rows if row_id == fact_id for key in keys.split()}
    if not targets:
        raise HoptrailError(f"No fact has the id {fact_id!r}. The ids are listed by facts().")
    return Decision(kind="reject", targets=sorted(targets), reason=reason)


def _known(catalog: Catalog, name: str) -> Entity:
    if (entity := catalog.entity(name)) is None:
        raise HoptrailError(f"No entity has the name or id {name!r}. The known ones are listed by entities().")
    return entity


def _names(catalog: Catalog, entity: Entity) -> list[dict[str, Any]]:
    return list(catalog.names_of(entity.id).to_pylist())


def _hashes(catalog: Catalog) -> dict[str, str]:
    documents = catalog.projection.documents
    return dict(zip(documents["id"].to_pylist(), documents["hash"].to_pylist(), strict=True))


def _keys(catalog: Catalog, entity: Entity) -> list[NameKey]:
    """The entity's names, its display name first. One that another entity also bears is tied to its document."""
    rows = sorted(_names(catalog, entity), key=lambda row: (row["name"] != entity.name, -len(row["name"])))
    hashes = _hashes(catalog)
    borne_by_others = {
        (words(row["name"]), row["scope"])
        for name in {row["name"] for row in rows}
        for other in catalog.lookup(name)
        if other.id != entity.id
        for row in _names(catalog, other)
    }
    keys = []
    for row in rows:
        name, scope, document = row["name"], row["scope"], row["document_id"]
        # A short name may come to mean something else in a later document.
        local = name != entity.name or scope == DOCUMENT_SCOPE or (words(name), scope) in borne_by_others
        keys.append(NameKey(name, scope, document, hashes[document]) if local else NameKey(name, scope))
    return list(dict.fromkeys(keys))[:_MOST_NAMES_KEPT]
