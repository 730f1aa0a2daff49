"""What a conversation starts with: a catalogue that all questions share, and what is known of this one."""

from __future__ import annotations

from collections import Counter
from typing import Any

from hoptrail.agent.protocol import Question
from hoptrail.core.documents import Manifest
from hoptrail.graph.query.schema import relation_counts
from hoptrail.retrieval.snapshot import Snapshot

LISTED_DOCUMENTS = 50


def listed_documents(snapshot: Snapshot) -> list[Manifest]:
    """All those in scope, if they are few enough to list."""
    if _count(snapshot) > LISTED_DOCUMENTS:
        return []
    scope = snapshot.searcher.scope
    manifests = snapshot.manifests() if scope is None else snapshot.manifests_of(set(scope))
    return [manifests[one] for one in sorted(manifests)]


def catalogue(snapshot: Snapshot, listed: list[Manifest]) -> dict[str, Any]:
    told: dict[str, Any] = {"documents": [_line(one) for one in listed]}
    if not listed:
        known = (one for one in snapshot.searcher.index.manifests if snapshot.searcher.allows(one.id))
        told = {
            "documents": _count(snapshot),
            "of_these_kinds": dict(sorted(Counter(one.kind for one in known).items())),
        }
    return told | {"relations_in_the_graph": list(relation_counts(snapshot.catalog.projection))}


def background(question: Question, snapshot: Snapshot) -> dict[str, Any]:
    """What a role needs beside the question to know what is being asked."""
    meant = {
        name: f"{entity.name} (id {entity.id})"
        for name, entity_id in question.steering.meanings.items()
        for entity in snapshot.catalog.get([entity_id])
    }
    told = {name: question.recalled.get(name) for name in ("earlier", "conversation", "users_notes")}
    told |= {"as_of": question.as_of, "user_means": meant, "user_directs": question.steering.guidance}
    return {name: value for name, value in told.items() if value}


def _count(snapshot: Snapshot) -> int:
    scope = snapshot.searcher.scope
    return snapshot.searcher.record.count_documents() if scope is None else len(scope)


def _line(manifest: Manifest) -> str:
    year = manifest.fiscal_year and f"FY{manifest.fiscal_year}" + (f" Q{manifest.quarter}" if manifest.quarter else "")
    what = [manifest.subject, manifest.kind] if manifest.subject and manifest.fiscal_year else [manifest.title[:120]]
    return " | ".join(filter(None, [manifest.id, *what, year or manifest.date]))
